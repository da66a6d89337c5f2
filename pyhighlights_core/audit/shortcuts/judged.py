"""Phrases that a person judged artefacts, counted even where the scan's ranking has no place for them."""

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.shortcuts.sample import in_class, label_sizes, phrase_feature, words_of
from pyhighlights_core.audit.shortcuts.shortcut import ContingencyTable, Shortcut
from pyhighlights_core.audit.shortcuts.statistics import g_statistic, p_values
from pyhighlights_core.corpus.corpus import Corpus


def count_phrase(corpus: Corpus, rows: pd.Series, key: str, null_maxima: tuple[float, ...]) -> Shortcut | None:
    """`rows` are those that the scan read. None if `key` names no phrase, or no scanned text has it."""
    kind, _, written = key.partition(":")
    phrase, index = tuple(written.split(" ")), index_of(corpus)
    if kind != "words" or not written or rows.empty:
        return None
    frame = pd.concat({name: split[["text", "tokens", "label"]] for name, split in corpus.splits.items()})
    frame = frame.loc[rows.index]
    likely = np.flatnonzero(frame["text"].str.lower().str.contains(max(phrase, key=len), regex=False))
    words = words_of(pd.concat([pd.DataFrame({"text": [""], "tokens": [phrase]}), frame.iloc[likely]]), index)
    holds = np.zeros(len(frame), bool)
    holds[likely] = words.rows_at(words.find(words.ids[: len(phrase)].tolist()))[1:]

    labels, splits = frame["label"].to_numpy(), frame.index.get_level_values(0)
    scanned = np.asarray(splits == splits[0])
    if not holds[scanned].any():
        return None
    sizes = label_sizes(labels[scanned], index.sets)
    hits = label_sizes(labels[scanned & holds], index.sets, len(sizes))
    label = int(g_statistic(hits, holds[scanned].sum(), sizes, scanned.sum()).argmax())
    has = in_class(labels, label, index.sets)
    tables = {name: ContingencyTable.of(holds[splits == name], has[splits == name]) for name in splits.unique()}
    table = tables.pop(splits[0])
    feature, p_value = phrase_feature(phrase, corpus.separator), float(p_values(table.g, np.array(null_maxima)))
    name = index.label_names[label]
    return Shortcut(feature, label, name, table, table, p_value, tables, None, np.flatnonzero(holds))
