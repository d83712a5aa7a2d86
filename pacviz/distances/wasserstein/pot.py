"""Loading POT, the library whose network simplex solves our transport problems, without loading torch.

A plain `import ot` also imports torch, JAX, TensorFlow, CuPy and scikit-learn, wherever they are installed.
That takes seconds, and neither the server nor `certify` may hold torch. POT reads its switches only once,
when it is first imported, so leaving them set would break a caller who later gives POT a tensor. Therefore
this module imports a NumPy-only copy, and then restores the environment and `sys.modules`. The caller's own
`import ot` stays complete.

The solvers that import no torch are slower on our problems: pylmcf takes about twice as long, OR-Tools
about 10 times, and SciPy's `linprog` more than 50 times.
"""

import importlib
import os
import sys
from typing import Any

_SWITCHES = [f"POT_BACKEND_DISABLE_{name}" for name in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY")]
_WITHOUT_A_SWITCH = ("sklearn", "geomloss")  # geomloss imports torch.


def _import_numpy_only_pot() -> Any:
    switches = [name for name in _SWITCHES if name not in os.environ]
    hidden = [name for name in _WITHOUT_A_SWITCH if name not in sys.modules]
    os.environ.update(dict.fromkeys(switches, "1"))
    # An entry of None makes an import fail, and POT then does without that library.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        return importlib.import_module("ot")
    finally:
        for name in switches:
            del os.environ[name]
        pot_modules = [name for name in list(sys.modules) if name.partition(".")[0] == "ot"]
        for name in [*hidden, *pot_modules]:
            del sys.modules[name]


ot: Any = sys.modules.get("ot") or _import_numpy_only_pot()
