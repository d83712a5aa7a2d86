"""What the tests of `Lab` do with one."""

import json

from pacviz.models.catalogue import make_settings
from pacviz.models.recipe import make_recipe
from pacviz.runs.home.sources import splits_of
from pacviz.views.panel.feed import to_json
from tests.support import wait_until

CIRCLE, RING, MIXTURE = "example-vae-circle", "example-wgan-ring", "example-wgan-ring-mixture"


def recipe_for(model, **values):
    """What `pacviz train` would train with these flags."""
    settings = make_settings(model, values)
    return make_recipe(settings, splits_of(settings))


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
