"""Real and generated rows as people really save them give the result of clean ones."""

import bz2
import gzip
import io
import lzma
import zipfile
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pacviz import InputError, certify
from pacviz.data.comparing.matching import SourceWithForm
from pacviz.data.options import Preparation
from pacviz.data.reading import Upload, open_rows
from pacviz.data.splits import assign_rows


def people(seed, count):
    values = np.random.default_rng(seed).normal([170, 70], [9, 8], (count, 2)).round(3)
    return pd.DataFrame(values, columns=["height", "weight"])


REAL, GENERATED = people(0, 200), people(1, 500)


def ends(found):
    assert found.status == "certified"
    return pytest.approx((found.lower.total, found.upper.total), rel=1e-9)


@pytest.fixture(scope="module")
def clean():
    return ends(certify(REAL, GENERATED)).expected


@pytest.fixture
def saved(tmp_path):
    def save(frame, above="", below="", encoding="utf-8", **written):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(above + frame.to_csv(**{"index": False} | written) + below, encoding)
        return path

    return save


def test_the_real_files_decimal_comma_does_not_scale_a_file_with_points(saved, clean):
    generated = saved(GENERATED, float_format="%.3f")
    assert ends(certify(saved(REAL, sep=";", decimal=","), generated, decimal=",")) == clean


def test_a_decimal_mark_does_reach_a_file_that_is_ambiguous_without_it(saved, clean):
    real, generated = (saved(each, sep=";", decimal=",", float_format="%.3f") for each in (REAL, GENERATED))
    assert ends(certify(real, generated, decimal=",")) == clean
    with pytest.raises(InputError, match="decimals or thousands"):
        certify(REAL, generated)
    own = SourceWithForm(Upload(generated.read_bytes(), "g.csv"), Preparation(decimal=","))
    assert ends(certify(REAL, own)) == clean


@pytest.mark.parametrize("options", [{}, {"encoding": "cp1250"}])
def test_each_file_has_its_own_encoding(saved, options):
    real, generated = (
        each.rename(columns={"height": "płeć"}).assign(kind=np.where(each.weight > 70, "mały", "duży"))
        for each in (REAL, GENERATED)
    )
    found = certify(saved(real, encoding="cp1250"), saved(generated), **options)
    # Misspelled categories may sort in another order, which changes no distance.
    assert found.upper.total == pytest.approx(certify(real, generated).upper.total, rel=0.02)


def test_the_real_files_header_line_and_separator_are_its_own(saved, clean):
    real = saved(REAL, above="A survey\n2024\n", sep=";")
    assert ends(certify(real, saved(GENERATED), header=3, separator="semicolon")) == clean


def test_the_real_files_sheet_is_its_own(tmp_path, clean):
    with pd.ExcelWriter(real := tmp_path / "real.xlsx") as book:
        people(5, 50).to_excel(book, sheet_name="old", index=False)
        REAL.to_excel(book, sheet_name="new", index=False)
    GENERATED.to_excel(only := tmp_path / "only.xlsx", index=False)
    with pd.ExcelWriter(both := tmp_path / "both.xlsx") as book:
        people(6, 50).to_excel(book, sheet_name="old", index=False)
        GENERATED.to_excel(book, sheet_name="new", index=False)
    for generated in (only, both):
        assert ends(certify(real, generated, sheet="new")) == clean


def test_an_extra_generated_column_is_left_out_with_a_note(saved, clean):
    generated = saved(GENERATED.rename_axis("S.No"), index=True)
    found, asked = certify(REAL, generated), certify(REAL, generated, exclude="S.No")
    assert (ends(found), ends(asked)) == (clean, clean)
    assert "'S.No'" in found.notes[0] and asked.notes == ()


