"""The entries of the GAN paper's theorems. Their mathematics is in `formulas/gan.py`."""

from typing import Any

from pacviz.bounds import premises as p
from pacviz.bounds.formulas import gan as formulas
from pacviz.bounds.theorem import PLAIN_DISTANCE, FromEvidence, KlKind, Paper, Quantity, Theorem

GAN_PAPER = Paper("GAN")
_ON_AVERAGE = "the critics' distance between the data and a generator, on average over the posterior"
_AVERAGE_LATEX = r"\mathrm{E}_\rho\,d_F(P^*,P^g)"
_CRITIC_DISTANCE = Quantity(_ON_AVERAGE, _AVERAGE_LATEX, "generation", "test critic gap")
_DRAWN_DISTANCE = Quantity(
    "the Wasserstein distance between the data and the drawn generator",
    r"W_1(P^*,P^g)",
    "generation",
    "test matching cost",
    plain=PLAIN_DISTANCE,
)
_ENERGY_DISTANCE = Quantity(
    _ON_AVERAGE, _AVERAGE_LATEX, "variation", "test critic gap", ceiling=lambda inputs: 2.0
)
_CELL_DISTANCE = Quantity(
    "the distance between the cell probabilities of the data and of the drawn generator",
    r"\Sigma_c\,\vert P^*(c)-P^g(c)\vert",
    "variation",
    "test cell distance",
    ceiling=lambda inputs: 2.0,
    plain="the true mismatch between how the model and the data fill a grid of cells",
)

_CONFIDENCE = {"confidence": r"\frac{\ln(1/\delta)}{\lambda}"}
_FORM_I = _CONFIDENCE | {
    "empirical": r"\mathrm{E}_\rho\,d_F(P_n^*,P_n^g)",
    "kl": r"\frac{\mathrm{KL}(\rho\Vert\pi)}{\lambda}",
}
_FORM_II = _CONFIDENCE | {"empirical": "U", "kl": r"\frac{1}{\lambda}\ln\frac{d\rho}{d\pi}(g)"}
_BY_DIAMETER = {"exponential_moment": r"\frac{\lambda\Delta^2}{4n}"}
_BY_MANIFOLD = {"exponential_moment": r"\frac{\lambda K^2d}{4n}"}
_BY_VARIATION = {"exponential_moment": r"\frac{4\lambda}{n}"}


def _larger_constant(k_star: float, k_generator: float) -> float:
    return max(k_star, k_generator)


_READS: dict[str, Any] = {"m": "n", "k_star": _larger_constant}
_BY_CRITIC = FromEvidence(
    _READS | {"empirical": "critic_gap"},
    "test_critic_gap",
    estimate_because="the theorem averages over all generators, each with its own best critic",
)
_BY_MATCHING = FromEvidence(_READS | {"empirical": "transport", "kl": "log_density_ratio"}, "test_transport")
_BY_CELLS = FromEvidence(
    _READS | {"empirical": "cell_distance", "kl": "log_density_ratio"}, "test_cell_distance"
)

THEOREMS = (
    Theorem(
        "gan-3.1-ii",
        "Theorem 3.1 (ii)",
        "One generator drawn from the posterior, measured by transport. It needs no critic.",
        _DRAWN_DISTANCE,
        formulas.gan_3_1_ii,
        _FORM_II | _BY_DIAMETER,
        (p.PRIOR_UNSEEN, *p.BOUNDED, p.ONE_DRAW, p.MATCHING, p.IID),
        _BY_MATCHING,
        paper=GAN_PAPER,
        kl_kind=KlKind.LOG_DENSITY_RATIO,
    ),
    Theorem(
        "gan-3.1-i",
        "Theorem 3.1 (i)",
        "The posterior as a whole, measured by the critic: the form that the GAN paper plots.",
        _CRITIC_DISTANCE,
        formulas.gan_3_1_i,
        _FORM_I | _BY_DIAMETER,
        (p.PRIOR_UNSEEN, *p.BOUNDED, p.LIPSCHITZ_CRITIC, p.IID),
        _BY_CRITIC,
        paper=GAN_PAPER,
        kl_kind=KlKind.OF_WEIGHTS,
    ),
    Theorem(
        "gan-3.4-ii",
        "Theorem 3.4 (ii)",
        "One drawn generator on a manifold: the latent dimension takes the diameter's place.",
        _DRAWN_DISTANCE,
        formulas.gan_3_4_ii,
        _FORM_II | _BY_MANIFOLD,
        (p.PRIOR_UNSEEN, p.UNIFORM_MANIFOLD, p.LIPSCHITZ_GENERATORS, p.ONE_DRAW, p.MATCHING, p.IID),
        _BY_MATCHING,
        paper=GAN_PAPER,
        kl_kind=KlKind.LOG_DENSITY_RATIO,
    ),
    Theorem(
        "gan-3.4-i",
        "Theorem 3.4 (i)",
        "The posterior as a whole on a manifold, measured by the critic.",
        _CRITIC_DISTANCE,
        formulas.gan_3_4_i,
        _FORM_I | _BY_MANIFOLD,
        (p.PRIOR_UNSEEN, p.UNIFORM_MANIFOLD, p.LIPSCHITZ_GENERATORS, p.LIPSCHITZ_CRITIC, p.IID),
        _BY_CRITIC,
        paper=GAN_PAPER,
        kl_kind=KlKind.OF_WEIGHTS,
    ),
    Theorem(
        "gan-3.5-ii",
        "Theorem 3.5 (ii)",
        "One drawn generator, measured by how much probability it misplaces among fixed cells.",
        _CELL_DISTANCE,
        formulas.gan_3_5_ii,
        _FORM_II | _BY_VARIATION | {"empirical": r"\Sigma_c\,\vert p_c-q_c\vert"},
        (p.PRIOR_UNSEEN, p.PARTITION, p.ONE_DRAW, p.IID),
        _BY_CELLS,
        paper=GAN_PAPER,
        kl_kind=KlKind.LOG_DENSITY_RATIO,
    ),
    Theorem(
        "gan-3.5-i",
        "Theorem 3.5 (i)",
        "The posterior as a whole, measured by a critic with values in [−1, 1], such as an EBGAN's energy.",
        _ENERGY_DISTANCE,
        formulas.gan_3_5_i,
        _FORM_I | _BY_VARIATION,
        (p.PRIOR_UNSEEN, p.BOUNDED_CRITIC, p.IID),
        _BY_CRITIC,
        paper=GAN_PAPER,
        kl_kind=KlKind.OF_WEIGHTS,
    ),
)
