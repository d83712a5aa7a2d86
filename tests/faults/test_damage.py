"""A damaged run folder among good ones."""

import json
import shutil

import pytest

import pacviz
from pacviz import cli
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import FORMAT
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.util.errors import InputError
from tests.faults.processes import tiny

HARMS = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "other JSON": lambda path: path.write_text('{"format": 1, "state": 7, "owner": []}\n'),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}
# The commands that cannot do without each file.
NEEDED_BY = {
    "run.json": {"runs", "show", "sample", "export", "verify"},
    "state.json": {"runs", "show", "sample", "export", "verify"},
    "frames.jsonl": {"show", "sample", "export", "verify"},
    "weights.safetensors": {"sample", "export", "verify"},
    "frames/0001.npz": {"export"},
    "data.npz": {"export"},
    "digests.json": set(),
    "local.json": set(),
    "lock": set(),
}


@pytest.fixture
def bad(finished):
    return RunFolder(shutil.copytree(finished.path, finished.path.with_name("the-bad-one")))


def edit(path, change):
    *earlier, last = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    change(document := json.loads(last))
    path.write_text("\n".join([*earlier, json.dumps(document), ""]))


@pytest.mark.parametrize("name", NEEDED_BY)
def test_a_command_that_needs_a_damaged_file_names_its_run_and_the_others_work(
    store, finished, tmp_path, capsys, name
):
    out = ["--out", str(tmp_path / "out")]
    for harm, do in HARMS.items():
        bad = RunFolder(shutil.copytree(finished.path, finished.path.with_name("the-bad-one")))
        do(bad.path / name)
        assert cli.run(["runs", "--json"]) == 0
        listed, err = capsys.readouterr()
        assert finished.id in [run["run"] for run in json.loads(listed)]
        naming = {"runs"} if bad.id in err else set()
        for command, more in {"show": [], "sample": ["-n", "2", *out], "export": out, "verify": []}.items():
            if command == "verify" and command not in NEEDED_BY[name]:
                continue  # It is slow where it has something to recompute.
            if cli.run([command, bad.id, *more]):
                assert bad.id in "".join(capsys.readouterr())
                naming.add(command)
        assert naming == NEEDED_BY[name], harm
        assert cli.run(["resume", bad.id]) == 2
        assert bad.id in capsys.readouterr().err
        store.delete(bad)
        assert [path.name for path in store.runs_path.iterdir()] == [finished.id]


def test_the_queue_passes_damaged_runs_and_ends_those_that_it_cannot_train(store, fork):
    model, broken = store.submit(tiny()), {}
    model.try_lock().release()
    for name in ("run.json", "state.json", "lock"):
        for number, harm in enumerate(HARMS.values() if name != "lock" else [HARMS["a folder"]]):
            harm((path := shutil.copytree(model.path, store.runs_path / f"0-{name}-{number}")) / name)
            broken[RunFolder(path)] = name
    (store.runs_path / "notes.txt").touch()
    (store.runs_path / "empty").mkdir()
    assert fork().end().code == 0
    assert (model.progress().state, Queue(store).active()) == ("finished", {"queued": [], "running": []})
    for run, name in broken.items():
        if name != "state.json":
            assert run.progress().state == "failed"
            assert (run.id if name == "run.json" else "Is a directory") in run.progress().error


def test_a_damaged_sweep_is_named_and_a_damaged_run_leaves_its_sweep_open(store, bad, capsys):
    good, torn = (Sweep.create(store, make_design("vae", {"dataset": "penguins"})) for _ in range(2))
    good.assign(0, bad)
    HARMS["truncated"](torn.path / "sweep.json")
    HARMS["missing"](bad.path / "frames.jsonl")
    assert cli.run(["sweep", "list", "--json"]) == 0
    out, err = capsys.readouterr()
    assert [(sweep["sweep"], sweep["finished"]) for sweep in json.loads(out)] == [(good.id, 0)]
    assert torn.id in err


def test_a_stray_file_is_named_and_can_be_deleted(store, finished):
    (stray := store.runs_path / "notes.txt").touch()
    (store.runs_path / ".DS_Store").touch()
    assert store.readable_runs()[1] == [f"{stray} is a file, not a run's folder."]
    assert [run.id for run in pacviz.list_runs()] == [finished.id]
    store.delete(RunFolder(stray))
    assert store.run_ids() == [finished.id]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("run.json", lambda run: run.update(format=FORMAT + 1, plan=None), "upgrade pacviz"),
        ("run.json", lambda run: run.update(format=0), "is damaged"),
        ("run.json", lambda run: run["recipe"].update(model="flow"), "needs a newer pacviz.*no model 'flow'"),
        ("run.json", lambda run: run["recipe"]["settings"].update(heads=3), "needs a newer pacviz.*'heads'"),
        ("run.json", lambda run: run["plan"].update(frame_steps=[]), "is damaged"),
        ("run.json", lambda run: run["plan"].update(lam=float("nan")), "is damaged"),
        ("run.json", lambda run: run["plan"].update(n=0), "is damaged"),
        ("frames.jsonl", lambda frame: frame.update(measured={}), "is damaged"),
    ],
)
def test_valid_json_that_is_no_run_of_this_version_is_named(bad, name, change, cause):
    edit(bad.path / name, change)
    for read in (pacviz.Run.summary, lambda run: run.bound("vae-4.3"), lambda run: run.sample(1)):
        with pytest.raises(InputError, match=f"{bad.id}.*{cause}"):
            read(pacviz.open_run(bad.id))


def test_unknown_keys_and_files_are_ignored(finished, bad):
    for name in ("run.json", "state.json", "local.json", "frames.jsonl"):
        edit(bad.path / name, lambda record: record.update(later=1))
    edit(bad.path / "run.json", lambda run: [run[part].update(later=1) for part in ("data", "plan")])
    (bad.path / "later.bin").touch()
    assert pacviz.open_run(bad.id).summary() == pacviz.open_run(finished.id).summary() | {"run": bad.id}
