"""Plain implementations to compare pacviz's training with, on the same data and batch size."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH = 256
Network = Callable[[list[int]], nn.Module]  # A 1-Lipschitz network with these layer sizes.


class BjorckLinear(nn.Linear):
    """A linear layer that orthonormalises its weight in each forward pass (Anil et al., 2019)."""

    def __init__(self, inputs: int, outputs: int, iterations: int) -> None:
        super().__init__(inputs, outputs)
        nn.init.orthogonal_(self.weight)
        self.iterations = iterations

    def forward(self, x: Tensor) -> Tensor:
        wide = self.out_features < self.in_features
        tall = self.weight.T if wide else self.weight
        for _ in range(self.iterations):
            tall = 1.5 * tall - 0.5 * tall @ (tall.T @ tall)
        return functional.linear(x, tall.T if wide else tall, self.bias)


class SortPairs(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.view(len(x), -1, 2).sort().values.flatten(1)


def _stack(sizes: list[int], linear: Callable[[int, int], nn.Module], between: nn.Module) -> nn.Module:
    return nn.Sequential(*[part for pair in pairwise(sizes) for part in (between, linear(*pair))][1:])


def bjorck(iterations: int) -> Network:
    return lambda sizes: _stack(sizes, partial(BjorckLinear, iterations=iterations), SortPairs())


def torchlip(sizes: list[int]) -> nn.Module:
    from deel import torchlip

    return _stack(sizes, torchlip.SpectralLinear, torchlip.GroupSort2())


class PlainVae:
    """The paper's VAE, with λ = n and Kφ = Kθ = 2."""

    def __init__(self, fit: Tensor, network: Network) -> None:
        self.fit = fit
        self.encoder, self.decoder = network([2, 100, 100, 100, 10]), network([5, 100, 100, 100, 2])
        self.adam = torch.optim.Adam([*self.encoder.parameters(), *self.decoder.parameters()], lr=5e-5)

    def reconstruct(self, x: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Return the decoded points, and each row's KL."""
        mu, raw = (2 * self.encoder(x)).chunk(2, dim=1)
        sigma = raw.sigmoid()
        kl = ((mu**2 + sigma**2 - 1) / 2 - sigma.log()).sum(dim=1)
        return 2 * self.decoder(mu + sigma * noise), kl

    def train_step(self) -> None:
        x = self.fit[torch.randint(len(self.fit), (BATCH,))]
        decoded, kl = self.reconstruct(x, torch.randn(BATCH, 5))
        _descend(self.adam, (((x - decoded) ** 2).sum(dim=1) + kl).mean())


class PlainWgan:
    latent = 8

    def __init__(self, fit: Tensor) -> None:
        self.fit = fit
        self.generator = _stack([self.latent, 128, 128, 128, 2], nn.Linear, nn.ReLU())
        self.critic = bjorck(5)([2, 64, 64, 64, 1])
        self.adams = [
            torch.optim.Adam(net.parameters(), lr=1e-4, betas=(0.0, 0.9))
            for net in (self.critic, self.generator)
        ]

    def generate(self, count: int) -> Tensor:
        return torch.as_tensor(self.generator(torch.randn(count, self.latent)))

    def train_step(self) -> None:
        for _ in range(5):
            with torch.no_grad():
                both = torch.cat([self.fit[torch.randint(len(self.fit), (BATCH,))], self.generate(BATCH)])
            on_real, on_fake = self.critic(both).chunk(2)
            _descend(self.adams[0], on_fake.mean() - on_real.mean())
        _descend(self.adams[1], -self.critic(self.generate(BATCH)).mean())


def _descend(adam: torch.optim.Adam, loss: Tensor) -> None:
    adam.zero_grad()
    loss.backward()
    adam.step()
