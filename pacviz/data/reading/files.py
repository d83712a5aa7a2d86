"""Opening a user's file: unpacking it, recognising its format, and reading its table or drawing."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from pacviz.data.drawing import Drawing
from pacviz.data.options import Preparation
from pacviz.data.reading.arff import read_arff
from pacviz.data.reading.delimited import read_delimited
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.limits import MOST_MEGABYTES, check_bytes
from pacviz.data.reading.source import Source, errors_about
from pacviz.data.reading.typed import read_npy, read_parquet
from pacviz.data.reading.workbook import Workbook
from pacviz.data.table import Table
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_TEXT, _XLSX, _PARQUET, _NPY, _ARFF = "text", "an XLSX workbook", "a Parquet file", "a NumPy array", "ARFF"
_BY_START = {b"PK\x03\x04": _XLSX, b"PAR1\x15": _PARQUET, b"\x93NUMPY": _NPY}
_BY_ENDING = {".csv": _TEXT, ".tsv": _TEXT, ".txt": _TEXT, ".xlsx": _XLSX, ".parquet": _PARQUET, ".npy": _NPY}
_APPLIES_TO = {"sheet": [_XLSX], "encoding": [_TEXT], "separator": [_TEXT], "header": [_TEXT, _XLSX]}
_DRAWING = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*?"format"\s*:\s*"pacviz drawing"', re.DOTALL)
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook; save it as XLSX or CSV",
    b"(\xb5/\xfd": "a zstd archive; unpack it, or pack it with gzip",
    b"%PDF-": "a PDF document; save the table as CSV",
}
_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, BadZipFile)


def read_file(path: Path, options: Preparation | None = None) -> Table | Drawing:
    """Read a file as a table of complete rows of numbers, or as a drawing."""
    return open_file(path, options or Preparation()).read(options)


def open_file(path: Path, only_as: Preparation | None = None) -> "Upload":
    """Open a file for reading.

    If `only_as` is given, a table is parsed at once with those options, and the file's bytes are freed.
    """
    with errors_about(str(path)):
        try:
            if path.is_dir():
                raise InputError("this is a folder, not a file; give a file inside it")
            check_bytes(path.stat().st_size, MOST_MEGABYTES)
            with path.open("rb") as file:
                # A pipe has no size to check.
                upload = Upload(file.read(-1 if path.is_file() else MOST_MEGABYTES * 10**6 + 1), str(path))
        except FileNotFoundError:
            raise InputError("no such file") from None
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror})") from None
    if only_as and not upload.is_drawing:
        upload.grid(only_as)
        upload.content = b""
    return upload


class Upload(Source):
    """The content of a user's file, from the disk or from a browser."""

    def __init__(self, content: bytes, name: str, most_megabytes: int = MOST_MEGABYTES) -> None:
        """Unpack the content and recognise its format.

        The limit `most_megabytes` also holds after unpacking.
        """
        super().__init__(name)
        self._most_megabytes = most_megabytes
        with errors_about(name):
            check_bytes(len(content), most_megabytes)
            self.content, ending = unpacked(content, name, most_megabytes)
            self._format = _format(self.content, ending)
        self.is_drawing = bool(_DRAWING.match(self.content))
        self.is_text = self._format == _TEXT

    @cached_property
    def workbook(self) -> Workbook | None:
        with errors_about(self.name):
            return Workbook(self.content, self._most_megabytes) if self._format == _XLSX else None

    def takes(self, option: str) -> bool:
        return option not in _APPLIES_TO or self._format in _APPLIES_TO[option]

    def read(self, options: Preparation | None = None) -> Table | Drawing:
        if not self.is_drawing:
            return super().read(options)
        with errors_about(self.name):
            if options and (flags := options.flags()):
                raise InputError(f"{flags[0]} does not apply to a drawing")
            return Drawing.parse(self.content.removeprefix(codecs.BOM_UTF8))

    def _parse(self, form: Preparation) -> Grid:
        if self.is_drawing:
            raise InputError("this is a drawing, not a table; give a file of rows")
        for option in _APPLIES_TO:
            if getattr(form, option) is not None and not self.takes(option):
                raise InputError(f"--{option} does not apply to {self._format}")
        if self.workbook:
            return self.workbook.read(form)
        if self._format == _TEXT:
            return read_delimited(self.content, form)
        if self._format == _NPY:
            return read_npy(self.content)
        if self._format == _ARFF:
            return read_arff(self.content, self._most_megabytes)
        return read_parquet(self.content, self._most_megabytes)


def _format(content: bytes, ending: str) -> str:
    """Recognise a file's format from its first bytes, and refuse a file whose ending names another format."""
    if not content:
        raise InputError("the file is empty")
    for start, kind in _UNSUPPORTED.items():
        if content.startswith(start):
            raise InputError(f"this is {kind}")
    if content[257:263] in (b"ustar\0", b"ustar "):
        raise InputError("this is a tar archive; unpack it, and give the one table")
    if re.search(rb"(?i)[\r\n][ \t]*@attribute\s", content[:65536].replace(b"\0", b"")):
        return _ARFF
    found = next((kind for start, kind in _BY_START.items() if content.startswith(start)), _TEXT)
    if _BY_ENDING.get(ending, found) == found:
        return found
    fitting = next(other for other, kind in _BY_ENDING.items() if kind == found)
    if found == _TEXT:
        raise InputError(f"this is not {_BY_ENDING[ending]}; if it is text, rename it to end in {fitting}")
    raise InputError(f"this looks like {found}, not what {ending} says; rename it to end in {fitting}")


def unpacked(content: bytes, name: str, most_megabytes: int) -> tuple[bytes, str]:
    """Unpack a gzip, bzip2, xz or zip file, and return its content and the ending of the file inside.

    Content that is not packed is returned unchanged.
    """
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
        raise InputError(f"this {kind} archive is damaged; download or pack it again") from None
    check_bytes(len(content), most_megabytes, " or more unpacked")
    return content, path.suffix


def _only_file(archive: ZipFile, most: int) -> tuple[bytes, PurePath] | None:
    """Return the content and the path of a zip archive's only file, or None if the archive is a workbook."""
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
