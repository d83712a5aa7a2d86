"""A lab's controls, made from the settings' declarations. The browser only lays them out.

A slider's *stops* are the values that it can take.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args, get_origin

import numpy as np

from pacviz.bounds.glossary import WORDS
from pacviz.data.named.datasets import DATASETS
from pacviz.data.splits import Space
from pacviz.models.catalogue import MODELS
from pacviz.models.family import SliderGuide, finer_stops
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.record import DataReference
from pacviz.ui.lab.form import Form
from pacviz.ui.widgets.data_options import data_options, own_option
from pacviz.util.fields import number_kind
from pacviz.util.text import Json

_DELTAS = (1e-6, 1e-4, 1e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5)
_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 20_000, 30_000, 50_000, 100_000, 300_000, 1_000_000)
_MODEL_HELP = "Another model starts afresh, with the settings that it shares with this one."
# The choices that stand above the sliders, with their help and the labels of their options.
_MAIN_CHOICES = {
    "generator": (
        "What makes the samples. A mixture scatters them around a few centres, and pays for all that it "
        "learns. A network learns first from other rows, and then pays almost nothing.",
        {"mixture": "mixture", "dense": "neural network"},
    )
}
_SHARED_GUIDES = {
    "n": SliderGuide(
        "rows of data", "The rows on which a run would compute the bound. With more, the same λ costs less."
    ),
    "delta": SliderGuide(
        "chance to fail", "The chance that the guarantee is wrong. More certainty costs very little."
    ),
}


@dataclass(frozen=True)
class ControlLimits:
    """The models, the visitor's own data and the largest n that a lab's controls may offer."""

    models: Sequence[str]
    data: Iterable[DataReference]
    rows_are_limited: bool  # True for a file or table; a synthetic dataset can draw any number of rows.
    most_n: int | None
    space: Space  # The data's, since a slider may be in its units.


def describe_controls(
    form: Form, recipe: Recipe, limits: ControlLimits, refused: Mapping[str, str]
) -> list[Json]:
    """Describe each control as JSON for the panel.

    `recipe` supplies the values that the form leaves to defaults. `refused` has the invalid texts, which stay
    in their boxes to be corrected.
    """
    settings, values = form.settings, form.values
    models = {name: MODELS[name].label for name in limits.models}
    about = "Your files and drawings from the Data page are offered too."
    controls: list[Json] = []
    if len(models) > 1:
        explained = f"{WORDS.get(settings.label, '')} {_MODEL_HELP}".strip()
        menu = {"options": models, "text": settings.model, "help": explained}
        controls.append({"name": "model", "label": "Model", **menu})
    controls.append(
        {
            "name": "dataset",
            "label": "Dataset",
            "options": data_options(limits.data),
            "text": settings.dataset or own_option(str(form.data_id)),
            "help": f"{DATASETS[settings.dataset].about} {about}" if settings.dataset else about,
        }
    )
    last, guides = ("n", "delta"), {**_SHARED_GUIDES, **settings.slider_guides}
    names = (name for name in values if name not in ("dataset", *last))
    for name in (*sorted(names, key=lambda name: name not in _MAIN_CHOICES), *last):
        field, value, used = type(settings).model_fields[name], values[name], getattr(recipe.settings, name)
        control: Json = {"name": name, "label": field.title, "help": field.description}
        if name in _MAIN_CHOICES:
            control["help"], control["options"] = _MAIN_CHOICES[name]
        elif get_origin(field.annotation) is Literal:
            control |= {"options": {each: each for each in get_args(field.annotation)}, "more": True}
        elif settings.hint(name, "live"):
            stops = _stops(name, recipe, limits)
            now = recipe.lam if name == "lam" else used
            nearest = np.abs(np.log([*stops.values()]) - np.log(now)).argmin()
            nickname, about = guides.get(name, ("", control["help"]))
            control |= {"stops": [*stops], "position": int(nearest), "nickname": nickname, "help": about}
            value = value or (used if used == settings.usual_lam else now)
        else:
            used = recipe.fit_rows if name == "fit_rows" else used
            control |= {"placeholder": "default" if name == "steps" else _text(used), "more": True}
        controls.append(control | {"text": refused.get(name, _text(value)), "refused": name in refused})
    return controls


def _stops(name: str, recipe: Recipe, limits: ControlLimits) -> dict[str, float]:
    """Return the values that a slider can take, as {text that the browser sends: number}.

    The result does not depend on the slider's own position, so the scale stays still during a drag.
    """
    if name == "lam":
        return recipe.settings.family.lam_stops(recipe.n)
    if name == "n":
        most = min(limits.most_n or _SIZES[-1], _SIZES[-1], recipe.settings.most_n)
        # The certificate split is about as large as the whole fit split, or 4.5 times the test split.
        rows = round(4.5 * recipe.test_rows) if recipe.settings.fit_rows else recipe.fit_rows
        if not limits.rows_are_limited or most < rows:
            return {f"{size:.0f}": size for size in finer_stops(_SIZES[1:]) if size <= most}
        sizes = [size for size in (2, 5, *finer_stops(_SIZES)) if size < 0.9 * rows]
        return {f"{size:.0f}": size for size in sizes} | {"": rows}  # By default n is all of them.
    declared = _DELTAS if name == "delta" else recipe.settings.stops(name, limits.space)
    if number_kind(type(recipe.settings), name) is int:
        return {f"{value:g}": value for value in declared}
    return {f"{value:g}": value for value in finer_stops(declared)}


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:{',' if value > 9999 else ''}.6g}".replace("e-0", "e-")
    if isinstance(value, int) and value > 9999:
        return f"{value:,}"
    return "" if value is None else str(value)
