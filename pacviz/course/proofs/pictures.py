"""The staircase chart that sums a proof up, and the picture for each of the proof's steps."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from pacviz.bounds.result import Result, round_up
from pacviz.bounds.terms import TERMS
from pacviz.course import charts
from pacviz.course.blocks import Chart
from pacviz.course.examples import ShownRun
from pacviz.course.proofs.chain import Chain
from pacviz.course.proofs.estimates import points_of
from pacviz.data.domain import to_bytes
from pacviz.util.text import Json
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks
from pacviz.views.panel.images import side_by_side

_FAINT = "rgba(135,147,165,0.16)"
_WIDEST_LABEL = 0.6  # As a share of the staircase's width, on a small phone.


def staircase(chain: Chain, at: int | None = None) -> Chart:
    """Draw a bar for each step of a proof. A bar's length is the amount by which the step loosens the bound.

    The step with the index `at` is highlighted.
    """
    steps, ceiling, crossing = chain.steps, chain.result.ceiling or 0, chain.crossing
    values = np.array([step.value for step in steps])
    starts, rows = np.append(0, values[:-1]), np.arange(len(steps))
    rough = np.array([bool(step.estimate_because) for step in steps])
    high = float(values.max())
    high = 1.04 * max(high, ceiling if ceiling < 3 * high else 0)  # A far ceiling would squash the stairs.
    colours = np.where(rows == crossing, PINK, np.where(rows == 0, GREY, VIOLET))

    def bars(name: str, chosen: np.ndarray, **marker: object) -> Json:
        edge = {"color": colours[chosen].tolist(), "width": 1.5}
        ends = {"base": starts[chosen].tolist(), "x": (values - starts)[chosen].tolist()}
        style = {"color": colours[chosen].tolist(), "line": edge, **marker}
        return bar | ends | {"name": name, "y": rows[chosen].tolist(), "marker": style}

    bar = {"type": "bar", "orientation": "h", "width": 0.62, "hoverinfo": "skip"}
    so_far = {"x": np.minimum(starts, values).tolist(), "y": rows.tolist(), "marker": {"color": _FAINT}}
    traces = [
        bar | so_far | {"name": "before the step"},
        bars("estimate", rough, pattern={"shape": "/"}),
        bars("exact", ~rough),
    ]
    labels = [f"{chain.label(row)}<br>{step.value_text}" for row, step in enumerate(steps)]
    labels = [f"<b>{label}</b>" if row == at else label for row, label in enumerate(labels)]
    notes = [_beside_stair(chain, row, high) for row in range(1, len(steps))]
    shapes = _ceiling_line(ceiling, high, notes) if ceiling <= high else []
    top = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    text = f"ceiling {round_up(ceiling)}"
    if ceiling > high:
        notes.append(top | {"x": 0, "xanchor": "left", "text": f"{text}, far off →"})
    else:
        notes.append(top | {"x": ceiling, "xanchor": "right" if ceiling > high / 2 else "left", "text": text})
    if at is not None:
        band = {"xref": "paper", "x0": 0, "x1": 1, "y0": at - 0.5, "y1": at + 0.5, "layer": "below"}
        shapes.append(band | {"type": "rect", "fillcolor": charts.HIGHLIGHT, "line": {"width": 0}})
    ticks = {"tickvals": rows.tolist(), "ticktext": labels, "showgrid": False, "zeroline": False}
    figure = charts.plot(
        traces,
        {"range": [0, high], "showgrid": False},
        ticks | {"range": [len(steps) - 0.5, -0.5], "ticklabelstandoff": 4},
        barmode="overlay",
        showlegend=False,
        shapes=shapes,
        annotations=notes,
        margin={"l": 135, "r": 5, "t": 26, "b": 22},
    )
    figure["paper"] = {
        "xaxis": {"title": {"text": "value after the step"}},
        "yaxis": {"title": {"text": "step"}},
    }
    listed = "; ".join(f"{chain.label(row)}: {step.value_text}" for row, step in enumerate(steps))
    crosses = "" if crossing is None else f" Step {crossing} crosses it."
    return Chart(figure, f"A staircase. {listed}. The {text}.{crosses}", 50 + 40 * len(steps))


def _beside_stair(chain: Chain, row: int, high: float) -> Json:
    """Label a step's bar with how much it loosens the bound, on the side that has more room."""
    low, top = sorted(step.value for step in chain.steps[row - 1 : row + 1])
    text = re.sub(r"^(≈ )?(?=\d)", r"\1+", chain.loss_text(row))
    text = f"<b>{text}<br>vacuous</b>" if row == chain.crossing else text
    side = {"x": top, "xanchor": "left"} if high - top > low else {"x": low, "xanchor": "right"}
    return side | {"y": row, "text": text, "align": side["xanchor"], "showarrow": False}


