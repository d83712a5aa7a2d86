import io
import json
import stat
import struct
import tempfile
import zipfile

import numpy as np
import pytest

from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.disk.files import MB
from pacviz.runs.disk.local_findings import Origin, origin, set_origin
from pacviz.runs.home.limits import Limits
from pacviz.runs.home.store import Store
from pacviz.runs.sharing.archive import export_run, import_run, pack, unpack
from pacviz.runs.training.execute import execute
from pacviz.util.errors import InputError

pytestmark = pytest.mark.usefixtures("coarse_measuring")

EXAMPLE = "example-vae-airports"


@pytest.fixture
def elsewhere(tmp_path):
    return Store(tmp_path / "elsewhere")


def exported(store, run):
    export_run(store, run, file := io.BytesIO())
    return file


def files_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("home"))
    return files_of(exported(store, store.open(EXAMPLE)))


def test_a_run_on_a_file_moves_with_its_data_and_without_its_name(small_run, csv_file, store, elsewhere):
    run = small_run("wgan", data=csv_file(["a", "b"]), n=None)
    store.rename(run, "private")
    file = exported(store, run)
    assert {"local.json", "lock", "stop"}.isdisjoint(files_of(file))
    moved = import_run(elsewhere, file)
    assert "imported, not verified" in str(report.summary(moved)["bounds"]["gan-3.1-ii"]["assumptions"])
    assert np.array_equal(elsewhere.splits(moved).certificate, store.splits(run).certificate)
    assert (elsewhere.name(moved), origin(moved).verified, origin(run)) == (None, None, None)
    set_origin(moved, Origin(verified=False))
    assert {bound["status"] for bound in report.summary(moved)["bounds"].values()} == {"invalid"}
    set_origin(moved, Origin(verified=True))
    assert report.summary(moved) == report.summary(run) | {"run": moved.id}


def test_a_queued_run_travels_to_a_worker_and_comes_home_finished(small_run, csv_file, store, elsewhere):
    alone = small_run(data=csv_file(["a", "b"]), n=None)
    queued = store.submit(alone.settings, store.user_data(alone))
    with pytest.raises(InputError, match="is queued"):
        exported(store, queued)
    pack(queued, out := io.BytesIO(), store.data)
    with pytest.raises(InputError, match="still queued"):
        import_run(elsewhere, out)

    remote = unpack(out, elsewhere.runs_path / queued.id, elsewhere.data)
    remote.set_state(execute(remote, elsewhere.splits(remote)))
    pack(remote, back := io.BytesIO())
    unpack(back, queued.path)
    assert report.summary(queued)["bounds"] == report.summary(alone)["bounds"] != {}
    assert origin(queued) is None


def test_a_failed_run_moves_too(store, elsewhere):
    run = store.create(make_settings("vae", {"dataset": "ring", "n": 50}))
    run.set_state("failed", "It diverged.")
    assert import_run(elsewhere, exported(store, run)).progress().error == "It diverged."


def test_the_same_archive_again_gives_the_same_run_to_the_same_visitor(files, home):
    ann, bob = Store(home, "ann"), Store(home, "bob")
    first = import_run(ann, zipped(files))
    assert import_run(ann, zipped(files)).id == first.id != import_run(bob, zipped(files)).id
    assert ann.run_ids() == [first.id]


@pytest.mark.parametrize("prefix", ["", "./", "Downloads/my run (1)/", "run\\"])
def test_zipping_again_by_hand_is_tolerated(files, home, prefix):
    extras = {".DS_Store": "x", "frames/": "", "local.json": '{"owner": "bob"}', "lock": ""}
    again = {prefix + name: content for name, content in (files | extras).items()}
    again |= {"__MACOSX/._run.json": "x", prefix + "imported.json": '{"verified": true}'}
    run = import_run(Store(home, "ann"), zipped(again))
    assert (run.local().owner, origin(run).verified, run.progress().state) == ("ann", None, "finished")


def with_launch(files, **changes):
    return files | {"run.json": json.dumps(json.loads(files["run.json"]) | changes)}


def without(files, name):
    return {key: content for key, content in files.items() if key != name}


def arrays(save=np.savez, **named):
    save(file := io.BytesIO(), **named)
    return file.getvalue()


