"""From cells to numbers, with either decimal mark. The same patterns judge one cell and a whole column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pacviz.arrays import Floats

Mask = NDArray[np.bool_]
OTHER_MARK = {".": ",", ",": "."}
_MISSING = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "--", "—", "?", ".")
_SYMBOLS = "$€£¥₹%"
_CHARACTERS = (
    dict(zip("−–‐‑－＋．，٫\xa0\u202f\u2009’", "-----+.,.   '", strict=True))
    | {chr(ord(zero) + digit): str(digit) for zero in "０٠۰०" for digit in range(10)}
    | dict.fromkeys("\u200b\u200e\u200f", "")
    | {"∞": "inf"}
)
_TRANSLATION = str.maketrans(_CHARACTERS)
# (characters without which it cannot apply, pattern, replacement), in the syntax common to `re` and RE2.
_RESPELLINGS = [
    ("=\"'", r"""^(?:=?"(.*)"|'(.*?)'?)$""", r"\1\2"),
    (_SYMBOLS, r"^([-+(]?)[$€£¥₹] ?| ?[$€£¥₹%](\)?)$", r"\1\2"),
    ("(", r"^\(([0-9.,' ]+)\)$", r"-\1"),
    ("-", r"^([0-9.,' ]+)-$", r"-\1"),
]


def _number_pattern(mark: str) -> str:
    groups = [rf"(?:[{group}][0-9]{{3}})+" for group in (OTHER_MARK[mark], " ", "'")]
    groups += ["(?:,[0-9]{2})+,[0-9]{3}"] if mark == "." else []  # As in India.
    plain = rf"(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+|[dD][-+][0-9]+)?"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{'|'.join(groups)})(?:[{mark}][0-9]*)?"
    return rf"^[-+]?(?:{plain}|{grouped}|(?i:inf|infinity))$"


_NUMBER = {mark: _number_pattern(mark) for mark in ".,"}
_EITHER = re.compile("|".join(_NUMBER.values()))


def is_number(cell: str) -> bool:
    return bool(_EITHER.match(_respell(cell)))


def is_word(cell: str) -> bool:
    """Whether the cell holds something other than a number or a missing value."""
    return not is_number(cell) and _respell(cell).lower() not in _MISSING


@dataclass(frozen=True)
class Column:
    """Cells read both ways. A reading is NaN where the cell is no number with that decimal mark."""

    readings: dict[str, Floats]
    missing: Mask
    symbols: frozenset[str] = frozenset()
    cells: pa.ChunkedArray | None = None  # The text, in a format that has any.

    @cached_property
    def has_number(self) -> Mask:
        return ~(np.isnan(self.readings["."]) & np.isnan(self.readings[","]))

    @cached_property
    def numbers(self) -> int:
        return int(np.count_nonzero(self.has_number))

    @cached_property
    def is_numeric(self) -> bool:
        return 2 * self.numbers >= max(1, int(np.count_nonzero(~self.missing)))

    @property
    def ambiguous(self) -> Mask:
        """The cells, such as 1,234, that are a different number with each mark."""
        return (self.readings["."] < self.readings[","]) | (self.readings["."] > self.readings[","])

    def votes(self, mark: str) -> int:
        """How many cells are numbers with this mark alone."""
        return self.numbers - int(np.count_nonzero(~np.isnan(self.readings[OTHER_MARK[mark]])))

    def text(self, row: int) -> str:
        return "" if self.cells is None else str(self.cells[int(row)].as_py()).strip()

    def blank(self, rows: NDArray[np.intp]) -> Mask:
        if self.cells is None or not len(rows):
            return self.missing[rows]
        return self.missing[rows] & _mask(pc.equal(pc.utf8_trim_whitespace(self.cells.take(rows)), ""))

    def select(self, rows: Mask) -> "Column":
        readings = {mark: values[rows] for mark, values in self.readings.items()}
        cells = None if self.cells is None else self.cells.filter(rows)
        return Column(readings, self.missing[rows], self.symbols, cells)


def typed_column(values: Floats, text: Column | None = None) -> Column:
    """Numbers that were stored as numbers, and so have no mark. Where they are NaN, `text` is read."""
    absent = np.isnan(values)
    if text is None:
        return Column({".": values, ",": values}, absent)
    readings = {mark: np.where(absent, read, values) for mark, read in text.readings.items()}
    return Column(readings, absent & text.missing, text.symbols, text.cells)


def read_column(cells: pa.ChunkedArray | Sequence[str]) -> Column:
    """Chunk by chunk, so that a stray word slows only its own."""
    text = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells], pa.string())
    parts = [read_plain(chunk) or read_any(chunk) for chunk in text.chunks if len(chunk)]
    parts = parts or [typed_column(np.empty(0))]
    return Column(
        {mark: np.concatenate([part.readings[mark] for part in parts]) for mark in ".,"},
        np.concatenate([part.missing for part in parts]),
        frozenset().union(*(part.symbols for part in parts)),
        text,
    )


def read_any(cells: pa.StringArray) -> Column:
    present = _bytes(cells)[0]
    if not present.isascii():
        for character, plain in _CHARACTERS.items():
            if character.encode() in present:
                cells = pc.replace_substring(cells, character, plain)
        present = _bytes(cells)[0]
    cells = pc.utf8_trim_whitespace(cells)
    for needed, pattern, replacement in _RESPELLINGS:
        if any(character.encode() in present for character in needed):
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    readings = {}
    for mark, pattern in _NUMBER.items():
        valid = pc.match_substring_regex(cells, pattern)
        numbers = cells.filter(valid)
        for old, new in ((OTHER_MARK[mark], ""), (" ", ""), ("'", ""), (",", "."), ("d", "e"), ("D", "e")):
            if old.encode() in present:
                numbers = pc.replace_substring(numbers, old, new)
        readings[mark] = np.full(len(cells), np.nan)
        readings[mark][_mask(valid)] = numbers.cast(pa.float64()).to_numpy()
    missing = _mask(pc.is_in(pc.ascii_lower(cells), pa.array(_MISSING)))
    return Column(readings, missing, frozenset(symbol for symbol in _SYMBOLS if symbol.encode() in present))


def read_plain(cells: pa.StringArray) -> Column | None:
    """What `read_any` gives, several times faster, if every cell is empty or a bare number with one mark."""
    content, offsets = _bytes(cells)
    mark = "," if b"," in content else "."
    if content.translate(None, b"0123456789eE+-" + mark.encode()):
        return None
    missing = offsets[1:] == offsets[:-1]
    dotted = pa.py_buffer(content.replace(b",", b"."))
    filled = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    with suppress(pa.ArrowInvalid):
        text = pa.StringArray.from_buffers(len(cells), pa.py_buffer(offsets), dotted, filled)
        values = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
        other = _with_other_mark(values, np.frombuffer(dotted, np.uint8), offsets)
        return Column({mark: values, OTHER_MARK[mark]: other}, missing)
    return None


def _with_other_mark(values: Floats, codes: NDArray[np.uint8], offsets: NDArray[np.int32]) -> Floats:
    """A cell with no mark is the same number. One with a mark is none, unless it is like 1.234."""
    marks = np.flatnonzero(codes == ord("."))
    rows = (
        np.arange(len(marks)) if len(marks) == len(values) else np.searchsorted(offsets, marks, "right") - 1
    )
    other = values.copy()
    other[rows] = np.nan
    three_follow = offsets[rows + 1] - marks == 4
    marks, rows = marks[three_follow], rows[three_follow]
    starts = offsets[rows] + (codes[offsets[rows]] < ord("."))  # After a sign.
    grouped = (marks - starts <= 3) & (codes[starts] > ord("0"))
    for step in (1, 2):  # No exponent.
        grouped &= codes[marks + step] <= ord("9")
    other[rows[grouped]] = np.rint(values[rows[grouped]] * 1000)
    return other


def _respell(cell: str) -> str:
    if not cell.lstrip("-").strip("0123456789.,"):
        return cell
    cell = cell.translate(_TRANSLATION).strip()
    for needed, pattern, replacement in _RESPELLINGS:
        if any(character in cell for character in needed):
            cell = re.sub(pattern, replacement, cell)
    return cell


def _bytes(cells: pa.StringArray) -> tuple[bytes, NDArray[np.int32]]:
    """The cells end to end, and where each starts."""
    _, starts, content = cells.buffers()
    offsets = np.frombuffer(starts, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return content[offsets[0] : offsets[-1]].to_pybytes() if content else b"", offsets - offsets[0]


def _mask(flags: pa.BooleanArray | pa.ChunkedArray) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=bool)
