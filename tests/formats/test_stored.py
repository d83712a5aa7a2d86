"""What a release stored, as the zip files here hold it, against today's code.

A failure here means that users' files would break. Add a migration; never make the files again.
1.zip has a run of each model, a file, a drawing and a sweep. 1-more.zip has images, the plain energy, a sweep
that has yet to train, and what the release measured when it resumed each stopped run.
2.zip has all of that in format 2, with other architectures and a random prior.
3.zip adds a mixture. Its VAE trained on a file of text, gaps and numbers, read with the options of a file.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

import pacviz
from pacviz import cli
from pacviz.explore.start import Start, make_explorer
from pacviz.models.trainer import Trainer
from pacviz.runs.home.listing import examples, variants
from pacviz.runs.home.sources import splits_of
from pacviz.runs.sharing.planning import planned_frames, planned_grid
from pacviz.runs.sweeps.folder import own_sweeps
from pacviz.ui.lab.form import Form
from tests.support import change_the_defaults
from tests.tiny import without_workers

RUNS = [("1", name) for name in ("vae", "wgan", "ebgan", "manifold")]
RUNS += [("1-more", name) for name in ("vae", "image-vae", "image-wgan", "plain-energy")]
RUNS += [("2", name) for name in ("vae", "wgan", "ebgan", "manifold", "image-vae", "image-wgan")]
RUNS += [("3", name) for name in ("vae", "wgan", "ebgan", "mixture", "manifold", "image-vae", "image-wgan")]
STOPPED = [("1-more", name) for name in ("vae", "image-wgan", "plain-energy")]
STOPPED += [("2", name) for name in ("vae", "image-wgan")]
STOPPED += [("3", name) for name in ("vae", "mixture", "image-wgan")]
WITH_A_STATE = [(fixture, name) for fixture in "123" for name in ("vae", "manifold")] + [("3", "mixture")]


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Unpacks a home, and gives what `pacviz show` printed for each run. No default is then as it was."""

    def unpacked(name):
        shutil.unpack_archive(Path(__file__).with_name(f"{name}.zip"), tmp_path)
        return json.loads((tmp_path / "printed.json").read_text("utf-8"))

    change_the_defaults(monkeypatch)
    return unpacked


