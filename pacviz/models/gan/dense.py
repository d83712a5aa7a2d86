"""A GAN whose generator is a fully connected network, and its measurements.

The GAN paper's bounds have two forms: form i averages over the posterior, and form ii is for one drawn
generator.
"""

from abc import abstractmethod
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.data.splits import Space
from pacviz.models.catalogue import GanSettings
from pacviz.models.gan.trainer import DRAWN_GENERATORS, G, Gan
from pacviz.models.measuring import Measurement, Pictures, shown_count, to_points
from pacviz.models.modules import with_input_in_own_units, with_output_in_own_units
from pacviz.models.nn.dense import layers_of
from pacviz.models.nn.generators import CubeNet, ReluNet
from pacviz.models.nn.lipschitz import LipschitzNet
from pacviz.models.nn.ordinary import dense
from pacviz.models.recipe import Recipe
from pacviz.models.settings import Stage
from pacviz.models.trainer import Tensors
from pacviz.util.arrays import Floats, Stream
from pacviz.util.threads import side_by_side

_OTHER_DRAWS = 16


class DenseGan(Gan[G]):
    """A GAN with a dense generator. A subclass supplies the training step and the distances to measure."""

    estimate_rows = 4096

    @abstractmethod
    def _one_draw_distances(self, real: Floats, fakes: Floats, final: bool) -> dict[str, float]:
        """Return {name: distance} between the real points and those of one drawn generator.

        Each distance is the empirical term of a bound on that generator, such as Theorem 3.1 (ii).
        """

    @torch.no_grad()
    def measure(self, frame: int, final: bool) -> Measurement:
        space, rows = self.space, None if final else self.estimate_rows
        splits = {"": self.splits.certificate[:rows], "test_": self.splits.test[:rows]}
        if self.splits.test is self.splits.certificate:  # While exploring they are the same rows.
            del splits["test_"]
        count = max(map(len, splits.values()))
        # The frame fixes its one generator: a second draw would be a second look at the certificate.
        rng = self.streams(Stream.MEASURING, frame + 1)
        noise, self._drawn = self._draw(rng)
        latents = rng if final else self.streams(Stream.MEASURING)
        fakes = _fakes(self.net, space, self._drawn, latents, count)

        def distances_to(prefix: str) -> dict[str, float]:
            found = self._one_draw_distances(splits[prefix], fakes[: len(splits[prefix])], final)
            return {prefix + name: value for name, value in found.items()}

        distances = side_by_side([partial(distances_to, prefix) for prefix in splits], fakes.size)
        scalars = self._divergences(noise) | distances
        if final:
            draw, first = partial(_fakes, self.net, space, self._drawn), fakes[: len(splits[""])]
            scalars |= self.meter.in_full(frame, first, draw, scalars.get("transport"))
        elif "transport" in scalars:
            scalars |= self.meter.estimate(self.recipe.n, fakes, scalars["transport"])
        gaps = self._critic_gaps(splits, self._pooled(rng, count) if final else fakes, final, scalars)
        scalars |= {f"{prefix}critic_gap": gap for prefix, gap in gaps.items()}
        if "test_" not in splits:
            scalars |= {f"test_{name}": scalars[name] for name in (*distances, "critic_gap")}
        if isinstance(self.critic, LipschitzNet):
            scalars["k_critic"] = self.settings.lam_scale * self.critic.certified_constant()
        if isinstance(self.net, CubeNet):
            scalars["k_generator"] = self.net.certified_constant
        return Measurement(scalars, self._pictures(self._drawn, fakes))

    def _pooled(self, rng: np.random.Generator, count: int) -> Floats:
        """Sample at least `count` points from many drawn generators, in random order.

        The bounds that average over the posterior are measured on these points.
        """
        drawn, each = (self._draw(rng)[1] for _ in range(DRAWN_GENERATORS)), -(-count // DRAWN_GENERATORS)
        return rng.permutation(np.concatenate([_fakes(self.net, self.space, g, rng, each) for g in drawn]))

    @torch.no_grad()
    def quick_distances(self) -> dict[str, float]:
        real = self.splits.certificate[: self.estimate_rows]
        _, weights = self._draw(self.streams(Stream.MEASURING, 1))
        fakes = _fakes(self.net, self.space, weights, self.streams(Stream.MEASURING), len(real))
        return self._one_draw_distances(real, fakes, final=False)

    @torch.no_grad()
    def other_draws(self) -> Pictures:
        rng, count = self.streams(Stream.DISPLAY, 1), shown_count(self.space)
        noise = _noise_of_other_draws(
            self._torch_stream(Stream.DISPLAY).initial_seed(), len(self.generator.shift)
        )
        others = self.generator.draw(noise.to(self.device))
        pooled = [_fakes(self.net, self.space, g, rng, count // _OTHER_DRAWS) for g in others]
        centre = _fakes(self.net, self.space, self.generator.prior_mean, self.streams(Stream.DISPLAY), count)
        return {"other_draws": np.concatenate(pooled), "prior": centre}

    @classmethod
    def generate(
        cls, recipe: Recipe, space: Space, weights: Tensors, rng: np.random.Generator, count: int
    ) -> Floats:
        return _fakes(_generator_net(recipe, space), space, weights["drawn"], rng, count)

    @classmethod
    def modules(cls, recipe: Recipe, space: Space, weights: Tensors) -> dict[str, nn.Module]:
        net = _generator_net(recipe, space)
        found = {"generator": with_output_in_own_units(space, net.sizes[0], net.module(weights["drawn"]))}
        constants = {"critic.vector": 1.0, "critic.weights": None}  # Lipschitz, or a plain energy.
        for name, scale in constants.items():
            if name in weights:
                layers = layers_of(weights[name], (space.dimension, *recipe.layers["critic"], 1))
                found["critic"] = with_input_in_own_units(space, dense(layers, scale))
        return found

    def _initial_weights(self, noise: torch.Generator) -> Tensor:
        return _generator_net(self.recipe, self.space).initial_weights(noise)

    def _make_critic(self, noise: torch.Generator) -> nn.Module:
        # The first layer's folds fall across the data. Larger biases further in leave pairs of units always
        # in one order, so the critic starts nearly linear and the modes come out much later.
        return LipschitzNet([self.space.dimension, *self.recipe.layers["critic"], 1], 1.0, noise, (0.4, 0.05))

    def _apply_settings(self) -> None:
        super()._apply_settings()
        self.net = _generator_net(self.recipe, self.space)

    def _real_and_fake(self, stage: Stage) -> tuple[Tensor, Tensor]:
        """Return a batch of the rows that this stage may see, and as many generated points."""
        weights = self._weights_to_train(stage)
        real = self._batch(self._rows[stage.name], stage)
        return real, self.net(weights, self.net.latents(self._latents(self.net.sizes[0], stage)))

    def _score(self, points: Floats) -> Floats:
        """Return the critic's value at each point. It is high where a point looks real."""
        values = torch.cat([self.critic(chunk) for chunk in self._tensor(points).split(1024)])
        return values.cpu().double().numpy().ravel()

    def _critic_gaps(
        self, splits: dict[str, Floats], pooled: Floats, final: bool, known: dict[str, float]
    ) -> dict[str, float]:
        """Return, for each split, the gap between the critic's means on real and on generated points.

        This gap is the empirical term of the bounds that average over the posterior. `pooled` are the
        generated points. `known` holds the measurements taken so far, such as the distances for one drawn
        generator.
        """
        on_fakes = self._score(pooled)
        return {
            prefix: float(abs(self._score(real).mean() - on_fakes[: len(real)].mean()))
            for prefix, real in splits.items()
        }

    def _critic_picture(self, at: Floats, generated: Floats) -> Floats:
        return self._score(at)

    def _pictures(self, weights: Tensor, fakes: Floats) -> dict[str, Floats]:
        generated = _fakes(
            self.net, self.space, weights, self.streams(Stream.DISPLAY), shown_count(self.space)
        )
        grid = self.splits.plane.grid()
        scores = self._critic_picture(grid.reshape(-1, grid.shape[-1]), generated)
        return {"generated": generated, "critic": (scores - scores.mean()).reshape(grid.shape[:-1])}


@lru_cache(maxsize=1)  # Every picture of an explored model uses the same noise.
def _noise_of_other_draws(seed: int, weights: int) -> Tensor:
    return torch.randn(_OTHER_DRAWS, weights, generator=torch.Generator().manual_seed(seed))


def _generator_net(recipe: Recipe, space: Space) -> ReluNet:
    settings = recipe.settings
    assert isinstance(settings, GanSettings)
    sizes = (settings.resolved("latent"), *settings.hidden)
    if constant := settings.generator_constant:
        return CubeNet((*sizes, *recipe.layers["generator_end"], space.dimension), constant)
    return ReluNet((*sizes, space.dimension))


@torch.no_grad()
def _fakes(net: ReluNet, space: Space, weights: Tensor, rng: np.random.Generator, count: int) -> Floats:
    z = net.latents(torch.from_numpy(rng.standard_normal((count, net.sizes[0])))).to(weights)
    return to_points(torch.cat([net(weights, chunk) for chunk in z.split(1024)]), space)
