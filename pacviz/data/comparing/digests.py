"""A record of each input of a comparison, so that a result can be cited and its inputs recognised."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from pacviz.data.comparing.matching import SourceWithForm
from pacviz.data.reading import Upload
from pacviz.data.reading.pictures import Pictures, picture_files
from pacviz.util.arrays import as_array
from pacviz.util.text import Json, printable

_ROWS_AT_ONCE = 1024


def describe_input(given: Any) -> Json:
    """Return an input's `source`, its `name` without any folder, and its `sha256`.

    A file's hash is that of its bytes, and a pipe has none. A folder's covers the path and the hash of each
    file in it. Rows in memory are hashed by their columns, types and values.
    """
    given = given.source if isinstance(given, SourceWithForm) else given
    if isinstance(given, Pictures) and isinstance(given.origin, bytes):
        return input_record("file", given.name, hashlib.sha256(given.origin).hexdigest())
    if isinstance(given, Upload):
        return input_record("file", given.name, hashlib.sha256(given.content).hexdigest())
    if not isinstance(given, str | os.PathLike):
        add_rows(digest := hashlib.sha256(), given)
        return input_record("rows", None, digest.hexdigest())
    if not (path := Path(given)).is_dir():
        return input_record("file", path.name, file_sha256(path) if path.is_file() else None)
    digest = hashlib.sha256()
    for file in picture_files(path):
        digest.update(
            f"{file_sha256(file)}  ".encode() + os.fsencode(file.relative_to(path).as_posix()) + b"\n"
        )
    return input_record("folder", path.resolve().name, digest.hexdigest())


def input_record(source: str, name: str | None, sha256: str | None) -> Json:
    return {"source": source, "name": name and printable(name), "sha256": sha256}


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def add_rows(digest: "hashlib._Hash", rows: Any) -> None:
    """Add rows in memory, of any form that a comparison takes, to a hash."""
    import pandas as pd  # Late, since a file needs no pandas.

    for convert in ("collect", "to_pandas", "toarray"):
        rows = getattr(rows, convert)() if hasattr(type(rows), convert) else rows
    if (
        isinstance(rows, list | tuple)
        and rows
        and (hasattr(rows[0], "shape") or hasattr(rows[0], "getbands"))
    ):
        for row in rows:
            add_rows(digest, row)
    elif isinstance(rows, list | tuple | str):
        digest.update(repr(rows).encode(errors="replace"))
    elif isinstance(rows, pd.DataFrame | pd.Series | dict):
        frame = pd.DataFrame(rows)
        for name, cells in (
            frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        ).items():
            digest.update(repr(name).encode(errors="replace"))
            add_rows(digest, cells.to_numpy())
    elif (array := np.atleast_1d(as_array(rows))).dtype.hasobject:
        add_rows(digest, array.tolist())
    else:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        for start in range(0, len(array), _ROWS_AT_ONCE):
            digest.update(array[start : start + _ROWS_AT_ONCE].tobytes())
