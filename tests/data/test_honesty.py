"""Files that read as numbers and yet are not what their owner meant: what is left out, and what is said."""

import gzip
import json
import shlex
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pacviz
from pacviz import cli
from pacviz.data.options import Preparation
from pacviz.data.page_words import in_the_pages_words
from pacviz.data.reading import Upload
from pacviz.data.splits import assign_rows
from pacviz.data.table import Table
from pacviz.runs import report
from pacviz.runs.home.sources import load_data
from pacviz.util.errors import InputError

pytestmark = pytest.mark.usefixtures("coarse_measuring")

CASES = Path(__file__).with_name("cases")
PEOPLE = pd.DataFrame(
    np.random.default_rng(0).normal([170, 70], [9, 8], (400, 2)).round(1), columns=["h", "w"]
)
JITTER = np.random.default_rng(1).random((400, 2))
FIT, CERTIFICATE, TEST = assign_rows(Table(("h", "w"), PEOPLE.to_numpy()))


@pytest.fixture
def seen(capsys, tmp_path):
    """What `pacviz data --json` says of a case or a frame, but for the warning that n is small."""

    def run(source, *flags):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "t.csv", index=False)
            source = tmp_path / "t.csv"
        if cli.run(["data", str(CASES / source), "--json", *flags]):
            raise InputError(capsys.readouterr().err)
        found = json.loads(capsys.readouterr().out)
        found["blames_n"] = any("too small" in line for line in found["warnings"])
        found["warnings"] = [line for line in found["warnings"] if "too small" not in line]
        return found

    return run


def remedy(warning):
    return shlex.split(warning.partition("pass ")[2].partition(" to ")[0])


def holding(values, rows, column="h", frame=PEOPLE):
    frame = frame.copy()
    frame.loc[rows, column] = values
    return frame


def read(frame, **written):
    return Upload(frame.to_csv(**{"index": False} | written).encode(), "t.csv").read()


def test_a_constant_column_is_left_out_with_a_note(seen):
    found = seen("constant.csv")
    assert (found["rows"], found["columns"]) == (60, ["a", "b"])
    assert found["notes"] == ["Left out column 'batch': it is constant in the fit rows."]
    with pytest.raises(InputError, match=r"'batch' is constant .* --exclude"):
        seen("constant.csv", "--columns", "a,batch")


def test_a_constant_columns_gaps_cost_no_rows(seen):
    assert seen(PEOPLE.assign(batch=[4, 4, None, 4] * 100))["rows"] == 400


def test_exclude_leaves_columns_out(seen):
    assert seen("m999.csv", "--exclude", "b")["columns"] == ["a", "c"]
    assert seen("m999.csv", "--columns", "c,b,a", "--exclude", "b")["columns"] == ["c", "a"]
    assert seen("constant.csv", "--exclude", "batch")["notes"] == []
    for names, cause in (("d", "no column is named 'd'"), ("a,b,c", "leaves no column")):
        with pytest.raises(InputError, match=cause):
            seen("m999.csv", "--exclude", names)


@pytest.mark.parametrize(
    ("usual", "changed"),
    [(1.5, 2.5), (np.nan, 2.5), (np.arange(400) / 7, "oops"), (np.arange(400) % 90 / 7, np.nan)],
    ids=["constant", "empty", "words", "gaps"],
)
def test_no_row_outside_the_fit_split_decides_which_columns_are_read(seen, usual, changed):
    frame = PEOPLE.assign(c=usual).astype({"c": object})
    others = np.concatenate([CERTIFICATE[4:], TEST[2:]])
    before, after = seen(frame), seen(holding(changed, others, "c", frame))
    assert all(before[key] == after[key] for key in ("columns", "domain", "scaling"))


def test_gaps_that_make_a_column_constant_are_named_as_the_cause(seen):
    with pytest.raises(InputError, match=r"Gaps in 'lab' removed 121 of the 300 rows \(40%\)") as error:
        seen("constant-after-drop.csv")
    assert "constant" not in str(error.value)
    found = seen("constant-after-drop.csv", *remedy(str(error.value)))
    assert (found["rows"], found["columns"]) == (300, ["young", "pulse"])


def test_gaps_that_shift_another_column_get_a_warning(seen):
    frame = pd.read_csv(CASES / "missing.csv")
    (warning,) = seen("missing.csv")["warnings"]
    assert "'loan' removed 240 of the 600 rows (40%)" in warning
    assert f"'income' from {frame.income.mean():,.0f} to {frame.dropna().income.mean():,.0f}" in warning
    found = seen("missing.csv", *remedy(warning))
    assert (found["rows"], found["warnings"]) == (600, [])


