import gc
import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from pacviz.explore.start import Start, make_explorer
from pacviz.explore.turns import Turns
from pacviz.explore.wire import Mailbox, Message
from pacviz.models.catalogue import make_settings
from pacviz.models.gan.explorer import GanExplorer
from pacviz.models.gan.family import distances_at_sigma0
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.runs.home.sources import splits_of


def start_of(model, **values):
    settings = make_settings(model, values)
    return Start.from_seed(settings, splits_of(settings))


def from_example(store, name):
    run = store.open(name)
    return make_explorer(Start.from_seed(run.recipe.settings, splits_of(run.settings)).with_weights_of(run))


def settle(explorer, **values):
    explorer.steer(values)
    while not explorer.settled:
        explorer.take_step()
    return explorer.measure().scalars


@torch.no_grad()
def objective(nets, rows, beta):
    """The β-VAE's, with torch's own distributions."""
    x, noise = torch.tensor(rows).float(), torch.Generator().manual_seed(0)
    mu, log_sigma = nets.encode(x)
    posterior = torch.distributions.Normal(mu, log_sigma.exp())
    kl = torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0, 1)).sum(dim=1)
    z = mu + posterior.stddev * torch.randn(mu.shape, generator=noise)
    return float(((x - nets.decoder(z)).square().sum(dim=1) + beta * kl).mean())


def test_a_vae_that_collapsed_comes_back_to_the_objective_of_a_fresh_run(store):
    explorer = from_example(store, "example-vae-circle")
    assert explorer.settled
    collapsed = settle(explorer, lam="n/100", k_encoder=0.25, k_decoder=0.25)
    assert collapsed["kl_sum"] / 4096 < 0.05 and collapsed["reconstruction"] > 1.4
    assert settle(explorer, lam="10*n", k_encoder=2, k_decoder=2)["k_decoder"] == pytest.approx(2, rel=1e-2)

    settings = make_settings("vae", {"dataset": "circle", "lam": "10*n"})
    fresh = make_trainer(splits := splits_of(settings), make_recipe(settings, splits))
    fresh.train()
    explored, trained = (objective(each.nets, splits.test, 0.1) for each in (explorer.trainer, fresh))
    assert explored == pytest.approx(trained, rel=0.05)


def test_only_a_move_that_changes_the_objective_trains_and_a_constant_is_eased_in(store):
    explorer = from_example(store, "example-vae-circle")
    explorer.steer({"delta": 0.2, "n": 500, "lam": "n"})
    assert explorer.settled  # λ = n, so β is what it was.
    explorer.steer({"k_decoder": 16})
    assert not explorer.settled and explorer.trainer.nets.decoder.scale == pytest.approx(2.2)
    explorer.steer({"k_decoder": 2, "lam": "500"})
    explorer.take_step()
    assert explorer.trainer.nets.decoder.scale == 2


def test_few_rows_cost_a_larger_u_as_in_a_run_and_leave_the_kl_a_row_as_it_is(store):
    explorer = from_example(store, "example-vae-circle")
    many, few = settle(explorer), settle(explorer, n=25, lam="n")
    assert few["real_transport"] > 1.3 * many["real_transport"]
    assert few["kl_sum"] == pytest.approx(many["kl_sum"], rel=0.1)
    assert settle(explorer, n=20_000) == many


def test_a_gan_starts_from_its_runs_prior_mean_and_a_wide_prior_blurs_it_at_once(store):
    run, explorer = store.open("example-wgan-ring"), from_example(store, "example-wgan-ring")
    stored, own = run.tensors(run.weights_path), explorer.trainer.weights()
    assert np.array_equal(own["generator.prior_mean"], stored["generator.prior_mean"])
    assert not own["generator.shift"].any() and stored["generator.shift"].any()
    assert not np.allclose(own["critic.vector"], stored["critic.vector"], atol=0.01)

    def blur():
        points = explorer.measure().arrays["other_draws"]
        centres = 3 * np.exp(2j * np.pi * np.arange(8) / 8)
        return np.median(np.abs((points @ [1, 1j])[:, None] - centres).min(axis=1))

    sharp = blur()
    explorer.steer({"sigma0": 0.1})
    assert blur() > 4 * sharp


