"""Every symbol and technical word, with the one sentence that explains it wherever it appears."""

import re

from pacviz.bounds.terms import TERMS

GLOSSARY = {
    "n": "The number of rows in the certificate split, on which the bound is computed.",
    "m": "The number of generated points that a bound compares with the data.",
    "λ": "The free weight in a PAC-Bayes bound: a larger one makes the KL cheaper and the moment dearer.",
    "λ′": "The λ that enters the bound when the critic is K-Lipschitz: K times λ.",
    "δ": "The probability, over the draw of the sample, that the guarantee may fail.",
    "ε": "The size of bound that you are aiming for.",
    "Δ": "The diameter of the domain: the largest distance between two points that can occur.",
    "π": "The prior: a distribution over models, fixed without the certificate split.",
    "ρ": "The posterior: a distribution over models that may depend on the certificate split.",
    "σ₀": "The standard deviation of the prior over the generator's weights.",
    "σ₁": "The floor under the decoder's standard deviation.",
    "σθ": "The decoder's standard deviation at a code z.",
    "σ": "A standard deviation; in a VAE, that of the encoder's distribution of codes for one point.",
    "μ": "In a VAE, the mean code of a point; inside W₁, the distribution of the data.",
    "μ̂": "The regenerated distribution: encode a random certificate row, then decode it.",
    "β": "The weight on the KL in a β-VAE's training loss, which is n/λ here.",
    "KL": "The Kullback–Leibler divergence: how far the posterior has moved from the prior, in nats.",
    "K": "In a mixture, the number of centres; elsewhere a Lipschitz constant, or greatest slope.",
    "Kφ": "The Lipschitz constant of the encoder: the most by which it can stretch a distance.",
    "Kθ": "The Lipschitz constant of the decoder: the most by which it can stretch a distance.",
    "Kσ": "The Lipschitz constant of the decoder's standard deviation.",
    "L": "The most by which a row's expected loss can change for each unit that the row moves: 1 + Kφ·Kθ.",
    "K*": "The Lipschitz constant of the map that makes the data from its latent variable.",
    "d*": "The data's intrinsic dimension: how many numbers it takes to make one point.",
    "dF": "The distance that a family of critics sees: the largest gap between a critic's two means.",
    "D": "For a VAE, the mean distance between two data points; elsewhere, the number of columns.",
    "a": "Theorem 4.4's limit on each latent coordinate, which costs (n·d*/2)·exp(−a²/2) of confidence.",
    "M(λ)": "The exponential moment: how much the mean loss may vary from one sample to another.",
    "ψ": "The function −ln(1 − u) − u, about u²/2, whose sum over points is a measured exponential moment.",
    "r": "The distance from a real or a generated point to the mean of the fit rows.",
    "f": "The witness: a 1-Lipschitz function, fixed beforehand, that is meant to be higher on real points.",
    "ℓ̄": "The mean loss on n of the fit rows.",
    "ℓ": "The loss; for a VAE, the distance between a point and the decoding of its code.",
    "x": "A data point.",
    "z": "A code: the point of the latent space that a decoder or a generator turns into a sample.",
    "h": "A hypothesis: one of the models that the prior and the posterior spread their weight over.",
    "g": "What makes the samples: a VAE's decoder, or one generator drawn from the posterior.",
    "g♯p": "The generated distribution: draw a code from the prior, then decode it.",
    "p": "A VAE's prior over codes, the standard normal; with a cell c, the data's share in that cell.",
    "q": "A VAE's distribution of codes for one row; with a cell c, the samples' share in that cell.",
    "b": "The most by which replacing one of the 2n points can change the W₁ between two samples.",
    "s": "The span: the longest distance between two points that the data or the generator really gives.",
    "c": "One cell of a fixed partition of the domain.",
    "E": "The expectation: an average over whatever is random.",
    "P*": "The unknown distribution of the data; with n, the n rows that were drawn from it.",
    "Pᵍ": "The distribution of a generator's samples; with n, the n points that it generated.",
    "W₁": "The Wasserstein distance: the least mean distance that turns one distribution into another.",
    "W₂": "The Wasserstein distance with squared costs, which is at least W₁.",
    "U": "The mean distance in one matching of real with generated points, so at least their W₁.",
    "O": "How far a real row and a generated one were moved in all, on average, to clip them to the domain.",
    "R": "In a bound, the true risk: the mean loss on new data; in a sweep, the number of its runs.",
    "R′": "The mean loss on a new point that is given the code of a random seen row, in place of its own.",
    "G": "The difference that a new point's own code makes to its loss: R − R′.",
    "Y": "The luck of a sample: it is large if the loss on these rows happens to lie below the true one.",
    "R̂": "The training error, or empirical loss: the mean loss on the n rows.",
    "M": "The number of models among which one is chosen; choosing costs ln M.",
    "B": "The KL plus the price of confidence, per row: (KL + ln(2√n/δ))/n.",
}

