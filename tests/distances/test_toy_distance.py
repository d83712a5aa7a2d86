"""A new distance needs one file and one registration. This file defines a toy, and follows it around."""

import json
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

import pacviz
from pacviz import cli
from pacviz.bounds import premises
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.theorem import FromEvidence, Quantity, Theorem
from pacviz.distances import rows
from pacviz.distances.catalogue import DISTANCES, register_distance
from pacviz.distances.distance import Distance, Tolerance
from pacviz.runs import report
from pacviz.runs.comparing import measured_runs
from pacviz.runs.sharing.verify import verify
from pacviz.views.comparison import ComparisonReport

pytestmark = pytest.mark.usefixtures("coarse_measuring")

# The toy distance is the gap between the shares of real and of generated points whose first coordinate is
# positive. Hoeffding's inequality bounds it on both sides.


def measure_toy(samples):
    real, fake = (
        rows.each(lambda points: points[:, 0] > 0, sample, samples.domain).mean()
        for sample in (samples.real, samples.fakes)
    )
    return {"toy_gap": float(abs(real - fake))}


def toy_bound(side, sign):
    def formula(*, n, delta, empirical):
        return {"empirical": empirical, "confidence": sign * np.sqrt(np.log(2 / delta) / n)}

    return Theorem(
        f"toy-{side}",
        f"Toy, {side}",
        "The gap between two shares.",
        Quantity("the toy distance", "T", "toy", ceiling=lambda known: 1.0),
        formula,
        {"empirical": "T", "confidence": r"\sqrt{\ln(2/\delta)/n}"},
        (premises.UNSEEN, premises.IID),
        FromEvidence({"empirical": "toy_gap"}, "test_toy_gap", optional=frozenset({"test_toy_gap"})),
        side=side,
    )


TOY = Distance(
    name="toy",
    title="toy distance",
    symbol="Toy",
    in_a_sentence="the toy distance",
    unit="shares of the rows",
    lower=toy_bound("lower", -1),
    upper=toy_bound("upper", 1),
    measure=measure_toy,
    measurements={"toy_gap": Tolerance(relative=0, absolute=1e-4)},
)


@pytest.fixture
def toy():
    with patch.dict(DISTANCES), patch.dict(THEOREMS):
        register_distance(TOY)
        yield


def samples():
    real, near, far = np.random.default_rng(0).normal(size=(3, 400, 2))
    return real, {"near": near, "far": far + 3}


def axis_titles(figure):
    return [axis.title.text for axis in figure.select_xaxes()]


def test_a_comparison_has_it_under_its_name_and_keeps_its_own_meaning(request):
    before = pacviz.compare(*samples())
    assert not hasattr(before, "toy")
    request.getfixturevalue("toy")
    found = pacviz.compare(*samples())
    assert (found["far"].lower, found["far"].upper) == (before["far"].lower, before["far"].upper)

    far = found["far"].toy
    assert (far.lower.id, far.upper.id, far.status) == ("toy-lower", "toy-upper", "certified")
    assert 0 < far.lower.total < 0.5 < far.upper.total < far.upper.ceiling == TOY.ceiling({})
    assert found.toy.nearer == [("near", "far")] and found.toy["far"].upper == far.upper
    assert found.table().loc["far", "toy_upper"] == far.upper.total
    assert "Toy at most" in repr(found) and "By the toy distance, near" in repr(found)
    assert [title.split()[0] for title in axis_titles(found.plot())[:3]] == ["W₁", "Kernel", "Toy"]
    assert far.upper.total in [
        bar.x[1] for bar in found.plot().select_traces({"xaxis": "x3", "mode": "lines"})
    ]


def test_it_gets_the_rows_unclipped_and_none_of_the_assumptions_of_clipping(toy):
    given, (real, models) = [], samples()
    register_distance(replace(TOY, measure=lambda samples: given.append(samples) or measure_toy(samples)))
    found = pacviz.certify(real, models["near"] + 100, scaling="none", domain="-5:5")
    assert given[0].fakes.max() > 90 and given[0].domain.diameter is None
    assert premises.NO_FARTHER_ROWS in set(found.upper.assumptions) - set(found.toy.upper.assumptions)


def test_the_command_prints_it_as_json(toy, tmp_path, capsys):
    real, models = samples()
    for name, values in (models | {"real": real}).items():
        np.savetxt(tmp_path / f"{name}.csv", values, delimiter=",", header="a,b", comments="")
    files = [f"--generated={tmp_path / name}.csv" for name in models]
    cli.run(["certify", f"--real={tmp_path / 'real.csv'}", *files, "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert printed["toy"] == {"nearer": [["near.csv", "far.csv"]], "undecided": [], "rows_to_decide": []}
    for model in printed["models"]:
        assert list(model["bounds"])[-2:] == ["toy-lower", "toy-upper"]
        assert model["toy"]["interval"]["upper"] == model["bounds"]["toy-upper"]["total"]
        assert model["interval"]["upper"] == model["bounds"]["w1-upper"]["total"]


@pytest.mark.parametrize("dataset", ["ring", "gaussian-manifold"])
def test_a_new_run_measures_reports_and_draws_it(toy, small_run, dataset):
    run = pacviz.open_run(small_run(dataset=dataset, n=100).id)
    summary = run.summary()
    interval = summary["toy"]["interval"]
    assert interval["status"] == "certified" and interval["sentence"] in " ".join(str(run).split())
    assert interval["lower"] <= run.bound("toy-upper").terms["empirical"] < interval["upper"]
    assert {"toy-lower", "toy-upper"} <= summary["bounds"].keys()
    assert (summary["interval"] is None) == (dataset == "gaussian-manifold")  # W₁ needs a bounded domain.
    (drawn,) = run.plot("toy-upper", kind="ladder").select_traces({"name": "interval"})
    assert drawn.x == (interval["lower"], interval["upper"])


def test_verify_recomputes_it_within_its_own_tolerance(toy, small_run, store):
    run = small_run(n=100)
    (run.path / "digests.json").unlink()  # Otherwise the edit would show without any recomputing.
    *earlier, last = (run.path / "frames.jsonl").read_text().splitlines()

    def differences(shift):
        frame = json.loads(last)
        frame["measured"]["toy_gap"] += shift
        (run.path / "frames.jsonl").write_text("\n".join([*earlier, json.dumps(frame), ""]))
        return verify(store, store.open(run.id)).differences

    assert differences(1e-5) == []
    (line,) = differences(1e-3)
    assert line.startswith("toy_gap")


def test_a_run_from_before_it_lists_its_bounds_as_not_applicable_and_still_verifies(
    request, small_run, store
):
    old = small_run(n=100)
    request.getfixturevalue("toy")
    summary, new = report.summary(old), small_run(n=100)
    assert {"toy-lower", "toy-upper"} <= summary["not_applicable"].keys()
    assert summary["toy"] == {"interval": None} and summary["interval"] == report.summary(new)["interval"]
    assert verify(store, old).verified
    for runs, names in (
        ({"new": new}, ["w1", "kernel", "toy"]),
        ({"new": new, "old": old}, ["w1", "kernel"]),
    ):
        parts = ComparisonReport(measured_runs(runs, among=2)).by_distance
        assert [part.distance.name for part in parts] == names
