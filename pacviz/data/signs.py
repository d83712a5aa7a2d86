"""Signs that a premise of every bound fails for some rows, and what each sign does to a certificate.

| sign       | result                                            | settled by      |
|------------|---------------------------------------------------|-----------------|
| repeats    | invalid                                           | nothing         |
| dependence | an estimate                                       | `--independent` |
| a code     | refused; an estimate if the run exists already    | `--missing`     |

The signs are sought in all rows. That costs no confidence, since a sign can only withdraw a certificate.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from pacviz.data import repeats
from pacviz.data.codes import find_codes, is_declared
from pacviz.data.dependence import copies_sign, series_sign
from pacviz.data.options import Preparation, listed
from pacviz.util.arrays import Floats, Indices
from pacviz.util.errors import InputError
from pacviz.util.text import joined

Columns = Mapping[str, Floats]  # In the rows' order, with NaN for a gap.
_MOST_SORTED = 10  # Columns that are tested in each other order, for which they are copied.


@dataclass(frozen=True)
class RowOrder:
    """The rows sorted by a date or an identifier. Shuffling hides a series, but leaves its rows dependent."""

    column: str
    rows: Indices


class Codes(BaseModel, frozen=True):
    """Numbers that look like codes for a missing value."""

    where: str  # Such as "-999 in 'age' (60 rows)".
    declarations: tuple[str, ...]  # What `--missing` takes to make gaps of them.

    @property
    def cause(self) -> str:
        return f"{self.where} looks like a code for a missing value"

    def question(self, options: Preparation) -> str:
        """The cause, and the two ways to settle it."""
        as_gaps, as_numbers = (
            shlex.quote(listed([*(options.missing or ()), *more])) for more in (self.declarations, ["none"])
        )
        return (
            f"{self.cause}. If it is one, pass --missing {as_gaps} to read it as a gap; if not, "
            f"pass --missing {as_numbers} to read it as a number."
        )


class UnsettledCodeError(InputError):
    """Rows were refused for their `codes`. A page offers the two answers as buttons."""

    def __init__(self, message: str, codes: Codes) -> None:
        super().__init__(message)
        self.codes = codes


class Signs(BaseModel, frozen=True):
    """What was seen in a table, whatever its user declared."""

    repeats: bool = False
    dependence: str | None = None  # The cause, as a clause.
    codes: Codes | None = None

    def unsettled_codes(self, options: Preparation) -> Codes | None:
        return None if options.has_no_other_codes else self.codes

    def refuse_codes(self, options: Preparation, name: str) -> None:
        if codes := self.unsettled_codes(options):
            raise UnsettledCodeError(f"{name}: {codes.question(options)}", codes)

    def why_invalid(self, rows: str = "rows") -> str | None:
        if not self.repeats:
            return None
        return f"The {rows} repeat each other as independent rows do not; remove the duplicates."

    def why_estimate(self, options: Preparation, rows: str = "rows") -> str | None:
        """A clause that follows "an estimate, since"."""
        reasons = []
        if codes := self.unsettled_codes(options):
            reasons.append(f"{codes.cause}, and was read as a number")
        if self.dependence and not options.independent:
            reasons.append(f"the {rows} look dependent: {self.dependence}")
        return "; and ".join(reasons) or None

    def declared(self, options: Preparation, rows: str = "rows") -> list[str]:
        """What the user has declared against these signs, as sentences for a list of assumptions."""
        said = []
        if options.independent:
            although = f", although {self.dependence}" if self.dependence else ""
            said.append(f"The {rows} were declared to be independent{although}.")
        if self.codes and options.has_no_other_codes:
            said.append(f"{self.codes.where} was declared to be a number, and no code for a missing value.")
        return said

    def warnings(self, options: Preparation) -> list[str]:
        """What would become of a run on these rows, and what to do about it."""
        said = []
        if codes := self.unsettled_codes(options):
            said.append(codes.question(options))
        if invalid := self.why_invalid():
            said.append(f"{invalid} Every bound on them is invalid.")
        elif self.dependence and not options.independent:
            said.append(
                f"The rows look dependent: {self.dependence}. So every bound on them is an estimate. "
                f"{IF_INDEPENDENT}"
            )
        return said


IF_INDEPENDENT = "If you know that the rows are independent draws, pass --independent."


def find_signs(names: Sequence[str], rows: Floats, orders: Sequence[RowOrder] = ()) -> Signs:
    columns = dict(zip(names, rows.T, strict=True))
    return Signs(
        repeats=repeats.duplicated(rows),
        dependence=find_dependence(columns, orders),
        codes=describe_codes(columns),
    )


def find_dependence(columns: Columns, orders: Sequence[RowOrder] = ()) -> str | None:
    if sign := series_sign(columns) or copies_sign(columns):
        return sign
    for order in orders:
        if sign := series_sign(
            {name: values[order.rows] for name, values in list(columns.items())[:_MOST_SORTED]}
        ):
            return f"in the order of {order.column!r}, {sign}"
    return None


def describe_codes(columns: Columns) -> Codes | None:
    if not (found := find_codes(columns)):
        return None
    places, declarations = [], []
    for code, counts in found.items():
        rows = (f"{name!r} ({count:,} {'row' if count == 1 else 'rows'})" for name, count in counts.items())
        places.append(f"{spelled(code)} in {joined(rows)}")
        declarations += declaring(columns, code, list(counts))
    return Codes(where=", and ".join(places[:3]), declarations=tuple(declarations))


def declaring(columns: Columns, code: float, names: list[str]) -> list[str]:
    """What `--missing` takes: the code for these columns only, if another holds the same number as data."""
    text = spelled(code)
    others = (values for name, values in columns.items() if name not in names)
    is_data_too = any(np.any(is_declared(values, "", [text])) for values in others)
    return [f"{name}={text}" for name in names] if is_data_too else [text]


def spelled(value: float) -> str:
    """In as few digits as `--missing` needs to match it."""
    texts = (f"{value:.{digits}g}" for digits in (7, 15, 17))
    return next(text for text in texts if is_declared(np.array([value]), "", [text])[0])
