"""One reader for files and for rows in memory, which turns every format into a `Grid` of columns.

`tabulate` takes from a grid the complete rows of numbers that a model is trained on. `data.comparing` takes
flags, categories and gaps too. Whatever is left out is named in a note, and an ambiguous file is refused.
"""

import os
from pathlib import Path
from typing import Any

from pacviz.data.reading.files import Upload, open_file, read_file
from pacviz.data.reading.source import Source

__all__ = ["Source", "Upload", "open_file", "open_rows", "read_file"]


def open_rows(rows: Any, name: str) -> Source:
    """Open a file's path, a DataFrame, an array, a tensor or a list as a source of rows.

    Error messages call rows in memory by `name`.
    """
    if isinstance(rows, Source):
        return rows
    if isinstance(rows, str | os.PathLike):
        return open_file(Path(rows))
    from pacviz.data.reading.in_memory import InMemory  # Late, since a file needs no pandas.

    return InMemory(rows, name)
