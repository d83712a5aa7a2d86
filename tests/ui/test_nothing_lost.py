"""What the pages do, and say first, where a visitor's work could be lost."""

import pytest

from pacviz.data.drawing import SHAPES, Drawing
from pacviz.runs.home.sources import load_data
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.runs.scheduling.pool import Pool
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep, own_sweeps
from tests.ui.pages import visit

STROKE, OTHER = [[0.0, 0.0], [1.0, 1.0]], [[-1.0, 0.5], [1.0, 0.5]]


def press(page, label):
    (button,) = (each for each in page.button if each.label.startswith(label))
    assert not button.click().run().exception


def said(page):
    return " ".join(each.value for each in (*page.markdown, *page.caption, *page.error))


@pytest.fixture(autouse=True)
def on_its_own(monkeypatch):
    """With no workers, and no other pages to link to."""
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    monkeypatch.setattr(Pool, "wake", lambda _: None)


@pytest.fixture
def canvas(monkeypatch):
    """Stands in for the script: `strokes` are those that it was last sent, and `draw` adds one."""

    class Canvas:
        def mount(self, script, html, data, key, events):
            self.strokes, self.report = data["strokes"], events["drawn"]

        def draw(self, page, stroke):
            self.report({"strokes": [*self.strokes, stroke]})
            page.run()

    monkeypatch.setattr("pacviz.ui.data.drawing.mount", (made := Canvas()).mount)
    return made


def drawings(store):
    return {each.name: store.data.load(each).source for each in store.data.offered()}


def test_undo_takes_back_clear_and_start_from(canvas):
    page = visit("data", source="drawing")
    canvas.draw(page, STROKE)
    mine = [*SHAPES["smile"], STROKE]
    press(page, "Clear")
    assert canvas.strokes == []
    press(page, "Undo")
    assert canvas.strokes == mine
    page.selectbox(key="data-shape").select("moons").run()
    assert canvas.strokes == SHAPES["moons"]
    press(page, "Undo")
    assert (canvas.strokes, page.selectbox(key="data-shape").value) == (mine, "smile")
    press(page, "Undo")
    assert canvas.strokes == SHAPES["smile"]


def test_drawings_are_named_outlast_clear_and_a_reload_and_open_again(canvas, store):
    page = visit("data", source="drawing")
    press(page, "Clear")
    canvas.draw(page, STROKE)
    page.text_input(key="data-name").set_value("slope").run()
    press(page, "Clear")
    canvas.draw(page, OTHER)
    page.slider(key="data-blur").set_value(0.2).run()
    assert drawings(store) == {
        "slope.json": Drawing(strokes=[STROKE]),
        "drawing.json": Drawing(strokes=[OTHER], blur=0.2),
    }
    reloaded = visit("data", **page.query_params)
    assert canvas.strokes == [OTHER]
    press(reloaded, "Open slope.json")
    assert canvas.strokes == [STROKE]
    assert (reloaded.text_input(key="data-name").value, reloaded.slider(key="data-blur").value) == (
        "slope",
        0.06,
    )
    assert len(drawings(store)) == 2


def test_after_a_reload_undo_takes_back_one_stroke_and_the_stored_drawing_stays(canvas, store):
    page = visit("data", source="drawing")
    press(page, "Clear")
    canvas.draw(page, STROKE)
    canvas.draw(page, OTHER)
    reloaded = visit("data", **page.query_params)
    press(reloaded, "Undo")
    assert canvas.strokes == [STROKE]
    assert [len(store.data.load(each).source.strokes) for each in store.data.offered()] == [1, 2]


def test_redo_brings_back_what_undo_took_until_something_else_is_drawn(canvas, store):
    page = visit("data", source="drawing")
    press(page, "Clear")
    canvas.draw(page, STROKE)
    canvas.draw(page, OTHER)
    for label in ["Undo"] * 4:
        press(page, label)
    assert canvas.strokes == SHAPES["smile"][:-1]
    for label in ["Redo"] * 4:
        press(page, label)
    assert canvas.strokes == [STROKE, OTHER]
    assert Drawing(strokes=[STROKE, OTHER]) in [store.data.load(each).source for each in store.data.offered()]
    press(page, "Undo")
    canvas.draw(page, STROKE)
    assert [each.disabled for each in page.button if each.label == "Redo"] == [True]


def test_a_listed_file_opens_again_and_outlasts_a_reload(store, csv_file):
    path = csv_file(["height", "weight"], 60)
    path.write_text(path.read_text() + "1,\n")
    listed = store.data.offer(load_data({"data": path, "domain": "0:3000"}))
    page = visit("data")
    press(page, "Open people.csv")
    reloaded = visit("data", **page.query_params)
    assert "#### people.csv" in said(reloaded).replace("\\", "")
    assert "**60 rows** are kept." in said(reloaded)
    assert store.data.offered() == [listed]
    next(each for each in reloaded.radio if each.label == "Scaling").set_value("common").run()
    assert [(each.scaling, each.domain) for each in store.data.offered()] == [
        ("common", ((0, 3000),)),
        ("column", ((0, 3000),)),
    ]
    press(reloaded, "Close people.csv")
    assert "Example: penguins" in said(reloaded)
    assert "You have loaded no data" in said(visit("data", data="0123456789ab"))


@pytest.fixture
def sweep(store):
    made = Sweep.create(store, make_design("vae", {"dataset": "circle", "n": "50", "seed": "1,2,3"}))
    local.queue_missing(made)
    made.stop()
    return made


def test_deleting_a_run_says_that_it_belongs_to_a_sweep(sweep):
    page = visit("runs", runs=sweep.run(0).id)
    page.button(key=f"delete-{sweep.run(0).id}").click().run()
    assert "one of the 3 runs of the sweep" in said(page)
    assert "best bound" in said(page)


def test_deleting_a_sweep_keeps_its_named_runs_and_says_so(store, sweep):
    store.rename(named := sweep.run(1), "keep me")
    page = visit("sweeps", sweep=sweep.id)
    assert "Delete this sweep and 2 of its runs?" in said(page)
    assert "keep me" in said(page)
    press(page, "Yes, delete")
    assert (own_sweeps(store), store.run_ids()) == ([], [named.id])


def test_recomputing_a_papers_table_can_be_stopped_there_and_resumed(store):
    size = len(EXPERIMENTS["vae-table-1"].design.cells)
    page = visit("sweeps", tab="papers")
    press(page, "Recompute")
    press(page, "Stop")
    (sweep,) = own_sweeps(store)
    assert [run.progress().state for run in sweep.runs()] == ["stopped"] * size
    press(page, "Resume")
    assert [run.progress().state for run in sweep.runs()] == ["queued"] * size
