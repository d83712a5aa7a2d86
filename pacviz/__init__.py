"""Train VAEs and GANs, and compute PAC-Bayes bounds on them or on any generator's samples.

- `train` and `sweep` train models and certify them; `open_run` and `list_runs` open stored runs.
- `certify` and `compare` bound any generator's distance from the data, given its samples.
- `Posterior` wraps your own torch module, so that `certify` can use the very rows that trained it.
- `certify_vae` computes the VAE paper's bounds for your own encoder and decoder.
- `bound` computes a theorem's bound from numbers that you give.

`__version__` and the names in `__all__` are the public API; the modules are private. A program that follows
the docs keeps working, unless users gain by a change, and then CHANGELOG.md has the upgrade step.
"""

from typing import TYPE_CHECKING

from pacviz.util.version import __version__ as __version__

__all__ = ["Assumption", "InputError", "Result", "Run", "bound", "list_runs", "open_run", "train"]
__all__ += ["Certificate", "Comparison", "Sweep", "certify", "compare", "sweep"]
__all__ += ["DrawnGenerator", "Posterior", "VaeBounds", "certify_vae"]

if TYPE_CHECKING:
    from pacviz.api import Assumption, InputError, Result, Run, bound, list_runs, open_run, train
    from pacviz.api.certifying import Certificate, Comparison, DrawnGenerator, certify, compare
    from pacviz.api.certifying_vae import VaeBounds, certify_vae
    from pacviz.api.sweeps import Sweep, sweep
    from pacviz.models.own.posterior import Posterior
else:
    # Import each name on first use, because `__main__` cannot catch Ctrl-C until this module has loaded.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'pacviz' has no attribute {name!r}")
        if name == "Posterior":  # It is a torch module, so only this name imports torch.
            from pacviz.models.own.posterior import Posterior

            return Posterior
        from pacviz import api

        if name in api.__all__:
            return getattr(api, name)
        from pacviz.api import certifying

        return getattr(certifying, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
