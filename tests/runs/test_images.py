"""Runs on images, wherever runs go."""

import json
import math
import shutil
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import pacviz
from pacviz import cli
from pacviz.data.named import images
from pacviz.models.catalogue import make_settings
from pacviz.runs import fid as features
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from pacviz.util.errors import InputError
from pacviz.views.sweep_samples import pictures
from pacviz.views.sweep_text import results_table
from tests.data.idx import put_images
from tests.tiny import without_workers

EXAMPLE = "example-wgan-fashion-mnist"
TINY = ["--dataset", "mnist", "--steps", "2"]


@pytest.fixture
def command(home, capsys):
    put_images(home)

    def run(*arguments, code=0):
        assert cli.run([*map(str, arguments)]) == code
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out + err

    return run


def test_a_sweep_calls_no_invalid_number_vacuous(home, store):
    put_images(home)
    sweep = Sweep.create(store, make_design("wgan", {"dataset": "mnist", "steps": "2", "lam": "1000"}))
    local.queue_missing(sweep)
    Queue(store).drain()
    statuses = [results_table(Results(sweep), form)[1][0][-1] for form in ("gan-3.1-i", "gan-3.1-ii")]
    assert statuses == ["invalid", "certified, vacuous"]


def test_a_gradient_penalty_makes_form_i_invalid_and_leaves_form_ii_certified(command):
    run = command("train", "wgan", *TINY, "--lam", "2", "--json")
    by_critic, by_draw = run["bounds"]["gan-3.1-i"], run["bounds"]["gan-3.1-ii"]
    assert (by_critic["status"], by_draw["status"]) == ("invalid", "certified")
    assert "gradient penalty" in by_critic["invalid_because"]
    states = [[assumption["state"] for assumption in form["assumptions"]] for form in (by_critic, by_draw)]
    assert [form.count("violated") for form in states] == [1, 0]
    measured = run["measured"]
    terms = measured["transport"], (measured["log_density_ratio"] + math.log(40)) / 2, 2 * 784 / (4 * 90)
    assert by_draw["total"] == pytest.approx(sum(terms))
    shown = command("show", run["run"])
    assert "gan-3.1-i is invalid. The formula gives" in shown
    assert "estimates, not floors" in shown


def test_a_run_travels_without_its_images_and_verifies_only_against_the_same(command, home, tmp_path):
    run = command("train", "vae", *TINY, "--json")
    assert [run["bounds"][name]["status"] for name in ("held-out", "transport")] == ["certified"] * 2
    command("export", run["run"], "--out", archive := tmp_path / "run.zip")
    imported = command("import", archive, "--json")["run"]
    assert "is verified" in command("verify", imported)
    put_images(home, seed=1)
    assert "the hash differs" in command("verify", archive, code=1)
    shutil.rmtree(home / "images")
    assert "Cannot download mnist" in command("verify", imported, code=2)


def test_the_example_beats_the_mean_image_and_needs_no_data(command, tmp_path, monkeypatch):
    monkeypatch.setattr(images, "SYSTEM_FOLDER", tmp_path)
    run = pacviz.open_run(EXAMPLE)
    result = run.bound("gan-3.1-ii")
    assert result.status == "certified"
    assert result.true_risk < result.total < run.summary()["measured"]["mean_transport"] < 8.2
    command("sample", EXAMPLE, "-n", 4, "--out", out := tmp_path / "samples.png")
    with Image.open(out) as picture:
        assert np.asarray(picture)[:28, 30:].ravel() == pytest.approx(255 * run.sample(4).iloc[1], abs=0.51)
    command("export", EXAMPLE, "--out", tmp_path / "example.zip")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train ebgan --dataset mnist", "does not train on images"),
        ("train wgan --dataset mnist --critic exact", "critic does not apply"),
        ("train wgan --dataset mnist --k-critic 2", "k_critic does not apply"),
        ("train wgan --dataset ring --preset paper", "preset applies only"),
        ("train vae --dataset mnist --n 91", "at most 90"),
        ("sample example-wgan-ring --out x.png", "not on images"),
        (f"sample {EXAMPLE} -n 1000000 --out x.csv", "from 1 to 127,551"),
        ("fid example-wgan-ring", "runs on images"),
        (f"fid {EXAMPLE}", "pip install '.[fid]'"),
        ("reproduce gan-mnist --samples 50", "pip install '.[fid]'"),
        ("reproduce gan-mnist", "at most 90"),
        ("reproduce gan-mnist --steps 2,3", "one value"),
        ("reproduce gan-figure-1 --steps 2", "only to the experiment gan-mnist"),
    ],
)
def test_what_cannot_be_done_is_one_line(command, store, monkeypatch, words, cause):
    monkeypatch.setitem(sys.modules, "timm", None)
    (line,) = command(*words.split(), code=2).splitlines()
    assert cause in line
    assert store.run_ids() == []


