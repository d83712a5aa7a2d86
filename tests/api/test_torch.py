"""The API among a caller's own torch code."""

import copy
import random
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

import pacviz

pytestmark = pytest.mark.usefixtures("coarse_measuring")


@contextmanager
def setting(read, write, value):
    before = read()
    write(value)
    try:
        yield
    finally:
        write(before)


STATES = {
    "no_grad and the rest": [
        torch.no_grad,
        partial(torch.autocast, "cpu"),
        partial(setting, torch.get_default_dtype, torch.set_default_dtype, torch.float64),
        partial(setting, torch.get_num_threads, torch.set_num_threads, 2),
        partial(setting, torch.get_float32_matmul_precision, torch.set_float32_matmul_precision, "medium"),
        partial(setting, torch.is_anomaly_enabled, torch.set_anomaly_enabled, True),
        partial(np.errstate, all="raise"),
    ],
    "inference on another device": [torch.inference_mode, partial(torch.device, "meta")],
}


def state():
    return (
        torch.is_grad_enabled(),
        torch.is_inference_mode_enabled(),
        torch.is_autocast_enabled("cpu"),
        torch.is_anomaly_enabled(),
        torch.get_default_dtype(),
        torch.get_default_device(),
        torch.get_num_threads(),
        torch.get_float32_matmul_precision(),
        torch.get_rng_state().tolist(),
        np.random.get_state()[1].tolist(),
        np.geterr(),
        random.getstate(),
    )


@pytest.mark.parametrize("model", ["vae", "wgan", "ebgan"])
def test_the_callers_state_changes_no_number_and_is_left_as_it_was(model, tmp_path, monkeypatch):
    def outcome(name):
        monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / name))  # So that no prior is reused.
        before = state()
        run = pacviz.train(model, dataset="penguins", steps=2, width=8)
        weights = [each.tolist() for module in run.modules().values() for each in module.parameters()]
        found = run.state, run.summary()["bounds"], run.sample(5).to_numpy().tolist(), weights
        assert state() == before, name
        return found

    plain = outcome("plain")
    assert plain[0] == "finished"
    for name, contexts in STATES.items():
        with ExitStack() as entered:
            for context in contexts:
                entered.enter_context(context())
            assert outcome(name) == plain, name


@pytest.mark.parametrize(
    "wanted",
    [
        "example-vae-circle",
        "example-wgan-ring",
        "example-wgan-fashion-mnist",
        {"model": "vae", "dataset": "penguins", "variance": "learned"},
        {"model": "wgan", "dataset": "uniform-manifold", "n": 50},
        {"model": "ebgan", "dataset": "penguins", "energy": "plain"},
    ],
    ids=str,
)
def test_the_modules_make_the_runs_samples_and_an_optimiser_can_train_them(wanted):
    run = pacviz.open_run(wanted) if isinstance(wanted, str) else pacviz.train(**wanted, steps=4)
    modules, noise = run.modules(), torch.Generator().manual_seed(0)
    maker = copy.deepcopy(modules.get("decoder") or modules["generator"])
    made, sampled = maker(torch.randn(1500, maker.latent, generator=noise)), run.sample(1500).to_numpy()
    for direction in np.random.default_rng(0).normal(size=(3, made.shape[1])) / (sampled.std(0) + 0.01):
        assert ks_2samp(made.detach().numpy() @ direction, sampled @ direction).pvalue > 1e-4

    before = run.sample(5)
    made.square().mean().backward()
    assert all(each.grad is not None for each in maker.parameters())
    torch.optim.SGD(maker.parameters(), 0.1).step()
    assert not torch.equal(*(next(each.parameters()) for each in (maker, *list(modules.values())[:1])))
    assert run.sample(5).equals(before)
    if "critic" in modules:
        assert len(modules["critic"](made)) == len(made)


def test_the_encoder_and_the_decoder_give_the_certificates_loss_on_new_rows():
    run, rng = pacviz.open_run("example-vae-circle"), np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 20_000)
    rows = torch.tensor(rng.normal(1.5 * np.c_[np.cos(angles), np.sin(angles)], 0.1), dtype=torch.float32)
    modules = run.modules()
    mu, sigma = modules["encoder"](rows)
    codes = mu + sigma * torch.tensor(rng.normal(size=mu.shape), dtype=torch.float32)
    loss = (modules["decoder"](codes) - rows).norm(dim=1).mean().item()
    assert loss == pytest.approx(run.bound("held-out").terms["empirical"], rel=0.03)
