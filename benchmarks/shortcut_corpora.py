"""Generated corpora whose shortcuts are known, for the shortcut benchmarks and tests."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from string import ascii_lowercase

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus, make_frame

CUE = "zzcue"
_WORDS = np.array(["".join(letters) for letters in islice(product(ascii_lowercase, repeat=4), 50_000)], object)
_ZIPF = np.cumsum(1 / np.arange(1, len(_WORDS) + 1))


def random_texts(random: np.random.Generator, rows: int, words: int = 15) -> list[list[str]]:
    """Texts of about `words` words, drawn by Zipf's law as in a real language."""
    lengths = random.integers(words // 2, words * 3 // 2 + 2, rows)
    drawn = _WORDS[np.searchsorted(_ZIPF, random.random(lengths.sum()) * _ZIPF[-1])]
    return [text.tolist() for text in np.split(drawn, np.cumsum(lengths)[:-1])]


def as_corpus(texts: list[list[str]], labels: np.ndarray, authors: Sequence[str] | None = None) -> Corpus:
    other = {"author": authors} if authors else None
    frame = make_frame([" ".join(text) for text in texts], texts, labels.tolist(), other=other)
    classes = tuple(f"class {label}" for label in range(labels.max() + 1))
    return Corpus("generated", {"train": frame}, classes, group="author" if authors else None)


def plant(random: np.random.Generator, texts: list[list[str]], chances: np.ndarray) -> None:
    for row in np.flatnonzero(random.random(len(texts)) < chances):
        texts[row].insert(random.integers(len(texts[row]) + 1), CUE)


def rare_cue(seed: int, rows: int = 6000) -> Corpus:
    """3% positives, with a cue in a quarter of those and in 1% of the rest."""
    random = np.random.default_rng(seed)
    texts, labels = random_texts(random, rows), (random.random(rows) < 0.03).astype(int)
    plant(random, texts, np.where(labels, 0.25, 0.01))
    return as_corpus(texts, labels)


def unrelated(seed: int, rows: int = 1500, classes: int = 2, words: int = 15) -> Corpus:
    random = np.random.default_rng(seed)
    return as_corpus(random_texts(random, rows, words), random.integers(classes, size=rows))


def authored(seed: int, rows: int = 1500, authors: int = 60, loyalty: float = 1.0, cue: float = 0.0) -> Corpus:
    """Authors with pet words, each of whom writes a class of their own `loyalty` of the time."""
    random = np.random.default_rng(seed)
    author = random.choice(authors, rows, p=random.dirichlet(np.full(authors, 2)))
    labels = random.integers(2, size=authors)[author] ^ (random.random(rows) > loyalty)
    pet_words = random.choice(_WORDS[1000:2000], (authors, 3))
    texts = [[*text, random.choice(pet_words[by])] for text, by in zip(random_texts(random, rows), author, strict=True)]
    plant(random, texts, labels * cue)
    return as_corpus(texts, labels, [f"author {number}" for number in author])


def templated(seed: int, rows: int = 1500, templates: int = 150, loyalty: float = 1.0) -> Corpus:
    """Templates with one word changed and a number added, each of one class `loyalty` of the time."""
    random = np.random.default_rng(seed)
    forms, form = random_texts(random, templates), random.integers(templates, size=rows)
    labels = random.integers(2, size=templates)[form] ^ (random.random(rows) > loyalty)
    texts = [[*forms[which], str(random.integers(10**6))] for which in form]
    for text in texts:
        text[random.integers(len(text) - 1)] = _WORDS[random.integers(len(_WORDS))]
    return as_corpus(texts, labels)


def with_users(seed: int, rows: int = 1500, users: int = 300) -> Corpus:
    """No shortcut, and a column of many values, some of which lean to a class by chance."""
    corpus, user = unrelated(seed, rows), np.random.default_rng(seed + 1).integers(users, size=rows)
    return replace(corpus, splits={"train": corpus.splits["train"].assign(user=[f"u{number}" for number in user])})


def flooded(seed: int, copies: int = 50_000, numbered: bool = True) -> Corpus:
    """The rare cue's corpus under a flood of one negative template, or of one text."""
    train = rare_cue(seed).splits["train"]
    flood = [f"your parcel {row * numbered} is waiting at the depot".split() for row in range(copies)]
    return as_corpus([*train["tokens"], *flood], np.concatenate([train["label"], np.zeros(copies, int)]))
