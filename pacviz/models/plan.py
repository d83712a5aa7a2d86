"""A plan is what a run fixes at launch: above all its grid Λ of λ, and the steps of its T frames.

A user may later pick any of these |Λ| values and T frames, and the certified bound includes a penalty for
that choice. The penalty is valid only if they were fixed before anything was measured.

A *frame* is a run's measurements at one step of training. A *recipe* is a run's settings with every
default filled in.
"""

import numpy as np
from pydantic import BaseModel, Field

from pacviz.bounds.lam import lam_grid
from pacviz.data.plane import Plane
from pacviz.data.splits import Space, Splits
from pacviz.models.recipe import Recipe

_MOST_FRAMES_A_STAGE = 200


class Plan(BaseModel, frozen=True):
    """The sizes, the grid of λ and the frames that a run fixed before it measured anything."""

    n: int
    clipped_share: float
    outside: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # The term for clipped rows.
    space: Space
    plane: Plane
    lam: float = Field(gt=0, allow_inf_nan=False)
    lam_grid: tuple[float, ...]
    frame_steps: tuple[int, ...] = Field(min_length=1)
    lam_was_picked: bool  # Whether λ was picked after seeing another run's bounds over the same grid.

    @property
    def picked_from(self) -> tuple[float, ...]:
        """The grid from which λ was picked after seeing results; empty if λ was fixed beforehand."""
        return self.lam_grid if self.lam_was_picked else ()

    @property
    def candidates(self) -> int:
        """R, the number of values of λ among which this run was picked; 1 if it was not picked."""
        return len(self.picked_from) or 1

    @property
    def steps(self) -> int:
        return self.frame_steps[-1]


def frame_steps(recipe: Recipe) -> tuple[int, ...]:
    """Return the training steps at which a run of this recipe stores a frame."""
    settings, steps = recipe.settings, [0]
    for stage in recipe.stages:
        # A run stops only at a frame, so a long stage gets more of them.
        least = settings.least_frames()[stage.name]
        frames = int(np.clip(stage.steps // settings.steps_a_frame, least, _MOST_FRAMES_A_STAGE))
        # Frames crowd the start of a stage, where the picture changes fastest.
        share = np.linspace(0, 1, frames + 1)[1:] ** 1.6
        steps += (steps[-1] + np.unique(np.ceil(stage.steps * share)).astype(int)).tolist()
    return tuple(steps)


def make_plan(recipe: Recipe, splits: Splits, picked_from: tuple[float, ...] = ()) -> Plan:
    """Plan a run. `picked_from` is another run's grid, if λ was picked after seeing that run's bounds."""
    return Plan(
        n=len(splits.certificate),
        clipped_share=splits.clipped_share,
        outside=splits.outside,
        space=splits.space,
        plane=splits.plane,
        lam=recipe.lam,
        lam_grid=picked_from or lam_grid(recipe.lam, *recipe.settings.lam_range(recipe.n)),
        frame_steps=frame_steps(recipe),
        lam_was_picked=bool(picked_from),
    )
