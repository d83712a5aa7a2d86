"""One explored model: what it does when a setting moves, and when it has settled."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any, cast

import numpy as np
import torch

from pacviz.explore.start import Start, live_values
from pacviz.models.gan.trainer import Gan
from pacviz.models.measuring import Measurement
from pacviz.models.recipe import Recipe
from pacviz.models.trainer import as_tensors, make_trainer
from pacviz.models.vae.trainer import Vae
from pacviz.util.errors import DivergedError

_COMPARED_STEPS, _CLEARLY_BETTER = 20, 0.02  # For the mean objective of a VAE and its rival.
# A constant is a factor on a network's output, so a jump would throw the samples outward.
_EASED = ("k_encoder", "k_decoder", "k_sigma", "k_generator")
_MOST_FACTOR_A_STEP = 1.1


class Explorer(ABC):
    """It trains in its recipe's own stages, and takes up the last one again after a move."""

    def __init__(self, start: Start) -> None:
        self.trainer, self.wanted = make_trainer(start.splits, start.recipe), start.recipe
        self._splits = start.splits
        self._easing: dict[str, float] = {}
        if start.weights:
            self.trainer.nets.load_state_dict(as_tensors(start.weights), strict=False)
            self._go_on_from_a_run()

    @property
    def settled(self) -> bool:
        return not self.changes

    @property
    def changes(self) -> bool:
        """Whether the model on show is still being trained."""
        return bool(self.trainer.steps_left or self._easing)

    def shows_at_once(self, values: Mapping[str, Any]) -> bool:
        """Whether these values change the picture with no step taken, as a new σ₀ does."""
        return "sigma0" in values and values["sigma0"] != dict(self.wanted.settings)["sigma0"]

    def steer(self, values: Mapping[str, Any]) -> None:
        before, self.wanted = self.wanted, self.wanted.changed(**values)
        wanted, weight = live_values(self.wanted), self.trainer.kl_weight
        self._easing = {name: wanted.pop(name) for name in _EASED if name in wanted}
        self.trainer.change(**wanted)
        moved = {name for name, value in live_values(before).items() if value != values.get(name, value)}
        if moved - {"delta", "n", "lam"} or not math.isclose(weight, self.trainer.kl_weight):
            self._train_again(before)
        self._ease()

    def take_step(self) -> None:
        self._ease()
        if self.trainer.steps_left:
            self.trainer.take_step()

    def measure(self) -> Measurement:
        """Every picture shares one draw of the noise, so what moves in it is the model."""
        held_back, trainer = self._splits.certificate, self.trainer
        rows = held_back[: self.wanted.n]  # No more than n, since U is larger on few rows.
        if len(rows) != len(trainer.splits.certificate):
            trainer.splits = replace(self._splits, certificate=rows, test=rows)
        own = trainer.measure(0, final=False)
        if "kl_sum" in own.scalars:  # It stays a sum over all held-back rows, whatever n was by then.
            own.scalars["kl_sum"] *= len(held_back) / len(rows)
        if not all(np.isfinite(value).all() for value in (*own.scalars.values(), *own.arrays.values())):
            raise DivergedError("a measurement is no longer finite")
        return own

    @abstractmethod
    def _go_on_from_a_run(self) -> None:
        """Say which steps are left to a model that has a run's weights."""

    @abstractmethod
    def _train_again(self, before: Recipe) -> None:
        """Say which steps are left after a move from these settings."""

    def _ease(self) -> None:
        now = dict(self.trainer.settings)
        self._easing = {name: value for name, value in self._easing.items() if value != now[name]}
        if self._easing:
            most = _MOST_FACTOR_A_STEP
            eased = {k: min(max(v, now[k] / most), now[k] * most) for k, v in self._easing.items()}
            self.trainer.change(**eased)


