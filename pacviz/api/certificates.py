"""`Certificate` and `Comparison`, which `certify` and `compare` return. Both are views of `Findings`.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from pacviz.api.inputs import in_keywords
from pacviz.api.outputs import plotly_figure
from pacviz.bounds.result import Assumption, Result, Status
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.distance import Interval
from pacviz.distances.kernel import KERNEL
from pacviz.util.tables import Display
from pacviz.views.comparison import ComparisonReport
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

    def table(self) -> "pd.DataFrame":
        """Return the intervals as a table, in the order of the printed report.

        Returns
        -------
        pandas.DataFrame
            One row for each model, with the columns ``lower``, ``upper``, ``status``, ``yardstick``, ``n``
            (real rows), ``m`` (generated rows), ``clipped_share``, ``kernel_lower`` and ``kernel_upper``.
            An invalid interval's ends are NaN.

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
            }
            for model, interval in self._findings.leading.ranked
        }
        for distance in self._findings.distances[1:]:
            for name, interval in self._findings.by(distance).intervals.items():
                rows[name] |= _ends(interval, prefix=f"{distance.name}_")
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def _ends(interval: Interval, prefix: str = "") -> dict[str, float]:
    return {
        prefix + end.side: float("nan") if interval.status == "invalid" else end.total
        for end in (interval.lower, interval.upper)
    }
