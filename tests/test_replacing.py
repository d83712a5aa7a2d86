"""--out replaces only what pacviz wrote and nobody has changed since, unless --force is given."""

import os
import stat
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from pacviz import cli
from pacviz.ui.server.downloads import SampleFile, draw_samples
from tests.commands import COMMANDS, flags_of

RUN = "example-wgan-ring"
FIRST_BYTES = {"sample": b"x", "export": b"PK", "page": b"<!"}
WORK = {
    "sample": "pacviz.runs.sampling.Samples.__iter__",
    "export": "pacviz.runs.sharing.archive.export_run",
    "page": "pacviz.course.static.lab.Page.of",
}
each_command = pytest.mark.parametrize("command", WORK)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs the /dev of Linux.")


def write(command, out, *more):
    return cli.run([command, RUN, "--out", str(out), *map(str, more)])


def site(out, *more):
    return cli.run(["site", "--out", str(out), *more])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def forbid(monkeypatch, work):
    monkeypatch.setattr(work, lambda *_: pytest.fail("The work began before the refusal."))


@pytest.fixture
def small_site(monkeypatch):
    """A site without the lessons and the examples, which take most of a minute."""
    monkeypatch.setattr("pacviz.course.static.site.examples", tuple)
    monkeypatch.setattr("pacviz.course.static.site.variants", tuple)
    monkeypatch.setattr("pacviz.course.static.site.LESSONS", {})
    monkeypatch.setattr("pacviz.course.static.site._OPENS_ON", {})
    monkeypatch.setattr("pacviz.course.static.site._proofs", lambda _: {})
    monkeypatch.setattr("pacviz.course.static.site._lab", lambda _: ("", {}))


def test_every_command_with_out_has_force():
    def having(flag):
        return {name for name, command in COMMANDS.items() if flag in flags_of(command)}

    assert having("--out") == having("--force") == {*WORK, "site", "certify"}


@each_command
@pytest.mark.parametrize("linked", [False, True], ids=["named", "linked"])
def test_a_users_file_is_refused_before_the_work_and_replaced_with_force(
    tmp_path, monkeypatch, capsys, command, linked
):
    (own := tmp_path / "thesis").write_text("precious")
    out = tmp_path / "link" if linked else own
    if linked:
        out.symlink_to(own)
    with monkeypatch.context() as patch:
        forbid(patch, WORK[command])
        assert (write(command, out), own.read_text()) == (2, "precious")
    assert capsys.readouterr().err == (
        f"pacviz: {out} exists and is not on record as an output of pacviz; "
        "choose another --out, or add --force to replace the file.\n"
    )
    assert write(command, out, "--force") == 0
    assert (own.read_bytes().startswith(FIRST_BYTES[command]), out.is_symlink()) == (True, linked)
    assert write(command, own) == 0


@each_command
def test_an_output_is_replaced_until_somebody_changes_it(tmp_path, capsys, command):
    out = tmp_path / "out"
    assert [write(command, out) for _ in range(2)] == [0, 0]
    before = out.stat()
    out.write_bytes(edited := b"?" + out.read_bytes()[1:])
    os.utime(out, ns=(before.st_atime_ns, before.st_mtime_ns))  # Neither its size nor its time tells.
    assert (write(command, out), out.read_bytes()) == (2, edited)
    assert f"{out} has changed since pacviz wrote it" in capsys.readouterr().err


def test_a_replaced_output_has_the_new_points_and_stays_private(tmp_path):
    out = tmp_path / "x.csv"
    assert write("sample", out, "-n", 30) == 0
    out.chmod(0o600)
    out.touch()
    assert write("sample", out, "-n", 40) == 0
    assert (len(pd.read_csv(out)), stat.S_IMODE(out.stat().st_mode)) == (40, 0o600)


def test_an_output_that_was_moved_or_trained_on_is_the_users(small_run, tmp_path):
    out = tmp_path / "x.csv"
    assert write("sample", out, "-n", 60) == 0
    before = out.read_bytes()
    moved = out.rename(tmp_path / "best.csv")
    assert (write("sample", moved), moved.read_bytes()) == (2, before)
    small_run(data=moved.rename(out), n=20, steps=2)
    assert (write("sample", out), out.read_bytes()) == (2, before)


