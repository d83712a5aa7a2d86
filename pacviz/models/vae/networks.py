"""The VAE's encoder and decoder (section E of the VAE paper), and the measurements taken of them.

The *certificate rows* are the real rows on which bounds are computed.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn
from torch.nn import functional

from pacviz.data.splits import Space, Splits
from pacviz.distances.rows import each
from pacviz.models.measuring import to_points
from pacviz.models.nn.lipschitz import LipschitzNet
from pacviz.util.arrays import Floats
from pacviz.util.threads import side_by_side

ESTIMATE_ROWS = 512
_CHUNK = 1024


class Autoencoder(nn.Module):
    """The encoder of q_φ(z|x) = N(μ(x), diag σ²(x)), and the decoder g_θ(z).

    With `deviation_hidden`, a third network gives the decoder's deviation σ_θ(z) of Proposition F.1.
    Each network's Lipschitz constant is its `scale`.
    """

    sigma1 = 0.0  # The floor of σ_θ.

    def __init__(
        self,
        dimension: int,
        latent: int,
        hidden: Sequence[int],
        deviation_hidden: Sequence[int] = (),
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__()
        self.latent = latent
        self.encoder = LipschitzNet([dimension, *hidden, 2 * latent], generator=generator)
        self.decoder = LipschitzNet([latent, *hidden, dimension], generator=generator)
        sizes = [latent, *deviation_hidden, 1]
        self.deviation = LipschitzNet(sizes, generator=generator) if deviation_hidden else None

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return (μ, ln σ).

        σ is a sigmoid of the scaled output, so σ ≤ 1 and x ↦ (μ, σ) keeps the Lipschitz constant.
        """
        mu, raw = self.encoder(x).chunk(2, dim=1)
        return mu, functional.logsigmoid(raw)

    def decoder_deviation(self, z: Tensor) -> Tensor:
        assert self.deviation is not None
        return above_floor(self.deviation(z), self.sigma1)


def mean_and_deviation(output: Tensor) -> tuple[Tensor, Tensor]:
    """Split the encoder's output into (μ, σ), as `Autoencoder.encode` does."""
    mu, raw = output.chunk(2, dim=-1)
    return mu, raw.sigmoid()


def above_floor(output: Tensor, sigma1: float | Tensor) -> Tensor:
    """Turn a network's output into the decoder's deviation σ_θ(z), which is above the floor σ₁.

    Softplus is 1-Lipschitz, so K_σ still holds. A sharp softplus lets σ_θ come close to the floor.
    """
    return sigma1 + functional.softplus(output[..., 0], beta=10, threshold=40)


def kl_to_prior(mu: Tensor, log_sigma: Tensor) -> Tensor:
    """Return KL(N(μ, diag σ²) ‖ N(0, I)) for each row."""
    return ((mu.square() + torch.expm1(2 * log_sigma)) / 2 - log_sigma).sum(dim=1)


class Reconstruction(NamedTuple):
    """Each row's posterior, one code z drawn from the posterior, and the point that z decodes to."""

    mu: Tensor
    log_sigma: Tensor
    z: Tensor
    points: Floats


class Evaluation(NamedTuple):
    """A VAE's measurements, the loss of each certificate row, and a sample of generated points."""

    scalars: dict[str, Any]
    losses: Floats
    generated: Floats


