"""An annotator whose labels stand apart: from the others' on the same texts, or else from a model of everyone's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pyhighlights_core.audit.index import RowIndex, index_of
from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, UNLABELLED, Corpus
from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.corpus.votes import has_annotators, valid_votes
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.columns.kinds import is_answer
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.names import annotators
from pyhighlights_core.io.opening import reopened
from pyhighlights_core.io.table import as_text
from pyhighlights_core.io.tracing import VOTER
from pyhighlights_core.wording import count, quoted

APART = "annotator-apart"
# For the whole corpus, whatever its number of annotators.
_FALSE_ALARMS = 0.01
_MIN_ODDS_RATIO, _MIN_EXCESS = 1.75, 0.05
# A class is avoided if it is given this much less often than by the others, who would give it so many times.
_AVOIDED, _MIN_EXPECTED = 0.25, 10


class Outlier(NamedTuple):
    name: str
    judged: int
    share: float
    """Of their labels, those that stand alone."""
    usual: float
    """The same for the others, on like texts."""
    rows: np.ndarray
    """Those where their label stands alone."""
    is_outvoted: bool
    """Whether most of those texts have other votes, so that the corpus does not rest on this annotator."""
    avoided: str | None = None
    """The class that they hardly give, if that sets them apart. The shares are then those of the other classes."""

    @property
    def sentence(self) -> str:
        if self.avoided is not None:
            return (
                f"The annotator {quoted(self.name)} stands apart: {1 - self.share:.0%} of their "
                f"{count(self.judged, 'label')} are {quoted(self.avoided)}, but {1 - self.usual:.0%} of the others' on "
                "like texts."
            )
        who = "all other annotators of a text disagree" if self.is_outvoted else "a model disagrees"
        return (
            f"The annotator {quoted(self.name)} stands apart: {who} with {self.share:.0%} of their "
            f"{count(self.judged, 'label')}, but with {self.usual:.0%} of the others'."
        )


@dataclass(frozen=True, eq=False)
class Annotators:
    table: pd.DataFrame
    """One line each, the most apart first: `annotator`, `labels`, `differing`, `others_differing`, `stands_apart`."""
    outliers: list[Outlier]


def annotator_column(corpus: Corpus) -> str | None:
    index = index_of(corpus)
    return next((name for name in annotators(corpus.other_columns) if not is_answer(index.column(name).unique())), None)


def compare_annotators(corpus: Corpus, predicted: np.ndarray | None) -> Annotators | None:
    """`predicted` is each row's held-out class, if a model can tell. None unless two annotators can be compared."""
    index = index_of(corpus)
    votes = _with_outcomes(index, _votes(corpus, index), predicted)
    table = _disagreement(votes)
    if len(table) < 2:
        return None
    apart = set(table.index[table["stands_apart"]])
    avoiders = {one.name: one for one in _avoiders(index, votes[votes["votes"] == 1]) if one.name not in apart}
    if avoiders:
        # Beside them, everyone else would seem to differ too often.
        table.update(rest := _disagreement(votes[~votes["who"].isin(avoiders)]))
        table["stands_apart"] = table.index.isin([*avoiders, *rest.index[rest["stands_apart"]]])
    table = table.sort_values(["stands_apart", "chance"], ascending=[False, True], kind="stable").drop(columns="chance")
    outliers = []
    for name, judged, share, usual, _ in table[table["stands_apart"]].itertuples():
        alone = votes[(votes["who"] == name) & votes["differs"]]
        is_outvoted = bool((alone["votes"] > 1).mean() > 0.5)
        outliers.append(
            avoiders.get(name) or Outlier(name, int(judged), share, usual, np.unique(alone["row"]), is_outvoted)
        )
    # A place in a list of votes need not be one person, so it is mentioned only if it stands apart.
    if not outliers and table.index.isin(_numbered(len(table))).all():
        return None
    return Annotators(table.rename_axis("annotator").reset_index(), outliers)


def _disagreement(votes: pd.DataFrame) -> pd.DataFrame:
    """The lines of `Annotators.table`, with the `chance` of differing so often."""
    from scipy.stats import binom

    # A stratum holds like judgements, so that whoever was given a hard class does not stand apart for that.
    whole = votes.groupby("stratum")["differs"].agg(["size", "sum"])
    own = votes.groupby(["who", "stratum"])["differs"].agg(["size", "sum"]).join(whole.add_suffix("_all"))
    own = own[own["size"] < own["size_all"]]
    own["pooled"] = own["size"] * own["sum_all"] / own["size_all"]
    own["others"] = own["size"] * (own["sum_all"] - own["sum"]) / (own["size_all"] - own["size"])
    totals = own.groupby("who").sum()
    judged, differing = totals["size"], totals["sum"]
    share, usual = differing / judged, totals["others"] / judged
    # The binomial's tail bounds that of a permutation within the strata.
    chance = binom.sf(differing - 1, judged, totals["pooled"] / judged)
    is_apart = (chance * len(totals) < _FALSE_ALARMS) & (share - usual >= _MIN_EXCESS)
    is_apart &= share * (1 - usual) >= _MIN_ODDS_RATIO * usual * (1 - share)
    return pd.DataFrame(
        {"labels": judged, "differing": share, "others_differing": usual, "stands_apart": is_apart, "chance": chance}
    )


