"""The settings of the GANs, and their default recipes.

A *recipe* is a run's settings with every default filled in.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from pacviz.bounds.glossary import GLOSSARY
from pacviz.data.domain import STORED_SIDE
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Embedded, Synthetic
from pacviz.data.splits import Space
from pacviz.models.family import SliderGuide
from pacviz.models.gan.family import GAN, MIXTURE_GUIDES
from pacviz.models.gan.mixture_prior import MixturePrior, planned_kl
from pacviz.models.settings import (
    OF_SAMPLES,
    ON_IMAGES,
    WITH_A_MIXTURE,
    Settings,
    Stage,
    is_own_or_table,
    register_model,
)
from pacviz.util.errors import InputError, described
from pacviz.util.fields import architecture, lipschitz, setting

_MEASURED = ("kl", "log_density_ratio", "critic_gap", "test_critic_gap", "k_critic")
# The critic must learn faster than the generator, and neither may have momentum, or modes are lost.
_ADVERSARIAL = {"rate": 2e-3, "betas": (0.0, 0.9), "critic_rate": 4e-3}
# A few modes are found early, and sharpen as the rates fall. Many modes need the critic fast for longer.
_ON_SIMPLE_DATA = _ADVERSARIAL | {"rate": 2.5e-3, "critic_rate": 5e-3, "decay": 1.5, "critic_decay": 3.0}
# Small networks at high rates clear the space between the modes soonest. The modes' shares then swing
# widely, and even batches and averaged weights steady them. The rate is that for the default width and depth.
_FILLING_MODES: dict[str, Any] = _ADVERSARIAL | {
    "even_batches": True,
    "rate": 7e-3,
    "decay": 0.5,
    "averaging": 5e-3,
    "critic_rate": 1e-2,
    "critic_decay": 3.0,
}
_FILLING_SIZES = {"latent": 5, "width": 64, "depth": 3}
# A Lipschitz generator cannot follow a faster critic.
_ON_A_MANIFOLD = _ADVERSARIAL | {"critic_rate": 2e-3}
_MATCHED = {"rate": 1e-2, "betas": (0.9, 0.99)}
_OF_A_MIXTURE: dict[str, Any] = {"batch": 128, "rate": 0.08, "betas": (0.8, 0.95)}
_ONLY_DENSE_ON_POINTS = {**ON_IMAGES, **WITH_A_MIXTURE}
_USUAL_SIGMA0, _MOST_DENSE_SIGMA0, _MOST_MIXTURE_SIGMA0 = 1e-3, 10, 1e15
_ON_IMAGES = {
    "small": {"rate": 4e-3, "critic_rate": 4e-3, "batch": 32, "penalised": 16},
    "paper": {"rate": 1e-4, "critic_rate": 1e-4, "batch": 64, "penalised": 64, "critic_steps": 5},
}
_CHANNELS = {"small": (16, 32, 64), "paper": (64, 128, 256, 512)}  # Reversed in the generator.


class GanSettings(Settings):
    """The settings that all GANs share: the prior over the generator's weights, and the generator's size."""

    family = GAN
    remedy = "a smaller σ₀ or a larger λ"

    sigma0: float | None = setting(
        _USUAL_SIGMA0,
        "σ₀",
        f"{GLOSSARY['σ₀']} A mixture's default follows the size of the domain; a network's is fixed.",
        (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1),
        live=True,
        gt=0,
    )
    prior: Literal["learned", "random"] = setting(
        "learned",
        "Prior",
        "learned: its mean trains on the fit rows. random: it is the initial weights, and sees no data.",
        unless=WITH_A_MIXTURE,
    )
    latent: int | None = architecture(
        "latent", "usually the number of columns; on ring 5, or 8 in the EBGAN; 24 on images", WITH_A_MIXTURE
    )
    width: int | None = architecture(
        "width", "128 in the generator; 64 in the WGAN on ring; 32 if it is Lipschitz", _ONLY_DENSE_ON_POINTS
    )
    depth: int | None = architecture(
        "depth", "3 in the generator; 2 if it is Lipschitz", _ONLY_DENSE_ON_POINTS
    )

    @model_validator(mode="after")
    def _prior_suits_the_generator(self) -> Self:
        most = _MOST_MIXTURE_SIGMA0 if self.is_mixture else _MOST_DENSE_SIGMA0
        if not (self.sigma0 is None and self.is_mixture) and not 0 < (self.sigma0 or 0) <= most:
            typed = described(self.sigma0) if self.sigma0 is None else f"{self.sigma0:g}"
            raise InputError(f"σ₀ (sigma0) must be a number above 0 and at most {most:g}, not {typed}.")
        return self

    @property
    def is_mixture(self) -> bool:
        """Whether the generator is a mixture of Gaussians, and not a network."""
        return False

    def may_be_left_to_default(self, name: str) -> bool:
        return self.is_mixture if name == "sigma0" else super().may_be_left_to_default(name)

    @property
    def prior_std(self) -> float:
        """σ₀, once a recipe has filled it in."""
        assert self.sigma0 is not None
        return self.sigma0

    @property
    def generator_constant(self) -> float | None:
        """The Lipschitz constant that every drawn generator must have, or None if there is no such limit."""
        return None

    def facts(self, space: Space) -> dict[str, Any]:
        return {"prior_unseen": True, "planned_kl": self.planned_kl(space)}

    def planned_kl(self, space: Space) -> float:
        """Return the KL for which every λ of the run is chosen. A network's posterior hardly moves."""
        return 0.0

    @property
    def usual_lam(self) -> str:
        return "best for a KL of 0"

    def default_sizes(self, space: Space) -> dict[str, Any]:
        latent = 8 if self._fills_modes else min(max(space.dimension, 2), 32)
        return {"latent": latent, "width": 128, "depth": 3}

    @property
    def _fills_modes(self) -> bool:
        """Whether the dataset is `ring` and the latent has more than 2 dimensions.

        Such a GAN gets its own default settings. They make the samples cover each of the ring's clusters,
        where they would otherwise lie on a thin line through the cluster.
        """
        return self.dataset == "ring" and (self.latent is None or self.latent > 2)

    def default_lam(self, n: int, space: Space) -> str:
        """Return, as text, the λ that gives the smallest bound if the KL turns out as planned.

        The bound adds (KL + ln(2/δ))/λ′ + λ′·w²/(4n) to its empirical term. Here λ′ is λ × `lam_scale`, and w
        is `_moment_width`, usually the domain's diameter.
        """
        nats = self.planned_kl(space) + math.log(2 / self.delta)
        best = 2 * math.sqrt(n * nats) / self._moment_width(space.domain.diameter)
        return repr(float(f"{best / self.lam_scale:.3g}"))

    def _moment_width(self, diameter: float | None) -> float:
        """Return w in the exponential-moment term λw²/(4n). In Theorem 3.1, w is the diameter Δ."""
        return diameter or 1.0

    def lam_range(self, n: int) -> tuple[float, float]:
        centre = math.sqrt(n) / self.lam_scale
        return centre / 100, centre * 100

    def layers(self) -> dict[str, tuple[int, ...]]:
        return {"critic": (64, 64, 64)}

    def stages(self) -> tuple[Stage, ...]:
        (prior_steps, posterior_steps), rates = self._usual_steps(), self._prior_rates()
        # The posterior is stored in units of σ₀, so one rate serves every σ₀.
        later: dict[str, Any] = rates | {"rate": 1e-2, "decay": 1.0, "averaging": 0.0, "even_batches": False}
        if self.prior == "random":  # The posterior gets all the steps, and its critic starts untrained.
            return (Stage(name="posterior", steps=prior_steps + posterior_steps, **later),)
        prior = Stage(name="prior", steps=prior_steps, **rates)
        later |= {"critic_rate": prior.critic_rate_after(prior_steps), "critic_decay": 0.0}
        return prior, Stage(name="posterior", steps=posterior_steps, **later)

    def least_frames(self) -> dict[str, int]:
        prior, posterior = (16, 3) if self.on_images else (36, 8)
        return {"prior": prior, "posterior": posterior if self.prior == "learned" else prior + posterior}

    def _usual_steps(self) -> tuple[int, int]:
        return 1400 if self.simple_data else 3300, 300

    def _prior_rates(self) -> dict[str, Any]:
        return _ADVERSARIAL


