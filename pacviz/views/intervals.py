"""The figure of several generators' intervals on one axis, alone or above pictures of their rows.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian.
"""

import math
from collections.abc import Mapping, Sequence

from pacviz.bounds.result import percent_down, total_text
from pacviz.distances.distance import Interval
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS
from pacviz.util.tables import Cell
from pacviz.util.text import Json
from pacviz.views.elements import BROWN, GREY, TEAL, VIOLET, line
from pacviz.views.paper import captioned, wrapped

_STYLES = {"real": (TEAL, "dot"), "gaussian": (BROWN, "dash"), "mean": (GREY, "dashdot")}
_ROW, _PICTURE, _GAP = 44, 210, 85  # In pixels.
_ACROSS, _LABEL_LETTERS = 2, 26


def estimate_text(value: float) -> str:
    """Format an estimate with three significant digits, or as a whole number from 1,000 on."""
    return f"{value:#.3g}".removesuffix(".") if value < 999 else f"{value:.0f}"


def end_cells(interval: Interval) -> list[Cell]:
    """Return an interval's ends as two cells, rounded outwards. Those of an invalid interval are blank."""
    if interval.status == "invalid":
        return [None, None]
    return [total_text(interval.lower), total_text(interval.upper)]


def chart_height(chart: Json) -> int:
    """Return the pixels that the bars of an `intervals_figure` need, with room for each model's name."""
    names = chart["layout"]["yaxis"]["ticktext"]
    lines: int = max(name.count("<br>") + 1 for name in names)
    return max(_ROW, 18 * lines) * len(names) + 20


def wrapped_label(name: str) -> str:
    """Return a model's name as a label, on several lines if it is as long as the name of a run."""
    width = max(_LABEL_LETTERS, len(name) // 3 + 8)
    return "<br>".join(wrapped(name, width))


def intervals_figure(intervals: Mapping[str, Interval], yardsticks: Mapping[str, float], title: str) -> Json:
    """Draw a bar for each model's interval, from the top down, and a line for each yardstick.

    `title` labels the distance axis. An invalid interval gets a line of text in place of a bar.
    """
    count, traces, keyed = len(intervals), [], set()
    ends = [one.upper.total for one in intervals.values() if one.status != "invalid"]
    furthest = max(ends or yardsticks.values(), default=1)
    # A far yardstick would squeeze the bars. The legend has its value.
    right = 1.05 * max([furthest, *(value for value in yardsticks.values() if value < 1.6 * furthest)])
    for row, one in enumerate(intervals.values()):
        low, high, text = one.lower.total, one.upper.total, one.text
        if one.status == "invalid":
            low, high, text = 0, 0, "invalid: no bound"
        else:
            certified = one.status == "certified"
            name = f"certified at {percent_down(one.confidence)}" if certified else "estimate"
            bar = line(name, [low, high], [row, row], VIOLET if certified else GREY, width=12)
            traces.append(bar | {"legendgroup": name, "showlegend": name not in keyed, "hoverinfo": "skip"})
            keyed.add(name)
        at, side = (low, "right") if low < 0.7 * right else (high, "left")
        label = {"mode": "text", "text": [text], "textposition": f"middle {side}", "cliponaxis": False}
        traces.append(label | {"x": [at], "y": [row - 0.36], "showlegend": False, "hoverinfo": "skip"})
    span = [-0.7, count - 0.5]
    rulers = []
    for name, value in yardsticks.items():
        legend = f"U of {YARDSTICKS[name]}: {estimate_text(value)}"
        if value > right:
            legend += " (off the axis)"
        rulers.append(line(legend, [value] * 2, span, *_STYLES[name], width=1.5))
    names = [wrapped_label(name) for name in intervals]
    ticks = {"tickvals": list(range(count)), "ticktext": names, "showgrid": False, "zeroline": False}
    layout = {
        "xaxis": {"title": {"text": title, "standoff": 6}, "range": [0, right], "zeroline": False},
        "yaxis": {"range": span[::-1], "fixedrange": True, "ticklabelstandoff": 6, **ticks},
        "showlegend": True,
        "uirevision": str((names, right)),
    }
    return {"data": [*traces, *rulers], "layout": layout}


def key_html(figure: Json) -> str:
    """Return the legend of an `intervals_figure` as HTML.

    Plotly's built-in legend is not used, because on a phone it would leave little room for the bars.
    """

    def entry(name: str, color: str, dash: str, width: float) -> str:
        stroke = {"solid": "solid", "dot": "dotted"}.get(dash, "dashed")
        return f'<span><i style="border-top: {max(width, 2)}px {stroke} {color}"></i>{name}</span>'

    shown = (trace for trace in figure["data"] if trace.get("showlegend", True))
    return f'<div class="pv-key">{"".join(entry(trace["name"], **trace["line"]) for trace in shown)}</div>'


def titled(picture: Json, name: str) -> Json:
    """Title a picture with its model's name, and hide its legend. All the pictures share one legend."""
    title = {
        "text": wrapped_label(name),
        "x": 0.5,
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 16 if len(name) > _LABEL_LETTERS else 4},
        "font": {"size": 14},
    }
    top = 26 + 17 * str(title["text"]).count("<br>")
    layout = {"title": title, "showlegend": False, "margin": {"l": 44, "r": 8, "t": top, "b": 40}}
    figure = picture | {"layout": picture["layout"] | layout}
    return captioned(figure, [f"Where the rows of {name} differ from the real ones: an estimate."], 480)


