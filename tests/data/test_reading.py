import csv
import io
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacviz.data.options import Preparation
from pacviz.data.reading import Upload, read_file
from pacviz.data.reading.numbers import ANY, WORD, is_number, is_word, read_any, read_column, read_plain
from pacviz.util.errors import InputError

CLEAN = "a,b\n1.5,-2.25\n1234.5,4\n0.125,6\n"
VALUES = [[1.5, -2.25], [1234.5, 4], [0.125, 6]]
ROWS = CLEAN.removeprefix("a,b\n")


def read(content, **options):
    return Upload(content.encode() if isinstance(content, str) else content, "t.csv").read(
        Preparation(**options)
    )


def cases(**named):
    return [
        pytest.param(*case if isinstance(case, tuple) else (case,), id=id_) for id_, case in named.items()
    ]


@pytest.mark.parametrize(
    "content",
    cases(
        clean=CLEAN,
        tabs=CLEAN.replace(",", "\t"),
        pipes=CLEAN.replace(",", "|"),
        aligned="  a       b\n  1.5 \t-2.25\n1234.5    4\n0.125\t\t6\n",
        decimal_commas="a;b\n1,5;-2,25\n1234,5;4\n0,125;6\n",
        decimal_commas_between_spaces="a b\n1,5 -2,25\n1234,5 4\n0,125 6\n",
        quoted_decimal_commas='"a","b"\n"1,5","-2,25"\n"1234,5",4\n"0,125",6\n',
        thousands_comma=CLEAN.replace("1234.5", '"1,234.5"'),
        thousands_dot="a;b\n1,5;-2,25\n1.234,5;4\n0,125;6\n",
        thousands_space=CLEAN.replace("1234", "1\u202f234"),
        thousands_apostrophe=CLEAN.replace("1234", "1'234"),
        bom=CLEAN.encode("utf-8-sig"),
        utf16=CLEAN.encode("utf-16"),
        utf32=CLEAN.encode("utf-32"),
        crlf=CLEAN.replace("\n", "\r\n"),
        cr=CLEAN.replace("\n", "\r"),
        blank_rows="\n" + CLEAN.replace("\n", "\n\n,\n"),
        blank_columns=",a,,b\n,1.5,,-2.25\n,1234.5,,4\n,0.125,,6\n",
        trailing_separator=CLEAN.replace("\n", ",\n"),
        trailing_separator_below_header="a,b\n" + ROWS.replace("\n", ",\n"),
        spaces=CLEAN.replace(",", " , "),
        unicode_minus=CLEAN.replace("-", "−"),
        accounting_minus=CLEAN.replace("-2.25", "(2.25)"),
        trailing_minus=CLEAN.replace("-2.25", "2.25-"),
        exponents=CLEAN.replace("1.5", "+15E-1").replace("0.125", "1.25D-01"),
        fullwidth=CLEAN.replace("1.5", "１．５"),
        kept_as_text=CLEAN.replace("1.5", '"=""1.5"""').replace("-2.25", "'-2.25"),
        quotes_after_spaces='a, b\n1.5, "-2.25"\n"1,234.5", "4"\n0.125, "6"\n',
        no_final_newline=CLEAN.rstrip(),
        numpy_header="# " + CLEAN.replace(",", " "),
    ),
)
def test_every_spelling_of_a_table_reads_as_the_clean_one(content):
    table = read(content)
    assert (table.columns, table.values.tolist(), table.notes) == (("a", "b"), VALUES, ())


