"""`pacviz train MODEL`, with one command for each model and a flag for each setting, and `pacviz resume`."""

import typer

from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.output import say
from pacviz.cli.data import print_notes_and_warnings
from pacviz.cli.runs import RunId, print_run
from pacviz.data.options import DataOptions
from pacviz.models.catalogue import MODELS, Settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.inspection import Inspection
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling import foreground
from pacviz.runs.training.resume import why_not_resumable
from pacviz.util.progress import progress

app = typer.Typer(help=f"Train a model ({', '.join(MODELS)}) and certify it.", rich_markup_mode=None)


def _add_command(kind: type[Settings]) -> None:
    """Add the command that trains one kind of model."""

    @app.command(
        kind.model, help=f"Train the {kind.label}. Ctrl-C stops early, and certifies the model so far."
    )
    @with_flags(flags(kind) + flags(DataOptions))
    def command(as_json: Json = False, **values: str | None) -> int:
        store = Store()
        run = foreground.prepare(store, kind.model, given_flags(values))
        _print_data_warnings(store, run)
        return _train_and_print(store, run, as_json)


def _print_data_warnings(store: Store, run: RunFolder) -> None:
    """Print the notes and warnings about a run's data."""
    if data := store.user_data(run):
        print_notes_and_warnings(Inspection(data, run.settings))
    else:
        for warning in run.launch.data.warnings:
            say(f"Warning: {warning}", stderr=True)


def resume(run: RunId, as_json: Json = False) -> int:
    """Continue training a run that was stopped or whose process died, or train a queued run."""
    store = Store()
    folder = store.open(run)
    if folder.progress().state != "queued":  # A queued run's own command may have died.
        store.check_resumable(folder)
    store.check_writable()
    return _train_and_print(store, folder, as_json)


def _train_and_print(store: Store, run: RunFolder, as_json: bool) -> int:
    """Train the run to its end, print its bounds, and return the exit code."""
    interrupted = _train_with_bar(store, run)
    print_run(run, as_json)
    if as_json and (error := run.progress().error):
        say(f"pacviz: {error}", stderr=True)
    if why_not_resumable(run) is None:
        say(f"To go on: pacviz resume {run.id}", stderr=True)
    return 130 if interrupted else int(run.progress().state == "failed")


def _train_with_bar(store: Store, run: RunFolder) -> bool:
    """Train the run under a progress bar, and return whether Ctrl-C interrupted it."""
    with progress(run.plan.steps, keep=True) as show:
        return foreground.train(
            store,
            run,
            lambda frame: show(run.recipe.stage_at(frame.step), frame.step),
            lambda: show("waiting for a core", 0),
        )


for _kind in MODELS.values():
    _add_command(_kind)
