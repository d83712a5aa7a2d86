"""How a model stands, whichever bound is on show: its interval, its yardsticks, and what holds it back."""

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.interval import interval
from pacviz.bounds.result import total_text
from pacviz.bounds.wording import yardstick_values, yardsticks
from pacviz.models.recipe import Recipe
from pacviz.util.text import Json

_NAMES = {"model": "this model", "mean": "the mean", "gaussian": "a Gaussian", "real": "real rows"}


def standing(evidence: Evidence, delta: float, recipe: Recipe, columns: int, is_trained: bool) -> Json:
    """A model that is still being trained gets no advice, which would only flicker."""
    return {
        "interval": _interval(evidence, delta),
        "hasInterval": "repeated_transport" in evidence.measured,  # If not now, then at the last frame.
        "yardsticks": _yardsticks(evidence),
        "advice": recipe.settings.family.advice(recipe, columns, evidence, delta) if is_trained else [],
    }


def _interval(evidence: Evidence, delta: float) -> Json | None:
    if (found := interval(evidence, delta)) is None:
        return None
    return found.to_dict() | {"text": f"{total_text(found.lower)} to {total_text(found.upper)}"}


def _yardsticks(evidence: Evidence) -> Json | None:
    """The nearest to the data comes first."""
    if not (values := yardstick_values(evidence.measured)):
        return None
    return {
        "ranked": [
            {"name": _NAMES[name], "value": values[name], "isModel": name == "model"}
            for name in sorted(values, key=values.__getitem__)
        ],
        "wins": all(values["model"] < values[name] for name in values.keys() & {"mean", "gaussian"}),
        "about": yardsticks(evidence.measured),
    }
