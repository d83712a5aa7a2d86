"""From a file to a run: splits, scaling, the domain, warnings, drawings and their store."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

import pacviz
from pacviz import cli
from pacviz.data.drawing import Drawing
from pacviz.data.named.datasets import DATASETS
from pacviz.data.reading import read_file
from pacviz.data.splits import assign_rows
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.inspection import Inspection
from pacviz.runs.home.listing import examples
from pacviz.runs.home.sources import load_data
from pacviz.runs.home.user_data import UserData, UserDataStore
from pacviz.util.errors import InputError

VAE = make_settings("vae", {})
ROWS = np.random.default_rng(0).normal([1000, 5], [10, 2], (200, 2)).round(4)


@pytest.fixture
def load(tmp_path):
    def load(rows=ROWS, **options):
        frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows).add_prefix("c")
        frame.to_csv(tmp_path / "t.csv", index=False)
        return load_data({"data": tmp_path / "t.csv", **options})

    return load


def parts(data):
    """The first column's values in each split."""
    return [set(data.source.values[rows, 0]) for rows in assign_rows(data.source)]


def test_neither_the_seed_nor_the_columns_move_a_row_to_another_split(load):
    gappy = np.where(np.arange(200)[:, None] % 7 == 0, [0, np.nan], 0) + ROWS
    both, first = load(gappy), load(gappy, columns="c0")
    assert len(both.source.values) == 171
    assert all(fewer < more for fewer, more in zip(parts(both), parts(first), strict=True))
    reseeded = both.splits(make_settings("vae", {"seed": 9}))
    assert np.array_equal(reseeded.certificate, both.splits(VAE).certificate)


def test_a_messy_copy_is_the_same_data(load, tmp_path):
    lines = [f"{a};{b};".replace(".", ",") for a, b in ROWS]
    messy = [
        "Report",
        "",
        "c0;c1;",
        *lines[:50],
        ";;",
        "# lunch",
        "c0;c1;",
        *lines[50:],
        "Total;9;",
        "The end;;",
    ]
    (tmp_path / "m.TXT").write_text("\r\n".join(messy), "utf-16")
    assert load_data({"data": tmp_path / "m.TXT"}).reference.id == load().reference.id


@pytest.mark.parametrize("options", [{}, {"scaling": "common", "domain": "990:1010,0:9"}])
def test_nothing_that_is_shown_for_choosing_depends_on_a_certificate_row(load, options):
    seen = Inspection(load(**options))
    moved = np.where(np.isin(ROWS[:, :1], list(parts(seen.data)[1])), ROWS + 1e4, ROWS)
    other = Inspection(load(moved, **options))
    assert (other.splits.clipped_share, other.splits.space) == (1, seen.splits.space)
    np.testing.assert_equal(
        (other.fit_rows, other.domain, other.clipped), (seen.fit_rows, seen.domain, seen.clipped)
    )


def test_each_scaling_does_what_it_says_and_names_its_units(load):
    own = Inspection(load()).fit_rows
    column, common, none = (load(scaling=kind).splits(VAE) for kind in ("column", "common", "none"))
    assert column.fit.std(axis=0) == pytest.approx([1, 1])
    assert pdist(common.fit) == pytest.approx(pdist(own) / np.sqrt(own.var(axis=0).mean()))
    assert pdist(none.fit) == pytest.approx(pdist(own))
    for splits, units in ((column, "standardised"), (common, "common-scale"), (none, "own units")):
        assert splits.space.to_own_units(splits.fit) == pytest.approx(own)
        assert units in splits.space.units


def test_twenty_complete_rows_suffice_wherever_an_incomplete_one_stands(load):
    whole = parts(load(ROWS[:21]))
    for gap in range(21):
        rows = ROWS[:21].copy()
        rows[gap, 1] = np.nan
        fit, certificate, test = parts(load(rows))
        assert (len(test), len(fit | certificate | test)) == (2, 20)
        assert certificate == whole[1] - {rows[gap, 0]}


