"""Numeric tables from delimited text: bytes to text, text to rows, rows to a grid of cells, cells to numbers.

Whatever is left out is named in `Table.notes`, and an ambiguous file is refused.
"""

from pacviz.data.reading.table import read_file, read_table

__all__ = ["read_file", "read_table"]
