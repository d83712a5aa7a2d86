"""The WGAN whose generator is a mixture of K Gaussians, trained by the bound of Theorem 3.1.

The mixture has so few parameters that its posterior can afford to move all of them. So its prior needs no
training, and the posterior trains on the *certificate rows*, the very rows on which the bound is computed.
`mixture_prior.py` describes the generator and its prior.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.data.splits import Space
from pacviz.distances.rows import Rows
from pacviz.distances.wasserstein.transport import exact_matching, matching_cost
from pacviz.models.catalogue import WganSettings
from pacviz.models.gan.mixture_prior import MixturePrior
from pacviz.models.measuring import (
    SHOWN_IMAGES,
    Measurement,
    Pictures,
    sample_distance,
    shown_count,
    with_nearest_images,
)
from pacviz.models.modules import with_output_in_own_units
from pacviz.models.nn.adam import Adam
from pacviz.models.nn.gaussian import GaussianWeights
from pacviz.models.recipe import Recipe
from pacviz.models.settings import Stage
from pacviz.models.trainer import Tensors, Trainer
from pacviz.util.arrays import Floats, Indices, Stream
from pacviz.util.errors import DivergedError

# The posterior starts with its means apart, or all centres would get the same gradient and stay together.
_FIRST_SPREAD, _FIRST_LOG_RATIO = 0.5, -1.0
_MOST_RATE_FACTOR = 3
_CHUNK = 2048


class Mixture(Trainer[WganSettings]):
    """The trainer of the mixture generator.

    `centres` is the posterior over the centres' coordinates, and `log_noise` the posterior over ln s.
    """

    def train_step(self, stage: Stage, done: int) -> None:
        """Take one step on the terms of Theorem 3.1 that the posterior ρ can change:

            E_g∼ρ [W₁ between a batch of rows and as many points of g] + KL(ρ‖π)/λ

        The best of all 1-Lipschitz critics has the gap of optimal transport, so a matching stands in for it.
        The points are not clipped to the domain here, so that those outside it still get a gradient.
        """
        count = self.settings.components
        each = max(1, stage.batch // count)
        real = self._real_batch(each * count, stage)
        centres = self.centres.draw(self._normal(self.centres.shift.shape, stage))
        noise = self.log_noise.draw(self._normal((1,), stage)).exp()
        fake = centres.repeat(each, 1) + noise * self._normal(real.shape, stage)

        partner = exact_matching(fake.detach().cpu().numpy(), real.cpu().numpy())
        empirical_risk = (fake - real[partner]).norm(dim=1).mean()
        (empirical_risk + (self.centres.kl() + self.log_noise.kl()) / self.recipe.lam).backward()

        # The means are stored in units of σ₀. This factor keeps their steps in proportion to the data.
        factor = min(self.prior.scale / self.settings.prior_std, _MOST_RATE_FACTOR)
        self.optimisers["means"].step(factor * stage.rate_after(done))
        self.optimisers["others"].step(stage.rate_after(done))

    @torch.no_grad()
    def measure(self, frame: int, final: bool) -> Measurement:
        space, rows = self.space, None if final else self.estimate_rows
        # The frame fixes its one generator: a second draw would be a second look at the certificate.
        rng = self.streams(Stream.MEASURING, frame + 1)
        scalars = self._draw_generator(rng)
        centres, noise = _parts(self._drawn, space)
        if not final:  # All estimates use the same noise, so that only training moves their curves.
            rng = self.streams(Stream.MEASURING)

        def draw(rng: np.random.Generator, count: int) -> Rows:
            return _points(centres, noise, rng.integers(len(centres), size=count), rng, space)

        for prefix, real in {"": self.splits.certificate[:rows], "test_": self.splits.test[:rows]}.items():
            fakes = _points(centres, noise, equal_turns(len(centres), len(real), rng), rng, space)
            if space.is_image:
                cost = matching_cost(real, fakes, space.domain)
            else:
                cost = sample_distance(real, fakes, final)
            # Form i asks for the mean of this cost over the posterior, which one draw estimates.
            scalars |= {f"{prefix}transport": cost, f"{prefix}critic_gap": cost}
        if final:
            scalars |= self.meter.in_full(frame, draw(rng, len(self.splits.certificate)), draw, None)
        else:
            scalars |= self.meter.estimate(self.recipe.n, fakes, scalars["transport"])

        if space.is_image:
            shown = draw(self.streams(Stream.DISPLAY), SHOWN_IMAGES).astype(np.float64)
            return Measurement(scalars, with_nearest_images(space, shown, [self.splits.certificate]))
        generated = draw(self.streams(Stream.DISPLAY), shown_count(space))
        return Measurement(scalars, {"generated": generated, **self._clouds()})

    @classmethod
    def generate(
        cls, recipe: Recipe, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        centres, noise = _parts(weights["drawn"], space)
        # One row of normal numbers makes one point, so that more points only extend a smaller sample.
        latents = torch.from_numpy(rng.standard_normal((count, space.dimension + 1)))
        with torch.no_grad():
            return space.domain.project(MixtureNet(centres, noise, torch.float64)(latents).numpy())

    @classmethod
    def modules(cls, recipe: Recipe, space: Space, weights: Tensors) -> dict[str, nn.Module]:
        net = MixtureNet(*_parts(weights["drawn"], space), torch.float32)
        return {"generator": with_output_in_own_units(space, space.dimension + 1, net)}

    def prior_weights(self) -> Tensors:
        return {name: value for name, value in self.weights().items() if name.endswith("prior_mean")}

    def final_weights(self) -> Tensors:
        """Return the posterior, and under "drawn" the generator that was last measured."""
        return self.weights() | {"drawn": self._drawn}

    @torch.no_grad()
    def start_posterior(self) -> None:
        """Set the posterior to where training starts: narrower than the prior, and with its means apart."""
        share = min(1, self.prior.scale / self.settings.prior_std)  # A very wide prior would start too wide.
        spread = torch.randn(self.centres.shift.shape, generator=self._torch_stream(Stream.TRAINING))
        self.centres.shift.copy_(_FIRST_SPREAD * share * spread)
        self.centres.log_ratio.fill_(_FIRST_LOG_RATIO + math.log(share))
        self.log_noise.shift.zero_()
        self.log_noise.log_ratio.fill_(_FIRST_LOG_RATIO)

    def _build(self) -> None:
        self.estimate_rows = 256 if self.space.is_image else 4096
        self.prior, sigma0 = MixturePrior.of(self.space), self.settings.prior_std
        middles = torch.tensor(self.prior.middle, dtype=torch.float32).repeat(self.settings.components, 1)
        self.centres = GaussianWeights(middles, sigma0)
        self.log_noise = GaussianWeights(torch.tensor([math.log(self.prior.noise)]), 1.0)
        self.nets = nn.ModuleDict({"centres": self.centres, "log_noise": self.log_noise}).to(self.device)
        self.start_posterior()
        (stage,), others = self.recipe.stages, (self.log_noise.shift, self.log_noise.log_ratio)
        self.optimisers = {
            "means": Adam([self.centres.shift], stage.betas),
            "others": Adam([self.centres.log_ratio, *others], stage.betas),
        }
        self.noise = {stage.name: self._torch_stream(Stream.POSTERIOR)}

    def _apply_settings(self) -> None:
        """Start anew if K has changed. If σ₀ has changed, move the prior and leave the posterior as it is."""
        if len(self.centres.shift) != self.settings.components:
            self._build()
        self.centres.change_prior_std(self.settings.prior_std)

    def _real_batch(self, size: int, stage: Stage) -> Tensor:
        """Return `size` certificate rows. If there are fewer rows than that, each comes equally often."""
        rows = self.splits.certificate
        turns, rest = divmod(size, len(rows))
        picked = torch.randint(len(rows), (rest,), generator=self.noise[stage.name]).numpy()
        whole_turns = np.arange(turns * len(rows)) % len(rows)
        return self._tensor(self.space.points(rows[np.concatenate([whole_turns, picked])]))

    def _draw_generator(self, rng: np.random.Generator) -> dict[str, float]:
        """Draw one generator from the posterior, and return the KL and that draw's log density ratio."""
        parts = [
            (part, torch.from_numpy(rng.standard_normal(part.shift.shape)))
            for part in (self.centres, self.log_noise)
        ]
        self._drawn = torch.cat([part.draw(noise).ravel() for part, noise in parts])
        return {
            "kl": sum(part.exact_kl() for part, _ in parts),
            "log_density_ratio": sum(part.log_density_ratio(noise) for part, noise in parts),
        }

    def _clouds(self) -> Pictures:
        """Return the posterior of each centre, what each adds to the KL, and the prior that they share."""
        means, deviations = (part.cpu().double().numpy() for part in self.centres.means_and_deviations())
        prior = np.stack([self.prior.middle, np.full_like(self.prior.middle, self.settings.prior_std)])
        nats = self.centres.kl_of_each().sum(dim=1).cpu().double().numpy()
        return {
            "centre_means": means,
            "centre_deviations": deviations,
            "centre_nats": nats,
            "prior_cloud": prior,
        }


