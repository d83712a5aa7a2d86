"""Finding the table that a run trained on, and checking it for rows that break the bounds' assumptions.

A *sign* is evidence of such a problem, for example repeated rows. A *home* is the folder that holds all runs
and their data.
"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pacviz.data.signs import Signs, find_signs
from pacviz.runs.disk.files import read_arrays
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference

_TABLE_IS_MISSING = Signs(dependence="the run's table is no longer stored, and so cannot be checked")


def table_path(home: Path, reference: DataReference) -> Path:
    """Return the path at which a home stores the referenced table or drawing."""
    return home / "data" / f"{reference.sha256}.npz"


def signs_of(run: RunFolder) -> Signs:
    """Return the signs that a run's table breaks an assumption of the bounds.

    Runs saved in the old file formats 1 and 2 did not record any signs, so their table is checked now.
    """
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
    """Search a stored table for signs. The result can be cached, since the file is named by its hash."""
    return find_signs(columns, read_arrays(path)["values"])
