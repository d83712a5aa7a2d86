"""A sweep's folder, which holds its design and names the run for each cell, or combination of settings.

A *recipe* is a run's settings with every default filled in.
"""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from pacviz.data.splits import Splits
from pacviz.models.catalogue import Settings
from pacviz.models.recipe import Recipe, make_recipe
from pacviz.runs.disk import migration
from pacviz.runs.disk.files import releasing, retry_if_locked, try_lock, write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import FORMAT, Local, Membership, Versioned, Written, library_versions
from pacviz.runs.home.listing import ID, new_id
from pacviz.runs.home.room import bytes_under, most_bytes
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.runs.sweeps.design import Design, combinations
from pacviz.runs.training.resume import why_not_resumable
from pacviz.util.errors import InputError
from pacviz.util.locations import ASSETS

EXAMPLE_SWEEPS = ASSETS / "sweeps"
_RECIPES = TypeAdapter(list[Recipe])


class SweepLaunch(Written, frozen=True):
    """The content of sweep.json, which is written once, when the sweep is created."""

    design: Design


class Sweep:
    """A stored sweep. Anyone who knows its id may watch it, and only its owner may change it."""

    def __init__(self, store: Store, path: Path) -> None:
        self.store, self.path, self.id = store, path, path.name

    @staticmethod
    def create(store: Store, design: Design, data: UserData | None = None) -> "Sweep":
        """Create a sweep with no runs yet.

        Settings or data that any of its runs would refuse are refused now.
        """
        recipes = _recipes(store, design, data, make_recipe)
        _check_room(store, recipes, data)
        path = store.home / "sweeps" / new_id("sweep")
        launch = SweepLaunch.now(design=design)
        with store.writing():
            (path / "cells").mkdir(parents=True)
            write_atomically(path / "local.json", Local(owner=store.visitor).model_dump_json())
            write_atomically(path / "recipes.json", _RECIPES.dump_json(recipes))
            write_atomically(path / "sweep.json", launch.model_dump_json(indent=1))
            if data:
                store.data.keep(data)
        return Sweep(store, path)

    @staticmethod
    def with_id(store: Store, sweep_id: str) -> "Sweep | None":
        """Return the stored or example sweep with this id, or None."""
        for folder in (store.home / "sweeps", EXAMPLE_SWEEPS):
            if ID.fullmatch(sweep_id) and (folder / sweep_id).is_dir():
                sweep = Sweep(store, folder / sweep_id)
                _ = sweep.design
                return sweep
        return None

    @staticmethod
    def open(store: Store, sweep_id: str) -> "Sweep":
        if sweep := Sweep.with_id(store, sweep_id):
            return sweep
        raise InputError(
            f"There is no sweep {sweep_id!r}; the Sweeps page lists them.",
            in_a_terminal="So does `pacviz sweep list`.",
        )

    @cached_property
    def launch(self) -> SweepLaunch:
        try:
            document = json.loads((self.path / "sweep.json").read_bytes())
            if (stored := Versioned.model_validate(document).format) == 1:
                model, values = document["design"]["model"], document["design"]["values"]
                cells = [migration.with_defaults(model, cell) for cell in combinations(model, values)]
                document["design"]["cells"] = cells
            if stored <= FORMAT:
                return SweepLaunch.model_validate(document)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            wrapped = error.errors()[0].get("ctx", {}) if isinstance(error, ValidationError) else {}
            if isinstance(cause := wrapped.get("error", error), InputError):
                raise InputError(f"Sweep {self.id} is damaged, or needs a newer pacviz. {cause}") from None
            raise InputError(f"Sweep {self.id} is damaged: its sweep.json cannot be read.") from None
        raise InputError(
            f"Sweep {self.id} was saved in the newer format {stored}; upgrade pacviz to open it."
        )

    @property
    def design(self) -> Design:
        return self.launch.design

    @cached_property
    def recipes(self) -> list[Recipe]:
        """The recipe of each cell, with the defaults that held when the sweep was created."""
        if self.launch.format == 1:
            return _recipes(self.store, self.design, self.data(), migration.sweep_recipe)
        with suppress(OSError, ValueError):
            recipes = _RECIPES.validate_json((self.path / "recipes.json").read_bytes())
            if len(recipes) == len(self.design.cells):
                return recipes
        raise InputError(f"Sweep {self.id} is damaged: its recipes.json cannot be read.")

    @property
    def is_own(self) -> bool:
        with suppress(OSError, ValueError):
            owner = Local.model_validate_json((self.path / "local.json").read_bytes()).owner
            return self.store.visitor in (None, owner)
        return False

    def data(self) -> UserData | None:
        return self.store.data.load(self.design.data) if self.design.data else None

    def membership(self, index: int) -> Membership:
        return Membership(id=self.id, index=index, size=len(self.design.cells))

    def run(self, index: int) -> RunFolder | None:
        """Return the run of a cell, or None if that run has not been made, was deleted or is damaged."""
        with suppress(OSError, ValueError):
            run = self.store.open((self.path / "cells" / f"{index:04}").read_text())
            _ = run.launch, run.progress(), run.frames(-2)
            return run
        return None

    def runs(self) -> list[RunFolder | None]:
        return [self.run(index) for index in range(len(self.design.cells))]

    def finished(self) -> int:
        return sum(bool(run and run.progress().state == "finished") for run in self.runs())

    def assign(self, index: int, run: RunFolder) -> None:
        """Record which run stands for a cell."""
        with self.store.writing():
            write_atomically(self.path / "cells" / f"{index:04}", run.id)

    @contextmanager
    def resuming(self, in_place: bool = False) -> Iterator[list[int]]:
        """Lock the sweep, and yield the indices of the cells that still have to be trained.

        The stopped or failed runs of those cells are deleted, except runs that the user has named. If there
        is no room for the new runs, an error is raised and nothing is deleted. If `in_place` is true, a run
        that has a checkpoint is queued to continue from it, and its cell is not yielded.
        """
        self._must_own("resume")
        with self.store.writing():
            lock = try_lock(self.path / "lock", seconds=1)  # A page may be testing the lock just now.
        if lock is None:
            raise InputError(f"Another command is working on sweep {self.id}; let it finish, or end it.")
        with releasing(lock):
            runs = dict(enumerate(self.runs()))
            for run in filter(None, runs.values()):
                if in_place and run.checkpoint_path.exists() and not why_not_resumable(run):
                    self.store.resume(run)
            missing = [
                at for at, run in runs.items() if not run or run.progress().state in ("stopped", "failed")
            ]
            replaced = [run for run in map(runs.get, missing) if run and not self.store.name(run)]
            if missing:  # Nothing is removed that cannot be made again.
                recipes = [self.recipes[at] for at in missing]
                _check_room(self.store, recipes, self.data() if self.store.limits else None, replaced)
            for run in replaced:
                self.store.delete(run)
            yield missing

    @property
    def on_cluster(self) -> bool:
        """Whether a command is training this sweep on a cluster and so holds the sweep's lock."""
        with suppress(OSError):
            if (self.path / "lock").exists():
                if (lock := try_lock(self.path / "lock")) is None:
                    return True
                lock.release()
        return False

    def stop(self) -> None:
        self._must_own("stop")
        for run in reversed(self.runs()):  # Last first, or each run would start when the one before stops.
            if run:
                self.store.stop(run)

    def delete(self) -> None:
        """Delete the sweep and its runs, except the runs that were given a name."""
        if self.on_cluster:
            raise InputError(f"A command is training sweep {self.id} on a cluster; end that command first.")
        self.stop()
        for run in filter(None, self.runs()):
            if not self.store.name(run):
                self.store.delete(run)
        with self.store.writing():
            retry_if_locked(shutil.rmtree, self.path)
        self.store.data.collect()

    def _must_own(self, verb: str) -> None:
        if not self.is_own:
            raise InputError(f"You cannot {verb} sweep {self.id}: it is not yours.")


