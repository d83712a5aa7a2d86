"""The real rows, split and scaled once for all the models that are compared with them.

Some real rows are set aside as *fit rows*, by their position alone, and only those fix the columns and the
scaling. The others are the *certificate rows*. A model's *pilots* are the few of its rows that may be looked
at before measuring, and that are not measured.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from pacviz.data.checks import Checks
from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Cells, numbers_of
from pacviz.data.comparing.fields import choose_fields
from pacviz.data.comparing.guards import Guards
from pacviz.data.comparing.samples import FIT, MOST_VALUES, REAL, Reader
from pacviz.data.options import Preparation
from pacviz.data.points import Encoding, Field
from pacviz.data.screening import gap_warnings, outlier_warnings
from pacviz.data.signs import Signs, describe_codes
from pacviz.data.splits import MIN_ROWS
from pacviz.data.table import Table
from pacviz.util.arrays import Floats, Indices, Mask, Stream
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

Advance = Callable[[str, float], None]  # Takes what is being done, and the share of it that is done.


@dataclass(frozen=True)
class RealRows(ABC):
    """The real rows as they were read, before the models' columns narrow down what is measured."""

    fields: list[Field]
    real: Cells
    fit: Cells | None
    most_rows_per_call: ClassVar[int] = 10_000  # How many rows a model's function is asked for at once.

    @abstractmethod
    def read(self, given: Any, who: str, choose: Callable[[int], Indices], advance: Advance) -> Cells:
        """Read a model's rows in the same way. `choose` takes their number, and returns the ones to keep."""

    @abstractmethod
    def read_to_test(self, given: Any, who: str) -> Cells:
        """Read all of some other rows, only to look for copies in them."""

    @abstractmethod
    def reference(self, pilots: Mapping[str, Cells], options: Preparation) -> "Reference":
        """Settle what is measured, once every model has been read."""

    @abstractmethod
    def guards(self, reference: "Reference", options: Preparation) -> Guards:
        """Return the tests for copies and dependence."""

    @abstractmethod
    def numbers(self, reference: "Reference") -> Floats | None:
        """Return the real rows' own numbers as a table, or None if the rows are pictures."""

    @property
    def certificate_places(self) -> Indices:
        """The positions of the certificate rows, in random order."""
        return self.real.order[0 if self.fit else samples.set_aside(len(self.real.order)) :]

    @property
    def dimension(self) -> int:
        return sum(field.width for field in self.fields)


@dataclass(frozen=True)
class RealTable(RealRows):
    """The real rows as the columns of a table."""

    reader: Reader

    def read(self, given: Any, who: str, choose: Callable[[int], Indices], advance: Advance) -> Cells:
        return self.reader.read(given, who, choose).coded(self.fields, who)

    def read_to_test(self, given: Any, who: str) -> Cells:
        return self.read(given, who, np.arange, lambda doing, done: None)

    def reference(self, pilots: Mapping[str, Cells], options: Preparation) -> "Reference":
        self.reader.check_exclusions()
        return _make_reference(self, pilots, options)

    def guards(self, reference: "Reference", options: Preparation) -> Guards:
        encoding = reference.encoding
        return Guards(reference.real, reference.given_fit, encoding.fields, encoding.scaling.centre, options)

    def numbers(self, reference: "Reference") -> Floats:
        return reference.real.values


@dataclass(frozen=True)
class Vectors:
    """What a comparison measures in place of a table's columns: pixels, or a function's features."""

    subject: str  # Such as "the pixels of pictures of 28 × 28".
    units: str
    header: tuple[str, ...]  # The columns of the rows' previews. Pictures have none.
    checks: Checks
    features: str | None  # The name of the feature function.
    free_text: tuple[str, ...] = ()  # The columns of a table that hold free text.
    labels: tuple[str, ...] = ()  # The columns that hold identifiers or dates.


@dataclass(frozen=True)
class Reference:
    """The real rows in the columns that all models have, with their scaling. `fit` is in random order."""

    encoding: Encoding
    real: Cells
    given_fit: Cells | None
    certificate_places: Indices
    fit: Floats
    unmeasured: dict[str, str]  # Why each other column is not measured, unless the user excluded it.
    incomplete: int  # The number of real rows that were left out because they have gaps.
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    vectors: Vectors | None = None

    def certificate(self, count: int) -> Floats:
        """Return the cells of the first `count` certificate rows."""
        return self.real.values[self.certificate_places[:count]]

    def points(self, cells: Floats) -> Floats:
        """Convert rows of cells to points, without clipping. Pixels and features are points already."""
        return cells if self.vectors else self.encoding.points(cells)

    @property
    def scope(self) -> str:
        """A phrase for the result of a comparison, which says which columns and real rows were measured."""
        if self.vectors:
            return f"for {self.vectors.subject}"
        text = f"for {_the_columns(self.real.names)}"
        if self.unmeasured:
            text += f" but not {quoted(self.unmeasured)}"
        return f"{text}, and for {self.row_scope}" if self.row_scope else text

    @property
    def row_scope(self) -> str:
        """A phrase for the real rows that were measured, or "" if none were left out."""
        return "the real rows that have no gap" if self.incomplete else ""

    @property
    def limits(self) -> str:
        """A phrase that names the columns and real rows that were not measured, or "" if all were."""
        if self.vectors and self.vectors.features:
            return f"in {self.vectors.subject}"
        left_out = [_the_columns(self.unmeasured)] if self.unmeasured else []
        if self.incomplete:
            left_out.append("the real rows that have a gap")
        return f"leaving out {', and '.join(left_out)}" if left_out else ""


