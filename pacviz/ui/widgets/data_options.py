"""What a dataset box offers: the named datasets, and a visitor's own data."""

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
    """The visitor's own data, without the tables that wait for an answer on the Data page."""
    return [reference for reference in store.data.offered() if is_settled(store, reference)]


def is_settled(store: Store, reference: DataReference) -> bool:
    """Whether the data holds no likely missing-value code that its owner has yet to declare."""
    return not (reference.signs or _found_signs(store.home, reference)).unsettled_codes(reference)


def check_settled(store: Store, reference: DataReference) -> None:
    if not is_settled(store, reference):
        raise InputError(
            f"A number in {reference.name} looks like a code for a missing value. Open that table on the "
            "Data page, and say whether it is one."
        )


@lru_cache(maxsize=256)
def _found_signs(home: Path, reference: DataReference) -> Signs:
    """For a table that was stored without its signs."""
    with suppress(InputError):
        if reference.kind == "table" and isinstance(
            table := UserDataStore(home).load(reference).source, Table
        ):
            return table.signs
    return Signs()


def data_options(references: Iterable[DataReference]) -> dict[str, str]:
    """Each option with its label."""
    return {name: name for name in DATASETS} | {
        own_option(reference.id): reference.label for reference in references
    }


def data_id(option: str) -> str | None:
    """The id behind one of `data_options`, unless it is a named dataset."""
    return option.removeprefix(_DATA) if option.startswith(_DATA) else None


def own_option(own_id: str) -> str:
    return _DATA + own_id
