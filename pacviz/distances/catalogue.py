"""The table of distances. Runs, `certify`, `verify`, reports and figures loop over it.

To add a distance, describe it as a `Distance` in a module of its own, and register it at the end of this
file. Every command imports this file, so that module should import slow libraries only when it measures.

*Evidence* is the measurements and facts from which a model's bounds are computed.
"""

from collections.abc import Callable

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.certificate import Evidence
from pacviz.distances.distance import Distance, Interval
from pacviz.distances.kernel import KERNEL
from pacviz.distances.wasserstein import W1
from pacviz.util.text import Json

DISTANCES: dict[str, Distance] = {}
# The distance that is meant where none is named, as in `found.lower` or the JSON key "interval".
DEFAULT_DISTANCE = W1


def register_distance(distance: Distance) -> None:
    """Enter a distance in `DISTANCES`, and its two bounds in the table of theorems."""
    DISTANCES[distance.name] = distance
    THEOREMS.update({bound.id: bound for bound in distance.bounds})


def measurement_names() -> list[str]:
    """Return the names of the measurements of all distances."""
    return [name for distance in DISTANCES.values() for name in distance.measurements]


def intervals(evidence: Evidence, delta: float) -> list[Interval]:
    """Return an interval for each distance that was measured.

    Each interval holds with probability 1 − δ by itself. No union bound is taken over the distances.
    """
    found = (distance.interval(evidence, delta) for distance in DISTANCES.values())
    return [interval for interval in found if interval]


def json_by_distance(describe: Callable[[Distance], Json]) -> Json:
    """Call `describe` on every distance, and merge the results into one JSON object.

    The default distance's keys are at the top level. Each other distance's keys are nested under its name.
    """
    others = (distance for distance in DISTANCES.values() if distance is not DEFAULT_DISTANCE)
    return describe(DEFAULT_DISTANCE) | {distance.name: describe(distance) for distance in others}


register_distance(W1)
register_distance(KERNEL)
