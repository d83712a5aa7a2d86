import json

import pytest

from pacviz.data.reading import read_file
from pacviz.errors import InputError
from pacviz.runs import report
from pacviz.runs.nearest import distance, nearest
from pacviz.runs.shelf import UserData
from pacviz.runs.store import Store, examples
from pacviz.settings import make_settings

RING = make_settings("vae", {"dataset": "ring", "n": 50})


def test_a_torn_last_log_line_is_ignored(small_run):
    run = small_run(steps=2)
    whole = run.frames()
    with (run.path / "frames.jsonl").open("a") as log:
        log.write('{"index": 3, "st')
    assert run.frames() == whole


def test_a_damaged_run_is_named_and_the_others_open(store):
    good, bad = store.submit(RING), store.submit(RING)
    (bad.path / "run.json").write_text("{")
    runs, faults = store.readable_runs()
    assert [run.id for run in runs] == [good.id]
    assert [bad.id in fault for fault in faults] == [True]


def test_a_run_from_a_newer_format_asks_for_an_upgrade(store):
    run = store.submit(RING)
    (run.path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="upgrade pacviz"):
        report.summary(store.open(run.id))


@pytest.mark.parametrize("name", ["", "..", "../runs", "/", "missing"])
def test_only_a_runs_own_name_opens_it(store, name):
    store.submit(RING)
    with pytest.raises(InputError, match="no run"):
        store.open(name)


def test_a_table_is_stored_once_and_checked(store, csv_file):
    data = UserData("people.csv", read_file(csv_file(["a", "b"])))
    runs = [store.submit(make_settings(model, {}), data) for model in ("vae", "wgan")]
    (stored,) = (store.home / "data").iterdir()
    stored.write_bytes(stored.read_bytes()[:100])
    with pytest.raises(InputError, match="missing or damaged"):
        store.splits(runs[0])


def test_a_home_that_cannot_be_made_is_one_line(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="PACVIZ_HOME"):
        Store(tmp_path / "file" / "home").submit(RING)


def test_the_examples_are_finished_runs_whose_guarantees_cover_their_true_risk():
    assert len(examples()) >= 2
    for run in examples():
        summary = report.summary(run)
        certified = [bound for bound in summary["bounds"].values() if bound["status"] == "certified"]
        assert summary["state"] == "finished"
        assert certified
        assert all(bound["true_risk"] <= bound["total"] for bound in certified)


def test_the_nearest_run_is_nearest_on_a_log_scale(store):
    runs = [
        store.submit(make_settings("wgan", {"dataset": "ring", "n": 50, "sigma0": s})) for s in (1e-3, 0.1)
    ]
    assert nearest(runs, make_settings("wgan", {"dataset": "ring", "n": 50, "sigma0": 0.02}), None) is runs[1]
    assert distance(runs[0], make_settings("wgan", {"dataset": "ring", "n": 50, "delta": 0.2}), None) == 0


def test_a_file_name_that_is_not_text_is_stored_as_text(store, csv_file):
    data = UserData("caf\udce9\x1b[31m.csv", read_file(csv_file(["a"])))
    assert store.submit(make_settings("vae", {}), data).launch.data.name == "caf??[31m.csv"