def test_gaps_get_a_warning_if_they_are_many_or_selective(seen):
    assert seen(holding(np.nan, range(20), "w"))["warnings"] == []
    (many,) = seen(holding(np.nan, range(100), "w"))["warnings"]
    assert "(25%). A bound" in many
    (selective,) = seen(holding(np.nan, PEOPLE.h.nlargest(24).index, "w"))["warnings"]
    assert "(6%), and moved the mean of 'h'" in selective


def test_many_rows_of_the_wrong_length_get_a_warning(seen, tmp_path):
    (tmp_path / "u.csv").write_text(PEOPLE.to_csv(index=False) + "170,1,250\n" * 100)
    assert "Too many or too few cells removed 100 of the 500" in seen(tmp_path / "u.csv")["warnings"][0]


@pytest.mark.parametrize(
    ("case", "column", "code"), [("m999.csv", "b", -999), ("code-9.99.csv", "sd", -9.99)]
)
def test_a_code_gets_a_warning_whose_remedy_drops_its_rows(seen, case, column, code):
    (warning,) = seen(case)["warnings"]
    assert warning.startswith(f"{code} in {column!r}")
    assert remedy(warning) == ["--missing", str(code)]
    expected = pd.read_csv(CASES / case, na_values=[code]).dropna()
    found = seen(case, *remedy(warning))
    assert (found["rows"], found["mean"]) == (len(expected), pytest.approx(list(expected.mean())))
    assert "a code" not in " ".join(found["warnings"])


@pytest.mark.parametrize(
    "codes",
    [[9.96921e36], [-3.4028235e38], [1e20], [9999], [999.9], [-99], [-1], [-32768], [-200], [997, 998, 999]],
    ids=str,
)
def test_every_kind_of_code_is_found(seen, codes):
    frame = holding(np.resize(codes, 12), range(0, 360, 30))
    found = seen(frame)
    declared = ",".join(remedy(warning)[1] for warning in found["warnings"]).split(",")
    assert (list(map(float, declared)), found["blames_n"]) == (pytest.approx(codes), False)
    found = seen(frame, "--missing", ",".join(declared))
    assert (found["rows"], found["warnings"]) == (388, [])


@pytest.mark.parametrize(("stored", "declared"), [(9.96921e36, 9.97e36), (-9.99, "−9.99"), (np.inf, "inf")])
def test_a_code_matches_in_single_precision_and_as_people_quote_it(tmp_path, stored, declared):
    holding(stored, [3, 5]).astype("f4").to_parquet(tmp_path / "t.parquet")
    (dropped,) = load_data({"data": tmp_path / "t.parquet", "missing": declared}).source.dropped
    assert (dropped.lines.tolist(), dropped.why) == ([4, 6], "no value for 'h'")


def test_a_code_that_is_data_in_another_column_is_declared_for_its_own(seen):
    frame = holding(99, range(0, 400, 40), "my age", PEOPLE.assign(**{"my age": PEOPLE.w / 3}))
    (warning,) = seen(frame := holding(99, [1], "w", frame))["warnings"]
    assert remedy(warning) == ["--missing", "my age=99"]
    assert "enter my age=99 under Missing-value codes to" in in_the_pages_words(warning)
    assert seen(frame, *remedy(warning))["rows"] == 390


def test_a_declared_code_moves_no_row_to_another_split_and_is_noted_if_unmet(seen, tmp_path):
    assert seen(holding(-9, range(9), ["h", "w"]), "--missing", "-9,99.95,NA")["notes"][0] == (
        "No cell matches the missing-value code '99.95'."
    )
    table = load_data({"data": tmp_path / "t.csv", "missing": [-9]}).source
    expected = PEOPLE.to_numpy()[CERTIFICATE[CERTIFICATE >= 9]]
    assert np.array_equal(table.values[assign_rows(table)[1]], expected)


def test_an_outlier_is_blamed_and_not_n(seen):
    found = seen(frame := holding(175_412.5, FIT[:1]))
    (warning,) = found["warnings"]
    assert all(words in warning for words in ("'h'", "175412.5", "--domain", "--missing"))
    assert not found["blames_n"]
    for flags in (remedy(warning), ["--domain", "100:220,0:200"]):
        found = seen(frame, *flags)
        assert (found["warnings"], max(found["scaling"]["spread"]) < 11) == ([], True)


