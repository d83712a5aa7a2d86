"""The notes and warnings on a table as formats 1 and 2 stored them, brought to today's form.

Their notes could quote a cell that was not chosen, and their warnings guessed at what `Signs` now says.
"""

import re

from pacviz.util.text import Json

_QUOTATIONS = [
    (r"^(Left out .*? is not a number) \(.*\)\.$", r"\1."),
    (
        r"""^['"].*['"] was read as (separate numbers|one number|a decimal);""",
        r"A line or a cell was read as \1;",
    ),
]
_GUESSES = re.compile(r"no bound holds\.$|looks like a code for a missing value")


def upgrade_data(data: Json) -> Json:
    """The `data` of a run or a sweep, or an offer. It is returned as it is if it has today's form."""
    if data.get("signs") is not None:
        return data
    warnings = [warning for warning in data.get("warnings", ()) if not _GUESSES.search(str(warning))]
    return without_cells(data) | {"warnings": warnings}


def without_cells(data: Json) -> Json:
    notes = list(data.get("notes", ()))
    for pattern, replacement in _QUOTATIONS:
        notes = [re.sub(pattern, replacement, note, flags=re.DOTALL) for note in notes]
    return data | {"notes": notes} if notes else data
