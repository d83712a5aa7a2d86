"""Build the API's DataFrames and Plotly figures. Both libraries are slow to load, so they load late."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pacviz.bounds.result import Result
from pacviz.bounds.terms import TERMS
from pacviz.util.text import Json

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

# A result's `confidence` is called `probability` here, since one of the terms has that name.
_COLUMNS = ("total", "status", "probability", "vacuous", "ceiling", "true_risk")


def results_frame(rows: Sequence[tuple[Mapping[str, Any], Result | None]]) -> "pd.DataFrame":
    """Build a DataFrame with one row for each computed bound.

    Each item of `rows` is a pair: the values of the first columns, and the bound's result. The bound's terms
    fill the last columns, with NaN for a term that this bound does not have.
    """
    import pandas as pd

    terms = [name for name in TERMS if any(result and name in result.terms for _, result in rows)]
    records = [{**(_cells(result) if result else {}), **own} for own, result in rows]
    numbers = dict.fromkeys(("total", "probability", "ceiling", "true_risk"), float)
    return pd.DataFrame(records, columns=[*rows[0][0], *_COLUMNS, *terms]).astype(numbers)


def _cells(result: Result) -> dict[str, Any]:
    cells = result.to_dict()
    cells["probability"] = cells.pop("confidence")
    return cells | result.terms


def plotly_figure(figure: Json) -> "Figure":
    """Turn a figure's JSON into a Plotly figure, without Plotly's default template."""
    from plotly.graph_objects import Figure

    return Figure(figure["data"], figure["layout"] | {"template": "none"})
