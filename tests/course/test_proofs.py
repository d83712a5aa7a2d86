import copy
import itertools
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial.distance import cdist

import pacviz
from pacviz.bounds.glossary import symbols_in
from pacviz.course.blocks import Chart, Formula, Link
from pacviz.course.examples import ShownRun, example
from pacviz.course.proofs.estimates import Points
from pacviz.course.proofs.pictures import staircase
from pacviz.course.proofs.walk import PROOFS, proofs_of, proofs_page, walk, where_it_loses
from pacviz.data.domain import Box
from pacviz.distances.distance import Samples
from pacviz.distances.wasserstein import W1
from pacviz.models.vae.evaluator import loss_shortfall
from pacviz.runs.home.listing import examples
from pacviz.util.errors import InputError
from pacviz.views.elements import PINK
from pacviz.views.panel import breakdown
from pacviz.views.panel.clouds import CLOUDS
from pacviz.views.panel.feed import ViewOptions, last_bounds
from pacviz.views.paper import figure_json

SHIPPED = [run for run in examples() if proofs_of(run)]


def assert_whole(blocks):
    """Returns the text."""
    for block in blocks:
        if isinstance(block, Formula):
            assert symbols_in(" ".join([block.latex, *block.terms.values()]))
        elif isinstance(block, Chart):
            assert json.loads(figure_json(block.figure))["data"] and block.alt
    text = " ".join(str(block) for block in blocks if isinstance(block, str | dict))
    assert not re.search(r"\b(nan|inf|None)\b", text)
    return text


def test_the_proof_says_so_when_its_lambda_is_scaled_by_the_critics_constant(small_run):
    def words(k):
        run = small_run("wgan", dataset="ring", n=50, steps=4, lam="30", k_critic=k)
        return " ".join(block for block in walk(ShownRun(run), "gan-3.1-ii") if isinstance(block, str))

    assert "λ′ = Kλ = 60." in words(2) and "λ′" not in words(1)


def test_the_lab_offers_exactly_the_proofs_that_there_are():
    assert tuple(PROOFS) == breakdown.WALKED
    assert {bound_id for run in SHIPPED for bound_id in proofs_of(run)} == set(PROOFS)
    with pytest.raises(InputError, match="none of the bounds"):
        proofs_page(example("vae-gaussian-manifold"))


@pytest.mark.parametrize("run", SHIPPED, ids=lambda run: run.id)
def test_a_chain_ends_on_the_labs_bound_and_no_exact_step_falls(run):
    shown, grid = ShownRun(run), run.plan.lam_grid
    in_lab = last_bounds(run, ViewOptions(run.settings.delta))["bounds"]
    for bound_id in proofs_of(run):
        texts = np.broadcast_to(in_lab[bound_id]["totalText"], len(grid))
        for lam in (grid[0], run.plan.lam, grid[-1]):
            chain = PROOFS[bound_id](shown, lam)
            last = chain.steps[-1]
            assert last.value == pacviz.open_run(run.id).bound(bound_id, lam=lam).total
            assert last.value_text == texts[grid.index(lam)] and chain.result.status == "certified"
            for before, step in itertools.pairwise(chain.steps):
                assert step.estimate_because or step.value >= before.value, (bound_id, lam, step.name)
            assert chain.steps[-2].value >= chain.steps[-3].value  # The theorem's last step, sampled or not.
            assert (chain.crossing is not None) == chain.result.vacuous
        assert_whole(walk(shown, bound_id))


@pytest.mark.parametrize(
    ("run", "bound_id", "names"),
    [
        ("vae-circle", "vae-4.3", "measure Markov moment Lipschitz diameter"),
        ("vae-circle", "vae-5.2", "measure Markov moment Lipschitz"),
        ("wgan-ring", "gan-3.1-ii", "measure Markov moment Lipschitz diameter"),
    ],
)
def test_each_step_has_its_parts_in_the_papers_order_and_an_estimate_says_so(run, bound_id, names):
    chain = PROOFS[bound_id](example(run), None)
    assert re.search(".*".join(names.split()), " ".join(step.name for step in chain.steps))
    blocks = walk(example(run), bound_id)
    starts = [at for at, block in enumerate(blocks) if str(block).startswith("### ")]
    for step, (start, end) in zip(chain.steps, itertools.pairwise([*starts, None]), strict=True):
        part = blocks[start:end]
        text = assert_whole(part)
        assert {Formula, Chart, dict} <= set(map(type, part)) and step.reference in text
        assert ("Only an estimate" in text) == step.value_text.startswith("≈") == bool(step.estimate_because)
    exact = 2 if bound_id == "gan-3.1-ii" else 1
    assert [not step.estimate_because for step in chain.steps] == [False] * (len(starts) - exact) + [
        True
    ] * exact


@pytest.mark.parametrize("bound_id", ["vae-4.3", "vae-5.2", "vae-matched"])
def test_a_sampled_mean_loss_is_an_estimate_until_the_allowance_pays_for_it(bound_id):
    *_, formula, allowance = PROOFS[bound_id](example("vae-two-gaussians"), None).steps
    assert "one sampled code" in formula.estimate_because and allowance.estimate_because is None


