"""The peak memory of `pacviz train`, from a large file to its certificate: `python -m benchmarks.memory`.

A few steps suffice, since training holds no more at its last step than at its first. Linux only.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

# Rows in the file, and columns. The certificate split takes 45% of the rows.
SHAPES = ((1_111_112, 2), (111_112, 100))


def write_file(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        # Write in pieces, because a child's peak memory starts from this process's peak.
        for start in range(0, rows, 10_000):
            np.savetxt(file, rng.normal(size=(min(10_000, rows - start), columns)), "%.6f", ",")


def train(model: str, path: Path) -> tuple[int, float]:
    """Train on a file in a new process, and return n and the peak resident gigabytes."""
    command = [sys.executable, "-m", "pacviz", "train", model, "--data", str(path), "--steps", "4", "--json"]
    environment = os.environ | {"PACVIZ_HOME": str(path.parent / "home")}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as child:
        assert child.stdout is not None
        summary = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    assert any(bound["status"] == "certified" for bound in summary["bounds"].values())
    return summary["n"], usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    print("model        n  columns  peak GB  seconds")
    with tempfile.TemporaryDirectory() as folder:
        for rows, columns in SHAPES:
            write_file(path := Path(folder, "data.csv"), rows, columns)
            for model in ("vae", "wgan", "ebgan"):
                started = time.perf_counter()
                n, peak = train(model, path)
                print(
                    f"{model:6} {n:7,} {columns:8} {peak:8.2f} {time.perf_counter() - started:8.0f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
