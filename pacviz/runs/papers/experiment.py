"""How an experiment is described, and the document that holds its results."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from pacviz.runs.sweeps.design import Design
from pacviz.runs.sweeps.results import Cell, Results
from pacviz.util.locations import ASSETS
from pacviz.util.tables import Table
from pacviz.util.text import Json


@dataclass(frozen=True)
class Experiment:
    """One experiment of a paper: its sweep, and the functions that report the results."""

    name: str
    title: str
    design: Design
    row: Callable[[int, Cell], Json]  # From a finished run and its place in the design.
    table: Callable[[list[Json]], Table]
    findings: Callable[[list[Json]], list[str]]
    discrepancies: tuple[str, ...]
    bound_id: str  # The bound that it reports first.

    def document(self, results: Results) -> Json:
        """Return the results as `pacviz reproduce --json` prints them, with a row for each finished run."""
        rows = [
            {"label": results.label(cell), **self.row(index, cell), "picture": cell.picture}
            for index, cell in enumerate(results.cells)
            if cell.state == "finished"
        ]
        return {
            "experiment": self.name,
            "title": self.title,
            "state": results.state,
            "settings": self.design.values,
            "versions": results.sweep.launch.versions,
            "findings": self.findings(rows) if len(rows) == len(results.cells) else [],
            "discrepancies": list(self.discrepancies),
            "rows": rows,
        }

    def command(self) -> str:
        """Return the command that trains this experiment."""
        return shlex.join(["pacviz", "reproduce", self.name])

    def shipped(self) -> Json:
        """Load the results that are shipped with pacviz."""
        return dict(json.loads((ASSETS / "papers" / f"{self.name}.json").read_bytes()))
