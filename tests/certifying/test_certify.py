"""`pacviz.certify`, `pacviz.compare` and `pacviz certify`, as their users meet them."""

import doctest
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

import pacviz
from pacviz import InputError, certify, cli, compare
from pacviz.api import certificates
from pacviz.api import certifying as api
from pacviz.bounds import result
from pacviz.data.options import Preparation
from pacviz.distances.comparing import scoring
from pacviz.distances.wasserstein import W1, measurements
from pacviz.runs import report
from pacviz.runs.comparing import comparable_by, count_tried, measured_runs
from pacviz.runs.disk.record import Membership
from tests.tiny import shrink_runs


def rows(seed, count=120, shift=0.0, columns="ab"):
    values = np.random.default_rng(seed).normal(shift, size=(count, len(columns)))
    return pd.DataFrame(values * [1, 100, 1, 1][: len(columns)], columns=list(columns))


def ends(found):
    return found.lower.total, found.upper.total


def sizes(found):
    (model,) = found.to_dict()["models"]
    return model["n"], model["m"]


@pytest.fixture
def measured(monkeypatch):
    """The real, fit, scored and pilot rows and the domain of each interval."""
    calls, measure = [], measurements.measure
    monkeypatch.setattr(measurements, "measure", lambda s: calls.append([*vars(s).values()]) or measure(s))
    return calls


@pytest.mark.parametrize("module", [api, certificates, result], ids=lambda module: module.__name__)
def test_the_docstrings_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_no_choice_depends_on_a_certificate_row_or_a_scored_one(measured):
    real, generated = np.arange(400.0)[:, None], np.arange(1000.0)[:, None] / 4 + 0.1
    wide = {"scaling": "none", "domain": "-1:1000"}
    centre = certify(real, generated, **wide).to_dict()["scaling"]["centre"][0]
    certifying, fit, scored, pilots = (part[:, 0] + centre for part in measured[0][:4])
    assert sorted(np.rint([*certifying, *fit])) == list(range(400)) and len(fit) == 100
    assert len(np.unique(np.concatenate([scored, pilots]))) == 600 + 200

    real, generated = rows(0, 400).to_numpy(copy=True), rows(1, 1000).to_numpy(copy=True)
    usual = certify(real, generated)
    real[np.rint(certifying).astype(int)] *= 3
    generated[np.rint(scored * 4 - 0.4).astype(int)] += 1
    changed = certify(real, generated)
    assert (changed.lower.lam, changed.upper.lam) == (usual.lower.lam, usual.upper.lam)
    assert changed.to_dict()["scaling"] == usual.to_dict()["scaling"] and measured[1][4] == measured[2][4]
    assert all(np.array_equal(measured[1][at], measured[2][at]) for at in (1, 3))
    assert changed.upper.total > usual.upper.total


def test_a_few_generated_rows_take_as_many_real_ones_and_sorted_rows_do_no_harm():
    real, generated = (np.sort(rows(seed, count)["a"]) for seed, count in ((0, 2000), (1, 500)))
    found = certify(real, generated)
    assert (*sizes(found), found.lower.total) == (400, 400, 0)
    assert "only 400 of the 1,500 real ones" in found.notes[-1]
    assert found.yardsticks["model"] < 0.25


def test_models_share_delta_whatever_their_order():
    real, models = rows(0, 300), {"far": rows(1, 400, 3), "near": rows(2, 400), "also near": rows(3, 400)}
    found = compare(real, models, delta=0.06)
    assert list(found) == list(models) and found["far"].confidence == 0.94
    for name, generated in models.items():
        assert ends(found[name]) == pytest.approx(ends(certify(real, generated, delta=0.02)))
    assert sorted(found.nearer) == [("also near", "far"), ("near", "far")]
    assert [sorted(pair) for pair in found.undecided] == [["also near", "near"]]
    assert "near is proved nearer to the data than far." in repr(found)


def test_columns_are_matched_by_name_and_every_kind_of_rows_gives_one_result(tmp_path):
    real, generated = rows(0), rows(1, shift=1)
    usual = ends(certify(real, generated))
    generated.to_parquet(path := tmp_path / "rows.parquet")
    tensor = torch.tensor(generated.to_numpy(), requires_grad=True)
    for same in (generated[["b", "a"]], generated.assign(note="text"), tensor, tensor.tolist(), path):
        assert ends(certify(real, same)) == pytest.approx(usual)
    assert ends(certify(real, generated.assign(c=1), columns=["a", "b"])) == usual
    assert "matched by position" in certify(real, tensor).notes[-1]
    assert ends(certify(real.assign(c=1), tensor, columns=["a", "b"])) == usual
    second = certify(real.to_numpy(), tensor, columns="x2")
    assert ends(second) == ends(certify(real["b"], generated["b"]))


