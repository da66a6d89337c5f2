"""What a corpus is made of: sizes, classes, lengths and highlight rates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import RowIndex, index_of
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.statistics import describe, label_counts
from pyhighlights_core.wording import split_name

_PAIRS_IN_JSON = 50


def class_counts(corpus: Corpus) -> pd.DataFrame:
    """Labelled rows, with one line a single label and one column a split."""
    return pd.DataFrame({name: label_counts(corpus, name) for name in corpus.splits}, dtype=np.int64)


def labelled_sizes(corpus: Corpus) -> pd.Series:
    """By split."""
    return pd.Series({name: (frame["label"] != UNLABELLED).sum() for name, frame in corpus.splits.items()})


def _co_occurrence(index: RowIndex) -> pd.DataFrame | None:
    if index.sets is None:
        return None
    sizes = np.bincount(index.labels[index.labels != UNLABELLED], minlength=len(index.classes))
    both = (index.sets.T @ index.sets.multiply(sizes[:, None])).tocoo()
    totals, names = both.diagonal(), np.array(index.label_names, object)
    # From the rarer label's side, where the share says most.
    rank = np.argsort(np.argsort(totals, kind="stable"))
    kept = (rank[both.row] < rank[both.col]) & (both.data > 0)
    label, other, rows = both.row[kept], both.col[kept], both.data[kept]
    columns = {"label": names[label], "with": names[other], "rows": rows, "share": (rows / totals[label]).round(4)}
    return pd.DataFrame(columns).sort_values(
        ["rows", "label", "with"], ascending=[False, True, True], ignore_index=True
    )


@dataclass(frozen=True, eq=False)
class Overview:
    statistics: pd.DataFrame
    """`describe`, with one line a split."""
    classes: pd.DataFrame
    lengths: dict[str, np.ndarray]
    labelled: pd.Series
    """Rows, by split."""
    co_occurrence: pd.DataFrame | None = None
    """For several labels a text: the `rows` that have a `label` `with` another, and their `share` of its rows."""

    def to_json(self) -> dict[str, Any]:
        statistics = self.statistics.astype(object).where(self.statistics.notna(), None).set_index("split")
        splits = {}
        for name, line in statistics.to_dict("index").items():
            labels, labelled = self.classes[name], int(self.labelled[name])
            splits[name] = line | {"labels": labels.to_dict(), "unlabelled": line["rows"] - labelled}
        if self.co_occurrence is None:
            return {"splits": splits}
        return {"splits": splits, "co_occurrence": self.co_occurrence.head(_PAIRS_IN_JSON).to_dict("records")}

    def table(self) -> pd.DataFrame:
        """The statistics as a person reads them."""
        lines = self.statistics.set_index("split")
        columns = {"Texts": lines["rows"].map("{:,}".format)}
        if self.co_occurrence is not None:
            columns["Labels a text"] = (self.classes.sum() / self.labelled).map("{:.2f}".format, na_action="ignore")
        if (unlabelled := lines["rows"] - self.labelled).any() and self.labelled.any():
            columns["Without a label"] = unlabelled.map("{:,.0f}".format)
        lengths = {"Shortest": "min", "Typical length": "median", "95% are at most": "p95", "Longest": "max"}
        for title, statistic in lengths.items():
            columns[title] = lines[f"tokens_{statistic}"].map("{:,.0f}".format, na_action="ignore")
        if lines["annotated"].any():
            columns["With gold highlights"] = lines["annotated"].map("{:,}".format)
            columns["Words highlighted"] = lines["highlight_rate"].map("{:.1%}".format, na_action="ignore")
        table = pd.DataFrame(columns).astype(object).fillna("-")
        return table.rename(index=lambda split: split_name(split).capitalize()).reset_index(names="Split")


def check_overview(corpus: Corpus) -> Overview:
    index = index_of(corpus)
    lengths = {name: index.lengths[index.rows(name)] for name in index.names}
    return Overview(
        describe(corpus.splits), class_counts(corpus), lengths, labelled_sizes(corpus), _co_occurrence(index)
    )
