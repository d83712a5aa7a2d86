"""What the live panel is told about a run. Each frame is prepared once, for all who watch it."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from pacviz.bounds import certificate
from pacviz.bounds.catalogue import theorems_for
from pacviz.figures import breakdown
from pacviz.figures.dimension import dimension_scenes
from pacviz.figures.scene import Scenes
from pacviz.runs import report
from pacviz.runs.folder import RunFolder

Columns = tuple[int, ...] | None


def news(run: RunFolder, start: int, delta: float, columns: Columns = None) -> str:
    """JSON: the state, the frames from `start` on and, with the first frame, all that never changes."""
    progress, frames = run.progress(), run.frames(start)
    if frames and frames[-1].final and not report.certified_frame(progress, frames):
        frames.pop()  # A certificate is shown only once its run has ended well.
    failed = progress.state == "failed"
    about = {
        **progress.model_dump(),
        "active": progress.active,
        "stopping": progress.active and run.stop_requested,
        "head": _head(run, columns, has_frames=bool(frames)) if start == 0 else None,
    }
    prepared = ",".join(_frame(run.path, frame.index, None if failed else delta, columns) for frame in frames)
    return f'{{"about":{_json(about)},"frames":[{prepared}]}}'


def _json(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


@lru_cache(maxsize=32)
def _opened(path: Path, columns: Columns) -> tuple[RunFolder, Scenes]:
    run = RunFolder(path)
    return run, Scenes(run.plan, run.shown_data(), columns)


def _head(run: RunFolder, columns: Columns, has_frames: bool) -> dict[str, Any]:
    plan, (met, unmet) = run.plan, report.applicable(run)
    return {
        "steps": plan.steps,
        "testRows": plan.test_size,
        "priorSteps": plan.stage_steps.get("prior", 0),
        "plannedFrames": len(plan.frame_steps),
        "lams": plan.lam_grid,
        "lamScale": run.settings.lam_scale,
        "launchLam": plan.lam_grid.index(plan.lam),
        "opensOn": met[0].id,
        "columns": plan.space.columns,
        "bounds": [
            breakdown.describe(t) | {"unmet": unmet.get(t.id)} for t in theorems_for(run.launch.model)
        ],
        "scenes": [
            *_opened(run.path, columns)[1].figures(run.arrays(0) if has_frames else {}),
            *dimension_scenes(plan, met, run.settings),
        ],
        "units": "standardised units" if plan.space.scaling else "",
        "notes": run.launch.data.notes,
    }


@lru_cache(maxsize=1024)
def _frame(path: Path, index: int, delta: float | None, columns: Columns) -> str:
    """With no δ, the frame has its pictures and no bound."""
    run, scenes = _opened(path, columns)
    frame = run.frames(index, index + 1)[0]
    evidence, theorems = report.evidence(run, frame), report.applicable(run)[0] if delta else []
    return _json(
        {
            "step": frame.step,
            "stage": run.plan.stage_at(frame.step),
            "scene": scenes.patches(run.arrays(index)),
            "bounds": {t.id: breakdown.over_grid(t, evidence, delta) for t in theorems if delta},
            "assumptions": {
                t.id: [asdict(a) for a in certificate.assumptions(t, evidence)]
                for t in theorems
                if index == 0
            },
        }
    )
