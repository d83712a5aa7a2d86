"""`pacviz sample`, and the formats that it writes."""

import codecs
import gzip
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Annotated

import numpy as np
import typer

from pacviz.cli.common.options import whole_number
from pacviz.cli.common.out_files import STANDARD_OUTPUT, Force, check_out, out_name, writing_out
from pacviz.cli.common.output import say
from pacviz.cli.runs import RunId
from pacviz.data.domain import to_bytes
from pacviz.runs.home.store import Store
from pacviz.runs.sampling import Samples
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError
from pacviz.util.image_sheets import tiled_png
from pacviz.util.progress import Report, progress
from pacviz.util.tables import write_csv
from pacviz.util.text import printable

_OUT = (
    "The file to write: .csv, .tsv, .csv.gz, .parquet, .npy, .xlsx, or .png for images. Give - to print CSV."
)
_WORKBOOK_ROWS, _WORKBOOK_CELLS = 2**20 - 1, 10_000_000
Batches = Iterable[Floats]


def sample(
    run: RunId,
    out: Annotated[Path, typer.Option(metavar="FILE", help=_OUT)],
    n: Annotated[
        int, typer.Option("-n", parser=whole_number, metavar="N", help="The number of points.")
    ] = 1000,
    seed: Annotated[
        int, typer.Option(parser=whole_number, metavar="S", help="The same seed gives the same points.")
    ] = 0,
    force: Force = False,
) -> None:
    """Write points from a run's final model, in the data's own units."""
    samples, ending = Samples.checked(Store().open(run), n, seed), check_out(out, _WRITERS, force)
    if ending == ".png" and not samples.run.plan.space.is_image:
        raise InputError(
            f"Run {run} is not on images, so it cannot give a .png; write its points to a .csv file."
        )
    if ending == ".xlsx" and n > (most := min(_WORKBOOK_ROWS, _WORKBOOK_CELLS // len(samples.columns))):
        raise InputError(f"A workbook takes at most {most:,} of these points; use .csv or .parquet for more.")
    if out == STANDARD_OUTPUT:  # Show no progress bar: on a terminal it would mix with the points.
        with writing_out(out, force) as file:
            _write_text(file, samples, samples, with_byte_order_mark=False)
    else:
        with writing_out(out, force) as file, progress(n) as report:
            _WRITERS[ending](file, samples, _with_progress(samples, report))
    say(f"Wrote {n:,} points to {out_name(out)}.", stderr=True)


def _with_progress(batches: Batches, report: Report) -> Iterator[Floats]:
    done = 0
    for batch in batches:
        yield batch
        report("points", done := done + len(batch))


def _write_text(
    file: IO[bytes],
    samples: Samples,
    batches: Batches,
    separator: str = ",",
    with_byte_order_mark: bool = True,
) -> None:
    if with_byte_order_mark and not "".join(samples.columns).isascii():  # Excel needs the mark.
        file.write(codecs.BOM_UTF8)
    rows = (row for batch in batches for row in batch.tolist())
    write_csv(codecs.getwriter("utf-8")(file), samples.columns, rows, separator)


def _write_gzipped(file: IO[bytes], samples: Samples, batches: Batches, separator: str = ",") -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
        _write_text(packed, samples, batches, separator)  # type: ignore[arg-type]


def _write_npy(file: IO[bytes], samples: Samples, batches: Batches) -> None:
    header = {"descr": "<f8", "fortran_order": False, "shape": (samples.count, len(samples.columns))}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(batch.astype("<f8", copy=False).tobytes() for batch in batches)


def _write_parquet(file: IO[bytes], samples: Samples, batches: Batches) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema([(name, pa.float64()) for name in samples.columns])
    with ParquetWriter(file, schema, use_dictionary=False) as writer:
        for batch in batches:
            writer.write_table(pa.table(list(batch.T), schema=schema))


def _write_workbook(file: IO[bytes], samples: Samples, batches: Batches) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    page = book.create_sheet("samples")
    header = [WriteOnlyCell(page, printable(name)) for name in samples.columns]
    for cell in header:
        cell.data_type = "s"  # Store a name as text, even if it starts with = like a formula.
    page.append(header)
    for batch in batches:
        for row in batch.tolist():
            page.append(row)
    book.save(file)


def _write_png(file: IO[bytes], samples: Samples, batches: Batches) -> None:
    file.write(tiled_png(np.concatenate([to_bytes(batch) for batch in batches])))


_WRITERS: dict[str, Callable[[IO[bytes], Samples, Batches], None]] = {
    ".csv": _write_text,
    ".tsv": partial(_write_text, separator="\t"),
    ".csv.gz": _write_gzipped,
    ".tsv.gz": partial(_write_gzipped, separator="\t"),
    ".parquet": _write_parquet,
    ".npy": _write_npy,
    ".xlsx": _write_workbook,
    ".png": _write_png,
}
