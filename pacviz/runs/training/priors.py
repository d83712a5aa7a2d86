"""A cache of trained priors. A GAN run trains a prior first, and then a posterior.

Runs that differ only in σ₀, λ or the Lipschitz constant K have the same prior, so it is trained
once. A *frame* is a run's measurements at one step of training.
"""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import safetensors.torch
from filelock import BaseFileLock

from pacviz.models.trainer import Tensors, Trainer, under
from pacviz.runs.disk.files import MB, try_lock, write_atomically
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import library_versions
from pacviz.runs.training.kept_priors import trim_priors

_KEPT = 16
_MOST_BYTES = 1000 * MB  # The limit for one prior, and also for the whole cache.
_POLL_SECONDS = 0.1


@cache
def _training_code() -> str:
    """Hash the source of the models, so that a prior trained by other code is never reused."""
    sources = sorted((Path(__file__).parents[2] / "models").rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


class PriorCache:
    """The cached weights of one prior, at each frame of its training.

    A run that finds its prior in the cache loads each frame's weights and measures them. It gets the same
    frames as if it had trained the prior itself. If another run is still training the same prior, this run
    waits until that is done, or until it is asked to stop.
    """

    def __init__(
        self, folder: Path | None, trainer: Trainer[Any], run: RunFolder, room: Callable[[], int] | None
    ) -> None:
        self.trainer, self._room = trainer, room
        self.end = run.recipe.prior_steps if folder else 0
        self._steps = [step for step in run.plan.frame_steps if step <= self.end]
        if len(self._steps) * sum(weight.nbytes for weight in trainer.prior_weights().values()) > _MOST_BYTES:
            self.end = 0
        self._from_start = trainer.step == 0  # A resumed run lacks the earlier snapshots, so it stores none.
        self.has_cached_weights = False  # If so, the optimiser's state is stale and must not be saved.
        self.snapshots: Tensors = {}
        self._lock: BaseFileLock | None = None
        if folder and trainer.step < self.end:
            self.path = folder / f"{self._key()}.safetensors"
            with suppress(OSError, safetensors.SafetensorError):
                folder.mkdir(exist_ok=True)
                while self._from_start and not (self.path.exists() or self._lock or run.stop_requested):
                    self._lock = try_lock(self.path.with_suffix(".lock"))
                    time.sleep(0 if self._lock else _POLL_SECONDS)
                self.snapshots = safetensors.torch.load(self.path.read_bytes())
                self.path.touch()

    def train_until(self, step: int) -> None:
        """Bring the trainer to `step`, from the cache if possible. A newly trained prior is cached."""
        if stored := under(str(step), self.snapshots):
            self.trainer.nets.load_state_dict(stored, strict=False)
            self.trainer.step, self.has_cached_weights = step, step < self.end
            return
        self.trainer.train(until=step)
        if self._from_start and 0 < step <= self.end:
            self.snapshots |= {
                f"{step}.{name}": value for name, value in self.trainer.prior_weights().items()
            }
            if step == self.end:
                with suppress(OSError):  # A run is whole without its cache.
                    self._save()
                self.close()

    def close(self) -> None:
        if self._lock:
            self._lock.release()

    def _key(self) -> str:
        recipe = self.trainer.recipe
        shaping = [recipe.prior_key(), self._steps, library_versions(), _training_code()]
        return hashlib.sha256(json.dumps(shaping).encode() + self.trainer.splits.fit.tobytes()).hexdigest()

    def _save(self) -> None:
        content = safetensors.torch.save(self.snapshots)
        if (left := min(_MOST_BYTES, self._room() if self._room else _MOST_BYTES) - len(content)) >= 0:
            trim_priors(self.path.parent, left, _KEPT - 1)
            write_atomically(self.path, content)
