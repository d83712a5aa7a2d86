"""The Host and Origin headers that a real server on 127.0.0.1 accepts, on each kind of route and socket."""

import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
import streamlit as st

from pacviz.ui.server.app import app_options
from scripts.serving import PACVIZ, Server

RUN = "example-vae-circle"
ROUTES = [
    "/",
    "/vae",
    "/_pacviz/panel/history.js",
    f"/_pacviz/runs/{RUN}/figure?frame=1&bound=vae-5.1&lam=n&delta=0.05&kind=terms",
    "/_stcore/health",
    "/favicon.png",
]
SOCKETS = ["/_pacviz/lab", f"/_pacviz/runs/{RUN}", "/_stcore/stream"]
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
ACCEPTED, BAD_HOST, BAD_ORIGIN = {200, 101}, {400}, {403}


def status(server, path, headers, method="GET"):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse().status


def statuses(server, host, origin=None, base=""):
    headers = {"Host": host} | ({} if origin is None else {"Origin": origin})
    found = {status(server, base + path, headers) for path in ROUTES}
    return found | {status(server, base + path, headers | UPGRADE) for path in SOCKETS}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home")) as started:
        yield started


@pytest.mark.parametrize(
    "host", ["127.0.0.1:8501", "localhost:9000", "LOCALHOST", "app.localhost", "[::1]:8501", "10.1.2.3:80"]
)
def test_local_names_and_addresses_are_accepted(server, host):
    assert statuses(server, host) == statuses(server, host, f"http://{host}") == ACCEPTED


@pytest.mark.parametrize("host", ["other.test:8501", "localhost.other.test", "127.0.0.1.other.test", "[", ""])
def test_another_sites_name_is_refused(server, host):
    assert statuses(server, host) == statuses(server, host, f"http://{host}") == BAD_HOST
    assert status(server, f"/_pacviz/runs/{RUN}/samples", {"Host": host}) == 400


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:9000", "null", "http://[", ""])
def test_another_sites_page_is_refused(server, origin):
    assert statuses(server, "127.0.0.1:8501", origin) == BAD_ORIGIN
    assert status(server, "/_stcore/upload_file/a/b", {"Origin": origin}, "PUT") == 403


@pytest.mark.parametrize("flags", [[], ["--classroom"]], ids=["one user", "classroom"])
def test_allowed_hosts_are_the_only_hosts(home, flags, capfd):
    listed = "Example.test *.school.test ::1 not*valid"
    with Server(home, [*PACVIZ, *flags], STREAMLIT_SERVER_ALLOWED_HOSTS=listed) as server:
        for host in ("example.test:8443", "example.test.", "lab.school.test", "[::1]:8501"):
            assert statuses(server, host, f"https://{host}") == ACCEPTED, host
        for host in ("other.test", "school.test", "localhost", "127.0.0.1"):
            assert statuses(server, host) == BAD_HOST, host
    assert capfd.readouterr().err == ""


def test_allowed_origins_are_the_only_other_origins_even_with_cors_off(home):
    listed = "https://example.test/ bare.test"
    options = {"STREAMLIT_SERVER_CORS_ALLOWED_ORIGINS": listed, "STREAMLIT_SERVER_ENABLE_CORS": "false"}
    with Server(home, **options) as server:
        for origin in ("https://example.test", "http://bare.test:8080"):
            assert statuses(server, "127.0.0.1:8501", origin) == ACCEPTED, origin
        for origin in ("http://example.test", "https://other.test", "null"):
            assert statuses(server, "127.0.0.1:8501", origin) == BAD_ORIGIN, origin
        assert statuses(server, "example.test", "https://example.test") == ACCEPTED


def test_a_classroom_answers_to_a_proxys_name_but_not_to_another_sites_page(home):
    with Server(home, [*PACVIZ, "--classroom", "--base-path=pacviz"]) as server:
        assert statuses(server, "example.test", "https://example.test", "/pacviz") == ACCEPTED
        assert statuses(server, "example.test", "https://other.test", "/pacviz") == BAD_ORIGIN


@pytest.mark.parametrize(("address", "is_known"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_the_machines_name_counts_only_beyond_loopback(monkeypatch, address, is_known):
    """This starts no server."""
    monkeypatch.setattr("pacviz.ui.server.app.apply_patches", lambda: None)
    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    monkeypatch.setattr(socket, "gethostname", lambda: "Lab-PC")
    get_option = st.get_option
    monkeypatch.setattr(st, "get_option", lambda key: address if key == "server.address" else get_option(key))
    (names,) = app_options()["middleware"][0].args
    assert ("lab-pc" in names, "lab-pc.local" in names) == (is_known, is_known)
