"""From a file of predictions to a run."""

import dataclasses
import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, make_frame
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions, names
from pyhighlights_core.io.columns.highlights import parse_mask, read_highlights
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.metrics.scores import all_scores, class_scores, random_word_scores
from pyhighlights_core.models.linear_baseline import linear_baselines
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.results.imported import answers, words
from pyhighlights_core.results.imported.columns import cells, find_columns, find_pair, other_columns, require_columns
from pyhighlights_core.results.imported.matching import (
    covers,
    id_title,
    joining_note,
    match_rows,
    reworded_rows,
    split_for_training,
)
from pyhighlights_core.results.imported.pieces import Pieces, counted_words, read_pieces
from pyhighlights_core.results.predictions import OWN_COLUMN
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.results import Scores
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted, split_name
from pyhighlights_core.workspace.sources import open_corpus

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
        seeds = [(int(seed), rows.drop(columns="seed")) for seed, rows in self.predictions.groupby("seed", sort=False)]
        # Before the run is made, since a baseline takes a while and may be interrupted.
        scores = [self._scores(rows, seed) for seed, rows in seeds]
        run = workspace.create_run(manifest)
        for (seed, rows), (metrics, baselines) in zip(seeds, scores, strict=True):
            run.store_seed(seed, rows, metrics, baselines)
        run.end("finished")
        return run

    def _scores(self, rows: pd.DataFrame, seed: int) -> tuple[Scores, Scores]:
        """By split, and by baseline on the last of those."""
        frames = {
            split: texts.iloc[part["sample_id"]]
            .set_axis(part.index)
            .assign(**part[["predicted", "selected", "scores"]])
            for split, texts in self.corpus.splits.items()
            if len(part := rows[rows["split"] == split])
        }
        has_words, (split, held_out) = self.predictions["scores"].map(len).any(), list(frames.items())[-1]
        score = all_scores if has_words else class_scores
        baselines = linear_baselines(self.corpus, held_out, split)
        if has_words and held_out["highlights"].notna().any():
            baselines["random_words"] = random_word_scores(held_out, seed)
        return {split: score(frame, self.corpus.classes) for split, frame in frames.items()}, baselines


def import_predictions(
    path: str | Path,
    name: str | None = None,
    *,
    corpus: Corpus | str | Path | None = None,
    keep: float | None = None,
    columns: Mapping[str, str] | None = None,
    workspace: Workspace | None = None,
) -> Run:
    """Store another tool's predictions as a finished run.

    Args:
        path: A table of texts or ids, predicted classes, and any selected words or word scores.
        name: Of the run. By default the file's.
        corpus: Where the rows are looked up, by id or else by text: a corpus, or what `open_corpus` takes, such as a
            fingerprint. Its labels, gold highlights and columns then count.
        keep: The share of each text to select by score. By default 0.2, where the file selects none.
        columns: The columns that have unusual headers, by role, such as {"predicted": "answer"}.
        workspace: By default the user's.

    Returns:
        The run. The same file, read in the same way, gives the run that is there already.

    Raises:
        InputError: If the file cannot be read, lacks a column, or has a cell or a text that does not fit.
    """
    source, workspace = open_source(Path(path), ReadOptions()), workspace or Workspace()
    if corpus is not None and not isinstance(corpus, Corpus):
        corpus = open_corpus(corpus, workspace=workspace)
    return read_imported(source, columns or {}, corpus, keep, workspace).store(workspace, name)


def already_here(file_name: str, run: Run) -> str:
    return f"{file_name} is here already as {run.id}, named {quoted(run.manifest.name)}. Nothing was changed."


def read_imported(
    source: Source,
    columns: Mapping[str, str],
    corpus: Corpus | None,
    keep: float | None,
    workspace: Workspace | None = None,
) -> Imported:
    """With a `workspace`, the file joins the runs that were trained there."""
    if corpus and not corpus.classes:
        hint = Hint("Import the file without it.", "corpus")
        raise InputError(f"{quoted(corpus.name)} has no labels to score predictions by.", hint, code="no-labels")
    if corpus and corpus.multi_label:
        raise InputError(
            f"A text of {quoted(corpus.name)} may have several labels, and a prediction is one class.",
            Hint("Load it with one label as yes or no, and name that corpus.", "corpus"),
            code="multi-label",
        )
    roles = find_columns(source, columns)
    if corpus or not (pair := find_pair(source, roles)):
        return _read(*_with_roles(source, columns, corpus), corpus, keep, workspace)
    # The explanation may be of the one side that was named, which word positions do not show.
    is_side = roles["text"] in pair
    if not (is_side and roles["selected"] and words.is_numeric(source.columns.get(roles["selected"], []))):
        try:
            return _read_pair(source, roles, pair, keep, workspace)
        except InputError:
            if not roles["text"]:
                raise
    alone = _read(*_with_roles(source, columns, None), None, keep, workspace)
    text = f"Only {quoted(roles['text'])} was read as the text, though {listing(map(quoted, pair))} may be a pair."
    hint = Hint("If they are, name the corpus of pairs.", "corpus")
    alone.notes.append(Note(text, hint, code="prose-not-read", severity="warning"))
    return alone


