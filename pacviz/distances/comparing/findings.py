"""What was measured of several generators, and what the measurements prove at a given δ."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

from pacviz.bounds.certificate import Evidence
from pacviz.data.comparing.generated import Draw
from pacviz.data.splits import Scaling
from pacviz.distances.catalogue import DEFAULT_DISTANCE, DISTANCES, json_by_distance
from pacviz.distances.comparing.columns import MeasuredColumn
from pacviz.distances.comparing.contrast import Contrast
from pacviz.distances.comparing.copying import Copying
from pacviz.distances.comparing.examples import Examples
from pacviz.distances.comparing.forecast import growth_to_decide
from pacviz.distances.distance import Distance, Interval
from pacviz.distances.kernel import KERNEL
from pacviz.util.text import Json
from pacviz.util.version import __version__

Range = list[float] | None  # A column's lowest and highest value in its own units. A category has none.


@dataclass(frozen=True)
class ReferenceSummary:
    """A description of the real rows against which all the models of a comparison were measured."""

    columns: tuple[str, ...]  # Images have none.
    dimension: int  # The number of columns, or else of pixels or features.
    units: str
    scaling: Scaling | None
    scope: str  # Which columns and rows were measured, as in "for the columns 'a' and 'b'".
    left_out: str  # What was not measured, as in "leaving out the column 'id'". It may be empty.
    unmeasured: tuple[str, ...]
    fit_rows: int
    yardsticks: dict[str, float]  # The matching cost U of three simple stand-ins for a model.
    yardstick_rows: int  # The number of rows on which each U was taken.
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # Each warning is among the notes too.
    options: Json  # How the rows were read and prepared.
    inputs: Json  # A record of the "real" and of the "fit" rows, as `describe_input` makes it.
    row_scope: str = ""  # Which real rows were measured, as in "the real rows that have no gap", if not all.
    # How many real rows were read, with those set aside or left out, and how many fit in memory. Stored runs
    # have neither.
    real_rows: int | None = None
    most_real_rows: int | None = None


@dataclass(frozen=True)
class MeasuredModel:
    """One generator of a comparison, with everything that was measured of it."""

    name: str
    evidence: Mapping[str, Evidence]  # By the name of each distance that was measured.
    n: int  # The number of real rows.
    m: int  # The number of generated rows that were scored.
    diameter: float | None
    yardstick: float  # The model's own matching cost U, on as many rows as the reference's yardsticks.
    real_clipped_share: float  # The share of the real rows that lay outside the model's box.
    clipped_share: float  # The share of the generated rows that lay outside the model's box.
    input: Json  # A record of the model's rows.
    contrast: Contrast | None = None  # The columns of a table in which the samples differ most.
    notes: tuple[str, ...] = ()
    domain: list[Range] = field(default_factory=list)
    looks_dependent: bool = False
    run: str | None = None  # The label of the pacviz run whose samples these are.
    columns: tuple[MeasuredColumn, ...] = ()
    examples: Examples | None = None
    copying: Copying | None = None  # None if the training rows were not given.
    drawn: Draw | None = None  # If it is one draw from a user's posterior.


@dataclass(frozen=True)
class Findings:
    """The results of comparing several models with the real rows, for one distance and one δ.

    With probability 1 − δ, all certified intervals hold together, and so does every ranking in `nearer`. The
    measurements are stored for all distances and do not depend on δ. So the method `at` changes δ, and the
    method `by` changes the distance, without measuring again.
    """

    reference: ReferenceSummary
    models: tuple[MeasuredModel, ...]
    among: int  # The number of models that share δ. It counts any that were tried but are not shown.
    delta: float = 0.05
    distance: Distance = DEFAULT_DISTANCE
    # What `by` and `column_intervals` have returned, so that each interval is computed once.
    _column_intervals: dict[str, dict[str, Interval]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _by_distance: dict[str, "Findings"] = field(default_factory=dict, init=False, repr=False, compare=False)

    def at(self, delta: float) -> "Findings":
        """Return the same findings at another δ."""
        return replace(self, delta=delta)

    def by(self, distance: Distance) -> "Findings":
        """Return the same models' findings for another distance.

        δ stays the same: the guarantee is for each distance by itself, not for all distances together.
        """
        if distance is self.distance:
            return self
        if distance.name not in self._by_distance:
            self._by_distance[distance.name] = replace(self, distance=distance)
        return self._by_distance[distance.name]

    def only(self, model: MeasuredModel) -> "Findings":
        """Return the findings on one of the models alone.

        Its interval does not change: δ is still divided by the original number of models.
        """
        return replace(self, models=(model,))

    @property
    def distances(self) -> list[Distance]:
        """The distances by which all the models were measured, starting with `distance`."""
        others = (
            distance
            for name, distance in DISTANCES.items()
            if distance is not self.distance and all(name in model.evidence for model in self.models)
        )
        return [self.distance, *others]

    @property
    def leading(self) -> "Findings":
        """The findings for the distance that a report begins with.

        Unless another distance than the default was asked for, the number of columns alone decides. No
        result does, since picking the better of two guarantees would weaken both.
        """
        if self.distance is not DEFAULT_DISTANCE:
            return self
        dimension = self.reference.dimension
        suited = [each for each in self.distances if each.leads_from and each.leads_from <= dimension]
        return self.by(max(suited, key=lambda each: each.leads_from or 0))

    @property
    def confidence(self) -> float:
        return 1 - self.delta

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        """Each model's interval, by its name. Each gets an equal share of δ, so that all hold together."""
        intervals = {}
        for model in self.models:
            interval = self.distance.interval(model.evidence[self.distance.name], self.delta / self.among)
            assert interval is not None
            intervals[model.name] = replace(interval, confidence=self.confidence)
        return intervals

    @property
    def ranked(self) -> list[tuple[MeasuredModel, Interval]]:
        """The models with their intervals, sorted by upper bound. Invalid ones come last."""
        pairs = [(model, self.intervals[model.name]) for model in self.models]
        return sorted(pairs, key=lambda pair: (pair[1].status == "invalid", pair[1].upper.total))

    @property
    def nearer(self) -> list[tuple[str, str]]:
        """The pairs of names (a, b) for which model a is proved nearer to the data than model b."""
        return [pair for pair, is_apart in self._certified_pairs().items() if is_apart]

    @property
    def undecided(self) -> list[tuple[str, str]]:
        """The pairs of certified models whose intervals overlap."""
        return [pair for pair, is_apart in self._certified_pairs().items() if not is_apart]

    @property
    def rows_to_decide(self) -> dict[tuple[str, str], int | None]:
        """For each undecided pair, an estimate of the real rows that would decide it, to two digits.

        It counts all the real rows that the user gives, or a stored run's certificate rows. The fit rows and
        the generated rows must grow in proportion. The estimate is None if the two models seem equally near.
        """
        by_name, needed = {model.name: model for model in self.models}, dict[tuple[str, str], int | None]()
        for pair in self.undecided if self.distance.forecast else ():
            both = [
                (self.intervals[name], by_name[name].evidence[self.distance.name].measured) for name in pair
            ]
            growth = growth_to_decide(both, self.reference.dimension)
            rows = self.reference.real_rows or max(by_name[name].n for name in pair)
            needed[pair] = None if growth is None else int(float(f"{growth * rows:.2g}"))
        return needed

    def column_intervals(self, model: MeasuredModel) -> dict[str, Interval]:
        """Return an interval on the kernel distance of each column alone, with the largest lower end first.

        δ is shared among all columns of all models, so these intervals hold together. It is not shared with
        the intervals on whole rows.
        """
        if model.name not in self._column_intervals:
            found = []
            for column in model.columns:
                interval = KERNEL.interval(column.evidence, self.delta / self.among / len(model.columns))
                assert interval is not None
                found.append((column.name, replace(interval, confidence=self.confidence)))
            found.sort(key=lambda pair: (-pair[1].lower.total, -pair[1].upper.terms["empirical"]))
            self._column_intervals[model.name] = dict(found)
        return self._column_intervals[model.name]

    @property
    def notes(self) -> list[str]:
        """The notes on the real rows, then those on each model, with its name if there are several."""
        own = (
            f"{model.name}: {note}" if len(self.models) > 1 else note
            for model in self.models
            for note in model.notes
            if note not in self.reference.notes
        )
        return [*self.reference.notes, *own]

    @property
    def real_clipped_share(self) -> float:
        """The largest share of the real rows that was clipped to the domain, over all the models."""
        return max(model.real_clipped_share for model in self.models)

    def to_dict(self) -> Json:
        """Return what `pacviz certify --json` prints. It covers every distance that was measured."""
        reference, by_name = self.reference, {each.name: self.by(each) for each in self.distances}

        def verdicts(distance: Distance) -> Json:
            found = by_name.get(distance.name)
            nearer, undecided = (found.nearer, found.undecided) if found else ([], [])
            needed = found.rows_to_decide if found else {}
            return {
                "nearer": list(map(list, nearer)),
                "undecided": list(map(list, undecided)),
                "rows_to_decide": [needed.get(pair) for pair in undecided],
            }

        domains = zip(*(model.domain for model in self.models), strict=True)
        return {
            "version": __version__,
            "options": {"delta": self.delta, **reference.options},
            "inputs": reference.inputs,
            "n": max(model.n for model in self.models),
            "fit": reference.fit_rows,
            "most_real_rows": reference.most_real_rows,
            "confidence": self.confidence,
            "columns": list(reference.columns),
            "unmeasured": list(reference.unmeasured),
            "units": reference.units,
            "scaling": reference.scaling and reference.scaling.model_dump(mode="json"),
            "domain": [_widest(ranges) for ranges in domains],
            "diameter": max((model.diameter for model in self.models if model.diameter), default=None),
            "clipped_share": self.real_clipped_share,
            "yardsticks": {"status": "estimate", "rows": reference.yardstick_rows, **reference.yardsticks},
            "models": [
                _model_json(model, {name: found.intervals[model.name] for name, found in by_name.items()})
                | {
                    "columns": [
                        {"name": name, **one.to_dict()} for name, one in self.column_intervals(model).items()
                    ]
                }
                for model in self.models
            ],
            **json_by_distance(verdicts),
            "leading": self.leading.distance.name,
            "notes": self.notes,
            "warnings": list(reference.warnings),
        }

    def _certified_pairs(self) -> dict[tuple[str, str], bool]:
        """Return {(a, b): whether model a's upper bound is below model b's lower bound}.

        The keys are all pairs of names of certified models, with the better-ranked model first.
        """
        certified = [(model.name, one) for model, one in self.ranked if one.status == "certified"]
        return {(a, b): x.upper.total < y.lower.total for (a, x), (b, y) in combinations(certified, 2)}


def _model_json(model: MeasuredModel, intervals: Mapping[str, Interval]) -> Json:
    def interval_json(distance: Distance) -> Json:
        return {"interval": intervals[distance.name].to_dict() if distance.name in intervals else None}

    return {
        "name": model.name,
        "input": model.input,
        "copying": model.copying and model.copying.to_dict(),
        "n": model.n,
        "m": model.m,
        "domain": model.domain,
        "diameter": model.diameter,
        "clipped_share": model.clipped_share,
        "yardstick": model.yardstick,
        "bounds": {end.id: end.to_dict() for one in intervals.values() for end in (one.lower, one.upper)},
        **json_by_distance(interval_json),
    }


def _widest(ranges: tuple[Range, ...]) -> Range:
    ends = [end for own in ranges for end in own or ()]
    return [min(ends), max(ends)] if ends else None
