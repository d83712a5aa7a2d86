"""Repeating `certify_vae` on rows that are uniform on [0, 1], where each bounded quantity is an integral."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy.special import ndtr
from torch.distributions import Normal

import pacviz
from pacviz.util.arrays import random_stream
from tests.own.layers import Forward

N, DELTA = 200, 0.2
GRID = (np.arange(500) + 0.5) / 500
ON_THE_LOSS = ("vae-4.3", "held-out", "held-out-measured", "vae-matched")


def true_values(mean, sigma, w, rows):
    """The quantity of each bound, if q(z|x) = N(mean(x), σ²), and g(z) is 1/2 + wz clipped to [0, 1]."""

    def decoded_cdfs(mu, sigma):
        return ndtr((GRID - 0.5 - w * np.asarray(mu)) / (w * sigma))

    # On a line, W₁ is the area between two distribution functions, and a loss is W₁ from one point.
    x = GRID[:, None]
    loss = np.abs(decoded_cdfs(mean(torch.from_numpy(x)), sigma) - (np.sign(GRID - x) + 1) / 2).mean()
    regenerated = decoded_cdfs(mean(torch.from_numpy(rows)), sigma).mean(axis=0)
    return {
        **dict.fromkeys(ON_THE_LOSS, loss),
        "vae-5.1": np.abs(regenerated - GRID).mean(),
        **dict.fromkeys(("vae-5.2", "transport"), np.abs(decoded_cdfs(0, 1) - GRID).mean()),
    }


def repeat(trials, make_mean, sigma, w, monkeypatch):
    """Yield each certified bound with its true value, on fresh rows and fresh codes in each trial."""
    for seed in range(trials):
        monkeypatch.setattr(
            "pacviz.models.own.vae.random_stream", lambda _, stream, seed=seed: random_stream(seed, stream)
        )
        rows, fit = np.random.default_rng(seed).uniform(size=(2, N, 1))
        mean = make_mean(torch.from_numpy(rows))
        encoder = Forward(lambda x, mean=mean: Normal(mean(x), sigma))
        decoder = Forward(lambda z: 0.5 + w * z)
        found = pacviz.certify_vae(encoder, decoder, rows, fit, "n/4", DELTA, domain=(0, 1), independent=True)
        truths = true_values(mean, sigma, w, rows)
        assert {name for name, one in found.items() if one.status == "certified"} == truths.keys()
        yield from ((found[name], truth) for name, truth in truths.items())


def misses_the_truth(bound, truth):
    """The truth is that of the clipped decoder, so the term `outside` must not be needed."""
    return bound.total - bound.terms.get("outside", 0) < float(truth)


@pytest.mark.parametrize("trials", [20, pytest.param(400, marks=pytest.mark.slow)])
def test_every_certified_bound_holds_and_the_mean_loss_alone_does_not(trials, monkeypatch):
    misses = Counter()
    for bound, truth in repeat(trials, lambda rows: lambda x: (x - 0.5) / 2, 1.0, 0.15, monkeypatch):
        assert not bound.vacuous
        misses[bound.id] += misses_the_truth(bound, truth)
        misses["mean loss"] += bound.id == "held-out" and bound.terms["empirical"] < float(truth)
    print(f"Of {trials} trials: {dict(misses)}")
    assert misses.pop("mean loss") > DELTA * trials >= max(misses.values())


@pytest.mark.parametrize("trials", [3, pytest.param(40, marks=pytest.mark.slow)])
def test_an_encoder_that_memorised_the_rows_breaks_only_the_bounds_that_forbid_it(trials, monkeypatch):
    def right_only_at(rows):
        return lambda x: (x - 0.5) * (1 - 1e5 * (x - rows.T).abs().amin(dim=1, keepdim=True)).relu()

    for bound, truth in repeat(trials, right_only_at, 0.02, 1.0, monkeypatch):
        assert misses_the_truth(bound, truth) == bound.id.startswith("held-out"), bound.id
