"""`pacviz data FILE`: how a file would be read, split and scaled."""

from typing import Annotated

import typer

from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.data.options import Preparation
from pacviz.runs.home.inspection import Inspection
from pacviz.runs.home.sources import read_data
from pacviz.views.data import domain_sentence, preview_table, rows_sentence

_PREVIEW_ROWS = 3


@with_flags(flags(Preparation))
def data(
    file: Annotated[str, typer.Argument(metavar="FILE", help="CSV or other text, XLSX, Parquet or .npy.")],
    as_json: Json = False,
    **values: str | None,
) -> None:
    """Show how a file would be read, split and scaled for training."""
    loaded = read_data(given_flags(values) | {"data": file})
    assert loaded is not None
    inspection = Inspection(loaded)
    if as_json:
        print_json(inspection.to_dict())
        return
    say(f"{loaded.name}: {rows_sentence(inspection)}")
    print_table(preview_table(inspection, _PREVIEW_ROWS))
    say(f"{domain_sentence(inspection)} {inspection.clipped_text}")
    print_notes_and_warnings(inspection, stderr=False)


def print_notes_and_warnings(inspection: Inspection, stderr: bool = True) -> None:
    """Print how a file was read, and any warnings about its rows."""
    for line in (
        *inspection.data.reference.notes,
        *(f"Warning: {warning}" for warning in inspection.warnings),
    ):
        say(line, stderr=stderr)