@pytest.mark.parametrize(("model", "name"), [("wgan", "transport"), ("ebgan", "cell_distance")])
def test_a_distance_carried_to_another_sigma0_is_near_what_is_then_measured(store, model, name):
    explorer = from_example(store, f"example-{model}-ring")
    before = settle(explorer, sigma0=0.002)
    assert explorer.trainer.generator.prior_std == 0.002
    assert distances_at_sigma0(0.002, before)[name] == before[name]
    for sigma0 in (3e-6, 5e-4, 0.006, 0.02, 0.06):  # All between the stops.
        explorer.steer({"sigma0": sigma0})
        carried, after = distances_at_sigma0(sigma0, before), explorer.measure().scalars
        assert {name, f"test_{name}"} <= carried.keys()
        assert carried == pytest.approx({key: after[key] for key in carried}, rel=0.1)
    assert after[name] > 2 * before[name]


def test_nothing_is_carried_from_a_prior_that_learns_again(store):
    explorer = from_example(store, "example-ebgan-ring")
    assert "by_sigma0" in settle(explorer)
    explorer.steer({"margin": 1})
    explorer.take_step()
    assert "by_sigma0" not in explorer.measure().scalars


def test_a_setting_that_shapes_a_gans_prior_trains_the_prior_again(store):
    explorer = from_example(store, "example-ebgan-ring")
    explorer.steer({"sigma0": 0.01})
    assert explorer.trainer.stage.name == "posterior"
    explorer.steer({"margin": 1})
    assert explorer.trainer.stage.name == "prior"


@pytest.mark.parametrize(
    ("model", "values"),
    [
        ("vae", {"dataset": "circle", "variance": "learned"}),
        ("vae", {"dataset": "gaussian-manifold", "latent": 1, "depth": 1}),
        ("vae", {"dataset": "penguins", "latent": 9}),
        ("wgan", {"dataset": "uniform-manifold", "prior": "random"}),
        ("wgan", {"dataset": "ring", "critic": "exact"}),
        ("ebgan", {"dataset": "ring"}),
    ],
)
def test_wild_moves_to_the_ends_of_every_slider_leave_finite_numbers(model, values):
    explorer, rng = make_explorer(start_of(model, width=12, **values)), np.random.default_rng(0)
    settings = explorer.wanted.settings
    ends = {"lam": ["1", "2e6"], "n": [100, 400_000]} | {
        name: [stops[0], stops[-1]]
        for name in dict(settings)
        if settings.hint(name, "live") and settings.applies(name, dict(settings))
        if (stops := settings.hint(name, "stops"))
    }
    for _ in range(5):
        explorer.steer({name: pair[rng.integers(2)] for name, pair in ends.items()})
        for _ in range(15):
            explorer.take_step()
    scalars = explorer.measure().scalars
    curves = scalars.pop("by_sigma0", {}).get("distances", {})
    assert all(np.isfinite(value).all() for value in (*scalars.values(), *curves.values()))


def order(start, move=1, **values):
    return start.to_message() | Message({"values": values, "move": move})


def pictures(turns, count):
    news = []
    while turns.busy and len(news) < count:
        news += filter(None, [turns.take_turn()])
    return news


def test_seats_take_turns_and_one_that_is_paused_or_has_left_takes_none():
    turns, start = Turns(), start_of("wgan", dataset="grid", width=8)
    for seat in (1, 2, 3, 4):
        turns.obey(seat, order(start))
    assert {seat for seat, _ in pictures(turns, 4)} == {1, 2, 3, 4}
    turns.obey(1, Message({"paused": True}))
    turns.obey(2, Message({"left": True}))
    assert {seat for seat, _ in pictures(turns, 5)} == {3, 4}
    for seat in (3, 4):
        turns.obey(seat, Message({"paused": True}))
    assert not turns.busy
    turns.obey(1, Message({"paused": False}))
    assert turns.busy


