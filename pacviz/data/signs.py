"""Signs that the rows break an assumption that all bounds make, and each sign's effect on a certificate.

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
_MOST_SORTED = 10  # How many columns are copied and tested in each further order of the rows.


@dataclass(frozen=True)
class RowOrder:
    """The order of the rows by a date or an identifier, in which a shuffled series shows its dependence."""

    column: str
    rows: Indices


class Codes(BaseModel, frozen=True):
    """Numbers that look like codes for a missing value."""

    where: str  # Such as "-999 in 'age' (60 rows)".
    declarations: tuple[str, ...]  # The values for `--missing` that declare these codes.

    @property
    def cause(self) -> str:
        """A clause that says which numbers look like missing-value codes."""
        return f"{self.where} looks like a code for a missing value"

    def question(self, options: Preparation) -> str:
        """Return a message that names the likely codes, and says how to declare them missing or real."""
        as_gaps, as_numbers = (
            shlex.quote(listed([*(options.missing or ()), *more])) for more in (self.declarations, ["none"])
        )
        return (
            f"{self.cause}. If it is one, pass --missing {as_gaps} to read it as a gap; if not, "
            f"pass --missing {as_numbers} to read it as a number."
        )


class UnsettledCodeError(InputError):
    """The error raised when numbers in the data, such as -999, may stand for missing values.

    `codes` holds those numbers, so that a page can ask the user whether they do.
    """

    def __init__(self, message: str, codes: Codes) -> None:
        super().__init__(message)
        self.codes = codes


class Signs(BaseModel, frozen=True):
    """The signs of failed premises that were found in a table, whatever its user declared."""

    repeats: bool = False
    dependence: str | None = None  # The cause, as a clause.
    codes: Codes | None = None

    def unsettled_codes(self, options: Preparation) -> Codes | None:
        """Return the likely missing-value codes, unless the user declared them to be numbers."""
        return None if options.has_no_other_codes else self.codes

    def refuse_codes(self, options: Preparation, name: str) -> None:
        """Raise an error if the rows called `name` hold a likely code that the user has not explained."""
        if codes := self.unsettled_codes(options):
            raise UnsettledCodeError(f"{name}: {codes.question(options)}", codes)

    def why_invalid(self, rows: str = "rows") -> str | None:
        """Return the reason why every bound on these rows is invalid, or None."""
        if not self.repeats:
            return None
        return f"The {rows} repeat each other more than independent rows would; remove the duplicates."

    def why_estimate(self, options: Preparation, rows: str = "rows") -> str | None:
        """Return why a bound on these rows is only an estimate, as a clause after "since", or None."""
        reasons = []
        if codes := self.unsettled_codes(options):
            reasons.append(f"{codes.cause}, and was read as a number")
        if self.dependence and not options.independent:
            reasons.append(f"the {rows} look dependent: {self.dependence}")
        return "; and ".join(reasons) or None

    def declared(self, options: Preparation, rows: str = "rows") -> list[str]:
        """Return a sentence for each assumption that the user declared, such as independent rows."""
        sentences = []
        if options.independent:
            although = f", although {self.dependence}" if self.dependence else ""
            sentences.append(f"The {rows} were declared to be independent{although}.")
        if self.codes and options.has_no_other_codes:
            sentences.append(
                f"{self.codes.where} was declared to be a number, not a code for a missing value."
            )
        return sentences

    def warnings(self, options: Preparation) -> list[str]:
        """Return warnings that say what these signs would do to a run's bounds, and what the user can do."""
        sentences = []
        if codes := self.unsettled_codes(options):
            sentences.append(codes.question(options))
        if invalid := self.why_invalid():
            sentences.append(f"{invalid} Every bound on them is invalid.")
        elif self.dependence and not options.independent:
            sentences.append(
                f"The rows look dependent: {self.dependence}. So every bound on them is an estimate. "
                f"{IF_INDEPENDENT}"
            )
        return sentences


IF_INDEPENDENT = "If you know that the rows are independent draws, pass --independent."


def find_signs(names: Sequence[str], rows: Floats, orders: Sequence[RowOrder] = ()) -> Signs:
    """Search a table for repeated rows, dependent rows and missing-value codes."""
    columns = dict(zip(names, rows.T, strict=True))
    return Signs(
        repeats=repeats.duplicated(rows),
        dependence=find_dependence(columns, orders),
        codes=describe_codes(columns),
    )


def find_dependence(columns: Columns, orders: Sequence[RowOrder] = ()) -> str | None:
    """Return a clause that says how the rows look dependent, or None.

    The rows are tested in their own order, and in each of `orders`.
    """
    if sign := series_sign(columns) or copies_sign(columns):
        return sign
    for order in orders:
        reordered = {name: values[order.rows] for name, values in list(columns.items())[:_MOST_SORTED]}
        if sign := series_sign(reordered):
            return f"in the order of {order.column!r}, {sign}"
    return None


def describe_codes(columns: Columns) -> Codes | None:
    """Find the likely missing-value codes in the columns, or return None."""
    if not (found := find_codes(columns)):
        return None
    places, declarations = [], []
    for code, counts in found.items():
        rows = (f"{name!r} ({count:,} {'row' if count == 1 else 'rows'})" for name, count in counts.items())
        places.append(f"{spelled(code)} in {joined(rows)}")
        declarations += declaring(columns, code, list(counts))
    return Codes(where=", and ".join(places[:3]), declarations=tuple(declarations))


def declaring(columns: Columns, code: float, names: list[str]) -> list[str]:
    """Return the values to pass to `--missing` so that `code` is read as missing in the columns `names`.

    The result is usually like ["99"]. If another column holds 99 as real data, it is like ["age=99"].
    """
    text = spelled(code)
    others = (values for name, values in columns.items() if name not in names)
    is_data_too = any(np.any(is_declared(values, "", [text])) for values in others)
    return [f"{name}={text}" for name in names] if is_data_too else [text]


def spelled(value: float) -> str:
    """Format a number with just enough digits for `--missing` to match it."""
    texts = (f"{value:.{digits}g}" for digits in (7, 15, 17))
    return next(text for text in texts if is_declared(np.array([value]), "", [text])[0])
