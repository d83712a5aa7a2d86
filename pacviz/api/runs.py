"""The Python API for one run: training a run, opening a stored run, and reading its bounds and samples."""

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
    """A stored run: one trained model, with its settings, its measurements and its bounds.

    Get a `Run` from `train`, `open_run` or `list_runs`. A run stores measurements at several steps of
    training, which are called frames. Its bounds are computed from the last frame, so asking for another λ
    or δ trains nothing again. Printing a run shows all its bounds.

    Parameters
    ----------
    folder : RunFolder
        The run's folder on disk. The three functions above pass this argument for you.

    Examples
    --------
    >>> import pacviz
    >>> run = pacviz.open_run("example-vae-circle")
    >>> run.state
    'finished'
    >>> run.bound("vae-4.3").status
    'certified'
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
        """The run's id, which `open_run` and the commands take.

        Returns
        -------
        str
            The id, which is also the name of the run's folder.

        Examples
        --------
        >>> import pacviz
        >>> pacviz.open_run("example-vae-circle").id
        'example-vae-circle'
        """
        return self._folder.id

    @property
    def state(self) -> str:
        """The run's current state.

        Returns
        -------
        str
            One of "queued", "running", "finished", "stopped" and "failed".

        Examples
        --------
        >>> import pacviz
        >>> pacviz.open_run("example-vae-circle").state
        'finished'
        """
        return self._folder.progress().state

    def summary(self) -> dict[str, Any]:
        """Return the run's settings, measurements and bounds as plain Python values.

        Returns
        -------
        dict
            The document that `pacviz show --json` prints. Its keys include "settings", "measured" and
            "bounds", which maps each bound's id to the bound's terms, total and status.

        Examples
        --------
        >>> import pacviz
        >>> run = pacviz.open_run("example-vae-circle")
        >>> run.summary()["settings"]["dataset"]
        'circle'
        """
        return report.summary(self._folder)

    def bound(self, bound_id: str, *, lam: Lam = None, delta: float | None = None) -> Result:
        """Compute one bound on the run's final model.

        Parameters
        ----------
        bound_id : str
            The bound's id, such as "vae-4.3". The index of `run.bounds()` lists the ids that apply.
        lam : float or str, optional
            The bound's λ, as a number or as text such as "n", "n/2", "2*n" or "sqrt(n)". The default is the
            λ that the run was trained with.
        delta : float, optional
            The probability δ that the bound may fail. The default is the δ that the run was trained with.

        Returns
        -------
        Result
            The bound's total, terms, status and assumptions.

        Raises
        ------
        InputError
            If the run has no such bound or no certificate, or if `lam` or `delta` is not valid.

        Examples
        --------
        >>> import pacviz
        >>> run = pacviz.open_run("example-vae-circle")
        >>> result = run.bound("vae-4.3", lam="2*n")
        >>> result.status
        'certified'
        >>> "kl" in result.terms
        True
        """
        with self._requested_bound(bound_id, lam, delta) as asked:
            return asked.result

    def bounds(self, *, lam: Lam = None, delta: float | None = None) -> "pd.DataFrame":
        """Compute every bound that applies to the run's final model.

        The bounds are on different quantities, so compare only rows with the same `quantity`.

        Parameters
        ----------
        lam : float or str, optional
            The bound's λ, as a number or as text such as "n", "n/2", "2*n" or "sqrt(n)". The default is the
            λ that the run was trained with.
        delta : float, optional
            The probability δ that the bound may fail. The default is the δ that the run was trained with.

        Returns
        -------
        pandas.DataFrame
            One row for each bound, indexed by the bound's id. The columns include `quantity`, `total`,
            `status`, `probability` and one for each term. A term that a bound does not have is NaN.

        Examples
        --------
        >>> import pacviz
        >>> run = pacviz.open_run("example-vae-circle")
        >>> run.bounds().loc["vae-4.3", "status"]
        'certified'
        """
        found = (self.bound(t.id, lam=lam, delta=delta) for t in report.applicable(self._folder)[0])
        results = chain(*by_quantity(found).values())
        rows = [({"id": r.id, "quantity": r.quantity, "side": r.side, "lam": r.lam}, r) for r in results]
        return results_frame(rows).set_index("id")

    def history(
        self, bound_id: str | None = None, *, lam: Lam = None, delta: float | None = None
    ) -> "pd.DataFrame":
        """Compute one bound at each step of training that the run measured.

        Only the last row can be certified. The earlier rows are estimates.

        Parameters
        ----------
        bound_id : str, optional
            The bound's id, such as "vae-5.1". The default is the run's main bound.
        lam : float or str, optional
            The bound's λ, as a number or as text such as "n", "n/2", "2*n" or "sqrt(n)". The default is the
            λ that the run was trained with.
        delta : float, optional
            The probability δ that the bound may fail. The default is the δ that the run was trained with.

        Returns
        -------
        pandas.DataFrame
            One row for each measured step, indexed by the step. The columns include the training `stage`,
            `total`, `status` and one for each term.

        Examples
        --------
        >>> import pacviz
        >>> run = pacviz.open_run("example-vae-circle")
        >>> statuses = run.history("vae-4.3")["status"]
        >>> statuses.iloc[0], statuses.iloc[-1]
        ('estimate', 'certified')
        """
        with self._requested_bound(bound_id, lam, delta) as asked:
            stage_at = self._folder.recipe.stage_at
            rows = [({"step": step, "stage": stage_at(step)}, r) for step, r in asked.history.items()]
        return results_frame(rows).set_index("step")

    def plot(
        self, bound_id: str | None = None, *, kind: str = "terms", lam: Lam = None, delta: float | None = None
    ) -> "Figure":
        """Draw a bound or the run's samples, as the same captioned figure that the lab saves.

        Parameters
        ----------
        bound_id : str, optional
            The bound's id, such as "vae-5.1". The default is the run's main bound.
        kind : str, default "terms"
            What to draw:

            - "terms": the bound's terms;
            - "ladder": the bound beside the run's other bounds on the same quantity;
            - "lam": the bound against λ;
            - "history": the bound against the step of training;
            - the name of a term, such as "kl": that one term against the step of training;
            - "samples": the model's samples over the data.
        lam : float or str, optional
            The bound's λ, as a number or as text such as "n", "n/2", "2*n" or "sqrt(n)". The default is the
            λ that the run was trained with.
        delta : float, optional
            The probability δ that the bound may fail. The default is the δ that the run was trained with.

        Returns
        -------
        plotly.graph_objects.Figure
            The figure. Display it with `figure.show()`, or save it with `figure.write_html(path)`.

        Examples
        --------
        >>> import pacviz
        >>> run = pacviz.open_run("example-vae-circle")
        >>> figure = run.plot("vae-5.1", kind="lam")
        >>> type(figure).__name__
        'Figure'
        """
        from pacviz.views.run import plot

        with self._requested_bound(bound_id, lam, delta) as asked:
            return plotly_figure(plot(asked, kind if isinstance(kind, str) else described(kind)))

    def sample(self, n: int, *, seed: int = 0) -> "pd.DataFrame":
        """Draw points from the run's final model.

        Parameters
        ----------
        n : int
            The number of points.
        seed : int, default 0
            The random seed. The same seed gives the same points.

        Returns
        -------
        pandas.DataFrame
            One row for each point, in the data's own units and under the data's column names. An image is
            one row of pixel values from 0 to 1, line after line.

        Examples
        --------
        >>> import pacviz
        >>> run = pacviz.open_run("example-vae-circle")
        >>> run.sample(5, seed=1).shape
        (5, 2)
        """
        samples = Samples.checked(self._folder, n, seed)
        import pandas as pd

        from pacviz.runs.training.final_model import generate

        points = generate(self._folder, samples.count, samples.seed)
        return pd.DataFrame(points, columns=samples.columns, copy=False)

    def modules(self) -> "dict[str, nn.Module]":
        """Return copies of the final model's networks, as torch modules on the CPU.

        The networks take and give points in the data's own units. A decoder or a generator takes rows of
        standard normal numbers, and its attribute `latent` is the length of such a row.

        Returns
        -------
        dict of str to torch.nn.Module
            A VAE has an "encoder", which maps x to (μ, σ), and a "decoder". A GAN has a "generator", which
            is the one that was drawn from the posterior, and a "critic" if it trained one.

        Examples
        --------
        >>> import pacviz, torch
        >>> decoder = pacviz.open_run("example-vae-circle").modules()["decoder"]
        >>> decoder(torch.randn(3, decoder.latent)).shape
        torch.Size([3, 2])
        """
        report.last_certified(self._folder)
        from pacviz.runs.training.final_model import modules

        networks = modules(self._folder)
        for network in networks.values():  # `certify_vae` looks for the real rows among this run's.
            network.run_id = self.id  # type: ignore[assignment]
        return networks

    @contextmanager
    def _requested_bound(self, bound_id: str | None, lam: Lam, delta: float | None) -> "Iterator[RunBound]":
        """Check the caller's bound id, λ and δ, fill in the run's defaults, and yield that bound."""
        from pacviz.views.run import RunBound

        run = self._folder
        theorems = run.settings.final_theorems()
        theorem = report.headline(run) if bound_id is None else find_theorem(bound_id, theorems)
        given = {name: value for name, value in (("lam", lam), ("delta", delta)) if value is not None}
        settings = make_settings(run.launch.model, {"delta": run.settings.delta} | given)
        value = run.plan.lam if lam is None else resolve_lam(str(settings.lam), run.plan.n)
        report.last_certified(run)
        asked = RunBound(run, theorem, run.frames(), value, settings.delta, name=Store().name(run))
        try:
            _ = asked.result
            yield asked
        except DivergedError:
            raise InputError(
                f"At λ = {value:g} the bound {theorem.id} is too large to compute; choose a λ nearer to n."
            ) from None

    def _display(self) -> Display:
        try:
            return short_report(self._folder, Store().name(self._folder), in_keywords)
        except InputError as error:
            return Display(str(error))


def train(model: str, *, data: Any = None, **settings: Any) -> Run:
    """Train a model in this process, store the run, and certify the result.

    Ctrl-C ends the training early, and keeps the run with the state "stopped". torch's global state, such as
    `no_grad` or the default dtype, has no effect on the training and is left as it was.

    Parameters
    ----------
    model : {"vae", "wgan", "ebgan"}
        The kind of model.
    data : DataFrame, array, tensor or path, optional
        Your own data, in the shape (rows, columns), or the path of a file. Give either `data` or the
        setting `dataset`.
    **settings
        The flags of `pacviz train MODEL`, with `_` in place of `-`. `pacviz train MODEL --help` lists them
        all, with their defaults. The most used are:

        - `dataset`: a named dataset, such as "two-gaussians", "circle" or "ring";
        - `n`: the number of rows on which the bounds are computed;
        - `lam`: λ, as a number or as text such as "n/2";
        - `delta`: the probability δ that a bound may fail, 0.05 by default;
        - `steps`, `seed` and `device`: how long, from which random seed and where to train;
        - `latent`, `width` and `depth`: the sizes of the networks;
        - `k_encoder` and `k_decoder`: a VAE's Lipschitz constants;
        - `sigma0`: the standard deviation of a GAN's prior over the generator's weights;
        - `generator` and `components`: a WGAN's generator, "dense" or "mixture", and a mixture's size K;
        - `fit_rows`: the number of rows on which a VAE, or a GAN's learned prior, trains;
        - `columns`, `exclude`, `missing`, `scaling`, `domain` and `independent`: how to prepare `data`,
          as in `columns=["a", "b"]` or `domain=(-5, 5)`.

    Returns
    -------
    Run
        The stored run. If the training diverges, the run's state is "failed", and a warning says why.

    Raises
    ------
    InputError
        If the model, a setting or the data cannot be used.

    Examples
    --------
    >>> import pacviz
    >>> run = pacviz.train("vae", dataset="circle", n=200, steps=5)
    >>> run.state
    'finished'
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
    """Open a stored run, or one of the example runs that come with pacviz.

    Runs are stored in the folder that the environment variable PACVIZ_HOME names, or else in pacviz's
    default folder for your user.

    Parameters
    ----------
    run_id : str
        The id that `run.id` or `pacviz runs` gives, or an example's id, such as "example-wgan-ring".

    Returns
    -------
    Run
        The run, whether or not it has finished.

    Raises
    ------
    InputError
        If there is no such run, or its files cannot be read.

    Examples
    --------
    >>> import pacviz
    >>> pacviz.open_run("example-wgan-ring").summary()["model"]
    'wgan'
    """
    return Run(Store().open(run_id if isinstance(run_id, str) else described(run_id)))


def list_runs() -> list[Run]:
    """List your stored runs, newest first.

    Returns
    -------
    list of Run
        Every run that can be read. Damaged runs and the examples are left out.

    Examples
    --------
    >>> import pacviz
    >>> run = pacviz.train("vae", dataset="circle", n=200, steps=5)
    >>> run in pacviz.list_runs()
    True
    """
    return [Run(folder) for folder in Store().readable_runs()[0]]
