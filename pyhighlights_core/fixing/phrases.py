"""Phrases worth removing: the audit's shortcuts, grown to the whole footer as it is written."""

import re
from collections import Counter
from itertools import islice

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.corpus.rewriting import phrase_pattern

_MOST, _SAMPLE, _REACH = 5, 300, 1000
# A word belongs to the footer if this share of the texts with the phrase have it there.
_AGREEMENT = 0.7


def suspect_phrases(audit: Audit) -> list[str]:
    """Strongest first, and none that is part of another."""
    if not (result := audit.shortcuts):
        return []
    suspects = (
        shortcut
        for shortcut in result.with_judged(audit.marks)
        if shortcut.feature.words
        and shortcut.standing(audit.marks) in ("alarm", "weak", "undecided")
        and (
            shortcut.feature.boilerplate
            or shortcut.standing(audit.marks) == "alarm"
            or shortcut.judgement(audit.marks) == "artefact"
        )
    )
    found: list[str] = []
    for shortcut in islice(suspects, _MOST):
        written = Counter(one.text[span.start : span.end] for one in result.examples(shortcut) for span in one.spans)
        if written and not any(phrase_pattern(written.most_common(1)[0][0]).search(one) for one in found):
            found.append(whole_phrase(audit.corpus, written.most_common(1)[0][0]))
    return list(dict.fromkeys(found))


def whole_phrase(corpus: Corpus, phrase: str) -> str:
    """`phrase` with the words that nearly always stand before and after it."""
    texts = (part for frame in corpus.splits.values() for text in frame["text"] for part in split_parts(text))
    matches = list(islice(filter(None, map(phrase_pattern(phrase).search, texts)), _SAMPLE))
    if len(matches) < 3:
        return phrase
    before = _shared_start([one.string[max(one.start() - _REACH, 0) : one.start()][::-1] for one in matches])
    after = _shared_start([one.string[one.end() : one.end() + _REACH] for one in matches])
    return " ".join((before[::-1] + phrase + after).split())


def _shared_start(passages: list[str]) -> str:
    """In whole words, so that the full stop of the sentence before a footer stays."""
    words, shared = [re.findall(r"\s*\S+", re.sub(r"\s+", " ", passage)) for passage in passages], []
    for at in range(max(map(len, words))):
        votes = Counter(one[at] for one in words if len(one) > at).most_common(1)
        if not votes or votes[0][1] < _AGREEMENT * len(passages):
            break
        shared.append(votes[0][0])
        words = [one for one in words if one[at : at + 1] == shared[-1:]]
    return "".join(shared)
