"""One pure function for each theorem: `vae` and `gan` follow the papers; the other modules add more.

A function's keywords are the theorem's inputs, and it returns the named terms whose sum is the bound.
Each inequality holds with probability at least 1 − δ, for a λ > 0 fixed before the n points are seen.
λ (`lam`) and δ (`delta`) may be arrays. The functions check neither their inputs nor their premises.
"""

import numpy as np

from pacviz.util.arrays import Floats

Number = float | Floats
Terms = dict[str, Number]


def pac_bayes(empirical: float, kl: Number, lam: Number, delta: Number) -> Terms:
    """Return R̂, KL/λ and ln(1/δ)/λ, the three terms with which every theorem of both papers starts."""
    return {"empirical": empirical, "kl": kl / lam, "confidence": -np.log(delta) / lam}
