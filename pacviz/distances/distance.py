"""A distance between the data and a generator: how it is measured, and the interval that encloses it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pacviz.bounds import certificate
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.result import Result, Status, percent_down, round_up, total_text
from pacviz.bounds.theorem import Inputs, Theorem
from pacviz.data.domain import Domain
from pacviz.distances.rows import Rows


@dataclass(frozen=True)
class Samples:
    """The four independent samples from which a distance is measured.

    The bounds are computed on `real` and `fakes`. Whatever must be chosen beforehand, such as a centre or a
    λ, is chosen on `fit` and `pilots`. Read the rows through `distances/rows.py`, since images may be bytes.
    """

    real: Rows  # The n certificate rows.
    fit: Rows  # Other real rows, in random order.
    fakes: Rows  # The m generated points that are scored. m is a multiple of n.
    pilots: Rows  # Other points of the same generator.
    domain: Domain
    # The cost of matching the real rows with the first n fakes, if the model has measured it already.
    transport: float | None = None
    careful_witness: bool = True  # See `pick_witness`.


@dataclass(frozen=True)
class Tolerance:
    """How far a stored measurement may lie from the one that `verify` recomputes on another processor."""

    relative: float
    absolute: float
    may_be_larger: bool = False  # A larger stored value only loosens the bounds, so `verify` accepts it.


# For numbers that are computed in double precision throughout.
EXACT = Tolerance(1e-9, 1e-9)
# For numbers that are computed from the outputs of a single-precision network.
SAMPLED = Tolerance(1e-3, 1e-6)
# For the cost of a matching. Any matching gives a valid bound, so a better solver fails no older run.
MATCHED = Tolerance(1e-3, 1e-6, may_be_larger=True)
# For a `summarise` of such outputs, where a rounding error can move a little weight to the next knot.
SUMMARISED = Tolerance(1e-3, 1e-3)


@dataclass(frozen=True)
class Distance:
    """A way to measure how far a generator is from the data, with a bound on each side.

    Attributes
    ----------
    name
        The key under which results appear in JSON and in Python, as in `found.kernel`.
    title, symbol, in_a_sentence
        What captions, axes and sentences call the distance.
    unit
        The unit of its values, None if they are in the units of the scaled data, or "" if they have none.
    lower, upper
        The two bounds. The upper one also gives the `ceiling`.
    measure
        The function that takes the measurements which the two bounds read.
    measurements
        The name of each of those measurements, with the tolerance that `verify` gives it. A run stores all
        measurements side by side, so no other distance or model may use the same name.
    needs_bounded_domain
        Whether the rows must lie in a domain of finite diameter. If so, `certify` clips them to a box.
        If not, `certify` passes them on unclipped, and runs on unbounded data are measured too.
    has_yardsticks
        Whether the yardsticks of `wasserstein/yardsticks.py` can be drawn on this distance's axis.
    meaning
        One sentence that tells a reader what the distance measures.
    defined_by
        The measurements that are part of the distance's definition, such as a bandwidth. Two models can be
        compared by this distance only if those are equal.
    leads_from
        The number of columns from which this distance comes first in a report, or None if it never does.
    forecast
        A function that predicts the `empirical` terms of the lower and the upper bound on more rows. It takes
        the measurements, the factor by which every sample grows, and the number of columns.
    """

    name: str
    title: str
    symbol: str
    in_a_sentence: str
    unit: str | None
    lower: Theorem
    upper: Theorem
    measure: Callable[[Samples], dict[str, Any]]
    measurements: Mapping[str, Tolerance]
    needs_bounded_domain: bool = False
    has_yardsticks: bool = False
    meaning: str = ""
    defined_by: tuple[str, ...] = ()
    leads_from: int | None = None
    forecast: Callable[[Inputs, float, int], tuple[float, float]] | None = None

    @property
    def bounds(self) -> tuple[Theorem, Theorem]:
        return self.lower, self.upper

    def ceiling(self, known: Inputs) -> float | None:
        """Return the largest value that the distance can have given these facts, or None if unlimited."""
        return self.upper.quantity.ceiling(known)

    def applies_to(self, known: Inputs) -> bool:
        """Return whether these facts and measurements are enough for both bounds."""
        return not any(bound.unmet(known) for bound in self.bounds)

    def interval(self, evidence: Evidence, delta: float) -> "Interval | None":
        """Return the interval that holds with probability 1 − δ, or None if a bound does not apply.

        The lower and the upper bound each get δ/2. If λ or the training step was chosen after seeing results,
        a union bound divides each half further.
        """
        if not self.applies_to(evidence.measured):
            return None
        lower, upper = (
            certificate.result(bound, evidence, evidence.launch_lam, delta / 2) for bound in self.bounds
        )
        return Interval(self, lower, upper, 1 - delta)


@dataclass(frozen=True)
class Interval:
    """Two bounds on one distance. If `status` is "certified", both hold with probability `confidence`."""

    distance: Distance
    lower: Result
    upper: Result
    confidence: float

    @property
    def status(self) -> Status:
        """The interval's status. Its lower and upper bounds share one, since they use the same evidence."""
        return self.upper.status

    @property
    def text(self) -> str:
        """The lower and the upper bound, rounded outwards, as in "0.1204 to 0.3912"."""
        return f"{total_text(self.lower)} to {total_text(self.upper)}"

    @property
    def sentence(self) -> str:
        """One sentence that says what the interval guarantees, or why it guarantees nothing."""
        subject, upper = self.distance.in_a_sentence, self.upper
        ends = f"between {total_text(self.lower)} and {total_text(upper)}"
        if upper.invalid_because:
            return f"The formulas put {subject} {ends}, which is no bound here: {upper.invalid_because}."
        if upper.scope:
            ends += f", {upper.scope}"
        if upper.estimate_because:
            subject = subject[0].upper() + subject[1:]
            return f"{subject} is about {ends}: an estimate, since {upper.estimate_because}."
        text = f"With probability {percent_down(self.confidence)}, {subject} is {ends}."
        if upper.vacuous and upper.ceiling:
            text += f" The upper end is vacuous: {round_up(upper.ceiling)} is known with no data."
        return text

    def to_dict(self) -> dict[str, Any]:
        ends = {"lower": self.lower.total, "upper": self.upper.total}
        return ends | {"confidence": self.confidence, "status": self.status, "sentence": self.sentence}
