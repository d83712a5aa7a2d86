"""The routes that serve a run's samples and figures. Anyone who knows a run's id may download them."""

import io
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from pacviz.bounds.catalogue import find_theorem
from pacviz.bounds.lam import resolve_lam
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame
from pacviz.runs.home.output_log import OutputLog
from pacviz.runs.home.store import Store
from pacviz.ui.server.visitor import COOKIE, store_of
from pacviz.ui.server.workers import run_command
from pacviz.util.errors import DivergedError, InputError
from pacviz.util.image_sheets import tiled_png
from pacviz.util.locations import default_home
from pacviz.util.tables import write_csv
from pacviz.views.run import RunBound, plot

NO_SAMPLES = "You can download samples once the run has a certificate."
OF_A_FRAME = (
    "The samples that are drawn at this step, as the run stored them. "
    "Only the final model can give more: go to the last step."
)


class SampleFile(NamedTuple):
    """The size and format of the file of samples that a run offers for download."""

    run_id: str
    size: int
    noun: str
    suffix: str
    mime: str

    @property
    def name(self) -> str:
        return f"{self.run_id}-samples.{self.suffix}"

    @property
    def about(self) -> str:
        """The tooltip of the download button."""
        kind = self.suffix.upper()
        return f"{self.size:,} {self.noun} from the final model, as {kind}."


def sample_file(run: RunFolder) -> SampleFile:
    """Describe a run's download: 400 images as PNG, or 5,000 points as CSV."""
    if run.plan.space.is_image:
        return SampleFile(run.id, 400, "images", "png", "image/png")
    return SampleFile(run.id, 5000, "points", "csv", "text/csv")


@lru_cache(maxsize=8)
def draw_samples(file: SampleFile, stamp: tuple[int, int]) -> bytes:
    """Return the file's content, which another process takes a few seconds to make.

    `stamp` changes when the run does. It is part of the cache's key, because a resumed run ends with another
    model.
    """
    with TemporaryDirectory(prefix="pacviz-") as scratch:
        out = Path(scratch, file.name)
        run_command("sample", file.run_id, "-n", str(file.size), "--out", str(out))
        OutputLog(default_home()).forget(out)  # Otherwise each download would stay in the log.
        return out.read_bytes()


def stored_samples(run: RunFolder, frame: Frame) -> bytes:
    """Return a file of the samples that a frame keeps for its picture, in the data's own units.

    A run stores only its final weights, so no new samples can be drawn from an earlier frame.
    """
    generated, space = run.arrays(frame.index)["generated"], run.plan.space
    if space.is_image:
        return tiled_png(generated)
    points = space.to_own_units(space.domain.project(generated.astype(float)))
    write_csv(text := io.StringIO(), space.columns, points.tolist())
    return text.getvalue().encode("utf-8" if "".join(space.columns).isascii() else "utf-8-sig")


def send_samples(request: Request) -> Response:
    """Answer a request for samples from a run's final model, or for those of the earlier `frame`."""
    try:
        frame = report.last_certified(run := Store().open(request.path_params["run"]))
        if "frame" in request.query_params:
            frame = _frames_up_to(run, request.query_params["frame"])[-1]
        file = sample_file(run)
        content = draw_samples(file, run.stamp()) if frame.final else stored_samples(run, frame)
    except InputError as error:
        return PlainTextResponse(str(error), status_code=404)
    return Response(content, media_type=file.mime, headers={"Cache-Control": "no-store"})


def send_figure(request: Request) -> Response:
    """Answer a request for the figure that a lab's button saves, which is the figure of `Run.plot`."""
    asked = request.query_params
    try:
        store = store_of(request.cookies.get(COOKIE, ""))
        run = store.open(request.path_params["run"])
        frames = _frames_up_to(run, asked.get("frame", ""))
        theorem = find_theorem(asked.get("bound", ""), run.settings.final_theorems())
        lam = resolve_lam(asked.get("lam", ""), run.plan.n)
        delta = make_settings(run.launch.model, {"delta": asked.get("delta")}).delta
        shown = RunBound(run, theorem, frames, lam, delta, asked.get("best") == "true", store.name(run))
        return JSONResponse(plot(shown, asked.get("kind", "")), headers={"Cache-Control": "no-store"})
    except (InputError, DivergedError) as error:
        return PlainTextResponse(str(error), status_code=404)


def _frames_up_to(run: RunFolder, index: str) -> list[Frame]:
    frames = report.frames_with_bounds(run)
    if index not in map(str, range(len(frames))):
        raise InputError(
            f"Run {run.id} was not measured at the point of training that this link names; reload the lab."
        )
    return frames[: int(index) + 1]
