"""The queue, with real worker processes."""

import subprocess

from pacviz.runs import queue
from pacviz.runs.folder import try_lock
from pacviz.runs.pool import Pool
from pacviz.runs.queue import Queue, slot_count
from pacviz.settings import make_settings
from tests.support import wait_until

SHORT = make_settings("vae", {"dataset": "penguins", "n": 100, "steps": 2})
LONG = make_settings("vae", {"dataset": "penguins", "n": 100, "steps": 100_000})


def test_a_worker_with_no_server_drains_the_queue_oldest_first_and_exits(store, spawn):
    runs = [store.submit(SHORT) for _ in range(3)]
    runs[1].request_stop()
    assert spawn("-m", "pacviz.runs.worker", store.home, stdin=subprocess.DEVNULL).wait(120) == 0
    assert [run.progress().state for run in runs] == ["finished", "stopped", "finished"]
    assert runs[1].frames() == []
    assert runs[0].weights_path.stat().st_mtime_ns < runs[2].weights_path.stat().st_mtime_ns


def test_a_run_waits_while_every_slot_is_taken(store, monkeypatch):
    slots = [try_lock(store.home / "slots" / f"{index}.lock") for index in range(slot_count())]
    run, seen = store.submit(SHORT), []

    def free_a_slot_after_a_while(_):
        seen.append(run.progress().state)
        if len(seen) == 3:
            slots[-1].release()

    monkeypatch.setattr(queue.time, "sleep", free_a_slot_after_a_while)
    Queue(store).drain()
    assert seen == ["queued"] * 3
    assert run.progress().state == "finished"


def test_a_killed_worker_fails_its_run_and_the_queue_goes_on(store, monkeypatch):
    monkeypatch.setattr("pacviz.runs.pool.slot_count", lambda: 1)
    doomed, following = store.submit(LONG), store.submit(SHORT)
    pool = Pool(store)
    pool.wake()
    try:
        wait_until(doomed.frames)
        assert (doomed.progress().state, following.progress().state) == ("running", "queued")
        pool._workers[0].kill()
        wait_until(lambda: following.progress().state == "finished")
        assert "died" in doomed.progress().error
        assert doomed.arrays(0)["generated"].shape[1] == 4
        (idle,) = pool._workers
    finally:
        doomed.request_stop()
        pool.close()
    assert idle.wait(30) == 0
