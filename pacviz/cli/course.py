"""`pacviz exercises`, `page` and `site`: teaching material that needs no server."""

import re
from pathlib import Path
from typing import Annotated

import typer

from pacviz.cli.common.options import Json, check_seed, whole_number
from pacviz.cli.common.out_files import (
    STANDARD_OUTPUT,
    Force,
    check_out,
    check_replaceable,
    out_name,
    write_errors_explained,
    writing_out,
)
from pacviz.cli.common.output import print_json, say
from pacviz.runs.disk.files import MB
from pacviz.runs.home.store import Store
from pacviz.util.errors import InputError


def exercises(
    seed: Annotated[
        int,
        typer.Option(parser=whole_number, metavar="S", help="Each seed gives the exercises other numbers."),
    ] = 0,
    answers: Annotated[bool, typer.Option("--answers", help="Add the answers, with their working.")] = False,
    url: Annotated[
        str, typer.Option(help="The address at which students reach the app.")
    ] = "http://127.0.0.1:8501",
    as_json: Json = False,
) -> None:
    """Print the course's exercises as Markdown."""
    check_seed(seed)
    if not re.fullmatch(r"https?://[^\s?#()<>]+", url):
        raise InputError(f"--url must be an address such as https://example.org/pacviz, not {url!r}.")
    from pacviz.course.handout import as_markdown, handout

    document = handout(seed, answers, url)
    if as_json:
        print_json(document)
    else:
        print(as_markdown(document))


def page(
    run: Annotated[str, typer.Argument(metavar="RUN|SWEEP", help="The id of a run or of a sweep.")],
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The file to write.")],
    force: Force = False,
) -> None:
    """Write a run or a sweep as one HTML file that needs no server and no network."""
    from pacviz.course.static.lab import Page, disclosure, own_data

    check_out(out, [".html", ".htm"], force)
    shown = Page.of(Store(), run)
    if warning := disclosure(own_data(shown.runs[0])):
        say(warning, stderr=True)
    content = shown.html().encode()
    with writing_out(out, force) as file:
        file.write(content)
    say(f"Wrote {out_name(out)}, {len(content) / MB:.1f} MB.", stderr=True)


def site(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder, or an earlier site.")],
    seed: Annotated[
        int,
        typer.Option(
            parser=whole_number, metavar="S", help="The seed of the lessons' samples and exercises."
        ),
    ] = 0,
    force: Force = False,
) -> None:
    """Write the course, its proofs and the example labs as a static website that needs no server."""
    check_seed(seed)
    if out == STANDARD_OUTPUT:
        raise InputError("A site is many files and cannot be printed; name a folder with --out.")
    from pacviz.course.static.site import site_files

    builders = {out / name: build for name, build in site_files(seed)}
    size = 0
    with write_errors_explained(out):
        check_replaceable(builders, force)
        is_new_site = not any(path.exists() for path in builders)
        if is_new_site and not force and any(out.glob("[!.]*")):
            raise InputError(
                f"{out} holds other files; name a new or empty folder, or add --force to write beside them."
            )
        for folder in {path.parent for path in builders}:
            folder.mkdir(parents=True, exist_ok=True)
    for path, build in builders.items():
        with writing_out(path, force) as file:
            size += file.write(build().encode())
    say(f"Wrote {size / MB:.0f} MB. Open {out / 'index.html'}, or put the folder on a web host.", stderr=True)
