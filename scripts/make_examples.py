"""Train the example runs in assets/examples: `python scripts/make_examples.py [NAME ...]`.

An example sweep is stored again whenever one of its runs is.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from pacviz.models.catalogue import Settings, make_settings
from pacviz.runs.disk.record import Membership
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling import foreground
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import EXAMPLE_SWEEPS, Sweep
from pacviz.util.locations import EXAMPLES, VARIANTS

_MIXTURE = {"dataset": "ring", "generator": "mixture"}
_MEMORISING = {"dataset": "circle", "generator": "mixture", "n": 32, "components": 32}
_LISTED: dict[str, dict[str, Any]] = {
    "vae-two-gaussians": {"dataset": "two-gaussians"},
    "vae-two-gaussians-k1": {"dataset": "two-gaussians", "k_encoder": 1, "k_decoder": 1},
    "vae-two-gaussians-k4": {"dataset": "two-gaussians", "k_encoder": 4, "k_decoder": 4},
    "vae-two-gaussians-lam-100n": {"dataset": "two-gaussians", "lam": "100*n"},
    "vae-two-gaussians-lam-10n": {"dataset": "two-gaussians", "lam": "10*n"},
    "vae-two-gaussians-lam-0.25n": {"dataset": "two-gaussians", "lam": "n/4"},
    "vae-circle": {"dataset": "circle"},
    "vae-airports": {"dataset": "airports"},
    "vae-gaussian-manifold": {"dataset": "gaussian-manifold", "ambient_dim": 5},
    "vae-fashion-mnist": {"dataset": "fashion-mnist", "n": 5000},
    "wgan-ring": {"dataset": "ring"},
    "wgan-ring-sigma-1e-7": {"dataset": "ring", "sigma0": 1e-7},
    "wgan-ring-sigma-0.01": {"dataset": "ring", "sigma0": 0.01},
    "wgan-ring-sigma-0.03": {"dataset": "ring", "sigma0": 0.03},
    "wgan-ring-sigma-0.1": {"dataset": "ring", "sigma0": 0.1},
    "wgan-ring-mixture": _MIXTURE,
    "wgan-grid": {"dataset": "grid"},
    "wgan-fashion-mnist": {"dataset": "fashion-mnist"},
    "wgan-uniform-manifold": {"dataset": "uniform-manifold", "ambient_dim": 10},
    "ebgan-ring": {"dataset": "ring"},
    "ebgan-ring-plain": {"dataset": "ring", "energy": "plain"},
}
# The stops of the mixture's sliders on the static site, and the runs of lesson 11.
_VARIANTS: dict[str, dict[str, Any]] = {
    **{f"wgan-ring-mixture-lam-{lam}": _MIXTURE | {"lam": str(lam)} for lam in (10, 30, 100, 3000)},
    **{f"wgan-ring-mixture-sigma-{sigma0}": _MIXTURE | {"sigma0": sigma0} for sigma0 in (0.1, 0.3, 10)},
    **{f"wgan-ring-mixture-k{k}": _MIXTURE | {"components": k} for k in (2, 4, 16, 32)},
    **{f"wgan-ring-mixture-n{n}": _MIXTURE | {"n": n} for n in (250, 1000)},
    **{f"wgan-ring-mixture-n4000-k{k}": _MIXTURE | {"n": 4000, "components": k} for k in (2, 4, 8, 16, 32)},
    **{f"wgan-circle-mixture-lam-{lam}": _MEMORISING | {"lam": str(lam)} for lam in (10, 300, 1000, 10_000)},
}
RUNS = _LISTED | _VARIANTS
SWEEPS = {
    "example-sigma0": make_design("wgan", {"dataset": "ring", "sigma0": "1e-7, 1e-3, 1e-2, 3e-2, 1e-1"}),
    "example-components": make_design("wgan", _MIXTURE | {"n": "4000", "components": "2, 4, 8, 16, 32"}),
}


def settings_of(name: str) -> Settings:
    return make_settings(name.partition("-")[0], RUNS[name])


def place_in_a_sweep(name: str) -> Membership | None:
    """Return the place that the example `name` has in an example sweep, or None."""
    for sweep_id, design in SWEEPS.items():
        if (settings := settings_of(name)) in design.cells:
            return Membership(id=sweep_id, index=design.cells.index(settings), size=len(design.cells))
    return None


def make_sweep(store: Store, sweep_id: str) -> None:
    """Store an example sweep, whose runs are example runs too."""
    sweep = Sweep.create(store, SWEEPS[sweep_id])
    for name in RUNS:
        if (place := place_in_a_sweep(name)) and place.id == sweep_id:
            sweep.assign(place.index, store.open(f"example-{name}"))
    ship(sweep.path, EXAMPLE_SWEEPS / sweep_id)


def ship(folder: Path, target: Path) -> None:
    """Copy a run's or a sweep's folder into assets, without its machine-specific files."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(folder, target, ignore=shutil.ignore_patterns("lock", "local.json"))


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as home:
        store = Store(Path(home))
        for name in names:
            run = store.create(settings_of(name), sweep=place_in_a_sweep(name))
            foreground.train(store, run)
            if (progress := run.progress()).state != "finished":
                sys.exit(f"{name} is {progress.state}. {progress.error or ''}")
            ship(run.path, (VARIANTS if name in _VARIANTS else EXAMPLES) / f"example-{name}")
            print(f"{name}: {run.frames()[-1].seconds:.0f} s")
        for sweep_id in {place.id for place in map(place_in_a_sweep, names) if place}:
            make_sweep(store, sweep_id)


if __name__ == "__main__":
    main(sys.argv[1:] or list(RUNS))
