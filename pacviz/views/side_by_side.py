"""Up to four runs compared on shared axes. Each run has its own letter, colour and dash.

A bound's *status* says whether it is certified, only an estimate, or invalid.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pacviz.bounds.result import Result
from pacviz.bounds.theorem import Theorem
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame
from pacviz.util.tables import Cell, Table
from pacviz.util.text import Json
from pacviz.views import captions
from pacviz.views.elements import BROWN, PINK, TEAL, VIOLET, line, over_steps
from pacviz.views.lam_curve import lam_figure
from pacviz.views.paper import as_label, captioned
from pacviz.views.run import RunBound
from pacviz.views.run import samples as samples_of
from pacviz.views.run_text import bounds_table
from pacviz.views.term_bars import side_by_side

_LINES = {"A": (VIOLET, "solid"), "B": (BROWN, "dash"), "C": (PINK, "dot"), "D": (TEAL, "dashdot")}
LETTERS = tuple(_LINES)
EACH_RUN_ALONE = "Each confidence holds for its run alone, not for the best of them."
_POINTS_SHOWN = 400
_LONGEST_LABEL = 24


@dataclass(frozen=True)
class ComparedRun:
    """One run in the comparison, with the bound to show for it. The bound uses the run's own λ and δ.

    The run must have been measured at least once. `name` is the name that its owner gave it.
    """

    letter: str
    run: RunFolder
    theorem: Theorem
    frames: list[Frame]
    name: str | None = None

    @cached_property
    def bound(self) -> RunBound:
        run = self.run
        return RunBound(run, self.theorem, self.frames, run.plan.lam, run.settings.delta, name=self.name)

    @property
    def heading(self) -> str:
        return _heading(self.letter, self.run, self.name)

    @property
    def label(self) -> str:
        """The run's letter and the start of its name, escaped for a chart."""
        name = self.name or ""
        start = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
        return f"{self.letter}: {as_label(start)}" if name else self.letter

    @property
    def result(self) -> Result:
        return self.bound.result


def caption(compared: Sequence[ComparedRun]) -> list[str]:
    """Return a paragraph for each run, which says what the run's letter stands for."""
    paragraphs = [f"{one.letter}: {' '.join(one.bound.caption)}" for one in compared]
    return [*paragraphs, EACH_RUN_ALONE] if len(compared) > 1 else paragraphs


def stacked_terms(compared: Sequence[ComparedRun]) -> Json:
    """Draw one bar for each run, split into the terms of its bound."""
    figure = side_by_side({one.label: one.result for one in compared})
    return captioned(figure, ["Each run's bound, by its terms", *caption(compared)], 260)


def over_training(compared: Sequence[ComparedRun]) -> Json:
    """Plot each run's estimated bound against the training step."""
    traces = []
    for one in compared:
        curve = line(one.label, list(one.bound.history), one.bound.estimates, *_LINES[one.letter])
        traces.append(curve | ({"mode": "markers"} if len(one.bound.history) == 1 else {}))
    title = "Each run's bound as estimated during training, without its allowance"
    return captioned(over_steps(traces, "the bound, estimated"), [title, *caption(compared)])


def against_lam(compared: Sequence[ComparedRun]) -> Json | None:
    """Plot each run's bound against λ, or return None if no bound has a λ to choose."""
    sliding = [one for one in compared if one.theorem.has_slider]
    figure = lam_figure([one.bound.lam_curve(one.label, *_LINES[one.letter]) for one in sliding])
    return figure and captioned(figure, ["Each run's bound against λ", *caption(sliding)])


def samples(compared: Sequence[ComparedRun]) -> list[Json]:
    """Plot each run's last samples over its data. Plots of the same columns share their axis ranges."""
    figures = []
    for one in compared:
        figure = samples_of(one.run, one.frames[-1], _POINTS_SHOWN)
        title = {"text": f"<b>{one.label}</b>", "x": 0.5, "font": {"size": 14}}
        figure["layout"] |= {"showlegend": False, "title": title}
        figures.append(captioned(figure, [f"Samples of {one.heading}", *one.bound.caption], 520))
    for name in ("xaxis", "yaxis"):
        axes = [figure["layout"][name] for figure in figures if "range" in figure["layout"][name]]
        for own in axes:
            ends = [end for other in axes if other["title"] == own["title"] for end in other["range"]]
            own["range"] = [min(ends), max(ends)]
    return figures


def results_table(compared: Sequence[ComparedRun]) -> Table:
    """Return a column for each run, with the terms, the total and the status of its bound."""
    return bounds_table({one.heading: one.result for one in compared})


def settings_table(runs: Mapping[str, RunFolder], names: Mapping[str, str | None]) -> Table:
    """Return the settings in which the runs differ, or all settings if there is one run.

    `runs` maps each run's letter to the run, and `names` to the name that its owner gave it.
    """
    columns = [_settings(run) for run in runs.values()]
    titles = dict.fromkeys(title for column in columns for title in column)
    rows: list[list[Cell]] = [[title, *(column.get(title) for column in columns)] for title in titles]
    header = ["setting", *(_heading(letter, run, names.get(letter)) for letter, run in runs.items())]
    return Table(header, [row for row in rows if len(runs) == 1 or len(set(row[1:])) > 1])


def _settings(run: RunFolder) -> dict[str, Cell]:
    """Return {title: value} for a run's settings.

    λ, n and the number of steps are given as the numbers that the run really used, and not as a formula such
    as "10*n".
    """
    settings, plan, data = run.settings, run.plan, run.launch.data
    values = run.recipe.settings.model_dump() | {"lam": plan.lam, "fit_rows": run.recipe.fit_rows}
    values["dataset"] = settings.dataset or data.label
    own = {
        str(field.title): values[name]
        for name, field in type(settings).model_fields.items()
        if settings.applies(name, values)
    }
    columns = {} if settings.dataset else {"Columns": ", ".join(plan.space.columns)}
    return {"Model": settings.label, **own, **columns}


def _heading(letter: str, run: RunFolder, name: str | None) -> str:
    return f"{letter}: {name or captions.model_and_data(run.settings, run.launch.data)}"
