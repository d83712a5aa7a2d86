"""A model's intervals, yardsticks and advice, which the panel shows whichever bound is selected.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian.
"""

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.wording import yardstick_values, yardsticks
from pacviz.distances.catalogue import json_by_distance
from pacviz.distances.distance import Distance
from pacviz.models.recipe import Recipe
from pacviz.util.text import Json

_NAMES = {"model": "this model", "mean": "the mean", "gaussian": "a Gaussian", "real": "real rows"}


def standing(evidence: Evidence, delta: float, recipe: Recipe, columns: int, is_trained: bool) -> Json:
    """Return the intervals, the yardsticks and the advice for the panel.

    A model that is still being trained gets no advice, because the advice would keep changing.
    """
    return {
        **json_by_distance(lambda distance: _interval(distance, evidence, delta)),
        "yardsticks": _yardsticks(evidence),
        "advice": recipe.settings.family.advice(recipe, columns, evidence, delta) if is_trained else [],
    }


def _interval(distance: Distance, evidence: Evidence, delta: float) -> Json:
    interval = distance.interval(evidence, delta)
    return {
        "interval": interval.to_dict() | {"text": interval.text} if interval else None,
        # An estimate of the upper end promises that the final frame will have the whole interval.
        "hasInterval": not distance.upper.unmet(evidence.measured),
    }


def _yardsticks(evidence: Evidence) -> Json | None:
    """Rank the model and its simple stand-ins by their distance to the data, with the nearest first."""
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
