"""Occlusion: each word's effect on a score, found by leaving it out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from scipy.special import expit

from pyhighlights_core.evaluators.zero_shot.scorer import Progress, Scorer
from pyhighlights_core.explain.erasure import without_spans
from pyhighlights_core.explain.occlusion import removals
from pyhighlights_core.wording import listing, quoted

# A word matters if it does a quarter as much as the strongest, and moves the odds by a tenth.
_SHARE_OF_STRONGEST, _MIN_EFFECT, _MAX_HIGHLIGHTED = 0.25, math.log(1.1), 8


@dataclass(frozen=True)
class Occlusion:
    text: str
    hypothesis: str
    score: float
    """Entailment against contradiction, for the whole text."""
    words: pd.DataFrame
    """In the text's order: `words`, `start`, `end`, `score_without`, and `effect`, the log-odds lost without them."""
    was_cut: bool

    @property
    def strongest(self) -> pd.DataFrame:
        size = self.words["effect"].abs()
        enough = size[size >= max(_MIN_EFFECT, _SHARE_OF_STRONGEST * size.max())]
        return self.words.loc[enough.nlargest(_MAX_HIGHLIGHTED).index]

    @property
    def sentence(self) -> str:
        strongest = self.strongest
        sides = {"For": strongest[strongest["effect"] > 0], "Against": strongest[strongest["effect"] < 0]}
        found = [f"{side} it: {listing(map(quoted, rows['words'][:3]))}." for side, rows in sides.items() if len(rows)]
        cut = ["The text is longer than the model reads, so its end has no effect."] if self.was_cut else []
        opening = f"{quoted(self.hypothesis, 120)} scores {self.score:.0%} for this text."
        return " ".join([opening, *(found or ["No single word changes that much."]), *cut])


def occlude(scorer: Scorer, text: str, tokens: Sequence[str], hypothesis: str, report: Progress) -> Occlusion:
    removed = removals(text, tokens)
    logits = scorer.logits([text, *(without_spans(text, [span]) for span in removed)], [hypothesis], report)[:, 0]
    # Log-odds, since a score near 0 or 1 hardly moves whatever is left out.
    log_odds = logits[:, 0].astype(float) - logits[:, 1]
    scores = expit(log_odds)
    words = pd.DataFrame(removed, columns=["start", "end"]).assign(
        score_without=scores[1:], effect=log_odds[0] - log_odds[1:]
    )
    words.insert(0, "words", [text[start:end] for start, end in removed])
    return Occlusion(text, hypothesis, float(scores[0]), words, bool(logits[0, 2]))
