"""Creating and changing a home's runs. Pages and commands reach runs through a `Store`.

A *recipe* is a run's settings with every default filled in. A *home* is the folder that holds all runs and
their data.
"""

import errno
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from pacviz.data.named.datasets import DATASETS
from pacviz.data.splits import Splits
from pacviz.models.catalogue import Settings
from pacviz.models.plan import make_plan
from pacviz.models.recipe import Recipe, make_recipe
from pacviz.runs.disk.files import clear_leftovers, discard, retry_if_locked, scratch_beside
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Local, Membership
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.listing import Listing, is_example, new_id, note_resumed
from pacviz.runs.home.room import disk_usage, most_bytes, yet_to_write
from pacviz.runs.home.sources import packaged, reference_of, splits_of
from pacviz.runs.home.user_data import UserData, UserDataStore
from pacviz.runs.training.kept_priors import trim_priors
from pacviz.runs.training.resume import why_not_resumable
from pacviz.util.errors import InputError
from pacviz.util.text import printable

_LONGEST_NAME = 80
_STOP_SECONDS = 30
_admitting = threading.RLock()


class Store(Listing):
    """The runs of a home, which one user may create and change.

    A classroom's visitor changes only their own runs, and creates new ones within the `limits`.
    """

    def __init__(
        self, home: Path | None = None, visitor: str | None = None, limits: Limits | None = None
    ) -> None:
        super().__init__(home, visitor)
        self.limits = limits
        self.data = UserDataStore(self.home, visitor)

    def create(
        self,
        settings: Settings | Recipe,
        data: UserData | None = None,
        picked_from: tuple[float, ...] = (),
        sweep: Membership | None = None,
    ) -> RunFolder:
        """Create a run's folder without queueing the run. Bad data is refused before anything is written.

        If `settings` is not yet a recipe, the current defaults are filled in. If λ was picked by looking at
        another run's bounds, `picked_from` is the list of λ values that it was picked from.
        """
        data, splits, recipe = self.check(settings, data)
        reference, plan = reference_of(recipe.settings, data), make_plan(recipe, splits, picked_from)
        with self.new_folder(recipe.model, most_bytes(recipe, splits.space.dimension)) as path:
            RunFolder.create(path, recipe, splits, reference, plan, sweep)
            if data:
                self.data.keep(data)
        return RunFolder(self.runs_path / path.name)

    def check(
        self, wanted: Settings | Recipe, data: UserData | None
    ) -> tuple[UserData | None, Splits, Recipe]:
        """Check a run's settings and data, and return its data, splits and recipe. Nothing is written."""
        recipe, settings = (wanted, wanted.settings) if isinstance(wanted, Recipe) else (None, wanted)
        if (settings.dataset is None) == (data is None):
            raise InputError(f"Give either a dataset ({', '.join(DATASETS)}) or data of your own.")
        if self.limits and recipe:  # Refuse a huge recipe before its rows are drawn.
            self.limits.check_size(recipe)
        data = data or packaged(settings)
        splits = splits_of(recipe or settings, data)
        recipe = recipe or make_recipe(settings, splits)
        if self.limits:
            self.limits.check_size(recipe)
        return data, splits, recipe

    @contextmanager
    def new_folder(self, model: str, more_bytes: int) -> Iterator[Path]:
        """Yield a hidden folder in which to write a new run, if the limits leave room for the run.

        When the `with` block ends, the folder is moved to its place beside the other runs.
        """
        path = self.runs_path / new_id(model)
        with _admitting, self.writing(), scratch_beside(path) as scratch:
            self._clear_leftovers()
            self.check_room(1, more_bytes)
            (staged := scratch / path.name).mkdir(parents=True)
            RunFolder(staged).set_local(Local(owner=self.visitor))
            yield staged
            retry_if_locked(staged.rename, path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turn a failed write within the block into an `InputError` that names the home."""
        try:
            yield
        except OSError as error:
            remedy = "; free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
            raise InputError(
                f"Cannot write to {self.home} ({error.strerror}){remedy}.",
                in_a_terminal="To use another folder, set PACVIZ_HOME.",
            ) from None

    def check_writable(self) -> None:
        """Refuse a home that cannot be written to. A missing home is created."""
        with self.writing():
            self.home.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.home).close()

    def check_room(self, runs: int, more_bytes: int) -> None:
        """Refuse to add `runs` runs and `more_bytes` bytes if that would exceed the classroom's limits.

        If disk space is short, the cached weights of trained priors are deleted first.
        """
        if (limits := self.limits) is None:
            return
        if runs:
            limits.check_count(len(self.run_ids()), runs)
        if (free := limits.free_bytes(self.home)) < more_bytes:
            self._clear_leftovers()
            self.data.collect()
            if (free := limits.free_bytes(self.home)) < more_bytes:
                own = sum(disk_usage(self.home, set(self.run_ids()))) + self.data.own_bytes()
                raise limits.no_room(self.home, more_bytes, own)
        trim_priors(self.home / "priors", free - more_bytes)

    def submit(
        self,
        settings: Settings | Recipe,
        data: UserData | None = None,
        picked_from: tuple[float, ...] = (),
        sweep: Membership | None = None,
    ) -> RunFolder:
        """Create a run and queue it."""
        self.enqueue(run := self.create(settings, data, picked_from, sweep))
        return run

    def enqueue(self, run: RunFolder) -> None:
        """Queue a new run, or an interrupted run whose lock the caller holds."""
        with self.writing():
            resumed = run.has_state
            run.stop_marker.unlink(missing_ok=True)
            run.set_state("queued")
            if resumed:
                note_resumed(self.home)

    def retrain(self, run: RunFolder, lam: float, delta: float, *, as_best: bool = False) -> RunFolder:
        """Queue a copy of the run with another λ, taken from the run's planned list of λ values.

        The user picked that λ by looking at the bounds. To stay valid, the new run divides δ among all the
        values in the list. Pass `as_best` if the run was picked as the best of its sweep, so that δ is
        divided among the sweep's runs too.
        """
        if lam not in run.plan.lam_grid:
            raise InputError(f"λ = {lam} is not on run {run.id}'s grid of λ values; choose one that is.")
        recipe = run.recipe.changed(lam=f"{lam!r}".removesuffix(".0"), delta=delta)
        data = None if run.settings.dataset else self.user_data(run)
        return self.submit(recipe, data, run.plan.lam_grid, run.launch.sweep if as_best else None)

    def user_data(self, run: RunFolder) -> UserData | None:
        """Return the table or drawing that a run trained on, or None. Only its owner may read an upload."""
        if run.settings.dataset is None and not self.owns(run):
            raise InputError(f"The data of run {run.id} is private to the visitor who loaded it.")
        return packaged(run.settings) if is_example(run) else self.data.data_of(run)

    def splits(self, run: RunFolder) -> Splits:
        """Rebuild the splits that a run trained on."""
        data = self.user_data(run)
        if reference_of(run.settings, data).images_sha256 != run.launch.data.images_sha256:
            raise InputError(
                f"The {run.settings.dataset} images here are not those that run {run.id} trained on: "
                "the hash differs. Use the same image files as the run did."
            )
        return splits_of(run.recipe, data)

    def stop(self, run: RunFolder) -> None:
        self._must_own(run, "stop")
        with self.writing():
            run.request_stop()

    def resume(self, run: RunFolder) -> None:
        """Queue a stopped or failed run again."""
        self.check_resumable(run)
        with _admitting, self.writing(), run.locked():
            if why_not_resumable(run) is None:  # Another process may have resumed it meanwhile.
                self.check_room(0, yet_to_write(run))
                self.enqueue(run)

    def check_resumable(self, run: RunFolder) -> None:
        self._must_own(run, "resume")
        if reason := why_not_resumable(run):
            raise InputError(f"Run {run.id} cannot be resumed: {reason}.")
        self.splits(run)  # Missing data is refused now, while a stopped run still has its certificate.

    def rename(self, run: RunFolder, name: str) -> None:
        """Give a run a name, or remove its name if `name` is empty."""
        self._must_own(run, "name")
        if len(name := printable(" ".join(name.split()))) > _LONGEST_NAME:
            raise InputError(f"A run's name can have at most {_LONGEST_NAME} characters, not {len(name)}.")
        with self.writing():
            run.set_local(Local(owner=run.local().owner, name=name or None))

    def delete(self, run: RunFolder) -> None:
        """Delete a run, even a damaged one. An active run is stopped first."""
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
            self.data.collect()

    def _clear_leftovers(self) -> None:
        for name in (".", "runs", "data", "priors"):
            clear_leftovers(self.home / name)

    def _must_own(self, run: RunFolder, verb: str) -> None:
        if not self.owns(run):
            whose = "an example" if is_example(run) else "another visitor's"
            raise InputError(f"You cannot {verb} run {run.id}: it is {whose}.")
