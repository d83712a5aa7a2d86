"""Stored runs, as lessons and proofs read them.

A *frame* is a run's measurements at one step of training. A *scene* is one of the pictures that a lab
offers. *Evidence* is the measurements and facts from which a model's bounds are computed. A bound's
*status* says whether it is certified, only an estimate, or invalid.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.bounds import certificate
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.result import Result, round_up, standing
from pacviz.calculator.case import Case
from pacviz.course.blocks import Link
from pacviz.course.lesson import Control
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame
from pacviz.runs.home.labels import run_title
from pacviz.runs.home.listing import example_path
from pacviz.util.arrays import Floats
from pacviz.util.text import Json, quoted
from pacviz.views.panel.clouds import PRICES
from pacviz.views.panel.images import ImageScenes
from pacviz.views.panel.scene import Scenes, filled_in

_DOTS = 400

# The VAEs of `two-gaussians`, by their training λ over n.
_VAE_BY_LAM = {0.25: "-lam-0.25n", 1: "", 10: "-lam-10n", 100: "-lam-100n"}
TRAINING_LAM = Control("trained", "λ in training", {0.25: "n/4", 1: "n", 10: "10n", 100: "100n"}, 1)


def _without_column_names(evidence: Evidence, run: RunFolder) -> Evidence:
    """Remove a user's column names from the evidence's texts.

    A proof renders those texts without escaping them, so a column name could otherwise inject HTML or
    Markdown.
    """
    scope = evidence.scope.replace(quoted(run.plan.space.columns), "that the run trained on")
    if evidence.doubt and (cause := report.why_data_gives_estimates(run)):
        vaguer = "its table shows a sign that a premise fails, which the lab names"
        evidence = replace(evidence, doubt=evidence.doubt.replace(cause, vaguer))
    return replace(evidence, scope=scope)


class ShownRun:
    """One frame of a stored run, as a lesson or a proof shows it: by default the last frame, at the run's δ.

    Set `as_best` if the run was picked as the best of a sweep. The bounds are then loosened, so that they
    remain valid despite that selection.
    """

    def __init__(
        self, run: RunFolder, frame: Frame | None = None, delta: float | None = None, as_best: bool = False
    ) -> None:
        self.run, self.plan, self.delta = run, run.plan, delta or run.settings.delta
        self.frame, self.as_best = frame or report.last_certified(run), as_best
        self.evidence = report.evidence(run, self.frame, as_best)
        if run.settings.dataset is None:
            self.evidence = _without_column_names(self.evidence, run)
        self.measured = self.evidence.measured
        self.arrays = run.arrays(self.frame.index)
        self.fit_rows = run.shown_data()
        self.data = self.fit_rows[:_DOTS].astype(np.float64)

    @property
    def caption(self) -> str:
        """The run's title, δ and step. It may contain a user's text, so escape it before rendering."""
        return f"{run_title(self.run)} · δ = {self.delta:g} · step {self.frame.step:,}"

    def bound(self, bound_id: str, lam: float | None = None) -> Result:
        """Compute one of the frame's bounds, by default at the λ that the run trained with."""
        return certificate.result(THEOREMS[bound_id], self.evidence, lam or self.plan.lam, self.delta)

    def curve(self, bound_id: str, lams: Sequence[float]) -> certificate.Curve:
        """Compute one of the frame's bounds at each of these values of λ."""
        return certificate.curve(THEOREMS[bound_id], self.evidence, np.array(lams), self.delta)

    def case(self, bound_id: str) -> Case:
        """Return one bound's theorem with the run's measurements as its inputs, for the calculator.

        The calculator only evaluates the formula, so its result is not a certificate.
        """
        inputs = self.curve(bound_id, [self.plan.lam]).inputs
        return Case(THEOREMS[bound_id], {name: np.ravel(value)[0].item() for name, value in inputs.items()})

    def link(self, bound_id: str, scene: str, lam: float | None = None) -> Link:
        """Return a link that opens this frame in its lab, on this bound and scene."""
        family = self.run.settings.family
        view = {"bound_lam": lam or self.plan.lam, "frame": self.frame.index}
        query = self._query(bound_id) | view | {"scene": scene}
        return Link(f"Open this in the {family.label} lab", family.name, query)

    def proof_link(self, label: str, bound_id: str, lam: float | None = None) -> Link:
        """Return a link to the proof of this bound, with this frame's numbers."""
        query = self._query(bound_id) | ({"bound_lam": lam} if lam and lam != self.plan.lam else {})
        return Link(label, "proof", query | ({} if self.frame.final else {"frame": self.frame.index}))

    def play_link(self, symbols: str, bound_id: str, scene: str, *played: str) -> Link:
        """Return a link to the lab page, where the model goes on training from this run's weights.

        The page shows only the sliders named in `played`. `symbols` names those sliders in the link's label,
        as in "Play λ on a live VAE".
        """
        settings = self.run.settings
        others = (name for name in type(settings).model_fields if name not in played)
        hidden = ",".join(["model", *others])
        query = {"from": self.run.id, "bound": bound_id, "scene": scene, "hide": hidden}
        live = f"Play {symbols} on a live {settings.family.label}"
        return Link(live, settings.family.name, query, f"Play {symbols} among stored runs")

    def _query(self, bound_id: str) -> dict[str, Any]:
        delta = {} if self.delta == self.run.settings.delta else {"delta": self.delta}
        return {"run": self.run.id, "bound": bound_id, **delta, **({"best": "true"} if self.as_best else {})}

    @cached_property
    def scenes(self) -> dict[str, Json]:
        return self.scenes_with()

    def placed(self, points: Floats) -> Floats:
        """Return the coordinates at which the lab's pictures draw these points."""
        return Scenes(self.plan, self.data).placed(points)

    def scenes_with(self, **changed: NDArray[Any]) -> dict[str, Json]:
        """Return this frame's scenes by name. A keyword argument replaces the stored array of the same name.

        The scenes have few enough points to be drawn without WebGL.
        """
        arrays = self.arrays | {"generated": self.arrays["generated"][:_DOTS]} | changed
        scenes = ImageScenes(self.fit_rows) if self.plan.space.is_image else Scenes(self.plan, self.data)
        stills = filled_in(scenes.figures(arrays), scenes.patches(arrays))
        return {name: scene | {"data": [*map(_as_svg, scene["data"])]} for name, scene in stills.items()}


