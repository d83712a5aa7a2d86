"""`pacviz.certify` and `pacviz.compare`."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from pacviz.api import Run
from pacviz.api.certificates import Certificate, Comparison
from pacviz.api.inputs import in_keywords, keyword_errors
from pacviz.api.run_samplers import sampler_of
from pacviz.data.comparing.features import Features
from pacviz.data.comparing.generated import UNNAMED
from pacviz.distances.comparing.options import Options
from pacviz.distances.comparing.scoring import score
from pacviz.models.catalogue import validated
from pacviz.models.own.generator import DrawnGenerator, sampler_of_draw
from pacviz.models.own.unpaid import certifying, refuse_remembered
from pacviz.util.errors import InputError, described
from pacviz.util.progress import progress

__all__ = ["Certificate", "Comparison", "DrawnGenerator", "certify", "compare"]


def certify(
    real: Any,
    generated: Any,
    fit: Any = None,
    delta: float = 0.05,
    *,
    features: Callable[[Any], Any] | None = None,
    **options: Any,
) -> Certificate:
    """Bound a generator's distance from the data from both sides, by W₁ and by the kernel distance.

    Rows may be given as an array, a DataFrame, a tensor or the path of a file. Pictures may be given as an
    array or a tensor of the shape (n, h, w) or with channels, in bytes or in [0, 1], or as a folder.

    Parameters
    ----------
    real : rows
        Real rows that the model never saw, in training or in tuning. Only a `Posterior` may have been trained
        on them.
    generated : rows, callable, Run or DrawnGenerator
        Independent samples of the model; a function that takes a number and returns that many fresh
        samples; a pacviz run; or what `Posterior.generator` returns.
    fit : rows, optional
        Other real rows, best of all the training set. They fix the scaling, the domain and everything else
        that must be chosen before measuring, and show whether the model copies them. By default, a quarter of
        `real` is set aside. For a `Posterior`, give the rows that trained its prior, if any.
    delta : float, default 0.05
        The probability that an interval may be wrong, for each distance by itself.
    features : callable, optional
        A fixed function from a batch of rows to a vector for each, which never saw the real rows. The result
        is then about those vectors. Every batch has the form of `real`. A torch module instead gets floats,
        with pictures in [0, 1] and their channels first.
    **options
        How the rows are read, as for a file: ``columns``, ``exclude``, ``scaling``, ``domain``, ``missing``
        and others. Rows that look dependent give only an estimate, unless you pass ``independent=True``.

    Returns
    -------
    Certificate
        The interval. It is a guarantee if its ``status`` is "certified".

    Raises
    ------
    InputError
        If the rows cannot be read or measured, or an option is wrong.

    See Also
    --------
    compare : Certify several generators together, and rank them.

    Examples
    --------
    These two uniform distributions are 0.5 apart:

    >>> import numpy as np, pacviz
    >>> real, generated = np.random.default_rng(0).uniform(size=(2, 300))
    >>> found = pacviz.certify(real, generated + 0.5, scaling="none", domain="0:1.5")
    >>> found.status, found.lower.total < 0.5 < found.upper.total
    ('certified', True)
    """
    if isinstance(generated, Mapping):
        raise InputError("certify takes one model; for a dictionary of them, use pacviz.compare.")
    return compare(real, {UNNAMED: generated}, fit, delta, features=features, **options)[UNNAMED]


def compare(
    real: Any,
    models: Mapping[str, Any],
    fit: Any = None,
    delta: float = 0.05,
    *,
    features: Callable[[Any], Any] | None = None,
    **options: Any,
) -> Comparison:
    """Certify several generators on the same real rows, and say which are proved nearer to the data.

    The intervals hold all together with probability 1 − δ. So where two of them do not overlap, one model is
    proved nearer than the other.

    Parameters
    ----------
    real : rows
        Real rows that no model ever saw, as an array, a DataFrame, a tensor or the path of a file. Only a
        `Posterior` may have been trained on them.
    models : dict of str to rows, callable, Run or DrawnGenerator
        Each model by its name, in any form that `certify` takes. Include every model that you tried, since
        the models share δ.
    fit : rows, optional
        Other real rows, such as the training set. By default, a quarter of `real` is set aside.
    delta : float, default 0.05
        The probability that any of the intervals may be wrong, for each distance by itself.
    features : callable, optional
        A fixed function from a batch of rows to a vector for each, as for `certify`.
    **options
        How the rows are read, as for `certify`.

    Returns
    -------
    Comparison
        A mapping from each name to its `Certificate`, with the pairs that are decided in ``nearer``.

    Raises
    ------
    InputError
        If the rows cannot be read or measured, or an option is wrong.

    Examples
    --------
    >>> import numpy as np, pacviz
    >>> real, good, shifted = np.random.default_rng(0).uniform(size=(3, 300))
    >>> pacviz.compare(real, {"good": good, "shifted": shifted + 2}).nearer
    [('good', 'shifted')]
    """
    if not isinstance(models, Mapping) or not models:
        raise InputError('models must be a dictionary with at least one entry, such as {"flow": rows}.')
    named = {str(name): _as_model(one) for name, one in models.items()}
    if len(named) < len(models):
        raise InputError("Two models have the same name once their keys are written as text; rename one.")
    chosen = validated(Options, options | {"delta": delta}, extra="forbid")
    with keyword_errors(), certifying(), progress(100) as report:
        measured = score(real, named, fit, chosen.preparation, report, _as_features(features))
    for warning in measured.reference.warnings:
        warnings.warn(in_keywords(warning), stacklevel=2)
    return Comparison(measured.at(chosen.delta))


def _as_model(given: Any) -> Any:
    if isinstance(given, Run):
        return sampler_of(given)
    if isinstance(given, DrawnGenerator):
        return sampler_of_draw(given)
    refuse_remembered(given)
    return given


def _as_features(function: Any) -> Features | None:
    if function is None:
        return None
    if not callable(function):
        raise InputError(f"features must be a function or a torch module, not {described(function)}.")
    name = getattr(function, "__name__", type(function).__name__)
    name = "the given function" if name in ("<lambda>", "partial", "features") else name
    if not hasattr(function, "named_modules"):
        return Features(function, name)
    from pacviz.models.nn.as_features import as_feature_function  # The caller has imported torch already.

    return Features(as_feature_function(function), name, is_network=True)