@pytest.mark.parametrize(
    ("row", "place"), [*product([",", "nan,nan", "error,error"], ["top", "end"]), ("1,2,3", "end")]
)
def test_failed_rows_count_against_the_model(tmp_path, row, place):
    header, *lines = GENERATED.to_csv(index=False).splitlines()
    lines = [*[row] * 200, *lines] if place == "top" else [*lines, *[row] * 200]
    (path := tmp_path / "g.csv").write_text("\n".join([header, *lines]))
    found = certify(people(2, 1000), path)
    assert found.lower.total > 0.2
    assert any("200 of 700 generated rows have no value" in note for note in found.notes)


def test_a_function_that_gives_only_nan_is_far():
    assert certify(REAL, lambda count: np.full((count, 2), np.nan)).lower.total > 1


def test_a_blank_line_is_no_row(saved, clean):
    assert ends(certify(saved(REAL, below="\n\n"), saved(GENERATED, lineterminator="\n\n"))) == clean


def test_identifiers_are_not_measured_in_frames_either(saved, clean):
    real = REAL.assign(customer_id=range(200))
    generated = GENERATED.assign(customer_id=range(5000, 5500))
    for pair in ((real, generated), (saved(real), saved(generated))):
        found = certify(*pair)
        assert ends(found) == clean and "but not 'customer_id'" in found.upper.scope


def test_flags_are_measured_in_files_too_however_they_are_spelled(saved):
    rng = np.random.default_rng(2)
    ours, theirs = rng.random(200) < 0.1, rng.random(500) < 0.9
    found = certify(REAL.assign(member=ours), GENERATED.assign(member=theirs))
    assert found.lower.total > 1
    for spelled in (theirs, theirs * 1, np.where(theirs, "Yes", "No")):
        files = saved(REAL.assign(member=ours)), saved(GENERATED.assign(member=spelled))
        assert ends(certify(*files)) == ends(found).expected


def test_real_gaps_are_left_out_unless_a_model_has_gaps(saved):
    real, generated = (
        each.assign(weight=each.weight.mask(each.index % 15 == 7)) for each in (REAL, GENERATED)
    )
    complete = certify(real, GENERATED)
    assert ends(certify(saved(real), saved(GENERATED))) == ends(complete).expected
    assert "real rows that have no gap" in complete.upper.scope
    imitated = certify(saved(real), saved(generated))
    assert (imitated.lower.total, imitated.to_dict()["n"]) == (0, 150) and "gap" not in imitated.upper.scope


@pytest.mark.parametrize("noise", [1e-17, 5e-9])
def test_round_off_is_no_spread(clean, noise):
    real = REAL.assign(rate=0.1 + noise * (np.arange(200) % 3))
    found = certify(real, GENERATED.assign(rate=0.1 - 3 * noise))
    assert (found.lower.total, found.upper.total) == pytest.approx(clean, rel=0.01)


def test_columns_match_by_label_in_any_order_or_case(clean):
    real, generated = (pd.DataFrame(each.to_numpy()) for each in (REAL, GENERATED))
    assert ends(certify(real, generated[[1, 0]])) == clean
    assert ends(certify(real.to_numpy(), generated[[1, 0]])) == clean
    assert certify(real[[1, 0]], generated).upper.total == pytest.approx(clean[1], rel=0.02)
    assert ends(certify(REAL, GENERATED.rename(columns=str.upper)[["WEIGHT", "HEIGHT"]])) == clean
    assert ends(certify(REAL, generated)) == clean


def zipped(**files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: zipped(**{"data/t.csv": data, "__MACOSX/data/._t.csv": b"\0\5"}),
}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_packed_file_has_the_limits_of_a_plain_one_and_damage_is_named(ending):
    with pytest.raises(InputError, match="unpacked; the limit is 1 MB"):
        Upload(PACKERS[ending](b"1,2\n" * 10**6), f"t.{ending}", most_megabytes=1)
    with pytest.raises(InputError, match="archive is damaged"):
        Upload(PACKERS[ending](REAL.to_csv().encode())[:-30], f"t.{ending}")


