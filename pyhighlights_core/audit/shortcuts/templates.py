"""Which texts were filled in from one template. A rough, linear-time answer is enough to permute by."""

from itertools import groupby

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pyhighlights_core.audit.shortcuts.ngrams import TokenIds, incidence, support_of
from pyhighlights_core.audit.shortcuts.statistics import g_statistic

_SLOT = regex.compile(r"https?://|www\.|@\w|\P{L}*\d\P{L}*$")
_HASHES = 32
# Texts must agree on more hashes in a crowd, or all that carry one long sign-off would pass for a template.
_AGREEING, _AGREEING_IN_A_CROWD, _CROWD = 13, 18, 30
_ROWS_AT_ONCE = 4096
_ONE_CLASS = 0.9
_BEYOND_CHANCE = 15.0
# Texts that keep this many words of their own, and this share, are different texts under one footer.
_OWN_WORDS, _OWN_SHARE, _FEW = 4, 0.1, 8
_FIXED, _FIXED_WORDS = 0.8, 4


def find_templates(encoded: TokenIds) -> np.ndarray:
    """A number per row, shared by texts that have about half their word pairs in common. No row may be empty.

    Texts that share a long footer and little else are compared again without it.
    """
    masked = encoded.map_tokens(lambda word: "0" if _SLOT.match(word) else word)
    templates = _min_hash_clusters(masked)
    many = np.bincount(templates)[templates] >= _FEW
    if not many.any():
        return templates
    crowd, family = masked.take(many), templates[many]
    own = ~_shared_positions(crowd, family)
    lengths = np.bincount(crowd.row_at[own], minlength=len(family))
    wordy = lengths >= np.maximum(_OWN_WORDS, _OWN_SHARE * crowd.lengths)
    apart = (np.bincount(family, wordy)[family] >= np.bincount(family)[family] / 2) & (lengths > 0)
    if apart.any():
        rest = TokenIds(crowd.ids[own], lengths, crowd.vocabulary).take(apart)
        templates[np.flatnonzero(many)[apart]] = len(templates) + _min_hash_clusters(rest)
    return templates


def fixed_parts(members: TokenIds) -> list[list[int]]:
    """The phrases that nearly all texts of one template have, in order. None of them, if they are not half a text."""
    fixed = support_of(incidence(members.row_at, members.ids, len(members.lengths))) >= _FIXED * len(members.lengths)
    kept = np.bincount(members.row_at, fixed[members.ids])
    if np.median(kept) < max(_FIXED_WORDS, np.median(members.lengths) / 2):
        return []
    typical = members.ids[members.row_at == np.argsort(kept, kind="stable")[len(kept) // 2]].tolist()
    return [list(run) for is_fixed, run in groupby(typical, lambda token: fixed[token]) if is_fixed]


def _shared_positions(encoded: TokenIds, family: np.ndarray) -> np.ndarray:
    """Per position, whether it is in a pair of words that half the rows of its family have."""
    owner = family[encoded.row_at[:-1]].astype(np.int64)
    pairs = pd.factorize((encoded.ids[:-1].astype(np.int64) << 32) | encoded.ids[1:])[0]
    codes = pd.factorize((owner << 32) | pairs)[0]
    common = (np.bincount(codes)[codes] >= np.bincount(family)[owner] / 2) & (np.diff(encoded.row_at) == 0)
    return np.asarray(np.append(common, False) | np.append(False, common))


def _min_hash_clusters(encoded: TokenIds) -> np.ndarray:
    signatures = _min_hashes(encoded)
    rows = np.arange(len(signatures))
    links = []
    for band in signatures.view(np.uint32).T:
        # Each row meets only the first of its bucket, so 50,000 texts of one template cost 50,000 comparisons.
        bucket = pd.factorize(band)[0]
        first = np.empty(len(rows), int)
        first[bucket[::-1]] = rows[::-1]
        pairs = np.stack([rows, first[bucket]])
        pairs = pairs[:, pairs[0] != pairs[1]]
        agreeing = np.count_nonzero(signatures[pairs[0]] == signatures[pairs[1]], axis=1)
        needed = np.where(np.bincount(bucket)[bucket[pairs[0]]] > _CROWD, _AGREEING_IN_A_CROWD, _AGREEING)
        links.append(pairs[:, agreeing >= needed].astype(np.int32))
    left, right = np.hstack(links)
    graph = sparse.coo_array((np.ones(len(left), bool), (left, right)), shape=(len(rows), len(rows)))
    return np.asarray(connected_components(graph, directed=False)[1])


def template_repeats(templates: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rows that add nothing to an earlier one: they follow its template, and that template has one class.

    Left in, a large template would score so high on every permutation that no real shortcut could beat it.
    """
    pairs = pd.DataFrame({"template": templates, "label": labels})
    hits = pairs.groupby(["template", "label"])["label"].transform("size").to_numpy()
    rows = np.bincount(templates)[templates]
    g = g_statistic(hits, rows, np.bincount(labels)[labels], len(labels))
    return np.asarray((hits >= _ONE_CLASS * rows) & (g > _BEYOND_CHANCE) & pairs.duplicated().to_numpy())


def _min_hashes(encoded: TokenIds) -> np.ndarray:
    """MinHash of each row's pairs of neighbouring words, the start and the end of the text included."""
    multipliers = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | 1
    signatures = np.empty((len(encoded.lengths), _HASHES), np.uint16)
    # A few rows at a time stay in the processor's cache through all the hashes.
    for row in range(0, len(signatures), _ROWS_AT_ONCE):
        rows = slice(row, row + _ROWS_AT_ONCE)
        starts = encoded.starts[rows]
        ids = encoded.ids[starts[0] : starts[-1] + encoded.lengths[rows][-1]].astype(np.int64) + 1
        starts = starts - starts[0]
        bounded = np.append(np.insert(ids, starts, 0), 0)
        pairs = pd.util.hash_array((bounded[:-1] << 32) | bounded[1:]).astype(np.uint32)
        starts = starts + np.arange(len(starts))
        for column, multiplier in enumerate(multipliers):
            signatures[rows, column] = np.minimum.reduceat(pairs * multiplier, starts)
    return signatures
