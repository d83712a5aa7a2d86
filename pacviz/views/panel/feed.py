"""The JSON that the live panel gets about a run. Each frame is prepared once for all viewers.

A *frame* is a run's measurements at one step of training.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pacviz.bounds import certificate
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.theorem import Theorem
from pacviz.data.page_words import pointing_to_the_data_page
from pacviz.models.family import Family
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import Origin, origin
from pacviz.runs.training.resume import why_not_resumable
from pacviz.views import captions
from pacviz.views.panel import breakdown
from pacviz.views.panel.dimension import dimension_scenes
from pacviz.views.panel.images import ImageScenes, scenes_of
from pacviz.views.panel.scene import Scenes
from pacviz.views.panel.standing import standing

Columns = tuple[int, ...] | None
_BUTTONS = ("train", "reset", "run", "samples")
_VIEWS = ("bound", "bound_lam", "frame", "scene", "retrain", "calculator", "proof", "details", "tour")
FRONT_EXAMPLE = "example-wgan-ring-mixture"  # The run that a visitor sees first.


def hideable(family: Family) -> list[str]:
    """Return the names of the controls that a link's `hide=` can remove from this family's lab."""
    settings = (name for kind in family.models.values() for name in kind.model_fields)
    return ["model", *dict.fromkeys(settings), *_BUTTONS, *_VIEWS]


@dataclass(frozen=True)
class ViewOptions:
    """How a viewer wants a run shown.

    Set `as_best` if the run was picked as the best of a sweep. The bounds are then loosened, so that they
    remain valid despite that selection.
    """

    delta: float
    columns: Columns = None
    as_best: bool = False


@dataclass(frozen=True)
class Snapshot:
    """The data that the panel receives about a run at one moment.

    `about` is the run's current state. `head` is JSON text with everything that is the same in all frames.
    `frames` holds the JSON text of each frame.
    """

    about: dict[str, Any]
    head: str = "null"
    frames: tuple[str, ...] = ()

    def news(self, start: int = 0, with_head: bool = True) -> str:
        """Return the JSON message for a viewer who already has the frames before `start`."""
        head = self.head if with_head else "null"
        return f'{{"about":{to_json(self.about)},"head":{head},"frames":[{",".join(self.frames[start:])}]}}'


def snapshot(
    run: RunFolder,
    options: ViewOptions,
    place_of: Callable[[str], int | None] = lambda _: None,
    earlier: Snapshot | None = None,
    most_frames: int | None = None,
) -> Snapshot:
    """Read the run as it is now, reusing the frames of an `earlier` snapshot.

    If the run has more than `most_frames` frames, keep that many, spread evenly from the first to the last.
    """
    progress, lines = run.progress(), run.frame_lines()
    last = [run.parse_frame(line) for line in lines[-1:]]
    if last and last[0].final and not report.certified_frame(progress, last):
        lines.pop()  # A certificate is shown only once its run has ended well.
    if most_frames and len(lines) > most_frames:
        lines = [lines[round(at)] for at in np.linspace(0, len(lines) - 1, most_frames)]
    about = {
        **progress.model_dump(),
        "active": progress.active,
        "stopping": progress.active and run.stop_requested,
        "resumable": why_not_resumable(run) is None,
        "hasSamples": report.has_samples(run),
        "place": place_of(run.id) if progress.state == "queued" else None,
    }
    with_bounds = progress.state != "failed"
    known = earlier.frames[: len(lines)] if earlier and with_bounds else ()
    source = origin(run)
    frames = (*known, *(_frame(run.path, line, options, with_bounds, source) for line in lines[len(known) :]))
    return Snapshot(about, _head_text(run.path, options.columns, bool(lines)), frames)


@lru_cache(maxsize=64)
def _head_text(path: Path, columns: Columns, has_frames: bool) -> str:
    return to_json(head_of(RunFolder(path), columns, has_frames))


def to_json(document: Any) -> str:
    """Serialise a document as compact JSON."""
    # In ASCII, since one λ would make Python keep the whole text at two bytes a character.
    return json.dumps(document, separators=(",", ":"), allow_nan=False)


@lru_cache(maxsize=32)
def _opened(path: Path, columns: Columns) -> tuple[RunFolder, Scenes | ImageScenes]:
    run = RunFolder(path)
    return run, scenes_of(run, columns)


def shown_theorems(run: RunFolder) -> list[Theorem]:
    """Return the theorems that the panel shows for this run.

    The panel plots a bound over the course of training, so it shows only theorems that can be computed at
    every frame.
    """
    return [theorem for theorem in report.applicable(run)[0] if theorem in run.settings.theorems()]


def head_of(run: RunFolder, columns: Columns, has_frames: bool) -> dict[str, Any]:
    """Return what the panel needs to know of a run that is the same in every frame."""
    plan, met, unmet = run.plan, shown_theorems(run), report.applicable(run)[1]
    return {
        "steps": plan.steps,
        "priorSteps": run.recipe.prior_steps,
        "plannedFrames": len(plan.frame_steps),
        "lams": plan.lam_grid,
        "lamScale": run.settings.lam_scale,
        "launchLam": plan.lam_grid.index(plan.lam),
        "lamWasPicked": plan.lam_was_picked,
        "opensOn": report.headline(run).id,
        "columns": plan.space.columns,
        "bounds": [
            breakdown.describe(t.id, run.settings.lam_scale != 1, plan.outside is not None)
            | {"unmet": unmet.get(t.id)}
            for t in run.settings.theorems()
        ],
        "scenes": [
            *_opened(run.path, columns)[1].figures(_arrays(run, 0) if has_frames else {}),
            *dimension_scenes(plan, met, run.settings),
        ],
        "units": plan.space.units if run.launch.data.sha256 else "",
        "notes": [*map(pointing_to_the_data_page, run.launch.data.notes)],
        "about": captions.of_run(run, delta=None),  # Each viewer chooses a δ.
    }


def _arrays(run: RunFolder, index: int) -> dict[str, Any]:
    """Return the arrays to draw for one frame, as the model's family chooses them."""
    return run.settings.family.arrays_to_draw(run.recipe, run.plan.frame_steps, index, run.arrays)


