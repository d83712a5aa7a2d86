"""Each setting, declared once: this gives its validation, its flag, its widget and its place in a link."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from pacviz.data.datasets import DATASETS, Embedded
from pacviz.data.domain import STORED_SIDE
from pacviz.data.images import IMAGE_SETS
from pacviz.errors import InputError
from pacviz.glossary import GLOSSARY
from pacviz.lam import resolve_lam


def _known_dataset(name: str) -> str:
    if name not in DATASETS:
        raise InputError(f"There is no dataset {name!r}; choose from {', '.join(DATASETS)}.")
    return name


def _readable_lam(value: object) -> str:
    resolve_lam(str(value), n=1)
    return str(value).strip()


When = tuple[str, tuple[str, ...]]


def _setting(
    default: Any,
    title: str,
    help_text: str,
    stops: tuple[float, ...] = (),
    when: When | None = None,
    unless: When | None = None,
    **limits: Any,
) -> Any:
    """`stops` are what the app's slider offers; any value within the limits is valid.

    A setting with `when` = (another setting, some values) means something only with one of those values,
    and one with `unless` only with none of them.
    """
    extra: dict[str, Any] = {"stops": list(stops), "when": when, "unless": unless}
    return Field(default, title=title, description=help_text, json_schema_extra=extra, **limits)


def _lipschitz(
    default: float, title: str, help_text: str, when: When | None = None, unless: When | None = None
) -> Any:
    return _setting(
        default, title, help_text, (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 16), when, unless, ge=0.001, le=1000
    )


_MANIFOLDS = ("dataset", tuple(name for name, data in DATASETS.items() if isinstance(data, Embedded)))
_IMAGES = ("dataset", tuple(IMAGE_SETS))
_MOST_VALUES = 10_000_000
_LEARNED = ("variance", ("learned",))
DatasetName = Annotated[str, AfterValidator(_known_dataset)]
Lam = Annotated[str, BeforeValidator(_readable_lam)]


class Settings(BaseModel):
    """What every model takes. `dataset` is None on a run that trained on a user's file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: ClassVar[str]
    label: ClassVar[str]
    trainers: ClassVar[dict[str, str]]  # "module:class", for "points" and perhaps for "images".
    usual_lam: ClassVar[str]  # `default_lam` in words.
    remedy: ClassVar[str]  # What to try after a divergence.

    dataset: DatasetName | None = _setting(None, "Dataset", f"One of {', '.join(DATASETS)}.")
    ambient_dim: int = _setting(
        20,
        "Dimension D",
        "The dimension of the space around a manifold.",
        (2, 3, 5, 10, 20, 30, 50, 100),
        _MANIFOLDS,
        ge=2,
        le=100,
    )
    lam: Lam | None = _setting(
        None,
        "λ",
        f"{GLOSSARY['λ']} Training uses it too. A number, n, n/2, 2*n or sqrt(n). "
        "Default: n for a VAE; for a GAN, the number of training rows / 1024.",
    )
    delta: float = _setting(0.05, "δ", GLOSSARY["δ"], ge=1e-12, lt=1)
    n: int | None = _setting(None, "n", f"{GLOSSARY['n']} Default: the dataset's own.", ge=2, le=2_000_000)
    steps: int | None = _setting(
        None, "Steps", "Training steps in all. Default: enough for the dataset.", ge=2, le=10_000_000
    )
    seed: int = _setting(0, "Seed", "The same settings and seed give the same run.", ge=0, le=2**32 - 1)
    device: Literal["cpu", "cuda", "mps", "auto"] = _setting(
        "cpu", "Device", "Where to train: cpu, cuda, mps, or auto for a GPU if there is one."
    )

    @classmethod
    def hint(cls, name: str, kind: Literal["stops", "when", "unless"]) -> Any:
        extra = cls.model_fields[name].json_schema_extra if name in cls.model_fields else None
        return extra[kind] if isinstance(extra, dict) else None

    @classmethod
    def applies(cls, name: str, values: Mapping[str, Any]) -> bool:
        when, unless = cls.hint(name, "when"), cls.hint(name, "unless")
        if unless and values.get(unless[0]) in unless[1]:
            return False
        return when is None or values.get(when[0]) in when[1]

    @classmethod
    def defaults_with(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that are not the declared ones, given these other settings."""
        return {}

    @classmethod
    def moved_defaults(cls, before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
        """New values for the settings that stood at a default which has moved, as from points to images."""
        declared = {name: field.default for name, field in cls.model_fields.items()}
        old, new = (declared | cls.defaults_with(values) for values in (before, now))
        return {name: new[name] for name in declared if new[name] != old[name] == now.get(name)}

    @model_validator(mode="before")
    @classmethod
    def _take_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        return cls.defaults_with(values) | values

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        for name, field in type(self).model_fields.items():
            if getattr(self, name) != field.default and not self.applies(name, dict(self)):
                if unless := self.hint(name, "unless"):
                    raise InputError(f"{name} does not apply when {unless[0]} is {getattr(self, unless[0])}.")
                other, values = self.hint(name, "when")
                raise InputError(f"{name} applies only when {other} is {' or '.join(values)}.")
        if self.applies("ambient_dim", dict(self)) and (self.n or 0) * self.ambient_dim > _MOST_VALUES:
            raise InputError(
                f"n can be at most {_MOST_VALUES // self.ambient_dim:,} in {self.ambient_dim} dimensions."
            )
        if self.on_images and "images" not in self.trainers:
            raise InputError(f"The {self.label} does not train on images; use the WGAN or the VAE.")
        return self

    @property
    def on_images(self) -> bool:
        return self.dataset in IMAGE_SETS

    @property
    def trainer(self) -> str:
        """The model's class, which only the process that trains imports."""
        return self.trainers["images" if self.on_images else "points"]

    @property
    def image_side(self) -> int:
        return STORED_SIDE

    @property
    def steps_a_frame(self) -> int:
        """On average, in a stage that is long enough to need more than its least number of frames."""
        return 100

    def facts(self) -> dict[str, float]:
        """What the theorems may rely on because of these settings."""
        return {}

    def prior_settings(self) -> dict[str, Any] | None:
        """For a model with a stage named "prior": the settings that shape it, besides its steps."""
        return None

    @property
    def lam_scale(self) -> float:
        """λ′ / λ, where λ′ is what enters the bound."""
        return 1.0

    def default_lam(self, fit_size: int, n: int) -> float:
        raise NotImplementedError

    def lam_range(self, n: int) -> tuple[float, float]:
        """The ends of the λ slider."""
        raise NotImplementedError

    def stages(self) -> dict[str, tuple[int, int]]:
        """Each stage's default number of steps, and its least number of frames."""
        raise NotImplementedError


class VaeSettings(Settings):
    model = "vae"
    label = "VAE"
    trainers: ClassVar = {"points": "pacviz.models.vae:Vae", "images": "pacviz.models.image_vae:ImageVae"}
    usual_lam = "n"
    remedy = "a λ nearer to n, or smaller Lipschitz constants"

    k_encoder: float = _lipschitz(2.0, "Kφ", GLOSSARY["Kφ"])
    k_decoder: float = _lipschitz(2.0, "Kθ", f"{GLOSSARY['Kθ']} On images it is 6 unless set.")
    variance: Literal["fixed", "learned"] = _setting(
        "fixed", "Decoder variance", "fixed, or learned as a function of z, for Proposition F.1."
    )
    sigma1: float = _setting(
        0.5,
        "σ₁",
        GLOSSARY["σ₁"],
        (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9),
        _LEARNED,
        ge=0.001,
        lt=1,
    )
    k_sigma: float = _lipschitz(0.5, "Kσ", GLOSSARY["Kσ"], _LEARNED)

    @classmethod
    def defaults_with(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        # Images lie far apart, and a decoder that cannot reach them draws faint smudges.
        return {"k_decoder": 6.0} if values.get("dataset") in _IMAGES[1] else {}

    def facts(self) -> dict[str, float]:
        return {"sigma1": self.sigma1} if self.variance == "learned" else {}

    def default_lam(self, fit_size: int, n: int) -> float:
        return float(n)

    def lam_range(self, n: int) -> tuple[float, float]:
        return n / 100, n * 100

    def stages(self) -> dict[str, tuple[int, int]]:
        return {"training": (2000, 20) if self.on_images else (800, 32)}


class GanSettings(Settings):
    usual_lam = "training rows / 1024"
    remedy = "a smaller σ₀ or a larger λ"

    sigma0: float = _setting(
        1e-3,
        "σ₀",
        GLOSSARY["σ₀"],
        (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1),
        gt=0,
        le=10,
    )

    @model_validator(mode="after")
    def _data_is_bounded(self) -> Self:
        dataset = DATASETS.get(str(self.dataset))
        if isinstance(dataset, Embedded) and dataset.half_side is None:
            raise InputError(f"{self.dataset} is unbounded, so no GAN bound holds on it; train a VAE on it.")
        return self

    @property
    def generator_constant(self) -> float | None:
        """A Lipschitz constant that every generator is to have."""
        return None

    def prior_settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"sigma0", "lam", "k_critic", "delta", "n", "steps"})

    def default_lam(self, fit_size: int, n: int) -> float:
        return (fit_size + n) / 1024

    def lam_range(self, n: int) -> tuple[float, float]:
        centre = math.sqrt(n) / self.lam_scale
        return centre / 100, centre * 100

    def stages(self) -> dict[str, tuple[int, int]]:
        # Data with much structure, or of unknown shape, needs longer.
        simple = self.dataset in ("two-gaussians", "circle", "ring", "uniform-manifold")
        return {"prior": (1400 if simple else 3300, 36), "posterior": (300, 8)}


