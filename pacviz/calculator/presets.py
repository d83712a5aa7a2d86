"""Inputs to start from: each row of the VAE supplement's Tables 1 and 2, and a WGAN on `ring`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pacviz.bounds.catalogue.vae import VAE_PAPER
from pacviz.bounds.published import TABLE_N, VAE_TABLES
from pacviz.bounds.theorem import Paper, Theorem


@dataclass(frozen=True)
class Preset:
    """A set of inputs for one theorem. `published` is the total that the paper prints for them, if any."""

    bound_id: str
    values: Mapping[str, float | str]
    note: str
    published: float | None = None


_TABLE_NOTE = (
    "The KL is the published one, times λ. It is not the true KL: the authors' code passes σ where the "
    "formula expects ln σ². The VAE lab measures the true one."
)
# Each row has σ₀, the KL, the critic's gap, and U.
_RING = (
    ("1e-7", 0.0, 0.039, 0.115),
    ("1e-3", 0.008, 0.033, 0.125),
    ("1e-2", 0.059, 0.066, 0.190),
    ("1e-1", 3.07, 0.493, 1.186),
)
_RING_NOTE = "Rounded measurements of one WGAN, not figures from the paper."


def _table_rows() -> Iterator[tuple[str, Preset]]:
    for table, diameter in zip(VAE_TABLES, (math.sqrt(7.12), 3.8), strict=True):
        fixed = {"n": TABLE_N, "delta": 0.05, "diameter": diameter, "k_encoder": 2, "k_decoder": 2}
        for row in table.rows:
            lam, kl = f"n/{row.n_over_lam}", round(row.kl * TABLE_N / row.n_over_lam, 2)
            values: dict[str, float | str] = {**fixed, "lam": lam, "empirical": row.empirical, "kl": kl}
            name = f"{table.name}, {table.dataset}, λ = {lam}"
            yield name, Preset("vae-4.3", values, _TABLE_NOTE, row.total)


def _ring_rows() -> Iterator[tuple[str, Preset]]:
    fixed: dict[str, float | str] = {"n": 30_000, "lam": "n/512", "delta": 0.05, "diameter": 6.4}
    for sigma0, kl, gap, cost in _RING:
        name = f"WGAN on ring, σ₀ = {sigma0}"
        yield f"{name}, form i", Preset("gan-3.1-i", fixed | {"kl": kl, "empirical": gap}, _RING_NOTE)
        note = f"{_RING_NOTE} The KL stands in for the log density ratio, whose mean it is."
        yield f"{name}, form ii", Preset("gan-3.1-ii", fixed | {"kl": kl, "empirical": cost}, note)


PRESETS = dict((*_table_rows(), *_ring_rows()))

# Plausible values for the inputs that no preset has.
_OTHERS = {
    "k_encoder": 2,
    "k_decoder": 2,
    "k_star": 1,
    "dim": 2,
    "a": 6,
    "k_sigma": 0.1,
    "sigma1": 0.5,
    "latent_gap": 0.87,
    "mean_distance": 1.1,
    "average_distance": 4.4,
    "moment": 0.28,
    "transport": 0.02,
}
# A measured moment belongs to one λ. These pairs are of the size that `two-gaussians` and `ring` give.
_WITH_OWN_LAM = {
    "w1-upper": {"lam": 140, "moment": 0.026},
    "held-out-measured": {"lam": 1600, "moment": 0.002},
    "vae-matched": {"lam": 400, "moment": 0.01},
}
# The numbers that a theorem starts from, by its paper. All other theorems start from the WGAN on `ring`.
_STARTS: dict[Paper | None, Mapping[str, float | str]] = {
    VAE_PAPER: {**PRESETS["Table 1, two-gaussians, λ = n/0.5"].values, "target": 1},
}
_USUAL_START = {**PRESETS["WGAN on ring, σ₀ = 1e-3, form ii"].values, "target": 0.15}


def starting_preset(theorem: Theorem) -> Mapping[str, float | str]:
    """Return the numbers, and the target ε, with which the calculator opens this theorem."""
    return _STARTS.get(theorem.paper, _USUAL_START)


def starting_values(theorem: Theorem) -> dict[str, float | str]:
    """Return the calculator's initial value for every input, including inputs that only other theorems use.

    The values come from this theorem's starting preset where it has them.
    """
    return {**_OTHERS, **starting_preset(theorem), **_WITH_OWN_LAM.get(theorem.id, {})}
