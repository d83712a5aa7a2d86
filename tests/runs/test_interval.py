"""The interval, the yardsticks and the advice of a stored run, wherever they are shown."""

import json

import plotly.graph_objects as go
import pytest

import pacviz
from pacviz import cli
from pacviz.bounds import certificate
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.result import round_down
from pacviz.runs import report
from pacviz.runs.sharing.archive import import_run
from pacviz.views import side_by_side as compare
from pacviz.views import sweep
from pacviz.views.panel import feed
from pacviz.views.sweep_text import results_table
from tests.runs.test_archive import exported
from tests.sweeps.test_sweep import swept

pytestmark = pytest.mark.usefixtures("coarse_measuring")


@pytest.mark.parametrize("model", ["vae", "wgan", "ebgan"])
def test_a_run_shows_its_interval_and_its_yardsticks(small_run, capsys, model):
    folder = small_run(model, n=100, steps=2)
    run = pacviz.open_run(folder.id)
    summary, (lower, upper) = run.summary(), (run.bound(end, delta=0.025) for end in ("w1-lower", "w1-upper"))
    found = summary["interval"]
    assert (found["lower"], found["upper"], found["status"]) == (lower.total, upper.total, "certified")
    assert 0 < lower.total < summary["bounds"]["w1-lower"]["total"] < upper.total
    assert sum(lower.terms.values()) == pytest.approx(lower.total) and lower.terms["allowance"] < 0
    assert run.bound("w1-upper", lam=3.21, delta=0.025) == upper  # The slider is not its own.
    yardsticks = summary["yardsticks"]
    assert yardsticks["status"] == "estimate" and yardsticks["mean"] == pytest.approx(3, abs=0.05)
    assert yardsticks["real"] < yardsticks["gaussian"] < yardsticks["model"]

    assert cli.run(["show", run.id]) == 0
    printed = capsys.readouterr().out
    assert (
        f"With probability 95%, the Wasserstein distance is between {round_down(lower.total)} and " in printed
    )
    assert "for one fitted Gaussian" in printed and "true risk" not in printed

    # The panel draws bounds from above, through every frame.
    news = json.loads(feed.snapshot(folder, feed.ViewOptions(0.05)).news())
    offered = {bound["id"] for bound in news["head"]["bounds"] if not bound["unmet"]}
    assert all(frame["bounds"].keys() == offered for frame in news["frames"])
    assert "w1-lower" not in offered and ("w1-upper" in offered) == (model != "ebgan")

    compared = [compare.ComparedRun("A", folder, THEOREMS["w1-lower"], folder.frames())]
    assert ["total", round_down(run.bound("w1-lower").total)] in compare.results_table(compared)[1]
    assert len(go.Figure(compare.over_training(compared)).data[0].x) == 1
    assert compare.against_lam(compared) is None


def test_a_lower_bound_is_rounded_down():
    assert [round_down(value) for value in (0.123499, 0.0, 2.0, 99.999)] == ["0.1234", "0", "2.000", "99.99"]


def test_a_sweep_picks_by_the_upper_end_and_never_by_the_lower(store):
    results = swept(store, "ebgan", sigma0="0.001,0.01", n="40", steps="2")
    assert results.summary()["best"].keys() == {"gan-3.5-ii", "w1-upper", "kernel-upper"}
    cell, best = results.best("w1-upper")
    assert best.total == pytest.approx(pacviz.open_run(cell.run.id).bound("w1-upper", delta=0.05 / 2).total)
    header, rows = results_table(results, "w1-lower")
    assert header[-3:-1] == ["total", "test matching cost"]
    assert [row[-3] for row in rows] == [round_down(cell.bounds["w1-lower"].total) for cell in results.cells]
    for figure in sweep.charts(results, "w1-lower").values():
        (totals,) = (each["y"] for each in figure["data"] if each["name"] == "total")
        assert list(totals) == pytest.approx(
            [cell.bounds["w1-lower"].total for cell in results.cells], rel=1e-3
        )


def test_a_small_file_has_sane_totals_and_is_told_how_many_rows_would_help(small_run, csv_file):
    summary = report.summary(small_run("wgan", data=csv_file(["a", "b"], rows=24), n=None))
    assert max(bound["total"] for bound in summary["bounds"].values()) < 2 * summary["diameter"]
    (line,) = summary["advice"]
    wanted, promised = (
        int(line.split("a file of ")[1].split()[0].replace(",", "")),
        float(line.split()[-1][:-1]),
    )
    larger = report.summary(small_run("wgan", data=csv_file(["a", "b"], rows=wanted), n=None))
    terms = larger["bounds"]["w1-upper"]["terms"]
    price = terms["exponential_moment"] + terms["confidence"] + terms["allowance"]
    assert price == pytest.approx(promised, rel=0.4) and larger["advice"] == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"lam": "n/100"}, ["collapsed", "Raise λ"]),
        ({"k_encoder": 0.25, "lam": "100*n"}, ["Kφ·Kθ is 0.5"]),
        ({"dataset": "ring", "latent": 1}, ["cannot reach the data", "Raise Kθ above 3"]),
        ({}, []),
    ],
)
def test_a_vae_that_cannot_learn_is_told_why(small_run, settings, words):
    run = small_run(**{"dataset": "two-gaussians", "steps": 120, "width": 16, "n": 400} | settings)
    advice = report.summary(run)["advice"]
    assert len(advice) == bool(words) and all(word in advice[0] for word in words)


def test_a_premise_is_checked_only_where_code_checked_it(small_run, store):
    def checked(known, bound_id):
        listed = certificate.assumptions(THEOREMS[bound_id], known)
        return [" ".join(one.text.split()[:3]) for one in listed if one.state == "checked"]

    run = small_run("wgan", critic="exact", n=40, steps=2)
    known = report.evidence(run, run.frames()[-1])
    assert checked(known, "gan-3.1-ii") == checked(known, "w1-upper") == ["The rows and", "U is the"]
    assert checked(known, "gan-3.1-i") == checked(known, "w1-lower") == ["The rows and"]
    # The same numbers, typed by someone or imported.
    assert checked(Evidence(known.measured, 1.0, (1.0,)), "gan-3.1-ii") == []
    run = import_run(store, exported(store, run))
    assert checked(report.evidence(run, run.frames()[-1]), "gan-3.1-ii") == []
    assert report.summary(run)["interval"]["status"] == "estimate"
