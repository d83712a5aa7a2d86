"""What U, the frames and the certificate cost: `python -m benchmarks.measuring`. Linux only."""

import multiprocessing
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import ot
from scipy.spatial.distance import cdist

from benchmarks.ratios import at_least, at_most, in_turns, seconds
from benchmarks.training import default_model
from pacviz.distances.catalogue import measurement_names
from pacviz.distances.wasserstein.transport import transport_cost
from pacviz.models.catalogue import make_settings
from pacviz.models.trainer import as_tensors
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.store import Store
from pacviz.runs.training.execute import execute, one_thread
from pacviz.runs.training.final_model import generate

_RUNS = {"vae": "two-gaussians", "wgan": "ring"}


def u_against_exact(store: Store, example: str) -> None:
    """Compare U with exact transport, between 5,000 certificate rows and 5,000 samples of a model."""
    run = store.open(f"example-{example}")
    real, fake = store.splits(run).certificate[:5000], generate(run, 5000, seed=0)
    costs: dict[str, float] = {}
    ours, exact = in_turns(
        [
            lambda: costs.update(ours=transport_cost(real, fake)),
            lambda: costs.update(exact=ot.emd2([], [], cdist(real, fake), numItermax=10**9)),
        ],
        rounds=3,
    )
    at_least(f"U's speed, against ot.emd2 ({example})", exact / ours, 20, f"{ours:.2f} s and {exact:.1f} s")
    detail = f"{costs['ours']:.4f} and {costs['exact']:.4f}"
    at_most(f"U's value, against ot.emd2 ({example})", costs["ours"] / costs["exact"], 1.02, detail)


def timed_run(home: Path, model: str, without: str) -> tuple[float, int]:
    """Train a default run, and return its seconds and its number of frames.

    `without` names the part to leave out: "frames", "measured bounds" or "nothing".
    """
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    settings = make_settings(model, {"dataset": _RUNS[model]})
    store = Store(Path(tempfile.mkdtemp(dir=home)))
    run = store.create(settings)
    splits, plan, recipe = store.splits(run), run.plan, run.recipe
    if without == "measured bounds":  # As a run of the first release, which has no yardsticks either.
        recipe = recipe.model_copy(
            update={"measures": tuple(set(recipe.measures) - {*measurement_names(), "losses"})}
        )
    if without == "frames":
        plan = plan.model_copy(update={"frame_steps": (plan.steps,)})
    folder = RunFolder.create(store.home / "timed", recipe, splits, run.launch.data, plan)
    return seconds(lambda: execute(folder, splits)), len(plan.frame_steps)


def price_of(part: str, most: float, home: Path, model: str) -> None:
    """Compare the time of a whole run with the time of a run without `part`.

    The two runs share one core at the same time, since a machine's speed can drift by a third during a run.
    """
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        rounds = [tuple(pool.map(partial(timed_run, home, model), ("nothing", part))) for _ in range(3)]
    rounds.sort(key=lambda pair: pair[0][0] / pair[1][0])
    (whole, count), (without, _) = rounds[1]
    detail = f"{whole:.1f} s in {count} frames, {without:.1f} s without"
    at_most(f"{model.upper()} run, against one without {part}", whole / without, most, detail)


def _resident(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0])


def certify(model: str, times: int) -> tuple[int, float, float]:
    """Certify an example's weights on `times` its n. Return n, the seconds and the rise in peak MB."""
    example = Store().open(f"example-{model}-{_RUNS[model]}")
    trained = default_model(model, _RUNS[model], n=times * example.plan.n)
    trained.nets.load_state_dict(as_tensors(example.tensors(example.weights_path)), strict=False)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before = _resident("VmRSS")
    with one_thread():
        spent = seconds(lambda: trained.measure(0, final=True))
    return trained.recipe.n, spent, (_resident("VmHWM") - before) / 1024


def certificate(model: str) -> None:
    """Check how the certificate's time and memory grow from n to 10 n."""
    # Use one process for each size: memory that the first had freed would hide what the second needs.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(partial(certify, model), (1, 10))
    for index, (what, unit) in enumerate((("time", "s"), ("memory", "MB")), start=1):
        detail = f"{small[index]:.1f} {unit} at n = {small[0]:,}, {large[index]:.1f} {unit} at 10 n"
        at_most(
            f"{model.upper()} certificate's {what}, 10 n against n", large[index] / small[index], 12, detail
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as home, one_thread():
        store = Store(Path(home))
        for example in ("wgan-ring", "wgan-grid", "vae-two-gaussians"):
            u_against_exact(store, example)
        for model in _RUNS:
            price_of("frames", 1.2, store.home, model)
            price_of("measured bounds", 1.5, store.home, model)
            certificate(model)


if __name__ == "__main__":
    main()
