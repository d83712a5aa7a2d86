"""A comparison's words, table and figures, for the terminal, Jupyter and the app alike."""

from dataclasses import replace
from typing import Literal

from pacviz.bounds.result import Assumption, percent_down, total_text
from pacviz.data.signs import IF_INDEPENDENT
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS
from pacviz.util.tables import Cell, Display, Table
from pacviz.util.text import Json, joined
from pacviz.views.difference import difference_figure
from pacviz.views.intervals import estimate_text, intervals_figure, with_pictures
from pacviz.views.paper import captioned

_TRUST = "Taken on trust: no model ever saw the real rows, and all rows are independent draws."


class Shown:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._ground, self._ranked = findings, findings.ground, findings.ranked

    @property
    def caption(self) -> str:
        about = filter(None, [f"in {self._ground.units}", self._ground.scope])
        text = f"Wasserstein distance W₁ to the data, {', '.join(about)}."
        if not (certified := sum(one.status == "certified" for _, one in self._ranked)):
            return f"{text} Nothing is certified."
        which = "The certified interval holds" if certified == 1 else "The certified intervals hold together"
        return f"{text} {which} with probability {percent_down(self._findings.confidence)}."

    @property
    def table(self) -> Table:
        header = ["model", "at least", "at most", "status", "U", "real rows", "generated rows"]
        rows: list[list[Cell]] = [
            [
                model.name,
                *(None if one.status == "invalid" else total_text(end) for end in (one.lower, one.upper)),
                one.status + ", vacuous" * (one.upper.vacuous and one.status != "invalid"),
                estimate_text(model.yardstick),
                model.n,
                model.m,
            ]
            for model, one in self._ranked
        ]
        return Table(header, rows)

    @property
    def faults(self) -> list[str]:
        """Why a model has no certificate."""
        estimates = self.reasons("estimate")
        if self.looks_dependent:
            estimates[-1] += f" {IF_INDEPENDENT}"
        return [*estimates, *self.reasons("invalid")]

    def reasons(self, status: Literal["estimate", "invalid"]) -> list[str]:
        """Why models have this status, in a sentence for each cause."""
        names: dict[str | None, list[str]] = {}
        for model, one in self._ranked:
            if one.status == status:
                because = one.upper.invalid_because or one.upper.estimate_because
                names.setdefault(because, []).append(model.name)
        start = "Invalid" if status == "invalid" else "An estimate"
        return [
            f"{start}{f' for {_joined(own)}' * (len(self._ranked) > 1)}: {because}."
            for because, own in names.items()
        ]

    @property
    def looks_dependent(self) -> bool:
        """Whether a sign of dependence makes some model's interval an estimate."""
        return any(model.looks_dependent and one.status == "estimate" for model, one in self._ranked)

    @property
    def verdicts(self) -> list[str]:
        """Which are proved nearer, and which cannot be told apart."""
        scope = f", {self._ground.limits}" if self._ground.limits else ""
        return [
            f"{model.name} {relation} {_joined(others)}{scope}."
            for relation, pairs in (
                ("is proved nearer to the data than", self._findings.nearer),
                ("cannot be told apart from", self._findings.undecided),
            )
            for model, _ in self._ranked
            if (others := [b for a, b in pairs if a == model.name])
        ]

    @property
    def remarks(self) -> list[str]:
        """The yardsticks, the shares of rows that were clipped, and the notes."""
        ground, models = self._ground, self._findings.models
        others = [f"{estimate_text(ground.yardsticks[name])} for {text}" for name, text in YARDSTICKS.items()]
        moved = [f"{one.moved:.2%} of the rows of {one.name}" for one in models if one.moved]
        if len(models) == 1:
            moved = [f"{models[0].moved:.2%} of the generated rows"]
        real = f"{'up to ' if len(models) > 1 else ''}{self._findings.real_moved:.2%} of the real rows"
        is_paid = all("outside" in one.upper.terms for _, one in self._ranked)
        paid = " The upper end pays for how far they were moved." if is_paid else ""
        return [
            f"U, an estimate, is the cost of matching {ground.yardstick_rows:,} real rows with a model's. "
            f"It is {_joined(others)}.",
            f"Clipped to the domain: {_joined([real, *moved])}.{paid}",
            *self._findings.notes,
        ]

    @property
    def assumptions(self) -> list[Assumption]:
        """What has failed, then what is taken on trust, then the rest. A model's own carry its name."""
        names: dict[Assumption, list[str]] = {}
        for model, one in self._ranked:
            listed = dict.fromkeys(one.upper.assumptions + one.lower.assumptions)
            # Those about these very rows go before the theorems' own.
            for each in sorted(listed, key=lambda each: each not in model.evidence.assumptions):
                names.setdefault(each, []).append(model.name)
        named = (
            one if len(own) == len(self._ranked) else replace(one, text=f"{_joined(own)}: {one.text}")
            for one, own in names.items()
        )
        return sorted(named, key=lambda one: one.state, reverse=True)

    @property
    def display(self) -> Display:
        """For the terminal and Jupyter. Not for stored runs, some of which did see the real rows."""
        assumptions = "Assumptions", [f"{one.state}: {one.text}" for one in self.assumptions]
        trust = [_TRUST] * (any(one.status == "certified" for _, one in self._ranked))
        return Display(
            self.caption, self.table, [*self.faults, *self.verdicts, *trust, *self.remarks], assumptions
        )

    @property
    def about(self) -> list[str]:
        """What an exported chart or table needs beside its caption, to be read alone."""
        n = max(model.n for model in self._findings.models)
        reasons = self.reasons("estimate") + self.reasons("invalid")
        return [" ".join([f"From {n:,} real rows.", *reasons, *self.remarks[:2]])]

    @property
    def intervals(self) -> Json:
        return captioned(self._intervals, [self.caption, *self.about], 150 + 44 * len(self._ranked))

    @property
    def pictures(self) -> dict[str, Json]:
        return {one.name: difference_figure(one.contrast) for one, _ in self._ranked if one.contrast}

    @property
    def whole_figure(self) -> Json:
        figure, height = with_pictures(self._intervals, self.pictures)
        below = "Below, as an estimate: where each model's rows differ from the real ones."
        return captioned(figure, [self.caption, *self.about, below], height)

    @property
    def _intervals(self) -> Json:
        found = {model.name: one for model, one in self._ranked}
        return intervals_figure(found, self._ground.yardsticks, self._ground.units)


def _joined(words: list[str]) -> str:
    return joined(words, most=len(words))
