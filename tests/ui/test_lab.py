"""The lab behind the panel, with a real exploring worker and no browser."""

import math
import re

import numpy as np
import pytest

import pacviz
from pacviz.data.drawing import Drawing
from pacviz.data.named.images import SYSTEM_FOLDER
from pacviz.data.reading import read_file
from pacviz.data.splits import assign_rows
from pacviz.models.catalogue import MODELS
from pacviz.models.recipe import make_recipe
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.listing import examples, variants
from pacviz.runs.home.sources import splits_of
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.lab.form import Form
from pacviz.ui.widgets.data_options import own_option
from tests.support import wait_until
from tests.ui.labs import CIRCLE, MIXTURE, RING, control, move, press, settled, state, terms


def test_with_no_room_the_formula_terms_follow_and_no_measurement_is_made_up(open_lab):
    now = move(open_lab("vae"), k_decoder="16", n="1e4", lam="n/2", delta="0.01")
    assert now["activity"]["state"] == "waiting" and "server" in now["activity"]["text"]
    assert terms(now, "vae-4.3") == pytest.approx(
        {
            "average_distance": 2 * 16 * 3.8,
            "exponential_moment": 5000 * 3.8**2 / 80_000,
            "confidence": math.log(100) / 5000,
        },
        rel=1e-5,
    )
    assert now["picture"] is None
    assert not any("total" in bound or "claim" in bound for bound in now["terms"]["bounds"].values())


def test_exploring_gives_estimates_near_its_runs_and_leaves_nothing_behind(open_lab, home):
    lab = open_lab("vae", alive=True, **{"from": CIRCLE})
    before, run = settled(lab), lab.run
    certified = pacviz.open_run(run.id).bound("vae-4.3").terms
    assert terms(before, "vae-matched")["allowance"] > 0
    assert terms(before, "vae-4.3") == pytest.approx(certified, rel=0.1)

    move(lab, lam="20n")
    after = settled(lab)
    assert {bound["status"] for bound in after["terms"]["bounds"].values()} == {"estimate"}
    assert terms(after, "vae-4.3")["empirical"] < certified["empirical"] / 2
    nats = [now["terms"]["bounds"]["vae-4.3"]["divergence"]["nats"] for now in (before, after)]
    assert nats[1] > 2 * nats[0]
    press(lab, "reset")
    lab.close()
    assert not home.exists()


def test_an_explored_mixture_forecasts_the_totals_of_its_run(open_lab):
    now, run = settled(open_lab("gan", alive=True, **{"from": MIXTURE})), pacviz.open_run(MIXTURE)
    for bound_id, explored in now["terms"]["bounds"].items():
        assert explored["terms"].keys() == run.bound(bound_id).terms.keys()
        assert explored["total"][0] == pytest.approx(run.bound(bound_id).total, rel=0.12)


def test_an_explored_bound_has_the_allowance_of_a_picked_lam_and_a_tables_clipping(open_lab):
    lab = open_lab("vae", alive=True, run="example-vae-airports")
    press(lab, "retrain", lam=lab.run.plan.lam_grid[20])
    move(lab, k_decoder="3", n="2000")
    wait_until(lambda: state(lab)["picture"])
    now, choices = state(lab), len(lab.run.plan.lam_grid)
    diameter = lab.run.plan.space.domain.diameter
    paid = diameter * (math.sqrt(math.log(2 * choices / 0.05) / 4000) - math.sqrt(math.log(1 / 0.05) / 4000))
    assert terms(now, "held-out")["allowance"] == pytest.approx(paid, rel=1e-4)
    assert 0 < terms(now, "w1-upper")["outside"] < 0.05


