"""The Python API."""

from pacviz.api.certifying_vae import VaeBounds, certify_vae
from pacviz.api.runs import Run, list_runs, open_run, train
from pacviz.api.sweeps import Sweep, sweep
from pacviz.bounds.result import Assumption, Result
from pacviz.calculator.typed import bound
from pacviz.util.errors import InputError

__all__ = [
    "Assumption",
    "InputError",
    "Result",
    "Run",
    "Sweep",
    "VaeBounds",
    "bound",
    "certify_vae",
    "list_runs",
    "open_run",
    "sweep",
    "train",
]