REAL = rows(0)
FIXED = rows(1, 20_000).to_numpy()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (
            {"generated": rows(1, columns="ac")},
            "no column 'b', which the real rows have .but there is 'c'",
        ),
        ({"fit": rows(1, columns="a")}, "The fit rows: there is no column 'b'"),
        ({"generated": np.ones((50, 3))}, r"it has 3, and they have 2 \('a' and 'b'\)"),
        ({"real": REAL.replace(REAL.a[7], np.inf)}, "The real rows: column 'a' is infinite on line 8"),
        ({"generated": rows(1).replace(rows(1).a[7], np.inf)}, "The generated rows: column 'a' is infinite"),
        ({"generated": rows(1) * 1e200}, "too far from the others"),
        ({"generated": torch.nn.Linear(3, 2)}, "lambda count: decoder"),
        ({"generated": torch.nn.Linear(3, 2).forward}, "lambda count: decoder"),
        ({"real": REAL.mask(np.eye(2, dtype=bool)[np.arange(120) % 2])}, "Too few real rows and fit rows"),
        (
            {"real": REAL.assign(name=[f"p{at}" for at in range(120)]), "columns": "a,name"},
            "'name' cannot be",
        ),
        ({"exclude": "c"}, "No column is named 'c'"),
        ({"exclude": "a,b"}, "leaves no column"),
        ({"domain": "0:1,0:1,0:1"}, "has 3 ranges"),
        ({"real": REAL[:19]}, "The real rows are too few: 19"),
        ({"real": REAL[:0]}, "The real rows: .*empty"),
        ({"generated": rows(1, 3)}, "The generated rows are too few: 3"),
        ({"generated": lambda n: FIXED[:n]}, "returns the same rows each time"),
        ({"generated": lambda n: rows(1, n)}, "returns the same rows each time"),
        ({"generated": lambda n: FIXED[:7]}, "gave 7 rows"),
        ({"generated": lambda n: (FIXED[:n], np.zeros(n))}, "perhaps its first item"),
        ({"generated": FIXED.reshape(-1, 2, 2)}, "flatten each"),
        ({"generated": FIXED * 1j}, "complex numbers"),
        ({"generated": None}, "not this NoneType"),
        ({"real": REAL * 0}, "all the same"),
        ({"real": REAL[["a", "a"]]}, "no column 'a_2'"),
        ({"real": REAL.to_numpy(), "columns": "a"}, "no column is named 'a'; the columns are 'x1' and 'x2'"),
        ({"generated": {"a": REAL}}, "use pacviz.compare"),
        ({"real": REAL * 1e90, "scaling": "none"}, "too wide"),
        ({"delta": 1}, "δ"),
        ({"seed": 1}, "'seed' is not a setting"),
    ],
)
def test_bad_input_gets_one_line(given, words):
    with pytest.raises(InputError, match=words) as refused:
        certify(**{"real": REAL, "generated": rows(1)} | given)
    assert "\n" not in str(refused.value)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"generated": REAL.copy()}, "copy real rows"),
        ({"real": REAL[:20], "generated": REAL[:20][::-1].astype("float32")}, "copy real rows"),
        ({"real": np.repeat([0, 1], 50), "generated": np.repeat([0, 1], 50)}, "copy real rows"),
        ({"generated": REAL.copy(), "fit": rows(2)}, "copy real rows"),
        ({"fit": pd.concat([rows(2), REAL[:40]])}, "repeat fit rows"),
        ({"fit": rows(1)}, "are the fit rows"),
        ({"fit": rows(1)[::-1]}, "are the fit rows"),
        ({"fit": rows(1, 900), "generated": rows(1, 900)[-400:].astype("float32")}, "are the fit rows"),
        ({"real": pd.concat([REAL, REAL])}, "remove the duplicates"),
        ({"generated": pd.concat([rows(1)] * 3)}, "use each draw once"),
    ],
)
def test_a_failed_premise_makes_both_ends_invalid_and_says_why(given, words):
    found = certify(**{"real": REAL, "generated": rows(1)} | given)
    assert {found.status, found.lower.status, found.upper.status} == {"invalid"}
    assert words in found.upper.invalid_because and words in repr(found) and words in found._repr_html_()
    assert "probability" not in repr(found)


def test_an_invalid_model_is_proved_nothing_and_takes_nothing_from_the_others():
    found = compare(REAL, {"copy": REAL, "far": rows(1, shift=9)})
    assert found["copy"].upper.total < found["far"].lower.total
    assert (found["far"].status, found.nearer, found.undecided) == ("certified", [], [])
    table = found.table()
    assert list(table.index) == ["far", "copy"] and table.loc["copy", ["lower", "upper"]].isna().all()
    assert tuple(table.loc["far", ["lower", "upper"]]) == ends(found["far"])


