"""What the report says of a run. Every sentence and table comes from the function that the pages call."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.audit.audit import MAIN_CHECKS, Audit, audit_corpus
from pyhighlights_core.audit.blind_spots import in_brief
from pyhighlights_core.audit.finding import SEVERITIES, Finding, Severity
from pyhighlights_core.audit.shortcuts import ShortcutResult
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.explain.predictor import model_at_hand
from pyhighlights_core.explain.probes.result import Probe, overall_sentence
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.fixing.label_decisions import with_label_decisions
from pyhighlights_core.notes import Note, as_note
from pyhighlights_core.prepare.summary import sentences
from pyhighlights_core.results import agreement, leaks, summary
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.results.predictions import joined_predictions, outcomes
from pyhighlights_core.results.shortcuts import is_suspect
from pyhighlights_core.results.slices import FEWEST_ROWS, score_slices, slices_sentence
from pyhighlights_core.results.slicing import Slicing
from pyhighlights_core.results.table import whole_text_f1, whole_text_sentence
from pyhighlights_core.review.queues import Queue, earlier_sample, queue_rows
from pyhighlights_core.review.summary import Share, Tally, reviewer_agreement, share_right, tally_verdicts
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted, split_name
from pyhighlights_core.workspace.dismissals import dismissals_in
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import unapplied_notes
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

_EXAMPLES, _FEW_TEXTS, _MOSTLY_RIGHT = 4, 100, 0.5


class Answer(NamedTuple):
    """One line of the report's opening."""

    question: str
    severity: Severity
    sentence: str


