"""The VAE's family: its lab, its exploring, its advice and its size on disk.

To *explore* a model is to keep training it while a user moves its sliders.
"""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.formulas.moments import mean_square
from pacviz.bounds.theorem import Inputs
from pacviz.models.family import Family, SliderGuide, count_weights

if TYPE_CHECKING:
    from pacviz.models.recipe import Recipe

_FACTORS_OF_N = (100, 80, 64, 50, 40, 32, 25, 20, 16, 12.5, 10, 8, 6.4, 5, 4, 3.2, 2.5, 2, 1.6, 1.25)
_COLLAPSED_KL = 0.02  # In nats a row.


class VaeFamily(Family):
    """The variational autoencoders. Their KL is a sum over the rows, so λ is set in multiples of n."""

    name = "vae"
    label = "VAE"
    example_dataset = "circle"
    suggested_sweep: ClassVar = {"dataset": "two-gaussians", "lam": "n/4, n, 10*n"}
    slider_guides: ClassVar = {
        "lam": SliderGuide(
            "trust in the rows",
            "Raise λ, and learning gets cheaper, so rows are rebuilt more sharply, though samples may "
            "scatter. But the margin for luck grows.",
        ),
        "k_encoder": SliderGuide(
            "encoder's slope",
            "How far the encoder may stretch a distance. Too little blurs the codes; more swells the average "
            "distance.",
        ),
        "k_decoder": SliderGuide(
            "decoder's slope",
            "How far the decoder may stretch a distance. Too little cannot reach the data; more swells the "
            "average distance.",
        ),
    }
    explorer = "pacviz.models.vae.explorer:VaeExplorer"
    blind_weights = ("encoder.", "decoder.", "deviation.")
    lipschitz_constants = ("k_encoder", "k_decoder", "k_sigma")

    def lam_stops(self, n: int) -> dict[str, float]:
        below = {f"n/{factor:g}": n / factor for factor in _FACTORS_OF_N}
        above = {f"{factor:g}n": factor * n for factor in reversed(_FACTORS_OF_N)}
        return below | {"n": n} | above

    def estimate_at(self, recipe: "Recipe", measured: Mapping[str, Any], held_back: int) -> dict[str, Any]:
        """Rescale the KL from a sum over the held-back rows to a sum over n rows."""
        estimate = super().estimate_at(recipe, measured, held_back)
        estimate["kl_sum"] *= recipe.n / held_back
        return estimate

    def advice(self, recipe: "Recipe", dimension: int, evidence: Evidence, delta: float) -> list[str]:
        directions = min(recipe.settings.resolved("latent"), dimension)
        general = super().advice(recipe, dimension, evidence, delta)
        return [*general, *_advice_on_networks(evidence.measured, directions)]

    def checkpoint_size(self, recipe: "Recipe", dimension: int) -> int:
        latent = recipe.settings.resolved("latent")
        encoder_and_decoder = 2 * count_weights(2 * latent, *recipe.settings.hidden, dimension)
        # Adam keeps two moments beside each weight.
        return 3 * (encoder_and_decoder + count_weights(latent, *recipe.layers["deviation"]))


def _advice_on_networks(known: Inputs, directions: int) -> Iterator[str]:
    """Yield advice on a collapsed posterior, and on Lipschitz constants that are too small for the data.

    `directions` is the number of directions in which the decoder can spread its samples.
    """
    if (nats := known["kl_sum"] / known["n"]) < _COLLAPSED_KL:
        yield (
            f"The posterior has collapsed: its KL is {nats:.2g} nats a row, so a code says almost nothing "
            "about its row. Raise λ, tenfold at first, or raise Kφ and Kθ."
        )
    if (stretch := known["k_encoder"] * known["k_decoder"]) < 0.99:
        yield (
            f"Kφ·Kθ is {stretch:.2g}, so reconstructions lie closer together than their rows, and cannot "
            "reach them all. Raise Kφ or Kθ until their product is above 1."
        )
    if "fit_radii" in known:
        # By Poincaré's inequality, a K-Lipschitz image of N(0, I) spreads by at most K in each direction.
        spread, most = math.sqrt(mean_square(known["fit_radii"])), known["k_decoder"] * math.sqrt(directions)
        if spread > 1.02 * most:
            yield (
                f"The decoder cannot reach the data: its samples spread by at most {most:.3g} around their "
                f"mean, and the rows by {spread:.3g}. Raise Kθ above {spread / math.sqrt(directions):.3g}."
            )


VAE = VaeFamily()
