"""`pacviz train MODEL`: one command for each model, with a flag for each of its settings; and `resume`."""

import typer

from pacviz.cli.common.options import Json, flags, given, with_flags
from pacviz.cli.common.output import say
from pacviz.cli.data import say_findings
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
    @app.command(kind.model, help=f"Train the {kind.label}. Ctrl-C stops at the next frame and certifies it.")
    @with_flags(flags(kind) + flags(DataOptions))
    def command(as_json: Json = False, **values: str | None) -> int:
        store = Store()
        run = foreground.prepare(store, kind.model, given(values))
        _warn(store, run)
        return _finish(store, run, as_json)


def _warn(store: Store, run: RunFolder) -> None:
    if data := store.user_data(run):
        say_findings(Inspection(data, run.settings))
    else:
        for warning in run.launch.data.warnings:
            say(f"Warning: {warning}", stderr=True)


def resume(run: RunId, as_json: Json = False) -> int:
    """Go on with a run that was stopped, or whose process died, or train one that is queued."""
    store = Store()
    folder = store.open(run)
    if folder.progress().state != "queued":  # It may be waiting for a command that has died.
        store.check_resumable(folder)
    store.check_writable()
    return _finish(store, folder, as_json)


def _finish(store: Store, run: RunFolder, as_json: bool) -> int:
    interrupted = _train_with_bar(store, run)
    print_run(run, as_json)
    if as_json and (error := run.progress().error):
        say(f"pacviz: {error}", stderr=True)
    if why_not_resumable(run) is None:
        say(f"To go on: pacviz resume {run.id}", stderr=True)
    return 130 if interrupted else int(run.progress().state == "failed")


def _train_with_bar(store: Store, run: RunFolder) -> bool:
    with progress(run.plan.steps, keep=True) as show:
        return foreground.train(
            store,
            run,
            lambda frame: show(run.recipe.stage_at(frame.step), frame.step),
            lambda: show("waiting for a core", 0),
        )


for _kind in MODELS.values():
    _add_command(_kind)