def test_the_default_name_of_an_archive_is_guarded_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (own := tmp_path / f"{RUN}.zip").write_text("precious")
    assert (cli.run(["export", RUN]), own.read_text()) == (2, "precious")


def test_a_file_that_is_saved_during_the_work_is_kept(tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setattr(WORK["export"], lambda *_: (folder / "run.zip").write_text("precious"))
    assert (write("export", folder / "run.zip"), contents(folder)) == (2, {folder / "run.zip": b"precious"})


@each_command
def test_what_cannot_be_written_is_refused_before_the_work_even_with_force(
    tmp_path, monkeypatch, capsys, command
):
    forbid(monkeypatch, WORK[command])
    (kept := tmp_path / "kept").write_text("precious")
    kept.chmod(0o444)
    (loop := tmp_path / "loop").symlink_to(loop)
    causes = {
        kept: "is read-only",
        tmp_path: "is a folder",
        tmp_path / "missing" / "out": "Cannot write",
        tmp_path / ("x" * 300): "Cannot write",
        loop: "Cannot write",
    }
    for out, cause in causes.items():
        assert write(command, out, "--force") == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert (kept.read_text(), loop.is_symlink()) == ("precious", True)


@on_linux
def test_an_ordinary_file_under_dev_is_guarded_and_a_device_is_written():
    with TemporaryDirectory(dir="/dev/shm") as folder:
        (own := Path(folder, "x.csv")).write_text("precious")
        assert (write("sample", own), own.read_text()) == (2, "precious")
    assert write("sample", os.devnull) == 0


@on_linux
def test_dev_stdout_keeps_the_file_that_the_shell_appends_to(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("ab") as appended:
        command = [sys.executable, "-m", "pacviz", "sample", RUN, "-n", "3", "--out", "/dev/stdout"]
        subprocess.run(command, stdout=appended, check=True)
    lines = log.read_text().splitlines()
    assert (lines[0], len(lines)) == ("earlier", 5)


def test_a_download_from_the_app_leaves_no_record(home):
    content = draw_samples.__wrapped__(SampleFile(RUN, 3, "points", "csv", "text/csv"), (0, 0))
    assert (len(content.splitlines()), list(home.glob("outputs/*"))) == (4, [])


@pytest.mark.usefixtures("small_site")
class TestSite:
    def test_an_edited_file_stops_the_site_before_any_file_is_written(self, tmp_path, capsys):
        out = tmp_path / "site"
        assert site(out) == 0
        (added := out / "CNAME").write_text("example.org")
        assert site(out, "--seed=1") == 0
        (edited := out / "files" / "plotly.js").write_text("mine")
        before = contents(out)
        capsys.readouterr()
        assert (site(out, "--seed=2"), contents(out)) == (2, before)
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith(f"pacviz: {edited} has changed since pacviz wrote it; ")

        (out / "index.html").write_text("mine too")
        assert site(out) == 2
        assert "--force to replace all 2 files" in capsys.readouterr().err
        assert site(out, "--force") == 0
        assert (edited.read_text("utf-8") != "mine", added.read_text()) == (True, "example.org")

    @pytest.mark.parametrize("link", ["files", "files/plotly.js"])
    def test_a_link_does_not_lead_the_site_onto_a_users_file(self, tmp_path, link):
        out = tmp_path / "site"
        assert site(out) == 0
        (tmp_path / "own" / "files").mkdir(parents=True)
        (own := tmp_path / "own" / "files" / "plotly.js").write_text("precious")
        (out / link).rename(tmp_path / "aside")
        (out / link).symlink_to(tmp_path / "own" / link)
        assert (site(out), contents(tmp_path / "own")) == (2, {own: b"precious"})

    def test_a_read_only_file_stops_the_site_even_with_force(self, tmp_path):
        out = tmp_path / "site"
        assert site(out) == 0
        (out / "files" / "plotly.js").chmod(0o444)
        before = contents(out)
        assert (site(out, "--seed=1", "--force"), contents(out)) == (2, before)

    def test_a_folder_of_other_files_needs_force_once(self, tmp_path, capsys):
        (out := tmp_path / "www").mkdir()
        (own := out / "notes.txt").write_text("precious")
        assert (site(out), contents(out)) == (2, {own: b"precious"})
        assert "holds other files" in capsys.readouterr().err
        assert (site(out, "--force"), site(out), own.read_text()) == (0, 0, "precious")
