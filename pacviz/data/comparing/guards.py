"""Testing a comparison's rows: copies make a result invalid, and dependence makes it an estimate.

The statistical tests are in `data/repeats.py` and `data/dependence.py`. They read every row, but can only
withdraw a certificate, which never makes a wrong one more likely.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from pacviz.data import repeats
from pacviz.data.checks import Checks
from pacviz.data.comparing.cells import Cells, numbers_of
from pacviz.data.dependence import copies_sign, series_sign
from pacviz.data.options import Preparation
from pacviz.data.points import Field
from pacviz.data.signs import Signs, describe_codes, find_dependence
from pacviz.util.arrays import Floats

_REAL, _GENERATED = "real rows", "generated rows"
_COPIES = (
    "The generated rows copy real rows more often than chance explains, so the model saw them; "
    "give real rows that it never saw."
)
_UNPAID_COPIES = (
    "The generated rows copy more real rows than the draw pays for, so the module as given or the sampling "
    "function saw them; let only the posterior's training see the real rows."
)


class Guards:
    """The tests for copies and dependence among the rows of one comparison.

    Each test runs on all measured columns, and again on the numeric ones alone. The second pass finds a
    copied row even if its category was changed. Pictures and rows with features are tested on their sketches.
    """

    def __init__(
        self,
        real: Cells,
        fit: Cells | None,
        fields: Sequence[Field],
        centres: Sequence[float],
        options: Preparation,
        free_text: Collection[str] = (),
    ) -> None:
        """`fields` describe the tested columns. A gap in a column of numbers counts as its centre.

        If a sketch has columns of `free_text`, which may be names, the tests also run without them.
        """
        self._real, self._fields, self._options = real.to_test, fields, options
        fillers = {
            field.name: -1 if field.kind == "category" else centre
            for field, centre in zip(fields, centres, strict=True)
        }
        without_text = tuple(name for name in self._real.names if name not in free_text)
        choices = dict.fromkeys([tuple(numbers_of(self._real, fields)), without_text, self._real.names])
        self._tests = [
            _Tests(real, fit, {name: fillers[name] for name in names}) for names in choices if names
        ]

    def check_real(self) -> Checks:
        """Test the real rows for duplicates, for copies of fit rows, and for dependence."""
        real, fields = self._real, self._fields
        signs = Signs(
            repeats=any(repeats.duplicated(tests.real) for tests in self._tests),
            dependence=_first(find_dependence(tests.columns(real), real.orders) for tests in self._tests),
            codes=describe_codes(numbers_of(real, fields)) if self._options.has_no_other_codes else None,
        )
        fault = signs.why_invalid(_REAL)
        if any(tests.fit is not None and repeats.copied(tests.real, tests.fit) for tests in self._tests):
            fault = (
                "The real rows repeat fit rows more often than chance explains; "
                "give fit rows that are not among the real rows."
            )
        passed = "The real rows repeat each other, and the fit rows, no more often than chance explains."
        return self._checks(fault, passed, signs, _REAL)

    def check_generated(
        self, generated: Cells, is_independent: bool, was_trained_on_real: bool, paid_nats: float | None
    ) -> tuple[Checks, int]:
        """Test a model's rows for copies of real rows, for duplicates, and for dependence.

        Copies of the real rows that were set aside as fit rows count too, since they also show that the model
        saw the real table. `is_independent` skips the test for dependence.

        A draw from a posterior may have seen the real rows, and `paid_nats` is its log density ratio. To
        learn one row by heart costs more than a nat, so any further copies got into the generator unpaid.
        Also return the number of real rows that are copied and paid for.
        """
        if was_trained_on_real:
            fault = "The real rows repeat rows that this run was trained on; give rows that it never saw."
            return self._checks(fault, "", Signs(), _GENERATED), 0
        copied = max(tests.count_copied(generated) for tests in self._tests)
        if copied > max(paid_nats or 0, 0):
            return self._checks(_COPIES if paid_nats is None else _UNPAID_COPIES, "", Signs(), _GENERATED), 0
        repeated, dependence = _first(tests.repeats_in(generated) for tests in self._tests), None
        if not (repeated or is_independent):
            dependence = _first(tests.dependence_in(generated) for tests in self._tests)
        explanation = "chance and the draw's log density ratio explain" if copied else "chance explains"
        passed = f"No more generated rows are copies or duplicates than {explanation}."
        return self._checks(repeated, passed, Signs(dependence=dependence), _GENERATED), copied

    def includes_real_rows(self, training: Cells) -> bool:
        """Return whether a model's training rows include real rows."""
        return any(repeats.overlap(tests.real, tests.rows(training)) for tests in self._tests)

    def _checks(self, fault: str | None, passed: str, signs: Signs, rows: str) -> Checks:
        checks = Checks.of_signs(signs, self._options, rows)
        return replace(checks, violated=fault, checked=() if fault else (passed,))


class _Tests:
    """The tests for copies and dependence on one choice of columns."""

    def __init__(self, real: Cells, fit: Cells | None, fillers: dict[str, float]) -> None:
        self._names, self._fillers = tuple(fillers), np.array(list(fillers.values()))
        self.real, self.fit = self.rows(real), None if fit is None else self.rows(fit)

    def columns(self, cells: Cells) -> dict[str, Floats]:
        return {name: cells.to_test.by_name[name] for name in self._names}

    def rows(self, cells: Cells) -> Floats:
        """Return the rows as numbers, leaving out the empty rows and filling the gaps of the others."""
        values = cells.to_test.keeping(self._names).values
        if not (is_gap := np.isnan(values)).any():
            return values
        return np.asarray(np.where(is_gap, self._fillers, values)[~is_gap.all(axis=1)])

    def count_copied(self, generated: Cells) -> int:
        rows = self.rows(generated)
        return repeats.count_copied(self.real, rows) if len(rows) >= 2 else 0

    def repeats_in(self, generated: Cells) -> str | None:
        rows, fit = self.rows(generated), self.fit
        if len(rows) < 2:
            return None
        if fit is not None and (repeats.in_the_same_order(fit, rows) or repeats.dealt_from(fit, rows)):
            return "The generated rows are the fit rows; give the model's own samples instead."
        if repeats.duplicated(rows):
            return "The generated rows repeat each other more than chance explains; use each draw once."
        return None

    def dependence_in(self, generated: Cells) -> str | None:
        rows = self.rows(generated)
        if self.fit is not None:  # A model may draw its own training rows again and again, independently.
            ours, theirs = map(repeats.single_precision_keys, (rows, self.fit))
            rows = rows[~np.isin(ours, theirs)]
        series = series_sign(self.columns(generated), allow_many_groups=True)
        return series or copies_sign(dict(zip(self._names, rows.T, strict=True)))


def _first(findings: Iterable[str | None]) -> str | None:
    return next(filter(None, findings), None)
