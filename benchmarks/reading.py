"""Reading 100,000 and 1,000,000 rows, against pandas on the clean file: `python -m benchmarks.reading`.

Each figure is the best of three fresh processes, after imports. Memory is the rise of the peak (Linux).
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pacviz.data.reading import read_file

SIZES = (100_000, 1_000_000)


def write_forms(folder: Path, rows: int) -> dict[str, tuple[Path, Path]]:
    """Write a table in several dialects of CSV. Map each dialect to its file and to a clean twin file."""
    rng = np.random.default_rng(0)
    full = pd.DataFrame(rng.normal(0, 100, (rows, 4)), columns=list("abcd"))
    short = full.round(3)
    gaps = short.mask(rng.random(short.shape) < 0.01)
    labelled = short.assign(label=rng.choice(["red, dark", "green", "blue"], rows))
    forms: dict[str, tuple[pd.DataFrame, dict[str, Any]]] = {
        "clean, 17 digits": (full, {}),
        "clean, 3 decimals": (short, {}),
        "clean, with quoted text": (labelled, {}),
        "semicolons, decimal commas, CRLF": (short, {"sep": ";", "decimal": ",", "lineterminator": "\r\n"}),
        "1% of cells NA": (gaps, {"na_rep": "NA"}),
    }
    paths = {name: folder / f"{rows}-{at}.csv" for at, name in enumerate(forms)}
    for name, (frame, dialect) in forms.items():
        frame.to_csv(paths[name], index=False, **dialect)
    return {
        name: (path, path if "clean" in name else paths["clean, 3 decimals"]) for name, path in paths.items()
    }


def peak_megabytes() -> float:
    """Return this process's peak memory. `getrusage` would count the parent's peak too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def measure_here(reader: str, path: Path) -> None:
    before, started = peak_megabytes(), time.process_time()
    _ = pd.read_csv(path) if reader == "pandas" else read_file(path)
    print(time.process_time() - started, peak_megabytes() - before)


def measure(reader: str, path: Path) -> tuple[float, float]:
    """Return the CPU seconds and the megabytes that a reader needs, at best in three new processes."""
    runs = [subprocess.check_output([sys.executable, __file__, reader, path]).split() for _ in range(3)]
    seconds, megabytes = np.array(runs, dtype=float).min(axis=0)
    return seconds, megabytes


def main() -> None:
    print(f"{'1,000,000 rows of 4 numbers':34} seconds    MB  time × pandas  time × 100,000  MB × 100,000")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_forms(Path(folder), rows) for rows in SIZES)
        for name, (path, clean) in large.items():
            seconds, megabytes = measure("pacviz", path)
            small_seconds, small_megabytes = measure("pacviz", small[name][0])
            print(
                f"{name:34} {seconds:7.2f} {megabytes:5.0f} {seconds / measure('pandas', clean)[0]:14.1f}"
                f" {seconds / small_seconds:15.1f} {megabytes / small_megabytes:13.1f}"
            )


if __name__ == "__main__":
    measure_here(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
