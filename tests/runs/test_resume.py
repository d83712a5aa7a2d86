"""A run that broke off and went on is the run that was left alone."""

import shutil
import subprocess

import pytest

from pacviz import cli
from pacviz.models.catalogue import make_settings
from pacviz.models.trainer import Trainer
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling import foreground
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sharing.verify import verify
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.training import execute as executing
from pacviz.util.errors import InputError
from tests.data.idx import put_images
from tests.support import assert_same

pytestmark = pytest.mark.usefixtures("coarse_measuring")

SMALL = {"dataset": "penguins", "n": 60, "steps": 12}
DIES_AT_THE_FOURTH_FRAME = """
import os, pacviz, pacviz.runs.training.execute as executing
from pacviz.runs.disk.folder import RunFolder
executing._SECONDS_APART, add_frame = 0, RunFolder.add_frame
def add_and_die(run, frame, arrays):
    add_frame(run, frame, arrays)
    if frame.index == 3:
        os._exit(9)
RunFolder.add_frame = add_and_die
pacviz.train("wgan", dataset="mnist", n=20, steps=12)
"""


def stopped(store, model, values, at):
    """Stopped and certified at the frame of this number."""
    run = store.create(make_settings(model, values))
    foreground.train(store, run, lambda frame: frame.index == at - 1 and run.stop_marker.touch())
    assert (run.progress().state, run.frames()[-1].final) == ("stopped", True)
    return run


@pytest.fixture
def steps_taken(monkeypatch):
    """The steps that are trained in this process."""
    steps, take_step = [], Trainer.take_step
    monkeypatch.setattr(Trainer, "take_step", lambda self: (steps.append(self.step), take_step(self)))
    return steps


def test_a_killed_run_ends_as_if_left_alone(store, home, spawn, small_run, steps_taken):
    put_images(home)
    assert spawn("-c", DIES_AT_THE_FOURTH_FRAME, stderr=subprocess.DEVNULL).wait(180) == 9
    (run,) = store.readable_runs()[0]
    assert run.progress().state == "failed"
    with (run.path / "frames.jsonl").open("ab") as log:
        log.write(b'{"index": 9, "st')

    assert cli.run(["resume", run.id]) == 0
    assert steps_taken[0] >= run.plan.frame_steps[2]
    assert not list(home.glob("priors/*.safetensors"))  # It has only a part of the prior's frames.
    assert_same(run, small_run("wgan", dataset="mnist", n=20, steps=12))


@pytest.mark.parametrize(("model", "at"), [("vae", 5), ("wgan", -2)])
def test_a_stopped_run_goes_on_in_a_queue_that_saw_it_end(store, small_run, steps_taken, model, at):
    alone = small_run(model, **SMALL)
    run, queue = stopped(store, model, SMALL, at % len(alone.frames())), Queue(store)
    queue.drain()
    step = run.frames()[-1].step
    steps_taken.clear()
    store.resume(run)
    queue.drain()
    assert steps_taken == list(range(step, 12))
    assert_same(run, alone)
    assert verify(store, run).verified


def test_a_run_that_took_its_prior_from_the_cache_can_do_without_it(store, home, small_run, monkeypatch):
    monkeypatch.setattr(executing, "_SECONDS_APART", 0)
    alone = small_run("wgan", **SMALL)
    run = stopped(store, "wgan", SMALL, 4)
    shutil.rmtree(home / "priors")
    assert cli.run(["resume", run.id]) == 0
    assert_same(run, alone)


def test_a_damaged_state_only_costs_time(store, small_run):
    run = stopped(store, "vae", SMALL, 4)
    run.checkpoint_path.write_bytes(run.checkpoint_path.read_bytes()[:999])
    assert cli.run(["resume", run.id]) == 0
    assert_same(run, small_run("vae", **SMALL))


def test_a_run_that_died_after_its_last_frame_is_not_drawn_again(small_run, steps_taken):
    run = small_run(**SMALL)
    before = run.frames()
    run.set_state("running")
    steps_taken.clear()
    assert cli.run(["resume", run.id]) == 0
    assert (run.progress().state, run.frames(), steps_taken) == ("finished", before, [])


def test_a_sweep_resumes_its_stopped_run_in_place(store):
    sweep = Sweep.create(store, make_design("vae", {name: str(value) for name, value in SMALL.items()}))
    sweep.assign(0, run := stopped(store, "vae", SMALL, 2))
    local.queue_missing(sweep)
    assert (sweep.run(0).id, run.progress().state) == (run.id, "queued")


@pytest.mark.filterwarnings("ignore:Run .* failed")
def test_only_its_owner_resumes_a_run_and_only_one_that_broke_off(home, store, small_run):
    ada, bob = Store(home, "ada"), Store(home, "bob")
    run = stopped(ada, "vae", SMALL, 1)
    with pytest.raises(InputError, match="another visitor's"):
        bob.resume(run)
    ada.resume(run)
    with pytest.raises(InputError, match="it is queued"):
        ada.resume(run)
    ada.stop(run)  # Before a worker has touched it, so its certificate stands.
    assert verify(ada, run).verified
    for ended, cause in (
        (small_run(**SMALL), "it is finished"),
        (small_run(**SMALL, lam="1e-60"), "it diverged"),
    ):
        with pytest.raises(InputError, match=cause):
            store.resume(ended)
