"""Two visitors of one classroom server, behind the nginx block that the docs give."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.acts import button, enter, in_address, part, press, run_in_address, value
from tests.browser.serving import serving

NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{ access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
scgi_temp_path .; server {{ listen 127.0.0.1:PORT; {block} }} }}"""


@pytest.fixture
def proxied(classroom, tmp_path):
    url, store = classroom
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no nginx to test the proxy with.")
    docs = (Path(__file__).parents[2] / "docs" / "classroom.md").read_text(encoding="utf-8")
    server = urlsplit(url)
    block = re.search(r"```nginx\n(.*?)```", docs, re.DOTALL)[1]
    block = block.replace("127.0.0.1:8501", server.netloc).replace("/pacviz/", f"{server.path}/")
    (tmp_path / "template").write_text(NGINX.format(block=block))
    start = f"sed s/PORT/{{port}}/ template > nginx.conf && exec {nginx} -e stderr -p . -c nginx.conf"
    with serving(["sh", "-c", start], tmp_path, tmp_path) as proxy:
        yield f"{proxy}{server.path}"
    for run in store.readable_runs()[0]:
        run.request_stop()


@pytest.mark.slow
def test_visitors_keep_their_own_runs_take_turns_and_can_only_watch_anothers(
    browser, page, proxied, classroom
):
    ada, store = page, classroom[1]
    ada.goto(f"{proxied}/vae?steps=60000&n=500")
    press(ada, "Train")
    expect(ada.get_by_role("alert")).to_contain_text("This server allows 50,000 steps")
    enter(ada, "Seed", "7")
    ada.get_by_text("Variance, device, steps").click()
    enter(ada, "Steps", "40000")
    press(ada, "Train")
    hers = run_in_address(ada, store)
    ada.goto(f"{proxied}/vae")  # A new session, with no link.
    expect(part(ada, "tag")).to_have_text("Your run")
    expect(part(ada, "state")).to_contain_text("Training")
    assert in_address(ada, "run") == hers.id
    assert "pacviz_visitor" not in ada.evaluate("document.cookie")

    with browser.new_context() as other:
        bob = other.new_page()
        bob.goto(f"{proxied}/runs")
        expect(bob.get_by_text("Example").first).to_be_attached()
        assert hers.id not in bob.content()
        bob.get_by_role("link", name="VAE lab").click()
        expect(part(bob, "tag")).to_have_text("Example")

        bob.goto(ada.url)
        expect(part(bob, "tag")).to_have_text("Shared with you")
        expect(part(bob, "state")).to_contain_text("Training")
        expect(value(bob, "empirical")).not_to_have_text(value(bob, "empirical").inner_text())
        expect(button(bob, "Stop")).to_be_disabled()
        press(bob, "Train")
        expect(part(bob, "tag")).to_have_text("Your run")
        if len(os.sched_getaffinity(0)) <= 2:  # One slot.
            expect(part(bob, "state")).to_have_text("Queued: you are next")
        press(bob, "Stop")
        expect(part(bob, "state")).to_have_text("Stopped")

        bob.goto(f"{proxied}/runs?runs={hers.id}")
        expect(bob.get_by_text("pacviz train vae")).to_be_attached()
        for name in ("Stop", "Delete"):
            expect(bob.get_by_role("button", name=name)).to_have_count(0)
    assert hers.progress().state == "running"
    press(ada, "Stop")
    expect(part(ada, "status")).to_contain_text("certified")
