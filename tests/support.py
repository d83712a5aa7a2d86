"""Helpers that tests in several folders use."""

import base64
import gzip
import json
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Synthetic
from pacviz.models.catalogue import MODELS, make_settings
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.runs.disk.files import try_lock
from pacviz.runs.home.sources import splits_of
from pacviz.runs.scheduling.queue import slot_count


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


@contextmanager
def slots_taken(home):
    """No run of this home trains meanwhile."""
    with ExitStack() as held:
        for index in range(slot_count()):
            held.callback(wait_until(partial(try_lock, home / "slots" / f"{index}.lock")).release)
        yield


def unpacked(script):
    """The JSON in one of a static page's packs."""
    return json.loads(gzip.decompress(base64.b64decode(script.split('"')[-2])))


def build_model(name, change_splits=lambda splits: splits, **values):
    settings = make_settings(name, {"dataset": "ring", "n": 300, "steps": 24} | values)
    splits = change_splits(splits_of(settings))
    return make_trainer(splits, make_recipe(settings, splits))


def change_the_defaults(monkeypatch):
    """As a later version might: the steps, λ, the networks, the rates, the frames, the grid and the rows."""
    for kind in MODELS.values():
        _change_the_defaults_of(kind, monkeypatch)
    for name, dataset in DATASETS.items():
        if isinstance(dataset, Synthetic):
            monkeypatch.setitem(DATASETS, name, replace(dataset, fit_size=77, default_n=66))


def assert_same(run, alone):
    """A run that broke off and went on is the run that was left alone."""
    assert run.progress().state == "finished"
    frames = [[frame.model_dump(exclude={"seconds"}) for frame in each.frames()] for each in (run, alone)]
    assert frames[0] == frames[1]
    assert run.weights_path.read_bytes() == alone.weights_path.read_bytes()
    for index in range(len(frames[0])):
        assert np.array_equal(run.arrays(index)["generated"], alone.arrays(index)["generated"])
    assert not run.checkpoint_path.exists()


def _change_the_defaults_of(kind, monkeypatch):
    defaults_for, stages, layers = kind.defaults_for, kind.stages, kind.layers
    resolved, stage = (
        {"lam": "7", "sigma0": 0.02, "latent": 3, "width": 6, "depth": 1},
        {"steps": 3, "rate": 0.05, "batch": 17},
    )
    declared = {"delta": 0.2} | ({"k_decoder": 3} if kind.model == "vae" else {"sigma0": 0.02})
    # A mixture has no choice of critic or prior, and its σ₀ is among the resolved defaults.
    of_a_mixture = kind.defaults_with({"generator": "mixture"})
    changed = {
        "defaults_for": lambda self, splits: defaults_for(self, splits) | resolved,
        "defaults_with": classmethod(
            lambda cls, values: declared | (of_a_mixture if values.get("generator") == "mixture" else {})
        ),
        "stages": lambda self: tuple(usual.model_copy(update=stage) for usual in stages(self)),
        "layers": lambda self: {name: (4,) * len(usual) for name, usual in layers(self).items()},
        "least_frames": lambda self: dict.fromkeys(("training", "prior", "posterior"), 2),
        "lam_range": lambda self, n: (1, 10),
    }
    for name, method in changed.items():
        monkeypatch.setattr(kind, name, method)
