"""The figures of one bound of one run, for `Run.plot` and for the labs' save buttons.

A *frame* is a run's measurements at one step of training.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pacviz.bounds import certificate
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.result import Result
from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import Theorem
from pacviz.bounds.wording import each_alone
from pacviz.distances.catalogue import intervals
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame
from pacviz.util.errors import InputError
from pacviz.util.text import Json
from pacviz.views import captions
from pacviz.views.elements import GREY, axis, line, mark_of, marks, over_steps
from pacviz.views.lam_curve import LamCurve, lam_figure
from pacviz.views.panel.images import samples_figure
from pacviz.views.panel.scene import Scenes
from pacviz.views.paper import captioned, on_paper
from pacviz.views.run_text import why_uncertified
from pacviz.views.term_bars import one_bound, side_by_side


@dataclass(frozen=True)
class RunBound:
    """One bound of a run at a given λ and δ, evaluated at the last of `frames`.

    Set `as_best` if the run was picked as the best of a sweep. The bound is then loosened, so that it remains
    valid despite that selection. `name` is the name that the run's owner gave it, for captions.
    """

    run: RunFolder
    theorem: Theorem
    frames: list[Frame]
    lam: float
    delta: float
    as_best: bool = False
    name: str | None = None

    @cached_property
    def evidence(self) -> Evidence:
        """The measurements and assumptions of the last frame."""
        return report.evidence(self.run, self.frames[-1], self.as_best)

    @cached_property
    def result(self) -> Result:
        """The bound at the last frame."""
        return certificate.result(self.theorem, self.evidence, self.lam, self.delta)

    @cached_property
    def history(self) -> dict[int, Result]:
        """The bound by training step, at each frame that has the measurements that the theorem needs."""
        known = {frame.step: report.evidence(self.run, frame, self.as_best) for frame in self.frames}
        return {
            step: certificate.result(self.theorem, evidence, self.lam, self.delta)
            for step, evidence in known.items()
            if not self.theorem.unmet(evidence.measured)
        }

    @property
    def estimates(self) -> list[float]:
        """The bound's total at each step of `history`, without the term called "allowance".

        A certified bound adds that term so that it stays valid when λ and the training step are chosen after
        seeing the results.
        """
        return [max(sum(r.terms.values()) - r.terms.get("allowance", 0), 0) for r in self.history.values()]

    @property
    def caption(self) -> list[str]:
        """Two paragraphs for a saved figure: one on the run, and one on the bound."""
        about = captions.of_run(self.run, self.frames[-1].step, self.name, delta=self.delta)
        return [about, captions.of_result(self.run, self.result)]

    def lam_curve(self, name: str, colour: str, dash: str = "solid") -> LamCurve:
        """Return the curve of the bound over the run's grid of λ values.

        The λ used in training is drawn as a separate marker, below the curve. The failure probability δ is
        divided among the values of λ, and the training λ gets a larger share, which makes its bound tighter.
        """
        plan, grid = self.run.plan, np.array(self.run.plan.lam_grid)
        curve, others = certificate.curve(self.theorem, self.evidence, grid, self.delta), grid != plan.lam
        places = {"training λ": plan.lam_grid.index(plan.lam), "best λ": curve.best}
        marked = {mark: (grid[at], curve.total[at]) for mark, at in places.items() if at is not None}
        if self.lam != plan.lam:
            marked["λ shown"] = self.lam, self.result.total
        terms = {term: values[others].tolist() for term, values in curve.terms.items()}
        return LamCurve(
            name, grid[others].tolist(), curve.total[others].tolist(), terms, marked, colour, dash
        )


def plot(bound: RunBound, kind: str) -> Json:
    """Return a figure styled for saving to a file.

    `kind` is a key of `KINDS`, or the name of a term to plot against the training step.
    """
    if kind in bound.result.terms:
        return on_paper(_history(bound, only=kind))
    if kind not in KINDS:
        raise InputError(
            f"There is no plot {kind!r}; choose from {', '.join([*KINDS, *bound.result.terms])}."
        )
    return on_paper(KINDS[kind](bound))


def samples(run: RunFolder, frame: Frame, most: int | None = None) -> Json:
    """Plot a frame's samples over the data, with at most `most` points of each, or tile its images."""
    generated = run.arrays(frame.index)["generated"]
    if run.plan.space.is_image:
        return samples_figure(generated)
    scene = Scenes(run.plan, run.shown_data()[:most]).stills({"generated": generated[:most]})["Samples"]
    # Draw with SVG, because browsers keep only a few WebGL charts alive.
    traces = [each | {"type": "scatter", "showlegend": True} for each in scene["data"]]
    return {"data": traces, "layout": scene["layout"]}


