"""The measurements of a VAE that its theorems read.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from pacviz.bounds.catalogue.measured import loss_room
from pacviz.bounds.formulas.moments import summarise
from pacviz.data.splits import Space, Splits
from pacviz.distances.rows import each, repeated
from pacviz.models.measuring import to_points
from pacviz.models.vae.networks import Autoencoder, kl_to_prior
from pacviz.util.arrays import Floats

ESTIMATE_ROWS = 512
_CHUNK = 1024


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


class Evaluator(ABC):
    """Measures any VAE as the bounds see it, with its outputs projected onto the domain.

    A `final` evaluator works in float64 and reads all rows. Any other gives quick estimates from a few rows.
    """

    def __init__(self, latent: int, space: Space, rng: np.random.Generator, final: bool) -> None:
        self.latent, self.space, self.rng, self.final = latent, space, rng, final

    @abstractmethod
    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return (μ, ln σ) for each point."""

    @abstractmethod
    def decode(self, z: Tensor) -> Tensor:
        """Return the decoder's output for each code, before it is projected onto the domain."""

    def on_certificate_rows(
        self, splits: Splits, certificate: Floats, seen: Reconstruction, generated: Floats
    ) -> Evaluation:
        """Measure the theorems' inputs, other than U, on the points `certificate` and their `seen` codes."""
        table_rows = 1200 if self.final else 128
        loss = np.linalg.norm(certificate - seen.points, axis=1)
        fit = self.space.points(splits.fit[:table_rows])
        numbers = {
            "reconstruction": loss.mean(),  # R̂
            "kl_sum": len(splits.certificate) * kl_to_prior(seen.mu, seen.log_sigma).mean(),
            # G, the mean in Lemma D.2. The term of this name is K_θ·G.
            "latent_gap": torch.cat([seen.mu, seen.log_sigma.exp() - 1], dim=1).norm(dim=1).mean(),
            "mean_distance": cdist(certificate[:table_rows], fit).mean(),  # D
        }
        shortfall = loss_shortfall(cdist(generated[:table_rows], certificate[:table_rows]))
        scalars = {name: float(value) for name, value in numbers.items()} | {"loss_shortfall": shortfall}
        return Evaluation(scalars, loss, generated[: len(certificate)])

    def loss_spreads(self, fit: Floats, losses: Floats) -> dict[str, Any]:
        """Measure the mean loss on the fit rows, and how their losses and the certificate rows' `losses`
        spread around that mean.
        """
        on_fit = self.losses(repeated(fit, len(losses)))
        centre = float(on_fit.mean())
        room = loss_room(self.space.domain.diameter or math.inf, centre)
        spreads = {"losses": summarise(losses - centre, room), "fit_losses": summarise(on_fit - centre, room)}
        return {"fit_reconstruction": centre, **spreads}

    def losses(self, rows: Floats) -> Floats:
        """Return each row's reconstruction loss, at one code z drawn for it."""
        return each(lambda x: np.linalg.norm(x - self.reconstruct(x).points, axis=1), rows, self.space.domain)

    @torch.no_grad()
    def reconstruct(self, rows: Floats) -> Reconstruction:
        codes = [self.encode(x) for x in self._tensor(rows).split(_CHUNK)]
        mu, log_sigma = (torch.cat(parts) for parts in zip(*codes, strict=True))
        z = mu + log_sigma.exp() * self.normal(len(rows))
        return Reconstruction(mu, log_sigma, z, self._points_of(z))

    @torch.no_grad()
    def generate(self, count: int) -> Floats:
        return self._points_of(self.normal(count))

    def normal(self, count: int) -> Tensor:
        """Draw `count` codes from the prior."""
        return self._tensor(self.rng.standard_normal((count, self.latent)))

    def _tensor(self, rows: Floats) -> Tensor:
        return torch.from_numpy(rows)

    def _points_of(self, z: Tensor) -> Floats:
        return to_points(torch.cat([self.decode(chunk) for chunk in z.split(_CHUNK)]), self.space)


class VaeEvaluator(Evaluator):
    """Measures the networks of a pacviz VAE."""

    def __init__(
        self, nets: Autoencoder, space: Space, rng: np.random.Generator, final: bool = False
    ) -> None:
        super().__init__(nets.latent, space, rng, final)
        self.nets = copy.deepcopy(nets).cpu().double() if final else nets

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.nets.encode(x)

    def decode(self, z: Tensor) -> Tensor:
        output: Tensor = self.nets.decoder(z)
        return output

    @torch.no_grad()
    def measure(self, splits: Splits) -> tuple[Evaluation, dict[str, tuple[Floats, Floats]]]:
        """Measure the inputs of the VAE's theorems, and name the pairs of samples that are left to match.

        A name that starts with "test_" is measured on the test split, and enters no bound.
        """
        final, points = self.final, self.space.points
        rows = None if final else ESTIMATE_ROWS
        certificate, test = points(splits.certificate[:rows]), points(splits.test[:rows])
        seen, unseen = self.reconstruct(certificate), self.reconstruct(test)
        test_loss = np.linalg.norm(test - unseen.points, axis=1)
        generated = self.generate(max(len(certificate), len(test)))
        # A regenerated point picks its certificate row at random; there may be fewer of those than test rows.
        regenerated = (
            self.reconstruct(self.rng.choice(certificate, len(test))).points if final else seen.points
        )

        found = self.on_certificate_rows(splits, certificate, seen, generated)
        more: dict[str, Any] = {
            "k_encoder": self.nets.encoder.certified_constant(),
            "k_decoder": self.nets.decoder.certified_constant(),
            "test_reconstruction": test_loss.mean(),
        }
        if self.nets.deviation:
            more["k_sigma"] = self.nets.deviation.certified_constant()
            for name, losses, z in (("scaled", found.losses, seen.z), ("test_scaled", test_loss, unseen.z)):
                more[f"{name}_reconstruction"] = (
                    losses / self.nets.decoder_deviation(z).cpu().numpy()
                ).mean()
        found.scalars.update({name: float(value) for name, value in more.items()})
        return found, {
            "transport": (certificate, generated),
            "test_transport": (test, generated),
            "test_regeneration": (test[: len(regenerated)], regenerated),
        }

    def _tensor(self, rows: Floats) -> Tensor:
        return torch.from_numpy(rows).to(self.nets.encoder.vector)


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
