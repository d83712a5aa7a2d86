import json
import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import pacviz
from pacviz import cli
from pacviz.data.named.images import NoImagesError
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.disk.digests import FILE, write_digests
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.listing import examples, variants
from pacviz.runs.home.store import Store
from pacviz.runs.sharing.archive import export_run, import_run
from pacviz.runs.sharing.repeat import repeat_caveats, repeat_command
from pacviz.runs.sharing.verify import verify
from pacviz.runs.training.execute import execute
from tests.support import assert_same, change_the_defaults
from tests.tiny import measure_coarsely

KINDS = {
    "vae": ("vae", {"variance": "learned"}),
    "wgan": ("wgan", {"sigma0": 0.01, "critic": "network"}),
    "ebgan": ("ebgan", {"dataset": "uniform-manifold", "ambient_dim": 3}),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    store, runs = Store(tmp_path_factory.mktemp("trained")), {}
    with pytest.MonkeyPatch.context() as patch:
        measure_coarsely(patch)
        for kind, (model, values) in KINDS.items():
            run = store.create(make_settings(model, {"dataset": "penguins", "n": 150, "steps": 6} | values))
            run.set_state(execute(run, store.splits(run)))
            runs[kind] = run.path
    return runs


@pytest.fixture
def copy(trained, store, coarse_measuring):
    """With no digests, as a forger would leave it: only recomputing can find a change."""

    def make(kind):
        path = store.runs_path / kind
        shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(trained[kind].parents[1] / "data", store.home / "data", dirs_exist_ok=True)
        return RunFolder(shutil.copytree(trained[kind], path, ignore=shutil.ignore_patterns(FILE)))

    return make


def differences(store, run):
    return "\n".join(verify(store, RunFolder(run.path)).differences)


def edit_frame(run, change, index=-1):
    frames = [frame.model_dump() for frame in run.frames()]
    change(frames[index])
    (run.path / "frames.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))


def scale(run, name, factor, index=-1):
    def change(frame):
        frame["measured"][name] = np.multiply(frame["measured"][name], factor).tolist()

    edit_frame(run, change, index)


def edit_weight(run, name, change, at=0):
    weights = load_file(run.weights_path)
    weights[name].flat[at] = change(weights[name].flat[at])
    save_file(weights, run.weights_path)


def edit_launch(run, path, value):
    launch = inner = json.loads((run.path / "run.json").read_text())
    *parents, last = path.split(".")
    for key in parents:
        inner = inner[int(key) if key.isdigit() else key]
    inner[int(last) if last.isdigit() else last] = value
    (run.path / "run.json").write_text(json.dumps(launch))


@pytest.mark.parametrize("kind", KINDS)
def test_an_honest_run_verifies_and_each_changed_measurement_is_named(copy, store, kind):
    run = copy(kind)
    assert differences(store, run) == ""
    names = list(run.frames()[-1].measured)
    for name in names:
        scale(run, name, 0.98)
    found = differences(store, run).splitlines()
    assert set(names) <= {line.split(":")[0].split("[")[0] for line in found}


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("vae", "encoder.vector", "kl_sum: stored"),
        ("vae", "decoder.vector", "reconstruction: stored"),
        ("vae", "deviation.vector", "scaled_reconstruction: stored"),
        ("wgan", "drawn", "not the seed's draw"),
        ("wgan", "generator.prior_mean", "not the seed's draw"),
        ("wgan", "generator.shift", "log_density_ratio: stored"),
        ("wgan", "critic.vector", "k_critic: stored"),
    ],
)
def test_a_changed_weight_shows_in_what_is_recomputed(copy, store, kind, name, cause):
    edit_weight(run := copy(kind), name, lambda weight: weight + 0.01)
    assert cause in differences(store, run)


