"""The entries of the VAE paper's theorems, and of the baselines. Their mathematics is in `formulas/`."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pacviz.bounds import premises as p
from pacviz.bounds.formulas import Number, baselines
from pacviz.bounds.formulas import vae as formulas
from pacviz.bounds.theorem import PLAIN_DISTANCE, FromEvidence, Inputs, KlKind, Paper, Quantity, Theorem
from pacviz.util.arrays import Floats

VAE_PAPER = Paper("VAE", pays_for_decoders=True)
RECONSTRUCTION = Quantity(
    "the expected reconstruction loss",
    r"\mathrm{E}\,\ell(z,x)",
    "reconstruction",
    plain="the model's true error in rebuilding a row",
)
_SCALED = Quantity(
    "the expected reconstruction loss in units of the decoder's deviation",
    r"\mathrm{E}\,\frac{\ell(z,x)}{\sigma_\theta(z)}",
    "scaled",
    ceiling=lambda inputs: inputs["diameter"] / inputs["sigma1"],
)
_REGENERATION = Quantity(
    "the Wasserstein distance between the data and its regenerations",
    r"W_1(\mu,\hat\mu)",
    "regeneration",
    "test matching cost",
    plain="the true distance between the data and the rows that the model rebuilds",
)
_GENERATION = Quantity(
    "the Wasserstein distance between the data and the generated samples",
    r"W_1(\mu,g\sharp p)",
    "generation",
    "test matching cost",
    plain=PLAIN_DISTANCE,
)
_ANY_LOSS = Quantity("the expected loss", r"\mathrm{E}\,\ell(h,x)", "general")
_SEEN_POSTERIORS = Quantity(
    "the expected loss on new points under the seen points' posteriors",
    r"\frac{1}{n}\Sigma_i\,\mathrm{E}_{q_i}\mathrm{E}_x\,\ell(h,x)",
    "lemma",
)

_LOSS = {"empirical": r"\frac{1}{n}\Sigma_i\,\ell(z_i,x_i)"}
_COMMON = _LOSS | {
    "kl": r"\frac{1}{\lambda}\Sigma_i\,\mathrm{KL}(q_i\Vert p)",
    "confidence": r"\frac{\ln(1/\delta)}{\lambda}",
}
_ANY_MOMENT = _COMMON | {"exponential_moment": r"M(\lambda)"}
_BY_DIAMETER = _COMMON | {"exponential_moment": r"\frac{\lambda\Delta^2}{8n}"}
_BY_MANIFOLD = _COMMON | {"exponential_moment": r"\frac{\lambda K_*^2}{2n}"}
_LATENT_GAP = {"latent_gap": r"\frac{K_\theta}{n}\Sigma_i\,W_2(q_i,p)"}
_SCALED_LOSS = {
    "empirical": r"\frac{1}{n}\Sigma_i\,\frac{\ell(z_i,x_i)}{\sigma_\theta(z_i)}",
    "average_distance": r"K_\phi\Delta(\frac{K_\sigma\Delta}{\sigma_1^2}+\frac{K_\theta}{\sigma_1})",
}


def loss_error(inputs: Inputs, delta: Floats) -> Floats:
    """Return how far the mean of n losses, each at one sampled z, may fall below its expectation.

    This uses Hoeffding's inequality in a bounded space. Otherwise it uses Gaussian concentration: as σ ≤ 1,
    each loss is K_θ-Lipschitz in its noise.
    """
    spread = inputs["k_decoder"] if inputs["diameter"] is None else inputs["diameter"] / 2
    return np.asarray(spread * np.sqrt(-2 * np.log(delta) / inputs["n"]))


def _latent_limit(n: int, dim: int, delta: float, candidates: int) -> float:
    """Choose the number a of Theorem 4.4, which assumes that every latent coordinate lies in [−a, a].

    The chance that a coordinate lies outside lowers the bound's confidence. So a is chosen to keep that
    chance at 1% or less. If the run was picked among several `candidates`, they share the 1%.
    """
    spent = min(0.01, (1 - delta) / 2) / candidates
    return math.sqrt(2 * math.log(n * dim / (2 * spent)))


def _from_evidence(true_risk: str, **reads: str | Callable[..., Number]) -> FromEvidence:
    usual = {"empirical": "reconstruction", "kl": "kl_sum"}
    return FromEvidence({**usual, **reads}, true_risk, sampling_error=loss_error)


THEOREMS = (
    Theorem(
        "vae-4.3",
        "Theorem 4.3",
        "Reconstruction on a bounded domain: the bound that the VAE paper tabulates.",
        RECONSTRUCTION,
        formulas.vae_4_3,
        _BY_DIAMETER | {"average_distance": r"K_\phi K_\theta\Delta"},
        (p.DECODER_UNSEEN, *p.BOUNDED, p.LIPSCHITZ, p.IID),
        _from_evidence("test_reconstruction"),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-4.4",
        "Theorem 4.4",
        "Reconstruction on a manifold with a Gaussian latent. It needs no diameter.",
        RECONSTRUCTION,
        formulas.vae_4_4,
        _BY_MANIFOLD | {"average_distance": r"K_\phi K_\theta K_*\sqrt{(1+a^2)d^*}"},
        (p.DECODER_UNSEEN, p.GAUSSIAN_MANIFOLD, p.LIPSCHITZ, p.IID),
        _from_evidence("test_reconstruction", a=_latent_limit),
        further_failure=lambda inputs: formulas.latent_escapes(inputs["n"], inputs["dim"], inputs["a"]),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-c.4",
        "Proposition C.4",
        "Reconstruction on a manifold with a uniform latent. It needs no diameter.",
        RECONSTRUCTION,
        formulas.vae_c_4,
        _BY_MANIFOLD | {"average_distance": r"K_\phi K_\theta K_*\sqrt{d^*}"},
        (p.DECODER_UNSEEN, p.UNIFORM_MANIFOLD, p.LIPSCHITZ, p.IID),
        _from_evidence("test_reconstruction"),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-4.2",
        "Theorem 4.2",
        "Reconstruction, with the average distance and the exponential moment as they really are.",
        RECONSTRUCTION,
        formulas.vae_4_2,
        _ANY_MOMENT | {"average_distance": r"K_\phi K_\theta D"},
        (p.DECODER_UNSEEN, p.LIPSCHITZ, p.IID),
        replace(
            _from_evidence("test_reconstruction", moment=formulas.plug_in_moment),
            estimate_because="D and M(λ) are plug-in values",
        ),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "held-out",
        "Held-out",
        "A baseline for reconstruction: the mean loss on unseen rows, with Hoeffding's inequality.",
        RECONSTRUCTION,
        baselines.held_out,
        _LOSS | {"confidence": r"\Delta\sqrt{\frac{\ln(1/\delta)}{2n}}"},
        (p.UNSEEN, *p.BOUNDED, p.IID),
        FromEvidence({"empirical": "reconstruction"}, "test_reconstruction"),
        paper=VAE_PAPER,
    ),
    Theorem(
        "vae-f.1",
        "Proposition F.1",
        "Reconstruction by a decoder with a learned variance, in units of its deviation.",
        _SCALED,
        formulas.vae_f_1,
        _COMMON | _SCALED_LOSS | {"exponential_moment": r"\frac{\lambda\Delta^2}{8n\sigma_1^2}"},
        (p.DECODER_UNSEEN, *p.BOUNDED, p.LEARNED_VARIANCE, p.LIPSCHITZ, p.IID),
        replace(
            _from_evidence("test_scaled_reconstruction", empirical="scaled_reconstruction"),
            sampling_error=lambda inputs, delta: loss_error(inputs, delta) / inputs["sigma1"],
        ),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-5.1",
        "Theorem 5.1",
        "Regeneration: decode the codes of the certificate points, and compare with the data.",
        _REGENERATION,
        formulas.vae_5_1,
        _BY_DIAMETER,
        (p.DECODER_UNSEEN, *p.BOUNDED, p.IID),
        _from_evidence("test_regeneration"),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-5.2",
        "Theorem 5.2",
        "Generation: decode draws from the prior, and compare with the data.",
        _GENERATION,
        formulas.vae_5_2,
        _BY_DIAMETER | _LATENT_GAP,
        (p.DECODER_UNSEEN, *p.BOUNDED, p.LIPSCHITZ_DECODER, p.IID),
        _from_evidence("test_transport"),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-5.3",
        "Theorem 5.3",
        "Regeneration on a manifold with a Gaussian latent.",
        _REGENERATION,
        formulas.vae_5_3,
        _BY_MANIFOLD,
        (p.DECODER_UNSEEN, p.GAUSSIAN_MANIFOLD, p.LIPSCHITZ, p.IID),
        _from_evidence("test_regeneration"),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-5.4",
        "Theorem 5.4",
        "Generation on a manifold with a Gaussian latent.",
        _GENERATION,
        formulas.vae_5_4,
        _BY_MANIFOLD | _LATENT_GAP,
        (p.DECODER_UNSEEN, p.GAUSSIAN_MANIFOLD, p.LIPSCHITZ_DECODER, p.IID),
        _from_evidence("test_transport"),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "transport",
        "Transport",
        "A baseline for generation: match unseen rows with generated points, with McDiarmid's inequality.",
        _GENERATION,
        baselines.transport,
        {"empirical": "U", "confidence": r"\Delta\sqrt{\frac{\ln(1/\delta)}{n}}"},
        (p.DECODER_UNSEEN, *p.BOUNDED, p.MATCHING, p.IID),
        FromEvidence({"empirical": "transport"}, "test_transport"),
        paper=VAE_PAPER,
    ),
    Theorem(
        "vae-f.1-manifold",
        "Proposition F.1, manifold",
        "A learned variance, with the exponential moment of a manifold with a Gaussian latent.",
        _SCALED,
        formulas.vae_f_1_manifold,
        _COMMON | _SCALED_LOSS | {"exponential_moment": r"\frac{\lambda K_*^2}{2n\sigma_1^2}"},
        (p.DECODER_UNSEEN, *p.BOUNDED, p.GAUSSIAN_MANIFOLD, p.LEARNED_VARIANCE, p.LIPSCHITZ, p.IID),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-3.1",
        "Theorem 3.1",
        "The general bound for a conditional posterior, with its last two terms typed in.",
        _ANY_LOSS,
        formulas.vae_3_1,
        _ANY_MOMENT | {"average_distance": "KD"},
        (p.FIXED_LOSS, p.LOSS_FOLLOWS_INPUT, p.IID),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
    Theorem(
        "vae-b.1",
        "Lemma B.1",
        "The step before Theorem 3.1: it keeps the seen points' posteriors, and needs no average distance.",
        _SEEN_POSTERIORS,
        formulas.vae_b_1,
        _ANY_MOMENT,
        (p.FIXED_LOSS, p.IID),
        paper=VAE_PAPER,
        kl_kind=KlKind.SUM_OVER_ROWS,
    ),
)
