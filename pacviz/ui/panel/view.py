"""Read from a link which bound, λ, frame and picture the panel shows.

A frame is the set of measurements that a run stores at one step of training.
"""

import math
from collections.abc import Callable, Mapping

from pacviz.bounds.catalogue import find_theorem
from pacviz.bounds.lam import resolve_lam
from pacviz.data.splits import Space
from pacviz.runs.disk.folder import RunFolder
from pacviz.ui.widgets.address import ignored_in_link
from pacviz.util.errors import InputError
from pacviz.views.panel.feed import Columns, head_of, shown_theorems


def read_columns(space: Space, text: str) -> Columns:
    """Read the positions of two columns from text such as "0,1". Return None if they are not valid."""
    known = {str(index): index for index in range(len(space.columns))}
    asked = text.split(",")
    return tuple(known[part] for part in asked) if len(asked) == 2 and set(asked) <= known.keys() else None


def _read_bound(run: RunFolder, text: str) -> str:
    return find_theorem(text, shown_theorems(run)).id


def _read_bound_lam(run: RunFolder, text: str) -> str:
    wanted, grid = resolve_lam(text, run.plan.n), run.plan.lam_grid
    nearest = min(grid, key=lambda lam: abs(lam - wanted))
    if not math.isclose(nearest, wanted, rel_tol=1e-4):
        raise InputError(f"λ = {text} is not on this run's grid of λ values; the nearest is {nearest:g}.")
    return repr(nearest)


def _read_frame(run: RunFolder, text: str) -> str:
    if text not in map(str, range(count := len(run.plan.frame_steps))):
        raise InputError(
            "The parameter 'frame', the position on the training timeline, must be a whole number "
            f"from 0 to {count - 1}, not {text!r}."
        )
    return text


def _read_scene(run: RunFolder, text: str) -> str:
    if run.frames(0, 1):  # A run's pictures are known only once it has a frame.
        names = [scene["name"] for scene in head_of(run, None, has_frames=True)["scenes"]]
        if text not in names:
            raise InputError(f"There is no scene {text!r} here; choose from {', '.join(names)}.")
    return text


def _read_axes(run: RunFolder, text: str) -> str:
    if read_columns(run.plan.space, text) is None:
        raise InputError(f"The parameter 'axes' must be two column positions, such as 0,1, not {text!r}.")
    return text


def _read_best(run: RunFolder, text: str) -> str:
    if text != "true" or run.launch.sweep is None:
        raise InputError(
            "The parameter 'best' can only be 'true', and applies only to a run of a sweep; "
            "remove it from the link."
        )
    return text


def _read_details(_: RunFolder, text: str) -> str:
    if text not in ("true", "false"):
        raise InputError(f"The parameter 'details' must be 'true' or 'false', not {text!r}.")
    return text


VIEW_KEYS: dict[str, Callable[[RunFolder, str], str]] = {
    "bound": _read_bound,
    "bound_lam": _read_bound_lam,
    "frame": _read_frame,
    "scene": _read_scene,
    "axes": _read_axes,
    "best": _read_best,
    "details": _read_details,
}


def read_view(run: RunFolder, link: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return the link's valid values for the keys in `VIEW_KEYS`, and a message for each invalid value."""
    view: dict[str, str] = {}
    faults = []
    for name, read in VIEW_KEYS.items():
        try:
            if link.get(name):
                view[name] = read(run, str(link[name]))
        except InputError as error:
            faults.append(ignored_in_link(error))
    return view, faults
