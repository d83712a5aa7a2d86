"""The tables and drawings that a home stores, each once, under the hash of its content.

Each visitor has a list of the data that they loaded, from which they choose what to train on. An *offer* is
one entry of that list. A *home* is the folder that holds all runs and their data.
"""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from pacviz.data.drawing import Drawing
from pacviz.data.options import Preparation
from pacviz.data.screening import screened
from pacviz.data.signs import find_signs
from pacviz.data.splits import Splits, split_table
from pacviz.data.table import Table
from pacviz.models.catalogue import Settings
from pacviz.runs.disk.files import (
    UNFINISHED,
    read_arrays,
    retry_if_locked,
    sync,
    write_arrays,
    write_atomically,
)
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference, Local
from pacviz.runs.disk.tables import table_path
from pacviz.runs.home.output_log import OutputLog
from pacviz.util.errors import InputError
from pacviz.util.text import printable

Arrays = dict[str, NDArray[Any]]
_FILLING_SECONDS = 600


@dataclass(frozen=True)
class UserData:
    """A user's table or drawing, with the options with which it was read."""

    name: str
    source: Table | Drawing
    preparation: Preparation = field(default_factory=Preparation)
    file: Path | None = field(default=None, compare=False)  # The local file that it was read from, if any.

    @staticmethod
    def fresh(name: str, source: Table | Drawing, preparation: Preparation) -> "UserData":
        """Wrap data that has just been read, and check a table for problems such as repeated rows.

        Data that was stored earlier keeps its warnings, and is not checked again.
        """
        if isinstance(source, Table):
            source = screened(source, preparation.domain)
        return UserData(name, source, preparation)

    def settled(self) -> "UserData":
        """Return this data if it is ready for training.

        Refuse it if a number such as -999 seems to mark missing values, and the user has not said whether it
        does.
        """
        if isinstance(self.source, Table):
            self.source.signs.refuse_codes(self.preparation, self.name)
        return self

    @cached_property
    def reference(self) -> DataReference:
        """The record that a run stores to identify this data."""
        name, sha256, source = printable(self.name), _hash(self.arrays()), self.source
        if isinstance(source, Drawing):
            return DataReference(name=name, sha256=sha256, kind="drawing")
        chosen = self.preparation.model_dump(include=set(Preparation.model_fields))
        chosen |= {"columns": source.columns, "exclude": None}
        return DataReference(
            name=name,
            sha256=sha256,
            rows=len(source.values),
            notes=source.notes,
            warnings=source.warnings,
            signs=source.signs,
            **chosen,
        )

    def splits(self, settings: Settings, fit_and_test_rows: tuple[int, int] | None = None) -> Splits:
        """Split the data. `fit_and_test_rows` are the numbers of such rows that a stored run has drawn."""
        if isinstance(self.source, Drawing):
            counts = fit_and_test_rows or (settings.fit_rows, None)
            return self.source.dataset.splits(settings.n, settings.seed, *counts)
        return split_table(self.source, settings.n, self.preparation).with_fit_rows(settings.fit_rows)

    def arrays(self) -> Arrays:
        """Return the arrays that are stored for this data."""
        if isinstance(self.source, Drawing):
            return {"drawing": np.frombuffer(self.source.model_dump_json().encode(), np.uint8)}
        kept = {} if self.source.kept is None else {"kept": self.source.kept}
        return {"values": self.source.values.astype("<f8", copy=False), **kept}


