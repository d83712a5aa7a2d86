"""The pages on a visitor's own rows: how files are read, signs of a failed premise, and a reload."""

import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest

import pacviz
from pacviz.course.examples import ShownRun
from pacviz.course.proofs.walk import walk
from pacviz.data.named.datasets import penguins_file
from pacviz.data.options import Preparation
from pacviz.data.table import Table
from pacviz.distances.comparing.contrast import find_contrast
from pacviz.explore.pool import ExplorerPool
from pacviz.runs.home.user_data import UserData
from pacviz.runs.scheduling.pool import Pool
from pacviz.ui.lab.lab import PAGES, Lab
from pacviz.views.difference import difference_figure
from pacviz.views.panel.feed import ViewOptions, last_bounds, to_json
from tests.ui.pages import visit
from tests.ui.test_nothing_lost import on_its_own, press  # noqa: F401

pytestmark = pytest.mark.usefixtures("coarse_measuring")

WAKE = Pool.wake
TICK = "The rows are independent draws"
REAL, NEAR = (
    pd.DataFrame(rows, columns=["a", "b"])
    for rows in np.random.default_rng(0).normal(size=(2, 400, 2)).round(5)
)
WALK = REAL.cumsum().round(5)
CODED = REAL.assign(a=REAL.a.where(REAL.index % 10 > 0, -999))
TWICE = pd.concat([REAL, REAL]).sample(frac=1, random_state=0)


@pytest.fixture(autouse=True)
def browser(monkeypatch, tmp_path):
    """The cookies that the next page is asked for with. Each test is a browser of its own."""
    cookies = {"pacviz_visitor": str(tmp_path)}
    monkeypatch.setattr("streamlit.runtime.context.ContextProxy.cookies", cookies)
    return cookies


def upload(page, index, **tables):
    """Each is a DataFrame, or the bytes of a file."""
    files = [
        (f"{name}.csv", rows if isinstance(rows, bytes) else rows.to_csv(index=False).encode(), "text/csv")
        for name, rows in tables.items()
    ]
    uploader = page.file_uploader[index]
    assert not uploader.set_value(files if uploader.accept_multiple_files else files[0]).run().exception
    return page


def certify(real, **generated):
    return upload(upload(visit("certify"), 0, real=real), 1, **generated)


def load(rows):
    return upload(visit("data"), 0, rows=rows)


def control(widgets, label):
    (found,) = (each for each in widgets if each.label == label)
    return found


def texts(*kinds):
    return " ".join(each.value for kind in kinds for each in kind).replace("\\", "").replace("\u2060", "")


def everything(page):
    return texts(page.markdown, page.caption, page.warning, page.error)


def lab_state(lab):
    return json.loads(to_json(lab.state()))


def open_lab(store, **link):
    return Lab(store, PAGES["vae"], link, ExplorerPool(store.home, workers=0), lambda: None)


def offered_in_lab_and_sweeps(store):
    in_lab = next(each for each in lab_state(open_lab(store))["controls"] if each["name"] == "dataset")
    in_sweeps = control(visit("sweeps").selectbox, "Dataset").options
    return ["rows.csv" in str(options) for options in (in_lab, in_sweeps)]


def stored(store, frame):
    """A table that is offered without its signs, as the last release stored it."""
    reference = store.data.offer(UserData("rows.csv", Table(tuple(frame), frame.to_numpy())))
    (path,) = store.home.glob("offers/*/*.json")
    path.write_text(reference.model_dump_json(exclude={"signs", "independent"}))
    return reference.id


def test_a_refused_file_gets_its_own_controls_below_the_message():
    unclear = "a;b\n" + "".join(f"{row},250;{row * 37 % 41 + 1},500\n" for row in range(2, 42))
    page = certify(REAL, near=NEAR, unclear=unclear.encode())
    assert "unclear.csv" in texts(page.error) and "under Decimal mark" in texts(page.error)
    assert [tab.label for tab in page.tabs] == ["real.csv", "near.csv", "unclear.csv"]
    [each for each in page.selectbox if each.label == "Decimal mark"][-1].select(",").run()
    assert not page.error
    assert [control(tab.selectbox, "Decimal mark").value for tab in page.tabs] == [None, None, ","]
    assert "near.csv is proved nearer to the data than unclear.csv" in everything(page)


