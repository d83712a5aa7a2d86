"""Print to the terminal. Rich's markup is off, so that a user's text is printed as it is."""

import json
from typing import Any

from rich.console import Console

from pacviz.util.tables import Table
from pacviz.util.text import printable


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(line: str, stderr: bool = False) -> None:
    """Print one line without wrapping it, with `?` in place of any control character."""
    console(stderr).print(printable(line), soft_wrap=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(table: Table) -> None:
    """Print a table at its full width, even if the terminal is narrower."""
    table.print(console())
