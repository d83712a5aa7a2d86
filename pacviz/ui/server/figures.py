"""The figure that a lab's button saves: that of `Run.plot`. Whoever knows a run's id may have it."""

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from pacviz.bounds.catalogue import find_theorem
from pacviz.bounds.lam import resolve_lam
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.home.store import Store
from pacviz.util.errors import DivergedError, InputError
from pacviz.views.run import RunBound, plot


def send_figure(request: Request) -> Response:
    asked = request.query_params
    try:
        run = Store().open(request.path_params["run"])
        frames = report.frames_with_bounds(run)
        known = {str(frame.index): frame for frame in frames}
        if (frame := known.get(asked.get("frame", ""))) is None:
            raise InputError(f"Run {run.id} has no such frame.")
        theorem = find_theorem(asked.get("bound", ""), run.settings.final_theorems())
        lam = resolve_lam(asked.get("lam", ""), run.plan.n)
        delta = make_settings(run.launch.model, {"delta": asked.get("delta")}).delta
        shown = RunBound(run, theorem, frames[: frame.index + 1], lam, delta, asked.get("best") == "true")
        return JSONResponse(plot(shown, asked.get("kind", "")), headers={"Cache-Control": "no-store"})
    except (InputError, DivergedError) as error:
        return PlainTextResponse(str(error), status_code=404)
