"""The list of the papers' experiments. `pacviz reproduce` and the Sweeps page offer every one listed here."""

from pacviz.runs.papers import gan, mnist, vae
from pacviz.runs.papers.experiment import Experiment
from pacviz.util.errors import InputError

EXPERIMENTS = {
    experiment.name: experiment for experiment in (*vae.EXPERIMENTS, *gan.EXPERIMENTS, mnist.experiment({}))
}


def find_experiment(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise InputError(f"There is no experiment {name!r}; choose from {', '.join(EXPERIMENTS)}.")
    return EXPERIMENTS[name]