class Reviewed(NamedTuple):
    """The verdicts on one seed's words."""

    seed: int
    share: Share
    tally: Tally
    agreement: str
    notes: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Facts:
    run: Run
    seed: int
    checked: Audit
    """Of the run's corpus, before anyone's decisions."""
    quotable: ShortcutResult | None = None
    """Its shortcuts with their names masked, for the findings that quote them."""

    @classmethod
    def of(cls, run: Run, seed: int | None = None, audit: Audit | None = None) -> "Facts":
        corpus, finished = audit.corpus if audit else run.corpus(), run.require_finished(() if seed is None else [seed])
        seed = finished[0] if seed is None else seed
        # A damaged run is refused before the audit is waited for.
        joined_predictions(run, corpus, Entry.of(run).split, [seed])
        return cls(run, seed, audit or audit_corpus(corpus))

    def quoting(self, shortcuts: ShortcutResult) -> "Facts":
        return replace(self, quotable=shortcuts)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.run.workspace_root)

    @property
    def corpus(self) -> Corpus:
        return self.checked.corpus

    @cached_property
    def entry(self) -> Entry:
        return Entry.of(self.run)

    @cached_property
    def audit(self) -> Audit:
        decisions = EditLog.of(self.workspace, self.corpus).decisions()
        marks = load_judgements(self.workspace, self.corpus)
        return with_label_decisions(replace(self.checked, marks=marks, dismissed=dismissals_in(decisions)), decisions)

    @cached_property
    def findings(self) -> list[Finding]:
        return in_brief(replace(self.audit, shortcuts=self.quotable or self.audit.shortcuts).findings)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return joined_predictions(self.run, self.corpus, self.entry.split, [self.seed])

    @property
    def has_labels(self) -> bool:
        return bool(outcomes(self.predictions).notna().any())

    @property
    def has_words(self) -> bool:
        return bool(self.predictions["selected"].map(len).any())

    @property
    def fixes(self) -> list[str]:
        """What was done to the data before the run."""
        return [_plain(note) for step in self.corpus.receipt.steps for note in sentences(step)]

    @cached_property
    def later_edits(self) -> bool:
        return bool(unapplied_notes(self.workspace, self.corpus))

    @cached_property
    def cautions(self) -> list[str]:
        return [_plain(note) for note in (self.run.manifest.leak_warning, *summary.cautions(self.run)) if note]

    @property
    def notes(self) -> list[str]:
        return list(map(_plain, self.run.manifest.notes))

    @cached_property
    def _leaked(self) -> dict[int, str]:
        return leaks.leaked_texts(self.corpus, self.entry.split)

    @property
    def mistakes(self) -> list[str]:
        if not self.has_labels:
            return []
        found = [agreement.confusion_sentence(agreement.confusion(self.predictions, self.run.classes))]
        if self._leaked:
            found.append(leaks.leak_sentence(joined_predictions(self.run, self.corpus, self.entry.split), self._leaked))
        return found

    @cached_property
    def slicing(self) -> Slicing:
        scan = self.checked.shortcuts
        assert scan
        return Slicing(self.run, self.corpus, self.entry.split, self.seed, lambda _: scan, lambda *_: self._leaked)

    @cached_property
    def slices(self) -> pd.DataFrame | None:
        return score_slices(self.slicing) if self.has_labels else None

    @cached_property
    def probes(self) -> list[Probe]:
        return read_probes(self.run)

    @cached_property
    def reviews(self) -> list[Reviewed]:
        """Of each seed that has any, the one shown first."""
        store, split, found = Verdicts(self.workspace), self.entry.split, []
        draw = np.asarray(queue_rows("random", self.run, self.corpus, {}, self.predictions)["sample_id"])
        for seed in dict.fromkeys([self.seed, *self.entry.seeds]):
            if len(given := store.of(self.run, seed=seed, split=split)):
                earlier = earlier_sample(self.run, draw, store.drawn_by_position(self.run, seed, split))
                tally, notes = tally_verdicts(given), given[given["note"].fillna("") != ""]
                agree = reviewer_agreement(given).sentence if tally.reviewers > 1 else ""
                found.append(Reviewed(seed, share_right(given, draw, earlier), tally, agree, notes))
        return found

    @cached_property
    def examples(self) -> dict[str, pd.DataFrame]:
        """From Review's queues, so that nobody has picked them."""
        worst = "most confident" if self.predictions["confidence"].notna().any() else "first"
        queues: dict[str, Queue] = {"A random sample": "random", f"Its {worst} mistakes": "mistakes"}
        found = {title: queue_rows(name, self.run, self.corpus, {}, self.predictions) for title, name in queues.items()}
        return {title: some.drop_duplicates("text").head(_EXAMPLES) for title, some in found.items() if len(some)}

    def answers(self, slices: pd.DataFrame | None, probes: list[Probe]) -> list[Answer]:
        """`slices` and `probes` are the report's masked ones."""
        # The most severe come first.
        deciding = (one for one in self.audit.findings if one.is_fault or one.severity == "unknown")
        data = next((one.severity for one in deciding if one.is_fault or one.check in MAIN_CHECKS), None)
        is_poor = self.cautions or (self.entry.mean("f1") or 0) < (whole_text_f1([self.entry]) or 0)
        scores = f"{summary.headline(self.run)} {whole_text_sentence([self.entry])}"
        return [
            Answer("Can its data be trusted?", data or "passed", self.audit.verdict),
            Answer("How good is it?", "warning" if is_poor else "note" if self.has_labels else "unknown", scores),
            Answer("Where does it fail?", *_slice_answer(slices)),
            Answer("Does it use a shortcut?", *self._probe_answer(probes)),
            Answer("Do people accept its words?", *self._review_answer()),
        ]

    @cached_property
    def _suspects(self) -> dict[str, str]:
        """The names of the audit's suspects, by their keys."""
        scan, marks = self.quotable or self.audit.shortcuts, self.audit.marks
        found = scan.with_judged(marks) if scan else ()
        return {one.feature.key: one.feature.title for one in found if is_suspect(one, marks)}

    @property
    def _unprobed(self) -> list[str]:
        probed = {probe.key for probe in self.probes}
        return [quoted(name) for key, name in self._suspects.items() if key not in probed]

    def severity_of(self, probe: Probe) -> Severity:
        """A phrase that someone typed may be a fair reason."""
        if not probe.relies:
            return "unknown" if probe.cannot_tell else "passed"
        return "problem" if probe.key in self._suspects else "warning"

    def _probe_answer(self, probes: list[Probe]) -> tuple[Severity, str]:
        if not (asked := [probe for probe in probes if probe.kind != "invariance"]):
            return "unknown", "No shortcut was put to the model."
        left = f" Not probed: {listing(self._unprobed)}." * bool(self._unprobed)
        if not self.audit.shortcuts or self.audit.shortcuts.unknown:
            left += " The audit could not tell whether the data has other shortcuts."
        found: list[Severity] = [*map(self.severity_of, asked), "unknown" if left else "passed"]
        return min(found, key=SEVERITIES.index), overall_sentence(asked) + left

    def _review_answer(self) -> tuple[Severity, str]:
        if not self.reviews:
            return "unknown", "Nobody has judged its words." if self.has_words else "It gives no words to judge."
        share = next((one.share for one in self.reviews if one.share.texts), self.reviews[0].share)
        return (
            "unknown" if share.right is None else "warning" if share.right < _MOSTLY_RIGHT else "note",
            share.sentence,
        )

    def not_checked(self) -> Iterator[str]:
        entry, split, texts = self.entry, split_name(self.entry.split), len(self.predictions)
        yield from (finding.sentence for finding in self.findings if finding.severity == "unknown")
        if not self.has_labels:
            yield f"Its answers: the {split} texts have no labels."
        elif texts < _FEW_TEXTS:
            yield f"Its scores rest on {count(texts, 'text')}, so they are rough."
        if entry.sample:
            yield f"The other {split} texts: it answered {texts:,} of {self.corpus.sizes[entry.split]:,}."
        if not self.run.capabilities.has_model:
            yield "What the model learnt from. If it has seen these texts, its scores flatter it."
        elif len(entry.seeds) == 1:
            yield "The luck of training: it was trained once, and another seed may score otherwise."
        if "whole_text" not in entry.baselines and self.has_labels:
            yield "Whether a simple model does as well: none was scored beside it."
        if self.has_labels:
            own = "" if self.slicing.own_columns else " The corpus has no other columns, such as a region or a source."
            yield f"Groups of under {FEWEST_ROWS} texts, and those that no column names.{own}"
        if not self.probes:
            can = model_at_hand(self.run)
            yield "Whether it uses a shortcut: " + ("it was never probed." if can else "its model is not here to ask.")
        elif self._unprobed:
            yield f"Whether it uses {listing(self._unprobed, last='or')}, which the audit suspects."
        yield from self._words_not_checked()
        if self.later_edits:
            yield "The edits that were made to the corpus after this run."
        yield "Texts from another time, source or language than this corpus's."

    def _words_not_checked(self) -> Iterator[str]:
        if not self.has_words:
            yield "Whether it is right for the right words: its answers come with no words."
            return
        if self.entry.mean("highlight_f1") is None:
            yield "Whether its words match those that people mark: these texts have no gold words."
        if self.entry.mean("comprehensiveness") is None:
            yield "Whether its answers really rest on the words that it names."
        if not any(one.share.texts for one in self.reviews):
            yield "Whether people accept its words: nobody has judged a random sample."


def _slice_answer(slices: pd.DataFrame | None) -> tuple[Severity, str]:
    if slices is None:
        return "unknown", "These texts have no labels, so mistakes cannot be counted."
    return "unknown" if slices.empty else "warning" if slices["significant"].any() else "note", slices_sentence(slices)


def _plain(note: str | Note) -> str:
    """Its reader has no flag to pass and no control to set."""
    return as_note(note).render(lambda hint: "")
