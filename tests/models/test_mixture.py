"""The mixture generator: its KL, what its prior may see, and what its bound earns."""

import dataclasses
import json
import math
import re

import numpy as np
import pytest
import safetensors.numpy
import torch
from scipy import stats
from scipy.spatial.distance import cdist

import pacviz
from pacviz import cli
from pacviz.bounds import certificate
from pacviz.bounds.advice import advice_on_sample_size
from pacviz.bounds.catalogue import THEOREMS
from pacviz.data.domain import Box
from pacviz.data.drawing import SHAPES, Drawing
from pacviz.data.named.kinds import Synthetic
from pacviz.models.catalogue import make_settings
from pacviz.models.gan.mixture import equal_turns
from pacviz.models.plan import make_plan
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference, Frame
from pacviz.runs.home.room import bytes_under, most_bytes
from pacviz.runs.scheduling import foreground
from pacviz.runs.sharing.verify import verify
from pacviz.util.errors import InputError
from tests.data.idx import put_images
from tests.support import assert_same, build_model

pytestmark = pytest.mark.usefixtures("coarse_measuring")
MIXTURE = {"generator": "mixture"}


def mixture(change_splits=lambda splits: splits, **values):
    return build_model("wgan", change_splits, **MIXTURE | values)


def test_the_kl_and_the_density_ratio_are_those_of_the_drawn_centres_and_noise():
    model = mixture(components=3, sigma0=1.5)
    model.train()
    measured = model.measure(4, final=False)
    weights = {name: value.double().numpy() for name, value in model.final_weights().items()}

    prior = stats.norm([0] * 6 + [math.log(0.1)], [1.5] * 6 + [1])  # The ring's middle is the origin.
    shift, log_ratio = (
        np.append(weights[f"centres.{part}"], weights[f"log_noise.{part}"]) for part in ("shift", "log_ratio")
    )
    posterior = stats.norm(prior.mean() + prior.std() * shift, prior.std() * np.exp(log_ratio))
    normals = [
        torch.distributions.Normal(*map(torch.tensor, (d.mean(), d.std()))) for d in (posterior, prior)
    ]
    each = torch.distributions.kl_divergence(*normals).numpy()
    ratio = (posterior.logpdf(weights["drawn"]) - prior.logpdf(weights["drawn"])).sum()

    assert measured.scalars["kl"] == pytest.approx(each.sum(), rel=1e-6)
    assert measured.scalars["log_density_ratio"] == pytest.approx(ratio, rel=1e-5)
    assert measured.arrays["centre_nats"] == pytest.approx(each[:6].reshape(3, 2).sum(axis=1), rel=1e-4)
    assert measured.arrays["centre_deviations"].ravel() == pytest.approx(posterior.std()[:6], rel=1e-5)


@pytest.mark.parametrize("dataset", ["ring", "penguins"])
def test_certificate_rows_shape_the_posterior_and_nothing_that_was_fixed_beforehand(dataset):
    def shrunk(part):
        return lambda splits: dataclasses.replace(splits, **{part: 0.3 * getattr(splits, part)})

    usual, other_rows, other_fit = (
        mixture(change, dataset=dataset, n=100)
        for change in (lambda s: s, shrunk("certificate"), shrunk("fit"))
    )
    for model in (usual, other_rows, other_fit):
        model.train()
    assert usual.recipe == other_rows.recipe
    assert make_plan(usual.recipe, usual.splits) == make_plan(other_rows.recipe, other_rows.splits)
    assert all(map(torch.equal, usual.prior_weights().values(), other_rows.prior_weights().values()))
    assert not torch.equal(usual.centres.shift, other_rows.centres.shift)
    assert torch.equal(usual.centres.shift, other_fit.centres.shift)


@pytest.mark.parametrize(("components", "count"), [(4, 8), (4, 6), (5, 2), (1, 3)])
def test_fake_points_in_turns_are_independent_and_have_equal_shares_on_average(components, count):
    rng = np.random.default_rng(0)
    picks = np.array([equal_turns(components, count, rng) for _ in range(4000)])
    assert np.bincount(picks.ravel()) / picks.size == pytest.approx(1 / components, abs=0.015)
    if count % components > 1:  # Picks without replacement would never agree.
        assert (picks[:, -1] == picks[:, -2]).mean() == pytest.approx(1 / components, abs=0.025)


