"""Workbooks, Parquet, .npy, and the limits of every format."""

import datetime
import io
import re
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pacviz.data.options import Preparation
from pacviz.data.reading import Upload, read_file
from pacviz.util.errors import InputError
from tests.data.workbooks import workbook

VALUES = [[1.234, -2.25], [987, 4], [0.1 + 0.7, 6]]
TABLE = [["a", "b"], *VALUES]


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def npy(array):
    return saved(lambda file: np.save(file, array))


def rezipped(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


@pytest.mark.parametrize("prefix", [b"", b"x:"])
def test_a_sheet_is_measured_and_mended_however_its_xml_is_spelled(prefix):
    def respelled(xml, address):
        xml = xml.replace(b'<c r="B3"', b"<c\nr = '%s'" % address)
        if prefix:
            xml = re.sub(rb"<(/?)(?=[a-z])", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x=")
        return xml

    book = openpyxl.Workbook()
    for row in [["a", "b"], [1.5, 2e9], [2.5, 3e9]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "[h]:mm"
    near = rezipped(saved(book.save), lambda xml: respelled(xml, b"B3"))
    assert Upload(near, "t.xlsx").grid(Preparation()).columns[1].text(1) == "3000000000 days"
    assert "too large" in refusal(
        rezipped(saved(book.save), lambda xml: respelled(xml, b"ALL99999")), "t.xlsx"
    )


def refusal(content, name, **options):
    with pytest.raises(InputError, match=rf"\A{name}: [^\n]+\Z") as error:
        Upload(content, name, **options).read()
    return str(error.value)


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Survey of 2024"], [], *([None, *row] for row in TABLE), [], [None, "Total", 7.75]],
        [["a", None, "b"], ["(kg)", None, "(cm)"], *([a, None, b] for a, b in VALUES)],
        [["a", "b"], [1.234, "−2,25"], [" 987 ", 4], VALUES[2]],
        [["a", "b", "day", "ok"], *([*row, datetime.date(2024, 1, 1), True] for row in VALUES)],
        [[2024], *TABLE],
        [*TABLE, ["#DIV/0!", 1], [None, 2], ["n/a", 3]],
    ],
    ids=[
        "clean",
        "title and total",
        "units",
        "numbers as text",
        "dates and truths",
        "year",
        "errors and gaps",
    ],
)
def test_a_sheet_reads_as_the_clean_one(rows):
    table = Upload(workbook(A=rows), "T.XLSX").read()
    assert (table.columns, table.values.tolist()) == (("a", "b"), VALUES)


def test_the_sheet_with_numbers_is_read_unless_another_is_picked():
    upload = Upload(workbook(Cover=[["Year", 2024]], Main=TABLE, More=[["c"], [1], [2]]), "t.xlsx")
    assert upload.read().values.tolist() == VALUES
    assert upload.read().notes == ("Read sheet 'Main'; --sheet picks another: 'Cover', 'More'.",)
    assert upload.read(Preparation(sheet="More")).values.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="the sheets are 'Cover', 'Main', 'More'"):
        upload.read(Preparation(sheet="Less"))


def test_a_far_cell_spoils_only_its_own_sheet():
    upload = Upload(workbook(Far=[[1], {"XFD": "x"}], Main=TABLE), "t.xlsx")
    assert upload.read().values.tolist() == VALUES
    assert upload.read(Preparation(sheet="Main")).values.tolist() == VALUES
    with pytest.raises(InputError, match=r"sheet 'Far' is too large: .* 16,384 columns"):
        upload.read(Preparation(sheet="Far"))


def test_text_pasted_into_one_column_of_a_sheet_is_pointed_out():
    upload = Upload(workbook(A=[["h,w"], ["25,22"], ["31,7"]]), "t.xlsx")
    assert "'h,w' was read as one column" in upload.read().notes[0]
    with pytest.raises(InputError, match="--separator does not apply to an XLSX workbook"):
        upload.read(Preparation(separator="comma"))
    with pytest.raises(InputError, match="--encoding does not apply to an XLSX workbook"):
        upload.read(Preparation(encoding="utf-8"))


def test_a_dropped_row_has_the_number_that_the_sheet_shows():
    (dropped,) = Upload(workbook(A=[[], ["Title"], *TABLE, ["oops", 1]]), "t.xlsx").read().dropped
    assert (dropped.lines.tolist(), dropped.why) == ([7], "'a' is not a number")


