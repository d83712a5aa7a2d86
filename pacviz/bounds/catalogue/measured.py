"""The table entries of the bounds with a measured moment. Their mathematics is in `formulas/measured.py`.

Each bound has one function that chooses its λ, and one that computes its moment. The moment is the
exponential moment of a PAC-Bayes bound, here measured on the samples. The first function reads only real
and generated rows that were set aside (the *fit rows* and the *pilots*), never the rows that the bound is
computed on.
"""

from dataclasses import replace

from pacviz.bounds import premises as p
from pacviz.bounds.catalogue.vae import RECONSTRUCTION, VAE_PAPER, loss_error
from pacviz.bounds.formulas import measured as formulas
from pacviz.bounds.formulas.moments import Spread, best_lam, moment
from pacviz.bounds.theorem import PLAIN_DISTANCE, FromEvidence, Inputs, KlKind, Quantity, Theorem
from pacviz.util.arrays import Floats

_DISTANCE = Quantity(
    "the Wasserstein distance between the data and the generated samples",
    r"W_1(P^*,P^g)",
    "generation",
    "test matching cost",
    plain=PLAIN_DISTANCE,
)


def _upper_lam(
    delta: float,
    n: int,
    copies: float,
    reach: float,
    fit_radii: Spread,
    pilot_radii: Spread,
    planned_kl: float | None,
) -> float:
    return best_lam(delta, n / reach, (n, fit_radii), (copies * n, pilot_radii), planned_kl=planned_kl)


def _upper_moment(lam: Floats, n: int, copies: float, radii: Spread, fake_radii: Spread) -> Floats:
    return moment(lam, (n, radii), (copies * n, fake_radii))


def _lower_lam(
    delta: float,
    n: int,
    copies: float,
    diameter: float,
    fit_witness: Spread,
    pilot_witness: Spread,
    planned_kl: float | None,
) -> float:
    return best_lam(delta, n / diameter, (n, fit_witness), (copies * n, pilot_witness), planned_kl=planned_kl)


def _lower_moment(lam: Floats, n: int, copies: float, witness: Spread, fake_witness: Spread) -> Floats:
    return moment(lam, (n, witness), (copies * n, fake_witness))


def loss_room(diameter: float, centre: float) -> float:
    """Return Δ − a, the most by which a loss in [0, Δ] can exceed the fixed value a (`centre`).

    Δ is `diameter`. The result is at least Δ/1000, so that it is safe to divide by.
    """
    return max(diameter - centre, diameter / 1000)


def _loss_lam(delta: float, n: int, diameter: float, fit_reconstruction: float, fit_losses: Spread) -> float:
    return best_lam(delta, n / loss_room(diameter, fit_reconstruction), (n, fit_losses))


def _loss_moment(lam: Floats, n: int, losses: Spread) -> Floats:
    return moment(lam, (n, losses))


def _matched_lam(delta: float, n: int, reach: float, fit_radii: Spread) -> float:
    return best_lam(delta, n / reach, (n, fit_radii))


def _matched_moment(lam: Floats, n: int, radii: Spread) -> Floats:
    return moment(lam, (n, radii))


CONFIDENCE_LATEX = {"confidence": r"\frac{\ln(1/\delta)}{\lambda}"}
RATIO_LATEX = {"kl": r"\frac{1}{\lambda}\ln\frac{d\rho}{d\pi}(g)"}
WITNESS_LATEX = {name: f"-{latex}" for name, latex in (RATIO_LATEX | CONFIDENCE_LATEX).items()} | {
    "empirical": r"\frac{1}{n}\Sigma_i\,f_i-\frac{1}{m}\Sigma_j\,f_j",
    "exponential_moment": r"-M(\lambda)",
}
# Values that may be missing: only a drawn generator has a density ratio and a KL that was planned for, only
# a run has test rows, and only a table's rows are clipped.
_OPTIONAL = frozenset({"log_density_ratio", "planned_kl", "test_transport", "outside"})