class VaeExplorer(Explorer):
    """After a move it goes on from its weights. Then, unseen, a rival trains from the seed.

    A posterior that has collapsed, or was bent by an extreme constant, can take thousands of steps to come
    back, where new weights take dozens. So the rival takes the model's place once it is clearly better.
    """

    trainer: Vae

    def __init__(self, start: Start) -> None:
        self._rival: Vae | None = None
        self._rival_is_due = False
        self._objectives: deque[float] = deque(maxlen=_COMPARED_STEPS)
        self._to_beat = 0.0
        super().__init__(start)

    @property
    def settled(self) -> bool:
        return not (self.changes or self._rival_is_due)

    def take_step(self) -> None:
        if self._rival_is_due and not self.changes:
            self._train_rival()
        else:
            super().take_step()
            self._objectives.append(float(self.trainer.objective))

    def _train_rival(self) -> None:
        if self._rival is None:
            own = fmean(self._objectives)
            self._rival, self._to_beat = self._new_rival(), own - _CLEARLY_BETTER * abs(own)
            self._objectives.clear()
        self._rival.take_step()
        self._objectives.append(float(self._rival.objective))
        has_won = len(self._objectives) == _COMPARED_STEPS and fmean(self._objectives) < self._to_beat
        if has_won:
            self._rival.recipe = self.trainer.recipe  # δ or n may have moved meanwhile.
            self.trainer = self._rival
        if has_won or not self._rival.steps_left:
            self._rival, self._rival_is_due = None, False

    def _new_rival(self) -> Vae:
        """In half a run's steps. The constants magnify each step, so the rate falls as they grow."""
        rival, (stage,) = cast(Vae, make_trainer(self._splits, self.wanted)), self.wanted.stages
        rate = stage.rate * min(
            4, max(0.5, 4 / math.sqrt(rival.settings.k_encoder * rival.settings.k_decoder))
        )
        rival.step = self.trainer.step
        rival.follow(stage.model_copy(update={"steps": stage.steps // 2, "rate": rate}))
        return rival

    def _go_on_from_a_run(self) -> None:
        self.trainer.follow()

    def _train_again(self, before: Recipe) -> None:
        """A large constant magnifies each step, so the rate is lower there."""
        (stage,), values = self.wanted.stages, live_values(self.wanted)
        if self.trainer.step == 0 and self.trainer.steps_left:  # It has yet to begin, and so is new.
            return
        rate = stage.rate * min(1, math.sqrt(4 / max(values["k_encoder"], values["k_decoder"])))
        self.trainer.follow(stage.model_copy(update={"steps": stage.steps // 6, "rate": rate}))
        self._rival, self._rival_is_due = None, True


class GanExplorer(Explorer):
    """Before and after its posterior trains, it measures ahead: one step for each of σ₀'s stops."""

    trainer: Gan[Any]

    def __init__(self, start: Start) -> None:
        self._stops: list[float] = list(start.recipe.settings.hint("sigma0", "stops"))
        self._ahead: dict[float, dict[str, float]] = {}
        self._due = list(self._stops)
        super().__init__(start)

    @property
    def settled(self) -> bool:
        return not (self.changes or self._due)

    def take_step(self) -> None:
        if self.trainer.stage.name == "prior":
            self._ahead, self._due = {}, list(self._stops)
            self._train()
        elif self._due:
            self._measure_at(self._due.pop())
        else:
            self._train()

    def _measure_at(self, sigma0: float) -> None:
        own = self.trainer.settings.sigma0
        self.trainer.change(sigma0=sigma0)
        self._ahead[sigma0] = self.trainer.quick_distances()
        self.trainer.change(sigma0=own)

    def _train(self) -> None:
        super().take_step()
        # No run's posterior gets further from its prior than this, and one stage must be able to lead back.
        stage = self.wanted.stages[-1]
        reach = stage.rate * stage.steps / 2
        with torch.no_grad():
            self.trainer.generator.shift.clamp_(-reach, reach)
            self.trainer.generator.log_ratio.clamp_(-reach, reach)
        if not self.changes:
            self._due = list(self._stops)

    def measure(self) -> Measurement:
        own = super().measure()
        if len(self._ahead) == len(self._stops):
            points = [self._ahead[stop] for stop in self._stops]
            distances = {name: [point[name] for point in points] for name in points[0]}
            own.scalars["sigma0"] = self.trainer.settings.sigma0
            own.scalars["ahead"] = {"stops": self._stops, "distances": distances}
        return Measurement(own.scalars, {**own.arrays, **self.trainer.other_draws()})

    def _go_on_from_a_run(self) -> None:
        """Its critic is new, and learns at first as fast as the prior's did."""
        first, last = self.wanted.stages[0], self.wanted.stages[-1]
        self.trainer.follow(last.model_copy(update={"critic_rate": first.critic_rate, "critic_decay": 1.0}))

    def _train_again(self, before: Recipe) -> None:
        if self.trainer.stage.name == "prior":
            return
        if self.wanted.prior_key() != before.prior_key():
            prior, posterior = self.wanted.stages
            self.trainer.follow(prior.model_copy(update={"steps": prior.steps // 2}), posterior)
        else:
            self.trainer.follow(self.wanted.stages[-1])


def make_explorer(start: Start) -> Explorer:
    return VaeExplorer(start) if start.recipe.settings.family == "vae" else GanExplorer(start)