@pytest.mark.parametrize(
    ("content", "note"),
    cases(
        title=("Survey of 2024\n\n" + CLEAN, "(line 1): above the data"),
        title_with_comma=("Survey, final\n" + CLEAN, "(line 1): above the data"),
        padded_title=("Survey,\nYear,2024\n" + CLEAN, "(lines 1, 2): above the data"),
        year_title=("2024,\n" + CLEAN, "(line 1): above the data"),
        bare_units=("a,b\ncm,lbs\n" + ROWS, "(line 2): above the data"),
        units=("a,b\n(kg),(cm)\n" + ROWS, "(line 2): above the data"),
        ruled=("a b\n--- ---\n" + ROWS.replace(",", " "), "(line 2): above the data"),
        comments=('# a,"note\n' + CLEAN + "#7,8\n", "(lines 1, 6): commented out"),
        footer=(CLEAN + "Source: the survey\n", "(line 5): not a row of data"),
        padded_footer=(CLEAN + "Source: the survey,\n", "(line 5): below the data"),
        fenced=("```csv\n" + CLEAN + "```\n", "(line 6): not a row of data"),
        serial_dates=("a,Start date,b\n1.5,45292,-2.25\n1234.5,45299.5,4\n0.125,45001,6\n", "it holds dates"),
        serial_days=("a,Day,b\n1.5,45292,-2.25\n1234.5,45299,4\n0.125,45001,6\n", "it holds dates"),
        sparse_column=("a,b,c\n1.5,-2.25,\n1234.5,4,7\n0.125,6,\n", "'c': only 1 of its cells"),
        nul_in_text=(f"a,b,c\n1.5,-2.25,x\0\n1234.5,4,{'y' * 200}\n0.125,6,z\n", "'c': it holds no numbers"),
        long_row=(CLEAN + "1,234.5,8\n", "(line 5): not 2 cells long"),
        stray_word=(CLEAN + "7,oops\n", "(line 5): 'b' is not a number."),
        stray_word_first=("a,b\n7,#DIV/0!\n" + ROWS, "(line 2): 'b' is not a number"),
        underscore=(CLEAN + "7,1_0\n", "(line 5): 'b' is not a number."),
        repeated_header=(CLEAN + "a,b\n", "(line 5)"),
        currency=(CLEAN.replace("-2.25", "-$2.25"), "$ signs in column 'b'"),
        text=('a,c,b\n1.5,"x,\ny",-2.25\n1234.5,Room 12,4\n0.125,a;3;b,6\n', "'c': it holds no numbers"),
        mostly_text=("a,b,c\n1.5,-2.25,x\n1234.5,4,y\n0.125,6,7\n", "'c': only 1 of its cells"),
        omitted_text=("a,b,c\n1.5,-2.25,x\n1234.5,4\n0.125,6\n", "'c': it holds no numbers"),
        total=("c,a,b\nx,1.5,-2.25\ny,1234.5,4\nz,0.125,6\nTotal,1236.125,7.75\n", "(line 5): a total"),
        person_named_max=("c,a,b\nx,1.5,-2.25\ny,1234.5,4\nMax,0.125,6\n,,\n", "'c': it holds no numbers"),
        mean_and_sd=(
            "c,a,b\nx,1.5,-2.25\ny,1234.5,4\nz,0.125,6\nMean,412,2\nSD,9,4\n",
            "(lines 5, 6): a total",
        ),
        french_total=("c,a,b\nx,1.5,-2.25\ny,1234.5,4\nz,0.125,6\nTotal général,9,7\n", "(line 5): a total"),
        joined_index=(",a,b\n0,1.5,-2.25\n1,1234.5,4\n0,0.125,6\n", "numbers the rows"),
        camel_id=("a,PassengerId,b\n1.5,7,-2.25\n1234.5,3,4\n0.125,12,6\n", "it numbers the rows"),
        repeated_id=("a,CustomerID,b\n1.5,7,-2.25\n1234.5,3,4\n0.125,7,6\n", "it holds identifiers"),
        split_thousand=("a,b,c\n1.5,-2.25,\n1234.5,4,\n0.125,6,\n7.5,1,037,\n", "(line 5): not 3 cells long"),
        r_last_gap=('a\tb\n"1"\t1.5\t-2.25\n"2"\t1234.5\t4\n"3"\t0.125\t6\n"4"\t1\t\n', "no value for 'b'"),
        pandas_index=(pd.DataFrame(VALUES, columns=["a", "b"]).to_csv(), "numbers the rows"),
        r_row_names=('"a" "b"\n"1" 1.5 -2.25\n"2" 1234.5 4\n"3" 0.125 6\n', "numbers the rows"),
        id=("a,ID,b\n1.5,7,-2.25\n1234.5,3,4\n0.125,12,6\n", "'ID': it numbers the rows"),
    ),
)
def test_whatever_is_left_out_is_named_in_a_note(content, note):
    table = read(content)
    assert (table.columns, table.values.tolist()) == (("a", "b"), VALUES)
    assert note in " ".join(table.notes)


