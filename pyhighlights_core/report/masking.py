"""The audit report's mask, laid over what only a run's report quotes: slices, probes and predictions."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pyhighlights_core.audit.personal_data import PersonalData, check_personal_data
from pyhighlights_core.audit.report_mask import Mask, NoMask
from pyhighlights_core.audit.shortcuts.result import Example as Passage
from pyhighlights_core.corpus.personal_data.search import column_kind
from pyhighlights_core.explain.probes.result import Example, Probe
from pyhighlights_core.explain.probes.suspects import earlier_corpus
from pyhighlights_core.figures.highlights import Span
from pyhighlights_core.prepare.edits import phrases_of
from pyhighlights_core.report.facts import Facts
from pyhighlights_core.wording import quoted

_HOLDERS = 24


@dataclass
class _State:
    """The corpus as it is, or as it was before a fix."""

    personal: PersonalData
    mask: NoMask

    def wording(self, wording: str) -> str:
        if not self.personal.found:
            return wording
        texts = self.personal.index.texts[self._bare_texts.str.contains(_bare(wording), regex=False)]
        return self.mask.phrase(wording, texts.iloc[:: max(1, len(texts) // _HOLDERS)].tolist())

    @cached_property
    def _bare_texts(self) -> pd.Series:
        return self.personal.index.texts.map(_bare)


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


class RunMask:
    def __init__(self, facts: Facts, masked: bool) -> None:
        self._facts, self._masked = facts, masked
        self._personal = facts.audit.personal_data or check_personal_data(facts.corpus)
        columns = [*map(self._personal.index.column, facts.corpus.other_columns)]
        columns += [cells.rename(name) for name, cells in facts.slicing.own_columns.items()]
        # The fixes and the probes quote what was taken out of the corpus, which its own texts no longer show.
        self._removed = sorted(phrases_of(facts.corpus.receipt.steps))
        columns.append(pd.Series(self._removed, dtype="str"))
        self.mask = Mask(self._personal, facts.corpus.group, columns) if masked else NoMask()
        self._states = [_State(self._personal, self.mask)] if masked else []
        if masked and facts.probes and (earlier := earlier_corpus(facts.workspace, facts.corpus)):
            personal = check_personal_data(earlier)
            self._states.append(_State(personal, Mask(personal, None)))

    def text(self, text: str) -> str:
        for state in self._states:
            text = state.mask.text(text)
        return text

    def wording(self, wording: str) -> str:
        """Words out of texts, which alone may not look personal, such as "555 0132"."""
        wording = self.mask.phrase(wording, [phrase for phrase in self._removed if _bare(wording) in _bare(phrase)])
        for state in self._states:
            wording = state.wording(wording)
        return self.text(wording)

    def slices(self, found: pd.DataFrame) -> pd.DataFrame:
        return found.assign(value=[self._value(line.kind, line.column, line.value) for line in found.itertuples()])

    def _value(self, kind: str, column: str, value: str) -> str:
        if kind == "word":
            return self.wording(value)
        if kind == "shortcut":
            for before, after in self._shortcut_names.items():
                value = value.replace(quoted(before, 200), quoted(after, 200))
        personal = column_kind(column) if self._masked and kind == "column" else None
        return f"[{personal}]" if personal and any(map(str.isdigit, value)) else self.text(value)

    @cached_property
    def _shortcut_names(self) -> dict[str, str]:
        scan, marks = self._facts.audit.shortcuts, self._facts.audit.marks
        assert scan
        pairs = zip(scan.with_judged(marks), self.mask.shortcuts(scan, marks).shortcuts, strict=False)
        return {before.feature.title: after.feature.title for before, after in pairs} if self._masked else {}

    def probe(self, probe: Probe) -> Probe:
        """An example is cut and changed anywhere, so one from a text with personal data is left out."""
        if not self._masked:
            return probe
        feature = self._shortcut_names.get(probe.feature) or self.wording(probe.feature)
        is_clean = feature == probe.feature
        trials = [
            trial.model_copy(
                update={
                    "action": trial.action if is_clean else f"{_ACTIONS[trial.direction]} {quoted(feature)}",
                    "examples": tuple(self._example(one) for one in trial.examples if is_clean and self._is_safe(one)),
                }
            )
            for trial in probe.trials
        ]
        return probe.model_copy(update={"feature": feature, "trials": tuple(trials)})

    def _is_safe(self, example: Example) -> bool:
        pieces = [piece.strip("…") for piece in (example.lead, example.old, example.tail)]
        whole = "".join(pieces)
        texts = self._personal.index.texts.iloc[self._personal.rows]
        is_known = any(all(piece in text for piece in pieces) for text in texts)
        return not is_known and self.text(whole) == whole and self.text(example.new) == example.new

    def _example(self, example: Example) -> Example:
        return example.model_copy(update={"was": self.text(example.was), "now": self.text(example.now)})

    def marked(self, sample_id: int, text: str, spans: list[Span]) -> tuple[str, list[Span]]:
        """A text of the run's split, with its spans moved along."""
        masked, moved = self.mask.example(Passage(self._facts.entry.split, sample_id, "", text, tuple(spans), ""))
        return masked, list(moved)


_ACTIONS = {"add": "Adding", "remove": "Removing"}
