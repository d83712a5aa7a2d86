"""The record of the files that commands wrote with --out, which tells them apart from a user's own files."""

import hashlib
import os
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

import platformdirs

from pacviz.runs.disk.files import write_atomically


def content_digest(file: IO[bytes]) -> str:
    """Return the SHA-256 digest of an open file's whole content."""
    file.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()


class OutputLog:
    """One small entry for each output, named after the output's path and holding the digest of its content.

    The entries are in the home. If the home cannot be written, they go to the user's cache folder.
    """

    def __init__(self, home: Path) -> None:
        self._folders = home / "outputs", platformdirs.user_cache_path("pacviz", False) / "outputs"

    def record(self, path: Path, digest: str) -> None:
        """Record that pacviz wrote this content to `path`.

        If that fails, the output simply counts as the user's own file.
        """
        for entry in self._entries(path):
            with suppress(OSError):
                entry.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(entry, digest)
                return

    def digests(self, path: Path) -> set[str]:
        """Return the digests recorded for `path`, which are none if pacviz never wrote there."""
        found = set()
        for entry in self._entries(path):
            with suppress(OSError):
                found.add(entry.read_text("ascii", errors="replace"))
        return found

    def forget(self, path: Path) -> None:
        """Remove the record of `path`, so that the file counts as the user's own."""
        for entry in self._entries(path):
            with suppress(OSError):
                entry.unlink()

    def _entries(self, path: Path) -> list[Path]:
        name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()[:32]
        return [folder / name for folder in self._folders]
