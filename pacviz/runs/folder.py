"""One run's folder: reading it, and the writes that move it from state to state."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from numpy.typing import NDArray
from pydantic import BaseModel

from pacviz.data.domain import to_bytes
from pacviz.data.splits import Splits
from pacviz.errors import InputError
from pacviz.plan import Plan
from pacviz.runs.files import read_arrays, write_arrays, write_atomically
from pacviz.runs.record import (
    FORMAT,
    DataReference,
    Frame,
    Launch,
    Local,
    Membership,
    Progress,
    State,
    Versioned,
)
from pacviz.settings import Settings, make_settings

CHECKPOINT = "checkpoint.safetensors"
_SHOWN_IMAGES = 24
_SHOWN_VALUES = 60_000
_SHOWN_ROWS = 3000
_HALF_MAX = float(np.finfo(np.float16).max)
Record = TypeVar("Record", bound=BaseModel)


def try_lock(path: Path, seconds: float = 0) -> BaseFileLock | None:
    """The lock, held, or None if it stays taken for so long. The system frees it when its process dies."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return None
    return lock


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = path.name
        self.stop_marker = path / "stop"
        self.weights_path = path / "weights.safetensors"
        self.checkpoint_path = path / CHECKPOINT

    @staticmethod
    def create(
        path: Path,
        settings: Settings,
        splits: Splits,
        data: DataReference,
        plan: Plan,
        sweep: Membership | None = None,
    ) -> "RunFolder":
        """A folder with all but a state: it is no run, and no worker takes it, until `set_state`."""
        launch = Launch(
            format=FORMAT,
            created=datetime.now(UTC),
            versions=library_versions(),
            model=settings.model,
            settings=settings.model_dump(),
            data=data,
            plan=plan,
            sweep=sweep,
        )
        (path / "frames").mkdir(parents=True)
        write_atomically(path / "run.json", launch.model_dump_json(indent=1))
        rows = int(np.clip(_SHOWN_VALUES // splits.fit.shape[1], 200, _SHOWN_ROWS))
        shown = (
            to_bytes(splits.space.points(splits.fit[:_SHOWN_IMAGES]))
            if splits.space.side
            else splits.fit[:rows]
        )
        write_arrays(path / "data.npz", _for_drawing({"fit": shown}))
        return RunFolder(path)

    @cached_property
    def launch(self) -> Launch:
        if (stored := self._read("run.json", Versioned).format) > FORMAT:
            raise InputError(f"Run {self.id} has format {stored}; upgrade pacviz to open it.")
        return self._read("run.json", Launch)

    @cached_property
    def settings(self) -> Settings:
        return make_settings(self.launch.model, self.launch.settings)

    @property
    def plan(self) -> Plan:
        return self.launch.plan

    def local(self) -> Local:
        return self._read("local.json", Local)

    def set_local(self, local: Local) -> None:
        write_atomically(self.path / "local.json", local.model_dump_json())

    def progress(self) -> Progress:
        """The state. A `running` run whose lock is free has died, and is marked `failed` here."""
        progress = self._read("state.json", Progress)
        if progress.state != "running":
            return progress
        with suppress(OSError):
            if lock := self.try_lock():
                try:
                    progress = self._read("state.json", Progress)
                    if progress.state == "running":
                        progress = Progress(
                            state="failed", error="Its worker process died. It can be resumed."
                        )
                        self.set_state(progress.state, progress.error)
                finally:
                    lock.release()
        return progress

    def set_state(self, state: State, error: str | None = None) -> None:
        write_atomically(self.path / "state.json", Progress(state=state, error=error).model_dump_json())

    def try_lock(self, seconds: float = 0) -> BaseFileLock | None:
        return try_lock(self.path / "lock", seconds) if self.path.is_dir() else None

    def request_stop(self) -> None:
        """A queued run stops now; a running one at its next frame, which is then certified."""
        if not self.progress().active:
            return
        self.stop_marker.touch()
        if lock := self.try_lock():
            try:
                if self._read("state.json", Progress).state == "queued":
                    self.set_state("stopped")
            finally:
                lock.release()

    @property
    def stop_requested(self) -> bool:
        return self.stop_marker.exists()

    def stamp(self) -> tuple[int, int]:
        """Cheap to take, and different after a new frame, a new state or a request to stop."""
        changed = size = 0
        with suppress(OSError):
            changed = self.path.stat().st_mtime_ns
            size = (self.path / "frames.jsonl").stat().st_size
        return changed, size

    def frames(self, start: int = 0, stop: int | None = None) -> list[Frame]:
        return [self.parse_frame(line) for line in self.frame_lines()[start:stop]]

    def frame_lines(self) -> list[bytes]:
        try:
            # What follows the last newline is a line still being written, or torn by a crash.
            return (self.path / "frames.jsonl").read_bytes().split(b"\n")[:-1]
        except FileNotFoundError:
            return []
        except OSError:
            raise self._damaged("frames.jsonl") from None

    def parse_frame(self, line: bytes) -> Frame:
        try:
            return Frame.model_validate_json(line)
        except ValueError:
            raise self._damaged("frames.jsonl") from None

    def add_frame(self, frame: Frame, arrays: Mapping[str, NDArray[Any]]) -> None:
        write_arrays(self.path / "frames" / f"{frame.index:04}.npz", _for_drawing(arrays))
        with (self.path / "frames.jsonl").open("ab") as log:
            log.write(frame.model_dump_json().encode() + b"\n")

    def arrays(self, frame: int) -> dict[str, NDArray[Any]]:
        return self._read_arrays(f"frames/{frame:04}.npz")

    def shown_data(self) -> NDArray[Any]:
        """The first fit rows, which pictures show behind the samples."""
        return self._read_arrays("data.npz")["fit"]

    def _read(self, name: str, record: type[Record]) -> Record:
        try:
            return record.model_validate_json((self.path / name).read_bytes())
        except (OSError, ValueError):
            raise self._damaged(name) from None

    def _read_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        try:
            return read_arrays(self.path / name)
        except (OSError, ValueError, EOFError, BadZipFile):
            raise self._damaged(name) from None

    def _damaged(self, name: str) -> InputError:
        if not self.path.exists():
            return InputError(f"Run {self.id} has been deleted.")
        return InputError(f"Run {self.id} is damaged: {self.path / name} cannot be read.")


def _for_drawing(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Half precision is finer than a screen, and no bound is computed from these. Images stay bytes."""
    return {
        name: array if array.dtype == np.uint8 else np.clip(array, -_HALF_MAX, _HALF_MAX).astype(np.float16)
        for name, array in arrays.items()
    }


def library_versions() -> dict[str, str]:
    versions = {}
    for package in ("pacviz", "torch", "numpy", "scipy", "pot"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
