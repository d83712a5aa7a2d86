"""The settings that every model takes, its stages of training, and what it declares about itself.

A frame is one stored measurement of a model during training. This module does not import torch.

A *recipe* is a run's settings with every default filled in.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pacviz.bounds.catalogue import theorems_for
from pacviz.bounds.glossary import GLOSSARY
from pacviz.bounds.lam import lam_text
from pacviz.bounds.theorem import Theorem
from pacviz.data.domain import STORED_SIDE
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.images import IMAGE_SETS
from pacviz.data.named.kinds import Embedded, Packaged
from pacviz.data.splits import Space, Splits
from pacviz.distances.catalogue import measurement_names
from pacviz.distances.wasserstein import W1, WITNESS_MEASUREMENTS, YARDSTICK_MEASUREMENTS
from pacviz.util.errors import InputError
from pacviz.util.fields import setting

if TYPE_CHECKING:
    from pacviz.models.family import Family, SliderGuide


def _known_dataset(name: str) -> str:
    if name not in DATASETS:
        raise InputError(f"There is no dataset {name!r}; choose from {', '.join(DATASETS)}.")
    return name


def is_own_or_table(dataset: object) -> bool:
    """Return whether `dataset` is None, which means a user's own data, or names a table packaged with pacviz.

    Both kinds of data get the same default settings.
    """
    return dataset is None or isinstance(DATASETS.get(str(dataset)), Packaged)


_MANIFOLDS = {"dataset": tuple(name for name, data in DATASETS.items() if isinstance(data, Embedded))}
ON_IMAGES = {"dataset": tuple(IMAGE_SETS)}
WITH_A_MIXTURE = {"generator": ("mixture",)}
_MOST_VALUES = 10_000_000
_MAY_STAY_EMPTY = ("dataset", "fit_rows")  # A recipe has the number of fit rows in a field of its own.
# On a bounded domain, every model measures its samples for W₁'s bounds and for the yardsticks.
OF_SAMPLES = (*W1.measurements, *YARDSTICK_MEASUREMENTS)
DatasetName = Annotated[str, AfterValidator(_known_dataset)]
Lam = Annotated[str, BeforeValidator(lam_text)]
_Rate = Annotated[float, Field(ge=0, le=1)]
_Beta = Annotated[float, Field(ge=0, lt=1)]
_Power = Annotated[float, Field(ge=0, le=10)]


class Stage(BaseModel, frozen=True, allow_inf_nan=False):
    """One stage of training: its length, its batch size and its learning rates.

    A VAE has one stage, "training". A GAN has "posterior", and before it "prior" if the prior is learned.
    """

    name: Literal["training", "prior", "posterior"]
    steps: int = Field(ge=1, le=10_000_000)
    batch: int = Field(default=256, ge=1, le=4096)
    even_batches: bool = False  # Whether rows and latents are drawn as in `models/batches.py`.
    rate: _Rate
    betas: tuple[_Beta, _Beta]  # Adam's decay rates.
    decay: _Power | Literal["cosine"] = 1.0  # A number p means (share of steps left)ᵖ.
    averaging: _Rate = 0.0  # Above 0, the prior's mean follows the trained weights by this fraction a step.
    critic_rate: _Rate = 0.0
    critic_decay: _Power = 1.0
    critic_steps: int = Field(default=1, ge=1, le=20)  # For each step of the generator.
    # At how many images of each batch the gradient penalty measures the critic's slope.
    penalised: int = Field(default=0, ge=0, le=4096)

    def rate_after(self, done: int) -> float:
        """Return the learning rate after `done` steps of this stage. The rate falls to zero."""
        if self.decay == "cosine":
            return self.rate * (1 + math.cos(math.pi * done / self.steps)) / 2
        return self.rate * math.pow(1 - done / self.steps, self.decay)

    def critic_rate_after(self, done: int) -> float:
        """Return the critic's learning rate after `done` steps. The rate falls to a tenth."""
        return self.critic_rate * (0.1 + 0.9 * math.pow(1 - done / self.steps, self.critic_decay))


