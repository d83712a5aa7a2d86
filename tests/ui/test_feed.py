import json
import socket

import pytest
from streamlit.web.server.server_util import is_url_from_allowed_origins

import pacviz
from pacviz.bounds.wording import sentence
from pacviz.ui import feed
from pacviz.ui.server import app_options


def news(run, start=0, delta=0.05):
    return json.loads(feed.news(run, start, delta))


@pytest.mark.parametrize("name", ["example-vae-two-gaussians", "example-wgan-ring"])
def test_the_panel_is_sent_the_python_apis_numbers_and_words_for_every_lam(store, name):
    sent, run = news(store.open(name), delta=0.01), pacviz.open_run(name)
    for bound_id, drawn in sent["frames"][-1]["bounds"].items():
        for index, lam in enumerate(sent["about"]["head"]["lams"][: len(drawn["total"])]):
            bound = run.bound(bound_id, lam=lam, delta=0.01)
            assert {term: values[index] for term, values in drawn["terms"].items()} == pytest.approx(
                bound.terms, rel=1e-5
            )
            claim = drawn["claim"].replace("{total}", drawn["totalText"][index])
            assert f"{claim} {drawn['verdict'][index]}" == sentence(bound)
    earlier = {bound["status"] for frame in sent["frames"][:-1] for bound in frame["bounds"].values()}
    assert earlier == {"estimate"}


def test_a_failed_run_is_sent_with_its_pictures_and_no_bound(small_run):
    run = small_run(steps=3)
    run.set_state("failed", "The disk is full.")
    sent = news(run)
    assert [frame["bounds"] for frame in sent["frames"]] == [{}, {}, {}][: len(run.frames()) - 1]
    assert "generated" in sent["frames"][0]["scene"]["traces"]


@pytest.mark.parametrize("model", ["vae", "wgan"])
@pytest.mark.parametrize("columns", [["<b>a</b>"], ["<b>a</b>", "b", "c"]])
def test_any_number_of_columns_is_drawn_and_their_names_stay_text(small_run, csv_file, model, columns):
    sent = news(small_run(model, data=csv_file(columns), n=None, steps=2))
    assert "&lt;b&gt;a&lt;/b&gt;" in sent["about"]["head"]["scenes"][0]["layout"]["xaxis"]["title"]["text"]


def test_an_unknown_origin_makes_the_server_look_nothing_up(monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "socket", lambda *arguments: attempts.append(arguments))
    monkeypatch.setattr(
        "streamlit.net_util._make_blocking_http_get", lambda url, timeout: attempts.append(url)
    )
    app_options()
    assert not is_url_from_allowed_origins("http://elsewhere.invalid")
    assert attempts == []
