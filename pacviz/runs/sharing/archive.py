"""A run as one zip file: its folder, and the table that it trained on (docs/runs.md).

A *home* is the folder that holds all runs and their data.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Packaged
from pacviz.runs import report
from pacviz.runs.disk import digests
from pacviz.runs.disk.files import MB, retry_if_locked, write_atomically
from pacviz.runs.disk.folder import DamagedRunError, RunFolder
from pacviz.runs.disk.local_findings import Origin, origin, set_origin
from pacviz.runs.disk.migration import without_cells
from pacviz.runs.home.listing import ID, is_example
from pacviz.runs.home.room import bytes_under
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserDataStore
from pacviz.runs.sharing.unzip import RUN_FILE, TABLE, unzip
from pacviz.util.errors import InputError

_MOST_BYTES = 500 * MB
_UNPACKED_PER_UPLOADED = 5


def export_run(store: Store, run: RunFolder, file: IO[bytes]) -> None:
    """Write an ended run and its table to a zip archive."""
    if (progress := run.progress()).active:
        raise InputError(f"Run {run.id} is {progress.state}; export it when it has ended.")
    _check_run(run)
    data = store.user_data(run)
    with TemporaryDirectory(prefix="pacviz-") as scratch:
        # An example's table comes from a package, and need not be in this home.
        data_store = UserDataStore(Path(scratch)) if is_example(run) else store.data
        if data and is_example(run):
            if data.reference.sha256 != run.launch.data.sha256:
                raise InputError(
                    f"The installed {data.name} data is not the version that {run.id} trained on; train a "
                    "run of your own, and export that."
                )
            data_store.keep(data)
        pack(run, file, data_store)


def import_run(store: Store, file: IO[bytes]) -> RunFolder:
    """Add an archive's run to the store, or return the run that this user already imported from it."""
    most_bytes = _MOST_BYTES
    if store.limits:
        if (size := file.seek(0, os.SEEK_END)) > store.limits.max_upload * MB:
            raise InputError(
                f"This server takes files up to {store.limits.max_upload} MB, not {size / MB:.1f} MB; "
                "import the run with pacviz on your own machine."
            )
        most_bytes = min(most_bytes, _UNPACKED_PER_UPLOADED * store.limits.max_upload * MB)
    with opened(file, most_bytes) as (staged, data_store):
        if (progress := staged.progress()).active:
            raise InputError(
                f"The archive is refused: its run is still {progress.state}; export the run again when it "
                "has ended."
            )
        if earlier := _imported_before(store, staged):
            return earlier
        with store.new_folder(staged.launch.model, bytes_under(data_store.home)) as path:
            set_origin(RunFolder(path), Origin())
            _install(staged, data_store, path, store.data)
        return store.open(path.name)


def pack(run: RunFolder, file: IO[bytes], data_store: UserDataStore | None = None) -> None:
    """Write a run in any state to a zip archive, with its table if `data_store` is given."""
    stored = (run.path / "run.json").read_bytes()
    launch = _shareable(stored)
    with ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr(f"{run.id}/run.json", launch)
        for name in (names := _file_names(run)):
            if name not in ("run.json", digests.FILE):
                archive.write(run.path / name, f"{run.id}/{name}")
        if digests.FILE in names or report.certified_frame(run.progress(), run.frames()):
            if digests.FILE in names:
                text = (run.path / digests.FILE).read_bytes()
            else:
                text = digests.digests_text(run).encode()
            archive.writestr(f"{run.id}/{digests.FILE}", digests.with_launch(text, stored, launch))
        if data_store and run.launch.data.sha256:
            archive.write(data_store.path(run.launch.data), f"{run.id}/{TABLE}")


def _shareable(launch: bytes) -> bytes:
    """Return the content of a run.json with any of the user's table cells removed.

    In the old file formats 1 and 2, the notes about a table could quote its cells, which may be private.
    """
    document = json.loads(launch)
    data = without_cells(document["data"])
    return launch if data == document["data"] else json.dumps(document | {"data": data}, indent=1).encode()


def unpack(file: IO[bytes], folder: Path, data_store: UserDataStore | None = None) -> RunFolder:
    """Check an archive and write its run into `folder`, over any earlier state of that run.

    If `data_store` is given, the archive must hold the run's table, which is stored there.
    """
    with opened(file, needs_table=data_store is not None) as (staged, staged_data):
        return _install(staged, staged_data, folder, data_store)


