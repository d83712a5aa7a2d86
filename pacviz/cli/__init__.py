"""The `pacviz` command. Bad input exits 2, a failed run 1 and Ctrl-C 130, each without a traceback."""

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
def _top(asked: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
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


def _with_command(arguments: list[str]) -> list[str]:
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "-h", "--version")):
        return ["serve", *arguments]
    return arguments


def run(arguments: list[str]) -> int:
    try:
        return int(app(_with_command(arguments), prog_name="pacviz", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except typer.TyperException as error:
        return _refuse(" ".join(error.format_message().splitlines()))
    except (InputError, DivergedError, OSError) as error:
        return _refuse(one_line(error))


def main() -> None:
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        # Windows would write to a pipe or a file in a code page that has no λ; nor has every console one.
        encoding = None if stream.isatty() or os.environ.get("PYTHONIOENCODING") else "utf-8"
        # A failed write is to show at once, not when Python exits.
        stream.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    try:
        serving = _with_command(sys.argv[1:])[0] == "serve"  # The server minds its own signals.
        with _ended_as_by_ctrl_c(() if serving else ("SIGTERM", "SIGHUP")) as received:
            code = run(sys.argv[1:])
        sys.exit(128 + received[0] if received else code)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _refuse(f"{one_line(error)} (PYTHONDEVMODE=1 shows where)")
        sys.exit(1)
    finally:
        for stream in streams:
            try:
                stream.flush()
            except OSError:  # Python would try again as it exits, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _ended_as_by_ctrl_c(names: tuple[str, ...]) -> Iterator[list[int]]:
    """A request to end, or a terminal that closes, lets a command clear up. Yields the signals that came."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    wanted = (sign for sign in signal.Signals if sign.name in names)
    with ExitStack() as undo:
        for sign in wanted:
            if signal.getsignal(sign) == signal.SIG_DFL:  # Under `nohup`, one is ignored.
                undo.callback(signal.signal, sign, signal.signal(sign, interrupt))
        yield received


def _refuse(line: str) -> int:
    print("pacviz:", line, file=sys.stderr)
    return 2
