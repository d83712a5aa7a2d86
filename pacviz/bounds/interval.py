"""The distance from the data to a generator, between two bounds that hold together."""

from dataclasses import dataclass
from typing import Any

from pacviz.bounds import certificate
from pacviz.bounds.catalogue.measured import LOWER, UPPER
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.result import Result, Status, percent_down, round_up, total_text


@dataclass(frozen=True)
class Interval:
    """With probability `confidence`, W₁ lies between the two totals, if `status` is "certified"."""

    lower: Result
    upper: Result
    confidence: float

    @property
    def status(self) -> Status:
        """The two ends read the same evidence and have no slider, so they share it."""
        return self.upper.status

    @property
    def sentence(self) -> str:
        ends = f"between {total_text(self.lower)} and {total_text(self.upper)}"
        if self.upper.invalid_because:
            return (
                f"The formulas put the distance {ends}, which is no bound here: {self.upper.invalid_because}."
            )
        ends += f", {self.upper.scope}" if self.upper.scope else ""
        if self.upper.estimate_because:
            return f"The distance is about {ends}: an estimate, since {self.upper.estimate_because}."
        text = f"With probability {percent_down(self.confidence)}, the distance is {ends}."
        if self.upper.vacuous and self.upper.ceiling:
            text += f" The upper end is vacuous: {round_up(self.upper.ceiling)} is known with no data."
        return text

    def to_dict(self) -> dict[str, Any]:
        ends = {"lower": self.lower.total, "upper": self.upper.total}
        return ends | {"confidence": self.confidence, "status": self.status, "sentence": self.sentence}


def interval(evidence: Evidence, delta: float) -> Interval | None:
    """Each end gets δ/2, and pays its allowance from that. None if the evidence lacks an end."""
    if LOWER.unmet(evidence.measured) or UPPER.unmet(evidence.measured):
        return None
    lower, upper = (
        certificate.result(end, evidence, evidence.launch_lam, delta / 2) for end in (LOWER, UPPER)
    )
    return Interval(lower, upper, 1 - delta)
