"""A recipe is a model's settings with every default filled in, and its layers and stages written out.

A run stores its recipe, so pacviz's defaults can change without changing any stored run.
"""

from functools import cached_property
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from pacviz.bounds.lam import resolve_lam
from pacviz.data.splits import Splits
from pacviz.models.catalogue import Settings, make_settings, stored_settings
from pacviz.models.settings import Stage, is_own_or_table
from pacviz.util.errors import InputError

_Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=512)], ...], Field(max_length=8)]


class Recipe(BaseModel, frozen=True):
    """Everything that decides how a model is built, trained and measured, apart from its data."""

    model: str
    settings: SerializeAsAny[Settings]  # Each setting that applies has a value.
    defaulted: tuple[str, ...]  # The names of the settings that the user left to their defaults.
    fit_rows: int = Field(ge=1, le=2_500_000)
    test_rows: int = Field(ge=1, le=2_500_000)
    layers: dict[str, _Layers]  # The hidden layers that `width` and `depth` do not describe.
    stages: tuple[Stage, ...]
    # What the model may measure. A theorem that needs more does not apply.
    measures: tuple[str, ...] = Field(min_length=1)
    # Whether the defaults for tables were tuned without `airports` and `penguins`. This is False in a recipe
    # from before format 3, also when a newer run repeats that recipe or completes its sweep.
    defaults_from_other_tables: bool = False
    # Version 2 picks W₁'s witness with more care, and a network's last matchings in the plane are quicker.
    # Recipes from before format 3 have version 1, so that `verify` finds the numbers that they stored.
    measuring_version: Literal[1, 2] = 1

    @field_validator("settings", mode="before")
    @classmethod
    def _read_stored_settings(cls, values: Any, info: ValidationInfo) -> Any:
        return stored_settings(info.data.get("model", ""), values) if isinstance(values, dict) else values

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        if not isinstance(self.settings, Settings) or self.settings.left_to_default():
            raise InputError("The stored settings are incomplete: a required setting has no value.")
        names, wanted = ([stage.name for stage in each] for each in (self.stages, self.settings.stages()))
        if names != wanted or self.layers.keys() != self.settings.layers().keys():
            raise InputError(
                "The stored settings are inconsistent: their networks or training stages are not those of "
                f"the model that they name, the {self.settings.label}."
            )
        if any(stage.even_batches for stage in self.stages if stage.name == "posterior"):
            raise InputError("The stored settings are wrong: a posterior cannot train on even batches.")
        if self.steps != self.settings.steps:
            raise InputError(
                "The stored settings disagree: the training stages do not add up to the number of steps."
            )
        if wrong := [name for name in self.defaulted if not self.settings.may_be_left_to_default(name)]:
            raise InputError(
                f"The stored settings are wrong: {wrong[0]} has no default, but is marked as left at its "
                "default."
            )
        return self

    @cached_property
    def asked(self) -> Settings:
        """The settings as the user gave them, with None wherever a default was taken."""
        return self.settings.model_copy(update=dict.fromkeys(self.defaulted))

    @property
    def n(self) -> int:
        return self.settings.resolved("n")

    @cached_property
    def lam(self) -> float:
        return resolve_lam(str(self.settings.lam), self.n)

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    @property
    def prior_steps(self) -> int:
        return sum(stage.steps for stage in self.stages if stage.name == "prior")

    @property
    def live_values(self) -> dict[str, Any]:
        """The settings that may change between two steps of training, such as λ, with their values."""
        settings, values = self.settings, dict(self.settings)
        return {k: v for k, v in values.items() if settings.hint(k, "live") and settings.applies(k, values)}

    @property
    def is_usual(self) -> bool:
        """Whether the installed pacviz would give these settings the same networks and stages."""
        stages = _share_steps(self.settings.stages(), self.steps)
        return self.layers == self.settings.layers() and self.stages == stages

    def stage_at(self, step: int) -> str:
        """Return the name of the stage that training step number `step` belongs to."""
        ends = zip(self.stages, accumulate(stage.steps for stage in self.stages), strict=True)
        return next((stage for stage, end in ends if step <= end), self.stages[-1]).name

    def prior_key(self) -> str | None:
        """Return a text that sums up what shapes the learned prior, or None if no prior is learned.

        Runs on the same data that have the same key can share one prior.
        """
        if not self.prior_steps:
            return None
        settings = self.settings.model_dump(exclude={"sigma0", "lam", "k_critic", "delta", "n", "steps"})
        return repr([self.model, settings, self.fit_rows, self.layers, self.stages[0]])

    def changed(self, **values: Any) -> "Recipe":
        """Return a copy with new values for settings that may change during training, such as λ.

        Such settings do not affect the networks' sizes, the training stages or the splits of the data.
        """
        for name, value in values.items():
            if not self.settings.hint(name, "live") or value is None:
                raise InputError(f"{name} cannot change to {value!r} once a model is built; make a new one.")
        settings = make_settings(self.model, dict(self.settings) | values)
        defaulted = [name for name in self.defaulted if name not in values]
        return Recipe.model_validate(dict(self) | {"settings": settings, "defaulted": defaulted})


def make_recipe(asked: Settings, splits: Splits) -> Recipe:
    """Fill in the current defaults. Only the sizes and the space of the splits are read, not their rows."""
    defaulted, defaults = asked.left_to_default(), asked.defaults_for(splits)
    values = dict(asked) | {name: defaults[name] for name in defaulted} | {"n": len(splits.certificate)}
    settings = make_settings(asked.model, values)
    resolve_lam(str(settings.lam), len(splits.certificate))  # Refuses a multiple of n that is too large.
    return Recipe(
        model=asked.model,
        settings=settings,
        defaulted=defaulted,
        fit_rows=len(splits.fit),
        test_rows=len(splits.test),
        layers=settings.layers(),
        stages=_share_steps(settings.stages(), settings.resolved("steps")),
        measures=settings.final_measures(),
        defaults_from_other_tables=is_own_or_table(settings.dataset),
        measuring_version=2,
    )


def _share_steps(stages: tuple[Stage, ...], total: int) -> tuple[Stage, ...]:
    """Divide `total` steps among the stages in proportion to their lengths. The first takes any remainder."""
    usual = sum(stage.steps for stage in stages)
    later = [max(1, round(total * stage.steps / usual)) for stage in stages[1:]]
    shares = zip(stages, [total - sum(later), *later], strict=True)
    return tuple(stage.model_copy(update={"steps": steps}) for stage, steps in shares)
