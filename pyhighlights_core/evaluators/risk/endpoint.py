"""A language model behind an OpenAI-compatible address, as vLLM, llama.cpp, Ollama and many services offer."""

import math
import queue
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pyhighlights_core.evaluators.risk.answers import Answer, OnAnswers
from pyhighlights_core.evaluators.risk.connection import BadRequest, Connection, Stopped, TooLong
from pyhighlights_core.evaluators.risk.prompts import LETTERS, NUMBER_OPENING, Prompt
from pyhighlights_core.evaluators.risk.settings import RiskSettings

_CONCURRENT_REQUESTS = 4
_POLL_SECONDS, _SECONDS_TO_FINISH = 0.25, 2.0
_TOKENS_FOR_A_NUMBER = 24
# The most alternatives that OpenAI's own service lists.
_CHAT_TOP_LOGPROBS, _COMPLETION_TOP_LOGPROBS = 20, 5
# vLLM and llama.cpp heed the first, and Ollama the second. A strict server refuses one or both, and gets the rest.
_BY_TEMPLATE, _BY_EFFORT = {"chat_template_kwargs": {"enable_thinking": False}}, {"reasoning_effort": "none"}
_THINKING_OFF: tuple[dict[str, Any], ...] = (_BY_TEMPLATE | _BY_EFFORT, _BY_TEMPLATE, _BY_EFFORT, {})
_THINKING_ON: tuple[dict[str, Any], ...] = ({"chat_template_kwargs": {"enable_thinking": True}},)
# A count of tokens may be that of a cut prompt if it could fill a window, or is far too low for the prompt's length.
_SMALLEST_WINDOW, _LOWEST_REAL_COUNT, _MAX_CHARACTERS_A_TOKEN = 250, 16, 8
_FILLER = "Read all of this first. "


class Endpoint:
    def __init__(self, name: str, settings: RiskSettings) -> None:
        self.name, self.settings, self.address = name, settings, settings.endpoint.rstrip("/")

    def identity(self) -> str:
        return f"{self.name}@{self.address}"

    def render(self, prompt: Prompt) -> str:
        if not self.settings.uses_chat:
            return prompt.plain
        return "\n\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in prompt.messages)

    def answer(self, rows: Sequence[Sequence[Prompt]], on_answers: OnAnswers) -> None:
        """`on_answers` is also called with none while the server is silent, so that it can stop the run."""
        prompts = [prompt for prompts in rows for prompt in prompts]
        connection = Connection(self.address, self.name, self.settings)
        asker = _Asker(connection, self.settings, max(prompts, key=lambda prompt: len(prompt.user.encode())))
        waiting = iter(prompts)
        replies: queue.SimpleQueue[dict[Prompt, Answer] | Exception] = queue.SimpleQueue()
        # A request waits until an earlier reply has been read, since that may stop the run.
        room = threading.Semaphore(_CONCURRENT_REQUESTS)

        def work() -> None:
            try:
                with suppress(Stopped):
                    while room.acquire() and not connection.stopped.is_set() and (prompt := next(waiting, None)):
                        replies.put({prompt: asker.answer_to(prompt)})
            except Exception as error:
                replies.put(error)
                connection.stopped.set()

        # Daemons, since a thread that waits on a silent server can be neither ended nor waited for.
        threads = [threading.Thread(target=work, daemon=True) for _ in range(_CONCURRENT_REQUESTS)]
        for thread in threads:
            thread.start()
        try:
            for _ in prompts:
                on_answers(_next_reply(replies, connection, on_answers))
                room.release()
        finally:
            connection.stopped.set()
            room.release(_CONCURRENT_REQUESTS)
            deadline = time.monotonic() + _SECONDS_TO_FINISH
            for thread in threads:
                thread.join(max(0, deadline - time.monotonic()))
            connection.close()
            # Those that were under way are kept, and not paid for again. The first cause of the stop stands.
            while not replies.empty():
                if isinstance(late := replies.get(), dict):
                    with suppress(Exception):
                        on_answers(late)


def _next_reply(replies: queue.SimpleQueue, connection: Connection, on_answers: OnAnswers) -> dict[Prompt, Answer]:
    while True:
        try:
            reply = replies.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            on_answers({})
            connection.check_silence()
            continue
        if isinstance(reply, Exception):
            raise reply
        return dict(reply)


