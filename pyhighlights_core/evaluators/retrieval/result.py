"""A finished retrieval run: its scores, its worst queries, hard negatives and the TREC files."""

import json
import re
from functools import cached_property
from typing import Any
from urllib.parse import quote

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.bm25 import BM25
from pyhighlights_core.evaluators.retrieval.collection import Collection
from pyhighlights_core.evaluators.retrieval.launch import RetrievalSettings, method_name
from pyhighlights_core.evaluators.retrieval.metrics import METRICS, documents_by_query, score_frames
from pyhighlights_core.io.corpus_folder import read_frame
from pyhighlights_core.notes import Hint, Note, stored_notes
from pyhighlights_core.runs.kinds import ONLY_RESULT
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import read_json
from pyhighlights_core.wording import count

RANKING_FILE, BASELINE_FILE, NOTES_FILE = "ranking.parquet", "ranking-bm25.parquet", "notes.json"


class RetrievalResult:
    """The ranking and scores of a finished retrieval run.

    Args:
        run: From `start_retrieval`.

    Attributes:
        metrics: Means over the judged queries, by names such as "nDCG@10".
        baselines: The same for "bm25". Empty if that is the run's own model.
        notes: The prefixes that were used, and how many texts were truncated.

    Raises:
        InputError: The run is of another kind, has not finished, or is damaged.
    """

    def __init__(self, run: Run) -> None:
        run.require_scores("retrieval")
        self.run, self.settings = run, RetrievalSettings.of(run)
        self.model, self.has_baseline = method_name(run.manifest.model), run.manifest.model != BM25
        self._scored: dict[tuple[tuple[int, ...], bool], pd.DataFrame] = {}

    @cached_property
    def collection(self) -> Collection:
        return Collection.load(self.run.folder, self.run.manifest.corpus_name)

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric's mean over the judged queries."""
        return dict(self.run.seed_results()[ONLY_RESULT]["metrics"][self.settings.split])

    @property
    def baselines(self) -> dict[str, dict[str, float]]:
        """The same metrics by baseline, such as BM25."""
        return dict(self.run.seed_results()[ONLY_RESULT]["baselines"])

    @property
    def notes(self) -> list[Note]:
        """What the model was given, where that is not just the texts."""
        stored = read_json(self.run.folder / NOTES_FILE)
        return list(stored_notes(stored["notes"], stored.get("note_details")))

    @cached_property
    def _grades(self) -> pd.DataFrame:
        return self.collection.grades(self.settings.split)

    @cached_property
    def _found(self) -> pd.DataFrame:
        return read_frame(self.run.folder / RANKING_FILE)

    @cached_property
    def _found_by_baseline(self) -> pd.DataFrame:
        return read_frame(self.run.folder / BASELINE_FILE) if self.has_baseline else self._found

    def ranking(self, baseline: bool = False) -> pd.DataFrame:
        """Each query's results, down to the run's depth.

        Args:
            baseline: Give BM25's in place of the model's.

        Returns:
            A frame of `qid`, `docid`, `rank` from 1, and `score`.
        """
        found = self._found_by_baseline if baseline else self._found
        return found[found["rank"] <= self.settings.depth].reset_index(drop=True)

    def per_query(self, k: int | None = None, baseline: bool = False) -> pd.DataFrame:
        """Each query's metrics, the worst query first.

        Args:
            k: Any cut-off up to the run's depth. By default the run's own.
            baseline: Give BM25's in place of the model's.

        Returns:
            A frame by `qid`, with the query's `text` and a column per metric.

        Raises:
            InputError: `k` is past the run's depth.
        """
        cutoffs = self.settings.k if k is None else (self._within_depth(k),)
        if (cutoffs, baseline) not in self._scored:
            scores = score_frames(self._grades, self.ranking(baseline), cutoffs)
            worst_first = scores.sort_values(list(scores), kind="stable")
            self._scored[cutoffs, baseline] = worst_first.join(self.collection.queries.set_index("qid"))[
                ["text", *scores]
            ]
        return self._scored[cutoffs, baseline].copy()

    def _within_depth(self, number: int) -> int:
        if not 1 <= number <= self.settings.depth:
            raise InputError(
                f"This run kept {count(self.settings.depth, 'result')} a query, so it cannot give {number:,}.",
                Hint("For more, run it again with a greater depth.", "depth"),
                code="over-limit",
            )
        return number

    def table(self, k: int) -> pd.DataFrame:
        """One row for the model and one for BM25, under the metrics' usual titles."""
        rows = {self.model: False, "BM25": self.has_baseline}
        means = {name: self.per_query(k, baseline).drop(columns="text").mean() for name, baseline in rows.items()}
        return pd.DataFrame(means).T.rename(columns={f"{name}@{k}": f"{METRICS[name][0]}@{k}" for name in METRICS})

    def headline(self, k: int) -> str:
        scores = self.per_query(k)
        answered = int((scores[f"RR@{k}"] > 0).sum())
        return (
            f"{self.model} puts a relevant document in the top {k} for {answered:,} of "
            f"{count(len(scores), 'query', 'queries')}."
        )

    def comparison(self, k: int) -> str:
        """nDCG beside BM25's, with a paired t interval over the queries."""
        from scipy.special import stdtrit

        ours, theirs = (self.per_query(k, baseline)[f"nDCG@{k}"] for baseline in (False, True))
        score = f"Its ranking scores {ours.mean():.3f} out of 1 (nDCG@{k})"
        if not self.has_baseline:
            return f"{score}."
        gains = (ours - theirs).round(9)
        said = (
            f"{score}, against {theirs.mean():.3f} for keyword search (BM25): better on "
            f"{count(int((gains > 0).sum()), 'query', 'queries')} and worse on {int((gains < 0).sum()):,}."
        )
        if len(gains) < 2 or not gains.any():
            return said
        margin = stdtrit(len(gains) - 1, 0.975) * gains.sem()
        verdict = "more than chance explains" if abs(gains.mean()) > margin else "within chance"
        return f"{said} The difference, {gains.mean():+.3f} ± {margin:.3f} at 95% confidence, is {verdict}."

    def inspect(self, qid: str, k: int, baseline: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A query's top `k`, and the relevant documents that are not among them: `rank`, `docid`, `grade`, `text`."""
        found = self._found_by_baseline if baseline else self._found
        rows = found[found["qid"] == qid].merge(self._grades[self._grades["qid"] == qid], how="outer")
        rows = rows.merge(self.collection.documents, how="left").sort_values(["rank", "grade"], ascending=[True, False])
        top, shown = rows["rank"] <= k, ["rank", "docid", "grade", "text"]
        return rows.loc[top, shown], rows.loc[~top & (rows["grade"] > 0), shown]

    def hard_negatives(self, number: int) -> list[dict[str, Any]]:
        """Each judged query's best documents that have no judgement for it, and are no copy of a relevant one.

        Args:
            number: How many a query, at most.

        Returns:
            For each query, its `qid` and the lists `docid` and `score`.

        Raises:
            InputError: `number` is past the run's depth.
        """
        joined = self._found.merge(self.collection.never_negative, how="left", indicator=True)
        best = joined[joined["_merge"] == "left_only"].groupby("qid").head(self._within_depth(number))
        docids, scores = documents_by_query(best), documents_by_query(best, "score")
        return [
            {"qid": qid, "docid": docids.get(qid, []), "score": [float(f"{one:.7g}") for one in scores.get(qid, [])]}
            for qid in self.collection.judged_queries(self.settings.split)["qid"]
        ]

    def trec_run(self) -> str:
        """The ranking as the text of a TREC run: lines of `qid Q0 docid rank score model`."""
        tag, rows = trec_field(self.model), self.ranking().itertuples(index=False)
        # Nine digits keep apart any two scores that differ, so trec_eval sorts them as they were ranked.
        return "".join(
            f"{trec_field(qid)} Q0 {trec_field(docid)} {rank} {score:.9g} {tag}\n" for qid, docid, rank, score in rows
        )

    def trec_qrels(self) -> str:
        """The judgements that were scored, with their ids as `trec_run` spells them."""
        rows = self._grades.itertuples(index=False)
        return "".join(f"{trec_field(qid)} 0 {trec_field(docid)} {grade}\n" for qid, docid, grade in rows)


def json_lines(rows: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def trec_field(text: str) -> str:
    """White space ends a field of a TREC file."""
    return re.sub(r"\s", lambda space: quote(space[0]), text)
