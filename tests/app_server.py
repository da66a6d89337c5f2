"""The real app, started as a user starts it."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.helpers import wait_until

ROOT = Path(__file__).parents[1]
# Each ends in the flag that takes the port.
HIGHLIGHTS_APP = (sys.executable, "-m", "pyhighlights_core", "app", "--port")
STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running_app(log, command=HIGHLIGHTS_APP, *, port=None, environment=None, logs_faults=False, **options):
    """In the folder of `log`, unless `options` for the process name another. `environment` adds to this process's."""
    port = port or free_port()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("LABEL_STUDIO", "OPENAI"))}
    options = {
        "cwd": log.parent,
        "env": inherited | {"STREAMLIT_SERVER_HEADLESS": "true", **(environment or {})},
    } | options
    with log.open("ab") as output:
        server = subprocess.Popen([*command, str(port)], stdout=output, stderr=output, **options)
    try:
        wait_until(lambda: server.poll() is not None or listens(port))
        assert server.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()
    assert logs_faults or "Traceback" not in log.read_text(), log.read_text()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
