"""From a file of predictions to a run."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, make_frame
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions, names
from pyhighlights_core.io.columns.highlights import parse_mask, read_highlights
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.metrics.scores import all_scores
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.results.imported import answers, words
from pyhighlights_core.results.imported.columns import cells, find_columns, require_columns
from pyhighlights_core.results.imported.matching import match_texts
from pyhighlights_core.results.imported.pieces import Pieces, read_pieces
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, quoted

KEEP = 0.2
_MOST_SEEDS = 100


@dataclass(frozen=True, eq=False)
class Imported:
    """A file that has been read and checked. Nothing is stored yet."""

    source: Source
    corpus: Corpus
    predictions: pd.DataFrame
    settings: dict[str, object]
    notes: list[Note]

    @property
    def summary(self) -> str:
        texts = count(len(self.predictions.drop_duplicates(["split", "sample_id"])), "text")
        return f"predictions for {texts} in {count(len(self.corpus.classes), 'class', 'classes')}."

    def store(self, workspace: Workspace, name: str | None = None) -> Run:
        """The same file, read in the same way, is stored once."""
        identity = (self.corpus.fingerprint, self.source.origin, self.settings)
        for run in workspace.runs():
            found = run.manifest if run.kind == "imported" else None
            if found and (found.corpus, found.inputs, found.settings) == identity and run.state == "finished":
                return run
        manifest = Manifest(
            name=(name or "").strip() or self.source.title,
            created=time.time(),
            kind="imported",
            corpus=workspace.store_if_new(self.corpus),
            corpus_name=self.corpus.name,
            classes=self.corpus.classes,
            model="imported",
            seeds=tuple(self.predictions["seed"].unique().tolist()),
            settings=self.settings,
            inputs=self.source.origin,
            notes=tuple(self.notes),
        )
        run = workspace.create_run(manifest)
        for seed, rows in self.predictions.groupby("seed", sort=False):
            metrics = {
                split: all_scores(self._texts(split, part).assign(**part[["predicted", "selected"]]), run.classes)
                for split, part in rows.groupby("split")
            }
            run.store_seed(int(seed), rows.drop(columns="seed"), metrics, {})
        run.end("finished")
        return run

    def _texts(self, split: str, rows: pd.DataFrame) -> pd.DataFrame:
        return self.corpus.splits[split].iloc[rows["sample_id"]].set_axis(rows.index)


def import_predictions(
    path: str | Path,
    name: str | None = None,
    *,
    corpus: Corpus | None = None,
    keep: float | None = None,
    columns: Mapping[str, str] | None = None,
    workspace: Workspace | None = None,
) -> Run:
    """Store another tool's predictions as a finished run.

    Args:
        path: A table of texts, predicted classes, and selected words or word scores.
        name: Of the run. By default the file's.
        corpus: The corpus that the texts are looked up in. Its labels and gold highlights then count.
        keep: The share of each text to select by score. By default 0.2, where the file selects none.
        columns: The columns that have unusual headers, by role, such as {"predicted": "answer"}.
        workspace: By default the user's.

    Returns:
        The run. The same file, read in the same way, gives the run that is there already.

    Raises:
        InputError: If the file cannot be read, lacks a column, or has a cell or a text that does not fit.
    """
    source = open_source(Path(path), ReadOptions())
    return read_imported(source, columns or {}, corpus, keep).store(workspace or Workspace(), name)


def already_here(file_name: str, run: Run) -> str:
    return f"{file_name} is here already as {run.id}, named {quoted(run.manifest.name)}. Nothing was changed."


def read_imported(source: Source, columns: Mapping[str, str], corpus: Corpus | None, keep: float | None) -> Imported:
    roles = find_columns(source, columns)
    require_columns(source, roles)
    if keep is not None and not (0 < keep <= 1 and roles["scores"]):
        raise InputError(
            "The share of words to keep is above 0 and at most 1, and needs a score per word.",
            Hint("Change it.", "keep"),
            code="invalid-option",
        )
    notes = source.all_notes
    found = read_pieces(source, roles["text"], corpus.tokenizer if corpus else None, notes)
    if not any(found.words):
        raise InputError(
            f"{source.name}: every text is blank.",
            Hint("Choose the column that holds the texts.", "text"),
            code="blank-texts",
        )
    held_out = "test" if not corpus or "test" in corpus.splits else next(iter(corpus.splits))
    rows = pd.DataFrame({"text": found.texts, "seed": _seeds(source, roles), "split": _splits(source, roles, held_out)})
    if corpus:
        rows, corpus = match_texts(source, rows, corpus, notes)
        notes.append(Note(f"The labels and gold highlights are those of {quoted(corpus.name)}.", code="corpus-labels"))
    else:
        rows, corpus = _build_corpus(source, roles, rows, found, notes)
    _check_seeds(source, rows)
    by_split = {split: frame["tokens"].tolist() for split, frame in corpus.splits.items()}
    tokens = [by_split[split][sample_id] for split, sample_id in zip(rows["split"], rows["sample_id"], strict=True)]
    predicted = answers.read_classes(source, roles["predicted"], corpus.classes, notes, required=True)
    keep = keep or (None if roles["selected"] else KEEP)
    explained = _explanations(source, roles, found, tokens, keep, notes)
    certainty = answers.read_confidence(source, roles, corpus.classes, predicted, notes)
    predictions = rows.drop(columns="text").assign(predicted=predicted, **certainty, **explained)
    settings: dict[str, object] = {"columns": {role: title for role, title in roles.items() if title}, "keep": keep}
    return Imported(source, corpus, predictions, settings, notes)


def _seeds(source: Source, roles: dict[str, str]) -> list[int]:
    column = [as_text(cell).strip() or "0" for cell in cells(source, roles["seed"])]
    if wrong := [row for row, cell in enumerate(column) if not (cell.isdecimal() and len(cell) < 19)]:
        raise source.refusal(wrong, f"{quoted(column[wrong[0]])} is no seed.", "Give a whole number from 0 up.")
    if len(set(column)) > _MOST_SEEDS:
        raise InputError(
            f"{source.name} has more than {_MOST_SEEDS} seeds. Remove that column if it means another thing.",
            code="over-limit",
        )
    return list(map(int, column))


def _splits(source: Source, roles: dict[str, str], default: str) -> list[str]:
    column = [as_text(cell).strip() or default for cell in cells(source, roles["split"])]
    if wrong := [row for row, cell in enumerate(column) if not names.parse_split(cell)]:
        raise source.refusal(
            wrong, f"{quoted(column[wrong[0]])} is no split.", "Write train, val or test.", code="unknown-split"
        )
    return [str(names.parse_split(cell)) for cell in column]


def _check_seeds(source: Source, rows: pd.DataFrame) -> None:
    seeds = rows.groupby(["split", "sample_id"])["seed"].transform("size")
    if lone := rows.index[seeds < rows["seed"].nunique()].tolist():
        raise source.refusal(
            lone,
            "not every seed has this text.",
            "Give each seed the same texts, or a file of its own.",
            code="uneven-seeds",
        )


def _build_corpus(
    source: Source,
    roles: dict[str, str],
    rows: pd.DataFrame,
    read: Pieces,
    notes: list[Note],
) -> tuple[pd.DataFrame, Corpus]:
    """Each text once, however many seeds have it."""
    classes, pieces = answers.classes_in(source, roles, notes), read.words
    labels = answers.read_classes(source, roles["label"], classes, notes, required=False)
    gold = _gold(source, roles, read, notes)
    copies = rows.groupby(["seed", "split", "text"]).cumcount().rename("copy")
    text_ids = rows.groupby(["split", "text", copies], sort=False).ngroup()
    rows = rows.assign(sample_id=text_ids.groupby(rows["split"]).rank(method="dense").astype(int) - 1)
    splits = {}
    for split, part in rows[~text_ids.duplicated()].groupby("split"):
        # SHAP's pieces carry their spaces, and those at a text's ends are empty.
        tokens = [[piece.strip() for piece in pieces[row] if piece.strip()] for row in part.index]
        mask = [
            [mark for mark, piece in zip(found, pieces[row], strict=True) if piece.strip()] if found else None
            for row in part.index
            for found in [gold[row] if gold else None]
        ]
        splits[split] = make_frame(part["text"].tolist(), tokens, [labels[row] for row in part.index], mask)
    return rows, Corpus(
        source.title, splits, classes, read.tokenizer, receipt=Receipt(source={"predictions": source.origin})
    )


def _gold(source: Source, roles: dict[str, str], found: Pieces, notes: list[Note]) -> Sequence[Sequence[int] | None]:
    """A mask over each text's words, or None."""
    if not (title := roles["highlights"]):
        return []
    masks = list(map(parse_mask, source.columns[title]))
    counted = [len(mask) == len(own) for mask, own in zip(masks, found.listed or found.words, strict=True) if mask]
    if not (found.spans and counted and all(counted)):
        return read_highlights(source, title, roles["text"], found.texts, found.words, notes)
    return [
        list(map(int, words.pool_scores(mask, words.overlapped(spans, offsets(own, text)), len(own)))) if mask else None
        for mask, spans, own, text in zip(masks, found.spans, found.words, found.texts, strict=True)
    ]


