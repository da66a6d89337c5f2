"""Texts that say the same in other words, by a sentence encoder. Opt-in: it needs torch and a download."""

import importlib
import os
from pathlib import Path

import numpy as np

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows
from pyhighlights_core.audit.near.templates import remainders_of
from pyhighlights_core.errors import InputError
from pyhighlights_core.extras import require
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import quoted

ENCODERS = {
    "English": "sentence-transformers/all-MiniLM-L6-v2",
    "Many languages": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
MIN_COSINE = 0.9
# Every text is compared with every other, and a CPU encodes a few hundred a second.
MAX_TEXTS = 50_000
_BLOCK = 512


def encode(
    texts: list[str], encoder: str, feature: str = "The search for paraphrases", option: str = "paraphrases"
) -> np.ndarray:
    """One unit vector a text, from a model hub's name or a folder. Messages name the `feature` and its `option`."""
    if len(texts) > MAX_TEXTS:
        raise InputError(
            f"{feature} takes at most {MAX_TEXTS:,} different texts, and this corpus has {len(texts):,}.",
            Hint("Turn it off, or run it on a sample.", option),
            code="over-limit",
        )
    require(feature, "sentence_transformers")
    library = importlib.import_module("sentence_transformers")
    try:
        # Other weights are pickles, and those in a user's folder are never opened.
        weights = {"use_safetensors": True} if Path(encoder).is_dir() else {}
        # transformers would otherwise fetch kernels' code, and ask a service on the hub to convert such weights.
        os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
        model = library.SentenceTransformer(encoder, model_kwargs={**weights, "use_kernels": False})
    except (OSError, ValueError) as error:
        raise InputError(
            f"The sentence encoder {quoted(encoder, 120)} could not be loaded. A folder must hold safetensors weights.",
            Hint("Check its name and the connection.", option),
            code="model-unavailable",
        ) from error
    return model.encode(texts, normalize_embeddings=True, show_progress_bar=False)


def find_paraphrases(
    index: RowIndex, nodes: np.ndarray, rows: np.ndarray, encoder: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those of `rows` that mean the same as a row of an earlier split, with that row and the cosine, best first.

    In a corpus of one split, any earlier row will do. Texts without a node are too short to compare.
    """
    rows = rows[nodes[rows] != MISSING]
    if not len(rows):
        return rows, rows, np.empty(0)
    # A node's first row is also in the first split that holds it.
    representatives = first_rows(nodes, np.arange(len(nodes)))[:MISSING]
    sides = [
        encode(remainders_of(side).texts.iloc[side.keys[representatives]].tolist(), encoder)
        for side in index.sides or [index]
    ]
    place = index.split if len(index.names) > 1 else np.arange(len(nodes))
    twins, cosines = [], []
    for block in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
        scores = np.min([vectors[nodes[block]] @ vectors.T for vectors in sides], axis=0)
        scores[place[representatives] >= place[block, None]] = 0
        twins.append(representatives[scores.argmax(axis=1)])
        cosines.append(scores.max(axis=1))
    cosine = np.concatenate(cosines)
    best = np.argsort(-cosine, kind="stable")[: np.count_nonzero(cosine >= MIN_COSINE)]
    return rows[best], np.concatenate(twins)[best], cosine[best]
