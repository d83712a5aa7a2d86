"""Where one model of a comparison is wrong: its columns, and the rows that it lacks or has too many of."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.bounds.result import percent_down, total_text
from pacviz.distances.comparing.contrast import Contrast
from pacviz.distances.comparing.findings import Findings, MeasuredModel
from pacviz.distances.kernel import KERNEL
from pacviz.util.tables import Cell, Table
from pacviz.util.text import Json, joined
from pacviz.views.difference import difference_figure
from pacviz.views.intervals import end_cells
from pacviz.views.paper import as_label, captioned

_ACROSS = 3
_PLOT, _GAP, _TITLE = 120, 95, 32  # In pixels.
_MOST_NAMED = 3


class Diagnosis:
    """The sentences, tables and figure that show where one model differs from the data."""

    def __init__(self, findings: Findings, model: MeasuredModel) -> None:
        self._findings, self._model = findings, model
        self.intervals = findings.column_intervals(model)

    @property
    def worst_columns(self) -> str | None:
        """A sentence that names the columns in which the model is proved wrong, or None if there are none."""
        wrong = [
            f"{name!r} (at least {total_text(one.lower)})"
            for name, one in self.intervals.items()
            if one.status == "certified" and one.lower.total > 0
        ]
        if not wrong or len(self.intervals) < 2:
            return None
        return (
            f"Column by column{self._against}, {self._model.name} is proved wrong in "
            f"{joined(wrong, _MOST_NAMED)}. The columns' intervals have a δ of their own, and hold "
            f"together with probability {percent_down(self._findings.confidence)}."
        )

    @property
    def _against(self) -> str:
        rows = self._findings.reference.row_scope
        return f", against only {rows} in any column" if rows else ""

    @property
    def columns_caption(self) -> str:
        text = (
            f"The kernel distance of each column of {self._model.name} alone{self._against}, "
            "on a scale from 0 to 2."
        )
        if any(one.status != "certified" for one in self.intervals.values()):
            return f"{text} Nothing is certified."
        confidence = percent_down(self._findings.confidence)
        return (
            f"{text} The intervals of all columns and all models hold together with probability {confidence}."
        )

    @property
    def columns_table(self) -> Table:
        rows: list[list[Cell]] = [[name, *end_cells(one), one.status] for name, one in self.intervals.items()]
        return Table(["column", "at least", "at most", "status"], rows)

    def columns_figure(self, most: int | None = None) -> tuple[Json, int]:
        """Plot real against generated values, for all columns or the `most` worst. Also return the height."""
        contrasts = {column.name: column.contrast for column in self._model.columns}
        shown = list(self.intervals.items())[:most]
        across = min(_ACROSS, len(shown))
        height = (_PLOT + _GAP) * math.ceil(len(shown) / across) - _GAP + _TITLE
        data, titles, layout = [], [], dict[str, Any]()
        for index, (name, interval) in enumerate(shown):
            figure, (row, column) = difference_figure(contrasts[name]), divmod(index, across)
            number, top = str(index + 1) if index else "", 1 - (_TITLE + row * (_PLOT + _GAP)) / height
            wide, high = (
                [(column + 0.04) / across, (column + 0.92) / across],
                [max(top - _PLOT / height, 0), top],
            )
            x_axis = {key: value for key, value in figure["layout"]["xaxis"].items() if key != "title"}
            layout[f"xaxis{number}"] = x_axis | {"domain": wide, "anchor": f"y{number}", "automargin": False}
            layout[f"yaxis{number}"] = {"domain": high, "anchor": f"x{number}", "visible": False}
            placed = {"xaxis": f"x{number}", "yaxis": f"y{number}", "showlegend": not index}
            data += [trace | placed | {"legendgroup": trace["name"]} for trace in figure["data"]]
            about = "invalid" if interval.status == "invalid" else interval.text
            text = f"<b>{as_label(name)}</b>: {about}{_gaps(contrasts[name])}"
            place = {"x": sum(wide) / 2, "y": top, "xref": "paper", "yref": "paper", "xanchor": "center"}
            titles.append(
                place | {"text": text, "yanchor": "bottom", "showarrow": False, "font": {"size": 12}}
            )
        layout |= {"annotations": titles, "showlegend": False, "margin": {"l": 8, "r": 8, "t": 4, "b": 56}}
        caption = [
            self.columns_caption,
            "Each plot shows the shares of real and of generated rows, as an estimate.",
        ]
        return captioned({"data": data, "layout": layout}, caption, height + 64), height + 60

    @property
    def examples_caption(self) -> str:
        """A sentence on how the examples were found, and whether they mean anything."""
        text = "These rows lie where the model and the data differ most."
        if self._findings.by(KERNEL).intervals[self._model.name].lower.total > 0:
            return text
        return f"{text} No difference is proved for this model, so they may be chance."

    @property
    def example_tables(self) -> dict[str, Table]:
        """{caption: table} for the most missing real rows and the generated rows most in excess."""
        if not (examples := self._model.examples):
            return {}
        if not (shown := [at for at, name in enumerate(examples.header) if name not in examples.private]):
            return {}
        header, name = tuple(examples.header[at] for at in shown), self._model.name
        return {
            f"Real rows of the kind that {name} lacks most": _table(header, examples.missing[:, shown]),
            f"Rows of {name} of the kind that it has most in excess": _table(
                header, examples.excess[:, shown]
            ),
        }


def _gaps(contrast: Contrast) -> str:
    real, generated = (float(np.isnan(rows).mean()) for rows in (contrast.real, contrast.generated))
    return f"<br>gaps: {real:.1%} real, {generated:.1%} generated" if real or generated else ""


def _table(header: tuple[str, ...], rows: NDArray[Any]) -> Table:
    def cell(value: Any) -> Cell:
        if isinstance(value, float):
            return None if math.isnan(value) else value
        return None if value is None else str(value)

    return Table(header, [[cell(value) for value in row] for row in rows])