def _as_svg(trace: Json) -> Json:
    if trace["name"] == PRICES:  # An empty line lifts each number clear of the points.
        return trace | {"text": [f"{text}<br> " for text in trace["text"]], "zorder": 2}
    if trace["type"] != "scattergl":
        return trace
    cross, dot = {"symbol": "x", "size": 5}, {"color": "ink", "size": 3, "opacity": 0.6}
    marks = {"generated": cross, "reconstructed": cross, "data": dot}
    marker = trace["marker"] | marks.get(trace["name"], {})
    # A good generator would hide the data.
    return trace | {"type": "scatter", "marker": marker, "zorder": int(trace["name"] == "data")}


@cache
def example(name: str, as_best: bool = False) -> ShownRun:
    """Return the shipped run `example-<name>`. Shipped runs never change, so each is read once."""
    return ShownRun(RunFolder(example_path(f"example-{name}")), as_best=as_best)


def vae_trained_at(lam_over_n: float) -> ShownRun:
    """Return the shipped VAE on `two-gaussians` that trained with this ratio λ/n."""
    return example(f"vae-two-gaussians{_VAE_BY_LAM[lam_over_n]}")


def stated(result: Result) -> dict[str, str]:
    """Return {label: total} for a lesson to show. The label always gives the bound's status."""
    return {f"Bound ({standing(result)})": round_up(result.total)}
