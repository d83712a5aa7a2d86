"""What the Runs page knows of each run. A folder is read again only when it has changed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from pacviz.bounds.result import round_up
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import Origin, origin
from pacviz.runs.disk.record import Progress
from pacviz.runs.home.labels import run_title
from pacviz.runs.home.listing import examples, is_example
from pacviz.runs.home.store import Store
from pacviz.util.errors import DivergedError, InputError


@dataclass(frozen=True)
class RunEntry:
    """One run in the list on the Runs page."""

    run: RunFolder
    progress: Progress
    title: str
    origin: Origin | None
    name: str | None  # The name that the owner gave the run. Show it to the owner only.

    @cached_property
    def facts(self) -> str:
        """A line with the run's date, seed, state and origin."""
        launch = self.run.launch
        when = "example" if is_example(self.run) else f"{launch.created.astimezone():%d %b %H:%M}"
        parts = [
            when,
            f"seed {self.run.settings.seed}",
            self.progress.state,
            self.origin.text if self.origin else None,
            "from a sweep" if launch.sweep else None,
        ]
        return " · ".join(filter(None, parts))

    @cached_property
    def headline(self) -> str | None:
        """The main bound in a few words, such as "vae-4.3 ≤ 1.2", or None if there is no certificate."""
        run = self.run
        with suppress(InputError, DivergedError, LookupError):
            if frame := report.certified_frame(self.progress, run.frames()):
                results = report.results(run, frame, run.plan.lam, run.settings.delta)
                result = results[report.headline(run).id]
                total = round_up(result.total)
                vacuous = ", vacuous" if result.vacuous else ""
                return {
                    "certified": f"{result.id} ≤ {total}{vacuous}",
                    "estimate": f"{result.id} ≈ {total}, estimate{vacuous}",
                    "invalid": f"{result.id} is invalid",
                }[result.status]
        return None

    def matches(self, words: list[str]) -> bool:
        """Return whether every search word occurs in the run's name, title, facts or id."""
        text = f"{self.name or ''} {self.title} {self.facts} {self.run.id}".casefold()
        return all(word in text for word in words)


def entry_of(run: RunFolder) -> RunEntry:
    """Return a run's entry, from the cache unless the run's folder has changed."""
    try:
        changed = run.path.stat().st_mtime_ns
    except OSError:
        raise InputError(f"Run {run.id} has been deleted.") from None
    entry = _read(run.path, changed)
    # Do not trust the cache for a running run: if its worker dies, no file changes.
    return _read.__wrapped__(run.path, changed) if entry.progress.state == "running" else entry


def all_entries(store: Store) -> tuple[list[RunEntry], dict[str, str]]:
    """Return the visitor's runs, newest first, then the examples; and a message for each damaged run."""
    entries, damaged = [], {}
    for run in [*(RunFolder(store.runs_path / run_id) for run_id in store.run_ids()), *examples()]:
        try:
            entries.append(entry_of(run))
        except InputError as error:
            damaged[run.id] = str(error)
    return entries, damaged


@lru_cache(maxsize=8192)
def _read(path: Path, changed: int) -> RunEntry:
    """Read a run's entry. `changed` is the folder's time of change, and serves as the cache's key."""
    run = RunFolder(path)
    return RunEntry(run, run.progress(), run_title(run), origin(run), Store(path.parents[1]).name(run))
