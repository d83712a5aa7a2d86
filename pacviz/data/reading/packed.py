"""Unpacking a table that was saved with gzip, bzip2, xz or zip."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import PurePath, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from pacviz.data.reading.limits import check_bytes
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, BadZipFile)


def unpacked(content: bytes, name: str, most_megabytes: int) -> tuple[bytes, str]:
    """The content of a packed file, or else the content as it is; and the ending of the file inside."""
    path, most = PurePath(name.lower()), most_megabytes * 10**6 + 1
    kind = next((kind for kind, (start, _) in _STREAMS.items() if re.match(start, content)), "zip")
    try:
        if kind in _STREAMS:
            content = _STREAMS[kind][1](io.BytesIO(content)).read(most)
            path = path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz") else path
        elif content.startswith(b"PK\x03\x04") and path.suffix not in (".xlsx", ".npz"):
            content, path = _only_file(ZipFile(io.BytesIO(content)), most) or (content, path)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"this {kind} archive is damaged") from None
    check_bytes(len(content), most_megabytes, " or more unpacked")
    return content, path.suffix


def _only_file(archive: ZipFile, most: int) -> tuple[bytes, PurePath] | None:
    """None for a workbook, which is a zip archive too."""
    if {"xl/workbook.xml", "mimetype", "[content_types].xml"} & set(map(str.lower, archive.namelist())):
        return None
    # macOS adds hidden files of its own to an archive.
    parts = [p for p in archive.infolist() if not (p.is_dir() or PurePosixPath(p.filename).name[0] == ".")]
    if len(parts) != 1:
        held = f"{len(parts):,} files ({quoted(part.filename for part in parts)})" if parts else "no file"
        raise InputError(f"this zip archive holds {held}; unzip it, and give the one table")
    try:
        with archive.open(parts[0]) as file:
            return file.read(most), PurePosixPath(parts[0].filename.lower())
    except RuntimeError:
        raise InputError("this zip archive has a password or an unusual compression; unzip it") from None
