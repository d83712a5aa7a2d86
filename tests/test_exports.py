import csv
import io
import os
import shutil
import subprocess

import numpy as np
import pytest

from pacviz.util.tables import Table

AWKWARD = [
    r"\input{secret} \end{tabular} \\ & 100% $x$ #1 a_b ^^5c ~",
    "[3cm] starts a row",
    "* starts a row",
    "two\n\nparagraphs\x00\x7f",
    'größe İ ą é "quoted" <a|b> !` --- 数据 😀 \ud800',
    "σ₀ Kφ λ′ Δ² 10⁻⁷ W₁ ≤ ‖x‖ ½ µ …",
]


def csv_text(header, rows, caption=()):
    return Table(header, rows).csv(caption)


def latex_text(header, rows, caption=()):
    return Table(header, rows).latex(caption)


def read(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1", "-1e3+cmd|x"])
def test_text_that_starts_like_a_formula_stays_text(text):
    assert read(csv_text([text], [[text]])) == [["'" + text]] * 2


def test_a_line_break_cannot_start_a_new_row():
    assert read(csv_text(["a", "b"], [["x\r=1", 'y,"=2']])) == [["a", "b"], ["x\n=1", 'y,"=2']]


def test_numbers_stay_numbers_in_full():
    row = [-1 / 3, np.float64(-1e-7), -4, "-0.50", None]
    assert read(csv_text("abcde", [row]))[1] == [repr(-1 / 3), "-1e-07", "-4", "-0.50", ""]


def test_a_caption_stands_in_a_column_of_its_own():
    rows = read(csv_text(["a"], [[1], [2]], ["=Results", "", "Of two runs."]))
    assert rows == [["a", "about this table"], ["1", "'=Results. Of two runs."], ["2", ""]]


def test_latex_sets_numbers_as_mathematics_in_right_aligned_columns():
    lines = latex_text(["name", "σ₀", "n"], [["a_b", -0.25, 20000], ["50%", 1e-7, None]]).splitlines()
    assert lines[1:] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"name & \ensuremath{\sigma}\textsubscript{0} & n \\",
        r"\midrule",
        r"a\_b & $-0.25$ & $20000$ \\",
        r"50\% & $1\times10^{-7}$ &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_latex_compiles_whatever_the_text(tmp_path):
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No pdflatex.")
    ranges = [(0, 0x500), (0x1D00, 0x2400), (0xFB00, 0xFB10), (0xFF00, 0xFF60)]
    alphabet = "".join(chr(code) for start, stop in ranges for code in range(start, stop))
    texts = AWKWARD + [alphabet[start : start + 20] for start in range(0, len(alphabet), 20)]
    table = latex_text(["[λ]", "total"], [[text, -1.5e-9] for text in texts] + [["end", float("inf")]])
    table += latex_text(["λ"], [[1]], AWKWARD)
    assert table.isascii()
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text()
