"""Surface features of a text (signs, digits, capitals, length), and its row's position."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.audit.shortcuts.numeric import NumericFeature
from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.wording import count

# Each pattern is read by both RE2, to count, and `regex`, to show the matches.
_DIGIT, _CAPITAL, _PUNCTUATION = r"\p{Nd}", r"\p{Lu}", r"\p{P}"
_EMOJI = "[\U0001f1e6-\U0001faff\u2600-\u27bf\u2b50]"
_HTML = r"(?i:</?(?:a|b|br|div|em|h\d|hr|i|img|li|ol|p|span|strong|td|tr|u|ul)(?:[\s/][^<>]*)?>|&(?:[a-z]{2,6}|#\d+);)"
FORMAT_FEATURES = {
    "url": ("a URL", r"(?i:https?://|www\.)\S+"),
    "html": ("HTML markup", _HTML),
    "emoji": ("an emoji", _EMOJI),
    "line-break": ("a line break", r"[\r\n]"),
    "doubled-space": ("a doubled space", "  "),
    "odd-space": ("a tab or a no-break space", "[\t\u00a0]"),
    "outer-space": ("a space at either end", "^ | $"),
    "full-stop": ("a closing full stop", r"[.。]\s*$"),
}
"""Features that no word explains, unless that word is an artefact itself."""
_SIGN = regex.compile(rf"(?!{_EMOJI})[\p{{P}}\p{{S}}]")
_MAX_SIGNS = 24


def surface_features(corpus: Corpus, sample: Sample) -> Iterator[NumericFeature]:
    """The particular before the general: a URL can account for a slash, and a slash for punctuation."""
    texts = pa.array(sample.rows["text"])

    def feature(
        key: str, compute: Callable[..., np.ndarray], describe: Callable[..., tuple[str, str]], pattern: str
    ) -> NumericFeature:
        return NumericFeature(
            key, "surface", compute(pattern, texts), sample.scanned, describe, pattern, partial(compute, pattern)
        )

    some_texts = "".join(text[:500] for text in sample.rows["text"].iloc[:: len(texts) // 1000 + 1].tolist())
    signs = [sign for sign, _ in Counter(some_texts).most_common() if _SIGN.match(sign)][:_MAX_SIGNS]
    things = FORMAT_FEATURES | {
        f"sign:{sign}": (f"the sign {sign}", f"\\{sign}" if sign.isascii() else sign) for sign in signs
    }
    yield from in_parallel(
        lambda key: feature(key, _has, partial(_describe_presence, things[key][0]), things[key][1]), things
    )
    yield feature("digits", _count_matches, partial(_describe_count, "digits", "digit"), _DIGIT)
    # Shares, since a count of capitals or commas is mostly the length again.
    for key, pattern in (("capitals", _CAPITAL), ("punctuation", _PUNCTUATION)):
        yield feature(key, _percent, partial(_describe_share, key), pattern)

    def length(others: pa.Array) -> np.ndarray:
        return np.array([len(tokenize(text, corpus.tokenizer)) for text in others.to_pylist()], np.float32)

    describe = partial(_describe_count, "length", corpus.unit.removesuffix("s"))
    yield NumericFeature(
        "length", "surface", sample.words.lengths.astype(np.float32), sample.scanned, describe, None, length
    )


def row_order(corpus: Corpus, sample: Sample) -> NumericFeature:
    """A row's place as a share of its split, so that the other splits can check it."""
    places = sample.rows["sample_id"].to_numpy() + 0.5
    for split, span in sample.spans.items():
        places[span] /= corpus.sizes[split]
    rows = corpus.sizes[next(iter(sample.spans))]

    def describe(high: bool, cut: float) -> tuple[str, str]:
        stretch = f"{'last' if high else 'first'} {count(round((1 - cut if high else cut) * rows + 0.5), 'row')}"
        return f"row order: {stretch}", f"stand in the {stretch}"

    return NumericFeature("order", "order", places, sample.scanned, describe)


def _has(pattern: str, texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern), np.float32)


def _count_matches(pattern: str, texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.count_substring_regex(texts, pattern), np.float32)


def _percent(pattern: str, texts: pa.Array) -> np.ndarray:
    return np.asarray(np.ceil(100 * _count_matches(pattern, texts) / np.maximum(pc.utf8_length(texts), 1)), np.float32)


def _describe_count(name: str, noun: str, high: bool, cut: float) -> tuple[str, str]:
    clause = f"have at {'least' if high else 'most'} {count(int(cut), noun)}" if cut else f"have no {noun}"
    return f"{name} {'>=' if high else '<='} {int(cut)}", clause


def _describe_share(name: str, high: bool, cut: float) -> tuple[str, str]:
    if cut == int(high):
        return (f"has {name}", f"have {name}") if high else (f"no {name}", f"have no {name}")
    if high:
        return f"{name} > {cut - 1:.0f}%", f"are more than {cut - 1:.0f}% {name}"
    return f"{name} <= {cut:.0f}%", f"are at most {cut:.0f}% {name}"


def _describe_presence(thing: str, high: bool, cut: float) -> tuple[str, str]:
    return (f"has {thing}", f"have {thing}") if high else (f"lacks {thing}", f"lack {thing}")
