"""`pacviz.certify_vae`."""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import Any, NoReturn

from pacviz.api.inputs import in_keywords, keyword_errors
from pacviz.bounds.lam import lam_text
from pacviz.bounds.result import Result, brief, round_up, standing
from pacviz.bounds.wording import by_quantity, each_alone
from pacviz.data.options import Preparation
from pacviz.distances.comparing.options import Options
from pacviz.util.fields import one_value, validated
from pacviz.util.tables import Display, Table


@dataclass(eq=False, repr=False)
class VaeBounds(dict[str, Result]):
    """The bounds of `certify_vae`: a dictionary from each bound's id to its `Result`.

    Attributes
    ----------
    k_encoder, k_decoder : float or None
        The proven Lipschitz constants Kφ and Kθ, or None for a network that has a layer with no proven bound.
    not_applicable : dict of str to str
        The id of each bound that is missing, with the reason, such as a layer that has no constant.
    n : int
        The number of rows on which the bounds were computed.
    diameter : float
        Δ, the diameter of the domain.
    delta : float
        The probability that a certified bound may fail, for each bound by itself.
    units : str
        The units of the bounds, of Δ and of the constants.
    notes : tuple of str
        What was left out in reading the rows, and what may make a bound less useful.

    Examples
    --------
    >>> import numpy as np, pacviz
    >>> networks = pacviz.open_run("example-vae-two-gaussians").modules()
    >>> real = np.random.default_rng(0).normal([1, 0], 0.1, size=(200, 2))
    >>> found = pacviz.certify_vae(networks["encoder"], networks["decoder"], real)
    >>> round(found.k_decoder, 1), found.n, found.not_applicable
    (2.0, 150, {})
    """

    k_encoder: float | None
    k_decoder: float | None
    not_applicable: dict[str, str]
    n: int
    diameter: float
    delta: float
    units: str
    notes: tuple[str, ...]

    def __missing__(self, bound_id: str) -> NoReturn:
        if bound_id in self.not_applicable:
            raise KeyError(
                f"There is no bound {bound_id} for these networks: {self.not_applicable[bound_id]}."
            )
        raise KeyError(f"There is no bound {bound_id!r} here; choose from {', '.join(self)}.")

    def __str__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def _display(self) -> Display:
        constants = {"Kφ": self.k_encoder, "Kθ": self.k_decoder}
        known = [f"n = {self.n:,}", f"Δ = {round_up(self.diameter)}"]
        known += [f"{name} ≤ {round_up(value)}" for name, value in constants.items() if value is not None]
        results = list(chain(*by_quantity(self.values()).values()))
        rows = [[brief(one, with_status=False), standing(one), one.quantity] for one in results]
        uncertified = {one.id: one.invalid_because or one.estimate_because for one in results}
        notes = [f"{each_alone(self.delta, results)} Distances are in {self.units}."]
        unseen = "neither network saw" if "held-out" in self else "the decoder never saw"
        notes.append(f"The bounds assume that {unseen} the real rows.")
        notes.append("They are about rows and outputs that are clipped to the domain.")
        if any("outside" in one.terms for one in results):
            notes[-1] += " The term outside adds how far that moved those that were seen."
        notes += [*_reasons("No guarantee", uncertified), *_reasons("No bound", self.not_applicable)]
        table = Table(["bound", "status", "on"], rows)
        return Display(f"A VAE's bounds, with {', '.join(known)}", table, [*notes, *self.notes])


