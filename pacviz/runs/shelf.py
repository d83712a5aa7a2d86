"""The tables of a home. Each is stored once, under the hash of its content, and outlives its file."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

from pacviz.arrays import Floats
from pacviz.data.reading import Table
from pacviz.data.splits import Splits
from pacviz.errors import InputError
from pacviz.plan import make_splits
from pacviz.runs.files import read_arrays, write_arrays
from pacviz.runs.folder import RunFolder
from pacviz.runs.record import DataReference
from pacviz.settings import Settings
from pacviz.text import printable


@dataclass(frozen=True)
class UserData:
    name: str
    table: Table

    @property
    def reference(self) -> DataReference:
        return DataReference(
            name=printable(self.name), sha256=_hash(self.table.values), notes=self.table.notes
        )

    def splits(self, settings: Settings) -> Splits:
        return make_splits(settings, self.table)


class Shelf:
    def __init__(self, home: Path, visitor: str | None = None) -> None:
        self.home, self.visitor = home, visitor

    def path(self, reference: DataReference) -> Path:
        """The one file that holds this data."""
        return self.home / "data" / f"{reference.sha256}.npz"

    def keep(self, data: UserData) -> None:
        if not (path := self.path(data.reference)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_arrays(path, {"values": data.table.values})

    def data_of(self, run: RunFolder) -> UserData | None:
        """The data that a run trained on, unless it is a synthetic dataset."""
        reference = run.launch.data
        if reference.sha256 is None:
            return None
        with suppress(OSError, ValueError, LookupError, EOFError, BadZipFile):
            values = read_arrays(self.path(reference))["values"]
            if _hash(values) == reference.sha256:
                return UserData(reference.name, Table(run.plan.space.columns, values, reference.notes))
        raise InputError(f"The data of run {run.id} is missing or damaged in {self.home / 'data'}.")


def _hash(values: Floats) -> str:
    return hashlib.sha256(repr(values.shape).encode() + values.astype("<f8").tobytes()).hexdigest()
