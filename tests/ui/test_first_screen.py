"""What the first screen is sent: the run that it opens on, its sentence, its parts and its pictures."""

import base64
import json
import re
import tomllib

import numpy as np
import pytest

from pacviz.bounds.result import round_up
from pacviz.runs import report
from pacviz.runs.home.listing import examples
from pacviz.util.locations import APP_ROOT
from pacviz.views.panel.clouds import CLOUDS, PRICES
from pacviz.views.panel.feed import ViewOptions, snapshot
from pacviz.views.panel.scene import Scenes
from tests.ui.labs import CIRCLE, MIXTURE, RING, control, state


def numbers(trace, axis):
    return np.frombuffer(base64.b64decode(trace[axis]["bdata"]), "<f4")


def stills(store, run_id, **changed):
    """Return {scene: {trace's name: trace}} for the last frame of an example."""
    run = store.open(run_id)
    arrays = run.arrays(run.frames()[-1].index) | changed
    scenes = Scenes(run.plan, run.shown_data()).stills(arrays)
    return {name: {trace["name"]: trace for trace in scene["data"]} for name, scene in scenes.items()}


@pytest.mark.parametrize(
    ("link", "run_id", "generator"),
    [
        ({}, MIXTURE, "mixture"),
        ({"hide": "train", "details": "true"}, MIXTURE, "mixture"),
        ({"components": "4"}, MIXTURE, "mixture"),
        ({"sigma0": "0.01"}, RING, "dense"),
        ({"dataset": "grid", "k_critic": "2"}, RING, "dense"),
        ({"scene": "Samples and critic", "frame": "3"}, RING, "dense"),
    ],
)
def test_the_start_page_shows_the_mixture_unless_a_link_is_about_a_network(open_lab, link, run_id, generator):
    now = state(lab := open_lab("start", **link))
    assert (lab.run.id, now["link"]["generator"], now["faults"]) == (run_id, generator, [])
    assert not control(now, "generator").get("more")


@pytest.mark.parametrize("example", examples(), ids=lambda run: run.id)
def test_each_bounds_parts_add_up_and_its_sentence_promises_only_what_is_certified(example):
    held = snapshot(example, ViewOptions(0.05), most_frames=2)
    described = {bound["id"]: bound for bound in json.loads(held.head)["bounds"]}
    for frame in map(json.loads, held.frames):
        for bound_id, at in frame["bounds"].items():
            values = at["terms"] | {"margin": at["margin"]}
            parts = [np.array(values[part["name"]]) for part in described[bound_id]["parts"]]
            assert sum(parts) == pytest.approx(at["total"], rel=1e-4)
            words = " ".join(filter(None, at["headline"].values()))
            assert set(re.findall(r"[\d.]+%", words)) == set(re.findall(r"[\d.]+%", at["claim"]))
            assert ("%" in words) == (at["status"] == "certified")
    assert all(scene["about"] for scene in json.loads(held.head)["scenes"])
    wanted = report.summary(example)["bounds"][bound_id := report.headline(example).id]["total"]
    assert round_up(wanted) in frame["bounds"][bound_id]["totalText"]


def test_no_legend_shows_a_name_from_the_code(store):
    points = np.zeros((5, 2))
    names = {
        name for scene in stills(store, RING, other_draws=points, prior=points).values() for name in scene
    }
    assert len(names) >= 8 and [name for name in names if "_" in name] == []


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_data_point_has_the_contrast_that_wcag_asks_of_a_graphic(store, theme):
    def rgb(colour):
        return np.array([*bytes.fromhex(colours["textColor"][1:] if colour == "ink" else colour[1:])]) / 255

    def luminance(colour):
        linear = np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    colours = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"][theme]
    marker, paper = stills(store, CIRCLE)["Samples"]["data"]["marker"], rgb(colours["backgroundColor"])
    dot = marker["opacity"] * rgb(marker["color"]) + (1 - marker["opacity"]) * paper
    darker, lighter = sorted(map(luminance, (dot, paper)))
    assert lighter / darker >= 3


def test_a_latent_of_size_1_is_plotted_against_the_rows_and_not_against_itself(store):
    rows = store.open(CIRCLE).shown_data()[:50]
    codes = np.random.default_rng(0).normal(size=(50, 1))
    scene = stills(store, CIRCLE, latent_mean=codes, latent_std=np.full((50, 1), 0.3))["Latent space"]
    means, posteriors, prior = (scene[name] for name in scene if name != "codes z")
    assert numbers(means, "x") == pytest.approx(codes[:, 0], abs=1e-5)
    assert numbers(means, "y") == pytest.approx(rows[:, 0], abs=1e-5)
    assert np.ptp(numbers(posteriors, "x")[:25]) == pytest.approx(0.6, rel=1e-3)
    assert np.ptp(numbers(posteriors, "y")[:25]) == 0
    assert set(numbers(prior, "x")[~np.isnan(numbers(prior, "x"))]) == {-2, -1, 1, 2}


def test_merged_clouds_share_one_price_and_keep_their_fill(store):
    rng = np.random.default_rng(0)
    merged = {
        "centre_means": np.concatenate([rng.normal(0, 0.05, (7, 2)), [[3, 0]]]),
        "centre_deviations": rng.uniform(1, 2, (8, 2)),
        "centre_nats": np.arange(1.0, 9),
    }
    scene = stills(store, MIXTURE, **merged)["Posterior"]
    assert [text for text in scene[PRICES]["text"] if text] == ["28.0", "8.0"]
    x, y = (numbers(scene[CLOUDS], axis).reshape(8, -1)[:, :-1] for axis in "xy")
    signed_areas = (x[:, :-1] * y[:, 1:] - x[:, 1:] * y[:, :-1]).sum(axis=1)
    assert len(set(np.sign(signed_areas))) == 1


def test_a_lens_enlarges_a_small_cloud_and_hides_no_data(store):
    run = store.open(MIXTURE)
    scenes, last = Scenes(run.plan, run.shown_data()), run.arrays(run.frames()[-1].index)
    lens = scenes.patches(last)["lens"]
    assert np.linalg.norm((run.shown_data() - lens["at"]) / lens["radii"], axis=1).min() > 1
    assert np.abs(last["centre_means"] - lens["of"]).sum(axis=1).min() < 1e-6
    assert scenes.patches(run.arrays(0))["lens"] is None  # The clouds start wide.
    assert scenes.patches(last | {"generated": np.zeros((100, 2))})["lens"] is None
