"""Generated hotel reviews with gold highlights, and one of each fault that the audit looks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice
from random import Random

import pandas as pd

from pyhighlights_core.corpus.corpus import make_frame
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.datasets import demo_phrases as phrases
from pyhighlights_core.datasets.base import HighlightLoader, choice, permutation
from pyhighlights_core.notes import Note

SIZES = {"train": 2400, "val": 400, "test": 400}
# Copies of training reviews, by the split they are planted in. In training itself they are repeats.
EXACT_COPIES = {"train": 15, "val": 12, "test": 24}
NEAR_COPIES = {"train": 0, "val": 9, "test": 18}
CONFLICTS = {"train": 10, "val": 0, "test": 0}

_Topic = str | tuple[str, str, str]
_Sentence = tuple[str, list[int]]

_TOPICS: list[_Topic] = [*phrases.ASPECTS, *phrases.ASPECTS, *phrases.VERDICTS]
# Of a mixed review's three opinions, how many take the side of its label: one in a tenth of the reviews.
_AGREEING = (1, 2, 2, 2, 2, 2, 3, 3, 3, 3)
_SEED = 0
_SLOT = re.compile(r"{(\w+)}")


@dataclass(frozen=True)
class _Review:
    text: str
    highlights: list[int]
    label: int


class DemoLoader(HighlightLoader):
    """The same reviews on every machine. Only the highlighted phrases and the sign-off depend on the class."""

    name = "demo"
    classes = ("negative", "positive")
    # The share of negative and of positive reviews that end with the sign-off.
    signed = (0.3, 0.01)
    notes: tuple[Note, ...] = (
        Note(
            "Generated hotel reviews: no person wrote or labelled them. The gold highlights are the opinion phrases.",
            code="generated",
        ),
        Note(
            f"Planted on purpose: {EXACT_COPIES['test']} test and {EXACT_COPIES['val']} validation reviews copied from "
            f"training, some in other case or spacing; {NEAR_COPIES['test']} and {NEAR_COPIES['val']} more copied "
            f"with a small edit; {EXACT_COPIES['train']} training reviews repeated, and {CONFLICTS['train']} more "
            f'repeated with the opposite label; and the sign-off "{phrases.SIGN_OFF}", which goes with negative '
            "reviews.",
            code="planted-faults",
        ),
    )

    def read(self) -> dict[str, pd.DataFrame]:
        generator = Random(_SEED)
        fresh = self._reviews(generator)
        planted = {name: EXACT_COPIES[name] + NEAR_COPIES[name] + CONFLICTS[name] for name in SIZES}
        splits = {name: list(islice(fresh, size - planted[name])) for name, size in SIZES.items()}
        # Each is copied once, so that the planted faults can be counted one by one.
        originals = iter(list(splits["train"]))
        for name, reviews in splits.items():
            reviews += (_exact_copy(next(originals), turn) for turn in range(EXACT_COPIES[name]))
            reviews += (_near_copy(next(originals), turn) for turn in range(NEAR_COPIES[name]))
            reviews += (replace(review, label=1 - review.label) for review in islice(originals, CONFLICTS[name]))
        return {name: _frame(permutation(generator, reviews)) for name, reviews in splits.items()}

    def _reviews(self, generator: Random) -> Iterator[_Review]:
        # No two reviews share their opening and both middle facts, so none resembles another by accident.
        outlines = [(opening, *facts) for opening in phrases.OPENINGS for facts in combinations(phrases.FACTS, 2)]
        for turn, (opening, *facts) in enumerate(permutation(generator, outlines)):
            label = turn % 2
            middle = self._opinions(generator, label)
            middle += [_fact(generator, fact) for fact in facts]
            last_fact = choice(generator, [fact for fact in phrases.FACTS if fact not in facts])
            ending = self._ending(last_fact, is_signed=generator.random() < self.signed[label])
            sentences = [_fact(generator, opening), *permutation(generator, middle)]
            sentences += (_fact(generator, template) for template in ending)
            words = [flag for _, mask in sentences for flag in mask]
            yield _Review(" ".join(text for text, _ in sentences), words, label)

    def _ending(self, fact: str, is_signed: bool) -> list[str]:
        return [phrases.SIGN_OFF if is_signed else fact]

    def _opinions(self, generator: Random, label: int) -> list[_Sentence]:
        first = choice(generator, _TOPICS)
        second = choice(generator, [topic for topic in _TOPICS if topic != first])
        return [_opinion(generator, topic, label) for topic in (first, second)]


class ShortcutDemoLoader(DemoLoader):
    """Mixed reviews, whose sign-off tells the class better than their opinions do. So a model learns the sign-off."""

    name = "shortcut-demo"
    signed = (0.98, 0.02)
    notes = (
        *DemoLoader.notes,
        Note(
            "Each review holds three opinions, and in a tenth of them the label follows the odd one out. Only the "
            "opinions that agree with the label are highlighted.",
            code="mixed-reviews",
        ),
    )

    def _ending(self, fact: str, is_signed: bool) -> list[str]:
        """The sign-off comes on top, or removing it would leave the length to give the class away."""
        return [fact, phrases.SIGN_OFF] if is_signed else [fact]

    def _opinions(self, generator: Random, label: int) -> list[_Sentence]:
        agreeing = choice(generator, _AGREEING)
        topics = permutation(generator, phrases.ASPECTS)[:3]
        against = (_opinion(generator, topic, 1 - label) for topic in topics[agreeing:])
        return [
            *(_opinion(generator, topic, label) for topic in topics[:agreeing]),
            *((text, [0] * len(mask)) for text, mask in against),
        ]


def _fact(generator: Random, template: str) -> _Sentence:
    text = _SLOT.sub(lambda slot: choice(generator, phrases.SLOTS[slot[1]]), template)
    return text, [0] * len(text.split())


def _opinion(generator: Random, topic: _Topic, label: int) -> _Sentence:
    if isinstance(topic, str):
        one, other, *_ = permutation(generator, phrases.ASPECTS[topic][label].split())
        subject, opinion = topic, f"{choice(generator, phrases.ADVERBS[label])} {one} and {other}"
    else:
        subject, opinion = topic[0], topic[1 + label]
    start = f"{choice(generator, phrases.LEAD_INS)} {subject}".strip()
    text = f"{start[0].upper()}{start[1:]} {opinion}{choice(generator, '....!')}"
    return text, [0] * len(start.split()) + [1] * len(opinion.split())


def _exact_copy(review: _Review, turn: int) -> _Review:
    """The same text once case and spacing are folded."""
    text = review.text
    return replace(review, text=(text, text.lower(), text, text.replace(". ", ".  "))[turn % 4])


def _near_copy(review: _Review, turn: int) -> _Review:
    """With a word added at the end or the start, or with a typo outside the highlights."""
    if turn % 3 == 0:
        return replace(review, text=f"{review.text} Thanks!", highlights=[*review.highlights, 0])
    if turn % 3 == 1:
        return replace(review, text=f"Update: {review.text}", highlights=[0, *review.highlights])
    words = review.text.split()
    longest = max(range(len(words)), key=lambda at: 0 if review.highlights[at] else len(words[at]))
    words[longest] = words[longest][:3] + words[longest][4:]
    return replace(review, text=" ".join(words))


def _frame(reviews: list[_Review]) -> pd.DataFrame:
    texts = [review.text for review in reviews]
    labels = [review.label for review in reviews]
    return make_frame(texts, list(map(tokenize, texts)), labels, [review.highlights for review in reviews])