def test_every_lam_is_planned_for_four_nats_a_parameter_whatever_the_kl_turns_out_to_be():
    model = mixture(n=2000, components=8)
    planned = 4 * (8 * 2 + 1)
    assert model.recipe.lam == pytest.approx(2 * math.sqrt(2000 * (planned + math.log(40))) / 6.4, rel=0.01)

    evidence = model.evidence()

    def bound(bound_id, **changed):
        known = dataclasses.replace(evidence, measured=evidence.measured | changed)
        return certificate.result(THEOREMS[bound_id], known, model.recipe.lam, 0.05)

    for bound_id in ("w1-upper", "w1-lower"):
        assert bound(bound_id, log_density_ratio=0.0).lam == bound(bound_id, log_density_ratio=500.0).lam
        assert bound(bound_id).lam > 1.2 * bound(bound_id, planned_kl=0.0).lam
    as_planned, for_none = (
        bound("w1-upper", log_density_ratio=planned, planned_kl=kl) for kl in (planned, 0)
    )
    assert as_planned.total < for_none.total


def test_a_model_that_memorises_is_caught_by_its_kl():
    run = pacviz.train("wgan", dataset="circle", n=32, components=32, lam=10_000, seed=1, **MIXTURE)
    summary = run.summary()
    bound = summary["bounds"]["gan-3.1-ii"]
    truth = summary["measured"]["test_transport"]
    assert bound["terms"]["empirical"] < truth / 2
    assert summary["measured"]["kl"] > 200
    assert bound["status"] == "certified" and bound["total"] > truth


REPEATS, DELTA = 60, 0.1
MOST_VIOLATIONS = stats.binom.isf(1e-4, REPEATS, DELTA)
LINE = Synthetic("", lambda rng, count: rng.random((count, 1)), Box(low=(0,), high=(1,)), 40, 40)


def distance_from_uniform(drawn):
    """W₁ on a line is the area between the distribution functions. Clipping leaves them alone on (0, 1)."""
    at = (np.arange(4000) + 0.5) / 4000
    return np.abs(stats.norm.cdf(at[:, None], drawn[:-1], np.exp(drawn[-1])).mean(axis=1) - at).mean()


@pytest.mark.parametrize(
    ("values", "memorises"),
    [({"n": 6, "components": 6, "lam": 2000}, True), ({"n": 200, "components": 2}, False)],
)
def test_the_whole_procedure_covers_the_truth_and_the_fit_alone_does_not(
    values, memorises, tmp_path, monkeypatch
):
    """Each repeat draws new rows, trains on them, and takes the best λ of the slider."""
    monkeypatch.setattr("pacviz.distances.wasserstein.measurements.copies", lambda *_: 4)
    monkeypatch.setattr("pacviz.distances.wasserstein.witness._LEAST_ANCHORS", 40)
    missed, totals = dict.fromkeys(("gan-3.1-ii", "w1-upper", "w1-lower", "the fit alone"), 0), []
    for seed in range(REPEATS):
        settings = make_settings("wgan", MIXTURE | values | {"steps": 80, "delta": DELTA, "seed": seed})
        splits = LINE.splits(values["n"], seed, test_rows=2)
        recipe = make_recipe(settings, splits)
        plan, model = make_plan(recipe, splits), make_trainer(splits, recipe)
        model.follow(recipe.stages[0].model_copy(update={"batch": 24, "rate": 0.2}))
        model.train()
        measured = model.measure(0, final=True).scalars
        run = RunFolder.create(tmp_path / str(seed), recipe, splits, DataReference(name="line"), plan)
        evidence = report.evidence(run, Frame(index=0, step=80, seconds=0, final=True, measured=measured))
        truth = distance_from_uniform(model.final_weights()["drawn"].numpy())
        for bound_id in ("gan-3.1-ii", "w1-upper", "w1-lower"):
            curve = certificate.curve(THEOREMS[bound_id], evidence, np.array(plan.lam_grid), DELTA)
            assert curve.status == "certified"
            missed[bound_id] += (
                curve.total.max() > truth if bound_id == "w1-lower" else curve.total.min() < truth
            )
            totals += [curve.total.min()] if bound_id == "gan-3.1-ii" else []
        missed["the fit alone"] += measured["transport"] < truth
    print(missed, np.median(totals))
    control = missed.pop("the fit alone")
    assert max(missed.values()) <= MOST_VIOLATIONS
    if memorises:
        assert control > 0.9 * REPEATS
    else:
        assert max(totals) < 0.5  # Or the bound would hold only by saying nothing.


@pytest.mark.parametrize(
    "data",
    ["two-gaussians", "grid", "uniform-manifold", "airports", "mnist", "drawing", "one column", "unscaled"],
)
@pytest.mark.filterwarnings("ignore:The rows lie about")
def test_a_run_on_any_bounded_data_is_certified_sampled_and_verified(data, store, home, tmp_path):
    rng, values = np.random.default_rng(0), {"dataset": data}
    if data == "mnist":
        put_images(home)
    elif data == "drawing":
        (path := tmp_path / "smile.json").write_text(Drawing(strokes=SHAPES["smile"]).model_dump_json())
        values = {"data": path}
    elif data in ("one column", "unscaled"):
        values = {"data": rng.normal(5000, 300, (80, 1 if data == "one column" else 3))}
        values |= {"scaling": "none"} if data == "unscaled" else {}
    run = pacviz.train("wgan", n=20, steps=3, components=3, **MIXTURE, **values)
    folder, summary = store.open(run.id), run.summary()

    assert summary["bounds"]["gan-3.1-ii"]["status"] == "certified"
    assert summary["bounds"]["gan-3.1-i"]["status"] == "estimate"
    assert verify(store, folder).differences == []
    assert np.isfinite(np.asarray(run.sample(5))).all()
    assert bytes_under(folder.path) <= most_bytes(folder.recipe, folder.plan.space.dimension)