def _upper_ceiling(inputs: Inputs) -> float | None:
    """Return the value above which the upper bound on W₁ is vacuous, or None if the domain is unbounded.

    Rows that were clipped to the domain are at most its diameter Δ apart. The input `outside`, the mean
    distance by which clipping moved the rows, is added to Δ.
    """
    diameter = inputs.get("diameter")
    return None if diameter is None else float(diameter + (inputs.get("outside") or 0))


UPPER = Theorem(
    "w1-upper",
    "W₁ from above",
    "A matching with many generated points, and an exponential moment as measured.",
    replace(_DISTANCE, ceiling=_upper_ceiling),
    formulas.w1_upper,
    {
        "empirical": "U",
        **RATIO_LATEX,
        **CONFIDENCE_LATEX,
        "exponential_moment": r"M(\lambda)",
        "outside": "O",
    },
    (p.UNSEEN_OR_DRAWN, *p.BOUNDED, p.REPEATED_MATCHING, p.OWN_LAM, p.IID),
    FromEvidence(
        {"empirical": "repeated_transport", "kl": "log_density_ratio", "moment": _upper_moment},
        "test_transport",
        own_lam=_upper_lam,
        optional=_OPTIONAL,
    ),
    kl_kind=KlKind.LOG_DENSITY_RATIO,
)
LOWER = Theorem(
    "w1-lower",
    "W₁ from below",
    "The gap of one 1-Lipschitz witness, which was fixed on the fit rows.",
    replace(_DISTANCE, ceiling=lambda inputs: None),
    formulas.w1_lower,
    WITNESS_LATEX,
    (p.UNSEEN_OR_DRAWN, *p.BOUNDED, p.WITNESS, p.OWN_LAM, p.IID),
    FromEvidence(
        {"empirical": "witness_gap", "kl": "log_density_ratio", "moment": _lower_moment},
        "test_transport",
        own_lam=_lower_lam,
        optional=_OPTIONAL,
    ),
    side="lower",
    kl_kind=KlKind.LOG_DENSITY_RATIO,
)
THEOREMS = (
    Theorem(
        "held-out-measured",
        "Held-out, measured",
        "The mean loss on unseen rows, with an exponential moment as measured in place of its worst case.",
        RECONSTRUCTION,
        formulas.held_out_measured,
        {"empirical": r"\frac{1}{n}\Sigma_i\,\ell(z_i,x_i)", **CONFIDENCE_LATEX}
        | {"exponential_moment": r"\frac{1}{\lambda}\Sigma_i\,\psi(\frac{\lambda(\ell_i-\bar\ell)}{n})"},
        (p.UNSEEN, *p.BOUNDED, p.OWN_LAM, p.IID),
        FromEvidence(
            {"empirical": "reconstruction", "moment": _loss_moment}, "test_reconstruction", own_lam=_loss_lam
        ),
        paper=VAE_PAPER,
    ),
    Theorem(
        "vae-matched",
        "Theorem 4.3, matched",
        "Reconstruction, with each new row compared with its partner in a matching, and not with every row.",
        RECONSTRUCTION,
        formulas.vae_matched,
        {
            "empirical": r"\bar\ell",
            "average_distance": r"L\,U",
            "exponential_moment": r"\frac{L}{\lambda}\Sigma_i\,\psi(\frac{\lambda r_i}{n})",
            "confidence": r"L\frac{\ln(1/\delta)}{\lambda}",
        },
        (p.FIT_ROWS_APART, *p.BOUNDED, p.LIPSCHITZ, p.FIT_MATCHING, p.OWN_LAM, p.IID),
        FromEvidence(
            {"empirical": "fit_reconstruction", "transport": "fit_transport", "moment": _matched_moment},
            "test_reconstruction",
            sampling_error=loss_error,
            own_lam=_matched_lam,
        ),
        paper=VAE_PAPER,
    ),
    UPPER,
    LOWER,
)