@contextmanager
def opened(
    file: IO[bytes], most_bytes: int = _MOST_BYTES, needs_table: bool = True
) -> Iterator[tuple[RunFolder, UserDataStore]]:
    """Unpack and check an archive in a temporary home, and yield its run and the store with its table."""
    with TemporaryDirectory(prefix="pacviz-") as scratch:
        data_store, folder = UserDataStore(Path(scratch)), Path(scratch, "runs", ".unpacking")
        try:
            folder.mkdir(parents=True)
            name = unzip(file, folder, most_bytes)
            run = RunFolder(
                retry_if_locked(folder.rename, folder.with_name(name if ID.fullmatch(name) else "archive"))
            )
            _check_run(run)
            if needs_table:
                _store_table(run, data_store)
        except DamagedRunError as error:  # Its own message names the temporary folder.
            cause = f"its run is damaged: {error.file_name} cannot be read"
            raise InputError(f"The archive is refused: {cause}. Export the run again.") from None
        except InputError as error:
            raise InputError(f"The archive is refused: {str(error).removesuffix('.')}.") from None
        except OSError as error:
            raise InputError(f"The archive cannot be unpacked: {error.strerror or error}.") from None
        yield run, data_store


def _check_run(run: RunFolder) -> None:
    """Refuse a run if a file that pages and commands need is unreadable. Only `verify` checks the numbers."""
    _ = run.settings, run.shown_data()
    frames = run.frames()
    for index, frame in enumerate(frames):
        if frame.index != index:
            raise run.damaged("frames.jsonl")
        run.arrays(index)
        report.stored_results(run, frame)
    if report.certified_frame(run.progress(), frames):
        digests.digests_text(run)


def _store_table(run: RunFolder, data_store: UserDataStore) -> None:
    """Move an unpacked run's table into the store, and check its hash.

    The archive must contain the table itself. If its hash were enough, a visitor could read another visitor's
    stored table by importing a run that names that hash.
    """
    reference, table, dataset = run.launch.data, run.path / TABLE, run.settings.dataset
    if dataset and not isinstance(DATASETS[dataset], Packaged):
        if reference.sha256 is not None or table.exists():
            raise InputError(
                f"it holds a data file, though the built-in dataset {dataset} needs none; use an unchanged "
                "exported file"
            )
        return
    if reference.sha256 is None or not table.exists():
        raise InputError(
            f"it lacks the data that the run trained on ({TABLE}, and its hash in run.json); use an "
            "unchanged exported file"
        )
    data_store.path(reference).parent.mkdir(parents=True, exist_ok=True)
    retry_if_locked(table.rename, data_store.path(reference))
    try:
        data_store.data_of(run)
    except InputError:
        raise InputError(
            f"its {TABLE} is not the data that the run trained on: the hash differs; use an unchanged file "
            "from an export"
        ) from None


def _install(
    staged: RunFolder, staged_data: UserDataStore, folder: Path, data_store: UserDataStore | None
) -> RunFolder:
    """Copy an unpacked run into `folder`. The state is written last, so that no reader sees half a run."""
    (folder / "frames").mkdir(parents=True, exist_ok=True)
    for name in _file_names(staged):
        if name != "state.json":
            write_atomically(folder / name, (staged.path / name).read_bytes())
    if data_store and (data := staged_data.data_of(staged)):
        data_store.keep(data)
    progress = staged.progress()
    RunFolder(folder).set_state(progress.state, progress.error)
    return RunFolder(folder)


def _file_names(run: RunFolder) -> list[str]:
    names = (path.relative_to(run.path).as_posix() for path in run.path.rglob("*") if path.is_file())
    return sorted(filter(RUN_FILE.fullmatch, names))


def _imported_before(store: Store, staged: RunFolder) -> RunFolder | None:
    names = _file_names(staged)
    for run in (RunFolder(store.runs_path / run_id) for run_id in store.run_ids()):
        with suppress(OSError, InputError):
            pairs = (((run.path / name).read_bytes(), (staged.path / name).read_bytes()) for name in names)
            if origin(run) and all(ours == theirs for ours, theirs in pairs) and _file_names(run) == names:
                store.user_data(run)
                return run
    return None
