"""What a family of models, such as the VAEs or the GANs, tells the rest of pacviz. It needs no torch.

Code outside `models/` never asks which family a model belongs to. It asks `settings.family` for the answer.

A *frame* is a run's measurements at one step of training. A *recipe* is a run's settings with every
default filled in. A slider's *stops* are the values that it can take. To *explore* a model is to keep
training it while a user moves its sliders.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacviz.bounds.advice import advice_on_sample_size
from pacviz.bounds.certificate import Evidence
from pacviz.models.settings import MODELS, Settings

if TYPE_CHECKING:
    from pacviz.models.recipe import Recipe

Arrays = dict[str, NDArray[Any]]
_STOPS_BETWEEN = 3  # A slider gets this many more stops between each two that are declared.


class SliderGuide(NamedTuple):
    """The words beside a lab's slider: a short name for its symbol, and what to watch while it moves."""

    nickname: str
    help: str


class Family(ABC):
    """The models that share a lab, and all that differs between one lab and another."""

    name: ClassVar[str]  # The address of its lab, which is the page `pages/<name>.py`.
    label: ClassVar[str]

    # What its lab shows.

    example_dataset: ClassVar[str]  # The lab opens on the shipped run of this dataset.
    suggested_sweep: ClassVar[Mapping[str, str]]  # What the Sweeps page fills its form with.
    slider_guides: ClassVar[Mapping[str, SliderGuide]]  # By the name of the setting.

    @property
    def models(self) -> dict[str, type[Settings]]:
        """The settings class of each model in this family, by the model's name."""
        return {name: kind for name, kind in MODELS.items() if kind.family is self}

    @abstractmethod
    def lam_stops(self, n: int) -> dict[str, float]:
        """Return the values of the lab's λ slider, as {λ written as text, such as "n": its number}."""

    def arrays_to_draw(
        self, recipe: "Recipe", frame_steps: Sequence[int], frame: int, read_frame: Callable[[int], Arrays]
    ) -> Arrays:
        """Return the arrays that the lab draws for one frame of a run, reading them with `read_frame`."""
        return read_frame(frame)

    # How it explores.

    explorer: ClassVar[str]  # Its `Explorer`, as "module:class". Only a worker imports that, and so torch.
    # The prefixes of the weights that no certificate row has shaped. Exploring takes only these from a run.
    blind_weights: ClassVar[tuple[str, ...]]
    # The keys of a recipe's `layers` whose networks have no such weights, so that their sizes need not match.
    networks_started_anew: ClassVar[tuple[str, ...]] = ()
    lipschitz_constants: ClassVar[tuple[str, ...]] = ()  # Settings that are also measured, under that name.

    def estimate_at(self, recipe: "Recipe", measured: Mapping[str, Any], held_back: int) -> dict[str, Any]:
        """Adjust an explorer's last measurement to the settings in `recipe`, with no further training.

        This lets the terms follow a slider at once. `held_back` is the number of rows that the explorer has
        for measuring.
        """
        values = dict(recipe.settings)
        constants = (name for name in self.lipschitz_constants if name in measured and name in values)
        return {**measured, **{name: values[name] for name in constants}}

    # What advice it gives.

    def advice(self, recipe: "Recipe", dimension: int, evidence: Evidence, delta: float) -> list[str]:
        """Return sentences that say what holds a trained model back, and what to change."""
        return advice_on_sample_size(evidence, delta)

    # How much room it takes.

    def frame_bytes(self, recipe: "Recipe", dimension: int) -> int:
        """Return an upper limit on the size of one frame's arrays, for points of this dimension."""
        return 10_000 + 600 * dimension + 800 * recipe.settings.latent_size(dimension)

    @abstractmethod
    def checkpoint_size(self, recipe: "Recipe", dimension: int) -> int:
        """Return an upper limit on the count of numbers in a checkpoint, for data of this dimension."""


@cache
def finer_stops(stops: tuple[float, ...]) -> tuple[float, ...]:
    """Return a slider's stops with more between them, evenly spaced in the logarithm and rounded."""
    between = (np.geomspace(low, high, _STOPS_BETWEEN + 2) for low, high in pairwise(stops))
    return tuple(dict.fromkeys(float(f"{value:.2g}") for values in between for value in values))


def count_weights(*sizes: int) -> int:
    """Count the weights and biases of a dense network whose layers have these sizes."""
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
