"""Where a default run's time goes, on one thread: `make bench`. Run nothing else beside it."""

import pkgutil
import time
import timeit

import torch
from threadpoolctl import threadpool_limits

from pacviz.plan import make_plan, make_splits
from pacviz.settings import make_settings

RUNS = [
    ("vae", {"dataset": "two-gaussians"}),
    ("wgan", {"dataset": "ring"}),
    ("wgan", {"dataset": "ring", "critic": "exact"}),
    ("wgan", {"dataset": "grid"}),
    ("ebgan", {"dataset": "ring"}),
]


def bare_products() -> float:
    """Seconds for the twelve large matrix products of one VAE step: a yardstick for this machine."""
    batch, weight = torch.randn(256, 100), torch.randn(100, 100)
    return 12 * min(timeit.repeat(lambda: batch @ weight, number=200, repeat=5)) / 200


def time_run(model_name: str, values: dict[str, str]) -> tuple[float, float, float]:
    """Seconds spent on training, on the estimates of the frames, and on the certificate."""
    settings = make_settings(model_name, values)
    splits = make_splits(settings)
    plan = make_plan(settings, splits)
    model = pkgutil.resolve_name(settings.trainer)(settings, plan, splits)
    training, measuring = [], []
    for frame, step in enumerate(plan.frame_steps):
        started = time.perf_counter()
        model.train_until(step)
        trained = time.perf_counter()
        model.measure(frame, final=step == plan.steps)
        training.append(trained - started)
        measuring.append(time.perf_counter() - trained)
    return sum(training), sum(measuring[:-1]), measuring[-1]


def main() -> None:
    torch.set_num_threads(1)
    time_run("vae", {"dataset": "ring", "steps": "2", "n": "10"})  # The first step imports much of torch.
    yardstick = bare_products()
    print(f"The matrix products of one VAE step take {1000 * yardstick:.2f} ms here.")
    print(f"{'run':28} {'seconds':>8} {'yardsticks':>11} {'training':>9} {'frames':>7} {'certificate':>12}")
    for model, values in RUNS:
        with threadpool_limits(1):
            training, frames, certificate = time_run(model, values)
        total = training + frames + certificate
        print(
            f"{' '.join([model, *values.values()]):28} {total:8.1f} {total / yardstick:11,.0f}"
            f" {training / total:9.0%} {frames / total:7.0%} {certificate / total:12.0%}"
        )


if __name__ == "__main__":
    main()
