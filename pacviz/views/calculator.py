"""The calculator's charts. When two theorems are compared, each has its own colour.

A *case* is a theorem together with a number for each of its inputs.
"""

from collections.abc import Sequence

from pacviz.bounds.result import Result
from pacviz.bounds.terms import TERMS
from pacviz.calculator import curves
from pacviz.calculator.case import Case
from pacviz.calculator.wording import term_label
from pacviz.util.text import Json
from pacviz.views.elements import BROWN, VIOLET, line, log_chart, log_line, log_mark
from pacviz.views.lam_curve import LamCurve, lam_figure
from pacviz.views.term_bars import one_bound

_COLOURS = (VIOLET, BROWN)
_DASHES = {"λ = n": "dot", "λ = √n": "dash"}


def term_bars(case: Case | Result, reach: Sequence[Case | Result]) -> Json:
    """Draw a small chart of one bound, with a bar for each term and one for the total.

    `reach` lists the bounds at a slider's other positions. The axis is long enough for all of them, so it
    stays still while the slider moves.
    """
    result, *others = (each.result() if isinstance(each, Case) else each for each in (case, *reach))
    figure = one_bound(result, others, term_label)
    layout, fixed = figure["layout"], {"fixedrange": True}
    paper = {"xaxis": {"title": layout["xaxis"].pop("title")}}
    layout |= {"showlegend": False, "margin": {"l": 190, "r": 10, "t": 18, "b": 20}}
    layout |= {
        "xaxis": layout["xaxis"] | fixed,
        "yaxis": layout["yaxis"] | fixed | {"tickfont": {"size": 13}},
    }
    bars = [each for each in figure["data"] if each.get("type") == "bar"]
    return {"data": bars, "layout": layout, "paper": paper}


def against_lam(cases: Sequence[Case]) -> Json | None:
    """Plot each case's total bound against λ, and mark the λ that the user entered and the best λ.

    Return None if no case's theorem has a λ.
    """
    drawn = []
    for case, colour in zip(cases, _COLOURS, strict=False):
        if points := curves.against_lam(case):
            marked = {"typed λ": case} | ({"best λ": case.at_best_lam()} if case.best_lam else {})
            marks = {name: (point.values["lam"], point.total) for name, point in marked.items()}
            terms = {name: [point.terms.get(name, 0) for point in points] for name in case.terms}
            name = case.theorem.name if len(cases) > 1 else "total"
            drawn.append(LamCurve(name, *_along("lam", points), terms, marks, colour))
    return lam_figure(drawn)


def against_n(cases: Sequence[Case]) -> Json | None:
    """Plot each case's total bound against the sample size n, or return None if there is nothing to plot.

    Each rule for choosing λ, such as λ = n or λ = √n, gets a line. A horizontal line shows the empirical
    loss.
    """
    traces: list[Json] = []
    totals = [cases[0].values["empirical"]]
    for case, colour in zip(cases, _COLOURS, strict=False):
        for rule, points in curves.against_n(case).items():
            traces.append(log_line(rule, *_along("n", points), colour, _DASHES.get(rule, "solid")))
            # A VAE's total at λ = √n grows without end, so it must not set the range of the axis.
            totals += [point.total for point in points if rule != "λ = √n"]
        if not curves.why_no_curves(case):
            name = case.theorem.name if len(cases) > 1 else "typed"
            traces.append(log_mark(name, case.values["n"], case.total, colour, "circle-open"))
            traces[-1]["showlegend"] = len(cases) > 1
            totals.append(case.total)
    if not traces:
        return None
    sizes = [n for trace in traces for n in trace["x"]]
    ends = [min(sizes), max(sizes)]
    traces.append(line("empirical", ends, totals[:1] * 2, TERMS["empirical"].colour, width=1.3))
    return log_chart(traces, "n", totals, below=1.3, above=3)


def _along(name: str, points: list[Case]) -> tuple[list[float], list[float]]:
    """Return a curve's x and y values: the input called `name` in each case, and each case's total bound."""
    return [point.values[name] for point in points], [point.total for point in points]
