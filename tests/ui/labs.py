"""What the tests of `Lab` do with one."""

import json
import math

from pacviz.bounds.lam import resolve_lam
from pacviz.models.catalogue import MODELS, make_settings
from pacviz.models.recipe import make_recipe
from pacviz.runs.home.sources import splits_of
from pacviz.views.panel.feed import to_json
from tests.support import wait_until

CIRCLE, RING, MIXTURE = "example-vae-circle", "example-wgan-ring", "example-wgan-ring-mixture"


def recipe_for(model, **values):
    """What `pacviz train` would train with these flags."""
    settings = make_settings(model, values)
    return make_recipe(settings, splits_of(settings))


def meant_by(link, store):
    """The recipe that an address spells out. On a stored run, an automatic λ is the run's own."""
    values = {
        name: text for name, text in link.items() if text and name in MODELS[link["model"]].model_fields
    }
    values = {name: text for name, text in values.items() if MODELS[link["model"]].applies(name, values)}
    if "run" in link and "lam" not in values:
        values["lam"] = store.open(link["run"]).recipe.settings.lam
    return recipe_for(link["model"], **values)


def stands_for(name, text, recipe):
    """Whether a control's text means the recipe's value. An empty box leaves the value to its default."""
    value = {**dict(recipe.settings), "model": recipe.model}[name]
    if not text:
        return value is None or name in recipe.defaulted
    if name == "lam":
        return math.isclose(resolve_lam(text, recipe.n), recipe.lam, rel_tol=1e-5)
    return text == value if isinstance(value, str) else math.isclose(float(text.replace(",", "")), value)


def state(lab):
    return json.loads(to_json(lab.state()))


def move(lab, **texts):
    lab.obey({"set": texts})
    return state(lab)


def press(lab, button, **more):
    lab.obey({"press": button, "run": lab.run.id, **more})
    return state(lab)


def settled(lab):
    wait_until(lambda: state(lab)["activity"]["state"] in ("settled", "failed"))
    return state(lab)


def terms(now, bound_id):
    return {name: value for name, (value,) in now["terms"]["bounds"][bound_id]["terms"].items()}


def control(now, name):
    return next(each for each in now["controls"] if each["name"] == name)
