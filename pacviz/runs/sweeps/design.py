"""The design of a sweep: the values of each setting as they were typed, and the runs that they make.

A *cell* is one combination of the values. In typed text a comma can separate two values, as in "100,200", or
mark thousands, as in "10,000".
"""

import math
import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, product
from typing import Any

from pydantic import BaseModel, Field, SerializeAsAny, ValidationInfo, field_validator

from pacviz.models.catalogue import Settings, make_settings, stored_settings
from pacviz.runs.disk.record import DataReference
from pacviz.util.errors import InputError
from pacviz.util.fields import called, number_kind
from pacviz.util.numbers import GROUPED, misplaced_comma

MOST_RUNS = 1000
# 0,5 or 1,05. Neither is a list: no setting with decimals may be 0, and no value is written as 05.
_DECIMAL_COMMA = re.compile(r"(?<![\d.eE])(?<![eE][-+−])(?:0,\d+|\d+,0\d+)(?![\d.])")
_MOST_GROUPS = 5  # A number with more groups of digits is too large for any setting, so it must be a list.


class Design(BaseModel, frozen=True):
    """The settings of all runs of a sweep. `values` keeps each setting's values as they were typed."""

    model: str
    values: dict[str, tuple[str, ...]]
    cells: list[SerializeAsAny[Settings]] = Field(min_length=1)  # With the defaults that held at launch.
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

    @cached_property
    def varied(self) -> list[str]:
        """The settings for which several values were typed, other than the seed.

        `swept` also has the seed, and any setting whose default moves with another setting.
        """
        return [name for name in self.swept if name != "seed" and len(self.values.get(name, ())) > 1]

    def is_numeric(self, name: str) -> bool:
        return name == "lam" or number_kind(self.kind, name) is not None

    def title(self, name: str) -> str:
        """Return a setting's name as tables and charts show it."""
        return str(self.kind.model_fields[name].title)

    def swept_values(self, cell: Settings) -> dict[str, Any]:
        return {name: getattr(cell, name) for name in self.swept}

    def command(self) -> str:
        """Return the `pacviz sweep` command that launches this design."""
        flags = [(f"--{name.replace('_', '-')}", join_values(values)) for name, values in self.values.items()]
        return shlex.join(
            ["pacviz", "sweep", self.model, *(self.data.flags() if self.data else []), *chain(*flags)]
        )

    def same_as(self, other: "Design") -> bool:
        """Tell whether two designs would give the same results, including which bounds count as certified."""
        ours, theirs = (
            data and (data.id, data.signs and data.signs.why_estimate(data))
            for data in (self.data, other.data)
        )
        return (self.cells, ours) == (other.cells, theirs)


def make_design(model: str, texts: Mapping[str, str], data: DataReference | None = None) -> Design:
    """Make a design from {setting: values separated by commas}. An error names the first bad value."""
    kind = type(make_settings(model, {}))
    lists = {name: split_values(kind, name, text) for name, text in texts.items()}
    values = {name: parts for name, parts in lists.items() if parts}
    if (size := math.prod(map(len, values.values()))) > MOST_RUNS:
        raise InputError(f"A sweep can have at most {MOST_RUNS:,} runs, and these values make {size:,}.")
    cells = [make_settings(model, cell) for cell in combinations(model, values)]
    return Design(model=model, values=values, cells=cells, data=data)


def combinations(model: str, values: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """Return every combination of the values, ordered so that all those with the same seed come together.

    The results for one seed are then complete early, and its runs can reuse a trained prior while it is still
    in the cache.
    """
    applies, names = type(make_settings(model, {})).applies, sorted(values, key=lambda name: name != "seed")
    grid = [dict(zip(names, each, strict=True)) for each in product(*map(values.__getitem__, names))]
    # A setting is left out of the runs to which it does not apply, and refused if that is all of them.
    used = {name for cell in grid for name in cell if applies(name, cell)}
    return [{k: v for k, v in cell.items() if applies(k, cell) or k not in used} for cell in grid]


def split_values(kind: type[Settings], name: str, text: str) -> tuple[str, ...]:
    """Split typed text into values.

    "100,200" is two values, but "10,000" is one, since no value starts with 000.
    """
    text = GROUPED.sub(
        lambda found: found[0].replace(",", "") if _is_one_number(found[0]) else found[0], text
    )
    if (name == "lam" or number_kind(kind, name) is float) and (found := _DECIMAL_COMMA.search(text)):
        raise misplaced_comma(found[0], called(kind, name))
    return tuple(filter(None, map(str.strip, text.split(","))))


def join_values(values: Sequence[str]) -> str:
    """Join values into text that `split_values` reads back as the same values."""
    return (", " if GROUPED.search(",".join(values)) else ",").join(values)


def readings(kind: type[Settings], texts: Mapping[str, str]) -> list[str]:
    """Return a note for each text that could be one number or several, saying how it is read."""
    lines = []
    for name, text in texts.items():
        for typed in GROUPED.findall(text):
            start, groups = f"{called(kind, name)}: {typed} is read as", typed.split(",")
            if len(groups) > _MOST_GROUPS:
                continue
            if not _is_one_number(typed):
                listed = f"{', '.join(groups[:-1])} and {groups[-1]}"
                lines.append(f"{start} {len(groups)} values, {listed}. For one, write {''.join(groups)}.")
            elif not all(group.startswith("0") for group in groups[1:]):
                several = re.sub(r",(?!0)", " ", typed).replace(",", "").replace(" ", ", ")
                lines.append(f"{start} one value. For several, put a space between them: {several}.")
    return lines


def _is_one_number(grouped: str) -> bool:
    """Tell whether digits with commas are one number, because a group after a comma starts with 0."""
    return ",0" in grouped
