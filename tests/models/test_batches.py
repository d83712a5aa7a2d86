"""Even batches keep the objective and lower its noise."""

import numpy as np
import pytest
import torch
from scipy import stats

from pacviz.models.batches import even_normal, even_picks, neighbours_together


@pytest.mark.parametrize(("rows", "size"), [(10, 4), (7, 16), (1, 3), (64, 64)])
def test_every_row_is_picked_equally_often(rows, size):
    noise = torch.Generator().manual_seed(0)
    picks = torch.cat([even_picks(rows, size, noise) for _ in range(3000)])
    assert np.bincount(picks, minlength=rows) / len(picks) == pytest.approx(np.full(rows, 1 / rows), rel=0.06)


def test_a_batch_gives_each_cluster_its_share():
    rng, noise = np.random.default_rng(0), torch.Generator().manual_seed(0)
    cluster = rng.choice(4, 5000, p=[0.1, 0.2, 0.3, 0.4])
    order = neighbours_together(10 * np.eye(4)[cluster] + rng.normal(size=(5000, 4)) / 10)
    assert sorted(order.tolist()) == list(range(5000))
    counts = [np.bincount(cluster[order[even_picks(5000, 200, noise)]]) for _ in range(50)]
    # Independent draws would be off by about 6.
    assert np.abs(np.array(counts) - np.bincount(cluster) / 25).max() < 3


def test_each_latent_is_standard_normal_and_a_batchs_mean_is_steadier_than_by_chance():
    noise = torch.Generator().manual_seed(0)
    batches = torch.stack([even_normal(64, 3, noise) for _ in range(1000)]).numpy()
    for place in (0, 17, 63):
        assert stats.kstest(batches[:, place].ravel(), "norm").pvalue > 1e-3
        assert np.cov(batches[:, place].T) == pytest.approx(np.eye(3), abs=0.15)
    assert batches.mean(axis=1).std() < 0.3 / np.sqrt(64)
