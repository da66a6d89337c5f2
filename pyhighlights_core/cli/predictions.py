"""`highlights predictions`: each text with its selected words."""

from collections.abc import Sequence

import pandas as pd

from pyhighlights_core.cli.options import OneRun, Seeds, Split, parse_seeds
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.corpus.text import bracket_selected
from pyhighlights_core.explain.own_model import WORDS_MISSING
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.runs.store import Workspace

_WORDS_SHOWN = 5
_COLUMNS = [
    "seed",
    "sample_id",
    "text",
    "tokens",
    "label",
    "predicted",
    "confidence",
    "selected",
    "scores",
    "highlights",
    "id",
    "file",
    "row",
]


def command(
    run: OneRun,
    split: Split = "test",
    seeds: Seeds = None,
    as_json: AsJson = False,
) -> None:
    """Show each text with the words that a run selected."""
    stored = Workspace().run(run)
    rows = read_predictions(stored, split, parse_seeds(seeds))[_COLUMNS].to_dict("records")
    for warning in stored.warnings():
        if warning.code == WORDS_MISSING:
            stderr.print(warning)
    names = dict(enumerate(stored.classes))
    for row in rows:
        row.update(label=names.get(row["label"]), predicted=names.get(row["predicted"]))
        if pd.isna(row["confidence"]):
            row["confidence"] = None
    if as_json:
        print_json(rows)
        return
    for row in rows:
        facts = f"label {row['label'] or '-'}, predicted {row['predicted'] or '-'}"
        facts += "" if row["confidence"] is None else f" ({row['confidence']:.0%})"
        stdout.print(f"seed {row['seed']}, text {row['sample_id']} ({row['id']}): {facts}", style="dim")
        stdout.print(f"  {bracket_selected(row['text'], row['tokens'], row['selected'])}")
        if stored.capabilities.has_signed_scores and (line := _strongest(row["tokens"], row["scores"])):
            stdout.print(f"  {line}", style="dim")


def _strongest(tokens: Sequence[str], scores: Sequence[float]) -> str:
    """Brackets show neither how much a word counts, nor what speaks against the answer."""
    ranked = sorted(zip(tokens, scores, strict=False), key=lambda pair: -abs(pair[1]))[:_WORDS_SHOWN]
    return ", ".join(f"{word} {score:+.2f}" for word, score in ranked if round(score, 2))
