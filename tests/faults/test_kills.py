"""SIGKILL, to a worker and to `pacviz train`."""

import json
import os
import random
import secrets
import signal
import time
from functools import partial
from itertools import count

import pytest

from pacviz import cli
from pacviz.runs.disk.digests import changed_parts
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.queue import Queue
from tests.faults.processes import TINY_FLAGS, die_at_write, tiny
from tests.support import assert_same, slots_taken, wait_until


def assert_frames_open(run):
    for index, frame in enumerate(run.frames()):
        assert (frame.index, run.arrays(index)["generated"].shape[1]) == (index, 4)


@pytest.mark.parametrize("kills", [5, pytest.param(100, marks=pytest.mark.slow)])
def test_a_worker_killed_at_a_random_moment_costs_only_time(tmp_path, monkeypatch, fork, kills):
    print("seed", seed := secrets.randbits(32))
    rng, settings = random.Random(seed), tiny("wgan", steps=10)
    alone = Store(tmp_path / "alone").submit(settings)
    Queue(Store(tmp_path / "alone")).drain()
    for attempt in range(kills):
        monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / str(attempt)))
        store = Store()
        run, following = store.submit(settings), store.submit(tiny())
        worker, frames = fork(), rng.randrange(len(alone.frames()))
        while run.progress().state == "queued" or len(run.frames()) < frames:
            assert worker.process.is_alive() or run.progress().state == "finished"
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.03))
        worker.kill()

        assert_frames_open(run)
        for broken in (run, following):
            if broken.progress().state == "failed":
                assert "died" in broken.progress().error
                store.resume(broken)
        Queue(store).drain()
        assert_same(run, alone)
        assert following.progress().state == "finished"


def test_a_command_killed_between_any_two_writes_leaves_no_run_or_one_that_resumes(
    tmp_path, monkeypatch, fork, left_alone
):
    states = set()
    for write in count():
        monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / str(write)))
        code = fork("train", "vae", *TINY_FLAGS, before=partial(die_at_write, write)).end().code
        if code == 0:
            break
        runs, faults = Store().readable_runs()
        assert (code, faults) == (-signal.SIGKILL, [])
        states.add(runs[0].progress().state if runs else None)
        for run in runs:
            assert_frames_open(run)
            assert cli.run(["resume", run.id]) == 0
            assert_same(run, left_alone)
            assert (changed_parts(run), list(run.path.rglob(".*"))) == ([], [])
    assert states == {None, "stopped", "queued", "failed"}


def test_a_waiting_command_keeps_its_run_until_it_is_killed(store, fork, capsys):
    with slots_taken(store.home):
        waiting = fork("train", "vae", *TINY_FLAGS)
        (run,) = wait_until(lambda: Queue(store).active()["queued"])
        assert cli.run(["resume", run.id]) == 2
        assert "Another process" in capsys.readouterr().err
        waiting.kill()
    assert fork().end().code == 0
    assert run.progress().state == "finished"


def test_what_dead_processes_left_is_never_listed_and_goes_with_the_next_run(store, finished, fork):
    fork("train", "vae", *TINY_FLAGS, before=partial(die_at_write, 2)).end()
    (half_made,) = store.runs_path.glob(".*")
    (half_deleted := store.runs_path / ".deleted-1" / "frames").mkdir(parents=True)
    old, being_written = (store.home / "data" / f".table.npz.{number}.part" for number in (1, 2))
    old.touch()
    being_written.touch()
    for path in (half_made, old):
        os.utime(path, (0, 0))
    assert store.run_ids() == [finished.id]
    store.submit(tiny())
    assert [path.exists() for path in (half_made, half_deleted, old, being_written)] == [False] * 3 + [True]


def test_a_run_and_its_table_are_synced_before_it_says_that_it_has_finished(store, monkeypatch):
    """So a power cut loses no finished run."""
    synced = {}  # For an inode at a size: the state that was stored when it was first synced.

    def fsync(descriptor):
        said = [json.loads(path.read_text())["state"] for path in store.home.glob("runs/*/state.json")]
        synced.setdefault((os.fstat(descriptor).st_ino, os.fstat(descriptor).st_size), said)

    def state_at_sync(path):
        return synced[path.stat().st_ino, path.stat().st_size]

    monkeypatch.setattr(os, "fsync", fsync)
    run = store.submit(tiny())
    Queue(store).drain()
    files = [path for path in run.path.rglob("*.*") if path.name != "state.json"]
    assert run.weights_path in files
    assert all(state_at_sync(path) == ["running"] for path in files)
    assert state_at_sync(run.path / "state.json") == state_at_sync(store.runs_path) == ["finished"]
    assert state_at_sync(store.data.path(run.launch.data)) == []
