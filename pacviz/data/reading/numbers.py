"""Parsing cells as numbers, with a point or a comma as the decimal mark.

The same patterns judge a single cell and a whole column. A *doubtful* cell, such as 1.234, is a number with
either mark, but not the same number.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pacviz.data.reading.spelling import usual_spelling
from pacviz.util.arrays import Bytes, Floats, Indices, Mask

# The kinds of cell. ANY is the same number with either decimal mark; POINT and COMMA allow only one mark.
# NONE is the word "None": a gap among numbers, and a value among categories.
BLANK, MISSING, NONE, WORD, ANY, POINT, COMMA, DOUBTFUL_POINT, DOUBTFUL_COMMA = _KINDS = range(9)
SURE, DOUBTFUL = {".": POINT, ",": COMMA}, {".": DOUBTFUL_POINT, ",": DOUBTFUL_COMMA}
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
    (set("\"'"), re.compile(r"""^(?:=?"(.*)"|'(.*?)'?)$"""), r"\1\2"),
    (set(_SYMBOLS), re.compile(r"^(?:[$€£¥₹] *[-—]|[-—] *[$€£¥₹])$"), "0"),  # As accountants write it.
    (set(_SYMBOLS), re.compile(r"^([-+(]?)[$€£¥₹] *| *[$€£¥₹%](\)?)$"), r"\1\2"),
    ({"("}, re.compile(r"^\(([0-9.,' ]+)\)$"), r"-\1"),
    ({"-"}, re.compile(r"^([0-9.,' ]+)-$"), r"-\1"),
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
    """Tell whether the cell holds a number, with either decimal mark."""
    return bool(_EITHER.match(cell) or _EITHER.match(_respell(cell)))


def is_word(cell: str) -> bool:
    """Tell whether the cell holds something other than a number or a missing value."""
    return not is_number(cell) and _respell(cell).lower() not in _MISSING


@dataclass(frozen=True)
class Column:
    """A parsed column: the kind of each cell, the values of its numbers, and the text of its words."""

    values: Floats  # NaN where a cell is no number. A doubtful cell counts as a decimal.
    kinds: Bytes
    words: pa.ChunkedArray  # The text of the cells that are words, in their order.
    symbols: frozenset[str] = frozenset()

    @cached_property
    def counts(self) -> list[int]:
        """The number of cells of each kind."""
        return [int(np.count_nonzero(self.kinds == kind)) for kind in _KINDS]

    @property
    def numbers(self) -> int:
        """The number of cells that hold a number."""
        return sum(self.counts[ANY:])

    @property
    def is_numeric(self) -> bool:
        return self.numbers >= max(1, self.counts[WORD])

    @property
    def truths(self) -> Floats | None:
        """The cells as 0 and 1 if the column holds only False and True, or No and Yes; otherwise None."""
        if self.numbers or not len(self.words) or self.says("true|false|yes|no").sum() < len(self.words):
            return None
        return np.where(self.kinds == WORD, self.says("true|yes"), np.nan)

    @np.errstate(over="ignore")
    def read(self, mark: str | None = None) -> Floats:
        """Return the numbers as read with this decimal mark, by default the column's commoner mark.

        A cell that is no number with that mark becomes NaN.
        """
        other = OTHER_MARK[mark or max(SURE, key=lambda each: self.counts[SURE[each]])]
        if not self.counts[SURE[other]] + self.counts[DOUBTFUL[other]]:
            return self.values
        values = np.where(self.kinds == SURE[other], np.nan, self.values)
        return np.where(self.kinds == DOUBTFUL[other], np.rint(1000 * values), values)

    def labels(self, mark: str | None = None) -> pa.StringArray:
        """Return each cell as a category's label, spelled alike for every file format, with null for a gap.

        `mark` is the decimal mark, as in `read`.
        """
        is_word, is_number = self.kinds == WORD, self.kinds >= ANY
        numbers = np.where(np.isnan(read := self.read(mark)), self.values, read)[is_number]
        digits = pa.array(numbers + 0.0).cast(pa.string())  # Adding zero turns -0 into 0.
        texts = pa.concat_arrays([usual_spelling(self.words.combine_chunks()), digits, pa.array(["None"])])
        places = np.where(is_word, np.cumsum(is_word), len(self.words) + np.cumsum(is_number)) - 1
        places[self.kinds == NONE] = len(texts) - 1
        return texts.take(pa.array(places, mask=self.kinds < NONE))

    def text(self, row: int) -> str:
        """Return one cell as text, for a message."""
        if (kind := self.kinds[row]) == WORD:
            return str(self.words[np.count_nonzero(self.kinds[:row] == WORD)].as_py())
        number = format(self.values[row], ".3f" if kind >= DOUBTFUL_POINT else ".15g")
        return "" if kind < WORD else number.replace(".", "," if kind in (COMMA, DOUBTFUL_COMMA) else ".")

    def says(self, pattern: str) -> Mask:
        """Mark the cells whose whole word matches the regular expression, in any letter case."""
        found, whole = self.kinds == WORD, f"^(?:{pattern})$"
        found[found] = np.asarray(pc.match_substring_regex(self.words, whole, ignore_case=True))
        return np.asarray(found)

    def select(self, rows: Indices) -> "Column":
        kinds, words = self.kinds[rows], self.words
        if len(words):
            words = words.take(np.cumsum(self.kinds == WORD)[rows[kinds == WORD]] - 1)
        return Column(self.values[rows], kinds, words, self.symbols)


_BLANK = Column(np.array([np.nan]), np.array([BLANK], np.uint8), pa.chunked_array([], pa.string()))


def typed_column(values: Floats, text: Column = _BLANK) -> Column:
    """Make a column of numbers that were stored as numbers.

    Where a value is NaN, the cell is taken from `text`.
    """
    kinds = np.where(absent := np.isnan(values), text.kinds, ANY)
    return Column(np.where(absent, text.values, values), kinds, text.words, text.symbols)


def read_column(cells: pa.ChunkedArray | Sequence[str]) -> Column:
    """Parse one column of text cells."""
    text = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells], pa.string())
    return read_columns(([chunk] for chunk in text.chunks), len(text), 1)[0]


def read_columns(batches: Iterable[Sequence[pa.StringArray]], most: int, width: int) -> list[Column]:
    """Parse `width` columns of up to `most` rows, batch by batch, so that their text is never held whole."""
    columns = [(np.empty(most), np.empty(most, np.uint8), list[Any](), set[str]()) for _ in range(width)]
    end = 0
    for batch in batches:
        start, end = end, end + len(batch[0])
        for cells, (values, kinds, words, symbols) in zip(batch, columns, strict=True):
            is_plain, values[start:end][is_plain], kinds[start:end][is_plain] = read_plain(cells)
            if len(rest := start + np.flatnonzero(~is_plain)):
                part = read_any(cells.filter(~is_plain))
                values[rest], kinds[rest] = part.values, part.kinds
                words += part.words.chunks
                symbols |= part.symbols
    return [
        Column(values[:end], kinds[:end], pa.chunked_array(words, pa.string()), frozenset(symbols))
        for values, kinds, words, symbols in columns
    ]


def read_any(cells: pa.StringArray) -> Column:
    """Parse cells in any supported spelling, with currency signs, grouped thousands or foreign digits."""
    distinct = cells.dictionary_encode()
    cells = written = pc.utf8_trim_whitespace(distinct.dictionary)
    if not (present := _bytes(cells)).isascii():
        for character, plain in _CHARACTERS.items():
            if character.encode() in present:
                cells = pc.replace_substring(cells, character, plain)
        present = _bytes(cells := pc.utf8_trim_whitespace(cells))
    for needed, pattern, replacement in _RESPELLINGS:
        if any(character.encode() in present for character in needed):
            cells = pc.replace_substring_regex(cells, pattern.pattern, replacement)
    point, comma = np.full(len(cells), np.nan), np.full(len(cells), np.nan)
    for reading, (mark, number) in zip((point, comma), _NUMBER.items(), strict=True):
        numbers = cells.filter(valid := pc.match_substring_regex(cells, number))
        for old, new in ((OTHER_MARK[mark], ""), (" ", ""), ("'", ""), (",", "."), ("d", "e"), ("D", "e")):
            if old.encode() in present:
                numbers = pc.replace_substring(numbers, old, new)
        reading[np.asarray(valid)] = numbers.cast(pa.float64())
    kinds = np.full(len(cells), WORD, np.uint8)
    kinds[np.asarray(pc.is_in(pc.ascii_lower(cells), pa.array(_MISSING)))] = MISSING
    kinds[np.asarray(pc.equal(pc.ascii_lower(cells), "none"))] = NONE
    kinds[np.asarray(pc.equal(written, ""))] = BLANK
    kinds[~np.isnan(point)], kinds[~np.isnan(comma)], kinds[point == comma] = POINT, COMMA, ANY
    kinds[abs(point) < abs(comma)], kinds[abs(comma) < abs(point)] = DOUBTFUL_POINT, DOUBTFUL_COMMA
    values = np.where(np.isin(kinds, (COMMA, DOUBTFUL_COMMA)), comma, point)
    symbols = frozenset(symbol for symbol in _SYMBOLS if symbol.encode() in present)
    words = pa.chunked_array([written.filter(kinds == WORD)])
    return Column(values, kinds, words, symbols).select(distinct.indices.to_numpy())


def read_plain(cells: pa.StringArray) -> tuple[Mask, Floats, Bytes]:
    """Parse only the bare numbers among the cells, several times faster than `read_any`.

    Return a mask of those cells, their values, and a code for each that says which decimal mark it allows.
    """
    start = bytes(memoryview(cells.buffers()[2] or b"")[:999])
    cells = pc.ascii_trim(cells, " ") if b" " in start else cells
    if (mark := "," if start.count(b",") > start.count(b".") else ".") == ",":
        swapped = pa.py_buffer(_bytes(cells).translate(bytes.maketrans(b",.", b".,")))
        cells = pa.StringArray.from_buffers(len(cells), cells.buffers()[1], swapped, offset=cells.offset)
    for is_plain in _guesses_at_plain(cells):
        plain = cells if is_plain.all() else cells.filter(is_plain)
        if not (letters := _bytes(plain).translate(None, b"0123456789-.")).translate(None, b"+eE"):
            with suppress(pa.ArrowInvalid):
                cells, values = plain, plain.cast(pa.float64()).to_numpy()
                break
    at, size = pc.find_substring(cells, ".").to_numpy(), abs(values)
    if (doubtful := (pc.binary_length(cells).to_numpy() - at == 4) & (size >= 1) & (size < 1000)).any():
        if re.search(rb"[+eE]", letters):
            doubtful = np.asarray(pc.match_substring_regex(cells, r"^[-+]?[1-9]\d{0,2}\.\d{3}$"))
        else:  # With no zero in front.
            doubtful &= at - (values < 0) - (size >= 10) - (size >= 100) == 1
    kinds = np.array([ANY, SURE[mark], DOUBTFUL[mark]], np.uint8)
    return is_plain, values, kinds[(at >= 0).view(np.uint8) + doubtful]


def _guesses_at_plain(cells: pa.StringArray) -> Iterator[Mask]:
    """Yield masks of the cells that may be bare numbers, from the quickest guess to an exact test."""
    yield pc.binary_length(cells).to_numpy() > 0
    yield ~np.asarray(pc.is_in(cells, pa.array([*_MISSING, "NA", "NaN"])))
    yield np.asarray(pc.match_substring_regex(cells, r"^[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?$"))


def _respell(cell: str) -> str:
    """Replace foreign digits, and remove quotes, currency signs and accountants' notation from a cell."""
    cell = (cell if cell.isascii() else cell.translate(_TRANSLATION)).strip()
    for needed, pattern, replacement in _RESPELLINGS:
        if not needed.isdisjoint(cell):
            cell = pattern.sub(replacement, cell)
    return cell


def _bytes(cells: pa.StringArray) -> bytes:
    """Return the text of all cells, joined end to end."""
    return bytes(cells.buffers()[2] or b"")
