"""Sections 4.3 and B.2 of the GAN paper: FID on MNIST at six values of σ₀, and a certificate for each."""

from collections.abc import Mapping

from pacviz.bounds.published import GAN_MNIST_FID
from pacviz.bounds.result import round_up
from pacviz.data.named.datasets import why_only_estimates
from pacviz.data.named.images import IMAGE_SETS
from pacviz.runs.disk.local_findings import Scoring, stored_scores
from pacviz.runs.papers.experiment import Experiment
from pacviz.runs.papers.gan import FORM_II, PAPERS_LAM
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.results import Cell
from pacviz.util import tables
from pacviz.util.errors import InputError
from pacviz.util.numbers import ungrouped
from pacviz.util.text import Json

NAME = "gan-mnist"
CHANGEABLE = ["dataset", "preset", "steps", "n", "device"]
_AS_PUBLISHED = {"dataset": "mnist", "preset": "paper", "lam": PAPERS_LAM}
_FORMS = (
    "The paper gives no certificate here. Form i of Theorem 3.1 needs a Lipschitz critic, which a gradient "
    "penalty does not guarantee. We report form ii, which uses a transport cost and needs no critic"
)
_RECIPE = (
    "The paper gives neither its learning rates nor its number of steps, and takes FID from PyTorch-Ignite "
    "where we use timm's Inception-v3. FID depends on all three, so compare the trend more than the level."
)


def _row(_: int, cell: Cell) -> Json:
    assert cell.run and cell.frame
    sigma0, scores = cell.settings.model_dump()["sigma0"], stored_scores(cell.run)
    return {
        "sigma0": sigma0,
        "published_fid": GAN_MNIST_FID[sigma0],
        "score": scores[-1].model_dump() | {"name": scores[-1].name} if scores else None,
        "bounds": {name: result.to_dict() for name, result in cell.bounds.items()},
        "yardsticks": {name: cell.frame.measured[f"{name}_transport"] for name in ("real", "mean")},
    }


def _table(rows: list[Json]) -> tables.Table:
    """Make a table of the paper's six FID scores and our own.

    Scores from different feature networks cannot be compared, so ours are shown for one network only.
    """
    ours = {row["sigma0"]: row for row in rows}
    kind = next((row["score"]["name"] for row in rows if row["score"]), "FID")
    lines: list[list[tables.Cell]] = []
    for sigma0, published in GAN_MNIST_FID.items():
        cells = ["not computed"] * 3
        if row := ours.get(sigma0):
            bound, score = row["bounds"][FORM_II], row["score"]
            cells[1:] = f"{bound['terms']['empirical']:.4g}", round_up(bound["total"])
            if score and score["name"] == kind:
                cells[0] = f"{score['value']:.2f}"
        lines.append([f"{sigma0:g}", f"{published:.2f}", *cells])
    status = f" ({rows[0]['bounds'][FORM_II]['status']})" if rows else ""
    return tables.Table(["σ₀", "published FID", f"our {kind}", "U", f"form ii{status}"], lines)


def _findings(rows: list[Json]) -> list[str]:
    totals = sorted(row["bounds"][FORM_II]["total"] for row in rows)
    yardsticks = rows[0]["yardsticks"]
    lines = [
        f"Our bounds go from {round_up(totals[0])} to {round_up(totals[-1])}. For comparison, the "
        f"transport cost U is {yardsticks['real']:.2f} "
        f"between two real samples, and {yardsticks['mean']:.2f} for the mean image."
    ]
    scores = [row["score"] for row in rows if row["score"]]
    if any(score["name"] != "FID" for score in scores):
        lines.append(
            "Our feature network is not Inception-v3, so our scores are not FID and cannot be compared."
        )
    if any(score["samples"] != Scoring().samples for score in scores):
        lines.append("The paper's scores are on 2,000 samples, but ours use a different number.")
    return lines


def experiment(changes: Mapping[str, str]) -> Experiment:
    """Return the published MNIST experiment, with the settings in `changes` replaced."""
    changes = {name: ungrouped(text) for name, text in changes.items()}  # These are never lists.
    design = make_design("wgan", {**_AS_PUBLISHED, **changes, "sigma0": ",".join(map(str, GAN_MNIST_FID))})
    if design.swept != ["sigma0"]:
        raise InputError(f"{NAME} takes one value for each setting; `pacviz sweep wgan` takes several.")
    if not design.cells[0].on_images:
        raise InputError(f"{NAME} is an experiment on images; choose from {', '.join(IMAGE_SETS)}.")
    others = [
        f"{name} {value}"
        for name, value in changes.items()
        if value != _AS_PUBLISHED.get(name) and name != "device"
    ]
    changed = [f"This is not the published experiment: it has {', '.join(others)}."] if others else []
    title = f"GAN paper, Table 1: FID on {design.cells[0].dataset}"
    because = why_only_estimates(design.cells[0].dataset)
    status = (
        f". Here it is an estimate, since {because}."
        if because
        else ": it is certified for each σ₀ separately."
    )
    return Experiment(
        NAME, title, design, _row, _table, _findings, (*changed, _FORMS + status, _RECIPE), FORM_II
    )
