"""Bounds as bars that are split into their terms, for every page and for `Run.plot`.

A bound's *status* says whether it is certified, only an estimate, or invalid.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pacviz.bounds.result import Result, round_up, total_text
from pacviz.bounds.terms import TERMS
from pacviz.util.text import Json
from pacviz.views.elements import GREY, axis, bar_of, trace
from pacviz.views.run_text import test_label

_MARK = {"color": "ink", "size": 11, "line": {"color": "ink", "width": 2}}
_FURTHEST_CEILING = 3  # In lengths of the longest bar. A ceiling further away would squash the bars.


def stacks(terms: Mapping[str, Mapping[str, float]], upright: bool = False) -> list[Json]:
    """Return a bar trace for each term. `terms` maps each bar's label to the values of its terms.

    The figure must set `barmode` to "relative", so that the traces stack.
    """
    traces = []
    for name, term in TERMS.items():
        if any(name in bar for bar in terms.values()):
            ends = list(terms), [bar.get(name, np.nan) for bar in terms.values()]
            traces.append(
                trace(term.label, *(ends if upright else ends[::-1]))
                | {"type": "bar", "orientation": "v" if upright else "h", "marker": bar_of(name)}
                | {"hovertemplate": f"{term.label} %{{{'y' if upright else 'x'}:.6g}}<extra></extra>"}
            )
    return traces


def one_bound(
    result: Result, reach: Sequence[Result] = (), label: Callable[[str], str] = lambda name: TERMS[name].label
) -> Json:
    """Draw a bar for each term of `result`, and one for its total.

    The axis is also long enough for the other bounds in `reach`, so it can stay still when the user switches
    to one of them.
    """
    rows = {f"{label(name)}  <b>{term:.4g}</b>": {name: term} for name, term in result.terms.items()}
    total = f"total  <b>{total_text(result)}</b>"
    figure = _figure(rows | {total: result.terms}, result.quantity)
    figure["data"] += _on_test_rows({total: result})
    every = [result, *reach]
    low = min(sum(min(term, 0) for term in other.terms.values()) for other in every)
    high = max(max(_bar_end(other), other.true_risk or 0) for other in every)
    high = max(
        [
            high,
            *(other.ceiling for other in every if other.ceiling and other.ceiling < _FURTHEST_CEILING * high),
        ]
    )
    figure["layout"]["xaxis"] |= {"range": [low * 1.05, high * 1.05], "zeroline": True}
    figure["layout"] |= _ceiling(result.ceiling, high) if result.ceiling else {}
    return figure


def side_by_side(results: Mapping[str, Result]) -> Json:
    """Draw a stacked bar for each result, labelled with its key, its total and its status."""
    rows = {
        f"{label}  <b>{total_text(result)}</b>  {result.status}": result for label, result in results.items()
    }
    quantities = {result.quantity for result in results.values()}
    title = quantities.pop() if len(quantities) == 1 else "the bound, by its terms"
    figure = _figure({row: result.terms for row, result in rows.items()}, title)
    reach = _FURTHEST_CEILING * max(map(_bar_end, results.values()))
    ceilings = {row: r.ceiling for row, r in rows.items() if r.ceiling and r.ceiling < reach}
    figure["data"] += _on_test_rows(rows) + _marks("ceiling", ceilings, "x-thin")
    return figure


def _figure(rows: Mapping[str, Mapping[str, float]], title: str) -> Json:
    order = {"type": "category", "categoryorder": "array", "categoryarray": list(rows), "dtick": 1}
    layout = {
        "barmode": "relative",
        "legend": {"traceorder": "normal"},
        "xaxis": axis(title),
        "yaxis": order | {"autorange": "reversed", "ticksuffix": " "},
    }
    return {"data": stacks(rows), "layout": layout}


def _bar_end(result: Result) -> float:
    """Return where a result's bar ends, which is the sum of its positive terms."""
    return sum(max(term, 0) for term in result.terms.values())


def _on_test_rows(rows: Mapping[str, Result]) -> list[Json]:
    values = {row: result.true_risk for row, result in rows.items() if result.true_risk is not None}
    return _marks(test_label([rows[row] for row in values]), values, "diamond")


def _marks(name: str, values: Mapping[str, float], symbol: str) -> list[Json]:
    style = {"mode": "markers", "marker": _MARK | {"symbol": symbol}}
    return [trace(name, list(values.values()), list(values)) | style] if values else []


def _ceiling(ceiling: float, high: float) -> Json:
    """Return the layout that marks the ceiling, the value at which a bound becomes vacuous.

    The mark is a dashed line. If the ceiling lies beyond `high`, the end of the axis, the mark is a label
    with an arrow.
    """
    axes, text = {"xref": "x", "yref": "paper"}, f"ceiling {round_up(ceiling)}"
    label = axes | {"y": 1, "yanchor": "bottom", "showarrow": False}
    if ceiling > high:
        return {"annotations": [label | {"x": high, "xanchor": "right", "text": f"{text} →"}]}
    style = {"color": GREY, "dash": "dash", "width": 1.5}
    side = "right" if ceiling > high / 2 else "left"
    return {
        "shapes": [axes | {"x0": ceiling, "x1": ceiling, "y0": 0, "y1": 1, "line": style}],
        "annotations": [label | {"x": ceiling, "xanchor": side, "text": text}],
    }
