"""`pacviz page` and `pacviz site` at the terminal. tests/browser opens what they write."""

import json
from unittest.mock import Mock

import pytest

from pacviz import cli
from pacviz.course.static import lab
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.listing import examples
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.views.panel.feed import ViewOptions, snapshot
from tests.support import unpacked


def test_a_run_with_too_many_frames_keeps_its_first_and_its_certificate(store):
    run = store.open("example-vae-circle")
    whole = json.loads(snapshot(run, ViewOptions(run.settings.delta)).news())
    assert unpacked(lab.packed_run(run)) == whole

    frames = unpacked(small := lab.packed_run(run, max_bytes=300_000))["frames"]
    assert len(small) <= 300_000 and 2 < len(frames) < len(whole["frames"])
    assert (frames[0], frames[-1]) == (whole["frames"][0], whole["frames"][-1])


@pytest.mark.slow
def test_every_page_is_at_most_6_mb(store, small_run):
    long = small_run("wgan", steps=40_000, width=4, depth=1)
    for run in (*examples(), long):
        assert len(lab.Page.of_run(store, run).html().encode()) <= 6e6, run.id


def test_rows_of_a_users_file_are_announced_before_the_page_is_written(
    small_run, csv_file, tmp_path, monkeypatch, capsys
):
    run, out = small_run(data=csv_file(["a", "b"]), n=None, steps=2), tmp_path / "page.html"
    capsys.readouterr()
    with monkeypatch.context() as patch:
        patch.setattr("pacviz.cli.common.out_files.retry_if_locked", Mock(side_effect=OSError("No room")))
        assert cli.run(["page", run.id, "--out", str(out)]) == 2
    said, refused = capsys.readouterr().err.splitlines()
    assert "holds rows of people.csv" in said and "Cannot write" in refused

    assert cli.run(["page", "example-vae-airports", "--out", str(tmp_path / "page.html")]) == 0
    assert "holds rows" not in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Run .* failed")
def test_what_has_no_page_gets_one_line_and_an_earlier_file_stays(store, small_run, tmp_path, capsys):
    queued = store.submit(make_settings("vae", {"dataset": "ring", "n": 50}))
    waiting = Sweep.create(store, make_design("vae", {"dataset": "ring", "n": "50", "seed": "0,1"}))
    causes = {
        "nothing": "no run or sweep 'nothing'",
        queued.id: "once it has ended",
        small_run(lam=1e-60).id: "no bound to show",
        waiting.id: "once one of its runs has finished",
    }
    (out := tmp_path / "page.html").write_text("earlier")
    for name, cause in causes.items():
        capsys.readouterr()
        assert cli.run(["page", name, "--out", str(out), "--force"]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line and out.read_text() == "earlier"


def test_a_site_is_written_over_nothing_but_a_site(tmp_path, monkeypatch, capsys):
    def site(out, *flags):
        code, (line,) = cli.run(["site", "--out", str(out), *flags]), capsys.readouterr().err.splitlines()
        return code, line

    (taken := tmp_path / "www").mkdir()
    (taken / "index.html").write_text("mine")
    assert site(taken)[0] == 2 and "index.html exists" in site(taken)[1]
    assert site(taken / "index.html")[0] == 2 and (taken / "index.html").read_text() == "mine"
    assert "--seed must be from 0" in site(tmp_path / "new", "--seed=-1")[1]

    for name, nothing in {"examples": tuple, "variants": tuple, "LESSONS": {}}.items():
        monkeypatch.setattr(f"pacviz.course.static.site.{name}", nothing)
    monkeypatch.setattr("pacviz.course.static.site._OPENS_ON", {})
    monkeypatch.setattr("pacviz.course.static.site._proofs", lambda _: {})
    monkeypatch.setattr("pacviz.course.static.site._lab", lambda _: ("", {}))
    for seed in (1, 2):
        assert site(tmp_path / "new" / "course", f"--seed={seed}")[0] == 0
        assert f"Exercises, seed {seed}" in (tmp_path / "new/course/exercises.html").read_text("utf-8")
