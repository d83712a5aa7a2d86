"""What a run fixes at launch. The certificate pays for |Λ| and T, so no measurement may change them."""

import numpy as np
from pydantic import BaseModel, Field

from pacviz.bounds.lam import lam_grid
from pacviz.data.plane import Plane
from pacviz.data.splits import Space, Splits
from pacviz.models.recipe import Recipe

_MOST_FRAMES_A_STAGE = 200


class Plan(BaseModel, frozen=True):
    n: int
    clipped_share: float
    outside: float | None = Field(default=None, ge=0, allow_inf_nan=False)  # Of a table, from format 3 on.
    space: Space
    plane: Plane
    lam: float = Field(gt=0, allow_inf_nan=False)
    lam_grid: tuple[float, ...]
    frame_steps: tuple[int, ...] = Field(min_length=1)
    lam_was_picked: bool  # By looking at another run's bound over the same grid.

    @property
    def picked_from(self) -> tuple[float, ...]:
        """The values among which λ was picked by looking, if it was."""
        return self.lam_grid if self.lam_was_picked else ()

    @property
    def candidates(self) -> int:
        """R: this run was picked by looking, among so many that were fixed beforehand."""
        return len(self.picked_from) or 1

    @property
    def steps(self) -> int:
        return self.frame_steps[-1]


def frame_steps(recipe: Recipe) -> tuple[int, ...]:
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
