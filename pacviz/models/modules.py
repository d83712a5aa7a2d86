"""Wrap a stored model's networks as torch modules that take and give points in the data's own units."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from pacviz.data.domain import Ball, Box, Pixels
from pacviz.data.splits import Space
from pacviz.models.nn.ordinary import Constants, named


def with_input_in_own_units(space: Space, network: nn.Module, output: nn.Module | None = None) -> nn.Module:
    """Wrap a network so that its input is first scaled and projected onto the domain, as in training."""
    return named(
        units=_scaling(space, to_scaled_units), domain=_projection(space), network=network, output=output
    )


def with_output_in_own_units(space: Space, latent: int, network: nn.Module) -> nn.Module:
    """Wrap a network of `latent` inputs so that its output is projected onto the domain, then unscaled."""
    module = named(network=network, domain=_projection(space), units=_scaling(space, to_own_units))
    module.latent = latent  # type: ignore[assignment]
    module.run_space = space  # type: ignore[assignment]  # `certify_vae` measures in the same one.
    return module


def _scaling(space: Space, function: Callable[..., Tensor]) -> nn.Module | None:
    return Constants(function, space.scaling.centre, space.scaling.spread) if space.scaling else None


def _projection(space: Space) -> nn.Module | None:
    match space.domain:
        case Box(low=low, high=high):
            return Constants(onto_box, low, high)
        case Ball(radius=radius):
            return Constants(onto_ball, radius)
        case Pixels():
            return Constants(onto_box, 0, 1)
    return None


def to_scaled_units(x: Tensor, centre: Tensor, spread: Tensor) -> Tensor:
    return (x - centre) / spread


def to_own_units(x: Tensor, centre: Tensor, spread: Tensor) -> Tensor:
    return centre + spread * x


def onto_box(x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return x.clamp(low, high)


def onto_ball(x: Tensor, radius: Tensor) -> Tensor:
    return x * radius / torch.maximum(x.norm(dim=-1, keepdim=True), radius)