def _read_pair(
    source: Source, roles: dict[str, str], pair: list[str], keep: float | None, workspace: Workspace | None
) -> Imported:
    joined, roles = _with_texts(source, roles, list(source.texts(pair)))
    require_columns(joined, roles)
    joined.columns = {title: column for title, column in joined.columns.items() if title not in pair}
    found = _read(joined, roles, None, keep, workspace)
    found.notes.insert(0, Note(f"{listing(map(quoted, pair))} were read as a pair of texts.", code="pair-guessed"))
    return dataclasses.replace(found, corpus=dataclasses.replace(found.corpus, parts=tuple(pair), is_pair=True))


def _read(
    source: Source, roles: dict[str, str], corpus: Corpus | None, keep: float | None, workspace: Workspace | None
) -> Imported:
    if keep is not None and not (0 < keep <= 1 and roles["scores"]):
        raise InputError(
            "The share of words to keep is above 0 and at most 1, and needs a score per word.",
            Hint("Change it.", "keep"),
            code="invalid-option",
        )
    notes, own = source.all_notes, other_columns(source, roles)
    settings: dict[str, object] = {"columns": {role: title for role, title in roles.items() if title}}
    found = read_pieces(source, roles["text"], corpus.tokenizer if corpus else None, notes) if roles["text"] else None
    if found and not any(found.words):
        raise InputError(
            f"{source.name}: every text is blank.",
            Hint("Choose the column that holds the texts.", "text"),
            code="blank-texts",
        )
    given = {"text": found.texts if found else None, "seed": _seeds(source, roles), "split": _splits(source, roles)}
    rows = pd.DataFrame(given).astype({"text": "str", "split": "str"})
    if corpus:
        matched, corpus = _match(source, rows, corpus, workspace)
        rows = matched.assign(seed=rows["seed"])
        if not found:
            source, roles = _with_texts(source, roles, rows["text"].tolist())
            found = read_pieces(source, roles["text"], corpus.tokenizer, notes)
        elif roles["selected"] or roles["scores"]:
            _refuse_reworded(source, found, rows, corpus)
        known = (
            id_title(source, corpus),
            *map(source.named, (*corpus.other_columns, *corpus.provenance.source.columns.values())),
        )
        rows = rows.assign(**{OWN_COLUMN + title: column for title, column in own.items() if title not in known})
        settings |= _coverage(rows, corpus, notes)
    else:
        assert found
        rows, corpus = _build_corpus(source, roles, rows.fillna({"split": "test"}), found, own, notes)
        notes += joining_note(workspace, found.texts) if workspace else []
    _check_seeds(source, rows[rows["sample_id"] != ABSENT])
    by_split = {split: frame["tokens"].tolist() for split, frame in corpus.splits.items()}
    places = zip(rows["split"], rows["sample_id"], found.words, strict=True)
    tokens = [cut if sample_id == ABSENT else by_split[split][sample_id] for split, sample_id, cut in places]
    predicted = answers.read_classes(source, roles["predicted"], corpus.classes, notes, required=True)
    keep = keep or (KEEP if roles["scores"] and not roles["selected"] else None)
    explained = _explanations(source, roles, found, tokens, keep, notes)
    certainty = answers.read_confidence(source, roles, corpus.classes, predicted, notes)
    predictions = rows[["seed", "split", "sample_id"]].assign(predicted=predicted, **certainty, **explained)
    predictions = predictions.join(rows.filter(like=OWN_COLUMN))[rows["sample_id"] != ABSENT]
    return Imported(source, corpus, predictions, settings | {"keep": keep}, notes)