@pytest.mark.parametrize("example", [*examples(), variants()[0]], ids=lambda run: run.id)
def test_choosing_an_examples_settings_starts_from_its_weights_and_reset_does_not(open_lab, example):
    if example.settings.on_images and not (SYSTEM_FOLDER / example.settings.dataset).is_dir():
        pytest.skip("Install Debian's dataset-fashion-mnist.")
    lab, wanted = open_lab(example.settings.family.name, seed="1"), Form.of(example)
    chosen = {name: str(value) for name, value in wanted.values.items() if value is not None}
    first = {"model": example.launch.model, "generator": chosen.get("generator")}
    chosen = {name: text for name, text in first.items() if text} | chosen
    assert move(lab, **chosen)["faults"] == [] and lab.form.settings == wanted.settings
    stored, taken = example.tensors(example.weights_path), lab.exploration.start.weights
    assert lab.exploration.start.follows_run and bool(taken) != example.settings.trains_on_n_rows
    assert not [name for name in taken if re.search("critic|shift|log_ratio|drawn", name)]
    if not example.settings.lam and example.launch.model != "vae":  # The GANs on one dataset share a prior.
        assert all(np.array_equal(value, stored[name]) for name, value in taken.items())
    press(lab, "reset")
    assert not (lab.exploration.start.follows_run or lab.exploration.start.weights)


def test_a_gans_distance_follows_sigma0_before_the_worker_answers(open_lab):
    lab = open_lab("gan", alive=True, **{"from": RING})
    before = settled(lab)
    lab.obey({"visible": False})
    after = move(lab, sigma0="0.1")
    assert after["picture"] == before["picture"]
    for bound in ("gan-3.1-ii", "w1-upper"):
        assert terms(after, bound)["empirical"] > 2 * terms(before, bound)["empirical"]
        assert after["terms"]["bounds"][bound]["status"] == "estimate"


@pytest.mark.parametrize(
    ("page", "model", "settings"),
    [("vae", "vae", {"width": 8}), ("gan", "wgan", {"width": 8}), ("gan", "wgan", {"generator": "mixture"})],
)
def test_exploring_reads_no_certificate_row_and_no_test_row(
    open_lab, small_run, csv_file, page, model, settings
):
    """Two files that differ in all those rows are explored alike, also from the runs that they certified."""
    path, seen = csv_file(["a", "b", "c"]), []
    for _ in range(2):
        run = small_run(model, data=path, n=None, **settings)
        lab = open_lab(page, alive=True, **{"from": run.id})
        assert lab.exploration.start.follows_run
        now = settled(lab)
        seen.append((run.frames()[-1].measured, {part: now[part] for part in ("terms", "picture", "scenes")}))
        table = read_file(path)
        values, unread = table.values.copy(), np.concatenate(assign_rows(table)[1:])
        values[unread] += 7
        np.savetxt(path, values, delimiter=",", header="a,b,c", comments="")
    (first_run, first), (second_run, second) = seen
    assert first_run["transport"] != second_run["transport"]
    assert first == second and first["picture"]


def test_a_drawing_a_single_column_and_images_are_explored(open_lab, store, csv_file):
    drawing = Drawing(strokes=(((-0.5, -0.5), (0.5, 0.5)),))
    own = [UserData("line", drawing), UserData("one.csv", read_file(csv_file(["a"])))]
    for page, run in (("vae", CIRCLE), ("gan", RING), ("gan", MIXTURE)):
        lab = open_lab(page, alive=True, run=run)
        for option in (*(own_option(store.data.offer(data).id) for data in own), "mnist-5k"):
            assert move(lab, dataset=option)["faults"] == []
            wait_until(lambda lab=lab: state(lab)["picture"] or state(lab)["activity"]["state"] == "failed")
            assert "generated" in state(lab)["picture"]["scene"]["traces"]
        assert "on images this takes a while" in state(lab)["activity"]["text"]
        lab.close()


