"""How many pairs of generators are decided on public tables: `python -m benchmarks.deciding FOLDER`.

FOLDER is the `csv` folder of Rdatasets. Nothing in pacviz was tuned on these tables. Each is shuffled once
and cut into training rows, real rows and fresh rows. The fresh rows check each pair that the kernel distance
decides.
"""

import sys
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import pacviz
from pacviz.data.comparing.samples import random_order
from pacviz.data.domain import Everywhere
from pacviz.distances.kernel.waves import Waves
from pacviz.util.arrays import Floats, Stream

TABLES = {
    "ggplot2/movies": "year,length,rating,votes,r1,r2,r3,r4,r5,r6,r7,r8,r9,r10",
    "Ecdat/VietNamI": "pharvis,lnhhexp,age,educ,illness,illdays,actdays",
    "COUNT/rwm": "docvis,age,educ,hhninc",
    "Ecdat/HI": "whrswk,experience,kidslt6,kids618,husby,wght",
    "plyr/baseball": "year,g,ab,r,h,X2b,X3b,hr,bb",
}
N, DELTA, FRESH_GENERATED = 5000, 0.05, 50_000
Generator = Callable[[int], Floats]


def generators(training: Floats, rng: np.random.Generator) -> dict[str, Generator]:
    """Fit five generators. Each rounds the columns that hold whole numbers."""
    centre, spread, is_whole = training.mean(axis=0), training.std(axis=0), (training % 1 == 0).all(axis=0)
    ordered = np.sort(training, axis=0)
    correlation = np.corrcoef(stats.norm.ppf(stats.rankdata(training, axis=0) / (len(training) + 1)).T)

    def mixture(components: int) -> Generator:
        model = GaussianMixture(components, random_state=np.random.RandomState(rng.integers(2**32)))
        model.fit((training - centre) / spread)

        def draw(count: int) -> Floats:
            rows = centre + spread * rng.permutation(model.sample(count)[0])
            return np.asarray(np.where(is_whole, rows.round(), rows))

        return draw

    def copula(matrix: Floats) -> Generator:
        def draw(count: int) -> Floats:
            shares = stats.norm.cdf(rng.multivariate_normal(np.zeros(len(matrix)), matrix, count))
            return np.take_along_axis(
                ordered, (shares * len(ordered)).astype(int).clip(0, len(ordered) - 1), 0
            )

        return draw

    copulas = {"independent": copula(np.eye(len(centre))), "copula": copula(np.asarray(correlation))}
    return {"Gaussian": mixture(1), **copulas, "mixture of 3": mixture(3), "mixture of 30": mixture(30)}


def decided_by_classifier(training: Floats, real: Floats, models: dict[str, Floats]) -> int:
    """Count the pairs whose intervals on a classifier's accuracy do not overlap. That bounds no distance."""
    labels, intervals = np.repeat([0, 1], N), []
    for rows in models.values():
        classifier = HistGradientBoostingClassifier(random_state=0).fit(
            np.vstack([training, rows[:N]]), labels
        )
        accuracy = classifier.score(np.vstack([real, rows[N : 2 * N]]), labels)
        margin = stats.norm.isf(DELTA / len(models) / 2) * np.sqrt(accuracy * (1 - accuracy) / (2 * N))
        intervals.append((accuracy - margin, accuracy + margin))
    return sum(a[1] < b[0] or b[1] < a[0] for a, b in combinations(intervals, 2))


def fresh_distances(training: Floats, fresh: Floats, draws: dict[str, Generator]) -> dict[str, float]:
    """Estimate each generator's kernel distance on fresh rows, with the same φ, less the sampling noise."""
    centre, spread = training.mean(axis=0), training.std(axis=0)
    waves = Waves.fitted((training[random_order(N, Stream.DATA, 1)] - centre) / spread, Everywhere())
    real, distances = waves.mean((fresh - centre) / spread), {}
    for name, draw in draws.items():
        generated = waves.mean((draw(FRESH_GENERATED) - centre) / spread)
        noise = (1 - real @ real) / len(fresh) + (1 - generated @ generated) / FRESH_GENERATED
        distances[name] = float(np.sqrt(max(np.square(real - generated).sum() - noise, 0)))
    return distances


def main(folder: Path) -> None:
    print("table, columns, fresh rows, pairs by W₁, by the kernel, by a classifier, contradicted, uncovered")
    for name, columns in TABLES.items():
        rng = np.random.default_rng(0)
        rows = rng.permutation(
            pd.read_csv(folder / f"{name}.csv")[columns.split(",")].dropna().to_numpy(float)
        )
        training, real, fresh = np.split(rows, [N, 2 * N])
        draws = generators(training, rng)
        models = {model: draw(5 * N) for model, draw in draws.items()}
        found = pacviz.compare(real, models, training, DELTA, missing="none", independent=True)
        checked = fresh_distances(training, fresh, draws)
        contradicted = sum(checked[a] >= checked[b] for a, b in found.kernel.nearer)
        uncovered = sum(
            not one.lower.total <= checked[model] <= one.upper.total for model, one in found.kernel.items()
        )
        decided = len(found.nearer), len(found.kernel.nearer), decided_by_classifier(training, real, models)
        print(name, rows.shape[1], len(fresh), *decided, contradicted, uncovered, sep=", ", flush=True)
        table = found.kernel.table()[["lower", "upper", "status", "copying", "copier"]]
        print(table.assign(fresh=pd.Series(checked)).round(3), found.kernel.rows_to_decide, file=sys.stderr)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
