"""Word scores of a Hugging Face classifier, beside Captum as its tutorials use it, on the same texts.

    python benchmarks/explain.py DATA_FOLDER [--texts 24] [--only NAME ...]

DATA_FOLDER holds tweet-sentiment/train.csv. The texts are a seeded sample of its positive and negative tweets.
Every method's top fifth of the words is judged by the same model, in the same way. No cache is used.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from captum.attr import FeatureAblation, LayerIntegratedGradients
from sklearn.metrics import average_precision_score
from torch import Tensor

from pyhighlights_core import open_corpus
from pyhighlights_core.explain.classifier import Classifier
from pyhighlights_core.explain.classifier_config import EXAMPLE_MODEL
from pyhighlights_core.explain.erasure import only_words
from pyhighlights_core.explain.own_model import Method, OwnModel, top_words
from pyhighlights_core.metrics.faithfulness import Positions, faithfulness
from pyhighlights_core.metrics.scores import Metrics

Scores = list[np.ndarray]


def ours(classifier: Classifier, method: Method, rows: pd.DataFrame) -> Scores:
    model = OwnModel(classifier, classifier.outputs, classifier.outputs, method, "whitespace")
    texts = rows["text"].tolist()
    return model.scores(texts, rows["tokens"].tolist(), model.probabilities(texts))


def captum(classifier: Classifier, attribute: Callable[..., Tensor], rows: pd.DataFrame) -> Scores:
    """One text at a time, against padding in place of its pieces, with the predicted class's probability as target."""
    scores = []
    for text, tokens in zip(rows["text"], rows["tokens"], strict=True):
        inputs, pieces = classifier.piece_spans(text)
        ids, is_text = inputs["input_ids"], pieces[:, 1] > 0
        words = np.searchsorted(classifier.word_spans(text, tokens)[:, 1], pieces[:, 0], side="right")
        baseline = ids.masked_fill(torch.from_numpy(is_text).to(ids.device), classifier.tokenizer.pad_token_id)

        def forward(batch: Tensor) -> Tensor:
            return classifier.model(batch).logits.softmax(dim=1)

        with torch.no_grad():
            target = int(forward(ids).argmax())
        groups = torch.from_numpy(np.where(is_text, words, 0))[None].to(ids.device)
        shares = attribute(classifier, forward, ids, baseline, target, groups)
        scores.append(np.bincount(words[is_text], shares.cpu().numpy()[is_text], len(tokens)))
    return scores


def layer_integrated_gradients(
    classifier: Classifier, forward: Callable, ids: Tensor, baseline: Tensor, target: int, groups: Tensor
) -> Tensor:
    method = LayerIntegratedGradients(forward, classifier.model.base_model.embeddings)
    return method.attribute(ids, baseline, target=target)[0].sum(dim=-1)


def feature_ablation(
    classifier: Classifier,
    forward: Callable,
    ids: Tensor,
    baseline: Tensor,
    target: int,
    groups: Tensor,
    at_once: int = 1,
) -> Tensor:
    """Each piece of a word holds the whole word's effect."""
    shares = FeatureAblation(forward).attribute(
        ids, baseline, target=target, feature_mask=groups, perturbations_per_eval=at_once
    )
    return shares[0] / torch.bincount(groups[0, 1:-1])[groups[0]].clamp(min=1)


def judged(classifier: Classifier, rows: pd.DataFrame, scores: Scores) -> Metrics:
    def given(shown: Positions) -> np.ndarray:
        return classifier.probabilities(list(map(only_words, rows["text"], rows["tokens"], shown)))

    whole = classifier.probabilities(rows["text"].tolist())
    answered = rows.assign(predicted=whole.argmax(axis=1))
    gold = [(mask, one) for mask, one in zip(rows["highlights"], scores, strict=True) if mask and 0 < np.mean(mask) < 1]
    return faithfulness(given, answered, [top_words(one.tolist()) for one in scores], whole) | {
        "auprc": float(np.mean([average_precision_score(mask, one) for mask, one in gold]))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--texts", type=int, default=24)
    parser.add_argument("--only", nargs="*", default=[""], help="The methods whose names hold one of these.")
    options = parser.parse_args()
    corpus = open_corpus(options.data / "tweet-sentiment" / "train.csv")
    rows = corpus.splits["train"]
    rows = rows[rows["label"].map(corpus.class_name).isin(["positive", "negative"])]
    rows = rows.sample(options.texts, random_state=0)
    classifier, generator = Classifier(EXAMPLE_MODEL), np.random.default_rng(0)
    classifier.probabilities(rows["text"].tolist()[:8])
    methods: dict[str, Callable[[pd.DataFrame], Scores]] = {
        "occlusion": partial(ours, classifier, "occlusion"),
        "integrated-gradients": partial(ours, classifier, "integrated-gradients"),
        "Captum FeatureAblation": partial(captum, classifier, feature_ablation),
        "Captum FeatureAblation, batched": partial(captum, classifier, partial(feature_ablation, at_once=64)),
        "Captum LayerIntegratedGradients": partial(captum, classifier, layer_integrated_gradients),
        "random words": lambda rows: [generator.random(len(tokens)) for tokens in rows["tokens"]],
    }
    table = {}
    for name, method in methods.items():
        if any(part in name for part in options.only):
            began, cpu_began = time.perf_counter(), time.process_time()
            scores = method(rows)
            cost = {"seconds": time.perf_counter() - began, "cpu seconds": time.process_time() - cpu_began}
            table[name] = cost | judged(classifier, rows, scores)
            print(f"{name}: {cost['seconds']:.0f} s", file=sys.stderr)
    print(f"{len(rows)} texts of {rows['tokens'].map(len).mean():.1f} words, {torch.get_num_threads()} threads")
    print(pd.DataFrame(table).T.round(3).to_string())


if __name__ == "__main__":
    main()
