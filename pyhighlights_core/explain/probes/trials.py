"""Asking a model about changed texts, and judging the counts."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

import numpy as np
from scipy.special import bdtr

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.text import normalize, offsets, tokenize
from pyhighlights_core.explain.predictor import Predictor
from pyhighlights_core.explain.probes.changes import Change, Question
from pyhighlights_core.explain.probes.result import Example, Probe, Trial, shared_length
from pyhighlights_core.wording import count

Progress = Callable[[float, str], None]
"""Called with the share that is done, and the feature in hand."""

TEXTS = 300
FEWEST_TEXTS = 20
ALPHA = 0.05
# Every call is corrected for at least so many tests, so that a phrase asked alone and among others gets one answer.
TESTS = 50
MIN_EXCESS, MIN_ODDS_RATIO = 0.05, 3
# A control that turns so many answers hides whatever the change itself does.
_UNSTEADY = 0.5

_HELD_OUT, _EXAMPLES, _PILOT = 5000, 3, 32
# The first batches are small, so that a slow model meets the time limit.
_FIRST_BATCH, _LARGEST_BATCH = 2, 128
# Of a class that the model seldom gives, it may take many texts to find none.
_TRIED_PER_COUNTED = 4


@dataclass(frozen=True)
class _Case:
    text: str
    changed: str
    control: str


def ask(
    model: Predictor,
    corpus: Corpus,
    classes: Sequence[str],
    questions: Sequence[Question],
    texts: int = TEXTS,
    seconds: float = math.inf,
    progress: Progress = lambda done, feature: None,
) -> list[Probe]:
    """With `seconds`, each change gets a like share of that time, and is tried on fewer texts if need be."""
    changes = sum(len(question.changes) for question in questions)
    bench = _Bench(model, corpus, list(classes), texts, seconds, changes, progress)
    return [bench.answer(question, ALPHA / max(TESTS, changes)) for question in questions]


def held_out(corpus: Corpus) -> list[tuple[str, str | None]]:
    """Distinct test texts and then validation texts, with their classes, none of which is in training too.

    A corpus with neither split was not trained on here, so all of it serves.
    """
    names = [name for name in ("test", "val") if corpus.sizes.get(name)]
    found: dict[str, tuple[str, str | None]] = {}
    for frame in (corpus.splits[name] for name in names or corpus.splits):
        frame = frame.sample(min(len(frame), _HELD_OUT), random_state=0)
        for text, label in zip(frame["text"].tolist(), frame["label"].tolist(), strict=True):
            found.setdefault(normalize(text), (text, corpus.class_name(label)))
    found.pop("", None)
    for text in corpus.splits["train"]["text"].tolist() if names and "train" in corpus.splits else ():
        found.pop(normalize(text), None)
    return list(found.values())


class _Bench:
    def __init__(
        self,
        model: Predictor,
        corpus: Corpus,
        classes: list[str],
        texts: int,
        seconds: float,
        changes: int,
        progress: Progress,
    ) -> None:
        self._model, self._rows, self._classes, self._texts = model, held_out(corpus), classes, texts
        self._tokenizer = corpus.tokenizer
        self._end, self._changes, self._done, self._progress = time.monotonic() + seconds, changes, 0, progress
        self._known: dict[str, np.ndarray] = {}
        self._ran_out_of_time = self._was_cut_off = False

    def answer(self, question: Question, alpha: float) -> Probe:
        label = question.label
        trials: list[Trial] = []
        self._ran_out_of_time = self._was_cut_off = False
        if label not in self._classes and question.kind != "invariance" and question.changes:
            label, alpha = self._class_moved_to(question), alpha / len(self._classes)
        for change in question.changes:
            trials += filter(None, [self._trial(question, change, label)])
            self._done += 1
        trials.sort(key=lambda trial: not _is_shown(trial, alpha))
        relies = bool(trials) and _is_shown(trials[0], alpha)
        others = [name for name in self._classes if name != label]
        return Probe(
            key=question.key,
            feature=question.feature,
            kind=question.kind,
            label=label,
            other=others[0] if len(others) == 1 else None,
            relies=relies,
            cannot_tell="" if relies else question.obstacle or self._doubt(trials),
            trials=tuple(trials),
        )

    def _doubt(self, trials: list[Trial]) -> str:
        """Only putting it in can clear a model: a text that holds a shortcut may have good evidence besides."""
        added = next((trial for trial in trials if trial.direction == "add"), None)
        if added and added.texts >= FEWEST_TEXTS and not _is_large(added):
            return "harmless words turn half of its answers or more, too" * (added.control_rate >= _UNSTEADY)
        texts = count(added.texts if added else 0, "held-out text")
        if self._ran_out_of_time:
            return f"there was time for only {texts}. The command highlights probe has no time limit"
        cause = ". In the others it lies past the end of what the model reads" * self._was_cut_off
        return f"the change could be tried on {texts}, too few to rule out chance{cause}"

    def _is_read(self, case: _Case) -> bool:
        """A transformer stops at its length limit. That it ignores a change beyond it says nothing."""
        if not (unread_words := getattr(self._model, "unread_words", None)):
            return True
        longer = max(case.text, case.changed, key=len)
        words, start = tokenize(longer, self._tokenizer), shared_length(case.text, case.changed)
        unread = set(unread_words(longer, words))
        first = (
            next((at for at, (_, end) in enumerate(offsets(words, longer)) if end > start), None) if unread else None
        )
        self._was_cut_off |= first in unread
        return first not in unread

    def _trial(self, question: Question, change: Change, label: str | None) -> Trial | None:
        is_adding = change.direction == "add"
        rows = (text for text, gold in self._rows if not (is_adding and label is not None and gold == label))
        cases = filter(self._is_read, islice(_cases(rows, change, question.key), _TRIED_PER_COUNTED * self._texts))
        outcomes: list[tuple[bool, bool]] = []
        flipped: list[_Case] = []

        def has_turned(text: str, changed: str) -> bool:
            now = self._class(changed)
            return now != self._class(text) if label is None else (now == label) == is_adding

        for batch in self._batches(cases):
            self._read([case.text for case in batch])
            open_to_change = [case for case in batch if not has_turned(case.text, case.text)]
            open_to_change = open_to_change[: self._texts - len(outcomes)]
            self._read([text for case in open_to_change for text in (case.changed, case.control)])
            outcomes += [
                (has_turned(one.text, one.changed), has_turned(one.text, one.control)) for one in open_to_change
            ]
            flipped += [case for case in open_to_change if has_turned(case.text, case.changed)]
            self._progress((self._done + len(outcomes) / self._texts) / self._changes, question.feature)
            if len(outcomes) == self._texts:
                break
        if not outcomes:
            return None
        only_change, only_control = outcomes.count((True, False)), outcomes.count((False, True))
        # Short texts are read at a glance. Those that the control turns too show nothing about the change.
        flipped.sort(key=lambda case: (has_turned(case.text, case.control), len(case.text)))
        return Trial(
            direction=change.direction,
            action=change.action,
            texts=len(outcomes),
            flips=len(flipped),
            control_flips=sum(control for _, control in outcomes),
            # McNemar's exact test, one-sided.
            p_value=float(bdtr(only_control, only_control + only_change, 0.5)),
            examples=tuple(
                Example.of(case.text, case.changed, self._class(case.text), self._class(case.changed))
                for case in flipped[:_EXAMPLES]
            ),
        )

    def _class_moved_to(self, question: Question) -> str:
        gain = np.zeros(len(self._classes))
        cases = _cases((text for text, _ in reversed(self._rows)), question.changes[0], question.key)
        for batch in self._batches(islice(cases, _PILOT), share=0.25):
            self._read([text for case in batch for text in (case.changed, case.control)])
            gain += sum(self._known[case.changed] - self._known[case.control] for case in batch)
        return self._classes[int(gain.argmax())]

    def _batches(self, cases: Iterator[_Case], share: float = 1.0) -> Iterator[list[_Case]]:
        start, size = time.monotonic(), _FIRST_BATCH
        allowed = share * (self._end - start) / (self._changes - self._done)
        while batch := list(islice(cases, size)):
            if size > _FIRST_BATCH and time.monotonic() - start > allowed:
                self._ran_out_of_time = True
                return
            yield batch
            size = min(size + size // 2, _LARGEST_BATCH)

    def _read(self, texts: list[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._model.probabilities(new), strict=True))

    def _class(self, text: str) -> str:
        return self._classes[int(self._known[text].argmax())]


def _cases(texts: Iterator[str], change: Change, key: str) -> Iterator[_Case]:
    generator = Random(key)
    for text in texts:
        changed, control = change.rewrite(text, generator)
        if changed != text and changed.strip():
            yield _Case(text, changed, control)


def _is_large(trial: Trial) -> bool:
    rate, control = trial.flip_rate, trial.control_rate
    is_likelier = rate * (1 - control) >= MIN_ODDS_RATIO * control * (1 - rate)
    return trial.flips - trial.control_flips >= MIN_EXCESS * trial.texts and is_likelier


def _is_shown(trial: Trial, alpha: float) -> bool:
    return trial.p_value < alpha and _is_large(trial)
