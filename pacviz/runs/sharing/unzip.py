"""Extracting a run's files safely from a zip archive that anyone may have made."""

import math
import re
import shutil
import stat
import zlib
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from numpy.lib import format as npy

from pacviz.runs.disk import digests
from pacviz.runs.disk.files import MB
from pacviz.runs.disk.folder import CHECKPOINT
from pacviz.runs.disk.local_findings import ORIGIN_FILE, SCORES
from pacviz.runs.disk.record import FORMAT, Versioned
from pacviz.util.errors import InputError

TABLE = "table.npz"
RUN_FILE = re.compile(
    rf"run\.json|state\.json|frames\.jsonl|frames/[0-9]{{4}}\.npz|data\.npz|weights\.safetensors|{digests.FILE}"
)
# Someone who zips a run's folder by hand takes along what belongs to their home.
_LOCAL = {"local.json", "lock", "stop", ORIGIN_FILE, CHECKPOINT, SCORES}
_SYSTEM_FILES = re.compile(r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\..*\.part")
_MOST_ENTRIES = 5000
_MOST_FILE_BYTES = 20 * MB  # For all but the table: pages read these whole.
_MOST_WEIGHT_BYTES = 80 * MB  # The standard DCGAN has 68.
_BROKEN = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


def unzip(file: IO[bytes], folder: Path, most_bytes: int) -> str:
    """Extract a run's files and its table into `folder`, and return their folder's name in the zip."""
    try:
        archive = ZipFile(file)
    except (*_BROKEN, OSError):
        raise InputError("it is truncated, or not a zip file; copy or export the run again") from None
    with archive:
        root, entries = _run_entries(archive)
        # zipfile gives no more bytes than an entry declares, and fails on one that holds more.
        sizes = {name: entry.file_size for name, entry in entries.items()}
        _check_sizes(sizes, most_bytes)
        (folder / "frames").mkdir()
        _extract(archive, entries["run.json"], folder / "run.json")
        _check_format(folder / "run.json")  # First, since a newer format may have other files.
        for name, entry in entries.items():
            if name != TABLE and not RUN_FILE.fullmatch(name):
                raise InputError(
                    f"it holds {name[:80]!r}, which is not one of a run's files; use an unchanged file from "
                    "an export"
                )
            _extract(archive, entry, folder / name)
            if name.endswith(".npz"):
                sizes[name] = max(sizes[name], _array_bytes(folder / name, name))
                _check_sizes(sizes, most_bytes)
    return root.name


def _run_entries(archive: ZipFile) -> tuple[PurePosixPath, dict[str, ZipInfo]]:
    """Return the archive's folder that holds run.json, and the run's files by their paths within it."""
    if len(archive.infolist()) > _MOST_ENTRIES:
        raise InputError(f"it holds more than {_MOST_ENTRIES:,} files; use an unchanged exported file")
    files: dict[PurePosixPath, ZipInfo] = {}
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")  # As some Windows tools write it.
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:", name):
            raise InputError(
                f"the path {name[:80]!r} leads outside its folder; use an unchanged exported file"
            )
        if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise InputError(
                f"{name[:80]!r} is a link or a device, not a file; use an unchanged exported file"
            )
        if name.endswith("/") or any(map(_SYSTEM_FILES.fullmatch, path.parts)):
            continue
        if files.setdefault(path, entry) is not entry:
            raise InputError(f"it holds {name[:80]!r} twice; use an unchanged exported file")
    roots = [path.parent for path in files if path.name == "run.json"]
    if not roots:  # What is left of a truncated archive may end in an .npz file, itself a zip.
        raise InputError(
            "it holds no run.json, so it is truncated or not an export; copy or export the run again"
        )
    if len(roots) > 1:
        raise InputError(f"it holds {len(roots)} runs, not one; import each run's own archive")
    if stray := next((path for path in files if roots[0] not in path.parents), None):
        raise InputError(
            f"it holds {str(stray)[:80]!r}, which is outside the run's folder; use an unchanged file from "
            "an export"
        )
    entries = {str(path.relative_to(roots[0])): entry for path, entry in files.items()}
    return roots[0], {name: entry for name, entry in entries.items() if name not in _LOCAL}


def _check_sizes(sizes: dict[str, int], most_bytes: int) -> None:
    if (total := sum(sizes.values())) > most_bytes:
        raise InputError(
            f"it is too large unpacked: {total / MB:,.1f} MB, over the limit of {most_bytes / MB:g} MB"
        )
    for name, size in sizes.items():
        most = _MOST_WEIGHT_BYTES if name == "weights.safetensors" else _MOST_FILE_BYTES
        if size > most and name != TABLE:
            raise InputError(
                f"{name[:80]!r} is too large unpacked: {size / MB:,.1f} MB, over the limit of {most // MB} MB"
            )


def _check_format(launch: Path) -> None:
    try:
        stored = Versioned.model_validate_json(launch.read_bytes()).format
    except ValueError:
        raise InputError("its run.json cannot be read; export the run again") from None
    if stored > FORMAT:
        raise InputError(f"it has the newer format {stored}, and this pacviz reads {FORMAT}; upgrade pacviz")


def _open(archive: ZipFile, entry: ZipInfo) -> IO[bytes]:
    # zipfile inflates the other methods without a limit before it cuts them to the declared size.
    if entry.flag_bits & 1 or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(
            f"{entry.filename[-80:]!r} is encrypted, or compressed by another method than deflate; use an "
            "unchanged exported file"
        )
    if entry.header_offset < 0:
        raise BadZipFile
    return archive.open(entry)


def _extract(archive: ZipFile, entry: ZipInfo, path: Path) -> None:
    try:
        with _open(archive, entry) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
    except InputError:
        raise
    except _BROKEN:
        raise InputError(
            f"{entry.filename[-80:]!r} is truncated or damaged; copy or export the run again"
        ) from None


def _array_bytes(path: Path, name: str) -> int:
    """Return the memory that loading an .npz file would take, judged from its headers alone."""
    total = 0
    try:
        with ZipFile(path) as arrays:
            for entry in arrays.infolist():
                with _open(arrays, entry) as array:
                    if npy.read_magic(array) != (1, 0):
                        raise ValueError
                    shape, _, dtype = npy.read_array_header_1_0(array)
                if dtype.kind not in "fiub" or min(shape, default=0) < 0:
                    raise ValueError
                total += max(entry.file_size, math.prod(shape) * dtype.itemsize)
    except (*_BROKEN, OSError):
        raise InputError(f"its {name} is not a file of arrays of numbers; export the run again") from None
    return total
