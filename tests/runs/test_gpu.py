"""A run on a GPU, imitated: torch reports one, and the work is the CPU's. None of this has met a GPU."""

import os
import threading
from functools import partial

import pytest
import torch

from pacviz.models.catalogue import make_settings
from pacviz.models.trainer import Trainer
from pacviz.runs.scheduling.queue import Queue


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    build = Trainer.__init__

    def on_the_cpu(trainer, splits, recipe, rng):
        settings = recipe.settings.model_copy(update={"device": "cpu"})
        build(trainer, splits, recipe.model_copy(update={"settings": settings}), rng)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(Trainer, "__init__", on_the_cpu)
    yield
    os.environ.pop("CUBLAS_WORKSPACE_CONFIG", None)


def settings(device):
    return make_settings("vae", {"dataset": "circle", "n": 50, "steps": 2, "device": device})


def switches():
    cuda, cudnn = torch.backends.cuda, torch.backends.cudnn
    precisions = cuda.matmul.fp32_precision, cudnn.conv.fp32_precision
    return *precisions, cudnn.benchmark, torch.are_deterministic_algorithms_enabled()


def test_it_trains_in_full_precision_by_algorithms_that_repeat_and_puts_the_switches_back(
    store, monkeypatch, request
):
    request.addfinalizer(partial(setattr, torch.backends.cuda.matmul, "fp32_precision", switches()[0]))
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    before, seen = switches(), set()
    Queue(store).train_here(store.create(settings("auto")), lambda _: seen.add(switches()), list)
    assert seen == {("ieee", "ieee", False, True)}
    assert os.environ["CUBLAS_WORKSPACE_CONFIG"] == ":4096:8"
    assert switches() == before == ("tf32", "tf32", True, False)


def test_one_run_has_the_gpu_at_a_time_and_runs_on_the_cpu_pass_those_that_wait(store, monkeypatch):
    monkeypatch.setattr("pacviz.runs.scheduling.queue.slot_count", lambda: 8)
    order, holding, release = [], threading.Event(), threading.Event()
    first, second, on_cpu = store.create(settings("cuda")), *map(store.submit, map(settings, ("auto", "cpu")))

    def execute(run, *_):
        order.append(run.id)
        if run.id == first.id:
            holding.set()
            release.wait(60)
            order.append("the GPU is free")
        elif run.id == on_cpu.id:
            release.set()
        return "finished"

    monkeypatch.setattr("pacviz.runs.training.execute.execute", execute)
    (command := threading.Thread(target=Queue(store).train_here, args=(first, None, list))).start()
    assert holding.wait(60)
    Queue(store).drain()
    command.join()
    assert order == [first.id, on_cpu.id, "the GPU is free", second.id]
