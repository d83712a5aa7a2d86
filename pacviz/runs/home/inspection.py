"""Inspecting a user's data before training.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.

Users choose settings from the previews, the domain and the warning about an outlier, so these are computed
without the certificate rows. The counts, the notes, `mean` and the other warnings use all rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import merge
from itertools import repeat
from typing import Any

import numpy as np

from pacviz.bounds.formulas import baselines
from pacviz.data.domain import Box
from pacviz.data.screening import spoils_the_scaling
from pacviz.data.splits import Splits, assign_rows, corners
from pacviz.data.table import Table
from pacviz.models.catalogue import Settings, VaeSettings
from pacviz.runs.disk.folder import SHOWN_ROWS
from pacviz.runs.home.user_data import UserData
from pacviz.util.arrays import Floats, Indices

USUAL = VaeSettings()


@dataclass(frozen=True)
class Inspection:
    """A user's data as a run would split and scale it, with the warnings that it raises."""

    data: UserData
    settings: Settings = USUAL

    @cached_property
    def splits(self) -> Splits:
        return self.data.splits(self.settings)

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(getattr(self.splits, name)) for name in ("fit", "certificate", "test")}

    @cached_property
    def _rows(self) -> list[Indices]:
        assert isinstance(self.data.source, Table)
        return assign_rows(self.data.source)

    @cached_property
    def fit_rows(self) -> Floats:
        """The first few thousand fit rows, in the file's units and before any clipping."""
        if isinstance(table := self.data.source, Table):
            return table.values[self._rows[0][:SHOWN_ROWS]]
        return self.splits.fit[:SHOWN_ROWS]

    @cached_property
    def domain(self) -> Floats:
        """The domain's low and high end in the file's units, with a row for each column."""
        box, table = self.splits.space.domain, self.data.source
        if isinstance(table, Table):  # Computed from the raw rows, since unscaling would add rounding.
            return np.column_stack(corners(table.values[self._rows[0]], self.data.preparation.domain))
        assert isinstance(box, Box)
        return np.column_stack([box.low, box.high])

    @cached_property
    def clipped(self) -> tuple[int, int]:
        """The number of rows outside the domain, and the number of rows that were checked.

        Certificate rows are never checked, since they must stay unseen. The fit rows are skipped too if the
        domain was computed from them.
        """
        if not isinstance(table := self.data.source, Table):
            return 0, len(self.splits.test)
        fit, _, test = self._rows
        rows = table.values[np.concatenate([fit, test]) if self.data.preparation.domain else test]
        return int(((rows < self.domain[:, 0]) | (rows > self.domain[:, 1])).any(axis=1).sum()), len(rows)

    @property
    def clipped_text(self) -> str:
        outside, count = self.clipped
        which = "fit and test" if self.data.preparation.domain else "test"
        return f"Clipped to the domain: {outside:,} of the {count:,} {which} rows ({outside / count:.1%})."

    @property
    def dropped_count(self) -> int:
        return sum(len(each.lines) for each in getattr(self.data.source, "dropped", ()))

    def dropped(self) -> Iterator[tuple[int, str]]:
        """Return each dropped row's line number and the reason, in the file's order."""
        groups = getattr(self.data.source, "dropped", ())
        return merge(*(zip(each.lines.tolist(), repeat(each.why)) for each in groups))

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        reference = self.data.reference
        warnings = (*(reference.signs.warnings(reference) if reference.signs else ()), *reference.warnings)
        # A missing-value code or an outlier widens the domain, so advice on n would blame the wrong cause.
        return warnings if any(map(spoils_the_scaling, warnings)) else warnings + _advice(self.splits)

    def to_dict(self) -> dict[str, Any]:
        """Return what `pacviz data --json` prints.

        `mean` is over all rows, to check that the file was read rightly.
        """
        space, source = self.splits.space, self.data.source
        rows = source.values if isinstance(source, Table) else self.splits.fit
        return {
            "rows": self.data.reference.rows,
            "columns": list(space.columns),
            "mean": np.einsum("i,ij", np.full(len(rows), 1 / len(rows)), rows).tolist(),
            "dropped_rows": self.dropped_count,
            "dropped": [{"line": line, "reason": why} for line, why in self.dropped()],
            "splits": self.sizes,
            "scaling": space.scaling and space.scaling.model_dump(),
            "units": space.units,
            "domain": self.domain.tolist(),
            "diameter": space.domain.diameter,
            "clipped_share": self.clipped[0] / self.clipped[1],
            "notes": list(self.data.reference.notes),
            "warnings": list(self.warnings),
        }


def _advice(splits: Splits) -> tuple[str, ...]:
    """Return warnings if n is too small, or the rows are too badly scaled, for a run to be useful."""
    n, diameter, fit = len(splits.certificate), splits.space.domain.diameter, splits.fit[:SHOWN_ROWS]
    assert diameter is not None
    lines = []
    # The distance of the data from a model that has learnt only its mean.
    spread = float(np.linalg.norm(fit - fit.mean(axis=0), axis=1).mean())
    terms = baselines.transport(n=n, delta=USUAL.delta / 2, empirical=0, diameter=diameter)
    if (noise := float(terms["confidence"])) > spread / 2:
        lines.append(
            f"n = {n:,} is too small for a bound to say much. Chance alone adds about {noise:.3g} to a "
            f"bound on W₁, and a model that only repeats the mean is {spread:.3g} from the data, in "
            f"{splits.space.units}. More rows or a tighter domain would help."
        )
    if splits.space.scaling and not 0.1 < (typical := spread / np.sqrt(fit.shape[1])) < 10:
        lines.append(
            f"The rows lie about {typical:.3g} from their mean, but networks work best when that "
            "distance is about 1. "
            "Expect a poor fit from one unless the columns are scaled."
        )
    return tuple(lines)
