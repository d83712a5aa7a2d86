"""A sweep's charts: a bound's terms against the swept settings, with a star for the best run.

One numeric setting gives curves over a numeric axis. Any other sweep gives a bar for each combination.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result, total_text
from pacviz.bounds.terms import TERMS
from pacviz.runs.sweeps.results import Cell, Results
from pacviz.util.text import Json
from pacviz.views.elements import PINK, axis, line, log_ticks, mark_of, marks, trace
from pacviz.views.paper import captioned
from pacviz.views.sweep_text import sweep_caption
from pacviz.views.term_bars import stacks

_MOST_DECADES = 4  # On a log axis, below the smallest total. With more, a tiny term would flatten the others.
_WIDE_SPAN = 10  # Totals that differ by a larger factor get a log axis.
_LEAST_GAP = 0.1  # If the values lie closer, as a share of the axis, it gets round ticks in place of theirs.
_LABEL = "#C2255F"  # A darker pink, on which white text is legible.


def charts(results: Results, bound_id: str) -> dict[str, Json]:
    """Return {what it shows: figure}, with the main figure first.

    Unless the main figure has a log axis, a second figure has one, on which small terms are visible too.
    """
    chart, name = _SweepChart(results, bound_id), THEOREMS[bound_id].name
    on_a_log_scale = {f"The terms of {name} on a log scale": chart.curves(is_log=True)}
    if chart.setting is None:
        return {f"The terms of {name}, stacked": chart.bars()} | on_a_log_scale
    totals = [result.total for result in chart.found]
    if chart.setting == "n" or 0 < _WIDE_SPAN * min(totals, default=0) < max(totals, default=0):
        return on_a_log_scale
    return {f"The terms of {name} as curves": chart.curves(is_log=False)} | on_a_log_scale


@dataclass(frozen=True)
class _SweepChart:
    """The charts of one bound of a sweep. Runs that differ only in their seed share a place on the x axis."""

    results: Results
    bound_id: str

    @cached_property
    def setting(self) -> str | None:
        """The name of the setting along a numeric x axis, or None if the axis lists combinations."""
        design = self.results.design
        return design.varied[0] if len(design.varied) == 1 and design.is_numeric(design.varied[0]) else None

    def place(self, cell: Cell) -> float | str:
        """Return a run's place on the x axis: a number, or the label of a tick."""
        if self.setting:
            return self.results.number(cell, self.setting)
        others = self.results.design.varied
        tick = self.results.label(cell, with_seed=not others).replace(", ", "<br>") or "one run"
        return tick.partition(" = ")[2] if len(others) == 1 else tick

    @cached_property
    def groups(self) -> dict[float | str, list[Result]]:
        """The results at each place on the x axis. A run that has no result yet is left out."""
        groups: dict[float | str, list[Result]] = {}
        for cell in self.results.ordered:
            group = groups.setdefault(self.place(cell), [])
            group += [cell.bounds[self.bound_id]] if self.bound_id in cell.bounds else []
        return groups

    @property
    def found(self) -> list[Result]:
        return [result for group in self.groups.values() for result in group]

    @cached_property
    def term_means(self) -> dict[str, list[float]]:
        groups = self.groups.values()
        means = {name: [_mean(r.terms.get(name) for r in group) for group in groups] for name in TERMS}
        return {name: values for name, values in means.items() if not np.isnan(values).all()}

    def bars(self) -> Json:
        """Draw a bar for each combination of the swept settings, split into the bound's terms."""
        terms = {
            str(tick): {name: values[at] for name, values in self.term_means.items()}
            for at, tick in enumerate(self.groups)
        }
        traces = [*stacks(terms, upright=True), *self._totals()]
        return self._figure(traces, axis("the bound, by its terms", rangemode="tozero"))

    def curves(self, is_log: bool) -> Json:
        """Plot each term and the total. On a log axis, a value that is not positive leaves a gap."""
        traces: list[Json] = []
        for name, means in self.term_means.items():
            values = [mean if mean > 0 or not is_log else math.nan for mean in means]
            term = line(TERMS[name].label, [*self.groups], values, TERMS[name].colour, width=1.5)
            traces.append(term | {"mode": self._mode, "marker": mark_of(name)})
        traces += (totals := self._totals())
        if not is_log:
            return self._figure(traces, axis("the bound and its terms", rangemode="tozero"))
        y = axis("the terms, on a log scale", type="log", tickformat="~g")
        if shown := [math.log10(value) for each in traces for value in each["y"] if value > 0]:
            least_total = min(
                (math.log10(total) for total in totals[0]["y"] if total > 0), default=max(shown)
            )
            low, high = max(min(shown), least_total - _MOST_DECADES), max(shown)
            span = [low - 0.2, high + 0.1 + 0.3 * (high - low)]
            y |= {"range": span, "tickvals": log_ticks(*span)}
        return self._figure(traces, y)

    @property
    def _mode(self) -> str:
        """Lines join the points only along a numeric axis. On another, neighbours are unrelated."""
        return "lines+markers" if self.setting else "markers"

    def _totals(self) -> list[Json]:
        """Return traces for the total, the value on test rows and, if a run reaches it, the ceiling."""
        on_test_rows = THEOREMS[self.bound_id].quantity.on_test_rows
        traces = [
            self._over_seeds("total", "total", "circle", {"width": 2.5}),
            self._over_seeds("true_risk", on_test_rows, "diamond-open", {"width": 1.5, "dash": "dot"}),
        ]
        if any(result.vacuous and result.ceiling for result in self.found):
            ceilings = [_mean(result.ceiling for result in group) for group in self.groups.values()]
            traces.append(line("ceiling", [*self.groups], ceilings, "ink", "dash", width=1.5, shape="hvh"))
        return traces

    def _over_seeds(self, read: str, name: str, symbol: str, stroke: Json) -> Json:
        """Return a trace with each group's mean and an error bar from its minimum to its maximum.

        `read` names the attribute of a `Result` that is plotted.
        """
        values = [
            np.array([getattr(r, read) for r in group] or [None], float) for group in self.groups.values()
        ]
        mean, low, high = (
            np.array([reduce(each) for each in values]) for reduce in (np.mean, np.min, np.max)
        )
        spread = {"array": high - mean, "arrayminus": mean - low, "visible": bool((high > low).any())}
        return trace(name, [*self.groups], mean) | {
            "mode": self._mode,
            "line": {"color": "ink", **stroke},
            "marker": {"symbol": symbol, "color": "ink", "size": 9},
            "error_y": spread | {"color": "ink"},
        }

    @cached_property
    def _x_axis(self) -> Json:
        design = self.results.design
        if self.setting is None:
            title = " and ".join(map(design.title, design.varied)) or "run"
            ticks = {"type": "category", "categoryarray": [*self.groups]}
            return axis(title, showgrid=False, range=[-0.5, len(self.groups) - 0.5]) | ticks
        values = [float(place) for place in self.groups]
        is_log = self.setting == "n" or _is_more_even_in_logs(values)
        x = axis(design.title(self.setting), type="log" if is_log else "linear", zeroline=False)
        spaced = np.log(values) if is_log else np.array(values)
        if np.diff(spaced).min(initial=math.inf) < _LEAST_GAP * np.ptp(spaced):
            return x | {"exponentformat": "power", "minorloglabels": "complete"}
        return x | {"tickvals": values, "ticktext": [f"{v:,.7g}".replace("e-0", "e-") for v in values]}

    def _figure(self, traces: list[Json], y: Json) -> Json:
        """Add the best run to the traces, lay the figure out, and add the caption for saving it."""
        results, design = self.results, self.results.design
        legend = {"traceorder": "reversed", "font": {"size": 11}, "x": -0.15, "maxheight": 1000}
        layout: Json = {"barmode": "relative", "xaxis": self._x_axis, "yaxis": y, "legend": legend}
        if len(results.cells) > 1 and (best := results.best(self.bound_id)):
            star = marks("best run, at δ/R", [self.place(best[0])], [best[1].total], PINK, "star", 17)
            traces = [*traces, star]
            layout["annotations"] = [self._label_of_best(*best, is_log=y.get("type") == "log")]
        caption = [f"The terms of {THEOREMS[self.bound_id].name} over a sweep"]
        caption += sweep_caption(results, self.bound_id)
        if "seed" in design.swept and design.varied:
            caption.append(
                "Values are means over the seeds, and the whiskers span them. The star is one run."
            )
        return captioned({"data": traces, "layout": layout}, caption, 380)

    def _label_of_best(self, cell: Cell, result: Result, is_log: bool) -> Json:
        """Return the annotation above the star. Plotly places it by the logarithm on a log axis."""
        places, place = [*self.groups], self.place(cell)
        x = places.index(place) if isinstance(place, str) else place
        share = (places.index(place) + 0.5) / len(places)
        so_far = "" if self.results.state == "finished" else " so far"
        return {
            "text": f"best{so_far}: <b>≤ {total_text(result)}</b><br>at δ/{len(self.results.cells)}",
            "x": math.log10(x) if self._x_axis["type"] == "log" else x,
            "y": math.log10(result.total) if is_log and result.total > 0 else result.total,
            "xanchor": "left" if share < 0.3 else "right" if share > 0.7 else "center",
            "yanchor": "bottom",
            "ax": 0,
            "ay": -30,
            "standoff": 9,
            "arrowhead": 0,
            "arrowwidth": 1.5,
            "arrowcolor": PINK,
            "bgcolor": _LABEL,
            "font": {"color": "#FFFFFF"},
            "borderpad": 3,
        }


def _mean(values: Iterable[float | None]) -> float:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else math.nan


def _is_more_even_in_logs(values: Sequence[float]) -> bool:
    """Tell whether sorted values lie more evenly on a log axis, like 2, 4, 8, than on a linear one."""
    if values[0] <= 0 or len(values) < 3:
        return 0 < _WIDE_SPAN * values[0] <= values[-1]
    on_linear, on_log = (np.std(np.diff(each)) / np.ptp(each) for each in (values, np.log(values)))
    return bool(on_log < on_linear)
