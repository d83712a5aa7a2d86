"""`pacviz sample`, and the formats that it writes."""

import codecs
import gzip
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Annotated

import numpy as np
import typer

from pacviz.cli.common.options import whole_number
from pacviz.cli.common.out_files import STANDARD_OUTPUT, Force, called, check_out, writing_out
from pacviz.cli.common.output import say
from pacviz.cli.runs import RunId
from pacviz.data.domain import to_bytes
from pacviz.runs.home.store import Store
from pacviz.runs.sampling import Samples
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError
from pacviz.util.image_sheets import png, sheet
from pacviz.util.progress import Report, progress
from pacviz.util.tables import write_csv
from pacviz.util.text import printable

_OUT = "A .csv, .tsv, .csv.gz, .parquet, .npy or .xlsx; for images a .png too. With -, CSV is printed."
_WORKBOOK_ROWS, _WORKBOOK_CELLS = 2**20 - 1, 10_000_000
Pieces = Iterable[Floats]


def sample(
    run: RunId,
    out: Annotated[Path, typer.Option(metavar="FILE", help=_OUT)],
    n: Annotated[int, typer.Option("-n", parser=whole_number, metavar="N", help="How many points.")] = 1000,
    seed: Annotated[
        int, typer.Option(parser=whole_number, metavar="S", help="The same seed gives the same points.")
    ] = 0,
    force: Force = False,
) -> None:
    """Write points from a run's final model, in the data's own units."""
    samples, ending = Samples.checked(Store().open(run), n, seed), check_out(out, _WRITERS, force)
    if ending == ".png" and not samples.run.plan.space.is_image:
        raise InputError(f"Run {run} is not on images; write its points to a .csv file.")
    if ending == ".xlsx" and n > (most := min(_WORKBOOK_ROWS, _WORKBOOK_CELLS // len(samples.columns))):
        raise InputError(f"A workbook takes {most:,} of these points; write more to a .csv or a .parquet.")
    if out == STANDARD_OUTPUT:  # With no bar, which would run into the points on a terminal.
        with writing_out(out, force) as file:
            _text(file, samples, samples, marked=False)
    else:
        with writing_out(out, force) as file, progress(n) as report:
            _WRITERS[ending](file, samples, _reported(samples, report))
    say(f"Wrote {n:,} points to {called(out)}.", stderr=True)


def _reported(pieces: Pieces, report: Report) -> Iterator[Floats]:
    done = 0
    for piece in pieces:
        yield piece
        report("points", done := done + len(piece))


def _text(file: IO[bytes], samples: Samples, pieces: Pieces, between: str = ",", marked: bool = True) -> None:
    if marked and not "".join(samples.columns).isascii():  # Or Excel would read another encoding.
        file.write(codecs.BOM_UTF8)
    rows = (row for piece in pieces for row in piece.tolist())
    write_csv(codecs.getwriter("utf-8")(file), samples.columns, rows, between)


def _gzipped(file: IO[bytes], samples: Samples, pieces: Pieces, between: str = ",") -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
        _text(packed, samples, pieces, between)  # type: ignore[arg-type]


def _npy(file: IO[bytes], samples: Samples, pieces: Pieces) -> None:
    header = {"descr": "<f8", "fortran_order": False, "shape": (samples.count, len(samples.columns))}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(piece.astype("<f8", copy=False).tobytes() for piece in pieces)


def _parquet(file: IO[bytes], samples: Samples, pieces: Pieces) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema([(name, pa.float64()) for name in samples.columns])
    with ParquetWriter(file, schema, use_dictionary=False) as writer:
        for piece in pieces:
            writer.write_table(pa.table(list(piece.T), schema=schema))


def _workbook(file: IO[bytes], samples: Samples, pieces: Pieces) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    page = book.create_sheet("samples")
    header = [WriteOnlyCell(page, printable(name)) for name in samples.columns]
    for cell in header:
        cell.data_type = "s"  # Never a formula.
    page.append(header)
    for piece in pieces:
        for row in piece.tolist():
            page.append(row)
    book.save(file)


def _picture(file: IO[bytes], samples: Samples, pieces: Pieces) -> None:
    images = np.concatenate([to_bytes(piece) for piece in pieces])
    file.write(png(sheet(images, math.ceil(math.sqrt(samples.count)))))


_WRITERS: dict[str, Callable[[IO[bytes], Samples, Pieces], None]] = {
    ".csv": _text,
    ".tsv": partial(_text, between="\t"),
    ".csv.gz": _gzipped,
    ".tsv.gz": partial(_gzipped, between="\t"),
    ".parquet": _parquet,
    ".npy": _npy,
    ".xlsx": _workbook,
    ".png": _picture,
}
