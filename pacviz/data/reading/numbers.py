"""From cells to numbers, with either decimal mark."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pacviz.arrays import Floats

_MISSING = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "--", "–", "—", "?", "."}
_SPELLINGS = str.maketrans("−–‐‑－＋．，\xa0\u202f\u2009’", "-----+.,   '", "\u200b\u200e\u200f")
_SYMBOL = re.compile(r"(?<![^-+(])[$€£¥₹] ?| ?[$€£¥₹%]$")
_NEGATIVE = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")
_TO_PYTHON = {".": str.maketrans("dD", "ee", ", '"), ",": str.maketrans(",dD", ".ee", ". '")}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?|(?i:inf|infinity)"
        rf"|(?!0)\d\d{{0,2}}(?:([{group} '])\d{{3}}(?:\1\d{{3}})*|(?:{indian}\d\d)+,\d{{3}})(?:[{mark}]\d*)?)"
    )
    for mark, group, indian in ((".", ",", ","), (",", ".", "(?!)"))
}


def is_number(cell: str) -> bool:
    cell = _respell(cell)
    return any(number.fullmatch(cell) for number in _NUMBER.values())


def is_word(cell: str) -> bool:
    """Whether the cell holds something other than a number or a missing value."""
    return cell.strip().lower() not in _MISSING and not is_number(cell)


@dataclass(frozen=True)
class Column:
    """Cells read both ways. A reading is NaN where the cell is no number with that decimal mark."""

    readings: dict[str, Floats]
    missing: NDArray[np.bool_]
    symbols: frozenset[str] = frozenset()

    @property
    def numbers(self) -> int:
        return int(np.sum(~np.isnan(self.readings["."]) | ~np.isnan(self.readings[","])))

    @property
    def is_numeric(self) -> bool:
        return 2 * self.numbers >= max(1, int(np.sum(~self.missing)))

    @property
    def ambiguous(self) -> NDArray[np.bool_]:
        """The cells, such as 1,234, that are a different number with each mark."""
        return (self.readings["."] < self.readings[","]) | (self.readings["."] > self.readings[","])

    def votes(self, mark: str) -> int:
        """How many cells are numbers with this mark alone."""
        other = "," if mark == "." else "."
        return int(np.sum(~np.isnan(self.readings[mark]) & np.isnan(self.readings[other])))


def read_column(cells: Sequence[str]) -> Column:
    joined = "".join(cells)
    if re.fullmatch(r"[-+0-9.eE ]*", joined):
        with suppress(ValueError):
            return _read_plain(cells)
    symbols = frozenset(symbol for symbol in "$€£¥₹%" if symbol in joined)
    spelled = [_respell(cell) for cell in cells]
    readings = {mark: _read(spelled, mark) for mark in _NUMBER}
    return Column(readings, np.array([cell.lower() in _MISSING for cell in spelled], dtype=bool), symbols)


def _read_plain(cells: Sequence[str]) -> Column:
    """The common case, several times faster: every cell is a Python float or is empty."""
    values = np.array([float(cell or "nan") for cell in cells])
    with_comma = values.copy()
    dotted = np.array(["." in cell for cell in cells], dtype=bool)
    with_comma[dotted] = np.nan
    grouped = np.flatnonzero(dotted & np.array(["." in cell.rstrip()[-4:-3] for cell in cells], dtype=bool))
    with_comma[grouped] = _read([cells[row].strip() for row in grouped.tolist()], ",")
    return Column({".": values, ",": with_comma}, np.isnan(values))


def _read(cells: Sequence[str], mark: str) -> Floats:
    # Python's float rounds correctly; the default parsers of pandas can be off in the last digit.
    matches, table = _NUMBER[mark].fullmatch, _TO_PYTHON[mark]
    return np.array([float(cell.translate(table)) if matches(cell) else np.nan for cell in cells])


def _respell(cell: str) -> str:
    if not cell.strip("0123456789.,"):
        return cell
    cell = _SYMBOL.sub("", cell.translate(_SPELLINGS).strip().strip("'")).replace("∞", "inf")
    negative = _NEGATIVE.fullmatch(cell)
    return f"-{negative[1] or negative[2]}" if negative else cell