def _ceiling_line(ceiling: float, high: float, labels: list[Json]) -> list[Json]:
    """Return the ceiling's line in pieces, with a gap at each of the steps' labels that could reach it."""
    ends = [-0.5]
    for label in labels:
        away = ceiling - label["x"] if label["xanchor"] == "left" else label["x"] - ceiling
        if 0 <= away < _WIDEST_LABEL * high:
            ends += [label["y"] - 0.27, label["y"] + 0.27]
    ends.append(len(labels) + 0.5)
    [whole] = charts.vertical_line(ceiling, "")["shapes"]
    dashes = {"yref": "y", "line": whole["line"] | {"dash": "4px,3px"}}
    return [whole | dashes | {"y0": top, "y1": end} for top, end in zip(ends[::2], ends[1::2], strict=True)]


def _scene(caption: str, *names: str) -> Callable[[ShownRun, Result], tuple[Chart, str]]:
    """Return a function that draws one of a run's pictures, with this caption.

    The function uses the first picture in `names` that the run has. If the run has none of them, the function
    draws the model's samples.
    """

    def draw(run: ShownRun, _: Result) -> tuple[Chart, str]:
        name = next((name for name in names if name in run.scenes), None)
        return _with_caption(run, run.scenes[name or "Samples"], caption if name else "The model's samples.")

    return draw


def _with_caption(run: ShownRun, figure: Json, caption: str) -> tuple[Chart, str]:
    if run.plan.space.is_image:
        return Chart({"data": figure["data"], "layout": figure["layout"]}, figure["alt"], 260), ""
    across, up = figure["layout"]["xaxis"], figure["layout"]["yaxis"]
    wide = "scaleanchor" in up and np.ptp(across["range"]) > 2 * np.ptp(up["range"])
    return charts.scene(figure, caption, 210 if wide else 300), caption


def _posterior(run: ShownRun, result: Result) -> tuple[Chart, str]:
    caption = "The points of the one generator that was drawn from the posterior."
    if "Posterior" not in run.scenes:
        return _scene(caption, "Samples")(run, result)
    caption += " Each centre came from its cloud, whose number is its KL from the prior."
    return charts.scene(run.scenes["Posterior"], caption, 400), caption


def _borrowed(run: ShownRun, result: Result) -> tuple[Chart, str]:
    if "All pairs" not in run.scenes:
        return PICTURES["reconstructions"](run, result)
    caption = "Each line joins a row to the reconstruction of another. R′ is their mean length."
    return _with_caption(run, _with_borrowed_codes(run), caption)


@lru_cache(maxsize=2)
def _with_borrowed_codes(run: ShownRun) -> Json:
    return run.scenes_with(reconstructed=np.roll(run.arrays["reconstructed"], 1, axis=0))["Reconstructions"]


def _detour(run: ShownRun, result: Result) -> tuple[Chart, str]:
    if "All pairs" not in run.scenes:
        return PICTURES["reconstructions"](run, result)
    samples = run.scenes["Samples"]
    [stop] = (trace for trace in run.scenes["Reconstructions"]["data"] if trace["name"] == "reconstructed")
    stop = stop | {"marker": {"color": charts.EMPIRICAL, "symbol": "circle-open", "size": 6}}
    caption = "The way from the data to the generated points leads through the reconstructions."
    return _with_caption(run, samples | {"data": [*samples["data"], stop]}, caption)


