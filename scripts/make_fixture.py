"""Store a small home of the current format for tests/formats: `python scripts/make_fixture.py`.

Do this once for each format. Later versions are tested against that file, so it is never made again.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pacviz.data.drawing import SHAPES, Drawing
from pacviz.data.named.datasets import penguins_file
from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import FORMAT
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.runs.scheduling import foreground
from pacviz.runs.sharing import archive
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.training.final_model import generate
from pacviz.util.locations import APP_ROOT

_LEFT_OUT = shutil.ignore_patterns("priors", "slots", "turns", "*lock")


def train_and_stop(store: Store, run: RunFolder) -> None:
    foreground.train(store, run, on_frame=lambda frame: run.stop_marker.touch() if frame.step > 3 else None)


def fill(store: Store) -> dict[str, RunFolder]:
    """Train small runs of every model on every kind of data. Three are stopped, and one is in a sweep."""

    def trained(model: str, values: Mapping[str, object], stop: bool = False) -> RunFolder:
        run = foreground.prepare(store, model, values)
        (train_and_stop if stop else foreground.train)(store, run)
        return run

    file = {"data": penguins_file(), "exclude": ["year"], "missing": ["-999"]}
    networks = {"variance": "learned", "latent": 3, "width": 24, "depth": 2}
    vae = trained("vae", {**file, **networks, "steps": 12}, stop=True)
    store.rename(vae, "Manchots d'Adélie")

    # Above 1,024 rows, U goes through cells. The second run is left for a later version to make.
    design = make_design("wgan", {"dataset": "ring", "n": "1200", "steps": "8", "sigma0": "1e-3, 1e-2"})
    sweep = Sweep.create(store, design)
    sweep.assign(0, wgan := store.create(design.cells[0], sweep=sweep.membership(0)))
    foreground.train(store, wgan)

    drawing = UserData("smile", Drawing.model_validate({"strokes": SHAPES["smile"]}))
    store.data.offer(drawing)
    small = {"n": 300, "steps": 8, "width": 16}
    ebgan = store.create(make_settings("ebgan", small | {"prior": "random"}), drawing)
    foreground.train(store, ebgan)

    on_manifold = {"dataset": "uniform-manifold", "ambient_dim": 3, "critic": "exact", "n": 1100, "steps": 8}
    return {
        "vae": vae,
        "wgan": wgan,
        "ebgan": ebgan,
        "manifold": trained("wgan", on_manifold, stop=True),
        "image-vae": trained("vae", {"dataset": "mnist-5k", "n": 40, "steps": 3, "width": 16}),
        "image-wgan": trained("wgan", {"dataset": "mnist-5k", "n": 40, "steps": 8}, stop=True),
    }


def printed(store: Store, name: str, run: RunFolder) -> dict[str, object]:
    """Return the numbers that later versions must reproduce for a run. A stopped run is resumed."""
    samples = generate(run, 3, seed=0)[:, :: 97 if "image" in name else 1]
    found = report.summary(run) | {"samples": samples.tolist()}
    if run.progress().state == "stopped":
        store.resume(run)
        foreground.train(store, run)
        found["resumed"] = report.summary(run)["measured"]
    return found


def main() -> None:
    target = APP_ROOT / "tests" / "formats" / f"{FORMAT}.zip"
    if target.exists():
        sys.exit(f"{target} already exists. It stands for runs that users have stored, so keep it.")
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        store, out = Store(Path(home)), Path(folder)
        runs = fill(store)
        shutil.copytree(home, out / "home", ignore=_LEFT_OUT)
        with (out / "export.zip").open("wb") as file:
            archive.export_run(store, runs["vae"], file)
        found = {name: printed(store, name, run) for name, run in runs.items()}
        (out / "printed.json").write_text(json.dumps(found, indent=1))
        shutil.make_archive(str(target.with_suffix("")), "zip", out)


if __name__ == "__main__":
    main()