def test_defaults_follow_the_data_and_the_preset_unless_they_are_set():
    assert make_settings("vae", {"dataset": "mnist"}).k_decoder == 6
    paper = {"dataset": "mnist", "preset": "paper"}
    assert [make_settings("wgan", paper | more).device for more in ({}, {"device": "cpu"})] == ["auto", "cpu"]


def test_a_classroom_refuses_the_preset_paper(home):
    settings = make_settings("wgan", {"dataset": "mnist-5k", "preset": "paper", "steps": 2})
    with pytest.raises(InputError, match="only the preset 'small'"):
        Store(home, "ada", Limits()).submit(settings)


class Brightness(torch.nn.Module):
    """A feature network whose one feature is an image's mean."""

    def __init__(self, architecture):
        super().__init__()
        sizes = {"input_size": (3, 56, 56), "mean": (0.5,) * 3, "std": (0.25,) * 3}
        self.pretrained_cfg = {"architecture": architecture, **sizes}

    def forward(self, images):
        assert images.shape[1:] == (3, 56, 56)
        return images.mean(dim=(1, 2, 3))[:, None]


def test_the_mnist_experiment_sets_its_scores_beside_the_published(command, store, monkeypatch):
    without_workers(monkeypatch)
    monkeypatch.setattr(features, "_network", Brightness)
    words = ["reproduce", "gan-mnist", *TINY, "--preset", "small", "--samples", "30", "--features"]
    document = command(*words, "brightness", "--json")
    rows = document["rows"]
    assert [row["published_fid"] for row in rows] == [113.16, 106.59, 111.15, 107.54, 112.51, 189.30]
    assert [row["sigma0"] for row in rows] == [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2]
    assert "not the published experiment" in document["discrepancies"][0]
    assert len(pictures([(row["label"], row["picture"]) for row in rows])[0]["layout"]["images"]) == 6

    last = next(run for run in store.readable_runs()[0] if run.settings.sigma0 == 1e-2)
    real = store.splits(last).fit[:30].mean(axis=1) / 255
    fake = pacviz.open_run(last.id).sample(30).mean(axis=1).to_numpy()
    expected = ((real.mean() - fake.mean()) ** 2 + (real.std(ddof=1) - fake.std(ddof=1)) ** 2) / 0.25**2
    assert rows[-1]["score"]["value"] == pytest.approx(expected, rel=1e-3)
    assert "our FID" not in command(*words, "brightness")
    assert "our FID" in command(*words, "inception_v3")
    assert command("fid", last.id, "--samples", 30, "--features", "brightness").count("FID") == 0

    sweep = last.launch.sweep.id
    assert list(command("sweep", "show", sweep, "--json")["best"]) == [
        "gan-3.1-ii",
        "w1-upper",
        "kernel-upper",
    ]
    assert "gan-3.1-i: These numbers are no bound" in command("sweep", "show", sweep)
    assert "is verified" in command("verify", last.id)
