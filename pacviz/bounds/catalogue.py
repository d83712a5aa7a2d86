"""The table of theorems. The command line and the pages offer whatever stands here."""

import numpy as np

from pacviz.arrays import Floats
from pacviz.bounds import formulas
from pacviz.bounds.result import Assumption
from pacviz.bounds.theorem import Inputs, OnRun, Quantity, Theorem
from pacviz.errors import InputError

_RECONSTRUCTION = Quantity("the expected reconstruction loss", r"\mathrm{E}\,\ell(z,x)", "reconstruction")
_REGENERATION = Quantity(
    "the Wasserstein distance between the data and its regenerations", r"W_1(\mu,\hat\mu)", "regeneration"
)
_GENERATION = Quantity(
    "the Wasserstein distance between the data and the generated samples", r"W_1(\mu,g\sharp p)", "generation"
)
_CRITIC_DISTANCE = Quantity(
    "the critics' distance between the data and a generator, on average over the posterior",
    r"\mathrm{E}_\rho\,d_F(P^*,P^g)",
    "wasserstein",
)
_DRAWN_DISTANCE = Quantity(
    "the Wasserstein distance between the data and the drawn generator", r"W_1(P^*,P^g)", "wasserstein"
)

_IID = Assumption("declared", "The rows are independent draws from one distribution.")
_BOUNDED = Assumption(
    "checked",
    "Data and model outputs lie in a convex domain of diameter Δ, fixed without the certificate split.",
)
_UNSEEN = Assumption("checked", "No certificate row was trained on.")
_LIPSCHITZ = Assumption(
    "checked",
    "The Lipschitz constants are proven ones: products of the spectral norms of the weights in use.",
)
_PRIOR_UNSEEN = Assumption("checked", "The prior's mean was trained on the fit split alone.")
_ONE_CRITIC = Assumption("checked", "The critic is K-Lipschitz, and its gap is divided by K.")
_ONE_DRAW = Assumption("checked", "One generator and its n fake points were drawn once, from a fixed seed.")
_MATCHING = Assumption(
    "checked", "U is the cost of a one-to-one matching, so it is at least the samples' W₁."
)

_CONFIDENCE = {"confidence": r"\frac{\ln(1/\delta)}{\lambda}"}
_LOSS = {"empirical": r"\frac{1}{n}\Sigma_i\,\ell(z_i,x_i)"}
_VAE = _LOSS | _CONFIDENCE | {"kl": r"\frac{1}{\lambda}\Sigma_i\,\mathrm{KL}(q_i\Vert p)"}
_VAE_MOMENT = {"exponential_moment": r"\frac{\lambda\Delta^2}{8n}"}
_LATENT_GAP = {"latent_gap": r"\frac{K_\theta}{n}\Sigma_i\,W_2(q_i,p)"}
_FORM_I = _CONFIDENCE | {
    "empirical": r"\mathrm{E}_\rho\,d_F(P_n^*,P_n^g)",
    "kl": r"\frac{\mathrm{KL}(\rho\Vert\pi)}{\lambda}",
}
_FORM_II = _CONFIDENCE | {"empirical": "U", "kl": r"\frac{1}{\lambda}\ln\frac{d\rho}{d\pi}(g)"}
_GAN_MOMENT = {"exponential_moment": r"\frac{\lambda\Delta^2}{4n}"}

_VAE_READS = {"empirical": "reconstruction", "kl": "kl_sum"}


def _hoeffding_error(inputs: Inputs, delta: Floats) -> Floats:
    """For a mean of n losses in [0, Δ], each at one sampled z."""
    return np.asarray(inputs["diameter"] * np.sqrt(-np.log(delta) / (2 * inputs["n"])))


def _moment(inputs: Inputs) -> Floats:
    return formulas.plug_in_moment(inputs["loss_shortfall"], inputs["lam"], inputs["n"])