@pytest.mark.parametrize(("run", "bound_id"), [("vae-two-gaussians", "vae-4.3"), ("wgan-ring", "gan-3.1-ii")])
def test_the_allowance_says_that_a_certificate_holds_alone_and_links_to_a_shared_delta(run, bound_id):
    blocks = walk(example(run), bound_id)
    start = next(at for at, block in enumerate(blocks) if str(block).endswith(". The allowance"))
    assert "Each certificate holds alone" in blocks[start + 1]
    assert "all that you could have picked" not in blocks[start + 1]
    assert "certify?source=runs" in [block.address for block in blocks[start:] if isinstance(block, Link)]


def test_theorem_4_3_turns_vacuous_at_the_step_that_partners_replace():
    run = example("vae-two-gaussians")
    chain, blocks = PROOFS["vae-4.3"](run, None), walk(run, "vae-4.3")
    assert chain.steps[chain.crossing].name == "The Lipschitz step"
    assert chain.steps[chain.crossing - 1].value < 7.12**0.5 < chain.steps[chain.crossing].value
    part = blocks[blocks.index("### 5. The Lipschitz step") : blocks.index("### 6. The diameter")]
    assert re.search("turns vacuous here.*`vae-matched` replaces", assert_whole(part))
    assert [block.query["bound"] for block in part if isinstance(block, Link)] == ["vae-matched"]

    _, hatched, solid = staircase(chain).figure["data"]
    assert hatched["marker"]["pattern"] and (hatched["y"], solid["y"]) == ([0, 1, 2, 3, 4, 5, 6], [7])
    assert [at for at, colour in enumerate(hatched["marker"]["color"]) if colour == PINK] == [chain.crossing]
    ends = np.add(hatched["base"] + solid["base"], hatched["x"] + solid["x"])
    assert ends == pytest.approx([step.value for step in chain.steps])


def test_nothing_is_exact_where_the_lab_has_only_an_estimate():
    run = example("vae-two-gaussians")
    early = ShownRun(run.run, run.run.frames()[3])
    for chain in (PROOFS["vae-4.3"](early, None), PROOFS["vae-4.3"](run, 12_345)):
        assert chain.result.status == "estimate" and chain.steps[-1].value == pytest.approx(
            chain.result.total
        )
        assert all(step.value_text.startswith("≈") for step in chain.steps)
        assert "by these estimates" in where_it_loses(chain)


@pytest.mark.parametrize("fixture", ["1", "1-more"])
def test_the_runs_of_format_1_have_their_proofs(fixture, tmp_path, store):
    shutil.unpack_archive(Path(__file__).parents[1] / f"formats/{fixture}.zip", tmp_path)
    runs = [run for run in store.readable_runs()[0] if proofs_of(run) and run.frame_lines()]
    assert {run.settings.family.name for run in runs} == {"vae", "gan"}
    for run in runs:
        for frame in (run.frames()[0], run.frames()[-1]):
            for bound_id in proofs_of(run):
                assert_whole(walk(ShownRun(run, frame), bound_id))


@pytest.mark.parametrize("model", ["vae", "wgan"])
@pytest.mark.parametrize("columns", [["<b>one</b>"], ["<b>one</b>", "two", "three"]], ids=len)
def test_a_users_file_has_its_proofs_and_none_of_its_text_is_in_them(model, columns, small_run, csv_file):
    run = small_run(model, data=csv_file(columns), n=60)
    for bound_id in proofs_of(run):
        blocks = walk(ShownRun(run), bound_id)
        assert_whole(blocks)
        assert "one<" not in str(blocks) and "people" not in str(blocks)


# Problems on two points, where every link of a chain is a finite sum. The chains get only samples.


def posing_as(name, measured, **kept):
    """A shipped run, with these measurements and points on the first axis in place of its own."""
    run = copy.copy(example(name))
    run.measured = run.measured | measured
    run.evidence = replace(run.evidence, measured=run.measured)
    run.arrays = {name: np.column_stack([x, np.zeros(len(x))]) for name, x in kept.items()}
    run.fit_rows = run.arrays["rows"]
    return run


