"""Store a small home of the current format for tests/formats: `python scripts/make_fixture.py`.

Later versions are tested against that file, so it is never made again once its format has been released.
Until then, delete the file to make it anew.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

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


def write_mixed_table(path: Path) -> dict[str, object]:
    """Write the penguins, with their text and gaps, as a European spreadsheet would. Return its options.

    The file also gets a title, a code for a missing value, and a column that drifts like a time series.
    """
    table = pd.read_csv(penguins_file()).rename(columns={"species": "espèce"})
    table.loc[::50, "body_mass_g"] = -999
    table["température"] = np.random.default_rng(0).normal(0, 0.2, len(table)).cumsum().round(2)
    text = table.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    path.write_bytes(f"Manchots mesurés\r\n{text}".encode("cp1252"))
    form = {"encoding": "cp1252", "header": 2, "separator": "semicolon", "decimal": ","}
    declared = {"missing": ["-999"], "independent": True}
    # The first range is too narrow, so that the run pays for clipping.
    prepared = {"exclude": ["year"], "domain": "35:55,13:22,170:235,2500:6500,-10:10"}
    return {"data": path, **form, **declared, **prepared}


def fill(store: Store, mixed_table: Mapping[str, object]) -> dict[str, RunFolder]:
    """Train small runs of every model on every kind of data. Four are stopped, and one is in a sweep."""

    def trained(model: str, values: Mapping[str, object], stop: bool = False) -> RunFolder:
        run = foreground.prepare(store, model, values)
        (train_and_stop if stop else foreground.train)(store, run)
        return run

    networks = {"variance": "learned", "latent": 3, "width": 24, "depth": 2}
    vae = trained("vae", {**mixed_table, **networks, "fit_rows": 100, "steps": 12}, stop=True)
    store.rename(vae, "Manchots d'Adélie")

    # Above 1,024 rows, U goes through cells. The second run is left for a later version to make.
    texts = {"dataset": "ring", "n": "1200", "steps": "8", "width": "16", "sigma0": "1e-3, 1e-2"}
    sweep = Sweep.create(store, design := make_design("wgan", texts))
    sweep.assign(0, wgan := store.create(design.cells[0], sweep=sweep.membership(0)))
    foreground.train(store, wgan)

    drawing = UserData("smile", Drawing.model_validate({"strokes": SHAPES["smile"]}))
    store.data.offer(drawing)
    small = {"n": 300, "steps": 8, "width": 16}
    ebgan = store.create(make_settings("ebgan", small | {"prior": "random"}), drawing)
    foreground.train(store, ebgan)

    # No setting narrows the DCGAN, whose usual weights and checkpoint take 3 MB.
    on_images = {"dataset": "mnist-5k", "n": 40}
    usual = store.check(make_settings("wgan", on_images | {"steps": 8}), None)[2]
    narrow = {name: (4,) * len(channels) for name, channels in usual.layers.items()}
    train_and_stop(store, image_wgan := store.create(usual.model_copy(update={"layers": narrow})))

    on_manifold = {"dataset": "uniform-manifold", "ambient_dim": 3, "critic": "exact", "n": 300, "steps": 8}
    mixture = {"dataset": "ring", "generator": "mixture", "components": 4, "n": 300, "steps": 12}
    return {
        "vae": vae,
        "wgan": wgan,
        "ebgan": ebgan,
        "mixture": trained("wgan", mixture, stop=True),
        "manifold": trained("wgan", on_manifold, stop=True),
        "image-vae": trained("vae", on_images | {"steps": 3, "width": 8}),
        "image-wgan": image_wgan,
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
        sys.exit(f"{target} already exists. If its format has been released, keep it.")
    with tempfile.TemporaryDirectory() as scratch:
        store, out = Store(Path(scratch, "home")), Path(scratch, "fixture")
        runs = fill(store, write_mixed_table(Path(scratch, "manchots.csv")))
        shutil.copytree(store.home, out / "home", ignore=_LEFT_OUT)
        with (out / "export.zip").open("wb") as file:
            archive.export_run(store, runs["vae"], file)
        found = {name: printed(store, name, run) for name, run in runs.items()}
        (out / "printed.json").write_text(json.dumps(found, indent=1))
        shutil.make_archive(str(target.with_suffix("")), "zip", out)


if __name__ == "__main__":
    main()
