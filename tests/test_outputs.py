"""The files that commands write: each is in the format that its name says."""

import codecs
import io
import tracemalloc
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import pacviz
from pacviz import cli

RUN = "example-wgan-ring"


def write(command, run, out, *more):
    return cli.run([command, run, "--out", str(out), *map(str, more)])


@pytest.fixture
def mine(csv_file, small_run):
    """(a user's file, the id of a run on it)"""
    path = csv_file(["Größe", "=1+1"], 60)
    return path, small_run(data=path, n=20, steps=2).id


def test_samples_are_in_the_format_of_their_name(mine, tmp_path):
    wanted = pacviz.open_run(run := mine[1]).sample(50, seed=3)
    readers = {
        "x.csv": pd.read_csv,
        "x.txt": pd.read_csv,
        "x.CSV.GZ": lambda path: pd.read_csv(path, compression="gzip"),
        "x.tsv": lambda path: pd.read_csv(path, sep="\t"),
        "x.parquet": pd.read_parquet,
        "x.xlsx": lambda path: pd.read_excel(path, engine="calamine"),
        "x.npy": lambda path: pd.DataFrame(np.load(path), columns=wanted.columns),
    }
    for name, read in readers.items():
        assert write("sample", run, tmp_path / name, "-n", 50, "--seed", 3) == 0
        found = read(tmp_path / name)
        np.testing.assert_allclose(found, wanted, rtol=1e-14)
        inert = "" if name.endswith(("parquet", "xlsx", "npy")) else "'"
        assert list(found) == ["Größe", f"{inert}=1+1"]
    assert (tmp_path / "x.csv").read_bytes().startswith(codecs.BOM_UTF8 + "Größe,".encode())


def test_a_csv_of_plain_ascii_has_no_mark_and_pieces_make_the_same_points(tmp_path, monkeypatch):
    for run in (RUN, "example-vae-circle"):
        whole = pacviz.open_run(run).sample(2500)
        with monkeypatch.context() as patch:
            patch.setattr("pacviz.runs.training.final_model._NUMBERS_AT_ONCE", 1)
            assert write("sample", run, out := tmp_path / "x.csv", "-n", 2500) == 0
        assert out.read_bytes() == whole.to_csv(index=False, lineterminator="\n").encode("ascii")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("sample", "x.json"),
        ("sample", "x.xls"),
        ("sample", "x.npy.gz"),
        ("sample", "x.png"),
        ("export", "x.csv"),
        ("page", "x.pdf"),
    ],
)
def test_a_name_of_another_format_is_refused(tmp_path, command, name, capsys):
    assert (write(command, RUN, tmp_path / name), list(tmp_path.iterdir())) == (2, [])
    assert {"sample": ".csv", "export": ".zip", "page": ".html"}[command] in capsys.readouterr().err


def test_a_dash_is_the_standard_output(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    assert write("sample", RUN, "-", "-n", 7) == 0
    assert pd.read_csv(io.BytesIO(capsysbinary.readouterr().out)).shape == (7, 2)
    assert write("export", RUN, "-") == 0
    assert f"{RUN}/run.json" in ZipFile(io.BytesIO(capsysbinary.readouterr().out)).namelist()
    assert write("page", RUN, "-") == 0
    assert capsysbinary.readouterr().out.lower().startswith(b"<!doctype html>")
    assert cli.run(["site", "--out", "-"]) == 2
    assert list(tmp_path.iterdir()) == []


def test_the_limit_counts_columns_and_knows_a_workbooks_rows(small_run, tmp_path, monkeypatch, capsys):
    wide = small_run(dataset="gaussian-manifold", ambient_dim=50, n=20, steps=2).id
    monkeypatch.delattr("pacviz.runs.training.final_model.trainer_class")  # Nothing is drawn.
    with pytest.raises(pacviz.InputError, match=r"from 1 to 2,000,000, .* 50 numbers"):
        pacviz.open_run(wide).sample(2_000_001)
    assert write("sample", wide, tmp_path / "x.csv", "-n", 2_000_001) == 2
    assert write("sample", RUN, tmp_path / "x.xlsx", "-n", 2**20) == 2
    assert "1,048,575" in capsys.readouterr().err


def test_many_points_are_never_all_in_memory_and_have_a_bar(tmp_path, monkeypatch, capsys):
    assert write("sample", RUN, out := tmp_path / "x.npy") == 0  # The imports are not what is traced.
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setattr("pacviz.runs.training.final_model._NUMBERS_AT_ONCE", 1)
    tracemalloc.start()
    try:
        assert write("sample", RUN, out, "-n", 200_000) == 0
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < np.load(out).nbytes
    assert "/200000" in capsys.readouterr().err
