"""Training a run, and reading one."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

from pacviz.api.inputs import in_keywords, keyword_errors, own_data
from pacviz.api.outputs import plotly_figure, results_frame
from pacviz.bounds.catalogue import find_theorem
from pacviz.bounds.lam import resolve_lam
from pacviz.bounds.result import Result, brief
from pacviz.bounds.wording import by_quantity
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.sources import without_data
from pacviz.runs.home.store import Store
from pacviz.runs.sampling import Samples
from pacviz.runs.scheduling import foreground
from pacviz.util.errors import DivergedError, InputError, described
from pacviz.util.progress import progress
from pacviz.util.tables import Display
from pacviz.views import captions
from pacviz.views.run_text import short_report

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure
    from torch import nn

    from pacviz.views.run import RunBound

Lam = float | str | None


class Run:
    """A stored run, as `train`, `open_run` and `list_runs` return it.

    Its bounds are those of its last frame, by default at the λ and δ of its launch. Nothing is retrained.
    """

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def __repr__(self) -> str:
        run = self._folder
        try:
            state = run.progress()
            parts = [captions.model_and_data(run.settings, run.launch.data), state.state]
            if report.certified_frame(state, run.frames(-1)):
                parts.append(brief(self.bound(report.headline(run).id)))
            about = ", ".join(parts) + (f": {state.error}" if state.error else "")
        except InputError as error:
            about = str(error)
        return f"<pacviz.Run {self.id}: {about}>"

    def __str__(self) -> str:
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and other._folder.path == self._folder.path

    def __hash__(self) -> int:
        return hash(self._folder.path)

    @property
    def id(self) -> str:
        return self._folder.id

    @property
    def state(self) -> str:
        """`queued`, `running`, `finished`, `stopped` or `failed`."""
        return self._folder.progress().state

    def summary(self) -> dict[str, Any]:
        """What `pacviz show --json` prints."""
        return report.summary(self._folder)

    def bound(self, bound_id: str, *, lam: Lam = None, delta: float | None = None) -> Result:
        """One bound, such as `run.bound("vae-4.3", lam="2*n")`."""
        with self._asking(bound_id, lam, delta) as asked:
            return asked.result

    def bounds(self, *, lam: Lam = None, delta: float | None = None) -> "pd.DataFrame":
        """A row for each bound that applies, by its id. They bound different things: see `quantity`."""
        found = (self.bound(t.id, lam=lam, delta=delta) for t in report.applicable(self._folder)[0])
        results = chain(*by_quantity(found).values())
        rows = [({"id": r.id, "quantity": r.quantity, "side": r.side, "lam": r.lam}, r) for r in results]
        return results_frame(rows).set_index("id")

    def history(
        self, bound_id: str | None = None, *, lam: Lam = None, delta: float | None = None
    ) -> "pd.DataFrame":
        """A bound, by default the run's main one, at each frame's step. Only the last can be certified."""
        with self._asking(bound_id, lam, delta) as asked:
            stage_at = self._folder.recipe.stage_at
            rows = [({"step": step, "stage": stage_at(step)}, r) for step, r in asked.history.items()]
        return results_frame(rows).set_index("step")

    def plot(
        self, bound_id: str | None = None, *, kind: str = "terms", lam: Lam = None, delta: float | None = None
    ) -> "Figure":
        """A Plotly figure under a caption, as the lab saves it; by default of the run's main bound.

        `kind` is `terms`; `ladder`, beside the other bounds on its quantity; `lam`; `history`; the name of a
        term, for its history alone; or `samples`.
        """
        from pacviz.views.run import plot

        with self._asking(bound_id, lam, delta) as asked:
            return plotly_figure(plot(asked, kind if isinstance(kind, str) else described(kind)))

    def sample(self, n: int, *, seed: int = 0) -> "pd.DataFrame":
        """n points from the final model, in the data's own units and column names.

        An image is one row of pixels from 0 to 1, line after line.
        """
        samples = Samples.checked(self._folder, n, seed)
        import pandas as pd

        from pacviz.runs.training.final_model import generate

        points = generate(self._folder, samples.count, samples.seed)
        return pd.DataFrame(points, columns=samples.columns, copy=False)

    def modules(self) -> "dict[str, nn.Module]":
        """Copies of the final model's networks, on the CPU. Their points are in the data's own units.

        A VAE has an `encoder`, x ↦ (μ, σ), and a `decoder`; a GAN has the drawn `generator`, and perhaps a
        `critic`. A decoder or a generator takes rows of `.latent` standard normal numbers.
        """
        report.last_certified(self._folder)
        from pacviz.runs.training.final_model import modules

        return modules(self._folder)

    @contextmanager
    def _asking(self, bound_id: str | None, lam: Lam, delta: float | None) -> "Iterator[RunBound]":
        from pacviz.views.run import RunBound

        run = self._folder
        theorems = run.settings.final_theorems()
        theorem = report.headline(run) if bound_id is None else find_theorem(bound_id, theorems)
        given = {name: value for name, value in (("lam", lam), ("delta", delta)) if value is not None}
        settings = make_settings(run.launch.model, {"delta": run.settings.delta} | given)
        value = run.plan.lam if lam is None else resolve_lam(str(settings.lam), run.plan.n)
        report.last_certified(run)
        asked = RunBound(run, theorem, run.frames(), value, settings.delta)
        try:
            _ = asked.result
            yield asked
        except DivergedError:
            raise InputError(f"At λ = {value:g} the bound {theorem.id} is too large to compute.") from None

    def _display(self) -> Display:
        try:
            return short_report(self._folder, in_keywords)
        except InputError as error:
            return Display(str(error))


def train(model: str, *, data: Any = None, **settings: Any) -> Run:
    """Train a `vae`, a `wgan` or an `ebgan` in this process, on a named `dataset` or on your own `data`.

    `data` is a DataFrame, an array or a tensor of the shape (rows, columns), or a file's path. The settings
    are the flags of `pacviz train`, such as `lam="n/2"`, `columns=["a", "b"]` or `domain=(-5, 5)`. Bad input
    raises `InputError`. A run that diverges is returned as `failed`, with a warning; Ctrl-C keeps it as
    `stopped`. torch's state, such as `no_grad` or its default dtype, has no effect and is left as it was.
    """
    store = Store()
    with keyword_errors():
        checked = make_settings(model, without_data(settings))
        run = foreground.create(store, checked, own_data(data, settings, checked))
    with progress(run.plan.steps) as show:
        interrupted = foreground.train(
            store,
            run,
            lambda frame: show(run.recipe.stage_at(frame.step), frame.step),
            lambda: show("waiting for a core", 0),
        )
    if interrupted:
        raise KeyboardInterrupt
    if error := run.progress().error:
        warnings.warn(f"Run {run.id} failed: {error}", RuntimeWarning, stacklevel=2)
    return Run(run)


def open_run(run_id: str) -> Run:
    """A run under PACVIZ_HOME, or one of the examples."""
    return Run(Store().open(run_id if isinstance(run_id, str) else described(run_id)))


def list_runs() -> list[Run]:
    """The runs under PACVIZ_HOME that can be read, newest first."""
    return [Run(folder) for folder in Store().readable_runs()[0]]
