"""Reading runs and sweeps of older file formats as the current format. No stored file is ever rewritten.

A *recipe* is a run's settings with every default filled in. Format 1 stored no recipe, so one is rebuilt from
the defaults of that time. They are the constants below, which must not change when today's defaults do.

In formats 1 and 2, the notes about a user's table could quote its cells. Problems such as repeated rows were
stored only as warning texts; the current format records them in `Signs`.
"""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.data.splits import Splits
from pacviz.models.catalogue import Settings
from pacviz.models.recipe import Recipe
from pacviz.util.text import Json

_IMAGES = ("mnist-5k", "mnist", "fashion-mnist")
_SIMPLE = ("two-gaussians", "circle", "ring", "gaussian-manifold", "uniform-manifold")
_DRAWN_ROWS = {  # The fit rows, and the default n.
    **dict.fromkeys(("two-gaussians", "circle"), (50_000, 20_000)),
    **dict.fromkeys(("gaussian-manifold", "uniform-manifold"), (20_000, 20_000)),
    **dict.fromkeys(("ring", "drawing"), (30_000, 30_000)),
    "grid": (50_000, 50_000),
}
_SHARED: Json = dict.fromkeys(("dataset", "lam", "n", "steps", "latent", "width", "depth"))
_SHARED |= {"ambient_dim": 20, "delta": 0.05, "seed": 0, "device": "cpu"}
_GAN = _SHARED | {"sigma0": 1e-3, "prior": "learned"}
_DEFAULTS = {
    "vae": _SHARED | {"k_encoder": 2.0, "k_decoder": 2.0, "variance": "fixed", "sigma1": 0.5, "k_sigma": 0.5},
    "wgan": _GAN | {"k_critic": 1.0, "critic": "network", "k_generator": 4.0, "preset": "small"},
    "ebgan": _GAN | {"margin": 3.0, "energy": "lipschitz"},
}
_MEASURES = """
    cell_distance critic_gap k_critic k_decoder k_encoder k_generator k_sigma kl kl_sum latent_gap
    log_density_ratio loss_shortfall mean_distance mean_transport real_transport reconstruction
    scaled_reconstruction test_cell_distance test_critic_gap test_reconstruction test_regeneration
    test_scaled_reconstruction test_transport transport
"""
_QUOTATIONS = [
    (r"^(Left out .*? is not a number) \(.*\)\.$", r"\1."),
    (
        r"""^['"].*['"] was read as (separate numbers|one number|a decimal);""",
        r"A line or a cell was read as \1;",
    ),
]
_GUESSES = re.compile(r"no bound holds\.$|looks like a code for a missing value")


def upgrade_launch(launch: Json) -> Json:
    """Upgrade the content of a format 1 run.json, by adding the recipe that it implied."""
    plan, model = launch["plan"], launch["model"]
    rows, columns = (plan["fit_size"], plan["test_size"]), len(plan["space"]["columns"])
    recipe = _recipe(model, with_defaults(model, launch["settings"]), plan["n"], rows, columns)
    return launch | {"recipe": recipe, "plan": plan | {"plane": plan["view"]}}


def with_defaults(model: str, values: Json) -> Json:
    """Fill in the defaults of format 1, whose sweeps stored only the values that were typed."""
    moved: Json = {"k_decoder": 6.0} if model == "vae" and values.get("dataset") in _IMAGES else {}
    moved |= {"device": "auto"} if values.get("preset") == "paper" else {}
    return _DEFAULTS.get(model, _SHARED) | moved | values


def sweep_recipe(cell: Settings, splits: Splits) -> Recipe:
    """Return the recipe for the settings `cell`, a run that a format 1 sweep has not yet trained."""
    n, rows = len(splits.certificate), (len(splits.fit), len(splits.test))
    if splits.space.scaling is None and not splits.space.is_image:
        fit, usual_n = _DRAWN_ROWS[cell.dataset or "drawing"]
        n = cell.n or usual_n
        rows = (fit, max(n, min(5 * n, usual_n), 1000))
    return Recipe.model_validate(_recipe(cell.model, dict(cell), n, rows, len(splits.space.columns)))


def has_tuned_defaults(recipe: Recipe) -> bool:
    """Tell whether a recipe uses a default that was tuned by looking at the bounds on its own dataset.

    The pacviz that wrote format 2 had such defaults for `airports` and `penguins`, and a run that uses one
    cannot be certified. A recipe does not say whether the user chose Kφ, Kθ or the critic, so any value that
    equals the tuned default counts as tuned.
    """
    values = dict(recipe.settings)
    if recipe.defaults_from_other_tables or values["dataset"] not in ("airports", "penguins"):
        return False
    if recipe.model == "vae":
        took_lam = "lam" in recipe.defaulted and values["lam"] == "4*n"
        return bool(took_lam or values["k_encoder"] == 1 or values["k_decoder"] == 4)
    return values.get("critic") == "exact"  # The tuned numbers of steps came only with this critic.


