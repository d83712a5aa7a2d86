"""Making real commands cheap, for tests that are not about the size of a run or about its processes."""

from pacviz.data.splits import Splits
from pacviz.models.recipe import make_recipe
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.pool import Pool
from pacviz.runs.scheduling.queue import Queue

STEPS, ROWS = 2, 40


def without_workers(monkeypatch):
    """Sweeps train in this process, which has imported torch already."""
    monkeypatch.setattr(Pool, "wake", lambda _: Queue(Store()).drain())


def measure_coarsely(monkeypatch):
    """Make runs measure with fewer generated points, cells and drawn generators, by the same code.

    The bounds stay true but are looser. The numbers differ from those of a stored run or another process.
    """
    monkeypatch.setattr("pacviz.distances.wasserstein.measurements._WANTED_FAKES", 2000)
    monkeypatch.setattr("pacviz.distances.wasserstein.transport._MOST_EXACT", 128)
    monkeypatch.setattr("pacviz.distances.wasserstein.transport._FAST_CELLS", 96)
    monkeypatch.setattr("pacviz.models.gan.dense.DRAWN_GENERATORS", 3)


def shrink_runs(monkeypatch):
    """Whatever was asked for, a run takes STEPS steps in this process, and has ROWS rows in each split."""
    check = Splits.__post_init__

    def short_recipe(settings, splits):
        return make_recipe(settings.model_copy(update={"steps": STEPS}), splits)

    def cut(splits):
        vars(splits).update({part: getattr(splits, part)[:ROWS] for part in ("fit", "certificate", "test")})
        vars(splits).update(clipped_share=0.0, outside=None if splits.outside is None else 0.0)
        check(splits)

    for module in ("runs.home.store", "runs.sweeps.folder"):
        monkeypatch.setattr(f"pacviz.{module}.make_recipe", short_recipe)
    monkeypatch.setattr(Splits, "__post_init__", cut)
    without_workers(monkeypatch)
