"""The chart of bounds against λ, for every page and for `Run.plot`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pacviz.bounds.terms import TERMS
from pacviz.util.text import Json
from pacviz.views.elements import log_chart, log_line, log_mark

# The terms that depend on λ.
_TERM_DASHES = {"kl": "dash", "exponential_moment": "dot", "confidence": "dashdot", "allowance": "solid"}
_SYMBOLS = {
    "typed λ": "circle-open",
    "training λ": "diamond-open",
    "best λ": "star",
    "λ shown": "circle-open",
}


@dataclass(frozen=True)
class LamCurve:
    """A bound's total and terms at each value of λ.

    `marks` maps a label in `_SYMBOLS`, such as "best λ", to the point (λ, total) that gets the label.
    """

    name: str
    lams: Sequence[float]
    totals: Sequence[float]
    terms: Mapping[str, Sequence[float]]
    marks: Mapping[str, tuple[float, float]]
    colour: str
    dash: str = "solid"


def lam_figure(curves: Sequence[LamCurve], is_small: bool = True) -> Json | None:
    """Plot each curve's total and marks, or return None if there is no curve.

    A single curve also gets a line for each term that depends on λ.
    """
    if not curves:
        return None
    alone, traces = len(curves) == 1, []
    for curve in curves:
        traces.append(log_line(curve.name, curve.lams, curve.totals, curve.colour, curve.dash))
        traces += [_term(curve, name, is_small) for name in _TERM_DASHES if alone and name in curve.terms]
    for curve in curves:
        traces += [log_mark(name, *at, curve.colour, _SYMBOLS[name]) for name, at in curve.marks.items()]
    totals = [total for curve in curves for total in (*curve.totals, *(y for _, y in curve.marks.values()))]
    return log_chart(traces, "λ", totals, below=30 if alone else 1.5, above=1.2)


def _term(curve: LamCurve, name: str, is_small: bool) -> Json:
    """Return a term's line. A small chart has little room for a legend, so it labels the line directly."""
    values, term = curve.terms[name], TERMS[name]
    drawn = log_line(term.label, curve.lams, values, term.colour, _TERM_DASHES[name], width=1.5)
    if not is_small or name == "allowance":
        return drawn
    falls = values[0] > values[-1]
    at = len(values) // 8 if falls else len(values) * 3 // 4
    text = [term.label.split()[-1] if index == at else "" for index in range(len(values))]
    place = "bottom left" if falls else "bottom right"
    return drawn | {"showlegend": False, "mode": "lines+text", "text": text, "textposition": place}
