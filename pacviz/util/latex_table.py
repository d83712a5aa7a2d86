"""Lay a table out in LaTeX so that it fits the pages of an article, with no package but booktabs.

A table that is too wide is set in smaller type with wrapped text. If it is still too wide, its columns are
divided among *panels*, which stand one below the other. If it is too tall, it continues on further pages.

Widths are in ems, and are estimated from the characters. The estimates err on the wide side.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from pacviz.util.latex import escape_latex

# The class `article` at 10, 11 or 12 points has room for this much, in its usual type and in `\footnotesize`.
_USUAL_WIDTH, _SMALL_WIDTH = 32.5, 38.5
_USUAL_LINES, _SMALL_LINES = 35, 42
_USUAL_GAP, _SMALL_GAP = 1.2, 0.7  # Between two columns.
_LONGEST_WORD = 9.0  # In a cell, a wider word may be broken anywhere.
_LONGEST_WORD_IN_A_NOTE = 25.0
_RULES = 2  # A panel's rules take the height of this many lines.
_ALIKE = {
    0.3: "il.,:;'!|",
    0.4: "fjrst ()[]-",
    0.51: "acegoz0123456789/*$?",
    0.57: "bdhknpquvxy_{}",
    1.06: "MW",
}
_CHARACTER_WIDTHS = {character: width for width, characters in _ALIKE.items() for character in characters}


@dataclass(frozen=True)
class LatexCell:
    """A cell's plain text. A number also has `formula`, which is its LaTeX, and is never wrapped."""

    text: str
    formula: str = ""

    @property
    def width(self) -> float:
        if self.formula:  # A minus sign, and "× 10" before an exponent, are wider than their text.
            return _width(self.text) + 0.4 * self.text.count("-") + 1.0 * ("times" in self.formula)
        return _width(self.text)

    @property
    def least_width(self) -> float:
        return self.width if self.formula else max(map(_width, _pieces(self.text, _LONGEST_WORD)), default=0)

    def lines(self, width: float) -> int:
        return 1 if self.width <= width else _line_count(self.text, width, _LONGEST_WORD)


Row = Sequence[LatexCell]


def latex_table(rows: Sequence[Row], numeric: Sequence[bool], caption: Sequence[str]) -> str:
    """Return the LaTeX of a table whose first row is its header. `numeric` marks the right-aligned columns.

    With a caption the result is a `table`, with the first paragraph above and the others below.
    """
    natural = [max(cell.width for cell in column) for column in zip(*rows, strict=True)]
    fits = sum(natural) + _USUAL_GAP * len(natural) <= _USUAL_WIDTH
    panels = [dict(enumerate(natural))] if fits else _panels(rows, natural)
    size = [] if fits else [rf"\footnotesize\setlength{{\tabcolsep}}{{{_SMALL_GAP / 2}em}}"]
    page_height = _USUAL_LINES if fits else _SMALL_LINES
    title, *notes = [*filter(None, caption)] or [""]

    pages: list[list[str]] = [[]]
    room = page_height - _paragraph_height(title)
    for widths in panels:
        head, *heights = (max(row[at].lines(width) for at, width in widths.items()) for row in rows)
        done = 0
        while True:
            if pages[-1] and head + _RULES + sum(heights[done:]) > room:
                pages.append([])
                room = page_height
            room, start = room - head - _RULES, done
            while done < len(heights) and (heights[done] <= room or done == start):
                room, done = room - heights[done], done + 1
            pages[-1] += [r"\par\medskip"] if pages[-1] else []
            pages[-1] += _tabular(rows[0], rows[1 + start : 1 + done], widths, numeric)
            if done == len(heights):
                break
    for note in notes:
        if _paragraph_height(note) > room:
            pages.append([])
            room = page_height
        room -= _paragraph_height(note)
        text = _breakable(note, _LONGEST_WORD_IN_A_NOTE)
        pages[-1].append(rf"\par\smallskip{{\raggedright\footnotesize {text}\par}}")

    lines = [r"% Needs \usepackage{booktabs}"]
    if not title and fits and len(pages) == 1:
        return "\n".join([*lines, *pages[0], ""])
    for number, page in enumerate(pages):
        above = rf"\caption[]{{\raggedright {_breakable(title, _LONGEST_WORD_IN_A_NOTE)}}}" if title else "%"
        if number:  # LaTeX can hold back only a few floats, so each page is sent out before the next.
            lines.append(r"\clearpage")
            above = r"Table \thetable, continued\par\smallskip" if title else "%"
        lines += [r"\begin{table}", r"\centering", above, *size, *page, r"\end{table}"]
    return "\n".join([*lines, ""])