@pytest.mark.parametrize("missing", ["", " ", "NA", "n/a", "-", "NaN", "#N/A"])
def test_a_row_with_a_missing_value_is_dropped_and_its_line_is_named(missing):
    table = read(f"{CLEAN}\n{missing},8\n")
    assert table.values.tolist() == VALUES
    assert table.notes == ("Left out 1 row (line 6): no value for 'a'.",)


@pytest.mark.parametrize(
    ("content", "columns", "values"),
    cases(
        no_header=(ROWS, ("x1", "x2"), VALUES),
        no_header_decimal_commas=("1,5;2,5\n3,5;4,5\n", ("x1", "x2"), [[1.5, 2.5], [3.5, 4.5]]),
        no_header_stray_first=("oops,2.5\n" + ROWS, ("x1", "x2"), VALUES),
        no_header_padded_title=("Survey,\n" + ROWS, ("x1", "x2"), VALUES),
        index_with_points=("id,a\n1.0,5\n2.0,7\n", ("a",), [[5], [7]]),
        no_header_index=("1,5.5\n2,6.5\n3,7.5\n4,8.5\n", ("x2",), [[5.5], [6.5], [7.5], [8.5]]),
        one_column=("a\n1.5\n2\n", ("a",), [[1.5], [2]]),
        one_column_missing_first=("a\nNA\n1.5\n2\n", ("a",), [[1.5], [2]]),
        one_column_stray_word=("1\n2\noops\n3\n", ("x1",), [[1], [2], [3]]),
        one_column_decimal_commas=("net mass\n1,5\n2,25\n", ("net mass",), [[1.5], [2.25]]),
        integers=("a,b\n1,234\n5,678\n", ("a", "b"), [[1, 234], [5, 678]]),
        three_decimals=("a\tb\n1.234\t5.678\n", ("a", "b"), [[1.234, 5.678]]),
        mark_from_another_column=("a;b\n1.234;0,5\n987;2,5\n", ("a", "b"), [[1234, 0.5], [987, 2.5]]),
        pandas_default_names=("0,1\n1.5,2.5\n3.5,4.5\n", ("0", "1"), [[1.5, 2.5], [3.5, 4.5]]),
        pandas_names_over_integers=(
            "0,1,2\n15,25,35\n45,55,65\n",
            ("0", "1", "2"),
            [[15, 25, 35], [45, 55, 65]],
        ),
        pandas_names_and_index=(",0,1\n0,5,6\n1,7,8\n", ("0", "1"), [[5, 6], [7, 8]]),
        pandas_series=("0\n1.5\n2.5\n", ("0",), [[1.5], [2.5]]),
        pandas_series_and_index=(",0\n0,171.1\n1,168.5\n2,170.5\n", ("0",), [[171.1], [168.5], [170.5]]),
        digits_are_data=("0,1,2\n3,4,5\n", ("x1", "x2", "x3"), [[0, 1, 2], [3, 4, 5]]),
        r_series=('"h"\n"1" 171.1\n"2" 168.5\n', ("h",), [[171.1], [168.5]]),
        ruled_integers=("a,b\n-----\n25,25\n31,7\n", ("a", "b"), [[25, 25], [31, 7]]),
        integers_after_a_gap=("a,b\nNA\n25,25\n31,7\n", ("a", "b"), [[25, 25], [31, 7]]),
        commented_names=("# a,b\n25,737\n31,7\n", ("a", "b"), [[25, 737], [31, 7]]),
        year_over_one_name=("2024\nh\n1.5\n2\n", ("h",), [[1.5], [2]]),
        placeholder_first=("name,h\nbob,unknown\np,1.5\nq,2\n", ("h",), [[1.5], [2]]),
        stray_below_data=("p,1.5\nq,2\nr,3\nbob,oops\ns,4\n", ("x2",), [[1.5], [2], [3], [4]]),
        years_in_any_order=("land,2020,2000,2005\nA,1,2,3\n", ("2020", "2000", "2005"), [[1, 2, 3]]),
        one_year=("land,2020\nA,1.5\nB,3\n", ("2020",), [[1.5], [3]]),
        years_as_names=("land,2019,2020\nA,1,2\nB,3,4\n", ("2019", "2020"), [[1, 2], [3, 4]]),
        number_in_title=("Year,2024\nname,a\nx,1\ny,2\n", ("a",), [[1], [2]]),
        hash_in_data=("colour,a\n#ff0000,1\n#00ff00,2\n", ("a",), [[1], [2]]),
        repeated_names=("a,a,a_2\n1,2,3\n", ("a", "a_3", "a_2"), [[1, 2, 3]]),
        named_count=("t,a\n1,5\n2,6\n3,7\n4,8\n", ("t", "a"), [[1, 5], [2, 6], [3, 7], [4, 8]]),
        unnamed_fractions=(";a\n1,5;3\n2;4\n", ("x1", "a"), [[1.5, 3], [2, 4]]),
    ),
)
def test_names_and_data_are_told_apart(content, columns, values):
    table = read(content)
    assert (table.columns, table.values.tolist()) == (columns, values)