def test_discrete_data_a_memorised_training_set_and_a_collapsed_model_are_certified():
    rng = np.random.default_rng(0)
    real, fit, generated = rng.integers([2, 5, 1], size=(3, 300, 3))
    found = certify(real, generated, fit)
    assert (found.status, found.lower.total) == ("certified", 0) and "own units" in found.notes[-1]
    fit = rows(1, 300).to_numpy()
    assert certify(REAL, rng.choice(fit, 200), fit).status == "certified"
    assert certify(REAL[:24], lambda n: np.zeros((n, 2))).status == "certified"


def test_the_shares_that_were_moved_onto_the_domain_are_shown():
    real, generated = np.random.default_rng(0).uniform(size=(2, 1000))
    found = certify(real, generated + 0.5, domain="0:0.9")
    moved = found.to_dict()["models"][0]["clipped_share"]
    assert (found.to_dict()["clipped_share"], moved) == pytest.approx((0.1, 0.6), abs=0.04)
    assert f"{moved:.2%} of the generated rows" in repr(found)


def test_outside_is_the_mean_move_of_the_real_rows_plus_that_of_the_generated_ones():
    real, generated = np.random.default_rng(0).uniform(size=(2, 8000))
    found = certify(real, generated + 0.5, domain="0:0.9", scaling="none")
    margin = 3 * np.sqrt((0.1**3 / 3 - 0.005**2 + 0.6**3 / 3 - 0.18**2) / 6000)  # Three standard errors.
    assert found.upper.terms["outside"] == pytest.approx(0.1**2 / 2 + 0.6**2 / 2 + margin, abs=0.005)
    assert found.lower.total < 0.5 < found.upper.total and "outside" not in found.lower.terms
    assert any(
        "too rare to have been seen" in one.text for one in found.assumptions if one.state == "declared"
    )


def test_a_declared_domain_does_not_hide_a_models_stray_rows():
    real, stray, shifted = np.random.default_rng(0).uniform(size=(3, 600))
    stray[:12] = 1e6 * stray[:12]
    found = compare(real, {"stray": stray, "shifted": shifted / 4}, domain="0:1")
    assert found.nearer == [] and found["stray"].upper.total > 1000


def test_names_stay_text_and_the_picture_finds_the_columns_that_differ():
    names = ["a", "<b>", "c", "d"]
    real, generated = rows(0, 600, columns=names), rows(1, 600, columns=names)
    generated["d"] = generated["<b>"] / 100
    found = compare(real, {"<img src=x>": generated})
    assert "<img" not in found._repr_html_() and ">&lt;img src=x&gt;</td>" in found._repr_html_()
    figure = found.plot()
    assert [figure.layout[name].title.text for name in ("xaxis3", "yaxis3")] == ["&lt;b&gt;", "d"]
    assert "<img" not in figure.to_json().replace("\\u003c", "<")
    bars = [bar.x for bar in figure.select_traces({"name": "certified at 95%"})]
    assert bars == [ends(found.kernel["<img src=x>"]), ends(found["<img src=x>"])]
    z = np.array(next(figure.select_traces({"type": "heatmap"})).z)
    assert z[32, 32] > 0.2 and z[22, 42] < -0.2  # Too many on the diagonal, and too few beside it.
    assert len(certify(real["a"], generated["a"]).plot().data) == 9


def test_a_warning_is_printed_in_keywords_and_the_figure_names_the_rows_and_has_no_template():
    real = rows(0)
    real.iloc[::4, 0] = np.nan
    with pytest.warns(UserWarning, match="exclude='a'"):
        found = certify(real, rows(1))
    assert "exclude='a'" in repr(found) and "--exclude" not in repr(found)
    layout, of_a_run = found.plot().layout, pacviz.open_run("example-wgan-ring").plot().layout
    assert "real rows that have no gap" in re.sub("(<.*?>)+", " ", layout.title.text)
    assert layout.template == of_a_run.template


def test_a_run_is_a_model_unless_it_was_trained_on_the_real_rows(tmp_path, monkeypatch):
    shrink_runs(monkeypatch)
    REAL.to_csv(path := tmp_path / "train.csv", index=False)
    run = pacviz.train("vae", data=path)
    assert certify(rows(1, 24), run).status == "certified"
    assert "was trained on" in certify(REAL[:80], run).upper.invalid_because


