"""`pacviz.certify` and `pacviz.compare`."""

import warnings
from collections.abc import Mapping
from typing import Any

from pacviz.api import Run
from pacviz.api.certificates import Certificate, Comparison
from pacviz.api.inputs import in_keywords, keyword_errors
from pacviz.api.run_samplers import sampler_of
from pacviz.distances.comparing.options import Options
from pacviz.distances.comparing.scoring import ONLY, score
from pacviz.models.catalogue import validated
from pacviz.util.errors import InputError
from pacviz.util.progress import progress

__all__ = ["Certificate", "Comparison", "certify", "compare"]


def certify(real: Any, generated: Any, fit: Any = None, delta: float = 0.05, **options: Any) -> Certificate:
    """An interval on the Wasserstein distance W₁ between the data and a generator, with probability 1 − δ.

    `real` must be rows that the model never saw. `generated` is its independent samples, a function that
    returns so many fresh ones, or a pacviz run. `fit` is other real rows, such as the training set: they
    give the scaling, the domain and the witnesses. Without them, a quarter of `real` is set aside.
    Rows are an array, a DataFrame, a tensor or a file's path. The `options` are those of a file, such as
    `columns`, `scaling`, `domain` and `missing`. Rows that look dependent give only an estimate, unless you
    declare `independent=True`.

    >>> import numpy as np
    >>> real, generated = np.random.default_rng(0).uniform(size=(2, 1000))
    >>> found = certify(real, generated + 0.5, scaling="none", domain="0:1.5")
    >>> found.status, found.lower.total < 0.5 < found.upper.total
    ('certified', True)
    """
    if isinstance(generated, Mapping):
        raise InputError("certify takes one model; for a dictionary of them, use pacviz.compare.")
    return compare(real, {ONLY: generated}, fit, delta, **options)[ONLY]


def compare(
    real: Any, models: Mapping[str, Any], fit: Any = None, delta: float = 0.05, **options: Any
) -> Comparison:
    """`certify` for each of several named generators. The intervals hold together, with probability 1 − δ.

    So where two do not meet, one model is proved nearer to the data. Name every model that you tried.
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must be a dictionary with at least one entry, such as {"flow": rows}.')
    named = {str(name): sampler_of(one) if isinstance(one, Run) else one for name, one in models.items()}
    if len(named) < len(models):
        raise InputError("Two models have the same name.")
    chosen = validated(Options, options | {"delta": delta}, extra="forbid")
    with keyword_errors(), progress(100) as report:
        measured = score(real, named, fit, chosen.preparation, report)
    for warning in measured.ground.warnings:
        warnings.warn(in_keywords(warning), stacklevel=2)
    return Comparison(measured.at(chosen.delta))
