"""`Posterior` as a torch module: its weights, its KL, its state, and the modules that it wraps."""

import copy
import io
import pickle
import random
from contextlib import nullcontext

import numpy as np
import pytest
import safetensors.torch
import torch
from scipy import stats
from torch import nn
from torch.distributions import Normal, kl_divergence
from torch.nn.utils import parameters_to_vector, parametrizations
from torch.utils.checkpoint import checkpoint

import pacviz
from pacviz.models.own import draw_log

pytestmark = pytest.mark.filterwarnings("ignore:.*(weight_norm|jit.script).* is deprecated")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def sample(net, count):
    return net(torch.randn(count, 3, dtype=next(net.parameters()).dtype))


def moved(module, sigma0=0.3):
    """Return a posterior that differs from its prior in every weight."""
    posterior = pacviz.Posterior(module, sigma0)
    with torch.no_grad():
        posterior.shift.normal_()
        posterior.log_ratio.normal_(-1, 0.3)
    return posterior


def train(posterior, steps=3, **options):
    optimiser = torch.optim.AdamW(posterior.parameters(), lr=0.1, **options)
    for _ in range(steps):
        optimiser.zero_grad()
        (posterior(5 + torch.randn(16, 3)).square().mean() + posterior.kl() / 100).backward()
        optimiser.step()
    return posterior


def laws(module, posterior):
    means, sigma0 = parameters_to_vector(module.parameters()).detach().double(), posterior.sigma0
    shift, log_ratio = posterior.shift.double(), posterior.log_ratio.double()
    return Normal(means + sigma0 * shift, sigma0 * log_ratio.exp()), Normal(means, sigma0)


def weights_of(posterior):
    return parameters_to_vector(posterior.generator(sample).module().parameters()).detach()


def assert_same_state(module, before):
    torch.testing.assert_close(dict(module.state_dict()), dict(before), rtol=0, atol=0)


def test_the_kl_and_its_gradient_are_those_of_torch_distributions():
    module = nn.Linear(3, 4)
    assert pacviz.Posterior(module, 0.3).kl() == 0
    posterior = moved(module)
    ours, theirs = posterior.kl(), kl_divergence(*laws(module, posterior)).sum()
    assert ours.item() == pytest.approx(theirs.item(), rel=1e-5)
    torch.testing.assert_close(*(torch.autograd.grad(kl, [*posterior.parameters()]) for kl in (ours, theirs)))


def test_the_ratio_is_that_of_the_two_densities_at_the_drawn_weights():
    module = nn.Linear(3, 500).double()
    posterior = moved(module)
    (rho, pi), weights = laws(module, posterior), weights_of(posterior)
    expected = (rho.log_prob(weights) - pi.log_prob(weights)).sum().item()
    assert posterior.generator(sample).log_density_ratio == pytest.approx(expected, rel=1e-9)
    assert stats.kstest(rho.cdf(weights).detach(), "uniform").pvalue > 1e-3


def test_each_call_draws_weights_from_the_posterior_in_either_mode():
    module = nn.Linear(1, 2000, bias=False)
    posterior = moved(module)
    rho, _ = laws(module, posterior)
    first, second = (rho.cdf(posterior.train(mode)(torch.ones(1))).detach() for mode in (True, False))
    assert min(stats.kstest(each, "uniform").pvalue for each in (first, second)) > 1e-3
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_tiny_sigma0_and_rounded_weights_do_not_change_the_ratio(dtype):
    exact = moved(nn.Linear(3, 4).to(dtype), sigma0=1e-9)
    generator, doubled = exact.generator(sample), copy.deepcopy(exact).double().generator(sample)
    assert generator.log_density_ratio == doubled.log_density_ratio > 0
    assert generator.sample(2).dtype == exact(torch.ones(3, dtype=dtype)).dtype == dtype
    assert exact.shift.dtype == torch.float32


def test_half_precision_keeps_sigma0_and_a_large_kl():
    posterior = pacviz.Posterior(nn.Linear(3, 50), 1e-9).half()
    nn.init.constant_(posterior.shift, 30)
    assert (posterior.sigma0, posterior.kl().item()) == (1e-9, 200 * 30**2 / 2)
    assert posterior.generator(sample).sample(2).dtype == torch.float16
    assert posterior.to("meta")(torch.ones(3, dtype=torch.float16, device="meta")).is_meta


