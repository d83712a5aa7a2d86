"""Load a Python caller's data, and reword messages so that they name keywords and not command-line flags."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pacviz.data.options import DataOptions
from pacviz.data.screening import with_remedies
from pacviz.models.catalogue import Settings
from pacviz.runs.home.inspection import USUAL, Inspection
from pacviz.runs.home.sources import load_data, make_options
from pacviz.runs.home.user_data import UserData
from pacviz.util.errors import InputError

_FLAG = re.compile(
    rf"(?<![\w'-])--({'|'.join(DataOptions.model_fields)})\b"
    r"(?:(?<=decimal) ([.,])|(?<=header) (\d+)|(?<=separator) (comma|semicolon|tab|pipe|space|none))?"
)


def in_keywords(message: str) -> str:
    """Rewrite the flags in a message as Python keywords: `--decimal ,` becomes `decimal=","`."""

    def keyword(flag: re.Match[str]) -> str:
        name, mark, line, separator = flag.groups()
        if name == "independent":
            return "independent=True"
        return f'{name}="{mark or separator}"' if mark or separator else f"{name}={line}" if line else name

    return _FLAG.sub(keyword, with_remedies(message, lambda name, value: f"pass {name}={value!r}"))


@contextmanager
def keyword_errors() -> Iterator[None]:
    """Rewrite the flags in any InputError from this block as Python keywords."""
    try:
        yield
    except InputError as error:
        raise InputError(in_keywords(str(error))) from None


def own_data(data: Any, values: Mapping[str, Any], settings: Settings = USUAL) -> UserData | None:
    """Load the caller's data from a path or from rows in memory. Return None if there is no data.

    `values` holds the file options, such as `columns`. Each note and warning that `pacviz data` would print
    becomes a Python warning.
    """
    if isinstance(data, str | os.PathLike | None):
        loaded = load_data({**values, "data": data})
    else:
        from pacviz.data.reading.in_memory import InMemory

        options, rows = make_options(values), InMemory(data, "data")
        loaded = UserData.fresh(rows.kind, rows.read(options), options).settled()
    for note in loaded.reference.notes + Inspection(loaded, settings).warnings if loaded else ():
        warnings.warn(in_keywords(note), stacklevel=3)
    return loaded