def test_an_outlier_is_sought_among_the_fit_rows_only(seen):
    assert "outlier 1712" in seen(holding(1712, FIT[:1]))["warnings"][0]
    assert seen(holding(1712, CERTIFICATE[:1]))["warnings"] == []


def test_counts_and_flags_get_a_note(seen):
    (note,) = seen("counts.csv")["notes"]
    assert "'visits', 'day' and 'member'" in note
    assert "continuous" in note
    assert seen(PEOPLE.round())["notes"] == []


@pytest.mark.parametrize("seed", range(3))
def test_clean_columns_of_many_shapes_get_no_warning(seen, seed):
    rng = np.random.default_rng(seed)
    columns = [
        *(rng.lognormal(0, 1, 300), rng.exponential(100, 300).round(), rng.standard_t(3, 300)),
        *(
            rng.integers(0, 100, 300),
            rng.integers(-1, 6, 300),
            rng.integers(900, 1000, 300),
            rng.poisson(3, 300),
        ),
        rng.exponential(30, 300) * (rng.random(300) < 0.2),
        rng.choice([0.99, 1.99, 2.99, 9.99], 300),
        rng.choice([0, 0.1, 1, 10, 100, 1000], 300),
        rng.integers(95, 98, 300),
        np.minimum(rng.normal(90, 8, 300).round(), 99),
    ]
    found = seen(pd.DataFrame(np.transpose(columns)).add_prefix("c"))
    assert (found["rows"], len(found["columns"]), found["warnings"]) == (300, 12, [])


def test_truth_values_are_0_and_1_when_asked_for(seen):
    assert "'f': it holds truth values" in seen("bool.csv")["notes"][0]
    frame = pd.read_csv(CASES / "bool.csv")[["f", "a"]]
    assert seen("bool.csv", "--columns", "f,a")["mean"] == pytest.approx(list(frame.mean()))
    upload = Upload(frame.to_parquet(), "t.parquet")
    assert upload.columns(Preparation()) == {"f": False, "a": True}
    assert upload.read(Preparation(columns=["f"])).values[:, 0].tolist() == frame.f.tolist()


def test_subtotals_are_left_out_with_a_note(seen):
    found = seen("subtotals.csv")
    assert found["rows"] == 60
    assert found["notes"][0] == "Left out 4 rows (lines 22, 43, 64, 65): a total or an average."


@pytest.mark.parametrize("above", [False, True], ids=["below", "above"])
@pytest.mark.parametrize(
    ("label", "summary"),
    [(label, "sum") for label in ("Subtotal", "{} Total", "Zwischensumme", "{}", "")]
    + [("{} Average", "mean")],
)
def test_subtotals_go_wherever_they_stand_and_whatever_they_are_called(label, summary, above):
    parts, order = [], -1 if above else 1
    for name, rows in PEOPLE.groupby(np.repeat(list("NSEW"), [150, 6, 44, 200]), sort=False):
        total = rows.agg([summary]).round(1)
        parts += [rows.assign(region=name), total.assign(region=label.format(name))][::order]
    if summary == "sum":
        parts = [*parts, PEOPLE.agg(["sum"]).assign(region="Grand total")]
        parts = parts[-1:] + parts[:-1] if above else parts
    assert np.array_equal(read(pd.concat(parts)[["region", "h", "w"]]).values, PEOPLE)


