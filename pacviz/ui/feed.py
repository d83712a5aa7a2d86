"""What the live panel is told about a run. Each frame is prepared once, for all who watch it."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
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
from pacviz.runs.record import Frame

Columns = tuple[int, ...] | None
_preparing = threading.Lock()


@dataclass(frozen=True)
class Wish:
    """How a viewer wants a run shown. `as_best` pays for picking it among its sweep's runs."""

    delta: float
    columns: Columns = None
    as_best: bool = False


class Feed:
    """One viewer's place in a run."""

    def __init__(self, run: RunFolder, wish: Wish, start: int = 0) -> None:
        self.run, self.wish, self.sent = run, wish, start
        self.about: dict[str, Any] = {"active": True}

    def news(self, place_of: Callable[[str], int | None] = lambda run_id: None) -> str | None:
        """JSON, if anything has changed: the state, new frames and, up to the first, all that is fixed."""
        run, wish = self.run, self.wish
        progress, frames = run.progress(), run.frames(self.sent)
        if frames and frames[-1].final and not report.certified_frame(progress, frames):
            frames.pop()  # A certificate is shown only once its run has ended well.
        about = {
            **progress.model_dump(),
            "active": progress.active,
            "stopping": progress.active and run.stop_requested,
            "place": place_of(run.id) if progress.state == "queued" else None,
        }
        if about == self.about and not frames:
            return None
        head = None if self.sent else head_of(run, wish.columns, has_frames=bool(frames))
        prepared = []
        for frame in frames:
            with _preparing:  # Or a class would prepare a new frame thirty times at once.
                prepared.append(_frame(run.path, frame.model_dump_json(), wish, progress.state != "failed"))
        self.about, self.sent = about, self.sent + len(frames)
        return f'{{"about":{_json(about | {"head": head})},"frames":[{",".join(prepared)}]}}'


def _json(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


@lru_cache(maxsize=32)
def _opened(path: Path, columns: Columns) -> tuple[RunFolder, Scenes]:
    run = RunFolder(path)
    return run, Scenes(run.plan, run.shown_data(), columns)


def head_of(run: RunFolder, columns: Columns, has_frames: bool) -> dict[str, Any]:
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
        "units": plan.space.units if run.launch.data.sha256 else "",
        "notes": run.launch.data.notes,
    }


@lru_cache(maxsize=1024)
def _frame(path: Path, line: str, wish: Wish, with_bounds: bool) -> str:
    run, scenes = _opened(path, wish.columns)
    frame = Frame.model_validate_json(line)
    evidence = report.evidence(run, frame, wish.as_best)
    theorems = report.applicable(run)[0] if with_bounds else []
    return _json(
        {
            "step": frame.step,
            "stage": run.plan.stage_at(frame.step),
            "scene": scenes.patches(run.arrays(frame.index)),
            "bounds": {t.id: breakdown.over_grid(t, evidence, wish.delta) for t in theorems},
            "assumptions": {
                t.id: [asdict(a) for a in certificate.assumptions(t, evidence)]
                for t in theorems
                if frame.index == 0
            },
        }
    )