def test_digests_show_what_recomputing_cannot(copy, store):
    write_digests(run := copy("wgan"))
    assert differences(store, run) == ""
    edit_weight(run, "critic.vector", lambda weight: np.nextafter(weight, np.float32(9)), at=-1)
    scale(run, "transport", 1 + 1e-12, index=1)
    edit_launch(run, "plan.lam_was_picked", True)
    named = [line.split(":")[0] for line in differences(store, run).splitlines()]
    assert named == ["run.json", "frame 1", "weights critic.vector"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda run: edit_launch(run, "plan.n", 10**6), "plan.n: stored 1000000, recomputed 150"),
        (lambda run: edit_launch(run, "plan.space.domain.high", [0.1]), "plan.space.domain.high"),
        (lambda run: edit_launch(run, "plan.lam", run.plan.lam_grid[3]), "plan.lam:"),
        (lambda run: edit_launch(run, "plan.lam_grid", [1.0, 2.0]), "plan.lam_grid"),
        (lambda run: edit_launch(run, "plan.lam_grid", [run.plan.lam] * 2), "plan.lam_grid"),
        (lambda run: edit_launch(run, "plan.frame_steps", [6]), "plan.frame_steps"),
        (lambda run: edit_launch(run, "plan.frame_steps", [0, 6]), "plan.frame_steps: stored with 2"),
        (lambda run: edit_launch(run, "data.rows", 10**6), "data.rows: stored 1000000, recomputed 342"),
        (lambda run: edit_launch(run, "sweep", {"id": "a", "index": 5, "size": 1}), "sweep.size"),
        (lambda run: edit_launch(run, "recipe.settings.seed", 1), "not the seed's draw"),
        (lambda run: edit_launch(run, "recipe.settings.width", 8), "not of this model's shape"),
        (lambda run: edit_launch(run, "recipe.settings.width", None), "settings are incomplete"),
        (lambda run: edit_launch(run, "recipe.settings.steps", 7), "do not add up"),
        (lambda run: edit_launch(run, "recipe.settings.prior", "random"), "networks or training stages"),
        (lambda run: edit_launch(run, "recipe.fit_rows", 7), "recipe.fit_rows: stored 7"),
        (lambda run: edit_launch(run, "recipe.measures", []), "cannot be read"),
        (lambda run: edit_launch(run, "recipe.defaulted", ["dataset"]), "dataset has no default"),
        (lambda run: edit_launch(run, "recipe.defaulted", ["k_critic"]), "k_critic has no default"),
        (lambda run: edit_launch(run, "recipe.defaulted", ["theorems"]), "theorems has no default"),
        (lambda run: edit_launch(run, "data.name", "grid"), "the data's name"),
        (lambda run: edit_frame(run, lambda frame: frame.update(index=40)), "index: stored 40"),
        (lambda run: edit_frame(run, lambda frame: frame.update(final=False)), "is damaged"),
        (lambda run: edit_frame(run, lambda frame: frame["measured"].update(n=1e6)), "n: stored 1000000"),
        (lambda run: edit_frame(run, lambda frame: frame["measured"].pop("kl")), "kl: stored nothing"),
        (lambda run: edit_weight(run, "generator.shift", lambda _: np.nan), "not finite"),
        (lambda run: run.weights_path.write_bytes(b"torn"), "cannot be read"),
    ],
)
def test_a_changed_record_is_named(copy, store, spoil, cause):
    spoil(run := copy("wgan"))
    assert cause in differences(store, run)


@pytest.mark.usefixtures("coarse_measuring")
def test_runs_verify_sample_and_resume_after_every_default_has_changed(store, small_run, monkeypatch):
    runs = [small_run("vae", dataset="penguins", n=None, steps=None), small_run("wgan", dataset="circle")]
    stopped = store.create(runs[1].settings)
    stopped.set_state(execute(stopped, store.splits(stopped), on_frame=lambda _: stopped.stop_marker.touch()))
    before = [(report.summary(run), pacviz.open_run(run.id).sample(3).to_dict()) for run in runs]
    assert not any(map(repeat_caveats, runs))

    change_the_defaults(monkeypatch)
    assert all("other rates" in repeat_caveats(run)[0] for run in runs)
    new = small_run("vae", dataset="penguins", n=None, steps=None).recipe
    assert (new.steps, new.settings.width, new.lam) == (3, 6, 7)
    for run, then in zip(runs, before, strict=True):
        assert differences(store, run) == ""
        assert (report.summary(store.open(run.id)), pacviz.open_run(run.id).sample(3).to_dict()) == then
    assert cli.run(["resume", stopped.id]) == 0
    assert_same(stopped, runs[1])
    again = store.retrain(store.open(runs[0].id), runs[0].plan.lam_grid[0], 0.05).recipe
    assert (again.steps, again.settings.width, again.stages) == (800, 100, runs[0].recipe.stages)


