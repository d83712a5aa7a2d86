"""`Certificate` and `Comparison`, which `certify` and `compare` return. Both are views of `Findings`.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pacviz.api.inputs import in_keywords
from pacviz.api.outputs import plotly_figure
from pacviz.bounds.result import Assumption, Result, Status
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.distance import Interval
from pacviz.distances.kernel import KERNEL
from pacviz.util.errors import InputError
from pacviz.util.tables import Display
from pacviz.views.comparison import ComparisonReport
from pacviz.views.comparison_file import report_html
from pacviz.views.diagnosis import Diagnosis
from pacviz.views.paper import on_paper

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


class _FindingsView:
    """What a certificate and a comparison share: their display, their figure and their JSON."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def __getattr__(self, name: str) -> Self:
        """Return this result for another distance between distributions, named as an attribute.

        `name` must be a key of `DISTANCES`.
        """
        if name not in DISTANCES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return type(self)(self._findings.by(DISTANCES[name]))

    @property
    def kernel(self) -> Self:
        """The same result for the kernel distance, with the same attributes and a δ of its own."""
        return type(self)(self._findings.by(KERNEL))

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(distance.name for distance in self._findings.distances[1:])})

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def plot(self) -> "Figure":
        """Draw the intervals beside the yardsticks, above a picture of where each model's rows differ.

        Returns
        -------
        plotly.graph_objects.Figure
            The figure, with a caption that states the confidence.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 100, 2))
        >>> figure = pacviz.certify(real, generated).plot()
        >>> figure.write_html("interval.html")  # doctest: +SKIP
        """
        return plotly_figure(on_paper(ComparisonReport(self._findings).whole_figure))

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values.

        Returns
        -------
        dict
            What ``pacviz certify --json`` prints. Its ``"models"`` has one entry for each model.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 100, 2))
        >>> pacviz.certify(real, generated).to_dict()["models"][0]["interval"]["status"]
        'certified'
        """
        return self._findings.to_dict()

    def to_csv(self, path: str | PathLike[str] | None = None) -> str | None:
        """Return the printed table as CSV, with its caption and notes in a last column.

        Parameters
        ----------
        path : str or path, optional
            The file to write.

        Returns
        -------
        str or None
            The table, or None if it was written to `path`. Its bounds are rounded outwards to four digits.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 100, 2))
        >>> pacviz.certify(real, generated).to_csv().split(",")[:3]
        ['model', 'W₁ at least', 'W₁ at most']
        """
        return _saved(ComparisonReport(self._findings).exported(".csv"), path, "utf-8-sig")

    def to_latex(self, path: str | PathLike[str] | None = None) -> str | None:
        """Return the printed table as LaTeX, with its caption and notes.

        Parameters
        ----------
        path : str or path, optional
            The file to write.

        Returns
        -------
        str or None
            A ``table`` environment, or None if it was written to `path`.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 100, 2))
        >>> "toprule" in pacviz.certify(real, generated).to_latex()
        True
        """
        return _saved(ComparisonReport(self._findings).exported(".tex"), path)

    def to_html(self, path: str | PathLike[str] | None = None) -> str | None:
        """Make the whole report as one HTML page, which needs no network. It shows some of the real rows.

        Parameters
        ----------
        path : str or path, optional
            The file to write.

        Returns
        -------
        str or None
            The page, of about 5 MB, or None if it was written to `path`.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 100, 2))
        >>> pacviz.certify(real, generated).to_html()[:15]
        '<!doctype html>'
        """
        return _saved(report_html(self._findings), path)

    def _display(self) -> Display:
        display = ComparisonReport(self._findings).display
        return replace(display, notes=[in_keywords(note) for note in display.notes])


class Certificate(_FindingsView):
    """Intervals on the distance between the data and one generator.

    `pacviz.certify` returns one. If `status` is "certified", then with probability `confidence` the
    Wasserstein distance W₁ lies between ``lower.total`` and ``upper.total``. The kernel distance has its own
    interval, from ``kernel.lower.total`` to ``kernel.upper.total``.

    Attributes
    ----------
    lower, upper : Result
        The two ends of the interval, each with its terms and its assumptions.
    kernel : Certificate
        The same result for the kernel distance.
    status : {"certified", "estimate", "invalid"}
        Whether the interval is a guarantee.
    confidence : float
        The probability with which both ends hold.
    assumptions : tuple of Assumption
        What the guarantee rests on.
    yardsticks : dict of str to float
        Rough values that give the distance a scale.
    notes : tuple of str
        What was left out, or deserves a look.
    copying : dict or None
        An estimate of whether the model copies the fit rows.

    Examples
    --------
    >>> import numpy as np, pacviz
    >>> real, generated = np.random.default_rng(0).uniform(size=(2, 300))
    >>> found = pacviz.certify(real, generated + 0.5, scaling="none", domain="0:1.5")
    >>> found.status, found.confidence
    ('certified', 0.95)
    >>> found.lower.total < 0.5 < found.upper.total
    True
    """

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        ((self._model, self._interval),) = findings.ranked

    @property
    def lower(self) -> Result:
        """The lower bound on the distance."""
        return self._interval.lower

    @property
    def upper(self) -> Result:
        """The upper bound on the distance."""
        return self._interval.upper

    @property
    def status(self) -> Status:
        """The interval's status: "certified", "estimate" or "invalid". Only the first is a guarantee."""
        return self._interval.status

    @property
    def confidence(self) -> float:
        """The probability that this interval holds, together with those of all the compared models."""
        return self._interval.confidence

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """What the guarantee rests on: violated assumptions first, then declared ones, then checked ones."""
        return tuple(ComparisonReport(self._findings).assumptions)

    @property
    def yardsticks(self) -> dict[str, float]:
        """The mean cost of matching real rows with the model's rows, and with three stand-ins for a model.

        The keys are "model", "real" (other real rows), "gaussian" (one fitted Gaussian) and "mean" (the
        data's mean alone). The values are estimates, not bounds.
        """
        return {"model": self._model.yardstick, **self._findings.reference.yardsticks}

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on which rows and columns were left out, and on anything else that deserves a look."""
        return tuple(self._findings.notes)

    @property
    def copying(self) -> dict[str, Any] | None:
        """An estimate of whether the model copies the rows that were given as `fit`, or None without them.

        It is None for a draw from a `Posterior` too, since the estimate needs rows that the model never saw.

        "share" is the share of its rows that lie nearer to a fit row than to any fresh real row, "chance" is
        what a model gets that copies nothing, and "copier" says whether the share is clearly higher.
        "verdict" is "copier", "unclear" or "no sign".
        """
        return None if self._model.copying is None else self._model.copying.to_dict()

    def columns(self) -> "pd.DataFrame":
        """Return an interval on the kernel distance of each column alone, with the worst column first.

        Returns
        -------
        pandas.DataFrame
            One row for each column of the data, with ``lower``, ``upper`` and ``status``. The certified
            intervals of all columns and all compared models hold together with probability `confidence`.
            If real rows with gaps were left out, every column's interval is about the complete rows only.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 400, 2))
        >>> columns = pacviz.certify(real, generated + [0, 2]).columns()
        >>> list(columns.index[columns["lower"] > 0])
        ['x2']
        """
        import pandas as pd

        rows = {
            name: {**_ends(one), "status": one.status} for name, one in self._diagnosis().intervals.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("column")

    def plot_columns(self) -> "Figure":
        """Plot the real against the generated values of each column, under that column's interval.

        Returns
        -------
        plotly.graph_objects.Figure
            A small plot for each column, with the worst first.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 100, 2))
        >>> len(pacviz.certify(real, generated).plot_columns().layout.annotations)
        2
        """
        return plotly_figure(on_paper(self._diagnosis().columns_figure()[0]))

    def examples(self) -> "tuple[Any, Any]":
        """Return the real rows that the model lacks most, and its own rows that are most in excess.

        The function that proves the kernel distance's lower end picks them. If that end is 0, they may be
        chance.

        Returns
        -------
        missing, excess : pandas.DataFrame or numpy.ndarray
            Up to five rows each, or up to ten pictures in bytes, of the shape (count, h, w, channels).

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, generated = np.random.default_rng(0).normal(size=(2, 400))
        >>> missing, excess = pacviz.certify(real, np.abs(generated)).examples()
        >>> bool((missing["x1"] < 0).all()), bool((excess["x1"] > 0).all())
        (True, True)
        """
        import pandas as pd

        found = self._model.examples
        assert found is not None
        if not found.header:
            return found.missing.copy(), found.excess.copy()
        missing, excess = (
            pd.DataFrame(rows, columns=list(found.header)).infer_objects()
            for rows in (found.missing, found.excess)
        )
        return missing, excess

    def _diagnosis(self) -> Diagnosis:
        if not self._model.columns:
            raise InputError("Pixels and features are not measured column by column; see examples() instead.")
        return Diagnosis(self._findings, self._model)


class Comparison(_FindingsView, Mapping[str, Certificate]):
    """A mapping from each model's name to its `Certificate`, with the ranking that they prove.

    `pacviz.compare` returns one. The certified intervals hold all together with probability 1 − δ, and so
    does every pair in `nearer`. They are about W₁, and `kernel` has the same for the kernel distance.

    Attributes
    ----------
    nearer : list of (str, str)
        The pairs (a, b) for which model a is proved nearer to the data than model b.
    undecided : list of (str, str)
        The pairs of certified models whose intervals overlap.
    rows_to_decide : dict of (str, str) to int or None
        For each undecided pair, an estimate of how many real rows would decide it.
    kernel : Comparison
        The same comparison by the kernel distance, which decides far more pairs on three or more columns.

    Examples
    --------
    >>> import numpy as np, pacviz
    >>> real, good, shifted = np.random.default_rng(0).uniform(size=(3, 300))
    >>> found = pacviz.compare(real, {"good": good, "shifted": shifted + 2})
    >>> list(found), found["good"].status
    (['good', 'shifted'], 'certified')
    >>> found.nearer, found.undecided
    ([('good', 'shifted')], [])
    >>> found.kernel.nearer, found["shifted"].kernel.lower.total > 0.5
    ([('good', 'shifted')], True)
    """

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self._certificates = {model.name: Certificate(findings.only(model)) for model in findings.models}

    def __getitem__(self, name: str) -> Certificate:
        return self._certificates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._certificates)

    def __len__(self) -> int:
        return len(self._certificates)

    @property
    def nearer(self) -> list[tuple[str, str]]:
        """The pairs of names (a, b) for which model a is proved nearer to the data than model b."""
        return self._findings.nearer

    @property
    def undecided(self) -> list[tuple[str, str]]:
        """The pairs of certified models whose intervals overlap, so that neither is proved nearer."""
        return self._findings.undecided

    @property
    def rows_to_decide(self) -> dict[tuple[str, str], int | None]:
        """For each undecided pair, an estimate of how many real rows would decide it.

        It counts all the rows of `real`. The fit rows and the generated rows must grow in proportion. None
        means that the two models seem equally near.
        """
        return self._findings.rows_to_decide

    def table(self) -> "pd.DataFrame":
        """Return the intervals as a table, in the order of the printed report.

        Returns
        -------
        pandas.DataFrame
            One row for each model, with the columns ``lower``, ``upper``, ``status``, ``yardstick``, ``n``
            (real rows), ``m`` (generated rows), ``clipped_share``, ``copying``, ``copier``, ``kernel_lower``
            and ``kernel_upper``. An invalid interval's ends are NaN.

        Examples
        --------
        >>> import numpy as np, pacviz
        >>> real, good, shifted = np.random.default_rng(0).uniform(size=(3, 100))
        >>> list(pacviz.compare(real, {"shifted": shifted + 2, "good": good}).table().index)
        ['good', 'shifted']
        """
        import pandas as pd

        rows = {
            model.name: {
                **_ends(self._findings.intervals[model.name]),
                "status": interval.status,
                "yardstick": model.yardstick,
                "n": model.n,
                "m": model.m,
                "clipped_share": model.clipped_share,
                "copying": model.copying.share if model.copying else float("nan"),
                "copier": model.copying.is_copier if model.copying else None,
            }
            for model, interval in self._findings.leading.ranked
        }
        for distance in self._findings.distances[1:]:
            for name, interval in self._findings.by(distance).intervals.items():
                rows[name] |= _ends(interval, prefix=f"{distance.name}_")
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def _saved(text: str, path: str | PathLike[str] | None, encoding: str = "utf-8") -> str | None:
    if path is None:
        return text
    Path(path).write_bytes(text.encode(encoding, "replace"))
    return None


def _ends(interval: Interval, prefix: str = "") -> dict[str, float]:
    return {
        prefix + end.side: float("nan") if interval.status == "invalid" else end.total
        for end in (interval.lower, interval.upper)
    }
