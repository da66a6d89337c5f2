"""Which texts deserve a reviewer's time, and in which order."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
import pandas as pd

from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.audit.shortcuts.sample import fold
from pyhighlights_core.audit.shortcuts.shortcut import Judgements
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.results.predictions import outcomes
from pyhighlights_core.results.shortcuts import row_refs, suspects
from pyhighlights_core.review.verdicts import column_values, reviewer_id
from pyhighlights_core.runs.run import Run

Phrase = tuple[str, ...]


def holds_artefact(predictions: pd.DataFrame, corpus: Corpus, judgements: Judgements) -> np.ndarray:
    """Per row, whether its text has a feature that was judged an artefact or that raises the audit's alarm."""
    found = suspects(check_shortcuts(corpus), judgements)
    holders = set().union(*found.values())
    # The audit reads only labelled texts, so phrases are looked for again.
    phrases = _artefact_phrases(judgements) | {one.feature.words for one in found if one.feature.kind == "words"}
    rows = zip(row_refs(predictions), predictions["tokens"], strict=True)
    return np.array([row in holders or any(_phrase_positions(tokens, phrases)) for row, tokens in rows], bool)


def selects_artefact(predictions: pd.DataFrame, judgements: Judgements) -> np.ndarray:
    """Per row, whether a selected word is part of a phrase that was judged an artefact."""
    phrases = _artefact_phrases(judgements)
    rows = zip(predictions["tokens"], predictions["selected"], strict=True)
    return np.array(
        [any(set(selected) & set(at) for at in _phrase_positions(tokens, phrases)) for tokens, selected in rows], bool
    )


def _artefact_phrases(judgements: Judgements) -> set[Phrase]:
    kinds = (key.partition(":") for key, judgement in judgements.items() if judgement == "artefact")
    return {tuple(words.split(" ")) for kind, _, words in kinds if kind == "words"}


def _phrase_positions(tokens: Sequence[str], phrases: Iterable[Phrase]) -> Iterator[range]:
    words = tuple(map(fold, tokens)) if phrases else ()
    for phrase in phrases:
        for start, word in enumerate(words):
            if word == phrase[0] and words[start : start + len(phrase)] == phrase:
                yield range(start, start + len(phrase))


Queue = Literal["all", "mistakes", "unsure", "wrong-words", "disagree", "artefact", "random", "unreviewed"]

# Each queue's title, what it holds, and why it may be empty.
QUEUES: dict[Queue, tuple[str, str, str]] = {
    "all": ("All texts", "In the order of the corpus.", "This split has no predictions."),
    "mistakes": (
        "Confident mistakes",
        "Wrong answers, the surest first. Often it is the label that is wrong.",
        "No answer here differs from a label.",
    ),
    "unsure": ("Least sure", "The lowest confidence first.", "This run gives no confidence."),
    "wrong-words": (
        "Right for the wrong words",
        "Right answers whose words mostly miss the gold words, or include a known artefact.",
        "None was found. It takes selected words, and gold words or a shortcut judged an artefact on the Audit page.",
    ),
    "disagree": (
        "Seeds disagree",
        "Other trainings of this model give another answer, or mostly other words.",
        "No seeds disagree here. It takes a run with two seeds or more.",
    ),
    "artefact": (
        "Holds an artefact",
        "Texts with a shortcut that you judged an artefact, or that the audit raised the alarm about.",
        "No text here holds one that is known. Artefacts are identified on the Audit page, under Shortcuts.",
    ),
    "random": (
        "Random sample",
        "A simple random sample: judge them in order, and the share judged right holds for all texts.",
        "This split has no predictions.",
    ),
    "unreviewed": (
        "Not yet reviewed",
        "Texts that nobody has given a verdict on. People who judge them at the same time get different ones.",
        "Every text has a verdict, or is open on a colleague's screen.",
    ),
}

# Below this overlap, two sets of words count as different.
_SAME_WORDS = 0.5


def reviewable_runs(runs: Iterable[Run]) -> dict[Run, tuple[int, ...]]:
    """The runs that have predictions on texts, with their finished seeds.

    Only the first is sure to be whole: checking every run's files is slow, and a damaged one says so when it is read.
    """
    found: dict[Run, tuple[int, ...]] = {}
    for run in runs:
        with suppress(InputError):
            seeds = run.finished_seeds if run.capabilities.has_predictions else ()
            if seeds and (found or run.state != "damaged"):
                found[run] = seeds
    return found


def queue_rows(
    queue: Queue, run: Run, corpus: Corpus, judgements: Judgements, predictions: pd.DataFrame
) -> pd.DataFrame:
    """The rows of one seed's `read_predictions` that belong in `queue`, in its order.

    Verdicts change with every step and play no part here: "unreviewed" holds all rows, for `exclude_ids` to thin out.
    """
    if predictions.empty:
        return predictions
    match queue:
        case "mistakes":
            wrong = predictions[outcomes(predictions) == "wrong"]
            return wrong.sort_values("confidence", ascending=False, kind="stable")
        case "unsure":
            return predictions.dropna(subset="confidence").sort_values("confidence", kind="stable")
        case "wrong-words":
            return _wrong_words(predictions[outcomes(predictions) == "right"], judgements)
        case "disagree":
            return _seed_disagreements(run, predictions)
        case "artefact":
            return predictions[holds_artefact(predictions, corpus, judgements)]
        case "random":
            return predictions.iloc[np.argsort(_text_hashes(predictions["text"]), kind="stable")]
        case _:
            return predictions


