"""A saved figure can be read alone, and its marks stand where the numbers say."""

import html
import json
from urllib.parse import urlencode

import pytest
from starlette.requests import Request

import pacviz
from pacviz import cli
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import total_text
from pacviz.bounds.terms import TERMS
from pacviz.course.blocks import Chart
from pacviz.course.lessons import LESSONS
from pacviz.course.outcomes import with_captions
from pacviz.models.catalogue import make_settings
from pacviz.runs.home.limits import Limits
from pacviz.runs.scheduling.queue import Queue
from pacviz.ui.server.downloads import send_figure
from pacviz.ui.server.visitor import COOKIE, store_of
from pacviz.views import side_by_side as compare
from pacviz.views.paper import on_paper
from pacviz.views.run import KINDS
from tests.tiny import without_workers

VAE, GAN = "example-vae-circle", "example-wgan-ring"


def words(figure):
    return html.unescape(figure["layout"]["title"]["text"].replace("<br>", " "))


def axes_are_named(figure):
    """A bar's or a category's labels stand for a name."""
    axes = (figure["layout"][name] for name in ("xaxis", "yaxis"))
    return all((axis.get("title") or {}).get("text") or axis.get("type") == "category" for axis in axes)


def named(figure, name):
    (found,) = (trace for trace in figure.data if trace.name == name)
    return found


@pytest.mark.parametrize("kind", ["terms", "ladder", "lam", "history", "kl", "samples"])
@pytest.mark.parametrize(
    ("example", "bound_id", "about"),
    [(VAE, "vae-5.2", ["VAE on circle", "Kθ = 2"]), (GAN, "gan-3.1-ii", ["WGAN on ring", "σ₀ = 0.001"])],
)
def test_a_runs_figure_names_the_model_the_data_the_settings_the_bound_and_the_status(
    example, bound_id, about, kind
):
    run = pacviz.open_run(example)
    figure = run.plot(bound_id, kind=kind).to_dict()
    for wanted in (*about, "δ = 0.05", THEOREMS[bound_id].name, run.bound(bound_id).quantity, "certified"):
        assert wanted in words(figure)
    assert axes_are_named(figure) and figure["layout"]["showlegend"]
    assert all(trace["name"] for trace in figure["data"])


@pytest.mark.parametrize("example", [VAE, "example-wgan-fashion-mnist", "example-ebgan-ring"])
def test_every_bound_has_bars_that_are_its_terms_and_a_ladder(example):
    run = pacviz.open_run(example)
    for bound_id in run.bounds().index:
        result, figure = run.bound(bound_id, delta=0.2), run.plot(bound_id, delta=0.2)
        for name, term in result.terms.items():
            assert [x for x in named(figure, TERMS[name].label).x if x is not None] == [term, term]
        assert total_text(result) in figure.data[0].y[-1] and result.status in words(figure.to_dict())
        assert "δ = 0.05" not in words(figure.to_dict())
        assert run.plot(bound_id, kind="ladder").data


def test_the_curve_and_the_history_pass_through_the_runs_bounds():
    run = pacviz.open_run(VAE)
    figure = run.plot("vae-5.1", kind="lam")
    for trace in (named(figure, name) for name in ("total", "training λ", "best λ")):
        for lam, total in zip(trace.x, trace.y, strict=True):
            assert total == pytest.approx(run.bound("vae-5.1", lam=lam).total)
    assert all(trace.showlegend for trace in figure.data)
    assert named(figure, "best λ").y[0] <= min(named(figure, "total").y)
    assert list(named(run.plot("vae-5.1", kind="kl"), "KL").y) == list(run.history("vae-5.1")["kl"])


def test_a_figure_at_a_lam_that_nothing_paid_for_is_called_an_estimate():
    text = words(pacviz.open_run(VAE).plot("vae-5.1", lam=123.4).to_dict())
    assert "λ = 123.4, estimate" in text and "With probability" not in text


def test_a_columns_name_is_no_markup_in_a_figure(csv_file):
    run = pacviz.train("vae", data=csv_file(["<a href=x>$", "$b"]), steps=2)
    layout = run.plot(kind="samples").layout
    for text in (layout.title.text, layout.xaxis.title.text):
        assert "<a" not in text and "$" not in text and "<a href=x>$" in html.unescape(text)


def test_a_comparison_says_what_each_letter_stands_for(store):
    runs = {"A": store.open(GAN), "B": store.open("example-wgan-grid")}
    compared = [compare.ComparedRun(k, run, THEOREMS["gan-3.1-ii"], run.frames()) for k, run in runs.items()]
    figures = [draw(compared) for draw in (compare.stacked_terms, compare.over_training, compare.against_lam)]
    assert all(axes_are_named(on_paper(figure)) for figure in figures)
    table, about = compare.results_table(compared), ["Results", *compare.caption(compared)]
    for text in (*map(words, map(on_paper, figures)), table.csv(about), table.latex(about)):
        for wanted in ("A: WGAN on ring", "B: WGAN on grid", "Theorem 3.1", "certified", "Wasserstein"):
            assert wanted in text


