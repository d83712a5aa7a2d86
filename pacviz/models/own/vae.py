"""The VAE paper's bounds for a user's own encoder and decoder, measured as those of a run are.

The *fit rows* fix the scaling and the domain, and the bounds are computed on the *certificate rows*.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pacviz.bounds.catalogue.vae import VAE_PAPER
from pacviz.bounds.certificate import Evidence, result
from pacviz.bounds.formulas.moments import summarise
from pacviz.bounds.lam import resolve_lam
from pacviz.bounds.premises import UNSEEN
from pacviz.bounds.result import Result
from pacviz.bounds.terms import TERMS
from pacviz.data.checks import Checks
from pacviz.data.comparing.generated import TrainingRows
from pacviz.data.options import Preparation
from pacviz.data.splits import Space, Splits
from pacviz.distances import rows as of_rows
from pacviz.distances.evidence import build_evidence
from pacviz.distances.wasserstein.transport import block_transport_cost
from pacviz.models.catalogue import VaeSettings
from pacviz.models.measuring import sample_distance, to_points
from pacviz.models.nn.torch_state import plain_torch
from pacviz.models.own.networks import in_eval_mode, owner_of
from pacviz.models.own.vae_networks import OwnVae, output_names
from pacviz.models.own.vae_rows import VaeRows
from pacviz.models.vae.evaluator import Evaluator
from pacviz.util.arrays import Floats, Stream, random_stream
from pacviz.util.errors import DivergedError, InputError
from pacviz.util.threads import side_by_side

_AS_MEASURED = Checks(
    checked=("The networks ran in eval mode, and gave each row that was tried one output in any batch.",),
    declared=("The model's prior is N(0, I), and its decoder returns rows in the data's own units.",),
)
# This holds even if nothing was seen to move, since a decoder may leave the domain at rare codes.
_CLIPPED = "with the rows and the decoder's outputs clipped to the domain"
_NO_TEST_ROWS = dict.fromkeys(("test_reconstruction", "test_regeneration", "test_transport"))
_ROUND_OFF = 1e-6  # A smaller cost of clipping, as a share of the diameter, comes from single precision.
_MOST_COLUMNS_FOR_CELLS = 100


@dataclass(frozen=True)
class VaeFindings:
    """The bounds, and for each theorem that gave none, the reason."""

    results: dict[str, Result]
    not_applicable: dict[str, str]
    evidence: Evidence
    units: str
    notes: list[str]
    warnings: list[str]


class _OwnEvaluator(Evaluator):
    def __init__(self, vae: OwnVae, space: Space, stream: Stream) -> None:
        super().__init__(vae.latent, space, random_stream(0, stream), final=True)
        self._vae = vae

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        mu, sigma = self._vae.encode(x)
        return mu, sigma.log()

    def decode(self, z: Tensor) -> Tensor:
        return self._vae.decode(z)


def certify_own_vae(
    encoder: Any,
    decoder: Any,
    encoder_returns: Any,
    real: Any,
    fit: Any,
    options: Preparation,
    lam: str,
    delta: float,
    encoder_saw_real: bool,
    training_rows_of: Callable[[str], tuple[TrainingRows | None, str | None]],
) -> VaeFindings:
    """Read the rows, measure the networks on them, and apply each theorem whose constants are proved.

    For a network of a pacviz run, `training_rows_of` takes the run's id, and gives its rows or a doubt.
    """
    names = output_names(encoder_returns)
    owners = owner_of(encoder, "encoder"), owner_of(decoder, "decoder")
    run_space = getattr(owners[1], "run_space", None)
    if options.domain or "scaling" in options.model_fields_set or not isinstance(run_space, Space):
        run_space = None
    if "scaling" not in options.model_fields_set:
        options = options.model_copy(update={"scaling": "none"})
    rows = VaeRows(real, fit, options, run_space)
    splits, space, n = rows.splits, rows.splits.space, len(rows.splits.certificate)
    lam_value = resolve_lam(lam, n)
    # An encoder may draw a code that it also returns, which would advance the caller's random numbers.
    with plain_torch(), torch.no_grad(), torch.random.fork_rng(devices=[]), in_eval_mode(*owners):
        try:
            vae = OwnVae(encoder, decoder, names, space, rows.shape, splits.fit)
        except InputError as error:  # The cause may be a column that was left out.
            raise InputError(" ".join([str(error), *rows.notes])) from None
        measured, generated, moves = _measure(vae, splits)
        constants, unproven = vae.constants()  # Last, since a network may cache one of the recorded tensors.

    run_ids = {owner.run_id for owner in owners if hasattr(owner, "run_id")}
    of_runs = [training_rows_of(str(run_id)) for run_id in run_ids]
    least = _ROUND_OFF * (space.domain.diameter or 0)
    costs = {name: of_rows.clipping_cost(rows.moves, own) for name, own in moves.items()}
    costs = {name: cost for name, cost in costs.items() if cost > least}
    evidence = build_evidence(
        measured | constants | _NO_TEST_ROWS,
        {"n": n, "model_unseen": True, "outside": max(costs.values(), default=0.0), **space.facts()},
        [
            _AS_MEASURED,
            Checks(checked=tuple(space.caveats(splits.clipped_share, n))),
            *rows.checks(generated, [training for training, _ in of_runs if training]),
            *(Checks(doubt=doubt) for _, doubt in of_runs),
        ],
        first_hand=True,
        scope=", ".join(filter(None, [rows.scope, f"in {space.units}", _CLIPPED])),
        lam=lam_value,
    )
    results, not_applicable = _apply_theorems(evidence, unproven, encoder_saw_real, costs, delta)
    warnings = list(rows.warnings)
    if moves["reconstruction"].mean() > measured["reconstruction"] + least:
        warnings.append(
            "The decoder's outputs lie far outside the domain. If they are logits, or in other units than "
            "the rows, end the decoder with the step that turns them into rows."
        )
    return VaeFindings(results, not_applicable, evidence, space.units, rows.notes, warnings)


def _measure(vae: OwnVae, splits: Splits) -> tuple[dict[str, Any], Floats, dict[str, Floats]]:
    """Return the measurements, n generated points, and how far clipping moved each of the decoder's outputs
    in reconstruction and in generation.
    """
    real, fit, space, domain = splits.certificate, splits.fit, splits.space, splits.space.domain
    evaluator = _OwnEvaluator(vae, space, Stream.MEASURING)
    seen, outputs = evaluator.reconstruct(real), vae.decode(evaluator.normal(len(real)))
    generated = to_points(outputs, space)
    moves = {
        "reconstruction": np.linalg.norm(vae.decode(seen.z).numpy() - seen.points, axis=1),
        "generation": np.linalg.norm(outputs.numpy() - generated, axis=1),
    }
    found = evaluator.on_certificate_rows(splits, real, seen, generated)
    centre = of_rows.mean(fit, domain)
    reach = of_rows.reach(centre, domain)
    matchings = [
        lambda: {"transport": _matching_cost(real, generated)},
        lambda: {"fit_transport": _matching_cost(real, of_rows.repeated(fit, len(real)))},
    ]
    more = side_by_side(matchings, real.size) | {
        "reach": reach,
        "radii": summarise(of_rows.radii(real, centre, domain), reach),
        "fit_radii": summarise(of_rows.radii(fit, centre, domain), reach),
    }
    spreads = _OwnEvaluator(vae, space, Stream.FIT_CODES).loss_spreads(fit, found.losses)
    return found.scalars | spreads | more, generated, moves


def _matching_cost(real: Floats, other: Floats) -> float:
    if real.shape[1] <= _MOST_COLUMNS_FOR_CELLS:
        return sample_distance(real, other, final=True)
    return block_transport_cost(len(real), real.__getitem__, other.__getitem__)


def _apply_theorems(
    evidence: Evidence,
    unproven: dict[str, str],
    encoder_saw_real: bool,
    clipping_costs: dict[str, float],
    delta: float,
) -> tuple[dict[str, Result], dict[str, str]]:
    results, not_applicable = {}, {}
    with_constants = {**evidence.measured, **dict.fromkeys(unproven, True)}
    for theorem in VaeSettings.final_theorems():
        if theorem.paper is not VAE_PAPER or theorem.unmet(with_constants):
            continue
        if encoder_saw_real and UNSEEN in theorem.premises:
            not_applicable[theorem.id] = "it needs an encoder that never saw the real rows"
            continue
        if reasons := [reason for name, reason in unproven.items() if name in theorem.needs]:
            not_applicable[theorem.id] = f"it needs a Lipschitz constant, and {'; and '.join(reasons)}"
            continue
        try:
            bound = result(theorem, evidence, evidence.launch_lam, delta)
        except DivergedError:
            not_applicable[theorem.id] = "its total is too large to compute"
            continue
        cost = clipping_costs.get(
            "generation" if theorem.quantity.ladder == "generation" else "reconstruction"
        )
        results[theorem.id] = _with_outside(bound, cost) if cost else bound
    return results, not_applicable


def _with_outside(bound: Result, cost: float) -> Result:
    """Add the term `outside`, so that clipping cannot flatter a decoder whose outputs leave the domain."""
    terms = bound.terms | {"outside": cost}
    return replace(
        bound,
        terms={name: terms[name] for name in TERMS if name in terms},
        total=bound.total + cost,
        ceiling=bound.ceiling and bound.ceiling + cost,
    )