GUESSED = {
    "cp1252": [
        *("Größe,Durée €", "café,x", "año,età", "população,região", "høyde,ålder"),
        *("price £,m²", "men’s,women’s"),
    ],
    "cp1250": ["wzrost,długość", "płeć,x", "prędkość,ciśnienie", "výška,šířka"],
    "cp1251": ["температура,давление", "Рост,Вес", "время,y"],
    "cp1253": ["ύψος,βάρος", "θερμοκρασία,πίεση"],
    "cp932": ["身長,体重", "サイズ,x", "ひらがな,データ", "気温(℃),降水量(mm)"],
    "gb18030": ["身高,体重", "销售额,利润"],
    "cp949": ["평균기온,강수량"],
    **{encoding: ["a,b", "身長,вес"] for encoding in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")},
}


@pytest.mark.parametrize("infinity", ["inf", "-inf"])
def test_a_column_with_an_infinity_among_the_fit_rows_is_refused_and_not_called_constant(infinity):
    rows = "".join(f"{infinity if at % 2 else at / 7},{at / 3}\n" for at in range(40))
    with pytest.raises(InputError, match="infinite"):
        read(f"a,b\n{rows}")


def notes_a_guess(notes):
    return sum("--encoding" in note for note in notes) == 1


@pytest.mark.parametrize(
    ("header", "encoding"), [(header, encoding) for encoding in GUESSED for header in GUESSED[encoding]]
)
def test_names_above_many_digits_survive_a_guess_that_a_note_names(header, encoding):
    table = read(f"{header}\n{ROWS * 1000}".encode(encoding))
    assert table.columns == tuple(header.split(",")) and notes_a_guess(table.notes)
    assert table.values.tolist() == VALUES * 1000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_no_guess(encoding):
    table = read(f"\ufeff身長,вес\n{ROWS}".encode(encoding))
    assert (table.columns, table.values.tolist(), table.notes) == (("身長", "вес"), VALUES, ())


@pytest.mark.parametrize("header", ["a,b", "身長,вес", "café,x"])
def test_ascii_and_utf8_are_no_guess(header):
    table = read(f"{header}\n{ROWS}")
    assert (table.columns, table.notes) == (tuple(header.split(",")), ())


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "cp1252") for word in ("José", "créé")),
        ("Москва", "cp1251"),
        ("東京", "cp932"),
        ("서울", "cp949"),
    ],
)
def test_one_word_far_down_decides_the_guess(word, encoding):
    grid = Upload(f"a,b\n{ROWS * 10_000}1,{word}\n".encode(encoding), "t.csv").grid(Preparation())
    assert grid.columns[1].text(30_000) == word and notes_a_guess(grid.notes)


