"""The training texts that mean nearly the same as a given text."""

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.encoder import Progress, SentenceEncoder
from pyhighlights_core.evaluators.retrieval.search import DOCUMENTS_IN_CHUNK, nearest


def nearest_examples(
    corpus: Corpus, text: str, number: int, encoder: SentenceEncoder, progress: Progress = lambda done, total: None
) -> pd.DataFrame:
    """`sample_id`, `text`, `label` as the class name, and `similarity`, the nearest first."""
    train = corpus.splits.get("train")
    if train is None or train.empty:
        raise InputError(f"{corpus.name} has no training texts to compare with.")
    texts = train["text"].tolist()
    # Like is compared with like, so both sides are encoded as queries.
    encoder.fill([*texts, text], "query", progress)
    starts = range(0, len(texts), DOCUMENTS_IN_CHUNK)
    chunks = (encoder.stored(texts[start : start + DOCUMENTS_IN_CHUNK], "query")[0] for start in starts)
    [(positions, scores)] = nearest(encoder.stored([text], "query")[0], chunks, [number], encoder.traits["similarity"])
    rows = train.iloc[positions][["sample_id", "text", "label"]].reset_index(drop=True)
    return rows.assign(label=rows["label"].map(corpus.class_name), similarity=scores)
