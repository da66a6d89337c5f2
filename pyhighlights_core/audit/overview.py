"""What a corpus is made of: sizes, classes, lengths and highlight rates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.corpus.statistics import describe
from pyhighlights_core.wording import split_name


def class_counts(corpus: Corpus) -> pd.DataFrame:
    """Labelled rows, with one line a class and one column a split."""
    counts = {
        name: np.bincount(labelled(frame[["label"]])["label"], minlength=len(corpus.classes))
        for name, frame in corpus.splits.items()
    }
    return pd.DataFrame(counts, index=list(corpus.classes))


@dataclass(frozen=True, eq=False)
class Overview:
    statistics: pd.DataFrame
    """`describe`, with one line a split."""
    classes: pd.DataFrame
    lengths: dict[str, np.ndarray]

    def to_json(self) -> dict[str, Any]:
        statistics = self.statistics.astype(object).where(self.statistics.notna(), None).set_index("split")
        splits = {}
        for name, line in statistics.to_dict("index").items():
            labels = self.classes[name]
            splits[name] = line | {"labels": labels.to_dict(), "unlabelled": line["rows"] - int(labels.sum())}
        return {"splits": splits}

    def table(self) -> pd.DataFrame:
        """The statistics as a person reads them."""
        lines = self.statistics.set_index("split")
        columns = {"Texts": lines["rows"].map("{:,}".format)}
        if (unlabelled := lines["rows"] - self.classes.sum()).any():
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
    lengths = {name: np.fromiter(map(len, frame["tokens"]), np.int64) for name, frame in corpus.splits.items()}
    return Overview(describe(corpus.splits), class_counts(corpus), lengths)
