"""Training one run into its folder. This knows nothing of homes or queues."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from threadpoolctl import threadpool_limits

from pacviz.data.splits import Splits
from pacviz.models.nn.torch_state import plain_torch, repeatable
from pacviz.models.trainer import find_device, make_trainer
from pacviz.runs import report
from pacviz.runs.disk.digests import FILE as DIGESTS
from pacviz.runs.disk.digests import write_digests
from pacviz.runs.disk.files import patiently, write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame, State
from pacviz.runs.training.checkpoint import Checkpoint
from pacviz.runs.training.priors import PriorCache
from pacviz.runs.training.resume import DIVERGED, reopen
from pacviz.util.errors import DivergedError


def execute(
    folder: RunFolder,
    splits: Splits,
    priors: Path | None = None,
    on_frame: Callable[[Frame], object] | None = None,
    room: Callable[[], int] | None = None,
) -> State:
    """Train, writing a frame at each planned step, until the last one or the one after a stop request.

    `priors` is a folder in which prior stages are kept for other runs, in as many bytes as `room` says.
    A run that has frames is resumed: it trains on from its saved state, and keeps the frames that it has.
    """
    plan, settings, earlier = folder.plan, folder.settings, folder.frames()
    if earlier and earlier[-1].step == plan.steps:  # It broke off with nothing left to do but say so.
        if not (folder.path / DIGESTS).exists():
            write_digests(folder)
        patiently(folder.checkpoint_path.unlink, missing_ok=True)
        return "finished"
    kept = reopen(folder)
    started = time.perf_counter() - (earlier[-1].seconds if earlier else 0)
    with (
        one_thread(),
        plain_torch(),
        repeatable(find_device(folder.recipe.settings.device)),
        ExitStack() as held,
    ):
        trainer = make_trainer(splits, folder.recipe)
        checkpoint = Checkpoint(folder, trainer)
        checkpoint.restore(latest=plan.frame_steps[kept])
        cache = held.enter_context(closing(PriorCache(priors, trainer, folder, room)))
        for index, step in enumerate(plan.frame_steps):
            if step < trainer.step:
                continue
            try:
                cache.train_until(step)
                if index < kept:
                    continue
                final = step == plan.steps or folder.stop_requested
                measurement = trainer.measure(index, final)
                if not all(np.isfinite(value).all() for value in measurement.scalars.values()):
                    raise DivergedError("a measurement is no longer finite")
                seconds = round(time.perf_counter() - started, 3)
                frame = Frame(
                    index=index, step=step, seconds=seconds, final=final, measured=measurement.scalars
                )
                # Raises unless every bound is finite.
                report.results(folder, frame, plan.lam, settings.delta)
            except DivergedError as error:
                raise DivergedError(f"{DIVERGED} by step {step}: {error}. Try {settings.remedy}.") from None
            if final:
                write_atomically(folder.weights_path, safetensors.torch.save(trainer.final_weights()))
            folder.add_frame(frame, measurement.arrays)
            if final:
                write_digests(folder)
            if step == plan.steps:
                patiently(folder.checkpoint_path.unlink, missing_ok=True)
            elif not cache.stands_in:
                checkpoint.keep(now=final)
            if on_frame:
                on_frame(frame)
            if final:
                break
    return "finished" if trainer.step == plan.steps else "stopped"


@contextmanager
def one_thread() -> Iterator[None]:
    """A run has one core, and its sums must not depend on how many the machine has."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)
