"""How a GAN keeps training while a user moves its sliders.

A slider's *stops* are the values that it can take.
"""

from collections.abc import Mapping
from typing import Any

import torch

from pacviz.data.splits import Splits
from pacviz.models.explorer import Explorer
from pacviz.models.gan.trainer import Gan
from pacviz.models.measuring import Measurement
from pacviz.models.recipe import Recipe


class GanExplorer(Explorer):
    """A GAN that keeps training, and measures its distance to the data at every stop of the σ₀ slider.

    When the user drags σ₀, the bound's terms can then be updated at once from those measurements. They are
    taken before and after the posterior trains, one for each call of `take_step`.
    """

    trainer: Gan[Any]
    eased_settings = ("k_generator",)

    def __init__(self, splits: Splits, recipe: Recipe) -> None:
        self._stops: list[float] = list(recipe.settings.hint("sigma0", "stops"))
        self._distances_by_sigma0: dict[float, dict[str, float]] = {}
        self._unmeasured_stops = list(self._stops)
        super().__init__(splits, recipe)

    @property
    def settled(self) -> bool:
        return not (self.changes or self._unmeasured_stops)

    def shows_at_once(self, values: Mapping[str, Any]) -> bool:
        """Return whether `values` change σ₀.

        σ₀ scales the noise on the generator's weights, so a new σ₀ changes the samples without any training.
        """
        return "sigma0" in values and values["sigma0"] != dict(self.wanted.settings)["sigma0"]

    def take_step(self) -> None:
        if self.trainer.stage.name == "prior":
            self._distances_by_sigma0, self._unmeasured_stops = {}, list(self._stops)
            self._train()
        elif self._unmeasured_stops:
            self._measure_at(self._unmeasured_stops.pop())
        else:
            self._train()

    def _measure_at(self, sigma0: float) -> None:
        own = self.trainer.settings.prior_std
        self.trainer.change(sigma0=sigma0)
        self._distances_by_sigma0[sigma0] = self.trainer.quick_distances()
        self.trainer.change(sigma0=own)

    def _train(self) -> None:
        super().take_step()
        # Keep the posterior as near its prior as one stage of a run leaves it, so one stage can undo a move.
        stage = self.wanted.stages[-1]
        reach = stage.rate * stage.steps / 2
        with torch.no_grad():
            self.trainer.generator.shift.clamp_(-reach, reach)
            self.trainer.generator.log_ratio.clamp_(-reach, reach)
        if not self.changes:
            self._unmeasured_stops = list(self._stops)

    def measure(self) -> Measurement:
        own = super().measure()
        if len(self._distances_by_sigma0) == len(self._stops):
            points = [self._distances_by_sigma0[stop] for stop in self._stops]
            distances = {name: [point[name] for point in points] for name in points[0]}
            own.scalars["sigma0"] = self.trainer.settings.prior_std
            own.scalars["by_sigma0"] = {"stops": self._stops, "distances": distances}
        return Measurement(own.scalars, {**own.arrays, **self.trainer.other_draws()})

    def _plan_steps_after_run(self) -> None:
        """Plan to train the posterior, starting from the weights of a finished run.

        The critic starts from new weights, so it gets the higher learning rate of the prior's training stage.
        """
        first, last = self.wanted.stages[0], self.wanted.stages[-1]
        self.trainer.follow(last.model_copy(update={"critic_rate": first.critic_rate, "critic_decay": 1.0}))

    def _plan_steps_after_move(self, before: Recipe) -> None:
        if self.trainer.stage.name == "prior":
            return
        if self.wanted.prior_key() != before.prior_key():
            prior, posterior = self.wanted.stages
            self.trainer.follow(prior.model_copy(update={"steps": prior.steps // 2}), posterior)
        else:
            self.trainer.follow(self.wanted.stages[-1])
