from dataclasses import replace

import numpy as np
import pytest

import pacviz
from pacviz.bounds.lam import lam_grid, resolve_lam
from pacviz.data.reading.limits import MOST_ROWS
from pacviz.data.splits import split_table
from pacviz.data.table import Table
from pacviz.models.catalogue import MODELS, make_settings
from pacviz.models.plan import make_plan
from pacviz.models.recipe import Recipe, make_recipe
from pacviz.runs.home.sources import splits_of
from pacviz.util.errors import InputError
from scripts.make_examples import RUNS
from tests.support import build_model


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("n", 400),
        ("n/0.5", 800),
        ("2*n", 800),
        ("10n", 4000),
        ("n * 3", 1200),
        ("sqrt(n)", 20),
        ("1e-3", 0.001),
    ],
)
def test_lam_is_read_as_people_write_it(text, value):
    assert resolve_lam(text, 400) == pytest.approx(value)


@pytest.mark.parametrize(
    "text", ["0", "-1", "n/0", "", "nan", "inf", "1e999", "2 3", "1,5", "n+1", "__import__"]
)
def test_a_bad_lam_is_refused(text):
    with pytest.raises(InputError, match="λ must be"):
        resolve_lam(text, 400)


@pytest.mark.parametrize("launch", [1e-9, 58.59375, 20_000.0])
def test_the_grid_holds_the_launch_lam_once(launch):
    grid = lam_grid(launch, 200, 2e6)
    assert grid.count(launch) == 1
    assert list(grid) == sorted(set(grid))
    assert {200, 2e6} <= set(grid)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"delta": 0}, "δ"),
        ({"delta": 1}, "δ"),
        ({"delta": "nan"}, "δ"),
        ({"sigma0": 0}, "σ₀"),
        ({"k_critic": -1}, "k_critic"),
        ({"n": 1.5}, "whole number"),
        ({"dataset": "moons"}, "'moons'"),
        ({"critic": "kind"}, "'network' or 'exact'"),
        ({"dataset": "gaussian-manifold"}, "unbounded"),
        ({"dataset": "uniform-manifold", "ambient_dim": 101}, "at most 100"),
        ({"dataset": "ring", "k_generator": 2}, "applies only when dataset is uniform-manifold"),
        ({"width": 513}, "width must be a whole number of at least 2 and at most 512"),
        ({"dataset": "mnist", "depth": 2}, "depth does not apply when dataset is mnist"),
        ({"k_encoder": 2}, "'k_encoder' is not a setting"),
    ],
)
def test_a_bad_setting_gets_one_line_that_names_it(values, named):
    with pytest.raises(InputError, match=named) as raised:
        make_settings("wgan", values)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("steps", [2, 3, 50, 1701])
def test_a_gans_stages_share_the_steps_and_each_ends_on_a_frame(steps):
    gan = build_model("wgan", steps=steps)
    recipe, plan = gan.recipe, make_plan(gan.recipe, gan.splits)
    prior, posterior = (stage.steps for stage in recipe.stages)
    assert prior + posterior == steps == plan.steps
    assert min(prior, posterior) >= 1
    assert list(plan.frame_steps) == sorted({0, prior, *plan.frame_steps})
    assert (recipe.stage_at(prior), recipe.stage_at(prior + 1)) == ("prior", "posterior")


@pytest.mark.parametrize(
    ("name", "values", "wanted"),
    [
        ("vae", {"dataset": "circle"}, {"lam": "n", "k_encoder": 2, "k_decoder": 2}),
        ("vae", {"dataset": "penguins"}, {"lam": "4*n", "k_encoder": 1, "k_decoder": 4}),
        ("vae", {"dataset": "penguins", "lam": "n", "k_decoder": 2}, {"lam": "n", "k_decoder": 2}),
        ("wgan", {"dataset": "penguins"}, {"critic": "exact", "steps": 300}),
        ("wgan", {"dataset": "penguins", "critic": "network"}, {"critic": "network", "steps": 3600}),
        ("wgan", {"dataset": "ring"}, {"critic": "network", "latent": 5, "steps": 1800}),
        ("wgan", {"dataset": "ring", "latent": 2}, {"latent": 2, "steps": 1700}),
        ("ebgan", {"dataset": "ring"}, {"latent": 8, "steps": 1700}),
    ],
)
def test_defaults_suit_the_data_and_yield_to_what_is_set(name, values, wanted):
    assert dict(build_model(name, n=None, steps=None, **values).settings).items() >= wanted.items()


@pytest.mark.parametrize(("rows", "steps"), [(100, 300), (887, 300), (889, 600), (30_000, 600)])
def test_a_files_steps_follow_its_fit_rows_and_no_default_reads_another_row(rows, steps):
    splits = split_table(Table(("x", "y"), np.random.default_rng(0).normal(size=(rows, 2))))
    blank = replace(splits, certificate=0 * splits.certificate, test=0 * splits.test)
    recipes = {name: make_recipe(make_settings(name, {}), splits) for name in MODELS}
    assert recipes["wgan"].steps == steps
    assert recipes == {name: make_recipe(make_settings(name, {}), blank) for name in MODELS}


def test_the_shipped_examples_are_trained_again_by_the_recipes_that_they_have(store):
    for name in RUNS.keys() - {"vae-fashion-mnist", "wgan-fashion-mnist"}:  # These need a download.
        settings = make_settings(name.partition("-")[0], RUNS[name])
        again, shipped = make_recipe(settings, splits_of(settings)), store.open(f"example-{name}").recipe
        assert again.changed(lam=shipped.settings.lam).settings == shipped.settings
        assert (again.layers, again.stages) == (shipped.layers, shipped.stages)


@pytest.mark.parametrize(
    ("name", "bound_id", "values"),
    [
        ("wgan", "gan-3.1-ii", {"n": 11}),
        ("wgan", "gan-3.1-ii", {"dataset": "grid", "k_critic": 4, "delta": 1e-4}),
        ("ebgan", "gan-3.5-ii", {}),
    ],
)
def test_a_gans_default_lam_is_the_best_for_a_kl_of_0(name, bound_id, values):
    model = build_model(name, **values)
    settings, diameter = model.settings, model.space.domain.diameter
    typed = {"n": settings.n, "delta": settings.delta / 2, "diameter": diameter, "empirical": 0, "kl": 0}
    best = pacviz.bound(bound_id, lam="best", **typed).lam
    assert model.recipe.lam * settings.lam_scale == pytest.approx(best, rel=0.005)


def test_a_stored_recipe_is_read_after_a_size_that_it_left_open_gets_a_fixed_default(monkeypatch):
    settings = make_settings("wgan", {"dataset": "ring", "n": 20})
    stored = make_recipe(settings, splits_of(settings)).model_dump(mode="json")
    monkeypatch.setattr(MODELS["wgan"], "defaults_with", classmethod(lambda cls, values: {"width": 32}))
    recipe = Recipe.model_validate(stored)
    assert (recipe.settings.width, recipe.asked.width) == (stored["settings"]["width"], None)
    for name in ("sigma0", "fit_rows"):  # No recipe fills these in for a network.
        with pytest.raises(ValueError, match=name):
            Recipe.model_validate(stored | {"defaulted": [name]})


def test_the_largest_table_has_an_n_within_the_range():
    assert make_settings("vae", {"n": round(0.45 * MOST_ROWS)}).n == 2_250_000
