"""How often the shortcut scan finds a planted cue, and how often it cries wolf. Seeded throughout."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import shortcut_corpora as generated
from pyhighlights_core.audit.shortcuts import ShortcutDetector, check_shortcuts
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.workspace.sources import open_corpus

PLANTED: dict[str, Callable[[int], Corpus]] = {
    "rare cue": generated.rare_cue,
    "cue in half of one class, authors of one class each": partial(generated.authored, cue=0.5),
}
UNRELATED: dict[str, Callable[[int], Corpus]] = {
    "2 classes": generated.unrelated,
    "20 classes": partial(generated.unrelated, classes=20),
    "a column of 300 users": generated.with_users,
    "authors of one class each": generated.authored,
    "authors 80% one class": partial(generated.authored, loyalty=0.8),
    "templates of one class each": generated.templated,
    "templates 80% one class": partial(generated.templated, loyalty=0.8),
}


def relabelled(corpus: Corpus, seed: int) -> Corpus:
    train = corpus.splits["train"]
    labels = np.random.default_rng(seed).permutation(train["label"])
    return Corpus(corpus.name, {"train": train.assign(label=labels)}, corpus.classes, corpus.tokenizer, corpus.group)


def fails_gate(seed: int, positives: float) -> bool:
    """The ablation gate on labels that have nothing to do with the texts."""
    random = np.random.default_rng(seed)
    texts = generated.random_texts(random, 1500)
    frame = generated.as_corpus(texts, (random.random(len(texts)) < positives).astype(int)).splits["train"]
    frame = frame.assign(highlights=[[1] + [0] * (len(text) - 1) for text in texts])
    return len(ShortcutDetector(separator=" ", seed=seed + 1000).ablate(frame).survivors) > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", help="real corpora, scanned with their labels shuffled")
    parser.add_argument("--corpora", type=int, default=100, help="how many of each kind without a shortcut")
    arguments = parser.parse_args()
    for name, make in PLANTED.items():
        tops = [check_shortcuts(make(seed)).shortcuts[0] for seed in range(20)]
        found = sum(top.feature.name == generated.CUE and top.significant for top in tops)
        print(f"{name}: first and significant in {found} of 20", flush=True)
    for positives in (0.5, 0.03):
        failed = sum(fails_gate(seed, positives) for seed in range(3 * arguments.corpora))
        print(f"ablation gate, {positives:.0%} positive: {failed} of {3 * arguments.corpora} clean corpora fail")
    real = {source: partial(relabelled, open_corpus(source)) for source in arguments.sources}
    for name, make in (UNRELATED | real).items():
        results = (check_shortcuts(make(seed), seed=seed + 1000) for seed in range(arguments.corpora))
        standings = [{shortcut.standing({}) for shortcut in result.shortcuts} - {"chance"} for result in results]
        significant, alarms = sum(map(bool, standings)), sum("alarm" in found for found in standings)
        print(f"{name}: of {len(standings)}, {significant} have a significant feature, {alarms} an alarm", flush=True)


if __name__ == "__main__":
    main()
