"""Which of the user's columns holds their own id for each row."""

import re
from collections.abc import Callable, Iterable

import pandas as pd

_OWN = re.compile(r"(row |text ?|item |post |task |sample |example |unique )?(id|uid|uuid|guid|identifier)")
_OF_SOMETHING = re.compile(r"(.* )?(id|uid|uuid|idx|index|key|ref|reference|no|nr|number|#)|id .*")
# The share of rows with a value of their own. A few repeats are a fault to report, not a reason to look further.
_LEAST_DISTINCT = {_OWN: 0.3, _OF_SOMETHING: 0.9}


def id_column(titles: Iterable[str], cells: Callable[[str], pd.Series]) -> str | None:
    """The first that is named as an id, such as "Clause ID" or "pairID", and tells the rows apart."""
    words = {title: _words(title) for title in titles}
    for pattern, least in _LEAST_DISTINCT.items():
        for title in (title for title, name in words.items() if pattern.fullmatch(name)):
            values = cells(title)
            if values[values != ""].nunique() >= max(least * len(values), min(2, len(values))):
                return title
    return None


def _words(title: object) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(title)).removesuffix(" (original)")
    return " ".join(re.split(r"[\s_.-]+", spaced.casefold())).strip()
