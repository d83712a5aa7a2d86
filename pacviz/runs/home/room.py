"""What a home's runs and data take of the disk, and the most that a run may yet write."""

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

# No visitor can delete these. Priors give way when their room is needed, and the images are the server's.
_UNCOUNTED = ("priors", "images")


class Taken(NamedTuple):
    written: int
    held: int  # For runs that have yet to end.


def most_bytes(recipe: Recipe, dimension: int) -> int:
    """Of a run's folder at its fullest: with all its frames, just as its checkpoint is replaced."""
    settings, latent = recipe.settings, recipe.settings.resolved("latent")
    checkpoint = 4 * settings.family.checkpoint_size(recipe, dimension)  # In float32.
    frame = 72 * dimension if settings.on_images else 10_000 + 600 * dimension + 800 * latent
    records = 150_000 + 1000 * dimension
    return 2 * checkpoint + len(frame_steps(recipe)) * frame + records


def yet_to_write(run: RunFolder) -> int:
    return max(0, most_bytes(run.recipe, run.plan.space.dimension) - bytes_under(run.path))


def bytes_under(folder: Path, but: Collection[str] = ()) -> int:
    total = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):  # Gone meanwhile.
                if entry.name not in but:
                    total += bytes_under(Path(entry)) if entry.is_dir() else entry.stat().st_size
    return total


def taken(home: Path, run_ids: Collection[str] | None = None) -> Taken:
    """By everything, or by these runs alone. A run's folder is measured again only when it has changed."""
    parts = [Taken(bytes_under(home, but=("runs", *_UNCOUNTED)) if run_ids is None else 0, 0)]
    with suppress(OSError), os.scandir(home / "runs") as entries:
        for entry in entries:
            with suppress(OSError):
                if run_ids is None or entry.name in run_ids:
                    parts.append(_by_run(entry.path, entry.stat().st_mtime_ns))
    return Taken(*map(sum, zip(*parts, strict=True)))


@lru_cache(maxsize=100_000)
def _by_run(path: str, changed: int) -> Taken:
    """Frames do not change the folder's own time, so an active run counts with what it may yet write."""
    run, held = RunFolder(Path(path)), 0
    written = bytes_under(run.path)
    with suppress(InputError):
        if run.progress().active or not run.has_state:
            held = max(0, most_bytes(run.recipe, run.plan.space.dimension) - written)
    return Taken(written, held)
