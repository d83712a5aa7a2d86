"""What a sign of a failed premise does to runs and sweeps, new and stored."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import pacviz
from pacviz import InputError, cli
from pacviz.data.named.datasets import penguins_file
from pacviz.runs import report
from pacviz.runs.disk.digests import write_digests
from pacviz.runs.home.sources import read_data
from pacviz.runs.sharing.archive import export_run, import_run
from pacviz.runs.sharing.verify import verify
from pacviz.views.panel.feed import head_of
from tests.tiny import without_workers

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("coarse_measuring")]
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(RNG.normal(50, 9, (400, 3)).round(2), columns=["a", "b", "c"])
JOINED = CLEAN[:60].loc[np.repeat(np.arange(60), 30)]
WALK = (CLEAN - 50).cumsum()
CODED = CLEAN.mask(np.arange(400)[:, None] % [20, 25, 200] == 7, -200)
SMALL = ["--steps", "2", "--width", "8"]


@pytest.fixture
def run_command(tmp_path, capsys, monkeypatch):
    without_workers(monkeypatch)

    def run(words, frame, *flags, code=0):
        frame.to_csv(path := tmp_path / "t.csv", index=False)
        given = [str(path)] if words == "data" else ["--data", str(path), *SMALL]
        assert cli.run([*words.split(), *given, *flags]) == code
        return capsys.readouterr()

    return run


def statuses(summary):
    return {bound["status"] for bound in summary["bounds"].values()}


@pytest.mark.parametrize("model", ["vae", "wgan"])
def test_joined_rows_make_every_bound_invalid_whatever_is_declared(run_command, model):
    summary = json.loads(run_command(f"train {model}", JOINED, "--independent", "--json").out)
    assert statuses(summary) == {"invalid"} and summary["interval"]["status"] == "invalid"


def test_a_series_gives_estimates_until_it_is_declared_independent(run_command, store):
    summary = json.loads(run_command("train vae", WALK, "--json").out)
    assert statuses(summary) == {"estimate"}
    assert "time series" in summary["bounds"]["held-out"]["estimate_because"]
    declared = json.loads(run_command("train vae", WALK, "--independent", "--json").out)
    bound = declared["bounds"]["held-out"]
    assert (bound["status"], bound["total"]) == ("certified", summary["bounds"]["held-out"]["total"])
    assert any(one["state"] == "declared" and "although" in one["text"] for one in bound["assumptions"])
    assert store.open(declared["run"]).launch.data.flags()[-1] == "--independent"


@pytest.mark.parametrize(("frame", "words"), [(WALK, "look dependent"), (JOINED, "remove the duplicates")])
def test_a_sweep_on_such_rows_certifies_no_best_run(run_command, frame, words):
    said = run_command("sweep vae", frame, "--lam", "n,2*n").out
    assert "Best of" not in said and words in said.partition("No run on this data is certified")[2]


def test_a_sweep_that_is_declared_independent_is_not_the_one_that_gave_estimates(run_command):
    run_command("sweep vae", WALK, "--lam", "n,2*n")
    assert "Best of R = 2" in run_command("sweep vae", WALK, "--lam", "n,2*n", "--independent").out


def test_a_code_is_refused_for_training_until_it_is_settled_but_the_file_is_shown(run_command, store):
    for words in ("train vae", "sweep vae"):
        (line,) = run_command(words, CODED, code=2).err.splitlines()
        assert all(
            part in line for part in ("'a' (20 rows)", "'b' (16 rows)", "'c' (2 rows)", "--missing none")
        )
    with pytest.raises(InputError, match="missing='-200'"):
        pacviz.train("vae", data=CODED, steps=2)
    assert store.run_ids() == []
    shown = json.loads(run_command("data", CODED, "--json").out)
    assert shown["rows"] == 400 and "-200" in shown["warnings"][0]
    for value, rows in (("-200", 368), ("none", 400)):
        summary = json.loads(run_command("train vae", CODED, "--missing", value, "--json").out)
        assert summary["bounds"]["held-out"]["status"] == "certified"
        assert store.open(summary["run"]).launch.data.rows == rows


def test_the_shipped_penguins_show_no_sign():
    assert not any(seen for _, seen in read_data({"data": penguins_file()}).source.signs)


def test_a_runs_sentence_names_its_columns_and_its_upper_end_pays_for_clipping(store):
    frame = CLEAN.assign(name="x")
    run = pacviz.train("vae", data=frame, domain=(45, 55), scaling="none", steps=2, width=8)
    upper = run.bound("w1-upper")
    assert "for the complete rows of the columns 'a', 'b' and 'c', clipped to the domain" in str(upper)
    beyond = np.linalg.norm(CLEAN - CLEAN.clip(45, 55), axis=1)
    assert upper.terms["outside"] == pytest.approx(beyond.mean(), rel=0.1)
    assert "outside" not in pacviz.open_run("example-wgan-ring").bound("w1-upper").terms


def edited(store, run_id, change):
    """With fresh digests, as a forger would leave it."""
    path = store.open(run_id).path / "run.json"
    change(document := json.loads(path.read_text("utf-8")))
    path.write_text(json.dumps(document), "utf-8")
    write_digests(store.open(run_id))
    return store.open(run_id)


def as_format_2(launch, **stored):
    launch["format"] = 2
    del launch["data"]["signs"], launch["data"]["independent"], launch["plan"]["outside"]
    launch["data"] |= stored


@pytest.mark.parametrize(
    ("frame", "status"),
    [(CLEAN, "certified"), (JOINED, "invalid"), (WALK, "estimate"), (CODED, "estimate")],
    ids=["clean", "joined", "series", "code"],
)
def test_a_run_of_format_2_keeps_its_totals_and_gets_the_status_of_its_table(store, frame, status):
    run = pacviz.train("vae", data=frame, missing="none", steps=2, width=8)
    guess = (
        "Adjacent rows are related in 'a'. If it is a time series, the rows are dependent and no bound holds."
    )
    old = edited(store, run.id, lambda launch: as_format_2(launch, missing=None, warnings=[guess]))
    bounds = report.summary(old)["bounds"]
    assert bounds["held-out"]["status"] == status and "outside" not in bounds["w1-upper"]["terms"]
    assert guess not in json.dumps(report.summary(old)) and verify(store, old).verified


@pytest.mark.parametrize(
    ("frame", "change", "words"),
    [
        (JOINED, lambda launch: launch["data"]["signs"].update(repeats=False), "data.signs.repeats"),
        (WALK, lambda launch: launch["data"]["signs"].update(dependence=None), "data.signs.dependence"),
        (CODED, lambda launch: launch["data"]["signs"].update(codes=None), "data.signs.codes"),
        (CLEAN, lambda launch: launch["plan"].update(outside=0.0), "plan.outside"),
        (CLEAN, lambda launch: launch["plan"].update(outside=None), "plan.outside"),
    ],
    ids=["repeats", "dependence", "codes", "less outside", "no outside"],
)
def test_verify_finds_a_sign_or_a_price_that_was_edited_away(store, frame, change, words):
    run = pacviz.train("vae", data=frame, missing="none", steps=2, width=8)
    assert verify(store, store.open(run.id)).verified
    assert words in " ".join(verify(store, edited(store, run.id, change)).differences)


@pytest.mark.parametrize("is_old", [False, True])
def test_what_is_shared_holds_no_dropped_cell(store, is_old):
    frame = CLEAN.astype({"b": object})
    frame.loc[9, "b"] = "Ann is ill"
    run = store.open(pacviz.train("vae", data=frame, steps=2, width=8).id)
    if is_old:
        notes = ["Left out 1 row (line 10): 'b' is not a number ('Ann is ill')."]
        run = edited(store, run.id, lambda launch: as_format_2(launch, notes=notes))
    export_run(store, run, packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:
        assert not any(b"Ann is" in archive.read(name) for name in archive.namelist())
    assert run.launch.data.notes == ("Left out 1 row (line 10): 'b' is not a number.",)
    assert "Ann is" not in json.dumps(head_of(run, (0, 1), has_frames=True))  # What a page holds of it.
    assert verify(store, import_run(store, packed)).verified
