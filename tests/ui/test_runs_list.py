import pytest
from streamlit.testing.v1 import AppTest

from pacviz.bounds.catalogue import THEOREMS
from pacviz.cli.runs import print_run
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.comparing import measured_runs
from pacviz.runs.home.listing import examples
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from pacviz.ui.certify.runs import _comparable_groups
from pacviz.ui.runs.entries import all_entries, entry_of
from pacviz.views import side_by_side as compare


def test_the_list_follows_changes_and_names_damaged_folders(store):
    run = store.submit(make_settings("vae", {"dataset": "ring", "n": 50}))
    (store.runs_path / "torn").mkdir()
    entries, damaged = all_entries(store)
    assert [entry.run.id for entry in entries] == [run.id, *(example.id for example in examples())]
    assert list(damaged) == ["torn"]

    lock = run.try_lock()
    run.set_state("running")
    store.rename(run, "First try")
    assert all_entries(store)[0][0].matches(["first", "ring", "running"])
    lock.release()
    assert all_entries(store)[0][0].progress.state == "failed"


def test_a_vae_on_a_users_data_has_one_headline_everywhere(store, small_run, csv_file, capsys):
    run = small_run(data=csv_file(["a", "b"]), n=40, steps=2)
    assert report.headline(run).id == "held-out"
    assert entry_of(run).headline.startswith("held-out ≤ ")
    print_run(run, as_json=False)
    assert "\nheld-out: " in capsys.readouterr().out
    sweep = Sweep.create(store, make_design("vae", {"seed": "0,1"}, run.launch.data), store.user_data(run))
    assert Results(sweep).headline == "held-out"
    assert report.headline(store.create(make_settings("wgan", {}), store.user_data(run))).id == "gan-3.1-ii"


def test_the_certify_page_offers_no_run_that_has_no_certificate(store, small_run):
    certified, stopped = small_run(steps=2), store.submit(make_settings("vae", {"dataset": "ring", "n": 50}))
    stopped.set_state("stopped")
    _, names = _comparable_groups(store)
    assert certified.id in names and stopped.id not in names


def runs_page():
    from pacviz.ui.runs.page import show_runs

    show_runs()


@pytest.mark.filterwarnings("ignore:The rows repeat")
def test_repeated_rows_make_a_runs_bounds_invalid_everywhere(small_run, csv_file, capsys, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)  # The page runs without the app.
    path = csv_file(["a", "b"])
    path.write_text(path.read_text() + path.read_text().partition("\n")[2] * 3)
    run = small_run(data=path, n=40, steps=2)
    print_run(run, as_json=False)
    assert "remove the duplicates" in capsys.readouterr().out
    page = AppTest.from_function(runs_page, default_timeout=120).run()
    assert any("remove the duplicates" in warning.value for warning in page.warning)
    assert measured_runs({"run": run}, among=1).at(0.05).intervals["run"].status == "invalid"


def test_any_other_headline_is_the_first_theorem_that_certifies():
    for run in examples():
        bounds = report.summary(run)["bounds"]
        assert report.headline(run).id == next(k for k in bounds if bounds[k]["status"] != "estimate")


def test_a_comparison_shows_what_differs_on_shared_axes(store):
    runs = {"A": store.open("example-wgan-ring"), "B": store.open("example-wgan-grid")}
    rows = compare.settings_table(runs, {})[1]
    assert [row[0] for row in rows] == ["Dataset", "λ", "n", "Fit rows", "Steps", "Latent", "Width"]
    compared = [compare.ComparedRun(k, run, THEOREMS["gan-3.1-ii"], run.frames()) for k, run in runs.items()]
    bars = [trace["x"] for trace in compare.stacked_terms(compared)["data"] if trace.get("type") == "bar"]
    totals = [report.summary(run)["bounds"]["gan-3.1-ii"]["total"] for run in runs.values()]
    assert list(map(sum, zip(*bars, strict=True))) == pytest.approx(totals)
    ring, grid = (figure["layout"]["xaxis"]["range"] for figure in compare.samples(compared))
    assert ring == grid
    assert ring[1] > 4.1
