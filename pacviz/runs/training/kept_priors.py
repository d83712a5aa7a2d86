"""Trimming the cache of trained priors. This module avoids torch, so that the web server can import it."""

from contextlib import suppress
from pathlib import Path


def trim_priors(folder: Path, most_bytes: int, most_files: int | None = None) -> None:
    """Delete the least recently used priors, until the rest are within these limits."""
    found = []
    for path in folder.glob("*.safetensors"):
        with suppress(OSError):  # Another process may have deleted the file.
            found.append((path.stat(), path))
    total = 0
    for index, (about, path) in enumerate(sorted(found, key=lambda entry: -entry[0].st_mtime_ns)):
        total += about.st_size
        if total > most_bytes or (most_files is not None and index >= most_files):
            with suppress(OSError):
                path.unlink()
                path.with_suffix(".lock").unlink()
