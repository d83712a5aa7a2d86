import json
import signal
import subprocess
import sys

import pandas as pd
import pytest

from pacviz import cli
from tests.support import wait_until

SMALL = ["--n", "100", "--steps", "2"]


def document(capsys, *arguments, code=0):
    assert cli.run([*map(str, arguments), "--json"]) == code
    return json.loads(capsys.readouterr().out)


def test_train_show_and_runs_tell_the_same_story(capsys):
    trained = document(capsys, "train", "vae", "--dataset", "circle", "--lam", "n/0.5", *SMALL)
    assert (trained["state"], trained["n"], trained["lam"], trained["diameter"]) == (
        "finished",
        100,
        200,
        3.8,
    )
    statuses = {name: bound["status"] for name, bound in trained["bounds"].items()}
    certified = dict.fromkeys(["vae-4.3", "vae-5.1", "vae-5.2", "held-out", "transport"], "certified")
    certified |= dict.fromkeys(["held-out-measured", "vae-matched", "w1-upper", "w1-lower"], "certified")
    certified |= dict.fromkeys(["kernel-upper", "kernel-lower"], "certified")
    assert statuses == certified | {"vae-4.2": "estimate"}
    for bound in trained["bounds"].values():
        assert bound["total"] == pytest.approx(max(sum(bound["terms"].values()), 0))
        lower = bound["side"] == "lower"
        assert bound["vacuous"] == (bound["total"] == 0 if lower else bound["total"] >= bound["ceiling"])
        states = {assumption["state"] for assumption in bound["assumptions"]}
        assert states == ({"declared"} if bound["id"].startswith("kernel") else {"checked", "declared"})
    assert document(capsys, "show", trained["run"]) == trained
    assert [(run["run"], run["state"]) for run in document(capsys, "runs")] == [(trained["run"], "finished")]

    assert cli.run(["show", trained["run"]]) == 0
    assert "With probability 95%" in capsys.readouterr().out


def test_samples_come_in_the_files_units_under_headers_that_stay_text(capsys, csv_file, tmp_path):
    data = csv_file(["=1+1", "left out", "[bold]größe"])
    trained = document(
        capsys, "train", "wgan", "--data", data, "--columns", "=1+1,[bold]größe", "--steps", "4"
    )
    assert cli.run(["sample", trained["run"], "-n", "25", "--out", str(tmp_path / "out.csv")]) == 0
    points = pd.read_csv(tmp_path / "out.csv")
    assert (list(points.columns), len(points)) == (["'=1+1", "[bold]größe"], 25)
    assert points.mean().tolist() == pytest.approx([1000, 3000], abs=40)


def test_a_failed_run_exits_1_with_its_reason(capsys):
    failed = document(capsys, "train", "vae", "--dataset", "penguins", "--lam", "1e-60", *SMALL, code=1)
    assert (failed["state"], failed["bounds"]) == ("failed", {})
    assert "Try" in failed["error"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train vae --dataset ring --lam 0", "λ must be above 0"),
        ("train vae --dataset ring --lam -2", "λ must be above 0"),
        ("train vae --dataset ring --delta 1", "δ"),
        ("train wgan --dataset ring --sigma0 0", "σ₀"),
        ("train vae --dataset moons", "no dataset 'moons'"),
        ("train vae --data missing.csv", "missing.csv: no such file"),
        ("train vae", "either a dataset"),
        ("train vae --dataset ring --columns a", "a file of your own"),
        ("train vae --dataset airports --n 1000000", "at most"),
        ("train vae --sigma0 1", "--sigma0"),
        ("train flow", "flow"),
        ("show nothing", "no run 'nothing'"),
        ("sample example-wgan-ring -n 0 --out x.csv", "number of samples"),
        ("sample example-wgan-ring --out missing/x.csv", "Cannot write"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_leaves_no_run(capsys, store, arguments, cause):
    assert cli.run(arguments.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), store.run_ids()) == ("", 1, [])
    assert cause in err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_keeps_the_run_as_stopped_and_certified(store, spawn):
    arguments = ["train", "vae", "--dataset", "penguins", "--steps", "100000", "--json"]
    process = spawn("-m", "pacviz", *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: store.run_ids() and store.open(store.run_ids()[0]).frames())
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "Traceback" not in err
    stopped = json.loads(out)
    assert (stopped["state"], stopped["bounds"]["vae-4.3"]["status"]) == ("stopped", "certified")


def test_the_app_imports_nothing_that_only_training_needs():
    code = "import sys, app, pacviz.ui.lab.page; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "ot", "scipy"} & set(loaded.split())


def test_the_first_page_waits_for_no_import_of_pandas():
    page = "import app, pacviz.ui.lab.page as lab; app.rerun_on_reconnecting(); lab.show_lab('start')"
    code = (
        "import sys; from streamlit.testing.v1 import AppTest;"
        f"assert not AppTest.from_string({page!r}).run(timeout=60).exception; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pandas" not in loaded.split()
