"""Inputs that every theorem accepts."""

from hypothesis import settings
from hypothesis import strategies as st

PLAIN = {
    "n": 20_000,
    "lam": 500,
    "delta": 0.05,
    "empirical": 0.3,
    "kl": 40,
    "outside": 0.02,
    "diameter": 3,
    "k_encoder": 2,
    "k_decoder": 1.5,
    "k_star": 1.2,
    "dim": 3,
    "a": 6,
    "k_sigma": 0.1,
    "sigma1": 0.5,
    "latent_gap": 0.8,
    "mean_distance": 1.1,
    "average_distance": 4.4,
    "moment": 0.28,
    "transport": 0.02,
}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=15)


def log_uniform(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


def counts(high):
    return log_uniform(0, high).map(round)


def any_inputs(bound_id):
    sizes = ["kl", "k_encoder", "k_decoder", "k_star", "k_sigma", "latent_gap", "mean_distance", "moment"]
    return st.fixed_dictionaries(
        dict.fromkeys([*sizes, "average_distance", "transport"], log_uniform(-3, 3))
        | {
            "n": counts(8),
            "lam": log_uniform(-2, 9),
            "delta": log_uniform(-9, -0.5),
            "empirical": st.floats(0, 1),
            "diameter": log_uniform(0, 3),
            "dim": counts(2),
            "a": st.floats(8, 12),
            "sigma1": st.floats(0.01, 0.99),
        }
        | ({"kl": st.floats(-30, 100)} if bound_id.endswith("-ii") else {}),
        optional={"m": counts(8), "grid_size": counts(3), "decoders": counts(12)},
    )
