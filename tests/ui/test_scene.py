import tracemalloc

import numpy as np

from pacviz.data.table import Table
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.user_data import UserData
from pacviz.views.panel.lines import matched
from pacviz.views.panel.scene import Scenes


def test_rows_are_matched_at_the_least_total_distance():
    real, fake = np.array([[0.0, 0], [2, 0], [9, 9]]), np.array([[9, 8], [3.5, 0], [1.5, 0]], np.float16)
    rows, partners = matched(real, fake)
    assert (rows.tolist(), partners.tolist()) == (real.tolist(), [[1.5, 0], [3.5, 0], [9, 8]])


def test_the_pictures_of_a_wide_table_allocate_a_few_copies_of_its_rows_and_not_one_for_each_pair(store):
    rows = np.random.default_rng(0).normal(size=(400, 500))
    data = UserData("wide.csv", Table(tuple(f"x{at}" for at in range(500)), rows))
    scenes, latent = Scenes(store.create(make_settings("vae", {}), data).plan, rows), np.ones((400, 2))
    arrays = {"generated": rows[::-1], "reconstructed": rows, "latent_mean": latent, "latent_std": latent}
    scenes.stills(arrays)  # Its imports allocate too.
    tracemalloc.start()
    try:
        scenes.stills(arrays)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * rows.nbytes
