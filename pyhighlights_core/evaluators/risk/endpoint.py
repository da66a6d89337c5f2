"""A language model behind an OpenAI-compatible address, as vLLM, llama.cpp and many services offer."""

import math
import re
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.answers import Answer, OnAnswers
from pyhighlights_core.evaluators.risk.prompts import LETTERS, NUMBER_OPENING, Prompt
from pyhighlights_core.evaluators.risk.settings import RiskSettings
from pyhighlights_core.extras import require
from pyhighlights_core.notes import Hint
from pyhighlights_core.services import SERVICES, configured_key
from pyhighlights_core.wording import quoted

_ADDRESS, _KEY = SERVICES["model"]
_CONCURRENT_REQUESTS = 4
_TOKENS_FOR_A_NUMBER = 24
# The most alternatives that OpenAI's own service lists.
_CHAT_TOP_LOGPROBS, _COMPLETION_TOP_LOGPROBS = 20, 5
_TOO_LONG = re.compile(r"context[ _](length|window|size)|maximum model length|too long|too many tokens", re.IGNORECASE)
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")


def key_secrets(address: str, key: str | None) -> dict[str, str]:
    """How a key reaches the worker: together with the one address that may be given it."""
    return {_ADDRESS: address, _KEY: key} if address and key else {}


class Endpoint:
    def __init__(self, name: str, settings: RiskSettings) -> None:
        self.name, self.settings, self.address = name, settings, settings.endpoint.rstrip("/")
        self._key = configured_key(self.address, "model") or ""
        self._rate_lock, self._last_sent = threading.Lock(), -math.inf

    def identity(self) -> str:
        return f"{self.name}@{self.address}"

    def render(self, prompt: Prompt) -> str:
        if not self.settings.uses_chat:
            return prompt.plain
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in prompt.messages)

    def answer(self, rows: Sequence[Sequence[Prompt]], on_answers: OnAnswers) -> None:
        require("An endpoint", "openai")
        import openai

        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The key holds a character that no key has. Copy it again.", code="invalid-key")
        transport = openai.DefaultHttpxClient(event_hooks={"request": [self._before_sending]}, follow_redirects=False)
        client = openai.OpenAI(
            base_url=self.address, api_key="unused", max_retries=self.settings.retries, http_client=transport
        )
        stopped = threading.Event()

        # Each thread keeps its own answer, so those under way when the run stops are not paid for again.
        def ask(prompt: Prompt) -> None:
            try:
                if not stopped.is_set():
                    on_answers({prompt: self._ask(client, prompt)})
            except BaseException:
                stopped.set()
                raise

        with client, ThreadPoolExecutor(_CONCURRENT_REQUESTS) as threads:
            list(threads.map(ask, [prompt for prompts in rows for prompt in prompts]))

    def _before_sending(self, request: Any) -> None:
        """Runs for retries too, so the rate limit covers them."""
        # The client fills headers from the environment, whatever the address.
        for header in set(request.headers) - set(_PLAIN_HEADERS):
            del request.headers[header]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        with self._rate_lock:
            time.sleep(max(0, self._last_sent + 60 / self.settings.requests_per_minute - time.monotonic()))
            self._last_sent = time.monotonic()

    def _ask(self, client: Any, prompt: Prompt) -> Answer:
        import openai

        try:
            return (self._chat if self.settings.uses_chat else self._complete)(client, prompt)
        except openai.APIStatusError as error:
            if error.status_code == 413 or (error.status_code in (400, 422) and _TOO_LONG.search(error.message)):
                return Answer(failure="too_long")
            # From None: the server's own words may hold the key.
            raise InputError(self._status_message(error.status_code, error.message), code="endpoint-refused") from None
        except openai.APIConnectionError:
            raise InputError(
                f"{self.address} does not answer. Check that its server runs, then resume.", code="endpoint-unreachable"
            ) from None
        except (openai.APIError, AttributeError, TypeError, LookupError, ValueError):
            raise InputError(
                f"{self.address} answers, but not as an OpenAI-compatible server does.",
                Hint("Its address usually ends in /v1.", "endpoint"),
                code="endpoint-incompatible",
            ) from None

    def _status_message(self, status: int, reason: str) -> str:
        key_advice = f"Give its key, or set {_KEY} together with {_ADDRESS}: a key goes to no other address."
        advice = {
            401: key_advice,
            403: key_advice,
            404: f"Check that it serves {quoted(self.name, 200)}, and how the address ends: often in /v1.",
            429: "It is still busy after every retry. Resume later, or start again with fewer requests a minute.",
        }.get(status, "The answers so far are kept, so you can resume.")
        reason = reason.replace(self._key, "[key]") if self._key else reason
        return f"{self.address} refused with status {status}: {quoted(reason, 300)}. {advice}"

    @property
    def _request(self) -> dict[str, Any]:
        lengths = {"choice": 1, "numeric": _TOKENS_FOR_A_NUMBER, "reasoning": self.settings.max_tokens}
        return {"model": self.name, "temperature": 0, "max_tokens": lengths[self.settings.method]}

    def _chat(self, client: Any, prompt: Prompt) -> Answer:
        request, choosing = self._request, self.settings.method == "choice"
        if choosing:
            request |= {"logprobs": True, "top_logprobs": _CHAT_TOP_LOGPROBS}
        if self.settings.thinking:
            request["extra_body"] = {"chat_template_kwargs": {"enable_thinking": True}}
        reply = client.chat.completions.create(messages=prompt.messages, **request).choices[0]
        if choosing:
            listed = reply.logprobs.content[0].top_logprobs if reply.logprobs and reply.logprobs.content else None
            return _letters((each.token, each.logprob) for each in listed or ())
        text, cut = reply.message.content or "", reply.finish_reason == "length"
        # Cut off inside a block that the server's template had opened.
        opened = "<think>" if self.settings.thinking and cut and "</think>" not in text else ""
        return Answer(text=opened + text, cut=cut)

    def _complete(self, client: Any, prompt: Prompt) -> Answer:
        method = self.settings.method
        request = self._request | ({"logprobs": _COMPLETION_TOP_LOGPROBS} if method == "choice" else {})
        reply = client.completions.create(prompt=prompt.plain, **request).choices[0]
        if method == "choice":
            listed = reply.logprobs.top_logprobs[0] if reply.logprobs and reply.logprobs.top_logprobs else None
            return _letters((listed or {}).items())
        if method == "numeric":
            return Answer(text=NUMBER_OPENING + re.split(r"\D", reply.text, maxsplit=1)[0])
        return Answer(text=reply.text, cut=reply.finish_reason == "length")


def _letters(alternatives: Iterable[tuple[str, float]]) -> Answer:
    """A letter that is not listed counts as impossible."""
    probabilities = [(token.strip().lstrip("Ġ▁"), math.exp(min(logprob, 0))) for token, logprob in alternatives]
    if not probabilities:
        return Answer(failure="no_logprobs")
    first, second = (sum(probability for token, probability in probabilities if token == letter) for letter in LETTERS)
    return Answer(letters=(first, second))