@pytest.mark.parametrize("cell", ["€1234,5", "£\xa01234,5", "1\xa0234,5\xa0€", "¥1234,5"])
def test_western_signs_in_numbers_are_not_taken_for_letters(cell):
    assert read(("a;b\n" + f"{cell};2\n" * 50).encode("cp1252")).values.tolist() == [[1234.5, 2]] * 50


@pytest.mark.parametrize("rows", [1, 150_000])
def test_a_stray_byte_in_utf8_is_noted(rows):
    table = read(("a,b,c\n" + "1,2,вес\n" * rows).encode() + b"3,4,caf\xe9\n")
    assert len(table.values) == rows + 1 and notes_a_guess(table.notes)


@pytest.mark.parametrize(
    ("header", "encoding"),
    [("à,é", "Windows-1252"), ("키,몸무게", "euc_kr"), ("Größe,x", "cp850"), ("Ã©,x", "latin-1")],
)
def test_a_named_encoding_overrules_the_guess(header, encoding):
    upload = Upload(f"{header}\n{ROWS}".encode(encoding), "t.csv")
    assert upload.read().columns != tuple(header.split(","))
    table = upload.read(options := Preparation(encoding=encoding))
    assert (table.columns, table.values.tolist(), table.notes) == (tuple(header.split(",")), VALUES, ())
    assert options.flags() == ["--encoding", encoding]


@pytest.mark.parametrize("name", ["klingon", "", "hex", "rot13", "punycode", "unicode_escape", "a\0\nb"])
def test_a_name_that_is_no_encoding_of_files_is_refused(name):
    with pytest.raises(InputError) as error:
        read(CLEAN, encoding=name)
    assert str(error.value) == f"t.csv: --encoding takes a name such as utf-8 or cp1250, not {name!r}"


@pytest.mark.parametrize(
    ("content", "with_dot", "with_comma"),
    cases(
        comma=("a\tb\n1,234\t5\n", [[1234, 5]], [[1.234, 5]]),
        dot_and_semicolons=("a;b\n1.234;5\n", [[1.234, 5]], [[1234, 5]]),
        dot_beside_whole_numbers=("a\n1.234\n987\n", [[1.234], [987]], [[1234], [987]]),
        one_mistyped_cell=("a\n1.234\n2.345\n3,5\n", [[1.234], [2.345]], [[1234], [2345], [3.5]]),
        one_column_or_two=("1,5\n2,25\n", [[1, 5], [2, 25]], [[1.5], [2.25]]),
    ),
)
def test_an_ambiguous_file_is_refused_until_the_decimal_mark_is_given(content, with_dot, with_comma):
    with pytest.raises(InputError, match="--decimal"):
        read(content)
    assert read(content, decimal=".").values.tolist() == with_dot
    assert read(content, decimal=",").values.tolist() == with_comma


def test_one_name_over_lines_with_commas_gives_one_column_and_says_how_to_get_two():
    assert "--separator comma" in read("Counts\n1,5\n2,25\n").notes[0]
    assert read("Counts\n1,5\n2,25\n", decimal=".").values.tolist() == [[1, 5], [2, 25]]


