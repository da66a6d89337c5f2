"""Our published recipe beside pyhighlights: the same rows, model size, batch size and epochs, on one thread each.

python -m benchmarks.training_speed SOURCE [--model fr|genspp] [--rows 6000] [--epochs 3] [--seeds 0 1 2]

The time is CPU time for tokenising, training with a validation pass after each epoch, and the test pass. It leaves out
imports, reading the files, and compiling our GRU kernels, which happens once after installing.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.known_answers import GENERATED
from pyhighlights_core import LeakageRemover, open_corpus
from pyhighlights_core.corpus.corpus import reset_sample_ids
from pyhighlights_core.io.corpus_folder import load_folder, save_folder
from pyhighlights_core.io.writing import records
from pyhighlights_core.runs.launch import KEEP_FREED_MEMORY
from pyhighlights_core.training.plan import plan_training


def ours(folder: Path, task: dict[str, Any]) -> dict[str, Any]:
    import torch

    from pyhighlights_core.metrics.scores import all_scores
    from pyhighlights_core.models.method import build_model
    from pyhighlights_core.training.inference import predict
    from pyhighlights_core.training.inputs import TrainingInputs
    from pyhighlights_core.training.seed import set_up_torch, trainer_for

    corpus = load_folder(folder)
    changes = {key: task[key] for key in ("epochs", "population", "generations", "loss_limit")}
    settings = plan_training(corpus).settings(
        {"recipe": "published", "patience": task["epochs"], **changes}, task["model"]
    )
    for warming_up in (True, False):
        started = time.process_time()
        inputs = TrainingInputs(corpus, task["model"], settings)
        set_up_torch(inputs)
        torch.manual_seed(task["seed"])
        model = build_model(task["model"], inputs.factory)
        for _ in trainer_for(model, inputs, task["seed"]).run():
            if warming_up:
                break
    return {**all_scores(predict(model, inputs.splits["test"])), "seconds": time.process_time() - started}


def write_rows(source: str, rows: int, folder: Path) -> None:
    whole = plan_training(LeakageRemover().apply(GENERATED[source]() if source in GENERATED else open_corpus(source)))
    sizes = {"train": rows, "val": rows // 4, "test": rows}
    splits = {
        name: frame.sample(frac=1, random_state=0).head(sizes[name]) for name, frame in whole.corpus.splits.items()
    }
    # The peer takes no empty text.
    corpus = replace(
        whole.corpus, splits={name: reset_sample_ids(f[f["tokens"].map(len) > 0]) for name, f in splits.items()}
    )
    save_folder(corpus, folder)
    (folder / "rows.json").write_text(json.dumps({name: list(records(corpus, name)) for name in splits}))
    print(corpus.name, corpus.sizes)


def timed(command: list[str], folder: Path, task: dict[str, Any], **environment: str) -> dict[str, Any]:
    environment = {**os.environ, **environment, "OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([*command, str(folder), json.dumps(task)], env=environment, text=True)
    return json.loads(output.splitlines()[-1])


def compare(options: argparse.Namespace, folder: Path) -> None:
    write_rows(options.source, options.rows, folder)
    peer = [options.peer_python, str(Path(__file__).with_name("training_peer.py"))]
    own = [sys.executable, "-m", "benchmarks.training_speed", "--ours"]
    results: dict[str, list[dict[str, Any]]] = {"pyhighlights": [], "ours": []}
    for seed in options.seeds:
        task = {**vars(options), "seed": seed}
        results["pyhighlights"].append(timed(peer, folder, task))
        results["ours"].append(timed(own, folder, task, **KEEP_FREED_MEMORY))
    for name, runs in results.items():
        for metric in ("seconds", "f1", "highlight_f1", "selection_rate"):
            values = [run[metric] or 0 for run in runs]
            print(f"{name:<14}{metric:<16}{statistics.fmean(values):8.3f}  ", *(f"{value:.3f}" for value in values))
    slow, quick = (sum(run["seconds"] for run in runs) for runs in results.values())
    print(f"{slow / quick:.1f} times as fast")


if __name__ == "__main__" and sys.argv[1:2] == ["--ours"]:
    print(json.dumps(ours(Path(sys.argv[2]), json.loads(sys.argv[3]))))
elif __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--model", choices=["fr", "genspp"], default="fr")
    parser.add_argument("--rows", type=int, default=6000, help="of the training split")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--population", type=int, default=50)
    parser.add_argument("--generations", type=int, default=1)
    parser.add_argument("--loss-limit", type=float, default=0.1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--peer-python", default=".venv-peers/bin/python")
    with tempfile.TemporaryDirectory() as scratch:
        compare(parser.parse_args(), Path(scratch))
