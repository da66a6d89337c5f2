"""Requests to an OpenAI-compatible address: its key, the rate limit, the timeout, and its errors in words."""

import math
import re
import threading
import time
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.settings import RiskSettings, setting_hint
from pyhighlights_core.extras import require
from pyhighlights_core.notes import Hint
from pyhighlights_core.services import SERVICES, configured_key
from pyhighlights_core.wording import count, quoted

_ADDRESS, _KEY = SERVICES["model"]
_TOO_LONG = re.compile(r"context[ _](length|window|size)|maximum model length|too long|too many tokens", re.IGNORECASE)
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")
_KEPT = "The answers so far are kept, so you can resume."
_SECONDS_TO_CONNECT = 10


class TooLong(Exception):
    """The server refused a prompt for its length."""


class BadRequest(InputError):
    """The server refused something else in a request, which it may take without an optional field."""


class Stopped(BaseException):
    """Not an `Exception`, which the client would answer with a retry."""


def key_secrets(address: str, key: str | None) -> dict[str, str]:
    """How a key reaches the worker: together with the one address that may be given it."""
    return {_ADDRESS: address, _KEY: key} if address and key else {}


class Connection:
    """Several threads may `post` at once."""

    def __init__(self, address: str, model: str, settings: RiskSettings) -> None:
        require("An endpoint", "openai")
        import openai

        self.address, self._model, self._settings = address, model, settings
        self._key = configured_key(address, "model") or ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The key holds a character that no key has. Copy it again.", code="invalid-key")
        self.stopped = threading.Event()
        self._rate_lock, self._last_sent, self._last_reply = threading.Lock(), -math.inf, -math.inf
        # By thread, when its unanswered request went out.
        self._sent: dict[int, float] = {}
        hooks = {"request": [self._before_sending], "response": [self._on_headers]}
        self._client = openai.OpenAI(
            # Services often give the address of one route.
            base_url=re.sub(r"(/chat)?/completions$", "", address),
            api_key="unused",
            max_retries=settings.retries,
            # Past `check_silence`, which ends the run. This retries one lost request among others that are answered.
            timeout=openai.Timeout(2 * settings.patience + 1, connect=_SECONDS_TO_CONNECT),
            http_client=openai.DefaultHttpxClient(event_hooks=hooks, follow_redirects=False),
        )

    def close(self) -> None:
        self._client.close()

    @property
    def silence(self) -> float:
        """For how many seconds a request has waited while none was answered. A server may take ours in turn."""
        waiting = list(self._sent.values())
        return time.monotonic() - max(min(waiting), self._last_reply) if waiting else 0.0

    def check_silence(self) -> None:
        if self.silence > (seconds := self._settings.patience):
            raise InputError(
                f"{self.address} sent no answer in {count(seconds, 'second')}. Check its server. {_KEPT}",
                setting_hint("If it is only slow, start again with a longer timeout.", "timeout", str(5 * seconds)),
                code="endpoint-timeout",
            )

    def _before_sending(self, request: Any) -> None:
        """Runs for retries too, so the rate limit covers them."""
        # The client fills headers from the environment, whatever the address.
        for header in set(request.headers) - set(_PLAIN_HEADERS):
            del request.headers[header]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        self._sent.pop(threading.get_ident(), None)
        with self._rate_lock:
            if self.stopped.wait(max(0, self._last_sent + 60 / self._settings.requests_per_minute - time.monotonic())):
                raise Stopped
            self._sent[threading.get_ident()] = self._last_sent = time.monotonic()

    def _on_headers(self, response: Any) -> None:
        # The wait before a retry is no silence. After a 200, the answer itself may still never come.
        if response.is_error:
            self._sent.pop(threading.get_ident(), None)

    def post(self, route: str, body: dict[str, Any]) -> Any:
        """The reply's JSON as it came, since servers differ from the shapes that the client knows."""
        import openai

        try:
            reply = self._client.post(route, body={"model": self._model, **body}, cast_to=object)
        except openai.APIStatusError as error:
            if error.status_code == 413 or (error.status_code in (400, 422, 500) and _TOO_LONG.search(error.message)):
                raise TooLong from None
            # From None: the server's own words may hold the key.
            raise self._refusal(error.status_code, error.body or error.message) from None
        except openai.APIConnectionError:
            raise InputError(
                f"{self.address} does not answer. Check that its server runs, then resume.", code="endpoint-unreachable"
            ) from None
        except (openai.APIError, ValueError):
            raise self.incompatible() from None
        finally:
            self._sent.pop(threading.get_ident(), None)
            self._last_reply = time.monotonic()
        if fault := _error_in(reply):
            if _TOO_LONG.search(str(fault)):
                raise TooLong
            raise InputError(
                f"{self.address} answered with an error: {self._words(fault)}. {_KEPT}", code="endpoint-refused"
            )
        return reply

    def incompatible(self) -> InputError:
        return InputError(
            f"{self.address} answers, but not as an OpenAI-compatible server does.",
            Hint("Its address usually ends in /v1.", "endpoint"),
            code="endpoint-incompatible",
        )

    def _refusal(self, status: int, fault: object) -> InputError:
        key_advice = f"Give its key, or set {_KEY} together with {_ADDRESS}: a key goes to no other address."
        advice = {
            401: key_advice,
            403: key_advice,
            404: f"Check that it serves {quoted(self._model, 200)}, and how the address ends: often in /v1.",
            429: "It is still busy after every retry. Resume later, or start again with fewer requests a minute.",
        }.get(status, _KEPT)
        text = f"{self.address} refused with status {status}: {self._words(fault)}. {advice}"
        return (BadRequest if status in (400, 422) else InputError)(text, code="endpoint-refused")

    def _words(self, fault: object) -> str:
        fault = _error_in(fault) or fault
        words = str((fault.get("message") or fault) if isinstance(fault, dict) else fault)
        return quoted(words.replace(self._key, "[key]") if self._key else words, 300)


def _error_in(reply: object) -> object:
    """What a reply says went wrong. Gateways put it beside the choices, inside one, or in a list."""
    if isinstance(reply, list) and reply:
        return _error_in(reply[0])
    if not isinstance(reply, dict):
        return None
    if not (choices := reply.get("choices")):
        return reply.get("error") or reply.get("message") or reply.get("detail")
    first = choices[0] if isinstance(choices, list) else None
    return reply.get("error") or (first.get("error") if isinstance(first, dict) else None)
