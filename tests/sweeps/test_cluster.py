"""A real scheduler and two worker processes on loopback, none of which can see the client's home."""

import json
import os
import subprocess
import sys

import pytest
from distributed import Client

import pacviz
from pacviz import cli
from pacviz.runs.sweeps.folder import own_sweeps
from tests.support import wait_until


@pytest.fixture
def cluster(spawn, tmp_path):
    """(address, the worker processes by name)"""
    apart = {"cwd": tmp_path, "env": os.environ | {"PACVIZ_HOME": os.devnull, "TMPDIR": str(tmp_path)}}
    local = [
        "--host=127.0.0.1",
        "--dashboard-address=127.0.0.1:0",
        "--no-dashboard",
        "--scheduler-file=cluster.json",
    ]
    spawn("-m", "distributed.cli.dask_scheduler", "--port=0", *local, **apart)
    workers = {
        name: spawn(
            "-m",
            "distributed.cli.dask_worker",
            "--nthreads=1",
            "--no-nanny",
            f"--name={name}",
            *local,
            **apart,
        )
        for name in ("one", "two")
    }
    with Client(scheduler_file=tmp_path / "cluster.json", timeout=90, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=90)
        yield client, workers


def test_a_sweep_survives_a_killed_worker_and_comes_home_with_the_numbers_of_runs_alone(
    cluster, store, spawn, csv_file
):
    client, workers = cluster
    settings = {"data": csv_file(["a", "b"]), "steps": 40, "seed": 1}
    flags = ["--data", settings["data"], "--steps=40", "--seed=0,1", "--sigma0=0.001,0.1", "--lam=1e-300,5"]
    command = spawn(
        "-m",
        "pacviz",
        "sweep",
        "wgan",
        *flags,
        "--scheduler",
        client.scheduler.address,
        "--json",
        stdout=subprocess.PIPE,
    )
    (sweep,) = wait_until(lambda: own_sweeps(store))
    wait_until(lambda: any(sweep.runs()))
    busy = wait_until(
        lambda: [w for w, tasks in client.processing().items() if any("train_job" in t for t in tasks)]
    )
    workers[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
    assert not all(sweep.runs())

    summary = json.loads(command.communicate(timeout=240)[0])
    assert command.returncode == 1
    states = {(entry["settings"]["lam"], entry["state"]) for entry in summary["runs"]}
    assert (summary["size"], states) == (8, {("1e-300", "failed"), ("5", "finished")})
    assert len(store.run_ids()) == 8
    last = pacviz.open_run(summary["runs"][-1]["run"])
    assert (
        last.summary()["measured"]
        == pacviz.train("wgan", **settings, sigma0=0.1, lam=5).summary()["measured"]
    )
    assert list(last.sample(3).columns) == ["a", "b"]


def test_a_worker_of_another_version_is_refused_by_name(cluster, store, capsys):
    client, _ = cluster
    (two,) = (at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == "two")
    command = ["sweep", "vae", "--dataset=penguins", "--seed=0,1", "--scheduler", client.scheduler.address]
    for change, said in (
        ("pacviz.__version__ = '9.1'", "pacviz 9.1"),
        ("del pacviz.__version__", "an older"),
    ):
        client.run(exec, f"import pacviz; {change}", {}, workers=[two])
        assert cli.run(command) == 2
        assert f"The Dask worker two has {said}" in capsys.readouterr().err
    assert own_sweeps(store) == []


def test_a_missing_extra_or_a_malformed_address_gets_one_line(monkeypatch, capsys, store):
    command = ["sweep", "vae", "--dataset=ring", "--seed=0,1", "--fresh", "--scheduler"]
    assert cli.run([*command, "nonsense://127.0.0.1:1"]) == 2
    assert "Cannot reach a Dask scheduler" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli.run([*command, "tcp://127.0.0.1:1"]) == 2
    assert "[cluster]" in capsys.readouterr().err
    assert own_sweeps(store) == []
