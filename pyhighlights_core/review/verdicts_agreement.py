"""How far reviewers agree on their verdicts, and the texts on which they do not."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.corpus.agreement import agreement
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.review.verdicts import VERDICTS, Verdict, values_of
from pyhighlights_core.wording import count


@dataclass(frozen=True)
class ReviewerAgreement:
    shared: Mapping[int, Mapping[str, Verdict]]
    """For each text that two or more judged, each reviewer's verdict."""

    @property
    def disputed(self) -> list[int]:
        return sorted(sample_id for sample_id, given in self.shared.items() if len(set(given.values())) > 1)

    @property
    def alpha(self) -> float | None:
        """Krippendorff's, with verdicts as classes. None where all are the same."""
        votes = pd.DataFrame({"annotator_labels": [list(given.values()) for given in self.shared.values()]})
        found = agreement(Corpus("", {"test": votes}, ())) if self.shared else None
        return found.labels if found else None

    @property
    def sentence(self) -> str:
        if not self.shared:
            return "No text was judged by two reviewers, so their agreement is not known."
        alpha = self.alpha
        return (
            f"The reviewers agree on {len(self.shared) - len(self.disputed):,} of {count(len(self.shared), 'text')} "
            "that two or more judged" + ("." if alpha is None else f" (Krippendorff's alpha {alpha:.2f}).")
        )

    def table(self, predictions: pd.DataFrame, separator: str) -> pd.DataFrame:
        """The disputed texts, with who said what."""
        rows = predictions[predictions["sample_id"].isin(self.disputed)]
        return pd.DataFrame(
            {
                "Text number": sample_id,
                "Verdicts": "; ".join(f"{name}: {VERDICTS[said]}" for name, said in self.shared[sample_id].items()),
                "Selected words": separator.join(tokens[position] for position in selected),
                "Text": text,
            }
            for sample_id, text, tokens, selected in values_of(rows, "sample_id", "text", "tokens", "selected")
        )


def reviewer_agreement(verdicts: pd.DataFrame) -> ReviewerAgreement:
    """`verdicts` are one seed's on one split, from any queue."""
    given: dict[int, dict[str, Verdict]] = defaultdict(dict)
    for sample_id, reviewer, verdict in sorted(values_of(verdicts, "sample_id", "reviewer", "verdict")):
        if verdict:
            given[sample_id][reviewer] = verdict
    return ReviewerAgreement({sample_id: said for sample_id, said in given.items() if len(said) > 1})
