"""The GAN paper's model of images: a DCGAN, trained with a gradient penalty (Gulrajani et al., 2017).

Batch statistics are used, and stored, only while the prior trains. After that they are constants of the
prior, so a generator is a function of its Gaussian weights alone, and its samples are independent.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.data.splits import Space
from pacviz.distances.rows import Rows, gathered
from pacviz.distances.wasserstein.transport import matching_cost
from pacviz.models.catalogue import WganSettings
from pacviz.models.gan.trainer import DRAWN_GENERATORS, Gan
from pacviz.models.measuring import SHOWN_IMAGES, Measurement, to_points, with_nearest_images
from pacviz.models.modules import with_input_in_own_units, with_output_in_own_units
from pacviz.models.nn.dcgan import ConvCritic, ConvGenerator
from pacviz.models.nn.ordinary import WithWeights
from pacviz.models.recipe import Recipe
from pacviz.models.settings import Stage
from pacviz.models.trainer import Tensors, under
from pacviz.util.arrays import Floats, Stream

_CHUNK = 128
_PENALTY = 10.0


class ImageWgan(Gan[WganSettings]):
    """The trainer of the WGAN on images."""

    estimate_rows = 500

    def train_step(self, stage: Stage, done: int) -> None:
        """Take the steps of `Wgan.train_step`, but keep the critic's slope near 1 by a penalty:

        critic  max over f of  E f(x) − E f(x̂) − 10 E (‖∇f‖ − 1)², with ∇f taken between an x and an x̂
        """
        weights, count = self._weights_to_train(stage), stage.penalised
        for left in reversed(range(stage.critic_steps)):
            with torch.set_grad_enabled(not left):  # The generator learns from the last batch.
                z = self._normal((stage.batch, self.net.latent), stage)
                fake = self.net(weights, z, learning=stage.name == "prior")
            real = self._batch(self._rows[stage.name], stage)
            on_real, on_fake = self.critic(torch.cat([real, fake.detach()])).chunk(2)
            shares = torch.rand((count, 1), generator=self.noise[stage.name]).to(self.device)
            between = torch.lerp(real[:count], fake.detach()[:count], shares).requires_grad_()
            (slope,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
            gap, penalty = on_real.mean() - on_fake.mean(), _PENALTY * (slope.norm(dim=1) - 1).square().mean()
            self.optimisers[f"{stage.name}_critic"].descend(penalty - gap, stage.critic_rate_after(done))

        objective = empirical_risk = -self.critic(fake).mean()
        if stage.name == "posterior":
            objective = empirical_risk + self.generator.kl() / self.recipe.lam
        self.optimisers[stage.name].descend(objective, stage.rate_after(done))

    @torch.no_grad()
    def measure(self, frame: int, final: bool) -> Measurement:
        space, rows = self.space, None if final else self.estimate_rows
        splits = {"": self.splits.certificate[:rows], "test_": self.splits.test[:rows]}
        # The frame fixes its one generator: a second draw would be a second look at the certificate.
        rng = self.streams(Stream.MEASURING, frame + 1)
        noise, drawn = self._draw(rng)
        self._drawn = drawn
        if not final:  # All estimates use the same latents, so that only training moves their curves.
            rng = self.streams(Stream.MEASURING)

        def draw(rng: np.random.Generator, count: int) -> Rows:
            """Generate `count` images. They are kept in single precision, as the network computes them."""
            return gathered(partial(_fakes, self.net, space, drawn, rng), count, space.dimension)

        scalars = self._divergences(noise)
        for prefix, real in splits.items():
            fakes = draw(rng, len(real))
            scalars[f"{prefix}transport"] = cost = matching_cost(real, fakes, space.domain)
            if not prefix:
                meter, n = self.meter, self.recipe.n
                scalars |= (
                    meter.in_full(frame, fakes, draw, cost) if final else meter.estimate(n, fakes, cost)
                )
        generators = (self._draw(rng)[1] for _ in range(DRAWN_GENERATORS)) if final else [drawn]
        each = -(-len(splits[""]) // (DRAWN_GENERATORS if final else 1))
        on_fakes = np.mean([self._score(_fakes(self.net, space, g, rng, each)) for g in generators])
        for prefix, real in splits.items():
            chunks = (space.points(real[at : at + _CHUNK]) for at in range(0, len(real), _CHUNK))
            on_real = np.concatenate([self._score(chunk) for chunk in chunks]).mean()
            scalars[f"{prefix}critic_gap"] = float(abs(on_real - on_fakes))

        shown = _fakes(self.net, space, drawn, self.streams(Stream.DISPLAY), SHOWN_IMAGES)
        seen = [self.splits.certificate] if self.recipe.stage_at(self.step) == "posterior" else []
        return Measurement(scalars, with_nearest_images(space, shown, [self.splits.fit, *seen]))

    @classmethod
    def generate(
        cls, recipe: Recipe, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        net = _generator_net(recipe)
        net.load_state_dict(under("net", weights))
        return _fakes(net, space, weights["drawn"], rng, count)

    @classmethod
    def modules(cls, recipe: Recipe, space: Space, weights: Tensors) -> dict[str, nn.Module]:
        net, side = _generator_net(recipe), recipe.settings.image_side
        critic = ConvCritic(side, recipe.layers["critic"], torch.Generator())
        net.load_state_dict(under("net", weights))
        critic.load_state_dict(under("critic", weights))
        generator = with_output_in_own_units(space, net.latent, WithWeights(net, weights["drawn"]))
        return {"generator": generator, "critic": with_input_in_own_units(space, critic)}

    def _build(self) -> None:
        self.net = _generator_net(self.recipe).to(self.device)
        super()._build()
        self.nets.add_module("net", self.net)

    def _initial_weights(self, noise: torch.Generator) -> Tensor:
        return self.net.initial_weights(noise)

    def _make_critic(self, noise: torch.Generator) -> nn.Module:
        return ConvCritic(self.settings.image_side, self.recipe.layers["critic"], noise)

    def _score(self, points: Floats) -> Floats:
        values = torch.cat([self.critic(chunk) for chunk in self._tensor(points).split(_CHUNK)])
        return values.cpu().double().numpy()


def _generator_net(recipe: Recipe) -> ConvGenerator:
    settings = recipe.settings
    assert isinstance(settings, WganSettings)
    sizes = (settings.resolved("latent"), *recipe.layers["generator"], 1)
    return ConvGenerator(sizes, settings.image_side, normalised=settings.preset == "paper")


@torch.no_grad()
def _fakes(net: ConvGenerator, space: Space, weights: Tensor, rng: np.random.Generator, count: int) -> Floats:
    z = torch.from_numpy(rng.standard_normal((count, net.latent))).to(weights)
    return np.concatenate([to_points(net(weights, chunk), space) for chunk in z.split(_CHUNK)])
