"""How the mixture generator keeps training while a user moves its sliders.

A run's mixture trains on its certificate rows, which exploring must not read. So here some of the fit rows
play their part, and the held-back fit rows serve as the test rows.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.cluster.vq import kmeans2

from pacviz.data.splits import Splits
from pacviz.models.explorer import Explorer
from pacviz.models.gan.mixture import Mixture
from pacviz.models.measuring import Measurement
from pacviz.models.recipe import Recipe
from pacviz.util.arrays import Stream

_CLUSTERED_ROWS = 1000
_STEPS_BEFORE_RESTART = 80  # A dragged slider moves again within this many steps, so it causes none.
_MERGED = 0.4  # A cloud's standard deviation, against the data's scale, above which it covers its neighbours.
_SETTLED_LOG_RATIO = -3.5  # About where training leaves a cloud's width, against the data's scale.


class MixtureExplorer(Explorer):
    """A mixture that keeps training. Unlike other models, it trains again when n moves."""

    trainer: Mixture

    def __init__(self, splits: Splits, recipe: Recipe) -> None:
        self._all_rows = splits
        self._may_restart, self._moved_at = False, 0
        super().__init__(self._splits_for(recipe.n), recipe)

    def shows_at_once(self, values: Mapping[str, Any]) -> bool:
        """Return whether `values` change K, since new centres are placed without any training."""
        return "components" in values and values["components"] != self.trainer.settings.components

    def steer(self, values: Mapping[str, Any]) -> None:
        before, rows = self.wanted, self._splits_for(values.get("n", self.wanted.n))
        has_other_rows = len(rows.certificate) != len(self.trainer.splits.certificate)
        if has_other_rows:
            self.trainer.splits = rows
        super().steer(values)
        if has_other_rows:
            self._plan_steps_after_move(before)

    def take_step(self) -> None:
        """Take a step of training. Once a drag has paused, start anew if the clouds still overlap.

        Clouds that a small λ has merged separate too slowly by themselves, and would end far from a run's.
        """
        super().take_step()
        trainer = self.trainer
        if self._may_restart and trainer.step == self._moved_at + _STEPS_BEFORE_RESTART:
            deviations = trainer.centres.means_and_deviations()[1]
            if deviations.mean() > _MERGED * min(trainer.prior.scale, trainer.settings.prior_std):
                trainer.start_posterior()
                trainer.follow(*self.wanted.settings.stages())

    def measure(self) -> Measurement:
        own = self._checked_measurement()
        own.scalars["sigma0"] = self.trainer.settings.prior_std
        own.scalars["sums_of_centres"] = self.trainer.centres.summary()
        return own

    def _splits_for(self, n: int) -> Splits:
        """Return splits whose certificate rows are the first n fit rows, or all of them if there are fewer.

        The yardsticks need other rows than those, and get the held-back ones.
        """
        return replace(self._all_rows, certificate=self._all_rows.fit[:n], fit=self._all_rows.test)

    def _plan_steps_after_run(self) -> None:
        """Start near where a run ends. The run's own posterior has seen certificate rows, and is not used."""
        self._place_centres()
        self.trainer.follow(*self.wanted.settings.stages())

    def _plan_steps_after_move(self, before: Recipe) -> None:
        if self.trainer.settings.components != dict(before.settings)["components"]:
            self._place_centres()
        self._may_restart = self.wanted.lam >= before.lam
        self.trainer.follow(*self.wanted.settings.stages())
        self._moved_at = self.trainer.step

    def _place_centres(self) -> None:
        """Put narrow clouds on the clusters of the rows, so that the first picture is near the last."""
        trainer, settings = self.trainer, self.trainer.settings
        rows = trainer.space.points(trainer.splits.certificate[:_CLUSTERED_ROWS])
        count = min(settings.components, len(np.unique(rows, axis=0)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # An empty cluster keeps its centre, which is good enough.
            found, cluster = kmeans2(rows, count, iter=4, minit="++", seed=trainer.streams(Stream.TRAINING))
        prior, means = trainer.prior, np.resize(found, trainer.centres.shift.shape)
        noise = max(float(np.std(rows - found[cluster])), prior.noise / 10)
        with torch.no_grad():
            trainer.centres.shift.copy_(torch.from_numpy((means - prior.middle) / settings.prior_std))
            trainer.centres.log_ratio.fill_(_SETTLED_LOG_RATIO + math.log(prior.scale / settings.prior_std))
            trainer.log_noise.shift.fill_(math.log(noise / prior.noise))
