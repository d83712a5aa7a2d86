"""What the rows show of the premises: copies make a result invalid, and dependence makes it an estimate.

The statistical tests are in `data/repeats.py` and `data/dependence.py`. They read every row, but can only
withdraw a certificate, which never makes a wrong one more likely.
"""

from dataclasses import dataclass

import numpy as np

from pacviz.bounds.result import Assumption
from pacviz.certifying.reference import Reference, numbers_of
from pacviz.data import repeats
from pacviz.data.dependence import copies_sign, series_sign
from pacviz.data.options import Preparation
from pacviz.data.reading.mixed import Cells
from pacviz.data.signs import Signs, describe_codes, find_dependence
from pacviz.util.arrays import Floats

_REAL, _GENERATED = "real rows", "generated rows"


@dataclass(frozen=True)
class Checked:
    """The premises as the rows leave them, and the reason, if there is one, why they look dependent."""

    assumptions: tuple[Assumption, ...]
    dependence: str | None = None


class Guards:
    """The tests read numbers and flags, so that a copy with another category shows; or else categories."""

    def __init__(self, reference: Reference, options: Preparation) -> None:
        fields, self._reference, self._options = reference.encoding.fields, reference, options
        self._names = [field.name for field in fields if field.kind != "category"] or list(
            reference.real.names
        )
        centres = dict(zip(reference.real.names, reference.encoding.scaling.centre, strict=True))
        self._centres = np.array([centres[name] for name in self._names])
        self._real = self._rows(reference.real)
        self._fit = None if reference.given_fit is None else self._rows(reference.given_fit)

    def of_real(self) -> Checked:
        real, fields = self._reference.real, self._reference.encoding.fields
        signs = Signs(
            repeats=repeats.duplicated(self._real),
            dependence=find_dependence(self._columns(real), real.time_order),
            codes=describe_codes(numbers_of(real, fields)) if self._options.has_no_other_codes else None,
        )
        fault = signs.why_invalid(_REAL)
        if self._fit is not None and repeats.copied(self._real, self._fit):
            fault = "The real rows repeat fit rows more often than chance explains; keep the two apart."
        passed = "No more real rows are duplicates, or fit rows, than chance explains."
        return self._checked(fault, passed, signs, _REAL)

    def of_generated(self, generated: Cells, is_independent: bool, was_trained_on_real: bool) -> Checked:
        """Real rows that were set aside are tested too, since they show whether a model saw this table."""
        rows, fit, fault = self._rows(generated), self._fit, None
        if was_trained_on_real:
            fault = "The real rows repeat rows that this run was trained on; give rows that it never saw."
        elif len(rows) < 2:
            pass
        elif repeats.copied(self._real, rows):
            fault = (
                "The generated rows copy real rows more often than chance explains, so the model saw them."
            )
        elif fit is not None and (repeats.in_the_same_order(fit, rows) or repeats.dealt_from(fit, rows)):
            fault = "The generated rows are the fit rows, which must be other rows."
        elif repeats.duplicated(rows):
            fault = "The generated rows repeat each other as independent draws do not; use each draw once."
        dependence = None
        if not (fault or is_independent or len(rows) < 2):
            dependence = series_sign(self._columns(generated)) or copies_sign(self._not_memorised(rows))
        passed = "No more generated rows are copies or duplicates than chance explains."
        return self._checked(fault, passed, Signs(dependence=dependence), _GENERATED)

    def repeats_real_rows(self, others: Cells) -> bool:
        return repeats.copied(self._real, self._rows(others))

    def _checked(self, fault: str | None, passed: str, signs: Signs, rows: str) -> Checked:
        copies = Assumption("violated", fault) if fault else Assumption("checked", passed)
        declared = (Assumption("declared", text) for text in signs.declared(self._options, rows))
        return Checked((copies, *declared), signs.why_estimate(self._options, rows))

    def _columns(self, cells: Cells) -> dict[str, Floats]:
        return {name: cells.by_name[name] for name in self._names}

    def _rows(self, cells: Cells) -> Floats:
        """Without the rows that hold nothing, and with each other gap at its column's centre."""
        values = cells.keeping(self._names).values
        if not (is_gap := np.isnan(values)).any():
            return values
        return np.asarray(np.where(is_gap, self._centres, values)[~is_gap.all(axis=1)])

    def _not_memorised(self, rows: Floats) -> dict[str, Floats]:
        """A model may draw its own training rows again and again, and those draws are independent."""
        if self._fit is not None:
            ours, theirs = (
                repeats.row_keys(c.astype(np.float32) for c in each.T) for each in (rows, self._fit)
            )
            rows = rows[~np.isin(ours, theirs)]
        return dict(zip(self._names, rows.T, strict=True))
