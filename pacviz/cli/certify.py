"""`pacviz certify`: bound any generator's distance from the data, given files of its samples."""

from pathlib import Path
from typing import Annotated

import typer

from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.distances.comparing.options import Options
from pacviz.models.catalogue import validated
from pacviz.util.errors import InputError
from pacviz.util.progress import progress
from pacviz.util.text import printable

_FIT = (
    "Other real rows, such as the training set, from which the scaling and the domain are taken. "
    "Default: a quarter of the real rows is set aside for that."
)


@with_flags(flags(Options))
def certify(
    real: Annotated[Path, typer.Option(metavar="FILE", help="Real rows that no model has seen.")],
    generated: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="A model's samples. Give one for each model to compare."),
    ],
    fit: Annotated[Path | None, typer.Option(metavar="FILE", help=_FIT)] = None,
    as_json: Json = False,
    **values: str | None,
) -> None:
    """Bound any generator's distance from the data, from its samples.

    Each generator gets a lower and an upper bound, so that several generators can be compared.
    """
    from pacviz.distances.comparing.scoring import score
    from pacviz.views.comparison import ComparisonReport

    options = validated(Options, given_flags(values))
    if len(set(generated)) < len(generated):
        raise InputError("--generated names the same file twice; give each file once.")
    names_differ = len({path.name for path in generated}) == len(generated)
    models = {printable(path.name if names_differ else str(path)): path for path in generated}
    with progress(100) as report:
        found = score(real, models, fit, options.preparation, report).at(options.delta)
    shown = ComparisonReport(found)
    if as_json:
        print_json(found.to_dict())
    else:
        say(shown.caption)
        print_table(shown.table)
        for line in (*shown.display.notes, "Assumptions:"):
            say(line)
        for assumption in shown.assumptions:
            say(f"  {assumption.state}: {assumption.text}")
    if any(one.status == "invalid" for one in found.intervals.values()):
        raise typer.Exit(1)
