"""A user's encoder and decoder as the VAE paper's maps: points to (μ, σ), and codes to points.

A *point* is a row in the units in which distances are measured, flattened. The networks get and give rows in
the user's own units and shape.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributions import Independent, Normal

from pacviz.data.domain import Ball, Box
from pacviz.data.splits import Space
from pacviz.models.own.lipschitz.proof import lipschitz_constant
from pacviz.models.own.lipschitz.recording import UnprovenError
from pacviz.models.own.networks import Network
from pacviz.util.arrays import Floats, Stream, random_stream
from pacviz.util.errors import InputError, described

_MEANS = ("mu", "mean", "loc")
# The names that an encoder's second output may have, each with the way from that output to σ.
_SPREADS: dict[str, Callable[[Tensor], Tensor]] = {
    **dict.fromkeys(("logvar", "log_var"), lambda logvar: (logvar / 2).exp()),
    **dict.fromkeys(("sigma", "std", "scale"), lambda sigma: sigma),
    **dict.fromkeys(("log_sigma", "log_std"), torch.exp),
    **dict.fromkeys(("var", "variance"), torch.sqrt),
}
_HOW_TO_SAY = 'encoder_returns="mu, logvar", or sigma, log_sigma or var in place of logvar'
_PROBES, _VALUES_AT_ONCE = 16, 65_536
_FARTHEST = 1e100  # A distance's square must be finite.


class OwnVae:
    """Copies of a user's two networks. `shape` is that of one row, and `fit` holds some points to try."""

    def __init__(
        self,
        encoder: Any,
        decoder: Any,
        names: Sequence[str] | None,
        space: Space,
        shape: tuple[int, ...],
        fit: Floats,
    ) -> None:
        assert space.scaling is not None
        self._names, self._space, self._shape = names, space, shape
        self._centre = torch.tensor(space.scaling.centre, dtype=torch.float64)
        self._spread = torch.tensor(space.scaling.spread, dtype=torch.float64)
        points = torch.from_numpy(fit[:_PROBES])
        rows = self._exact_rows(points)
        self._encoder = Network(encoder, "encoder", rows)
        self._code_shape = _mean_and_deviation(self._encoder(rows), names, len(rows))[0].shape[1:]
        self.latent = math.prod(self._code_shape)
        codes = torch.from_numpy(random_stream(0, Stream.PILOT).standard_normal((_PROBES, self.latent)))
        self._decoder = Network(decoder, "decoder", codes.reshape(_PROBES, *self._code_shape))
        self._encoder.check_is_a_function(lambda some: torch.cat(self.encode(some), dim=1), points)
        self._decoder.check_is_a_function(self.decode, codes)

    def encode(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Return (μ, σ) for each point."""
        both = self._in_batches(lambda some: self._posterior(self._exact_rows(some)), points)
        mu, sigma = both.chunk(2, dim=1)
        if not (both.isfinite().all() and (sigma > 0).all()):
            raise InputError(
                "The encoder gives a μ that is not finite, or a σ that is not a positive number; check that "
                "its outputs are named rightly, and that the rows are in the units that it was trained on."
            )
        return mu, sigma

    def decode(self, codes: Tensor) -> Tensor:
        """Return the decoder's point for each code. It may lie outside the domain."""
        points = self._in_batches(self._points, codes)
        if not points.abs().max() < _FARTHEST:
            raise InputError("The decoder gives NaN, or numbers too large to measure, for some codes.")
        return points

    def constants(self) -> tuple[dict[str, float], dict[str, str]]:
        """Return `k_encoder` and `k_decoder` where they can be proved, and otherwise the reason why not.

        The theorems compare the encoder only at points of the domain, but the decoder at any two codes.
        """
        domain = self._space.domain
        if isinstance(domain, Ball):
            domain = Box(low=(-domain.radius,) * len(self._centre), high=(domain.radius,) * len(self._centre))
        assert isinstance(domain, Box)
        anywhere = [-math.inf] * self.latent, [math.inf] * self.latent
        proved, reasons = {}, {}
        for network, function, corners in (
            (self._encoder, lambda points: self._posterior(self._rows(points)), (domain.low, domain.high)),
            (self._decoder, self._points, anywhere),
        ):
            try:
                low, high = torch.tensor(corners, dtype=torch.float64)
                proved[f"k_{network.role}"] = lipschitz_constant(function, low, high)
            except UnprovenError as error:
                reasons[f"k_{network.role}"] = network.explain(error)
        return proved, reasons

    def _rows(self, points: Tensor) -> Tensor:
        return (self._centre + self._spread * points).reshape(len(points), *self._shape)

    def _exact_rows(self, points: Tensor) -> Tensor:
        """Return the rows with whole numbers restored, in case the encoder compares or looks them up."""
        rows = self._rows(points)
        round_off = 1e-14 * (self._centre.abs().reshape(self._shape) + rows.abs())
        return rows.round().where((rows - rows.round()).abs() <= round_off, rows)

    def _posterior(self, rows: Tensor) -> Tensor:
        parts = _mean_and_deviation(self._encoder(rows), self._names, len(rows))
        return torch.cat([part.reshape(len(rows), -1) for part in parts], dim=1)

    def _points(self, codes: Tensor) -> Tensor:
        count, output = len(codes), self._decoder(codes.reshape(len(codes), *self._code_shape))
        if not isinstance(output, Tensor):
            raise InputError(
                f"The decoder must return one tensor, with the mean of each row, not {_kind_of(output)}."
            )
        ours, theirs = ([size for size in shape if size > 1] for shape in (self._shape, output.shape[1:]))
        is_alike = ours == theirs or (
            min(len(ours), len(theirs)) == 1 and math.prod(ours) == math.prod(theirs)
        )
        if output.shape[:1] != (count,) or not is_alike:
            raise InputError(
                f"The decoder returns the shape {tuple(output.shape)} for {count} codes, and {count} real "
                f"rows have the shape {(count, *self._shape)}."
            )
        return (output.double().reshape(count, -1) - self._centre) / self._spread

    def _in_batches(self, function: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        """Apply a network to a few rows at a time, never to one, whose batch axis `squeeze` would drop."""
        if len(inputs) == 1:
            return function(inputs.repeat(2, 1))[:1]
        size = max(_VALUES_AT_ONCE // len(self._centre), 2)
        return torch.cat([function(some) for some in inputs.tensor_split(max(len(inputs) // size, 1))])


def output_names(encoder_returns: Any) -> tuple[str, ...] | None:
    """Parse the user's names for the encoder's outputs, such as "mu, logvar"."""
    if encoder_returns is None:
        return None
    if isinstance(encoder_returns, str):
        names = tuple(name.strip() for name in encoder_returns.strip("() ").lower().split(","))
        if _places(names):
            return names
    raise InputError(
        f"The encoder's outputs are named as in {_HOW_TO_SAY}, not {described(encoder_returns)}."
    )


def _places(names: Sequence[Any]) -> tuple[int, int] | None:
    """Return the positions of the mean and of the spread among these names, if there is one of each."""
    means, spreads = ([at for at, name in enumerate(names) if name in known] for known in (_MEANS, _SPREADS))
    return (means[0], spreads[0]) if len(means) == len(spreads) == 1 else None


def _mean_and_deviation(output: Any, said: Sequence[str] | None, count: int) -> tuple[Tensor, Tensor]:
    """Read μ and σ, in double precision and in one shape, from an encoder's output for `count` rows."""
    names, parts = _named_parts(output, said)
    places = _places(names)
    assert places is not None
    mu, spread, to_sigma = parts[places[0]], parts[places[1]], _SPREADS[names[places[1]]]
    if said and not any(_SPREADS.get(name) is to_sigma for name in said):
        raise InputError(
            f"The encoder's output names its own spread {names[places[1]]!r}, which encoder_returns "
            "contradicts; leave encoder_returns out."
        )
    if not (
        isinstance(mu, Tensor) and isinstance(spread, Tensor) and mu.shape[:1] == (count,) and mu.numel()
    ):
        raise InputError(
            "The encoder must return its mean and its spread as tensors, with a mean for each row."
        )
    try:
        return mu.double(), to_sigma(spread.double()).expand(mu.shape)
    except RuntimeError:
        raise InputError(
            f"The encoder returns a mean of the shape {tuple(mu.shape)} and a spread of the shape "
            f"{tuple(spread.shape)}; the theorems need one σ for each μ."
        ) from None


def _named_parts(output: Any, said: Sequence[str] | None) -> tuple[Sequence[Any], Sequence[Any]]:
    """Return the names and the parts of an encoder's output. Nothing is ever guessed from their order."""
    output = output.base_dist if type(output) is Independent else output
    if type(output) is Normal:
        return ("loc", "scale"), (output.loc, output.scale)
    if isinstance(output, Mapping) and _places(list(output)):
        return list(output), list(output.values())
    if not isinstance(output, tuple | list):
        raise InputError(
            "The encoder must return a torch Normal, a pair of tensors, or a dictionary with keys such as "
            f"'mu' and 'logvar', not {_kind_of(output)}."
        )
    if _places(fields := getattr(output, "_fields", ())):
        return fields, output
    if said is None:
        raise InputError(
            f"The encoder's outputs could be read in several ways; name them, as in {_HOW_TO_SAY}."
        )
    if len(said) != len(output):
        raise InputError(f"The encoder returns {len(output)} things, and encoder_returns names {len(said)}.")
    return said, output


def _kind_of(output: Any) -> str:
    return "one tensor" if isinstance(output, Tensor) else f"this {type(output).__name__}"