def vast_header():
    np.lib.format.write_array_header_1_0(
        file := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    return zipped({"values.npy": file.getvalue()}).getvalue()


def link():
    entry = zipfile.ZipInfo("weights.safetensors")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def understated(files):
    """The last entry holds 30 MB and declares 100 bytes."""
    content = bytearray(zipped(without(files, "data.npz") | {"data.npz": bytes(30 * MB)}, 8).getvalue())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 100)
    return io.BytesIO(content)


REFUSED = {
    "empty": (lambda f: io.BytesIO(), "not a zip file"),
    "cut short": (lambda f: io.BytesIO(zipped(f).getvalue()[:-500]), "truncated"),
    "cut inside": (
        lambda f: io.BytesIO((z := zipped(f).getvalue())[:900] + z[1900:]),
        "truncated or damaged",
    ),
    "large file": (lambda f: zipped(f | {"frames.jsonl": bytes(21 * MB)}, 8), "too large unpacked"),
    "understated size": (understated, "'data.npz' is truncated or damaged"),
    "compressed array": (
        lambda f: f | {"data.npz": arrays(np.savez_compressed, fit=np.zeros(3 * MB))},
        "too large unpacked: 24.0 MB",
    ),
    "vast header": (lambda f: f | {"table.npz": vast_header()}, "too large unpacked"),
    "objects": (lambda f: f | {"data.npz": arrays(fit=np.array([{}]))}, "arrays of numbers"),
    "bzip2": (lambda f: zipped(f, zipfile.ZIP_BZIP2), "another method"),
    "newer": (lambda f: with_launch({"new.bin": "x"} | f, format=99), "newer format 99.*upgrade"),
    "parent": (lambda f: f | {"../out.txt": "x"}, "outside its folder"),
    "windows parent": (lambda f: f | {"frames\\..\\..\\out.txt": "x"}, "outside its folder"),
    "absolute": (lambda f: f | {"/run.json": "x"}, "outside its folder"),
    "drive": (lambda f: f | {"C:/out.txt": "x"}, "outside its folder"),
    "link": (lambda f: without(f, "weights.safetensors") | {link(): "run.json"}, "is a link"),
    "unknown": (lambda f: f | {"model.pkl": "x"}, "holds 'model.pkl'"),
    "twice": (lambda f: f | {"./state.json": "x"}, "twice"),
    "two runs": (lambda f: f | {"other/run.json": "x"}, "2 runs"),
    "no run": (lambda f: without(f, "run.json"), "no run.json"),
    "no state": (lambda f: without(f, "state.json"), "damaged: state.json cannot"),
    "no weights": (lambda f: without(f, "weights.safetensors"), "weights"),
    "no picture": (lambda f: without(f, "frames/0003.npz"), "0003.npz"),
    "no measurement": (
        lambda f: f | {"frames.jsonl": f["frames.jsonl"].replace(b"kl_sum", b"other")},
        "no bounds",
    ),
    "no table": (lambda f: without(f, "table.npz"), "lacks the data"),
    "other table": (lambda f: f | {"table.npz": arrays(values=np.ones((50, 2)))}, "hash differs"),
    "path as hash": (lambda f: with_launch(f, data={"name": "x", "sha256": "../../x"}), "run.json cannot"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_archive_is_refused_with_its_cause_and_leaves_nothing(
    files, store, tmp_path, monkeypatch, case
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spoil, cause = REFUSED[case]
    spoiled = spoil(files)
    with pytest.raises(InputError, match=cause):
        import_run(store, zipped(spoiled) if isinstance(spoiled, dict) else spoiled)
    assert list(tmp_path.iterdir()) == []


def test_a_classroom_limits_imports_and_keeps_uploads_private(small_run, csv_file, store, files, tmp_path):
    file = exported(store, small_run(data=csv_file(["a", "b"]), n=None))
    ann, bob = (Store(tmp_path / "class", name, Limits(max_runs=1, max_upload=1)) for name in ("ann", "bob"))
    run = import_run(ann, file)
    with pytest.raises(InputError, match="private"):
        exported(bob, run)
    with pytest.raises(InputError, match="keeps 1 runs"):
        import_run(ann, zipped(files, 8))
    with pytest.raises(InputError, match="up to 1 MB"):
        import_run(bob, zipped(files | {"data.npz": bytes(2 * MB)}))
    with pytest.raises(InputError, match="limit of 5 MB"):
        import_run(bob, zipped(files | {"table.npz": bytes(6 * MB)}, 8))
    assert (ann.run_ids(), bob.run_ids()) == ([run.id], [])
