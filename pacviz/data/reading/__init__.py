"""Numeric tables from users' files. Each format gives a `Grid` of columns, from which `tabulate` takes rows.

Whatever is left out is named in `Table.notes`, and an ambiguous file is refused.
"""

from pacviz.data.reading.files import Upload, read_file

__all__ = ["Upload", "read_file"]
