"""What counting alone says about each word, for learnt embeddings to start from."""

import numpy as np
import torch
from torch import Tensor

from pyhighlights_core.models.vocabulary import UNKNOWN
from pyhighlights_core.training.batching import EncodedSplit

# Imagined texts of the usual class mix that each word is seen in, so that a rare word says little.
_PRIOR = 5.0


def word_evidence(train: EncodedSplit, words: int, classes: int) -> Tensor:
    """A row a word. For each class, the log ratio of its share among the texts with the word to its share overall;
    then the length of that vector, which says how telling the word is."""
    distinct = [np.unique(ids) for ids in train.ids]
    pairs = np.concatenate(distinct).astype(np.int64) * classes + np.repeat(train.labels, list(map(len, distinct)))
    counts = np.bincount(pairs, minlength=words * classes).reshape(words, classes).astype(float)
    counts[UNKNOWN] = 0
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + classes)
    prior = _PRIOR * classes**0.5
    smoothed = (counts + prior * shares) / (counts.sum(axis=1, keepdims=True) + prior)
    ratios = np.log(smoothed / shares)
    ratios -= ratios.mean(axis=1, keepdims=True)
    ratios *= classes**-0.25
    strength = np.linalg.norm(ratios, axis=1, keepdims=True)
    return torch.tensor(np.hstack([ratios, strength]), dtype=torch.float32)