# A lab finds these in its texts, also with a capital or in the plural.
WORDS = {term.label: term.meaning for name, term in TERMS.items() if name != "kl"} | {
    "PAC-Bayes bound": "A limit on a model's error on all data, which holds with high probability although "
    "it is computed from one sample.",
    "bound": "An upper limit on a quantity that cannot be measured directly; a smaller one says more.",
    "probability": "If the rows were drawn anew many times, and the model trained and sampled each time, at "
    "least this share of the resulting bounds would be true.",
    "true distance": "How far the model's points must move, on average, to become the data, counting all "
    "that its source could ever give: the Wasserstein distance.",
    "true error": "The mean distance between a new row and the model's copy of it, over all rows that the "
    "data's source could ever give.",
    "true mismatch": "The differences between the model's and the data's shares of each cell, added up: 0 if "
    "they agree, and 2 if they share no cell.",
    "certified": "The number is a guarantee, provided that the assumptions under Details hold.",
    "estimate": "A quick or unfinished measurement, which guarantees nothing.",
    "vacuous": "So large that it says nothing, since even the worst model does no worse.",
    "invalid": "An assumption of the theorem fails here, so the number is no bound.",
    "ceiling": "The worst value that any model could have, which is known with no data.",
    "exploring": "Moving a slider while the model keeps learning; nothing is stored, and nothing certified.",
    "frame": "One of the planned moments at which a run measures its model.",
    "prior": "The range of models that was thought possible before the rows of the bound were seen.",
    "posterior": "The range of models that is left after learning; the model on show is drawn from it.",
    "nat": "A unit of information, like the bit: one nat is 1.44 bits.",
    "KL of one draw": "How much likelier the drawn model is under the posterior than under the prior, as a "
    "logarithm; its mean over all draws is the KL divergence.",
    "log density ratio": "The logarithm of how much likelier the drawn model is under the posterior than "
    "under the prior; unlike its mean, the KL divergence, it can be negative.",
    "centre": "One of the points around which a mixture scatters its samples.",
    "cloud": "The region in which a centre probably lies, drawn out to two standard deviations.",
    "mixture": "A model that picks one of a few centres at random, and adds a little noise to it.",
    "generator": "The part of a model that makes samples.",
    "critic": "A function that tries to score real rows higher than samples.",
    "GAN": "A generative adversarial network: a generator that learns from a critic of its samples.",
    "WGAN": "A Wasserstein GAN: a generator that learns to bring its samples nearer to the data.",
    "EBGAN": "An energy-based GAN: a generator that learns from a critic whose scores are limited.",
    "VAE": "A variational autoencoder: a model that squeezes each row into a code, and then rebuilds it.",
    "encoder": "The network that turns a row into a code.",
    "decoder": "The network that turns a code into a point like the data's.",
    "code": "The few numbers from which a decoder makes one point.",
    "latent": "Belonging to the codes, and not to the data.",
    "reconstruction": "The copy of a row that a VAE rebuilds from the row's code.",
    "partner": "The one seen row with which a proof compares a new row.",
    "domain": "The region in which all rows and samples are known to lie.",
    "diameter": "The largest distance between two points of the domain.",
    "manifold": "A curve or surface of few dimensions on which the data lies.",
    "Lipschitz": "Unable to stretch any distance by more than a fixed factor.",
    "Gaussian": "The bell-shaped normal distribution.",
    "Wasserstein distance": "The least mean distance by which the samples must move to become the data.",
    "kernel distance": "The largest gap between the data and the samples that a smooth critic can see.",
    "interval": "A lower and an upper bound, between which the true value lies.",
    "yardstick": "The distance from the data to something simple, against which a model can be judged.",
    "fit row": "A row on which a network may train; no bound counts on it being unseen.",
    "certificate row": "One of the n rows on which the bound is computed.",
    "test row": "A row that neither training nor the bound has used.",
}
MEANINGS = GLOSSARY | WORDS

