"""Which runs a sweep consists of."""

import math
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, product
from typing import Any

from pydantic import BaseModel, Field, SerializeAsAny, ValidationInfo, field_validator

from pacviz.models.catalogue import Settings, make_settings, stored_settings
from pacviz.runs.disk.record import DataReference
from pacviz.runs.sweeps.lists import join_values, split_values
from pacviz.util.errors import InputError

MOST_RUNS = 1000


class Design(BaseModel, frozen=True):
    """Every combination of the `values`, which are kept as they were typed."""

    model: str
    values: dict[str, tuple[str, ...]]
    cells: list[SerializeAsAny[Settings]] = Field(min_length=1)  # With the declared defaults of the launch.
    data: DataReference | None = None

    @field_validator("cells", mode="before")
    @classmethod
    def _each_once(cls, cells: list[Any], info: ValidationInfo) -> list[Settings]:
        model = info.data.get("model", "")
        return list(dict.fromkeys(c if isinstance(c, Settings) else stored_settings(model, c) for c in cells))

    @property
    def kind(self) -> type[Settings]:
        return type(self.cells[0])

    @cached_property
    def swept(self) -> list[str]:
        """The settings that differ between the runs."""
        fields = self.kind.model_fields
        return [name for name in fields if len({getattr(cell, name) for cell in self.cells}) > 1]

    def title(self, name: str) -> str:
        """A setting as tables and charts name it."""
        return str(self.kind.model_fields[name].title)

    def swept_values(self, cell: Settings) -> dict[str, Any]:
        return {name: getattr(cell, name) for name in self.swept}

    def command(self) -> str:
        flags = [(f"--{name.replace('_', '-')}", join_values(values)) for name, values in self.values.items()]
        return shlex.join(
            ["pacviz", "sweep", self.model, *(self.data.flags() if self.data else []), *chain(*flags)]
        )

    def same_as(self, other: "Design") -> bool:
        """Whether both give the same numbers and the same statuses."""
        ours, theirs = (
            data and (data.id, data.signs and data.signs.why_estimate(data))
            for data in (self.data, other.data)
        )
        return (self.cells, ours) == (other.cells, theirs)


def make_design(model: str, texts: Mapping[str, str], data: DataReference | None = None) -> Design:
    """From settings with commas between their values. An InputError names the first value at fault."""
    kind = type(make_settings(model, {}))
    lists = {name: split_values(kind, name, text) for name, text in texts.items()}
    values = {name: parts for name, parts in lists.items() if parts}
    if (size := math.prod(map(len, values.values()))) > MOST_RUNS:
        raise InputError(f"A sweep can have {MOST_RUNS:,} runs, and these values make {size:,}.")
    cells = [make_settings(model, cell) for cell in combinations(model, values)]
    return Design(model=model, values=values, cells=cells, data=data)


def combinations(model: str, values: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """The seed changes slowest, so that one whole curve comes first, and its prior stays cached."""
    applies, names = type(make_settings(model, {})).applies, sorted(values, key=lambda name: name != "seed")
    grid = [dict(zip(names, each, strict=True)) for each in product(*map(values.__getitem__, names))]
    # A setting is left out of the runs to which it does not apply, and refused if that is all of them.
    used = {name for cell in grid for name in cell if applies(name, cell)}
    return [{k: v for k, v in cell.items() if applies(k, cell) or k not in used} for cell in grid]
