"""What the worker does for a zero-shot run. A stopped run goes on from the cache."""

import time

import pandas as pd

from pyhighlights_core.evaluators.zero_shot.predictor import load_predictor
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult, store_logits
from pyhighlights_core.evaluators.zero_shot.rows import stratified_sample
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count


def execute_run(run: Run) -> None:
    if run.finished_seeds:
        return
    started = time.monotonic()
    rows = stratified_sample(run.corpus().splits["test"], run.classes, run.manifest.settings["sample"])

    def report(done: int, total: int) -> None:
        run.report(done, total, "Scoring pairs", detail=f"Scored {done:,} of {count(total, 'new pair')}")

    logits = load_predictor(run).score(rows["text"].tolist(), report).logits
    store_logits(run, rows["sample_id"].to_numpy(), logits)
    result = ZeroShotResult(run)
    cut = int(logits[:, :, 2].any(axis=1).sum())
    truncated = Note(
        f"{count(cut, 'text is', 'texts are')} longer than the model reads, and scored by the start alone.",
        code="texts-truncated",
        severity="warning",
    )
    cost = {"seconds": time.monotonic() - started}
    run.store_result(
        _predictions(result), {"test": _metrics(result)}, {}, cost=cost, warnings=[truncated] if cut else []
    )


def _predictions(result: ZeroShotResult) -> pd.DataFrame:
    probabilities = result.probabilities()
    no_words: list[list[int]] = [[]] * len(probabilities)
    return pd.DataFrame(
        {
            "split": "test",
            "sample_id": result.rows["sample_id"].to_numpy(),
            "predicted": probabilities.argmax(axis=1),
            # Not its share of the odds, which is near 1 for a doubtful class whose rivals score near 0.
            "confidence": result.scores().to_numpy().max(axis=1),
            "selected": no_words,
            "scores": no_words,
            "probabilities": probabilities.tolist(),
        }
    )


def _metrics(result: ZeroShotResult) -> dict[str, float | None]:
    argmax = result.to_json()["strategies"]["argmax"]
    by_class = {f"f1/{name}": scores["f1"] for name, scores in argmax["classes"].items()}
    return {"f1": argmax["macro"]["f1"], "accuracy": argmax["micro"]["accuracy"], **by_class}
