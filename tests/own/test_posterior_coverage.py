"""Training a posterior and certifying it on the same rows, where the true distance is known."""

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from torch import nn

import pacviz
from pacviz.data.domain import Everywhere
from pacviz.distances.kernel.waves import Waves
from tests.own import gaussians
from tests.own.gaussians import far_from_the_data, gaussian_rows, sample, trained, true_w1


def test_a_line_that_was_trained_on_20000_rows_is_certified_on_them_below_03():
    rows = gaussian_rows(20_000)
    assert true_w1(far_from_the_data().generator(sample)) > 1
    generator = trained(rows, steps=800).generator(sample)
    found = pacviz.certify(rows, generator, scaling="none")
    print(found.upper, true_w1(generator))
    assert found.status == "certified" and found.upper.terms["kl"] > 0
    assert found.lower.total <= true_w1(generator) <= found.upper.total < 0.3


def true_kernel_distance(generator, fit):
    """The mean of each wave under a Gaussian is a value of its characteristic function."""
    waves = Waves.fitted(np.c_[fit, 0 * fit], Everywhere())  # The second coordinate would mark a gap.
    omega = waves.directions[0] / waves.bandwidth
    laws = (gaussians.MEAN, gaussians.DEVIATION), gaussians.drawn_gaussian(generator)
    real, drawn = (np.exp(1j * omega * mean - (omega * deviation) ** 2 / 2) for mean, deviation in laws)
    return np.sqrt(np.mean(np.abs(real - drawn) ** 2))


@pytest.mark.parametrize("trials", [6, pytest.param(90, marks=pytest.mark.slow)])
def test_both_intervals_hold_the_truth_when_everything_is_repeated(trials, coarse_measuring):
    delta, misses, proved_apart = 0.1, np.zeros(2), np.zeros(2)
    for seed in range(trials):
        rows, fit = np.split(gaussian_rows(1200, seed), [1000])
        # A short training stays far from the data, so that the lower ends are tested too.
        generator = trained(rows, steps=(25, 60, 150)[seed % 3], seed=seed).generator(sample)
        found = pacviz.certify(rows, generator, fit, delta, scaling="none")
        truths = true_w1(generator), true_kernel_distance(generator, fit)
        for at, (one, truth) in enumerate(zip((found, found.kernel), truths, strict=True)):
            assert one.status == "certified"
            misses[at] += not one.lower.total <= truth <= one.upper.total
            proved_apart[at] += one.lower.total > truth / 2
    print(f"Of {trials} trials: {misses=}, {proved_apart=}")
    assert misses.max() <= delta * trials and proved_apart.min() > 0


def near_a_centre(net, count):
    return net(torch.randint(net.num_embeddings, (count,))) + 0.01 * torch.randn(count, net.embedding_dim)


def memoriser(rows):
    """Train one centre for each row, with almost no weight on the KL."""
    centres = nn.Embedding.from_pretrained(torch.full(rows.shape, 0.5), freeze=False)
    posterior = pacviz.Posterior(centres, sigma0=0.3)
    optimiser = torch.optim.Adam(posterior.parameters(), lr=0.2, betas=(0.8, 0.9))
    for _ in range(60):
        optimiser.zero_grad()
        ((posterior(torch.arange(len(rows))) - rows).norm(dim=1).mean() + posterior.kl() / 1e6).backward()
        optimiser.step()
    return posterior.generator(near_a_centre)


@pytest.mark.parametrize("trials", [2, pytest.param(10, marks=pytest.mark.slow)])
def test_a_memoriser_misses_without_the_price_and_holds_with_it(trials, coarse_measuring):
    for seed in range(trials):
        torch.manual_seed(seed)
        rows, fresh = torch.rand(200, 12), torch.rand(5000, 12)
        generator = memoriser(rows)
        net = generator.module()
        # The distance to the nearest centre is 1-Lipschitz, so its gap is at most W₁.
        centres, samples = KDTree(net.weight.detach()), generator.sample(5000)
        least_truth = centres.query(fresh)[0].mean() - centres.query(samples)[0].mean()
        options = {"fit": torch.rand(100, 12), "scaling": "none", "domain": "0:1", "independent": True}
        paid = pacviz.certify(rows, generator, **options)
        unpaid = pacviz.certify(rows, lambda count, net=net: near_a_centre(net, count), **options)
        print(least_truth, unpaid.upper.total, unpaid.status, paid.upper.total, generator.log_density_ratio)
        assert unpaid.upper.total < least_truth
        # No two points of the cube are further apart than √12.
        assert paid.status == "certified" and paid.lower.total < least_truth < 12**0.5 < paid.upper.total
