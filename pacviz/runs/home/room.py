"""How much disk space a home's runs and data take, and how much a run may still write.

A *frame* is a run's measurements at one step of training. A *home* is the folder that holds all runs and
their data.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pacviz.models.plan import frame_steps
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.errors import InputError

# Folders that count against no limit. Cached priors are deleted when room is needed, and the images are the
# server's own.
_UNCOUNTED = ("priors", "images")


class DiskUsage(NamedTuple):
    """The bytes that are already on disk, and the bytes that are reserved for unfinished runs."""

    written: int
    reserved: int  # What unfinished runs may still write.


def most_bytes(recipe: Recipe, dimension: int) -> int:
    """Return an upper limit on the size of a run's folder.

    The limit counts every frame and two checkpoints, since a new checkpoint is written before the old one is
    deleted.
    """
    settings = recipe.settings
    checkpoint = 4 * settings.family.checkpoint_size(recipe, dimension)  # In float32.
    frame = 72 * dimension if settings.on_images else settings.family.frame_bytes(recipe, dimension)
    records = 150_000 + 1000 * dimension
    return 2 * checkpoint + len(frame_steps(recipe)) * frame + records


def yet_to_write(run: RunFolder) -> int:
    """Return how many more bytes the run may write."""
    return max(0, most_bytes(run.recipe, run.plan.space.dimension) - bytes_under(run.path))


def bytes_under(folder: Path, but: Collection[str] = ()) -> int:
    """Add up the sizes of all files under a folder, except its entries named in `but`."""
    total = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):  # The entry was deleted meanwhile.
                if entry.name not in but:
                    total += bytes_under(Path(entry)) if entry.is_dir() else entry.stat().st_size
    return total


def disk_usage(home: Path, run_ids: Collection[str] | None = None) -> DiskUsage:
    """Measure the whole home, or only the runs in `run_ids`.

    A run is measured again only when it has changed.
    """
    parts = [DiskUsage(bytes_under(home, but=("runs", *_UNCOUNTED)) if run_ids is None else 0, 0)]
    with suppress(OSError), os.scandir(home / "runs") as entries:
        for entry in entries:
            with suppress(OSError):
                if run_ids is None or entry.name in run_ids:
                    parts.append(_usage_of_run(entry.path, entry.stat().st_mtime_ns))
    return DiskUsage(*map(sum, zip(*parts, strict=True)))


@lru_cache(maxsize=100_000)
def _usage_of_run(path: str, changed: int) -> DiskUsage:
    """Measure one run's disk usage. `changed`, the folder's modification time, is the cache's key.

    Writing a frame does not alter that time. To keep the cached total safe, it includes everything that an
    active run may still write.
    """
    run, reserved = RunFolder(Path(path)), 0
    written = bytes_under(run.path)
    with suppress(InputError):
        if run.progress().active or not run.has_state:
            reserved = max(0, most_bytes(run.recipe, run.plan.space.dimension) - written)
    return DiskUsage(written, reserved)
