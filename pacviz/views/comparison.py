"""A comparison's sentences, table and figures, made once for the terminal, the notebook and the app.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian. A bound's
*status* says whether it is certified, only an estimate, or invalid.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Literal

from pacviz.bounds.result import Assumption, percent_down, standing
from pacviz.data.signs import IF_INDEPENDENT
from pacviz.distances.comparing.copying import Copying
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.comparing.forecast import MOST_GROWTH
from pacviz.distances.wasserstein import W1
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS
from pacviz.util.tables import Cell, Display, Table
from pacviz.util.text import Json, joined
from pacviz.util.version import __version__
from pacviz.views.diagnosis import Diagnosis
from pacviz.views.difference import difference_figure, gallery_figure
from pacviz.views.intervals import chart_height, end_cells, estimate_text, intervals_figure, stack_figures
from pacviz.views.paper import captioned

MOST_PLOTTED_COLUMNS = 24
_TRUST = "Taken on trust: no model ever saw the real rows, and all rows are independent draws."
_TRUST_WITH_A_POSTERIOR = (
    "Taken on trust: only a posterior's training saw the real rows, and no prior, sampling function or other "
    "model ever did; and all rows are independent draws."
)


class DistanceReport:
    """The caption, the verdicts and the chart of a comparison by one distance."""

    def __init__(self, findings: Findings) -> None:
        self.findings, self.distance = findings, findings.distance

    @property
    def subject(self) -> str:
        """What was measured, without a full stop."""
        title, scope = self.distance.title, self.findings.reference.scope
        return f"{title[0].upper()}{title[1:]} to the data, {', '.join(filter(None, [self.scale, scope]))}"

    @property
    def caption(self) -> str:
        """What was measured, and with which probability the intervals hold."""
        return f"{self.subject}. {_guarantee(self.findings)}."

    @property
    def verdicts(self) -> list[str]:
        """The sentences that say which model is proved nearer to the data than which other.

        Further sentences name the pairs of models that cannot be told apart.
        """
        findings, left_out = self.findings, self.findings.reference.left_out
        return [
            f"{model.name} {relation} {_joined(others)}{f', {left_out}' if left_out else ''}."
            for relation, pairs in (
                ("is proved nearer to the data than", findings.nearer),
                ("cannot be told apart from", findings.undecided),
            )
            for model, _ in findings.ranked
            if (others := [b for a, b in pairs if a == model.name])
        ]

    @property
    def chart(self) -> Json:
        """The figure of the models' intervals, without a caption."""
        symbol = self.distance.symbol
        return intervals_figure(
            {model.name: interval for model, interval in self.findings.ranked},
            self.findings.reference.yardsticks if self.distance.has_yardsticks else {},
            f"{symbol[0].upper()}{symbol[1:]} distance to the data, {self.scale}",
        )

    @property
    def scale(self) -> str:
        if self.distance.unit == "":
            return f"on a scale from 0 to {self.distance.ceiling({}):g}"
        return f"in {self.distance.unit or self.findings.reference.units}"