class _Asker:
    """Prompts as requests, and replies as answers. It learns what this server takes."""

    def __init__(self, connection: Connection, settings: RiskSettings, longest: Prompt) -> None:
        self._connection, self._settings, self._longest = connection, settings, longest
        self._switches = list(_THINKING_ON if settings.thinking else _THINKING_OFF)
        self._cut_to: int | None = None
        self._switch_lock, self._probe_lock = threading.Lock(), threading.Lock()

    def answer_to(self, prompt: Prompt) -> Answer:
        lengths = {"choice": 1, "numeric": _TOKENS_FOR_A_NUMBER, "reasoning": self._settings.max_tokens}
        try:
            reply = self._send(prompt, lengths[self._settings.method])
            answer, read = self._parse_choice(reply["choices"][0]), _prompt_tokens(reply)
            if self._was_cut(prompt, read):
                return Answer(failure="too_long")
        except TooLong:
            return Answer(failure="too_long")
        except (AttributeError, TypeError, LookupError):
            raise self._connection.incompatible() from None
        return answer.model_copy(update={"prompt_tokens": read})

    def _send(self, prompt: Prompt, max_tokens: int) -> Any:
        body: dict[str, Any] = {"temperature": 0, "max_tokens": max_tokens}
        choosing = self._settings.method == "choice"
        if not self._settings.uses_chat:
            body |= {"prompt": prompt.plain} | ({"logprobs": _COMPLETION_TOP_LOGPROBS} if choosing else {})
            return self._connection.post("/completions", body)
        body |= {"messages": prompt.messages}
        body |= {"logprobs": True, "top_logprobs": _CHAT_TOP_LOGPROBS} if choosing else {}
        while True:
            switch, *fallbacks = self._switches
            try:
                return self._connection.post("/chat/completions", body | switch)
            except BadRequest:
                if not fallbacks:
                    raise
                with self._switch_lock:
                    self._switches = min(self._switches, fallbacks, key=len)

    def _parse_choice(self, choice: dict[str, Any]) -> Answer:
        if self._settings.method == "choice":
            return _letters(choice.get("logprobs") or {})
        cut = choice.get("finish_reason") == "length"
        if self._settings.uses_chat:
            text = choice["message"].get("content") or ""
            # Cut off inside a block that the server's template had opened.
            opened = "<think>" if self._settings.thinking and cut and "</think>" not in text else ""
            return Answer(text=opened + text, cut=cut)
        if self._settings.method == "numeric":
            return Answer(text=NUMBER_OPENING + re.split(r"\D", choice["text"], maxsplit=1)[0])
        return Answer(text=choice["text"] or "", cut=cut)

    def _was_cut(self, prompt: Prompt, read: int) -> bool:
        """Ollama drops the start of a prompt that is past its window, and shows it only in its count of tokens.

        Its tokenizer is unknown here. But a cut prompt's count does not grow when words are added, and is always the
        same, so two requests find it. A prompt with that very count is tried again, since it may be so by chance.
        """
        too_few = _LOWEST_REAL_COUNT <= read < len(prompt.plain) / _MAX_CHARACTERS_A_TOKEN
        if read < _SMALLEST_WINDOW and not too_few:
            return False
        with self._probe_lock:
            if self._cut_to is None:
                doubled = self._longest._replace(user=2 * self._longest.user)
                length = self._count_tokens(doubled)
                self._cut_to = length if length and length == self._count_tokens(doubled, _FILLER) else 0
        return read == self._cut_to and read == self._count_tokens(prompt, _FILLER)

    def _count_tokens(self, prompt: Prompt, before: str = "") -> int:
        """0 from a server that refuses what it cannot read whole."""
        try:
            return _prompt_tokens(self._send(prompt._replace(user=before + prompt.user), 1))
        except (TooLong, BadRequest):
            return 0


def _prompt_tokens(reply: Any) -> int:
    tokens = (reply.get("usage") or {}).get("prompt_tokens")
    return tokens if isinstance(tokens, int) else 0


def _letters(logprobs: dict[str, Any]) -> Answer:
    """From either route's shape: llama.cpp uses the chat's on both. A letter that is not listed is impossible."""
    if content := logprobs.get("content"):
        listed = [(each["token"], each["logprob"]) for each in content[0].get("top_logprobs") or ()]
    else:
        listed = list(((logprobs.get("top_logprobs") or [None])[0] or {}).items())
    if not listed:
        return Answer(failure="no_logprobs")
    # JSON has no minus infinity, so that comes as null.
    chances = [(token.strip().lstrip("Ġ▁"), math.exp(min(log, 0))) for token, log in listed if log is not None]
    first, second = (sum(chance for token, chance in chances if token == letter) for letter in LETTERS)
    return Answer(letters=(first, second))
