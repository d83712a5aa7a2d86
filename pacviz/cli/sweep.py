"""`pacviz sweep`: train, resume, show and list sweeps."""

from typing import Annotated

import typer

from pacviz.bounds.catalogue import THEOREMS
from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.cli.data import print_notes_and_warnings
from pacviz.data.options import DataOptions
from pacviz.models.catalogue import MODELS, Settings
from pacviz.runs.home.inspection import Inspection
from pacviz.runs.home.sources import load_data, without_data
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.runs.sweeps import cluster, local
from pacviz.runs.sweeps.design import Design, make_design, readings
from pacviz.runs.sweeps.folder import Sweep, find_sweep, own_sweeps
from pacviz.runs.sweeps.results import Results
from pacviz.util.progress import progress
from pacviz.util.tables import Table
from pacviz.views.sweep_text import (
    best_sentence,
    failures,
    invalid_sentence,
    results_table,
    uncertified_sentences,
)

app = typer.Typer(help="Train each combination of settings, and certify the best run.", rich_markup_mode=None)
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Train on the Dask cluster at this address.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Train anew, even if the same sweep is stored.")]
SweepId = Annotated[str, typer.Argument(metavar="SWEEP", help="An id from `pacviz sweep list`.")]


def _add_command(kind: type[Settings]) -> None:
    """Add the command that sweeps one kind of model."""
    about = (
        f"Sweep the {kind.label}. Give the flags of `pacviz train`, with commas between the values to try. "
        "Run the same command again to resume."
    )

    @app.command(kind.model, help=about)
    @with_flags(flags(kind) + flags(DataOptions))
    def command(
        scheduler: Scheduler = None, fresh: Fresh = False, as_json: Json = False, **values: str | None
    ) -> int:
        texts = without_data(given_flags(values))
        for line in readings(kind, texts):
            say(line, stderr=True)
        make_design(kind.model, texts)  # Refuse bad settings before a large file is read.
        if data := load_data(given_flags(values)):
            print_notes_and_warnings(Inspection(data))
        design = make_design(kind.model, texts, data.reference if data else None)
        return _train_and_print(find_or_create_sweep(design, data, fresh, scheduler), scheduler, as_json)


for _kind in MODELS.values():
    _add_command(_kind)


@app.command()
def resume(sweep: SweepId, scheduler: Scheduler = None, as_json: Json = False) -> int:
    """Train the runs of a sweep that are not finished."""
    return _train_and_print(Sweep.open(Store(), sweep), scheduler, as_json)


@app.command()
def show(sweep: SweepId, as_json: Json = False) -> None:
    """Print a sweep's results so far."""
    _print_results(Results(Sweep.open(Store(), sweep)), as_json)


@app.command("list")
def list_sweeps(as_json: Json = False) -> None:
    """List the stored sweeps, newest first."""
    store = Store()
    listed = [Results(sweep).overview() for sweep in own_sweeps(store)]
    unreadable = {path.name for path in store.home.glob("sweeps/[!.]*/")} - {s["sweep"] for s in listed}
    for name in sorted(unreadable):
        say(f"Sweep {name} is damaged, or needs a newer pacviz.", stderr=True)
    if as_json:
        print_json(listed)
    elif listed:
        rows = [
            [s["sweep"], s["state"], s["model"], ", ".join(s["swept"]), f"{s['finished']} of {s['size']}"]
            for s in listed
        ]
        print_table(Table(["sweep", "state", "model", "swept", "finished"], rows))
    elif not unreadable:
        say("No sweeps yet. Try: pacviz sweep wgan --dataset ring --sigma0 1e-3,1e-2,1e-1")


def find_or_create_sweep(design: Design, data: UserData | None, fresh: bool, scheduler: str | None) -> Sweep:
    """Return the stored sweep with this design. Create one if there is none, or if `fresh` is set."""
    if scheduler is not None:
        cluster.connect(scheduler).close()  # A wrong address must not leave an empty sweep behind.
    store = Store()
    if not fresh and (stored := find_sweep(store, design)):
        finished = Results(stored).count("finished")
        say(
            f"Sweep {stored.id} has {finished} of these runs finished; --fresh trains them anew.", stderr=True
        )
        return stored
    return Sweep.create(store, design, data)


def _train_and_print(sweep: Sweep, scheduler: str | None, as_json: bool) -> int:
    """Train a sweep's unfinished runs, print its results, and return the exit code."""
    code = train_sweep(sweep, scheduler)
    _print_results(Results(sweep), as_json)
    return code


def train_sweep(sweep: Sweep, scheduler: str | None) -> int:
    """Train the unfinished runs, and return the exit code: 1 if a run failed or the cluster was lost."""
    code = 0
    with progress(len(sweep.design.cells), keep=True) as show:

        def update(workers: int | None = None) -> None:
            if workers is None:
                label = "runs"
            elif workers == 0:
                label = "waiting for a Dask worker"
            else:
                label = f"runs, on {workers} workers"
            show(label, sweep.finished())

        try:
            if scheduler is None:
                local.train_here(sweep, update)
            else:
                cluster.train_on_cluster(sweep, scheduler, update)
        except KeyboardInterrupt:
            code = 130
        except cluster.ClusterLostError as error:
            say(f"pacviz: {error}", stderr=True)
        update()
    results = Results(sweep)
    for line in failures(results):
        say(f"pacviz: {line}", stderr=True)
    if results.state != "finished":
        say(f"To go on: pacviz sweep resume {sweep.id}", stderr=True)
    return code or int(results.count("finished") < len(results.cells))


def _print_results(results: Results, as_json: bool) -> None:
    if as_json:
        print_json(results.summary())
        return
    say("{sweep}: {model}, {state}, with {finished} of {size} runs finished".format(**results.overview()))
    say(f"The table is for {results.headline}, a bound on {THEOREMS[results.headline].quantity.text}.")
    header, rows = results_table(results, results.headline)
    ids = [cell.run.id if cell.run else "" for cell in results.ordered]
    rows = [[*row, run] for row, run in zip(rows, ids, strict=True)]
    print_table(Table([*header, f"run ({results.headline})"], rows))
    for bound_id in results.theorems:
        if line := best_sentence(results, bound_id) or invalid_sentence(results, bound_id):
            say(f"{bound_id}: {line}")
    for line in uncertified_sentences(results):
        say(line)