@pytest.mark.parametrize(
    ("content", "values", "remedy", "other"),
    cases(
        title=("Sizes\n25 171.1\n31 168.5\n", [[25, 171.1], [31, 168.5]], "none", [[25171.1], [31168.5]]),
        one_name=("pay\n65 101\n7 250\n", [[65101], [7250]], "space", [[65, 101], [7, 250]]),
        two_words=("annual pay\n65 101\n7 250\n", [[65, 101], [7, 250]], "none", [[65101], [7250]]),
        two_names=(
            "age, h\n25,171.1\n31,168.5\n",
            [[25, 171.1], [31, 168.5]],
            "none",
            [[25171.1], [31168.5]],
        ),
        name_and_unit=("mass, kg\n70,5\n81,25\n", [[70.5], [81.25]], "comma", [[70, 5], [81, 25]]),
    ),
)
def test_where_two_separators_fit_a_note_names_the_other(content, values, remedy, other):
    table = read(content)
    assert table.values.tolist() == values
    assert f"pass --separator {remedy}." in table.notes[0]
    settled = read(content, separator=remedy)
    assert settled.values.tolist() == other
    assert "--separator" not in " ".join(settled.notes)


@pytest.mark.parametrize(
    ("content", "remedy", "options", "columns", "values"),
    cases(
        wavelengths=("id,400.5\ns,1.5\n", "--header 1", {"header": 1}, ("400.5",), [[1.5]]),
        percentiles=("id,5%,95%\ns,1,2\n", "--header 1", {"header": 1}, ("5%", "95%"), [[1, 2]]),
        stray_first=("h\noops\n1.5\n2\n", "--header 1", {"header": 1}, ("h",), [[1.5], [2]]),
        not_a_title=("2024\noops\n1.5\n", "--header 0", {"header": 0}, ("x1",), [[2024], [1.5]]),
        remark=("n;a\nx;1;\ny;2;\nz;3;ok\n", "--header 1", {"header": 1}, ("a",), [[1], [2], [3]]),
        thousands=("Preis\n65.101\n7.250\n", "--decimal ,", {"decimal": ","}, ("Preis",), [[65101], [7250]]),
        beside_integers=("a\tb\n65.101\t25\n", "--decimal ,", {"decimal": ","}, ("a", "b"), [[65101, 25]]),
    ),
)
def test_a_guess_is_noted_with_the_option_that_corrects_it(content, remedy, options, columns, values):
    assert f"pass {remedy}" in " ".join(read(content).notes)
    table = read(content, **options)
    assert (table.columns, table.values.tolist()) == (columns, values)
    assert "pass --" not in " ".join(table.notes)


def test_a_point_is_not_doubted_between_commas_or_where_one_value_shows_it():
    assert read("a,b\n65.101,25\n").notes == read("a\n65.101\n0.125\n").notes == ()


def test_an_unlabelled_row_of_sums_is_left_out_but_an_outlier_is_not():
    rows = [[170 + at % 7, 60 + at % 5] for at in range(20)]
    text = "h,w\n" + "".join(f"{h},{w}\n" for h, w in rows)
    table = read(text + "3457,1240\n")
    assert (table.values.tolist(), table.notes) == (
        rows,
        ("Left out 1 row (line 22): a total or an average.",),
    )
    assert read(text + "3400,62\n").values.tolist() == [*rows, [3400, 62]]


def test_a_split_thousand_under_a_short_header_is_pointed_out():
    assert "split a number on line 2" in read("h,w,note\n171.1,1,037,\n168.5,2,150,\n").notes[0]


def test_rows_that_start_with_a_hash_are_data_under_a_title_too():
    table = read("Report 2024\ncolor,x1\n" + "".join(f"#f7{at},{at}.5\n" for at in range(20)))
    assert (table.columns, table.values.tolist()) == (("x1",), [[at + 0.5] for at in range(20)])


def test_the_header_line_can_be_given():
    spectra = "400,450,520\n1,2,3\n4,5,6\n"
    assert read(spectra).columns == ("x1", "x2", "x3")
    assert read(spectra, header=1).columns == ("400", "450", "520")
    assert read(spectra, header=1).values.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert read("0,1\n1.5,2.5\n", header=0).values.tolist() == [[0, 1], [1.5, 2.5]]


