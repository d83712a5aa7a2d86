"""Choose the defaults for tables: `python -m benchmarks.table_defaults FOLDER`.

FOLDER is the `csv` folder of Rdatasets. The tables leave out `airports` and `penguins`: their split is fixed,
so a default that was chosen on them would void their certificates. No certificate is computed.

A candidate's score on a table is U between its samples and the test rows, over U between fit rows and the
test rows. Every candidate trains once, at seed 0. The lowest geometric mean over the tables wins, and all
within 2% of the lowest tie. A tie goes to:

- the VAE with the smallest λ, for which the paper's bounds pay, and then the lowest test reconstruction loss;
- the fewest steps of the WGAN with `exact`, which are chosen for each class of sizes;
- the critic `exact` at those steps, if they are fewer than the 3,600 of `network`.
"""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

from pacviz.data.options import Preparation
from pacviz.data.reading import read_file
from pacviz.data.splits import Splits, split_table
from pacviz.data.table import Table
from pacviz.distances.wasserstein.transport import transport_cost
from pacviz.models.catalogue import make_settings
from pacviz.models.recipe import make_recipe
from pacviz.models.trainer import make_trainer
from pacviz.models.vae.evaluator import VaeEvaluator
from pacviz.models.vae.trainer import Vae
from pacviz.runs.training.execute import one_thread
from pacviz.util.arrays import Floats

TABLES = {  # The columns of each table, by class of sizes.
    "below 400 fit rows": {
        "MASS/GAGurine": "Age,GAG",
        "MASS/Pima.te": "npreg,glu,bp,skin,bmi,ped,age",
        "texmex/liver": "ALP.B,ALT.B,AST.B,TBL.B,ALP.M,ALT.M,AST.M,TBL.M",
    },
    "below 10,000 fit rows": {
        "datasets/quakes": "lat,long,depth,mag,stations",
        "texmex/wavesurge": "wave,surge",
        "Ecdat/VietNamH": "age,educyr,hhsize,lntotal,lnrlfood,lnexp12m",
    },
    "from 10,000 fit rows": {
        "Ecdat/BudgetFood": "wfood,totexp,age,size,town",
        "ggplot2/diamonds": "carat,depth,table,price,x,y,z",
    },
}
LAM_MULTIPLES = (1, 4, 16)  # Of n.
CONSTANTS = ((2, 2), (1, 4), (0.5, 8))  # Kφ and Kθ. Their product, for which the bounds pay, is the paper's.
EXACT_STEPS, NETWORK_STEPS = (300, 600, 1200, 2400), 3600
TIE = 1.02
_MATCHED_ROWS, _SAMPLES = 1024, 3


class Case(NamedTuple):
    splits: Splits
    real_distance: float  # Between fit rows and the test rows.


class Score(NamedTuple):
    distance: float
    reconstruction: float  # 0 for a GAN.


def load(folder: Path, name: str, columns: str) -> Case:
    options = Preparation.model_validate({"columns": columns, "missing": "none", "independent": True})
    table = read_file(folder / f"{name}.csv", options)
    assert isinstance(table, Table)
    splits = split_table(table)
    fit_rows = np.random.default_rng(0).choice(splits.fit, _SAMPLES * _MATCHED_ROWS)
    return Case(splits, distance_to_test(splits, fit_rows))


def distance_to_test(splits: Splits, points: Floats) -> float:
    """Return the mean U between the test rows and a few samples.

    If there are few test rows, they are repeated, so that the samples can still be large.
    """
    test = splits.test[:_MATCHED_ROWS]
    test = np.tile(test, (_MATCHED_ROWS // len(test), 1))
    return float(np.mean([transport_cost(test, part[: len(test)]) for part in np.split(points, _SAMPLES)]))


def score(case: Case, model: str, values: Mapping[str, Any]) -> Score:
    splits = case.splits
    trainer = make_trainer(splits, make_recipe(make_settings(model, values), splits))
    trainer.train()
    rng, count = np.random.default_rng(0), _SAMPLES * _MATCHED_ROWS
    weights, loss = trainer.weights(), 0.0
    if isinstance(trainer, Vae):
        loss = float(VaeEvaluator(trainer.nets, splits.space, rng).losses(splits.test).mean())
    else:
        weights["drawn"] = weights["generator.prior_mean"]  # The posterior has seen the certificate rows.
    points = trainer.generate(trainer.recipe, splits.space, weights, rng, count)
    return Score(distance_to_test(splits, points) / case.real_distance, loss)


def mean_score(tables: Iterable[Case], model: str, **values: Any) -> Score:
    """Print the candidate's score on each table, and return their geometric mean."""
    distances, losses = zip(*(score(case, model, values) for case in tables), strict=True)
    mean = Score(geometric_mean(distances), geometric_mean(losses) if model == "vae" else 0.0)
    candidate = " ".join([model, *(f"{name}={value}" for name, value in values.items())])
    loss = f"  reconstruction {mean.reconstruction:.3f}" if model == "vae" else ""
    print(
        f"{candidate:44} {mean.distance:.3f}  ({' '.join(f'{d:.3f}' for d in distances)}){loss}", flush=True
    )
    return mean


def tied(scores: Mapping[Any, Score]) -> list[Any]:
    best = min(each.distance for each in scores.values())
    return [candidate for candidate, each in scores.items() if each.distance <= TIE * best]


def choose_vae(tables: list[Case]) -> None:
    scores = {
        (multiple, k): mean_score(tables, "vae", lam=f"{multiple}*n", k_encoder=k[0], k_decoder=k[1])
        for multiple in LAM_MULTIPLES
        for k in CONSTANTS
    }
    multiple, k = min(tied(scores), key=lambda candidate: (candidate[0], scores[candidate].reconstruction))
    print(f"Chosen: λ = {multiple}n, Kφ = {k[0]}, Kθ = {k[1]}")


def choose_wgan(classes: Mapping[str, list[Case]]) -> None:
    exact = []
    for size, tables in classes.items():
        scores = {steps: mean_score(tables, "wgan", critic="exact", steps=steps) for steps in EXACT_STEPS}
        print(f"Chosen {size}: {(fewest := min(tied(scores)))} steps")
        exact += [scores[fewest].distance] * len(tables)
    every = [case for tables in classes.values() for case in tables]
    critics = {
        "exact": Score(geometric_mean(exact), 0.0),
        "network": mean_score(every, "wgan", critic="network", steps=NETWORK_STEPS),
    }
    print(f"Chosen: the critic {tied(critics)[0]}; exact scores {critics['exact'].distance:.3f}")


def main(folder: Path) -> None:
    classes = {size: [load(folder, *table) for table in tables.items()] for size, tables in TABLES.items()}
    with one_thread():
        choose_vae([case for tables in classes.values() for case in tables])
        choose_wgan(classes)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if sys.argv[1:] else sys.exit(__doc__)
