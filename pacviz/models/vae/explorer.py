"""How a VAE keeps training while a user moves its sliders."""

import math
from collections import deque
from statistics import fmean
from typing import cast

from pacviz.data.splits import Splits
from pacviz.models.explorer import Explorer
from pacviz.models.measuring import Measurement
from pacviz.models.recipe import Recipe
from pacviz.models.trainer import make_trainer
from pacviz.models.vae.trainer import Vae

# A rival wins when its mean objective over this many steps is lower than the model's by this share.
_COMPARED_STEPS, _CLEARLY_BETTER = 20, 0.02


class VaeExplorer(Explorer):
    """A VAE that keeps training after a slider moves.

    A VAE whose posterior has collapsed, or that was trained with an extreme Lipschitz constant, can need
    thousands of steps to recover, while new weights need only dozens. So a second VAE, the *rival*, is then
    trained from scratch in the background. It replaces the first VAE if its objective is clearly better.
    """

    trainer: Vae
    eased_settings = ("k_encoder", "k_decoder", "k_sigma")

    def __init__(self, splits: Splits, recipe: Recipe) -> None:
        self._rival: Vae | None = None
        self._rival_is_due = False
        self._objectives: deque[float] = deque(maxlen=_COMPARED_STEPS)
        self._objective_to_beat = 0.0
        super().__init__(splits, recipe)

    @property
    def settled(self) -> bool:
        return not (self.changes or self._rival_is_due)

    def take_step(self) -> None:
        if self._rival_is_due and not self.changes:
            self._train_rival()
        else:
            super().take_step()
            self._objectives.append(float(self.trainer.objective))

    def measure(self) -> Measurement:
        """Measure the model. Its KL is scaled to a sum over all held-back rows, even if fewer were read."""
        measurement = super().measure()
        measurement.scalars["kl_sum"] *= len(self._splits.certificate) / len(self.trainer.splits.certificate)
        return measurement

    def _train_rival(self) -> None:
        """Train the rival, a second VAE started from scratch, for one step.

        The rival replaces the VAE that the user sees once its objective is clearly better.
        """
        if self._rival is None:
            own = fmean(self._objectives)
            self._rival, self._objective_to_beat = self._new_rival(), own - _CLEARLY_BETTER * abs(own)
            self._objectives.clear()
        self._rival.take_step()
        self._objectives.append(float(self._rival.objective))
        has_won = (
            len(self._objectives) == _COMPARED_STEPS and fmean(self._objectives) < self._objective_to_beat
        )
        if has_won:
            self._rival.recipe = self.trainer.recipe  # δ or n may have moved meanwhile.
            self.trainer = self._rival
        if has_won or not self._rival.steps_left:
            self._rival, self._rival_is_due = None, False

    def _new_rival(self) -> Vae:
        """Build the rival, a second VAE with new weights, to be trained for half as many steps as a run.

        Large Lipschitz constants magnify the effect of each step, so they get a lower learning rate.
        """
        rival, (stage,) = cast(Vae, make_trainer(self._splits, self.wanted)), self.wanted.stages
        rate = stage.rate * min(
            4, max(0.5, 4 / math.sqrt(rival.settings.k_encoder * rival.settings.k_decoder))
        )
        rival.step = self.trainer.step
        rival.follow(stage.model_copy(update={"steps": stage.steps // 2, "rate": rate}))
        return rival

    def _plan_steps_after_run(self) -> None:
        self.trainer.follow()

    def _plan_steps_after_move(self, before: Recipe) -> None:
        """Plan the training that follows a slider's move: a sixth of a run, or a quarter of a short one.

        The learning rate is lowered if the Lipschitz constants are large.
        """
        (stage,), values = self.wanted.stages, self.wanted.live_values
        if self.trainer.step == 0 and self.trainer.steps_left:  # No step is taken yet, so the plan stands.
            return
        rate = stage.rate * min(1, math.sqrt(4 / max(values["k_encoder"], values["k_decoder"])))
        steps = max(stage.steps // 6, min(stage.steps // 4, 100))
        self.trainer.follow(stage.model_copy(update={"steps": steps, "rate": rate}))
        self._rival, self._rival_is_due = None, True
