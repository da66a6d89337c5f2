"""Gives rows the labels that a repair chose, when it runs and when its receipt is replayed."""

from collections.abc import Sequence

import pandas as pd

from pyhighlights_core.corpus.receipt import Relabel
from pyhighlights_core.corpus.rows import sample_ids


def with_labels(frame: pd.DataFrame, split: str, relabels: Sequence[Relabel], classes: Sequence[str]) -> pd.DataFrame:
    """An entry that does not fit is passed over: a replay then ends on another fingerprint, and says so."""
    wanted = {one.sample_id: one for one in relabels if one.split == split and one.after in classes}
    if not wanted:
        return frame
    columns = {name: frame[name].tolist() for name in ("label", "highlights") if name in frame}
    for at, sample_id in enumerate(sample_ids(frame).tolist()):
        if one := wanted.get(sample_id):
            columns["label"][at] = classes.index(one.after)
            if "highlights" in columns:
                columns["highlights"][at] = None if one.highlights is None else list(one.highlights)
    return frame.assign(**{name: pd.Series(cells, frame.index, frame[name].dtype) for name, cells in columns.items()})
