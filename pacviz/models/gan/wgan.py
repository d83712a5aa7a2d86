"""The WGAN of Mbacke, Clerc and Germain (ICML 2023), with a network critic or the exact one."""

import torch
from torch import nn

from pacviz.distances.wasserstein.transport import exact_matching, optimal_critic
from pacviz.models.catalogue import WganSettings
from pacviz.models.gan.dense import DenseGan
from pacviz.models.measuring import sample_distance
from pacviz.models.settings import Stage
from pacviz.util.arrays import Floats

_PICTURED_ROWS = 256


class Wgan(DenseGan[WganSettings]):
    """The trainer of the WGAN whose generator is a fully connected network."""

    def train_step(self, stage: Stage, done: int) -> None:
        """Take one step of the critic f, and then one of the generator, on the same batch.

            critic     max over f of  E f(x) − E f(x̂)                         equation (2)
            prior      min over m₀ of  that gap                               equation (3)
            posterior  min over ρ of  E_g∼ρ [K × that gap] + KL(ρ‖π)/λ        equation (7), as in section 4.1

        x is a real row, x̂ a generated point, and m₀ the mean of the prior π over the generator's weights.
        f is 1-Lipschitz, so K × its gap is that of a K-Lipschitz critic. The other terms of (7) are fixed.
        """
        real, fake = self._real_and_fake(stage)
        if self.settings.critic == "exact":  # The best of all 1-Lipschitz f has the gap of optimal transport.
            partner = exact_matching(fake.detach().cpu().numpy(), real.cpu().numpy())
            empirical_risk = (fake - real[partner]).norm(dim=1).mean()
        else:
            on_real, on_fake = self.critic(torch.cat([real, fake.detach()])).chunk(2)
            gap = on_real.mean() - on_fake.mean()
            self.optimisers[f"{stage.name}_critic"].descend(-gap, stage.critic_rate_after(done))
            empirical_risk = -self.critic(fake, frozen=True).mean()  # The generator cannot move E f(x).

        objective = empirical_risk
        if stage.name == "posterior":
            objective = self.settings.k_critic * empirical_risk + self.generator.kl() / self.recipe.lam
        self.optimisers[stage.name].descend(objective, stage.rate_after(done))

    def _make_critic(self, noise: torch.Generator) -> nn.Module:
        return nn.Module() if self.settings.critic == "exact" else super()._make_critic(noise)

    def _one_draw_distances(self, real: Floats, fakes: Floats, final: bool) -> dict[str, float]:
        return {"transport": sample_distance(real, fakes, final, self.recipe.measuring_version > 1)}

    def _critic_gaps(
        self, splits: dict[str, Floats], pooled: Floats, final: bool, known: dict[str, float]
    ) -> dict[str, float]:
        if self.settings.critic != "exact":
            return super()._critic_gaps(splits, pooled, final, known)
        # Before the final frame, the one drawn generator stands for the posterior.
        return {
            prefix: sample_distance(real, pooled, final) if final else known[f"{prefix}transport"]
            for prefix, real in splits.items()
        }

    def _critic_picture(self, at: Floats, generated: Floats) -> Floats:
        if self.settings.critic != "exact":
            return self._score(at)
        return optimal_critic(self.splits.fit[:_PICTURED_ROWS], generated[:_PICTURED_ROWS], at)