class ComparisonReport:
    """The text, tables and figures that present a comparison of generators, by every distance."""

    def __init__(self, findings: Findings) -> None:
        findings = findings.leading
        self._findings, self._reference, self._ranked = findings, findings.reference, findings.ranked
        # The first is the distance that leads the report, and orders its table.
        self.by_distance = [DistanceReport(findings.by(each)) for each in findings.distances]

    @property
    def caption(self) -> str:
        """What was measured, and with which probability the intervals hold."""
        first, *others = self.by_distance
        if not others:
            return first.caption
        beside = _joined([f"the {other.distance.title}, {other.scale}" for other in others])
        return f"{first.subject}; and beside it {beside}. {_guarantee(self._findings, by_each=True)}."

    @property
    def table(self) -> Table:
        """A table with a row for each model, and a lower and an upper bound by each distance."""
        parts = self.by_distance
        header = [f"{part.distance.symbol} {end}" for part in parts for end in ("at least", "at most")]
        chances = {model.copying.chance for model, _ in self._ranked if model.copying}
        copying = [f"copying (chance: {chance:.0%})" for chance in chances]  # All models have the same.
        rows: list[list[Cell]] = [
            [
                model.name,
                *(end for part in parts for end in end_cells(part.findings.intervals[model.name])),
                standing(interval.upper),
                *(_copying_cell(model.copying) for _ in copying),
                estimate_text(model.yardstick),
                model.n,
                model.m,
            ]
            for model, interval in self._ranked
        ]
        return Table(
            [
                "model",
                *header,
                "status",
                *copying,
                "matching cost",
                "real rows",
                "generated rows",
            ],
            rows,
        )

    @property
    def disagreements(self) -> list[str]:
        """A sentence for each distance that proves the opposite of the leading one for some models."""
        first, *others = self.by_distance
        sentences = []
        for other in others:
            if pairs := [(a, b) for a, b in first.findings.nearer if (b, a) in other.findings.nearer]:
                listed = "; ".join(f"{a} is nearer than {b}" for a, b in pairs)
                sentences.append(
                    f"The distances disagree. By {first.distance.in_a_sentence}, {listed}, and by "
                    f"{other.distance.in_a_sentence} the opposite is proved. Both can be true, since they "
                    "weigh a model's faults differently."
                )
        return sentences

    def forecasts(self, part: DistanceReport) -> list[str]:
        """Return sentences on how many rows would decide the pairs that no distance has decided.

        Each pair is named under the distance that would need the fewest rows.
        """
        decided = {frozenset(pair) for each in self.by_distance for pair in each.findings.nearer}
        sentences = []
        for (a, b), rows in self._rows_to_decide[part].items():
            options = {
                each: needed.get((a, b), needed.get((b, a))) for each, needed in self._rows_to_decide.items()
            }
            if {a, b} in decided or part is not min(options, key=lambda each: options[each] or math.inf):
                continue
            if rows is None:
                sentences.append(
                    f"{a} and {b} seem equally near: even {MOST_GROWTH} times the rows may not tell them "
                    "apart."
                )
            else:
                sentences.append(self._forecast(a, b, rows))
        return sentences

    def _forecast(self, a: str, b: str, rows: int) -> str:
        most, noun = self._reference.most_real_rows, "real" if self._reference.real_rows else "certificate"
        text = (
            f"To tell {a} from {b} would take an estimated {rows:,} {noun} rows in all, with fit rows and "
            "generated rows in proportion."
        )
        if most is not None and rows > most:
            text += f" That is too many: only about {most:,} of these real rows fit in memory."
        return text

    @property
    def copiers(self) -> list[str]:
        """A sentence on each model that seems to copy its training rows."""
        return [
            f"{model.name} seems to copy its training rows: {model.copying.share:.0%} of its rows lie nearer "
            f"to a fit row than to any fresh real row, where chance gives {model.copying.chance:.0%}. A "
            "small distance is no merit in such a model."
            for model, _ in self._ranked
            if model.copying and model.copying.is_copier
        ]

    @property
    def prices(self) -> list[str]:
        """Sentences on what each draw from a user's posterior pays for having seen the real rows."""
        sentences = []
        for model, _ in self._ranked:
            if not model.drawn:
                continue
            subject = model.name if len(self._ranked) > 1 else "The generator"
            intervals = (part.findings.intervals[model.name] for part in self.by_distance)
            terms = [f"{one.upper.terms['kl']:.3g} for {one.distance.in_a_sentence}" for one in intervals]
            sentences.append(
                f"{subject} is draw {model.drawn.number} of a posterior that may have seen the real rows, so "
                f"every bound pays its log density ratio, {model.drawn.log_density_ratio:,.1f} nats. In the "
                f"upper ends, that kl term is {_joined(terms)}."
            )
        return sentences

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
    def remarks(self) -> list[str]:
        """The closing sentences: on copying, the yardsticks and clipping, and then any other notes."""
        own = (self._copying_remark, self._yardstick_remark, self._clipping_remark)
        return [*filter(None, own), *self._run_remarks, *self._findings.notes]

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
    def conclusions(self) -> list[str]:
        """The sentences that say what is not certified, what is proved, and what more rows would do."""
        lines = [*self.faults, *self.copiers, *self.prices]
        for part in self.by_distance:
            start = f"By {part.distance.in_a_sentence}, " if len(self.by_distance) > 1 else ""
            verdicts = (start + verdict for verdict in part.verdicts)
            lines += filter(None, [part.distance.meaning, *verdicts, *self.forecasts(part)])
        lines += self.disagreements
        return [*lines, *filter(None, (diagnosis.worst_columns for diagnosis in self.diagnoses.values()))]

    @property
    def display(self) -> Display:
        """The whole report for a terminal or a notebook.

        The report states that only a user's posterior may have seen the real rows. So do not use this
        property to compare pacviz's stored runs, some of which were trained on the real rows.
        """
        notes = self.conclusions
        if any(interval.status == "certified" for _, interval in self._ranked):
            notes.append(_TRUST_WITH_A_POSTERIOR if self.prices else _TRUST)
        assumptions = "Assumptions", [f"{one.state}: {one.text}" for one in self.assumptions]
        return Display(self.caption, self.table, [*notes, *self.remarks], assumptions)

    @property
    def about(self) -> list[str]:
        """The text that an exported chart or table needs beside its caption, to be understood alone."""
        n = max(model.n for model in self._findings.models)
        reasons = [*self.reasons("estimate"), *self.reasons("invalid"), *self.copiers]
        parts = [
            f"From {n:,} real rows.",
            *reasons,
            *self.prices,
            *self._run_remarks,
            self._yardstick_remark,
            self._clipping_remark,
        ]
        return [" ".join(filter(None, parts))]

    @property
    def table_notes(self) -> list[str]:
        """The text that goes below the table when it is exported."""
        copying = [self._copying_remark] if self._has_copying else []
        return [" ".join([*self.about, *copying, self.made_by])]

    @property
    def made_by(self) -> str:
        return f"Computed by pacviz {__version__} at δ = {self._findings.delta:g}."

    @property
    def inputs_table(self) -> Table:
        """A table with the source, the name and the hash of each input."""
        inputs = [(f"{role} rows", record) for role, record in self._reference.inputs.items() if record]
        inputs += [(model.name, model.input) for model in self._findings.models]
        return Table(
            ["input", "source", "name", "SHA-256"], [[role, *record.values()] for role, record in inputs]
        )

    def exported(self, ending: str) -> str:
        """Return the table with its caption and notes, for a file that ends in ".csv" or in ".tex"."""
        write = self.table.csv if ending == ".csv" else self.table.latex
        return write([self.caption, *self.table_notes])

    def intervals(self, part: DistanceReport) -> Json:
        """Return the figure of the models' intervals by one distance, with its caption."""
        caption = [part.caption, part.distance.meaning, *self.about]
        return captioned(part.chart, caption, 130 + chart_height(part.chart))

    @property
    def pictures(self) -> dict[str, Json]:
        """{model's name: figure}, where each figure shows how that model's rows differ from the real rows."""
        figures = {}
        for model, _ in self._ranked:
            if model.contrast:
                figures[model.name] = difference_figure(model.contrast)
            elif model.examples and not model.examples.header:
                figures[model.name] = gallery_figure(model.examples)
        return figures

    @property
    def has_witness_examples(self) -> bool:
        """Whether the kernel distance's witness has picked rows of the models."""
        return any(model.examples and model.examples.by_witness for model in self._findings.models)

    @cached_property
    def diagnoses(self) -> dict[str, Diagnosis]:
        """Where each model is wrong, by its name, in the order of the table."""
        return {model.name: Diagnosis(self._findings, model) for model, _ in self._ranked}

    @property
    def whole_figure(self) -> Json:
        """One figure with a chart of the intervals for each kind of distance, and the `pictures` below."""
        figure, height = stack_figures([part.chart for part in self.by_distance], pictures := self.pictures)
        meanings = " ".join(part.distance.meaning for part in self.by_distance)
        below = (
            "Below, as an estimate: where each model's rows differ from the real ones." if pictures else ""
        )
        return captioned(figure, [self.caption, meanings, *self.disagreements, *self.about, below], height)

    @cached_property
    def _rows_to_decide(self) -> dict[DistanceReport, dict[tuple[str, str], int | None]]:
        return {part: part.findings.rows_to_decide for part in self.by_distance}

    @property
    def _has_copying(self) -> bool:
        return any(model.copying for model in self._findings.models)

    @property
    def _copying_remark(self) -> str:
        if not (estimates := [model.copying for model in self._findings.models if model.copying]):
            # Stored runs have no samples to check, and a posterior has no real rows that are fresh to it.
            is_possible = self.has_witness_examples and not all(m.drawn for m in self._findings.models)
            return "Copying was not checked. For that, give the training set as the fit rows." * is_possible
        remark = (
            "The copying column is the share of a model's rows that lie nearer to a fit row than to any "
            f"fresh real row. Chance gives {estimates[0].chance:.0%}. The share is an estimate, and no "
            "promise of privacy."
        )
        if not any(estimate.can_tell for estimate in estimates):
            remark += " Here the fresh rows are too few, beside the fit rows, to reveal a copier."
        if unsearched := estimates[0].unsearched:
            remark += f" To fit in memory, {unsearched:,} fit rows were not searched, so no model is cleared."
        return remark

    @property
    def _run_remarks(self) -> list[str]:
        return [
            f"The samples{f' of {model.name}' * (len(self._ranked) > 1)} come from the run {model.run}."
            for model, _ in self._ranked
            if model.run
        ]

    @property
    def _yardstick_remark(self) -> str:
        costs, count = self._reference.yardsticks, self._reference.yardstick_rows
        listed = _joined([f"{estimate_text(costs[name])} for {text}" for name, text in YARDSTICKS.items()])
        return (
            f"The matching cost U is the mean distance between {count:,} real rows and a model's rows, "
            f"matched in pairs. It is only an estimate. For scale, it is {listed}."
        )

    @property
    def _clipping_remark(self) -> str:
        if not self._reference.columns and not any(
            m.real_clipped_share or m.clipped_share for m in self._findings.models
        ):
            return ""
        models, real = self._findings.models, f"{self._findings.real_clipped_share:.2%} of the real rows"
        if len(models) == 1:
            shares = [real, f"{models[0].clipped_share:.2%} of the generated rows"]
        else:
            shares = [f"up to {real}"]
            shares += [f"{m.clipped_share:.2%} of the rows of {m.name}" for m in models if m.clipped_share]
        remark = f"Clipped to the domain: {_joined(shares)}."
        if all("outside" in one.upper.terms for one in self._findings.by(W1).intervals.values()):
            remark += " The upper end of W₁ pays for how far they were moved."
        return remark


def _copying_cell(copying: Copying | None) -> str:
    return f"{copying.verdict} ({copying.share:.0%})" if copying else "not checked"


def _guarantee(findings: Findings, by_each: bool = False) -> str:
    """Say with which probability the certified intervals hold, without a full stop."""
    if not (certified := sum(interval.status == "certified" for interval in findings.intervals.values())):
        return "Nothing is certified"
    which = "certified interval holds" if certified == 1 else "certified intervals hold together"
    start = "For each distance by itself, the" if by_each else "The"
    return f"{start} {which} with probability {percent_down(findings.confidence)}"


def _joined(words: list[str]) -> str:
    return joined(words, most=len(words))
