"""Training against the published recipes, deel-torchlip and bare products: `python -m benchmarks.training`.

A published recipe is stopped when it has had 150 times what pacviz took, unless `--whole` is given.
The checks of quality are not timed.
"""

import math
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist

from benchmarks import baselines
from benchmarks.ratios import Work, at_least, at_most, in_turns, seconds
from pacviz.models.catalogue import make_settings
from pacviz.models.gan.wgan import Wgan
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import Trainer, make_trainer
from pacviz.models.vae.evaluator import VaeEvaluator
from pacviz.models.vae.trainer import Vae
from pacviz.runs.home.sources import splits_of
from pacviz.runs.training.execute import one_thread

Goal = Callable[[], bool]
_PATIENCE = 150
_STEPS_A_CHECK = 25
_CHECKS_IN_A_ROW = 4  # One check can pass by a lucky dip.
_ANGLES = np.arange(8) * np.pi / 4
_RING = 3 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def default_model(name: str, dataset: str, n: int | None = None) -> Any:
    settings = make_settings(name, {"dataset": dataset, "n": n})
    splits = splits_of(settings)
    return make_trainer(splits, make_recipe(settings, splits))


def stepper(model: Trainer[Any]) -> Work:
    """Return a function that takes one training step, and does nothing after the run's last step."""
    return lambda: model.take_step() if model.step < model.recipe.steps else None


def repeated(step: Work, times: int) -> Work:
    return lambda: [step() for _ in range(times)]


def time_to_goal(step: Work, reached: Goal, limit: float) -> tuple[float | None, str]:
    """Train until the goal is met at several checks in a row. Return the seconds, and a description.

    The seconds are None if the goal was not met within `limit` seconds.
    """
    spent, steps = 0.0, 0
    streak: list[tuple[float, int]] = []
    while len(streak) < _CHECKS_IN_A_ROW:
        if spent > limit and not streak:
            return None, f"not there after {spent:.0f} s ({steps:,} steps), so the ratio is larger"
        spent, steps = spent + seconds(repeated(step, _STEPS_A_CHECK)), steps + _STEPS_A_CHECK
        with torch.no_grad():
            streak = [*streak, (spent, steps)] if reached() else []
    return streak[0][0], "{:.1f} s ({:,} steps)".format(*streak[0])


def race(
    what: str, target: float, model: Trainer[Any], reached: Goal, plain: Work, plain_reached: Goal
) -> None:
    """Compare the time that our trainer and a plain one take to reach the same goal."""

    def reached_in_time() -> bool:
        if not (there := reached()) and model.step == model.recipe.steps:
            sys.exit(f"{what}: the default run ended short of the goal.")
        return there

    ours, our_end = time_to_goal(stepper(model), reached_in_time, math.inf)
    assert ours is not None
    limit = math.inf if "--whole" in sys.argv else _PATIENCE * ours
    theirs, their_end = time_to_goal(plain, plain_reached, limit)
    at_least(what, (theirs or limit) / ours, target, f"{our_end}; published: {their_end}")


def vae_race() -> None:
    ours: Vae = default_model("vae", "two-gaussians")
    theirs = baselines.PlainVae(torch.from_numpy(ours.splits.fit).float(), baselines.bjorck(20))
    real = ours.splits.certificate
    noise = torch.from_numpy(np.random.default_rng(0).standard_normal((len(real), 5))).float()

    def low(decoded: Any) -> bool:
        return bool(np.linalg.norm(real - ours.space.domain.project(decoded), axis=1).mean() <= 0.37)

    race(
        "VAE to loss 0.37, against the published recipe",
        40,
        ours,
        lambda: low(VaeEvaluator(ours.nets, ours.space, np.random.default_rng(0)).reconstruct(real).points),
        theirs.train_step,
        lambda: low(theirs.reconstruct(torch.from_numpy(real).float(), noise)[0].numpy()),
    )


def wgan_race() -> None:
    ours: Wgan = default_model("wgan", "ring")
    theirs = baselines.PlainWgan(torch.from_numpy(ours.splits.fit).float())
    latents = torch.randn(5000, theirs.latent)
    our_latents = latents[:, : ours.settings.resolved("latent")]

    def covers(points: torch.Tensor) -> bool:
        """Return whether the points cover the ring: 70% lie within 3σ of a mode, and each mode has 2.5%."""
        near = cdist(points.numpy(), _RING) <= 0.15
        return bool((near.mean(axis=0) >= 0.2 / 8).all() and near.any(axis=1).mean() >= 0.7)

    race(
        "WGAN to 8 modes and 70%, against the published recipe",
        100,
        ours,
        lambda: covers(ours.net(ours.generator.prior_mean, our_latents)),
        theirs.train_step,
        lambda: covers(theirs.generator(latents)),
    )


def bare_products(vae: Vae) -> Work:
    """Return a function that does only a step's matrix products: one forward and two back, per layer."""
    layers = [
        (
            torch.randn(outputs, inputs),
            torch.randn(inputs, baselines.BATCH),
            torch.randn(outputs, baselines.BATCH),
        )
        for net in (vae.nets.encoder, vae.nets.decoder)
        for inputs, outputs in pairwise(net.sizes)
    ]
    return lambda: [(matrix @ x, back @ x.T, matrix.T @ back) for matrix, x, back in layers]


def vae_step() -> None:
    """Time a VAE step against deel-torchlip and bare products, in turns of 20 steps over a whole run."""
    vae: Vae = default_model("vae", "two-gaussians")
    library = baselines.PlainVae(torch.from_numpy(vae.splits.fit).float(), baselines.torchlip)
    steps = [stepper(vae), library.train_step, bare_products(vae)]
    ours, theirs, bare = (50 * s for s in in_turns([repeated(s, 20) for s in steps], vae.recipe.steps // 20))
    at_least("VAE step, against deel-torchlip", theirs / ours, 4, f"{ours:.2f} ms and {theirs:.2f} ms")
    at_most("VAE step, against its bare matrix products", ours / bare, 3, f"{ours:.2f} ms and {bare:.2f} ms")


def main() -> None:
    torch.manual_seed(0)
    with one_thread():
        vae_step()
        vae_race()
        wgan_race()


if __name__ == "__main__":
    main()
