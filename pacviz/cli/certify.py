"""`pacviz certify`: bound any generator's distance from the data, given files of its samples."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pacviz.cli.common.options import Json, flags, given_flags, with_flags
from pacviz.cli.common.out_files import STANDARD_OUTPUT, Force, check_out, writing_out
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.distances.comparing.options import Options
from pacviz.models.catalogue import validated
from pacviz.util.errors import InputError
from pacviz.util.progress import progress
from pacviz.util.text import printable

_FIT = (
    "Other real rows, best of all the training set. They give the scaling and the domain, and show whether a "
    "model copies them. Default: a quarter of the real rows is set aside."
)
_OUT = "Also save the report as .html (it shows some real rows), the table as .csv or .tex, or the .json."
_ENDINGS = (".html", ".csv", ".tex", ".json")


@with_flags(flags(Options))
def certify(
    real: Annotated[
        Path, typer.Option(metavar="FILE", help="Real rows that no model has seen, or a folder of pictures.")
    ],
    generated: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="A model's samples. Give one for each model to compare."),
    ],
    fit: Annotated[Path | None, typer.Option(metavar="FILE", help=_FIT)] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT)] = None,
    force: Force = False,
    as_json: Json = False,
    **values: str | None,
) -> None:
    """Bound any generator's distance from the data, from its samples.

    Each generator gets a lower and an upper bound on W₁ and on the kernel distance, so that several
    generators can be compared.
    """
    from pacviz.distances.comparing.scoring import score
    from pacviz.views.comparison import ComparisonReport
    from pacviz.views.comparison_file import report_html

    options = validated(Options, given_flags(values))
    if len(set(generated)) < len(generated):
        raise InputError("--generated names the same file twice; give each file once.")
    names_differ = len({path.name for path in generated}) == len(generated)
    models = {printable(path.name if names_differ else str(path)): path for path in generated}
    ending = check_out(out, _ENDINGS, force) if out else ""
    if out == STANDARD_OUTPUT and as_json:
        raise InputError("--json and --out - would both write to the standard output; give one of them.")
    with progress(100) as report:
        found = score(real, models, fit, options.preparation, report).at(options.delta)
    shown = ComparisonReport(found)
    if out:
        if ending == ".json":
            content = json.dumps(found.to_dict(), allow_nan=False)
        else:
            content = report_html(found) if ending == ".html" else shown.exported(ending)
        with writing_out(out, force) as file:  # Without a byte order mark, Excel misreads W₁.
            file.write(content.encode("utf-8-sig" if ending == ".csv" else "utf-8", "replace"))
    if as_json:
        print_json(found.to_dict())
    elif out != STANDARD_OUTPUT:
        say(shown.caption)
        print_table(shown.table)
        for line in (*shown.display.notes, "Assumptions:"):
            say(line)
        for assumption in shown.assumptions:
            say(f"  {assumption.state}: {assumption.text}")
    if any(one.status == "invalid" for one in found.intervals.values()):
        raise typer.Exit(1)
