"""What a classroom's visitors may do, and whose turn it is."""

import os

import pytest

from pacviz.models.catalogue import make_settings
from pacviz.models.recipe import Recipe
from pacviz.models.settings import Stage
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.sources import load_data
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.queue import Queue, note_served
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep, own_sweeps
from pacviz.util.errors import InputError

SHORT = {"dataset": "circle", "n": 100, "steps": 2}


def submit(store, **changes):
    return store.submit(make_settings("vae", SHORT | changes))


def test_a_visitor_opens_anothers_run_but_cannot_list_stop_name_or_delete_it(home):
    ada, bob = Store(home, "ada"), Store(home, "bob")
    run = submit(ada)
    ada.rename(run, "mine")
    assert (ada.run_ids(), bob.run_ids(), Store(home).run_ids()) == ([run.id], [], [run.id])
    assert (bob.open(run.id).id, bob.name(run), ada.name(run)) == (run.id, None, "mine")
    for attempt in (bob.stop, bob.delete, lambda run: bob.rename(run, "ours")):
        with pytest.raises(InputError, match="another visitor's"):
            attempt(run)
    assert run.progress().state == "queued"
    ada.delete(run)
    assert list(ada.runs_path.iterdir()) == []


def test_a_visitor_cannot_train_on_anothers_upload(home, csv_file):
    ada, bob = Store(home, "ada"), Store(home, "bob")
    run = ada.submit(make_settings("vae", {"steps": 2}), load_data({"data": csv_file(["a", "b"])}))
    with pytest.raises(InputError, match="private"):
        bob.retrain(run, run.plan.lam_grid[0], 0.05)
    assert ada.retrain(run, run.plan.lam_grid[0], 0.05).launch.data == run.launch.data


def test_a_sweep_is_its_visitors_own(home):
    ada, bob = Store(home, "ada"), Store(home, "bob")
    sweep = Sweep.create(ada, make_design("vae", {"dataset": "circle", "n": "100", "seed": "1,2"}))
    assert ([s.id for s in own_sweeps(ada)], own_sweeps(bob)) == ([sweep.id], [])
    for attempt in (Sweep.stop, Sweep.delete, local.queue_missing):
        with pytest.raises(InputError, match="not yours"):
            attempt(Sweep.open(bob, sweep.id))


def test_each_limit_refuses_with_its_cause_and_writes_nothing(home):
    limits = Limits(max_runs=2, max_steps=10, max_n=100, max_disk=4)
    ada, bob = Store(home, "ada", limits), Store(home, "bob", limits)
    for changes, cause in [
        ({"steps": 11}, "10 steps"),
        ({"steps": None}, "not 360"),
        ({"n": 101}, "n up to 100"),
    ]:
        with pytest.raises(InputError, match=cause):
            submit(ada, **changes)
    with pytest.raises(InputError, match="needs 3 more"):
        Sweep.create(ada, make_design("vae", {"dataset": "circle", "n": "100", "steps": "2,3,4"}))
    first, _ = submit(ada), submit(ada)
    with pytest.raises(InputError, match="2 runs for each visitor"):
        submit(ada)
    submit(bob)
    with pytest.raises(InputError, match="4 MB"):  # Room is held for runs that have not written yet.
        submit(bob)
    assert len(list(ada.runs_path.iterdir())) == 3
    ada.delete(first)
    submit(bob)


def test_a_recipe_meets_the_limits_before_any_row_is_drawn(home, monkeypatch):
    store = Store(home, "ada", Limits())
    settings = make_settings("wgan", {"dataset": "uniform-manifold", "ambient_dim": 100, "n": 50_000})
    usual = store.check(settings, None)[2].model_dump()
    monkeypatch.delattr("pacviz.runs.home.store.splits_of")
    for change, cause in [
        ({"fit_rows": 2_500_000}, "fit rows × dimension"),
        ({"test_rows": 2_500_000}, "test rows"),
        ({"layers": usual["layers"] | {"critic": [512] * 8}}, "critic's units"),
        ({"stages": [stage | {"critic_steps": 20} for stage in usual["stages"]]}, "batch × critic steps"),
    ]:
        with pytest.raises(InputError, match=cause):
            store.submit(Recipe.model_validate(usual | change))


@pytest.mark.parametrize(
    "change", [{"batch": 10**8}, {"critic_steps": 10**9}, {"rate": -1}, {"betas": (0, 1)}, {"decay": -1}]
)
def test_a_stage_is_bounded_and_may_stand_still(change):
    still = Stage(name="prior", steps=1, rate=0, betas=(0, 0.9))
    with pytest.raises(ValueError, match=next(iter(change))):
        Stage.model_validate(dict(still) | change)


def test_visitors_take_turns_however_many_runs_one_has_queued(home):
    runs = {name: submit(Store(home, name[0])) for name in ("a1", "a2", "a3", "b1", "b2", "c1")}
    for order, run in enumerate(runs.values()):
        os.utime(run.path / "run.json", (order, order))
    queue, served = Queue(Store(home)), []
    names = {run.id: name for name, run in runs.items()}
    promised = [names[run.id] for run in queue.active()["queued"]]
    while waiting := queue.active()["queued"]:
        served.append(names[waiting[0].id])
        waiting[0].set_state("finished")
        note_served(home, waiting[0])
        latest = max((home / "turns").iterdir(), key=lambda path: path.stat().st_mtime)
        os.utime(latest, (100 + len(served),) * 2)  # Some clocks tick more slowly than this loop.
    assert served == promised == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_a_single_run_does_not_wait_for_a_whole_sweep(store):
    local.queue_missing(
        Sweep.create(store, make_design("vae", {"dataset": "circle", "n": "9", "seed": "1,2,3"}))
    )
    single = submit(store)
    assert [run.id for run in Queue(store).active()["queued"]].index(single.id) <= 1
