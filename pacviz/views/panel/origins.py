"""Which of a lab's pictures can show where each term of a bound comes from, and with which caption.

A *scene* is one of the pictures that a lab offers.
"""

from pacviz.bounds.theorem import Theorem
from pacviz.views.panel.lines import MATCHED

# {scene: caption} for each measurement or fact that a picture can show, with the best scene first.
_CODES = {
    "Latent space": "Each ellipse is one row's posterior. The less it is like the prior, the larger the KL."
}
_ERRORS = {"Reconstructions": "The mean distance from a row to its reconstruction."}
_DRAWS = {
    "Posterior": "Each centre pays for having left the prior's middle, and for narrowing its cloud.",
    "Prior": "The KL is the price of moving the generator's weights away from the prior's.",
}
_PAIRS = {
    "Matching": f"U is the mean length of such segments: here for {MATCHED} rows, in the bound for all.",
    "Nearest": "U matches samples one to one with real images; their nearest ones are closer still.",
}
_SHOWN_BY: dict[str, dict[str, str]] = {
    "reconstruction": _ERRORS,
    "scaled_reconstruction": _ERRORS,
    "fit_reconstruction": _ERRORS,
    "fit_transport": {"Partners": "Each new row is compared with its one partner among the seen rows."},
    "transport": _PAIRS,
    "repeated_transport": _PAIRS,
    "critic_gap": {"Samples and critic": "How much higher the critic scores real rows than samples."},
    "cell_distance": {"Partition": "The probability that the generator puts into the wrong cells."},
    "kl_sum": _CODES,
    "latent_gap": _CODES,
    "kl": _DRAWS,
    "log_density_ratio": _DRAWS,
    "diameter": {"Diameter": "Δ is the longest distance in the domain. This term allows for the worst."},
}


def pictures_of(theorem: Theorem, inputs: set[str]) -> dict[str, str]:
    """Return {scene: caption} for the pictures that illustrate one term of a theorem.

    `inputs` names the theorem's inputs that the term depends on.
    """
    reads = theorem.from_evidence.reads if theorem.from_evidence else {}
    sources = {reads.get(name, name) for name in inputs}
    return {k: v for source, shown in _SHOWN_BY.items() if source in sources for k, v in shown.items()}