class MixtureNet(nn.Module):
    """One mixture as a torch module of a standard normal latent, which has one entry more than a point.

    The first entry picks the centre, and the others are the noise.
    """

    def __init__(self, centres: Floats, noise: float, dtype: torch.dtype) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.tensor(centres, dtype=dtype))
        self.noise = nn.Parameter(torch.tensor(noise, dtype=dtype))

    def forward(self, latent: Tensor) -> Tensor:
        count = len(self.centres)
        picked = (count * torch.special.ndtr(latent[..., 0])).long().clamp(max=count - 1)
        return self.centres[picked] + self.noise * latent[..., 1:]


def equal_turns(components: int, count: int, rng: np.random.Generator) -> Indices:
    """Return the centre of each of `count` fake points, so that the centres get equal shares.

    The centres take turns, and the points that are left over pick theirs at random. The points are still
    independent, and on average their distribution is the generator's. Theorem 3.1's proof needs no more than
    that (docs/mathematics.md), and U no longer grows when chance gives some centres too many points.
    """
    turns, rest = divmod(count, components)
    return np.concatenate([np.tile(np.arange(components), turns), rng.integers(components, size=rest)])


def _parts(drawn: Tensor, space: Space) -> tuple[Floats, float]:
    """Return a drawn generator's centres, and the standard deviation of its noise."""
    centres, noise = drawn[:-1].numpy().reshape(-1, space.dimension), float(drawn[-1].exp())
    if not (np.isfinite(centres).all() and math.isfinite(noise)):
        raise DivergedError("the samples are no longer finite")
    return centres, noise


def _points(centres: Floats, noise: float, picked: Indices, rng: np.random.Generator, space: Space) -> Rows:
    """Return a point near each picked centre. Images are kept in single precision, to halve their memory."""
    points = np.empty((len(picked), space.dimension), np.float32 if space.is_image else np.float64)
    for start in range(0, len(picked), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        points[chunk] = space.domain.project(rng.normal(centres[picked[chunk]], noise))
    return points
