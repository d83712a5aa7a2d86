"""A failure here means that a later pacviz could not verify today's runs. Another rule needs a new format."""

import numpy as np
import pytest

from pacviz.data.domain import Pixels
from pacviz.data.splits import Space, Splits
from pacviz.models.catalogue import make_settings
from pacviz.models.plan import make_plan
from pacviz.models.recipe import make_recipe
from pacviz.runs.home.sources import splits_of
from pacviz.runs.sharing.planning import planned_frames, planned_grid


@pytest.mark.parametrize("steps", [None, 7, 9000, 100_000])
@pytest.mark.parametrize(
    ("model", "values"),
    [
        ("vae", {"lam": "n/3"}),
        ("wgan", {"k_critic": 0.3}),
        ("wgan", {"prior": "random"}),
        ("ebgan", {}),
        ("vae", {"dataset": "mnist"}),
        ("wgan", {"dataset": "mnist"}),
        ("wgan", {"dataset": "mnist", "preset": "paper"}),
        ("wgan", {"dataset": "mnist", "prior": "random"}),
    ],
)
def test_todays_runs_are_planned_by_the_rule_of_their_format(model, values, steps):
    settings = make_settings(model, {"dataset": "circle", "n": 100, "steps": steps} | values)
    if settings.on_images:
        rows = np.zeros((100, 784), np.uint8)
        splits = Splits(rows, rows, rows, Space(columns=(), domain=Pixels(side=settings.image_side)))
    else:
        splits = splits_of(settings)
    plan = make_plan(recipe := make_recipe(settings, splits), splits)
    assert (plan.lam_grid, plan.frame_steps) == (planned_grid(recipe), planned_frames(recipe))