def stack_figures(charts: Sequence[Json], pictures: Mapping[str, Json]) -> tuple[Json, int]:
    """Stack charts of intervals above rows of pictures. Return the one figure, and its height in pixels."""
    first, *others = charts
    each = max(chart_height(first), 100)
    top = each + (each + _GAP) * len(others)
    height = top + (_PICTURE + _GAP) * math.ceil(len(pictures) / _ACROSS)
    data, titles = list(first["data"]), []
    layout = first["layout"] | {"yaxis": first["layout"]["yaxis"] | {"domain": [1 - each / height, 1]}}
    for number, chart in enumerate(others, start=2):
        x, y, upper = f"x{number}", f"y{number}", 1 - (number - 1) * (each + _GAP) / height
        high = [max(upper - each / height, 0), upper]
        layout[f"xaxis{number}"] = chart["layout"]["xaxis"] | {"anchor": y}
        layout[f"yaxis{number}"] = chart["layout"]["yaxis"] | {"domain": high, "anchor": x}
        for trace in chart["data"]:  # The first chart's legend explains the bars of all.
            data.append(
                trace | {"xaxis": x, "yaxis": y} | ({"showlegend": False} if "legendgroup" in trace else {})
            )
    for index, (name, picture) in enumerate(pictures.items()):
        row, column = divmod(index, _ACROSS)
        number = len(charts) + index + 1
        x, y = f"x{number}", f"y{number}"
        left, upper = 0.58 * column, 1 - (top + _GAP + row * (_PICTURE + _GAP)) / height
        wide = [0, 0.7] if len(pictures) == 1 else [left, left + 0.42]
        high, frame = [max(upper - _PICTURE / height, 0), upper], {"showline": True, "linecolor": GREY}
        layout[f"xaxis{number}"] = frame | picture["layout"]["xaxis"] | {"domain": wide, "anchor": y}
        layout[f"yaxis{number}"] = frame | picture["layout"]["yaxis"] | {"domain": high, "anchor": x}
        for trace in picture["data"]:
            keyed = {"legend": "legend2", "legendgroup": trace["name"]} | (
                {"showlegend": False} if index else {}
            )
            data.append(trace | {"xaxis": x, "yaxis": y} | ({} if trace.get("type") == "image" else keyed))
        place = {"x": sum(wide) / 2, "y": upper, "xref": "paper", "yref": "paper", "xanchor": "center"}
        titles.append(place | {"text": wrapped_label(name), "yanchor": "bottom", "showarrow": False})
    key = {"x": 1.02, "y": 1 - (top + _GAP) / height, "yanchor": "top", "tracegroupgap": 0}
    layout |= {"annotations": titles, "legend": {"tracegroupgap": 0}, "legend2": key}
    return {"data": data, "layout": layout}, height + 50
