"""A diagonal Gaussian posterior over the weights of a user's module."""

import hashlib
import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pacviz.data.comparing.generated import Draw
from pacviz.models.nn.gaussian import gaussian_kl, gaussian_log_density_ratio
from pacviz.models.own.draw_log import DIGEST_BYTES, DrawLog
from pacviz.models.own.generator import DrawnGenerator
from pacviz.models.own.prior import Prior
from pacviz.models.own.sampling import SeededSampling
from pacviz.models.own.unpaid import ROWS_TO_RECOGNISE, refuse_while_certifying, remember_output
from pacviz.util.arrays import Stream, random_stream
from pacviz.util.errors import InputError, described


class Posterior(nn.Module):
    """A Gaussian posterior over a module's weights, whose draws can be certified on the training rows.

    The prior π is N(m₀, σ₀²I), where m₀ are the module's trainable parameters as given. The posterior ρ
    starts equal to it. Call the posterior as you would call the module, and train it with any optimiser.
    Each call draws new weights.

    The module is copied, and never changed. Its frozen parameters and its buffers keep their values, and
    layers with buffers, such as BatchNorm, always run in eval mode.

    Parameters
    ----------
    module : torch.nn.Module
        The prior's mean. It must never have seen the rows that you will certify on.
    sigma0 : float
        The prior's standard deviation σ₀, the same for every weight. Choose it without those rows too.

    Attributes
    ----------
    shift, log_ratio : torch.nn.Parameter
        The two vectors that are trained. A weight has the mean m₀ + σ₀·shift, and the standard deviation
        σ₀·exp(log_ratio). So a learning rate is in units of σ₀, and weight decay pulls towards the prior.
    sigma0 : float
        The prior's standard deviation.

    Raises
    ------
    InputError
        If σ₀ is not positive, or the module has no weights that can be drawn.

    Examples
    --------
    >>> import torch, pacviz
    >>> real = 2 + torch.randn(300, 1)
    >>> posterior = pacviz.Posterior(torch.nn.Linear(1, 1), sigma0=1.0)
    >>> optimiser = torch.optim.Adam(posterior.parameters(), lr=0.1)
    >>> for step in range(100):
    ...     gaps = posterior(torch.randn(300, 1)).sort(dim=0).values - real.sort(dim=0).values
    ...     optimiser.zero_grad()
    ...     (gaps.abs().mean() + posterior.kl() / 50).backward()
    ...     _ = optimiser.step()
    >>> found = pacviz.certify(real, posterior.generator(lambda net, count: net(torch.randn(count, 1))))
    >>> found.status, "kl" in found.upper.terms
    ('certified', True)
    """

    prior: Prior
    draws: DrawLog
    shift: nn.Parameter
    log_ratio: nn.Parameter

    def __init__(self, module: nn.Module, sigma0: float) -> None:
        super().__init__()
        if not (isinstance(sigma0, Real) and 0 < float(sigma0) < math.inf):
            raise InputError(f"sigma0 must be a positive number, not {described(sigma0)}.")
        self.prior = Prior(module, float(sigma0))
        self.draws = DrawLog()
        means = list(self.prior.means.values())
        zeros = _at_least_single(means[0].new_zeros(sum(mean.numel() for mean in means)))
        self.shift = nn.Parameter(zeros)
        self.log_ratio = nn.Parameter(zeros.clone())
        self.train(module.training)

    @property
    def sigma0(self) -> float:
        """The prior's standard deviation σ₀."""
        return self.prior.sigma0

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Draw new weights, in train and in eval mode alike, and call the module with them.

        Parameters
        ----------
        *args, **kwargs
            What the module takes.

        Returns
        -------
        object
            What the module returns. Gradients flow to the posterior's parameters.

        Examples
        --------
        >>> import torch, pacviz
        >>> posterior = pacviz.Posterior(torch.nn.Linear(3, 2), sigma0=0.1)
        >>> torch.equal(posterior(torch.ones(3)), posterior(torch.ones(3)))
        False
        """
        refuse_while_certifying("Calling a Posterior")
        offsets = self.shift + self.log_ratio.exp() * torch.randn_like(self.shift)
        output = self.prior.run(offsets, self.training, args, kwargs)
        is_dense = isinstance(output, Tensor) and output.layout == torch.strided and not output.is_nested
        if is_dense and output.ndim and output.numel() and len(output) >= ROWS_TO_RECOGNISE:
            remember_output(output)
        return output

    def kl(self) -> Tensor:
        """Return KL(ρ‖π), which training should keep small, as in ``loss + posterior.kl() / lam``.

        Returns
        -------
        torch.Tensor
            The KL in nats, summed over all weights, with its gradient.

        Examples
        --------
        >>> import torch, pacviz
        >>> pacviz.Posterior(torch.nn.Linear(3, 2), sigma0=0.1).kl().item()
        0.0
        """
        return gaussian_kl(_at_least_single(self.shift), _at_least_single(self.log_ratio))

    def generator(self, sample: Callable[[Any, int], Any]) -> DrawnGenerator:
        """Draw the one generator that a certificate is about.

        The posterior's parameters fix the draw and its samples, so asking again gives the same ones. After
        more training you get a new draw, whose bounds pay a little more, so that you may keep the best.

        Parameters
        ----------
        sample : callable
            A function of ``(net, count)`` that returns `count` independent rows or pictures. ``net`` is a
            copy of your module with the drawn weights, in eval mode. The function must use nothing that came
            from the rows that you will certify on, not even their mean. pacviz seeds the global random
            generators of torch, NumPy and Python for it, and then restores them.

        Returns
        -------
        DrawnGenerator
            The generator, to pass to `pacviz.certify` or `pacviz.compare`.

        Raises
        ------
        InputError
            If training has diverged; or the function has random numbers of its own, calls the posterior in
            place of ``net``, uses trainable weights that are not those of ``net``, or changes a buffer.

        Examples
        --------
        >>> import torch, pacviz
        >>> posterior = pacviz.Posterior(torch.nn.Linear(3, 2), sigma0=0.1)
        >>> def sample(net, count):
        ...     return net(torch.randn(count, 3))
        >>> torch.equal(posterior.generator(sample).sample(5), posterior.generator(sample).sample(5))
        True
        """
        if isinstance(sample, nn.Module) or not _takes_two_arguments(sample):
            raise InputError(
                "generator takes a function of two arguments, such as "
                f"lambda net, count: net(torch.randn(count, latent_size)), not {described(sample)}."
            )
        # The noise follows from the trained parameters, so training cannot have known it.
        digest = self._digest()
        seed = int.from_bytes(digest)
        noise = torch.from_numpy(random_stream(seed, Stream.POSTERIOR).standard_normal(len(self.shift)))
        # The ratio is that of the exact draw. Rounding the weights afterwards is part of the generator.
        shift, log_ratio = _in_float64(self.shift), _in_float64(self.log_ratio)
        ratio = gaussian_log_density_ratio(shift, log_ratio, noise)
        network = self.prior.network(shift + log_ratio.exp() * noise)
        drawn = (weights for weights in network.parameters() if weights.requires_grad)
        if not (math.isfinite(ratio) and all(weights.isfinite().all() for weights in drawn)):
            raise InputError("The posterior's weights are no longer finite; train again with a smaller rate.")
        sampling = SeededSampling(network, sample, seed)
        sampling.check()
        return DrawnGenerator(sampling, Draw(ratio, self.draws.number(digest)))

    def _digest(self) -> bytes:
        """Return a hash of the prior and the posterior, which is the same on any device."""
        digest = hashlib.blake2b(np.float64(self.sigma0).tobytes(), digest_size=DIGEST_BYTES)
        for tensor in (self.shift, self.log_ratio, *self.prior.means.values()):
            digest.update(_in_float64(tensor).numpy().tobytes())
        return digest.digest()


def _takes_two_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def _in_float64(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().double()


def _at_least_single(tensor: Tensor) -> Tensor:
    """Half precision loses an optimiser's small steps, and overflows in the sum of a KL."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
