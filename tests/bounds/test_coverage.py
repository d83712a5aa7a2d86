"""Each certified bound, measured by the real models on fresh samples of a problem whose answer is known.

In each problem the empirical term is unbiased, so on its own it falls short about half the time. The test
must catch that, and must not catch the certificate, even when the best λ of the slider is taken each time.
"""

import dataclasses

import numpy as np
import pytest
import torch
from scipy import integrate, stats

from pacviz.bounds import certificate
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.formulas import measured as formulas
from pacviz.bounds.formulas.moments import moment, summarise
from pacviz.data.domain import Box
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Synthetic
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.kernel.waves import Waves
from pacviz.models.catalogue import make_settings
from pacviz.models.nn.dense import layers_of
from pacviz.models.plan import make_plan
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference, Frame

REPEATS, N, DELTA = 200, 40, 0.1
FALSE_ALARM = 1e-4  # For each bound, were it violated with probability exactly δ.
MOST_VIOLATIONS = stats.binom.isf(FALSE_ALARM, REPEATS, DELTA)


def mean_distance(dataset, point):
    """E‖x − point‖ on a manifold, by quadrature. It is also W₁ from the data to that point."""
    wave = DATASETS[dataset].wave
    law, ends = (stats.uniform, (0, 1)) if wave.latent == "uniform" else (stats.norm, (-9, 9))
    distance = lambda w: np.linalg.norm(wave(np.array([w]), 2) - point) * law.pdf(w)  # noqa: E731
    return integrate.quad(distance, *ends, limit=200)[0]


def make_constant(net, output):
    matrix, bias = net.layers[-1]
    matrix.zero_()
    bias.copy_(torch.tensor(output) / net.scale)


def constant_decoder(dataset):
    """The KL and the Lipschitz terms vanish too, so no slack hides a wrong moment."""

    def rig(vae):
        make_constant(vae.nets.encoder, [0.0] * 5 + [30.0] * 5)
        make_constant(vae.nets.decoder, [0.5, 0.25])
        make_constant(vae.nets.deviation, [0.5])
        truth = mean_distance(dataset, (0.5, 0.25))
        return lambda name: truth / (0.5 + np.log1p(np.exp(5)) / 10) if name == "vae-f.1" else truth

    settings = {"dataset": dataset, "ambient_dim": 2, "variance": "learned", "sigma1": 0.5, "lam": 10}
    return "vae", settings, DATASETS[dataset].in_dimension(2), rig


def generator_at(place, model, domain_end, truth):
    """Data uniform on [0, 2], and a generator whose drawn weights all put it within 1e-4 of one place."""

    def rig(gan):
        gan.generator.prior_mean.zero_()[-1] = place
        gan.generator.shift.fill_(0.003)
        return lambda name: truth

    line = Synthetic(
        "", lambda rng, count: rng.uniform(0, 2, (count, 1)), Box(low=(0,), high=(domain_end,)), N, N
    )
    return model, {"sigma0": 1e-6, "lam": 7}, line, rig


def generator_among_the_data():
    """The same data, and a generator at 0.5. The truth follows from the characteristic functions."""
    model, settings, line, place = generator_at(0.5, "wgan", 2.2, truth=None)

    def rig(gan):
        def truth(name):
            waves = Waves.fitted(gan.splits.fit, line.domain)
            omega = waves.directions / waves.bandwidth
            return np.sqrt(
                np.mean(np.abs(np.exp(1j * omega) * np.sin(omega) / omega - np.exp(0.5j * omega)) ** 2)
            )

        place(gan)
        return truth

    return model, settings, line, rig


def slow_generator():
    """With K = 0.001 and no bias, every generator stays within 0.001 of the origin."""

    def rig(gan):
        for _, bias in layers_of(gan.generator.prior_mean, gan.net.sizes):
            bias.zero_()
        truth = mean_distance("uniform-manifold", (0, 0))
        return lambda name: truth

    settings = {
        "dataset": "uniform-manifold",
        "ambient_dim": 2,
        "k_generator": 0.001,
        "sigma0": 1e-6,
        "lam": 7,
    }
    return "wgan", settings, DATASETS["uniform-manifold"].in_dimension(2), rig


PROBLEMS = {
    "vae-4.3 vae-c.4 vae-f.1 vae-5.1 vae-5.2 held-out transport "
    "held-out-measured vae-matched w1-upper w1-lower": constant_decoder("uniform-manifold"),
    "vae-4.4 vae-5.3 vae-5.4": constant_decoder("gaussian-manifold"),
    # Disjoint supports on a line: W₁ is the difference of the means.
    "gan-3.1-ii w1-upper w1-lower": generator_at(2.1, "wgan", 2.2, truth=1.1),
    "kernel-upper kernel-lower": generator_among_the_data(),
    "gan-3.4-ii": slow_generator(),
    # Cells of width 1: the data is half in the generator's cell and half in the next.
    "gan-3.5-ii": generator_at(0.5, "ebgan", 32, truth=1.0),
}