@register_model
class WganSettings(GanSettings):
    """The settings of the Wasserstein GAN."""

    model = "wgan"
    label = "WGAN"
    trainers: ClassVar = {
        "points": "pacviz.models.gan.wgan:Wgan",
        "images": "pacviz.models.gan.images:ImageWgan",
    }
    measures = (*_MEASURED, "transport", "test_transport", "k_generator", *OF_SAMPLES)
    fact_names = ("prior_unseen", "planned_kl", "critic_slope", "cube_latent")

    generator: Literal["dense", "mixture"] = setting(
        "dense",
        "Generator",
        "dense: a neural network, whose prior does nearly all the learning. mixture: K Gaussians, whose "
        "prior sees no certificate row, and which train on the very rows that certify them.",
    )
    components: int = setting(
        8,
        "K",
        "The number of centres in the mixture, from 1 to 128.",
        (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 25, 32, 40, 48, 64),
        WITH_A_MIXTURE,
        live=True,
        ge=1,
        le=128,
    )
    k_critic: float = lipschitz(
        1.0,
        "Critic's K",
        "The critic's Lipschitz constant: its greatest slope. The bound uses λ′ = Kλ.",
        unless=_ONLY_DENSE_ON_POINTS,
    )
    critic: Literal["network", "exact"] = setting(
        "network",
        "Critic",
        "network: a Lipschitz network. exact: optimal transport on each batch. "
        "On tables and drawings it is exact unless set.",
        unless=_ONLY_DENSE_ON_POINTS,
    )
    k_generator: float = lipschitz(
        4.0,
        "Generator's K",
        "A Lipschitz constant of every drawn generator: the most by which it can stretch a distance.",
        {"dataset": ("uniform-manifold",)},
        WITH_A_MIXTURE,
    )
    preset: Literal["small", "paper"] = setting(
        "small",
        "Preset",
        "small: a thin DCGAN at 28 × 28, for a CPU. paper: the standard one at 64 × 64, which needs a GPU.",
        when=ON_IMAGES,
        unless=WITH_A_MIXTURE,
    )

    @model_validator(mode="after")
    def _data_is_bounded(self) -> Self:
        dataset = DATASETS.get(str(self.dataset))
        if isinstance(dataset, Embedded):
            dataset = dataset.in_dimension(2)
        if isinstance(dataset, Synthetic) and dataset.domain.diameter is None:
            raise InputError(
                f"{self.dataset} is unbounded, so no WGAN bound holds on it; use the EBGAN or the VAE."
            )
        return self

    @classmethod
    def defaults_with(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        if values.get("generator") == "mixture":  # Its σ₀ waits for the data's domain.
            return {"critic": "exact", "prior": "random", "sigma0": None}
        if is_own_or_table(values.get("dataset")):
            return {"critic": "exact"}
        return {"device": "auto"} if values.get("preset") == "paper" else {}

    @property
    def is_mixture(self) -> bool:
        return self.generator == "mixture"

    @property
    def trains_on_n_rows(self) -> bool:
        return self.is_mixture

    @property
    def trainer(self) -> str:
        return "pacviz.models.gan.mixture:Mixture" if self.is_mixture else super().trainer

    @property
    def explorer(self) -> str:
        return "pacviz.models.gan.mixture_explorer:MixtureExplorer" if self.is_mixture else super().explorer

    @property
    def slider_guides(self) -> Mapping[str, SliderGuide]:
        return MIXTURE_GUIDES if self.is_mixture else super().slider_guides

    def stops(self, name: str, space: Space) -> tuple[float, ...]:
        if not (self.is_mixture and name == "sigma0"):
            return super().stops(name, space)
        unit = 10.0 ** round(math.log10(MixturePrior.of(space).scale / 2))  # σ₀ is in the data's units.
        return tuple(unit * stop for stop in (0.1, 0.3, 1, 2, 5, 10, 30))

    def latent_size(self, dimension: int) -> int:
        return dimension + 1 if self.is_mixture else super().latent_size(dimension)

    @property
    def usual_lam(self) -> str:
        return "best for the planned KL" if self.is_mixture else super().usual_lam

    def planned_kl(self, space: Space) -> float:
        return planned_kl(self.components, space.dimension) if self.is_mixture else 0.0

    @property
    def image_side(self) -> int:
        return 64 if self.preset == "paper" else STORED_SIDE

    @property
    def steps_a_frame(self) -> int:
        # Each frame of images is large, and so is each copy of the weights that the prior cache keeps.
        return {"small": 300, "paper": 1250}[self.preset] if self.on_images else super().steps_a_frame

    @property
    def lam_scale(self) -> float:
        return self.k_critic

    @property
    def generator_constant(self) -> float | None:
        return self.k_generator if self.applies("k_generator", dict(self)) else None

    def facts(self, space: Space) -> dict[str, Any]:
        return super().facts(space) | {
            "critic_slope": "penalised" if self.on_images and not self.is_mixture else "proven",
            "cube_latent": self.latent if self.generator_constant else None,
        }

    def default_steps(self, fit_rows: int) -> int:
        if self.critic == "exact" and not self.is_mixture and is_own_or_table(self.dataset):
            # Chosen by benchmarks/table_defaults.py: more steps come no nearer to the test rows.
            return 300 if fit_rows < 400 else 600
        return super().default_steps(fit_rows)

    @property
    def _fills_modes(self) -> bool:
        return super()._fills_modes and self.critic == "network"

    def default_sizes(self, space: Space) -> dict[str, Any]:
        if self.is_mixture:
            return {"sigma0": MixturePrior.of(space).scale}
        defaults = super().default_sizes(space) | (_FILLING_SIZES if self._fills_modes else {})
        if self.generator_constant and (manifold := space.manifold):
            return defaults | {"latent": manifold.dim, "width": 32, "depth": 2}
        return defaults | ({"latent": 100 if self.preset == "paper" else 24} if self.on_images else {})

    def layers(self) -> dict[str, tuple[int, ...]]:
        if self.is_mixture:
            return {}
        if self.on_images:
            return {"generator": _CHANNELS[self.preset][::-1], "critic": _CHANNELS[self.preset]}
        if self._fills_modes:
            return {"critic": (40, 40, 40, 40)}
        # A narrow last layer lets the generator go slower than K, which orthonormal layers alone could not.
        return super().layers() | ({"generator_end": (8,)} if self.generator_constant else {})

    def stages(self) -> tuple[Stage, ...]:
        if self.is_mixture:
            return (Stage(name="posterior", steps=400 if self.components <= 16 else 600, **_OF_A_MIXTURE),)
        return super().stages()

    def _usual_steps(self) -> tuple[int, int]:
        if self.on_images:
            return (20_000, 2000) if self.preset == "paper" else (4700, 300)
        return (1700, 100) if self._fills_modes else super()._usual_steps()

    def _prior_rates(self) -> dict[str, Any]:
        if self.on_images:
            return _ADVERSARIAL | _ON_IMAGES[self.preset]
        if self.critic == "exact":
            return _MATCHED
        if self.generator_constant:
            return _ON_A_MANIFOLD
        if self._fills_modes:  # A larger generator needs a lower rate.
            width, depth = (
                (dict(self)[name] or _FILLING_SIZES[name]) / _FILLING_SIZES[name]
                for name in ("width", "depth")
            )
            return _FILLING_MODES | {
                "rate": _FILLING_MODES["rate"] * min(1 / math.sqrt(width) / max(depth, 1), 2)
            }
        return _ON_SIMPLE_DATA if self.simple_data else _ADVERSARIAL


@register_model
class EbganSettings(GanSettings):
    """The settings of the energy-based GAN."""

    model = "ebgan"
    label = "EBGAN"
    trainers: ClassVar = {"points": "pacviz.models.gan.ebgan:Ebgan"}
    measures = (*_MEASURED, "cell_distance", "test_cell_distance", "model_transport", *OF_SAMPLES)
    measures_last = ("model_transport", *OF_SAMPLES)  # Its other frames match no points.
    fact_names = ("prior_unseen", "planned_kl", "critic_bounded")

    margin: float = setting(
        3.0,
        "Margin",
        "The energy that generated points are pushed up to.",
        (0.5, 1, 2, 3, 5, 10),
        live=True,
        ge=0.001,
        le=1000,
    )
    energy: Literal["lipschitz", "plain"] = setting(
        "lipschitz",
        "Energy",
        "lipschitz: of slope at most 1. plain: a free network, which tends to lose modes.",
    )

    def facts(self, space: Space) -> dict[str, Any]:
        return super().facts(space) | {"critic_bounded": True}

    @property
    def _fills_modes(self) -> bool:
        return super()._fills_modes and self.energy == "lipschitz"

    def _prior_rates(self) -> dict[str, Any]:
        return _ON_SIMPLE_DATA if self._fills_modes else _ADVERSARIAL

    def _moment_width(self, diameter: float | None) -> float:
        """Return 4, since Theorem 3.5's moment 4λ/n is Theorem 3.1's moment at Δ = 4."""
        return 4.0
