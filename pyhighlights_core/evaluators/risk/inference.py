"""Each prompt's answer: from the cache, else from the model."""

import json
import threading
from collections.abc import Mapping, Sequence

from pyhighlights_core.cache import Cache
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.answers import NO_LOGPROBS, Answer, Backend
from pyhighlights_core.evaluators.risk.endpoint import Endpoint
from pyhighlights_core.evaluators.risk.prompts import Prompt
from pyhighlights_core.evaluators.risk.settings import RiskSettings
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.run import Run

# After this many answers without log-probabilities, and none with, asking on would only cost money.
_MAX_WITHOUT_LOGPROBS = 10


def backend_for(model: str, settings: RiskSettings) -> Backend:
    if settings.endpoint:
        return Endpoint(model, settings)
    from pyhighlights_core.evaluators.risk.local import LocalModel

    return LocalModel(model, settings)


def gather_answers(run: Run, settings: RiskSettings, rows: Sequence[Sequence[Prompt]]) -> dict[Prompt, Answer]:
    """Each answer is stored as it comes."""
    run.report(0, 1, "Loading the model")
    backend, cache = backend_for(run.manifest.model, settings), Cache(run.workspace_root / "cache" / "risk.sqlite")
    key_prefix = [backend.identity(), settings.method, settings.uses_chat, settings.thinking, settings.max_tokens]
    distinct = list(dict.fromkeys(map(tuple, rows)))
    keys = {prompt: json.dumps([*key_prefix, *prompt]) for prompts in distinct for prompt in prompts}
    # A failure may be the server's, and mended by the next run, so it is remembered for this run alone.
    stored = cache.get_many([*keys.values(), *(run.id + key for key in keys.values())])
    answers = {
        prompt: Answer.model_validate_json(found)
        for prompt, key in keys.items()
        if (found := stored.get(key) or stored.get(run.id + key))
    }
    lock = threading.Lock()

    def on_answers(new: Mapping[Prompt, Answer]) -> None:
        with lock:
            values = {(run.id if it.failure else "") + keys[prompt]: it.model_dump_json() for prompt, it in new.items()}
            cache.put_many({key: value.encode() for key, value in values.items()})
            answers.update(new)
            run.report(len(answers), len(keys), "Asking the model")
            if len(answers) >= _MAX_WITHOUT_LOGPROBS and all(
                answer.failure == "no_logprobs" for answer in answers.values()
            ):
                raise InputError(
                    f"Stopped after {len(answers)} requests: {NO_LOGPROBS}.",
                    Hint("Ask for a number instead.", "method", "numeric"),
                    code="no-logprobs",
                )

    if open_rows := [left for prompts in distinct if (left := [each for each in prompts if each not in answers])]:
        backend.answer(open_rows, on_answers)
    return answers