@pytest.mark.parametrize(("slow_pictures", "moves"), [(1, False), (1, True), (3, True)])
def test_a_slow_picture_does_not_put_off_the_next(monkeypatch, slow_pictures, moves):
    turns, start = Turns(), start_of("wgan", dataset="grid", width=8)
    stalls, ticks, lost = [0.3] * slow_pictures, itertools.count(step=0.005), [0.0]
    measure = GanExplorer.measure

    def stalled(explorer):
        lost.extend(stalls[:1])
        del stalls[:1]
        return measure(explorer)

    clock = SimpleNamespace(perf_counter=lambda: next(ticks) + sum(lost), process_time=lambda: sum(lost))
    monkeypatch.setattr("pacviz.explore.turns.time", clock)
    monkeypatch.setattr(GanExplorer, "measure", stalled)
    turns.obey(1, order(start))
    pictures(turns, slow_pictures)
    if moves:
        turns.obey(1, Message({"values": {"lam": "50"}, "move": 2}))
    assert turns.take_turn()[1].about["move"] == 1 + moves


def test_the_last_picture_says_settled_however_often_turns_are_cut_short():
    turns, news = Turns(), []
    turns.obey(1, order(start_of("vae", dataset="circle", width=8)))
    while turns.busy:
        news += filter(None, [turns.take_turn(has_new_orders=lambda: True)])
    assert [message.about["settled"] for _, message in news] == [False] * (len(news) - 1) + [True]


def test_a_model_that_diverges_says_so_rests_and_starts_again_at_the_next_move():
    turns = Turns()
    turns.obey(1, order(start_of("vae", dataset="circle", width=8), lam="1e-60"))
    assert "Try a λ nearer to n" in pictures(turns, 99)[-1][1].about["fault"]
    assert not turns.busy
    turns.obey(1, Message({"values": {"lam": "n"}, "move": 2}))
    ((_, news),) = pictures(turns, 1)
    assert news.about["move"] == 2 and np.isfinite(news.arrays["generated"]).all()


@pytest.mark.parametrize(
    ("model", "values"), [("vae", {}), ("wgan", {}), ("wgan", {"generator": "mixture", "n": 300})]
)
def test_models_on_the_same_rows_share_what_depends_on_the_data_alone_and_measure_as_before(model, values):
    def measured(start, **moved):
        (explorer := make_explorer(start)).steer(moved)
        return explorer, explorer.measure().scalars

    start = start_of(model, dataset="ring", **values)
    alone = measured(start, lam="30")[1]
    gc.collect()
    first, _ = measured(start, lam="3000")
    second, shared = measured(Start.from_message(start.to_message()), lam="30")
    assert second.trainer.meter is first.trainer.meter and shared == alone

    other_rows = replace(start, rows=start.rows[::-1].copy())
    other_seed = start_of(model, dataset="ring", seed=1, **values).recipe
    for other in (measured(other_rows), measured(replace(start, recipe=other_seed)), measured(start, n=100)):
        assert other[1]["gaussian_transport"] != shared["gaussian_transport"]


def test_a_mailbox_keeps_a_seats_start_and_only_its_latest_position():
    box, start = Mailbox(), start_of("vae", dataset="circle")
    box.put(7, order(start))
    for move in range(1000):
        box.put(7, Message({"values": {"lam": move}, "move": move}))
    ((seat, message),) = box.take(wait=True).items()
    assert (seat, message.about["values"]) == (7, {"lam": 999})
    assert np.array_equal(Start.from_message(message).rows, start.rows)
    assert box.take(wait=False) == {}
