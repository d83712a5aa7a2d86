"""What a feature function is given, which functions are refused, and the guards on a table with features."""

import numpy as np
import pandas as pd
import pytest
import torch

from pacviz import InputError, certify


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flat(batch):
    return batch.reshape(len(batch), -1) * 1.0


def numbers(batch):
    return batch[["a", "b"]].fillna(0).to_numpy()


def table(rng, count):
    return pd.DataFrame(rng.normal(size=(count, 2)), columns=["a", "b"])


@pytest.mark.parametrize(
    ("dtype", "shift"), [(torch.int64, 0.9), (torch.uint8, 256), (torch.bool, 0.9), (torch.bfloat16, 1e-3)]
)
def test_generated_values_reach_the_function_unrounded(rng, dtype, shift):
    real, generated = torch.tensor(rng.integers(2, size=(2, 200, 3)))
    seen = set()

    def remembering(batch):
        seen.update(batch.double().numpy().round(4).ravel())
        return batch.double()

    certify(real.to(dtype), generated + shift, features=remembering)
    assert sorted(seen) == pytest.approx(sorted([0, 1, shift, 1 + shift]))


def test_grey_pictures_are_proved_far_from_binarised_ones(rng):
    real, other = rng.integers(2, size=(2, 400, 6, 6), dtype=np.uint8)
    by_pixels, by_features = (certify(real, 0.45 + 0.1 * other, features=f).kernel for f in (None, flat))
    assert by_features.lower.total == pytest.approx(by_pixels.lower.total, abs=0.01)
    assert by_features.lower.total > 0.2


def test_a_function_that_depends_on_its_batch_or_on_the_type_is_refused(rng):
    pictures, rows = (
        rng.integers(256, size=(2, 100, 16, 16), dtype=np.uint8),
        rng.normal(100, size=(2, 99, 4)),
    )
    for real, generated, features in (
        (pictures[0], pictures[1] // 2, lambda b: flat(b) / b.max()),
        (pictures[0], lambda n: rng.integers(128, size=(n, 16, 16)), lambda b: flat(b) / b.max()),
        (pictures[0], pictures[1] / 256, lambda b: flat(b) / (255 if b.dtype == np.uint8 else 1)),
        (rows[0], rows[1] + 1, lambda b: b / b.max()),
    ):
        with pytest.raises(InputError, match="not a fixed function"):
            certify(real, generated, features=features)
    assert certify(*rows, features=lambda b: b + rng.normal(0, 1e-3, b.shape)).status == "certified"


@pytest.mark.parametrize("label", ["id", "patient", "date"])
def test_an_identifier_or_a_date_hides_no_copy(rng, label):
    def labelled(rows):
        keys = rng.choice(40_000, len(rows), replace=False)
        cells = {"id": keys, "patient": [f"p{key}" for key in keys], "date": pd.to_datetime(keys, unit="D")}
        return rows.reset_index(drop=True).assign(**{label: cells[label]})

    real, honest = table(rng, 300), table(rng, 300)
    for ours, theirs, status in (
        (real, honest, "certified"),
        (real, real.sample(300, replace=True, random_state=0), "invalid"),
        (pd.concat([real[:60]] * 5).sample(frac=1, random_state=0), honest, "invalid"),
    ):
        assert certify(labelled(ours), labelled(theirs), features=numbers).status == status


def test_copied_text_is_found_under_new_identifiers(rng):
    texts = [f"{'x' * rng.integers(9)} {rng.random()}" for _ in range(200)]
    real = pd.DataFrame({"id": range(200), "text": texts})
    generated = pd.DataFrame({"id": range(200, 400), "text": rng.choice(texts, 200)})
    assert certify(real, generated, features=lambda b: b["text"].str.len()).status == "invalid"


def test_a_shuffled_series_is_found_by_its_dates(rng, tmp_path):
    walk = table(rng, 400).cumsum().assign(date=pd.date_range("2000-01-01", periods=400))
    walk = walk.sample(frac=1, random_state=0)
    walk.to_csv(tmp_path / "walk.csv", index=False)
    for real in (walk, walk.set_index("date"), tmp_path / "walk.csv"):
        found = certify(real, table(rng, 400).assign(date=walk["date"].iloc[0]), features=numbers)
        assert "'date'" in found.upper.estimate_because


def test_a_missing_value_code_is_refused_until_it_is_declared(rng):
    real, generated = (table(rng, 300).mask(rng.random((300, 2)) < 0.1) for _ in range(2))
    coded = real.fillna(-9999), generated.fillna(-9999)
    with pytest.raises(InputError, match="-9999"):
        certify(*coded, features=numbers)
    with pytest.raises(InputError, match="-9999"):
        certify(*(rows.to_numpy() for rows in coded), features=flat)
    declared = certify(*coded, features=numbers, missing=-9999)
    assert declared.upper.total == certify(real, generated, features=numbers).upper.total
    assert certify(*coded, features=numbers, missing="none").upper.total > 100


def test_a_declared_word_is_a_gap_in_a_file_and_in_memory(rng, tmp_path):
    real, generated = (table(rng, 100).assign(ward=rng.choice(["east", "lost"], 100)) for _ in range(2))
    real.to_csv(tmp_path / "real.csv", index=False)
    found = certify(tmp_path / "real.csv", generated, features=lambda b: b["ward"].isna(), missing="lost")
    assert found.lower.total == 0 and found.kernel.lower.total == 0


def test_the_report_shows_no_identifier_date_or_free_text(rng):
    def patients(count):
        keys = rng.choice(10**6, count, replace=False)
        return table(rng, count).assign(
            id=keys + 987 * 10**6,
            note=[f"SECRET {key}" for key in keys],
            ward=rng.choice(["east", "west"], count),
        )

    found = certify(patients(200), patients(200), features=numbers)
    body = found.to_html().partition("<body>")[2]
    assert "SECRET" not in body and ">id<" not in body and ">ward<" in body


def test_coarse_features_hide_no_memoriser(rng):
    training, real, honest = rng.normal(size=(3, 400, 3))
    copies = rng.choice(training, 400) + rng.normal(0, 1e-3, (400, 3))
    assert certify(real, copies, training, features=np.sign).copying["copier"]
    assert not certify(real, honest, training, features=np.sign).copying["copier"]
