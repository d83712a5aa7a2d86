"""The values in a lab's controls, which always make valid settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from pacviz.bounds.lam import resolve_lam
from pacviz.models.catalogue import MODELS, Settings, make_settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.ui.widgets.data_options import data_id

_INVISIBLE_SETTINGS = {"delta", "steps"}  # Changing these leaves a run's pictures as they are.
# A value of each of these settings suits only the data, the model or the generator that it was chosen for.
_CHOSEN_FOR = {
    "lam": {"data", "model", "generator"},
    "sigma0": {"data", "generator"},
    "latent": {"data", "model"},
    "steps": {"generator"},
}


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
        used, today = dict(run.recipe.settings), run.settings.default_sizes(run.plan.space)
        moved = {name: used[name] for name, size in today.items() if used[name] != size}
        return cls(run.settings.model_copy(update=moved), own_data_id(run))

    @cached_property
    def values(self) -> dict[str, Any]:
        """The settings by name, without those that have no effect for the chosen model and data."""
        values = dict(self.settings)
        return {name: value for name, value in values.items() if self.settings.applies(name, values)}

    def choices(self, pinned: Collection[str] = ()) -> dict[str, Any]:
        """Return the settings that differ from their defaults, are named in `pinned`, or are set aside."""
        declared = {name: field.default for name, field in type(self.settings).model_fields.items()}
        defaults = declared | self.settings.defaults_with(self.values)
        return dict(self.set_aside) | {
            name: value
            for name, value in self.values.items()
            if value is not None and (name in pinned or value != defaults[name])
        }

    def with_value(self, name: str, text: str, pinned: Collection[str] = ()) -> Self:
        """Return the form with one setting changed to `text`. An empty text means the default.

        Some defaults depend on other settings, such as the dataset. A setting that was at its old default
        moves to its new default. So does a setting such as λ, if it was chosen for other data, another model
        or another generator. The settings named in `pinned` keep their values in any case.
        """
        before = self.choices(pinned)
        choices, model, own = dict(before), self.settings.model, self.data_id
        if name == "model":
            model = make_settings(text, {}).model
        elif name == "dataset":
            own = data_id(text)
            choices[name] = None if own else text
        elif text.strip():
            choices[name] = text
        else:
            choices.pop(name, None)
        old, new = _identity(self.settings.model, self.data_id, before), _identity(model, own, choices)
        changed = {part for part in old if old[part] != new[part]}
        choices = {k: v for k, v in choices.items() if k in pinned or not changed & _CHOSEN_FOR.get(k, set())}
        return self._of_choices(model, own, choices, must_apply=name)

    def with_hidden_value(self, name: str, text: str, pinned: Collection[str]) -> Self:
        """Act as `with_value`, but set the value aside if the setting has no effect just now."""
        if name in ("model", "dataset") or name in self.values:
            return self.with_value(name, text, pinned)
        return replace(self, set_aside={**self.set_aside, name: text}) if text else self

    def at_defaults(self, but: Collection[str]) -> Self:
        """Return the form with every setting at its default, except those named in `but`.

        The data, the model and the generator stay too.
        """
        kept = {k: v for k, v in self.choices(but).items() if k in {"dataset", "generator", *but}}
        return self._of_choices(self.settings.model, self.data_id, kept)

    @classmethod
    def _of_choices(cls, model: str, own: str | None, choices: dict[str, Any], must_apply: str = "") -> Self:
        """Return the form with these choices. Any that has no effect is set aside, except `must_apply`."""
        kind = MODELS[model]
        known = {name: value for name, value in choices.items() if name in kind.model_fields}
        used = {
            k: v for k, v in choices.items() if k == must_apply or (k in known and kind.applies(k, known))
        }
        return cls(make_settings(model, used), own, {k: v for k, v in choices.items() if k not in used})

    def has_data_of(self, run: RunFolder) -> bool:
        return (self.settings.dataset, self.data_id) == (run.settings.dataset, own_data_id(run))

    def describes(self, run: RunFolder) -> bool:
        """Return whether these are the run's settings, as they were typed or with the defaults filled in."""
        if self.settings.model != run.launch.model or not self.has_data_of(run):
            return False
        asked, resolved = dict(run.settings), dict(run.recipe.settings)
        same = {name for name, value in self.settings if value in (asked[name], resolved[name])}
        if self.settings.lam and resolve_lam(self.settings.lam, run.plan.n) == run.plan.lam:
            same.add("lam")
        return asked.keys() <= same | _INVISIBLE_SETTINGS


def own_data_id(run: RunFolder) -> str | None:
    """Return the id of the visitor's data that a run trained on, or None for a named dataset."""
    return None if run.settings.dataset else run.launch.data.id


def _identity(model: str, own: str | None, choices: Mapping[str, Any]) -> dict[str, object]:
    """Return the data, the model and the generator, under the names that `_CHOSEN_FOR` uses."""
    generator = choices.get("generator") if "generator" in MODELS[model].model_fields else None
    return {"data": (choices.get("dataset"), own), "model": model, "generator": generator or "dense"}
