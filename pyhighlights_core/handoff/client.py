"""A connection to Label Studio, and what each way of failing means to the user."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx
from pydantic import ValidationError

from pyhighlights_core.errors import InputError
from pyhighlights_core.services import SERVICES, configured_address, configured_key
from pyhighlights_core.wording import quoted

URL_VARIABLE, KEY_VARIABLE = SERVICES["label-studio"]
FIRST_ANSWER_SECONDS = 20
WORK_SECONDS = 180
# Label Studio Cloud takes one import a second.
PAUSE_SECONDS = 1.0
_MAX_PAUSES, _LONGEST_PAUSE = 8, 30

_EXAMPLE = "such as http://localhost:8080"
_NEW_KEY = "In Label Studio, open Account & Settings, then Personal Access Token, and create one."

Progress = Callable[[int, int], object]
"""Called with the work done and the work in all. It may raise `TransferCancelled` while some is left."""


class TransferCancelled(InputError):
    """The user cancelled a push or a pull between two requests."""


@dataclass(frozen=True)
class Server:
    url: str
    key: str = field(repr=False)

    @classmethod
    def at(cls, address: str = "", key: str = "") -> "Server":
        """What is left empty comes from the environment, whose key goes to the environment's address alone."""
        url = _check_address(address.strip() or configured_address("label-studio"))
        key = key.strip() or configured_key(url, "label-studio") or ""
        if not key and os.environ.get(KEY_VARIABLE, "").strip():
            raise InputError(
                f"Give the key for {url}. The one in {KEY_VARIABLE} is only sent to {URL_VARIABLE}.", code="missing-key"
            )
        if not key:
            raise InputError(f"The key to Label Studio is missing ({KEY_VARIABLE}). {_NEW_KEY}", code="missing-key")
        if not re.fullmatch(r"[!-~]+", key):
            raise InputError(
                "The key holds a space, a line break or a special character. Copy it again, on its own.",
                code="invalid-key",
            )
        return cls(url, key)


def _check_address(address: str) -> str:
    # A faulty address is never quoted whole: it may be a key in the wrong field, or hold a password.
    if not address:
        raise InputError(
            f"The address of Label Studio is missing ({URL_VARIABLE}). Give one, {_EXAMPLE}.", code="missing-address"
        )
    if not address.lower().startswith(("http://", "https://")):
        raise InputError(
            f"The address of Label Studio must start with http:// or https://, {_EXAMPLE}.", code="invalid-address"
        )
    try:
        url = httpx.URL(address)
        well_formed = url.host.encode("idna") and (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        well_formed = False
    if not well_formed:
        raise InputError(
            f"The address of Label Studio has no valid host and port. Give one {_EXAMPLE}.", code="invalid-address"
        )
    if url.userinfo:
        raise InputError(
            "Leave the user name and password out of Label Studio's address: the key logs you in.",
            code="invalid-address",
        )
    bare = re.split(r"[?#]", address)[0].rstrip("/")
    if page := re.search(r"(?<!/)/(projects|user|organization|api)(/|$)", bare):
        raise InputError(
            f"That is the address of a page in Label Studio. Give the server's own: {bare[: page.start()]}",
            code="invalid-address",
        )
    return bare


class _Http(httpx.Client):
    """Checks every answer, and waits out a rate limit: a request that got 429 was not carried out."""

    def __init__(self, server: Server, trust_env: bool) -> None:
        super().__init__(timeout=FIRST_ANSWER_SECONDS, trust_env=trust_env)
        self._server = server

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        response = super().send(request, **options)
        for attempt in range(1, _MAX_PAUSES + 1):
            if response.status_code != 429:
                break
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(float(asked) if asked.isdecimal() else attempt * PAUSE_SECONDS, _LONGEST_PAUSE))
            response = super().send(request, **options)
        _check_response(self._server, response)
        return response


@contextmanager
def connect(server: Server) -> Iterator[Any]:
    """The SDK's client, once the server has accepted the key. Any failure in the block becomes an `InputError`."""
    # Imported late: it takes a second.
    from label_studio_sdk import LabelStudio
    from label_studio_sdk.core.api_error import ApiError

    # Redirects stay off, so the key goes nowhere but to the address given; a proxy is no way to this computer.
    remote = httpx.URL(server.url).host not in ("127.0.0.1", "localhost", "::1")
    try:
        with _Http(server, trust_env=remote) as http:
            # No retries: an import that is sent again is stored again.
            client = LabelStudio(
                base_url=server.url, api_key=server.key, httpx_client=http, timeout=WORK_SECONDS, max_retries=0
            )
            try:
                user = client.users.whoami(request_options={"timeout_in_seconds": FIRST_ANSWER_SECONDS})
            except (ValidationError, TypeError):  # JSON of another shape.
                user = None
            if not getattr(user, "email", None):
                raise _not_label_studio(server)
            yield client
    # `from None`: these errors hold the request, and with it the key.
    except ApiError as error:
        raise _refusal(server, error.status_code, error.body) from None
    except httpx.HTTPError as error:
        raise _unreachable(server, error) from None


