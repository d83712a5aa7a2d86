"""A PACVIZ_HOME that is read-only, missing or oddly named."""

import json

import pytest

from pacviz import cli
from pacviz.util.locations import default_home
from tests.faults.processes import TINY_FLAGS, obey_modes, read_only, tiny


def test_in_a_read_only_home_stored_runs_open_and_changes_are_refused(
    store, finished, fork, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def command(*arguments):
        return fork(*arguments, before=obey_modes).end()

    dead, alive = store.submit(tiny()), store.submit(tiny())
    lock = alive.try_lock()
    dead.try_lock().release()
    for run in (dead, alive):
        run.set_state("running")
    with read_only(store.home):
        states = {run["run"]: run["state"] for run in json.loads(command("runs", "--json").out)}
        assert states == {finished.id: "finished", dead.id: "failed", alive.id: "running"}
        assert "certified" in command("show", finished.id).out
        assert "is verified" in command("verify", finished.id).out
        for _ in range(2):
            assert command("sample", finished.id, "--out", tmp_path / "points.csv").code == 0
        archive = tmp_path / "run.zip"
        assert command("export", finished.id, "--out", archive).code == 0
        for change in (["train", "vae"], ["sweep", "vae"], ["resume", dead.id], ["import", archive]):
            ending = command(*change, *(TINY_FLAGS if "vae" in change else []))
            assert (ending.code, ending.err.count("\n")) == (2, 1)
            assert f"Cannot write to {store.home} (Permission denied)" in ending.err
    lock.release()


def test_a_missing_home_is_made_by_the_first_run_and_not_by_looking(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PACVIZ_HOME", str(home := tmp_path / "not" / "yet"))
    assert (cli.run(["runs"]), cli.run(["show", "example-wgan-ring"]), home.exists()) == (0, 0, False)
    assert "No runs yet" in capsys.readouterr().out
    assert cli.run(["train", "vae", *TINY_FLAGS]) == 0
    assert len(list(home.glob("runs/*/weights.safetensors"))) == 1


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["train", "vae", *TINY_FLAGS], 2), (["sweep", "vae", *TINY_FLAGS], 2), (["runs"], 0)],
)
def test_a_home_under_a_file_is_one_line(tmp_path, monkeypatch, capsys, arguments, code):
    (tmp_path / "file").touch()
    monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / "file" / "home"))
    assert cli.run(arguments) == code
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), "PACVIZ_HOME" in err) == ("", 1, True)


def test_a_tilde_before_no_users_name_is_a_letter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PACVIZ_HOME", "~no such user")
    assert default_home() == tmp_path / "~no such user"
