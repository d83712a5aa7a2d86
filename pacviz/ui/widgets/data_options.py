"""The options of a dataset box: the named datasets, and the visitor's own data."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pacviz.data.named.datasets import DATASETS
from pacviz.data.signs import Signs
from pacviz.data.table import Table
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserDataStore
from pacviz.util.errors import InputError

_DATA = "data:"


def trainable(store: Store) -> list[DataReference]:
    """Return the visitor's own data, except tables with an unanswered question on the Data page."""
    return [reference for reference in store.data.offered() if is_settled(store, reference)]


def is_settled(store: Store, reference: DataReference) -> bool:
    """Return whether no question about missing values is still open for this table.

    When a number such as -999 looks like a code for a missing value, the table's owner must say on the Data
    page whether it is one.
    """
    return not (reference.signs or _found_signs(store.home, reference)).unsettled_codes(reference)


def check_settled(store: Store, reference: DataReference) -> None:
    """Raise an InputError if a question about missing values is still open for this table."""
    if not is_settled(store, reference):
        raise InputError(
            f"A number in {reference.name} looks like a code for a missing value. Open that table on the "
            "Data page, and say whether it is one."
        )


@lru_cache(maxsize=256)
def _found_signs(home: Path, reference: DataReference) -> Signs:
    """Check a stored table for signs that it breaks the bounds' assumptions, such as repeated rows.

    This is needed only for tables from an older pacviz, which did not store the result of the check.
    """
    with suppress(InputError):
        if reference.kind == "table" and isinstance(
            table := UserDataStore(home).load(reference).source, Table
        ):
            return table.signs
    return Signs()


def data_options(references: Iterable[DataReference]) -> dict[str, str]:
    """Map each option of a dataset box to its label."""
    return {name: name for name in DATASETS} | {
        own_option(reference.id): reference.label for reference in references
    }


def data_id(option: str) -> str | None:
    """Return the id of the visitor's data that an option stands for, or None for a named dataset."""
    return option.removeprefix(_DATA) if option.startswith(_DATA) else None


def own_option(own_id: str) -> str:
    """Return the option that stands for the visitor's data with this id."""
    return _DATA + own_id