def test_a_first_column_that_counts_the_rows_is_left_out_under_any_name():
    assert read("Zeile,a\n" + "".join(f"{row},{row * row}\n" for row in range(1, 30))).columns == ("a",)


def test_a_wide_table_is_read_whole():
    values = np.random.default_rng(0).normal(size=(25, 1000))
    table = read(pd.DataFrame(values).add_prefix("c").to_csv(index=False))
    assert np.array_equal(table.values, values)


def test_a_long_file_keeps_its_line_numbers_across_chunks():
    values = np.random.default_rng(0).normal(size=(60_000, 2))
    lines = [f"{a!r},{b!r}" for a, b in values.tolist()]
    lines[400], lines[50_000], lines[59_000] = "1,2,3", "1,oops", "NA,2"
    table = read("a,b\n" + "\n".join(lines))
    assert np.array_equal(table.values, np.delete(values, [400, 50_000, 59_000], axis=0))
    assert sorted(each.lines.tolist() for each in table.dropped) == [[402], [50_002], [59_002]]


def test_chosen_columns_come_in_order_and_the_others_cost_no_rows():
    table = read("id;a;b;c\n1;5;inf;1,234\n2;6;;2,345\n", columns=["a", " id"])
    assert (table.columns, table.values.tolist(), table.notes) == (("a", "id"), [[5, 1], [6, 2]], ())


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    cases(
        empty=(" \n", {}, "empty"),
        header_only=("a,b\n", {}, "no column holds numbers"),
        infinity=(CLEAN + "1,-Inf\n", {}, "'b' is infinite on line 5"),
        overflow=(CLEAN + "1,1e999\n", {}, "'b' is infinite on line 5"),
        no_complete_row=("a,b\n1,\n,2\n", {}, "no row has a number in every column"),
        unclosed_quote=(CLEAN + '1,"2\n3,4\n', {}, "line 5 has a quote"),
        unquoted_decimal_commas=("a,b\n1,5,2,5\n3,5,4,5\n", {}, "2 names but the rows have 4 cells"),
        unquoted_thousands=("a,b\n1,234.5,9\n2,345.5,8\n", {}, "2 names but the rows have 3 cells"),
        two_currencies=("a\n$1\n€2\n", {}, "mixes the units"),
        unknown_column=(CLEAN, {"columns": ["c"]}, "no column is named 'c'; the columns are 'a' and 'b'"),
        column_twice=(CLEAN, {"columns": ["a", "a"]}, "twice"),
        text_column=("a,b\n1,x\n", {"columns": ["b"]}, "'b' holds no numbers"),
        wrong_encoding=(CLEAN.encode() + b"1,\xe9\n", {"encoding": "utf8"}, "line 5 is not text in 'utf8'"),
        sheet_of_text=(CLEAN, {"sheet": "A"}, "--sheet does not apply to text"),
        header_beyond_the_end=(CLEAN, {"header": 9}, "--header names line 9"),
        xlsx=(b"PK\x03\x04\x14\x00", {}, "this zip archive is damaged"),
        npy=(b"\x93NUMPY\x01\x00", {}, "rename it to end in .npy"),
        xls=(b"\xd0\xcf\x11\xe0", {}, "save it as XLSX or CSV"),
        pickle=(b"\x80\x04\x95\x05\x00]\x94.", {}, "save it as CSV"),
        json=("[[1, 2, 3],\n[4, 5, 6]]", {}, "save it as CSV"),
    ),
)
def test_bad_input_gives_one_line_with_the_file_and_the_cause(content, options, cause):
    with pytest.raises(InputError, match=r"\At\.csv: [^\n]+\Z") as error:
        read(content, **options)
    assert cause in str(error.value)


