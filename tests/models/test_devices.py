"""Every model on an imitated GPU. None of this has met a real one."""

import numpy as np
import pytest
import torch

from pacviz.explore.start import Start, make_explorer
from pacviz.models.catalogue import make_settings
from pacviz.models.nn.dcgan import ConvCritic, ConvGenerator
from pacviz.models.nn.lipschitz import orthonormalise_
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.runs.home.sources import splits_of
from tests.models.imitated_gpu import DEVICE, ImitatedGpu
from tests.tiny import measure_coarsely, shrink_runs

pytestmark = pytest.mark.filterwarnings("ignore:.*to a meta parameter")
MODELS = [
    ("vae", {"dataset": "circle", "variance": "learned"}),
    pytest.param("vae", {"dataset": "mnist-5k"}, marks=pytest.mark.slow),
    ("wgan", {"dataset": "ring"}),
    ("wgan", {"dataset": "ring", "critic": "exact"}),
    ("wgan", {"dataset": "uniform-manifold"}),
    ("wgan", {"dataset": "ring", "generator": "mixture"}),
    pytest.param("wgan", {"dataset": "mnist-5k"}, marks=pytest.mark.slow),
    ("ebgan", {"dataset": "ring", "energy": "plain"}),
]


def train_resume_and_explore(settings):
    splits = splits_of(settings)
    recipe = make_recipe(settings, splits)
    trainer, resumed = make_trainer(splits, recipe), make_trainer(splits, recipe)
    trainer.train(until=1)
    resumed.load_state(trainer.state())
    resumed.train()
    resumed.measure(0, final=True)

    explorer = make_explorer(Start.from_seed(settings, splits))
    explorer.steer({})
    explorer.take_step()
    return resumed.final_weights(), explorer.measure().arrays["generated"]


@pytest.mark.parametrize(("model", "values"), MODELS)
def test_a_model_uses_only_what_mps_has_and_gives_the_numbers_of_the_cpu(monkeypatch, model, values):
    shrink_runs(monkeypatch)
    measure_coarsely(monkeypatch)
    settings = make_settings(model, values | {"steps": 2})
    on_cpu = train_resume_and_explore(settings)
    monkeypatch.setattr("pacviz.models.trainer.find_device", lambda _: DEVICE)
    with ImitatedGpu():
        weights, picture = train_resume_and_explore(settings)
    torch.testing.assert_close(weights, on_cpu[0], atol=1e-3, rtol=0)
    np.testing.assert_allclose(picture, on_cpu[1], atol=1e-3)


def test_a_matrix_that_has_grown_large_is_made_orthonormal():
    with ImitatedGpu():
        orthonormalise_(weight := (5 * torch.eye(3)).to(DEVICE))
        torch.testing.assert_close(weight.cpu(), torch.eye(3))


def test_the_dcgan_of_the_paper_has_the_gradient_that_it_has_on_the_cpu():
    def gradient(device):
        noise, net = torch.Generator().manual_seed(0), ConvGenerator((3, 4, 4, 1), 8, normalised=True)
        weights = net.initial_weights(noise).to(device).requires_grad_()
        images = net.to(device)(weights, torch.randn(5, 3, generator=noise).to(device), learning=True)
        ConvCritic(8, (2, 2), noise).to(device)(images).sum().backward()
        return weights.grad.cpu()

    with ImitatedGpu():
        torch.testing.assert_close(gradient(DEVICE), gradient("cpu"))


@pytest.mark.parametrize(
    "lacking", [torch.linalg.qr, torch.linalg.svdvals, torch.Tensor.double, torch.eye(3).add, np.asarray]
)
def test_the_imitation_refuses_what_mps_does(lacking):
    with ImitatedGpu():
        tensor = torch.eye(3).to(DEVICE)
        with pytest.raises((AssertionError, RuntimeError, TypeError), match=r"MPS|float64|devices|numpy"):
            lacking(tensor)
