"""A posterior around one linear layer. Its generators are Gaussians, whose distances have closed forms."""

import numpy as np
import torch
from scipy import stats
from torch import nn

import pacviz

MEAN, DEVIATION = 2.0, 1.5


def gaussian_rows(count, seed=0):
    return np.random.default_rng(seed).normal(MEAN, DEVIATION, (count, 1))


def sample(net, count):
    return net(torch.randn(count, 1))


def far_from_the_data():
    """Return a posterior whose prior is around N(−1, 3²).

    The slope starts far from 0, where training can stall because its two signs give the same generator.
    """
    line = nn.Linear(1, 1)
    nn.init.constant_(line.weight, 3)
    nn.init.constant_(line.bias, -1)
    return pacviz.Posterior(line, sigma0=0.5)


def trained(rows, steps=150, posterior=None, seed=0):
    """Train by the bound. On a line, sorting two samples gives their W₁."""
    torch.manual_seed(seed)
    posterior, rows = posterior or far_from_the_data(), torch.tensor(rows, dtype=torch.float32)
    optimiser = torch.optim.Adam(posterior.parameters(), lr=0.1, betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, steps)
    for _ in range(steps):
        batch = rows[torch.randint(len(rows), (512,))]
        gaps = posterior(torch.randn(512, 1)).sort(dim=0).values - batch.sort(dim=0).values
        optimiser.zero_grad()
        (gaps.abs().mean() + posterior.kl() / (len(rows) / 4)).backward()
        optimiser.step()
        schedule.step()
    return posterior


def drawn_gaussian(generator):
    net = generator.module()
    return net.bias.item(), abs(net.weight.item())


def true_w1(generator):
    """The quantile functions differ by a + b·z, whose mean absolute value is that of a folded normal."""
    mean, deviation = drawn_gaussian(generator)
    apart, wider = abs(mean - MEAN), abs(deviation - DEVIATION)
    return stats.foldnorm(apart / wider, scale=wider).mean()
