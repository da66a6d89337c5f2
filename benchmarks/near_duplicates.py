"""Near-duplicates: recall and precision against brute force, and speed beside datasketch and semhash.

python -m benchmarks.near_duplicates SOURCE... [--encoder NAME]
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pyhighlights_core.audit.near.check import THRESHOLD, check_near_duplicates
from pyhighlights_core.audit.near.graph import TYPO_WORDS
from pyhighlights_core.audit.near.paraphrases import encode
from pyhighlights_core.audit.near.similarity import MIN_WORDS, WordSequences, words_only
from pyhighlights_core.audit.near.typos import typo_similarity
from pyhighlights_core.audit.words import encode_words, normalize_words
from pyhighlights_core.corpus.corpus import Corpus, make_frame
from pyhighlights_core.corpus.text import normalize, tokenize
from pyhighlights_core.workspace.sources import open_corpus

PEERS = Path(__file__).with_name("near_duplicate_peers.py")
PLANTED = 50


def corpus_of(**splits: list[str]) -> Corpus:
    frames = {
        name: make_frame(texts, [tokenize(text) for text in texts], [len(text) // 40 % 3 for text in texts])
        for name, texts in splits.items()
    }
    return Corpus("benchmark", frames, ("a", "b", "c"))


def planted(texts: list[str], separator: str, draw: random.Random) -> list[str]:
    """Changed copies of texts that have twelve words or more, `PLANTED` of each kind."""

    def edited(text: str, edits: int) -> str:
        pieces = text.split() if separator else list(text)
        for place in draw.sample(range(len(pieces)), edits):
            pieces[place] = "zebra" if separator else "斑"
        return separator.join(pieces)

    changes: list[Callable[[str], str]] = [
        lambda text: text.replace(",", " ").replace(".", " ") + " !!",
        lambda text: f"RT @someone: {text}",
        lambda text: f"{text} https://example.org/{draw.random()} {draw.randrange(10**6)}",
        lambda text: edited(text, 1),
        lambda text: edited(text, 2),
        lambda text: f"{draw.choice(texts)[::-1]} {text} {draw.choice(texts)[::-1]}",
    ]
    words = WordSequences.of(list(map(words_only, encode_words(texts)))).words
    long = [text for text, number in zip(texts, words, strict=True) if number >= 12]
    return [change(text) for change in changes for text in draw.sample(long, PLANTED)]


def brute_force(train: list[str], test: list[str]) -> set[int]:
    """The test texts that have a near-duplicate in training, by comparing every pair."""
    texts = train + test
    sequences, normalized = WordSequences.of(list(map(words_only, encode_words(texts)))), normalize_words(texts)
    long = np.flatnonzero(sequences.words[: len(train)] >= MIN_WORDS)
    short = [normalized[place] for place in range(len(train)) if 0 < sequences.words[place] < TYPO_WORDS]

    def has_twin(place: int) -> bool:
        words, text = sequences.words[place], normalized[place]
        if 0 < words < TYPO_WORDS and any(text == other or typo_similarity(text, other) for other in short):
            return True
        return bool(words >= MIN_WORDS and sequences.compare(long, np.full(len(long), place), THRESHOLD)[0].any())

    return {place for place in range(len(test)) if has_twin(len(train) + place)}


def run_peer(python: str, peer: str, train: list[str], test: list[str], encoder: str | None) -> tuple[set[int], float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "texts.json").write_text(json.dumps([train, test]))
        started = time.process_time()
        if encoder:
            np.save(Path(folder, "vectors.npy"), encode(train + test, encoder))
        encoding = time.process_time() - started
        output = subprocess.run([python, PEERS, peer, folder], check=True, capture_output=True, text=True).stdout
    found, seconds = json.loads(output.splitlines()[-1])
    return set(found), seconds + encoding


def quality(source: str, options: argparse.Namespace) -> None:
    corpus, draw = open_corpus(source), random.Random(0)
    texts = list({normalize(text): text for frame in corpus.splits.values() for text in frame["text"]}.values())
    draw.shuffle(texts)
    texts = texts[: options.most]
    held_out = min(len(texts) // 10, 1_000)
    train = texts[held_out:]
    test = texts[:held_out] + planted(train, corpus.separator, draw)
    truth, copies = brute_force(train, test), set(range(held_out, len(test)))

    sample, started = corpus_of(train=train, test=test), time.process_time()
    found = check_near_duplicates(sample).overlaps[0].rows - len(train)
    results = {"ours": (set(found.tolist()), time.process_time() - started)}
    results["datasketch"] = run_peer(options.peer_python, "datasketch", train, test, None)
    if options.encoder:
        results["semhash"] = run_peer(options.peer_python, "semhash", train, test, options.encoder)
    print(f"{corpus.name}: {len(train):,} training and {len(test):,} test texts, {len(truth):,} with a near-duplicate")
    for name, (rows, seconds) in results.items():
        print(
            f"  {name:10} recall {len(rows & truth) / len(truth):.3f}  precision {len(rows & truth) / len(rows):.3f}  "
            f"planted {len(rows & copies) / len(copies):.3f}  {seconds:.2f} s ({seconds / results['ours'][1]:.0f}x)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--most", type=int, default=10_000, help="texts taken from each source")
    parser.add_argument("--encoder", help="a sentence encoder, which adds semhash")
    parser.add_argument("--peer-python", default=".venv-peers/bin/python")
    arguments = parser.parse_args()
    check_near_duplicates(corpus_of(train=["loads the libraries before timing", "loads the libraries before that"]))
    for name in arguments.sources:
        quality(name, arguments)