def test_a_zip_of_several_files_is_refused_by_name():
    with pytest.raises(InputError, match=r"2 files \('a.csv' and 'b.csv'\)"):
        Upload(zipped(**{"a.csv": b"1\n2\n", "b.csv": b"3\n4\n"}), "t.zip")


def forms(frame):
    """The frame in every format and in every kind of object that can hold it."""

    def written(write, **options):
        write(content := io.BytesIO(), **options)
        return content.getvalue()

    text = frame.to_csv(index=False).encode()
    files = {
        "t.csv": text,
        "indexed.csv": frame.to_csv().encode(),
        "t.tsv": frame.to_csv(index=False, sep="\t", na_rep="NA").encode("utf-16"),
        "european.csv": frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
        "t.xlsx": written(frame.to_excel, index=False),
        "t.parquet": written(frame.to_parquet),
        "indexed.parquet": written(frame.set_axis(frame.index * 3 + 2).rename_axis("subject").to_parquet),
    } | {f"t.csv.{ending}": pack(text) for ending, pack in PACKERS.items()}
    held = {
        "nullable": frame.convert_dtypes(),
        "objects": frame.astype(object),
        "arrow": pa.table(frame),
        "polars": pl.from_pandas(frame),
        "lazy": pl.from_pandas(frame).lazy(),
    }
    if "kind" in frame:
        held["categorical"] = frame.astype({"kind": "category"})
    elif "member" not in frame:
        values = frame.to_numpy()
        tensor = torch.tensor(values, requires_grad=True)
        files["t.npy"] = written(lambda file: np.save(file, values))
        held |= {"array": values, "list": values.tolist(), "tensor": tensor, "tensors": list(tensor)}
        held["masked"] = np.ma.masked_array(np.nan_to_num(values), np.isnan(values))
    return held | {name: Upload(content, name) for name, content in files.items()}


@settings(derandomize=True, database=None, deadline=None, max_examples=12, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32 - 1),
    numbers=st.integers(1, 3),
    others=st.sets(st.sampled_from(["kind", "member"])),
    gaps=st.sampled_from([0, 0.1]),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_table_gives_one_result_in_every_form(seed, numbers, others, gaps):
    rng = np.random.default_rng(seed)

    def table(count):
        frame = pd.DataFrame(rng.normal(3, 40, (count, numbers)).round(2)).add_prefix("size ")
        extra = {"kind": rng.choice(["café", "tea", "a, b"], count), "member": rng.random(count) < 0.4}
        frame = frame.assign(**{name: extra[name] for name in sorted(others)})
        is_gap = rng.random(frame.shape) < gaps
        is_gap[[0, -1]] = False  # A sheet cannot tell an empty last row from none.
        return frame.astype({"member": "boolean"} if "member" in others else {}).mask(is_gap)

    def training_rows(rows):
        read = open_rows(rows, "data").read()
        return [read.values[split].tolist() for split in assign_rows(read)]

    real, generated = table(60), table(150)
    usual, trained_on = ends(certify(real, generated)).expected, training_rows(real)
    real_forms = forms(real)
    for name, theirs in forms(generated).items():
        assert ends(certify(real_forms[name], theirs)) == usual, name
        assert training_rows(real_forms[name]) == trained_on, name


def test_the_real_files_decimal_comma_does_not_scale_a_file_between_tabs(saved, clean):
    real = saved(REAL, sep=";", decimal=",")
    assert ends(certify(real, saved(GENERATED, sep="\t", float_format="%.3f"), decimal=",")) == clean
    grouped = saved(GENERATED, sep="\t", float_format="%.3f")  # Here the same points mark thousands.
    assert ends(certify(saved((REAL * 1000).round(), sep=";", decimal=","), grouped, decimal=",")) == clean


def test_blank_lines_that_may_be_a_models_failures_are_refused(tmp_path):
    failing = GENERATED[["height"]].mask(GENERATED.weight > 70)
    pl.from_pandas(failing).write_csv(path := tmp_path / "g.csv")
    with pytest.raises(InputError, match="write NA for such a row"):
        certify(REAL[["height"]], path)
