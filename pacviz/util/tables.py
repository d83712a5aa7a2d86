"""One kind of table, written for a terminal, a page, a notebook, Markdown, CSV or LaTeX.

A cell may hold a user's text. Every format but Markdown shows such text as it is, and never runs it.
"""

import csv
import io
import math
import re
import textwrap
from codecs import StreamWriter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, NamedTuple, TextIO

from pacviz.util.text import printable

if TYPE_CHECKING:
    from rich.console import Console

Cell = str | int | float | None

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_SPREADSHEET_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")
_LINE_WIDTH = 100


class Table(NamedTuple):
    """A header and its rows. Floats are shown to the nearest six digits, so round a bound up first."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def transposed(self) -> "Table":
        """Return the table with its first column as the header."""
        header, *rows = zip(*self._lines(), strict=True)
        return Table([cell_text(cell) for cell in header], rows)

    def print(self, console: "Console") -> None:
        """Print the table in full. On a narrow terminal the lines run long, so that no number is cut."""
        from rich import box, table, text

        header, *rows = ([text.Text(printable(cell_text(cell))) for cell in row] for row in self._lines())
        drawn = table.Table(
            *map(table.Column, header), box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
        )
        for row in rows:
            drawn.add_row(*row)
        needed = console.measure(drawn, options=console.options.update_width(10_000)).maximum
        console.width = max(console.width, needed)
        console.print(drawn)

    def text(self) -> str:
        """Return what `print` shows, without colours or blank lines."""
        from rich.console import Console

        file = io.StringIO()
        self.print(Console(file=file, force_jupyter=False, force_terminal=False, legacy_windows=False))
        return "\n".join(line.rstrip() for line in file.getvalue().splitlines() if line.strip())

    def html(self, caption: str = "") -> str:
        """Return a `<table>` element, with its numeric columns aligned to the right."""
        styles = [
            ' class="number" style="text-align: right"' if numeric else ' style="text-align: left"'
            for numeric in self._numeric_columns()
        ]

        def line(tag: str, cells: Sequence[Cell]) -> str:
            pairs = zip(cells, styles, strict=True)
            return f"<tr>{''.join(_element(tag, cell_text(cell), style) for cell, style in pairs)}</tr>"

        above = _element("caption", caption) if caption else ""
        body = "".join(line("td", row) for row in self.rows)
        head = line("th", self.header)
        return f'<table style="margin-left: 0">{above}<thead>{head}</thead><tbody>{body}</tbody></table>'

    def markdown(self) -> str:
        """Return a Markdown table. The cells are read as Markdown, so never pass a user's text."""
        lines = (self.header, ["---"] * len(self.header), *self.rows)
        return "\n".join(f"| {' | '.join(map(cell_text, row))} |" for row in lines)

    def csv(self, caption: Sequence[str] = ()) -> str:
        """Return the table as CSV.

        The caption goes in the first cell of an extra column, since a line of its own would confuse CSV
        parsers.
        """
        header, rows = self
        if caption:
            sentences = " ".join(f"{part.removesuffix('.')}." for part in caption if part)
            header = [*header, "about this table"]
            rows = [[*row, None if index else sentences] for index, row in enumerate(rows)]
        file = io.StringIO()
        write_csv(file, header, rows)
        return file.getvalue()

    def latex(self, caption: Sequence[str] = ()) -> str:
        """Return the table for pdflatex with booktabs, laid out to fit the pages of an article.

        The caption's first paragraph stands above the table, and the others below.
        """
        from pacviz.util.latex_table import LatexCell, latex_table

        rows = [[LatexCell(cell_text(cell), _formula(cell)) for cell in row] for row in self._lines()]
        return latex_table(rows, self._numeric_columns(), caption)

    def _lines(self) -> list[Sequence[Cell]]:
        return [self.header, *self.rows]

    def _numeric_columns(self) -> list[bool]:
        columns = [[cell_text(row[index]) for row in self.rows] for index in range(len(self.header))]
        return [any(column) and all(map(_NUMBER.fullmatch, filter(None, column))) for column in columns]


@dataclass(frozen=True)
class Display:
    """What `print` and a notebook show of an object: a title, a table and notes below the table.

    `details` is a heading and a list. Only a notebook shows the list, folded under the heading.
    """

    title: str
    table: Table | None = None
    notes: Sequence[str] = ()
    details: tuple[str, Sequence[str]] | None = None

    def text(self) -> str:
        """Return the title, the table and the notes as plain text."""
        table = self.table.text().splitlines() if self.table else []
        notes = (line for note in self.notes for line in textwrap.wrap(note, _LINE_WIDTH))
        return "\n".join(map(printable, (self.title, *table, *notes)))

    def html(self) -> str:
        """Return the title, the table, the notes and the details as HTML for a notebook."""
        parts = [f"<p>{_element('b', self.title)}</p>", self.table.html() if self.table else ""]
        parts += [_element("p", note) for note in self.notes if note]
        if self.details:
            heading, items = self.details
            listed = "".join(_element("li", item) for item in items)
            parts.append(f"<details>{_element('summary', heading)}<ul>{listed}</ul></details>")
        # These classes keep MathJax from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def write_csv(
    file: TextIO | StreamWriter, header: Sequence[str], rows: Iterable[Sequence[Cell]], between: str = ","
) -> None:
    """Write rows as CSV, with every digit of each number, and with `between` as the separator.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    writer = csv.writer(file, delimiter=between, lineterminator="\n")
    writer.writerow(map(_csv_safe, header))
    writer.writerows([_csv_safe(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def cell_text(cell: Cell) -> str:
    """Return a cell as text. A float is rounded to the nearest six digits, and None is blank."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e5 <= abs(cell) < 1e12 and cell.is_integer() else f"{cell:.6g}"
    return "" if cell is None else str(cell)


def four_digits(value: float | None) -> float | None:
    """Round a term or a measurement to four digits. Never use this on a bound: it may round down."""
    return None if value is None else float(f"{value:.4g}")


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(printable(text))}</{tag}>"


def _csv_safe(text: str) -> str:
    text = re.sub(r"\r\n?", "\n", text)  # Some versions of `csv` leave a lone carriage return unquoted.
    return f"'{text}" if _SPREADSHEET_FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _formula(cell: Cell) -> str:
    """Return a number as a LaTeX formula, or "" if the cell holds no number."""
    text = cell_text(cell)
    if isinstance(cell, float) and math.isinf(cell):
        return r"$\infty$" if cell > 0 else r"$-\infty$"
    if _NUMBER.fullmatch(text) and (isinstance(cell, float) or "e" not in text.lower()):
        digits, _, exponent = text.partition("e")
        return rf"${digits}\times10^{{{int(exponent)}}}$" if exponent else f"${digits}$"
    return ""
