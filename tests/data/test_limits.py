"""Under a 4 GB cap on address space, a file within the limits works and one beyond them is refused."""

import gzip
import io
import json
import shutil
import subprocess
import sys
from string import ascii_uppercase
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pacviz.data import splits
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.sources import load_data

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")
CAPPED = (
    "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2);"
    "from pacviz.__main__ import main; main()"
)


def capped(*arguments):
    return subprocess.run(
        [sys.executable, "-c", CAPPED, *map(str, arguments)], capture_output=True, text=True
    )


def write(path, rows, columns, digits=1, separator=",", start="", name="c", **options):
    """Draws its lines from a small pool, which is far quicker than formatting each. Returns the means."""
    rng = np.random.default_rng(0)
    pool = rng.normal(size=(200_000 // columns, columns)).round(digits)
    lines = [separator.join(f"{x:.{digits}f}" for x in row) + "\n" for row in pool.tolist()]
    drawn = rng.integers(len(pool), size=rows)
    with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w", **options) as file:
        file.write(start + separator.join(f"{name}{at}" for at in range(columns)) + "\n")
        file.writelines(lines[at] for at in drawn.tolist())
    return np.bincount(drawn, minlength=len(pool)) @ pool / rows


def check(path, rows, means):
    done = capped("data", path, "--json")
    path.unlink()
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["rows"], found["mean"]) == (rows, pytest.approx(means, abs=1e-9))


def test_a_wide_file_reserves_no_more_than_it_needs(tmp_path):
    check(path := tmp_path / "t.csv", 600, write(path, 600, 2000, digits=3))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows", "columns", "options"),
    [
        ("t.csv", 19_900, 2000, {"digits": 9}),
        ("t.csv", 49_990, 2000, {"start": "# x\n", "name": "é", "encoding": "cp1252", "newline": "\r\n"}),
        ("t.txt", 4_999_990, 20, {"separator": " "}),
        ("t.csv.gz", 1_000_000, 100, {}),
    ],
)
def test_the_largest_text_files_are_read(tmp_path, name, rows, columns, options):
    check(path := tmp_path / name, rows, write(path, rows, columns, **options))


def test_a_large_table_gets_a_smaller_default_n_and_says_so(csv_file, monkeypatch):
    monkeypatch.setattr(splits, "_LARGE_TABLE", 399)
    monkeypatch.setattr(splits, "_LARGEST_CERTIFICATE", 100)
    data = load_data({"data": csv_file(["a", "b"], rows=200)})
    assert "The default n is 50" in data.reference.notes[0]
    assert [len(data.splits(make_settings("vae", n)).certificate) for n in ({}, {"n": 90})] == [50, 90]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["vae", "wgan", "ebgan"])
@pytest.mark.parametrize(
    ("rows", "columns"), [(20_000, 2000), (49_990, 2000), (4_999_990, 20), (4_999_990, 8)]
)
def test_the_largest_tables_are_trained_on_and_certified(tmp_path, model, rows, columns):
    np.save(path := tmp_path / "t.npy", np.random.default_rng(0).standard_normal((rows, columns), np.float32))
    done = capped("train", model, "--data", path, "--steps", "2", "--json")
    shutil.rmtree(tmp_path)
    assert (done.returncode, '"status": "certified"' in done.stdout) == (0, True), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "columns"), [(49_990, 2000), (4_999_990, 20), (4_999_990, 1)])
def test_the_largest_tables_are_compared(tmp_path, rows, columns):
    for seed, name in enumerate(("real", "fit", "a", "b")):
        np.save(tmp_path / name, np.random.default_rng(seed).standard_normal((rows, columns), np.float32))
    files = {"real": "real", "fit": "fit", "a": "generated", "b": "generated"}
    done = capped("certify", *(f"--{flag}={tmp_path / name}.npy" for name, flag in files.items()), "--json")
    shutil.rmtree(tmp_path)
    assert done.returncode == 0, done.stderr
    assert [model["interval"]["status"] for model in json.loads(done.stdout)["models"]] == ["certified"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["t.npy", "t.parquet"])
def test_the_largest_typed_files_are_read(tmp_path, name):
    values = np.random.default_rng(0).integers(-100, 100, (1_000_000, 100), np.int32)
    path = tmp_path / name
    np.save(path, values) if name == "t.npy" else pd.DataFrame(values).add_prefix("c").to_parquet(path)
    check(path, len(values), values.mean(axis=0))


@pytest.mark.slow
def test_the_largest_workbook_is_read(tmp_path):
    """Cells of one digit, so that as many as possible fit the limit on its unzipped size."""
    values = np.random.default_rng(0).integers(10, size=(680_000, 26))
    row = "".join(f'<c r="{letter}{{0}}"><v>{{{at}}}</v></c>' for at, letter in enumerate(ascii_uppercase, 1))
    openpyxl.Workbook().save(empty := tmp_path / "empty.xlsx")
    with (
        ZipFile(empty) as old,
        ZipFile(path := tmp_path / "t.xlsx", "w", ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in set(old.namelist()) - {sheet := "xl/worksheets/sheet1.xml"}:
            new.writestr(name, old.read(name))
        with io.TextIOWrapper(new.open(sheet, "w")) as file:
            file.write("<worksheet><sheetData>")
            file.writelines(
                f"<row>{row.format(at, *cells)}</row>" for at, cells in enumerate(values.tolist(), 1)
            )
            file.write("</sheetData></worksheet>")
    check(path, len(values), values.mean(axis=0))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "line", "count", "cause"),
    [
        ("t.csv", b"1,", 200_000_000, "a line is longer than the limit"),
        ("t.csv", b"1," * 99 + b"1\n", 2_000_000, "200,000,000 cells"),
        ("t.csv", b"#\n", 200_000_000, "rows; the limit"),
        ("t.csv.gz", b"1,2\n", 150_000_000, "unpacked; the limit is 500 MB"),
    ],
    ids=["line", "cells", "rows", "packed"],
)
def test_a_file_beyond_a_limit_is_refused(tmp_path, name, line, count, cause):
    path = tmp_path / name
    path.write_bytes(gzip.compress(line * count, 1) if name.endswith(".gz") else line * count)
    done = capped("data", path)
    path.unlink()
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
