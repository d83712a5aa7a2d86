"""`pacviz export`, `import` and `verify`: move a run between machines, and check its numbers."""

import io
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Annotated

import typer

from pacviz.cli.common.options import Json
from pacviz.cli.common.out_files import Force, check_out, out_name, writing_out
from pacviz.cli.common.output import print_json, say
from pacviz.cli.runs import RunId
from pacviz.runs import report
from pacviz.runs.disk.local_findings import Origin, origin, set_origin
from pacviz.runs.home.listing import ID
from pacviz.runs.home.store import Store
from pacviz.runs.sharing import archive
from pacviz.util.errors import InputError

_MOST_LINES = 20


def export(
    run: RunId,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.zip", help="The file to write, or - to print it. Default: RUN.zip."),
    ] = None,
    force: Force = False,
) -> None:
    """Write a run, with the data that it trained on, as one zip file."""
    store, file = Store(), io.BytesIO()
    folder = store.open(run)
    check_out(out := out or Path(f"{run}.zip"), [".zip"], force)
    archive.export_run(store, folder, file)
    with writing_out(out, force, is_text=False) as target:
        target.write(file.getbuffer())
    data = f" It holds the data of {folder.launch.data.name}." if folder.launch.data.sha256 else ""
    say(f"Wrote {out_name(out)}.{data}", stderr=True)


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip", help="A file from `pacviz export`.")],
    as_json: Json = False,
) -> None:
    """Add an exported run to the runs on this machine, and print its id."""
    store = Store()
    before = store.run_ids()
    with _open(file) as content:
        run = archive.import_run(store, content)
    if as_json:
        print_json(report.overview(run, run.progress()))
    else:
        say(run.id)
    if run.id in before:
        say("This archive was imported before; nothing was added.", stderr=True)
    else:
        say(f"This run's bounds are estimates until you check them: pacviz verify {run.id}", stderr=True)


def verify(
    run: Annotated[str, typer.Argument(metavar="RUN|FILE.zip", help="A stored run, or an exported one.")],
    as_json: Json = False,
) -> int:
    """Recompute a run's certificate from its weights and data. Exits 1 if the stored numbers differ."""
    with ExitStack() as stack:
        if run.lower().endswith(".zip") or not ID.fullmatch(run):
            folder, data_store = stack.enter_context(archive.opened(stack.enter_context(_open(Path(run)))))
            store = Store(data_store.home)
        else:
            store = Store()
            folder = store.open(run)
        from pacviz.runs.sharing.verify import verify as recompute

        verdict = recompute(store, folder)
        if origin(folder):
            with suppress(OSError):  # Report the verdict even if PACVIZ_HOME is read-only.
                set_origin(folder, Origin(verified=verdict.verified))
    if as_json:
        print_json({"run": folder.id, "verified": verdict.verified, **vars(verdict)})
    elif verdict.verified:
        say(f"{folder.id} is verified: its numbers follow from its settings, data and weights.")
    else:
        say(f"{folder.id} fails verification:")
        for line in verdict.differences[:_MOST_LINES]:
            say(f"  {line}")
        if (more := len(verdict.differences) - _MOST_LINES) > 0:
            say(f"  and {more} more, which --json lists.")
    for note in () if as_json else verdict.notes:
        say(note)
    return int(not verdict.verified)


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
