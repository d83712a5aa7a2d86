"""Choosing by the bound: a sweep's curves, its best run, and that run's certificate wherever it is shown."""

import csv
import html

import pytest

import pacviz
from pacviz import cli
from pacviz.bounds.result import round_up
from pacviz.bounds.terms import TERMS
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from pacviz.views.sweep_text import results_table, sweep_caption
from tests.tiny import without_workers

SMALL = {"dataset": "penguins", "n": 60, "steps": 2}


@pytest.fixture(autouse=True)
def quick(monkeypatch, coarse_measuring):
    without_workers(monkeypatch)


def named(figure, name):
    (found,) = (trace for trace in figure.data if trace.name.startswith(name))
    return found


def at_a_share_of_delta(sweep, bound_id):
    """Each run's total at δ/R, computed from that run alone."""
    runs = [pacviz.open_run(run_id) for run_id in sweep.table().run]
    return [run.bound(bound_id, delta=0.05 / len(runs)).total for run in runs]


@pytest.mark.parametrize(
    ("name", "typed", "numbers", "scales"),
    [
        ("n", [80, 20, 40], [80, 20, 40], ("log", "log")),
        ("lam", ["2*n", "n/10", 30], [120, 6, 30], ("log", None)),
        ("k_decoder", [3, 1, 2], [3, 1, 2], ("linear", None)),
    ],
)
def test_one_numeric_setting_gives_sorted_curves_with_the_best_run_at_its_certificate(
    name, typed, numbers, scales
):
    sweep = pacviz.sweep("vae", **SMALL | {name: typed})
    figure, table = sweep.plot("vae-5.1"), sweep.table("vae-5.1").assign(x=numbers)
    assert figure.layout.xaxis.type == scales[0] and scales[1] in (None, figure.layout.yaxis.type)
    assert {trace.type for trace in figure.data} == {"scatter"}
    for column, label in {"total": "total", "confidence": TERMS["confidence"].label}.items():
        curve = named(figure, label)
        assert list(curve.x) == sorted(numbers) and "lines" in curve.mode
        assert list(curve.y) == pytest.approx(table.sort_values("x")[column].tolist())
    total, x = min(zip(at_a_share_of_delta(sweep, "vae-5.1"), numbers, strict=True))
    star = named(figure, "best")
    assert (star.x, star.y) == ((x,), (pytest.approx(total),))
    assert round_up(total) in figure.layout.annotations[0].text


def test_seeds_share_a_point_and_the_star_is_one_run_of_them():
    sweep = pacviz.sweep("vae", **SMALL, k_decoder=[2, 1], seed=[0, 1])
    figure, table = sweep.plot("held-out"), sweep.table("held-out")
    assert list(named(figure, "total").y) == pytest.approx(table.groupby("k_decoder").total.mean().tolist())
    assert named(figure, "best").y[0] == pytest.approx(min(at_a_share_of_delta(sweep, "held-out")))


def test_two_settings_give_bars_and_a_table_in_the_order_of_their_values():
    sweep = pacviz.sweep("vae", **SMALL, k_encoder=[10, 2], k_decoder=[3, 1])
    ordered = [(2, 1), (2, 3), (10, 1), (10, 3)]
    figure = sweep.plot("held-out")
    assert list(figure.layout.xaxis.categoryarray) == [f"Kφ = {a}<br>Kθ = {b}" for a, b in ordered]
    assert [tuple(row[:2]) for row in results_table(Results(sweep._stored), "held-out").rows] == ordered
    assert named(figure, "best").y[0] == pytest.approx(min(at_a_share_of_delta(sweep, "held-out")))


def test_every_export_has_the_best_run_and_its_certificate(capsys):
    sweep = pacviz.sweep("vae", **SMALL, k_decoder=[4, 1, 2])
    results, totals = Results(sweep._stored), at_a_share_of_delta(sweep, "vae-4.3")
    total, best = round_up(min(totals)), sweep.best()[0]
    assert total != round_up(best.bound("vae-4.3").total)
    table, about = results_table(results, "vae-4.3"), sweep_caption(results, "vae-4.3")
    assert cli.run(["sweep", "show", sweep.id]) == 0
    title = html.unescape(sweep.plot().layout.title.text)
    for text in (title, table.csv(about), str(sweep), sweep._repr_html_(), capsys.readouterr().out):
        assert total in text and sweep.id in text and best.id in text
    assert f"${total}$" in table.latex(about)
    rows = list(csv.DictReader(table.csv().splitlines()))
    assert [(row["Kθ"], row["best, at δ/R"]) for row in rows] == [("1.0", total), ("2.0", ""), ("4.0", "")]
    frame = sweep.table().set_index("run")
    assert frame.total_as_best.dropna().to_dict() == {best.id: pytest.approx(min(totals))}


def test_a_bound_that_certifies_no_run_gets_no_star():
    figure = pacviz.sweep("vae", **SMALL, k_decoder=[1, 2]).plot("vae-4.2")
    assert not figure.layout.annotations and not any(t.name.startswith("best") for t in figure.data)


def test_a_run_is_labelled_only_by_typed_settings_that_apply_to_it(store):
    texts = {"dataset": "ring", "n": "50", "generator": "dense,mixture", "components": "4,2"}
    results = Results(Sweep.create(store, make_design("wgan", texts)))
    labels = ["Generator = dense", "Generator = mixture, K = 2", "Generator = mixture, K = 4"]
    assert [*map(results.label, results.ordered)] == labels
    header, rows = results_table(results, "gan-3.1-ii")
    assert [row[header.index("K")] for row in rows] == [None, 2, 4]


def test_no_run_is_best_by_a_kernel_distance_that_differs_between_the_runs():
    small = {"dataset": "ring", "n": 60, "steps": 2}
    seeds = pacviz.sweep("vae", **small, seed=[0, 1])
    with pytest.raises(pacviz.InputError, match="different distances"):
        seeds.best("kernel-upper")
    assert seeds.best("w1-upper")[1].status == "certified"
    assert pacviz.sweep("vae", **small, lam=["n", "2*n"]).best("kernel-upper")[1].status == "certified"
