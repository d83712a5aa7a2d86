"""What Windows does differently, imitated. None of this has been run there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pacviz import cli
from pacviz.models.catalogue import make_settings
from pacviz.runs.scheduling.queue import Queue


def test_piped_output_is_utf_8_whatever_the_systems_encoding():
    in_ascii = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "pacviz", "show", "example-vae-circle"]
    assert "λ = " in subprocess.run(command, env=in_ascii, capture_output=True).stdout.decode()


def test_a_file_that_a_reader_has_open_is_replaced_once_it_is_closed(store, monkeypatch, tmp_path):
    def refused_at_first(action):
        def attempt(path, *more, **options):
            if path.exists() and path not in tried:
                tried.add(path)
                raise PermissionError(13, "Access is denied")
            tried.discard(path)
            return action(path, *more, **options)

        tried = set()
        return attempt

    monkeypatch.setattr("pacviz.runs.disk.files._IN_USE_SECONDS", 2)
    for name in ("replace", "rename"):
        monkeypatch.setattr(Path, name, refused_at_first(getattr(Path, name)))
    run = store.submit(make_settings("vae", {"dataset": "circle", "n": 50, "steps": 2}))
    Queue(store).drain()
    assert run.progress().state == "finished"
    assert cli.run(["export", run.id, "--out", str(tmp_path / "run.zip")]) == 0
    monkeypatch.setattr(Path, "read_bytes", refused_at_first(Path.read_bytes))
    assert run.progress().state == "finished"  # Nor can a file be opened just as it is replaced.
    store.delete(run)
    assert list(store.runs_path.iterdir()) == []


def test_a_file_that_stays_open_is_one_line(monkeypatch, tmp_path, capsys):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr("pacviz.runs.disk.files._IN_USE_SECONDS", 0.05)
    monkeypatch.setattr(Path, "replace", refuse)
    assert cli.run(["export", "example-vae-circle", "--out", str(out := tmp_path / "run.zip")]) == 2
    assert capsys.readouterr().err == f"pacviz: Cannot write {out}: Access is denied.\n"


@pytest.mark.slow
def test_the_tests_are_collected_without_the_modules_of_unix():
    script = """
import signal, sys, pytest
import distributed  # It and psutil have code of their own for each system.
sys.modules["resource"] = None
del signal.SIGKILL, signal.SIGHUP
sys.exit(pytest.main(["--collect-only", "-q", "-p", "no:cacheprovider"]))
"""
    root = Path(__file__).parents[1]
    ended = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-2000:]
