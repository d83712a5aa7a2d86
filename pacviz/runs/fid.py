"""The FID of a run's images, from a pretrained network's features. Install `pacviz[fid]` to use it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from pacviz.distances.frechet import frechet_distance
from pacviz.models.nn.torch_state import repeatable
from pacviz.models.trainer import find_device
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import Score, Scoring, keep_score, stored_scores
from pacviz.runs.home.listing import is_example
from pacviz.runs.home.store import Store
from pacviz.runs.training.final_model import generate
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError

_BATCH = 25


class Scorer:
    """A pretrained feature network, loaded once to score any number of runs."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring, self.device = scoring, find_device("auto")
        self.net = _network(scoring.features).eval().to(self.device)
        self._real: dict[tuple[str | None, int], Floats] = {}

    def score(self, store: Store, run: RunFolder, on_progress: Callable[[int], object]) -> Score:
        """Return the Fréchet distance between a run's generated images and as many training images.

        If the run already has a score with the same settings, that score is returned.
        """
        asked, space, count = self.scoring.model_dump(), run.plan.space, self.scoring.samples
        score = next((old for old in stored_scores(run) if old.model_dump(include=set(asked)) == asked), None)
        if score is None:
            report.last_certified(run)
            if (key := (run.launch.data.images_sha256, space.dimension)) not in self._real:
                self._real[key] = self._features(space.points(store.splits(run).fit[:count]), on_progress)
            value = frechet_distance(self._real[key], self._features(generate(run, count, 0), on_progress))
            score = Score(**asked, architecture=self.net.pretrained_cfg["architecture"], value=value)
        if not is_example(run):
            keep_score(run, score)
        return score

    @torch.no_grad()
    def _features(self, points: Floats, on_progress: Callable[[int], object]) -> Floats:
        """Return the network's features of grey images, after resizing and normalising them as it expects."""
        wanted, side, found = self.net.pretrained_cfg, round(points.shape[1] ** 0.5), []
        mean, std = (
            torch.tensor(wanted[name], device=self.device)[:, None, None] for name in ("mean", "std")
        )
        for batch in torch.from_numpy(points).float().view(-1, 1, side, side).split(_BATCH):
            images = functional.interpolate(batch.to(self.device), wanted["input_size"][1:], mode="bilinear")
            with repeatable(self.device):
                found.append(self.net((images - mean) / std).cpu().double().numpy())
            on_progress(min(len(found) * _BATCH, len(points)))
        return np.concatenate(found)


def _network(name: str) -> Any:
    """Load a pretrained network without its classifier, so that it returns its pooled features."""
    try:
        import timm
    except (ImportError, RuntimeError):  # A torchvision built for another torch raises RuntimeError.
        raise InputError(
            "FID needs timm and a torchvision that fits your torch: pip install '.[fid]'."
        ) from None
    folder = Path(name).expanduser()
    try:
        source = f"local-dir:{folder}" if folder.is_dir() else f"hf-hub:{name}"
        return timm.create_model(source, pretrained=True, num_classes=0)
    except Exception as error:  # The hub's client and timm raise many kinds.
        raise InputError(
            f"Cannot load the feature network {name!r} ({type(error).__name__}). "
            "Give --features a folder with its config.json and model.safetensors."
        ) from None
