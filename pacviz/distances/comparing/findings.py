"""What was measured of some generators, and what that proves at a given δ. Measuring needs no δ."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.interval import Interval, interval
from pacviz.data.splits import Scaling
from pacviz.distances.comparing.contrast import Contrast

Range = list[float] | None  # A column's ends in its own units. A category has none.


@dataclass(frozen=True)
class Ground:
    """What the models of one comparison share."""

    columns: tuple[str, ...]  # Images have none.
    units: str
    scaling: Scaling | None
    scope: str  # The words with which a verdict says which columns and rows it is about.
    limits: str  # The same in short, as what was left out; empty if nothing was.
    unmeasured: tuple[str, ...]
    fit_rows: int
    yardsticks: dict[str, float]
    yardstick_rows: int
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # They are among the notes too.


@dataclass(frozen=True)
class Model:
    """`yardstick` is its own U. `real_moved` and `moved` are the shares of rows that lay outside its box."""

    name: str
    evidence: Evidence
    yardstick: float
    real_moved: float
    moved: float
    contrast: Contrast | None  # Images have none.
    notes: tuple[str, ...] = ()
    domain: list[Range] = field(default_factory=list)
    looks_dependent: bool = False

    @property
    def n(self) -> int:
        return int(self.evidence.measured["n"])

    @property
    def m(self) -> int:
        return self.n * int(self.evidence.measured["copies"])


@dataclass(frozen=True)
class Measured:
    """The `models` are some or all of R that were fixed beforehand, and `among` is R."""

    ground: Ground
    models: tuple[Model, ...]
    among: int

    def at(self, delta: float) -> "Findings":
        """Each interval starts from δ/R, so that all R hold together."""
        intervals = {}
        for model in self.models:
            found = interval(model.evidence, delta / self.among)
            assert found is not None
            intervals[model.name] = replace(found, confidence=1 - delta)
        return Findings(self.ground, self.models, intervals, 1 - delta)


@dataclass(frozen=True)
class Findings:
    """With probability `confidence` every certified interval holds, and with them everything in `nearer`."""

    ground: Ground
    models: tuple[Model, ...]
    intervals: dict[str, Interval]
    confidence: float

    def only(self, model: Model) -> "Findings":
        return replace(self, models=(model,), intervals={model.name: self.intervals[model.name]})

    @property
    def ranked(self) -> list[tuple[Model, Interval]]:
        """By the upper end, with the invalid ones last."""
        pairs = [(model, self.intervals[model.name]) for model in self.models]
        return sorted(pairs, key=lambda pair: (pair[1].status == "invalid", pair[1].upper.total))

    @property
    def nearer(self) -> list[tuple[str, str]]:
        return [pair for pair, apart in self._pairs().items() if apart]

    @property
    def undecided(self) -> list[tuple[str, str]]:
        return [pair for pair, apart in self._pairs().items() if not apart]

    def _pairs(self) -> dict[tuple[str, str], bool]:
        certified = [(model.name, one) for model, one in self.ranked if one.status == "certified"]
        return {(a, b): x.upper.total < y.lower.total for (a, x), (b, y) in combinations(certified, 2)}

    @property
    def notes(self) -> list[str]:
        """A model's own carry its name, if there are others."""
        own = (
            f"{model.name}: {note}" if len(self.models) > 1 else note
            for model in self.models
            for note in model.notes
            if note not in self.ground.notes
        )
        return [*self.ground.notes, *own]

    @property
    def real_moved(self) -> float:
        """The largest share of the real rows that lay outside a model's box."""
        return max(model.real_moved for model in self.models)

    def to_dict(self) -> dict[str, Any]:
        ground = self.ground
        return {
            "n": max(model.n for model in self.models),
            "fit": ground.fit_rows,
            "confidence": self.confidence,
            "columns": list(ground.columns),
            "unmeasured": list(ground.unmeasured),
            "units": ground.units,
            "scaling": ground.scaling and ground.scaling.model_dump(mode="json"),
            "domain": [_widest(own) for own in zip(*(model.domain for model in self.models), strict=True)],
            "diameter": max(model.evidence.measured["diameter"] for model in self.models),
            "clipped_share": self.real_moved,
            "yardsticks": {"status": "estimate", "rows": ground.yardstick_rows, **ground.yardsticks},
            "models": [
                {
                    "name": model.name,
                    "n": model.n,
                    "m": model.m,
                    "domain": model.domain,
                    "diameter": model.evidence.measured["diameter"],
                    "clipped_share": model.moved,
                    "yardstick": model.yardstick,
                    "bounds": {end.id: end.to_dict() for end in (one.lower, one.upper)},
                    "interval": one.to_dict(),
                }
                for model, one in zip(self.models, self.intervals.values(), strict=True)
            ],
            "nearer": list(map(list, self.nearer)),
            "undecided": list(map(list, self.undecided)),
            "notes": self.notes,
            "warnings": list(self.ground.warnings),
        }


def _widest(ranges: tuple[Range, ...]) -> Range:
    ends = [end for own in ranges for end in own or ()]
    return [min(ends), max(ends)] if ends else None
