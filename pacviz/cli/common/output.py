"""Writing to the terminal. Users' text is never read as markup."""

import json
from typing import Any

from rich.console import Console

from pacviz.util.tables import Table
from pacviz.util.text import printable


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(line: str, stderr: bool = False) -> None:
    console(stderr).print(printable(line), soft_wrap=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(table: Table) -> None:
    table.print(console())
