"""The `pacviz` command.

The exit code is 2 for bad input, 1 for a failed run and 130 for Ctrl-C. None of them prints a traceback.
"""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import typer

from pacviz.cli import (
    bound,
    certify,
    course,
    data,
    papers,
    runs,
    sample,
    serve,
    sweep,
    train,
    transfer,
)
from pacviz.util.errors import DivergedError, InputError, one_line
from pacviz.util.version import __version__

app = typer.Typer(
    help="Watch a PAC-Bayes bound being earned. With no command, pacviz opens the app.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _global_options(
    asked: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if asked:
        print("pacviz", __version__)
        raise typer.Exit


app.command()(serve.serve)
app.add_typer(train.app, name="train")
app.command()(train.resume)
app.add_typer(sweep.app, name="sweep")
app.command()(papers.reproduce)
app.command()(certify.certify)
app.command()(bound.bound)
app.command()(data.data)
app.command()(runs.runs)
app.command()(runs.show)
app.command()(sample.sample)
app.command()(papers.fid)
app.command()(transfer.export)
app.command("import")(transfer.import_)
app.command()(transfer.verify)
app.command()(course.exercises)
app.command()(course.page)
app.command()(course.site)


def _with_default_command(arguments: list[str]) -> list[str]:
    """Put `serve` in front of arguments that name no command."""
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "-h", "--version")):
        return ["serve", *arguments]
    return arguments


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        return int(app(_with_default_command(arguments), prog_name="pacviz", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except typer.TyperException as error:
        return _print_error(error.format_message())
    except InputError as error:
        return _print_error(f"{one_line(error)} {error.in_a_terminal}".rstrip())
    except (DivergedError, OSError) as error:
        return _print_error(one_line(error))


def main() -> None:
    """Set up the terminal and the signals, run the command in `sys.argv`, and exit with its code."""
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        # On Windows, the default encoding of a pipe or a file has no λ, and some consoles lack it too.
        encoding = None if stream.isatty() or os.environ.get("PYTHONIOENCODING") else "utf-8"
        # With line buffering, a failed write raises at once, and not when Python exits.
        stream.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    try:
        serving = _with_default_command(sys.argv[1:])[0] == "serve"  # The server handles signals itself.
        with _signals_as_interrupts(() if serving else ("SIGTERM", "SIGHUP")) as received:
            code = run(sys.argv[1:])
        sys.exit(128 + received[0] if received else code)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _print_error(f"{one_line(error)} (set PYTHONDEVMODE=1 to see the traceback)")
        sys.exit(1)
    finally:
        for stream in streams:
            try:
                stream.flush()
            except OSError:  # Python would flush again as it exits, and print a second error.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _signals_as_interrupts(names: tuple[str, ...]) -> Iterator[list[int]]:
    """Treat the named signals like Ctrl-C, so that a command can clean up before it ends.

    Yields the list to which the number of each received signal is added.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    wanted = (number for number in signal.Signals if number.name in names)
    with ExitStack() as undo:
        for number in wanted:
            if signal.getsignal(number) == signal.SIG_DFL:  # Leave SIGHUP ignored under `nohup`.
                undo.callback(signal.signal, number, signal.signal(number, interrupt))
        yield received


def _print_error(line: str) -> int:
    """Print an error on the standard error stream, and return the exit code for bad input."""
    print("pacviz:", line, file=sys.stderr)
    return 2
