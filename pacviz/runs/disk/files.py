"""File operations that are safe between processes: atomic writes, locks, and clearing up after a crash.

A reader sees an atomic write whole or not at all. The system frees a lock when its process dies.
"""

import io
import os
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from filelock import AcquireReturnProxy, BaseFileLock, FileLock, Timeout, lock_descriptor
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

MB = 1_000_000
UNFINISHED = ".*.part"
_ABANDONED_SECONDS = 600
_IN_USE_SECONDS = 5 if sys.platform == "win32" else 0
T = TypeVar("T")
releasing = AcquireReturnProxy  # `with releasing(lock)` frees a held lock at the end of the block.


def retry_if_locked(action: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Call a file operation, and retry it for a few seconds while Windows denies access.

    Windows refuses to replace, rename or remove a file that a reader has open.
    """
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return action(*arguments, **options)
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a hidden temporary path next to `path`, and remove whatever is left there afterwards."""
    scratch = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        yield scratch
    finally:
        remove(scratch)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write a file so that a reader sees either the old content or the whole new content."""
    with scratch_beside(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        retry_if_locked(scratch.replace, path)


def sync(*paths: Path) -> None:
    """Wait until these files, or the names in these folders, would survive a power cut."""
    for path in paths:
        with suppress(OSError):  # Windows cannot open a folder, and not every file system can sync one.
            descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    write_atomically(path, buffer.getvalue())


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Read an .npz file. Raise an OSError if it cannot be opened, and a ValueError if it is damaged."""
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except (EOFError, BadZipFile, NotImplementedError, zlib.error) as error:
        raise ValueError(error) from None


def discard(path: Path) -> None:
    """Delete a folder, renaming it first so that no reader sees it half deleted."""
    with suppress(FileNotFoundError):
        remove(retry_if_locked(path.rename, path.with_name(f".deleted-{secrets.token_hex(4)}")))


def remove(path: Path) -> None:
    """Delete a file or a folder, and ignore whatever cannot be deleted."""
    try:
        path.unlink(missing_ok=True)
    except OSError:
        shutil.rmtree(path, ignore_errors=True)


def clear_leftovers(folder: Path) -> None:
    """Delete the temporary files and half-deleted folders that crashed processes left in a folder."""
    with suppress(OSError):
        for path in folder.glob(".*"):
            idle = time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS
            if path.name.startswith(".deleted-") or (idle and path.match(UNFINISHED)):
                remove(path)


def try_lock(path: Path, seconds: float = 0) -> BaseFileLock | None:
    """Acquire and return the lock at `path`, or return None if it is still taken after `seconds`."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return None
    return lock


def is_held(path: Path) -> bool:
    """Tell whether a lock is held, without needing permission to write its file. If in doubt, answer yes."""
    with suppress(OSError):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return not lock_descriptor(file.fileno(), blocking=False)
    return True