@pytest.mark.parametrize("rate", [0.1, 1, 10])
def test_a_vaes_estimated_steps_are_near_the_exact_ones(rate):
    n, rng, diameter = 20_000, np.random.default_rng(0), 7.12**0.5
    data, decoded = np.array([0.0, 1.0]), np.array([0.1, 0.8])
    mu, prior, q = np.array([0.7, 0.3]), np.array([0.6, 0.4]), np.array([[0.95, 0.05], [0.3, 0.7]])  # q[x, z]
    loss, lam = np.abs(data[:, None] - decoded), rate * n
    risk, borrowed = mu @ (q * loss).sum(axis=1), mu @ loss @ (mu @ q)
    kl, y = mu @ special.rel_entr(q, prior).sum(axis=1), np.exp(rate * (mu @ loss - loss)) @ prior
    seen, margin = risk + kl / rate, np.log(20) / lam
    lemma = seen + np.array(
        [mu @ np.log(y) / rate, np.log(mu @ y) / rate + margin, rate * diameter**2 / 8 + margin]
    )
    regenerated, generated = (stats.wasserstein_distance(data, decoded, mu, z) for z in (mu @ q, prior))
    second_leg = stats.wasserstein_distance(decoded, decoded, mu @ q, prior)

    def sample(count):
        x = rng.choice(2, count, p=mu)
        return (
            data[x],
            decoded[(rng.random(count) < q[x, 1]).astype(int)],
            rng.choice(decoded, count, p=prior),
        )

    (rows, reconstructed, fake), (test, test_reconstructed, _) = sample(n), sample(n)
    measured = {
        "reconstruction": np.abs(rows - reconstructed).mean(),
        "test_reconstruction": np.abs(test - test_reconstructed).mean(),
        "test_regeneration": stats.wasserstein_distance(test, reconstructed),
        "test_transport": stats.wasserstein_distance(test, fake),
        "mean_distance": cdist(rows[:1200, None], test[:1200, None]).mean(),
        "loss_shortfall": loss_shortfall(cdist(fake[:1200, None], rows[:1200, None])),
        **{"kl_sum": n * kl, "k_encoder": 1, "k_decoder": 1},
    }
    run = posing_as(
        "vae-two-gaussians", measured, rows=rows, reconstructed=reconstructed[:1000], generated=fake
    )
    exact = {
        "vae-4.3": [risk, risk, *(risk - borrowed + lemma), lemma[-1] + 2 * mu[0] * mu[1]],
        "vae-5.2": [generated, *(second_leg + np.array([regenerated, borrowed, *lemma]))],
    }
    for bound_id, values in exact.items():
        assert (np.diff(values) >= 0).all()
        estimated = [step.value for step in PROOFS[bound_id](run, lam).steps[: len(values)]]
        assert estimated == pytest.approx(values, abs=0.04)  # About 2.5 standard errors of 1,000 points.

    # Markov's step is too small for that tolerance. Samples in the exact proportions leave no noise.
    in_proportion = Points(np.repeat(data, [7, 3])[:, None], np.empty(0), np.repeat(decoded, [6, 4])[:, None])
    assert in_proportion.luck_below_moment(rate) + margin == pytest.approx(lemma[1] - lemma[0])


def test_a_gans_estimated_steps_are_near_the_exact_ones():
    n, lam, p, q, rng = 30_000, 100.0, 0.5, 0.2, np.random.default_rng(0)
    real, fit, test = (rng.binomial(1, p, (n, 1)).astype(np.float64) for _ in range(3))
    fake, pilots = (rng.binomial(1, q, (n, 1)).astype(np.float64) for _ in range(2))
    cost = stats.wasserstein_distance(real[:, 0], fake[:, 0])
    measured = W1.measure(Samples(real, fit, fake, pilots, Box(low=(-2.7,), high=(3.7,)), cost))
    measured |= {"transport": cost, "test_transport": stats.wasserstein_distance(test[:, 0], fake[:, 0])}
    run = posing_as("wgan-ring", measured | {"log_density_ratio": 1.5}, rows=real[:, 0], generated=fake[:, 0])

    # The samples' W₁ is the difference of two binomial shares, so one point moves it by b = 1/n.
    counts = np.arange(n + 1)
    moment = sum(
        special.logsumexp(stats.binom.logpmf(counts, n, share) + sign * lam * (share - counts / n)) / lam
        for sign, share in ((1, p), (-1, q))
    )
    known = cost + (1.5 + np.log(20)) / lam
    values = [step.value for step in PROOFS["gan-3.1-ii"](run, lam).steps]
    assert values[:3] == pytest.approx([p - q] * 3, abs=0.012)  # About 3 standard errors.
    assert values[3] < known + moment < min(values[3] + 0.001, values[4])  # It runs low, as it says.
    assert values[4:7] == pytest.approx(known + lam / (4 * n) * np.array([1, 1, 6.4**2]))


@pytest.mark.parametrize("name", ["wgan-ring-mixture", "wgan-circle-mixture-lam-10000"])
def test_a_mixtures_chain_shows_its_clouds_and_its_price_and_ends_on_the_labs_bound(name):
    run, in_lab = example(name), pacviz.open_run(f"example-{name}").bound("gan-3.1-ii")
    steps, dense = (PROOFS["gan-3.1-ii"](each, None).steps for each in (run, example("wgan-ring")))
    n, lam, measured = run.plan.n, run.plan.lam, run.measured
    formula = measured["transport"] + (measured["log_density_ratio"] + np.log(20)) / lam
    formula += lam * measured["diameter"] ** 2 / (4 * n)
    assert [step.value for step in steps[-2:]] == pytest.approx([formula, in_lab.total])
    assert in_lab.total == pytest.approx(formula + np.log(2) / lam)
    differing = [one.name for one, other in zip(steps, dense, strict=True) if one.sentence != other.sentence]
    assert differing == ["Go to samples", "The moment's bound"]  # The two that the centres' turns touch.
    charts = [block for block in walk(run, "gan-3.1-ii") if isinstance(block, Chart)]
    assert sum(CLOUDS in [trace.get("name") for trace in chart.figure["data"]] for chart in charts) == 1
