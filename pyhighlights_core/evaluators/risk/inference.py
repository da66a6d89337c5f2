"""Each prompt's answer: from the cache, else from the model."""

import json
import time
from collections.abc import Mapping, Sequence

from pyhighlights_core.cache import Cache
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.answers import NO_LOGPROBS, Answer, Backend, score
from pyhighlights_core.evaluators.risk.endpoint import Endpoint
from pyhighlights_core.evaluators.risk.prompts import Prompt
from pyhighlights_core.evaluators.risk.settings import RiskSettings
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.run import Run

# After this many answers without log-probabilities, and none with, asking on would only cost money.
_MAX_WITHOUT_LOGPROBS = 10
_SECONDS_UNREMARKED = 10
# No token is shorter than a byte, and no server's window is by default smaller than this.
_BYTES_THAT_ALWAYS_FIT = 2048


def backend_for(model: str, settings: RiskSettings) -> Backend:
    if settings.endpoint:
        return Endpoint(model, settings)
    from pyhighlights_core.evaluators.risk.local import LocalModel

    return LocalModel(model, settings)


def is_long(prompt: Prompt) -> bool:
    return len(prompt.plain.encode()) > _BYTES_THAT_ALWAYS_FIT


def _is_reusable(prompt: Prompt, answer: Answer, settings: RiskSettings) -> bool:
    """An endpoint's unusable answer may be its server's fault, and mended since. A local model would repeat it."""
    if not settings.endpoint:
        return not answer.failure
    # Earlier versions did not look whether the server had cut the prompt.
    return score([answer])[1] is None and not (answer.prompt_tokens is None and is_long(prompt))


def gather_answers(run: Run, settings: RiskSettings, rows: Sequence[Sequence[Prompt]]) -> dict[Prompt, Answer]:
    """Each answer is stored as it comes."""
    run.report(0, 1, "Connecting" if settings.endpoint else "Loading the model")
    backend, cache = backend_for(run.manifest.model, settings), Cache(run.workspace_root / "cache" / "risk.sqlite")
    key_prefix = [backend.identity(), settings.method, settings.uses_chat, settings.thinking, settings.max_tokens]
    distinct = list(dict.fromkeys(map(tuple, rows)))
    keys = {prompt: json.dumps([*key_prefix, *prompt]) for prompts in distinct for prompt in prompts}
    stored = cache.get_many(keys.values())
    found = ((prompt, Answer.model_validate_json(stored[key])) for prompt, key in keys.items() if key in stored)
    answers = {prompt: answer for prompt, answer in found if _is_reusable(prompt, answer, settings)}
    last_answer = time.monotonic()

    def on_answers(new: Mapping[Prompt, Answer]) -> None:
        nonlocal last_answer
        if kept := {keys[prompt]: it for prompt, it in new.items() if _is_reusable(prompt, it, settings)}:
            cache.put_many({key: answer.model_dump_json().encode() for key, answer in kept.items()})
        answers.update(new)
        last_answer = time.monotonic() if new else last_answer
        waited = round(time.monotonic() - last_answer)
        detail = f"Waiting for the endpoint: no answer for {waited} seconds" if waited >= _SECONDS_UNREMARKED else ""
        run.report(len(answers), len(keys), "Asking the model", detail=detail)
        if len(answers) >= _MAX_WITHOUT_LOGPROBS and all(it.failure == "no_logprobs" for it in answers.values()):
            raise InputError(
                f"Stopped after {len(answers)} requests: {NO_LOGPROBS}.",
                Hint("Ask for a number instead.", "method", "numeric"),
                code="no-logprobs",
            )

    if open_rows := [left for prompts in distinct if (left := [each for each in prompts if each not in answers])]:
        backend.answer(open_rows, on_answers)
    return answers