# How formulas write a symbol. Each match is removed before the next is tried, so longer patterns go first.
_LATEX = {
    r"K_\\phi": "Kφ",
    r"K_\\theta": "Kθ",
    r"K_\\sigma": "Kσ",
    r"K_\*": "K*",
    r"\\sigma_1": "σ₁",
    r"\\sigma_\\theta": "σθ",
    r"M\(\\lambda\)": "M(λ)",
    r"\\mathrm\{KL\}": "KL",
    r"\\mathrm\{E\}": "E",
    r"\\hat\\mu": "μ̂",
    r"\\hat R": "R̂",
    r"R'": "R′",
    r"g\\sharp p": "g♯p",
    r"P(_n)?\^\*": "P*",
    r"P(_n)?\^g": "Pᵍ",
    r"d_F": "dF",
    r"W_1": "W₁",
    r"W_2": "W₂",
    r"\\lambda": "λ",
    r"\\delta": "δ",
    r"\\Delta": "Δ",
    r"\\psi": "ψ",
    r"\\bar\\ell": "ℓ̄",
    r"\\ell": "ℓ",
    r"\\mu": "μ",
    r"d?\\rho": "ρ",
    r"d?\\pi": "π",
    r"\\[A-Za-z]+|_[ij]": "",
    r"d(\^\*)?": "d*",
}

# In prose, a small Latin letter other than n, or a lone E, is more often a word or a label than a symbol.
# So is a capital in a reference, such as Lemma B.1.
_IN_PROSE = sorted((s for s in GLOSSARY if s == "n" or not re.fullmatch("[a-zE]", s)), key=len, reverse=True)
SYMBOL = re.compile(rf"(?<![^\W\d])(?<!['’])({'|'.join(map(re.escape, _IN_PROSE))})(?![^\W²]|\.\d)")

# The words that lessons and other pages explain. The rest of `WORDS` have other meanings outside the labs.
_WORDS_IN_PROSE = (
    *("Wasserstein distance", "kernel distance", "exponential moment", "log density ratio", "allowance"),
    *("certificate row", "fit row", "test row", "yardstick", "vacuous", "nat", "Lipschitz", "manifold"),
    *("encoder", "decoder", "latent", "critic", "generator", "VAE", "GAN", "WGAN", "EBGAN"),
)
WORD = re.compile(rf"\b({'|'.join(_WORDS_IN_PROSE)})s?\b")


def symbols_in(latex: str) -> list[str]:
    """Return the symbols of a formula in the glossary's order. An unknown symbol raises a KeyError."""
    found = set()
    for pattern, symbol in _LATEX.items():
        latex, count = re.subn(pattern, " ", latex)
        found |= {symbol} if count and symbol else set()
    found |= set(re.findall("[A-Za-z]", latex))
    order = {symbol: index for index, symbol in enumerate(GLOSSARY)}
    return sorted(found, key=order.__getitem__)
