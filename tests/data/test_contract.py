"""What holds for every named dataset of points. Images have tests/data/test_images.py."""

import numpy as np
import pytest

import pacviz
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.images import IMAGE_SETS
from pacviz.models.catalogue import make_settings
from tests.tiny import shrink_runs

pytestmark = pytest.mark.parametrize("name", [name for name in DATASETS if name not in IMAGE_SETS])


def test_the_splits_lie_in_the_domain_repeat_and_keep_their_fit_rows_at_any_n(name, store):
    first, again, larger = (
        store.check(make_settings("vae", {"dataset": name, "n": n}), None)[1] for n in (50, 50, 120)
    )
    assert (len(first.certificate), len(larger.certificate)) == (50, 120)
    assert first.space == larger.space
    assert np.array_equal(first.fit, larger.fit)
    for part in ("fit", "certificate", "test"):
        assert first.space.domain.contains(getattr(first, part)).all()
        assert np.array_equal(getattr(first, part), getattr(again, part))
    # A table may hold a row twice, but a stream that two splits shared would repeat them all.
    assert (first.certificate[:, None] == first.fit).all(axis=2).any(axis=1).mean() < 0.1


def test_a_run_on_it_is_certified(name, monkeypatch):
    shrink_runs(monkeypatch)
    run = pacviz.train("vae", dataset=name)
    assert "certified" in {bound["status"] for bound in run.summary()["bounds"].values()}
