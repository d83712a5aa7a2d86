"""The stored form of a run (docs/runs.md).

A key that a record does not know is ignored. A change that old runs cannot meet, or that an older pacviz must
not overlook, needs a new FORMAT, and a step in `migration.py`.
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
    """`sha256` names the stored data; a synthetic dataset has none, and is drawn again from the seed.

    Images are not stored with a run; `images_sha256` tells whether those on a machine are the run's.
    """

    name: str
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    images_sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    kind: Literal["table", "drawing"] = "table"
    rows: int | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    signs: Signs | None = None  # Only a user's table has them, and only from format 3 on.

    @model_validator(mode="before")
    @classmethod
    def _in_todays_form(cls, data: Any) -> Any:
        return upgrade_data(data) if isinstance(data, dict) else data

    @property
    def id(self) -> str:
        """The same for the same numbers, prepared in the same way."""
        if self.sha256 is None:
            return self.name
        identity = self.model_dump_json(include={"sha256", "columns", "scaling", "domain"})
        return hashlib.sha256(identity.encode()).hexdigest()[:12]

    @property
    def same_at_any_seed(self) -> bool:
        """A table or images are split alike in every run; other data is drawn from the run's seed."""
        return bool(self.images_sha256 or (self.sha256 and self.kind == "table"))

    @property
    def label(self) -> str:
        """For a list, in which one file may stand several times."""
        details = [f"{self.rows:,} × {len(self.columns)}"] if self.rows and self.columns else []
        details += {"column": [], "common": ["common scale"], "none": ["unscaled"]}[self.scaling]
        details += ["declared domain"] if self.domain else []
        return self.name if self.sha256 is None else f"{self.name} ({', '.join([*details, self.id[:4]])})"

    def flags(self) -> list[str]:
        """What `pacviz train` needs to load it again, in the folder of its file."""
        return ["--data", self.name, *super().flags()] if self.sha256 else []


class Membership(BaseModel, frozen=True):
    """The place, among the `size` runs that a sweep fixed at launch, of a run or the one it is based on."""

    id: str
    index: int
    size: int = Field(ge=1)


class Versioned(BaseModel, frozen=True):
    format: int = Field(ge=1)


class Written(Versioned, frozen=True):
    """How the record of a run or of a sweep begins."""

    created: datetime
    versions: dict[str, str]

    @classmethod
    def now(cls, **fields: Any) -> Self:
        return cls(format=FORMAT, created=datetime.now(UTC), versions=library_versions(), **fields)


class Launch(Written, frozen=True):
    """run.json: written once."""

    recipe: Recipe
    data: DataReference
    plan: Plan
    sweep: Membership | None = None

    @property
    def model(self) -> str:
        return self.recipe.model


class Local(BaseModel, frozen=True):
    """local.json: what belongs to this home and not to the run, so it is never exported."""

    owner: str | None = None
    name: str | None = None


class Progress(BaseModel, frozen=True):
    """state.json"""

    state: State
    error: str | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class Frame(BaseModel, frozen=True, allow_inf_nan=False):
    """One line of frames.jsonl. Only a `final` frame was measured in full."""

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