class VaeEvaluator:
    """Measures a VAE as the bounds see it, with its outputs projected onto the domain.

    A `final` evaluator works in float64 and reads all rows. Any other gives quick estimates from a few rows.
    """

    def __init__(
        self, nets: Autoencoder, space: Space, rng: np.random.Generator, final: bool = False
    ) -> None:
        self.nets = copy.deepcopy(nets).cpu().double() if final else nets
        self.space, self.rng, self.final = space, rng, final

    @torch.no_grad()
    def measure(self, splits: Splits, distance: Callable[[Floats, Floats, bool], float]) -> Evaluation:
        """Measure the inputs of the VAE's theorems, using `distance` for the matching cost U.

        A name that starts with "test_" is measured on the test split, and enters no bound.
        """
        final, points = self.final, self.space.points
        rows, table_rows = (None, 1200) if final else (ESTIMATE_ROWS, 128)
        certificate, test = points(splits.certificate[:rows]), points(splits.test[:rows])
        seen, unseen = self.reconstruct(certificate), self.reconstruct(test)
        loss = np.linalg.norm(certificate - seen.points, axis=1)
        test_loss = np.linalg.norm(test - unseen.points, axis=1)
        generated = self.generate(max(len(certificate), len(test)))
        # A regenerated point picks its certificate row at random; there may be fewer of those than test rows.
        regenerated = (
            self.reconstruct(self.rng.choice(certificate, len(test))).points if final else seen.points
        )

        scalars: dict[str, Any] = {
            "reconstruction": loss.mean(),  # R̂
            "kl_sum": len(splits.certificate) * kl_to_prior(seen.mu, seen.log_sigma).mean(),
            # G, the mean in Lemma D.2. The term of this name is K_θ·G.
            "latent_gap": torch.cat([seen.mu, seen.log_sigma.exp() - 1], dim=1).norm(dim=1).mean(),
            "k_encoder": self.nets.encoder.certified_constant(),
            "k_decoder": self.nets.decoder.certified_constant(),
            "mean_distance": cdist(certificate[:table_rows], points(splits.fit[:table_rows])).mean(),  # D
            "test_reconstruction": test_loss.mean(),
        }
        matchings = [
            lambda: {"transport": distance(certificate, generated, final)},
            lambda: {"test_transport": distance(test, generated, final)},
            lambda: {"test_regeneration": distance(test[: len(regenerated)], regenerated, final)},
        ]
        scalars |= side_by_side(matchings, generated.size)
        if self.nets.deviation:
            scalars["k_sigma"] = self.nets.deviation.certified_constant()
            for name, losses, z in (("scaled", loss, seen.z), ("test_scaled", test_loss, unseen.z)):
                scalars[f"{name}_reconstruction"] = (
                    losses / self.nets.decoder_deviation(z).cpu().numpy()
                ).mean()
        shortfall = loss_shortfall(cdist(generated[:table_rows], certificate[:table_rows]))
        scalars = {name: float(value) for name, value in scalars.items()} | {"loss_shortfall": shortfall}
        return Evaluation(scalars, loss, generated[: len(certificate)])

    def losses(self, rows: Floats) -> Floats:
        """Return each row's reconstruction loss, at one code z drawn for it."""
        return each(lambda x: np.linalg.norm(x - self.reconstruct(x).points, axis=1), rows, self.space.domain)

    @torch.no_grad()
    def reconstruct(self, rows: Floats) -> Reconstruction:
        codes = [self.nets.encode(x) for x in self._tensor(rows).split(_CHUNK)]
        mu, log_sigma = (torch.cat(parts) for parts in zip(*codes, strict=True))
        z = mu + log_sigma.exp() * self._normal(len(rows))
        return Reconstruction(mu, log_sigma, z, self._decode(z))

    @torch.no_grad()
    def generate(self, count: int) -> Floats:
        return self._decode(self._normal(count))

    def _tensor(self, rows: Floats) -> Tensor:
        return torch.from_numpy(rows).to(self.nets.encoder.vector)

    def _normal(self, count: int) -> Tensor:
        return self._tensor(self.rng.standard_normal((count, self.nets.latent)))

    def _decode(self, z: Tensor) -> Floats:
        return to_points(torch.cat([self.nets.decoder(chunk) for chunk in z.split(_CHUNK)]), self.space)


def loss_shortfall(losses: Floats, bins: int = 48) -> list[list[float]]:
    """Return a histogram of how far each loss lies below its row's mean, as (value, weight) pairs.

    `losses` has a row for each code z and a column for each point x, so the values are E ℓ(z, x′) − ℓ(z, x).
    Theorem 4.2's exponential moment can be computed from the histogram at any λ. Each bin's value is the mean
    of its entries, so the histogram's mean is still zero.
    """
    shortfall = (losses.mean(axis=1, keepdims=True) - losses).ravel()
    place = ((shortfall - shortfall.min()) * ((bins - 1e-6) / (np.ptp(shortfall) or 1))).astype(np.intp)
    counts, sums = np.bincount(place), np.bincount(place, weights=shortfall)
    return [[float(s / c), float(c / len(shortfall))] for s, c in zip(sums, counts, strict=True) if c]
