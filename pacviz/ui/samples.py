"""Downloading points from a run's certified model."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from pacviz.runs.folder import RunFolder
from pacviz.ui.commands import run_command

_COUNT = 5000


def samples_button(run: RunFolder, key: str) -> None:
    """The points are drawn on the click, which takes a few seconds."""
    ready = run.progress().state in ("finished", "stopped") and run.weights_path.exists()
    st.download_button(
        "Samples",
        lambda: _samples(run.id),
        f"{run.id}-samples.csv",
        "text/csv",
        key=key,
        help=f"{_COUNT:,} points from the certified model, as CSV. For more, use `pacviz sample`."
        if ready
        else "There are samples once the run has a certificate.",
        on_click="ignore",
        icon=":material/download:",
        disabled=not ready,
    )


@lru_cache(maxsize=8)
def _samples(run_id: str) -> bytes:
    with TemporaryDirectory(prefix="pacviz-") as scratch:
        out = Path(scratch, "samples.csv")
        run_command("sample", run_id, "-n", str(_COUNT), "--out", str(out))
        return out.read_bytes()
