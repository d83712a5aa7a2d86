"""A home and its runs, as one visitor may see and change them. Pages and commands reach runs through here."""

import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from pacviz.data.datasets import DATASETS, Packaged
from pacviz.data.images import IMAGE_SETS
from pacviz.data.splits import Splits
from pacviz.errors import InputError
from pacviz.locations import EXAMPLES, default_home
from pacviz.plan import Plan, make_plan, make_splits
from pacviz.runs.folder import RunFolder
from pacviz.runs.limits import MB, Limits
from pacviz.runs.record import DataReference, Local, Membership
from pacviz.runs.resume import note_resumed, why_not_resumable
from pacviz.runs.shelf import Shelf, UserData
from pacviz.settings import Settings, make_settings
from pacviz.text import printable

ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
_LONGEST_NAME = 80
_RUN_BYTES = 2 * MB  # Held for a run that has yet to write its frames.
_STOP_SECONDS = 30
_admitting = threading.RLock()


class Store:
    """A `visitor` lists and changes only their own runs, and opens any whose id they know.

    With no visitor, the store is that of this machine's user, who owns everything.
    """

    def __init__(
        self, home: Path | None = None, visitor: str | None = None, limits: Limits | None = None
    ) -> None:
        self.home = home or default_home()
        self.visitor, self.limits = visitor, limits
        self.runs_path = self.home / "runs"
        self.shelf = Shelf(self.home, visitor)

    def create(
        self,
        settings: Settings,
        data: UserData | None = None,
        lam_was_picked: bool = False,
        sweep: Membership | None = None,
    ) -> RunFolder:
        """A folder for a run, not yet queued. Bad data is refused before anything is written."""
        data, splits, plan = self.check(settings, data, lam_was_picked)
        reference = data.reference if data else _named(str(settings.dataset))
        with self.new_folder(settings.model) as path:
            if data:
                self.shelf.keep(data)
            return RunFolder.create(path, settings, splits, reference, plan, sweep)

    def check(
        self, settings: Settings, data: UserData | None, lam_was_picked: bool = False
    ) -> tuple[UserData | None, Splits, Plan]:
        """What a run would be made of, or the reason why it cannot be."""
        if (settings.dataset is None) == (data is None):
            raise InputError(f"Give either a dataset ({', '.join(DATASETS)}) or a file of your own.")
        data = data or _packaged(settings)
        splits = data.splits(settings) if data else make_splits(settings)
        plan = make_plan(settings, splits, lam_was_picked)
        if self.limits:
            self.limits.check_size(plan)
        return data, splits, plan

    @contextmanager
    def new_folder(self, model: str, more_bytes: int = _RUN_BYTES) -> Iterator[Path]:
        """An empty run folder of this visitor's, within the limits. It is removed if filling it fails."""
        path = self.runs_path / new_id(model)
        with _admitting, self.writing():
            self.check_room(1, more_bytes)
            try:
                path.mkdir(parents=True)
                RunFolder(path).set_local(Local(owner=self.visitor))
                yield path
            except BaseException:
                shutil.rmtree(path, ignore_errors=True)
                raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turns a failed write into one line."""
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.home} ({error.strerror}); set PACVIZ_HOME to a folder that you can."
            ) from None

    def check_room(self, runs: int, more_bytes: int | None = None) -> None:
        """Refuses so many more runs, or so many more bytes, where the limits leave no room."""
        if self.limits is None:
            return
        if runs:
            self.limits.check_count(len(self.run_ids()), runs)
        unwritten = sum(not (path / "weights.safetensors").exists() for path in self.runs_path.glob("*"))
        needed = runs * _RUN_BYTES if more_bytes is None else more_bytes
        self.limits.check_disk(self.home, needed + unwritten * _RUN_BYTES)

    def submit(
        self,
        settings: Settings,
        data: UserData | None = None,
        lam_was_picked: bool = False,
        sweep: Membership | None = None,
    ) -> RunFolder:
        run = self.create(settings, data, lam_was_picked, sweep)
        with self.writing():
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
        return self.submit(settings, data, lam_was_picked=True, sweep=run.launch.sweep)

    def user_data(self, run: RunFolder) -> UserData | None:
        """The data that a run trained on, unless it is a synthetic dataset. An upload stays its owner's."""
        if run.settings.dataset is None and not self.owns(run):
            raise InputError(f"The data of run {run.id} is private to the visitor who loaded it.")
        return _packaged(run.settings) if is_example(run) else self.shelf.data_of(run)

    def splits(self, run: RunFolder) -> Splits:
        data, stored = self.user_data(run), run.launch.data
        if run.settings.on_images and _named(str(run.settings.dataset)).images_sha256 != stored.images_sha256:
            raise InputError(
                f"The {run.settings.dataset} images here are not those that run {run.id} trained on: "
                "the hash differs."
            )
        return data.splits(run.settings) if data else make_splits(run.settings)

    def open(self, run_id: str) -> RunFolder:
        if ID.fullmatch(run_id):
            for path in (self.runs_path / run_id, EXAMPLES / run_id):
                if path.is_dir():
                    return RunFolder(path)
        raise InputError(f"There is no run {run_id!r}; `pacviz runs` and the Runs page list them.")

    def owns(self, run: RunFolder) -> bool:
        if is_example(run):
            return False
        with suppress(InputError):
            return self.visitor is None or self.visitor == _owner(run.path)
        return False

    def stop(self, run: RunFolder) -> None:
        self._must_own(run, "stop")
        with self.writing():
            run.request_stop()

    def resume(self, run: RunFolder, queue: bool = True) -> None:
        """Let a run that broke off go on: in the queue, or else as soon as the caller trains it."""
        self._must_own(run, "resume")
        if reason := why_not_resumable(run):
            raise InputError(f"Run {run.id} cannot be resumed: {reason}.")
        self.splits(run)  # Missing data is refused now, while a stopped run still has its certificate.
        with self.writing():
            run.stop_marker.unlink(missing_ok=True)
            if queue:
                run.set_state("queued")
            note_resumed(self.home)

    def rename(self, run: RunFolder, name: str) -> None:
        """An empty name removes it."""
        self._must_own(run, "name")
        if len(name := printable(" ".join(name.split()))) > _LONGEST_NAME:
            raise InputError(f"A name can have {_LONGEST_NAME} characters, not {len(name)}.")
        with self.writing():
            run.set_local(Local(owner=run.local().owner, name=name or None))

    def name(self, run: RunFolder) -> str | None:
        """Only its owner sees a run's name."""
        with suppress(InputError):
            return run.local().name if self.owns(run) else None
        return None

    def delete(self, run: RunFolder) -> None:
        """An active run is stopped first. A damaged one can be deleted too."""
        self._must_own(run, "delete")
        with self.writing():
            deadline = time.monotonic() + _STOP_SECONDS
            with suppress(InputError):
                run.request_stop()
                while run.progress().active and time.monotonic() < deadline:
                    time.sleep(0.1)
            # Renamed first, so that nobody sees half a run.
            with suppress(FileNotFoundError):
                shutil.rmtree(run.path.rename(run.path.with_name(f".deleted-{run.id}")))
        self.shelf.collect()

    def run_ids(self) -> list[str]:
        """The visitor's own, newest first."""
        try:
            names = sorted(filter(ID.fullmatch, (p.name for p in self.runs_path.iterdir())), reverse=True)
        except OSError:
            return []
        if self.visitor is None:
            return names
        return [name for name in names if self.owns(RunFolder(self.runs_path / name))]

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

    def _must_own(self, run: RunFolder, verb: str) -> None:
        if not self.owns(run):
            whose = "an example" if is_example(run) else "another visitor's"
            raise InputError(f"You cannot {verb} run {run.id}: it is {whose}.")


def new_id(kind: str) -> str:
    """Ids sort by time. Knowing one lets a visitor watch, so its end cannot be guessed."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{kind}-{secrets.token_hex(6)}"


@cache
def examples() -> tuple[RunFolder, ...]:
    return tuple(RunFolder(path.parent) for path in sorted(EXAMPLES.glob("*/run.json")))


def is_example(run: RunFolder) -> bool:
    return run.path.parent == EXAMPLES


@lru_cache(maxsize=100_000)
def _owner(path: Path) -> str | None:
    return RunFolder(path).local().owner


def _named(name: str) -> DataReference:
    if name not in IMAGE_SETS:
        return DataReference(name=name)
    images = IMAGE_SETS[name].load()
    return DataReference(name=name, images_sha256=images.sha256, warnings=images.warnings)


def _packaged(settings: Settings) -> UserData | None:
    dataset = DATASETS.get(str(settings.dataset))
    return UserData(str(settings.dataset), dataset.load()) if isinstance(dataset, Packaged) else None