@pytest.mark.parametrize(
    "labels",
    [
        ["Total Recall" if at == 77 else f"Film {at}" for at in range(400)],
        ["poor", "fair", "average", "good", "best"] * 80,
        ["Partial", "Subtotal", "Total", "Total"] * 100,
    ],
    ids=["film", "rating", "surgery"],
)
def test_a_label_alone_removes_no_row(labels):
    frame = PEOPLE.assign(kind=labels, level=np.arange(400) % 5, site=np.arange(400) // 5 + 0.5)
    assert len(read(frame).values) == 400


@pytest.mark.parametrize(
    "first", [np.arange(400) // 10, np.arange(400) // 10 / 4, np.repeat(["u", "v"], 200)]
)
@pytest.mark.parametrize("names", [["h", "w"], [0, 1]])
def test_no_level_of_a_pandas_index_is_data(first, names):
    frame = PEOPLE.set_axis(names, axis=1).set_index([first, np.arange(400) % 10, np.arange(400) % 3])
    tables = (
        read(frame, index=True),
        read(frame.reset_index()),
        Upload(frame.to_parquet(), "t.parquet").read(),
    )
    for table in tables:
        assert (table.columns, table.values.tolist()) == (tuple(map(str, names)), PEOPLE.to_numpy().tolist())


def test_the_other_cases_are_read_or_refused_by_name(seen):
    assert seen("mi_rows.csv")["columns"] == ["a", "b", "c"]
    found, rows = seen("comment.arff"), np.loadtxt(CASES / "comment.arff", delimiter=",", skiprows=9)
    assert (found["columns"], found["mean"]) == (["x", "y"], pytest.approx(rows.mean(axis=0)[:2]))
    with pytest.raises(InputError, match="JSON lines"):
        seen("arr.jsonl")


@pytest.mark.parametrize(("newline", "encoding"), [("\r", "utf-8-sig"), ("\r\n", "utf-16")])
def test_arff_keeps_its_gaps_and_what_cannot_be_read_is_refused_by_name(newline, encoding):
    head = "@RELATION r\n@ATTRIBUTE 'a b' NUMERIC\n@attribute c {}\n@data\n"
    text = (head.format("real") + "1,2\n% x\n?,3\n4,5\n").replace("\n", newline)
    table = Upload(text.encode(encoding), "t.txt").read()
    assert (table.columns, table.values.tolist()) == (("a b", "c"), [[1, 2], [4, 5]])
    for kind, rows in (("real", "{0 1, 1 2}"), ("real", "1")):
        with pytest.raises(InputError, match="this ARFF file"):
            Upload((head.format(kind) + rows).encode(), "t.arff").read()


def test_a_gzipped_file_is_the_same_data(tmp_path):
    PEOPLE.to_csv(path := tmp_path / "t.CSV.gz", index=False)
    assert np.array_equal(load_data({"data": path}).source.values, PEOPLE)
    with pytest.raises(InputError, match="gzip archive is damaged"):
        Upload(path.read_bytes()[:-20], "t.csv.gz")
    with pytest.raises(InputError, match="unpacked; the limit is 1 MB"):
        Upload(gzip.compress(b"1,2\n" * 10**6), "t.csv.gz", most_megabytes=1)


def test_the_same_warning_reaches_every_command_and_python(seen, capsys, store, tmp_path):
    (warning,) = seen(frame := holding(np.nan, range(0, 400, 4), frame=PEOPLE + JITTER))["warnings"]
    path, other = str(tmp_path / "t.csv"), tmp_path / "other.csv"
    (PEOPLE + 0.123).to_csv(other, index=False)
    for command in (["train", "vae"], ["sweep", "vae"]):
        assert cli.run([*command, "--data", path, "--steps", "2", "--json"]) == 0
        said = capsys.readouterr().err
        assert f"Warning: {warning}" in said
    run = store.readable_runs()[0][0]
    assert report.summary(run)["warnings"] == [warning]
    assert cli.run(["certify", "--real", path, "--generated", str(other), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["warnings"] == [warning]
    for call in (lambda: pacviz.train("vae", data=frame, steps=2), lambda: pacviz.certify(frame, other)):
        with pytest.warns(UserWarning) as caught:
            call()
        assert warning.replace("--exclude h", "exclude='h'") in [str(each.message) for each in caught]


def test_a_run_can_be_repeated_with_its_codes(tmp_path):
    holding(-999, range(9)).assign(c=PEOPLE.w**2).to_csv(tmp_path / "t.csv", index=False)
    reference = load_data({"data": tmp_path / "t.csv", "missing": -999, "exclude": ["c"]}).reference
    assert reference.flags() == ["--data", "t.csv", "--columns", "h,w", "--missing", "-999"]


@pytest.mark.parametrize("as_files", [False, True])
def test_certify_takes_exclude_and_missing_and_keeps_a_collapsed_column(tmp_path, as_files):
    real = holding(-999, range(8)).assign(batch=4, other=np.arange(400) / 3)
    rows = [real, (PEOPLE + 0.123).assign(w=70.0)]
    if as_files:
        rows = [
            frame.to_csv(path := tmp_path / f"{at}.csv", index=False) or path for at, frame in enumerate(rows)
        ]
    with warnings.catch_warnings(action="error"):
        found = pacviz.certify(*rows, exclude=["other"], missing=[-999]).to_dict()
    assert (found["columns"], found["fit"]) == (["h", "w", "batch"], 392 // 4)
    assert found["domain"][0][0] > 130