def _text_hashes(texts: pd.Series) -> np.ndarray:
    """A hash of each text, so that the draw is the same for every reviewer, seed, run and copy of a corpus."""
    hashes = pd.util.hash_array(texts.to_numpy(object), categorize=False)
    # Each repeat of a text gets its own hash, or they would all come up together.
    repeats = pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)
    return np.asarray(pd.util.hash_array(hashes + repeats))


def earlier_sample(run: Run, sample_ids: np.ndarray, judged: Collection[int]) -> np.ndarray:
    """The texts that earlier releases' random order, a hash of positions, had brought up by the last of `judged`."""
    if not judged:
        return sample_ids[:0]
    hashes = pd.util.hash_array(sample_ids.astype(np.uint64) ^ np.uint64(int(run.corpus_fingerprint, 16)))
    return np.asarray(sample_ids[hashes <= hashes[np.isin(sample_ids, list(judged))].max(initial=0)])


def judged_ids(verdicts: pd.DataFrame, reviewer: str, queue: Queue) -> set[int]:
    """The texts that `queue` need not bring to `reviewer` again.

    The random queue does bring those that were judged in another: leaving out the troublesome would flatter the model.
    """
    own = reviewer_id(reviewer)
    return {
        sample_id
        for sample_id, verdict, name, sampled in column_values(verdicts, "sample_id", "verdict", "reviewer", "sampled")
        if verdict and (queue == "unreviewed" or (reviewer_id(name) == own and (sampled or queue != "random")))
    }


def named_by(corpus: Corpus, split: str, search: str) -> np.ndarray:
    """The `sample_id` of each text whose id is `search`, in any letter case, or that stands there, as in "row 595"."""
    provenance, wanted = corpus.provenance, search.strip().lower()
    table = provenance.table(provenance.starts[split] + np.arange(corpus.sizes[split]))
    found = table["id"].str.lower() == wanted
    if (unit := provenance.source.unit) and wanted.startswith(f"{unit} "):
        found |= table["row"].astype("str") == wanted.removeprefix(f"{unit} ")
    return np.flatnonzero(found)


def queue_table(rows: pd.DataFrame, corpus: Corpus, split: str) -> pd.DataFrame:
    """Some of one seed's predictions, for a download."""
    provenance, classes = corpus.provenance, dict(enumerate(corpus.classes))
    words = zip(rows["tokens"], rows["selected"], strict=True)
    return provenance.table(provenance.starts[split] + rows["sample_id"].to_numpy("int64")).assign(
        text=rows["text"].tolist(),
        label=[classes.get(label, "") for label in rows["label"]],
        predicted=[classes.get(label, "") for label in rows["predicted"]],
        confidence=rows["confidence"].tolist(),
        selected_words=[corpus.separator.join(tokens[at] for at in selected) for tokens, selected in words],
    )


def exclude_ids(order: np.ndarray, sample_ids: Collection[int]) -> np.ndarray:
    return order[~np.isin(order, np.fromiter(sample_ids, np.int64))]


def next_unjudged(order: np.ndarray, done: Collection[int], after: int | None = None) -> int | None:
    """The first text of `order` that is not `done`: past the text `after` if there is one, else from the start."""
    places = np.flatnonzero(order == after)
    start = places[0] + 1 if len(places) else 0
    # One more than are done is as far as anyone need look, however long the queue.
    for stretch in order[start:], order[:start]:
        if len(left := exclude_ids(stretch[: len(done) + 1], done)):
            return int(left[0])
    return None


def _wrong_words(right: pd.DataFrame, judgements: Judgements) -> pd.DataFrame:
    # Against the smaller set: a model that keeps more or fewer words than the gold has is not wrong for that.
    overlap = np.array(
        [
            sum(gold[position] for position in selected) / min(len(selected), sum(gold))
            if gold is not None and any(gold) and len(selected)
            else 1.0
            for gold, selected in zip(right["highlights"], right["selected"], strict=True)
        ]
    )
    overlap[selects_artefact(right, judgements)] = -1
    return right.iloc[np.argsort(overlap, kind="stable")[: np.count_nonzero(overlap < _SAME_WORDS)]]


def _seed_disagreements(run: Run, predictions: pd.DataFrame) -> pd.DataFrame:
    seed, split = predictions[["seed", "split"]].iloc[0]
    others = [other for other in run.finished_seeds if other != seed]
    dissent, overlap = np.zeros(len(predictions)), np.zeros(len(predictions))
    for other in others:
        stored = run.stored_predictions(other)
        theirs = stored[stored["split"] == split].set_index("sample_id").loc[predictions["sample_id"]]
        dissent += theirs["predicted"].to_numpy() != predictions["predicted"].to_numpy()
        overlap += list(map(_jaccard, predictions["selected"], theirs["selected"]))
    differ = (dissent > 0) | (overlap < _SAME_WORDS * len(others))
    return predictions[differ].iloc[np.lexsort((overlap[differ], -dissent[differ]))]


def _jaccard(ours: list[int], theirs: list[int]) -> float:
    either = len({*ours, *theirs})
    return (len(ours) + len(theirs) - either) / either if either else 1.0
