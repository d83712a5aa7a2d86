"""A classroom's disk: the cap holds, what is deleted is free again, and a refusal advises what can help."""

import pytest

from pacviz.models.catalogue import make_settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.sources import load_data
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.util.errors import InputError

pytestmark = pytest.mark.usefixtures("coarse_measuring")

MB = 1_000_000


def settings(model="wgan", **changes):
    data = {} if "dataset" in changes else {"dataset": "ring", "width": 128}
    return make_settings(model, data | {"n": 100, "steps": 4} | changes)


def on_disk(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def fill(path, megabytes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(int(megabytes * MB)))
    return path


def taking(store, megabytes):
    """An ended run of that size."""
    run = store.submit(settings("vae"))
    fill(run.weights_path, megabytes)
    run.set_state("stopped")
    return run


def test_cached_priors_give_way_to_a_run_and_the_oldest_goes_first(home):
    old, new = (fill(home / "priors" / f"{name}.safetensors", 6) for name in ("old", "new"))
    Store(home, "ada", Limits(max_disk=12)).submit(settings())
    assert (old.exists(), new.exists()) == (False, True)


def test_downloaded_images_and_data_that_nothing_needs_keep_nobody_out(home):
    fill(home / "images" / "mnist" / "train.gz", 12)
    orphan = fill(home / "data" / f"{'0' * 64}.npz", 12)
    Store(home, "ada", Limits(max_disk=12)).submit(settings())
    assert not orphan.exists()


def test_gans_that_are_trained_and_deleted_never_pass_the_cap(home):
    limits = Limits(max_disk=5)
    ada = Store(home, "ada", limits)
    for seed in range(2):
        run, sizes = ada.create(settings(steps=16, seed=seed)), []
        Queue(Store(home, limits=limits)).train_here(run, lambda _, s=sizes: s.append(on_disk(home)), list)
        assert run.progress().state == "finished"
        assert max(sizes) <= 5 * MB
        ada.delete(run)


@pytest.mark.parametrize(
    ("model", "changes"),
    [
        ("vae", {"dataset": "gaussian-manifold", "ambient_dim": 100, "width": 256, "depth": 2}),
        ("wgan", {}),
        ("ebgan", {"width": 256, "depth": 2}),
        pytest.param("vae", {"dataset": "mnist-5k", "steps": 40}, marks=pytest.mark.slow),
        pytest.param("wgan", {"dataset": "mnist-5k", "steps": 40}, marks=pytest.mark.slow),
        pytest.param("wgan", {"steps": None}, marks=pytest.mark.slow),
    ],
)
def test_the_room_held_for_a_run_is_enough_and_not_double(home, monkeypatch, model, changes):
    monkeypatch.setattr("pacviz.runs.training.execute._SECONDS_APART", 0)
    wanted, peaks = settings(model, **changes), []
    run = Store(home).create(wanted)

    def note(_):
        twice = (
            run.checkpoint_path.stat().st_size if run.checkpoint_path.exists() else 0
        )  # As it is replaced.
        peaks.append(on_disk(run.path) + twice)

    Queue(Store(home)).train_here(run, note, list)
    with pytest.raises(InputError, match="This needs"):
        Store(home / "small", "ada", Limits(max_disk=max(peaks) // MB)).create(wanted)
    assert isinstance(
        Store(home / "ample", "ada", Limits(max_disk=2 * max(peaks) // MB)).create(wanted), RunFolder
    )


def test_deleting_is_advised_only_to_one_whose_own_would_make_the_room(home):
    ada, bob = (Store(home, name, Limits(max_disk=12)) for name in ("ada", "bob"))
    taking(bob, 0.1)
    large = taking(ada, 11)
    with pytest.raises(InputError, match="Deleting yours would not free enough"):
        bob.submit(settings())
    with pytest.raises(InputError, match="Delete some of your"):
        ada.submit(settings())
    ada.delete(large)
    bob.submit(settings())


def test_data_that_another_visitor_needs_too_is_not_ones_own_to_free(home, csv_file):
    ada, bob = (Store(home, name, Limits(max_disk=2)) for name in ("ada", "bob"))
    data = load_data({"data": csv_file(["a", "b"], 70_000)})
    ada.data.offer(data)
    with pytest.raises(InputError, match="Delete some of your"):
        ada.submit(settings("vae"))
    bob.data.offer(data)
    with pytest.raises(InputError, match="would not free enough"):
        ada.submit(settings("vae"))


def test_room_that_is_held_for_others_is_worth_waiting_for(home):
    ada, bob = (Store(home, name, Limits(max_disk=5)) for name in ("ada", "bob"))
    waiting = ada.submit(settings())
    with pytest.raises(InputError, match="when the queue is empty"):
        bob.submit(settings())
    ada.stop(waiting)
    bob.submit(settings())
    with pytest.raises(InputError, match="when the queue is empty"):  # To go on, it needs its room again.
        ada.resume(waiting)


@pytest.mark.parametrize("limit", [{"max_runs": 2}, {"max_disk": 7}])
def test_a_sweep_that_could_never_fit_is_told_to_shrink(home, limit):
    design = make_design(
        "wgan", {"dataset": "ring", "n": "100", "steps": "4", "width": "128", "seed": "1,2,3"}
    )
    with pytest.raises(InputError, match="Ask for fewer") as refusal:
        Sweep.create(Store(home, "ada", Limits(**limit)), design)
    assert "Delet" not in str(refusal.value)