def test_a_stored_u_stands_if_a_matching_costs_no_more(copy, store):
    scale(run := copy("wgan"), "transport", 1.05)
    assert differences(store, run) == ""
    write_digests(run := copy("wgan"))
    scale(run, "transport", 1.05)
    assert "changed since the run's digests" in differences(store, run)


def test_the_partition_must_be_the_one_that_the_fit_rows_give(copy, store):
    edit_launch(run := copy("ebgan"), "plan.plane.high", [1e6, 1e6])
    assert "plan.plane.high[0]" in differences(store, run)


def test_a_stopped_run_verifies_but_not_as_a_finished_one(store):
    run = store.create(
        make_settings("wgan", {"dataset": "penguins", "n": 100, "steps": 20, "critic": "exact"})
    )
    run.set_state(execute(run, store.splits(run), on_frame=lambda _: run.stop_marker.touch()))
    assert (run.progress().state, differences(store, run)) == ("stopped", "")
    run.set_state("finished")
    assert differences(store, run).startswith("state: finished, though")


def test_rounding_is_allowed_but_never_a_smaller_bound(copy, store):
    scale(run := copy("wgan"), "transport", 1 - 1e-4)
    assert differences(store, run) == ""
    # Less than one point's worth of the partition, which at n = 150 is more than the bound may lose.
    scale(run := copy("ebgan"), "cell_distance", 1 - 0.006)
    assert differences(store, run).startswith("gan-3.5-ii: the stored numbers give")
    edit_launch(run, "recipe.measures", ["witness_gap", "kernel_gap"])
    assert differences(store, run).startswith("gan-3.5-ii: the stored numbers give")


def test_the_room_in_a_spread_cannot_raise_the_lower_end(copy, store):
    def narrower(frame):
        for name in ("fake_witness", "witness"):
            pairs = np.array(frame["measured"][name])
            frame["measured"][name] = (pairs - [0, 9e-4]).tolist()

    edit_frame(run := copy("wgan"), narrower)
    (line,) = differences(store, run).splitlines()
    assert line.startswith("w1-lower: the stored numbers give") and "above the recomputed" in line


def test_an_archive_with_an_edited_allowance_fails_and_its_import_is_invalid(copy, store, tmp_path, capsys):
    def total(run):
        return report.results(run, run.frames()[-1], off_launch, 0.05)["vae-4.3"].total

    honest = copy("vae")
    off_launch = honest.plan.lam_grid[15]
    before = total(honest)
    edit_launch(honest, "plan.lam_grid", [off_launch, honest.plan.lam])
    assert total(RunFolder(honest.path)) < before
    with (file := tmp_path / "run.zip").open("wb") as target:  # Exporting takes new digests.
        export_run(store, RunFolder(honest.path), target)
    assert cli.run(["verify", str(file)]) == 1
    assert "plan.lam_grid: stored with 2 values, but the recipe gives 41." in capsys.readouterr().out
    with file.open("rb") as source:
        imported = import_run(store, source)
    assert cli.run(["verify", imported.id]) == 1
    assert {bound["status"] for bound in report.summary(imported)["bounds"].values()} == {"invalid"}


@pytest.mark.usefixtures("coarse_measuring")
def test_a_stopped_run_cannot_drop_the_frames_that_it_never_reached(store):
    run = store.create(make_settings("vae", {"dataset": "ring", "n": 100, "steps": 200}))
    run.set_state(execute(run, store.splits(run), on_frame=lambda _: run.stop_marker.touch()))
    (run.path / FILE).unlink()
    edit_launch(run, "plan.frame_steps", [*run.plan.frame_steps[: len(run.frames())], 200])
    assert differences(store, run) == "plan.frame_steps: stored with 3 values, but the recipe gives 33."