def test_a_path_is_read_or_its_fault_is_named(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    with pytest.raises(InputError, match=r"t\.csv: no such file"):
        read_file(path)
    with pytest.raises(InputError, match="a folder"):
        read_file(tmp_path)
    path.write_text(CLEAN)
    assert read_file(path).values.tolist() == VALUES

    def deny(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "open", deny)
    with pytest.raises(InputError, match=r"cannot be read \(Permission denied\)"):
        read_file(path)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(3, 12), st.integers(1, 4)),
    separator=st.sampled_from(",;\t| "),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "# run 7, day 2\n", "Mesures de l'été\n\n"]),
    minus=st.sampled_from("-–"),
)
def test_values_round_trip_exactly_in_any_dialect(
    seed, shape, separator, mark, quoting, newline, encoding, title, minus
):
    random = np.random.default_rng(seed)
    values = random.normal(size=shape) * 10.0 ** random.integers(-20, 20, size=shape)
    names = tuple(f"côté{at}" for at in range(shape[1]))
    cells = [[repr(value).replace(".", mark).replace("-", minus) for value in row] for row in values.tolist()]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=newline).writerows([names, *cells])
    table = read((title + text.getvalue()).encode(encoding))
    assert table.columns == names
    assert table.values.tobytes() == values.tobytes()


def spelled(value, mark, group, minus):
    return f"{value:_.2f}".replace(".", mark).replace("_", group).replace("-", minus)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    seed=st.integers(0, 2**32),
    width=st.integers(2, 4),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\xa0")]),
    minus=st.sampled_from("-−"),
    header=st.booleans(),
    margin=st.tuples(st.integers(0, 1), st.integers(0, 1)),
    padding=st.sampled_from(["", " "]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_messy_table_gives_its_complete_rows_and_the_line_of_each_other(
    seed, width, separator, marks, minus, header, margin, padding, encoding
):
    random = np.random.default_rng(seed)
    values = random.normal(0, 3000, (30, width)).round(2)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")

    def write(cells):
        writer.writerow([""] * margin[0] + [padding + cell + padding for cell in cells] + [""] * margin[1])

    if header:
        write([*(f"größe {at}" for at in range(width)), "remark"])
    complete, lost = [], []
    for row in values.tolist():
        text.write(random.choice(["", "\n", separator * 3 + "\n", "# checked\n"], p=[0.85, 0.05, 0.05, 0.05]))
        cells = [spelled(value, *marks, minus) for value in row]
        if complete and random.random() < 0.15:
            cells[random.integers(width)] = random.choice(["", "NA", "n/a", "-", "oops"])
            lost.append(text.getvalue().count("\n") + 1)
        else:
            complete.append(row)
        write([*cells, random.choice(["fine", "", "a, b; c", 'a 5" nail', "two\nlines"])])
    table = read(text.getvalue().encode(encoding))
    assert table.values.tolist() == complete
    assert sorted(line for each in table.dropped for line in each.lines) == lost


@pytest.mark.parametrize("mark", ".,")
def test_the_quick_reading_of_a_column_is_the_careful_one(mark):
    random, quick_ones = Random(0), 0

    def some(characters, least, most):
        return "".join(random.choices(characters, k=random.randint(least, most)))

    for _ in range(300):
        cells = [
            some("+-", 0, 1)
            + some("019", 1, 4)
            + random.choice(["", mark + some("019", 0, 4), mark + some("019", 3, 3)])
            + random.choice(["", "", some("eE", 1, 1) + some("+-", 0, 1) + some("019", 1, 2)])
            for _ in range(12)
        ]
        odd = ["", "-", ".", "NA", "1.234,5", "(2)", "5%", "−1", "1/2", " 7", "inf", some("019.,-e ", 1, 6)]
        cells += random.sample(odd, random.randint(0, 2))
        random.shuffle(cells)
        careful = read_any(pa.array(cells))
        assert (careful.kinds >= ANY).tolist() == list(map(is_number, cells))
        assert (careful.kinds == WORD).tolist() == list(map(is_word, cells))
        quick = read_column(cells)
        quick_ones += read_plain(pa.array(cells))[0].sum()
        np.testing.assert_equal((quick.values, quick.kinds), (careful.values, careful.kinds))
        assert (quick.words, quick.symbols) == (careful.words, careful.symbols)
    assert quick_ones > 3000