def _with_roles(source: Source, columns: Mapping[str, str], corpus: Corpus | None) -> tuple[Source, dict[str, str]]:
    """A file may have its texts in the columns that the corpus was read from, such as both sides of a pair."""
    titles = list(map(source.named, corpus.parts or corpus.provenance.source.text_columns)) if corpus else []
    parts = [title for title in titles if title] if all(titles) else []
    roles = find_columns(source, {"text": parts[0]} | dict(columns) if parts else columns)
    if len(parts) > 1 and roles["text"] in parts:
        source, roles = _with_texts(source, roles, list(source.texts(parts)))
    require_columns(source, roles, has_ids=bool(corpus and id_title(source, corpus)))
    return source, roles


def _with_texts(source: Source, roles: dict[str, str], texts: list[str]) -> tuple[Source, dict[str, str]]:
    copy, title = dataclasses.replace(source), names.unused("text", set(map(names.key, source.columns)))
    copy.columns = {**source.columns, title: list(texts)}
    return copy, roles | {"text": title}


def _match(
    source: Source, rows: pd.DataFrame, corpus: Corpus, workspace: Workspace | None
) -> tuple[pd.DataFrame, Corpus]:
    """Training cuts the splits that a corpus lacks. A file that has all its test texts joins those runs."""
    if workspace and (trained_on := split_for_training(workspace, corpus)):
        matched = match_rows(source, rows, trained_on)
        if covers(matched, "test") == trained_on.sizes["test"]:
            return matched, trained_on
    return match_rows(source, rows, corpus), corpus


def _refuse_reworded(source: Source, found: Pieces, rows: pd.DataFrame, corpus: Corpus) -> None:
    if reworded := reworded_rows(found.texts, rows):
        problem = f"{quoted(corpus.name)} has another text under this id, so its words cannot be placed."
        advice = "Explain the texts as the corpus has them, or name the corpus as it was then."
        raise source.refusal(reworded, problem, advice, code="unknown-text")


def _coverage(rows: pd.DataFrame, corpus: Corpus, notes: list[Note]) -> dict[str, object]:
    """Says what is scored. Scores on some of the texts get settings that keep them from a table of scores on all."""
    notes.append(Note(f"The labels and gold highlights are those of {quoted(corpus.name)}.", code="corpus-labels"))
    sizes = {split: size for split in corpus.splits if (size := covers(rows, split))}
    split, size = sizes.popitem()
    if gone := int((rows["sample_id"] == ABSENT).sum()):
        notes.append(Note(f"Left out: {count(gone, 'row')} that a step removed from that corpus.", code="rows-removed"))
    if sizes:
        text = (
            f"Its scores are on the {count(size, f'{split_name(split)} text')}, and its other "
            f"{count(sum(sizes.values()), 'answer')} can be read in Review. If the model learnt from those "
            f"{split_name(split)} texts, the scores flatter it."
        )
        notes.append(Note(text, code="several-splits"))
    if size == corpus.sizes[split] and split == list(corpus.splits)[-1]:
        return {}
    scored = list(corpus.splits)[-1]
    text = (
        f"The file covers {covers(rows, scored):,} of {count(corpus.sizes[scored], f'{split_name(scored)} text')}, so "
        "its scores have a table of their own. It is compared with other runs on the texts that both have."
    )
    notes.append(Note(text, code="partial-corpus"))
    ids = sorted(set(rows.loc[rows["split"] == split, "sample_id"]) - {ABSENT})
    return {"sample": size, "texts": hashlib.sha256(f"{split}{ids}".encode()).hexdigest()[:16]}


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


def _splits(source: Source, roles: dict[str, str]) -> list[str | None]:
    column = [as_text(cell).strip() for cell in cells(source, roles["split"])]
    if wrong := [row for row, cell in enumerate(column) if cell and not names.parse_split(cell)]:
        raise source.refusal(
            wrong, f"{quoted(column[wrong[0]])} is no split.", "Write train, val or test.", code="unknown-split"
        )
    return [names.parse_split(cell) if cell else None for cell in column]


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
    own: dict[str, list[str]],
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
        other = {title: [column[row] for row in part.index] for title, column in own.items()}
        splits[split] = make_frame(part["text"].tolist(), tokens, [labels[row] for row in part.index], mask, other)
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
    texts, pieces = found.texts, found.listed or counted_words(source, roles, found, tokens, notes)
    if not (roles["selected"] or roles["scores"]):
        text = "No column was read as selected words or word scores, so only the answers are scored."
        notes.append(Note(text, code="no-explanation"))
        none: list[list[int]] = [[] for _ in texts]
        return {"selected": none, "scores": none}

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
