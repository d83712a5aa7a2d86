"""The terms that bounds are made of, in the order in which they are shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """How one term of a bound is labelled, coloured and explained."""

    label: str  # The papers' name for the term.
    plain: str  # A name for readers who do not know the papers.
    colour: str  # From Okabe and Ito's palette. Each is visible on white and on the dark theme.
    meaning: str


TERMS = {
    "empirical": Term(
        "empirical loss", "Misfit", "#2B8CD6", "How far the model is from the certificate split's rows."
    ),
    "kl": Term(
        "KL",
        "Price of learning",
        "#E69F00",
        "How far the posterior has moved from the prior, divided by λ. For one drawn generator it is a log "
        "density ratio, which can be negative.",
    ),
    "average_distance": Term(
        "average distance",
        "Step to new rows",
        "#CC79A7",
        "How much the loss may change from a seen point to a new one.",
    ),
    "exponential_moment": Term(
        "exponential moment",
        "Luck of the draw",
        "#009E73",
        "How much the loss may vary from one sample to another.",
    ),
    "latent_gap": Term(
        "latent gap", "Gap in the codes", "#8F7BEA", "How far the codes of the data are from the prior's."
    ),
    "outside": Term(
        "outside",
        "Clipping",
        "#B5B52A",
        "How far rows were moved, on average, when they were clipped to the domain.",
    ),
    "confidence": Term(
        "confidence", "Being sure", "#D55E00", "The price of being wrong with probability at most δ."
    ),
    "allowance": Term(
        "allowance",
        "Choices left open",
        "#8793A5",
        "The price of a λ slider, a Stop button and averages taken by sampling.",
    ),
}
