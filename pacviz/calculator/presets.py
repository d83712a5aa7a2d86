"""Inputs to start from: each row of the VAE supplement's Tables 1 and 2, and a WGAN on `ring`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pacviz.bounds.theorem import Theorem
from pacviz.calculator.case import is_gan


@dataclass(frozen=True)
class Preset:
    bound_id: str
    values: Mapping[str, float | str]
    note: str
    published: float | None = None


_TABLE_N = 20_000
# n/λ, the empirical loss, the KL over λ, and the bound, as published.
_TABLE_1 = (
    (0.01, 0.1110, 0.0192, 99.80),
    (0.025, 0.1237, 0.0505, 46.45),
    (0.05, 0.1299, 0.1010, 28.70),
    (0.075, 0.1403, 0.1511, 22.83),
    (0.1, 0.1436, 0.2003, 19.92),
    (0.25, 0.1732, 0.4883, 14.89),
    (0.5, 0.2162, 0.9602, 13.63),
    (0.75, 0.2725, 1.4122, 13.54),
    (1, 0.3596, 1.8593, 13.78),
)
_TABLE_2 = (
    (0.01, 0.0959, 0.0197, 195.81),
    (0.025, 0.1362, 0.0525, 87.59),
    (0.05, 0.1783, 0.1058, 51.58),
    (0.075, 0.2020, 0.1587, 39.63),
    (0.1, 0.2247, 0.2117, 33.69),
    (0.25, 0.3486, 0.5160, 23.28),
    (0.5, 0.4940, 0.9997, 20.30),
    (0.75, 0.6154, 1.4691, 19.691),
    (1, 0.7499, 1.9314, 19.686),
)
_TABLE_NOTE = (
    "The KL is the published one, times λ. It is too large: the authors' code passes σ where the formula "
    "expects ln σ². The VAE lab measures the true KL."
)
# σ₀, the KL, the critic's gap, and U.
_RING = (
    ("1e-7", 0.0, 0.039, 0.115),
    ("1e-3", 0.008, 0.033, 0.125),
    ("1e-2", 0.059, 0.066, 0.190),
    ("1e-1", 3.07, 0.493, 1.186),
)
_RING_NOTE = "Rounded measurements of one WGAN, not figures from the paper."


def _table_rows() -> Iterator[tuple[str, Preset]]:
    tables = {"Table 1, two-gaussians": (math.sqrt(7.12), _TABLE_1), "Table 2, circle": (3.8, _TABLE_2)}
    for table, (diameter, rows) in tables.items():
        for ratio, empirical, kl_over_lam, published in rows:
            lam, kl = f"n/{ratio}", round(kl_over_lam * _TABLE_N / ratio, 2)
            values = {"n": _TABLE_N, "delta": 0.05, "diameter": diameter, "k_encoder": 2, "k_decoder": 2}
            yield (
                f"{table}, λ = {lam}",
                Preset(
                    "vae-4.3",
                    {**values, "lam": lam, "empirical": empirical, "kl": kl},
                    _TABLE_NOTE,
                    published,
                ),
            )


def _ring_rows() -> Iterator[tuple[str, Preset]]:
    for sigma0, kl, gap, cost in _RING:
        values: dict[str, float | str] = {
            "n": 30_000,
            "lam": "n/512",
            "delta": 0.05,
            "diameter": 6.4,
            "kl": kl,
        }
        name = f"WGAN on ring, σ₀ = {sigma0}"
        yield f"{name}, form i", Preset("gan-3.1-i", values | {"empirical": gap}, _RING_NOTE)
        note = f"{_RING_NOTE} The KL stands in for the log density ratio, whose mean it is."
        yield f"{name}, form ii", Preset("gan-3.1-ii", values | {"empirical": cost}, note)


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
}


def starting_values(theorem: Theorem) -> dict[str, float | str]:
    """A value for every input that any theorem needs, taken from this theorem's paper."""
    if is_gan(theorem):
        return {**_OTHERS, **PRESETS["WGAN on ring, σ₀ = 1e-3, form ii"].values, "target": 0.15}
    return {**_OTHERS, **PRESETS["Table 1, two-gaussians, λ = n/0.5"].values, "target": 1}