def test_a_declared_domain_is_in_the_files_units_and_clips_every_split(load):
    data = load(scaling="none", domain="990:1020, 1:41")
    splits, rows = data.splits(VAE), ROWS[assign_rows(data.source)[1]]
    assert splits.space.domain.diameter == pytest.approx(50)
    assert splits.space.to_own_units(splits.certificate) == pytest.approx(np.clip(rows, [990, 1], [1020, 41]))
    assert splits.clipped_share == pytest.approx(
        np.mean([not (990 <= a <= 1020 and b >= 1) for a, b in rows])
    )
    assert splits.space.domain.contains(np.concatenate([splits.fit, splits.test])).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--domain 1:0", "the lower one first"),
        ("--domain 0:inf", "finite ends"),
        ("--domain 0-1", "LOW:HIGH"),
        ("--domain 0:1,0:1,0:1", "3 ranges"),
        ("--domain 0:1", "constant once clipped"),
        ("--domain -1e300:1e300", "too wide"),
        ("--scaling big", "'column', 'common' or 'none'"),
        ("--decimal ;", "'.' or ','"),
        ("--header -1", "at least 0"),
    ],
)
def test_a_bad_option_is_one_line(capsys, csv_file, arguments, cause):
    assert cli.run(["data", str(csv_file(["a", "b"])), *arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_the_command_reports_rows_means_and_each_dropped_row(capsys, tmp_path):
    lines = ["Title", "id,a,b", *(f"{at},{a},{b}" for at, (a, b) in enumerate(ROWS)), "200,,1", "201,1,oops"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    assert cli.run(["data", str(tmp_path / "t.csv"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["columns"], found["dropped_rows"]) == (200, ["a", "b"], 2)
    assert found["mean"] == pytest.approx(ROWS.mean(axis=0))
    assert found["dropped"] == [
        {"line": 203, "reason": "no value for 'a'"},
        {"line": 204, "reason": "'b' is not a number"},
    ]
    assert cli.run(["data", str(tmp_path / "t.csv")]) == 0
    assert "200 rows are kept and 2 dropped" in capsys.readouterr().out


def test_independent_rows_get_a_warning_only_when_they_are_few_or_badly_scaled(load):
    many = np.random.default_rng(0).normal(0, 100, (8000, 2))
    assert Inspection(load(many)).warnings == ()
    assert ["n = 90 is too small" in line for line in Inspection(load()).warnings] == [True]
    assert ["unless the columns are" in line for line in Inspection(load(many, scaling="none")).warnings] == [
        True
    ]


@pytest.mark.filterwarnings("ignore:The rows look dependent")
def test_a_run_keeps_its_units_and_warnings_and_outlives_its_file(load, store, tmp_path):
    load((ROWS - ROWS.mean(axis=0)).cumsum(axis=0) / 9 + ROWS.mean(axis=0))
    run = pacviz.train(
        "vae", data=tmp_path / "t.csv", scaling="common", domain=[(900, 1100), (-9, 19)], steps=2
    )
    (tmp_path / "t.csv").unlink()
    said = " ".join(each.text for each in pacviz.open_run(run.id).bound("transport").assumptions)
    assert "common-scale units" in said
    assert "time series" in pacviz.open_run(run.id).bound("transport").estimate_because
    assert store.splits(folder := store.open(run.id)).space == folder.plan.space
    assert run.sample(50)["c0"].between(900, 1100).all()


def test_the_flags_of_a_reference_load_it_again(load, monkeypatch, tmp_path, capsys):
    frame = pd.DataFrame(ROWS, columns=['mass, "net"', "-b"]).assign(other=1.5)
    data = load(frame, columns=["-b", 'mass, "net"'], scaling="none", domain="-0.1:1e4", header=1)
    monkeypatch.chdir(tmp_path)
    assert cli.run(["train", "vae", "--steps", "2", "--json", *data.reference.flags()]) == 0
    assert pacviz.list_runs()[0]._folder.launch.data == data.reference


def test_penguins_are_the_published_ones():
    table = DATASETS["penguins"].load()
    # summary(penguins) in the palmerpenguins R package.
    assert table.values.mean(axis=0) == pytest.approx([43.92, 17.15, 200.9, 4202], rel=3e-4)
    assert list(map(len, assign_rows(table))) == [154, 154, 34]


def test_the_airports_examples_still_have_their_splits(store):
    runs = [run for run in examples() if run.settings.dataset == "airports"]
    assert runs
    assert all(store.splits(run).space == run.plan.space for run in runs)


def test_a_drawing_is_uniform_along_its_strokes_and_blurred_across():
    drawing = Drawing(blur=0.02, strokes=[[(-1.5, 1), (-1.4, 1), (1.5, 1)], [(0, -1), (1, -1)], [(-1, 0)]])
    points = drawing.dataset.draw(np.random.default_rng(0), 40_000)
    long, dot = points[points[:, 1] > 0.5], points[np.abs(points[:, 1]) < 0.5]
    assert (len(long), len(dot)) == pytest.approx(40_000 * np.array([3, 0.08]) / 4.08, abs=400, rel=0)
    assert dot.mean(axis=0) == pytest.approx([-1, 0], abs=0.01)
    # Each of these has a false-alarm rate of 1 in 1,000.
    assert stats.kstest(long[:, 1], stats.norm(1, 0.02).cdf).pvalue > 0.001
    assert stats.kstest(long[np.abs(long[:, 0]) < 1.4, 0], stats.uniform(-1.4, 2.8).cdf).pvalue > 0.001


def test_columns_that_are_no_list_are_refused_by_name(csv_file):
    with pytest.raises(InputError, match="columns takes a list of names"):
        pacviz.train("vae", data=csv_file(["a", "b"]), columns=1)


def test_a_drawing_is_read_as_an_editor_may_save_it(tmp_path):
    drawing = Drawing(strokes=[[(0, 1)]])
    (path := tmp_path / "d.json").write_text(json.dumps(drawing.model_dump(), sort_keys=True), "utf-8-sig")
    assert read_file(path) == drawing


def test_a_drawing_is_a_file_that_gives_any_n_and_stays_on_its_canvas(tmp_path):
    (path := tmp_path / "drawing.json").write_text(Drawing(strokes=[[(2, 2), (-2, 2)]]).model_dump_json())
    splits = load_data({"data": path}).splits(make_settings("vae", {"n": 70_000}))
    assert (len(splits.certificate), np.abs(splits.certificate).max() < 2) == (70_000, True)
    path.write_text(path.read_text().replace("-2.0", "-3.0"))
    with pytest.raises(InputError, match="drawing cannot be read"):
        load_data({"data": path})


def test_data_is_offered_to_its_visitor_alone(load, home):
    mine, yours = UserDataStore(home, "me"), UserDataStore(home, "you")
    loaded = [load(), load(scaling="none"), UserData("d.json", Drawing(strokes=[[(0, 0)]]))]
    references = [mine.offer(data) for data in loaded]
    assert (len({reference.id for reference in references}), yours.offered()) == (3, [])
    assert set(mine.offered()) == set(references)
    for data in loaded:
        assert np.array_equal(mine.find(data.reference.id).splits(VAE).fit, data.splits(VAE).fit)
        yours.withdraw(data.reference.id)
        with pytest.raises(InputError, match="no data"):
            yours.find(data.reference.id)
    assert len(mine.offered()) == 3


def test_a_file_goes_only_when_no_run_sweep_or_offer_needs_it(load, store, home):
    data = load()
    path, run, other = store.data.path(data.reference), store.submit(VAE, data), UserDataStore(home, "other")
    store.data.collect()
    assert path.exists()
    other.offer(data)
    store.delete(run)
    store.data.collect()
    assert path.exists()
    (sweep := home / "sweeps" / "one").mkdir(parents=True)
    other.withdraw(data.reference.id)
    assert path.exists(), "the sweep has yet to say what it needs"
    (sweep / "sweep.json").write_text(json.dumps({"data": data.reference.model_dump()}))
    store.data.collect()
    assert path.exists()
    (sweep / "sweep.json").write_text("{}")
    store.data.collect()
    assert not path.exists()
