"""Samples of public corpora, and labels made wrong in them, for `label_errors`."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, make_frame
from pyhighlights_core.corpus.text import Tokenizer, normalize, tokenize

NAMES = ("banking77", "tweet-sentiment", "goemotions", "unfair-tos", "sms-spam", "hatexplain", "snli", "waimai")
RATES = (0.05, 0.1, 0.2)
ROWS, TEST_ROWS = 3_000, 2_000


@dataclass(frozen=True)
class Sample:
    name: str
    texts: list[str]
    labels: np.ndarray
    test_texts: list[str]
    test_labels: np.ndarray
    classes: tuple[str, ...]

    @property
    def tokenizer(self) -> Tokenizer:
        return "characters" if self.name == "waimai" else "whitespace"

    def corpus(self, labels: np.ndarray) -> Corpus:
        frame = make_frame(self.texts, [tokenize(text, self.tokenizer) for text in self.texts], labels.tolist())
        return Corpus(self.name, {"train": frame}, self.classes, self.tokenizer)


def _votes(data: Path) -> dict[str, list[str]]:
    posts = json.loads((data / "hatexplain" / "dataset.json").read_text()).values()
    return {" ".join(post["post_tokens"]): [vote["label"] for vote in post["annotators"]] for post in posts}


def _read(data: Path, name: str) -> pd.DataFrame:
    """Two columns: the text, then its label."""

    def table(file: str, header: int | None = 0) -> pd.DataFrame:
        commas = file.endswith(".csv")
        sep, quoting = (",", csv.QUOTE_MINIMAL) if commas else ("\t", csv.QUOTE_NONE)
        return pd.read_csv(data / name / file, sep=sep, header=header, quoting=quoting, dtype=str, na_filter=False)

    match name:
        case "banking77":
            return table("train.csv")
        case "tweet-sentiment":
            return table("train.csv")[["text", "sentiment"]]
        case "goemotions":
            rows = table("train.tsv", None)
            return rows[~rows[1].str.contains(",")][[0, 1]]
        case "unfair-tos":
            return table("unfair_tos.csv")[["text", "label"]]
        case "sms-spam":
            return table("SMSSpamCollection", None)[[1, 0]]
        case "snli":
            return table("train.tsv")[["sentence2", "gold_label"]]
        case "waimai":
            return table("waimai_10k.csv")[["review", "label"]]
    return pd.DataFrame([(text, Counter(votes).most_common(1)[0][0]) for text, votes in _votes(data).items()])


def load(data: Path, name: str, rows: int = ROWS) -> Sample:
    """Distinct texts only: a copy whose label was left alone would give a flipped one away."""
    frame = _read(data, name).set_axis(["text", "label"], axis="columns")
    keys = frame["text"].map(normalize)
    frame = frame[(keys != "") & ~keys.duplicated()].sample(frac=1, random_state=0)[: rows + TEST_ROWS]
    classes, labels = np.unique(frame["label"].to_numpy(str), return_inverse=True)
    texts = frame["text"].tolist()
    return Sample(name, texts[:rows], labels[:rows], texts[rows:], labels[rows:], tuple(classes.tolist()))


def _most_similar_classes(sample: Sample) -> np.ndarray:
    """By the cosine of the classes' mean tf-idf vectors."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_similarity

    members = sample.labels == np.arange(len(sample.classes))[:, None]
    cosines = cosine_similarity(members @ TfidfVectorizer(sublinear_tf=True).fit_transform(sample.texts))
    np.fill_diagonal(cosines, -1)
    return np.asarray(cosines.argmax(axis=1))


def noisy_labels(data: Path, sample: Sample, seed: int) -> Iterator[tuple[str, float, np.ndarray]]:
    """The kind of noise, its rate, and the labels. With two classes, similar noise would be uniform noise."""
    random, classes, rows = np.random.default_rng(seed), len(sample.classes), len(sample.labels)
    yield "none", 0.0, sample.labels
    for kind in ("uniform", "similar") if classes > 2 else ("uniform",):
        for rate in RATES:
            labels, flipped = sample.labels.copy(), random.choice(rows, round(rate * rows), replace=False)
            if kind == "uniform":
                labels[flipped] = (labels[flipped] + random.integers(1, classes, len(flipped))) % classes
            else:
                labels[flipped] = _most_similar_classes(sample)[labels[flipped]]
            yield kind, rate, labels
    if sample.name == "hatexplain":
        # One annotator a post, at random: where the other two outvoted them, the label counts as wrong.
        votes = _votes(data)
        labels = np.array([sample.classes.index(random.choice(votes[text])) for text in sample.texts])
        yield "outvoted", round(float((labels != sample.labels).mean()), 3), labels
