"""Tables as programs and people save them, read into grids."""

import datetime as dt
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pacviz.data.options import Preparation
from pacviz.data.reading import Upload
from pacviz.data.reading.arff import read_arff
from pacviz.data.reading.delimited import read_delimited
from pacviz.data.reading.numbers import read_column
from pacviz.data.reading.typed import read_npy, read_parquet
from pacviz.data.reading.workbook import Workbook
from pacviz.util.errors import InputError
from tests.data.workbooks import workbook


def from_text(text, **options):
    return read_delimited(text.encode(), Preparation(**options))


def from_csv(frame):
    return from_text(frame.to_csv(index=False))


def from_xlsx(frame):
    frame.to_excel(file := io.BytesIO(), index=False)
    return Workbook(file.getvalue(), 500).read(Preparation())


def from_parquet(frame):
    return read_parquet(frame.to_parquet(), 500)


def from_sheets(**sheets):
    return Workbook(workbook(**sheets), 500).read(Preparation())


def table_of(text):
    return Upload(text.encode(), "t.csv").read()


def labels(grid):
    return {name: grid.columns[at].labels().to_pylist() for at, name in grid.names.items()}


PEOPLE = pd.DataFrame(
    {
        "size": [1.0, 2.5, None, -0.0],
        "town": [" Orle\u0301ans ", "Orléans", "NA", "Ulm"],
        "kind": pd.Categorical(["a", "7", None, "a"]),
        "member": pd.array([True, False, None, True], "boolean"),
        "born": pd.to_datetime(["2024-01-31", "2024-02-01 09:30:00", None, "2024-02-02"], format="ISO8601"),
    }
)
PEOPLE_LABELS = {
    "size": ["1", "2.5", None, "0"],
    "town": ["Orléans", "Orléans", None, "Ulm"],
    "kind": ["a", "7", None, "a"],
    "member": ["true", "false", None, "true"],
    "born": ["2024-01-31", "2024-02-01 09:30:00", None, "2024-02-02"],
}


@pytest.mark.parametrize("saved", [from_csv, from_xlsx, from_parquet])
def test_a_cell_has_the_same_label_in_every_format(saved):
    assert labels(saved(PEOPLE)) == PEOPLE_LABELS


def test_a_frames_cells_as_text_have_the_same_labels():
    texts = {name: ["" if pd.isna(cell) else str(cell) for cell in cells] for name, cells in PEOPLE.items()}
    assert {name: read_column(cells).labels().to_pylist() for name, cells in texts.items()} == PEOPLE_LABELS


def test_labels_follow_the_decimal_mark():
    assert read_column(["1,250", "x", "2"]).labels(",").to_pylist() == ["1.25", "x", "2"]
    assert read_column(["1,250", "x", "2"]).labels(".").to_pylist() == ["1250", "x", "2"]
    assert read_column([]).labels().to_pylist() == []


def test_arff_categories_have_labels():
    head = "@relation r\n@attribute size numeric\n@attribute kind {a,'b c',7}\n@data\n"
    grid = read_arff(f"{head}1.0,'b c'\n?,a\n2.5,?\n3,7\n".encode(), 500)
    assert labels(grid) == {"size": ["1", None, "2.5", "3"], "kind": ["b c", "a", None, "7"]}


def test_arff_strings_dates_and_accents_are_read():
    grid = read_arff(
        """% A comment, which isn't data.
@relation r
@attribute 'full name' string
@attribute town{Orléans,Ulm}
@attribute class {1,2}
@attribute born date "yyyy-MM-dd'T'HH:mm:ss"
@attribute size real
@data
'O\\'Neil, 5% "Jo"', Orléans, 2, 2024-01-31T00:00:00, 1.250
% Another, which isn't either.

"Al", 'Ulm', 1, ?, 987
""".encode(),
        500,
    )
    assert labels(grid) == {
        "full name": ['O\'Neil, 5% "Jo"', "Al"],
        "town": ["Orléans", "Ulm"],
        "class": ["2", "1"],
        "born": ["2024-01-31", None],
        "size": ["1.25", "987"],
    }
    assert [column.numbers for column in grid.columns] == [0, 0, 0, 0, 2]


def test_durations_and_times_with_a_zone_have_the_same_label_in_every_format():
    waits = [dt.timedelta(hours=1, milliseconds=500), dt.timedelta(days=2), dt.timedelta(hours=-1)]
    expected = ["0 days 01:00:00.5", "2 days", "-1 days 23:00:00"]
    frame = pd.DataFrame({"n": [4, 2, 7], "wait": waits, "at": pd.Timestamp("2024-01-31 09:30", tz="UTC")})
    for grid in (from_csv(frame), from_parquet(frame)):
        assert (labels(grid)["wait"], labels(grid)["at"]) == (expected, ["2024-01-31 09:30:00+00:00"] * 3)
    assert labels(from_sheets(A=[["n", "wait"], *zip([4, 2, 7], waits, strict=True)]))["wait"] == expected


