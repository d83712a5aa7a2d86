"""Both distances on Fashion-MNIST: `python -m benchmarks.pictures [NETWORK]`.

It compares real pictures with three spoiled kinds, and measures the stored weights of the example run. With
a network's name on Hugging Face, it only compares, on fewer pictures and in that network's features.
The labels come from Debian's package `dataset-fashion-mnist`.
"""

import gzip
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

import pacviz
from pacviz.data.named.images import SYSTEM_FOLDER
from pacviz.distances.distance import Samples
from pacviz.distances.kernel import KERNEL
from pacviz.distances.wasserstein.witness import pilots_wanted
from pacviz.runs import report
from pacviz.runs.home.store import Store
from pacviz.runs.training.final_model import generate_pieces
from pacviz.util.arrays import Bytes


def read(file: str, header: int) -> Bytes:
    content = gzip.decompress((SYSTEM_FOLDER / "fashion-mnist" / file).read_bytes())
    return np.frombuffer(content, np.uint8, offset=header)


def spoiled(n: int) -> tuple[Bytes, dict[str, Any], Bytes]:
    """Return n real pictures, 3n of each kind of model, and n fit pictures. No picture is used twice."""
    rng = np.random.default_rng(0)
    order = rng.permutation(60_000)
    pictures = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)[order]
    labels = read("train-labels-idx1-ubyte.gz", 8)[order]
    real, fit, others, to_blur, rest = np.split(pictures, np.cumsum([n, n, 3 * n, 3 * n]))
    clusters = MiniBatchKMeans(50, random_state=0).fit(fit.reshape(n, -1) / 255)
    centroids = clusters.cluster_centers_.clip(0, 1).reshape(-1, 28, 28)
    models = {
        "real pictures": others,
        "blurred": gaussian_filter(to_blur / 255, (0, 1, 1)),
        "50 centroids": centroids[rng.choice(clusters.labels_, 3 * n)],
        "half the classes": rest[labels[8 * n :] < 5][: 3 * n],
    }
    return real, models, fit


def pretrained(name: str) -> Callable[[Bytes], Any]:
    from transformers import AutoModel

    network = AutoModel.from_pretrained(name, use_safetensors=True).eval()
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    @torch.no_grad()
    def features(batch: Bytes) -> Any:
        pictures = torch.nn.functional.interpolate(torch.tensor(batch)[:, None] / 255, 56, mode="bilinear")
        return network((pictures - mean) / std).pooler_output

    return features


def measure_the_example() -> None:
    """Measure the example's drawn generator on its certificate split, with as many points as a new run."""
    store = Store()
    run = store.open("example-wgan-fashion-mnist")
    splits, frame, n = store.splits(run), report.last_certified(run), run.plan.n
    fakes, pilots = (
        np.concatenate([piece.astype(np.float32) for piece in generate_pieces(run, count, seed)])
        for count, seed in ((n, 2**31), (pilots_wanted(n), 2**31 + 1))
    )
    measured = KERNEL.measure(Samples(splits.certificate, splits.fit, fakes, pilots, splits.space.domain))
    frame = frame.model_copy(update={"measured": frame.measured | measured})
    interval = KERNEL.interval(report.evidence(run, frame), run.settings.delta)
    assert interval is not None
    low, high = (end.total - end.terms["kl"] for end in (interval.lower, interval.upper))
    nats = frame.measured["log_density_ratio"]
    print(f"{run.id}, n = {n:,}: {interval.text} ({interval.status}), with a kl of {nats:.3g} nats")
    print(f"before its kl: {low:.4f} to {high:.4f}, a ratio of {high / low:.2f}")


def main(network: str | None = None) -> None:
    real, models, fit = spoiled(400 if network else 2000)
    # The centroids are independent draws, though they repeat as resampled rows would.
    print(
        pacviz.compare(real, models, fit, features=pretrained(network) if network else None, independent=True)
    )
    if not network:
        measure_the_example()


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main(*sys.argv[1:])
