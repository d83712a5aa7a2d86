"""Training one run into its folder, with checkpoints. Nothing here knows of homes or queues.

A *frame* is a run's measurements at one step of training. A *home* is the folder that holds all runs and
their data.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from threadpoolctl import threadpool_limits

from pacviz.data.splits import Splits
from pacviz.models.nn.torch_state import plain_torch, repeatable
from pacviz.models.trainer import Trainer, as_tensors, find_device, make_trainer
from pacviz.runs import report
from pacviz.runs.disk.digests import FILE as DIGESTS
from pacviz.runs.disk.digests import write_digests
from pacviz.runs.disk.files import retry_if_locked, write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame, State
from pacviz.runs.training.priors import PriorCache
from pacviz.runs.training.resume import DIVERGED, reopen
from pacviz.util.errors import DivergedError, InputError

_SECONDS_APART = 2.0


def execute(
    folder: RunFolder,
    splits: Splits,
    priors: Path | None = None,
    on_frame: Callable[[Frame], object] | None = None,
    room: Callable[[], int] | None = None,
) -> State:
    """Train a run and write a frame at each planned step, until the last step or a request to stop.

    `priors` is the folder in which trained priors are cached for other runs. `room` is a function that
    returns how many bytes are free for that cache. A run that already has frames keeps them, and continues
    from its checkpoint.
    """
    plan, settings, earlier = folder.plan, folder.settings, folder.frames()
    if earlier and earlier[-1].step == plan.steps:  # Only the final state was left to write.
        if not (folder.path / DIGESTS).exists():
            write_digests(folder)
        retry_if_locked(folder.checkpoint_path.unlink, missing_ok=True)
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
                    raise DivergedError("measuring the model gave NaN or infinity")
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
                retry_if_locked(folder.checkpoint_path.unlink, missing_ok=True)
            elif not cache.has_cached_weights:
                checkpoint.keep(now=final)
            if on_frame:
                on_frame(frame)
            if final:
                break
    return "finished" if trainer.step == plan.steps else "stopped"


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit torch and BLAS to one thread, so that a run's sums do not depend on the machine's cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)


class Checkpoint:
    """The saved training state from which an interrupted run continues.

    Training with the same seed always gives the same result. If the checkpoint is old or missing, the lost
    steps are simply trained again.
    """

    def __init__(self, folder: RunFolder, trainer: Trainer[Any]) -> None:
        self.folder, self.trainer = folder, trainer
        self._saved_at = time.monotonic()

    def restore(self, latest: int) -> None:
        """Load the checkpoint, if it can be used.

        It is ignored if a different optimiser wrote it, or if its step is later than `latest`. The latter can
        happen when a power cut loses the last frames but not the checkpoint.
        """
        with suppress(InputError):
            state = as_tensors(self.folder.tensors(self.folder.checkpoint_path))
            if state.keys() == self.trainer.state().keys() and int(state["step"]) <= latest:
                self.trainer.load_state(state)

    def keep(self, now: bool) -> None:
        """Save the training state if `now` is true, or if the last save is a few seconds old."""
        if now or time.monotonic() > self._saved_at + _SECONDS_APART:
            write_atomically(self.folder.checkpoint_path, safetensors.torch.save(self.trainer.state()))
            self._saved_at = time.monotonic()