def test_parquet_keeps_its_numbers_and_names_what_it_leaves_out():
    frame = pd.DataFrame(
        {
            "float": [1.234, 987, None],
            "int": pd.array([1, 2, 3], dtype="Int32"),
            "decimal": [Decimal("1.100"), Decimal("2.200"), Decimal("3.300")],
            "text": ["1,5", "2,5", None],
            "kind": pd.Categorical(["x", "y", "x"]),
            "day": pd.to_datetime(["2024-01-01"] * 3),
            "wait": pd.to_timedelta([5, 6, 9], "s"),
            "list": [[1], [2], [3]],
            "ok": [True, False, True],
        },
        index=[7, 3, 7],
    )
    table = Upload(saved(frame.to_parquet), "t.parquet").read()
    assert table.columns == ("float", "int", "decimal", "text")
    assert table.values.tolist() == [[1.234, 1, 1.1, 1.5], [987, 2, 2.2, 2.5]]
    assert all(repr(name) in " ".join(table.notes) for name in ("kind", "day", "wait", "list", "ok", "float"))


@pytest.mark.parametrize(
    ("array", "columns", "values"),
    [
        (np.array(VALUES), ("x1", "x2"), VALUES),
        (np.asfortranarray(VALUES).astype(">f8"), ("x1", "x2"), VALUES),
        (np.array([1.5, np.nan, 2.5], np.float32), ("x1",), [[1.5], [2.5]]),
        (
            np.array([(3, 0.5, "x")], [("n", "i2"), ("größe", "f8"), ("tag", "U1")]),
            ("n", "größe"),
            [[3, 0.5]],
        ),
    ],
)
def test_an_array_is_read(array, columns, values):
    table = Upload(npy(array), "t.npy").read()
    assert (table.columns, table.values.tolist()) == (columns, values)


def test_an_array_of_objects_is_never_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    assert "Python objects" in refusal(npy(np.array([Marker()])), "t.npy")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda: b"", "t.xlsx", "empty"),
        (lambda: workbook(A=[]), "t.xlsx", "sheet 'A' is empty"),
        (lambda: workbook(A=TABLE)[:-40], "t.xlsx", "damaged"),
        (lambda: rezipped(workbook(A=TABLE), lambda xml: xml[:-200]), "t.xlsx", "damaged"),
        (lambda: saved(lambda file: np.savez(file, VALUES)), "t.npz", "no XLSX workbook"),
        (lambda: b"a,b\n1,2\n", "t.xlsx", "not an XLSX workbook"),
        (lambda: b"a,b\n1,2\n", "t.parquet", "not a Parquet file"),
        (lambda: saved(pd.DataFrame({"a": [1.5]}).to_parquet)[:-9], "t.parquet", "damaged"),
        (lambda: saved(pd.DataFrame({"a": [1.5]})[:0].to_parquet), "t.parquet", "no column holds numbers"),
        (lambda: npy(np.ones((9, 2)))[:-8], "t.npy", "damaged"),
        (lambda: npy(np.ones((2, 2, 2))), "t.npy", "(2, 2, 2)"),
        (lambda: npy(np.ones(3, complex)), "t.npy", "no column holds numbers"),
        (lambda: npy(np.array([1, np.inf])), "t.npy", "infinite"),
        (lambda: b"1\n" * 5_000_002, "t.csv", "rows; the limit is 5,000,000"),
        (lambda: (b"1," * 2000 + b"1\n") * 3, "t.csv", "2,001 columns; the limit is 2,000"),
        (lambda: npy(np.ones((1, 2001))), "t.npy", "2,001 columns"),
        (
            lambda: saved(pd.DataFrame({"a": np.zeros(5_000_001, "i1")}).to_parquet),
            "t.parquet",
            "5,000,001 rows",
        ),
        (
            lambda: rezipped(workbook(A=TABLE), lambda xml: xml.replace(b'r="B4"', b'r="ALL1000000"')),
            "t.xlsx",
            "1,000,000,000 cells",
        ),
    ],
)
def test_a_bad_or_oversized_file_gives_one_line(make, name, cause):
    assert cause in refusal(make(), name)


def test_a_file_that_is_small_only_while_packed_is_refused():
    book = rezipped(workbook(A=TABLE), lambda xml: xml + b" " * 3_000_000)
    repeated = saved(pd.DataFrame({"a": 1.5, "b": ["x" * 1000] * 3000}).to_parquet)
    assert max(len(book), len(repeated)) < 100_000
    assert "3.1 MB unzipped; the limit is 1 MB" in refusal(book, "t.xlsx", most_megabytes=1)
    assert "3.0 MB unpacked; the limit is 1 MB" in refusal(repeated, "t.parquet", most_megabytes=1)


def test_a_file_above_the_limit_is_refused_by_its_size(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(InputError, match=r"600\.0 MB; the limit is 500 MB"):
        read_file(tmp_path / "t.csv")
