"""The GANs' family: its lab, its exploring and its size on disk.

A *frame* is a run's measurements at one step of training. A *recipe* is a run's settings with every
default filled in. To *explore* a model is to keep training it while a user moves its sliders.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from pacviz.models.family import Arrays, Family, SliderGuide, count_weights, finer_stops
from pacviz.models.gan.mixture_prior import parameter_count

if TYPE_CHECKING:
    from pacviz.models.recipe import Recipe

_LAMS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
_PREFIXES = ("", "test_", "repeated_")  # While exploring, all three name the same measurement.
MIXTURE_GUIDES = {
    "lam": SliderGuide(
        "trust in the rows",
        "Raising λ makes learning cheaper, so the misfit falls, but the safety margin grows. Too much or too "
        "little λ makes the guarantee worse. Unless you set it, λ aims for the best.",
    ),
    "sigma0": SliderGuide(
        "prior's width",
        "How far from the middle the prior expects a centre. A narrow prior makes it costly to reach the "
        "data, and a wide one makes it costly to pin a centre down.",
    ),
    "components": SliderGuide(
        "centres", "More centres can fit the data better, but each one has to pay for its place in the KL."
    ),
    "n": SliderGuide(
        "rows of data",
        "The rows that train the model and also certify it. With more, the same KL costs less.",
    ),
}


class GanFamily(Family):
    """The adversarial models. Their prior and posterior are distributions over the generator's weights."""

    name = "gan"
    label = "GAN"
    example_dataset = "ring"
    suggested_sweep: ClassVar = {"dataset": "ring", "sigma0": "1e-3, 1e-2, 1e-1"}
    slider_guides: ClassVar = {
        "lam": SliderGuide(
            "trust in the rows",
            "Raise λ, and learning and being sure get cheaper, but the margin for luck grows. Under a narrow "
            "prior the samples hardly move.",
        ),
        "sigma0": SliderGuide(
            "prior's spread",
            "The noise on the generator's weights. A wide prior blurs the samples; a narrow one leaves the "
            "posterior no room to learn.",
        ),
        "k_critic": SliderGuide(
            "slope",
            "The critic's greatest slope. The bound has λ′ = Kλ in λ's place. An automatic λ makes up for K, "
            "so set λ first to see K move the terms.",
        ),
    }
    explorer = "pacviz.models.gan.explorer:GanExplorer"
    # The critic and the posterior have trained on certificate rows. `net` holds the prior's batch statistics.
    blind_weights = ("generator.prior_mean", "net.")
    networks_started_anew = ("critic",)
    lipschitz_constants = ("k_generator", "k_critic")

    def lam_stops(self, n: int) -> dict[str, float]:
        return {f"{lam:g}": lam for lam in finer_stops(_LAMS)}

    def arrays_to_draw(
        self, recipe: "Recipe", frame_steps: Sequence[int], frame: int, read_frame: Callable[[int], Arrays]
    ) -> Arrays:
        """Return the frame's arrays, and under "prior" the samples of the prior's latest frame.

        A mixture's frame describes the prior itself, and needs no samples of it.
        """
        arrays = read_frame(frame)
        if _components(recipe):
            return arrays
        prior_frame = min(frame, frame_steps.index(recipe.prior_steps))
        of_prior = arrays if prior_frame == frame else read_frame(prior_frame)
        return arrays | {"prior": of_prior["generated"]}

    def estimate_at(self, recipe: "Recipe", measured: Mapping[str, Any], held_back: int) -> dict[str, Any]:
        """Return the measurements, carried over to the recipe's σ₀.

        A new σ₀ moves a network's samples. Their distances stay as they are until the explorer has measured
        them at each value of the σ₀ slider. It leaves a mixture's samples alone, and changes the KL.
        """
        estimate = super().estimate_at(recipe, measured, held_back)
        if "by_sigma0" in measured:
            estimate |= distances_at_sigma0(dict(recipe.settings)["sigma0"], measured)
        if "sums_of_centres" in measured:
            more = more_kl_at_sigma0(dict(recipe.settings)["sigma0"], measured)
            estimate |= {name: measured[name] + more for name in ("kl", "log_density_ratio")}
        return estimate

    def frame_bytes(self, recipe: "Recipe", dimension: int) -> int:
        # Each centre has a mean and a deviation for each coordinate, in at most single precision.
        return super().frame_bytes(recipe, dimension) + 8 * _components(recipe) * (dimension + 1)

    def checkpoint_size(self, recipe: "Recipe", dimension: int) -> int:
        if components := _components(recipe):
            return 9 * parameter_count(components, dimension)
        settings, layers, latent = recipe.settings, recipe.layers, recipe.settings.resolved("latent")
        if settings.on_images:  # A kernel is at most 4 × 4.
            generator = 16 * count_weights(latent, *layers["generator"], 1)
            critic = 16 * count_weights(1, *layers["critic"])
        else:
            generator = count_weights(latent, *settings.hidden, *layers.get("generator_end", ()), dimension)
            critic = count_weights(dimension, *layers["critic"], 1)
        # A generator's weight has a prior mean, a shift and a spread, each with Adam's two moments, and the
        # mean may have a copy that trains. A critic's weight has two moments for each of the two stages.
        return 10 * generator + 5 * critic


def _components(recipe: "Recipe") -> int:
    """Return the number of a mixture's centres, or 0 if the generator is a network."""
    values = dict(recipe.settings)
    return int(values["components"]) if values.get("generator") == "mixture" else 0


def more_kl_at_sigma0(sigma0: float, measured: Mapping[str, Any]) -> float:
    """Return by how much a mixture's KL grows if only its prior changes, to the width `sigma0`."""
    ratio, centres = measured["sigma0"] / sigma0, measured["sums_of_centres"]
    return float(centres["squares"] * (ratio**2 - 1) / 2 - centres["count"] * math.log(ratio))


def distances_at_sigma0(sigma0: float, measured: Mapping[str, Any]) -> dict[str, float]:
    """Estimate the distances to the data at `sigma0`, by interpolating between measured values of σ₀.

    No formula gives a distance from σ₀. So `GanExplorer` measures the distances beforehand at each value that
    the σ₀ slider can take, and they arrive here in `measured["by_sigma0"]`.
    """
    stops = np.log(measured["by_sigma0"]["stops"])
    distances: dict[str, float] = {}
    for name, curve in measured["by_sigma0"]["distances"].items():
        if min(curve) > 0:
            before, after = np.interp(np.log([measured["sigma0"], sigma0]), stops, np.log(curve))
            value = measured[name] * float(np.exp(after - before))
            distances |= {prefix + name: value for prefix in _PREFIXES if prefix + name in measured}
    return distances


GAN = GanFamily()
