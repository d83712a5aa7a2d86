"""The stored form of a run (docs/runs.md). A change here that old runs cannot meet needs a new FORMAT."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from pacviz.plan import Plan

FORMAT = 1
State = Literal["queued", "running", "finished", "stopped", "failed"]


class DataReference(BaseModel, frozen=True):
    """`sha256` names the stored table; a synthetic dataset has none, and is drawn again from the seed."""

    name: str
    sha256: str | None = None
    notes: tuple[str, ...] = ()


class Membership(BaseModel, frozen=True):
    """A run's place among the `size` runs that a sweep fixed at launch."""

    id: str
    index: int
    size: int


class Versioned(BaseModel, frozen=True):
    format: int


class Launch(Versioned, frozen=True):
    """run.json: written once."""

    created: datetime
    versions: dict[str, str]
    model: str
    settings: dict[str, Any]
    data: DataReference
    plan: Plan
    sweep: Membership | None = None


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
