"""A run read against its corpus's audit: the shortcuts that it selects, and what artefacts do to it."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex

from pyhighlights_core.audit.finding import Finding, RowRef, Rows
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.shortcuts import Judgements, Shortcut, ShortcutResult
from pyhighlights_core.audit.shortcuts.sample import fold
from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.wording import count, listing, quoted

_SMALL_SAMPLE = 30


Suspects = dict[Shortcut, set[RowRef]]


def is_suspect(shortcut: Shortcut, judgements: Judgements) -> bool:
    return shortcut.standing(judgements) == "alarm" or shortcut.judgement(judgements) == "artefact"


def suspects(audit: ShortcutResult, judgements: Judgements) -> Suspects:
    """Each suspect, with the rows that hold it."""
    index = index_of(audit.corpus)
    holders = {}
    for shortcut in audit.with_judged(judgements):
        if is_suspect(shortcut, judgements):
            scanned = audit.rows.iloc[shortcut.holders]
            starts = scanned.index.get_level_values(0).map(audit.corpus.provenance.starts)
            # The scan reads only the first of a text's copies.
            keys = index.keys[starts.to_numpy() + scanned.to_numpy()]
            holders[shortcut] = set(Rows(index, np.flatnonzero(np.isin(index.keys, keys))))
    return holders


def row_refs(predictions: pd.DataFrame) -> list[RowRef]:
    return list(map(RowRef, predictions["split"], predictions["sample_id"]))


def top_words(predictions: pd.DataFrame, label: int, suspects: Suspects, most: int = 15) -> pd.DataFrame:
    """The words selected in most `texts` predicted as `label`, a mean over seeds, and the `share` of their uses kept.

    `shortcut` names the suspect that a word is part of in most of those texts, so a phrase does not taint its "the".
    """
    rows = predictions[predictions["predicted"] == label]
    present: Counter[str] = Counter()
    chosen: dict[str, list[RowRef]] = defaultdict(list)
    for text, tokens, selected in zip(row_refs(rows), rows["tokens"], rows["selected"], strict=True):
        words = list(map(fold, tokens))
        present.update(set(words))
        for word in {words[position] for position in selected}:
            chosen[word].append(text)
    ranked = sorted(chosen.items(), key=lambda item: (-len(item[1]), item[0]))[:most]
    seeds = predictions["seed"].nunique()
    return pd.DataFrame(
        [
            [word, len(texts) / seeds, len(texts) / present[word], _suspect(word, texts, suspects)]
            for word, texts in ranked
        ],
        columns=["word", "texts", "share", "shortcut"],
    )


def _suspect(word: str, texts: list[RowRef], suspects: Suspects) -> str:
    for shortcut, holders in suspects.items():
        feature = shortcut.feature
        is_part = word in feature.words or (feature.pattern and regex.search(feature.pattern, word))
        if is_part and 2 * sum(text in holders for text in texts) >= len(texts):
            return feature.name
    return ""


def words_sentence(words: Sequence[pd.DataFrame], unknown: Finding | None = None) -> str:
    """`unknown` is the scan's, if it could not look."""
    if flagged := dict.fromkeys(word for frame in words for word in frame.loc[frame["shortcut"] != "", "word"]):
        return f"It leans on what the audit calls a shortcut: {listing(map(quoted, flagged), 6)}."
    if unknown:
        return f"Cannot tell whether it leans on a shortcut. {unknown.sentence}"
    return "None of its most selected words is a shortcut that the audit found."


def artefact_scores(predictions: pd.DataFrame, suspects: Suspects, judgements: Judgements) -> pd.DataFrame:
    """For each suspect, the texts that hold it but have another label, beside those where it points the right way.

    `followed` is the share of the misleading texts that were given the suspect's class.
    """
    rows = labelled(predictions)
    texts, lines = row_refs(rows), []
    for shortcut, holders in suspects.items():
        holding = rows.loc[[text in holders for text in texts]]
        misleads = holding["label"] != shortcut.label
        wrong_way, right_way = holding[misleads], holding[~misleads]
        lines.append(
            {
                "feature": shortcut.feature.name,
                "points_to": shortcut.class_name,
                "judged": shortcut.judgement(judgements) == "artefact",
                "wrong_way_texts": wrong_way["sample_id"].nunique(),
                "wrong_way_accuracy": accuracy(wrong_way),
                "followed": (wrong_way["predicted"] == shortcut.label).mean(),
                "right_way_texts": right_way["sample_id"].nunique(),
                "right_way_accuracy": accuracy(right_way),
            }
        )
    return pd.DataFrame(lines)


def artefact_table(scores: pd.DataFrame) -> pd.DataFrame:
    shares = scores[["wrong_way_accuracy", "followed", "right_way_accuracy"]].map("{:.0%}".format).replace("nan%", "-")
    return pd.DataFrame(
        {
            "Artefact": scores["feature"],
            "Points to": scores["points_to"],
            "Called so by": scores["judged"].map({True: "your judgement", False: "the audit"}),
            "Wrong way: texts": scores["wrong_way_texts"],
            "Wrong way: accuracy": shares["wrong_way_accuracy"],
            "Model follows it": shares["followed"],
            "Right way: texts": scores["right_way_texts"],
            "Right way: accuracy": shares["right_way_accuracy"],
        }
    )


def artefact_sentence(scores: pd.DataFrame, unknown: Finding | None = None) -> str:
    if scores.empty:
        return unknown.sentence if unknown else "The audit found no shortcut, and nothing was judged an artefact."
    misleading = scores[scores["wrong_way_texts"] > 0]
    if misleading.empty:
        return "No artefact points the wrong way in these texts, so they cannot show whether the model depends on one."
    worst = misleading.sort_values(["judged", "wrong_way_texts"], ascending=False).iloc[0]
    sentence = (
        f"Where {quoted(worst['feature'])} points the wrong way, it is right on {worst['wrong_way_accuracy']:.0%} of "
        f"{count(worst['wrong_way_texts'], 'text')}"
    )
    if worst["right_way_texts"]:
        sentence += f", against {worst['right_way_accuracy']:.0%} where it points the right way"
    return f"{sentence}.{small_sample_caveat(worst['wrong_way_texts'])}"


def accuracy(rows: pd.DataFrame) -> float:
    return float((rows["label"] == rows["predicted"]).mean())


def small_sample_caveat(texts: int) -> str:
    return " So few texts give only a rough figure." if texts < _SMALL_SAMPLE else ""