class WganSettings(GanSettings):
    model = "wgan"
    label = "WGAN"
    trainers: ClassVar = {"points": "pacviz.models.wgan:Wgan", "images": "pacviz.models.image_wgan:ImageWgan"}

    k_critic: float = _lipschitz(
        1.0, "Critic's K", f"{GLOSSARY['K']} The bound uses λ′ = Kλ.", unless=_IMAGES
    )
    critic: Literal["network", "exact"] = _setting(
        "network",
        "Critic",
        "network: a Lipschitz network. exact: optimal transport on each batch.",
        unless=_IMAGES,
    )
    k_generator: float = _lipschitz(
        4.0,
        "Generator's K",
        f"{GLOSSARY['K']} This one holds for every drawn generator.",
        ("dataset", ("uniform-manifold",)),
    )
    preset: Literal["small", "paper"] = _setting(
        "small",
        "Preset",
        "small: a thin DCGAN at 28 × 28, for a CPU. paper: the standard one at 64 × 64, which needs a GPU.",
        when=_IMAGES,
    )

    @classmethod
    def defaults_with(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return {"device": "auto"} if values.get("preset") == "paper" else {}

    @property
    def image_side(self) -> int:
        return 64 if self.preset == "paper" else STORED_SIDE

    @property
    def steps_a_frame(self) -> int:
        # Each frame of images is large, and so is each copy of the weights that the prior cache keeps.
        return {"small": 300, "paper": 1250}[self.preset] if self.on_images else super().steps_a_frame

    def stages(self) -> dict[str, tuple[int, int]]:
        if not self.on_images:
            return super().stages()
        prior, posterior = (20_000, 2000) if self.preset == "paper" else (4700, 300)
        return {"prior": (prior, 16), "posterior": (posterior, 3)}

    @property
    def lam_scale(self) -> float:
        return self.k_critic

    @property
    def generator_constant(self) -> float | None:
        return self.k_generator if self.applies("k_generator", dict(self)) else None

    def facts(self) -> dict[str, float]:
        if self.on_images:
            return {"gradient_penalty": True}
        return {"k_generator": self.k_generator} if self.generator_constant else {}


class EbganSettings(GanSettings):
    model = "ebgan"
    label = "EBGAN"
    trainers: ClassVar = {"points": "pacviz.models.ebgan:Ebgan"}

    margin: float = _setting(
        3.0,
        "Margin",
        "The energy that generated points are pushed up to.",
        (0.5, 1, 2, 3, 5, 10),
        ge=0.001,
        le=1000,
    )
    energy: Literal["lipschitz", "plain"] = _setting(
        "lipschitz",
        "Energy",
        "lipschitz: of slope at most 1. plain: a free network, which tends to lose modes.",
    )


MODELS: dict[str, type[Settings]] = {kind.model: kind for kind in (VaeSettings, WganSettings, EbganSettings)}


def make_settings(model: str, values: Mapping[str, Any]) -> Settings:
    """Validated settings, or an InputError that names the first value at fault."""
    if model not in MODELS:
        raise InputError(f"There is no model {model!r}; choose from {', '.join(MODELS)}.")
    try:
        return MODELS[model].model_validate(dict(values))
    except ValidationError as error:
        raise InputError(explain(MODELS[model], error.errors()[0])) from None


def explain(form: type[BaseModel], fault: ErrorDetails) -> str:
    """One line for a value that pydantic refused."""
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return str(cause)
    if not fault["loc"]:
        return fault["msg"]
    name = str(fault["loc"][0])
    if name not in form.model_fields:
        return f"{name!r} is not a setting here; the settings are {', '.join(form.model_fields)}."
    field = form.model_fields[name]
    words = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
    limits = " and ".join(
        f"{word} {getattr(limit, key):,}"
        for key, word in words.items()
        for limit in field.metadata
        if hasattr(limit, key)
    )
    if fault["type"] == "literal_error":
        wanted = fault["ctx"]["expected"]
    elif limits:
        wanted = f"{'a whole number' if 'int' in str(field.annotation) else 'a number'} {limits}"
    else:
        wanted = {
            "int": "a whole number",
            "float": "a number",
            "finite": "a number",
            "bool": "true or false",
        }.get(fault["type"].partition("_")[0], "text")
    called = name if field.title in (None, name, name.capitalize()) else f"{field.title} ({name})"
    return (
        f"{called} must be {wanted.replace('number at least', 'number of at least')}, not {fault['input']!r}."
    )
