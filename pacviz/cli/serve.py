"""`pacviz serve`: start the app's server."""

import errno
import ipaddress
import os
import re
import socket
import threading
import time
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from pacviz.cli.common.options import flags, given_flags, with_flags
from pacviz.cli.common.output import say
from pacviz.models.catalogue import validated
from pacviz.runs.home.limits import VARIABLE, Limits
from pacviz.runs.home.store import Store
from pacviz.util.errors import InputError
from pacviz.util.locations import APP_ROOT

_USUAL_PORTS = range(8501, 8601)


@with_flags(flags(Limits))
def serve(
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The port to listen on. Default: the first free from 8501."),
    ] = None,
    address: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    base_path: Annotated[
        str, typer.Option(metavar="PATH", help="Serve under this sub-path, as behind a reverse proxy.")
    ] = "",
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Give each visitor their own runs, within the --max limits.")
    ] = False,
    **values: str | None,
) -> None:
    """Start the app, and open it in a browser."""
    limits = _limits(classroom, given_flags(values))
    if not re.fullmatch(r"[A-Za-z0-9_~/-]*", base_path := base_path.strip("/")):
        raise InputError(f"--base-path takes letters, digits, / and - only, not {base_path!r}.")
    port = _free_port(address, port)
    try:
        Store().check_writable()
    except InputError as error:
        say(f"Warning: you can open stored runs, but none can be trained. {error}", stderr=True)
    if limits:
        os.environ[VARIABLE] = limits.model_dump_json()
    elif not _is_loopback(address):
        say(
            f"Warning: anyone who can reach {address} can see, stop and delete every run and read your data. "
            "To share this server, add --classroom.",
            stderr=True,
        )
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    threading.Thread(target=_announce, args=(host, port, base_path, not no_browser), daemon=True).start()

    from pacviz.ui.server.streamlit_internals import run_streamlit

    options = {
        "server.address": address,
        "server.port": port,
        "server.baseUrlPath": base_path,
        **({"server.maxUploadSize": limits.max_upload} if limits else {}),
        "server.headless": True,
        "browser.gatherUsageStats": False,
        "logger.hideWelcomeMessage": True,
    }
    run_streamlit(APP_ROOT / "app.py", options)


def _limits(classroom: bool, values: dict[str, str]) -> Limits | None:
    """Return a classroom server's limits, or None for a server with one user."""
    if values and not classroom:
        raise InputError(f"--{next(iter(values)).replace('_', '-')} needs --classroom.")
    return validated(Limits, values) if classroom else None


def _free_port(address: str, wanted: int | None) -> int:
    """Return the wanted port if it is free. If none is wanted, return the first free port from 8501."""
    if not re.fullmatch(r"[\w.:%-]{1,253}", address, re.ASCII):
        raise InputError(f"--address takes an address or a name of this machine, not {address!r}.")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            socket.create_server((address, port), family=family).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {address}: {error.strerror}. Choose another --address or --port."
                ) from None
        else:
            return port
    raise InputError(f"Port {port} is in use; choose another with --port.")


def _is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address).is_loopback
    return address == "localhost"


def _announce(host: str, port: int, base_path: str, open_browser: bool) -> None:
    """Wait until the server listens, then print its address and open the browser if asked to."""
    while True:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            break
        time.sleep(0.1)
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/{base_path}".rstrip("/")
    say(f"pacviz is at {url} (Ctrl-C ends it)")
    if open_browser:
        webbrowser.open(url)
