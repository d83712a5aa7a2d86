"""POT, the library of transport solvers, with NumPy as its only backend.

`import ot` spends seconds on loading torch, JAX, TensorFlow, CuPy and scikit-learn, if they are installed.
Turning them off for the whole process would break a caller who gives POT tensors. So pacviz loads a copy
without them and takes it out of `sys.modules`, and the caller's own `import ot` is a complete one.
"""

import importlib
import os
import sys
from typing import Any

_SWITCHES = [f"POT_BACKEND_DISABLE_{name}" for name in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY")]
_OPTIONAL = ("sklearn", "geomloss")  # These have no switch, and geomloss imports torch.


def _private_copy() -> Any:
    switched = [name for name in _SWITCHES if name not in os.environ]
    hidden = [name for name in _OPTIONAL if name not in sys.modules]
    os.environ.update(dict.fromkeys(switched, "1"))
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return importlib.import_module("ot")
    finally:
        for name in switched:
            del os.environ[name]
        for name in [*hidden, *(name for name in list(sys.modules) if name.partition(".")[0] == "ot")]:
            del sys.modules[name]


ot: Any = sys.modules.get("ot") or _private_copy()
