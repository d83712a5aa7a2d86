"""A real server on loopback."""

import os
import socket
import subprocess
from contextlib import contextmanager

from tests.support import wait_until


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, home, cwd, **environment):
    """Runs `command` with `{port}` filled in, and yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [str(part).format(port=port) for part in command],
        cwd=cwd,
        env=os.environ | {"PACVIZ_HOME": str(home)} | environment,
    )
    try:
        wait_until(lambda: listens(port) or process.poll() is not None)
        assert process.poll() is None, "the server exited"
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(30)
