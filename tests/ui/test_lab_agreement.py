"""The controls, the address, the explored bound and Train mean the same model and settings."""

import base64

import numpy as np
import pytest

from pacviz.data.options import Preparation
from pacviz.data.reading import read_file
from pacviz.data.table import Table
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.widgets.data_options import own_option
from tests.ui.labs import CIRCLE, MIXTURE, RING, control, move, press, recipe_for, state


def shown_lam(now):
    return float(control(now, "lam")["text"].replace(",", ""))


@pytest.mark.parametrize(
    ("run", "texts"),
    [
        (RING, {"sigma0": "0.01", "delta": "0.001"}),
        (RING, {"k_critic": "4"}),
        (MIXTURE, {"n": "500", "delta": "0.001", "components": "20"}),
    ],
)
def test_an_automatic_lam_follows_the_other_sliders_and_then_the_data(open_lab, run, texts):
    lab, fixed = open_lab("gan", run=run), {"generator": "mixture"} if run == MIXTURE else {}
    now = move(lab, **texts)
    assert now["link"]["lam"] == ""
    assert shown_lam(now) == recipe_for("wgan", dataset="ring", **fixed, **texts).lam != lab.run.plan.lam
    texts = {name: text for name, text in texts.items() if name not in ("sigma0", "n")}
    wanted = recipe_for("wgan", dataset="penguins", **fixed, **texts)
    assert shown_lam(move(lab, dataset="penguins")) == wanted.lam
    press(lab, "train")
    assert lab.run.recipe == wanted


def test_after_a_new_delta_train_uses_the_lam_in_the_box_and_leaves_it_automatic(open_lab):
    lab = open_lab("gan", run=RING)
    in_the_box = shown_lam(move(lab, delta="0.001"))
    now = press(lab, "train")
    assert (lab.run.plan.lam, lab.run.settings.delta, lab.run.plan.candidates) == (in_the_box, 0.001, 1)
    assert (shown_lam(now), now["link"]["lam"]) == (in_the_box, "")
    press(lab, "train")
    assert len(lab.store.run_ids()) == 1


@pytest.mark.parametrize(
    ("run", "change", "wanted"),
    [
        (RING, {"dataset": "grid"}, {"dataset": "grid"}),
        (RING, {"generator": "mixture"}, {"generator": "mixture"}),
        (RING, {"model": "ebgan"}, {"sigma0": 0.5}),  # The data and the generator are the same.
        (MIXTURE, {"dataset": "penguins"}, {"dataset": "penguins", "generator": "mixture"}),
        (MIXTURE, {"dataset": "mnist-5k"}, {"dataset": "mnist-5k", "generator": "mixture"}),
        (MIXTURE, {"generator": "dense"}, {}),
        (MIXTURE, {"model": "ebgan"}, {}),
    ],
)
def test_a_lam_or_sigma0_stays_with_the_data_and_the_generator_that_it_was_chosen_for(
    open_lab, run, change, wanted
):
    lab = open_lab("gan", run=run, lam="7", sigma0="0.5")
    assert move(lab, **change)["faults"] == []
    assert lab.form.settings == recipe_for(change.get("model", "wgan"), **{"dataset": "ring"} | wanted).asked

    lab = open_lab("gan", run=run, lam="7", sigma0="0.5", hide="lam,sigma0")
    assert move(lab, **change)["link"].items() >= {"lam": "7", "sigma0": "0.5"}.items()


@pytest.mark.parametrize("run", [RING, MIXTURE])
def test_other_choices_and_back_give_the_first_model_again(open_lab, run):
    lab = open_lab("gan", run=run)
    first, other = lab.form.settings, "dense" if run == MIXTURE else "mixture"
    there = [{"dataset": "penguins"}, {"generator": other}, {"model": "ebgan"}]
    back = [{"dataset": "ring"}, {"model": "wgan"}, {"generator": first.generator}]
    for texts in (*there, *back):
        assert move(lab, **texts)["faults"] == []
    assert lab.form.settings == first and lab.exploration.start.follows_run


def test_an_ebgan_that_follows_a_mixture_keeps_the_settings_that_a_mixture_lacks(open_lab):
    lab = open_lab("gan", run=MIXTURE)
    now = move(lab, model="ebgan", width="16", prior="random", seed="1")
    assert (now["faults"], now["link"]["width"], now["link"]["prior"]) == ([], "16", "random")


@pytest.mark.parametrize(
    ("run", "texts"),
    [
        (RING, {"generator": "mixture"}),
        (RING, {"generator": "mixture", "sigma0": "30", "components": "3", "lam": "5"}),
        (MIXTURE, {"generator": "dense", "prior": "random", "width": "16", "fit_rows": "99"}),
        (MIXTURE, {"dataset": "penguins", "sigma0": "30"}),
    ],
)
def test_the_address_reopens_a_model_with_another_generator_than_its_runs(open_lab, run, texts):
    now = move(open_lab("gan", run=run), **texts)
    again = state(open_lab("gan", **now["link"]))
    assert (again["faults"], again["link"], again["controls"]) == ([], now["link"], now["controls"])


def test_a_mixtures_sigma0_slider_reaches_around_its_default_on_unscaled_rows(open_lab, store):
    rows = Table(("a", "b"), np.random.default_rng(0).normal(0, 1000, (200, 2)))
    own = store.data.offer(UserData("large.csv", rows, Preparation(scaling="none")))
    slider = control(move(open_lab("gan", run=MIXTURE), dataset=own_option(own.id)), "sigma0")
    assert 5 * float(slider["stops"][0]) < float(slider["text"]) < float(slider["stops"][-1]) / 5


