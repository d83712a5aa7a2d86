"""Helpers that tests in several folders use."""

import pkgutil
import time

from pacviz.plan import make_plan, make_splits
from pacviz.settings import make_settings


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def build_model(name, change_splits=lambda splits: splits, **values):
    settings = make_settings(name, {"dataset": "ring", "n": 300, "steps": 24} | values)
    splits = change_splits(make_splits(settings))
    return pkgutil.resolve_name(settings.trainer)(settings, make_plan(settings, splits), splits)
