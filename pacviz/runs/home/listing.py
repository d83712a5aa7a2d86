"""Finding a home's runs and the example runs. Few files are read, so that this stays fast with many runs.

A *home* is the folder that holds all runs and their data.
"""

import os
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path

from pacviz.runs.disk.files import write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.errors import InputError
from pacviz.util.locations import EXAMPLES, VARIANTS, default_home

ID = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")


class Listing:
    """The runs of a home, as one user sees them.

    A classroom's `visitor` lists and owns only their own runs, but can open any run whose id they know.
    Without a visitor, the user of this machine owns every run.
    """

    def __init__(self, home: Path | None = None, visitor: str | None = None) -> None:
        self.home = home.absolute() if home else default_home()
        self.visitor = visitor
        self.runs_path = self.home / "runs"

    def open(self, run_id: str) -> RunFolder:
        if ID.fullmatch(run_id):
            for path in (self.runs_path / run_id, example_path(run_id)):
                if os.path.isdir(path):  # noqa: PTH112 - Path's raises in a home that cannot be entered.
                    return RunFolder(path)
        raise InputError(
            f"There is no run {run_id!r}; the Runs page lists them.", in_a_terminal="So does `pacviz runs`."
        )

    def owns(self, run: RunFolder) -> bool:
        return not is_example(run) and self._owns(run.id)

    def name(self, run: RunFolder) -> str | None:
        """Return the name that was given to a run, or None. Only the run's owner sees the name."""
        with suppress(InputError):
            return run.local().name if self.owns(run) else None
        return None

    def run_ids(self) -> list[str]:
        """Return the ids of this user's runs, newest first."""
        try:
            return self._run_ids()
        except InputError:
            return []

    def readable_runs(
        self, most: int | None = None, with_advice: bool = False
    ) -> tuple[list[RunFolder], list[str]]:
        """Return the newest runs, and an error message for each of them that cannot be opened.

        `with_advice` adds advice for a terminal to the messages.
        """
        try:
            run_ids = self._run_ids()[:most]
        except InputError as error:
            return [], [f"{error} {error.in_a_terminal}" if with_advice else str(error)]
        runs, faults = [], []
        for run_id in run_ids:
            try:
                run = _cached_folder(self.runs_path / run_id)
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
            raise InputError(
                f"Cannot read {self.runs_path} ({error.strerror}).", in_a_terminal="Check PACVIZ_HOME."
            ) from None
        return sorted(filter(self._owns, filter(ID.fullmatch, names)), reverse=True)

    def _owns(self, run_id: str) -> bool:
        try:
            return self.visitor is None or self.visitor == _owner(str(self.runs_path), run_id)
        except InputError:
            return False


def new_id(kind: str) -> str:
    """Make an id that sorts by the time of its creation.

    Its last characters are random so that it cannot be guessed, since anyone who knows an id can view the
    run.
    """
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{kind}-{secrets.token_hex(6)}"


@cache
def examples() -> tuple[RunFolder, ...]:
    """Return the example runs that menus list."""
    return tuple(RunFolder(path.parent) for path in sorted(EXAMPLES.glob("*/run.json")))


@cache
def variants() -> tuple[RunFolder, ...]:
    """Return the example runs that no menu lists, since they only vary a setting of another."""
    return tuple(RunFolder(path.parent) for path in sorted(VARIANTS.glob("*/run.json")))


def example_path(run_id: str) -> Path:
    """Return the folder that an example run with this id has. It may not exist."""
    return (EXAMPLES if (EXAMPLES / run_id / "run.json").is_file() else VARIANTS) / run_id


def is_example(run: RunFolder) -> bool:
    return run.path.parent in (EXAMPLES, VARIANTS)


@lru_cache(maxsize=100_000)
def _owner(runs_path: str, run_id: str) -> str | None:
    return RunFolder(Path(runs_path, run_id)).local().owner


def _cached_folder(path: Path) -> RunFolder:
    """Return a cached `RunFolder`, which need not parse run.json again, unless that file has changed."""
    try:
        launch = (path / "run.json").stat()
    except OSError:
        return RunFolder(path)
    return _remembered(path, launch.st_mtime_ns, launch.st_size)


@lru_cache(maxsize=1024)
def _remembered(path: Path, *stamp: int) -> RunFolder:
    return RunFolder(path)


class EndedRuns:
    """The ids of the runs that have ended. The queue skips these runs, so it stays fast when there are many.

    Finished runs are listed in a file that all processes share. If that file is lost, each run's state is
    simply read again. Stopped and failed runs can be resumed, so they are remembered only in memory, and are
    forgotten whenever any run is resumed.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._ids: set[str] = set()
        self._last_resumed: set[str] | None = None

    def ids(self) -> set[str]:
        if (mark := self._read_words("resumed")) != self._last_resumed:
            self._ids, self._last_resumed = self._read_words("finished"), mark
        return self._ids

    def note(self, states: dict[str, str]) -> None:
        """Remember runs that have ended, given as {id: state}."""
        self._ids.update(states)
        finished = {run_id for run_id, state in states.items() if state == "finished"}
        if finished and not finished <= (known := self._read_words("finished")):
            with suppress(OSError):
                write_atomically(self._home / "finished", "\n".join(sorted(known | finished)))

    def _read_words(self, name: str) -> set[str]:
        with suppress(OSError, ValueError):
            return set((self._home / name).read_text().split())
        return set()


def note_resumed(home: Path) -> None:
    """Tell every queue that a run which had ended may be active again."""
    write_atomically(home / "resumed", secrets.token_hex(8))
