"""Rows on which a careless interval is false: stray rows, rare values, categories, dependence and codes."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats
from sklearn.mixture import GaussianMixture

import pacviz
from pacviz import InputError, certify, cli, compare
from pacviz.data.comparing import generated as generated_rows
from pacviz.data.comparing import samples
from pacviz.data.named.images import IMAGE_SETS, SYSTEM_FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rain(rng, count):
    return rng.exponential(size=count) * (rng.random(count) > 0.6)


def series(rng, count, memory=0.99):
    noise = rng.normal(size=count + 1000) * np.sqrt(1 - memory**2)
    return signal.lfilter([1], [1, -memory], noise)[1000:]


def bootstrap(rng, count):
    return rng.choice(rng.normal(size=(200, 5)), count)


def chain(rng, count):
    """Metropolis on the standard normal law, with steps of 0.1."""
    states = [rng.normal()]
    for step, luck in zip(rng.normal(0, 0.1, count), np.log(rng.random(count)), strict=True):
        now = states[-1]
        states.append(now + step if luck < (now**2 - (now + step) ** 2) / 2 else now)
    return np.array(states)


def test_a_normal_model_of_rain_pays_for_its_negative_rain(rng):
    found = certify(rain(rng, 8000), rng.normal(0.4, 0.8, 30_000))
    spread = found.to_dict()["scaling"]["spread"][0]
    truth = stats.wasserstein_distance(rain(rng, 10**6), rng.normal(0.4, 0.8, 10**6)) / spread
    assert 0.8 * truth < found.lower.total < truth < found.upper.total < 1.2 * truth


def test_a_model_with_a_few_huge_rows_is_not_nearer_and_widens_no_other_interval(rng):
    real, broken, shifted = rng.normal(size=(3, 4000))
    broken[rng.random(4000) < 0.01] *= 1000
    found = compare(real, {"broken": broken, "shifted": shifted + 0.5})
    assert ("broken", "shifted") not in found.nearer and found["broken"].upper.total > 7.9
    assert found["shifted"].upper.total == pytest.approx(
        certify(real, shifted + 0.5, delta=0.025).upper.total
    )


def test_a_flag_that_no_fit_row_sets_is_measured(rng):
    def table(count, share):
        return pd.DataFrame({"size": rng.normal(size=count), "flag": (rng.random(count) < share) * 1})

    found = certify(table(2000, 0.004), table(4000, 1), fit=table(500, 0))
    assert 0.7 < found.lower.total < 0.996 < found.upper.total


def people(rng, count, women=0.5, older=0):
    sex = np.where(rng.random(count) < women, "female", "male")
    return pd.DataFrame({"age": rng.normal(45 + older, 15, count), "sex": sex})


def test_a_model_that_generates_no_women_is_far(rng):
    found = compare(
        people(rng, 6000), {"men": people(rng, 6000, women=0), "older": people(rng, 6000, older=5)}
    )
    assert found.nearer == [("older", "men")]
    assert found["men"].lower.total < np.sqrt(2) / 2 < found["men"].upper.total


def test_the_verdict_names_what_it_does_not_measure(rng):
    real = people(rng, 400).assign(name=[f"person {at}" for at in range(400)])
    found = compare(real, {"ages": people(rng, 600)[["age"]], "older": people(rng, 600, older=60)})
    verdict = "ages is proved nearer to the data than older, leaving out the columns 'name' and 'sex'."
    assert verdict in " ".join(repr(found).split())
    assert found.to_dict()["unmeasured"] == ["name", "sex"]
    assert "but not 'name' and 'sex'" in found.to_dict()["models"][0]["interval"]["sentence"]


def test_a_table_of_categories_alone_is_measured(rng):
    def table(count, shares):
        return pd.DataFrame({"size": rng.choice(["S", "M", "L"], count, p=shares), "tone": "warm"})

    found = certify(table(2000, [0.6, 0.3, 0.1]), table(4000, [0.1, 0.3, 0.6]))
    assert 0.5 < found.lower.total < np.sqrt(2) * 0.5 < found.upper.total < 0.95


def test_a_mostly_empty_column_is_measured_only_where_a_model_has_gaps(rng):
    def table(count, filled):
        return pd.DataFrame(
            {
                "a": rng.normal(size=count),
                "b": np.where(rng.random(count) < filled, rng.normal(size=count), np.nan),
            }
        )

    real = table(600, 0.2)
    assert certify(real, table(900, 1)).to_dict()["unmeasured"] == ["b"]
    found = certify(real, table(900, 0.95))
    assert found.to_dict()["columns"] == ["a", "b"] and found.lower.total > 0.4


@pytest.mark.parametrize(
    ("real", "generated", "cause"),
    [
        (bootstrap, lambda rng, count: rng.normal(size=(count, 5)), "real rows look dependent: 9"),
        (series, lambda rng, count: rng.normal(size=count), "real rows look dependent: neighbouring"),
        (lambda rng, count: rng.normal(size=count), chain, "generated rows look dependent: neighbouring"),
    ],
    ids=["bootstrap", "series", "chain"],
)
def test_dependent_rows_give_an_estimate_unless_they_are_declared_independent(rng, real, generated, cause):
    real, generated = real(rng, 2000), generated(rng, 4000)
    found = compare(real, {"model": generated, "far": rng.normal(9, size=generated.shape)})
    assert (found["model"].status, found.nearer) == ("estimate", [])
    assert cause in found["model"].upper.estimate_because and "independent=True" in repr(found)
    declared = certify(real, generated, independent=True)
    assert declared.status == "certified"
    assert any("declared to be independent, although" in one.text for one in declared.assumptions)


def test_a_shuffled_series_shows_in_the_order_of_its_dates(rng):
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1000), "level": series(rng, 1000)})
    generated = pd.DataFrame({"level": rng.normal(size=1000)})
    assert (
        "in the order of 'day'"
        in certify(days.sample(frac=1, random_state=0), generated).upper.estimate_because
    )
    assert certify(days.assign(level=rng.normal(size=1000)), generated).status == "certified"


def test_rows_that_are_only_sorted_stay_certified(rng):
    real = rng.normal(size=(4000, 2)) @ [[1, 0.8], [0, 0.6]] + 6 * rng.integers(3, size=(4000, 1))
    mixture = GaussianMixture(3, random_state=np.random.RandomState(0)).fit(real[:1000])
    found = certify(real[1000:][np.argsort(real[1000:, 0])], mixture.sample(6000)[0])
    assert (found.status, found.lower.total) == ("certified", 0)


def test_a_code_is_refused_until_it_is_settled_and_then_the_true_model_is_nearer(rng):
    ages = np.where(rng.random(4000) < 0.03, -999, rng.normal(50, 12, 4000).round())
    models = {"fifty": np.where(rng.random(6000) < 0.03, -999, 50), "true": rng.normal(50, 12, 6000).round()}
    with pytest.raises(InputError, match=r"-999 in 'x1' .*missing='-999'.*missing='none'"):
        compare(ages, models)
    assert compare(ages, models, missing=-999).nearer == [("true", "fifty")]
    as_number = certify(ages, models["fifty"], missing="none")
    assert as_number.status == "certified"
    assert any("declared to be a number" in one.text for one in as_number.assumptions)
    with pytest.raises(InputError, match="The fit rows: -999"):
        certify(models["true"], models["fifty"], fit=ages)


def test_the_command_exits_0_for_an_estimate_and_takes_the_declaration(rng, tmp_path, capsys):
    np.save(real := tmp_path / "real.npy", series(rng, 500))
    np.save(generated := tmp_path / "generated.npy", rng.normal(size=500))
    for flags, status in (([], "estimate"), (["--independent"], "certified")):
        assert cli.run(["certify", f"--real={real}", f"--generated={generated}", "--json", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["models"][0]["interval"]["status"] == status


@pytest.mark.parametrize("white", [1, 255])
def test_an_image_run_is_guarded_against_its_training_images(white):
    run = pacviz.train("vae", dataset="mnist-5k", n=40, steps=2, width=8)
    fit, _, test = IMAGE_SETS["mnist-5k"].load().parts
    seen, unseen = (certify(part[:40] / 255 * white, run, scaling="none") for part in (fit, test))
    assert "was trained on" in seen.upper.invalid_because and unseen.status == "certified"


@pytest.mark.skipif(not (SYSTEM_FOLDER / "fashion-mnist").exists(), reason="needs dataset-fashion-mnist")
def test_the_fashion_example_saw_the_official_test_images():
    content = gzip.decompress((SYSTEM_FOLDER / "fashion-mnist" / "t10k-images-idx3-ubyte.gz").read_bytes())
    images = np.frombuffer(content, np.uint8, offset=16).reshape(-1, 784)[:60] / 255
    assert certify(images, pacviz.open_run("example-wgan-fashion-mnist")).status == "invalid"


def test_a_run_whose_training_rows_are_gone_gives_an_estimate(rng, home):
    run = pacviz.train("vae", data=rng.normal(size=(100, 2)), steps=2, width=8)
    for table in home.glob("data/*.npz"):
        table.unlink()
    assert "may have seen the real rows" in certify(rng.normal(size=(24, 2)), run).upper.estimate_because


def test_rows_beyond_the_memory_are_thinned_at_random(rng, monkeypatch):
    for module in (samples, generated_rows):
        monkeypatch.setattr(module, "MOST_VALUES", 2000)
    monkeypatch.setattr(generated_rows, "_MOST_HELD", 4000)
    real, generated = (np.sort(rng.normal(size=(20_000, 2)), axis=0)[:, 0] for _ in range(2))
    found = certify(real, generated + 1, scaling="none")
    assert found.lower.total < 1 < found.upper.total < 1.3 and found.to_dict()["n"] == 1500
    assert "2,000 of the 20,000 real rows" in found.notes[0]


def test_a_category_called_average_or_all_is_no_total(rng):
    def rated(count, factor):
        rating = rng.choice(["Good", "Average", "All"], count, p=[0.8, 0.1, 0.1])
        return pd.DataFrame(
            {"x": rng.normal(50, 5, count) * np.where(rating == "Good", 1, factor), "rating": rating}
        )

    assert certify(rated(1000, 1), rated(2000, 1000)).upper.total > 1000
    found = certify(rated(1000, 4), rated(2000, 1))
    assert found.to_dict()["n"] == 750 and found.lower.total > 0.2


def test_no_generated_row_is_taken_for_a_subtotal(rng):
    kinds = np.where(np.arange(1000) % 50 == 25, "Total", "part")
    generated = pd.DataFrame(
        {"x": rng.normal(10, 1, 1000) * np.where(kinds == "Total", 49, 1), "kind": kinds}
    )
    assert certify(pd.DataFrame({"x": rng.normal(10, 1, 500)}), generated).upper.total > 9


def categories(rng, count, columns=8):
    frame = pd.DataFrame(rng.choice(list("abcdef"), (count, columns))).add_prefix("q")
    return frame.assign(member=rng.random(count) < 0.5)


def test_the_guards_read_categories_beside_flags_and_numbers(rng):
    real, generated = categories(rng, 600), categories(rng, 900)
    assert certify(real, generated).status == "certified"
    assert certify(real, real.sample(frac=1, random_state=0)).status == "invalid"
    assert certify(real[:60].loc[rng.permutation(np.arange(1800) % 60)], generated).status == "invalid"
    states = np.array(list("abc"))[np.cumsum(rng.random(2000) < 0.05) % 3]
    chained = pd.DataFrame({"x": rng.normal(size=2000), "state": states})
    assert (
        certify(chained, chained.assign(x=rng.normal(size=2000), state=rng.permutation(states))).status
        == "estimate"
    )


def test_categories_match_in_any_letter_case_and_another_coding_is_refused(rng):
    real, generated = people(rng, 400), people(rng, 600)
    assert (
        certify(real, generated.assign(sex=generated.sex.str.upper())).upper == certify(real, generated).upper
    )
    is_male = generated.sex == "male"
    with pytest.raises(InputError, match="in column 'sex', where the real rows have 'female' and 'male'"):
        certify(real, generated.assign(sex=is_male * 1))
    with pytest.raises(InputError, match="column 'sex' mostly holds text"):
        certify(real.assign(sex=real.sex == "male"), generated.assign(sex=np.where(is_male, "Y", "N")))


def test_an_array_is_matched_to_the_columns_that_it_can_be_or_else_refused(rng):
    real, generated = (people(rng, count).assign(h=rng.normal(170, 9, count)) for count in (400, 600))
    values = generated[["age", "h"]].to_numpy()
    with_id = certify(real.rename_axis("id").reset_index(), np.column_stack([rng.random(600), values]))
    assert with_id.upper.total == certify(real, values).upper.total < 1
    assert (
        certify(real, values, exclude=["age"]).upper.total
        == certify(real.h, generated.h.rename("y")).upper.total
    )
    with pytest.raises(InputError, match="could be 'h' and 'age', or 'age' and 'h'"):
        certify(real, values, columns=["h", "age"])


@pytest.mark.parametrize(("cells", "values"), [(["None", "A"], 2), (["0", "1", "3+"], 3)])
def test_none_and_ranges_are_categories_and_no_gaps(rng, cells, values):
    def table(count, cells):
        return pd.DataFrame({"x": rng.normal(size=count), "kind": rng.choice(cells, count)})

    found = certify(table(2000, cells), table(3000, [cell for cell in cells if cell not in ("None", "3+")]))
    assert found.lower.total > 0.5 * np.sqrt(2) / values and "gap" not in found.upper.scope


def test_a_frames_index_counts_as_it_would_in_a_file(rng):
    days = pd.DataFrame({"level": series(rng, 1000)}, pd.date_range("2020-01-01", periods=1000))
    assert certify(days.sample(frac=1, random_state=0), rng.normal(size=1000)).status == "estimate"
    found = certify(people(rng, 1000).set_index("sex"), people(rng, 2000, women=0).set_index("sex"))
    assert found.lower.total > 0.3


@pytest.mark.parametrize("name", ["timestamp", "day", "patient_id"])
def test_dependence_shows_in_the_order_of_numeric_dates_shared_dates_and_identifiers(rng, name):
    group = np.arange(1800) // (1 if name == "timestamp" else 20)
    level = (
        series(rng, 1800) if name == "timestamp" else rng.normal(size=90)[group] + rng.normal(0, 0.1, 1800)
    )
    keys = {
        "timestamp": 1_700_000_000 + 60 * group,
        "day": np.datetime64("2020-01-01") + group,
        "patient_id": group,
    }
    real = pd.DataFrame({"level": level, name: keys[name]}).sample(frac=1, random_state=0)
    found = certify(real, pd.DataFrame({"level": rng.normal(size=2000)}))
    assert f"in the order of {name!r}" in found.upper.estimate_because


def test_a_few_training_rows_among_the_real_ones_show(rng):
    rows = rng.normal(size=(200, 2))
    assert certify(rows[:30], pacviz.train("vae", data=rows, steps=2, width=8)).status == "invalid"


def test_a_mixture_of_many_components_may_return_them_one_by_one(rng):
    fit, real = rng.uniform(size=(2, 1000, 2))
    mixture = GaussianMixture(30, random_state=np.random.RandomState(0)).fit(fit)
    assert certify(real, lambda count: mixture.sample(count)[0], fit).status == "certified"
