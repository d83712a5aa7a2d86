"""How a user's file is read and prepared. Each option is declared once, for flags, Python and the app."""

import csv
import io
import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo

from pacviz.util.errors import InputError, described
from pacviz.util.numbers import ungrouped

ScalingKind = Literal["column", "common", "none"]
Ranges = tuple[tuple[float, float], ...]
FORM = ("sheet", "encoding", "header", "separator", "decimal")  # The options that say how a file is written.


def _names(value: Any, info: ValidationInfo) -> Any:
    """Parse a list of names. Text is split as a CSV line, so that quotes can hold a name with a comma."""
    if value is None:
        return None
    if not isinstance(value, Iterable):
        raise InputError(f"{info.field_name} takes a list of names, not {described(value)}.")
    if not isinstance(value, str):
        return tuple(map(str, value)) or None
    return next(csv.reader([" ".join(value.splitlines())], skipinitialspace=True), None) or None


def _codes(value: Any, info: ValidationInfo) -> Any:
    """Parse the codes of `--missing`, each a value or COLUMN=VALUE."""
    codes = _names([value] if isinstance(value, Real) else value, info) or ()
    return tuple(code.strip() for code in codes if code.strip()) or None


def listed(words: Iterable[str]) -> str:
    """Join words into a value for `--columns`, `--exclude` or `--missing`, with quotes where needed."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(words)
    return text.getvalue()


def _ranges(value: Any) -> Any:
    """Parse `--domain`, from text such as "0:1,-5:5" or from (low, high) pairs."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    form = "(low, high) for all columns, or a list with such a pair for each, such as [(0, 1), (-5, 5)]"
    try:
        if isinstance(value, str):
            form = "LOW:HIGH for all columns, or one for each with commas between, such as 0:1,-5:5"
            if value.count(",") >= value.count(":"):  # Some commas mark thousands, as in 0:10,000.
                value = ungrouped(value)
            value = [part.split(":") for part in value.replace("−", "-").split(",")]
        ranges = tuple((float(low), float(high)) for low, high in np.array(value, float, ndmin=2).tolist())
    except (TypeError, ValueError):
        raise InputError(f"--domain takes {form}.") from None
    for low, high in ranges:
        if not (low < high and math.isfinite(high - low)):
            raise InputError(f"A domain needs finite ends, the lower one first, not {low:g}:{high:g}.")
    return ranges


class Preparation(BaseModel, frozen=True):
    """The options that say how a user's table is read and scaled."""

    columns: Annotated[tuple[str, ...] | None, BeforeValidator(_names)] = Field(
        default=None, description="The columns to use, as A,B. Default: all that can be measured."
    )
    exclude: Annotated[tuple[str, ...] | None, BeforeValidator(_names)] = Field(
        default=None, description="Columns to leave out, as A,B."
    )
    missing: Annotated[tuple[str, ...] | None, BeforeValidator(_codes)] = Field(
        default=None,
        description="Codes that stand for a missing value, as -999,9999, or as age=99 for one column. "
        "Give none to read numbers that look like such codes as ordinary data.",
    )
    independent: bool = Field(
        default=False, description="Declare that the rows are independent draws, even if they look dependent."
    )
    sheet: str | None = Field(
        default=None, description="A workbook's sheet. Default: the first with a table."
    )
    encoding: str | None = Field(
        default=None, description="A text file's encoding, such as cp1250. Default: it is guessed."
    )
    header: int | None = Field(
        default=None,
        description="The line that names the columns, or 0 if none does. Default: it is detected.",
        ge=0,
    )
    separator: Literal["comma", "semicolon", "tab", "pipe", "space", "none"] | None = Field(
        default=None,
        description="The separator in a text file: comma, semicolon, tab, pipe, space, or none for one "
        "column. Default: it is detected.",
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, . or , for a file that does not show which."
    )
    scaling: ScalingKind = Field(
        default="column",
        description="How to scale the columns. column: standardise each. common: divide all by one number. "
        "none: keep the units.",
    )
    domain: Annotated[Ranges | None, BeforeValidator(_ranges)] = Field(
        default=None,
        description="The range of the data, as LOW:HIGH in the file's units: one for all columns, "
        "or one for each with commas between. Default: the box around the fit rows.",
    )

    @property
    def has_no_other_codes(self) -> bool:
        """Whether the user passed `none` to `--missing`.

        A number such as -999 is then read as ordinary data, unless `--missing` lists that number too.
        """
        return "none" in map(str.lower, self.missing or ())

    def flags(self) -> list[str]:
        """Return the command-line words for the options that differ from their defaults."""
        spelled = {name: listed(getattr(self, name) or ()) for name in ("columns", "exclude", "missing")}
        spelled["domain"] = ",".join(f"{low!r}:{high!r}" for low, high in self.domain or ())
        words = []
        for name, field in Preparation.model_fields.items():
            if (value := getattr(self, name)) is True:
                words.append(f"--{name}")
            elif value != field.default:
                words += [f"--{name}", spelled.get(name, str(value))]
        return words


class _File(BaseModel, frozen=True):
    data: Path | None = Field(
        default=None,
        description="A file in place of a dataset: CSV or other text, XLSX, Parquet, .npy, or a drawing.",
    )


class DataOptions(Preparation, _File, frozen=True):
    """The path of a user's file, and the options that say how it is read and scaled."""
