"""What Windows does differently, imitated. None of this has been run there."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from pacviz import cli
from pacviz.explore.pool import ExplorerPool
from pacviz.models.catalogue import make_settings
from pacviz.runs.scheduling import process
from pacviz.runs.scheduling.pool import Pool
from pacviz.runs.scheduling.queue import Queue
from pacviz.util.locations import for_child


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


@pytest.mark.parametrize(
    "start", [lambda store: Pool(store).wake(), lambda s: ExplorerPool(s.home, 1).warm_up()]
)
def test_a_worker_is_out_of_the_reach_of_ctrl_c_and_gives_way_to_the_server(start, store, monkeypatch):
    def note(_, **options):
        given.update(options)
        raise InterruptedError

    given, new_group, below_normal = {}, 0x200, 0x4000
    windows = SimpleNamespace(CREATE_NEW_PROCESS_GROUP=new_group, BELOW_NORMAL_PRIORITY_CLASS=below_normal)
    monkeypatch.setattr(process, "subprocess", SimpleNamespace(Popen=note, PIPE=-1, **vars(windows)))
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32", executable="python"))
    with pytest.raises(InterruptedError):
        start(store)
    assert given["creationflags"] == new_group | below_normal


@pytest.mark.parametrize("module", ["pacviz.explore.worker", "pacviz.runs.scheduling.worker"])
def test_a_library_that_inspects_the_standard_input_as_it_loads_does_not_meet_the_pipe(module, home):
    # On Windows it would wait there for the thread that reads the orders. Here it ends the worker at once.
    script = f"""
import os, runpy, stat, sys
def inspect(event, arguments):
    if event == "import" and arguments[0] == "torch":
        os._exit(7 if stat.S_ISFIFO(os.fstat(0).st_mode) else 8)
sys.addaudithook(inspect)
runpy.run_module({module!r}, run_name="__main__")
"""
    assert subprocess.run([sys.executable, "-c", script], **for_child(home), input=b"").returncode == 8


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