class Learner(nn.Module):
    """It learns from its inputs in each way that is no trainable parameter, whatever its mode."""

    def __init__(self):
        super().__init__()
        self.line, self.seen = nn.Linear(3, 3), 0.0
        self.frozen = nn.Parameter(torch.zeros(3), requires_grad=False)
        self.register_buffer("unsaved", torch.zeros(3), persistent=False)
        self.aliases = [self.unsaved]

    def forward(self, rows):
        if rows.mean() > 4:  # Only the training rows are so large.
            self.seen = rows.mean().item()
            self.frozen.data += 1
            self.unsaved += 1
            self.aliases[0] += 1
        return self.line(rows) + self.seen + self.frozen + self.unsaved


class Recurrent(nn.GRU):
    def forward(self, rows):
        return super().forward(rows[None])[0][0]


def tied():
    first, second = nn.Linear(3, 3), nn.Linear(3, 3)
    second.weight = first.weight
    return nn.Sequential(first, nn.Tanh(), second, first)


def used(module):
    module(torch.randn(8, 3))
    return module


MODULES = {
    "tied weights and a layer used twice": (tied, 15),
    "a frozen layer": (lambda: nn.Sequential(nn.Linear(3, 3).requires_grad_(False), nn.Linear(3, 1)), 4),
    "batch norm": (lambda: used(nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 1))), 10),
    "dropout": (lambda: nn.Sequential(nn.Linear(3, 3), nn.Dropout()), 12),
    "spectral norm": (lambda: parametrizations.spectral_norm(nn.Linear(3, 3)), 12),
    "the older spectral norm": (lambda: used(nn.utils.spectral_norm(nn.Linear(3, 3))), 12),
    "the older weight norm": (lambda: nn.utils.weight_norm(nn.Linear(3, 3)), 15),
    "orthogonal": (lambda: parametrizations.orthogonal(nn.Linear(3, 3)), 12),
    "a lazy layer that was called": (lambda: used(nn.LazyLinear(2)), 8),
    "recurrent": (lambda: Recurrent(3, 1), 18),
    "learning outside its parameters": (Learner, 12),
}


@pytest.mark.parametrize("name", MODULES)
def test_training_reaches_the_generator_only_through_the_weights_that_the_kl_counts(name):
    make, count = MODULES[name]
    module, rows = make(), torch.randn(4, 3)
    before = copy.deepcopy(module.state_dict())
    posterior = train(pacviz.Posterior(module, 0.3).requires_grad_(), weight_decay=0.5)
    assert [each.shape for each in posterior.parameters()] == [(count,), (count,)]
    assert posterior.shift.count_nonzero() >= count / 2
    assert_same_state(module, before)
    assert module.training and all(each.grad is None for each in module.parameters())

    # With all of the posterior's mass on the prior's mean, nothing of the training may be left.
    undone = copy.deepcopy(posterior)
    nn.init.zeros_(undone.shift)
    nn.init.constant_(undone.log_ratio, -50)
    for each in (undone, posterior):
        each.load_state_dict(undone.state_dict())
        torch.testing.assert_close(each.generator(sample).module()(rows), module.eval()(rows))


@pytest.mark.parametrize("name", [name for name in MODULES if "outside" not in name])
def test_the_certified_network_is_the_function_that_was_trained(name):
    posterior, rows = train(pacviz.Posterior(MODULES[name][0](), 0.3)), torch.randn(40, 3)
    nn.init.constant_(posterior.log_ratio, -50)
    certified = posterior.generator(sample).module()(rows)
    assert torch.allclose(posterior(rows), certified, atol=1e-6) == (name != "dropout")
    torch.testing.assert_close(posterior.eval()(rows), certified)


def test_later_changes_to_the_module_or_to_a_copy_move_nothing():
    module = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3))
    posterior = moved(module)
    generator = posterior.generator(sample)
    before = generator.sample(5)
    for each in (module, generator.module()):
        nn.init.zeros_(each[0].weight)
        each.train()(torch.randn(8, 3))
    posterior.apply(lambda layer: layer.reset_parameters() if hasattr(layer, "reset_parameters") else None)
    assert torch.equal(posterior.generator(sample).sample(5), before)
    train(posterior)
    assert torch.equal(generator.sample(5), before)
    assert not torch.equal(generator.sample(5, seed=1), before)
    with pytest.raises(AttributeError):
        posterior.sigma0 = 1.0


