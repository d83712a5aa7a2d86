"""The records in which a run is stored (docs/runs.md).

A record ignores keys that it does not know, so adding an optional key is safe. Raise FORMAT, and add a step
to `migration.py`, if a change would make old runs unreadable, or if an older pacviz would give wrong results
by ignoring the new key.
"""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from pacviz.data.options import Preparation
from pacviz.data.signs import Signs
from pacviz.models.plan import Plan
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.migration import upgrade_data
from pacviz.util.version import __version__

FORMAT = 3
State = Literal["queued", "running", "finished", "stopped", "failed"]


class DataReference(Preparation, frozen=True):
    """The record of which data a run trained on, and of how that data was read.

    A table or a drawing is stored in a file named after its hash, `sha256`. A synthetic dataset has no such
    file, since it can be sampled again from the seed. Images are not stored with a run, so `images_sha256`
    tells whether a machine has the same images.
    """

    name: str
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    images_sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    kind: Literal["table", "drawing"] = "table"
    rows: int | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    signs: Signs | None = None  # Recorded only for a user's table, and only from format 3 on.

    @model_validator(mode="before")
    @classmethod
    def _in_todays_form(cls, data: Any) -> Any:
        return upgrade_data(data) if isinstance(data, dict) else data

    @property
    def id(self) -> str:
        """A short identifier of the data's numbers, columns, scaling and domain."""
        if self.sha256 is None:
            return self.name
        identity = self.model_dump_json(include={"sha256", "columns", "scaling", "domain"})
        return hashlib.sha256(identity.encode()).hexdigest()[:12]

    @property
    def same_at_any_seed(self) -> bool:
        """Whether every seed gives the same splits, as it does for tables and images."""
        return bool(self.images_sha256 or (self.sha256 and self.kind == "table"))

    @property
    def label(self) -> str:
        """The data's name, size and scaling, for a list.

        The same file may be loaded twice with different options, so its name alone would be ambiguous.
        """
        details = [f"{self.rows:,} × {len(self.columns)}"] if self.rows and self.columns else []
        details += {"column": [], "common": ["common scale"], "none": ["unscaled"]}[self.scaling]
        details += ["declared domain"] if self.domain else []
        return self.name if self.sha256 is None else f"{self.name} ({', '.join([*details, self.id[:4]])})"

    def flags(self) -> list[str]:
        """Return the flags with which `pacviz train` reads the same data again, from the file's folder."""
        return ["--data", self.name, *super().flags()] if self.sha256 else []


class Membership(BaseModel, frozen=True):
    """A run's position among the `size` runs of a sweep.

    If a sweep's best run is retrained with another λ, the new run gets the same position.
    """

    id: str
    index: int
    size: int = Field(ge=1)


class Versioned(BaseModel, frozen=True):
    """The format number of a record, which is read before the rest."""

    format: int = Field(ge=1)


class Written(Versioned, frozen=True):
    """The fields that the records of runs and of sweeps share."""

    created: datetime
    versions: dict[str, str]

    @classmethod
    def now(cls, **fields: Any) -> Self:
        return cls(format=FORMAT, created=datetime.now(UTC), versions=library_versions(), **fields)


class Launch(Written, frozen=True):
    """The content of run.json, which is written once, when the run is created."""

    recipe: Recipe
    data: DataReference
    plan: Plan
    sweep: Membership | None = None

    @property
    def model(self) -> str:
        return self.recipe.model


class Local(BaseModel, frozen=True):
    """The content of local.json: a run's owner and name, which are never exported."""

    owner: str | None = None
    name: str | None = None


class Progress(BaseModel, frozen=True):
    """The content of state.json: a run's state, and its error if it failed."""

    state: State
    error: str | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Frame(BaseModel, frozen=True, allow_inf_nan=False):
    """The measurements at one step of training, stored as a line of frames.jsonl.

    Slow measurements are taken only for a run's last frame, which is marked `final`.
    """

    index: int
    step: int
    seconds: float
    final: bool
    measured: dict[str, float | list[list[float]]]


@cache
def library_versions() -> dict[str, str]:
    versions = {"pacviz": __version__}
    for package in ("torch", "numpy", "scipy", "pot"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
