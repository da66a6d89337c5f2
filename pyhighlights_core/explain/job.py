"""What is done for a run of a user's own model: every answer first, then the words, which are stored as they come."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np
import pandas as pd

from pyhighlights_core.cache import Cache, model_identity
from pyhighlights_core.explain.erasure import only_words
from pyhighlights_core.explain.occlusion import MAX_REMOVALS
from pyhighlights_core.explain.own_model import WORDS_MISSING, OwnModel, prediction_columns
from pyhighlights_core.explain.predictor import is_of_function, predictor_of
from pyhighlights_core.metrics.faithfulness import Positions, faithfulness, random_positions
from pyhighlights_core.metrics.scores import all_scores, class_scores, random_word_scores
from pyhighlights_core.models.batches import batch_by_tokens
from pyhighlights_core.models.linear_baseline import linear_baselines
from pyhighlights_core.models.pretrained import translate_load_errors
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.kinds import ONLY_RESULT
from pyhighlights_core.runs.results import Scores
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

# Words that the model reads between two looks at whether the run was cancelled.
_WORDS_PER_STEP = 6000
# The first page of Review is a step of its own, so that it can be read at once.
_FIRST_TEXTS = 10
# Storing rewrites every row, so it waits until it is a small share of the work.
_SECONDS_BETWEEN_STORES, _WORK_PER_STORE = 3.0, 20
_FAITHFULNESS_TEXTS = 1000
# Part of each key in the cache. Raise it when a method's scores change.
_METHODS_VERSION = 1


def execute_run(run: Run) -> None:
    _Job(run).execute()


class _Job:
    def __init__(self, run: Run) -> None:
        self.run, self.began = run, time.monotonic() - (run.cost()["seconds"]["mean"] or 0)
        self.rows = run.corpus().splits["test"]
        self.texts, self.tokens = self.rows["text"].tolist(), self.rows["tokens"].tolist()
        self.model = cast(OwnModel, predictor_of(run))
        self.identity = None if is_of_function(run) else _identity(run)
        self.unread = list(map(self.model.unread_words, self.texts, self.tokens))

    def execute(self) -> None:
        whole = self._probabilities(self.texts, "Classifying the texts")
        scores: list[np.ndarray] = []
        next_store = 0.0
        if not self.run.finished_seeds:
            self._store(whole, scores)
        stored = self._stored_words()
        for step in self._word_steps():
            self.run.report(len(scores), len(whole), "Scoring words", detail=f"{self._so_far(len(scores))} so far")
            scores += self._scores(step, whole[step])
            if stored < len(scores) < len(whole) and (began := time.monotonic()) >= next_store:
                self._store(whole, scores)
                now = time.monotonic()
                next_store = now + max(_SECONDS_BETWEEN_STORES, _WORK_PER_STORE * (now - began))
        self._store(whole, scores)
        self._store(whole, scores, self._faithfulness(self.rows.join(prediction_columns(whole, scores)), whole))

    def _stored_words(self) -> int:
        """A resumed run goes through the cache from the start, and must not store fewer words than it had."""
        return int(np.flatnonzero(self.run.stored_predictions(ONLY_RESULT)["scores"].map(len)).max(initial=-1)) + 1

    def _so_far(self, done: int) -> str:
        return f"The words of {done:,} of the {count(len(self.texts), 'text')} are scored"

    def _word_steps(self) -> Iterator[list[int]]:
        read = [len(tokens) - len(unread) for tokens, unread in zip(self.tokens, self.unread, strict=True)]
        work = [max(1, words * min(words, MAX_REMOVALS)) for words in read]
        for rows in (range(len(work))[:_FIRST_TEXTS], range(_FIRST_TEXTS, len(work))):
            yield from batch_by_tokens(rows, work, 2 * _WORDS_PER_STEP)

    def _probabilities(self, texts: Sequence[str], doing: str) -> np.ndarray:
        parts = [np.empty((0, len(self.run.classes)))]
        for step in batch_by_tokens(range(len(texts)), [len(text.split()) + 2 for text in texts], _WORDS_PER_STEP):
            self.run.report(step[0], len(texts), doing)
            some = [texts[position] for position in step]
            parts.append(np.array(self._cached(some, lambda new: self.model.probabilities([some[at] for at in new]))))  # noqa: B023
        return np.concatenate(parts)

    def _scores(self, step: list[int], whole: np.ndarray) -> list[np.ndarray]:
        texts, tokens = [self.texts[at] for at in step], [self.tokens[at] for at in step]
        return self._cached(
            [[self.model.method, _METHODS_VERSION, *one] for one in zip(texts, tokens, strict=True)],
            lambda new: self.model.scores([texts[at] for at in new], [tokens[at] for at in new], whole[new]),
        )

    def _cached(
        self, questions: Sequence[object], compute: Callable[[list[int]], Sequence[np.ndarray] | np.ndarray]
    ) -> list[np.ndarray]:
        """`compute` is given the positions of the new questions. Nothing tells one function from another."""
        if self.identity is None:
            return list(compute(list(range(len(questions)))))
        cache = Cache(self.run.workspace_root / "cache" / "explained.sqlite")
        keys = [self.identity + json.dumps(question) for question in questions]
        known = cache.get_many(keys)
        if new := {key: position for position, key in enumerate(keys) if key not in known}:
            answers = zip(new, compute(list(new.values())), strict=True)
            computed = {key: answer.astype("<f8").tobytes() for key, answer in answers}
            cache.put_many(computed)
            known |= computed
        return [np.frombuffer(known[key], "<f8") for key in keys]

    def _faithfulness(self, predictions: pd.DataFrame, whole: np.ndarray) -> Scores:
        """Of the top words and of as many random ones, which are also scored on all the texts' gold words."""
        drawn = predictions.assign(selected=random_positions(predictions, 0))
        with_words = predictions[predictions["tokens"].map(len) > 0]
        sample = with_words.sample(min(len(with_words), _FAITHFULNESS_TEXTS), random_state=0)

        def measure(selected: pd.Series, words: str) -> dict[str, float | None]:
            def given(shown: Positions) -> np.ndarray:
                # Without what the model did not read, or a removal would let it in.
                read = [set(some).difference(self.unread[at]) for at, some in zip(sample.index, shown, strict=True)]
                texts = list(map(only_words, sample["text"], sample["tokens"], read))
                return self._probabilities(texts, f"Measuring how faithful {words} are")

            return faithfulness(given, sample, selected[sample.index].tolist(), whole[sample.index])

        chance = random_word_scores(predictions, 0)
        return {
            "own": measure(predictions["selected"], "the words"),
            "random": chance | measure(drawn["selected"], "random words"),
        }

    def _store(self, whole: np.ndarray, scores: list[np.ndarray], faithful: Scores | None = None) -> None:
        columns, classes = prediction_columns(whole, scores), self.run.classes
        predictions, is_whole = self.rows.join(columns), len(scores) == len(whole)
        metrics = all_scores(predictions, classes) if is_whole else class_scores(predictions, classes)
        warnings = self._limits()
        if not is_whole:
            text = f"{self._so_far(len(scores))}. The others have an answer, and get their words as the run goes on."
            warnings.append(Note(text, code=WORDS_MISSING, severity="warning"))
        self.run.store_result(
            self.rows[["sample_id"]].assign(split="test").join(columns),
            {"test": metrics | (faithful or {}).get("own", {})},
            linear_baselines(self.run.corpus(), predictions) | {"random_words": faithful["random"]} if faithful else {},
            {"seconds": round(time.monotonic() - self.began, 2)},
            warnings,
        )

    def _limits(self) -> list[Note]:
        notes = []
        if cut := sum(map(bool, self.unread)):
            text = f"{count(cut, 'text is', 'texts are')} longer than the model reads. The words past its end score 0."
            notes.append(Note(text, code="texts-truncated", severity="warning"))
        read = (len(tokens) - len(unread) for tokens, unread in zip(self.tokens, self.unread, strict=True))
        if self.model.method == "occlusion" and (long := sum(words > MAX_REMOVALS for words in read)):
            text = f"{count(long, 'text has', 'texts have')} over {MAX_REMOVALS} words, so neighbouring words were left"
            notes.append(Note(f"{text} out together, and share a score.", code="words-grouped"))
        return notes


def _identity(run: Run) -> str:
    """All that an answer depends on besides its text."""
    manifest = run.manifest
    with translate_load_errors(manifest.model):
        files = model_identity(manifest.model)
    return json.dumps([files, manifest.classes, manifest.settings["classes"], manifest.settings["pair"]])
