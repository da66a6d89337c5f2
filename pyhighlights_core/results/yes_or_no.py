"""The yes-or-no runs of a corpus with several labels a text, as one table."""

from collections.abc import Iterable

import pandas as pd

from pyhighlights_core.results.columns import title
from pyhighlights_core.results.entries import by_corpus, read_entries
from pyhighlights_core.results.table import cell, lines
from pyhighlights_core.runs.run import Run


def label_table(runs: Iterable[Run]) -> pd.DataFrame:
    """As text: one line for each of `runs` that has results, as Results shows them."""
    entries = [entry for entry in read_entries(runs)[0] if entry.yes_or_no]
    return pd.DataFrame(
        {"Label": line.name} | {title(metric): cell(line, metric) for metric in section.main_metrics}
        for group in by_corpus(entries)
        for section in group.sections
        for line in lines(section)
    )