def _titled(bound: RunBound, what: str) -> list[str]:
    run = bound.run
    return [f"{captions.model_and_data(run.settings, run.launch.data)}: {what}", *bound.caption]


def _terms(bound: RunBound) -> Json:
    caption = _titled(bound, f"the terms of {bound.theorem.name}")
    return captioned(one_bound(bound.result), caption, 90 + 36 * len(bound.result.terms))


def _ladder(bound: RunBound) -> Json:
    """Draw the bound beside the run's other upper bounds on a comparable quantity."""
    run, evidence, ladder = bound.run, bound.evidence, bound.theorem.quantity.ladder
    rivals = {
        theorem.name: certificate.result(theorem, evidence, bound.lam, bound.delta)
        for theorem in report.applicable(run)[0]
        if (theorem.quantity.ladder, theorem.side) == (ladder, "upper")
        and not theorem.unmet(evidence.measured)
    }
    figure, caption = side_by_side(rivals), _titled(bound, "bounds side by side")[:2]
    for quantity in dict.fromkeys(result.quantity for result in rivals.values()):
        names = "; ".join(name for name, result in rivals.items() if result.quantity == quantity)
        caption.append(f"Upper bounds on {quantity}: {names}.")
    caption += filter(None, (why_uncertified(name, result) for name, result in rivals.items()))
    caption.append(
        f"{each_alone(bound.delta, rivals.values())} "
        f"λ = {bound.lam:.7g} where a bound has none of its own. {captions.units(run)}"
    )
    for ends in intervals(evidence, bound.delta):
        if ends.distance.upper.quantity.ladder != ladder:
            continue
        row = f"{ends.distance.in_a_sentence}  <b>{ends.text}</b>  {ends.status}"
        span = line("interval", [ends.lower.total, ends.upper.total], [row, row], "ink", width=2.5)
        figure["data"].append(
            span | {"mode": "lines+markers", "marker": {"symbol": "line-ns-open", "size": 14}}
        )
        caption.append(ends.sentence)
    return captioned(figure, caption, max(250, 110 + 40 * len(rivals)))


def _against_lam(bound: RunBound) -> Json:
    if not bound.theorem.has_slider:
        raise InputError(f"{bound.theorem.id} has no λ to choose, so it cannot be plotted against λ.")
    figure = lam_figure([bound.lam_curve("total", "ink")], is_small=False)
    assert figure is not None
    figure["paper"]["yaxis"] = axis("the bound and its terms")
    why = ""
    if "allowance" in bound.result.terms and not bound.run.plan.lam_was_picked:
        why = "The training λ was fixed in advance, so it pays less allowance."
    return captioned(figure, [*_titled(bound, f"{bound.theorem.name} against λ"), why], 380)


def _history(bound: RunBound, only: str | None = None) -> Json:
    """Plot the terms and the total against the training step, or only the term named `only`."""
    steps, result, traces = list(bound.history), bound.result, []
    for name in [only] if only else [name for name in result.terms if name != "allowance"]:
        values = [each.terms.get(name, np.nan) for each in bound.history.values()]
        term = line(TERMS[name].label, steps, values, TERMS[name].colour, width=1.5)
        traces.append(term | {"mode": "lines+markers", "marker": mark_of(name) | {"size": 6}})
    if not only:
        traces.append(line("total, estimated", steps, bound.estimates, "ink", width=2.5))
        traces.append(marks(f"total, {result.status}", steps[-1], result.total, "ink", "circle"))
    what = f"the {TERMS[only].label} term" if only else "the bound and its terms"
    figure = over_steps(traces, what)
    if prior := min(bound.run.recipe.prior_steps, steps[-1]):
        stage = {"type": "rect", "x0": 0, "x1": prior, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        shade = {"fillcolor": GREY, "opacity": 0.15, "line": {"width": 0}}
        figure["layout"]["shapes"] = [stage | shade | {"name": "prior stage", "showlegend": True}]
    caption = _titled(bound, f"{what if only else 'the terms'} of {bound.theorem.name} during training")
    return captioned(figure, [*caption, "Before a run's last frame, every value is an estimate."])


def _samples(bound: RunBound) -> Json:
    return captioned(samples(bound.run, bound.frames[-1]), _titled(bound, "samples"), 520)


KINDS: dict[str, Callable[[RunBound], Json]] = {
    "terms": _terms,
    "ladder": _ladder,
    "lam": _against_lam,
    "history": _history,
    "samples": _samples,
}