def through_torch(state):
    torch.save(state, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


def through_safetensors(state):
    return safetensors.torch.load(safetensors.torch.save(state))


@pytest.mark.parametrize("through", [through_torch, through_safetensors, None])
def test_a_saved_posterior_has_the_same_prior_draw_and_count_of_draws_in_a_new_process(through, monkeypatch):
    make = MODULES["batch norm"][0]
    posterior = pacviz.Posterior(make(), 0.3)
    posterior.generator(sample)
    original = train(posterior).generator(sample)
    saved = through(posterior.state_dict()) if through else pickle.dumps(posterior)
    monkeypatch.setattr(draw_log, "_DRAWS", {})
    loaded = pacviz.Posterior(make(), 7.0) if through else pickle.loads(saved)
    if through:
        loaded.load_state_dict(saved)
    again = loaded.generator(sample)
    assert (loaded.sigma0, again.number, again.log_density_ratio) == (0.3, 2, original.log_density_ratio)
    assert torch.equal(again.sample(5), original.sample(5))
    assert_same_state(again.module(), original.module().state_dict())


def test_no_copy_or_older_checkpoint_starts_to_count_the_draws_again():
    posterior, numbers = pacviz.Posterior(nn.Linear(3, 2), 0.3), []
    checkpoints = [through_torch(train(posterior).state_dict()) for _ in range(2)]
    copies = [copy.deepcopy(train(posterior)) for _ in range(2)]
    for saved in [*checkpoints, checkpoints[0]]:
        (fresh := pacviz.Posterior(nn.Linear(3, 2), 0.3)).load_state_dict(saved)
        numbers.append(fresh.generator(sample).number)
    numbers += [each.generator(sample).number for each in (*copies, posterior)]
    assert numbers == [1, 2, 1, 3, 4, 4]


def test_a_draw_that_was_seen_tells_nothing_of_the_next():
    module = nn.Linear(3, 500).double()
    posterior, noises = moved(module), []
    for _ in range(2):
        torch.manual_seed(1)
        rho, _ = laws(module, posterior)
        noises.append(rho.cdf(weights_of(posterior)).detach())
        posterior.shift.data[0] += 1e-9
    assert abs(np.corrcoef(noises)[0, 1]) < 0.1


def test_sampling_seeds_the_global_generators_and_restores_them():
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    def three_sources(net, count):
        return net(torch.tensor([[torch.rand(()), np.random.rand(), random.random()] for _ in range(count)]))

    posterior, samples = moved(nn.Linear(3, 2)), []
    for context in (nullcontext, torch.inference_mode):
        torch.rand(1), np.random.rand(), random.random()
        before = states()
        with context():
            samples.append(posterior.generator(three_sources).sample(4))
        assert states() == before
    assert torch.equal(*samples) and not samples[0].requires_grad


def with_nan():
    nn.init.constant_((module := nn.Linear(3, 2)).bias, torch.nan)
    return module


@pytest.mark.parametrize(
    ("make", "sigma0"),
    [
        *((lambda: nn.Linear(3, 2), sigma0) for sigma0 in (0, -1, np.nan, np.inf, "0.1", None)),
        (lambda: torch.sin, 1),
        (nn.Tanh, 1),
        (lambda: nn.Linear(3, 2).requires_grad_(False), 1),
        (lambda: nn.LazyLinear(2), 1),
        (lambda: nn.Linear(3, 2, dtype=torch.complex64), 1),
        (with_nan, 1),
        (lambda: nn.BatchNorm1d(3, track_running_stats=False), 1),
        (lambda: nn.Sequential(pacviz.Posterior(nn.Linear(3, 2), 1)), 1),
        (lambda: torch.jit.script(nn.Linear(3, 2)), 1),
    ],
)
def test_what_cannot_be_a_prior_is_refused_in_one_line(make, sigma0):
    module = make()
    with pytest.raises(pacviz.InputError, match=r"\A.*\Z"):
        pacviz.Posterior(module, sigma0)


def test_a_sampling_function_that_could_escape_the_price_is_refused():
    posterior = moved(nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2)))
    other, torch_rng, rng = posterior.generator(sample), torch.Generator(), np.random.default_rng(0)
    for function in (
        lambda net, count: posterior(torch.randn(count, 3)),
        lambda net, count: other.sample(count),
        lambda net, count: sample(net.train(), count),
        lambda net, count: net(torch.randn(count, 3, generator=torch_rng)),
        lambda net, count: (sample(net, count).numpy() + rng.normal(size=(count, 2))).tolist(),
        lambda count: torch.randn(count, 2),
        nn.Linear(3, 2),
        100,
    ):
        with pytest.raises(pacviz.InputError):
            posterior.generator(function)
    for n, seed in ((0, 0), (2.5, 0), (2, -1)):
        with pytest.raises(pacviz.InputError):
            other.sample(n, seed=seed)
    assert posterior(torch.randn(4, 3)).shape == (4, 2)