def find_projects(client: Any, title: str) -> list[Any]:
    # The server's filter ignores case and matches parts of titles.
    return [project for project in client.projects.list(title=title, page_size=100) if project.title == title]


def import_tasks(client: Any, project: int, tasks: list[dict[str, Any]]) -> None:
    """Returns once they are stored. Label Studio Cloud and Enterprise only queue an import, and give its number."""
    number = client.projects.import_tasks(id=project, request=tasks).import_
    deadline = time.monotonic() + WORK_SECONDS
    while number is not None and (found := client.projects.imports.get(project, number)).status != "completed":
        if found.status == "failed":
            reason = quoted(found.error or "no reason given", 400)
            raise InputError(f"Label Studio could not import the texts: {reason}.", code="import-failed")
        if time.monotonic() > deadline:
            raise InputError(
                f"Label Studio has not finished import {number} after {WORK_SECONDS} seconds. "
                "Wait until its texts show in the project.",
                code="timeout",
            )
        time.sleep(PAUSE_SECONDS)


def _check_response(server: Server, response: httpx.Response) -> None:
    """Stops what the SDK would choke on while reading it as JSON."""
    if response.has_redirect_location:
        target = response.url.join(response.headers["location"])
        raise InputError(
            f"{server.url} redirects to {target.scheme}://{target.netloc.decode()}. "
            "If Label Studio is there, give that address; a login page in front of it cannot be passed.",
            code="redirected",
        )
    if response.is_server_error or response.status_code in (413, 429):
        raise InputError(
            f"The server at {server.url} failed with error {response.status_code} ({response.reason_phrase}). "
            "Try again in a while; if it fails again, its log says why.",
            code="server-error",
        )
    if response.status_code == 404 and response.url.path.endswith(("/whoami", "/token/refresh/")):
        raise _not_label_studio(server)
    response.read()
    try:
        response.json()
    except ValueError:
        raise _not_label_studio(server) from None


def _not_label_studio(server: Server) -> InputError:
    return InputError(
        f"Something answers at {server.url}, but it is not Label Studio. Check the address and its port.",
        code="wrong-server",
    )


def _refusal(server: Server, status: int | None, body: object) -> InputError:
    if not isinstance(body, dict) or "detail" not in body:
        return _not_label_studio(server)
    reason = str(body.get("validation_errors") or body["detail"]).replace(server.key, "[the key]")
    if status == 401 and "legacy" in reason:
        return InputError(
            f"The key is a legacy token, and those are turned off at {server.url}. {_NEW_KEY}", code="legacy-key"
        )
    if status == 401 and "has expired" in reason:
        return InputError(f"The key has expired. {_NEW_KEY}", code="expired-key")
    if status == 401:
        return InputError(
            f"Label Studio at {server.url} does not accept the key: it is wrong or revoked. {_NEW_KEY}",
            code="key-refused",
        )
    if status == 403:
        return InputError(
            f"The key's account may not do this at {server.url}. Use the key of a project manager.", code="forbidden"
        )
    return InputError(
        f"The server at {server.url} refused the request with error {status}: {quoted(reason, 400)}",
        code="request-refused",
    )


def _unreachable(server: Server, error: httpx.HTTPError) -> InputError:
    if isinstance(error, httpx.ConnectError) and "SSL" in str(error):
        return InputError(
            f"No secure connection to {server.url}: its certificate is not trusted, or its address starts with http://.",
            code="tls-failed",
        )
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return InputError(
            f"Nothing answers at {server.url}. Check the address, and that Label Studio is running.", code="unreachable"
        )
    if isinstance(error, httpx.TimeoutException):
        return InputError(
            f"The server at {server.url} took the connection, then stayed silent. It may be overloaded.", code="timeout"
        )
    return InputError(
        f"The connection to {server.url} broke off. Check that Label Studio is still running.", code="connection-lost"
    )
