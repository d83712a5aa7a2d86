"""What a link says about the panel: which bound, λ, frame and picture are on show."""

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
    """The two columns to draw, if two are named by their positions."""
    known = {str(index): index for index in range(len(space.columns))}
    asked = text.split(",")
    return tuple(known[part] for part in asked) if len(asked) == 2 and set(asked) <= known.keys() else None


def _bound(run: RunFolder, text: str) -> str:
    return find_theorem(text, shown_theorems(run)).id


def _bound_lam(run: RunFolder, text: str) -> str:
    wanted, grid = resolve_lam(text, run.plan.n), run.plan.lam_grid
    nearest = min(grid, key=lambda lam: abs(lam - wanted))
    if not math.isclose(nearest, wanted, rel_tol=1e-4):
        raise InputError(f"λ = {text} is not on this run's grid; the nearest is {nearest:g}.")
    return repr(nearest)


def _frame(run: RunFolder, text: str) -> str:
    if text not in map(str, range(count := len(run.plan.frame_steps))):
        raise InputError(f"frame must be a whole number from 0 to {count - 1}, not {text!r}.")
    return text


def _scene(run: RunFolder, text: str) -> str:
    if run.frames(0, 1):  # Its pictures are not known before its first frame.
        names = [scene["name"] for scene in head_of(run, None, has_frames=True)["scenes"]]
        if text not in names:
            raise InputError(f"There is no scene {text!r} here; choose from {', '.join(names)}.")
    return text


def _axes(run: RunFolder, text: str) -> str:
    if read_columns(run.plan.space, text) is None:
        raise InputError(f"axes must be the positions of two columns, such as 0,1, not {text!r}.")
    return text


def _best(run: RunFolder, text: str) -> str:
    if text != "true" or run.launch.sweep is None:
        raise InputError("best=true is for a run that was picked in its sweep.")
    return text


VIEW_KEYS: dict[str, Callable[[RunFolder, str], str]] = {
    "bound": _bound,
    "bound_lam": _bound_lam,
    "frame": _frame,
    "scene": _scene,
    "axes": _axes,
    "best": _best,
}


def read_view(run: RunFolder, link: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The link's good values under `VIEW_KEYS`, and a message for each bad one."""
    view: dict[str, str] = {}
    faults = []
    for name, read in VIEW_KEYS.items():
        try:
            view |= {name: read(run, str(link[name]))} if link.get(name) else {}
        except InputError as error:
            faults.append(ignored_in_link(error))
    return view, faults
