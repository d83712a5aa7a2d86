"""The VAE's settings, and its default recipe.

A *recipe* is a run's settings with every default filled in.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pacviz.bounds.glossary import GLOSSARY
from pacviz.data.splits import Space
from pacviz.models.settings import OF_SAMPLES, ON_IMAGES, Settings, Stage, is_own_or_table, register_model
from pacviz.models.vae.family import VAE
from pacviz.util.fields import architecture, lipschitz, setting

_LEARNED = {"variance": ("learned",)}


@register_model
class VaeSettings(Settings):
    """The settings of the Lipschitz VAE."""

    model = "vae"
    family = VAE
    label = "VAE"
    trainers: ClassVar = {
        "points": "pacviz.models.vae.trainer:Vae",
        "images": "pacviz.models.vae.trainer:ImageVae",
    }
    measures = (
        *("reconstruction", "scaled_reconstruction", "kl_sum", "latent_gap", "transport", "mean_distance"),
        *("loss_shortfall", "k_encoder", "k_decoder", "k_sigma", *OF_SAMPLES),
        *("fit_reconstruction", "fit_transport", "losses", "fit_losses"),
        *("test_reconstruction", "test_scaled_reconstruction", "test_regeneration", "test_transport"),
    )
    fact_names = ("model_unseen", "sigma1")
    remedy = "a λ nearer to n, or smaller Lipschitz constants"

    k_encoder: float = lipschitz(2.0, "Kφ", f"{GLOSSARY['Kφ']} On tables and drawings it is 1 unless set.")
    k_decoder: float = lipschitz(
        2.0, "Kθ", f"{GLOSSARY['Kθ']} Unless set, it is 4 on tables and drawings, and 6 on images."
    )
    variance: Literal["fixed", "learned"] = setting(
        "fixed", "Decoder variance", "fixed, or learned as a function of z, for Proposition F.1."
    )
    sigma1: float = setting(
        0.5,
        "σ₁",
        GLOSSARY["σ₁"],
        (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
        _LEARNED,
        live=True,
        ge=0.001,
        lt=1,
    )
    k_sigma: float = lipschitz(0.5, "Kσ", GLOSSARY["Kσ"], _LEARNED)
    latent: int | None = architecture("latent", "5, or 8 on images")
    width: int | None = architecture("width", "100, in the encoder and the decoder")
    depth: int | None = architecture("depth", "3, in the encoder and the decoder")

    @classmethod
    def defaults_with(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        if is_own_or_table(values.get("dataset")):
            # Chosen with λ by benchmarks/table_defaults.py. Kφ·Kθ, for which the bounds pay, stays 4.
            return {"k_encoder": 1.0, "k_decoder": 4.0}
        # Images lie far apart, and a decoder that cannot reach them draws faint smudges.
        return {"k_decoder": 6.0} if values.get("dataset") in ON_IMAGES["dataset"] else {}

    def facts(self, space: Space) -> dict[str, Any]:
        return {"model_unseen": True, "sigma1": self.sigma1 if self.variance == "learned" else None}

    @property
    def usual_lam(self) -> str:
        return "4*n" if is_own_or_table(self.dataset) else "n"

    def default_sizes(self, space: Space) -> dict[str, Any]:
        return {"latent": 8 if self.on_images else 5, "width": 100, "depth": 3}

    def default_lam(self, n: int, space: Space) -> str:
        return self.usual_lam

    def lam_range(self, n: int) -> tuple[float, float]:
        return n / 100, n * 100

    def layers(self) -> dict[str, tuple[int, ...]]:
        return {"deviation": (32, 32) if self.variance == "learned" else ()}

    def stages(self) -> tuple[Stage, ...]:
        steps, rate = (2000, 3e-3) if self.on_images else (360 if self.simple_data else 800, 6e-3)
        stage = Stage(name="training", steps=steps, rate=rate, betas=(0.9, 0.9), decay="cosine")
        return (stage.model_copy(update={"even_batches": self.simple_data}),)

    def least_frames(self) -> dict[str, int]:
        return {"training": 20 if self.on_images else 32}
