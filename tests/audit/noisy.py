"""Generated corpora whose true labels are known."""

import random

import numpy as np

from pyhighlights_core.audit.index import index_of


def texts(number, seed=0, classes="abc"):
    """Each starts with a word that names its true class."""
    draw = random.Random(seed)
    return [
        (" ".join([f"cue{label}"] * 2 + [f"w{draw.randrange(300)}" for _ in range(6)]), label)
        for label in draw.choices(classes, k=number)
    ]


def flipped(rows, classes="abc"):
    return [(text, classes[(classes.index(label) + 1) % len(classes)], *rest) for text, label, *rest in rows]


def noisy(number, wrong, seed=0):
    """The first rows are the wrong ones."""
    rows = texts(number, seed)
    return flipped(rows[:wrong]) + rows[wrong:]


def probabilities(corpus):
    """Of a model that reads the cue. In the order of the corpus's rows."""
    cues = index_of(corpus).texts.str[3].to_numpy()[:, None] == np.array(corpus.classes)
    return (cues + 1e-5) / (cues + 1e-5).sum(axis=1, keepdims=True)