def _the_columns(names: Collection[str]) -> str:
    return f"the columns {quoted(names)}" if len(names) > 1 else f"the column {quoted(names)}"


def read_real(real: Any, fit: Any, options: Preparation) -> RealTable:
    """Read the real rows and any separate fit rows, and choose the columns to measure.

    A number that looks like a missing-value code is refused, unless `--missing` says what it is.
    """
    reader, sample = Reader.of_real(real, options)
    if fit is None:
        fitting = sample.only(sample.order[: samples.set_aside(len(sample.order))])
    else:
        most = max(MOST_VALUES // max(len(sample.columns), 1), MIN_ROWS)
        fitting = reader.read(
            fit, FIT, lambda count: samples.random_order(count, Stream.DATA, 1)[:most], is_real=True
        )
        samples.check_count(fitting.count, FIT)
    fields, outline = choose_fields(reader.outline, fitting, options)
    rows = RealTable(
        fields,
        sample.coded(fields, REAL),
        None if fit is None else fitting.coded(fields, FIT),
        replace(reader, outline=outline),
    )
    for who, cells in ((REAL, rows.real), (FIT, rows.fit)):
        if cells:
            Signs(codes=describe_codes(numbers_of(cells, fields))).refuse_codes(options, who)
    return rows


def _make_reference(rows: RealTable, pilots: Mapping[str, Cells], options: Preparation) -> Reference:
    """Keep the columns that all models have, and fit the scaling of those columns.

    `pilots` has an entry for each model. If any model's pilots have a missing value, the real rows with
    missing values are kept. Otherwise those real rows are left out.
    """
    outline = rows.reader.outline
    unmeasured = dict(outline.unmeasured)
    for who, cells in pilots.items():
        lacking = (field.name for field in rows.fields if field.name not in cells.by_name)
        unmeasured |= dict.fromkeys(lacking, f"{who[0].lower()}{who[1:]} lack it")
    shared = [field.name for field in rows.fields if field.name not in unmeasured]
    keeps_gaps = any(np.isnan(cells.keeping(shared).values).any() for cells in pilots.values())
    if not keeps_gaps:
        sparse = (name for name in shared if name in outline.sparse)
        unmeasured |= dict.fromkeys(sparse, "most of its cells are empty, and no model has gaps")
    if not (fields := [field for field in rows.fields if field.name not in unmeasured]):
        raise InputError("The models have no column in common; certify each alone.")
    names = [field.name for field in fields]
    real, given_fit = rows.real.keeping(names), rows.fit and rows.fit.keeping(names)
    places = rows.certificate_places
    fit = given_fit.values[given_fit.order] if given_fit else real.values[real.order[: -len(places)]]
    notes = [*real.notes, *(f"Fit rows: {note}" for note in (given_fit.notes if given_fit else ()))]
    notes += [f"Left out column {name!r}: {why}." for name, why in unmeasured.items()]
    is_kept = np.asarray(keeps_gaps | ~np.isnan(real.values).any(axis=1))
    warnings = _gap_warnings(real, fields, is_kept)
    if not keeps_gaps:
        places, fit = places[is_kept[places]], fit[~np.isnan(fit).any(axis=1)]
    if incomplete := int(np.count_nonzero(~is_kept)):
        gappy = quoted(name for name, values in real.by_name.items() if np.isnan(values).any())
        notes.append(
            f"Left out {incomplete:,} of {len(is_kept):,} real rows for gaps in {gappy}: no model has gaps, "
            "so only complete rows are compared."
        )
    if is_kept.sum() < MIN_ROWS or min(len(places), len(fit)) < 2:
        raise InputError(" ".join(["Too few real rows and fit rows have no gap.", *notes[-1:], *warnings]))
    encoding = Encoding.fitted(fields, fit, options)
    if encoding.constant and options.scaling == "column":
        notes.append(
            "These columns are constant in the fit rows, so they cannot be standardised and keep their "
            f"own units: {quoted(encoding.constant)}."
        )
    bounded = {
        field.name: np.clip(fit[:, at], *field.domain) if field.domain else fit[:, at]
        for at, field in enumerate(fields)
        if field.kind == "number"
    }
    warnings = outlier_warnings(numbers_of(real, fields), bounded, Signs()) + warnings
    return Reference(
        encoding, real, given_fit, places, fit, unmeasured, incomplete, tuple(notes), tuple(warnings)
    )


def _gap_warnings(real: Cells, fields: list[Field], is_kept: Mask) -> list[str]:
    if is_kept.all() or not is_kept.any():
        return []
    values = real.values * [field.kind != "category" for field in fields]  # A category has no mean to move.
    return gap_warnings(Table(real.names, values[is_kept], kept=is_kept, incomplete=values[~is_kept]))


def measurable_columns(real: Any, fit: Any, options: Preparation) -> dict[str, bool]:
    """Return {name: whether it is measured by default} for each real column that can be measured.

    The app calls this to list the columns that its user can choose from. The user may still leave a faulty
    column out, so no error is raised here for a likely missing-value code, an infinity, or a column that the
    fit rows lack.
    """
    lenient = options.model_copy(update={"missing": (*(options.missing or ()), "inf", "-inf", "none")})
    rows = None
    if fit is not None:
        with suppress(InputError):
            rows = read_real(real, fit, lenient)
    rows = rows or read_real(real, None, lenient)
    outline, usual = rows.reader.outline, {field.name for field in rows.fields}
    on_request = outline.unmeasured.keys() - outline.kinds.keys()  # Such as an identifier that is a number.
    return {name: name in usual for name in outline.names if name in usual or name in on_request}
