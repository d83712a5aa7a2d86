"""An explorer keeps one model training while a user moves its sliders, and knows when it has settled.

Each family has its own subclass, which decides how much training follows a move.

A *recipe* is a run's settings with every default filled in. *Live* settings are those that may change
during training, such as λ.
"""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from pacviz.data.splits import Splits
from pacviz.models.distance_meter import DistanceMeter
from pacviz.models.family import Arrays
from pacviz.models.measuring import Measurement
from pacviz.models.recipe import Recipe
from pacviz.models.trainer import as_tensors, make_trainer
from pacviz.util.errors import DivergedError

_MOST_FACTOR_A_STEP = 1.1
_meters_in_use: WeakValueDictionary[tuple[object, ...], DistanceMeter] = WeakValueDictionary()


class Explorer(ABC):
    """A model that goes on training from its current weights whenever its settings change.

    It starts from its seed, unless `follow_run` is called first. `wanted` is the recipe that the user asks
    for; the trainer's own recipe can lag behind it while a Lipschitz constant is being changed gradually.
    """

    # The Lipschitz constants that move to a new value by small steps. Each is a factor on a network's output,
    # so a jump would throw the samples outward.
    eased_settings: tuple[str, ...] = ()

    def __init__(self, splits: Splits, recipe: Recipe) -> None:
        self.trainer, self.wanted = make_trainer(splits, recipe), recipe
        self._splits = splits
        self._easing: dict[str, float] = {}
        self._meter: DistanceMeter | None = None

    def follow_run(self, weights: Arrays) -> None:
        """Start where a stored run ended, with those of its weights that no certificate row has shaped."""
        self.trainer.nets.load_state_dict(as_tensors(weights), strict=False)
        self._plan_steps_after_run()

    @property
    def settled(self) -> bool:
        """Whether the explorer has no work left until a setting moves."""
        return not self.changes

    @property
    def changes(self) -> bool:
        """Whether the model that the user sees is still being trained."""
        return bool(self.trainer.steps_left or self._easing)

    def shows_at_once(self, values: Mapping[str, Any]) -> bool:
        """Return whether these new values change the picture without any step of training."""
        return False

    def steer(self, values: Mapping[str, Any]) -> None:
        """Change settings during training, and plan more steps if the new values change the objective."""
        before, self.wanted = self.wanted, self.wanted.changed(**values)
        wanted, weight = self.wanted.live_values, self.trainer.kl_weight
        self._easing = {name: wanted.pop(name) for name in self.eased_settings if name in wanted}
        self.trainer.change(**wanted)
        moved = {name for name, value in before.live_values.items() if value != values.get(name, value)}
        if moved - {"delta", "n", "lam"} or not math.isclose(weight, self.trainer.kl_weight):
            self._plan_steps_after_move(before)
        self._ease()

    def take_step(self) -> None:
        """Do one small piece of the work that is left, usually one step of training."""
        self._ease()
        if self.trainer.steps_left:
            self.trainer.take_step()

    def measure(self) -> Measurement:
        """Estimate the bounds' inputs on the held-back rows, and draw the model's points.

        Every measurement uses the same noise, so only the model moves the picture.
        """
        held_back, trainer = self._splits.certificate, self.trainer
        rows = held_back[: self.wanted.n]  # No more than n, since U is larger on few rows.
        if len(rows) != len(trainer.splits.certificate):
            trainer.splits = replace(self._splits, certificate=rows, test=rows)
        return self._checked_measurement()

    def _share_meter(self) -> None:
        """Give the trainer the meter of any other explored model that has the same rows and seed.

        A meter remembers what depends on the data alone, which is most of the work of a first picture. So a
        class that explores one dataset does that work once.
        """
        trainer, splits, settings = self.trainer, self.trainer.splits, self.trainer.settings
        if trainer.meter is self._meter:
            return
        parts = (splits.fit, splits.certificate, splits.test)
        rows = (*(hashlib.sha256(part.tobytes()).digest() for part in parts), splits.space.model_dump_json())
        key = *rows, type(trainer), trainer.recipe.measures, settings.seed, settings.fit_rows
        self._meter = _meters_in_use.setdefault(key, trainer.meter)
        trainer.use_meter(self._meter)

    def _checked_measurement(self) -> Measurement:
        self._share_meter()
        own = self.trainer.measure(0, final=False)
        if not all(np.isfinite(value).all() for value in (*own.scalars.values(), *own.arrays.values())):
            raise DivergedError("measuring the model gave NaN or infinity")
        own.scalars["matched_rows"] = min(len(self.trainer.splits.certificate), self.trainer.estimate_rows)
        return own

    @abstractmethod
    def _plan_steps_after_run(self) -> None:
        """Tell the trainer which steps to take when it starts from a stored run."""

    @abstractmethod
    def _plan_steps_after_move(self, before: Recipe) -> None:
        """Tell the trainer which steps to take now that the settings have moved away from `before`."""

    def _ease(self) -> None:
        """Move each setting that must change gradually one small step towards its wanted value."""
        now = dict(self.trainer.settings)
        self._easing = {name: value for name, value in self._easing.items() if value != now[name]}
        if self._easing:
            most = _MOST_FACTOR_A_STEP
            eased = {k: min(max(v, now[k] / most), now[k] * most) for k, v in self._easing.items()}
            self.trainer.change(**eased)
