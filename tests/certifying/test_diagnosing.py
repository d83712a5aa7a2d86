"""What a comparison says beyond its intervals: columns, examples, copying, rows needed, and its exports."""

import csv
import hashlib
import html
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import pacviz
from pacviz import certify, cli, compare
from pacviz.data.domain import Everywhere
from pacviz.distances.comparing import columns
from pacviz.distances.comparing.copying import RowPool
from pacviz.distances.kernel.waves import Waves


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def people(rng, count, women=0.5, gaps=0.0):
    table = pd.DataFrame({"age": rng.normal(45, 15, count), "income": rng.lognormal(size=count)})
    table["sex"] = np.where(rng.random(count) < women, "female", "male")
    return table.assign(income=table["income"].mask(rng.random(count) < gaps))


def test_only_the_wrong_columns_are_proved_wrong_and_the_examples_show_how(rng):
    real = people(rng, 1200, gaps=0.02)
    found = compare(
        real, {"men": people(rng, 3000, women=0, gaps=0.02), "gappy": people(rng, 3000, gaps=0.4)}
    )
    for name, wrong in (("men", "sex"), ("gappy", "income")):
        table = found[name].columns()
        assert list(table.index[table["lower"] > 0]) == [table.index[0]] == [wrong]
        assert re.search(rf"{name} is proved wrong in '{wrong}'", " ".join(repr(found).split()))
        assert wrong in found[name].plot_columns().layout.annotations[0].text
    missing, excess = found["men"].examples()
    assert set(missing["sex"]) == {"female"} and set(excess["sex"]) == {"male"}
    assert set(missing["age"]) <= set(real["age"]) and found["gappy"].examples()[1]["income"].isna().all()
    assert "female" not in json.dumps(found.to_dict())  # The JSON is for publishing, and holds no cell.


def test_a_columns_interval_covers_its_closed_form_and_shares_delta_with_all_columns_and_models(
    rng, monkeypatch
):
    given, measure = [], columns.measure
    monkeypatch.setattr(columns, "measure", lambda s, count: given.append((s, count)) or measure(s, count))
    real, a, b = rng.normal(size=(3, 2000, 3))
    found = compare(real, {"a": a + np.array([0, 0.5, 2]), "b": b}, delta=0.06, scaling="none")
    for (samples, count), name, shift in zip(given, ["x1", "x2", "x3"], [0, 0.5, 2], strict=False):
        waves = Waves.fitted(samples.fit, Everywhere(), count)
        omega = waves.directions[0] / waves.bandwidth
        truth = np.sqrt(np.mean(np.exp(-(omega**2)) * np.abs(1 - np.exp(1j * shift * omega)) ** 2))
        lower, upper, _ = found["a"].columns().loc[name]
        assert truth - 0.12 < lower <= truth < upper < truth + 0.12
    alone = certify(real[:, :1], b[:, :1], delta=0.01, scaling="none").columns()
    assert found["b"].columns().loc["x1", "upper"] == pytest.approx(alone.loc["x1", "upper"])


def test_a_columns_interval_says_that_it_is_about_the_complete_rows(rng):
    real, generated = (pd.DataFrame(rows, columns=["a", "b"]) for rows in rng.normal(size=(2, 1000, 2)))
    with pytest.warns(UserWarning, match="Gaps"):
        found = certify(real.assign(b=real["b"].mask(real["a"] > 0.3)), generated)
    diagnosis, printed = found._diagnosis(), found.to_dict()["models"][0]["columns"]
    for text in (diagnosis.worst_columns, diagnosis.columns_caption, *map(json.dumps, printed)):
        assert "rows that have no gap" in text
    assert "no gap" not in json.dumps(certify(real, generated).to_dict())


def test_all_models_share_a_columns_bandwidth(rng):
    found = compare(
        rng.normal(size=(600, 2)), {"few": rng.normal(size=(40, 2)), "many": rng.normal(size=(600, 2))}
    )
    few, many = (
        [column.evidence.measured["kernel_bandwidth"] for column in model.columns]
        for model in found._findings.models
    )
    assert few == many


@pytest.mark.parametrize(
    ("kind", "verdict"), [("pictures", "copier"), ("categories", "copier"), ("numbers", "unclear")]
)
def test_a_memoriser_of_more_rows_than_memory_holds_is_not_cleared(rng, monkeypatch, kind, verdict):
    def draw(count):
        if kind == "pictures":
            return rng.integers(256, size=(count, 20, 20), dtype=np.uint8)
        if kind == "numbers":
            return rng.normal(size=(count, 400))
        words = {name: rng.choice([f"w{at}" for at in range(49)], count) for name in "abcdefgh"}
        return pd.DataFrame(words)

    for module in ("generated", "reference", "vectors"):
        monkeypatch.setattr(f"pacviz.data.comparing.{module}.MOST_VALUES", 60_000)
    training = draw(2500)
    found = certify(draw(150), training.take(rng.integers(2500, size=2000), axis=0), training)
    assert found._model.copying.verdict == verdict and found.copying["share"] <= 1


def test_the_rows_that_would_decide_are_counted_as_the_user_gave_them(rng, monkeypatch):
    real, a, b = rng.normal(size=(1000, 4)), *rng.normal(size=(2, 3000, 4))
    models = {"a": a, "b": b + np.array([0.55, 0, 0, 0])}
    monkeypatch.setattr("pacviz.distances.comparing.findings.growth_to_decide", lambda *given: 2.0)
    monkeypatch.setattr("pacviz.data.comparing.generated.MOST_VALUES", 6000)
    found = compare(real, models, delta=1e-9)
    assert list(found.kernel.rows_to_decide.values()) == [2000]
    assert found.to_dict()["most_real_rows"] == 1500 and "1,500" in repr(found)


