"""Loading the network simplex of the POT library, which solves our transport problems, without the rest.

A plain `import ot` imports every part of POT, and with them torch, JAX, TensorFlow, CuPy and scikit-learn,
wherever they are installed. That takes seconds, and neither the server nor `certify` may hold torch. POT
reads its switches only once, so leaving them set would break a caller who later gives POT a tensor. Therefore
this module imports a NumPy-only copy of `ot.lp`, and then restores the environment and `sys.modules`. The
caller's own `import ot` stays complete.

The solvers that import no torch are slower on our problems: pylmcf takes about twice as long, OR-Tools
about 10 times, and SciPy's `linprog` more than 50 times.
"""

import importlib.util
import os
import sys
from typing import Any

_SWITCHES = [f"POT_BACKEND_DISABLE_{name}" for name in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY")]


def _import_numpy_only_solvers() -> Any:
    if (package := importlib.util.find_spec("ot")) is None:
        raise ModuleNotFoundError("No module named 'ot'; install the package POT.")
    switches = [name for name in _SWITCHES if name not in os.environ]
    os.environ.update(dict.fromkeys(switches, "1"))
    sys.modules["ot"] = importlib.util.module_from_spec(package)  # Its __init__.py is not run.
    try:
        return importlib.import_module("ot.lp")
    finally:
        for name in switches:
            del os.environ[name]
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "ot"]:
            del sys.modules[name]


ot: Any = sys.modules.get("ot") or _import_numpy_only_solvers()