def _panels(rows: Sequence[Row], natural: Sequence[float]) -> list[dict[int, float]]:
    """Divide the columns among panels. Return {column's index: width} for each panel.

    Every panel begins with the first few columns, as many as it takes to tell the rows apart.
    """
    least = [max(cell.least_width for cell in column) for column in zip(*rows, strict=True)]

    def taken(columns: Sequence[int]) -> float:
        return sum(least[at] + _SMALL_GAP for at in columns)

    keys = [0]
    while len({tuple(row[: len(keys)]) for row in rows}) < len(rows) and len(keys) < len(least):
        if taken([*keys, len(keys)]) > _SMALL_WIDTH / 2:
            break
        keys.append(len(keys))
    groups = [keys]
    for at in range(len(keys), len(least)):
        if taken([*groups[-1], at]) > _SMALL_WIDTH:
            groups.append(keys)
        groups[-1] = [*groups[-1], at]

    def widened(columns: Sequence[int]) -> dict[int, float]:
        """Give the spare width first to the columns that need little, and share the rest equally."""
        widths, spare = {at: least[at] for at in columns}, _SMALL_WIDTH - taken(columns)
        for done, at in enumerate(sorted(columns, key=lambda at: natural[at] - least[at])):
            widths[at] = min(natural[at], least[at] + spare / (len(columns) - done))
            spare -= widths[at] - least[at]
        return widths

    return [*map(widened, groups)]


def _tabular(
    header: Row, body: Sequence[Row], widths: dict[int, float], numeric: Sequence[bool]
) -> list[str]:
    def line(row: Row, anchor: str) -> str:
        return " & ".join(_cell(row[at], width, anchor, numeric[at]) for at, width in widths.items()) + r" \\"

    columns = "".join("r" if numeric[at] else "l" for at in widths)
    above = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header, "b"), r"\midrule"]
    return [*above, *(line(row, "t") for row in body), r"\bottomrule", r"\end{tabular}"]


def _cell(cell: LatexCell, width: float, anchor: str, is_numeric: bool) -> str:
    if cell.width <= width:
        return cell.formula or escape_latex(cell.text)
    ragged, text = "left" if is_numeric else "right", _breakable(cell.text, _LONGEST_WORD)
    return rf"\parbox[{anchor}]{{{width:.2f}em}}{{\ragged{ragged}\strut {text}\strut}}"


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    return sum(map(_character_width, " ".join(text.split())))


@cache
def _character_width(character: str) -> float:
    if character.isascii() and character.isprintable():
        return _CHARACTER_WIDTHS.get(character, 0.86)
    letters = unicodedata.normalize("NFKC", character)
    if letters != character:
        return _width(letters)
    return 6.0 if "U+" in escape_latex(character) else 0.72 if character.islower() else 1.1


def _split(word: str, widest: float) -> Iterator[str]:
    """Cut a word into pieces that are at most `widest` wide."""
    piece = ""
    for character in word:
        if piece and _width(piece + character) > widest:
            yield piece
            piece = ""
        piece += character
    yield piece


def _pieces(text: str, widest: float) -> list[str]:
    return [piece for word in text.split() for piece in _split(word, widest)]


def _breakable(text: str, widest: float) -> str:
    """Escape text for LaTeX, and let a line break inside any word that is wider than `widest`."""
    return " ".join(r"\allowbreak{}".join(map(escape_latex, _split(word, widest))) for word in text.split())


def _line_count(text: str, width: float, widest: float) -> int:
    lines, used = 0, math.inf
    for piece in map(_width, _pieces(text, widest)):
        used += _CHARACTER_WIDTHS[" "] + piece
        if used > width:
            lines, used = lines + 1, piece
    return lines


def _paragraph_height(text: str) -> int:
    return _line_count(text, _SMALL_WIDTH, _LONGEST_WORD_IN_A_NOTE)