@pytest.mark.usefixtures("coarse_measuring")
def test_runs_with_the_same_settings_are_told_apart_by_their_ids_and_names(store, small_run, capsys):
    first, second = (small_run(n=40, steps=2) for _ in range(2))
    store.rename(first, name := "my <b>best</b> try")
    for run, is_named in ((first, True), (second, False)):
        assert cli.run(["show", run.id]) == 0
        opened, saved = pacviz.open_run(run.id), json.loads(served(run.id).body)
        for text in (words(opened.plot().to_dict()), words(saved), str(opened), capsys.readouterr().out):
            assert run.id in text and (name in text) == is_named

    runs = {"A": first, "B": second}
    compared = [
        compare.ComparedRun(k, run, THEOREMS["vae-5.1"], run.frames(), store.name(run))
        for k, run in runs.items()
    ]
    assert compare.results_table(compared).header[1] == f"A: {name}"
    assert compare.settings_table({"A": first}, {"A": name}).header[1] == f"A: {name}"
    for draw in (compare.stacked_terms, compare.over_training, compare.against_lam):
        figure = on_paper(draw(compared))
        assert all(wanted in words(figure) for wanted in (name, first.id, second.id))
        drawn = json.dumps(figure["data"])
        assert html.escape(name) in drawn and name not in drawn


def test_a_figure_has_a_runs_name_only_for_its_owner(store, monkeypatch):
    monkeypatch.setattr("pacviz.ui.server.visitor.classroom_limits", Limits)
    run = store_of("owner").submit(make_settings("vae", {"dataset": "ring", "n": 40, "steps": 2}))
    Queue(store).drain()
    store.rename(run, "a private name")
    for cookie, is_named in {"owner": True, "stranger": False, "": False}.items():
        assert ("a private name" in words(json.loads(served(run.id, cookie).body))) == is_named


@pytest.mark.parametrize("number", LESSONS)
def test_a_lessons_charts_are_saved_with_its_controls_and_named_axes(number):
    lesson = LESSONS[number]
    state = lesson.state()
    for blocks in (*(each.show(state) for each in lesson.experiments), lesson.answer(state)):
        for chart in (block for block in with_captions(number, state, blocks) if isinstance(block, Chart)):
            figure = on_paper(chart.figure)
            assert axes_are_named(figure), chart.alt
            assert all(control.stops[control.default] in words(figure) for control in lesson.controls)


def served(run_id, cookie="", **query):
    query = {"kind": "terms", "bound": "vae-5.1", "frame": 0, "lam": 20_000, "delta": 0.05} | query
    scope = {"type": "http", "path_params": {"run": run_id}, "query_string": urlencode(query).encode()}
    return send_figure(Request(scope | {"headers": [(b"cookie", f"{COOKIE}={cookie}".encode())]}))


def test_a_lab_saves_an_earlier_frame_as_an_estimate():
    text = words(json.loads(served(VAE).body))
    assert "Shown at step 0" in text and "λ = 20000, estimate" in text and "With probability" not in text


@pytest.mark.parametrize(
    "query",
    [{"frame": -1}, {"lam": 0}, {"lam": 1e-320}, {"delta": 2}, {"kind": "x"}, {"bound": "x"}],
    ids=str,
)
def test_a_figure_that_does_not_exist_is_refused(query):
    assert served(VAE, **query).status_code == 404


def test_each_kind_of_figure_is_drawn_or_refused_at_a_first_frame_and_a_failed_run_has_none(small_run):
    run = small_run(dataset="penguins", n=None, steps=2)
    for bound_id in pacviz.open_run(run.id).bounds().index:
        assert {served(run.id, bound=bound_id, kind=kind).status_code for kind in KINDS} <= {200, 404}
    assert served(run.id).status_code == 200
    run.set_state("failed")
    assert served(run.id).status_code == 404


def test_no_caption_gives_theorem_4_4_the_whole_1_minus_delta(monkeypatch):
    without_workers(monkeypatch)
    ladder = pacviz.open_run("example-vae-gaussian-manifold").plot("vae-4.4", kind="ladder")
    assert "vae-4.4 holds with only 94%." in words(ladder)
    sweep = pacviz.sweep("vae", dataset="gaussian-manifold", ambient_dim=2, n=50, steps=2, seed=[0, 1])
    assert "at least 94% for its run alone" in words(sweep.plot("vae-4.4"))
    assert "at least 95% for its run alone" in words(sweep.plot("vae-5.3"))
