"""What an explored model starts from. Nothing here holds a certificate row or a test row.

A *recipe* is a run's settings with every default filled in. The *fit rows* are the real rows set aside for
training and other choices; bounds are computed on the *certificate rows*. To *explore* a model is to keep
training it while a user moves its sliders.
"""

import pkgutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pacviz.data.splits import Space, Splits
from pacviz.explore.wire import Message
from pacviz.models.catalogue import Settings
from pacviz.models.recipe import Recipe, make_recipe
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError

if TYPE_CHECKING:
    from pacviz.models.explorer import Explorer

_MOST_ROWS, _MOST_BYTES = 20_000, 8_000_000
_MOST_HELD_BACK = 4096


@dataclass(frozen=True)
class Start:
    """The recipe, the fit rows and any weights that a worker needs to begin exploring a model."""

    recipe: Recipe
    space: Space
    rows: Floats  # Fit rows only.
    weights: dict[str, NDArray[Any]] = field(default_factory=dict)  # The seed gives any that are not here.
    follows_run: bool = False  # Whether the model goes on from a stored run, which may hand on no weights.

    @classmethod
    def from_seed(cls, settings: Settings, splits: Splits) -> Self:
        """Start with untrained weights. Only the sizes of the certificate and test splits are read."""
        rows = splits.fit[: min(_MOST_ROWS, _MOST_BYTES // splits.fit[0].nbytes)].copy()
        return cls(make_recipe(settings.model_copy(update={"steps": None}), splits), splits.space, rows)

    def with_weights_of(self, *runs: RunFolder) -> Self:
        """Return a copy of this `Start` that begins from the trained weights of one of these runs.

        The runs must be on this data. The first is preferred, and then the one that differs in the fewest
        sliders. Only the weights that no certificate row has shaped are taken. If every run trained other
        networks, or trained on other fit rows, return this `Start` unchanged.
        """
        shape, wanted = shape_of(self.recipe), self.recipe.live_values.items()

        def rank(run: RunFolder) -> tuple[bool, int]:
            return run is not runs[0], len(wanted - run.recipe.live_values.items())

        for run in sorted((run for run in runs if shape_of(run.recipe) == shape), key=rank):
            with suppress(InputError):
                if (weights := _blind_weights(run.path, run.stamp())) is not None:
                    recipe = self.recipe.changed(**run.recipe.live_values)
                    return replace(self, recipe=recipe, weights=weights, follows_run=True)
        return self

    @cached_property
    def splits(self) -> Splits:
        """The splits for exploring, all made from the fit rows.

        The last few fit rows are left out of training. They serve as both the certificate split and the test
        split, since exploring must not see the real ones.
        """
        count = max(1, min(_MOST_HELD_BACK, len(self.rows) // 4))
        held_back = self.rows[-count:]
        return Splits(self.rows[:-count], held_back, held_back, self.space)

    @cached_property
    def outside(self) -> float | None:
        """An estimate of the mean distance by which a run would clip a row, or None if the data is no table.

        A table's domain is the box around its fit rows. So the held-back rows are compared with the box
        around the other fit rows.
        """
        if self.space.scaling is None:
            return None
        others, held_back = self.splits.fit, self.splits.certificate
        moves = held_back - held_back.clip(others.min(axis=0), others.max(axis=0))
        return float(np.linalg.norm(moves, axis=1).mean())

    def to_message(self) -> Message:
        about = {"recipe": self.recipe.model_dump(mode="json"), "space": self.space.model_dump(mode="json")}
        return Message(about | {"follows_run": self.follows_run}, {"rows": self.rows, **self.weights})

    @classmethod
    def from_message(cls, message: Message) -> Self:
        about, weights = message.about, dict(message.arrays)
        recipe, space = Recipe.model_validate(about["recipe"]), Space.model_validate(about["space"])
        return cls(recipe, space, weights.pop("rows"), weights, about["follows_run"])


@lru_cache(maxsize=4)  # A whole class starts from the same few runs.
def _blind_weights(path: Path, stamp: tuple[int, int]) -> dict[str, NDArray[Any]] | None:
    """Return a run's weights that no certificate row has shaped, or None if its prior is unfinished.

    `stamp` changes when the run does, and is there for the cache.
    """
    run = RunFolder(path)
    if report.last_certified(run).step < run.recipe.prior_steps:
        return None
    stored, blind = run.tensors(run.weights_path), run.settings.family.blind_weights
    return {name: value for name, value in stored.items() if name.startswith(blind)}


def make_explorer(start: Start) -> "Explorer":
    """Build the object that trains this kind of model (a VAE or a GAN) while its sliders move.

    This imports torch, so only a worker process calls it.
    """
    kind: type[Explorer] = pkgutil.resolve_name(start.recipe.settings.explorer)
    explorer = kind(start.splits, start.recipe)
    if start.follows_run:
        explorer.follow_run(start.weights)
    return explorer


def fixed_values(settings: Settings) -> dict[str, Any]:
    """Return the settings that cannot change during training, except `steps`, which exploring ignores."""
    return {name: v for name, v in settings if not settings.hint(name, "live") and name != "steps"}


def shape_of(recipe: Recipe) -> tuple[object, ...]:
    """Return a key that two recipes share if one can use the other's weights."""
    untaken = recipe.settings.family.networks_started_anew
    layers = {name: sizes for name, sizes in recipe.layers.items() if name not in untaken}
    return recipe.model, fixed_values(recipe.settings) | {"device": None}, layers
