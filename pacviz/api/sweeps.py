"""The Python API for a sweep: training every combination of some settings, and reading the results."""

import math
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
from pacviz.views.sweep_text import failures, results_table, sweep_caption

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


class Sweep:
    """A stored sweep: one run for each combination of some settings.

    Get a `Sweep` from `sweep`. Printing a sweep shows its table of results.

    Parameters
    ----------
    stored : pacviz.runs.sweeps.folder.Sweep
        The sweep's folder on disk. The function `sweep` passes this argument for you.

    Examples
    --------
    >>> import pacviz
    >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
    >>> len(sweep.table())
    2
    """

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
        """The sweep's id, which `pacviz sweep show` and `pacviz sweep resume` take.

        Returns
        -------
        str
            The id, which is also the name of the sweep's folder.

        Examples
        --------
        >>> import pacviz
        >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
        >>> sweep.id == sweep.summary()["sweep"]
        True
        """
        return self._stored.id

    def summary(self) -> dict[str, Any]:
        """Return the sweep's state and results as plain Python values.

        Returns
        -------
        dict
            The document that `pacviz sweep show --json` prints. Its keys include "runs", with each run's
            bounds, and "best", with the best run for each bound.

        Examples
        --------
        >>> import pacviz
        >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
        >>> sweep.summary()["finished"]
        2
        """
        return Results(self._stored).summary()

    def table(self, bound_id: str | None = None) -> "pd.DataFrame":
        """Tabulate one bound for every run of the sweep.

        Each row's bound holds for that run alone. To pick a run by its bound, use `best`, which accounts for
        the choice.

        Parameters
        ----------
        bound_id : str, optional
            The bound's id, such as "vae-4.3". The default is the main bound of the sweep's runs.

        Returns
        -------
        pandas.DataFrame
            One row for each run: the swept settings, the run's id and state, and the bound's total, status
            and terms. The last column, "total_as_best", has the best run's total at δ/R, and NaN in the
            other rows.

        Examples
        --------
        >>> import pacviz
        >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
        >>> sweep.table("vae-4.3")["lam"].tolist()
        [200.0, 400.0]
        """
        results, bound_id = self._results(bound_id)
        rows = []
        for cell in results.cells:
            values = results.design.swept_values(cell.settings)
            if "lam" in values:  # Give λ as a number, so that the column can be sorted and plotted.
                values["lam"] = cell.run and cell.run.plan.lam
            rows.append(
                (values | {"run": cell.run and cell.run.id, "state": cell.state}, cell.bounds.get(bound_id))
            )
        best = results.best(bound_id)
        as_best = [best[1].total if best and cell is best[0] else math.nan for cell in results.cells]
        return results_frame(rows).assign(total_as_best=as_best)

    def best(self, bound_id: str | None = None) -> tuple[Run, Result]:
        """Find the run with the smallest certified bound.

        The bound is computed at δ/R, where R is the number of runs in the sweep, so that it still holds
        although the run was picked for its result.

        Parameters
        ----------
        bound_id : str, optional
            The bound's id, such as "vae-4.3". The default is the main bound of the sweep's runs.

        Returns
        -------
        run : Run
            The best run.
        result : Result
            The best run's bound at δ/R.

        Raises
        ------
        InputError
            If no run has this bound as a certified upper bound, or the runs measure different distances.

        Examples
        --------
        >>> import pacviz
        >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
        >>> run, result = sweep.best("vae-4.3")
        >>> result.total > run.bound("vae-4.3").total
        True
        """
        results, bound_id = self._results(bound_id)
        if why := results.why_incomparable(bound_id):
            raise InputError(why)
        if (found := results.best(bound_id)) is None or found[0].run is None:
            raise InputError(f"No run of this sweep has a certified upper bound {bound_id}, so none is best.")
        return Run(found[0].run), found[1]

    def plot(self, bound_id: str | None = None) -> "Figure":
        """Draw a bound's terms against the swept settings, as the figure that the Sweeps page saves.

        One numeric setting gives curves, and any other sweep gives bars. A star marks the best run, at its
        certified bound at δ/R.

        Parameters
        ----------
        bound_id : str, optional
            The bound's id, such as "vae-4.3". The default is the main bound of the sweep's runs.

        Returns
        -------
        plotly.graph_objects.Figure
            The figure. Display it with `figure.show()`, or save it with `figure.write_html(path)`.

        Examples
        --------
        >>> import pacviz
        >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
        >>> type(sweep.plot("vae-4.3")).__name__
        'Figure'
        """
        from pacviz.views.paper import on_paper
        from pacviz.views.sweep import charts

        main, *_ = charts(*self._results(bound_id)).values()
        return plotly_figure(on_paper(main))

    def _results(self, bound_id: str | None) -> tuple[Results, str]:
        """Return the sweep's results and the checked id of the bound, by default the main bound."""
        results = Results(self._stored)
        wanted = results.headline if bound_id is None else bound_id
        return results, find_theorem(wanted, results.theorems.values()).id

    def _display(self) -> Display:
        results, bound_id = self._results(None)
        notes = sweep_caption(results, bound_id)
        table = results_table(results, bound_id)
        return Display(f"Sweep {self.id}, {results.state}", table, [*notes, *failures(results)])


def sweep(model: str, *, data: Any = None, fresh: bool = False, **settings: Any) -> Sweep:
    """Train one run for every combination of the settings, on this machine's cores.

    Calling `sweep` again with the same arguments resumes the stored sweep, and trains only the runs that have
    not finished.

    Parameters
    ----------
    model : {"vae", "wgan", "ebgan"}
        The kind of model.
    data : DataFrame, array, tensor or path, optional
        Your own data, as in `train`. Give either `data` or the setting `dataset`.
    fresh : bool, default False
        Whether to train a new sweep even if the same sweep is already stored.
    **settings
        The settings of `train`. Give a list to sweep over a setting, as in `sigma0=[1e-3, 1e-2]`. The
        options that prepare `data`, such as `columns`, are not swept. `pacviz sweep MODEL --help` lists
        all the settings.

    Returns
    -------
    Sweep
        The stored sweep. Each run that fails gives a `RuntimeWarning`.

    Raises
    ------
    InputError
        If the model, a setting or the data cannot be used, or if there are too many combinations.

    Examples
    --------
    >>> import pacviz
    >>> sweep = pacviz.sweep("vae", dataset="circle", n=200, steps=5, lam=["n", "2*n"])
    >>> sweep.table()["state"].tolist()
    ['finished', 'finished']
    """
    store = Store()
    with keyword_errors():
        texts = {name: _values_as_text(name, values) for name, values in without_data(settings).items()}
        make_design(model, texts)  # Refuse bad settings before a large file is read.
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


def _values_as_text(name: str, values: Any) -> str:
    """Write a setting's values as the command line takes them: as text, with commas between."""
    if values is None:
        return ""
    if isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        return str(one_value(name, values))
    listed = [one_value(name, value) for value, _ in zip(values, range(MOST_RUNS + 1), strict=False)]
    if not listed:
        raise InputError(f"{name} has no values to sweep; give a list with at least one value.")
    return ", ".join(map(str, listed))
