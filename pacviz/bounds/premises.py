"""What the theorems assume, and how a run's facts bear on each assumption."""

from pacviz.bounds.theorem import Premise

IID = Premise("The rows are independent draws from one distribution.", "declared")
BOUNDED = Premise(
    "Data and model outputs lie in a convex domain of diameter Δ, fixed without the certificate split.",
    holds=lambda facts: facts["diameter"] is not None,
    otherwise="it needs a domain of finite diameter, and this data is unbounded",
)
GAUSSIAN_MANIFOLD = Premise(
    "The data is g*(w), with w standard normal in d* dimensions and g* K*-Lipschitz.",
    holds=lambda facts: facts.get("latent") == "gaussian",
    otherwise="it needs data known to be a Lipschitz image of a Gaussian, such as gaussian-manifold",
)
UNIFORM_MANIFOLD = Premise(
    "The data is g*(w), with w uniform on the unit cube in d* dimensions and g* K*-Lipschitz.",
    holds=lambda facts: facts.get("latent") == "uniform",
    otherwise="it needs data known to be a Lipschitz image of a uniform cube, such as uniform-manifold",
)

UNSEEN = Premise("No certificate row was trained on.")
LIPSCHITZ = Premise("The encoder and the decoder are Lipschitz, with constants proven from their weights.")
LEARNED_VARIANCE = Premise(
    "The decoder's deviation is Kσ-Lipschitz and above σ₁, with 0 < σ₁ < 1.",
    holds=lambda facts: "sigma1" in facts,
    otherwise="it needs a decoder whose variance is learned",
)
LOSS_FOLLOWS_INPUT = Premise(
    "The expected loss under q(·|x) is K-Lipschitz in x (the paper's Assumption 1).", "declared"
)
FIXED_LOSS = Premise("The prior and the loss were fixed without the n rows.", "declared")

PRIOR_UNSEEN = Premise("The prior was fixed without the certificate split.")
_PENALISED = (
    "a gradient penalty only encourages a slope of 1, and proves no Lipschitz constant for the critic"
)
LIPSCHITZ_CRITIC = Premise(
    "The critic is Lipschitz, and its gap is divided by its constant.",
    violation=lambda facts: _PENALISED if facts.get("gradient_penalty") else None,
)
BOUNDED_CRITIC = Premise("The critic's values lie in [−1, 1].")
LIPSCHITZ_GENERATORS = Premise(
    "Every generator that can be drawn maps the same uniform cube, and K is at least its constant and K*.",
    holds=lambda facts: "k_generator" in facts,
    otherwise="it needs a generator that is Lipschitz for every draw of its weights",
)
ONE_DRAW = Premise("One generator and its fake points were drawn once, from a fixed seed.")
MATCHING = Premise("U is the cost of a one-to-one matching, so it is at least the samples' W₁.")
PARTITION = Premise(
    "The cells cover the domain and were fixed without the certificate split. "
    "The bound is on the cells' probabilities, not on total variation itself."
)