def edits_of(value, path=()):
    """(path, another value) for each number and flag, for a list's two ends, and for its length."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from edits_of(inner, (*path, key))
    elif isinstance(value, list) and value:
        yield path, value[:-1]
        for at in {0, len(value) - 1}:
            yield from edits_of(value[at], (*path, at))
    elif isinstance(value, bool):
        yield path, not value
    elif isinstance(value, int | float):
        yield path, value - 1 if isinstance(value, int) else 0.9 * value - 0.01


@pytest.mark.parametrize(
    ("kind", "not_determined"),
    [
        ("vae", {"recipe.settings.ambient_dim", "plan.plane", "data.notes", "data.signs.repeats"}),
        ("ebgan", set()),
    ],
)
def test_each_edited_number_of_the_launch_fails_unless_nothing_determines_it(
    copy, store, kind, not_determined
):
    """Those that pass are taken on trust, enter no bound, or only weaken the claim."""
    not_determined |= {"recipe.settings.delta", "recipe.stages", "plan.lam_was_picked"}
    not_determined |= {"recipe.defaulted", "recipe.measures", "format", "data.independent"}
    not_determined |= {"recipe.defaults_from_other_tables", "recipe.measuring_version"}
    run, passed = copy(kind), set()
    text = (run.path / "run.json").read_text()
    for path, value in edits_of(json.loads(text)):
        name = ".".join(key for key in path if isinstance(key, str))
        group = next((each for each in not_determined if name.startswith(each)), name)
        if group not in passed:
            (run.path / "run.json").write_text(text)
            edit_launch(run, ".".join(map(str, path)), value)
            if not differences(store, run):
                passed.add(group)
    assert passed | {"recipe.measuring_version"} == not_determined  # Both versions may pick one witness.


def trusted(store, run):
    notes = verify(store, RunFolder(run.path)).notes
    return "\n".join(note for note in notes if note.startswith("Taken on trust: "))


def test_what_is_taken_on_trust_is_always_listed(copy, store, small_run, capsys):
    assert cli.run(["verify", small_run(lam="20").id]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.count("Taken on trust: ") == 5
    for claim in (
        "weights were trained",
        "λ = 20 and δ = 0.05",
        "λ was not picked",
        "not the best of a sweep",
    ):
        assert claim in printed
    edit_launch(run := copy("vae"), "sweep", {"id": "a", "index": 0, "size": 12})
    assert "sweep had 12 runs" in (listed := trusted(store, run))
    assert "its rows are independent" in listed
    run.weights_path.write_bytes(b"torn")
    assert trusted(store, run) == listed


def test_a_picked_lam_must_come_from_a_whole_grid(copy, store):
    first = copy("wgan")
    retrained = store.retrain(first, first.plan.lam_grid[0], 0.05)
    other_n = store.create(retrained.recipe.changed(n=20), picked_from=first.plan.lam_grid)
    for run in (other_n, retrained):
        run.set_state(execute(run, store.splits(run)))
        assert differences(store, run) == ""
    assert "λ was picked from another run's grid of 41 values" in trusted(store, run)
    (run.path / FILE).unlink()
    grid = run.plan.lam_grid
    for smaller in (grid[:1], grid[:2], grid[:-1], grid[:5] + grid[6:]):
        edit_launch(run, "plan.lam_grid", smaller)
        assert f"no run has this grid of {len(smaller)} values" in differences(store, run)
    edit_launch(run, "plan.lam_grid", grid)
    edit_launch(run, "plan.lam_was_picked", False)
    assert differences(store, run) == "plan.lam_grid: stored with 41 values, but the recipe gives 40."


@pytest.mark.usefixtures("coarse_measuring")
def test_runs_that_are_planned_by_other_defaults_verify_where_those_are_installed(
    store, small_run, monkeypatch
):
    older = small_run()
    change_the_defaults(monkeypatch)
    newer = small_run()
    assert (len(newer.plan.lam_grid), len(newer.plan.frame_steps)) == (12, 3)
    assert differences(store, newer) == ""
    for first in (older, newer):
        again = store.retrain(first, first.plan.lam_grid[0], 0.05)
        again.set_state(execute(again, store.splits(again)))
        assert differences(store, again) == ""


def test_the_u_between_real_images_stands_if_a_matching_costs_no_more(store, small_run):
    ((run := small_run(dataset="mnist-5k", n=20, steps=2)).path / FILE).unlink()
    scale(run, "real_transport", 1.05)
    assert differences(store, run) == ""


@pytest.mark.usefixtures("coarse_measuring")
def test_a_random_prior_may_differ_from_the_seeds_by_rounding_only(store, small_run):
    ((run := small_run("wgan", prior="random", latent=1, steps=2)).path / FILE).unlink()
    assert differences(store, run) == ""
    largest = np.abs(load_file(run.weights_path)["generator.prior_mean"]).argmax()
    edit_weight(run, "generator.prior_mean", lambda weight: weight * (1 + 8e-6), largest)
    assert "not the seed's initial ones" in differences(store, run)


@pytest.mark.slow
def test_an_example_verifies_with_another_processors_arithmetic():
    older = {"ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE"}
    command = [sys.executable, "-m", "pacviz", "verify", "example-wgan-uniform-manifold"]
    done = subprocess.run(command, env=os.environ | older, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("example", [*examples(), *variants()], ids=lambda run: run.id)
def test_every_example_verifies(store, example):
    try:
        assert differences(store, example) == ""
    except NoImagesError as error:
        pytest.skip(str(error))


def test_a_run_moves_to_another_home_and_is_verified_there(
    small_run, csv_file, tmp_path, monkeypatch, capsys
):
    def command(*arguments, code=0):
        assert cli.run([*map(str, arguments)]) == code
        return capsys.readouterr().out

    run, file = small_run(data=csv_file(["a", "b"]), n=None), tmp_path / "run.zip"
    command("export", run.id, "--out", file)
    monkeypatch.setenv("PACVIZ_HOME", str(other := tmp_path / "other"))
    assert json.loads(command("verify", file, "--json"))["verified"]
    assert not other.exists()

    moved = Store().open(command("import", file).strip())
    Store().rename(moved, "[bold]Ann's")
    assert "imported, not verified" in (listed := command("runs"))
    assert "[bold]Ann's" in listed
    assert "is verified" in command("verify", moved.id)
    assert json.loads(command("runs", "--json"))[0]["origin"] == "imported, verified"

    scale(moved, "reconstruction", 0.5)
    assert "reconstruction: stored" in command("verify", moved.id, code=1)
    assert "failed verification" in command("runs")
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(forged := tmp_path / "forged.zip", "w") as target:
        for name in source.namelist():
            changed = name.endswith("frames.jsonl")
            target.writestr(
                name, (moved.path / "frames.jsonl").read_bytes() if changed else source.read(name)
            )
    assert "reconstruction: stored" in command("verify", forged, code=1)
    Store().data.path(moved.launch.data).write_bytes(b"other data")
    assert "missing or damaged" in command("verify", moved.id, code=1)


@pytest.mark.parametrize("own_file", [False, True])
def test_the_repeating_command_gives_the_same_numbers(store, csv_file, monkeypatch, capsys, own_file):
    if own_file:
        file = csv_file(["it's", "left out", "$(b)"])
        file = file.rename(file.with_name("-my data; 1.csv"))
        monkeypatch.chdir(file.parent)
        values = {"data": file, "columns": ["$(b)", "it's"], "scaling": "common", "domain": "-1:4000"}
        first = pacviz.train("vae", **values, lam="sqrt(n)", k_encoder=4 / 3, steps=4, seed=7)
    else:
        first = pacviz.train("wgan", dataset="penguins", lam="2*n", sigma0=1e-7, delta=0.01, steps=4)
    # The shell itself splits the words.
    words = subprocess.check_output(
        ["sh", "-c", f"printf '%s\\n' {repeat_command(store.open(first.id))}"], text=True
    )
    assert cli.run([*words.splitlines()[1:], "--json"]) == 0
    again = report.summary(store.open(json.loads(capsys.readouterr().out)["run"]))
    assert store.open(again["run"]).recipe.settings == store.open(first.id).recipe.settings
    for part in ("measured", "bounds"):
        assert again[part] == first.summary()[part] != {}
