"""The real app, started as a user starts it."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.helpers import wait_until


@contextmanager
def running_app(log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LABEL_STUDIO")}
    with log.open("ab") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "pyhighlights_core", "app", "--port", str(port)],
            env=environment | {"STREAMLIT_SERVER_HEADLESS": "true"},
            cwd=log.parent,
            stdout=output,
            stderr=output,
        )
    try:
        wait_until(lambda: server.poll() is not None or _listens(port))
        assert server.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
