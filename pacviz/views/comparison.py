"""A comparison's sentences, table and figures, made once for the terminal, the notebook and the app.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian. A bound's
*status* says whether it is certified, only an estimate, or invalid.
"""

from dataclasses import replace
from typing import Literal

from pacviz.bounds.result import Assumption, percent_down, standing, total_text
from pacviz.data.signs import IF_INDEPENDENT
from pacviz.distances.catalogue import DEFAULT_DISTANCE
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.distance import Interval
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS
from pacviz.util.tables import Cell, Display, Table
from pacviz.util.text import Json, joined
from pacviz.views.difference import difference_figure
from pacviz.views.intervals import estimate_text, intervals_figure, stack_figures
from pacviz.views.paper import captioned

_TRUST = "Taken on trust: no model ever saw the real rows, and all rows are independent draws."


class ComparisonReport:
    """The text, tables and figures that present a comparison of generators.

    A comparison can measure several kinds of distance. The report is mainly about one of them,
    `findings.distance`, and presents the others afterwards.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings, self._reference, self._ranked = findings, findings.reference, findings.ranked
        self.distance = findings.distance

    @property
    def by_distance(self) -> list["ComparisonReport"]:
        """One report for each kind of distance that was measured, starting with this report."""
        return [self, *(ComparisonReport(self._findings.by(each)) for each in self._findings.distances[1:])]

    @property
    def caption(self) -> str:
        """What was measured, and with which probability the intervals hold."""
        about = filter(None, [f"in {self._units}", self._reference.scope])
        title = self.distance.title
        text = f"{title[0].upper()}{title[1:]} to the data, {', '.join(about)}."
        if not (certified := sum(interval.status == "certified" for _, interval in self._ranked)):
            return f"{text} Nothing is certified."
        which = "The certified interval holds" if certified == 1 else "The certified intervals hold together"
        return f"{text} {which} with probability {percent_down(self._findings.confidence)}."

    @property
    def table(self) -> Table:
        """A table with a row for each model.

        If several kinds of distance were measured, each further kind adds two columns: a lower and an upper
        bound.
        """
        others = [self._findings.by(distance) for distance in self._findings.distances[1:]]
        header = ["model", "at least", "at most", "status", "U", "real rows", "generated rows"]
        header += [f"{other.distance.symbol} {end}" for other in others for end in ("at least", "at most")]
        rows: list[list[Cell]] = [
            [
                model.name,
                *_ends(interval),
                standing(interval.upper),
                estimate_text(model.yardstick),
                model.n,
                model.m,
                *(end for other in others for end in _ends(other.intervals[model.name])),
            ]
            for model, interval in self._ranked
        ]
        return Table(header, rows)

    @property
    def faults(self) -> list[str]:
        """The sentences that say why some models have no certificate."""
        estimates = self.reasons("estimate")
        if self.looks_dependent:
            estimates[-1] += f" {IF_INDEPENDENT}"
        return [*estimates, *self.reasons("invalid")]

    def reasons(self, status: Literal["estimate", "invalid"]) -> list[str]:
        """Return sentences that say why models have this status. Models with the same reason share a
        sentence.
        """
        names_by_cause: dict[str | None, list[str]] = {}
        for model, interval in self._ranked:
            if interval.status == status:
                cause = interval.upper.invalid_because or interval.upper.estimate_because
                names_by_cause.setdefault(cause, []).append(model.name)
        start = "Invalid" if status == "invalid" else "An estimate"
        if len(self._ranked) == 1:
            return [f"{start}: {cause}." for cause in names_by_cause]
        return [f"{start} for {_joined(names)}: {cause}." for cause, names in names_by_cause.items()]

    @property
    def looks_dependent(self) -> bool:
        """Whether some model's interval is only an estimate, and its rows do not look independent."""
        return any(model.looks_dependent and one.status == "estimate" for model, one in self._ranked)

    @property
    def verdicts(self) -> list[str]:
        """The sentences that say which model is proved nearer to the data than which other.

        Further sentences name the pairs of models that cannot be told apart.
        """
        start = "" if self.distance is DEFAULT_DISTANCE else f"By {self.distance.in_a_sentence}, "
        left_out = f", {self._reference.left_out}" if self._reference.left_out else ""
        return [
            f"{start}{model.name} {relation} {_joined(others)}{left_out}."
            for relation, pairs in (
                ("is proved nearer to the data than", self._findings.nearer),
                ("cannot be told apart from", self._findings.undecided),
            )
            for model, _ in self._ranked
            if (others := [b for a, b in pairs if a == model.name])
        ]

    @property
    def remarks(self) -> list[str]:
        """The report's closing sentences.

        The first is on the yardsticks, and the second is on rows that were clipped to the domain. Any other
        notes from the comparison follow.
        """
        return [self._yardstick_remark, self._clipping_remark, *self._findings.notes]

    @property
    def assumptions(self) -> list[Assumption]:
        """The assumptions behind all the intervals.

        Violated assumptions come first, then those that are taken on trust, then those that pacviz checked.
        If an assumption applies to only some models, its text begins with those models' names.
        """
        names_by_assumption: dict[Assumption, list[str]] = {}
        by_distance = [self._findings.by(distance) for distance in self._findings.distances]
        for model, _ in self._ranked:
            intervals = (findings.intervals[model.name] for findings in by_distance)
            ends = (end for interval in intervals for end in (interval.upper, interval.lower))
            listed = dict.fromkeys(assumption for end in ends for assumption in end.assumptions)
            about_these_rows = {each for evidence in model.evidence.values() for each in evidence.assumptions}
            for assumption in sorted(listed, key=lambda each: each not in about_these_rows):
                names_by_assumption.setdefault(assumption, []).append(model.name)
        named = (
            one if len(names) == len(self._ranked) else replace(one, text=f"{_joined(names)}: {one.text}")
            for one, names in names_by_assumption.items()
        )
        return sorted(named, key=lambda one: one.state, reverse=True)

    @property
    def display(self) -> Display:
        """The whole report for a terminal or a notebook.

        The report states that no model saw the real rows. So do not use this property to compare pacviz's
        stored runs, some of which were trained on the real rows.
        """
        notes = [*self.faults, *self.verdicts]
        for other in self.by_distance[1:]:
            notes += [other.caption, *other.verdicts]
        if any(interval.status == "certified" for _, interval in self._ranked):
            notes.append(_TRUST)
        assumptions = "Assumptions", [f"{one.state}: {one.text}" for one in self.assumptions]
        return Display(self.caption, self.table, [*notes, *self.remarks], assumptions)

    @property
    def about(self) -> list[str]:
        """The text that an exported chart or table needs beside its caption, to be understood alone."""
        n = max(model.n for model in self._findings.models)
        reasons = self.reasons("estimate") + self.reasons("invalid")
        return [" ".join([f"From {n:,} real rows.", *reasons, self._yardstick_remark, self._clipping_remark])]

    @property
    def intervals(self) -> Json:
        """The figure of the models' intervals by this report's distance, with its caption."""
        return captioned(self._intervals, [self.caption, *self.about], 150 + 44 * len(self._ranked))

    @property
    def pictures(self) -> dict[str, Json]:
        """{model's name: figure}, where each figure shows how that model's rows differ from the real rows."""
        return {model.name: difference_figure(model.contrast) for model, _ in self._ranked if model.contrast}

    @property
    def whole_figure(self) -> Json:
        """One figure with a chart of the intervals for each kind of distance, and the `pictures` below."""
        reports = self.by_distance
        figure, height = stack_figures([report._intervals for report in reports], self.pictures)
        below = "Below, as an estimate: where each model's rows differ from the real ones."
        return captioned(figure, [*(report.caption for report in reports), *self.about, below], height)

    @property
    def _units(self) -> str:
        return self.distance.unit or self._reference.units

    @property
    def _intervals(self) -> Json:
        return intervals_figure(
            {model.name: interval for model, interval in self._ranked},
            self._reference.yardsticks if self.distance.has_yardsticks else {},
            f"{self.distance.symbol} to the data, in {self._units}",
        )

    @property
    def _yardstick_remark(self) -> str:
        costs, count = self._reference.yardsticks, self._reference.yardstick_rows
        listed = _joined([f"{estimate_text(costs[name])} for {text}" for name, text in YARDSTICKS.items()])
        return f"U, an estimate, is the cost of matching {count:,} real rows with a model's. It is {listed}."

    @property
    def _clipping_remark(self) -> str:
        models, real = self._findings.models, f"{self._findings.real_clipped_share:.2%} of the real rows"
        if len(models) == 1:
            shares = [real, f"{models[0].clipped_share:.2%} of the generated rows"]
        else:
            shares = [f"up to {real}"]
            shares += [f"{m.clipped_share:.2%} of the rows of {m.name}" for m in models if m.clipped_share]
        remark = f"Clipped to the domain: {_joined(shares)}."
        if all("outside" in interval.upper.terms for _, interval in self._ranked):
            remark += " The upper end pays for how far they were moved."
        return remark


def _ends(interval: Interval) -> list[Cell]:
    if interval.status == "invalid":
        return [None, None]
    return [total_text(interval.lower), total_text(interval.upper)]


def _joined(words: list[str]) -> str:
    return joined(words, most=len(words))
