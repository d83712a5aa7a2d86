"""The latent size, the width, the depth and the kind of prior, from the flags to `verify`."""

import dataclasses
import json
from itertools import pairwise

import pytest
import torch
from safetensors.numpy import load_file, save_file

import pacviz
from pacviz import cli
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.store import Store
from tests.support import build_model
from tests.tiny import without_workers

pytestmark = pytest.mark.usefixtures("coarse_measuring")


def command(capsys, line, code=0):
    assert cli.run([*line.split(), "--json"]) == code
    return json.loads(capsys.readouterr().out)


def weights_in(*sizes):
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


@pytest.mark.parametrize(
    ("flags", "name", "shapes"),
    [
        (
            "vae --dataset circle --latent 1 --width 48 --depth 2",
            "vae-4.3",
            {"encoder.vector": weights_in(2, 48, 48, 2), "decoder.vector": weights_in(1, 48, 48, 2)},
        ),
        ("wgan --dataset ring --prior random", "gan-3.1-ii", {"drawn": weights_in(5, 64, 64, 64, 2)}),
        (
            "ebgan --dataset ring --prior random --latent 7 --width 9 --depth 1",
            "gan-3.5-ii",
            {"drawn": weights_in(7, 9, 2)},
        ),
        (
            "wgan --dataset uniform-manifold --ambient-dim 3 --width 7 --depth 1",
            "gan-3.4-ii",
            {"drawn": weights_in(1, 7, 8, 3)},
        ),
    ],
)
def test_the_flags_shape_the_networks_and_the_run_certifies_and_verifies(store, capsys, flags, name, shapes):
    run = command(capsys, f"train {flags} --n 300 --steps 12")
    assert run["bounds"][name]["status"] == "certified"
    weights = load_file(store.open(run["run"]).weights_path)
    assert {key: weights[key].size for key in shapes} == shapes
    assert command(capsys, f"verify {run['run']}")["verified"]
    assert len(pacviz.open_run(run["run"]).sample(3)) == 3


def test_theorem_3_4_needs_the_manifolds_own_latent_size(small_run):
    run = pacviz.open_run(small_run("wgan", dataset="uniform-manifold", latent=2).id)
    assert "latent size" in run.summary()["not_applicable"]["gan-3.4-ii"]
    assert run.bound("gan-3.1-ii").status == "certified"


def test_a_random_prior_is_the_initial_weights_whatever_the_data():
    def elsewhere(splits):
        return dataclasses.replace(splits, fit=0.3 * splits.fit, certificate=0.3 * splits.certificate)

    one, other = build_model("wgan", prior="random"), build_model("wgan", elsewhere, prior="random")
    initial = one.weights()["generator.prior_mean"]
    for gan in (one, other):
        gan.train()
        assert torch.equal(gan.generator.prior_mean, initial)
    assert not torch.equal(one.generator.shift, other.generator.shift)
    assert [(stage.name, stage.steps) for stage in one.recipe.stages] == [("posterior", 24)]


def test_verify_knows_where_a_random_prior_must_be(small_run, capsys):
    run = small_run("wgan", prior="random")
    weights = load_file(run.weights_path)
    for name in ("generator.prior_mean", "drawn"):
        weights[name][0] += 0.01
    save_file(weights, run.weights_path)
    assert "not the seed's initial ones" in command(capsys, f"verify {run.id}", code=1)["differences"][0]


def test_a_sweep_goes_over_widths_and_priors(capsys, monkeypatch):
    without_workers(monkeypatch)
    sweep = command(capsys, "sweep wgan --dataset penguins --steps 4 --width 4,6 --prior learned,random")
    assert (sweep["swept"], sweep["finished"]) == (["prior", "width"], 4)
    assert len({entry["bounds"]["gan-3.1-ii"]["total"] for entry in sweep["runs"]}) == 4


def test_a_classroom_limits_the_size_of_the_networks(home):
    store = Store(home, "ann", Limits())
    assert store.create(make_settings("vae", {"dataset": "penguins", "width": 256, "depth": 2}))
    with pytest.raises(pacviz.InputError, match="width × depth up to 512, not 768"):
        store.create(make_settings("vae", {"dataset": "penguins", "width": 256}))
