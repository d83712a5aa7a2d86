"""The energy-based GAN (Zhao, Mathieu and LeCun, 2017), whose best critic measures total variation."""

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.models.catalogue import EbganSettings
from pacviz.models.gan.dense import DenseGan
from pacviz.models.nn.generators import ReluNet
from pacviz.models.settings import Stage
from pacviz.util.arrays import Floats


class Ebgan(DenseGan[EbganSettings]):
    """The trainer of the energy-based GAN."""

    def train_step(self, stage: Stage, done: int) -> None:
        """Take one step of the critic, whose energy is |f|, and one of the generator. m is the margin.

            critic     min over f of  E |f(x)| + E max(0, m − f(x̂))           the GAN paper's section 1.1
            prior      min over m₀ of  (2/m) E |f(x̂)|                         the same, but for the 2/m
            posterior  min over ρ of  E_g∼ρ [that] + KL(ρ‖π)/λ                equation (11)

        x is a real row, x̂ a generated point, and m₀ the mean of the prior π over the generator's weights.
        With `--energy plain`, the critic's second term uses |f(x̂)| in place of f(x̂). pacviz adds the factor
        2/m, so that energies from 0 to m span a range of 2, as a critic in [−1, 1] does. Training does not
        clip the energy at m, but `_score` does when the model is measured.
        """
        margin, (real, fake) = self.settings.margin, self._real_and_fake(stage)
        on_real, on_fake = self.critic(torch.cat([real, fake.detach()])).chunk(2)
        # Were either sign allowed, a Lipschitz f would cross zero away from the data, and the generator could
        # settle there. Asking for f ≥ m leaves the least loss the same, as |f| is no steeper than f.
        raised = on_fake if self.settings.energy == "lipschitz" else on_fake.abs()
        margin_loss = on_real.abs().mean() + (margin - raised).relu().mean()
        self.optimisers[f"{stage.name}_critic"].descend(margin_loss, stage.critic_rate_after(done))

        objective = empirical_risk = 2 / margin * self.critic(fake, frozen=True).abs().mean()
        if stage.name == "posterior":
            objective = empirical_risk + self.generator.kl() / self.recipe.lam
        self.optimisers[stage.name].descend(objective, stage.rate_after(done))

    def _make_critic(self, noise: torch.Generator) -> nn.Module:
        if self.settings.energy == "lipschitz":
            return super()._make_critic(noise)
        return _PlainEnergy((self.space.dimension, *self.recipe.layers["critic"], 1), noise)

    def _one_draw_distances(self, real: Floats, fakes: Floats, final: bool) -> dict[str, float]:
        """Return Σ |real share − generated share| over the cells of a fixed partition of the space.

        This sum is the largest gap of any critic that is constant on each cell and has values in [−1, 1].
        """
        return {"cell_distance": float(np.abs(self._shortfall(real, fakes)).sum())}

    def _score(self, points: Floats) -> Floats:
        energy = np.abs(super()._score(points))
        return np.asarray(1 - 2 * np.minimum(energy / self.settings.margin, 1))

    def _pictures(self, weights: Tensor, fakes: Floats) -> dict[str, Floats]:
        cells = self._shortfall(self.splits.certificate[: len(fakes)], fakes)
        return super()._pictures(weights, fakes) | {"cells": cells}

    def _shortfall(self, real: Floats, fakes: Floats) -> Floats:
        return self.splits.plane.cell_shares(real) - self.splits.plane.cell_shares(fakes)


class _PlainEnergy(nn.Module):
    """A critic with no limit on its slope.

    It can separate real from fake so well that no gradient is left.
    """

    def __init__(self, sizes: tuple[int, ...], noise: torch.Generator) -> None:
        super().__init__()
        self.net = ReluNet(sizes)
        self.weights = nn.Parameter(self.net.initial_weights(noise))

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        return self.net(self.weights.detach() if frozen else self.weights, x)