def test_columns_offers_what_is_measured_and_unticking_one_keeps_the_reasons():
    rows = pd.read_csv(penguins_file()).dropna().sample(frac=1, random_state=0).drop(columns="year")
    rows = rows.assign(heavy=rows.body_mass_g > 4000, tag=[f"bird {at}x" for at in rows.index])
    page = certify(rows[:160], other=rows[160:])
    columns = control(page.multiselect, "Columns")
    assert columns.value == columns.options == list(rows.columns[:-1])
    columns.unselect("island").run()
    assert "Left out column 'tag'" in everything(page) and "'island'" not in everything(page)


def test_a_column_that_only_numbers_the_rows_is_measured_on_request():
    page = certify(REAL.assign(id=REAL.index), near=NEAR.assign(id=NEAR.index))
    columns = control(page.multiselect, "Columns")
    assert (columns.options, columns.value) == (["a", "b", "id"], ["a", "b"])
    assert "for the columns 'a', 'b' and 'id'" in everything(columns.select("id").run())


def test_a_column_that_refuses_the_real_file_can_be_unticked():
    page = certify(REAL.assign(c=NEAR.a.where(NEAR.index != 7, np.inf)), near=NEAR)
    assert "enter inf under Missing-value codes" in texts(page.error)
    assert not control(page.multiselect, "Columns").unselect("c").run().error


def test_dependence_on_the_certify_page_is_a_warning_until_the_tick():
    page = certify(WALK, near=NEAR)
    assert "An estimate: the real rows look dependent" in texts(page.warning)
    assert not page.error and "--" not in everything(page)
    control(page.checkbox, TICK).check().run()
    assert "An estimate" not in everything(page)
    assert "The certified interval holds" in everything(page)
    assert "The real rows were declared to be independent, although" in everything(page)
    upload(page, 1, other=NEAR + 1)
    assert not control(page.checkbox, TICK).value


@pytest.mark.parametrize(
    "answer, missing, result",
    [("Yes", "-999", "Left out 40 of 400 real rows"), ("No", "none", "was declared to be a number")],
)
def test_one_click_settles_a_code_on_the_certify_page(answer, missing, result):
    page = certify(CODED, near=NEAR)
    assert "-999 in 'a' (40 rows) looks like a code" in texts(page.warning)
    assert "interval" not in everything(page)
    press(page, answer)
    assert control(page.text_input, "Missing-value codes").value == missing
    assert result in everything(page) and "The certified interval holds" in everything(page)


def test_a_reload_keeps_the_files_their_controls_and_the_result_for_that_browser_alone(browser, monkeypatch):
    page = certify(REAL, near=NEAR, far=NEAR + 3)
    control(page.radio, "Scaling").set_value("none").run()
    control(page.tabs[2].selectbox, "Separator").select("comma").run()
    with monkeypatch.context() as patched:
        patched.setattr("pacviz.ui.certify.files.score", None)
        page = visit("certify")
    assert "near.csv is proved nearer to the data than far.csv" in everything(page)
    assert control(page.radio, "Scaling").value == "none"
    assert control(page.tabs[2].selectbox, "Separator").value == "comma"

    upload(page, 1, third=NEAR - 3)
    press(page, "Close far.csv")
    assert [tab.label for tab in visit("certify").tabs] == ["real.csv", "near.csv", "third.csv"]
    browser["pacviz_visitor"] += " of another"
    page = visit("certify")
    assert not page.tabs and ".csv" not in everything(page)


def test_closed_files_do_not_come_back():
    upload(visit("certify"), 0, real=REAL)
    press(visit("certify"), "Close real.csv")
    assert not [each for each in visit("certify").button if each.label.startswith("Close")]


