"""Start a Label Studio of your own on this computer, installing it first if needed.

It gets a virtual environment apart from ours because its pinned libraries clash with ours.
Only the standard library is used here, so any Python 3.11 runs this file.
"""

import argparse
import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

REQUIREMENT = "label-studio==1.23.*"
HOME = Path(__file__).resolve().parents[1] / ".label-studio"
VENV = HOME / "venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
LOGIN = "admin@example.com"
LOGIN_FILE = "login.json"
START_SECONDS = 600


class ServerError(RuntimeError):
    """Label Studio could not be installed or started."""


@dataclass(frozen=True)
class Server:
    url: str
    login: str
    password: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def of(cls, data: Path) -> "Server":
        """The server that keeps its projects in `data`."""
        login = json.loads((data / LOGIN_FILE).read_bytes())
        # Read from the server's own database, so a key that was reset in the browser is still right.
        with closing(sqlite3.connect(data / "label_studio.sqlite3")) as database:
            query = "SELECT key FROM authtoken_token JOIN htx_user ON htx_user.id = user_id WHERE email = ?"
            (key,) = database.execute(query, [LOGIN]).fetchone()
        return cls(login["url"], LOGIN, login["password"], key)


def install() -> None:
    # Written last, so an install that was cut short is finished and not trusted.
    receipt = VENV / "installed.txt"
    if receipt.is_file() and receipt.read_text(encoding="utf-8") == REQUIREMENT:
        return
    print(f"Installing Label Studio into {VENV}: about 1 GB and two minutes, once.", file=sys.stderr)
    for command in (
        [sys.executable, "-m", "venv", str(VENV)],
        [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", REQUIREMENT],
    ):
        if subprocess.run(command, check=False).returncode:
            raise ServerError("Label Studio could not be installed; the lines above say why. Run this again to go on.")
    receipt.write_text(REQUIREMENT, encoding="utf-8")


@contextmanager
def running(data: Path, port: int = 0) -> Iterator[tuple[Server, "subprocess.Popen[bytes]"]]:
    """A server on 127.0.0.1 that keeps its projects in `data` and stops with the block. Port 0 is any free one."""
    port = _free(port)
    install()
    url = f"http://127.0.0.1:{port}"
    settings = {
        "BASE_DATA_DIR": str(data.absolute()),
        "HOST": url,
        "USERNAME": LOGIN,
        "PASSWORD": _keep_login(data, url),
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    environment = os.environ | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
    environment |= {"XDG_CONFIG_HOME": str(data.absolute()), "PYTHONUTF8": "1"}
    command = [str(PROGRAMS / "label-studio"), "start", "--no-browser", "--enable-legacy-api-token"]
    command += ["--internal-host", "127.0.0.1", "--port", str(port)]
    log = data / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise ServerError(f"Label Studio did not start. {_ending(log)}")
            time.sleep(0.5)
        yield Server.of(data), process
    finally:
        process.terminate()
        process.wait()


def blank_data() -> Path:
    """The data of a server that was started once and holds no project. A copy starts without a minute of migrations."""
    blank, unfinished = VENV / "blank-data", VENV / "blank-data.partial"
    install()
    if not blank.is_dir():
        shutil.rmtree(unfinished, ignore_errors=True)
        with running(unfinished):
            pass
        unfinished.rename(blank)
    return blank


def _free(port: int) -> int:
    """Given a busy port, Label Studio would quietly move to the next one."""
    try:
        with socket.create_server(("127.0.0.1", port)) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise ServerError(
            f"Port {port} cannot be used. Label Studio may be running there; if not, choose another with --port."
        ) from error


def _keep_login(data: Path, url: str) -> str:
    """The password, made on the first start and kept where only this user can read it."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = data / LOGIN_FILE
    password = json.loads(path.read_bytes())["password"] if path.is_file() else secrets.token_hex(12)
    path.touch(mode=0o600)
    path.write_text(json.dumps({"format": 1, "url": url, "password": password}), encoding="utf-8")
    return password


def _answers(port: int) -> bool:
    # Not urllib, which would send the request through a proxy if the environment names one.
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", "/health/")
        return connection.getresponse().status < 400
    return False


def _ending(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    return "\n".join([f"{log} ends:", *lines[-20:]])


def _serve(data: Path, port: int) -> None:
    print("Starting Label Studio. The first start takes about a minute.", file=sys.stderr)
    with running(data, port) as (server, process):
        print(
            f"\nAddress:  {server.url}\nLogin:    {server.login}\n"
            f"Password: {server.password}\nKey:      {server.key}\n\n"
            "Log in with the password. Give the address and the key to the Review page,\n"
            "or to `highlights push` as LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.\n"
            f"Your projects are kept in {data}. Ctrl+C stops the server.",
            flush=True,
        )
        process.wait()
    raise ServerError(f"Label Studio stopped. {_ending(data / 'server.log')}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Start a Label Studio of your own, installing it first if needed.")
    parser.add_argument("--install", action="store_true", help="install it, with the empty database that tests copy")
    parser.add_argument("--port", type=int, default=8080, help="default: %(default)s")
    parser.add_argument("--data", type=Path, default=HOME / "data", help="where projects are kept")
    arguments = parser.parse_args()
    # Being told to stop takes the server down too, as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            blank_data() if arguments.install else _serve(arguments.data, arguments.port)
    except (ServerError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
