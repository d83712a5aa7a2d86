"""Writes that the system refuses."""

import json
from functools import partial
from pathlib import Path

import pytest

from pacviz import cli
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sharing.verify import verify
from tests.faults.processes import TINY_FLAGS, fill_disk_within_the_second_line, limit_files, obey_modes, tiny
from tests.support import assert_same


@pytest.mark.parametrize("size", [0, 500])
def test_no_room_for_a_new_run_is_one_line_and_leaves_nothing(store, finished, fork, size):
    before = set(store.home.rglob("*"))
    ending = fork("train", "vae", *TINY_FLAGS, before=partial(limit_files, size)).end()
    assert (ending.code, ending.err.count("\n"), set(store.home.rglob("*"))) == (2, 1, before)
    assert "Cannot write to" in ending.err
    assert verify(store, finished).verified


def test_no_room_for_the_weights_fails_the_run_until_it_is_resumed(store, finished, fork):
    limit = partial(limit_files, finished.weights_path.stat().st_size - 1)
    ending = fork("train", "vae", *TINY_FLAGS, "--json", before=limit).end()
    run = store.open(json.loads(ending.out)["run"])
    assert (ending.code, run.progress().error) == (1, "Could not write the run: File too large.")
    assert (f"pacviz resume {run.id}" in ending.err, len(run.frames())) == (True, 2)
    assert cli.run(["resume", run.id]) == 0
    assert_same(run, finished)
    assert verify(store, finished).verified


def test_a_line_torn_by_a_full_disk_is_mended_by_resuming(store, left_alone, fork):
    run = store.submit(tiny())
    assert fork(before=fill_disk_within_the_second_line).end().code == 0
    assert not (run.path / "frames.jsonl").read_bytes().endswith(b"\n")
    assert (run.progress().state, len(run.frames())) == ("failed", 1)
    store.resume(run)
    Queue(store).drain()
    assert_same(run, left_alone)
    assert verify(store, run).verified


def test_a_run_says_why_it_failed_where_no_new_file_fits_and_the_queue_goes_on(store, fork):
    cramped, following = store.submit(tiny()), store.submit(tiny())
    cramped.try_lock().release()
    for folder in (cramped.path, cramped.path / "frames"):
        folder.chmod(0o555)
    assert fork(before=obey_modes).end().code == 0
    assert cramped.progress().error == "Could not write the run: Permission denied."
    assert following.progress().state == "finished"


def test_a_worker_that_can_write_nothing_leaves_the_queue_for_later(store, fork):
    run = store.submit(tiny())
    assert (fork(before=partial(limit_files, 0)).end().code, run.progress().state) == (0, "queued")
    Queue(store).drain()
    assert run.progress().state == "finished"


@pytest.mark.parametrize("command", ["sample", "export"])
def test_an_output_that_does_not_fit_leaves_the_earlier_file(finished, fork, tmp_path, command, capsys):
    (folder := tmp_path / "out").mkdir()
    (out := folder / "earlier").write_text("precious")
    ending = fork(command, finished.id, "--out", out, "--force", before=partial(limit_files, 1000)).end()
    assert (ending.code, ending.err) == (2, f"pacviz: Cannot write {out}: File too large.\n")
    assert (list(folder.iterdir()), out.read_text()) == ([out], "precious")
    if Path("/dev/full").exists():
        (full := folder / "full").symlink_to("/dev/full")
        assert cli.run([command, finished.id, "--out", str(full)]) == 2
        assert "No space left on device" in capsys.readouterr().err
