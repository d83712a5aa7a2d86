"""What a sweep has found so far, and the certificate of its best run.

A *frame* is a run's measurements at one step of training.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pacviz.bounds import certificate
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.lam import resolve_lam
from pacviz.bounds.result import Result
from pacviz.bounds.theorem import Theorem
from pacviz.distances.catalogue import DISTANCES
from pacviz.models.catalogue import Settings
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame, Progress
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.thumbnail import thumbnail
from pacviz.util.errors import InputError
from pacviz.util.text import Json


@dataclass(frozen=True)
class Cell:
    """One run of a sweep, with its latest frame. While the run trains, its `bounds` are estimates."""

    settings: Settings
    run: RunFolder | None = None
    progress: Progress | None = None
    frame: Frame | None = None
    line: bytes = b""  # The frame as it is stored, which is the key of its bounds.

    @property
    def state(self) -> str:
        return self.progress.state if self.progress else "waiting"

    @property
    def picture(self) -> Json | None:
        with suppress(InputError):
            return thumbnail(self.run, self.frame.index) if self.run and self.frame else None
        return None

    @property
    def bounds(self) -> dict[str, Result]:
        return _bounds(self.run.path, self.line) if self.run and self.frame else {}


@lru_cache(maxsize=2048)
def _bounds(path: Path, line: bytes) -> dict[str, Result]:
    run = RunFolder(path)
    return report.results(run, run.parse_frame(line), run.plan.lam, run.settings.delta)


def _cell(settings: Settings, run: RunFolder | None) -> Cell:
    if run is None:
        return Cell(settings)
    try:
        progress = run.progress()
        for line in reversed(run.frame_lines()[-2:]) if progress.state in ("running", "finished") else ():
            # A final frame is no certificate until the run's state says so.
            if not (frame := run.parse_frame(line)).final or progress.state == "finished":
                return Cell(settings, run, progress, frame, line)
    except InputError:  # The run has just been deleted.
        return Cell(settings)
    return Cell(settings, run, progress)


class Results:
    """A snapshot of a sweep's runs and their bounds."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self.design = sweep, sweep.design
        self.cells = [_cell(*pair) for pair in zip(self.design.cells, sweep.runs(), strict=True)]
        self._best: dict[str, tuple[Cell, Result] | None] = {}

    def count(self, *states: str) -> int:
        return sum(cell.state in states for cell in self.cells)

    @cached_property
    def state(self) -> str:
        """`running`, `finished` (even if some runs failed), or `stopped` with runs left to train."""
        if self.count("queued", "running") or self.sweep.on_cluster:
            return "running"
        return "stopped" if self.count("waiting", "stopped") else "finished"

    @cached_property
    def theorems(self) -> dict[str, Theorem]:
        """The theorems that apply to any run of the sweep, or all the model's if there is no run yet."""
        found = {t.id for cell in self.cells if cell.run for t in report.applicable(cell.run)[0]}
        return {t.id: t for t in self.design.kind.final_theorems() if t.id in found or not found}

    @property
    def headline(self) -> str:
        """The id of the bound that is shown unless another is asked for."""
        return report.headline_among(list(self.theorems.values()), self.design.cells[0]).id

    def label(self, cell: Cell, with_seed: bool = True) -> str:
        """Describe a run by the values of the swept settings, such as "λ = n, seed = 1"."""
        values = self.design.swept_values(cell.settings)
        return ", ".join(
            f"{self.design.title(name)} = {f'{value:g}' if isinstance(value, float) else value}"
            for name, value in values.items()
            if (with_seed if name == "seed" else name in self.design.varied)
            and cell.settings.applies(name, dict(cell.settings))
        )

    def number(self, cell: Cell, name: str) -> float:
        """Return the value of a numeric setting in a run. A λ such as "n/2" is worked out."""
        value = getattr(cell.settings, name)
        if name == "lam" and value:
            # A run that is yet to be made has no plan, so another run's plan tells the default n.
            planned = (other.run.plan.n for other in (cell, *self.cells) if other.run)
            return resolve_lam(value, cell.settings.n or next(planned, 1))
        return float(value or 0)

    @cached_property
    def ordered(self) -> list[Cell]:
        """The runs in the order of their settings' values, and then of their seeds.

        The values of a setting that is no number stay in the order in which they were typed.
        """

        def place(cell: Cell, name: str) -> float:
            if self.design.is_numeric(name):
                return self.number(cell, name)
            return typed[name].index(getattr(cell.settings, name))

        names = self.design.varied
        typed = {name: [*dict.fromkeys(getattr(c.settings, name) for c in self.cells)] for name in names}
        names = sorted(names, key=self.design.is_numeric)  # Runs of one kind stand together.
        return sorted(self.cells, key=lambda cell: [place(cell, name) for name in (*names, "seed")])

    def best(self, bound_id: str) -> tuple[Cell, Result] | None:
        """Return the run with the smallest certified bound, and its bound with δ divided among all the runs.

        Dividing δ keeps the bound valid although the run was picked for its result. If the runs have
        different values of δ, the smallest is used for all of them. No run is picked by a lower bound, since
        a lower bound cannot show that a model is good, and none among runs that measure different distances.
        """
        if bound_id not in self._best:
            has_none = THEOREMS[bound_id].side == "lower" or self.why_incomparable(bound_id)
            self._best[bound_id] = None if has_none else self._smallest(bound_id)
        return self._best[bound_id]

    def why_incomparable(self, bound_id: str) -> str | None:
        """Return a sentence that says that the runs bound different distances, or None if they bound one."""
        frames = [cell.frame for cell in self.cells if cell.frame and cell.frame.final]
        for distance in (each for each in DISTANCES.values() if each.upper.id == bound_id):
            for name in distance.defined_by:
                values: list[Any] = [frame.measured[name] for frame in frames if name in frame.measured]
                if not all(math.isclose(value, values[0]) for value in values):
                    return (
                        f"No run is best by {distance.in_a_sentence}: the fit rows define it, and these runs "
                        "have different ones, so they measure different distances."
                    )
        return None

    def _smallest(self, bound_id: str) -> tuple[Cell, Result] | None:
        delta = min(settings.delta for settings in self.design.cells)
        paid = []
        for cell in self.cells:
            own = cell.bounds.get(bound_id)
            if cell.run and cell.frame and own and own.status == "certified":
                evidence = report.evidence(cell.run, cell.frame, as_best=True)
                result = certificate.result(THEOREMS[bound_id], evidence, cell.run.plan.lam, delta)
                paid.append((cell, result))
        return min(paid, key=lambda pair: (pair[1].total, pair[0].settings.delta), default=None)

    def summary(self) -> Json:
        """Return the results as `pacviz sweep --json` prints them."""
        best = {bound_id: found for bound_id in self.theorems if (found := self.best(bound_id))}
        return self.overview() | {
            "runs": [
                self._entry(cell) | {"bounds": {k: r.to_dict() for k, r in cell.bounds.items()}}
                for cell in self.cells
            ],
            "best": {
                bound_id: self._entry(cell) | result.to_dict() for bound_id, (cell, result) in best.items()
            },
        }

    def overview(self) -> Json:
        return {
            "sweep": self.sweep.id,
            "state": self.state,
            "model": self.design.model,
            "swept": self.design.swept,
            "size": len(self.cells),
            "finished": self.count("finished"),
            "failed": self.count("failed"),
        }

    def _entry(self, cell: Cell) -> Json:
        error = {"error": cell.progress.error} if cell.progress and cell.progress.error else {}
        return {
            "run": cell.run and cell.run.id,
            "state": cell.state,
            "settings": cell.settings.model_dump(),
            **error,
        }
