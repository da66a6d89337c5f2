"""An NLI model and its queries as a `Predictor`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyhighlights_core.evaluators.zero_shot.queries import hypothesis
from pyhighlights_core.evaluators.zero_shot.scorer import Progress, Scorer
from pyhighlights_core.evaluators.zero_shot.scoring import ClassScores, Scoring
from pyhighlights_core.explain.erasure import words_cut_off
from pyhighlights_core.runs.run import Run


@dataclass(frozen=True)
class ZeroShotPredictor:
    scorer: Scorer
    classes: Sequence[str]
    queries: Sequence[tuple[str, str]]
    """Each query, after its class."""
    prompt: str = ""
    scoring: Scoring = "pair"

    @property
    def hypotheses(self) -> list[str]:
        return [hypothesis(self.prompt, query) for _, query in self.queries]

    def score(self, texts: Sequence[str], report: Progress = lambda done, total: None) -> ClassScores:
        logits = self.scorer.logits(texts, self.hypotheses, report)
        return ClassScores(logits, [name for name, _ in self.queries], self.classes, self.scoring)

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """The scores that Evaluate shows. Under "pair" each class has its own, and they do not add up to 1."""
        return self.score(texts).scores()

    def unread_words(self, text: str, tokens: Sequence[str]) -> list[int]:
        """The positions of those that are cut off beside the longest query. A probe learns nothing from them."""
        return words_cut_off(text, tokens, lambda start: self.scorer.fits(start, self.hypotheses))


def load_predictor(run: Run, seed: int | None = None) -> ZeroShotPredictor:
    """A zero-shot run has no seeds."""
    manifest, settings = run.manifest, run.manifest.settings
    scorer = Scorer(manifest.model, run.workspace_root, settings.get("device", "auto"))
    return ZeroShotPredictor(scorer, run.classes, manifest.inputs["queries"], settings["prompt"], settings["scoring"])