def _avoiders(index: RowIndex, votes: pd.DataFrame) -> Iterator[Outlier]:
    """Whoever always gives the usual class agrees with the model best of all, so the mix of classes is compared too."""
    from scipy.stats import binom

    whole = votes.groupby("stratum")["row"].transform("size")
    votes = votes[votes.groupby(["who", "stratum"])["row"].transform("size") < whole]
    if votes.empty:
        return
    (who, names), strata, labels = (
        pd.factorize(votes["who"]),
        pd.factorize(votes["stratum"])[0],
        votes["label"].to_numpy(),
    )

    def table(rows: np.ndarray, columns: np.ndarray, weights: object = 1.0) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(rows)) * np.asarray(weights), (rows, columns)))

    size, own = np.bincount(strata)[strata], table(who, strata)[who, strata]
    by_stratum, judged = table(strata, labels), np.bincount(who)
    # How often each would give each class at the others' rates, and at everyone's.
    expected = table(who, strata, 1 / (size - own)) @ by_stratum - table(who, labels, own / (size - own))
    pooled, given, expected = table(who, strata, 1 / size) @ by_stratum, table(who, labels), expected.tocoo()
    tested = np.flatnonzero(expected.data >= _MIN_EXPECTED)
    for at in tested[np.argsort(expected.data[tested], kind="stable")]:
        one, label, usual = expected.row[at], expected.col[at], expected.data[at]
        if (times := given[one, label]) > _AVOIDED * usual:
            continue
        if binom.cdf(times, judged[one], pooled[one, label] / judged[one]) * len(tested) < _FALSE_ALARMS:
            other = votes[(who == one) & (labels != label)]
            doubted = other[other["differs"]] if other["differs"].any() else other
            shares = 1 - times / judged[one], 1 - usual / judged[one]
            yield Outlier(names[one], int(judged[one]), *shares, np.unique(doubted["row"]), False, index.classes[label])


def _votes(corpus: Corpus, index: RowIndex) -> pd.DataFrame:
    """`row`, `who` and `label`, which is `UNLABELLED` for a vote that names no class."""
    if has_annotators(corpus):
        cast = [valid_votes(votes) for votes in index.column(ANNOTATOR_COLUMNS[0])]
        ids = {name: label for label, name in enumerate(index.classes)}
        lines = [
            (row, who, ids.get(vote, vote if isinstance(vote, int | np.integer) else UNLABELLED))
            for row, (votes, names) in enumerate(zip(cast, _voters(corpus, cast), strict=True))
            if len(names) == len(votes)
            for who, vote in zip(names, votes, strict=True)
        ]
        return pd.DataFrame(lines, columns=["row", "who", "label"]).astype({"row": int, "who": "str", "label": int})
    column = annotator_column(corpus)
    rows = np.flatnonzero(index.usable) if column else np.empty(0, np.int64)
    names = index.column(column or "text").iloc[rows].fillna("").astype("str")
    return pd.DataFrame({"row": rows, "who": names.array, "label": index.labels[rows]})


def _numbered(voters: int) -> list[str]:
    return [f"no. {place + 1}" for place in range(voters)]


def _voters(corpus: Corpus, cast: list[list[object]]) -> list[list[str]]:
    """For each row, who cast its votes. The corpus keeps no names, so they come from its source, or are numbered."""
    provenance = corpus.provenance
    if not (voters := _source_voters(provenance.source)):
        return [_numbered(max(map(len, cast), default=0))] * len(cast)
    names: list[list[str]] = [[] for _ in cast]
    for row, name in zip(provenance.rows_by_position.tolist(), voters, strict=False):
        if row >= 0 and isinstance(name, str):
            names[row].append(name)
    return names


def _source_voters(table: SourceTable) -> list[object]:
    """A name for each row of the source that has a label."""
    if VOTER in table.rows:
        return list(table.rows[VOTER])
    if not {"annotator", "label"} <= table.columns.keys():
        return []
    try:
        with reopened(table) as source:
            who, labels = (source.columns.get(table.columns[role], ()) for role in ("annotator", "label"))
    except (InputError, OSError):
        return []
    return [as_text(name) if spelling(label) else None for name, label in zip(who, labels, strict=False)]


def _with_outcomes(index: RowIndex, votes: pd.DataFrame, predicted: np.ndarray | None) -> pd.DataFrame:
    """With the number of `votes` on the row, whether each `differs`, and its `stratum`. Copies count once."""
    folded = votes["who"].map({name: normalize(name) for name in votes["who"].unique()})
    votes = votes.assign(who=votes["who"].groupby(folded).transform("min"))[votes["label"] != UNLABELLED]
    rows = votes["row"].to_numpy()
    cast = votes.groupby("row")["row"].transform("size").to_numpy()
    is_alone = votes.groupby(["row", "label"])["row"].transform("size").to_numpy() == 1
    guess = np.full(len(rows), UNLABELLED) if predicted is None else predicted[rows]
    # Three votes are compared within their text. Of two, neither is the odd one, so pairs are compared with pairs.
    like = np.select([cast > 2, cast == 2], [-2 - rows, -1], guess * len(index.names) + index.split[rows])
    votes = votes.assign(votes=cast, stratum=like, differs=np.where(cast > 1, is_alone, guess != votes["label"]))
    is_known = (votes["who"].astype("str").str.strip() != "") & ((cast > 1) | (guess != UNLABELLED))
    return votes.assign(text=index.keys[rows])[is_known].drop_duplicates(["text", "who", "label"])
