"""The kernel distance against its definition, against closed forms, and in repeated trials."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

import pacviz
from pacviz.bounds import certificate
from pacviz.bounds.formulas.moments import psi
from pacviz.data.domain import Everywhere
from pacviz.distances.distance import Samples
from pacviz.distances.evidence import build_evidence
from pacviz.distances.kernel import KERNEL
from pacviz.distances.kernel.waves import Waves
from pacviz.models.catalogue import VaeSettings
from pacviz.runs import report
from pacviz.runs.comparing import measured_runs
from pacviz.runs.sharing.verify import verify
from pacviz.views.comparison import ComparisonReport

SIDE = 0.1  # The probability with which each end may fail in a trial.
FEW_OR_MANY = pytest.mark.parametrize("trials", [60, pytest.param(300, marks=pytest.mark.slow)])


def most_failures(trials, chance):
    return stats.binom.isf(1e-4, trials, chance)


def draw_samples(real, generated, n):
    return Samples(real(n), real(n), generated(4 * n), generated(n), Everywhere())


def gaussians(rng, n, dimension, shift):
    return draw_samples(
        lambda count: rng.normal(size=(count, dimension)),
        lambda count: rng.normal(shift, size=(count, dimension)),
        n,
    )


def ends(samples, **facts):
    """Return the lower and the upper bound, each at the share SIDE. The allowance takes half of δ."""
    facts = {"n": len(samples.real), "model_unseen": True} | facts
    evidence = build_evidence(KERNEL.measure(samples), facts)
    return [certificate.result(bound, evidence, 1.0, 2 * SIDE) for bound in KERNEL.bounds]


def frequencies(samples):
    waves = Waves.fitted(samples.fit, samples.domain)
    return waves.directions / waves.bandwidth


def phi(rows, omega):
    return np.hstack([np.cos(rows @ omega), np.sin(rows @ omega)]) / np.sqrt(omega.shape[1])


def failures(trials, draw, truth_of):
    """Count how often the lower end, the upper end, and each of their empirical terms miss the truth."""
    counts = np.zeros(4, int)
    for _ in range(trials):
        lower, upper = ends(samples := draw())
        truth = truth_of(frequencies(samples))
        low, high = lower.terms["empirical"], upper.terms["empirical"]
        counts += [lower.total > truth, upper.total < truth, low > truth, high < truth]
    print(counts, "of", trials)
    return counts


@pytest.mark.parametrize(("seed", "dimension", "n"), [(0, 1, 30), (1, 2, 290), (2, 7, 60), (3, 40, 100)])
def test_the_bounds_follow_their_definition_in_double_precision(seed, dimension, n):
    rng = np.random.default_rng(seed)
    samples = draw_samples(
        lambda count: 1e6 + rng.standard_t(2, size=(count, dimension)),
        lambda count: 1e6 + rng.exponential(size=(count, dimension)),
        n,
    )
    measured, omega, m = KERNEL.measure(samples), frequencies(samples), 4 * n
    assert measured.keys() == KERNEL.measurements.keys()
    assert measured["kernel_bandwidth"] == pytest.approx(0.35 * np.median(pdist(samples.fit)))
    assert omega.shape[1] == 512 and (omega * measured["kernel_bandwidth"]).std() == pytest.approx(1, rel=0.1)
    x, fit, y, pilots = (phi(rows, omega) for rows in list(vars(samples).values())[:4])
    c, c_fake, between = fit.mean(0), pilots.mean(0), x.mean(0) - y.mean(0)
    lower, upper = ends(samples)

    s = (x - c).T @ (x - c) / n**2 + (y - c_fake).T @ (y - c_fake) / m**2
    beta = upper.lam * (1 + max(np.linalg.norm(c), np.linalg.norm(c_fake))) / n
    exact = psi(beta) / beta**2 * upper.lam * np.linalg.eigvalsh(s)[-1]
    assert 0 < beta < 1 and exact <= upper.terms["exponential_moment"] < 1.6 * exact
    assert upper.terms["empirical"] == pytest.approx(np.linalg.norm(between), abs=1e-6)

    w, lam = (c - c_fake) / np.linalg.norm(c - c_fake), lower.lam
    exact = (psi(lam * (c - x) @ w / n).sum() + psi(lam * (y - c_fake) @ w / m).sum()) / lam
    assert lam < n / 2 and exact <= -lower.terms["exponential_moment"] < 1.02 * exact
    assert lower.terms["empirical"] == pytest.approx(w @ between, abs=1e-6)


def test_no_choice_reads_a_certificate_row_a_scored_point_or_the_measured_kl():
    samples = gaussians(np.random.default_rng(0), 300, 3, shift=0.5)
    changed = replace(samples, real=samples.real * 9, fakes=samples.fakes * 0 + 1e200)
    assert np.array_equal(frequencies(samples), frequencies(replace(changed, pilots=samples.pilots + 5)))
    drawn = {"model_unseen": None, "prior_unseen": True}
    usual, others = ends(samples), ends(changed, log_density_ratio=40.0, **drawn)
    assert [end.lam for end in others] == [end.lam for end in usual]
    assert [end.terms["kl"] * end.lam for end in others] == pytest.approx([-40, 40])
    assert others[1].total > usual[1].total and others[1].status == "certified"
    planned = ends(samples, log_density_ratio=0.0, planned_kl=40.0, **drawn)
    assert all(one.lam > other.lam for one, other in zip(planned, usual, strict=True))


@FEW_OR_MANY
@pytest.mark.parametrize(("dimension", "shift"), [(1, 0.7), (10, 0.5), (100, 1.5)])
def test_both_ends_cover_the_distance_between_two_gaussians(dimension, shift, trials):
    def truth_of(omega):  # From the two characteristic functions.
        gaps = np.exp(-(omega**2).sum(0) / 2) * np.abs(1 - np.exp(1j * shift * omega.sum(0)))
        return np.sqrt(np.mean(gaps**2))

    rng = np.random.default_rng(dimension)
    counts = failures(trials, lambda: gaussians(rng, 50 if trials < 100 else 500, dimension, shift), truth_of)
    assert counts[:2].max() <= most_failures(trials, SIDE)


@FEW_OR_MANY
def test_the_empirical_terms_alone_are_caught_on_two_points(trials):
    """The data is 0 or 1 with equal chance, and the generator always gives 0."""
    rng, n = np.random.default_rng(0), 101 if trials < 100 else 500

    def draw():
        return draw_samples(lambda k: rng.integers(2, size=(k, 1)) * 1.0, lambda k: np.zeros((k, 1)), n)

    counts = failures(trials, draw, lambda omega: np.sqrt(np.mean(np.abs(1 - np.exp(1j * omega)) ** 2)) / 2)
    assert counts[:2].max() <= most_failures(trials, SIDE) < counts[2:].min()


@pytest.mark.parametrize("trials", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_equal_models_are_not_proved_apart_or_away_from_the_data(trials):
    rng, apart, away = np.random.default_rng(0), 0, 0
    for _ in range(trials):
        real, a, b = rng.normal(size=(3, 150, 3))
        found = pacviz.compare(real, {"a": a, "b": b}, delta=0.2).kernel
        apart, away = apart + bool(found.nearer), away + any(one.lower.total > 0 for one in found.values())
    print(apart, away, "of", trials)
    assert apart <= away <= 0.2 * trials


def test_the_number_of_columns_chooses_the_leading_distance_and_the_names_keep_meaning_w1():
    real, near, far = np.random.default_rng(0).normal(size=(3, 400, 3))
    for columns, leading in ((2, "w1"), (3, "kernel")):
        found = pacviz.compare(real[:, :columns], {"far": far[:, :columns] + 2, "near": near[:, :columns]})
        printed = found.to_dict()
        assert printed["leading"] == leading and printed["kernel"]["nearer"] == [["near", "far"]]
        assert (found["far"].upper.id, found["far"].kernel.upper.id) == ("w1-upper", "kernel-upper")
        first = found["near"].kernel if leading == "kernel" else found["near"]
        assert first.upper.total in next(found.plot().select_traces({"mode": "lines"})).x
        assert list(found.table()["upper"]) == [found[name].upper.total for name in ("near", "far")]


def test_a_report_says_when_the_distances_prove_opposite_orders():
    real, stray, shifted = np.random.default_rng(0).normal(size=(3, 2500, 1))
    stray[::10] += 300
    found = pacviz.compare(real, {"stray": stray, "shifted": shifted + 1})
    assert (found.nearer, found.kernel.nearer) == ([("shifted", "stray")], [("stray", "shifted")])
    (sentence,) = ComparisonReport(found._findings).disagreements
    assert sentence in " ".join(repr(found).split())


@pytest.mark.usefixtures("coarse_measuring")
@pytest.mark.parametrize(("model", "dataset"), [("wgan", "ring"), ("vae", "gaussian-manifold")])
def test_a_new_run_has_the_interval_and_verify_recomputes_it(small_run, store, model, dataset):
    folder = small_run(model, dataset=dataset, n=100)
    run = pacviz.open_run(folder.id)
    lower, upper = run.bound("kernel-lower"), run.bound("kernel-upper")
    assert (
        lower.total < upper.total < upper.ceiling
        and run.summary()["kernel"]["interval"]["status"] == "certified"
    )
    assert ("kl" in upper.terms) == ("kl" in lower.terms) == (model == "wgan")
    assert run.plot("kernel-upper", kind="terms").data and verify(store, folder).verified

    (folder.path / "digests.json").unlink()  # Otherwise the edit would show without any recomputing.
    *earlier, last = (folder.path / "frames.jsonl").read_text().splitlines()
    (frame := json.loads(last))["measured"]["kernel_variance"] *= 0.9
    (folder.path / "frames.jsonl").write_text("\n".join([*earlier, json.dumps(frame), ""]))
    (line,) = verify(store, store.open(folder.id)).differences
    assert line.startswith("kernel_variance")


@pytest.mark.usefixtures("coarse_measuring")
def test_stored_runs_are_compared_by_it_only_if_they_share_a_bandwidth(small_run):
    one, same_rows, other_rows = (small_run(n=100, **own) for own in ({}, {"lam": 5}, {"seed": 1}))
    as_in_format_2 = tuple(name for name in VaeSettings.final_measures() if not name.startswith("kernel"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(VaeSettings, "final_measures", staticmethod(lambda: as_in_format_2))
        older = small_run(n=100)
    assert "kernel-upper" in report.summary(older)["not_applicable"]
    for other, names in ((same_rows, ["w1", "kernel"]), (other_rows, ["w1"]), (older, ["w1"])):
        found = measured_runs({"one": one, "other": other}, among=2)
        assert [distance.name for distance in found.distances] == names
        assert any("kernel" in note for note in found.notes) == (names == ["w1"])
