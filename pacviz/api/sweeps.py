"""Training every combination of some settings, and reading the results."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pacviz.api.inputs import keyword_errors, own_data
from pacviz.api.outputs import plotly_figure, results_frame
from pacviz.api.runs import Run
from pacviz.bounds.catalogue import find_theorem
from pacviz.bounds.result import Result
from pacviz.runs.home.sources import without_data
from pacviz.runs.home.store import Store
from pacviz.runs.sweeps import folder, local
from pacviz.runs.sweeps.design import MOST_RUNS, make_design
from pacviz.runs.sweeps.results import Results
from pacviz.util.errors import InputError
from pacviz.util.fields import one_value
from pacviz.util.progress import progress
from pacviz.util.tables import Display
from pacviz.views import captions
from pacviz.views.sweep_text import best_sentence, failures, results_table

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


class Sweep:
    """A stored sweep, as `sweep` returns it. Without a `bound_id`, its methods take its runs' main bound."""

    def __init__(self, stored: folder.Sweep) -> None:
        self._stored = stored

    def __repr__(self) -> str:
        text = "<pacviz.Sweep {sweep}: {model}, {finished} of {size} runs finished, {failed} failed>"
        return text.format(**Results(self._stored).overview())

    def __str__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    @property
    def id(self) -> str:
        return self._stored.id

    def summary(self) -> dict[str, Any]:
        """What `pacviz sweep show --json` prints."""
        return Results(self._stored).summary()

    def table(self, bound_id: str | None = None) -> "pd.DataFrame":
        """A row for each run: the swept settings, its id and its bound. To pick one, use `best`."""
        results, bound_id = self._results(bound_id)
        rows = []
        for cell in results.cells:
            values = results.design.swept_values(cell.settings)
            if "lam" in values:  # As a number, so that it can be sorted and plotted.
                values["lam"] = cell.run and cell.run.plan.lam
            rows.append(
                (values | {"run": cell.run and cell.run.id, "state": cell.state}, cell.bounds.get(bound_id))
            )
        return results_frame(rows)

    def best(self, bound_id: str | None = None) -> tuple[Run, Result]:
        """The run with the smallest certified total, and its bound at δ/R, which pays for picking it."""
        results, bound_id = self._results(bound_id)
        if (found := results.best(bound_id)) is None or found[0].run is None:
            raise InputError(f"No run of this sweep has a certified upper bound {bound_id}, so none is best.")
        return Run(found[0].run), found[1]

    def plot(self, bound_id: str | None = None) -> "Figure":
        """The bound's terms against the swept settings, as the Sweeps page saves them."""
        from pacviz.views.paper import on_paper
        from pacviz.views.sweep import stacked_terms

        return plotly_figure(on_paper(stacked_terms(*self._results(bound_id))))

    def _results(self, bound_id: str | None) -> tuple[Results, str]:
        results = Results(self._stored)
        wanted = results.headline if bound_id is None else bound_id
        return results, find_theorem(wanted, results.theorems.values()).id

    def _display(self) -> Display:
        results, bound_id = self._results(None)
        notes = [*captions.of_sweep(results, bound_id), best_sentence(results, bound_id) or ""]
        table = results_table(results, bound_id)
        return Display(f"Sweep {self.id}, {results.state}", table, [*notes, *failures(results)])


def sweep(model: str, *, data: Any = None, fresh: bool = False, **settings: Any) -> Sweep:
    """Train every combination of the settings, on this machine's cores. A list gives a setting's values.

    `data` and the settings are as in `train`. The same call again resumes the stored sweep, or with
    `fresh` trains it anew. Each run that fails gives a warning.
    """
    store = Store()
    with keyword_errors():
        texts = {name: _text(name, values) for name, values in without_data(settings).items()}
        make_design(model, texts)  # Before a large file is read.
        own = own_data(data, settings)
        design = make_design(model, texts, own.reference if own else None)
        stored = (None if fresh else folder.find_sweep(store, design)) or folder.Sweep.create(
            store, design, own
        )
    with progress(len(design.cells)) as show:
        local.train_here(stored, lambda: show("runs", stored.finished()))
    for line in failures(Results(stored)):
        warnings.warn(line, RuntimeWarning, stacklevel=2)
    return Sweep(stored)


def _text(name: str, values: Any) -> str:
    """As the command line takes them."""
    if values is None:
        return ""
    if isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        return str(one_value(name, values))
    listed = [one_value(name, value) for value, _ in zip(values, range(MOST_RUNS + 1), strict=False)]
    if not listed:
        raise InputError(f"{name} has no values to sweep.")
    return ", ".join(map(str, listed))