class Settings(BaseModel):
    """The settings that every model takes. `dataset` is None in a run that trained on a user's file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: ClassVar[str]
    label: ClassVar[str]
    family: ClassVar["Family"]
    # The names of the model's measurements and of its `facts`. They decide which theorems apply to it.
    measures: ClassVar[tuple[str, ...]]
    fact_names: ClassVar[tuple[str, ...]]
    # The measurements that cost too much to estimate, and are taken only at a run's last frame.
    measures_last: ClassVar[tuple[str, ...]] = tuple(WITNESS_MEASUREMENTS)
    trainers: ClassVar[dict[str, str]]  # "module:class", for "points" and perhaps for "images".
    remedy: ClassVar[str]  # What a user should try after training has diverged.

    dataset: DatasetName | None = setting(None, "Dataset", f"One of {', '.join(DATASETS)}.")
    ambient_dim: int = setting(
        20,
        "Dimension D",
        "The dimension of the space around a manifold.",
        (2, 3, 5, 10, 20, 30, 50, 100),
        _MANIFOLDS,
        ge=2,
        le=100,
    )
    lam: Lam | None = setting(
        None,
        "λ",
        f"{GLOSSARY['λ']} Training uses it too. A number, n, n/2, 2*n or sqrt(n). "
        "Default: for a VAE n, or 4*n on tables and drawings; "
        "for a GAN, the λ that gives the best bound if the KL turns out as planned.",
        live=True,
    )
    delta: float = setting(0.05, "δ", GLOSSARY["δ"], live=True, ge=1e-12, lt=1)
    n: int | None = setting(
        None, "n", f"{GLOSSARY['n']} Default: the dataset's own.", live=True, ge=2, le=2_250_000
    )
    fit_rows: int | None = setting(
        None,
        "Fit rows",
        "The number of rows on which a VAE, or a GAN's learned prior, trains. "
        "On a table or images it can only be lowered. Default: the dataset's own.",
        unless=WITH_A_MIXTURE,
        ge=4,
        le=2_250_000,
    )
    steps: int | None = setting(
        None, "Steps", "Training steps in all. Default: enough for the dataset.", ge=2, le=10_000_000
    )
    seed: int = setting(0, "Seed", "The same settings and seed give the same run.", ge=0, le=2**32 - 1)
    device: Literal["cpu", "cuda", "mps", "auto"] = setting(
        "cpu", "Device", "Where to train: cpu, cuda, mps, or auto for a GPU if there is one."
    )

    @classmethod
    def theorems(cls) -> list[Theorem]:
        """Return the theorems whose bounds can be estimated at any step. All of them are upper bounds."""
        return theorems_for({*cls.measures, *cls.fact_names} - {*cls.measures_last})

    @classmethod
    def final_theorems(cls) -> list[Theorem]:
        """Return all the theorems that can apply to a run's last frame, which is measured in full."""
        return theorems_for({*cls.final_measures(), *cls.fact_names})

    @classmethod
    def final_measures(cls) -> tuple[str, ...]:
        """Return the names of all that a last frame may measure, for the model and every distance."""
        return tuple(dict.fromkeys([*cls.measures, *measurement_names()]))

    @classmethod
    @lru_cache(maxsize=1024)  # Each move of a slider asks some 300 times.
    def hint(cls, name: str, kind: Literal["stops", "when", "unless", "live"]) -> Any:
        """Return one part of a setting's declaration (see `setting`), or None if there is no such setting."""
        extra = cls.model_fields[name].json_schema_extra if name in cls.model_fields else None
        return extra[kind] if isinstance(extra, dict) else None

    @classmethod
    def applies(cls, name: str, values: Mapping[str, Any]) -> bool:
        """Return whether the setting `name` has any effect, given the values of the other settings."""
        return cls.why_not_applied(name, values) is None

    @classmethod
    def why_not_applied(cls, name: str, values: Mapping[str, Any]) -> str | None:
        """Return a sentence on why the setting `name` has no effect with these values, or None."""
        for other, listed in (cls.hint(name, "unless") or {}).items():
            if values.get(other) in listed:
                return f"{name} does not apply when {other} is {values[other]}."
        for other, listed in (cls.hint(name, "when") or {}).items():
            if values.get(other) not in listed:
                return f"{name} applies only when {other} is {' or '.join(listed)}."
        return None

    @classmethod
    def default_of(cls, name: str, values: Mapping[str, Any]) -> Any:
        """Return the default of the setting `name`, given the values of the other settings."""
        return cls.defaults_with(values).get(name, cls.model_fields[name].default)

    @classmethod
    def defaults_with(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return {setting: default} for each setting whose default changes with the choices in `values`.

        For example, choosing a dataset of images changes the default of the VAE's Kθ.
        """
        return {}

    @model_validator(mode="before")
    @classmethod
    def _take_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        return cls.defaults_with(values) | values

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        values = dict(self)
        for name in values:
            if (reason := self.why_not_applied(name, values)) and values[name] != self.default_of(
                name, values
            ):
                raise InputError(reason)
        for name in ("n", "fit_rows"):
            if (values[name] or 0) > self.most_n:
                raise InputError(f"{name} can be at most {self.most_n:,} in {self.ambient_dim} dimensions.")
        if self.on_images and "images" not in self.trainers:
            raise InputError(f"The {self.label} does not train on images; use the WGAN or the VAE.")
        return self

    @property
    def most_n(self) -> int:
        """The largest n that is allowed, which is lower for a manifold in many dimensions."""
        return _MOST_VALUES // (self.ambient_dim if self.applies("ambient_dim", dict(self)) else 1)

    @property
    def on_images(self) -> bool:
        return self.dataset in IMAGE_SETS

    @property
    def simple_data(self) -> bool:
        """Whether the dataset is one of the simple shapes, which need fewer steps."""
        return getattr(DATASETS.get(str(self.dataset)), "simple", False)

    @property
    def trainer(self) -> str:
        """The trainer's class as "module:class", so that only the process that trains imports torch."""
        return self.trainers["images" if self.on_images else "points"]

    @property
    def trains_on_n_rows(self) -> bool:
        """Whether the model trains on its n certificate rows alone, and on no fit row."""
        return False

    @property
    def explorer(self) -> str:
        """The class that keeps the model training while its sliders move, as "module:class"."""
        return self.family.explorer

    @property
    def slider_guides(self) -> "Mapping[str, SliderGuide]":
        """The words beside each of the lab's sliders, by the name of the setting."""
        return self.family.slider_guides

    def stops(self, name: str, space: Space) -> tuple[float, ...]:
        """Return the main values on the slider of the setting `name`, for data in this space."""
        return tuple(self.hint(name, "stops"))

    def latent_size(self, dimension: int) -> int:
        """Return how many random numbers make one generated point of this dimension."""
        return self.resolved("latent")

    @property
    def image_side(self) -> int:
        return STORED_SIDE

    @property
    def steps_a_frame(self) -> int:
        """The average number of steps between two frames, in a long stage."""
        return 100

    def left_to_default(self) -> tuple[str, ...]:
        """Return the names of the settings that are still None, for a recipe to fill in."""
        values = dict(self)
        empty = (name for name, value in values.items() if value is None and name not in _MAY_STAY_EMPTY)
        return tuple(name for name in empty if self.applies(name, values))

    def may_be_left_to_default(self, name: str) -> bool:
        """Return whether `name` is a setting that may be None until a recipe fills it in.

        The setting's type decides, and not its default, which may change after a run is stored.
        """
        field = type(self).model_fields.get(name)
        return field is not None and NoneType in get_args(field.annotation) and name not in _MAY_STAY_EMPTY

    def resolved(self, name: str) -> int:
        """Return a whole-number setting that a recipe has filled in, such as `latent`."""
        return int(getattr(self, name))

    @property
    def hidden(self) -> tuple[int, ...]:
        """The sizes of the hidden layers, from `width` and `depth` once a recipe has filled those in."""
        return (self.resolved("width"),) * self.resolved("depth")

    def facts(self, space: Space) -> dict[str, Any]:
        """Return what the theorems may rely on, because of how the model is built and trained."""
        raise NotImplementedError

    @property
    def lam_scale(self) -> float:
        """The factor λ′ / λ between the λ′ that enters the bound and the λ that the user sets."""
        return 1.0

    @property
    def usual_lam(self) -> str:
        """The default λ in words."""
        raise NotImplementedError

    def defaults_for(self, splits: Splits) -> dict[str, Any]:
        """Return the current default, on these splits, of each setting that may be left as None."""
        n, fit_rows = len(splits.certificate), len(splits.fit)
        lam = self.default_lam(n, splits.space)
        return {"n": n, "steps": self.default_steps(fit_rows), "lam": lam} | self.default_sizes(splits.space)

    def default_steps(self, fit_rows: int) -> int:
        return sum(stage.steps for stage in self.stages())

    def default_sizes(self, space: Space) -> dict[str, Any]:
        """Return the defaults that depend on the data's space, such as `latent`, `width` and `depth`."""
        raise NotImplementedError

    def default_lam(self, n: int, space: Space) -> str:
        raise NotImplementedError

    def lam_range(self, n: int) -> tuple[float, float]:
        """Return the smallest and the largest λ of a run's grid."""
        raise NotImplementedError

    def layers(self) -> dict[str, tuple[int, ...]]:
        """Return {network's name: hidden layer sizes} for the networks whose sizes the user cannot set."""
        raise NotImplementedError

    def stages(self) -> tuple[Stage, ...]:
        """Return the stages of training at their usual lengths.

        A run divides its steps in that proportion.
        """
        raise NotImplementedError

    def least_frames(self) -> dict[str, int]:
        """Return the least number of frames in each stage, by the stage's name."""
        raise NotImplementedError


MODELS: dict[str, type[Settings]] = {}
FAMILIES: dict[str, "Family"] = {}
S = TypeVar("S", bound=Settings)


def register_model(kind: type[S]) -> type[S]:
    """Enter a model in `MODELS`, which gives it its commands, its sweeps and a place in its family's lab."""
    MODELS[kind.model] = kind
    FAMILIES[kind.family.name] = kind.family
    return kind