def certify_vae(
    encoder: Any,
    decoder: Any,
    real: Any,
    fit: Any = None,
    lam: float | str = "n",
    delta: float = 0.05,
    *,
    encoder_returns: str | None = None,
    encoder_saw_real: bool = False,
    **options: Any,
) -> VaeBounds:
    """Compute the VAE paper's bounds for your own torch encoder and decoder.

    The prior is N(0, I), and the loss is the Euclidean distance between a row and its reconstruction. Copies
    of the networks run on the CPU in eval mode, so yours do not change. Asking again gives the same numbers.

    Parameters
    ----------
    encoder : torch.nn.Module, or a method of one
        Maps a batch of rows to a diagonal Gaussian for each. It returns a ``torch.distributions.Normal``; or
        a dictionary or a named tuple with the names of `encoder_returns`; or a plain tuple, which
        `encoder_returns` must then describe.
    decoder : torch.nn.Module, or a method of one
        Maps a batch of codes to rows in the units of `real`, and so not to logits.
    real : rows
        Real rows in the shape and the units that the encoder takes, as an array, a tensor, a DataFrame or the
        path of a table. Neither network may have seen them, in training or in tuning.
    fit : rows, optional
        Other real rows, best of all the training set. They fix the domain and everything else that must be
        chosen before measuring. By default, a quarter of `real` is set aside.
    lam : float or str, default "n"
        λ, as a number or as text such as "4*n". Choose it before you see a result. A β-VAE suits "n/β".
    delta : float, default 0.05
        The probability that a bound may fail, for each bound by itself.
    encoder_returns : str, optional
        The names of a plain tuple's parts, such as "mu, logvar" or "z, mu, sigma". The mean is ``mu``, and
        the spread is ``logvar``, ``sigma``, ``log_sigma`` or ``var``. Any other part is ignored.
    encoder_saw_real : bool, default False
        Pass True if the encoder alone was trained further on `real`, with the decoder fixed. The paper's
        theorems allow that. "held-out" and "held-out-measured" do not, and are then left out.
    **options
        How the rows are read, as for `certify`, such as ``domain=(0, 1)`` or ``independent=True``. Distances
        are in the rows' own units unless you pass ``scaling``. The networks of a pacviz run bring that run's
        scaling and domain, unless you pass either.

    Returns
    -------
    VaeBounds
        A dictionary from each bound's id to its `Result`. If a layer has no proven Lipschitz constant, the
        bounds that need one are missing, and a warning and ``not_applicable`` name the layer.

    Raises
    ------
    InputError
        If the rows cannot be read, or a network does not fit them or this description.

    See Also
    --------
    certify : Bound a decoder's distance from the data from both sides, and more tightly.

    Examples
    --------
    >>> import pacviz, torch
    >>> class Encoder(torch.nn.Module):
    ...     def __init__(self):
    ...         super().__init__()
    ...         self.mu, self.logvar = torch.nn.Linear(2, 1), torch.nn.Linear(2, 1)
    ...
    ...     def forward(self, x):
    ...         return self.mu(x), self.logvar(x)
    >>> decoder = torch.nn.Sequential(torch.nn.Linear(1, 2), torch.nn.Sigmoid())
    >>> real = torch.rand(200, 2, generator=torch.Generator().manual_seed(0))
    >>> found = pacviz.certify_vae(Encoder(), decoder, real, encoder_returns="mu, logvar", domain=(0, 1))
    >>> found["vae-4.3"].status
    'certified'
    """
    chosen = validated(Options, options | {"delta": delta}, extra="forbid")
    preparation = Preparation(**chosen.model_dump(include=set(options)))  # It knows which ones were given.
    typed_lam = lam_text(one_value("lam", lam))
    from pacviz.api.run_samplers import training_rows_of
    from pacviz.models.own.vae import certify_own_vae  # Only this call needs torch.

    with keyword_errors():
        found = certify_own_vae(
            encoder,
            decoder,
            encoder_returns,
            real,
            fit,
            preparation,
            typed_lam,
            chosen.delta,
            encoder_saw_real,
            training_rows_of,
        )
    for warning in (*found.warnings, *_reasons("No bound", found.not_applicable)):
        warnings.warn(in_keywords(warning), stacklevel=2)
    measured = found.evidence.measured
    bounds = VaeBounds(
        k_encoder=measured.get("k_encoder"),
        k_decoder=measured.get("k_decoder"),
        not_applicable=found.not_applicable,
        n=measured["n"],
        diameter=measured["diameter"],
        delta=chosen.delta,
        units=found.units,
        notes=tuple(map(in_keywords, (*found.notes, *found.warnings))),
    )
    bounds.update(found.results)
    return bounds


def _reasons(opening: str, by_id: dict[str, Any]) -> list[str]:
    """Return one sentence for each distinct reason, which names the bounds that have this reason."""
    ids = defaultdict(list)
    for bound_id, reason in by_id.items():
        ids[reason].append(bound_id)
    return [f"{opening} from {', '.join(ids[reason])}: {reason}." for reason in ids if reason]