def _markov(run: ShownRun, result: Result) -> tuple[Chart, str]:
    price = result.terms["confidence"]
    shares = np.linspace(0, 1.6, 33)
    figure = charts.plot(
        [
            line("the most that it can be", price * shares, run.delta**shares, VIOLET),
            marks("δ", price, run.delta, TERMS["confidence"].colour, "circle"),
        ],
        axis("margin", exponentformat="none", nticks=5),
        axis("chance of failing", range=[0, 1.05]),
    )
    caption = "The chance of failing falls fast as the margin grows. We stop where it reaches δ."
    return Chart(figure, caption, 220), caption


def _spread(run: ShownRun, _: Result) -> tuple[Chart, str]:
    shortfalls, shares = np.transpose(run.measured["loss_shortfall"])
    half = run.measured["diameter"] / 2
    reach = max(half, np.abs(shortfalls).max())
    shares, edges = np.histogram(-shortfalls, 25, (-1.04 * reach, 1.04 * reach), weights=shares)
    width, colour = 0.9 * (edges[1] - edges[0]), TERMS["exponential_moment"].colour
    figure = charts.plot(
        [
            charts.bars("as measured", (edges[1:] + edges[:-1]) / 2, shares, width, colour),
            charts.bars("worst case", [-half, half], [0.5, 0.5], width, GREY, hatched=True),
        ],
        axis("a loss, minus its mean"),
        axis("share"),
        barmode="overlay",
    )
    caption = "How the losses of the prior's codes spread, and the worst case: half at 0, and half at Δ."
    return Chart(figure, caption, 220), caption


def _moment(run: ShownRun, result: Result) -> tuple[Chart, str]:
    share = np.linspace(0, 1, 21)
    changes, moments = (
        share * run.measured["diameter"] / run.plan.n,
        share**2 * result.terms["exponential_moment"],
    )
    ours, colour = points_of(run).span() / run.measured["diameter"], TERMS["exponential_moment"].colour
    figure = charts.plot(
        [
            line("the limit", changes, moments, colour),
            marks("this run", ours * changes[-1], ours**2 * moments[-1], PINK, "circle"),
        ],
        axis("b, the most that one point can change", exponentformat="power", nticks=4),
        axis("M(λ)"),
    )
    caption = "The limit on M(λ) grows with the square of what one point can do."
    return Chart(figure, caption, 220), caption


def _span(run: ShownRun, result: Result) -> tuple[Chart, str]:
    if run.plan.space.is_image:
        return _with_caption(
            run, side_by_side(to_bytes(points_of(run).furthest), "The two that differ most"), ""
        )
    if "Diameter" not in run.scenes:
        return PICTURES["samples"](run, result)
    scene, (x, y) = run.scenes["Samples"], run.placed(points_of(run).furthest).T
    caption = "The line joins the two points that lie furthest apart."
    return _with_caption(
        run, scene | {"data": [*scene["data"], line("span s", x, y, "ink", width=3)]}, caption
    )


def _diameter(run: ShownRun, result: Result) -> tuple[Chart, str]:
    if run.plan.space.is_image:
        corners = np.outer([0, 1], np.ones(run.plan.space.dimension))
        return _with_caption(run, side_by_side(to_bytes(corners), "All black and all white are Δ apart"), "")
    return _scene("Δ is the longest distance in the domain.", "Diameter")(run, result)


# For each kind of step, the function that returns its chart and the chart's caption.
PICTURES: dict[str, Callable[[ShownRun, Result], tuple[Chart, str]]] = {
    "reconstructions": _scene("Rows, and their own reconstructions.", "Reconstructions"),
    "samples": _scene("The generator's points, over the data.", "Samples"),
    "matching": _scene("A small matching of rows with generated points.", "Matching", "Nearest"),
    "posterior": _posterior,
    "codes": _scene("Each ellipse is one row's cloud of codes. The rings are the prior.", "Latent space"),
    "all pairs": _scene(
        "Three new rows, each compared with every seen row. D is the mean length.", "All pairs"
    ),
    "partners": _scene(
        "Each new row is compared with its one partner. With all n rows, the lines are shorter still.",
        "Partners",
    ),
    "diameter": _diameter,
    "borrowed": _borrowed,
    "detour": _detour,
    "markov": _markov,
    "spread": _spread,
    "moment": _moment,
    "span": _span,
    "terms": lambda _, result: (charts.terms(result), ""),
}
