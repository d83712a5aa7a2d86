import numpy as np
import pytest

import pacviz
from pacviz.models.catalogue import make_settings
from pacviz.models.gan.wgan import Wgan
from pacviz.runs import report
from pacviz.runs.scheduling import foreground

pytestmark = pytest.mark.usefixtures("coarse_measuring")


def measurements(run):
    return [frame.measured for frame in run.frames()]


def test_a_finished_run_has_its_planned_frames_and_only_the_last_is_final(small_run):
    run = small_run()
    frames = run.frames()
    assert tuple(frame.step for frame in frames) == run.plan.frame_steps
    assert [frame.final for frame in frames] == [False] * (len(frames) - 1) + [True]
    assert run.progress().state == "finished"


def test_the_same_seed_gives_the_same_run_and_another_does_not(small_run):
    first = measurements(small_run(steps=2))
    assert first == measurements(small_run(steps=2))
    assert first != measurements(small_run(steps=2, seed=1))


def test_a_cached_prior_spares_its_training_and_changes_nothing(small_run, home, monkeypatch):
    fresh = small_run("wgan", dataset="penguins", n=100, sigma0=0.01, k_critic=2)
    for path in (home / "priors").iterdir():
        path.unlink()
    small_run("wgan", dataset="penguins", n=80, sigma0=1e-5, lam=7)

    trained, take_step = [], Wgan.take_step
    monkeypatch.setattr(Wgan, "take_step", lambda self: (trained.append(self.step), take_step(self)))
    cached = small_run("wgan", dataset="penguins", n=100, sigma0=0.01, k_critic=2)
    assert len(trained) == cached.recipe.stages[-1].steps
    assert measurements(cached) == measurements(fresh)


def test_a_stopped_run_is_certified_at_its_next_frame_and_pays_for_it(store):
    run = store.create(make_settings("wgan", {"dataset": "ring", "n": 300, "steps": 30}))
    foreground.train(store, run, on_frame=lambda frame: frame.index == 2 and run.request_stop())
    assert (run.progress().state, len(run.frames())) == ("stopped", 4)
    bound = pacviz.open_run(run.id).bound("gan-3.1-ii")
    looks = 2 * len(run.plan.lam_grid) * len(run.plan.frame_steps)
    assert bound.status == "certified"
    assert bound.terms["allowance"] == pytest.approx(np.log(looks) / run.plan.lam)


@pytest.mark.parametrize("model", ["vae", "wgan"])
@pytest.mark.filterwarnings("ignore:Run .* failed")
def test_a_run_that_diverges_fails_with_advice_and_no_bound(small_run, model):
    run = small_run(model, lam="1e-60", steps=12)
    summary = report.summary(run)
    assert (summary["state"], summary["bounds"]) == ("failed", {})
    assert "Diverged" in summary["error"]
    assert "Try a" in summary["error"]
    with pytest.raises(pacviz.InputError, match="no final model"):
        pacviz.open_run(run.id).sample(5)


@pytest.mark.parametrize("model", ["vae", "wgan"])
@pytest.mark.parametrize("columns", [["a"], list("abcde")])
def test_a_file_trains_and_samples_in_its_own_units_after_it_is_gone(
    small_run, store, csv_file, model, columns
):
    path = csv_file(columns)
    folder = small_run(model, data=path, n=None)
    path.unlink()
    points = pacviz.open_run(folder.id).sample(300)
    assert list(points.columns) == columns
    assert np.abs(points.to_numpy() - 1000 * np.arange(1, len(columns) + 1)).max() < 50
    assert len(store.splits(folder).certificate) == folder.plan.n == 90


def test_a_run_retrained_at_a_lam_picked_by_looking_pays_for_the_grid(small_run, store):
    first = small_run(steps=2, lam=123)  # No round value, so it makes the grid one longer.
    again = store.retrain(first, first.plan.lam_grid[3], delta=0.01)
    assert again.settings.delta == 0.01
    assert again.plan.lam == first.plan.lam_grid[3]
    assert again.plan.candidates == len(first.plan.lam_grid)
