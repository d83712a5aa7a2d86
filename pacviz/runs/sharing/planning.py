"""Check a run's *grid*, the λ values at which its bound may be read, and the steps of its planned frames.

The certified bound grows with the number of λ values and of frames, so a run must not understate either. The
rule that chose them in the old file formats 1 and 2 is written out here, and must not change when today's
defaults do.

A *frame* is a run's measurements at one step of training. A *recipe* is a run's settings with every default
filled in.
"""

import math
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from pacviz.models.plan import Plan
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.record import Launch

_ROUND_STEPS = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.4, 8)
_ROUND_LAMS = tuple(float(f"{step}e{decade}") for decade in range(-20, 20) for step in _ROUND_STEPS)
_ROUND_LAMS_A_GRID = 40  # Or one more, if both ends of its four decades are round.
_MOST_FRAMES_A_STAGE = 200
# The middle of the λ grid for each model that formats 1 and 2 knew, from n and the model's settings.
_GRID_CENTRES: dict[str, Callable[[int, dict[str, Any]], float]] = {
    "vae": lambda n, settings: n,
    "wgan": lambda n, settings: math.sqrt(n) / settings["k_critic"],
    "ebgan": lambda n, settings: math.sqrt(n),
}


def planning_differences(launch: Launch, todays: Plan) -> Iterator[str]:
    """Yield a message if the run's stored grid or frame steps differ from those that follow from its recipe.

    They may follow either the old rule or the current one. `todays` is the plan that the current rule gives
    for the recipe.
    """
    plan = launch.plan
    if launch.model in _GRID_CENTRES:
        grid, frames = planned_grid(launch.recipe), planned_frames(launch.recipe)
    else:  # A newer model has only today's rule.
        grid, frames = todays.lam_grid, todays.frame_steps
    if launch.format == 1:  # In format 1 every run had its own grid, made by the rule below.
        is_planned, frames_are_planned = plan.lam_grid == grid, plan.frame_steps == frames
    else:
        is_planned = plan.lam_grid in (grid, todays.lam_grid)
        frames_are_planned = plan.frame_steps in (frames, todays.frame_steps)
    if plan.lam_was_picked and launch.format > 1:
        if not (is_planned or _is_another_runs_grid(plan, todays)):
            yield (
                "plan.lam_grid: the record says that λ was picked from another run's grid of λ values, "
                f"but no run has this grid of {len(plan.lam_grid)} values: pacviz never makes such a grid."
            )
    elif not is_planned:
        yield _difference("plan.lam_grid", plan.lam_grid, grid)
    if not frames_are_planned:
        yield _difference("plan.frame_steps", plan.frame_steps, frames)


def planned_grid(recipe: Recipe) -> tuple[float, ...]:
    """Return the grid of λ values that formats 1 and 2 used.

    It holds the run's own λ, and round values such as 1, 1.25, 1.6 and 2 from c/100 to 100·c. The centre c
    depends on the model; for a VAE it is n.
    """
    lam, centre = recipe.lam, _GRID_CENTRES[recipe.model](recipe.n, dict(recipe.settings))
    in_range = (value for value in _ROUND_LAMS if centre / 100 <= value <= centre * 100)
    return tuple(sorted({lam, *(value for value in in_range if not math.isclose(value, lam))}))


def planned_frames(recipe: Recipe) -> tuple[int, ...]:
    """Return the steps at which formats 1 and 2 stored a frame."""
    values, steps = dict(recipe.settings), [0]
    least, steps_a_frame = {"training": 32, "prior": 36, "posterior": 8}, 100
    if recipe.settings.on_images:
        least = {"training": 20, "prior": 16, "posterior": 3}
        steps_a_frame = {"small": 300, "paper": 1250}.get(values.get("preset", ""), 100)
    if values.get("prior") == "random":
        least["posterior"] += least["prior"]
    for stage in recipe.stages:
        frames = min(max(stage.steps // steps_a_frame, least[stage.name]), _MOST_FRAMES_A_STAGE)
        shares = np.linspace(0, 1, frames + 1)[1:] ** 1.6
        steps += (steps[-1] + np.unique(np.ceil(stage.steps * shares)).astype(int)).tolist()
    return tuple(steps)


def _is_another_runs_grid(plan: Plan, todays: Plan) -> bool:
    """Return whether the plan's grid could be the grid of some other run, from which its λ was picked.

    The other run's settings are not stored, so its grid cannot be recomputed. Only the pattern is checked:
    every grid is a series of consecutive round values (1, 1.25, 1.6, 2, ...), plus at most one other λ.
    """
    held = (any(math.isclose(value, lam) for lam in plan.lam_grid) for value in _ROUND_LAMS)
    stretch = max(sum(group) for _, group in groupby(held))
    is_whole = stretch >= _ROUND_LAMS_A_GRID or set(todays.lam_grid) <= set(plan.lam_grid)
    return is_whole and len(plan.lam_grid) <= stretch + 1


def _difference(name: str, stored: tuple[float, ...], planned: tuple[float, ...]) -> str:
    if len(stored) != len(planned):
        return f"{name}: stored with {len(stored)} values, but the recipe gives {len(planned)}."
    one, other = next(pair for pair in zip(stored, planned, strict=True) if pair[0] != pair[1])
    return f"{name}: stored {one:.11g}, where the recipe gives {other:.11g}."
