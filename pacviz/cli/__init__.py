"""The `pacviz` command. Bad input exits 2, a failed run 1 and Ctrl-C 130, each without a traceback."""

import io
import sys

import typer

from pacviz.cli import bound, data, exercises, fid, runs, serve, sweep, train, transfer
from pacviz.errors import DivergedError, InputError

app = typer.Typer(
    help="Watch a PAC-Bayes bound being earned. With no command, pacviz opens the app.",
    add_completion=False,
    rich_markup_mode=None,
)
app.command("serve")(serve.serve)
app.add_typer(train.app, name="train")
app.command()(train.resume)
app.add_typer(sweep.app, name="sweep")
app.command()(sweep.reproduce)
app.command("bound")(bound.bound)
app.command("data")(data.data)
app.command()(runs.runs)
app.command()(runs.show)
app.command()(runs.sample)
app.command()(fid.fid)
app.command()(transfer.export)
app.command("import")(transfer.import_)
app.command()(transfer.verify)
app.command()(exercises.exercises)


def run(arguments: list[str]) -> int:
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["serve", *arguments]
    try:
        return int(app(arguments, prog_name="pacviz", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except typer.TyperException as error:
        message = error.format_message()
    except (InputError, DivergedError) as error:
        message = str(error)
    print("pacviz:", *message.splitlines(), file=sys.stderr)
    return 2


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every console can write λ.
    sys.exit(run(sys.argv[1:]))
