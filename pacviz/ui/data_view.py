"""What a link to the Data page holds. An uploaded file and hand-drawn strokes stay in their session."""

from contextlib import AbstractContextManager
from typing import Any, Literal

from pydantic import BaseModel, Field

from pacviz.data.datasets import PENGUIN_COLUMNS
from pacviz.data.options import ScalingKind
from pacviz.ui.address import Address, unless_hidden


class DataView(BaseModel, frozen=True):
    source: Literal["table", "drawing"] = Field("table", title="source")
    columns: tuple[str, ...] = Field(PENGUIN_COLUMNS, title="columns")
    scaling: ScalingKind = Field("column", title="scaling")
    domain: str = Field("", title="domain")
    x: str = Field("", title="x")
    y: str = Field("", title="y")
    shape: Literal["smile", "moons", "spiral"] = Field("smile", title="shape")
    blur: float = Field(0.06, title="blur", ge=0.02, le=0.3)


def control(address: Address[DataView], name: str) -> AbstractContextManager[Any]:
    """The place for a widget that a link may hide."""
    return unless_hidden(name, [] if address.shows(name) else [name])
