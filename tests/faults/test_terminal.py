"""What the command line does with a port or a stream that it cannot use, and what it imports."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from pacviz import cli

BOUND = "bound held-out --n 100 --empirical 0.1 --diameter 1"


def test_a_port_in_use_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert cli.run(["--port", str(port := taken.getsockname()[1]), "--no-browser"]) == 2
    assert capsys.readouterr().err == f"pacviz: Port {port} is in use; choose another with --port.\n"


def test_an_address_that_is_not_this_machines_is_one_line(capsys):
    address = "192.0.2.1"  # Reserved for documentation. Binding sends nothing.
    with pytest.raises(OSError, match="assign"):
        socket.create_server((address, 0))
    for refused in (address, "", "é" * 100):
        assert cli.run(["serve", "--address", refused, "--no-browser"]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert refused in line


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_reader_that_has_left_ends_a_command_in_silence(finished, spawn, flags):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("-m", "pacviz", "runs", *flags, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /dev/full")
def test_output_to_a_full_disk_is_one_line(spawn):
    with Path("/dev/full").open("wb") as full:
        process = spawn("-m", "pacviz", "runs", "--json", stdout=full, stderr=subprocess.PIPE)
    assert (process.stderr.read(), process.wait()) == (b"pacviz: No space left on device.\n", 2)


def test_an_error_that_nobody_foresaw_is_one_line(monkeypatch, capsys):
    monkeypatch.setattr(cli, "run", lambda _: {}["key"])
    with pytest.raises(SystemExit, match="1"):
        cli.main()
    assert capsys.readouterr().err == "pacviz: KeyError: 'key' (set PYTHONDEVMODE=1 to see the traceback)\n"


@pytest.mark.parametrize("library", ["numpy", "pydantic", "typer"])
def test_ctrl_c_during_the_imports_ends_a_command_in_silence(library):
    script = f"""
import signal, sys
from importlib.metadata import entry_points
def interrupt(event, given):
    if event == "import" and given[0] == {library!r}:
        signal.raise_signal(signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
entry_points(group="console_scripts")["pacviz"].load()()
"""
    ended = subprocess.run([sys.executable, "-c", script, "runs"], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "")


@pytest.mark.parametrize("arguments", ["--help", BOUND])
def test_help_and_bound_import_no_slow_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "pacviz", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert imported & {"typer", "torch", "streamlit", "pandas"} == {"typer"}
