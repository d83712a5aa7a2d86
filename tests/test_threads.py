"""Measuring side by side changes no number."""

import subprocess
import sys
import threading

import numpy as np
import pytest

from pacviz.models.catalogue import make_settings
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.runs.home.sources import splits_of
from pacviz.runs.training.execute import one_thread
from pacviz.util import threads
from pacviz.util.errors import DivergedError
from pacviz.util.threads import side_by_side


def test_tasks_run_at_once_and_the_first_on_the_callers_thread():
    both = threading.Barrier(2, timeout=60)

    def task(name):
        both.wait()
        return {name: (threading.current_thread(), np.geterr()["over"])}

    with np.errstate(over="raise"):
        found = side_by_side([lambda: task("first"), lambda: task("second")], 10_000)
    assert found["first"][0] is threading.current_thread() is not found["second"][0]
    assert found["second"][1] == "raise"


@pytest.mark.parametrize("values", [10, 10**7])
def test_tiny_and_large_tasks_take_turns(values):
    tasks = [lambda name=name: {name: threading.current_thread()} for name in "ab"]
    assert side_by_side(tasks, values) == dict.fromkeys("ab", threading.current_thread())


def test_an_error_on_another_thread_reaches_the_caller():
    def fail():
        raise DivergedError("no longer finite")

    with pytest.raises(DivergedError):
        side_by_side([dict, fail], 10_000)


def test_a_thread_that_outlives_the_main_one_can_still_measure():
    script = """
import threading
from pacviz.util.threads import side_by_side

def measure():
    threading.main_thread().join()
    print(*side_by_side([lambda: {"a": 1}, lambda: {"b": 2}], 10_000).values())

threading.Thread(target=measure).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "2"]


@pytest.mark.parametrize("model", ["vae", "wgan"])
def test_a_certificate_is_the_same_on_one_thread(monkeypatch, model):
    settings = make_settings(model, {"dataset": "ring", "n": 400, "steps": 4, "width": 8})
    splits = splits_of(settings)
    trainer = make_trainer(splits, make_recipe(settings, splits))
    measured = []
    for least in (0, 10**9):
        monkeypatch.setattr(threads, "_LEAST_VALUES", least)
        with one_thread():
            measured.append(trainer.measure(0, final=True).scalars)
    assert measured[0] == measured[1]