def test_samples_and_the_torch_module_follow_the_certified_centres(store):
    run = pacviz.open_run("example-wgan-ring-mixture")
    folder = store.open(run.id)
    drawn = folder.tensors(folder.weights_path)["drawn"]
    centres, noise = drawn[:-1].reshape(8, 2), np.exp(drawn[-1])
    generator = run.modules()["generator"]
    latents = torch.randn(8000, generator.latent, generator=torch.Generator().manual_seed(0))
    for points in (run.sample(8000).to_numpy(), generator(latents).detach().numpy()):
        distances = cdist(points, centres)
        assert np.bincount(distances.argmin(axis=1)) / 8000 == pytest.approx(1 / 8, abs=0.015)
        assert np.median(distances.min(axis=1)) == pytest.approx(stats.rayleigh.median() * noise, rel=0.05)


def test_a_stopped_run_resumes_to_the_same_end_and_travels(store, tmp_path, monkeypatch, capsys):
    settings = make_settings("wgan", MIXTURE | {"dataset": "penguins", "n": 60, "steps": 8, "components": 2})
    alone, run = store.create(settings), store.create(settings)
    foreground.train(store, alone)
    foreground.train(store, run, lambda frame: frame.index == 3 and run.stop_marker.touch())
    assert run.progress().state == "stopped" and verify(store, run).differences == []
    assert cli.run(["resume", run.id]) == 0
    assert_same(run, alone)

    assert cli.run(["export", run.id, "--out", str(tmp_path / "run.zip")]) == 0
    monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / "elsewhere"))
    assert cli.run(["import", str(tmp_path / "run.zip")]) == 0
    capsys.readouterr()
    assert cli.run(["runs", "--json"]) == 0
    (entry,) = json.loads(capsys.readouterr().out)
    assert cli.run(["verify", entry["run"]]) == 0


@pytest.mark.parametrize(
    ("values", "culprit"),
    [
        ({"components": 4}, "components"),
        (MIXTURE | {"components": 0}, "components"),
        (MIXTURE | {"width": 16}, "width"),
        (MIXTURE | {"k_critic": 2}, "k_critic"),
        (MIXTURE | {"fit_rows": 100}, "fit_rows"),
        (MIXTURE | {"prior": "learned"}, "prior"),
        (MIXTURE | {"critic": "network"}, "critic"),
        (MIXTURE | {"dataset": "gaussian-manifold"}, "unbounded"),
        ({"sigma0": 11}, "sigma0"),
    ],
)
def test_a_setting_that_would_have_no_effect_or_no_bound_is_refused(values, culprit):
    with pytest.raises(InputError, match=culprit):
        make_settings("wgan", {"dataset": "ring"} | values)


def test_the_advised_number_of_rows_brings_the_promised_price():
    def at(n):
        model = mixture(n=n, steps=200)
        model.train()
        return model.evidence()

    (advice,) = advice_on_sample_size(at(200), 0.05)
    rows, promised = re.search(r"About ([\d,]+) .* ([\d.]+)\.$", advice).groups()
    bound = certificate.result(THEOREMS["w1-upper"], at(int(rows.replace(",", ""))), 1, 0.05)
    assert bound.total - bound.terms["empirical"] == pytest.approx(float(promised), rel=0.2)


@pytest.mark.filterwarnings("ignore:The rows lie about")
def test_verify_refuses_a_moved_prior_however_small_the_data_is(store):
    rows = np.random.default_rng(0).normal(0, 1e-7, (80, 2))
    run = store.open(pacviz.train("wgan", data=rows, scaling="none", steps=2, components=2, **MIXTURE).id)
    weights = run.tensors(run.weights_path)
    weights["centres.prior_mean"] = weights["centres.prior_mean"] + np.float32(1e-7)
    run.weights_path.write_bytes(safetensors.numpy.save(weights))
    assert any("centres.prior_mean" in line for line in verify(store, run).differences)


def test_a_report_gives_the_sigma0_that_was_used():
    run = pacviz.open_run("example-wgan-ring-mixture")
    assert (run.summary()["settings"]["sigma0"], run.summary()["sigma0"]) == (None, 2)
    assert "σ₀ = 2" in str(run)
