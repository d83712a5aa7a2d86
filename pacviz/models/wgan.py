"""The WGAN of Mbacke, Clerc and Germain (ICML 2023): a learned prior, then a Gaussian posterior."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.arrays import Floats, Stream, random_stream
from pacviz.data.splits import Space, Splits
from pacviz.data.view import View
from pacviz.models.base import (
    BATCH,
    Measurement,
    Model,
    Tensors,
    sample_distance,
    set_rate,
    to_points,
    torch_stream,
)
from pacviz.nn.gaussian import GaussianWeights, ReluNet
from pacviz.nn.lipschitz import LipschitzNet, descend
from pacviz.plan import Plan
from pacviz.settings import WganSettings
from pacviz.transport import exact_matching, optimal_critic

_POSTERIOR_RATE = 1e-2
_ESTIMATE_ROWS = 4096
_DRAWN_GENERATORS = 100
# The first layer's folds fall across the data. Larger biases further in leave pairs of units always in one
# order, and the critic nearly linear: with ±1 throughout, `grid` needs about three times the steps.
_CRITIC_BIAS_SPREADS = [0.4, 0.05, 0.05, 0.05]


@dataclass(frozen=True)
class _Recipe:
    rate: float
    betas: tuple[float, float]
    critic_rate: float = 0.0


# A network critic must learn faster than the generator, and neither may have momentum, or modes are lost.
_RECIPES = {"network": _Recipe(2e-3, (0.0, 0.9), critic_rate=4e-3), "exact": _Recipe(1e-2, (0.9, 0.99))}


def _generator(space: Space) -> ReluNet:
    dimension = len(space.columns)
    return ReluNet((int(np.clip(dimension, 2, 32)), 128, 128, 128, dimension))


@torch.no_grad()
def _fakes(space: Space, weights: Tensor, rng: np.random.Generator, count: int) -> Floats:
    net = _generator(space)
    z = torch.from_numpy(rng.standard_normal((count, net.sizes[0]))).to(weights)
    return to_points(torch.cat([net(weights, chunk) for chunk in z.split(1024)]), space)


class Wgan(Model[WganSettings]):
    """The critic is kept 1-Lipschitz and its gap is multiplied by K, which makes it a K-Lipschitz critic."""

    def __init__(self, settings: WganSettings, plan: Plan, splits: Splits) -> None:
        super().__init__(settings, plan, splits)
        stream = torch_stream(settings.seed, Stream.TRAINING)
        self.streams = {"prior": stream, "posterior": torch_stream(settings.seed, Stream.POSTERIOR)}
        self.recipe = _RECIPES[settings.critic]
        self.net = _generator(plan.space)
        self.generator = GaussianWeights(self.net.initial_weights(stream), settings.sigma0)
        self.nets = nn.ModuleDict({"generator": self.generator})
        self.critic: LipschitzNet | None = None
        if settings.critic == "network":
            self.critic = LipschitzNet(
                [len(plan.space.columns), 64, 64, 64, 1], 1.0, stream, _CRITIC_BIAS_SPREADS
            )
            self.nets["critic"] = self.critic
        self.nets.to(self.device)

        # Each stage has its own optimisers, so the weights are all that the prior stage hands on.
        trained = {"prior": [self.generator.prior_mean], "posterior": list(self.generator.parameters())[1:]}
        if self.critic is not None:
            trained |= {f"{stage}_critic": list(self.critic.parameters()) for stage in trained}
        self.optimisers = {
            name: torch.optim.Adam(parameters, betas=self.recipe.betas, fused=True)
            for name, parameters in trained.items()
        }
        self._rows = {
            "prior": self._tensor(splits.fit),
            "posterior": self._tensor(np.concatenate([splits.fit, splits.certificate])),
        }
        self._view = View.of(plan.space)
        self._drawn: Tensor | None = None

    def prior_key(self) -> dict[str, Any]:
        return {"recipe": repr(self.recipe), **self.settings.model_dump(include={"critic", "seed", "device"})}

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
            objective = self.settings.k_critic * gap + self.generator.kl() / self.plan.lam
            self._descend("posterior", objective, _POSTERIOR_RATE * left)

    def _gap(self, stage: str, weights: Tensor, critic_share: float) -> Tensor:
        """Let the critic respond to one batch; return the part of its gap that the generator can move."""
        stream = self.streams[stage]
        real = self._batch(self._rows[stage], stream)
        fake = self.net(weights, self._noise((BATCH, self.net.sizes[0]), stream))
        if self.critic is None:
            partner = exact_matching(fake.detach().cpu().numpy(), real.cpu().numpy())
            return torch.as_tensor((fake - real[partner]).norm(dim=1).mean())
        on_real, on_fake = self.critic(torch.cat([real, fake.detach()])).chunk(2)
        (on_fake.mean() - on_real.mean()).backward()
        optimiser = self.optimisers[f"{stage}_critic"]
        set_rate(optimiser, self.recipe.critic_rate * critic_share)
        descend(optimiser, self.critic)
        return torch.as_tensor(-self.critic(fake).mean())

    def _descend(self, stage: str, objective: Tensor, rate: float) -> None:
        optimiser = self.optimisers[stage]
        objective.backward(inputs=optimiser.param_groups[0]["params"])
        set_rate(optimiser, rate)
        optimiser.step()
        optimiser.zero_grad()

    @torch.no_grad()
    def measure(self, frame: int, final: bool) -> Measurement:
        seed, space, rows = self.settings.seed, self.plan.space, None if final else _ESTIMATE_ROWS
        certificate, test = self.splits.certificate[:rows], self.splits.test[:rows]
        # The frame fixes its one generator: a second draw would be a second look at the certificate.
        rng = random_stream(seed, Stream.MEASURING, frame + 1)
        noise, self._drawn = self._draw(rng)
        latents = rng if final else random_stream(seed, Stream.MEASURING)
        count = max(len(certificate), len(test))
        fakes = _fakes(space, self._drawn, latents, count)
        scalars = {
            "kl": self.generator.exact_kl(),
            "log_density_ratio": self.generator.log_density_ratio(noise),
            "transport": sample_distance(certificate, fakes, final),
            "test_transport": sample_distance(test, fakes, final),
        }

        if final:  # Form i is about the posterior as a whole, so many generators share its fake sample.
            each = -(-count // _DRAWN_GENERATORS)
            drawn = (self._draw(rng)[1] for _ in range(_DRAWN_GENERATORS))
            fakes = rng.permutation(np.concatenate([_fakes(space, weights, rng, each) for weights in drawn]))
        if self.critic is not None:
            on_fakes = self._score(fakes).mean()
            gaps = [float(abs(self._score(real).mean() - on_fakes)) for real in (certificate, test)]
            scalars["k_critic"] = self.settings.k_critic * self.critic.certified_constant()
        elif final:
            gaps = [sample_distance(real, fakes, final) for real in (certificate, test)]
        else:
            gaps = [scalars["transport"], scalars["test_transport"]]
        scalars["critic_gap"], scalars["test_critic_gap"] = gaps
        return Measurement(scalars, self._picture(self._drawn))

    def _draw(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """(noise, weights) of one generator from the posterior."""
        noise = torch.from_numpy(rng.standard_normal(len(self.generator.shift)))
        return noise, self.generator.draw(noise).float().to(self.device)

    def _score(self, points: Floats) -> Floats:
        assert self.critic is not None
        scores = torch.cat([self.critic(chunk) for chunk in self._tensor(points).split(1024)])
        return scores.cpu().double().numpy().ravel()

    def _picture(self, weights: Tensor) -> dict[str, Floats]:
        rng = random_stream(self.settings.seed, Stream.DISPLAY)
        generated = _fakes(self.plan.space, weights, rng, self._shown_count())
        grid = self._view.grid()
        at = grid.reshape(-1, grid.shape[-1])
        if self.critic is None:
            scores = optimal_critic(self.splits.fit[:BATCH], generated[:BATCH], at)
        else:
            scores = self._score(at)
        heat = self.settings.k_critic * (scores - scores.mean())
        return {"generated": generated, "critic": heat.reshape(grid.shape[:-1])}

    def certified_weights(self) -> Tensors:
        """The networks, and under "drawn" the one generator that the last measurement was about."""
        assert self._drawn is not None
        return self.weights() | {"drawn": self._drawn.cpu()}

    @staticmethod
    def generate(
        settings: WganSettings, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        return _fakes(space, weights["drawn"], rng, count)
