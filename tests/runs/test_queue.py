import os

from pacviz.models.catalogue import make_settings
from pacviz.runs.disk.files import try_lock
from pacviz.runs.scheduling import queue
from pacviz.runs.scheduling.queue import Queue, slot_count

SHORT = make_settings("vae", {"dataset": "penguins", "n": 100, "steps": 2})


def test_the_queue_is_drained_oldest_first_and_without_what_was_stopped(store):
    runs = [store.submit(SHORT) for _ in range(3)]
    for order, run in enumerate(runs):  # Some clocks tick more slowly than runs are made.
        os.utime(run.path / "run.json", (order, order))
    runs[1].request_stop()
    Queue(store).drain()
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