TEXTS = {"colour": ["red", "dark blue", "red", "green"] * 6, "shape": ["round", "flat", "long"] * 8}
TEXT_ROWS = pd.DataFrame(TEXTS).to_csv(index=False, header=False)


@pytest.mark.parametrize("saved", [from_csv, from_xlsx, from_parquet])
@pytest.mark.parametrize(
    "columns",
    [
        TEXTS,
        {"colour": TEXTS["colour"]},
        TEXTS | {"room": [f"Room {at % 5}" for at in range(24)]},
        TEXTS | {"doors": ["two", "five", "3", "six", "two", "one"] * 4},
        TEXTS | {"doors": ["two", "five", "two"] + ["3", "4", "one"] * 7},
        {"name": [*"ABCDEFGHIJKLMNOPQRSTUVW", "7"], "shape": TEXTS["shape"]},
        {"0": TEXTS["colour"], "1": TEXTS["shape"]},
        {"sign": ["+", "+", "=", "+"] * 6},
    ],
    ids=[
        "two",
        "one",
        "digits in text",
        "few numbers",
        "numbers from the fourth row",
        "last a number",
        "numbered",
        "signs",
    ],
)
def test_a_table_of_text_has_its_header_and_all_its_rows(saved, columns):
    grid = saved(pd.DataFrame(columns))
    assert (labels(grid), grid.notes) == (columns, ())


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "title", ["", "Survey\n\n", "Survey, final\n", "Year{0}2024\n", "Survey{0}\n", "# x\n"]
)
def test_a_table_of_text_is_found_under_a_title(title, separator):
    text = title.format(separator) + pd.DataFrame(TEXTS).to_csv(index=False, sep=separator)
    assert labels(from_text(text)) == TEXTS


def test_a_table_of_text_without_a_header_keeps_its_first_row():
    grid = from_text(TEXT_ROWS)
    assert labels(grid) == {"x1": TEXTS["colour"], "x2": TEXTS["shape"]}
    assert grid.notes == ("Line 1 was read as data; if it names the columns, pass --header 1.",)
    assert labels(from_text(TEXT_ROWS, header=1)) == {"red": TEXTS["colour"][1:], "round": TEXTS["shape"][1:]}


def test_a_sheet_of_text_is_preferred_to_a_cover():
    rows = [list(TEXTS), *zip(*TEXTS.values(), strict=True)]
    assert labels(from_sheets(Cover=[["Year", 2024]], Main=rows)) == TEXTS


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a,b\n\n,\n1.5,2\n  \n# x\n,\n3.5,4\n\n,\n\n", [3, 4, 7, 8, 10]),
        ("a\tb\n\t\n\n1.5\t2\n3.5\t4\n\t\n", [2, 4, 5, 6]),
        ('a\n""\n\n1.5\n3.5\n""\n', [2, 4, 5, 6]),
        ("a b\n\n1.5 2\n \t\n3.5 4\n", [3, 5]),
        (",\n\n1.5,2\n3.5,4\n", [1, 3, 4]),
        ('Survey,\n,\n"a\nin cm",b\n,\n\n1.5,2\n3.5,4\n', [5, 7, 8]),
    ],
    ids=["commas", "tabs", "one column", "spaces", "no header", "name on two lines"],
)
def test_a_blank_line_is_no_row_but_a_line_of_empty_cells_is(text, lines):
    grid = from_text(text)
    assert grid.lines.tolist() == lines
    assert grid.columns[0].labels().drop_null().to_pylist() == ["1.5", "3.5"]


@pytest.mark.parametrize("saved", [from_csv, from_xlsx, from_parquet])
@pytest.mark.parametrize("names", [["a"], ["a", "b"]])
@pytest.mark.parametrize("cells", [[None] * 400 + ["1.5", None, "2.5"] + [None] * 3, [None] * 5])
def test_rows_of_nan_are_rows_in_every_format(saved, names, cells):
    assert labels(saved(pd.DataFrame(dict.fromkeys(names, cells), dtype=float))) == dict.fromkeys(
        names, cells
    )


def test_an_arrays_row_of_nan_is_a_row():
    np.save(file := io.BytesIO(), np.array([[np.nan, np.nan], [1, 2]]))
    assert labels(read_npy(file.getvalue())) == {"x1": [None, "1"], "x2": [None, "2"]}