def test_trainable_weights_outside_net_are_refused_until_they_are_frozen():
    module, labels = nn.Linear(3, 3), nn.Embedding(5, 3)
    centre, memory = torch.zeros(3, requires_grad=True), Recurrent(3, 3)
    posterior = moved(module)
    earlier = posterior.generator(sample).module()
    for outside, function in (
        (module, lambda net, count: sample(module, count)),
        (earlier, lambda net, count: sample(earlier, count)),
        (labels, lambda net, count: net(labels(torch.randint(5, (count,))))),
        (centre, lambda net, count: sample(net, count).numpy() + centre.detach().numpy()),
        (memory, lambda net, count: memory(sample(net, count))),
    ):
        with pytest.raises(pacviz.InputError, match="requires_grad_"):
            posterior.generator(function)
        outside.requires_grad_(False)
        assert posterior.generator(function).sample(4).shape == (4, 3)


def test_a_module_whose_copies_still_call_the_original_is_refused():
    module = nn.Linear(3, 3)
    module.register_forward_hook(lambda layer, rows, output: output + module.bias)
    with pytest.raises(pacviz.InputError, match="requires_grad_"):
        moved(module).generator(sample)


def test_a_sampling_function_may_ask_for_a_device_and_may_copy_or_convert_net():
    posterior = moved(used(nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2))).double())
    usual = posterior.generator(lambda net, count: net(torch.randn(count, 3).double())).sample(4)
    for function in (
        lambda net, count: net(torch.randn(count, 3, device=posterior.shift.device).double()),
        lambda net, count: copy.deepcopy(net)(torch.randn(count, 3).double()),
        lambda net, count: net.float()(torch.randn(count, 3)).double(),
    ):
        torch.testing.assert_close(posterior.generator(function).sample(4), usual, rtol=1e-4, atol=1e-4)


class Checkpointed(nn.Sequential):
    def forward(self, rows):
        return checkpoint(super().forward, rows, use_reentrant=False)


def test_checkpointing_is_refused_inside_the_module_and_is_exact_around_the_posterior():
    layers, rows, gradients = (nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1)), torch.randn(5, 3), []
    with pytest.raises(pacviz.InputError, match="checkpoint"):
        moved(Checkpointed(*layers))(rows).sum().backward()
    posterior = moved(nn.Sequential(*layers))
    for model in (posterior, Checkpointed(posterior)):
        torch.manual_seed(1)
        gradients.append(torch.autograd.grad(model(rows).sum(), [*posterior.parameters()]))
    torch.testing.assert_close(*gradients)


class Scaled(nn.Linear):
    def __init__(self):
        super().__init__(3, 3)
        self.scale = torch.ones(3)

    def forward(self, rows):
        return super().forward(rows) * self.scale


def test_a_first_look_in_inference_mode_does_not_stop_the_training():
    posterior = pacviz.Posterior(Scaled(), 0.3)
    with torch.inference_mode():
        posterior(torch.randn(4, 3))
    assert train(posterior).shift.count_nonzero() == 12
    assert all(part in repr(posterior) for part in ("Scaled", "12", "0.3"))


@pytest.mark.parametrize(("part", "value"), [("shift", np.nan), ("shift", 3e38), ("log_ratio", 1e4)])
def test_a_posterior_that_has_diverged_gives_no_generator(part, value):
    posterior = pacviz.Posterior(nn.Linear(3, 2), 10)
    getattr(posterior, part).data[0] = value
    with pytest.raises(pacviz.InputError):
        posterior.generator(sample)
