"""Two visitors of one classroom server, and the nginx block that the docs give."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from pacviz.runs.scheduling.queue import slot_count
from scripts.serving import Server
from tests.browser.acts import (
    as_a_stranger,
    button,
    enter,
    expect_alert,
    expect_none,
    go_to,
    in_address,
    part,
    press,
    run_in_address,
    unfold,
    upload,
    value,
)
from tests.browser.waiting import settle

NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{ access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
scgi_temp_path .; server {{ listen 127.0.0.1:PORT; {block} }} }}"""


@pytest.fixture
def proxied(classroom, tmp_path):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no nginx to test the proxy with.")
    docs = (Path(__file__).parents[2] / "docs" / "classroom.md").read_text(encoding="utf-8")
    server = urlsplit(classroom[0])
    block = re.search(r"```nginx\n(.*?)```", docs, re.DOTALL)[1]
    block = block.replace("127.0.0.1:8501", server.netloc).replace("/pacviz/", f"{server.path}/")
    (tmp_path / "template").write_text(NGINX.format(block=block))
    start = f"sed s/PORT/{{port}}/ template > nginx.conf && exec {nginx} -e stderr -p . -c nginx.conf"
    with Server(tmp_path, ["sh", "-c", start], cwd=tmp_path) as proxy:
        yield f"{proxy.url}{server.path}"


def test_visitors_keep_their_own_runs_take_turns_and_can_only_watch_anothers(page, classroom):
    url, store = classroom
    page.goto(f"{url}/vae?steps=60000&n=500")
    press(page, "Train")
    expect_alert(page, "This server allows 50,000 steps")
    unfold(page, "More settings")
    enter(page, "Steps", "50000")
    press(page, "Train")
    hers, her_link = run_in_address(page, store), page.url
    assert "pacviz_visitor" not in page.evaluate("document.cookie")

    with as_a_stranger(page):
        page.goto(f"{url}/runs")
        expect(page.get_by_text("Example").first).to_be_attached()
        settle(page)
        assert hers.id not in page.content()
        go_to(page, "VAE lab")
        expect(part(page, "tag")).to_have_text("Example")

        page.goto(her_link)
        expect(part(page, "tag")).to_have_text("Shared with you")
        expect(part(page, "state")).to_contain_text("Training")
        expect(value(page, "empirical")).not_to_have_text(value(page, "empirical").inner_text())
        expect(button(page, "Stop")).to_be_disabled()
        press(page, "Train")
        expect(part(page, "tag")).to_have_text("Your run")
        if slot_count() == 1:
            expect(part(page, "state")).to_have_text("Queued: you are next")
        press(page, "Stop")
        expect(part(page, "state")).to_have_text("Stopped")

        page.goto(f"{url}/runs?runs={hers.id}")
        expect(page.get_by_text("pacviz train vae")).to_be_attached()
        for name in ("Stop", "Delete"):
            expect_none(page.get_by_role("button", name=name))

    page.goto(f"{url}/vae")  # A new session, with no link.
    expect(part(page, "tag")).to_have_text("Your run")
    assert in_address(page, "run") == hers.id
    assert hers.progress().state == "running"
    press(page, "Stop")
    expect(part(page, "status")).to_contain_text("certified")


def test_uploads_cookies_and_live_frames_pass_through_the_docs_proxy(page, proxied):
    page.goto(f"{proxied}/data")
    upload(page, "few.csv", "a,b\n" + "".join(f"{row % 13},{row * 7 % 31}\n" for row in range(60)))
    expect(page.get_by_role("button", name="Remove few.csv")).to_be_visible()
    press(page, "Train a VAE")
    in_address(page, "run")
    page.goto(f"{proxied}/vae")
    expect(part(page, "tag")).to_have_text("Your run")
    expect(part(page, "status")).to_contain_text("certified")
