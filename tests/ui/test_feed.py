import dataclasses
import json
import math

import pytest

import pacviz
from pacviz.bounds.result import sentence
from pacviz.views.panel import feed

pytestmark = pytest.mark.usefixtures("coarse_measuring")


def news(run, delta=0.05, columns=None):
    return json.loads(feed.snapshot(run, feed.ViewOptions(delta, columns)).news())


@pytest.mark.parametrize(
    "name",
    ["example-vae-two-gaussians", "example-wgan-ring", "example-vae-gaussian-manifold", "example-ebgan-ring"],
)
def test_the_panel_is_sent_the_python_apis_numbers_and_words_for_every_lam(store, name):
    sent, run = news(store.open(name), delta=0.01), pacviz.open_run(name)
    for bound_id, drawn in sent["frames"][-1]["bounds"].items():
        for index, lam in enumerate(sent["head"]["lams"][: len(drawn["total"])]):
            bound = run.bound(bound_id, lam=lam, delta=0.01)
            unpaid = {"kl": 0} if "vae" in name and bound_id in ("w1-upper", "w1-lower") else {}
            assert {term: values[index] for term, values in drawn["terms"].items()} == pytest.approx(
                unpaid | bound.terms, rel=1e-5
            )
            claim = drawn["claim"].replace("{total}", drawn["totalText"][index])
            assert f"{claim} {drawn['verdict'][index]}" == sentence(bound)
    earlier = {bound["status"] for frame in sent["frames"][:-1] for bound in frame["bounds"].values()}
    assert earlier == {"estimate"}


def test_a_snapshot_that_builds_on_an_earlier_one_is_the_same_as_a_fresh_one(small_run):
    run, options = small_run(steps=4), feed.ViewOptions(0.05)
    whole = feed.snapshot(run, options)
    earlier = dataclasses.replace(whole, frames=whole.frames[:2])
    assert feed.snapshot(run, options, earlier=earlier) == whole
    run.set_state("failed", "The disk is full.")
    assert feed.snapshot(run, options, earlier=earlier) == feed.snapshot(run, options)


def test_a_failed_run_is_sent_with_its_pictures_and_no_bound(small_run):
    run = small_run(steps=3)
    run.set_state("failed", "The disk is full.")
    sent = news(run)
    assert [frame["bounds"] for frame in sent["frames"]] == [{}, {}, {}][: len(run.frames()) - 1]
    assert "generated" in sent["frames"][0]["scene"]["traces"]


@pytest.mark.parametrize(
    ("model", "per_dimension", "flat"), [("vae", 4.84 / 8, None), ("wgan", 4.84 / 4, 16 / 4)]
)
def test_the_diameters_moment_grows_with_the_dimension_and_the_manifolds_does_not(
    small_run, model, per_dimension, flat
):
    run = small_run(model, dataset="uniform-manifold", ambient_dim=7, steps=2, lam="n")
    by_diameter, by_manifold, _ = news(run)["head"]["scenes"][-1]["data"]
    assert by_diameter["y"] == pytest.approx([per_dimension * dimension for dimension in range(2, 101)])
    assert by_manifold["y"] == pytest.approx([flat or (4 + (0.8 * math.pi) ** 2) / 2] * 99)


@pytest.mark.parametrize("model", ["vae", "wgan", "ebgan"])
@pytest.mark.parametrize("columns", [["<b>a</b>"], ["<b>a</b>", "b", "c"]])
def test_any_number_of_columns_is_drawn_and_their_names_stay_text(small_run, csv_file, model, columns):
    sent = news(
        small_run(model, data=csv_file(columns), n=None, steps=2), columns=(0, 2) if columns[1:] else None
    )
    assert "&lt;b&gt;a&lt;/b&gt;" in sent["head"]["scenes"][0]["layout"]["xaxis"]["title"]["text"]


@pytest.mark.filterwarnings("ignore:The rows repeat")
def test_the_panels_sentence_names_a_tables_columns_and_repeated_rows_make_it_invalid(small_run, csv_file):
    def last_bound(path):
        return news(small_run(data=path, n=None, steps=2))["frames"][-1]["bounds"]["held-out"]

    bound = last_bound(path := csv_file(["a", "b"]))
    assert bound["status"] == "certified" and "the columns 'a' and 'b'" in bound["claim"]
    path.write_text(path.read_text() + path.read_text().partition("\n")[2] * 3)
    bound = last_bound(path)
    assert bound["status"] == "invalid" and "remove the duplicates" in bound["claim"]