class UserDataStore:
    """A home's stored tables and drawings, and the list of those that one visitor has loaded."""

    def __init__(self, home: Path, visitor: str | None = None) -> None:
        self.home, self.visitor = home, visitor
        owner = "local" if visitor is None else hashlib.sha256(visitor.encode()).hexdigest()[:32]
        self._offers = home / "offers" / owner

    def path(self, reference: DataReference) -> Path:
        return table_path(self.home, reference)

    def keep(self, data: UserData) -> None:
        """Store the data.

        Write the run's or sweep's record first, or `collect` may delete the file as unused.
        """
        path = self.path(data.reference)
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock():
            try:
                self.load(data.reference)
            except InputError:
                write_arrays(path, data.arrays())
                sync(path, path.parent)
        if data.file:  # An output that a run trains on has become the user's data, which --out keeps.
            OutputLog(self.home).forget(data.file)

    def load(self, reference: DataReference) -> UserData:
        """Load stored data, and check it against its hash."""
        with suppress(OSError, ValueError, LookupError):
            arrays = read_arrays(self.path(reference))
            if _hash(arrays) == reference.sha256:
                return UserData(reference.name, _source(arrays, reference), reference)
        raise InputError(
            f"The data {reference.name!r} is missing or damaged in {self.home / 'data'}; load its file again."
        )

    def data_of(self, run: RunFolder) -> UserData | None:
        """Return the table or drawing that a run trained on, or None for a synthetic dataset or images."""
        if run.launch.data.sha256 is None:
            return None
        return self.load(run.launch.data.model_copy(update={"columns": run.plan.space.columns}))

    def offer(self, data: UserData) -> DataReference:
        """Store the data, and put it first in this visitor's list of data."""
        self._offers.mkdir(parents=True, exist_ok=True)
        write_atomically(self._offers / f"{data.reference.id}.json", data.reference.model_dump_json())
        try:
            self.keep(data)
        except BaseException:
            self.withdraw(data.reference.id)
            raise
        return data.reference

    def offered(self) -> list[DataReference]:
        """Return the data that this visitor has loaded, newest first."""
        found = []
        for path in self._offers.glob("*.json"):
            with suppress(OSError, ValueError):
                found.append((path.stat().st_mtime_ns, DataReference.model_validate_json(path.read_bytes())))
        return [reference for _, reference in sorted(found, key=lambda entry: -entry[0])]

    def offers(self, data_id: str) -> bool:
        return any(reference.id == data_id for reference in self.offered())

    def find(self, data_id: str) -> UserData:
        return self.load(self.reference(data_id))

    def reference(self, data_id: str) -> DataReference:
        for reference in self.offered():
            if reference.id == data_id:
                return reference
        raise InputError(f"You have loaded no data {data_id!r}; load it on the Data page.")

    def withdraw(self, data_id: str) -> None:
        """Remove data from this visitor's list.

        Its file stays while a run, a sweep or another offer needs it.
        """
        for path in self._offers.glob("*.json"):
            if path.stem == data_id:
                retry_if_locked(path.unlink, missing_ok=True)
        self.collect()

    def collect(self) -> None:
        """Remove the files that no run, sweep or offer of any visitor refers to."""
        with suppress(OSError), self._lock():
            for path in self._not_needed_by(self._records()):
                path.unlink()

    def own_bytes(self) -> int:
        """Return the size of the stored data that only this visitor's runs, sweeps and offers need."""
        with suppress(OSError):
            others = (record for record in self._records() if not self._owns(record))
            return sum(path.stat().st_size for path in self._not_needed_by(others))
        return 0

    def _owns(self, record: Path) -> bool:
        with suppress(OSError, ValueError):
            return (
                Local.model_validate_json(record.with_name("local.json").read_bytes()).owner == self.visitor
            )
        return record.parent == self._offers

    def _not_needed_by(self, records: Iterator[Path]) -> list[Path]:
        """Return the stored files whose hash occurs in none of the records."""
        unneeded = {path.stem.encode(): path for path in self.home.glob("data/*.npz")}
        for record in records:
            if not unneeded:
                break
            try:  # Searched as text, so that a damaged or a newer record keeps its data too.
                for sha256 in re.findall(rb"[0-9a-f]{64}", record.read_bytes()):
                    unneeded.pop(sha256, None)
            except FileNotFoundError:
                with suppress(FileNotFoundError):
                    if time.time() - record.parent.stat().st_mtime < _FILLING_SECONDS:
                        return []  # A run or sweep that is still being written may need any file.
            except IsADirectoryError:
                continue
        return list(unneeded.values())

    def _records(self) -> Iterator[Path]:
        """Yield the path of every JSON file that may refer to stored data.

        A new run is written in a hidden folder and then moved beside the other runs. The hidden folders are
        listed first, so a run that is moved during the listing is still found.
        """
        yield from self.home.glob("offers/*/*.json")
        yield from (folder / "sweep.json" for folder in self.home.glob("sweeps/*/"))
        yield from self.home.glob(f"runs/{UNFINISHED}/*/run.json")
        yield from (folder / "run.json" for folder in self.home.glob("runs/[!.]*/"))

    def _lock(self) -> FileLock:
        return FileLock(self.home / "data.lock")


def _source(arrays: Arrays, reference: DataReference) -> Table | Drawing:
    """Rebuild a table or drawing from stored arrays.

    Their shapes are checked, since an imported file can match its hash and still hold anything.
    """
    if reference.kind == "drawing":
        return Drawing.parse(arrays["drawing"].tobytes())
    values, kept = arrays["values"], arrays.get("kept")
    columns = reference.columns or tuple(f"x{at + 1}" for at in range(values.shape[1]))
    if values.dtype != "<f8" or values.shape[1:] != (len(columns),) or not np.isfinite(values).all():
        raise ValueError("The stored table is not an array of finite floats with the recorded columns.")
    if kept is not None and (kept.dtype != bool or kept.ndim != 1 or kept.sum() != len(values)):
        raise ValueError("The stored mask of kept rows does not match the table's number of rows.")
    signs = find_signs(columns, values) if reference.signs is None else reference.signs
    return Table(columns, values, reference.notes, reference.warnings, kept, signs=signs)


def _hash(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for array in arrays.values():
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
