"""The charts of the papers' experiments, drawn from the rows that `pacviz reproduce --json` prints."""

from collections.abc import Callable, Sequence

from pacviz.bounds.terms import TERMS
from pacviz.runs.papers.gan import FORM_I, FORM_II
from pacviz.util.text import Json
from pacviz.views.elements import axis, line


def _line(
    x: Sequence[float], y: Sequence[float], name: str, colour: str, symbol: str, dash: str = "solid"
) -> Json:
    marker = {"symbol": symbol, "size": 8}
    return line(name, x, y, colour, dash) | {"mode": "lines+markers", "marker": marker}


def _log_figure(traces: list[Json], along: str, up: str) -> Json:
    x = axis(along, type="log", exponentformat="power", dtick=1)
    y = axis(up, type="log", tickformat="~g", dtick="D2")
    return {"data": traces, "layout": {"xaxis": x, "yaxis": y}}


def _vae(rows: list[Json]) -> dict[str, Json]:
    """Plot one table of the VAE paper against λ, with pacviz's results beside the published ones."""
    lams = [row["lam"] for row in rows]

    def pair(name: str, label: str, colour: str, symbol: str) -> list[Json]:
        ours, published = [row[name] for row in rows], [row["published"][name] for row in rows]
        return [
            _line(lams, ours, f"{label}, ours", colour, symbol),
            _line(lams, published, f"{label}, published", colour, f"{symbol}-open", "dot"),
        ]

    ceiling = line("ceiling", lams, [row["ceiling"] for row in rows], "ink", "dash")
    losses = pair("true_risk", "true risk", TERMS["empirical"].colour, "diamond")
    return {
        "Theorem 4.3's total against λ, ours and the published one, above the ceiling": _log_figure(
            [*pair("total", "total", "ink", "circle"), ceiling], "λ", "bound"
        ),
        "The true risk and the KL term against λ, ours and the published ones": _log_figure(
            [*losses, *pair("kl", "KL", TERMS["kl"].colour, "triangle-up")], "λ", "term"
        ),
    }


def _gan(rows: list[Json]) -> dict[str, Json]:
    """Reproduce a figure of the GAN paper: plot the bound of Theorem 3.1 against σ₀.

    The theorem has two versions, and each gets a chart. One measures the distance with the GAN's critic, and
    the other by matching real and generated points.
    """
    sigmas, blue = [row["sigma0"] for row in rows], TERMS["empirical"].colour

    def form(bound_id: str, name: str, train: str, test: str) -> Json:
        found = [row["bounds"][bound_id] for row in rows]
        traces = [
            _line(sigmas, [result["total"] for result in found], name, "ink", "circle"),
            _line(sigmas, [result["terms"]["empirical"] for result in found], train, blue, "square"),
            _line(sigmas, [result["true_risk"] for result in found], test, "ink", "diamond-open", "dot"),
        ]
        return _log_figure(traces, "σ₀", "distance")

    by_critic = form(FORM_I, "form i (estimate)", "train risk", "test risk")
    by_matching = form(FORM_II, "form ii (certified)", "train U", "test U")
    return {
        "Form i and the critic's train and test risk against σ₀": by_critic,
        "Form ii and the transport cost against σ₀": by_matching,
    }


# For each model, the function that returns {description for screen readers: figure}.
CHARTS: dict[str, Callable[[list[Json]], dict[str, Json]]] = {"vae": _vae, "wgan": _gan}
