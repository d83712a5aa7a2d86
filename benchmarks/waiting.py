"""The time from a command to its certificate: `python -m benchmarks.waiting`.

The two default commands take turns with the same commands of an earlier commit, which git must hold.
The time is that on the clock, since a run may use a second core.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.ratios import at_most

BASELINE = "935035b"
_ROOT = Path(__file__).parents[1]
_COMMANDS = {("vae", "two-gaussians"): "vae-5.2", ("wgan", "ring"): "gan-3.1-ii"}
_SEEDS = range(1, 6)


def train(tree: Path, model: str, dataset: str, *flags: str) -> tuple[float, Any]:
    """Run `pacviz train` from the source in `tree`, in a new home. Return its seconds and its result."""
    command = [sys.executable, "-m", "pacviz", "train", model, "--dataset", dataset, "--json", *flags]
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"PACVIZ_HOME": home, "PYTHONPATH": str(tree), "PYTHONDONTWRITEBYTECODE": ""}
        started = time.perf_counter()
        printed = subprocess.run(command, cwd=tree, env=variables, capture_output=True, check=True).stdout
        return time.perf_counter() - started, json.loads(printed)


def compare(baseline: Path, model: str, dataset: str, bound: str) -> None:
    trees = _ROOT, baseline
    for tree in trees:  # The first command also compiles the source.
        train(tree, model, dataset, "--steps", "2", "--n", "100")
    pairs = [[train(tree, model, dataset, "--seed", str(seed)) for tree in trees] for seed in _SEEDS]
    ours, theirs = zip(*pairs, strict=True)
    medians = [statistics.median(seconds for seconds, _ in runs) for runs in (ours, theirs)]
    ratio = statistics.median(now[0] / then[0] for now, then in pairs)
    at_most(f"{model} on {dataset}, against {BASELINE}", ratio, 0.5, "{:.1f} s, {:.1f} s".format(*medians))
    for name in (bound, "w1-upper"):
        means = [
            statistics.mean(found["bounds"][name]["total"] for _, found in runs) for runs in (ours, theirs)
        ]
        at_most(f"  its {name}", means[0] / means[1], 1.02, "{:.4g}, {:.4g}".format(*means))


def main() -> None:
    with tempfile.TemporaryDirectory() as baseline:
        source = subprocess.run(["git", "archive", BASELINE], cwd=_ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-xC", baseline], input=source.stdout, check=True)
        for (model, dataset), bound in _COMMANDS.items():
            compare(Path(baseline), model, dataset, bound)


if __name__ == "__main__":
    main()
