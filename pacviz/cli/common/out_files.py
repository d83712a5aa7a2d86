"""Writing the files that a user names with --out.

A file is replaced only if pacviz wrote it and nobody has changed it since, or if the user gives --force.
"""

import os
import re
import shutil
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated

import typer

from pacviz.runs.disk.files import retry_if_locked, scratch_beside
from pacviz.runs.home.output_log import OutputLog, content_digest
from pacviz.util.errors import InputError
from pacviz.util.locations import default_home

Force = Annotated[
    bool, typer.Option("--force", help="Replace the file even if pacviz did not write it, or it has changed.")
]
STANDARD_OUTPUT = Path("-")
_OPEN_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/[^/]+)/fd/\d+")
# File endings that name a known format. For any other ending, a command writes its default format.
_FORMATS = (
    ".7z .arff .arrow .bmp .bz2 .csv .db .docx .dta .feather .gif .gz .h5 .hdf5 .htm .html .ipynb .jpeg "
    ".jpg .json .jsonl .mat .nc .npy .npz .ods .orc .parquet .pdf .pickle .pkl .png .pq .pt .pth .rds "
    ".safetensors .sav .sqlite .svg .tar .tex .tgz .tif .tiff .tsv .webp .xls .xlsm .xlsx .xml .xz .zip .zst"
)


def check_out(out: Path, endings: Collection[str], force: bool) -> str:
    """Refuse an --out that cannot or must not be written. Call this function before any slow work.

    Returns the file's ending if it is among `endings`, and otherwise the first of `endings`.
    """
    ending = next((ending for ending in endings if out.name.lower().endswith(ending)), None)
    if ending is None and out.suffix.lower() in _FORMATS.split():
        raise InputError(
            f"Cannot write {out.name}, since its ending is not a format of this command; end the name in "
            f"{', '.join(endings)}."
        )
    if out != STANDARD_OUTPUT and not _is_stream(out):
        check_replaceable([out], force)
        with write_errors_explained(out):
            TemporaryFile(dir=Path(os.path.realpath(out)).parent).close()
    return ending or next(iter(endings))


def check_replaceable(paths: Iterable[Path], force: bool) -> None:
    """Refuse if writing to these paths, or to where their symbolic links lead, would lose a user's work."""
    existing = [path for path in paths if _is_writable_file(path)]
    if force:
        return
    reasons = [reason for path in existing if (reason := _reason_to_keep(path))]
    if len(reasons) == 1:
        raise InputError(f"{reasons[0]}; choose another --out, or add --force to replace the file.")
    if reasons:
        raise InputError(
            f"{reasons[0]}; choose another --out, or add --force to replace "
            f"all {len(reasons)} files that pacviz did not write or that have changed."
        )


def out_name(out: Path) -> str:
    """Return how a message names `out`: its path, or "the standard output" for `-`."""
    return "the standard output" if out == STANDARD_OUTPUT else str(out)


@contextmanager
def writing_out(out: Path, force: bool, is_text: bool = True) -> Iterator[IO[bytes]]:
    """Open `out` for writing. If the writing fails, an existing file of that name stays as it was."""
    if out == STANDARD_OUTPUT:
        if not is_text and sys.stdout.isatty():
            raise InputError(
                "The output is not text, so a terminal cannot show it; name a file, or redirect it."
            )
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with write_errors_explained(out):
        if _is_stream(out):
            with out.open("ab") as stream:  # Appending keeps a file that the shell opened with >>.
                yield stream
            return
        target = Path(os.path.realpath(out))
        # The file has no name until it is complete, so even a killed process leaves no partial file.
        with TemporaryFile(dir=target.parent) as unnamed, scratch_beside(target) as scratch:
            yield unnamed
            digest = content_digest(unnamed)
            unnamed.seek(0)
            with scratch.open("wb") as named:
                shutil.copyfileobj(unnamed, named)
            check_replaceable([target], force)  # The user may have saved a file there during the work.
            if target.exists():
                shutil.copymode(target, scratch)
            retry_if_locked(scratch.replace, target)
        OutputLog(default_home()).record(target, digest)


@contextmanager
def write_errors_explained(out: Path) -> Iterator[None]:
    """Turn an error of the operating system into one line that names `out`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from None


def _is_stream(out: Path) -> bool:
    """Return whether `out` is a pipe, a device such as /dev/null, or a descriptor such as /dev/stdout."""
    with write_errors_explained(out):
        return bool(_OPEN_DESCRIPTOR.fullmatch(out.as_posix())) or out.is_fifo() or out.is_char_device()


def _is_writable_file(path: Path) -> bool:
    """Return whether a file exists at `path`. Refuse a folder or a read-only file, even with --force."""
    with write_errors_explained(path):
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            return False
    if not stat.S_ISREG(mode):
        raise InputError(f"{path} is {'a folder' if stat.S_ISDIR(mode) else 'not a file'}; name a file.")
    if not (mode & 0o222 and os.access(path, os.W_OK)):  # `os.access` always lets root write.
        raise InputError(f"{path} is read-only; name another file.")
    return True


def _reason_to_keep(path: Path) -> str | None:
    """Say why an existing file may hold a user's work. Return None for an unchanged output of pacviz."""
    if not (written := OutputLog(default_home()).digests(path)):
        return f"{path} exists and is not on record as an output of pacviz"
    with write_errors_explained(path), path.open("rb") as file:
        return None if content_digest(file) in written else f"{path} has changed since pacviz wrote it"
