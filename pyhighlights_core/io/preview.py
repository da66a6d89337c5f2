"""What a page shows of a source before it is loaded."""

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.wording import count, listing, quoted, split_name

_ROWS, _COLUMNS, _CHARACTERS = 5, 40, 300


def first_rows(source: Source) -> pd.DataFrame:
    columns = list(source.columns.items())[:_COLUMNS]
    return pd.DataFrame({title: [as_text(cell)[:_CHARACTERS] for cell in cells[:_ROWS]] for title, cells in columns})


def summary(corpus: Corpus) -> str:
    """'13,083 texts (10,003 training and 3,080 test) in 2 classes: "ham" and "spam".'"""
    sizes = listing(f"{rows:,} {split_name(split)}" for split, rows in corpus.sizes.items())
    highlighted = sum(int(frame["highlights"].notna().sum()) for frame in corpus.splits.values())
    own_id = corpus.traced and corpus.traced.source.columns.get("id")
    labels = label_names(corpus)
    kinds = (
        f"with {count(len(labels), 'label')}" if corpus.multi_label else f"in {count(len(labels), 'class', 'classes')}"
    )
    return (
        count(sum(corpus.sizes.values()), "pair" if corpus.is_pair else "text")
        + (f" ({sizes})" if len(corpus.sizes) > 1 else "")
        + (f" {kinds}: {listing(map(quoted, labels), 4)}." if labels else " with no labels.")
        + (f" {count(highlighted, 'text has', 'texts have')} highlights." if highlighted else "")
        + (f" Rows go by {quoted(own_id)}." if own_id else "")
    )