def test_no_parsed_cells_are_held_after_measuring():
    uploads = certify(REAL, near=gzip.compress(NEAR.to_csv(index=False).encode())).session_state[
        "certify-uploads"
    ]
    assert uploads.result and [file.upload._parsed for file in uploads.files] == [None, None]


def test_kept_uploads_are_bounded_in_size_and_age(monkeypatch):
    from pacviz.ui.server import kept_uploads

    kept, half = kept_uploads.KeptUploads(), kept_uploads.MOST_BYTES // 2
    keys = [(who, "certify") for who in "abcd"]
    sizes = half, half, 1, 2 * half + 1
    assert [kept.put(key, key[0], size) for key, size in zip(keys, sizes, strict=True)] == [True] * 3 + [
        False
    ]
    assert [*map(kept.get, keys)] == [None, "b", "c", None]
    monkeypatch.setattr(kept_uploads, "KEPT_MINUTES", 0)
    kept.put(keys[0], "a", 1)
    assert kept.get(keys[0]) is None


def test_the_data_page_keeps_its_file_over_a_reload_unless_its_data_was_removed(store):
    page = load(REAL.assign(c=NEAR.a))
    control(page.multiselect, "Columns").unselect("b").run()
    (reference,) = store.data.offered()
    page = visit("data", data=reference.id)
    columns = control(page.multiselect, "Columns")
    assert (columns.options, columns.value) == (["a", "b", "c"], ["a", "c"])
    store.data.withdraw(reference.id)
    assert "Example: penguins.csv" in everything(visit("data")) and not store.data.offered()


@pytest.mark.parametrize("answer, rows", [("Yes", 360), ("No", 400)])
def test_a_table_with_a_likely_code_is_shown_but_not_trainable_until_the_answer(store, answer, rows):
    page = load(CODED)
    assert "400 rows** are kept" in everything(page) and "--" not in everything(page)
    assert all(control(page.button, label).disabled for label in ("Train a VAE", "Train a GAN", "Sweep"))
    assert offered_in_lab_and_sweeps(store) == [False, False]
    (waiting,) = store.data.offered()
    assert "looks like a code" in lab_state(open_lab(store, data=waiting.id))["faults"][0]
    assert "looks like a code" in texts(visit("sweeps", data=waiting.id).error)
    press(page, answer)
    assert not control(page.button, "Train a VAE").disabled
    assert [each.rows for each in store.data.offered()] == [rows]
    assert offered_in_lab_and_sweeps(store) == [True, True]


def test_a_stored_table_with_a_likely_code_can_only_be_declared_a_number(store):
    data_id = stored(store, CODED)
    assert offered_in_lab_and_sweeps(store) == [False, False]
    page = visit("data", data=data_id)
    assert control(page.button, "Yes, read it as a gap").disabled and "load the file again" in everything(
        page
    )
    press(page, "No")
    assert [each.missing for each in store.data.offered()] == [("none",)]
    assert offered_in_lab_and_sweeps(store) == [True, True]


@pytest.mark.parametrize("is_stored", [False, True])
def test_an_open_lab_trains_with_the_tick_as_it_is_now(store, is_stored):
    page = visit("data", data=stored(store, WALK)) if is_stored else load(WALK)
    assert "every bound on them is an estimate" in texts(page.warning) and "--" not in everything(page)
    lab = open_lab(store, data=store.data.offered()[0].id)
    lab.obey({"press": "train"})
    assert not lab.run.launch.data.independent
    control(page.checkbox, TICK).check().run()
    assert "look dependent" not in texts(page.warning)
    lab.obey({"press": "train"})
    assert lab.run.launch.data.independent


def test_repeated_rows_are_an_error_on_the_data_page_and_violate_an_explored_models_assumptions(store):
    page = load(TWICE)
    assert "Every bound on these rows is invalid" in texts(page.error) and not page.checkbox
    assumptions = lab_state(open_lab(store, data=store.data.offered()[0].id))["assumptions"]["vae-4.3"]
    assert [each["text"][:26] for each in assumptions if each["state"] == "violated"] == [
        "The rows repeat each other"
    ]


