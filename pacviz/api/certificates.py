"""What `certify` and `compare` return."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pacviz.api.inputs import in_keywords
from pacviz.api.outputs import plotly_figure
from pacviz.bounds.result import Assumption, Result, Status
from pacviz.distances.comparing.findings import Findings
from pacviz.util.tables import Display
from pacviz.views.comparison import Shown
from pacviz.views.paper import on_paper

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


class _Presented:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def __repr__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def _display(self) -> Display:
        display = Shown(self._findings).display
        return replace(display, notes=[in_keywords(note) for note in display.notes])

    def _figure(self) -> "Figure":
        return plotly_figure(on_paper(Shown(self._findings).whole_figure))


class Certificate(_Presented):
    """One generator's W₁ lies between `lower.total` and `upper.total`, if `status` is "certified"."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        ((self._model, self._interval),) = findings.ranked

    @property
    def lower(self) -> Result:
        return self._interval.lower

    @property
    def upper(self) -> Result:
        return self._interval.upper

    @property
    def status(self) -> Status:
        return self._interval.status

    @property
    def confidence(self) -> float:
        """With which both ends hold, together with those of every model that this one was compared with."""
        return self._interval.confidence

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(Shown(self._findings).assumptions)

    @property
    def yardsticks(self) -> dict[str, float]:
        """Estimates: U for the `model`, for other `real` rows, for one `gaussian` and for the `mean`."""
        return {"model": self._model.yardstick, **self._findings.ground.yardsticks}

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, or deserves a look."""
        return tuple(self._findings.notes)

    def plot(self) -> "Figure":
        """The interval beside the yardsticks, above a picture of where the samples differ."""
        return self._figure()

    def to_dict(self) -> dict[str, Any]:
        """What `pacviz certify --json` prints."""
        return self._findings.to_dict()


class Comparison(_Presented, Mapping[str, Certificate]):
    """A `Certificate` for each name. They hold together, and with them everything in `nearer`."""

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
        """Each (a, b) for which a is proved nearer to the data than b."""
        return self._findings.nearer

    @property
    def undecided(self) -> list[tuple[str, str]]:
        """The pairs of certified models whose intervals meet."""
        return self._findings.undecided

    def table(self) -> "pd.DataFrame":
        """A row for each model, by its upper end. The ends of an invalid one are NaN."""
        import pandas as pd

        rows = {
            model.name: {
                "lower": float("nan") if one.status == "invalid" else one.lower.total,
                "upper": float("nan") if one.status == "invalid" else one.upper.total,
                "status": one.status,
                "yardstick": model.yardstick,
                "n": model.n,
                "m": model.m,
                "clipped_share": model.moved,
            }
            for model, one in self._findings.ranked
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    def plot(self) -> "Figure":
        """The intervals on one axis, above a picture for each model of where the samples differ."""
        return self._figure()

    def to_dict(self) -> dict[str, Any]:
        """What `pacviz certify --json` prints."""
        return self._findings.to_dict()
