"""One generator that was drawn from a `Posterior`. `certify` imports this file, so it imports no torch."""

import itertools
from numbers import Integral
from typing import TYPE_CHECKING, Any

from pacviz.data.comparing.generated import Draw, Sampler
from pacviz.models.own.unpaid import refuse_while_certifying, remember_samples
from pacviz.util.arrays import Stream
from pacviz.util.errors import InputError, described

if TYPE_CHECKING:
    from torch import nn

    from pacviz.models.own.sampling import SeededSampling


class DrawnGenerator:
    """One generator from a posterior, which may be certified on the rows that trained the posterior.

    `Posterior.generator` returns one. Pass it to `pacviz.certify` or `pacviz.compare` as it is, and every
    bound pays its `log_density_ratio`. Further training of the posterior does not change it.

    Attributes
    ----------
    log_density_ratio : float
        ln dρ/dπ at the drawn weights, in nats. Its mean over all draws is the posterior's KL.
    number : int
        1 for the posterior's first draw, 2 for the next one after more training, and so on.

    Examples
    --------
    >>> import torch, pacviz
    >>> posterior = pacviz.Posterior(torch.nn.Linear(1, 1), sigma0=0.5)
    >>> generator = posterior.generator(lambda net, count: net(torch.randn(count, 1)))
    >>> generator.number, generator.log_density_ratio  # An untrained posterior equals its prior.
    (1, 0.0)
    """

    def __init__(self, sampling: "SeededSampling", draw: Draw) -> None:
        self._sampling, self._draw = sampling, draw

    @property
    def log_density_ratio(self) -> float:
        """The logarithm of the posterior's density over the prior's, at the drawn weights."""
        return self._draw.log_density_ratio

    @property
    def number(self) -> int:
        """The place of this draw among those of its posterior. Draw k gets the share 1/(k(k + 1)) of δ."""
        return self._draw.number

    def sample(self, n: int, *, seed: int = 0) -> Any:
        """Return samples to look at or to use. To certify them, pass the generator and not its samples.

        Parameters
        ----------
        n : int
            The number of samples.
        seed : int, default 0
            The same seed gives the same samples. No seed gives those that a certificate measures.

        Returns
        -------
        rows
            Whatever the sampling function returns.

        Examples
        --------
        >>> import torch, pacviz
        >>> posterior = pacviz.Posterior(torch.nn.Linear(3, 2), sigma0=0.5)
        >>> posterior.generator(lambda net, count: net(torch.randn(count, 3))).sample(5).shape
        torch.Size([5, 2])
        """
        refuse_while_certifying("Calling a generator's sample()")
        for name, value, least in (("n", n, 1), ("seed", seed, 0)):
            if not isinstance(value, Integral) or value < least:
                raise InputError(
                    f"{name} must be a whole number of at least {least}, not {described(value)}."
                )
        rows = self._sampling.rows(int(n), Stream.SAMPLING, int(seed))
        remember_samples(rows)
        return rows

    def module(self) -> "nn.Module":
        """Return a copy of your module with the drawn weights: the network that the certificate is about.

        pacviz takes the copy for any other network, so certify its samples only on rows that are held out.

        Returns
        -------
        torch.nn.Module
            The copy, in eval mode.

        Examples
        --------
        >>> import torch, pacviz
        >>> posterior = pacviz.Posterior(torch.nn.Linear(3, 2), sigma0=0.5)
        >>> posterior.generator(lambda net, count: net(torch.randn(count, 3))).module()
        Linear(in_features=3, out_features=2, bias=True)
        """
        return self._sampling.copy()

    def __repr__(self) -> str:
        return f"<pacviz.DrawnGenerator: draw {self.number}, ln dρ/dπ = {self.log_density_ratio:.4g}>"


def sampler_of_draw(generator: DrawnGenerator) -> Sampler:
    """Return a sampler for one comparison. Every comparison gets the same random numbers."""
    calls = itertools.count()
    return Sampler(
        lambda count: generator._sampling.rows(count, Stream.SCORED, next(calls)), drawn=generator._draw
    )
