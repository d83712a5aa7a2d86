"""The proof of the GAN paper's Theorem 3.1 (ii).

The theorem is about one generator, which is drawn from the posterior, and one sample of its points.
"""

from pacviz.bounds.catalogue import THEOREMS
from pacviz.course.blocks import Formula
from pacviz.course.examples import ShownRun
from pacviz.course.proofs.chain import Chain, Step, before_allowance, chain, short
from pacviz.course.proofs.estimates import points_of

_START = r"W_1(P^*,P^g) \le"
_TURNS = (
    " **A mixture differs from the paper in one way:** its centres take turns in making the n fake points, "
    "where the paper picks each point's centre at random. On average the points still have the generator's "
    "distribution, which is all that this step needs."
)
_STILL_INDEPENDENT = " That needs independent points, as they still are when the centres take turns."


def theorem_3_1(run: ShownRun, lam: float | None = None) -> Chain:
    """Return the proof of Theorem 3.1 (ii), with its values on this run."""
    theorem, result = THEOREMS["gan-3.1-ii"], run.bound("gan-3.1-ii", lam)
    terms, fresh, witness = result.terms, run.measured["test_transport"], run.measured.get("witness_gap")
    drawn = {name: theorem.latex[name] for name in ("empirical", "kl")}
    known, diameter = terms["empirical"] + terms["kl"] + terms["confidence"], run.measured["diameter"]
    is_mixture = dict(run.run.settings).get("generator") == "mixture"
    about_price, price_shows = "which may be negative", ""
    if is_mixture:
        nats = short(run.measured["log_density_ratio"])
        about_price = f"or {nats} nats over λ, which pays for all that the centres learned from these rows"
        price_shows = (
            f" Until now Y has cancelled the price, so its {short(terms['kl'])} first shows here too."
        )
    truth = Step(
        "The true distance",
        "W₁ is what we want to know: the least work that moves the data onto the drawn generator's points.",
        Formula(r"W_1(P^*,P^g)"),
        "GAN paper, the left side of Corollary 3.2 (ii)",
        "samples",
        fresh if witness is None else max(witness, 0),
        f"Matching the test rows with generated points costs {short(fresh)}."
        if witness is None
        else f"One 1-Lipschitz function, fixed beforehand, tells the two apart by {short(witness)}.",
        "a distance between two samples runs higher than that between their distributions"
        if witness is None
        else "the best such function may find more, so this runs low",
    )
    samples = Step(
        "Go to samples",
        "On average, two samples of n points lie further apart than the distributions that they come from."
        + (_TURNS if is_mixture else ""),
        Formula(rf"{_START} \mathrm{{E}}\,W_1(P_n^*,P_n^g)"),
        "GAN paper, the proof of Corollary 3.2",
        "matching",
        fresh,
        f"On the test rows, which training never saw, a matching costs {short(fresh)}."
        + " The value before runs low, so this step may give away far less than it seems to."
        * (witness is not None),
        _why_samples_are_rough(run),
    )
    change = Step(
        "Change of measure",
        "That average is at most the cost U of our own matching, plus the price of a generator that the "
        "posterior favours more than the prior did, plus ln(Y)/λ, where Y measures what luck is left.",
        Formula(_START, drawn | {"exponential_moment": r"\frac{\ln Y}{\lambda}"}),
        "GAN paper, Theorem 2.2. Its section A.2 averages over fake samples, where pacviz takes one",
        "posterior",
        fresh,
        f"U = {short(terms['empirical'])}, and the price is {short(terms['kl'])}, {about_price}. For "
        "one drawn generator Y is defined to make up the rest, so only a poor matching loses anything.",
        "Y depends on the unknown average, so this is the last step's estimate again",
    )
    markov = Step(
        "Markov's inequality",
        "We cannot know our Y, but a positive number exceeds 1/δ times its mean with probability at most δ, "
        "so we put that in its place, and call the mean's part the exponential moment, M(λ).",
        Formula(_START, {**theorem.latex, "exponential_moment": r"M(\lambda)"}),
        "GAN paper, Theorem 2.2, as used in section A.2",
        "markov",
        known,
        f"ln(1/δ)/λ = {short(terms['confidence'])}. This is the one step that can fail, with "
        f"probability at most δ.{price_shows}",
        "M(λ) cannot be had from a run's one sample; it is counted as 0, its least value, so this runs low",
    )
    span = min(points_of(run).span(), diameter)  # Stored points are rounded, and may lie just outside.
    moment = terms["exponential_moment"] * (span / diameter) ** 2
    by_span = before_allowance(result) - (terms["exponential_moment"] - moment)
    spread = Step(
        "The moment's bound",
        "If no one of the 2n points can change the samples' W₁ by more than *b*, then that W₁ cannot vary "
        "much from sample to sample, which limits M(λ)." + (_STILL_INDEPENDENT if is_mixture else ""),
        Formula(_START, {**theorem.latex, "exponential_moment": r"\frac{\lambda n b^2}{4}"}),
        "GAN paper, Lemma A.2",
        "moment",
        by_span,
        f"With *b* ≈ {short(span / run.plan.n)}, M(λ) becomes {short(moment)}.",
        "*b* is a worst case over all samples, and we take it to be a move between the two furthest points",
    )
    lipschitz = Step(
        "The Lipschitz step",
        "A critic's slope is at most 1 and each point has the weight 1/n, so *b* is at most *s*/n, where *s* "
        "is the furthest that a point can move.",
        Formula(_START, {**theorem.latex, "exponential_moment": r"\frac{\lambda s^2}{4n}"}),
        "GAN paper, the proof of Lemma A.3",
        "span",
        by_span,
        f"Here *s* ≈ {short(span)}. Our estimate of *b* was that very move, so nothing is lost. Unlike a "
        "VAE's Lipschitz step, this one multiplies by no network's constant.",
        "*s* is the longest distance among some of the points, so this runs low",
    )
    widest = Step(
        "The diameter",
        "We cannot know *s*, but no two points lie further apart than Δ, which gives Theorem 3.1.",
        Formula(_START, theorem.latex),
        "GAN paper, Lemma A.3 and Proposition A.4",
        "diameter",
        before_allowance(result),
        f"*s* ≈ {short(span)} becomes Δ = {short(diameter)}, and the term "
        f"{short(terms['exponential_moment'])}.",
    )
    return chain(result, truth, samples, change, markov, spread, lipschitz, widest)


def _why_samples_are_rough(run: ShownRun) -> str:
    """Say why the test rows' matching only estimates the mean W₁ between two samples of n points."""
    if (rows := run.run.recipe.test_rows) > run.plan.n:
        return f"it is one pair of samples, and of {rows:,} points, which tend to lie nearer than n would"
    return "it is one pair of samples, and a matching that may not be the best, so this runs high"
