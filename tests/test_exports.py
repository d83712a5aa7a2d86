import csv
import io
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from pacviz.runs import report
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from pacviz.util.tables import Table
from pacviz.views import captions
from pacviz.views import side_by_side as compare
from pacviz.views.sweep_text import results_table, sweep_caption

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


def compiled(latex, folder, points=10):
    """Return pdflatex's log for an article that holds this LaTeX."""
    if not shutil.which("pdflatex"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No pdflatex.")
    start = rf"\documentclass[{points}pt]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    (folder / "paper.tex").write_text(rf"{start}{latex}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-1500:]
    return (folder / "paper.log").read_text()


def off_the_page(log):
    return re.findall("Overfull.*|Float too large.*", log)


def test_latex_compiles_and_fits_whatever_the_text(tmp_path):
    ranges = [(0, 0x500), (0x1D00, 0x2400), (0xFB00, 0xFB10), (0xFF00, 0xFF60)]
    alphabet = "".join(chr(code) for start, stop in ranges for code in range(start, stop))
    texts = AWKWARD + [alphabet[start : start + 20] for start in range(0, len(alphabet), 20)]
    table = latex_text(["[λ]", "total"], [[text, -1.5e-9] for text in texts] + [["end", float("inf")]])
    table += latex_text(["λ"], [[1]], AWKWARD)
    assert table.isascii()
    log = compiled(table, tmp_path)
    assert "Missing character" not in log and off_the_page(log) == []


def the_apps_tables(store):
    """A sweep, a comparison of four runs and the papers' experiments, each with its caption."""
    results = Results(Sweep.open(store, "example-sigma0"))
    for bound_id in results.theorems:
        yield results_table(results, bound_id), ["A sweep", *sweep_caption(results, bound_id)]
    names = ("vae-two-gaussians", "vae-gaussian-manifold", "wgan-uniform-manifold", "wgan-fashion-mnist")
    runs = {letter: store.open(f"example-{name}") for letter, name in zip("ABCD", names, strict=True)}
    compared = [compare.ComparedRun(k, run, report.headline(run), run.frames()) for k, run in runs.items()]
    for table in (compare.results_table(compared), compare.settings_table(runs, {})):
        yield table, ["Four runs", *compare.caption(compared)]
    for name, paper in EXPERIMENTS.items():
        rows = [] if name == "gan-mnist" else paper.shipped()["rows"]
        yield paper.table(rows), [paper.title, *captions.of_experiment(paper)]


@pytest.mark.parametrize("points", [10, 12])
def test_the_apps_tables_fit_the_page(store, tmp_path, points):
    tables = (table.latex(caption) + r"\clearpage" for table, caption in the_apps_tables(store))
    assert off_the_page(compiled("".join(tables), tmp_path, points)) == []


def test_a_table_of_any_size_fits_the_pages_and_loses_no_cell(tmp_path):
    random = np.random.default_rng(0)

    def text():
        words = random.integers(1, 40, random.integers(1, 5))
        return " ".join("".join(random.choice(list("MWmw_ia%σ数"), size)) for size in words)

    tables = []
    for height, width in [(1000, 14), (3, 40), (60, 3), (12, 7)]:
        numbers = 100_000 + np.arange(height * width).reshape(height, width)
        rows = [[f"row {at}", *line, text()] for at, line in enumerate(numbers.tolist())]
        tables.append(latex_text([text() for _ in rows[0]], rows, [text(), 9 * text()]) + r"\clearpage")
        assert sorted(map(int, re.findall(r"\$(\d{6})\$", tables[-1]))) == numbers.ravel().tolist()
    assert off_the_page(compiled("".join(tables), tmp_path)) == []


@pytest.mark.parametrize("generators", ["dense,mixture", "mixture,dense"])
def test_a_sweeps_caption_has_the_settings_that_apply_to_only_some_of_its_runs(generators):
    texts = {"dataset": "ring", "generator": generators, "components": "5", "width": "24"}
    caption = captions.of_design(make_design("wgan", texts))
    assert "K = 5" in caption and "width = 24" in caption