def _explanations(
    source: Source, roles: dict[str, str], found: Pieces, tokens: list[list[str]], keep: float | None, notes: list[Note]
) -> dict[str, list[list[int]] | list[list[float]]]:
    """`selected` and `scores` over the corpus's `tokens`, from a file that may count in pieces of its own."""
    texts, pieces = found.texts, found.listed or tokens

    def cover(row: int) -> list[list[int]]:
        if found.spans:
            return words.overlapped(found.spans[row], offsets(tokens[row], texts[row]))
        return words.align_pieces(texts[row], pieces[row], tokens[row])

    advice = 'Remove the column "tokens", or give the texts exactly as the corpus has them.'
    covered = words.each_row(source, cover, advice)
    scores: list[list[float]] = []
    if title := roles["scores"]:
        scores = words.read_scores(source, title, cells(source, title), texts, pieces, covered, tokens)
    if keep:
        share = Hint(f"Of each text, the {keep:.0%} of the words that score highest count as selected.", "keep")
        notes.append(Note("", share, code="selected-by-score"))
        return {"selected": [words.top_positions(row, keep) for row in scores], "scores": scores}
    if not found.spans:
        chosen = words.read_selected(source, roles, texts, pieces, notes)
    elif not (chosen := words.select_subwords(source, roles["selected"], pieces) or []):
        chosen = words.read_selected(source, roles, texts, tokens, notes)
        covered = [[[position] for position in range(len(row))] for row in tokens]
    kept = [{at for piece in row for at in positions[piece]} for row, positions in zip(chosen, covered, strict=True)]
    mask = ([float(position in row) for position in range(len(text))] for row, text in zip(kept, tokens, strict=True))
    return {"selected": [sorted(row) for row in kept], "scores": scores or list(mask)}
