"""Outside `models/`, code asks a model's family for what it needs, and never which family that is."""

import ast
import re

import pytest

from pacviz.bounds.catalogue import THEOREMS
from pacviz.explore.pool import ExplorerPool
from pacviz.explore.start import Start, make_explorer
from pacviz.models.catalogue import FAMILIES, MODELS, VaeSettings, make_settings
from pacviz.models.explorer import Explorer
from pacviz.models.family import Family, SliderGuide
from pacviz.models.recipe import Recipe
from pacviz.runs import report
from pacviz.runs.home.room import most_bytes
from pacviz.runs.training.execute import execute
from pacviz.ui.lab.lab import Lab, Page
from pacviz.util.locations import APP_ROOT

PACKAGE = APP_ROOT / "pacviz"
# A model's name, the start of a theorem's id, or a measurement that only one family takes.
TELLING = {*MODELS, *FAMILIES, "VAE", "GAN", "vae-", "gan-", "-ii", "kl_sum"}
ASKING_CALLS = {"isinstance", "issubclass", "startswith", "endswith"}


def tells_the_family(node):
    if isinstance(node, ast.Constant):
        return node.value in TELLING
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    return bool(re.match(r"(Image|Dense)?(Vae|Gan|Wgan|Ebgan)|(VAE|GAN)(_PAPER)?$", name))


def questions(source):
    """The comparisons, type checks and cases in this source that name a family."""
    for node in ast.walk(ast.parse(source)):
        called = getattr(node, "func", None)
        is_check = (getattr(called, "id", None) or getattr(called, "attr", None)) in ASKING_CALLS
        if (is_check or isinstance(node, ast.Compare | ast.pattern)) and any(
            map(tells_the_family, ast.walk(node))
        ):
            yield ast.unparse(node)


@pytest.mark.parametrize(
    "source",
    [
        "run.settings.family.name == 'gan'",
        "settings.family is VAE",
        "model in ('wgan', 'ebgan')",
        "isinstance(settings, GanSettings)",
        "theorem.id.startswith('gan-')",
        "'kl_sum' in measured",
    ],
)
def test_the_search_finds_each_way_of_asking(source):
    assert list(questions(source))


def test_nothing_outside_models_asks_which_family_a_model_is_of():
    # A migration spells out what an old format meant for each model of its day.
    outside = (path for path in PACKAGE.rglob("*.py") if PACKAGE / "models" not in path.parents)
    found = {
        f"{path.relative_to(PACKAGE)}: {question}"
        for path in outside
        if path.name != "migration.py"
        for question in questions(path.read_text(encoding="utf-8"))
    }
    assert not found


@pytest.mark.parametrize("theorem", THEOREMS.values(), ids=THEOREMS)
def test_a_theorem_with_a_kl_declares_its_kind(theorem):
    assert ("kl" in theorem.inputs) == (theorem.kl_kind is not None)


class ToyExplorer(Explorer):
    def _plan_steps_after_run(self):
        self.trainer.follow()

    def _plan_steps_after_move(self, before):
        self.trainer.follow(*self.wanted.stages)


class ToyFamily(Family):
    name, label, example_dataset = "toy", "Toy", "circle"
    slider_guides = {"lam": SliderGuide("toy's λ", "Watch the toy.")}  # noqa: RUF012
    explorer = f"{__name__}:ToyExplorer"
    blind_weights = ("decoder.",)

    def lam_stops(self, n):
        return {"7": 7, "n": n}

    def advice(self, recipe, dimension, evidence, delta):
        return [f"Play in {dimension} dimensions."]

    def checkpoint_size(self, recipe, dimension):
        return 10**9


class ToySettings(VaeSettings):
    model, label, family = "toy", "Toy", ToyFamily()


def test_a_new_family_decides_its_lab_its_exploring_its_advice_and_its_room(store, monkeypatch):
    monkeypatch.setitem(MODELS, "toy", ToySettings)
    settings = make_settings("toy", {"dataset": "penguins", "n": 40, "steps": 2, "width": 8})
    run = store.create(settings)
    run.set_state(execute(run, store.splits(run)))

    assert report.summary(run)["advice"] == [f"Play in {run.plan.space.dimension} dimensions."]
    assert most_bytes(run.recipe, 2) > 10**9

    lab = Lab(store, Page(ToySettings.family), {"run": run.id}, ExplorerPool(store.home, 0), lambda: None)
    slider = next(control for control in lab.state()["controls"] if control["name"] == "lam")
    assert (slider["stops"], slider["nickname"]) == (["7", "n"], "toy's λ")

    start = Start.from_seed(settings, store.splits(run)).with_weights_of(run)
    assert {name.partition(".")[0] for name in start.weights} == {"decoder"}
    assert isinstance(make_explorer(start), ToyExplorer)


def test_a_stored_recipe_may_have_the_key_methods(store):
    recipe = store.create(make_settings("vae", {"dataset": "penguins"})).recipe
    assert Recipe.model_validate(recipe.model_dump() | {"methods": {"drawing": 1}}) == recipe
