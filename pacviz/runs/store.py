"""A home: its runs, and the tables that they trained on. Pages and commands reach runs through here."""

import hashlib
import json
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile

from pacviz.arrays import Floats
from pacviz.data.datasets import DATASETS, Packaged
from pacviz.data.reading import Table
from pacviz.data.splits import Splits
from pacviz.errors import InputError
from pacviz.locations import EXAMPLES, default_home
from pacviz.plan import make_splits
from pacviz.runs.files import read_arrays, write_arrays, write_atomically
from pacviz.runs.folder import RunFolder
from pacviz.runs.record import DataReference
from pacviz.settings import Settings, make_settings
from pacviz.text import printable

_RUN_ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")


@dataclass(frozen=True)
class UserData:
    name: str
    table: Table

    @property
    def sha256(self) -> str:
        return _hash(self.table.values)


class Store:
    """`visitor` is recorded as the owner of new runs; None is the user of this machine."""

    def __init__(self, home: Path | None = None, visitor: str | None = None) -> None:
        self.home = home or default_home()
        self.visitor = visitor
        self.runs_path = self.home / "runs"

    def create(
        self, settings: Settings, data: UserData | None = None, lam_was_picked: bool = False
    ) -> RunFolder:
        """A folder for a run, not yet queued. Bad data is refused before anything is written."""
        if (settings.dataset is None) == (data is None):
            raise InputError(f"Give either a dataset ({', '.join(DATASETS)}) or a file of your own.")
        if settings.dataset and isinstance(dataset := DATASETS[settings.dataset], Packaged):
            data = UserData(settings.dataset, dataset.load())
        if data is None:
            reference = DataReference(name=str(settings.dataset))
        else:
            reference = DataReference(name=printable(data.name), sha256=data.sha256, notes=data.table.notes)
        splits = make_splits(settings, data.table if data else None)

        path = self.runs_path / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{settings.model}-{secrets.token_hex(4)}"
        try:
            if data is not None and not (stored := self._table_path(reference)).exists():
                stored.parent.mkdir(parents=True, exist_ok=True)
                write_arrays(stored, {"values": data.table.values})
            run = RunFolder.create(path, settings, splits, reference, lam_was_picked)
            write_atomically(path / "local.json", json.dumps({"owner": self.visitor, "name": None}))
        except OSError as error:
            shutil.rmtree(path, ignore_errors=True)
            raise InputError(
                f"Cannot write to {self.home} ({error.strerror}); set PACVIZ_HOME to a folder that you can."
            ) from None
        return run

    def submit(
        self, settings: Settings, data: UserData | None = None, lam_was_picked: bool = False
    ) -> RunFolder:
        run = self.create(settings, data, lam_was_picked)
        run.set_state("queued")
        return run

    def retrain(self, run: RunFolder, lam: float, delta: float) -> RunFolder:
        """The same run at another λ of its grid. That λ was picked by looking, so it pays for the grid."""
        if lam not in run.plan.lam_grid:
            raise InputError(f"λ = {lam} is not on the grid of run {run.id}.")
        settings = make_settings(
            run.launch.model, run.launch.settings | {"lam": f"{lam!r}".removesuffix(".0"), "delta": delta}
        )
        data = None if settings.dataset else self.user_data(run)
        return self.submit(settings, data, lam_was_picked=True)

    def user_data(self, run: RunFolder) -> UserData | None:
        """The table that a run trained on, unless its data is synthetic."""
        reference = run.launch.data
        if reference.sha256 is None:
            return None
        with suppress(OSError, ValueError, LookupError, EOFError, BadZipFile):
            values = read_arrays(self._table_path(reference))["values"]
            if _hash(values) == reference.sha256:
                return UserData(reference.name, Table(run.plan.space.columns, values, reference.notes))
        raise InputError(f"The data of run {run.id} is missing or damaged in {self.home / 'data'}.")

    def splits(self, run: RunFolder) -> Splits:
        data = self.user_data(run)
        return make_splits(run.settings, data.table if data else None)

    def open(self, run_id: str) -> RunFolder:
        if _RUN_ID.fullmatch(run_id):
            for path in (self.runs_path / run_id, EXAMPLES / run_id):
                if path.is_dir():
                    return RunFolder(path)
        raise InputError(f"There is no run {run_id!r}; `pacviz runs` lists them.")

    def run_ids(self) -> list[str]:
        """Newest first, without opening any."""
        try:
            names = [path.name for path in self.runs_path.iterdir()]
        except OSError:
            return []
        return sorted(filter(_RUN_ID.fullmatch, names), reverse=True)

    def readable_runs(self, most: int | None = None) -> tuple[list[RunFolder], list[str]]:
        """The newest runs, and a line for each folder among them that cannot be opened."""
        runs, faults = [], []
        for run_id in self.run_ids()[:most]:
            try:
                run = self.open(run_id)
                _ = run.settings, run.progress()
                runs.append(run)
            except InputError as error:
                faults.append(str(error))
        return runs, faults

    def _table_path(self, reference: DataReference) -> Path:
        return self.home / "data" / f"{reference.sha256}.npz"


def examples() -> list[RunFolder]:
    return [RunFolder(path.parent) for path in sorted(EXAMPLES.glob("*/run.json"))]


def is_example(run: RunFolder) -> bool:
    return run.path.parent == EXAMPLES


def _hash(values: Floats) -> str:
    return hashlib.sha256(repr(values.shape).encode() + values.astype("<f8").tobytes()).hexdigest()
