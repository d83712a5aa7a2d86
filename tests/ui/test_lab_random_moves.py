"""After any seeded sequence of moves, a lab's controls, bounds, address and Train mean the same settings."""

import math
import random

import pytest

from tests.ui.labs import CIRCLE, MIXTURE, RING, control, meant_by, move, press, stands_for, state

MOVES = 45
DATASETS = ("ring", "circle", "penguins", "uniform-manifold")
TYPED = {"seed": ("0", "1"), "steps": ("", "9"), "width": ("", "16"), "fit_rows": ("", "99", "5000")}


def random_move(lab, rng, now):
    controls = [each for each in now["controls"] if each["name"] not in now["hidden"]]
    sliders, menus = ([each for each in controls if key in each] for key in ("stops", "options"))
    kind = rng.choices(
        ["slide", "choose", "type", "clear", "refuse", "open", "press"], [6, 6, 2, 1, 0.5, 2, 4]
    )[0]
    refused = [each["name"] for each in controls if each.get("refused")]
    if refused and rng.random() < 0.5:
        move(lab, **{refused[0]: ""})
    elif kind == "slide":
        slider = rng.choice(sliders)
        move(lab, **{slider["name"]: rng.choice(slider["stops"][:24])})  # A large n is slow to draw.
    elif kind == "choose":
        menu = rng.choice([each for each in menus if each["name"] != "device"])
        move(lab, **{menu["name"]: rng.choice(DATASETS if menu["name"] == "dataset" else [*menu["options"]])})
    elif kind == "type":
        name = rng.choice([each["name"] for each in controls if each["name"] in TYPED])
        move(lab, **{name: rng.choice(TYPED[name])})
    elif kind in ("clear", "refuse"):
        move(lab, **{rng.choice(sliders)["name"]: "" if kind == "clear" else "many"})
    elif kind == "open":
        lab.obey({"open": rng.choice([run for run in now["runs"]["labels"] if "mnist" not in run])})
        assert state(lab)["faults"] == []
    elif (button := rng.choice(["train", "train", "reset", "back", "retrain"])) == "train":
        before, wanted = lab.store.run_ids(), meant_by(now["link"], lab.store)
        after = press(lab, "train")
        if refused:
            assert (lab.store.run_ids(), after["link"]) == (before, now["link"])
        else:
            assert after["faults"] == [] and lab.store.owns(lab.run)
            assert lab.run.recipe.settings == wanted.settings
    elif button != "retrain" or not ("lam" in now["hidden"] or lab.exploration):
        press(lab, button, lam=rng.choice(lab.run.plan.lam_grid))


def check_agreement(open_lab, lab, now):
    link, recipe = now["link"], meant_by(now["link"], lab.store)
    for each in now["controls"]:
        assert each.get("refused") or stands_for(each["name"], each["text"], recipe), each
    assert now["shown"].get("run") == link.get("run") and now["shown"]["delta"] == recipe.settings.delta
    assert now["shown"]["title"].startswith(f"{recipe.settings.label} on {recipe.settings.dataset}")
    assert now["link"].get("run", now["link"].get("from")) == lab.run.id
    if "run" in link:
        invisible = {"delta": recipe.settings.delta, "steps": recipe.steps, "lam": recipe.settings.lam}
        assert lab.run.recipe.settings.model_copy(update=invisible) == recipe.settings
        assert lab.run.plan.lam == recipe.lam and now["shown"]["file"].startswith(link["run"])
    else:
        (confidence,) = now["terms"]["bounds"][now["head"]["opensOn"]]["terms"]["confidence"]
        wanted = math.log(1 / recipe.settings.delta) / (recipe.lam * recipe.settings.lam_scale)
        assert confidence == pytest.approx(wanted, rel=1e-5) and "file" not in now["shown"]

    reloaded = open_lab(recipe.settings.family.name, **link)
    again = state(reloaded)
    assert (again["faults"], again["link"], again["shown"]["title"]) == ([], link, now["shown"]["title"])
    assert again.get("terms") == now.get("terms") and control(again, "dataset") == control(now, "dataset")
    return reloaded


@pytest.mark.parametrize(
    ("seed", "page", "link"),
    [
        (0, "gan", {"run": MIXTURE}),
        (1, "gan", {"run": RING, "delta": "0.1", "k_critic": "2", "hide": "delta,k_critic,lam"}),
        (2, "vae", {"run": CIRCLE}),
    ],
)
def test_random_moves(open_lab, seed, page, link):
    lab, rng = open_lab(page, **link), random.Random(seed)
    now = state(lab)
    hidden = {name: now["link"][name] for name in now["hidden"]}
    for _ in range(MOVES):
        random_move(lab, rng, now)
        now = state(lab)
        reloaded = check_agreement(open_lab, lab, now)
        assert now["link"].items() >= hidden.items()
        if rng.random() < 0.1:
            lab, now = reloaded, state(reloaded)
