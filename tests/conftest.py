import gc
import os
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

import pacviz
from pacviz.runs.home.sources import splits_of
from pacviz.runs.home.store import Store
from tests.tiny import measure_coarsely

# No test, and no process that a test starts, reaches the public hosts of the images.
os.environ["PACVIZ_MIRROR"] = "none"
os.environ.pop("PACVIZ_IMAGES", None)
# The tests start many processes, each of which would otherwise compile all of pacviz again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Those tests fork, signal and limit processes as only Unix can.
collect_ignore = [] if find_spec("resource") else ["faults"]


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """As in a run. On matrices this small, more threads only wait for each other."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True, scope="session")
def frozen_imports():
    """Keep the garbage collector from searching the objects of the imported libraries again and again."""
    gc.freeze()


@pytest.fixture
def coarse_measuring(request, monkeypatch):
    """Make the runs in this test's own process measure quickly, with looser bounds, except in a slow test."""
    if not request.node.get_closest_marker("slow"):
        measure_coarsely(monkeypatch)


@pytest.fixture
def few_test_rows(monkeypatch):
    """Cut the test split, which no bound reads, to 40 rows in this test's own process."""

    def with_few(*arguments):
        return replace(splits := splits_of(*arguments), test=splits.test[:40])

    monkeypatch.setattr("pacviz.runs.home.store.splits_of", with_few)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home of its own."""
    monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a process forked later would try to run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def store(home):
    return Store(home)


@pytest.fixture
def small_run(store):
    """Trains a few steps on a few rows, and returns the run's folder."""

    def train(model="vae", **settings):
        defaults = {"n": 300, "steps": 6} | ({} if "data" in settings else {"dataset": "ring"})
        return store.open(pacviz.train(model, **defaults | settings).id)

    return train


@pytest.fixture
def csv_file(tmp_path):
    def write(columns, rows=200):
        path = tmp_path / "people.csv"
        values = np.random.default_rng(0).normal(
            1000 * np.arange(1, len(columns) + 1), 10, (rows, len(columns))
        )
        np.savetxt(path, values, delimiter=",", header=",".join(columns), comments="", encoding="utf-8")
        return path

    return write


@pytest.fixture
def spawn():
    """Starts `python ARGUMENTS`, and ends it after the test."""
    processes = []

    def start(*arguments, **options):
        processes.append(subprocess.Popen([sys.executable, *map(str, arguments)], **options))
        return processes[-1]

    # A shell's `&` makes us ignore Ctrl+C, which a child would inherit. A handler it does not inherit.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield start
    signal.signal(signal.SIGINT, before)
    for process in processes:
        process.kill()
        process.communicate()
