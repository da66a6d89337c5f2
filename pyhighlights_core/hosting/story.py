"""The demo in three steps: a model that looks good, its probe, and the model trained after the fix."""

from html import escape
from typing import NamedTuple

import pandas as pd
from pydantic import BaseModel

from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.explain.apply import predict_texts
from pyhighlights_core.explain.probes.result import Probe
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.figures.highlights import Span, highlighted_html
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import quoted


class Reading(BaseModel):
    """One model's answer for one text."""

    text: str
    spans: list[tuple[int, int]]
    label: str
    answer: str

    def html(self) -> str:
        outcome = '"outcome right">✓ Right' if self.answer == self.label else '"outcome wrong">✗ Wrong'
        facts = f"<span class={outcome}</span><span>It says <b>{escape(self.answer)}</b></span>"
        text = highlighted_html(self.text, [Span(*span) for span in self.spans])
        return f'<div class="hw-card"><div class="hw-facts">{facts}</div>{text}</div>'


class Model(BaseModel):
    run: str
    accuracy_without: float
    """On the test texts of the fixed corpus, which both models are given."""
    probe: Probe
    reading: Reading
    """Of the example with the phrase added."""


class Step(NamedTuple):
    title: str
    sentence: str
    caption: str
    reading: Reading


class Story(BaseModel):
    phrase: str
    accuracy: float
    """Of the first model, on its own test split."""
    example: Reading
    """The first model's, of a review as it was written."""
    before: Model
    after: Model

    def steps(self) -> list[Step]:
        """Each title follows the figures, so a model that was not caught, or not mended, is called so."""
        before, after = self.before, self.after
        is_mended = after.accuracy_without > before.accuracy_without and not (
            after.probe.relies or after.probe.cannot_tell
        )
        return [
            Step(
                f"A model scores {self.accuracy:.0%}",
                "That is its accuracy on test reviews. But is it right for the right words?",
                f"A {self.example.label} review, picked as an example. The model read only the marked words.",
                self.example,
            ),
            Step(
                "It is caught on a shortcut" if before.probe.relies else "The probe does not catch it",
                f"{before.probe.sentence} On test reviews without that line it scores {before.accuracy_without:.0%}.",
                "The same review, with the line added.",
                before.reading,
            ),
            Step(
                f"Mended: from {before.accuracy_without:.0%} to {after.accuracy_without:.0%}"
                if is_mended
                else "The fix did not mend it",
                f"Trained again without the line and the leaks, it scores {after.accuracy_without:.0%} on those same "
                f"reviews. Adding the line now turns {after.probe.flip_rate or 0:.0%} of its answers.",
                "The same review and line, read by the new model.",
                after.reading,
            ),
        ]

    @property
    def introduction(self) -> str:
        return (
            "These hotel reviews are generated, with faults planted in them. One is that most negative ones end in "
            f"{quoted(self.phrase, 200)} Every figure here was computed on this server."
        )


def tell(first: Run, second: Run, phrase: str) -> Story:
    """The runs are from before and after `phrase` was removed, and have been probed."""
    runs = first, second
    probes = [next(probe for probe in read_probes(run) if probe.kind == "phrase") for run in runs]
    test, classes = runs[1].corpus().splits["test"], runs[0].classes
    labels = test["label"].to_numpy()
    plain = [predict_texts(run, test["text"].tolist()) for run in runs]
    signed = [predict_texts(run, [f"{text} {phrase}" for text in test["text"]]) for run in runs]
    is_right = [frame["predicted"].to_numpy() == labels for frame in (plain[0], signed[0], signed[1])]
    shows_it = is_right[0] & ~is_right[1] & is_right[2]
    # The shortest that shows the difference, for a phone's screen.
    row = min(range(len(test)), key=lambda row: (not shows_it[row], len(test["text"].iloc[row])))

    def reading(predictions: pd.DataFrame) -> Reading:
        one = predictions.iloc[row]
        places = offsets(one["tokens"], one["text"])
        spans = [places[position] for position in one["selected"]]
        return Reading(text=one["text"], spans=spans, label=classes[labels[row]], answer=classes[one["predicted"]])

    before, after = (
        Model(run=run.id, accuracy_without=(own["predicted"] == labels).mean(), probe=probe, reading=reading(added))
        for run, probe, own, added in zip(runs, probes, plain, signed, strict=True)
    )
    accuracy = runs[0].metrics()["test"]["accuracy"]["mean"]
    return Story(phrase=phrase, accuracy=accuracy, example=reading(plain[0]), before=before, after=after)
