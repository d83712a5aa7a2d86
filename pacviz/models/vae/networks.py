"""The VAE's encoder and decoder (section E of the VAE paper)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pacviz.models.nn.lipschitz import LipschitzNet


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


class MeanAndDeviation(NamedTuple):
    """An encoder's output. The names tell `certify_vae` that the second part is σ, and not ln σ²."""

    mu: Tensor
    sigma: Tensor


def mean_and_deviation(output: Tensor) -> MeanAndDeviation:
    """Split the encoder's output into (μ, σ), as `Autoencoder.encode` does."""
    mu, raw = output.chunk(2, dim=-1)
    return MeanAndDeviation(mu, raw.sigmoid())


def above_floor(output: Tensor, sigma1: float | Tensor) -> Tensor:
    """Turn a network's output into the decoder's deviation σ_θ(z), which is above the floor σ₁.

    Softplus is 1-Lipschitz, so K_σ still holds. A sharp softplus lets σ_θ come close to the floor.
    """
    return sigma1 + functional.softplus(output[..., 0], beta=10, threshold=40)


def kl_to_prior(mu: Tensor, log_sigma: Tensor) -> Tensor:
    """Return KL(N(μ, diag σ²) ‖ N(0, I)) for each row."""
    return ((mu.square() + torch.expm1(2 * log_sigma)) / 2 - log_sigma).sum(dim=1)
