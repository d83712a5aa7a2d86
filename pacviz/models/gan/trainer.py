"""What all GANs share: Gaussian weights, trained first as a prior and then as a posterior.

This follows Mbacke, Clerc and Germain (ICML 2023).

Section 4.1: the prior's mean learns from the fit rows; then the posterior learns from those and the
certificate rows. With `prior="random"` the prior is not trained, so its mean stays at the initial weights.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

from abc import abstractmethod
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.models.catalogue import GanSettings
from pacviz.models.measuring import Pictures
from pacviz.models.nn.adam import Adam, AveragingAdam, adam_for
from pacviz.models.nn.gaussian import GaussianWeights
from pacviz.models.settings import Stage
from pacviz.models.trainer import Tensors, Trainer
from pacviz.util.arrays import Stream

DRAWN_GENERATORS = 100  # Form i is about the whole posterior, so its fake sample pools many generators.
G = TypeVar("G", bound=GanSettings)


class Gan(Trainer[G]):
    """The base of the GANs' trainers.

    A subclass supplies the networks, the training step and the measurements.
    """

    @abstractmethod
    def _initial_weights(self, noise: torch.Generator) -> Tensor:
        """Return the generator's initial weights as one vector."""

    @abstractmethod
    def _make_critic(self, noise: torch.Generator) -> nn.Module: ...

    def _build(self) -> None:
        noise = self._torch_stream(Stream.TRAINING)
        self.noise = {"prior": noise, "posterior": self._torch_stream(Stream.POSTERIOR)}
        self.generator = GaussianWeights(self._initial_weights(noise), self.settings.prior_std)
        self.critic = self._make_critic(noise)
        self.nets = nn.ModuleDict({"generator": self.generator, "critic": self.critic}).to(self.device)

        # Each stage has its own optimisers, so the weights are all that the prior stage hands on.
        prior, *posterior = self.generator.parameters()
        self.optimisers = {}
        for stage in self.recipe.stages:
            if stage.name == "posterior":
                self.optimisers[stage.name] = Adam(posterior, stage.betas)
            elif stage.averaging:
                self.optimisers[stage.name] = AveragingAdam(prior, stage.betas, stage.averaging)
            else:
                self.optimisers[stage.name] = Adam([prior], stage.betas)
            if list(self.critic.parameters()):
                self.optimisers[f"{stage.name}_critic"] = adam_for(self.critic, stage.betas)
        rows = torch.cat([self._tensor(self.splits.fit), self._tensor(self.splits.certificate)])
        self._rows = {"prior": rows[: len(self.splits.fit)], "posterior": rows}
        self._drawn: Tensor | None = None

    def _apply_settings(self) -> None:
        self.generator.prior_std = self.settings.prior_std

    def _weights_to_train(self, stage: Stage) -> Tensor:
        """Return the generator's weights for one step of this stage.

        In the prior stage they are the prior's mean m₀, or the weights of which m₀ is the moving average. In
        the posterior stage they are one draw g ∼ ρ.
        """
        if stage.name == "prior":
            return self.optimisers["prior"].parameters[0]
        return self.generator.draw(self._normal(self.generator.shift.shape, stage))

    def _draw(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Draw one generator from the posterior for measuring, and return (the noise used, its weights)."""
        noise = torch.from_numpy(rng.standard_normal(len(self.generator.shift)))
        return noise, self.generator.draw(noise).float().to(self.device)

    def _divergences(self, noise: Tensor) -> dict[str, float]:
        return {"kl": self.generator.exact_kl(), "log_density_ratio": self.generator.log_density_ratio(noise)}

    def quick_distances(self) -> dict[str, float]:
        """Return {name: distance} for one drawn generator, or {} if the model has no quick estimate."""
        return {}

    def other_draws(self) -> Pictures:
        """Return points from generators other than the measured one, for the lab's picture."""
        return {}

    def prior_weights(self) -> Tensors:
        posterior = ("generator.shift", "generator.log_ratio")
        return {name: value for name, value in self.weights().items() if name not in posterior}

    def final_weights(self) -> Tensors:
        """Return the networks' weights, and under "drawn" the generator that was last measured."""
        assert self._drawn is not None
        return self.weights() | {"drawn": self._drawn.cpu()}