def command(capsys, *arguments):
    assert cli.run([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def contents(home):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in home.rglob("*") if path.is_file()}


def assert_same_bounds(now, then, data=None):
    """The release called bounds on mnist-5k certified, which they are not."""
    assert now.keys() >= then.keys() != set()
    for name, bound in then.items():
        assert now[name]["terms"] == pytest.approx(bound["terms"], rel=1e-12)
        for key in ("total", "confidence", "true_risk", "ceiling"):
            assert now[name][key] == (bound[key] and pytest.approx(bound[key], rel=1e-12))
        relabelled = data == "mnist-5k" and bound["status"] == "certified"
        assert now[name]["status"] == ("estimate" if relabelled else bound["status"])


@pytest.mark.parametrize(("fixture", "name"), RUNS)
def test_a_run_opens_samples_and_verifies_as_it_did_and_no_file_changes(
    unpack, store, home, capsys, fixture, name
):
    then, before = unpack(fixture)[name], contents(home)
    run, folder = pacviz.open_run(then["run"]), store.open(then["run"])
    now = run.summary()
    assert_same_bounds(now["bounds"], then["bounds"], then["data"])
    for key in ("state", "model", "data", "n", "lam", "diameter", "columns", "step", "steps"):
        assert now[key] == then[key]
    for key in then.keys() & {"architecture", "yardsticks"}:  # From format 2 on.
        assert now[key] == then[key]
    # The release took the sorted penguins for a time series.
    assert now["warnings"] == [
        line for line in then.get("warnings", now["warnings"]) if "Adjacent" not in line
    ]
    if interval := then.get("interval"):
        ends = ("lower", "upper", "confidence")
        assert [now["interval"][end] for end in ends] == pytest.approx([interval[end] for end in ends])
    exact_critic = {"k_critic": 1.0} if then["settings"].get("critic") == "exact" else {}
    assert now["measured"] == then["measured"] | exact_critic
    assert now["settings"].items() >= then["settings"].items()
    assert now["not_applicable"].keys() >= then["not_applicable"].keys()
    samples = run.sample(3).to_numpy()[:, :: 97 if "image" in name else 1]  # Only those pixels were kept.
    assert samples == pytest.approx(np.array(then["samples"]), rel=1e-4, abs=1e-5)
    assert all(len(folder.arrays(frame.index)["generated"]) for frame in folder.frames())
    assert command(capsys, "verify", run.id)["verified"]
    command(capsys, "runs")
    command(capsys, "sweep", "show", own_sweeps(store)[0].id)
    assert contents(home) == before


def test_a_mixed_table_keeps_its_options_its_signs_and_its_cost_of_clipping(unpack, store):
    then = unpack("3")["vae"]
    run = store.open(then["run"])
    data, now = run.launch.data, pacviz.open_run(run.id).summary()
    assert (data.encoding, data.header, data.separator, data.decimal) == ("cp1252", 2, "semicolon", ",")
    assert (data.missing, data.domain[0], data.columns[-1]) == (("-999",), (35, 55), "température")
    assert data.rows == len(store.user_data(run).source.values) == 344 - 2 - 7  # Two gaps, seven codes.
    assert now["notes"] == then["notes"] and any("'espèce'" in note for note in now["notes"])
    # The rows look dependent, so the certificate rests on the stored declaration.
    assert data.signs.dependence and data.independent
    upper = now["bounds"]["w1-upper"]
    assert upper["status"] == now["kernel"]["interval"]["status"] == "certified"
    assert upper["terms"]["outside"] > 0


@pytest.mark.parametrize("fixture", ["1", "2", "3"])
def test_names_offered_data_and_sweeps_are_still_there(unpack, store, capsys, fixture):
    printed = unpack(fixture)
    names = dict.fromkeys(run["run"] for run in printed.values())
    names[printed["vae"]["run"]] = "Manchots d'Adélie"
    assert {run["run"]: run["name"] for run in command(capsys, "runs")} == names
    (offer,) = store.data.offered()
    assert len(store.data.find(offer.id).source.strokes) == 3
    (sweep,) = own_sweeps(store)
    run = store.open(printed["wgan"]["run"])
    assert (sweep.design.cells[0], sweep.recipes[0]) == (run.settings, run.recipe)
    shown = command(capsys, "sweep", "show", sweep.id)["runs"][0]
    assert_same_bounds(shown["bounds"], printed["wgan"]["bounds"])


@pytest.mark.parametrize(("fixture", "name"), WITH_A_STATE)
def test_a_stopped_run_resumes_from_its_saved_state(unpack, capsys, monkeypatch, fixture, name):
    then, loaded, load = unpack(fixture)[name], [], Trainer.load_state
    monkeypatch.setattr(
        Trainer, "load_state", lambda self, state: loaded.append(load(self, state) or self.step)
    )
    assert command(capsys, "resume", then["run"])["state"] == "finished"
    assert (then["state"], loaded) == ("stopped", [then["step"]])
    assert command(capsys, "verify", then["run"])["verified"]


def numbers(measured):
    """Without the knots of the measured moments."""
    return {name: value for name, value in measured.items() if isinstance(value, float)}


@pytest.mark.parametrize(("fixture", "name"), STOPPED)
def test_a_stopped_run_ends_where_the_release_ended_it(unpack, store, capsys, fixture, name):
    """Some have a saved state, and the others start again. Another processor may round otherwise."""
    then = unpack(fixture)[name]
    launch = (store.open(then["run"]).path / "run.json").read_bytes()
    resumed = pytest.approx(numbers(then["resumed"]), rel=0.02)
    assert numbers(command(capsys, "resume", then["run"])["measured"]) == resumed
    assert numbers(then["measured"]) != resumed
    assert (store.open(then["run"]).path / "run.json").read_bytes() == launch


@pytest.mark.usefixtures("coarse_measuring")
def test_a_sweep_makes_its_missing_runs_by_the_defaults_of_its_launch(unpack, store, capsys, monkeypatch):
    unpack("1-more")
    without_workers(monkeypatch)
    (sweep,) = own_sweeps(store)
    runs = [
        command(capsys, "show", entry["run"])
        for entry in command(capsys, "sweep", "resume", sweep.id)["runs"]
    ]
    assert [(run["settings"]["k_encoder"], run["settings"]["k_decoder"]) for run in runs] == [(1, 2), (3, 2)]
    for run in runs:
        assert (run["steps"], run["lam"]) == (800, run["n"])
        assert run["architecture"] == {"latent": 5, "width": 100, "depth": 3}


@pytest.mark.usefixtures("coarse_measuring")
@pytest.mark.parametrize("fixture", ["2", "3"])
def test_a_sweep_makes_its_missing_run_by_its_stored_recipe(unpack, store, capsys, monkeypatch, fixture):
    then = unpack(fixture)["wgan"]
    without_workers(monkeypatch)
    (sweep,) = own_sweeps(store)
    first, second = command(capsys, "sweep", "resume", sweep.id)["runs"]
    made = command(capsys, "show", second["run"])
    assert (first["run"], made["state"]) == (then["run"], "finished")
    assert made["settings"] == then["settings"] | {
        "sigma0": 0.01,
        "generator": "dense",
        "components": 8,
        "fit_rows": None,
    }
    assert (made["lam"], made["architecture"]) == (then["lam"], then["architecture"])


@pytest.mark.usefixtures("coarse_measuring")
@pytest.mark.parametrize("fixture", ["1", "2"])
def test_a_wgan_on_ring_is_explored_from_its_own_prior(tmp_path, store, fixture):
    shutil.unpack_archive(Path(__file__).with_name(f"{fixture}.zip"), tmp_path)  # Today's defaults stay.
    run = store.open(json.loads((tmp_path / "printed.json").read_text("utf-8"))["wgan"]["run"])
    settings = Form.of(run).settings
    explorer = make_explorer(Start.from_seed(settings, splits_of(settings)).with_weights_of(run))
    stored, own = run.tensors(run.weights_path), explorer.trainer.weights()
    assert np.array_equal(own["generator.prior_mean"], stored["generator.prior_mean"])
    assert explorer.trainer.stage.name == "posterior"


def test_a_state_that_another_optimiser_saved_is_trained_again(unpack, store, capsys):
    run = store.open(unpack("1")["vae"]["run"])
    path = run.checkpoint_path
    save_file({name.replace("mean", "moment"): value for name, value in load_file(path).items()}, path)
    assert command(capsys, "resume", run.id)["state"] == "finished"


@pytest.mark.parametrize("fixture", ["1", "1-more", "2", "3"])
def test_an_archive_imports_into_an_empty_home_and_verifies(unpack, home, capsys, fixture):
    printed = unpack(fixture)
    shutil.rmtree(home)
    run = command(capsys, "import", home.parent / "export.zip")["run"]
    assert command(capsys, "verify", run)["verified"]
    assert_same_bounds(command(capsys, "show", run)["bounds"], printed["vae"]["bounds"])


def test_an_altered_run_of_format_1_still_fails(unpack, store, capsys):
    run = store.open(unpack("1")["vae"]["run"])
    (run.path / "digests.json").unlink()
    weights = load_file(run.weights_path)
    weights["encoder.biases.2"][0] += 0.01
    save_file(weights, run.weights_path)
    assert cli.run(["verify", run.id]) == 1
    assert "kl_sum: stored" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("lam_grid", lambda plan: [plan["lam"] / 10, plan["lam"]]),
        ("lam", lambda plan: plan["lam_grid"][10]),
        ("frame_steps", lambda plan: [*plan["frame_steps"][:-2], plan["frame_steps"][-1]]),
    ],
)
@pytest.mark.parametrize("fixture", ["1-more", "2"])
def test_a_stored_run_cannot_claim_a_smaller_allowance(unpack, store, capsys, fixture, name, change):
    run = store.open(unpack(fixture)["vae"]["run"])
    (run.path / "digests.json").unlink()
    launch = json.loads((run.path / "run.json").read_bytes())
    launch["plan"][name] = change(launch["plan"])
    (run.path / "run.json").write_text(json.dumps(launch))
    assert cli.run(["verify", run.id]) == 1
    assert f"plan.{name}: stored" in capsys.readouterr().out


def test_the_examples_have_the_grids_and_frames_of_the_stored_formats():
    for run in (*examples(), *variants()):
        planned = (run.recipe.lam, planned_grid(run.recipe), planned_frames(run.recipe))
        assert (run.plan.lam, run.plan.lam_grid, run.plan.frame_steps) == planned
