"""A home and its runs, as one visitor may see and change them. Pages and commands reach runs through here."""

import errno
import os
import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from pacviz.data.datasets import DATASETS
from pacviz.data.splits import Splits
from pacviz.errors import InputError
from pacviz.locations import EXAMPLES, default_home
from pacviz.plan import Plan, make_plan
from pacviz.runs.ended import note_resumed
from pacviz.runs.files import clear_leftovers, discard, scratch_beside
from pacviz.runs.folder import RunFolder
from pacviz.runs.limits import RUN_BYTES, Limits
from pacviz.runs.record import Local, Membership
from pacviz.runs.resume import why_not_resumable
from pacviz.runs.shelf import Shelf, UserData
from pacviz.runs.sources import packaged, reference_of, splits_of
from pacviz.settings import Settings, make_settings
from pacviz.text import printable

ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")
_LONGEST_NAME = 80
_STOP_SECONDS = 30
_admitting = threading.RLock()


class Store:
    """A `visitor` lists and changes only their own runs, and opens any whose id they know.

    With no visitor, the store is that of this machine's user, who owns everything.
    """

    def __init__(
        self, home: Path | None = None, visitor: str | None = None, limits: Limits | None = None
    ) -> None:
        self.home = home.absolute() if home else default_home()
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
        reference = reference_of(settings, data)
        with self.new_folder(settings.model) as path:
            RunFolder.create(path, settings, splits, reference, plan, sweep)
            if data:
                self.shelf.keep(data)
        return RunFolder(self.runs_path / path.name)

    def check(
        self, settings: Settings, data: UserData | None, lam_was_picked: bool = False
    ) -> tuple[UserData | None, Splits, Plan]:
        """What a run would be made of, or the reason why it cannot be."""
        if (settings.dataset is None) == (data is None):
            raise InputError(f"Give either a dataset ({', '.join(DATASETS)}) or a file of your own.")
        data = data or packaged(settings)
        splits = splits_of(settings, data)
        plan = make_plan(settings, splits, lam_was_picked)
        if self.limits:
            self.limits.check_size(plan)
        return data, splits, plan

    @contextmanager
    def new_folder(self, model: str, more_bytes: int = RUN_BYTES) -> Iterator[Path]:
        """An empty run folder of this visitor's, within the limits. It joins the runs once it is filled."""
        path = self.runs_path / new_id(model)
        with _admitting, self.writing(), scratch_beside(path) as scratch:
            self._clear_leftovers()
            self.check_room(1, more_bytes)
            (staged := scratch / path.name).mkdir(parents=True)
            RunFolder(staged).set_local(Local(owner=self.visitor))
            yield staged
            staged.rename(path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turns a failed write into one line."""
        try:
            yield
        except OSError as error:
            remedy = "free some space, or " if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
            raise InputError(
                f"Cannot write to {self.home} ({error.strerror}); {remedy}set PACVIZ_HOME to another folder."
            ) from None

    def check_room(self, runs: int, more_bytes: int | None = None) -> None:
        """Refuses so many more runs, or so many more bytes, where the limits leave no room."""
        if self.limits is None:
            return
        if runs:
            self.limits.check_count(len(self.run_ids()), runs)
        self.limits.check_disk(self.home, runs * RUN_BYTES if more_bytes is None else more_bytes)

    def submit(
        self,
        settings: Settings,
        data: UserData | None = None,
        lam_was_picked: bool = False,
        sweep: Membership | None = None,
    ) -> RunFolder:
        self.enqueue(run := self.create(settings, data, lam_was_picked, sweep))
        return run

    def enqueue(self, run: RunFolder) -> None:
        """A new run, or one that broke off and whose lock is held."""
        with self.writing():
            resumed = run.has_state
            run.stop_marker.unlink(missing_ok=True)
            run.set_state("queued")
            if resumed:
                note_resumed(self.home)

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
        return packaged(run.settings) if is_example(run) else self.shelf.data_of(run)

    def splits(self, run: RunFolder) -> Splits:
        data = self.user_data(run)
        if reference_of(run.settings, data).images_sha256 != run.launch.data.images_sha256:
            raise InputError(
                f"The {run.settings.dataset} images here are not those that run {run.id} trained on: "
                "the hash differs."
            )
        return splits_of(run.settings, data)

    def open(self, run_id: str) -> RunFolder:
        if ID.fullmatch(run_id):
            for path in (self.runs_path / run_id, EXAMPLES / run_id):
                if os.path.isdir(path):  # noqa: PTH112 - Path's raises in a home that cannot be entered.
                    return RunFolder(path)
        raise InputError(f"There is no run {run_id!r}; `pacviz runs` and the Runs page list them.")

    def owns(self, run: RunFolder) -> bool:
        return not is_example(run) and self._owns(run.id)

    def stop(self, run: RunFolder) -> None:
        self._must_own(run, "stop")
        with self.writing():
            run.request_stop()

    def resume(self, run: RunFolder) -> None:
        """Queue a run that broke off."""
        self.check_resumable(run)
        with self.writing(), run.locked():
            if why_not_resumable(run) is None:  # Or else someone was quicker.
                self.enqueue(run)

    def check_resumable(self, run: RunFolder) -> None:
        self._must_own(run, "resume")
        if reason := why_not_resumable(run):
            raise InputError(f"Run {run.id} cannot be resumed: {reason}.")
        self.splits(run)  # Missing data is refused now, while a stopped run still has its certificate.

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
        may_hold_data = True
        with self.writing():
            deadline = time.monotonic() + _STOP_SECONDS
            with suppress(InputError):
                run.request_stop()
                while run.progress().active and time.monotonic() < deadline:
                    time.sleep(0.1)
                may_hold_data = run.launch.data.sha256 is not None
            discard(run.path)
        self._clear_leftovers()
        if may_hold_data:
            self.shelf.collect()

    def run_ids(self) -> list[str]:
        """The visitor's own, newest first."""
        try:
            return self._run_ids()
        except InputError:
            return []

    def readable_runs(self, most: int | None = None) -> tuple[list[RunFolder], list[str]]:
        """The newest runs, and a line for each folder among them that cannot be opened."""
        try:
            run_ids = self._run_ids()[:most]
        except InputError as error:
            return [], [str(error)]
        runs, faults = [], []
        for run_id in run_ids:
            try:
                run = _unless_changed(self.runs_path / run_id)
                _ = run.settings, run.progress()
                runs.append(run)
            except InputError as error:
                faults.append(str(error))
        return runs, faults

    def _run_ids(self) -> list[str]:
        try:
            names = os.listdir(self.runs_path)  # noqa: PTH208 - A Path for each of many runs is slow.
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"Cannot read {self.runs_path} ({error.strerror}); check PACVIZ_HOME.") from None
        return sorted(filter(self._owns, filter(ID.fullmatch, names)), reverse=True)

    def _owns(self, run_id: str) -> bool:
        try:
            return self.visitor is None or self.visitor == _owner(str(self.runs_path), run_id)
        except InputError:
            return False

    def _clear_leftovers(self) -> None:
        for name in (".", "runs", "data", "priors"):
            clear_leftovers(self.home / name)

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
def _owner(runs_path: str, run_id: str) -> str | None:
    return RunFolder(Path(runs_path, run_id)).local().owner


def _unless_changed(path: Path) -> RunFolder:
    """The same object, which has read its run.json, for as long as that file is the same."""
    try:
        launch = (path / "run.json").stat()
    except OSError:
        return RunFolder(path)
    return _remembered(path, launch.st_mtime_ns, launch.st_size)


@lru_cache(maxsize=1024)
def _remembered(path: Path, *stamp: int) -> RunFolder:
    return RunFolder(path)
