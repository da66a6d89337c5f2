"""How a text looks, and where its row stands."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from pyhighlights_core.audit.shortcuts.measure import Measure
from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.wording import count

# Each pattern is read by both RE2, to count, and `regex`, to mark.
_DIGIT, _CAPITAL, _PUNCTUATION = r"\p{Nd}", r"\p{Lu}", r"\p{P}"
_EMOJI = "[\U0001f1e6-\U0001faff\u2600-\u27bf\u2b50]"
_HTML = r"(?i:</?(?:a|b|br|div|em|h\d|hr|i|img|li|ol|p|span|strong|td|tr|u|ul)(?:[\s/][^<>]*)?>|&(?:[a-z]{2,6}|#\d+);)"
TRACES = {
    "url": ("a URL", r"(?i:https?://|www\.)\S+"),
    "html": ("HTML markup", _HTML),
    "emoji": ("an emoji", _EMOJI),
    "line-break": ("a line break", r"[\r\n]"),
    "doubled-space": ("a doubled space", "  "),
    "odd-space": ("a tab or a no-break space", "[\t\u00a0]"),
    "outer-space": ("a space at either end", "^ | $"),
    "full-stop": ("a closing full stop", r"[.。]\s*$"),
}
"""What no word accounts for, unless that word is an artefact itself."""
_SIGN = regex.compile(rf"(?!{_EMOJI})[\p{{P}}\p{{S}}]")
_MOST_SIGNS = 24


def looks(corpus: Corpus, sample: Sample) -> Iterator[Measure]:
    """The particular before the general: a URL can account for a slash, and a slash for punctuation."""
    texts = pa.array(sample.rows["text"])

    def measure(key: str, gauge: Callable[..., np.ndarray], words: Callable[..., tuple[str, str]], of: str) -> Measure:
        return Measure(key, "surface", gauge(of, texts), sample.scanned, words, of, partial(gauge, of))

    some_texts = "".join(text[:500] for text in sample.rows["text"].iloc[:: len(texts) // 1000 + 1].tolist())
    signs = [sign for sign, _ in Counter(some_texts).most_common() if _SIGN.match(sign)][:_MOST_SIGNS]
    things = TRACES | {f"sign:{sign}": (f"the sign {sign}", f"\\{sign}" if sign.isascii() else sign) for sign in signs}
    for key, (thing, pattern) in things.items():
        yield measure(key, _has, partial(_presence, thing), pattern)
    yield measure("digits", _how_many, partial(_counted, "digits", "digit"), _DIGIT)
    # Shares, since a count of capitals or commas is mostly the length again.
    for key, pattern in (("capitals", _CAPITAL), ("punctuation", _PUNCTUATION)):
        yield measure(key, _percent, partial(_share, key), pattern)

    def length(others: pa.Array) -> np.ndarray:
        return np.array([len(tokenize(text, corpus.tokenizer)) for text in others.to_pylist()], np.float32)

    words = partial(_counted, "length", corpus.unit.removesuffix("s"))
    yield Measure("length", "surface", sample.words.lengths.astype(np.float32), sample.scanned, words, None, length)


def row_order(corpus: Corpus, sample: Sample) -> Measure:
    """A row's place as a share of its split, so that the other splits can check it."""
    places = sample.rows["sample_id"].to_numpy() + 0.5
    for split, span in sample.spans.items():
        places[span] /= corpus.sizes[split]
    rows = corpus.sizes[next(iter(sample.spans))]

    def words(high: bool, cut: float) -> tuple[str, str]:
        stretch = f"{'last' if high else 'first'} {count(round((1 - cut if high else cut) * rows + 0.5), 'row')}"
        return f"row order: {stretch}", f"stand in the {stretch}"

    return Measure("order", "order", places, sample.scanned, words)


def _has(pattern: str, texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern), np.float32)


def _how_many(pattern: str, texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.count_substring_regex(texts, pattern), np.float32)


def _percent(pattern: str, texts: pa.Array) -> np.ndarray:
    return np.asarray(np.ceil(100 * _how_many(pattern, texts) / np.maximum(pc.utf8_length(texts), 1)), np.float32)


def _counted(name: str, noun: str, high: bool, cut: float) -> tuple[str, str]:
    clause = f"have at {'least' if high else 'most'} {count(int(cut), noun)}" if cut else f"have no {noun}"
    return f"{name} {'>=' if high else '<='} {int(cut)}", clause


def _share(name: str, high: bool, cut: float) -> tuple[str, str]:
    if cut == int(high):
        return (f"has {name}", f"have {name}") if high else (f"no {name}", f"have no {name}")
    if high:
        return f"{name} > {cut - 1:.0f}%", f"are more than {cut - 1:.0f}% {name}"
    return f"{name} <= {cut:.0f}%", f"are at most {cut:.0f}% {name}"


def _presence(thing: str, high: bool, cut: float) -> tuple[str, str]:
    return (f"has {thing}", f"have {thing}") if high else (f"lacks {thing}", f"lack {thing}")
