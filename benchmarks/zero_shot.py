"""Scores and CPU time of zero-shot scoring beside the transformers pipeline, on the same pairs, with an empty cache.

python -m benchmarks.zero_shot SOURCE QUERIES [--words 15]
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import pipeline

from pyhighlights_core.evaluators.zero_shot.model_config import DEFAULT_MODEL
from pyhighlights_core.evaluators.zero_shot.queries import hypothesis, read_queries
from pyhighlights_core.evaluators.zero_shot.scorer import Scorer
from pyhighlights_core.workspace.sources import open_corpus

PROMPT = "This text is about {}."
TEXTS_A_TURN = 2


def compare(scorer: Scorer, peer: Any, texts: list[str], queries: list[str], batch_sizes: list[int]) -> None:
    hypotheses = [hypothesis(PROMPT, query) for query in queries]
    seconds, gap = np.zeros(1 + len(batch_sizes)), 0.0
    # In turns, so that other work on the machine slows each side alike.
    for start in range(0, len(texts), TEXTS_A_TURN):
        some = texts[start : start + TEXTS_A_TURN]
        started = time.process_time()
        logits = scorer.logits(some, hypotheses)
        ours = 1 / (1 + np.exp(logits[:, :, 1] - logits[:, :, 0]))
        seconds[0] += time.process_time() - started
        for place, size in enumerate(batch_sizes, 1):
            started = time.process_time()
            answers = peer(some, queries, hypothesis_template=PROMPT, multi_label=True, batch_size=size)
            seconds[place] += time.process_time() - started
            theirs = [[answer["scores"][answer["labels"].index(query)] for query in queries] for answer in answers]
            gap = max(gap, np.abs(ours - theirs).max())
    started = time.process_time()
    scorer.logits(texts, hypotheses)
    warm, pairs = time.process_time() - started, len(texts) * len(queries)
    print(f"{pairs} pairs, texts of {np.mean([len(text.split()) for text in texts]):.0f} words, largest gap {gap:.1e}")
    print(f"  ours, cold           {pairs / seconds[0]:8.1f} pairs/s")
    for size, spent in zip(batch_sizes, seconds[1:], strict=True):
        print(f"  pipeline, batch {size:<4} {pairs / spent:8.1f} pairs/s  ours is {spent / seconds[0]:.2f}x")
    print(f"  ours, cached         {pairs / warm:8.0f} pairs/s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("queries")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--texts", type=int, default=4)
    parser.add_argument("--words", type=int, nargs="+", default=[0, 15], help="Cut texts to this many; 0 cuts none.")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 16], help="The pipeline's; 1 is its default.")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    frame = list(open_corpus(arguments.source).splits.values())[-1]
    texts = frame["text"].drop_duplicates().sample(arguments.texts, random_state=0).tolist()
    queries = list(dict.fromkeys(query for _, query in read_queries(arguments.queries).entries))
    with tempfile.TemporaryDirectory() as workspace:
        scorer, peer = (
            Scorer(arguments.model, Path(workspace)),
            pipeline("zero-shot-classification", arguments.model, device="cpu"),
        )
        # Loading the model is left out on both sides.
        scorer.logits(["A first text."], ["A first query."])
        peer("A first text.", ["A first query."])
        for words in arguments.words:
            cut = [" ".join(text.split()[:words]) for text in texts] if words else texts
            compare(scorer, peer, cut, queries, arguments.batch_sizes)


if __name__ == "__main__":
    main()