def upgrade_tensors(tensors: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Join the matrices and biases of each Lipschitz network in format 1 weights into one vector."""
    upgraded, parts = {}, defaultdict(list)
    for name, tensor in tensors.items():
        found = re.fullmatch(r"(.+)\.(weights|biases)\.(\d)", name)
        if found and f"{found[1]}.weights.0" in tensors:
            parts[f"{found[1]}.vector"].append((found[3], found[2] == "biases", name))
        else:
            upgraded[name] = tensor
    for vector, layers in parts.items():
        upgraded[vector] = np.concatenate([tensors[name].ravel() for *_, name in sorted(layers)])
    return upgraded


def _recipe(model: str, asked: Json, n: int, rows: tuple[int, int], columns: int) -> Json:
    sizes, layers, stages = _vae(asked) if model == "vae" else _gan(model, asked, columns)
    usual_steps = sum(stage["steps"] for stage in stages)
    if asked["steps"]:  # They were shared in the usual proportion.
        stages[-1]["steps"] = max(1, round(asked["steps"] * stages[-1]["steps"] / usual_steps))
        stages[0]["steps"] = asked["steps"] - sum(stage["steps"] for stage in stages[1:])
    defaults = {"steps": usual_steps, "n": n, "lam": n if model == "vae" else (rows[0] + n) / 1024} | sizes
    defaulted = [name for name in defaults if asked[name] is None]
    return {
        "model": model,
        "settings": asked | {name: defaults[name] for name in defaulted},
        "defaulted": defaulted,
        "fit_rows": rows[0],
        "test_rows": rows[1],
        "layers": layers,
        "stages": stages,
        "measures": _MEASURES.split(),
    }


def _vae(asked: Json) -> tuple[Json, Json, list[Json]]:
    """Return the defaults that format 1 used for a VAE with the settings `asked`.

    They are the main sizes (latent, width and depth), the layer widths of its other networks, and the
    training stages.
    """
    on_images = asked["dataset"] in _IMAGES
    steps, rate = (2000, 3e-3) if on_images else (600 if asked["dataset"] in _SIMPLE else 800, 6e-3)
    stage = {"name": "training", "steps": steps, "batch": 256, "rate": rate, "betas": (0.9, 0.9)}
    layers = {"deviation": (32, 32) if asked["variance"] == "learned" else ()}
    return {"latent": 8 if on_images else 5, "width": 100, "depth": 3}, layers, [stage | {"decay": "cosine"}]


def _gan(model: str, asked: Json, columns: int) -> tuple[Json, Json, list[Json]]:
    """Return the defaults that format 1 used for a GAN with the settings `asked`.

    They are the main sizes (latent, width and depth), the layer widths of its other networks, and the
    training stages.
    """
    dataset, later_steps = asked["dataset"], 300
    sizes, layers = {"latent": min(max(columns, 2), 32), "width": 128, "depth": 3}, {"critic": [64, 64, 64]}
    prior: Json = {"name": "prior", "steps": 1400 if dataset in _SIMPLE else 3300, "batch": 256, "rate": 2e-3}
    prior |= {"betas": (0.0, 0.9), "decay": 1.0, "critic_rate": 4e-3, "critic_decay": 1.0, "critic_steps": 1}
    if dataset in _IMAGES and asked.get("preset") == "paper":
        sizes, layers = {"latent": 100}, {"generator": [512, 256, 128, 64], "critic": [64, 128, 256, 512]}
        prior |= {"steps": 20_000, "batch": 64, "penalised": 64, "rate": 1e-4, "critic_rate": 1e-4}
        prior["critic_steps"], later_steps = 5, 2000
    elif dataset in _IMAGES:
        sizes, layers = {"latent": 24}, {"generator": [64, 32, 16], "critic": [16, 32, 64]}
        prior |= {"steps": 4700, "batch": 32, "penalised": 16, "rate": 4e-3}
    elif model == "wgan" and dataset == "uniform-manifold":
        sizes, layers = {"latent": 1, "width": 32, "depth": 2}, layers | {"generator_end": [8]}
        prior["critic_rate"] = 2e-3
    elif asked.get("critic") == "network" and dataset in _SIMPLE:
        prior |= {"rate": 2.5e-3, "critic_rate": 5e-3, "decay": 1.5, "critic_decay": 3.0}
    if asked.get("critic") == "exact":
        prior |= {"rate": 1e-2, "betas": (0.9, 0.99), "critic_rate": 0.0}
    posterior = prior | {"name": "posterior", "steps": later_steps, "rate": 1e-2, "decay": 1.0}
    posterior |= {"critic_rate": prior["critic_rate"] * 0.1, "critic_decay": 0.0}
    return sizes, layers, [prior, posterior]


def upgrade_data(data: Json) -> Json:
    """Upgrade the notes and warnings in a stored `DataReference`. A current one is returned unchanged."""
    if data.get("signs") is not None:
        return data
    warnings = [warning for warning in data.get("warnings", ()) if not _GUESSES.search(str(warning))]
    return without_cells(data) | {"warnings": warnings}


def without_cells(data: Json) -> Json:
    """Remove the quoted cells from the notes in a stored `DataReference` of format 1 or 2."""
    notes = list(data.get("notes", ()))
    for pattern, replacement in _QUOTATIONS:
        notes = [re.sub(pattern, replacement, note, flags=re.DOTALL) for note in notes]
    return data | {"notes": notes} if notes else data