def test_every_bound_that_can_be_certified_has_a_problem():
    certifiable = {
        name for name, t in THEOREMS.items() if t.from_evidence and not t.from_evidence.estimate_because
    }
    assert certifiable == set(" ".join(PROBLEMS).split())


@pytest.mark.parametrize("names", PROBLEMS)
@torch.no_grad()
def test_violations_stay_within_delta_and_the_empirical_term_alone_is_caught(names, tmp_path, monkeypatch):
    monkeypatch.setattr("pacviz.models.gan.dense.DRAWN_GENERATORS", 1)  # Form i only; it is never certified.
    name, values, dataset, rig = PROBLEMS[names]
    settings = make_settings(name, values | {"n": N, "steps": 2, "delta": DELTA})
    splits = dataclasses.replace(dataset, fit_size=N, default_n=N).splits(N, seed=0)
    # Each repeat measures the test split, which no bound reads.
    splits = dataclasses.replace(splits, test=splits.test[:N])
    recipe, reference = make_recipe(settings, splits), DataReference(name="known")
    monkeypatch.setattr("pacviz.distances.wasserstein.measurements.copies", lambda *_: 4)
    monkeypatch.setattr("pacviz.distances.wasserstein.witness._LEAST_ANCHORS", N)
    unused = {name for each in DISTANCES.values() if each.lower.id not in names for name in each.measurements}
    recipe = recipe.model_copy(update={"measures": tuple(set(recipe.measures) - unused)})
    run = RunFolder.create(tmp_path / "run", recipe, splits, reference, make_plan(recipe, splits))
    model = make_trainer(splits, recipe)
    monkeypatch.setattr(model, "_pictures", lambda *_: {})
    truth_of, rng = rig(model), np.random.default_rng(0)

    violations, cut = dict.fromkeys(names.split(), 0), dict.fromkeys(names.split(), 0)
    for repeat in range(REPEATS):
        model.splits = dataclasses.replace(splits, certificate=dataset.draw(rng, N), fit=dataset.draw(rng, N))
        measured = model.measure(repeat, final=True).scalars
        evidence = report.evidence(run, Frame(index=2, step=2, seconds=0, final=True, measured=measured))
        for bound_id in violations:
            curve = certificate.curve(THEOREMS[bound_id], evidence, np.array(run.plan.lam_grid), DELTA)
            assert curve.status == "certified"
            wrong = np.greater if THEOREMS[bound_id].side == "lower" else np.less
            violations[bound_id] += wrong(curve.total, truth_of(bound_id)).any()
            cut[bound_id] += wrong(curve.terms["empirical"][0], truth_of(bound_id))
    print(violations, cut)
    assert max(violations.values()) <= MOST_VIOLATIONS
    assert min(cut.values()) > MOST_VIOLATIONS
    assert max(cut.values()) < REPEATS - MOST_VIOLATIONS  # Or the known answer would be wrong.


def test_a_measured_moment_cannot_be_dropped():
    """Data 0 or 1 with equal chance and a generator at 0, so W₁ is ½; so is a decoder's loss that gives 0.

    At half its limit, λ is so large that little but the moment protects a bound. The centre is ½, so b is ½,
    and the witness is f(x) = x.
    """
    n, trials, rng = 2000, 2000, np.random.default_rng(0)
    radii = (n, summarise(np.full(n, 0.5), 0.5)), (4 * n, summarise(np.full(4 * n, 0.5), 0.5))
    violations = np.zeros((3, 2))
    for x in rng.integers(2, size=(trials, n)).astype(float):
        cases = (
            (formulas.w1_upper, n / 0.5 / 2, radii, np.less),
            (formulas.w1_lower, n / 1 / 2, [(n, summarise(0.5 - x, 1))], np.greater),
            (formulas.held_out_measured, n / 0.5 / 2, [(n, summarise(x - 0.5, 0.5))], np.less),
        )
        for counts, (formula, lam, samples, wrong) in zip(violations, cases, strict=True):
            both = np.array([moment(lam, *samples), 0])
            counts += wrong(sum(formula(lam=lam, delta=DELTA, empirical=x.mean(), moment=both).values()), 0.5)
    with_moment, without = violations.T / trials
    assert with_moment.max() <= DELTA and without.min() > 0.35