_ALL = (
    Theorem(
        "vae-4.3",
        "Theorem 4.3",
        "Reconstruction on a bounded domain: the bound that the VAE paper tabulates.",
        _RECONSTRUCTION,
        formulas.vae_4_3,
        _VAE | _VAE_MOMENT | {"average_distance": r"K_\phi K_\theta\Delta"},
        (_UNSEEN, _BOUNDED, _LIPSCHITZ, _IID),
        OnRun("vae", _VAE_READS, "test_reconstruction", sampling_error=_hoeffding_error),
    ),
    Theorem(
        "vae-4.2",
        "Theorem 4.2",
        "Reconstruction, with the average distance and the exponential moment as they really are.",
        _RECONSTRUCTION,
        formulas.vae_4_2,
        _VAE | {"average_distance": r"K_\phi K_\theta D", "exponential_moment": r"M(\lambda)"},
        (_UNSEEN, _LIPSCHITZ, _IID),
        OnRun(
            "vae",
            _VAE_READS | {"moment": _moment},
            "test_reconstruction",
            estimate_because="D and M(λ) are plug-in values",
        ),
    ),
    Theorem(
        "held-out",
        "Held-out",
        "A baseline for reconstruction: the mean loss on unseen rows, with Hoeffding's inequality.",
        _RECONSTRUCTION,
        formulas.held_out,
        _LOSS | {"confidence": r"\Delta\left(\frac{\ln(1/\delta)}{2n}\right)^{1/2}"},
        (_UNSEEN, _BOUNDED, _IID),
        OnRun("vae", _VAE_READS, "test_reconstruction"),
    ),
    Theorem(
        "vae-5.1",
        "Theorem 5.1",
        "Regeneration: decode the codes of the certificate points, and compare with the data.",
        _REGENERATION,
        formulas.vae_5_1,
        _VAE | _VAE_MOMENT,
        (_UNSEEN, _BOUNDED, _IID),
        OnRun("vae", _VAE_READS, "test_regeneration", sampling_error=_hoeffding_error),
    ),
    Theorem(
        "vae-5.2",
        "Theorem 5.2",
        "Generation: decode draws from the prior, and compare with the data.",
        _GENERATION,
        formulas.vae_5_2,
        _VAE | _VAE_MOMENT | _LATENT_GAP,
        (_UNSEEN, _BOUNDED, _LIPSCHITZ, _IID),
        OnRun("vae", _VAE_READS, "test_transport", sampling_error=_hoeffding_error),
    ),
    Theorem(
        "transport",
        "Transport",
        "A baseline for generation: match unseen rows with generated points, with McDiarmid's inequality.",
        _GENERATION,
        formulas.transport,
        {"empirical": "U", "confidence": r"\Delta\left(\frac{\ln(1/\delta)}{n}\right)^{1/2}"},
        (_UNSEEN, _BOUNDED, _MATCHING, _IID),
        OnRun("vae", {"empirical": "transport"}, "test_transport"),
    ),
    Theorem(
        "gan-3.1-ii",
        "Theorem 3.1 (ii)",
        "One generator drawn from the posterior, measured by transport. It needs no critic.",
        _DRAWN_DISTANCE,
        formulas.gan_3_1_ii,
        _FORM_II | _GAN_MOMENT,
        (_PRIOR_UNSEEN, _BOUNDED, _ONE_DRAW, _MATCHING, _IID),
        OnRun("wgan", {"empirical": "transport", "kl": "log_density_ratio"}, "test_transport"),
    ),
    Theorem(
        "gan-3.1-i",
        "Theorem 3.1 (i)",
        "The posterior as a whole, measured by the critic: the form that the GAN paper plots.",
        _CRITIC_DISTANCE,
        formulas.gan_3_1_i,
        _FORM_I | _GAN_MOMENT,
        (_PRIOR_UNSEEN, _BOUNDED, _ONE_CRITIC, _IID),
        OnRun(
            "wgan",
            {"empirical": "critic_gap"},
            "test_critic_gap",
            estimate_because="the theorem asks for each generator's best critic, and one critic finds less",
        ),
    ),
)
THEOREMS = {theorem.id: theorem for theorem in _ALL}


def theorems_for(model: str) -> list[Theorem]:
    return [theorem for theorem in _ALL if theorem.on_run.model == model]


def find_theorem(bound_id: str, among: list[Theorem]) -> Theorem:
    for theorem in among:
        if theorem.id == bound_id:
            return theorem
    raise InputError(f"There is no bound {bound_id!r} here; choose from {', '.join(t.id for t in among)}.")
