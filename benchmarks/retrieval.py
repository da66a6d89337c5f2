"""A BEIR folder evaluated cold and warm, beside the sentence-transformers evaluator.

Each side is a fresh process on one thread, and its CPU time includes its imports and the reading of the files.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Only the standard library is imported here, since the peer's Python runs this file too.
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The peer's names. It divides AP by the cut-off where that is below the relevant count, so AP is compared at 100.
SHARED = {"nDCG@10": "ndcg@10", "AP@100": "map@100", "RR@10": "mrr@10", "P@10": "precision@10", "R@10": "recall@10"}


def ours(folder: Path, model: str) -> dict[str, float]:
    from pyhighlights_core.evaluators.retrieval.job import execute_run
    from pyhighlights_core.evaluators.retrieval.launch import RetrievalSettings, create_run
    from pyhighlights_core.evaluators.retrieval.metrics import score_frames
    from pyhighlights_core.evaluators.retrieval.reading import read_collection
    from pyhighlights_core.evaluators.retrieval.result import RetrievalResult
    from pyhighlights_core.runs.store import Workspace

    collection = read_collection(folder)
    run = create_run(collection, model, RetrievalSettings(split="test"), None, Workspace())
    execute_run(run)
    # The peer knows only relevant or not.
    grades = collection.grades("test").assign(grade=lambda rows: rows["grade"].clip(0, 1))
    return score_frames(grades, RetrievalResult(run).ranking(), (10, 100)).mean()[list(SHARED)].to_dict()


def peer(folder: Path, model: str) -> dict[str, float]:
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.evaluation import InformationRetrievalEvaluator

    def texts(name: str) -> dict[str, str]:
        with (folder / name).open(encoding="utf-8") as lines:
            return {row["_id"]: f"{row.get('title', '')} {row['text']}".strip() for row in map(json.loads, lines)}

    relevant: dict[str, set[str]] = {}
    with (folder / "qrels" / "test.tsv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if int(row["score"]) > 0:
                relevant.setdefault(row["query-id"], set()).add(row["corpus-id"])
    evaluator = InformationRetrievalEvaluator(texts("queries.jsonl"), texts("corpus.jsonl"), relevant, write_csv=False)
    scores = evaluator(SentenceTransformer(model))
    return {name: float(scores[f"cosine_{theirs}"]) for name, theirs in SHARED.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--home", help="A new folder to keep the workspace in. By default it is thrown away.")
    parser.add_argument("--side", choices=("ours", "peer"), help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        metrics = (ours if given.side == "ours" else peer)(given.folder, given.model)
        print(json.dumps({"seconds": time.process_time(), **metrics}))
        return
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        one_thread = {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
        environment = {**os.environ, **one_thread, "HIGHLIGHTS_HOME": given.home or scratch}
        for title, side in (("cold", "ours"), ("warm", "ours"), ("peer", "peer")):
            python = given.peer_python if side == "peer" else sys.executable
            command = [python, "-m", "benchmarks.retrieval", given.folder, "--model", given.model, "--side", side]
            result = json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])
            seconds[title] = result.pop("seconds")
            scores = "  ".join(f"{name} {value:.6f}" for name, value in result.items())
            print(f"{title}  {seconds[title]:6.1f} s  {scores}", flush=True)
    print(f"Cold is {seconds['peer'] / seconds['cold']:.2f} times as fast as the peer.")
    print(f"Warm is {seconds['cold'] / seconds['warm']:.0f} times as fast as cold.")


if __name__ == "__main__":
    main()