def test_a_copier_is_marked_though_its_certificate_is_true_and_poor_models_are_not(rng):
    training, real, honest = rng.normal(size=(1600, 4)), rng.normal(size=(400, 4)), rng.normal(size=(2000, 4))
    copies = rng.choice(training, 2000)
    models = {
        "copier": copies,
        "jitter": copies + rng.normal(0, 0.01, copies.shape),
        "half": np.where(rng.random((2000, 1)) < 0.5, copies, honest),
        "honest": honest,
        "collapsed": honest / 1000,
    }
    found = compare(real, models, fit=training)
    table = found.table()
    assert set(table.index[table["copier"]]) == {"copier", "jitter", "half"}
    assert found["copier"].status == "certified" and found["copier"].copying["chance"] == 0.8
    assert list(table.loc[["copier", "half", "honest"], "copying"]) == pytest.approx([1, 0.9, 0.8], abs=0.04)
    marked = [
        row["model"]
        for row in csv.DictReader(io.StringIO(found.to_csv()))
        if "copier" in row["copying (chance: 80%)"]
    ]
    assert set(marked) == {"copier", "jitter", "half"} and certify(real, copies).copying is None


@pytest.mark.parametrize("levels", [None, 3], ids=["continuous", "full of ties"])
def test_the_share_follows_its_definition_and_chance_explains_an_honest_one(rng, levels):
    def draw(count):
        return rng.integers(levels, size=(count, 4)) * 1.0 if levels else rng.normal(1e6, size=(count, 2))

    scores = []
    for _ in range(300):
        training, fresh, generated = draw(150), draw(50), draw(100)
        found = RowPool(training, fresh).copying(generated)
        scores.append((found.share - found.chance) / found.error)
    assert abs(np.mean(scores)) < 4 / 300**0.5 and 0.6 < stats.tstd(scores) < 1.2
    if not levels:
        assert found.share == pytest.approx(
            np.mean(cdist(generated, training).min(1) < cdist(generated, fresh).min(1))
        )


@pytest.mark.parametrize(
    ("dimension", "shifts", "distance"), [(4, (0.25, 0.55), "kernel"), (1, (0.3, 0.5), "w1")]
)
def test_twice_the_estimated_rows_decide_a_pair_and_a_quarter_of_them_do_not(
    rng, dimension, shifts, distance
):
    def comparison(n):
        models = {
            name: rng.normal(shift, size=(5 * n, dimension)) for name, shift in zip("ab", shifts, strict=True)
        }
        return getattr(
            compare(rng.normal(size=(n, dimension)), models, rng.normal(size=(n, dimension))), distance
        )

    found = comparison(400)
    (rows,) = found.rows_to_decide.values()
    printed = found.to_dict()
    assert printed.get(distance, printed)["rows_to_decide"] == [rows] and "estimated" in repr(found)
    assert (comparison(rows // 4).nearer, comparison(2 * rows).nearer) == ([], [("a", "b")])


def test_no_number_of_rows_is_promised_for_models_with_the_same_samples(rng):
    real, generated = rng.normal(size=(2, 300, 3))
    assert compare(real, {"a": generated, "b": generated}).kernel.rows_to_decide == {("a", "b"): None}


def test_the_json_holds_the_version_the_options_and_a_hash_that_follows_each_input(rng, tmp_path):
    real, generated = people(rng, 100), people(rng, 100)
    real.to_csv(path := tmp_path / "real.csv", index=False)
    edited = generated.assign(sex=generated["sex"].where(generated.index > 0, "other"))
    models = {"a": generated, "same": generated.copy(), "edited": edited, "drawn": lambda k: people(rng, k)}
    printed = compare(path, models, delta=0.1, exclude="income").to_dict()
    assert printed["version"] == pacviz.__version__ and str(tmp_path) not in json.dumps(printed)
    assert (printed["options"]["delta"], printed["options"]["exclude"]) == (0.1, ["income"])
    of_file = {"source": "file", "name": "real.csv", "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    assert printed["inputs"] == {"real": of_file, "fit": None}
    a, same, edited, drawn = (model["input"]["sha256"] for model in printed["models"])
    assert a == same and len({a, edited, drawn}) == 3


def test_the_command_saves_what_python_gives_and_keeps_a_users_file(rng, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = ["=a_1 & <b>.csv", "far.csv"]
    for name, women in zip(["real.csv", *names], (0.5, 0.5, 0), strict=True):
        people(rng, 300, women).rename(columns={"age": "</script><i>"}).to_csv(name, index=False)
    found = compare("real.csv", {name: name for name in names})
    words = ["certify", "--real=real.csv", *(f"--generated={name}" for name in names)]
    expected = {"csv": found.to_csv(), "tex": found.to_latex(), "html": found.to_html()}
    for ending, text in (expected | {"json": json.dumps(found.to_dict())}).items():
        assert cli.run([*words, f"--out=result.{ending}"]) == 0
        assert (tmp_path / f"result.{ending}").read_text("utf-8-sig") == text
    first, _ = csv.DictReader(io.StringIO(expected["csv"]))
    assert first["model"] == f"'{names[0]}" and pacviz.__version__ in first["about this table"]
    assert float(first["kernel at most"]) == pytest.approx(found[names[0]].kernel.upper.total, rel=1e-3)
    body = expected["html"].partition("<body>")[2]
    assert "<i>" not in body and "<b>.csv" not in body
    assert json.loads(html.unescape(re.search("<pre>(.*)</pre>", body, re.S)[1])) == found.to_dict()

    assert found.to_latex(tmp_path / "mine.tex") is None and cli.run([*words, "--out=mine.tex"]) == 2
    assert "--force" in capsys.readouterr().err and (tmp_path / "mine.tex").read_text() == expected["tex"]
