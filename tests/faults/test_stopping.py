"""However a command is ended, nothing trains on behind it, and no half of a file is left."""

import csv
import os
import re
import signal
import subprocess
from functools import partial

import psutil
import pytest
import requests

from pacviz.runs.sweeps.folder import own_sweeps
from scripts.serving import Server
from tests.support import wait_until


@pytest.mark.parametrize(
    "sign",
    [
        signal.SIGTERM,
        signal.SIGKILL,
        pytest.param(signal.SIGINT, marks=pytest.mark.slow),
        pytest.param(signal.SIGHUP, marks=pytest.mark.slow),
    ],
    ids=lambda sign: sign.name,
)
def test_a_sweep_and_its_workers_end_with_its_command(store, spawn, sign):
    flags = ["--dataset=penguins", "--steps=3000", "--seed=1,2,3"]
    command = spawn("-m", "pacviz", "sweep", "vae", *flags, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    (sweep,) = wait_until(lambda: own_sweeps(store))
    wait_until(lambda: sweep.run(0) and sweep.run(0).frames())
    workers = psutil.Process(command.pid).children()
    command.send_signal(sign)
    out, err = (stream.decode() for stream in command.communicate(timeout=300))  # Workers share the pipes.
    assert workers
    assert [run.progress().state for run in sweep.runs()] == ["stopped"] * 3
    if sign != signal.SIGKILL:
        assert command.returncode == 128 + sign
        assert re.findall(r"\d+/3", err) == ["0/3"]
        assert "0 of 3 runs finished" in out
        assert f"pacviz sweep resume {sweep.id}" in err


def end_while_writing(sign):
    def writer(*arguments, **options):
        os.kill(os.getpid(), sign)
        return real(*arguments, **options)

    real, csv.writer = csv.writer, writer


@pytest.mark.parametrize("sign", [signal.SIGTERM, signal.SIGKILL], ids=lambda sign: sign.name)
def test_samples_that_are_cut_short_leave_the_earlier_file_and_no_other(fork, tmp_path, sign):
    (out := tmp_path / "points.csv").write_text("earlier")
    ending = fork(
        "sample", "example-wgan-ring", "--out", out, "--force", before=partial(end_while_writing, sign)
    ).end()
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "earlier")
    assert ending.code == {signal.SIGTERM: 143, signal.SIGKILL: -9}[sign]


def test_ctrl_c_ends_the_server_in_silence(store, capfd):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # As in `spawn`.
    with Server(store.home) as server:
        signal.signal(signal.SIGINT, before)
        assert requests.get(server.url, timeout=60).ok
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 130
    assert capfd.readouterr().err.strip() == ""