def test_stored_runs_share_delta_and_are_comparable_only_on_the_same_data(store):
    ring, blurred, grid, unbounded = (
        store.open(f"example-{name}")
        for name in ("wgan-ring", "wgan-ring-sigma-0.1", "wgan-grid", "vae-gaussian-manifold")
    )
    assert comparable_by(ring) == comparable_by(blurred) != comparable_by(grid)
    assert comparable_by(unbounded) is None
    found = measured_runs({"ring": ring, "blurred": blurred}, among=5).at(0.05)
    own = found.intervals["ring"]
    assert ends(own) == ends(W1.interval(report.evidence(ring, report.last_certified(ring)), 0.01))
    assert found.nearer == [("ring", "blurred")] and "kl" in own.upper.terms


def test_a_sweeps_runs_all_share_delta_however_few_are_kept():
    kept, other = (Membership(id="sweep", index=index, size=20) for index in (3, 7))
    # The last is based on a run of the sweep, and is one more.
    runs = [SimpleNamespace(launch=SimpleNamespace(sweep=place)) for place in (None, kept, other, kept)]
    assert [count_tried(runs[:count]) for count in (1, 2, 3, 4)] == [1, 21, 21, 22]


def test_progress_rises_through_every_model_and_shows_only_on_a_terminal(monkeypatch, capsys):
    told, rng = [], np.random.default_rng(1)
    models = {"a": lambda n: rng.normal(size=(n, 2)), "b": rows(1)}
    scoring.score(REAL[:24], models, None, Preparation(), lambda *step: told.append(step))
    doing, done = zip(*told, strict=True)
    assert list(done) == sorted(done) and done[0] == 0 and 50 < done[-1] < 100
    assert {"model 1 of 2: drawing rows", "model 2 of 2: matching the rows"} <= set(doing)
    certify(REAL, rows(1))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    certify(REAL, rows(1))
    assert "measuring each column" in capsys.readouterr().err


def test_it_imports_no_torch_stores_nothing_and_leaves_pot_whole_for_the_caller(home):
    code = """
import os, sys, numpy as np, pacviz
before = dict(os.environ)
rows = np.random.default_rng(0).normal(size=(2, 50, 2))
first = pacviz.certify(*rows)
first.plot()
assert not {"torch", "sklearn"} & sys.modules.keys() and os.environ == before
import ot, torch
weights = torch.ones(2) / 2
assert ot.emd2(weights, weights, torch.ones(2, 2, requires_grad=True)).requires_grad
assert pacviz.certify(*rows).upper == first.upper
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert not home.exists()


def test_the_command(tmp_path, monkeypatch, capsys, home):
    monkeypatch.chdir(tmp_path)
    tables = {
        "real": rows(0, 300),
        "fit": rows(3),
        "near": rows(1, 400),
        "[far]": rows(2, 400, 3)[["b", "a"]],
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)

    def run(*generated, flags=(), code=0):
        words = ["certify", "--real=real.csv", *(f"--generated={name}" for name in generated), *flags]
        assert cli.run(words) == code
        return capsys.readouterr()

    printed = json.loads(run("near.csv", "[far].csv", flags=["--fit=fit.csv", "--delta=0.1", "--json"]).out)
    expected = compare(tables["real"], {name: tables[name] for name in ("near", "[far]")}, tables["fit"], 0.1)
    assert (printed["n"], printed["nearer"]) == (300, [["near.csv", "[far].csv"]])
    for model, one in zip(printed["models"], expected.values(), strict=True):
        assert [model["bounds"][end]["total"] for end in ("w1-lower", "w1-upper")] == pytest.approx(ends(one))
    assert "near.csv is proved nearer to the data than [far].csv." in run("near.csv", "[far].csv").out
    assert "Invalid: The generated rows copy" in run("real.csv", code=1).out

    values = tables["near"].to_numpy(copy=True)
    np.save("plain.npy", values)
    assert "matched by position" in run("plain.npy").out
    # An option serves the files to which it applies.
    assert "matched by position" in run("plain.npy", flags=["--separator=comma", "--columns=a,b"]).out
    values[-1] = np.nan
    np.save("failed.npy", values)
    pd.DataFrame(values, columns=["a", "b"]).to_csv("failed.csv", index=False)
    tables["near"].to_csv("spaced.csv", index=False, lineterminator="\n\n")
    spaced, near = (json.loads(run(name, flags=["--json"]).out) for name in ("spaced.csv", "near.csv"))
    spaced["models"][0] |= {key: near["models"][0][key] for key in ("name", "input")}
    assert spaced == near
    for name in ("failed.npy", "failed.csv"):
        assert "1 of 400 generated rows have no value at all" in run(name).out
    rows(1).rename(columns={"a": "x1", "b": "x2"}).to_csv("other.csv", index=False)
    refusals = {"other.csv": "no column 'a' and 'b'"}
    for name, words in (refusals | {"absent.csv": "no such file"}).items():
        (line,) = run(name, code=2).err.splitlines()
        assert words in line
    assert not home.exists()