def _recipes(
    store: Store, design: Design, data: UserData | None, resolve: Callable[[Settings, Splits], Recipe]
) -> list[Recipe]:
    """Return the recipe of each cell.

    A recipe needs the sizes of the data splits. Splitting is slow, so it is done once for all cells whose
    splits have the same sizes.
    """
    recipes: dict[Settings, Recipe] = {}
    for _, group in groupby(sorted(design.cells, key=_sizes), _sizes):
        cells = list(group)
        splits = store.check(cells[0], data)[1]
        recipes |= {cell: resolve(cell, splits) for cell in cells}
    if store.limits:
        for recipe in recipes.values():
            store.limits.check_size(recipe)
    return [recipes[cell] for cell in design.cells]


def _check_room(
    store: Store, recipes: list[Recipe], data: UserData | None, replaced: Sequence[RunFolder] = ()
) -> None:
    if store.limits:
        alike = {_sizes(recipe.settings): recipe for recipe in recipes}
        dimensions = {sizes: store.check(one, data)[1].space.dimension for sizes, one in alike.items()}
        needed = sum(most_bytes(recipe, dimensions[_sizes(recipe.settings)]) for recipe in recipes)
        freed = sum(bytes_under(run.path) for run in replaced)
        store.check_room(len(recipes) - len(replaced), needed - freed)


def _sizes(cell: Settings) -> str:
    """Return a key that is equal for cells whose splits have the same sizes."""
    return repr([cell.dataset, cell.ambient_dim, cell.image_side, cell.n, cell.fit_rows])


def own_sweeps(store: Store) -> list[Sweep]:
    """Return this user's readable sweeps, newest first."""
    sweeps = []
    for path in sorted(store.home.glob("sweeps/*"), reverse=True):
        with suppress(InputError):
            if Sweep(store, path).is_own:
                sweeps.append(Sweep.open(store, path.name))
    return sweeps


def example_sweeps(store: Store) -> list[Sweep]:
    """Return the sweeps that ship with pacviz."""
    return [Sweep(store, path.parent) for path in sorted(EXAMPLE_SWEEPS.glob("*/sweep.json"))]


def sweep_with(store: Store, run: RunFolder) -> Sweep | None:
    """Return the stored sweep that this run belongs to, or None.

    A retrained copy of a sweep's run belongs to none.
    """
    with suppress(InputError):
        if member := run.launch.sweep:
            sweep = Sweep.open(store, member.id)
            return sweep if (own := sweep.run(member.index)) and own.id == run.id else None
    return None


def find_sweep(store: Store, design: Design) -> Sweep | None:
    """Return this user's latest sweep that gives the same numbers as `design`, or None."""
    versions = library_versions()
    same = (s for s in own_sweeps(store) if s.launch.versions == versions and s.design.same_as(design))
    return next(same, None)
