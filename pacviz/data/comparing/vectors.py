"""Reading the rows of a comparison that measures vectors and not columns: pixels, or a function's features.

The vectors are measured as they are, with no scaling. The rows are divided as those of a table are, and pass
the same tests for copies and dependence, on their *sketches* (see `sketches.py`).
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pacviz.data.checks import Checks
from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Cells, Previews
from pacviz.data.comparing.features import Features, allowed_wobble, check_fixed
from pacviz.data.comparing.guards import Guards
from pacviz.data.comparing.items import PictureKind, RawKind
from pacviz.data.comparing.reference import Advance, RealRows, Reference, Vectors
from pacviz.data.comparing.samples import FIT, MOST_VALUES, REAL
from pacviz.data.comparing.sketches import orders_within
from pacviz.data.options import FORM, Preparation
from pacviz.data.points import Encoding, Field
from pacviz.data.reading.pictures import open_pictures, stacked
from pacviz.data.reading.source import errors_about
from pacviz.data.splits import MIN_ROWS, Scaling
from pacviz.util.arrays import Floats, Indices, Stream
from pacviz.util.errors import InputError

_MOST_ROWS_AT_ONCE, _MOST_VALUES_AT_ONCE = 256, 4_000_000
_MOST_PREVIEWS = 1000
_PROBES, _MOST_ROWS_FOR_SPREAD = 3, 32
_UNSEEN_FEATURES = (
    "The feature function is fixed, and never saw the real rows or the generated ones: not in training, in "
    "tuning or in being picked. The guarantee is about the features, and not about what they leave out."
)


@dataclass(frozen=True)
class _Probes:
    """A few fit rows with their vectors, which a fixed feature function gives them in any batch."""

    rows: Any
    vectors: Floats
    wobble: float  # How far round-off may move a vector.


@dataclass(frozen=True)
class _Encoder:
    """The way from any input to vectors, sketches and previews."""

    kind: Any  # A PictureKind or a RawKind.
    features: Features | None
    probes: _Probes | None = None

    def vectors(self, batch: Any, who: str, width: int | None = None) -> Floats:
        if self.features is None:
            return np.asarray(self.kind.pixels(batch))
        prepare = self.kind.for_a_network if self.features.is_network else self.kind.for_a_function
        return self.features.of(prepare(batch), len(batch), who, width)

    @property
    def batch_size(self) -> int:
        return int(min(max(_MOST_VALUES_AT_ONCE // max(self.kind.values_per_row, 1), 1), _MOST_ROWS_AT_ONCE))

    def find_probes(self, source: Any, fit: Indices, who: str) -> _Probes:
        """Take the probes from the fit rows at `fit`, and check that they keep their vectors among more."""
        rows = self.kind.take(source, fit[:_PROBES])
        vectors = self.vectors(rows, who)
        count = max(min(self.batch_size, _MOST_ROWS_FOR_SPREAD), _PROBES + 2)
        more = self.vectors(self.kind.take(source, fit[:count][::-1]), who, vectors.shape[1])[::-1]
        check_fixed(vectors, more[:_PROBES], wobble := allowed_wobble(more))
        return _Probes(rows, vectors, wobble)

    def _check_beside_probes(self, rows: Any, vectors: Floats, who: str) -> None:
        """Check that some rows and the probes all keep their vectors when they share a batch."""
        if self.features and self.probes:
            together = self.vectors(self.kind.joined(self.probes.rows, rows), who, vectors.shape[1])
            check_fixed(np.concatenate([self.probes.vectors, vectors]), together, self.probes.wobble)

    def cells(self, source: Any, order: Indices, names: tuple[str, ...], who: str, advance: Advance) -> Cells:
        """Read the rows at the positions in `order`. Without `names`, only their sketches are made."""
        places, step = np.sort(order), math.ceil(len(order) / _MOST_PREVIEWS)
        values, sketches, previews = np.empty((len(places), len(names))), [], []
        size = self.batch_size
        doing = "computing features" if self.features else "reading pictures"
        for start in range(0, len(places), size):
            advance(f"{doing}, {start:,} of {len(places):,}", start / len(places))
            batch = self.kind.take(source, places[start : start + size])
            sketches.append(self.kind.sketch(batch))
            previews.append(self.kind.previews(batch)[-start % step :: step].copy())
            if names:
                values[start : start + size] = vectors = self.vectors(batch, who, len(names))
                if start % _MOST_ROWS_AT_ONCE < size:
                    self._check_beside_probes(batch[:_PROBES], vectors[:_PROBES], who)
        order = np.searchsorted(places, order)
        columns = {name: np.concatenate([each[name] for each in sketches]) for name in sketches[0]}
        orders = orders_within(self.kind.sketcher.orders, places) if source is self.kind.real else ()
        sketch = Cells(tuple(columns), np.array(list(columns.values())).T, order, len(source), (), orders)
        shown = Previews(np.arange(0, len(places), step), np.concatenate(previews))
        return Cells(names, values, order, len(source), (), sketch=sketch, previews=shown)


@dataclass(frozen=True)
class RealVectors(RealRows):
    """The real rows as pixels or features."""

    encoder: _Encoder
    # A feature function may be slow, and a network may not have room for thousands of pictures.
    most_rows_per_call = 1000

    def read(self, given: Any, who: str, choose: Callable[[int], Indices], advance: Advance) -> Cells:
        source = self.encoder.kind.open(given, who)
        if not len(source):
            raise InputError(f"{who} are empty.")
        return self.encoder.cells(source, choose(len(source)), self.real.names, who, advance)

    def read_to_test(self, given: Any, who: str) -> Cells:
        source = self.encoder.kind.open(given, who)
        return self.encoder.cells(source, np.arange(len(source)), (), who, lambda doing, done: None)

    def reference(self, pilots: Mapping[str, Cells], options: Preparation) -> Reference:
        width, features, kind = len(self.fields), self.encoder.features, self.encoder.kind
        scaling = Scaling(centre=(0.0,) * width, spread=(1.0,) * width, kind="none")
        encoding, places = Encoding(tuple(self.fields), scaling, np.zeros(width), ()), self.certificate_places
        fit = (
            self.fit.values[self.fit.order] if self.fit else self.real.values[self.real.order[: -len(places)]]
        )
        if features and (fit == fit[0]).all():
            raise InputError("features gives every fit row the same vector, so there is nothing to measure.")
        if features:
            subject = f"the {width:,} {'features' if width > 1 else 'feature'} from {features.name}"
            vectors = Vectors(
                subject,
                "the features' own units",
                kind.header,
                Checks(declared=(_UNSEEN_FEATURES,)),
                features.name,
                kind.sketcher.named("free text"),
                kind.sketcher.named("label"),
            )
        else:
            vectors = Vectors(kind.pixels_text, "pixel values from 0 to 1", (), Checks(), None)
        return Reference(encoding, self.real, self.fit, places, fit, {}, 0, (), (), vectors)

    def guards(self, reference: Reference, options: Preparation) -> Guards:
        sketch, sketcher = self.real.to_test, self.encoder.kind.sketcher
        hashed = sketcher.named("category", "free text", "label")
        fields = [Field(name, "category" if name in hashed else "number") for name in sketch.names]
        centres = np.ma.masked_invalid(sketch.values).mean(axis=0).filled(0).tolist()
        return Guards(self.real, self.fit, fields, centres, options, sketcher.named("free text"))

    def numbers(self, reference: Reference) -> Floats | None:
        kind = self.encoder.kind
        return kind.sketcher.numbers(kind.real) if isinstance(kind, RawKind) else None


def read_vectors(
    real: Any,
    fit: Any,
    models: Mapping[str, Any],
    features: Features | None,
    options: Preparation,
    advance: Advance,
) -> RealVectors:
    """Read the real rows and any fit rows as vectors. The real rows are pictures, or have `features`.

    `models` holds each model's rows under the words that an error message begins with. They are only opened
    here, so that a wrong shape is refused before any slow work.
    """
    kind = _kind(real, features, options)
    encoder = _Encoder(kind, features)
    sources: dict[str, Any] = {REAL: kind.real} | ({} if fit is None else {FIT: kind.open(fit, FIT)})
    for who, source in (sources | {who: kind.open(given, who) for who, given in models.items()}).items():
        samples.check_count(len(source), who)
    orders = {
        who: samples.random_order(len(source), Stream.DATA, index)
        for index, (who, source) in enumerate(sources.items())
    }
    if isinstance(kind, RawKind):
        for who, source in sources.items():
            kind.refuse_codes(source, who)
    tried = REAL if fit is None else FIT  # Either way, the first quarter of its order are fit rows.
    probes = encoder.find_probes(
        sources[tried], orders[tried][: samples.set_aside(len(orders[tried]))], tried
    )
    encoder, width = replace(encoder, probes=probes), probes.vectors.shape[1]
    names = tuple(f"{'feature' if features else 'pixel'} {at + 1}" for at in range(width))
    most, cells = max(min(MOST_VALUES // width, samples.MOST_REAL_ROWS), MIN_ROWS), {}
    for index, (who, source) in enumerate(sources.items()):

        def share(doing: str, done: float, index: int = index, who: str = who) -> None:
            advance(f"{who.removeprefix('The ')}: {doing}", (index + done) / len(sources))

        cells[who] = encoder.cells(source, orders[who][:most], names, who, share)
        searched = max(MOST_VALUES // len(cells[who].to_test.names), most)
        if who == FIT and len(source) > most:  # A model may copy the fit rows that are not measured, too.
            whole = encoder.cells(source, orders[who][:searched], (), who, lambda doing, done: None)
            cells[who] = replace(cells[who], sketch=whole.sketch)
    fields = [Field(name, "number", domain=None if features else (0.0, 1.0)) for name in names]
    return RealVectors(fields, cells[REAL], cells.get(FIT), encoder)


def _kind(real: Any, features: Features | None, options: Preparation) -> PictureKind | RawKind:
    pictures = None if features and _are_other_arrays(real) else open_pictures(real, REAL)
    allowed = {"independent", *(() if pictures else (*FORM, "missing"))}
    allowed |= {"scaling"} if options.scaling == "none" else set()
    for name, field in Preparation.model_fields.items():
        if name not in allowed and getattr(options, name) != field.default:
            what = "features, which are" if features else "pictures, whose pixels are"
            raise InputError(f"--{name} does not apply to {what} measured as they are.")
    return PictureKind(pictures, real) if pictures else RawKind.of_real(real, REAL, options)


def _are_other_arrays(real: Any) -> bool:
    """Tell whether each row is an array that holds neither bytes nor values in [0, 1], such as a series."""
    with errors_about(REAL):
        array = stacked(real)
    if array is None:
        return False
    has_pixels = array.dtype == np.uint8 or (array.dtype.kind == "f" and ((array >= 0) & (array <= 1)).all())
    return not (has_pixels and (array.ndim == 3 or (array.ndim == 4 and min(array.shape[1::2]) <= 4)))
