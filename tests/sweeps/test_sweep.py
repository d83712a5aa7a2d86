import json
import math
import signal
import subprocess

import pytest

import pacviz
from pacviz import cli
from pacviz.models.gan.wgan import Wgan
from pacviz.runs import report
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep, own_sweeps
from pacviz.runs.sweeps.results import Results
from pacviz.util.errors import InputError
from tests.support import wait_until
from tests.tiny import without_workers

SMALL = {"dataset": "penguins", "n": "100", "steps": "6"}


def swept(store, model, **texts):
    sweep = Sweep.create(store, make_design(model, SMALL | texts))
    local.queue_missing(sweep)
    Queue(store).drain()
    return Results(sweep)


def test_a_design_is_every_combination_once_with_the_seed_slowest():
    design = make_design("vae", {"dataset": "ring", "k_encoder": "1, 2,2.0,", "seed": "5,6"})
    assert [(cell.seed, cell.k_encoder) for cell in design.cells] == [(5, 1), (5, 2), (6, 1), (6, 2)]
    assert design.swept == ["seed", "k_encoder"]
    mixed = make_design("vae", {"dataset": "ring", "variance": "fixed,learned", "sigma1": "0.1,0.2"})
    assert [(c.variance, c.sigma1) for c in mixed.cells] == [
        ("fixed", 0.5),
        ("learned", 0.1),
        ("learned", 0.2),
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("wgan --dataset ring --sigma0 0.1,0", "must be a number above 0"),
        ("vae --dataset ring --sigma1 0.1,0.2", "applies only when"),
        ("vae --lam n,2*n", "either a dataset"),
        ("vae --dataset airports --n 10,1000000", "n can be at most"),
        ("vae --dataset penguins --lam n,1e14*n,2*n", "at most 1e+15"),
        (f"vae --dataset ring --seed {','.join(map(str, range(1001)))}", "1,000 runs"),
        ("resume nothing", "no sweep 'nothing'"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_gets_one_line_before_anything_is_stored(home, capsys, flags, cause):
    assert cli.run(["sweep", *flags.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(home.glob("*/*"))


@pytest.mark.usefixtures("coarse_measuring")
def test_a_sigma0_sweep_trains_one_prior_a_seed_and_gives_the_numbers_of_runs_alone(
    store, monkeypatch, tmp_path
):
    steps, train_step = [], Wgan.train_step
    monkeypatch.setattr(Wgan, "train_step", lambda gan, *at: (steps.append(gan.step), train_step(gan, *at)))
    results = swept(store, "wgan", sigma0="1e-3,0.1", seed="0,1")
    assert steps.count(0) == 2
    monkeypatch.setenv("PACVIZ_HOME", str(tmp_path / "elsewhere"))
    alone = pacviz.train("wgan", **SMALL, sigma0=0.1, seed=1)
    assert alone._folder.frames()[-1].measured == results.cells[-1].frame.measured
    assert alone.bound("gan-3.1-ii").total == results.cells[-1].bounds["gan-3.1-ii"].total


@pytest.mark.usefixtures("coarse_measuring")
def test_the_best_run_pays_for_all_that_were_launched_failed_ones_too(store):
    results = swept(store, "vae", lam="1e-60,n,10*n", delta="0.1")
    assert [cell.state for cell in results.cells] == ["failed", "finished", "finished"]
    assert results.state == "finished"
    cell, best = results.best("held-out")
    losses = [each.frame.measured["reconstruction"] for each in results.cells[1:]]
    diameter = cell.run.plan.space.domain.diameter
    # Hoeffding at the planned result's half of δ/R.
    assert best.total == pytest.approx(min(losses) + diameter * math.sqrt(math.log(2 * 3 / 0.1) / 200))
    assert (best.status, best.confidence) == ("certified", 0.9)
    assert best.total > cell.bounds["held-out"].total
    assert any("not picked by its result" in a.text for a in cell.bounds["held-out"].assumptions)
    assert results.best("vae-4.2") is None  # An estimate.


@pytest.mark.usefixtures("coarse_measuring")
def test_a_retrained_run_keeps_the_sweep_only_if_it_was_picked_as_the_best(store):
    cell, _ = swept(store, "vae", seed="0,1").best("held-out")
    lam = cell.run.plan.lam_grid[0]
    own, picked = store.retrain(cell.run, lam, 0.05), store.retrain(cell.run, lam, 0.05, as_best=True)
    assert own.launch.sweep is None
    assert not any("sweep" in a.text for a in report.evidence(own, cell.frame).assumptions)
    assert report.evidence(picked, cell.frame, as_best=True).candidates == 2 * len(cell.run.plan.lam_grid)
    assert any("or is based on" in a.text for a in report.evidence(picked, cell.frame).assumptions)


@pytest.mark.usefixtures("coarse_measuring")
def test_where_delta_is_swept_the_best_run_holds_at_the_smallest(store):
    assert swept(store, "vae", delta="0.5,0.01").best("held-out")[1].confidence == 0.99


def test_an_interrupted_sweep_resumes_without_redoing_finished_runs(store, spawn, monkeypatch, capsys):
    command = ["sweep", "vae", "--dataset=penguins", "--steps=2,100,3", "--json"]
    first = spawn("-m", "pacviz", *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    (sweep,) = wait_until(lambda: own_sweeps(store))
    wait_until(lambda: sweep.run(1) and sweep.run(1).frames())
    first.send_signal(signal.SIGINT)
    out, err = first.communicate(timeout=120)
    assert (first.returncode, json.loads(out)["state"]) == (130, "stopped")
    assert f"pacviz sweep resume {sweep.id}" in err
    done = sweep.run(0)
    written = done.weights_path.stat().st_mtime_ns

    without_workers(monkeypatch)
    assert cli.run(command) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["sweep"], summary["finished"]) == (sweep.id, 3)
    assert (summary["runs"][0]["run"], done.weights_path.stat().st_mtime_ns) == (done.id, written)
    assert sorted(store.run_ids()) == sorted(entry["run"] for entry in summary["runs"])


@pytest.mark.usefixtures("coarse_measuring")
def test_resuming_replaces_a_damaged_run_and_keeps_a_named_one(store):
    sweep = swept(store, "vae", seed="0,1,2").sweep
    damaged, named, unnamed = sweep.runs()
    with (damaged.path / "frames.jsonl").open("a") as log:
        log.write("nonsense\n")
    for run in (named, unnamed):
        run.set_state("stopped")
    store.rename(named, "keep me")
    assert Results(sweep).state == "stopped"
    local.queue_missing(sweep)
    assert [run.progress().state for run in sweep.runs()] == ["queued"] * 3
    assert [run.path.exists() for run in (damaged, named, unnamed)] == [True, True, False]


@pytest.mark.usefixtures("coarse_measuring")
def test_deleting_a_sweep_takes_its_runs_along(store):
    sweep = swept(store, "vae", seed="0,1").sweep
    sweep.delete()
    assert store.run_ids() == []
    with pytest.raises(InputError, match="no sweep"):
        Sweep.open(store, sweep.id)


def test_a_sweep_of_an_unknown_model_is_one_line_and_hides_no_other(store, capsys):
    strange, good = (Sweep.create(store, make_design("vae", SMALL | {"seed": seed})) for seed in "01")
    launch = strange.path / "sweep.json"
    launch.write_text(launch.read_text().replace('"vae"', '"flow"'))
    assert [sweep.id for sweep in own_sweeps(store)] == [good.id]
    assert cli.run(["sweep", "show", strange.id]) == 2
    assert "no model 'flow'" in capsys.readouterr().err


@pytest.mark.usefixtures("coarse_measuring")
def test_a_run_deleted_while_the_results_are_read_is_waiting_again(store, monkeypatch):
    sweep = swept(store, "vae").sweep
    runs = sweep.runs()
    store.delete(runs[0])
    monkeypatch.setattr(sweep, "runs", lambda: runs)
    assert [cell.state for cell in Results(sweep).cells] == ["waiting"]
