"""A diagonal Gaussian over an array of weights."""

import math

import torch
from torch import Tensor, nn


class GaussianWeights(nn.Module):
    """The prior π = N(m₀, σ₀²I) and the posterior ρ = N(m₀ + σ₀u, σ₀² diag e²ˢ).

    ρ is stored relative to π, so its KL is exact and one learning rate serves every σ₀.
    """

    def __init__(self, prior_mean: Tensor, prior_std: float) -> None:
        super().__init__()
        self.prior_std = prior_std
        self.prior_mean = nn.Parameter(prior_mean)
        self.shift = nn.Parameter(torch.zeros_like(prior_mean))  # u
        self.log_ratio = nn.Parameter(torch.zeros_like(prior_mean))  # s

    def draw(self, noise: Tensor) -> Tensor:
        """Turn standard normal noise into weights drawn from ρ, with the noise's precision and device."""
        mean, shift, log_ratio = (part.to(noise.device).to(noise.dtype) for part in self.parameters())
        return mean.detach() + self.prior_std * (shift + log_ratio.exp() * noise)

    def kl(self) -> Tensor:
        """Return KL(ρ‖π) = ½ Σ (u² + e²ˢ − 1 − 2s) as a tensor that training can differentiate."""
        return gaussian_kl(self.shift, self.log_ratio)

    def kl_of_each(self) -> Tensor:
        """Return what each weight adds to the KL."""
        return _twice_the_kl_of_each(self.shift, self.log_ratio).detach() / 2

    def means_and_deviations(self) -> tuple[Tensor, Tensor]:
        """Return the mean and the standard deviation of each weight under ρ."""
        mean, shift, log_ratio = (part.detach() for part in self.parameters())
        return mean + self.prior_std * shift, self.prior_std * log_ratio.exp()

    @torch.no_grad()
    def change_prior_std(self, prior_std: float) -> None:
        """Give π a new standard deviation σ₀, and leave ρ the same distribution."""
        self.shift.mul_(self.prior_std / prior_std)
        self.log_ratio.add_(math.log(self.prior_std / prior_std))
        self.prior_std = prior_std

    def summary(self) -> dict[str, float]:
        """Return the number of weights and Σ (u² + e²ˢ), from which the KL follows at any other σ₀."""
        shift, log_ratio = self._in_float64()
        return {"count": shift.numel(), "squares": float((shift.square() + (2 * log_ratio).exp()).sum())}

    def exact_kl(self) -> float:
        """Return KL(ρ‖π), computed in float64 for a bound."""
        return float(gaussian_kl(*self._in_float64()))

    def log_density_ratio(self, noise: Tensor) -> float:
        """Return ln (dρ/dπ) at the weights `draw(noise)`.

        It is computed from u, s and the noise, since a small σ₀ is lost in the rounding of float32 weights.
        """
        return gaussian_log_density_ratio(*self._in_float64(), noise)

    def _in_float64(self) -> tuple[Tensor, Tensor]:
        return self.shift.detach().cpu().double(), self.log_ratio.detach().cpu().double()


def gaussian_kl(shift: Tensor, log_ratio: Tensor) -> Tensor:
    """Return KL(ρ‖π) for the posterior with u = `shift` and s = `log_ratio`."""
    return _twice_the_kl_of_each(shift, log_ratio).sum() / 2


def gaussian_log_density_ratio(shift: Tensor, log_ratio: Tensor, noise: Tensor) -> float:
    """Return ln (dρ/dπ) at the weights m₀ + σ₀(u + eˢ·noise)."""
    in_prior_units = shift + log_ratio.exp() * noise
    return float(((in_prior_units.square() - noise.square()) / 2 - log_ratio).sum())


def _twice_the_kl_of_each(shift: Tensor, log_ratio: Tensor) -> Tensor:
    return shift.square() + torch.expm1(2 * log_ratio) - 2 * log_ratio