def test_the_heading_the_run_box_and_the_address_mean_one_model(open_lab):
    lab = open_lab("vae")
    assert (state(lab)["shown"]["run"], state(lab)["link"]["run"]) == (CIRCLE, CIRCLE)
    now = move(lab, delta="0.2", steps="9")  # Neither changes the model on show.
    assert now["shown"]["run"] == CIRCLE

    now = move(lab, dataset="ring", seed="7")
    assert (now["shown"]["title"], now["link"]["from"]) == ("VAE on ring", CIRCLE)
    assert "run" not in now["shown"] and "run" not in now["link"] and "file" not in now["shown"]
    assert state(open_lab("vae", **now["link"]))["link"] == now["link"]
    for button in ("retrain", "resume", "stop"):
        press(lab, button, lam=lab.run.plan.lam_grid[0])
    assert lab.store.run_ids() == []

    now = press(lab, "train")
    assert (lab.run.settings.dataset, lab.run.settings.seed, lab.run.recipe.steps) == ("ring", 7, 9)
    assert press(lab, "train")["link"] == now["link"] and lab.store.run_ids() == [now["shown"]["run"]]
    move(lab, k_encoder="3")
    assert press(lab, "back")["link"] == now["link"]


def test_a_refused_box_holds_up_no_other_but_train_waits_for_it(open_lab):
    lab = open_lab("vae")
    now = move(lab, k_encoder="two", delta="0.001")
    assert now["shown"] == now["shown"] | {"run": CIRCLE, "delta": 0.001}
    assert "99.9%" in now["lastBounds"]["bounds"]["vae-4.3"]["claim"]
    assert (control(now, "k_encoder")["text"], len(now["faults"])) == ("two", 1)
    assert press(lab, "train")["faults"] == now["faults"] and lab.store.run_ids() == []
    assert move(lab, k_encoder="3e-1", n="20,000")["faults"] == []
    assert "n can be at most" in move(lab, dataset="penguins", n="200")["faults"][0]
    assert (lab.form.settings.dataset, lab.form.settings.n) == ("penguins", None)


def test_the_ebgan_is_explored_on_unbounded_data_and_the_wgan_points_to_it(open_lab):
    lab = open_lab("gan", alive=True)
    assert "use the EBGAN" in move(lab, dataset="gaussian-manifold")["faults"][0]
    move(lab, model="ebgan")
    assert move(lab, dataset="gaussian-manifold")["faults"] == []
    wait_until(lambda: state(lab)["picture"])
    now = state(lab)
    assert (now["head"]["opensOn"], lab.form.settings.dataset) == ("gan-3.5-ii", "gaussian-manifold")
    assert 0 < terms(now, "gan-3.5-ii")["empirical"] <= 2


def test_choices_outlive_another_model_and_a_deleted_run(open_lab, small_run):
    run = small_run("wgan", dataset="grid", k_critic=3)
    lab = open_lab("gan", delta="0.2")
    assert move(lab, model="ebgan")["link"].items() >= {"dataset": "grid", "delta": "0.2"}.items()
    assert "does not train on images" in move(lab, dataset="mnist-5k")["faults"][0]
    move(lab, model="wgan")
    assert lab.form.settings == run.settings.model_copy(update={"delta": 0.2})

    one, other = (open_lab("gan", run=run.id) for _ in range(2))
    lab.store.delete(run)
    assert press(one, "train")["faults"] == [] and one.run.settings == run.settings
    assert move(other, sigma0="0.01")["faults"] == [f"Run {run.id} has been deleted."]
    assert other.form.settings == run.settings.model_copy(update={"sigma0": 0.01})


def test_a_pick_is_paid_for_again_and_no_sweep_is_made_up(open_lab):
    lab = open_lab("gan", run=RING)
    grid = lab.run.plan.lam_grid
    assert lab.run.launch.sweep
    press(lab, "retrain", lam=grid[3])
    press(lab, "stop")
    move(lab, sigma0="0.01")
    press(lab, "train")
    assert (lab.run.plan.candidates, lab.run.launch.sweep, len(lab.store.run_ids())) == (len(grid), None, 2)
    assert press(best := open_lab("gan", run=RING, best="true"), "train")["view"]["best"] == "true"
    assert best.run.launch.sweep.size == 5


