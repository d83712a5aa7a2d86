"""A proven constant is never below a ratio that gradient ascent finds, and is tight where that is known."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from pacviz.models.own.lipschitz import elementwise
from pacviz.models.own.lipschitz.proof import lipschitz_constant
from pacviz.models.own.lipschitz.recording import UnprovenError
from pacviz.models.own.networks import Network
from tests.own.layers import ACTIVATIONS, LAYERS, LINEAR, ON_A_DOMAIN, SHAPE, Forward, batch_norm


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def constant(module, shape, reach=math.inf):
    """The proven constant on the box of rows of this shape whose numbers lie within ±reach."""
    network = Network(module, "encoder", torch.zeros(2, *shape))
    high = torch.full((math.prod(shape),), reach, dtype=torch.float64)
    return lipschitz_constant(lambda x: network(x.reshape(-1, *shape)).reshape(len(x), -1), -high, high)


def on_rows(module, shape):
    module.double().eval().requires_grad_(False)
    return lambda x: module(x.reshape(-1, *shape).clone()).reshape(len(x), -1)


def steepest_ratio(module, shape, reach=3.0, steps=12):
    """The largest ‖f(b) − f(a)‖/‖b − a‖ in the box: a climbs the gradient, and b − a is a power iteration."""
    function, best = on_rows(module, shape), 0.0
    a = (2 * torch.rand(6, math.prod(shape), dtype=torch.float64) - 1) * reach
    direction = torch.randn_like(a)
    for step in range(steps):
        b = (a + 0.01 * direction / direction.norm(dim=1, keepdim=True).clamp(min=1e-300)).clamp(
            -reach, reach
        )
        both = torch.cat([a, b]).requires_grad_()
        at_a, at_b = function(both).chunk(2)
        gaps = (at_b - at_a).square().sum(dim=1)
        best = max(best, float((gaps.detach().sqrt() / (b - a).norm(dim=1).clamp(min=1e-4)).max()))
        for_a, direction = torch.autograd.grad(gaps.sum(), both)[0].chunk(2)
        a = (a + reach / (2 + step) * (for_a + direction).sign()).clamp(-reach, reach)
    return best


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activations_constant_is_its_largest_slope(name):
    layer = ACTIVATIONS[name]()
    proven, x = constant(layer, (1,)), torch.linspace(-15, 15, 60_001, dtype=torch.float64)[:, None]
    slope = float((on_rows(layer, (1,))(x).diff(dim=0) / x.diff(dim=0)).abs().max())
    assert slope <= proven * (1 + 1e-5) <= 1.001 * slope


@pytest.mark.parametrize("name", LINEAR)
def test_a_linear_layers_constant_is_at_least_the_norm_of_its_matrix(name):
    layer = LINEAR[name]()
    proven, outputs = constant(layer, SHAPE), on_rows(layer, SHAPE)(torch.eye(145, 144, dtype=torch.float64))
    norm = float(torch.linalg.matrix_norm(outputs[:-1] - outputs[-1], 2))
    assert norm <= proven * (1 + 1e-7) <= 4 * norm
    if any(word in name for word in ("dense", "two heads", "from a point", "batch norm", "input", "nearest")):
        assert proven == pytest.approx(norm, rel=1e-6)


@pytest.mark.parametrize("name", [name for name in LAYERS if name not in ACTIVATIONS | LINEAR])
def test_no_ratio_exceeds_the_constant_of_any_other_layer(name):
    layer = LAYERS[name]()
    proven = constant(layer, SHAPE, 3.0 if name in ON_A_DOMAIN else math.inf)
    assert 0 < steepest_ratio(layer, SHAPE) <= proven


def test_no_ratio_exceeds_the_constant_of_a_random_architecture():
    """Each layer is in one of the architectures. The exponential at the end tests the ranges as well."""

    def as_picture(x):
        return x.flatten(1).repeat(1, 36)[:, :144].reshape(-1, *SHAPE)

    for names in np.array_split(np.random.default_rng(0).permutation(list(LAYERS)), len(LAYERS) // 3):
        parts = [part for name in names for part in (LAYERS[name](), Forward(as_picture))]
        module = nn.Sequential(
            nn.Linear(3, 144), Forward(as_picture), *parts, Forward(lambda x: (x / 20).exp())
        )
        wide = nn.Sequential(
            Forward(lambda x: x[:, :3]), module
        )  # Many columns, so that there are two cells.
        assert steepest_ratio(module, (3,), 1.0, 8) <= constant(wide, (20,), 1.0), names


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activations_range_holds_its_values(name):
    """The slope of exp(±f) on an interval is too small if the range of f there is too narrow."""
    layer = ACTIVATIONS[name]()
    for sign in (1, -1):
        # The layer's output only sets the level: the second column gives the slope.
        module = Forward(lambda x, f, sign=sign: (sign * f(x[:, :1] * 1)).exp() * x[:, 1:2], layer)
        low, high = torch.tensor([[-4, 0] + [0] * 18, [1, 1e-9] + [0] * 18], dtype=torch.float64)
        function = on_rows(module, (20,))
        highest = float((sign * layer(torch.linspace(-4, 1, 5001, dtype=torch.float64))).exp().max())
        assert highest <= lipschitz_constant(function, low, high)


def test_random_convolutions_are_bounded_and_tight_on_a_large_input():
    rng = np.random.default_rng(0)
    for _ in range(30):
        size, stride, dilation, groups = (int(rng.integers(1, most + 1)) for most in (5, 3, 2, 2))
        kind = (nn.Conv1d, nn.ConvTranspose1d)[rng.integers(2)]
        layer = kind(
            2, 4, size, stride, padding=int(rng.integers(3)), dilation=dilation, groups=groups, bias=False
        )
        proven = constant(layer, (2, 60))
        norm = float(
            torch.linalg.matrix_norm(on_rows(layer, (2, 60))(torch.eye(120, dtype=torch.float64)), 2)
        )
        assert norm <= proven <= 1.1 * norm, layer


def test_an_exponential_head_is_tight_on_a_box_or_after_a_clamp():
    head = nn.Linear(2, 1)
    head.weight.data, head.bias.data = torch.tensor([[3.0, -4.0]]), torch.tensor([1.0])
    sigma = Forward(lambda x, logvar: (logvar(x) / 2).exp(), head)
    assert constant(sigma, (2,), 1.0) == pytest.approx(5 / 2 * math.exp(8 / 2), rel=1e-6)
    clamped = Forward(lambda x, logvar: (logvar(x).clamp(max=2) / 2).exp(), head)
    assert constant(clamped, (2,)) == pytest.approx(5 / 2 * math.e, rel=1e-6)
    with pytest.raises(UnprovenError):
        constant(sigma, (2,))


def test_a_deep_exponential_head_on_many_columns_is_bounded_by_the_radius():
    layers = [nn.utils.parametrizations.orthogonal(nn.Linear(64, 64, bias=False)) for _ in range(6)]
    module = nn.Sequential(*layers, Forward(torch.exp))
    assert steepest_ratio(module, (64,), 0.5) <= constant(module, (64,), 0.5) <= math.exp(4.5)


def test_small_cells_keep_an_exponential_head_near_the_truth():
    for _ in range(5):
        layers = nn.Linear(2, 32), nn.SiLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1)
        logarithm = nn.Sequential(*layers, Forward(lambda x: 5 * x))
        module, proven = nn.Sequential(logarithm, Forward(torch.exp)), constant(logarithm, (2,), 3.0)
        with torch.no_grad():
            highest = float(module(torch.cartesian_prod(*[torch.linspace(-3, 3, 40)] * 2)).max())
        sigma_constant = constant(module, (2,), 3.0)
        assert steepest_ratio(module, (2,)) <= proven * highest <= sigma_constant <= 20 * proven * highest


def test_scales_fold_into_the_matrix_that_they_undo():
    scales = torch.tensor([1e-3, 1.0, 1e3])
    first, second = nn.Linear(3, 3), nn.Linear(3, 3)
    first.weight.data, second.weight.data = torch.diag(scales), torch.diag(scales)
    module = Forward(lambda x, a, b: b(a(x / scales).relu() / scales), first, second)
    assert constant(module, (3,)) == pytest.approx(1, rel=1e-6)


def set_data(x):
    x = x.clone()
    x.data = x.data.clamp(-50, 50)
    return x


def into_a_constant(x):
    output = torch.zeros(x.shape, dtype=x.dtype)
    output += x
    return output


def caught(x):
    try:
        return x * x.abs().max().item()
    except Exception:
        return x


def spoilt_through_a_view(x):
    x = x.clone()
    x[:, :1].round_()
    return x


def reads_what_it_overwrites(x):
    """torch makes cumulative sums of this. At the points that are tried they are all 0."""
    x = (x - 9).relu()
    x[:, 1:] += x[:, :-1]
    return x


torch.library.define("not_torch::relu", "(Tensor x) -> Tensor")
torch.library.impl("not_torch::relu", "cpu", lambda x: 50 * x.relu())


@pytest.mark.parametrize(
    "layer",
    [
        nn.LayerNorm(4),
        nn.BatchNorm1d(4, track_running_stats=False),
        nn.Threshold(0.5, 9),
        nn.Softplus(threshold=1),
        nn.CELU(-1.0),
        Forward(lambda x: x if x.abs().max() < 100 else 5 * x),
        Forward(lambda x: torch.where(x > 0, x, x - 1)),
        Forward(lambda x: x + torch.from_numpy(x.detach().numpy() * 9)),
        Forward(lambda x: x + torch.tensor(x.tolist())),
        Forward(lambda x: x * len(x[x > 100]) + x),
        Forward(lambda x: x.long().double()),
        Forward(lambda x: x.half().double()),
        Forward(lambda x: x.div(2, rounding_mode="floor")),
        Forward(lambda x: x.gather(1, x.sort(dim=1).indices)),
        Forward(lambda x: x * x),
        Forward(lambda x: x.abs().sqrt()),
        Forward(lambda x: x.tanh().reciprocal()),
        Forward(lambda x: x.tanh().abs().log()),
        Forward(lambda x: x.clone().unsqueeze_(1)),
        Forward(lambda x: x + (x - 9).relu() * torch.rand_like(x)),
        Forward(lambda x: torch.ops.not_torch.relu(x)),
        *map(Forward, (set_data, into_a_constant, caught, spoilt_through_a_view, reads_what_it_overwrites)),
    ],
)
def test_a_layer_with_no_proven_bound_gets_no_constant_and_is_named(layer):
    network = Network(
        nn.Sequential(nn.Linear(4, 4), nn.Sequential(layer), nn.Tanh()), "decoder", torch.ones(2, 4)
    )
    high = torch.full((4,), math.inf, dtype=torch.float64)
    with pytest.raises(UnprovenError) as raised:
        lipschitz_constant(network, -high, high)
    assert f"'1.0' ({type(layer).__name__})" in network.explain(raised.value)


def test_a_rule_that_fails_gives_no_constant(monkeypatch):
    """Another version of torch may give an operation more arguments than its rule takes."""
    monkeypatch.setitem(elementwise.SLOPES, "leaky_relu", lambda: 1)
    with pytest.raises(UnprovenError, match="leaky_relu"):
        constant(nn.LeakyReLU(3.0), (2,))


def test_inference_mode_changes_no_constant():
    for name, make in LAYERS.items():
        layer = make()
        inferring = Forward(torch.inference_mode()(lambda x, layer: layer(x)), layer)
        assert constant(inferring, SHAPE, 3.0) == pytest.approx(constant(layer, SHAPE, 3.0)), name


def test_an_operation_that_the_output_does_not_use_needs_no_bound():
    assert constant(Forward(lambda x: (x.round(), 2 * x)[1]), (3,)) == pytest.approx(2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torchscript_is_followed_too():
    module = nn.Sequential(nn.Conv2d(4, 4, 3), batch_norm(), nn.ReLU(), nn.Flatten(), nn.Linear(64, 3)).eval()
    traced = torch.jit.trace(module, torch.zeros(2, *SHAPE))
    assert constant(traced, SHAPE) == pytest.approx(constant(module, SHAPE))
