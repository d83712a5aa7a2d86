"""Watch a PAC-Bayes bound being earned.

The names in `__all__` are the public API, and stay as they are from release to release. The modules are not.
"""

from pacviz.api import Run, list_runs, open_run, train
from pacviz.bounds.result import Assumption, Result
from pacviz.calculator.typed import bound
from pacviz.errors import InputError

__all__ = ["Assumption", "InputError", "Result", "Run", "bound", "list_runs", "open_run", "train"]
