"""One run's folder: reading its files, and the writes that move the run from state to state.

A *frame* is one set of measurements, taken at a planned step of training. The *recipe* holds a run's settings
with every default resolved.
"""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from filelock import BaseFileLock
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from pacviz.data.domain import to_bytes
from pacviz.data.splits import Splits
from pacviz.models.catalogue import Settings
from pacviz.models.plan import Plan
from pacviz.models.recipe import Recipe
from pacviz.runs.disk import migration
from pacviz.runs.disk.files import (
    is_held,
    read_arrays,
    releasing,
    retry_if_locked,
    sync,
    try_lock,
    write_arrays,
    write_atomically,
)
from pacviz.runs.disk.record import (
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
from pacviz.util.errors import InputError

CHECKPOINT = "checkpoint.safetensors"
_DIED = Progress(state="failed", error="The run's worker process died. It can be resumed.")
_LOCK_SECONDS = 1.0  # A reader of a run's state holds its lock for a moment.
Record = TypeVar("Record", bound=BaseModel)
_SHOWN_IMAGES = 24
_SHOWN_VALUES = 60_000
SHOWN_ROWS = 3000
_HALF_MAX = float(np.finfo(np.float16).max)


class DamagedRunError(InputError):
    """The error for a run's file that cannot be read. `file_name` is its path within the run's folder."""

    def __init__(self, message: str, file_name: str = "") -> None:
        super().__init__(message)
        self.file_name = file_name


class RunFolder:
    """The folder of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = path.name
        self.stop_marker = path / "stop"
        self.weights_path = path / "weights.safetensors"
        self.checkpoint_path = path / CHECKPOINT

    @staticmethod
    def create(
        path: Path,
        recipe: Recipe,
        splits: Splits,
        data: DataReference,
        plan: Plan,
        sweep: Membership | None = None,
    ) -> "RunFolder":
        """Write a new run's folder, with no state yet. A run without a state counts as `stopped`."""
        launch = Launch.now(recipe=recipe, data=data, plan=plan, sweep=sweep)
        (path / "frames").mkdir(parents=True)
        write_atomically(path / "run.json", launch.model_dump_json(indent=1))
        write_arrays(path / "data.npz", for_drawing({"fit": shown_rows(splits)}))
        return RunFolder(path)

    @cached_property
    def launch(self) -> Launch:
        """The content of run.json, upgraded to the current format."""
        if (stored := self._read("run.json", Versioned).format) > FORMAT:
            raise InputError(
                f"Run {self.id} was saved in the newer format {stored}; upgrade pacviz to open it."
            )
        try:
            document = json.loads((self.path / "run.json").read_bytes())
            return Launch.model_validate(migration.upgrade_launch(document) if stored == 1 else document)
        except ValidationError as error:
            # An unknown setting is not ignored, since it may change what the numbers mean.
            if isinstance(cause := error.errors()[0].get("ctx", {}).get("error"), InputError):
                raise InputError(f"Run {self.id} is damaged, or needs a newer pacviz. {cause}") from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            pass
        raise self.damaged("run.json")

    @property
    def recipe(self) -> Recipe:
        return self.launch.recipe

    @property
    def settings(self) -> Settings:
        """The settings as the user gave them. `recipe.settings` has the defaults filled in."""
        return self.recipe.asked

    @property
    def plan(self) -> Plan:
        return self.launch.plan

    def local(self) -> Local:
        return self._read("local.json", Local)

    def set_local(self, local: Local) -> None:
        write_atomically(self.path / "local.json", local.model_dump_json())

    def progress(self) -> Progress:
        """Return the run's state.

        A process holds the run's lock while it trains the run. If the state is `running` but nobody holds the
        lock, that process has died, and this method marks the run as `failed`.
        """
        if (progress := self._stored_progress()).state != "running":
            return progress
        try:
            if (lock := self.try_lock()) is None:
                return progress
        except OSError:
            if is_held(self.path / "lock"):
                return progress
            lock = None
        with releasing(lock) if lock else nullcontext():
            if (progress := self._stored_progress()).state != "running":
                return progress
            with suppress(OSError):
                self.set_state(_DIED.state, _DIED.error)
            return _DIED

    @property
    def has_state(self) -> bool:
        return (self.path / "state.json").exists()

    def set_state(self, state: State, error: str | None = None) -> None:
        """Store the run's state.

        Before a run is marked `finished` or `stopped`, all its files are synced to the disk.
        """
        if lasting := state in ("finished", "stopped"):
            sync(*(path for path in self.path.rglob("*") if path.name != "lock"), self.path)
        self._write_state(Progress(state=state, error=error))
        if lasting:
            sync(self.path / "state.json", self.path, self.path.parent)

    def _write_state(self, progress: Progress) -> None:
        path, text = self.path / "state.json", progress.model_dump_json().encode()
        try:
            write_atomically(path, text)
        except OSError:
            if not self.has_state:
                raise
            # A full disk has no room for a new file, but the old one's block can still say why a run ended.
            with path.open("r+b") as file:
                file.write(text.ljust(path.stat().st_size))

    def try_lock(self, seconds: float = 0) -> BaseFileLock | None:
        return try_lock(self.path / "lock", seconds) if self.path.is_dir() else None

    def locked(self) -> AbstractContextManager[object]:
        """Hold the run's lock for a `with` block, or raise an error if another process has it."""
        if (lock := self.try_lock(_LOCK_SECONDS)) is None:
            self.progress()  # This raises a clearer error if the run has been deleted.
            raise InputError(
                f"Another process is training run {self.id}, or waiting to; let it finish, or stop it."
            )
        return releasing(lock)

    def request_stop(self) -> None:
        """Stop a queued run now, or ask a running run to stop at its next frame.

        The model at that frame becomes the run's final model, for which the certified bounds are computed.
        """
        if not self.progress().active:
            return
        self.stop_marker.touch()
        if lock := self.try_lock():
            with releasing(lock):
                if self._stored_progress().state == "queued":
                    self.set_state("stopped")

    @property
    def stop_requested(self) -> bool:
        return self.stop_marker.exists()

    def stamp(self) -> tuple[int, int]:
        """Return a cheap fingerprint that changes with each new frame, new state or request to stop."""
        changed = size = 0
        with suppress(OSError):
            changed = self.path.stat().st_mtime_ns
            size = (self.path / "frames.jsonl").stat().st_size
        return changed, size

    def frames(self, start: int = 0, stop: int | None = None) -> list[Frame]:
        """Read the run's frames from `start` to `stop`, as in a slice."""
        _ = self.launch  # The frames of a newer format may mean something else.
        finished = self._stored_progress().state == "finished"  # Read first: a finished log is whole.
        lines = self.frame_lines()
        if finished and not (lines and self.parse_frame(lines[-1]).final):
            raise self.damaged("frames.jsonl")
        return [self.parse_frame(line) for line in lines[start:stop]]

    def frame_lines(self) -> list[bytes]:
        """Return the complete lines of frames.jsonl, unparsed."""
        try:
            # What follows the last newline is a line still being written, or torn by a crash.
            return retry_if_locked((self.path / "frames.jsonl").read_bytes).split(b"\n")[:-1]
        except FileNotFoundError:
            return []
        except OSError:
            raise self.damaged("frames.jsonl") from None

    def parse_frame(self, line: bytes) -> Frame:
        try:
            return Frame.model_validate_json(line)
        except ValueError:
            raise self.damaged("frames.jsonl") from None

    def add_frame(self, frame: Frame, arrays: Mapping[str, NDArray[Any]]) -> None:
        write_arrays(self.path / "frames" / f"{frame.index:04}.npz", for_drawing(arrays))
        with (self.path / "frames.jsonl").open("ab") as log:
            log.write(frame.model_dump_json().encode() + b"\n")

    def arrays(self, frame: int) -> dict[str, NDArray[Any]]:
        """Read the arrays for the pictures of one frame."""
        return self._read_arrays(f"frames/{frame:04}.npz", needed="generated")

    def shown_data(self) -> NDArray[Any]:
        """Read the training rows that pictures show behind the generated samples."""
        return self._read_arrays("data.npz", needed="fit")["fit"]

    def tensors(self, path: Path) -> dict[str, NDArray[Any]]:
        """Read the weights or the checkpoint at `path`, with the tensor names of the current format."""
        try:
            stored = safetensors.numpy.load(path.read_bytes())
        except (OSError, KeyError, safetensors.SafetensorError):
            raise self.damaged(path.name) from None
        return migration.upgrade_tensors(stored) if self.launch.format == 1 else stored

    def damaged(self, name: str) -> InputError:
        """Return the error to raise when the run's file `name` cannot be used."""
        with suppress(OSError):
            if self.path.is_file():
                return InputError(f"{self.path} is a file, not a run's folder.")
            if not self.path.exists():
                return InputError(f"Run {self.id} has been deleted.")
        return DamagedRunError(f"Run {self.id} is damaged: {self.path / name} cannot be read.", name)

    def _stored_progress(self) -> Progress:
        with suppress(OSError):
            begun = self.has_state or (self.path / "frames.jsonl").exists()
            if not begun and (self.path / "run.json").exists():
                return Progress(state="stopped")
        return self._read("state.json", Progress)

    def _read(self, name: str, record: type[Record]) -> Record:
        try:
            return record.model_validate_json(retry_if_locked((self.path / name).read_bytes))
        except (OSError, ValueError):
            raise self.damaged(name) from None

    def _read_arrays(self, name: str, needed: str) -> dict[str, NDArray[Any]]:
        with suppress(OSError, ValueError):
            if needed in (arrays := read_arrays(self.path / name)):
                return arrays
        raise self.damaged(name)


def shown_rows(splits: Splits) -> NDArray[Any]:
    """Return the first rows of the training data, which pictures show behind the generated samples."""
    if splits.space.is_image:
        return to_bytes(splits.space.points(splits.fit[:_SHOWN_IMAGES]))
    return splits.fit[: int(np.clip(_SHOWN_VALUES // splits.fit.shape[1], 200, SHOWN_ROWS))]


def for_drawing(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Shrink arrays to half precision, which is enough for pictures. Images stay bytes."""
    return {
        name: array if array.dtype == np.uint8 else np.clip(array, -_HALF_MAX, _HALF_MAX).astype(np.float16)
        for name, array in arrays.items()
    }
