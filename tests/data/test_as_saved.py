"""Tables as programs and people save them, read into grids."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from pacviz.data.options import Preparation
from pacviz.data.reading.delimited import read_delimited
from pacviz.data.reading.numbers import read_column
from pacviz.data.reading.typed import read_arff, read_npy, read_parquet
from pacviz.data.reading.workbook import Workbook


def from_text(text, **options):
    return read_delimited(text.encode(), Preparation(**options))


def from_csv(frame):
    return from_text(frame.to_csv(index=False))


def from_xlsx(frame):
    frame.to_excel(file := io.BytesIO(), index=False)
    return Workbook(file.getvalue(), 500).read(Preparation())


def from_parquet(frame):
    return read_parquet(frame.to_parquet(), 500)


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