def test_reset_keeps_the_generator(open_lab):
    lab = open_lab("gan", run=MIXTURE, dataset="grid", components="3", sigma0="5", lam="9")
    press(lab, "reset")
    assert lab.form.settings == recipe_for("wgan", dataset="grid", generator="mixture").asked


def test_smaller_data_takes_its_own_numbers_of_rows(open_lab):
    now = move(open_lab("vae"), n="5000", fit_rows="5000", dataset="penguins")
    assert (now["faults"], now["link"]["n"], now["link"]["fit_rows"]) == ([], "", "")


def test_a_classroom_offers_the_mixture_within_its_limits(open_lab, home):
    lab = open_lab("gan", store=Store(home, "ada", Limits(max_units=2, max_n=5000)), run=MIXTURE)
    stops = control(now := move(lab, components="64"), "n")["stops"]
    assert now["faults"] == [] and int(stops[-1]) <= 5000
    assert "n up to 5,000" in press(lab, "train")["faults"][0]
    move(lab, n=stops[-1])
    assert press(lab, "train")["faults"] == [] and lab.run.settings.components == 64


def test_an_explored_model_opens_on_the_bound_that_its_run_will_show(open_lab, store, csv_file):
    own = store.data.offer(UserData("mine.csv", read_file(csv_file(["a", "b"]))))
    assert move(open_lab("vae"), dataset=own_option(own.id))["head"]["opensOn"] == "held-out"


@pytest.mark.parametrize("run", [RING, MIXTURE])
@pytest.mark.parametrize("detour", ["typed again", "another seed", "another run", "deleted"])
def test_a_picked_lam_is_paid_for_however_it_comes_back(open_lab, run, detour):
    lab = open_lab("gan", run=run)
    grid = lab.run.plan.lam_grid
    press(lab, "retrain", lam=grid[20])
    press(lab, "stop")
    if detour == "another seed":
        move(lab, seed="1")
        press(lab, "train")
        assert lab.run.plan.candidates == 1  # Its certificate rows are new.
    elif detour == "another run":
        lab = open_lab("gan", run=run)
    elif detour == "deleted":
        lab.store.delete(lab.run)
    move(lab, seed="0", sigma0="0.3", lam=f"{grid[20]:e}")
    press(lab, "train")
    assert (lab.run.plan.lam, lab.run.plan.candidates) == (grid[20], len(grid))


def test_the_best_of_a_sweep_is_still_paid_for_after_exploring_and_a_reload(open_lab):
    lab = open_lab("gan", **move(open_lab("gan", run=RING, best="true"), n="500")["link"])
    press(lab, "train")
    assert lab.run.launch.sweep.size == 5


@pytest.mark.parametrize(
    ("page", "link", "allowed", "barred"),
    [
        ("gan", {"run": RING, "hide": "sigma0"}, "example-wgan-grid", "example-wgan-ring-sigma-0.1"),
        ("gan", {"run": RING, "hide": "dataset"}, MIXTURE, "example-wgan-grid"),
        ("gan", {"run": RING, "hide": "model"}, MIXTURE, "example-ebgan-ring"),
        ("gan", {"run": MIXTURE, "hide": "generator"}, MIXTURE, RING),
        ("gan", {"run": RING, "hide": "bound", "bound": "w1-upper"}, MIXTURE, "example-ebgan-ring"),
        ("vae", {"run": CIRCLE, "hide": "k_decoder"}, "example-vae-two-gaussians", "example-vae-airports"),
        ("vae", {"run": CIRCLE, "hide": "lam"}, "example-vae-airports", "example-vae-two-gaussians-lam-10n"),
    ],
)
def test_the_run_box_offers_only_runs_that_leave_hidden_controls_alone(open_lab, page, link, allowed, barred):
    lab = open_lab(page, **link)
    before = state(lab)
    assert allowed in before["runs"]["labels"] and barred not in before["runs"]["labels"]
    lab.obey({"open": barred})
    assert state(lab)["link"] == before["link"] and state(lab)["faults"]
    lab.obey({"open": allowed})
    assert state(lab)["shown"]["run"] == allowed


def test_hidden_values_outlast_another_run_a_reload_and_back(open_lab):
    lab = open_lab("gan", run=RING, delta="0.2", k_critic="3", frame="4", hide="delta,k_critic,frame")
    assert "back" not in press(lab, "back")["shown"] and lab.form.settings.k_critic == 3
    lab.obey({"open": MIXTURE})
    now = state(lab)
    assert (now["shown"]["run"], now["shown"]["delta"], now["view"]["frame"]) == (MIXTURE, 0.2, "4")
    for each in (lab, open_lab("gan", **now["link"])):
        assert state(each)["faults"] == [] and move(each, generator="dense")["link"]["k_critic"] == "3.0"


@pytest.mark.parametrize(("run", "dots"), [(MIXTURE, 32), (RING, 3000)])
def test_an_explored_mixture_is_drawn_over_the_very_rows_that_it_trains_on(open_lab, run, dots):
    data = move(open_lab("gan", run=run), n="32")["scenes"][0]["data"][0]
    assert data["name"] == "data" and len(base64.b64decode(data["x"]["bdata"])) == 4 * dots
