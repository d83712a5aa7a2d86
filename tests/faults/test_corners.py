"""Each end of each setting's range ends in finite bounds, or in one line that a user can act on."""

import json
import math
import re
from itertools import product
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

from pacviz import cli
from pacviz.bounds import certificate
from pacviz.bounds.lam import LARGEST_LAM
from pacviz.data.named.images import IMAGE_SETS
from pacviz.models.catalogue import MODELS, Settings
from pacviz.runs import report
from pacviz.runs.sharing.unzip import _MOST_WEIGHT_BYTES
from pacviz.util.fields import ARCHITECTURE
from tests.data.idx import put_images
from tests.faults.processes import TINY, tiny

# A warning would print a line of our source.
pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.usefixtures("coarse_measuring", "few_test_rows"),
]
LAMS = [5e-324, 1e-300, 1e-30, LARGEST_LAM, 1e300]


def ends(kind, name):
    """From the field's own limits, so that a new setting is covered."""
    field = kind.model_fields[name]
    if get_origin(field.annotation) is Literal:
        return [value for value in get_args(field.annotation) if value != field.default]
    limits = {
        key: getattr(m, key) for m in field.metadata for key in ("ge", "gt", "le", "lt") if hasattr(m, key)
    }
    inwards = {"gt": math.inf, "lt": -math.inf}
    values = [math.nextafter(end, inwards[key]) if key in inwards else end for key, end in limits.items()]
    if limits.get("gt") == 0:  # Its square is zero in double, and then in single precision.
        values += [1e-200, 1e-30]
    return {"lam": LAMS, "steps": values[:1], "sigma0": [*values, 10]}.get(name, values)


def needs(kind, name):
    """The other setting, if any, that gives this one a meaning."""
    return {other: values[-1] for other, values in kind.hint(name, "when").items()}


def corners(kind):
    return [
        {name: value} | needs(kind, name)
        for name in kind.model_fields
        for value in ends(kind, name)
        if needs(kind, name).get("dataset") not in IMAGE_SETS
    ]


def fault_in(store, capsys, model, values):
    """None, or what is wrong with the way that it ended."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (TINY | values).items()]
    code = cli.run(["train", model, *flags, "--json"])
    out, err = capsys.readouterr()
    if code:
        line = json.loads(out)["error"] if code == 1 else err.removesuffix("\n")
        is_clear = "\n" not in line and not re.search(r"(Error|Exception|Warning)\b", line)
        return None if is_clear and (code == 2 or "Try" in line) else line
    run = store.open(json.loads(out)["run"])
    evidence, lams = report.evidence(run, run.frames()[-1]), np.array(run.plan.lam_grid)
    for theorem in report.applicable(run)[0]:  # All along the slider.
        assert np.isfinite(certificate.curve(theorem, evidence, lams, run.settings.delta).total).all(), values
    assert cli.run(["show", run.id]) == 0
    assert not re.search(r"\b(nan|inf)\b", capsys.readouterr().out), values
    return None


def faults_in(store, capsys, model, cases):
    faults = {}
    for values in cases:
        try:
            faults[str(values)] = fault_in(store, capsys, model, values)
        except (ArithmeticError, ValueError, RuntimeWarning) as error:
            faults[str(values)] = repr(error)
    return "\n".join(f"{values}: {fault}" for values, fault in faults.items() if fault)


@pytest.mark.parametrize("model", MODELS)
def test_each_corner_alone(store, capsys, model):
    assert len(cases := corners(MODELS[model])) > 12
    assert faults_in(store, capsys, model, cases) == ""


@pytest.mark.parametrize(
    ("model", "values"),
    [
        ("vae", {"variance": "learned"}),
        ("wgan", {"prior": "random"}),
        ("wgan", {"dataset": "uniform-manifold"}),
        ("ebgan", {}),
    ],
)
def test_the_corners_of_the_architecture_together_all_certify(store, capsys, model, values):
    sizes = product(*(ends(MODELS[model], name) for name in ARCHITECTURE))
    cases = [values | dict(zip(ARCHITECTURE, each, strict=True)) for each in sizes]
    assert faults_in(store, capsys, model, cases) == ""
    runs = store.readable_runs()[0]
    assert [run.progress().state for run in runs] == ["finished"] * 8
    assert max(run.weights_path.stat().st_size for run in runs) < _MOST_WEIGHT_BYTES


@pytest.mark.parametrize("model", MODELS)
def test_the_most_steps_make_a_plan_that_an_archive_can_hold(store, model):
    (most,) = (limit.le for limit in MODELS[model].model_fields["steps"].metadata if hasattr(limit, "le"))
    plan = store.create(tiny(model, steps=most)).plan
    assert (plan.steps, len(plan.frame_steps) < 1000) == (most, True)


@pytest.mark.slow
@pytest.mark.parametrize("model", [name for name, kind in MODELS.items() if "images" in kind.trainers])
def test_each_corner_on_images(store, capsys, model):
    put_images(store.home)
    cases = [values | {"dataset": "mnist"} for values in corners(MODELS[model])]
    assert faults_in(store, capsys, model, cases) == ""


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_all_corners_together(store, capsys, model):
    """Of λ and the model's own settings, with the fewest rows and the smallest δ."""
    kind = MODELS[model]
    choices, fixed = {"lam": ["n", *LAMS[1:-1]]}, {"n": 2, "steps": 4, "delta": ends(kind, "delta")[0]}
    for name, field in kind.model_fields.items():
        if (
            name not in (*Settings.model_fields, *ARCHITECTURE)
            and needs(kind, name).get("dataset") not in IMAGE_SETS
        ):
            choices[name] = ends(kind, name) + [field.default] * (get_origin(field.annotation) is Literal)
            fixed |= needs(kind, name)
    choices = {name: values for name, values in choices.items() if name not in fixed}
    cases = [fixed | dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    assert faults_in(store, capsys, model, cases) == ""