def last_bounds(run: RunFolder, options: ViewOptions) -> dict[str, Any] | None:
    """Compute the bounds at the one frame that the run certifies, or return None if there is no such frame.

    The other frames are skipped, so this is quick enough to call whenever the δ slider moves.
    """
    if (frame := report.certified_frame(run.progress(), run.frames(-1))) is None:
        return None
    return _bounds(run, report.evidence(run, frame, options.as_best), options.delta)


def _bounds(run: RunFolder, evidence: Evidence, delta: float) -> dict[str, Any]:
    return {
        "bounds": {t.id: breakdown.over_grid(t, evidence, delta) for t in shown_theorems(run)},
        "standing": standing(
            evidence, delta, run.recipe, run.plan.space.dimension, is_trained=evidence.final
        ),
    }


@lru_cache(maxsize=256)
def _frame(path: Path, line: bytes, options: ViewOptions, with_bounds: bool, source: Origin | None) -> str:
    """Return one frame as JSON. `line` is the frame as it is stored in the run's folder.

    The body does not use `source`, which records where an imported run came from. Verifying the run changes
    `source` and can change the status of its bounds, so the argument keeps the cache from returning an
    outdated result.
    """
    run, scenes = _opened(path, options.columns)
    frame = run.parse_frame(line)
    evidence = report.evidence(run, frame, options.as_best)
    theorems = shown_theorems(run) if with_bounds else []
    return to_json(
        {
            "step": frame.step,
            "final": frame.final,
            "picked": evidence.candidates > 1,
            "stage": run.recipe.stage_at(frame.step),
            "scene": scenes.patches(_arrays(run, frame.index)),
            **(_bounds(run, evidence, options.delta) if with_bounds else {"bounds": {}}),
            "assumptions": {
                t.id: [
                    asdict(a) | {"text": pointing_to_the_data_page(a.text)}
                    for a in certificate.assumptions(t, evidence)
                ]
                for t in theorems
                if frame.index == 0
            },
        }
    )
