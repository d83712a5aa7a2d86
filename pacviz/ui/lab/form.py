"""The values in a lab's controls, which always make valid settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pacviz.bounds.lam import resolve_lam
from pacviz.models.catalogue import MODELS, Settings, make_settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.ui.widgets.data_options import data_id

_INVISIBLE_SETTINGS = {"delta", "steps"}  # Changing these leaves a run's pictures as they are.


@dataclass(frozen=True)
class Form:
    """A model's settings and data as the lab's controls hold them."""

    settings: Settings
    data_id: str | None = None  # The id of the visitor's own data, if the settings name no dataset.
    set_aside: Mapping[str, Any] = field(default_factory=dict)  # Choices that do not apply just now.

    @classmethod
    def of(cls, run: RunFolder) -> Self:
        """Return the form whose settings would train this run again.

        If pacviz's default for a network size has changed since the run was trained, the form states the size
        that the run used.
        """
        used, today = dict(run.recipe.settings), run.recipe.settings.default_sizes(run.plan.space)
        moved = {name: used[name] for name, size in today.items() if used[name] != size}
        return cls(
            run.settings.model_copy(update=moved), None if run.settings.dataset else run.launch.data.id
        )

    @property
    def values(self) -> dict[str, Any]:
        """The settings by name, without those that have no effect for the chosen model and data."""
        values = dict(self.settings)
        return {name: value for name, value in values.items() if self.settings.applies(name, values)}

    def with_value(self, name: str, text: str, pinned: Collection[str] = ()) -> Self:
        """Return the form with one setting changed to `text`. An empty text means the default.

        Some defaults depend on other settings, such as the dataset. A setting that was at its old default
        moves to its new default, unless it is named in `pinned`.
        """
        before = {**self.set_aside, **self.values}
        values, model, own = dict(before), self.settings.model, self.data_id
        if name == "model":
            model = make_settings(text, {}).model
        elif name == "dataset":
            own = data_id(text)
            values[name] = None if own else text
        elif text.strip():
            values[name] = text
        else:
            values.pop(name, None)
        is_other = (model, values.get("dataset")) != (self.settings.model, self.settings.dataset)
        if is_other and "latent" not in pinned:
            values.pop("latent", None)  # A latent size chosen for other data or another model would mislead.
        if name == "generator" and values.get(name) != before.get(name):
            values = {k: v for k, v in values.items() if k in pinned or k not in ("sigma0", "lam", "steps")}
        kind = MODELS[model]
        values |= {k: v for k, v in kind.moved_defaults(before, values).items() if k not in pinned}
        used = {k for k in values if k == name or (k in kind.model_fields and kind.applies(k, values))}
        settings = make_settings(model, {key: values[key] for key in used})
        return type(self)(settings, own, {key: values[key] for key in values.keys() - used})

    def at_defaults(self, but: Collection[str]) -> Self:
        """Return the form with every setting at its default, except the dataset and those named in `but`."""
        kept = {name: value for name, value in self.values.items() if name in {"dataset", *but}}
        kept = {name: value for name, value in kept.items() if self.settings.applies(name, kept)}
        return replace(self, settings=make_settings(self.settings.model, kept), set_aside={})

    def has_data_of(self, run: RunFolder) -> bool:
        return (self.settings.dataset, self.data_id) == (run.settings.dataset, self.of(run).data_id)

    def describes(self, run: RunFolder) -> bool:
        """Return whether these are the run's settings, either as they were typed or with their defaults
        filled in.
        """
        if self.settings.model != run.launch.model or not self.has_data_of(run):
            return False
        asked, resolved = dict(run.settings), dict(run.recipe.settings)
        same = {name for name, value in self.settings if value in (asked[name], resolved[name])}
        if self.settings.lam and resolve_lam(self.settings.lam, run.plan.n) == run.plan.lam:
            same.add("lam")
        return asked.keys() <= same | _INVISIBLE_SETTINGS
