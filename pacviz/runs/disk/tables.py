"""The signs of a failed premise in the table that a run trained on."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pacviz.data.signs import Signs, find_signs
from pacviz.runs.disk.files import read_arrays
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference

_TABLE_IS_MISSING = Signs(dependence="its table is missing from this home, and so cannot be checked")


def table_path(home: Path, reference: DataReference) -> Path:
    """The one file that holds this data."""
    return home / "data" / f"{reference.sha256}.npz"


def signs_of(run: RunFolder) -> Signs:
    """Formats 1 and 2 stored no signs, so theirs are found in the stored table."""
    data = run.launch.data
    if data.signs is not None:
        return data.signs
    if run.settings.dataset is not None or data.kind != "table" or data.sha256 is None:
        return Signs()
    with suppress(OSError, ValueError, LookupError):
        return _found_in(table_path(run.path.parent.parent, data), run.plan.space.columns)
    return _TABLE_IS_MISSING


@lru_cache(maxsize=256)
def _found_in(path: Path, columns: tuple[str, ...]) -> Signs:
    """A table's file is named by its hash, and so never changes."""
    return find_signs(columns, read_arrays(path)["values"])
