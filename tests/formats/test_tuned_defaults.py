"""Format 2 tuned its defaults for tables on `airports` and `penguins`, so there they give estimates."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

import pacviz
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.scheduling import foreground

pytestmark = pytest.mark.usefixtures("coarse_measuring")

PAPERS = {"lam": "n", "k_encoder": 2, "k_decoder": 2}
REASON = "an earlier pacviz tuned this run's defaults on the certificate rows of {}"


def as_format_2(run):
    """The same run with the run.json that format 2 wrote."""
    launch = json.loads((run.path / "run.json").read_bytes())
    del launch["recipe"]["defaults_from_other_tables"]
    (run.path / "run.json").write_text(json.dumps(launch | {"format": 2}))
    return RunFolder(run.path)


def statuses_and_totals(run):
    summary = report.summary(run)
    bounds = summary["bounds"].values()
    return {summary["interval"]["status"], *(b["status"] for b in bounds)}, [b["total"] for b in bounds]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("vae", {"dataset": "airports", "n": 100}),
        ("vae", PAPERS | {"lam": None}),
        ("vae", PAPERS | {"k_encoder": 1}),
        ("vae", PAPERS | {"k_decoder": 4}),
        ("wgan", {}),
    ],
)
def test_a_run_with_a_tuned_default_is_an_estimate_and_keeps_its_totals(small_run, model, settings):
    run = small_run(model, **{"dataset": "penguins", "n": None} | settings)
    statuses, totals = statuses_and_totals(run)
    assert "certified" in statuses
    old = as_format_2(run)
    assert statuses_and_totals(old) == ({"estimate"}, totals)
    assert REASON.format(run.settings.dataset) in report.summary(old)["interval"]["sentence"]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("vae", PAPERS),
        ("wgan", {"critic": "network"}),
        ("ebgan", {}),
        ("wgan", {"dataset": "ring", "critic": "exact"}),
    ],
)
def test_a_run_that_owes_nothing_to_that_tuning_stays_certified(small_run, model, settings):
    run = small_run(model, **{"dataset": "penguins", "n": 100} | settings)
    statuses, totals = statuses_and_totals(run)
    assert "certified" in statuses
    assert statuses_and_totals(as_format_2(run)) == (statuses, totals)


def test_a_new_run_that_repeats_a_tuned_recipe_is_an_estimate_too(small_run, store):
    old = as_format_2(small_run("wgan", dataset="penguins", n=None))
    repeat = store.create(old.recipe.changed(lam="10"))  # As retraining and a resumed sweep make their runs.
    foreground.train(store, repeat)
    assert (repeat.launch.format, statuses_and_totals(repeat)[0]) == (3, {"estimate"})


def test_format_1_had_no_defaults_for_tables_so_its_values_were_typed(tmp_path):
    with ZipFile(Path(__file__).with_name("1.zip")) as stored:
        launch = json.loads(stored.read("launches/example-vae-airports/run.json"))
    launch["settings"] |= {"k_encoder": 1, "k_decoder": 4}
    (tmp_path / "run.json").write_text(json.dumps(launch))
    run = RunFolder(tmp_path)
    assert (run.launch.format, run.settings.dataset, run.settings.k_decoder) == (1, "airports", 4)
    assert report.why_data_gives_estimates(run) is None


def test_the_example_on_airports_is_certified(store):
    run = pacviz.open_run("example-vae-airports")
    assert store.open(run.id).launch.format == 3
    assert (run.bound("vae-4.3").status, run.summary()["interval"]["status"]) == ("certified", "certified")
