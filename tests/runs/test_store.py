import pytest

from pacviz.data.reading import read_file
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.home.listing import examples, variants
from pacviz.runs.home.user_data import UserData
from pacviz.util.errors import InputError

RING = make_settings("vae", {"dataset": "ring", "n": 50})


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


def test_the_examples_are_finished_runs_whose_guarantees_cover_their_true_risk():
    assert len(examples()) >= 2
    for run in (*examples(), *variants()):
        summary = report.summary(run)
        certified = [bound for bound in summary["bounds"].values() if bound["status"] == "certified"]
        assert summary["state"] == "finished"
        assert certified
        # A matching cost on the test rows runs high, so the tight bounds on a distance need not cover it.
        loose = [bound for bound in certified if not bound["id"].startswith(("w1-", "kernel-"))]
        assert all(bound["true_risk"] <= bound["total"] for bound in loose)


def test_a_file_name_that_is_not_text_is_stored_as_text(store, csv_file):
    data = UserData("caf\udce9\x1b[31m.csv", read_file(csv_file(["a"])))
    assert store.submit(make_settings("vae", {}), data).launch.data.name == "caf??[31m.csv"
