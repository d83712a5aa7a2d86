"""A pacviz run as a model to certify. Unlike any other model, it can say which rows it was trained on."""

from collections.abc import Iterable
from itertools import count

import numpy as np

from pacviz.api import Run
from pacviz.data import repeats
from pacviz.data.comparing.generated import Sampler, TrainingRows
from pacviz.data.domain import to_bytes
from pacviz.data.splits import assign_rows
from pacviz.data.table import Table
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.labels import run_label
from pacviz.runs.home.store import Store
from pacviz.util.arrays import Bytes, Floats, Stream, random_stream
from pacviz.util.errors import InputError

_IMAGES_AT_ONCE = 1000


def sampler_of(run: Run) -> Sampler:
    """Wrap a run as a sampler that knows its training rows.

    The sampler's seeds start at 2³¹. A bound needs fresh samples, and a user is unlikely to have looked at
    the samples of such large seeds.
    """
    store, seeds = Store(), count(2**31)
    folder = store.open(run.id)
    training, doubt = training_rows_of(run.id)
    label = run_label(folder, store.name(folder), with_model=True)
    return Sampler(
        lambda size: run.sample(size, seed=next(seeds)),
        training,
        doubt,
        is_independent=True,
        run_id=run.id,
        run_label=label,
    )


def training_rows_of(run_id: str) -> tuple[TrainingRows | None, str | None]:
    """Return the rows that a run trained on, unless they were synthetic; and a doubt, if they are lost."""
    store = Store()
    try:
        folder = store.open(run_id)
        read = _training_images if folder.plan.space.is_image else _training_table
        return read(store, folder), None
    except InputError:
        return None, "the run's training rows are not on this machine, so it may have seen the real rows"


def _trains_on_certificate_rows(folder: RunFolder) -> bool:
    return not folder.settings.facts(folder.plan.space).get("model_unseen")


def _training_table(store: Store, folder: RunFolder) -> TrainingRows | None:
    """Return the table rows that a run trained on, or None if the run's data was synthetic."""
    import pandas as pd

    if not ((data := store.user_data(folder)) and isinstance(table := data.source, Table)):
        return None
    seen = np.concatenate(assign_rows(table)[: 2 if _trains_on_certificate_rows(folder) else 1])
    return TrainingRows(rows=pd.DataFrame(table.values[seen], columns=list(table.columns), copy=False))


def _training_images(store: Store, folder: RunFolder) -> TrainingRows:
    """Return the pictures that a run trained on, each as one row of bytes."""
    splits = store.splits(folder)
    seen = [splits.fit, splits.certificate] if _trains_on_certificate_rows(folder) else [splits.fit]
    pictures = [to_bytes(splits.space.points(piece)) for part in seen for piece in _pieces(part)]

    def include(real: Floats) -> bool:
        if real.shape[1] != splits.space.dimension:  # Some pixels were left out, so no picture can be known.
            return False
        white = 255 if np.nanmax(real) > 1.5 else 1
        given = (to_bytes(np.nan_to_num(piece / white).clip(0, 1)) for piece in _pieces(real))
        return repeats.overlap(_fingerprints(given), _fingerprints(pictures))

    return TrainingRows(np.concatenate(pictures), include)


def _pieces(images: Floats) -> list[Floats]:
    return np.split(images, range(_IMAGES_AT_ONCE, len(images), _IMAGES_AT_ONCE))


def _fingerprints(pieces: Iterable[Bytes]) -> Floats:
    """Return three exact numbers that identify each picture, so that thousands can be compared quickly."""
    found = []
    for pictures in pieces:
        weights = random_stream(0, Stream.DATA).integers(2**30, size=(pictures.shape[1], 3))
        found.append(pictures.astype(np.float64) @ weights.astype(np.float64))
    return np.concatenate(found)
