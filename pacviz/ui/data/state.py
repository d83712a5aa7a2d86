"""The state that a link to the Data page holds. A file or a drawing appears in a link only as an id."""

from typing import Literal

from pydantic import BaseModel, Field

from pacviz.data.drawing import Drawing
from pacviz.data.named.datasets import PENGUIN_COLUMNS
from pacviz.data.options import ScalingKind

BLURS = 0.02, 0.3


class DataView(BaseModel, frozen=True):
    source: Literal["table", "drawing"] = "table"
    data: str = ""
    columns: tuple[str, ...] = PENGUIN_COLUMNS
    scaling: ScalingKind = "column"
    domain: str = ""
    x: str = ""
    y: str = ""
    shape: Literal["smile", "moons", "spiral"] = "smile"
    blur: float = Field(default=Drawing.model_fields["blur"].default, ge=BLURS[0], le=BLURS[1])
