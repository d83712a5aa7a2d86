"""A GAN as in Mbacke, Clerc and Germain (ICML 2023): a learned prior, then a Gaussian posterior."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.arrays import Floats, Stream, random_stream
from pacviz.data.splits import Space, Splits
from pacviz.models.base import BATCH, Measurement, Model, Tensors, set_rate, to_points, torch_stream
from pacviz.nn.gaussian import GaussianWeights
from pacviz.nn.generators import CubeNet, ReluNet
from pacviz.nn.lipschitz import LipschitzNet, descend
from pacviz.plan import Plan
from pacviz.settings import GanSettings

_POSTERIOR_RATE = 1e-2
_ESTIMATE_ROWS = 4096
_DRAWN_GENERATORS = 100
# The first layer's folds fall across the data. Larger biases further in leave pairs of units always in one
# order, so the critic starts nearly linear and the modes come out much later.
_CRITIC_BIAS_SPREADS = [0.4, 0.05, 0.05, 0.05]
G = TypeVar("G", bound=GanSettings)


@dataclass(frozen=True)
class Recipe:
    rate: float
    betas: tuple[float, float]
    critic_rate: float = 0.0


# The critic must learn faster than the generator, and neither may have momentum, or modes are lost.
ADVERSARIAL = Recipe(2e-3, (0.0, 0.9), critic_rate=4e-3)


def lipschitz_critic(dimension: int, stream: torch.Generator) -> LipschitzNet:
    return LipschitzNet([dimension, 64, 64, 64, 1], 1.0, stream, _CRITIC_BIAS_SPREADS)


def _architecture(settings: GanSettings, space: Space) -> ReluNet:
    dimension = len(space.columns)
    if space.manifold and (constant := settings.generator_constant):
        # The narrow layer lets the generator go slower than K, which orthonormal layers alone could not.
        return CubeNet((space.manifold.dim, 32, 32, 8, dimension), constant)
    return ReluNet((int(np.clip(dimension, 2, 32)), 128, 128, 128, dimension))


@torch.no_grad()
def _fakes(net: ReluNet, space: Space, weights: Tensor, rng: np.random.Generator, count: int) -> Floats:
    z = net.latents(torch.from_numpy(rng.standard_normal((count, net.sizes[0])))).to(weights)
    return to_points(torch.cat([net(weights, chunk) for chunk in z.split(1024)]), space)


class Gan(Model[G]):
    """A subclass supplies the critic: how it is trained, and the distances that it measures."""

    def __init__(self, settings: G, plan: Plan, splits: Splits) -> None:
        super().__init__(settings, plan, splits)
        stream = torch_stream(settings.seed, Stream.TRAINING)
        self.streams = {"prior": stream, "posterior": torch_stream(settings.seed, Stream.POSTERIOR)}
        self.net = _architecture(settings, plan.space)
        self.generator = GaussianWeights(self.net.initial_weights(stream), settings.sigma0)
        self.critic, self.recipe = self._make_critic(stream)
        self.nets = nn.ModuleDict({"generator": self.generator, "critic": self.critic}).to(self.device)

        # Each stage has its own optimisers, so the weights are all that the prior stage hands on.
        trained = {
            "prior": [self.generator.prior_mean],
            "posterior": [self.generator.shift, self.generator.log_ratio],
        }
        if critic_weights := list(self.critic.parameters()):
            trained |= {f"{stage}_critic": critic_weights for stage in trained}
        self.optimisers = {
            name: torch.optim.Adam(parameters, betas=self.recipe.betas, fused=True)
            for name, parameters in trained.items()
        }
        self._rows = {
            "prior": self._tensor(splits.fit),
            "posterior": self._tensor(np.concatenate([splits.fit, splits.certificate])),
        }
        self._drawn: Tensor | None = None

    @abstractmethod
    def _make_critic(self, stream: torch.Generator) -> tuple[nn.Module, Recipe]: ...

    @abstractmethod
    def _critic_loss(self, on_real: Tensor, on_fake: Tensor) -> Tensor: ...

    @abstractmethod
    def _generator_loss(self, real: Tensor, fake: Tensor) -> Tensor:
        """The part of the critic's gap that the generator can move."""

    @abstractmethod
    def _one_draw_distances(self, real: Floats, fakes: Floats, final: bool) -> dict[str, float]:
        """Form ii's empirical term, under its name."""

    @abstractmethod
    def _score(self, points: Floats) -> Floats:
        """The values of form i's critic, high where points look real."""

    def _critic_gap(self, real: Floats, fakes: Floats, final: bool) -> float:
        return float(abs(self._score(real).mean() - self._score(fakes).mean()))

    def _critic_picture(self, at: Floats, generated: Floats) -> Floats:
        return self._score(at)

    def prior_key(self) -> dict[str, Any]:
        return {"recipe": repr(self.recipe), **self.settings.prior_settings()}

    def prior_weights(self) -> Tensors:
        posterior = ("generator.shift", "generator.log_ratio")
        return {name: value for name, value in self.weights().items() if name not in posterior}

    def train_step(self) -> None:
        prior_steps, posterior_steps = self.plan.stage_steps.values()
        if self.step < prior_steps:
            left = 1 - self.step / prior_steps
            gap = self._gap("prior", self.generator.prior_mean, critic_share=0.1 + 0.9 * left)
            self._descend("prior", gap, self.recipe.rate * left)
        else:
            left = 1 - (self.step - prior_steps) / posterior_steps
            noise = self._noise(self.generator.shift.shape, self.streams["posterior"])
            gap = self._gap("posterior", self.generator.draw(noise), critic_share=0.1)
            objective = self.settings.lam_scale * gap + self.generator.kl() / self.plan.lam
            self._descend("posterior", objective, _POSTERIOR_RATE * left)

    def _gap(self, stage: str, weights: Tensor, critic_share: float) -> Tensor:
        """Let the critic respond to one batch, then return the generator's loss on it."""
        stream = self.streams[stage]
        real = self._batch(self._rows[stage], stream)
        fake = self.net(weights, self.net.latents(self._noise((BATCH, self.net.sizes[0]), stream)))
        if optimiser := self.optimisers.get(f"{stage}_critic"):
            self._critic_loss(*self.critic(torch.cat([real, fake.detach()])).chunk(2)).backward()
            set_rate(optimiser, self.recipe.critic_rate * critic_share)
            descend(optimiser, self.critic)
        return self._generator_loss(real, fake)

    def _descend(self, stage: str, objective: Tensor, rate: float) -> None:
        optimiser = self.optimisers[stage]
        objective.backward(inputs=optimiser.param_groups[0]["params"])
        set_rate(optimiser, rate)
        optimiser.step()
        optimiser.zero_grad()

    @torch.no_grad()
    def measure(self, frame: int, final: bool) -> Measurement:
        seed, space, rows = self.settings.seed, self.plan.space, None if final else _ESTIMATE_ROWS
        splits = {"": self.splits.certificate[:rows], "test_": self.splits.test[:rows]}
        count = max(map(len, splits.values()))
        # The frame fixes its one generator: a second draw would be a second look at the certificate.
        rng = random_stream(seed, Stream.MEASURING, frame + 1)
        noise, self._drawn = self._draw(rng)
        fakes = pooled = _fakes(
            self.net, space, self._drawn, rng if final else random_stream(seed, Stream.MEASURING), count
        )
        if final:  # Form i is about the posterior as a whole, so many generators share its fake sample.
            drawn = (self._draw(rng)[1] for _ in range(_DRAWN_GENERATORS))
            shares = [
                _fakes(self.net, space, weights, rng, -(-count // _DRAWN_GENERATORS)) for weights in drawn
            ]
            pooled = rng.permutation(np.concatenate(shares))

        scalars = {
            "kl": self.generator.exact_kl(),
            "log_density_ratio": self.generator.log_density_ratio(noise),
        }
        for prefix, real in splits.items():
            distances = self._one_draw_distances(real, fakes[: len(real)], final)
            distances["critic_gap"] = self._critic_gap(real, pooled[: len(real)], final)
            scalars |= {prefix + name: value for name, value in distances.items()}
        if isinstance(self.critic, LipschitzNet):
            scalars["k_critic"] = self.settings.lam_scale * self.critic.certified_constant()
        if isinstance(self.net, CubeNet):
            scalars["k_generator"] = self.net.certified_constant
        return Measurement(scalars, self._picture(self._drawn, fakes))

    def _draw(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """(noise, weights) of one generator from the posterior."""
        noise = torch.from_numpy(rng.standard_normal(len(self.generator.shift)))
        return noise, self.generator.draw(noise).float().to(self.device)

    def _critic_values(self, points: Floats) -> Floats:
        values = torch.cat([self.critic(chunk) for chunk in self._tensor(points).split(1024)])
        return values.cpu().double().numpy().ravel()

    def _picture(self, weights: Tensor, fakes: Floats) -> dict[str, Floats]:
        rng = random_stream(self.settings.seed, Stream.DISPLAY)
        generated = _fakes(self.net, self.plan.space, weights, rng, self._shown_count())
        grid = self.plan.view.grid()
        scores = self._critic_picture(grid.reshape(-1, grid.shape[-1]), generated)
        return {"generated": generated, "critic": (scores - scores.mean()).reshape(grid.shape[:-1])}

    def certified_weights(self) -> Tensors:
        """The networks, and under "drawn" the one generator that the last measurement was about."""
        assert self._drawn is not None
        return self.weights() | {"drawn": self._drawn.cpu()}

    @staticmethod
    def generate(
        settings: GanSettings, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        return _fakes(_architecture(settings, space), space, weights["drawn"], rng, count)
