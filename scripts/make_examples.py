"""Train the example runs in assets/examples: `python scripts/make_examples.py [NAME ...]`."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from pacviz.models.catalogue import make_settings
from pacviz.runs.disk.record import Membership
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling import foreground
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import EXAMPLE_SWEEPS, Sweep
from pacviz.util.locations import EXAMPLES

RUNS: dict[str, dict[str, Any]] = {
    "vae-two-gaussians": {"dataset": "two-gaussians"},
    "vae-two-gaussians-k1": {"dataset": "two-gaussians", "k_encoder": 1, "k_decoder": 1},
    "vae-two-gaussians-k4": {"dataset": "two-gaussians", "k_encoder": 4, "k_decoder": 4},
    "vae-two-gaussians-lam-100n": {"dataset": "two-gaussians", "lam": "100*n"},
    "vae-two-gaussians-lam-10n": {"dataset": "two-gaussians", "lam": "10*n"},
    "vae-two-gaussians-lam-0.25n": {"dataset": "two-gaussians", "lam": "n/4"},
    "vae-circle": {"dataset": "circle"},
    "vae-airports": {"dataset": "airports"},
    "vae-gaussian-manifold": {"dataset": "gaussian-manifold", "ambient_dim": 5},
    "wgan-ring": {"dataset": "ring"},
    "wgan-ring-sigma-1e-7": {"dataset": "ring", "sigma0": 1e-7},
    "wgan-ring-sigma-0.01": {"dataset": "ring", "sigma0": 0.01},
    "wgan-ring-sigma-0.03": {"dataset": "ring", "sigma0": 0.03},
    "wgan-ring-sigma-0.1": {"dataset": "ring", "sigma0": 0.1},
    "wgan-ring-mixture": {"dataset": "ring", "generator": "mixture"},
    "wgan-grid": {"dataset": "grid"},
    "wgan-fashion-mnist": {"dataset": "fashion-mnist"},
    "wgan-uniform-manifold": {"dataset": "uniform-manifold", "ambient_dim": 10},
    "ebgan-ring": {"dataset": "ring"},
    "ebgan-ring-plain": {"dataset": "ring", "energy": "plain"},
}


SWEEP = "example-sigma0"
SWEPT = [f"wgan-ring{ending}" for ending in ("-sigma-1e-7", "", "-sigma-0.01", "-sigma-0.03", "-sigma-0.1")]


def make_sweep(store: Store) -> None:
    """Store the example sweep, whose runs are example runs too."""
    design = make_design("wgan", {"dataset": "ring", "sigma0": "1e-7, 1e-3, 1e-2, 3e-2, 1e-1"})
    assert design.cells == [make_settings("wgan", RUNS[name]) for name in SWEPT]
    sweep = Sweep.create(store, design)
    for index, name in enumerate(SWEPT):
        sweep.assign(index, store.open(f"example-{name}"))
    ship(sweep.path, EXAMPLE_SWEEPS / SWEEP)


def ship(folder: Path, target: Path) -> None:
    """Copy a run's or a sweep's folder into assets, without its machine-specific files."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns("lock", "local.json"))


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as home:
        store = Store(Path(home))
        for name in names or RUNS:
            place = Membership(id=SWEEP, index=SWEPT.index(name), size=len(SWEPT)) if name in SWEPT else None
            run = store.create(make_settings(name.partition("-")[0], RUNS[name]), sweep=place)
            foreground.train(store, run)
            if (progress := run.progress()).state != "finished":
                sys.exit(f"{name} is {progress.state}. {progress.error or ''}")
            ship(run.path, EXAMPLES / f"example-{name}")
            print(f"{name}: {run.frames()[-1].seconds:.0f} s")
        make_sweep(store)


if __name__ == "__main__":
    main(sys.argv[1:])