GOOD_ROWS = "".join(f"{160 + at}.5,{60 + at % 7}.25,{'MF'[at % 2]}\n" for at in range(30))
FAILED_ROWS = [",,", ",,M", "nan,nan,nan", "NA,NA,F", "-,-,-", "error,error,error", "error,70.5,M", "ERROR"]


@pytest.mark.parametrize("count", [1, 3, 400])
@pytest.mark.parametrize("failed", [*FAILED_ROWS, "foo,bar,baz", "x,x,M", "Sorry, I cannot, really", "1,x,M"])
def test_failed_rows_under_the_header_are_rows(failed, count):
    grid = from_text("h,w,sex\n" + f"{failed}\n" * count + GOOD_ROWS)
    assert (grid.header, grid.lines.tolist()) == (("h", "w", "sex"), list(range(2, count + 32)))
    assert labels(grid)["h"][count:] == [f"{160 + at}.5" for at in range(30)]


@pytest.mark.parametrize("count", [1, 3, 400])
@pytest.mark.parametrize("failed", FAILED_ROWS)
def test_failed_rows_at_the_top_of_a_file_without_a_header_are_rows(failed, count):
    grid = from_text(f"{failed}\n" * count + GOOD_ROWS)
    assert (grid.header, grid.lines.tolist()) == (None, list(range(1, count + 31)))


@pytest.mark.parametrize(
    "top", ["h\nerror", "h\noops\noops", "h,w\noops,oops", "h,w\nfailed,timeout", "0,1\nerror,error", "error"]
)
def test_a_failed_row_is_not_the_header_of_a_narrow_table(top):
    names = tuple(top.split("\n")[0].split(","))
    grid = from_text(top + "\n" + "".join(",".join([f"{at}.5"] * len(names)) + "\n" for at in range(9)))
    assert (grid.header, len(grid.lines)) == (names, 9 + top.count("\n"))


def test_failed_rows_at_the_top_of_a_sheet_are_rows():
    grid = from_sheets(A=[["h", "w"], ["error", "error"], [None, "n/a"], [1.5, 2], [3.5, 4]])
    assert labels(grid) == {"h": ["error", None, "1.5", "3.5"], "w": ["error", None, "2", "4"]}


@pytest.mark.parametrize(
    ("beneath", "first"),
    [("cm,kg,", 3), ("mmHg,bpm,text", 3), ("-----", 3), ("(cm),(kg),\n---,---,---", 4), ("cm,kg,\n" * 3, 4)],
)
def test_at_most_two_lines_of_units_or_rulers_are_no_rows(beneath, first):
    grid = from_text(f"h,w,sex\n{beneath}\n{GOOD_ROWS}")
    assert (grid.header, grid.lines[0]) == (("h", "w", "sex"), first)


@pytest.mark.parametrize(
    "title", ["Heights, weights, sexes\n", "Heights,weights,sexes\n\n", "Survey,,\n,,\n"]
)
def test_a_title_as_wide_as_the_table_is_not_its_header(title):
    grid = from_text(f"{title}h,w,sex\n{GOOD_ROWS}")
    assert (grid.header, len(grid.lines)) == (("h", "w", "sex"), 30)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            "pay\n\n65 101\n7 250\n",
            "Line 3 was read as one number; if it is several, pass --separator space.",
        ),
        (
            "mass, kg\n70,5\n81,25\n",
            "Line 2 was read as one number; if it is several, pass --separator comma.",
        ),
        ("a b\n65 101\n7 250\n", "Line 2 was read as separate cells; if it is one, pass --separator none."),
    ],
)
def test_a_doubt_about_the_separator_gives_the_line_and_not_its_text(text, note):
    assert from_text(text).notes == (note,)


BODIES = pd.DataFrame(
    np.random.default_rng(0).normal([170, 70], [9, 8], (100, 2)).round(1),
    pd.Index([f"P{at:03}" for at in range(100)], name="person"),
    ["height", "weight"],
)


@pytest.mark.parametrize("gap", ["", ",,\n", "\n"])
@pytest.mark.parametrize(
    "names",
    [
        "Mean,SD,Min,Q1,Median,Q3,Max",
        "count,mean,std,min,25%,50%,75%,max",
        "Min.,1st Qu.,Median,Mean,3rd Qu.,Max.",
        "Mean,Gini,SD,Min,Max,Outliers",
        "Min,Max,Range",
        "Mean,Standard Error,Median,Mode,Standard Deviation,Variance,Kurtosis,Skewness,Range,Sum,Count",
    ],
)
def test_a_block_of_statistics_under_the_rows_is_left_out(names, gap):
    block = [f"{name},{150 + at}.5,{50 + at}.5\n" for at, name in enumerate(names.split(","))]
    table = table_of(BODIES.to_csv() + gap + "".join(block))
    assert table.values.tolist() == BODIES.to_numpy().tolist()
    assert f"Left out {len(block)} rows (lines {102 + bool(gap)}, " in " ".join(table.notes)


