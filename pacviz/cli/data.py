"""`pacviz data FILE`: how a file would be read, split and scaled."""

from typing import Annotated

import typer

from pacviz.cli.common.options import Json, flags, given, with_flags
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
    loaded = read_data(given(values) | {"data": file})
    assert loaded is not None
    seen = Inspection(loaded)
    if as_json:
        print_json(seen.to_dict())
        return
    say(f"{loaded.name}: {rows_sentence(seen)}")
    print_table(preview_table(seen, _PREVIEW_ROWS))
    say(f"{domain_sentence(seen)} {seen.clipped_text}")
    say_findings(seen, stderr=False)


def say_findings(seen: Inspection, stderr: bool = True) -> None:
    for line in (*seen.data.reference.notes, *(f"Warning: {warning}" for warning in seen.warnings)):
        say(line, stderr=stderr)