def test_a_labs_notes_name_controls_and_no_flags(store):
    load(REAL.assign(count=REAL.index * 7 % 11 // 4))
    (note,) = lab_state(open_lab(store, data=store.data.offered()[0].id))["head"]["notes"]
    assert note.endswith("leave such columns out under Columns (on the Data page).")


def test_every_flag_has_words_and_a_columns_name_stays():
    from pacviz.data.page_words import in_the_pages_words

    for name in Preparation.model_fields.keys() - {"scaling"}:
        assert not re.search("--", in_the_pages_words(f"If so, pass --{name}."))
    assert in_the_pages_words("Column '--header' is empty.") == "Column '--header' is empty."


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "rows, status, cause",
    [
        (REAL, "certified", None),
        (WALK, "estimate", "look dependent"),
        (TWICE, "invalid", "repeat each other"),
    ],
    ids=["certified", "estimate", "invalid"],
)
def test_sweeps_runs_and_the_lab_give_the_status_and_its_cause_and_column_names_stay_text(
    store, monkeypatch, rows, status, cause
):
    monkeypatch.setattr(Pool, "wake", WAKE)  # This test needs workers.
    sweep = pacviz.sweep("vae", data=rows.add_prefix("<i>"), steps=4, seed=[0, 1])
    run = store.readable_runs()[0][0]
    page = visit("sweeps", sweep=sweep.id)
    (verdict,) = (each for each in page.markdown if f"-badge[{status}]" in each.value)
    assert (cause or "'<i>a' and '<i>b'") in texts([verdict]) and not verdict.allow_html
    assert "<i>" not in str(
        [each for each in walk(ShownRun(run, run.frames()[-1]), "vae-4.3") if isinstance(each, str)]
    )
    if cause:
        page = visit("runs", runs=run.id)
        assert cause in texts(page.error if status == "invalid" else page.warning)
        bounds = json.dumps(last_bounds(run, ViewOptions(0.05)), default=str)
        assert cause in bounds and "With probability" not in bounds


def test_a_category_is_drawn_as_bands_of_one_colour_with_jittered_dots():
    real = np.column_stack([np.arange(400) % 2, REAL.a])
    figure = difference_figure(find_contrast(real, real * [0, 1], ["sex", "a"], [["female", "male"], []]))
    heat, dots, *_ = figure["data"]
    assert figure["layout"]["xaxis"]["ticktext"] == ["female", "male"]
    assert len(set(dots["x"])) == 400 and np.round(dots["x"]).tolist() == real[:, 0].tolist()
    x, middle = np.array(heat["x"]), np.array(heat["z"][32])
    (too_many,), (too_few,) = (set(middle[abs(x - place) < 0.3]) for place in (0, 1))
    assert too_few < 0 < too_many

    bars = difference_figure(find_contrast(real[:, :1], real[:, :1] * 2, ["sex"], [["female", "male"]]))
    assert bars["layout"]["xaxis"]["ticktext"] == ["female", "male", "other"]
    assert [each["y"] for each in bars["data"]] == [[0.5, 0.5, 0], [0.5, 0, 0.5]]


def test_stored_runs_are_told_apart_by_their_settings_and_names_on_the_certify_page(small_run, store):
    runs = [small_run(n=100, lam=lam) for lam in (11, 77)]
    store.rename(runs[0], "first try")
    page = visit("certify", source="runs", runs=",".join(run.id for run in runs))
    (table,) = (each.proto.body for each in page.get("html") if "<table" in each.proto.body)
    for run, words in zip(runs, (["first try", "λ = 11"], ["λ = 77"]), strict=True):
        (name,) = re.findall(rf"<td[^>]*>([^<]*{run.id[-6:]})</td>", table)
        assert all(word in name for word in (*words, "VAE", "seed 0"))
