"""`--fit-rows`: how many rows a VAE or a learned prior trains on."""

import numpy as np
import pytest

from pacviz.explore.start import make_explorer
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.sources import splits_of
from pacviz.runs.sharing.repeat import repeat_command
from pacviz.runs.sharing.verify import verify
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.util.errors import InputError
from tests.explore.test_explorer import start_of

pytestmark = pytest.mark.usefixtures("coarse_measuring")


@pytest.mark.parametrize("dataset", ["ring", "penguins", "mnist-5k"])
def test_it_changes_the_fit_split_alone(dataset):
    whole, fewer = (
        splits_of(make_settings("vae", {"dataset": dataset, "n": 50, "fit_rows": k})) for k in (None, 7)
    )
    assert len(fewer.fit) == 7 and fewer.space == whole.space
    assert np.array_equal(fewer.certificate, whole.certificate) and np.array_equal(fewer.test, whole.test)


def test_a_distribution_gives_more_rows_and_a_table_cannot():
    assert (
        len(splits_of(make_settings("wgan", {"dataset": "ring", "n": 5, "fit_rows": 40_000})).fit) == 40_000
    )
    most = len(splits_of(make_settings("wgan", {"dataset": "penguins"})).fit)
    with pytest.raises(InputError, match=f"at most {most}"):
        splits_of(make_settings("wgan", {"dataset": "penguins", "fit_rows": most + 1}))


@pytest.mark.parametrize(("model", "dataset"), [("vae", "penguins"), ("wgan", "ring"), ("ebgan", "penguins")])
def test_a_run_on_the_fewest_fit_rows_is_stored_verified_and_repeated_with_them(
    store, small_run, model, dataset
):
    run = small_run(model, dataset=dataset, n=40, steps=3, fit_rows=4)
    assert run.recipe.fit_rows == len(store.splits(run).fit) == 4
    assert verify(store, run).differences == []
    assert "--fit-rows 4" in repeat_command(run)


def test_a_sweep_gives_each_run_its_own_fit_rows(store):
    sweep = Sweep.create(store, make_design("wgan", {"dataset": "ring", "n": "20", "fit_rows": "10, 30"}))
    assert [recipe.fit_rows for recipe in sweep.recipes] == [10, 30]
    assert len({recipe.prior_key() for recipe in sweep.recipes}) == 2


def test_the_yardstick_of_real_rows_does_not_suffer_from_few_fit_rows(small_run):
    measured = small_run("wgan", n=300, steps=2, fit_rows=4).frames()[-1].measured
    assert measured["real_transport"] < 0.6  # Four rows would leave most of the ring's clusters out.


@pytest.mark.parametrize("model", ["vae", "wgan"])
def test_the_fewest_fit_rows_can_be_explored(model):
    start = start_of(model, dataset="penguins", fit_rows=4)
    assert np.isfinite(make_explorer(start).measure().arrays["generated"]).all()