def test_rows_that_only_resemble_statistics_stay():
    block = "Mean,170.5,70.5\nSD,9.5,8.5\n"
    assert len(table_of(BODIES.rename({"P099": "Max"}).to_csv() + ",,\n" + block).values) == 100
    assert len(table_of(BODIES.assign(kind=["mean", "min", "max", "sd"] * 25).to_csv()).values) == 100
    assert len(table_of(BODIES.assign(smokes="n").to_csv() + "Total,17000,7000,\n").values) == 100


@pytest.mark.parametrize("zero", [" $-   ", "$ -", "-   €", "£–"])
def test_a_dash_beside_a_currency_sign_is_zero(zero):
    assert read_column([zero, " $   12.50 ", " $ (3.25)", "-"]).labels().to_pylist() == [
        "0",
        "12.5",
        "-3.25",
        None,
    ]
    sign = zero.strip(" -–")
    assert table_of(f"sale,refund\n5.5,{zero}\n7.5,{sign}2.5\n").values.tolist() == [[5.5, 0], [7.5, 2.5]]


@pytest.mark.parametrize("index", [[], ["subject"], ["site", "subject"]])
def test_parquet_marks_the_columns_of_a_pandas_index(index):
    frame = pd.DataFrame({"subject": [7, 3, 12], "site": [1, 1, 2], "height": [1.5, 1.75, 1.6]})
    grid = from_parquet(frame.set_index(index) if index else frame)
    assert [grid.names[at] for at in grid.index] == index


def workbook_with(value, number_format):
    book = openpyxl.Workbook()
    for row in [["height", "weight", "elapsed"], [1.5, 60, value], [1.75, 70, value], [1.6, 65, value]]:
        book.active.append(row)
    for cell in book.active["C"][1:]:
        cell.number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("number_format", ["[h]:mm:ss", "yyyy-mm-dd", "[mm]:ss"])
@pytest.mark.parametrize("value", [1_700_000_000, -1e15, 1e300])
def test_a_date_or_duration_out_of_range_is_text(value, number_format, capfd):
    table = Upload(workbook_with(value, number_format), "t.xlsx").read()
    assert (table.columns, table.values.tolist()) == (
        ("height", "weight"),
        [[1.5, 60], [1.75, 70], [1.6, 65]],
    )
    assert ("'elapsed'" in " ".join(table.notes), capfd.readouterr().err) == (True, "")


@pytest.mark.parametrize("number_format", ["General", '#,##0 "days"', "[Red]0.00E+00"])
def test_a_large_number_in_another_format_stays_a_number(number_format):
    grid = Workbook(workbook_with(1_700_000_000, number_format), 500).read(Preparation())
    assert grid.columns[2].read().tolist() == [1_700_000_000] * 3


@pytest.mark.parametrize("value", [1_700_000_000, -1e15])
def test_a_date_out_of_range_that_the_scan_misses_gives_one_line(value, monkeypatch):
    monkeypatch.setattr("pacviz.data.reading.workbook.find_time_styles", lambda archive: set())
    with pytest.raises(InputError, match="a date or a duration that is out of range"):
        Upload(workbook_with(value, "[h]:mm:ss"), "t.xlsx").read()


@pytest.mark.parametrize("with_commas", [range(1, 100, 20), range(0, 100, 2), range(5, 100)])
@pytest.mark.parametrize("units", ["", "  no,  cm,  cm, File names: see the index\n"])
def test_bare_commas_in_the_last_columns_text_cost_no_row(units, with_commas):
    photos = [f"['p{at}.jpg', 'q.jpg', 7]" if at in with_commas else f"['p{at}.jpg']" for at in range(100)]
    rows = [f"{at + 1:4}, {h:8}, {w:8}, {photos[at]}\n" for at, (h, w) in enumerate(BODIES.to_numpy())]
    table = table_of(text := f"Plot,   Height,    Width, Photos\n{units}{''.join(rows)}")
    assert (table.columns, table.values.tolist()) == (("Height", "Width"), BODIES.to_numpy().tolist())
    assert labels(from_text(text))["Photos"] == photos


@pytest.mark.parametrize("row", ["Smith, Jo,1.5,M,fine", "Al,1,234.5,M,fine"])
def test_a_bare_comma_further_left_is_not_taken_for_one_in_the_last_column(row):
    grid = from_text("name,h,sex,remark\n" + "Al,1.5,M,fine\n" * 5 + row + "\n")
    assert labels(grid)["sex"] == ["M"] * 5 + [None]
