"""What the theorems assume, and what must be known of the data and the model for each to apply.

Most premises hold because of how a model is built and trained. No measurement can show that, so they are
listed as declared. Three are checked while measuring:

- The domain: `Splits` refuses a certificate row outside it, and `to_points` projects outputs onto it.
- The Lipschitz constants: `certified_constant` and `lipschitz_constant` compute them from the weights.
- The matching: `transport.py` checks that it is a permutation.
"""

from pacviz.bounds.result import Assumption
from pacviz.bounds.theorem import Premise

IID = Premise("The rows are independent draws from one distribution.")
BOUNDED = (
    Premise(
        "The rows and the model's outputs lie in a convex domain of diameter Δ.",
        ("diameter",),
        "it needs a domain of finite diameter, and this data is unbounded",
        checked_by="diameter",
    ),
    Premise("The domain was fixed without the certificate split."),
)
# The fact `latent` is a manifold's distribution of w, "gaussian" or "uniform", and run.json stores it so.
# It is not the setting `latent`, which is a model's latent size.
GAUSSIAN_MANIFOLD = Premise(
    "The data is g*(w), with w standard normal in d* dimensions and g* K*-Lipschitz.",
    ("latent",),
    "it needs data known to be a Lipschitz image of a Gaussian, such as gaussian-manifold",
    holds=lambda known: known["latent"] == "gaussian",
)
UNIFORM_MANIFOLD = Premise(
    "The data is g*(w), with w uniform on the unit cube in d* dimensions and g* K*-Lipschitz.",
    ("latent",),
    "it needs data known to be a Lipschitz image of a uniform cube, such as uniform-manifold",
    holds=lambda known: known["latent"] == "uniform",
)

UNSEEN = Premise(
    "The model saw no certificate row in training, in tuning, or in a pick that is not paid for.",
    ("model_unseen",),
    "it needs a model that never saw the certificate split",
)
DECODER_UNSEEN = Premise(
    "The decoder saw no certificate row in training, in tuning, or in a pick that is not paid for. "
    "The encoder may have seen those rows.",
    UNSEEN.needs,
    UNSEEN.otherwise,
)
FIT_ROWS_APART = Premise(
    "The fit rows were fixed without the certificate rows. This bound lets the encoder and the decoder have "
    "seen both."
)
LIPSCHITZ_DECODER = Premise(
    "The decoder is Lipschitz, with a constant proven from its weights.",
    ("k_decoder",),
    "it needs a proven Lipschitz constant of the decoder",
    checked_by="k_decoder",
)
LIPSCHITZ = Premise(
    "The encoder and the decoder are Lipschitz, with constants proven from their weights.",
    ("k_encoder", "k_decoder"),
    "it needs proven Lipschitz constants",
    checked_by="k_decoder",
)
LEARNED_VARIANCE = Premise(
    "The decoder's deviation is Kσ-Lipschitz and above σ₁, with 0 < σ₁ < 1.",
    ("sigma1", "k_sigma"),
    "it needs a decoder whose variance is learned",
    checked_by="k_sigma",
)
LOSS_FOLLOWS_INPUT = Premise(
    "The expected loss on any one point, under q(·|x), is K-Lipschitz in x (the paper's Assumption 1)."
)
FIXED_LOSS = Premise("The prior and the loss were fixed without the n rows.")

PRIOR_UNSEEN = Premise(
    "The prior was fixed without the certificate split.", ("prior_unseen",), "it needs a prior over weights"
)
_PENALISED = (
    "a gradient penalty only encourages a slope of 1, and proves no Lipschitz constant for the critic"
)
LIPSCHITZ_CRITIC = Premise(
    "The critic is Lipschitz, and its gap is divided by its constant.",
    ("critic_slope",),
    "it needs a Lipschitz critic",
    violation=lambda known: _PENALISED if known.get("critic_slope") == "penalised" else None,
    checked_by="k_critic",
)
BOUNDED_CRITIC = Premise(
    "The critic's values lie in [−1, 1].", ("critic_bounded",), "it needs a bounded critic"
)
LIPSCHITZ_GENERATORS = Premise(
    "Every generator that can be drawn maps the same uniform cube, and K is at least its constant and K*.",
    ("k_generator", "cube_latent"),
    "it needs a generator with the manifold's latent size, which is Lipschitz for every draw of its weights",
    holds=lambda known: known["cube_latent"] == known.get("dim"),
)
ONE_DRAW = Premise(
    "One generator and its fake points were drawn once, from a fixed seed.",
    ("log_density_ratio",),
    "it needs one generator drawn from a posterior",
)
MATCHING = Premise(
    "U is the cost of a one-to-one matching, so it is at least the samples' W₁.",
    ("transport",),
    "it needs U, the cost of matching real with generated points",
    checked_by="transport",
)
PARTITION = Premise(
    "The cells cover the domain and were fixed without the certificate split. "
    "The bound is on the cells' probabilities, not on total variation itself.",
    ("cell_distance",),
    "it needs the distance between cell probabilities",
)

UNSEEN_OR_DRAWN = Premise(
    "The generator never saw the certificate rows; or it is one draw from a posterior, whose prior never "
    "did, and pays its log density ratio.",
    otherwise="it needs a model that never saw the certificate split, or one draw from a posterior",
    holds=lambda known: (
        bool(known.get("model_unseen")) or (ONE_DRAW.is_met(known) and PRIOR_UNSEEN.is_met(known))
    ),
)
REPEATED_MATCHING = Premise(
    "U is the cost of a matching of each row with equally many generated points, so at least their W₁.",
    checked_by="repeated_transport",
)
FIT_MATCHING = Premise(
    "U is the cost of a one-to-one matching of the certificate rows with the fit rows that give the loss.",
    checked_by="fit_transport",
)
WITNESS = Premise("The witness is 1-Lipschitz, and was made of fit rows and pilot points alone.")
FIXED_KERNEL = Premise(
    "The kernel's frequencies come from a fixed seed, and its bandwidth from the fit rows."
)
KERNEL_WITNESS = Premise("The kernel distance's witness was made of fit rows and pilot points alone.")
OWN_LAM = Premise(
    "λ is below its limit. Given the model and any KL that λ plans for, λ and the points from which spreads "
    "are measured depend only on fit rows and pilots."
)
# Assumed wherever rows were clipped to a domain. No finite sample can show that it holds.
NO_FARTHER_ROWS = Assumption(
    "declared", "No rows that are too rare to have been seen lie far beyond those that were seen."
)