def test_a_link_of_the_release_shows_its_run_or_explores_from_it(open_lab):
    spelled = (
        "model=wgan&dataset=ring&lam=&delta=0.05&n=&steps=&seed=0&device=cpu&k_critic=1.0&critic=network"
    )
    link = dict(pair.split("=") for pair in spelled.split("&")) | {"run": RING, "frame": "3"}
    now = state(open_lab("gan", **link, sigma0="0.001"))
    assert (now["shown"]["run"], now["view"]["frame"], now["faults"]) == (RING, "3", [])
    now = state(open_lab("gan", **link, sigma0="0.08"))
    assert (now["shown"]["tag"], now["link"]["sigma0"], now["faults"]) == ("Exploring", "0.08", [])


def test_a_default_that_depends_on_the_data_moves_unless_the_link_names_it(open_lab):
    assert open_lab("vae", dataset="mnist-5k").form.settings.k_decoder == 6
    assert open_lab("vae", dataset="mnist-5k", k_decoder="2").form.settings.k_decoder == 2


def test_the_controls_show_the_defaults_that_a_run_would_take(open_lab):
    now = move(open_lab("vae"), dataset="penguins")
    assert [control(now, name)["text"] for name in ("lam", "k_encoder", "k_decoder")] == ["4*n", "1", "4"]

    lab = open_lab("gan", run=RING)
    assert control(move(lab, sigma0="0.01"), "latent")["placeholder"] == "5"
    assert lab.exploration.start.weights
    now = move(lab, dataset="penguins")
    assert (control(now, "critic")["text"], control(now, "latent")["placeholder"]) == ("exact", "4")
    assert lab.exploration.recipe.lam == make_recipe(lab.form.settings, splits_of(lab.form.settings)).lam
    now = move(lab, dataset="ring")
    assert (control(now, "critic")["text"], control(now, "latent")["placeholder"]) == ("network", "5")


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("vae", {"variance": "learned"}),
        ("vae", {"dataset": "penguins"}),
        ("gan", {"dataset": "uniform-manifold", "ambient_dim": "100"}),
        ("gan", {"model": "ebgan"}),
        ("gan", {"run": MIXTURE}),
        ("gan", {"run": MIXTURE, "dataset": "penguins"}),
    ],
)
def test_both_ends_of_every_slider_are_taken_and_the_thumb_stays_where_it_was_put(open_lab, page, link):
    lab = open_lab(page, **link)
    for slider in (each for each in state(lab)["controls"] if "stops" in each):
        for at in (0, len(slider["stops"]) - 1, len(slider["stops"]) // 2):
            now = move(lab, **{slider["name"]: slider["stops"][at]})
            moved = control(now, slider["name"])
            assert (now["faults"], moved["position"], moved["stops"]) == ([], at, slider["stops"])


def test_a_visitor_explores_within_the_limits_and_not_on_anothers_data(open_lab, home, csv_file):
    ada, bob = (Store(home, name, Limits(max_units=300, max_n=5000)) for name in ("ada", "bob"))
    hers = ada.submit(MODELS["vae"](), UserData("hers.csv", read_file(csv_file(["a", "b"]))))
    lab = open_lab("vae", store=bob, run=hers.id)
    assert "is private" in move(lab, lam="2n")["faults"][0] and not lab.exploration
    lab = open_lab("vae", store=bob)
    assert "width × depth up to 300" in move(lab, width="101")["faults"][0]
    assert int(control(move(lab, width="50"), "n")["stops"][-1]) <= 5000


def test_a_new_model_with_no_example_is_offered_and_queued_by_its_familys_lab(open_lab, monkeypatch):
    class Newcomer(MODELS["wgan"]):
        model, label = "newgan", "NewGAN"

    monkeypatch.setitem(MODELS, "newgan", Newcomer)
    lab = open_lab("gan", model="newgan")
    assert [*control(state(lab), "model")["options"].values()] == ["WGAN", "EBGAN", "NewGAN"]
    assert move(lab, n="50")["shown"]["title"] == "NewGAN on ring"
    assert press(lab, "train")["faults"] == []
    assert (lab.run.launch.model, lab.run.settings.dataset, lab.run.progress().state) == (
        "newgan",
        "ring",
        "queued",
    )
