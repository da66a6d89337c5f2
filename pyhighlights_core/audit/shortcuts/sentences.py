"""The scan's findings in words."""

from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.audit.finding import Finding, Severity
from pyhighlights_core.audit.shortcuts.shortcut import Marks, Shortcut
from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.wording import count, listing, quoted, split_name

if TYPE_CHECKING:
    from pyhighlights_core.audit.shortcuts.result import ShortcutResult

CHECK = "shortcuts"
_NAMED = 3
_NEVER_HIGHLIGHTED = 0.05
_ADVICE = {
    "artefact": "A model can score well on this alone. Remove it from the texts, or add it to every class.",
    "words": "A model can score well on this without reading the evidence. Remove it from the texts, "
    "or mark it as evidence if it is a fair reason for the label.",
    "surface": "A model can score well on this without reading. If it is a fair sign, mark it as evidence.",
    "column": "Models here read only the text, but the classes may have been collected differently. "
    "If the column is part of the labelling, mark it as evidence.",
    "order": "Training here shuffles the rows. Elsewhere, shuffle before you cut a split or take the first rows.",
}


def findings(result: "ShortcutResult", marks: Marks) -> list[Finding]:
    """One finding for each kind of alarm, then at most one note."""
    alarms: dict[str, list[Shortcut]] = {}
    for shortcut in result.shortcuts:
        if shortcut.standing(marks) == "alarm":
            alarms.setdefault("artefact" if shortcut.mark(marks) else shortcut.feature.kind, []).append(shortcut)
    found = [_alarm(result, kind, shortcuts) for kind, shortcuts in alarms.items()]
    if not result.chance:
        sentence = f"Shortcuts were not looked for: {_texts(result)} are too few, or all of one class."
        return [Finding(CHECK, "note", sentence, "The scan needs two classes and ten texts that differ in wording.")]
    if undecided := [each for each in result.shortcuts if each.strong and each.standing(marks) == "undecided"]:
        named = [f"{quoted(shortcut.feature.name)} ({shortcut.class_name})" for shortcut in undecided[:_NAMED]]
        sentence = f"Some wording predicts the label, above all {listing(named)}."
        advice = "That is no fault if it is a fair reason for the label. Read the texts, and mark any artefact."
        found.append(Finding(CHECK, "note", sentence, advice))
    return found or [_passed(result, marks)]


def reading(shortcut: Shortcut, marks: Marks) -> str:
    """A few words for a table."""
    standing, marked = shortcut.standing(marks), shortcut.mark(marks)
    if standing == "evidence":
        return "Evidence: marked" if marked else "Evidence: highlighted"
    if standing in ("alarm", "weak"):
        kinds = {"words": "outside the evidence", "order": "row order"}
        cause = "marked artefact" if marked else kinds.get(shortcut.feature.kind, shortcut.feature.kind)
        return f"{'Shortcut' if standing == 'alarm' else 'Too weak'}: {cause}"
    if standing == "side effect" and shortcut.side_effect_of:
        return f"Side effect of {quoted(shortcut.side_effect_of.name)}"
    return "To look at" if standing == "undecided" else "Could be chance"


def describe(shortcut: Shortcut, split: str) -> str:
    """All that is known of one feature."""
    sentence = _counts(shortcut, split)
    if gold := shortcut.gold:
        sentence += f" It is highlighted {gold.share:.0%} of the time, against {gold.base_rate:.0%} for any word there."
    if others := [quoted(other.name) for other in shortcut.variants if other.name not in shortcut.feature.name]:
        sentence += f" It also stands for {listing(others, _NAMED)}."
    return sentence


def _counts(shortcut: Shortcut, split: str) -> str:
    """What the feature predicts, and whether the other splits agree."""
    tally = shortcut.tally
    sentence = (
        f"{tally.hits:,} of the {tally.support:,} distinct {split_name(split)} texts that {shortcut.feature.clause} "
        f"are {quoted(shortcut.class_name)} ({tally.precision:.0%}, against {tally.precision_without:.0%} of the rest)."
    )
    for holds, verb in ((True, "holds"), (False, "does not hold")):
        if splits := [split_name(name) for name in shortcut.held_out if shortcut.holds_on(name) is holds]:
            sentence += f" This {verb} on {listing(splits, last='and' if holds else 'or')}."
    return sentence


def _alarm(result: "ShortcutResult", kind: str, shortcuts: list[Shortcut]) -> Finding:
    if kind == "order" and _sorted_by_label(result):
        return Finding(CHECK, "warning", f"The {split_name(result.split)} rows are sorted by label.", _ADVICE[kind])
    opening = {
        "artefact": "A marked artefact gives the label away",
        "words": "A phrase outside the gold highlights gives the label away",
        "surface": "The look of a text gives its label away",
        "column": "Another column gives the label away",
        "order": "The order of the rows gives the label away",
    }[kind]
    sentence = f"{opening}: {_counts(shortcuts[0], result.split)}"
    if others := [f"{quoted(other.feature.name)} ({other.class_name})" for other in shortcuts[1:]]:
        sentence += f" Likewise {listing(others, _NAMED)}."
    severity: Severity = "problem" if any(_inflates_scores(kind, shortcut) for shortcut in shortcuts) else "warning"
    return Finding(CHECK, severity, sentence, _ADVICE[kind])


def _inflates_scores(kind: str, shortcut: Shortcut) -> bool:
    """Whether people have ruled it out as evidence, and no other split shows that it stops working."""
    never_highlighted = kind == "words" and shortcut.gold is not None and shortcut.gold.share < _NEVER_HIGHLIGHTED
    answers = [shortcut.holds_on(split) for split in shortcut.held_out]
    return (kind == "artefact" or never_highlighted) and (True in answers or False not in answers)


def _sorted_by_label(result: "ShortcutResult") -> bool:
    labels = labelled(result.corpus.splits[result.split])["label"].to_numpy()
    return np.count_nonzero(np.diff(labels)) + 1 == len(np.unique(labels))


def _passed(result: "ShortcutResult", marks: Marks) -> Finding:
    scope = f"{count(result.features, 'feature')} tried on {_texts(result)}"
    if any(shortcut.significant for shortcut in result.shortcuts):
        return Finding(CHECK, "passed", f"No shortcut: of {scope}, those that predict are evidence or weak.")
    return Finding(CHECK, "passed", f"No shortcut: of {scope}, none predicts the label better than chance would.")


def _texts(result: "ShortcutResult") -> str:
    texts = count(result.scanned, f"distinct {split_name(result.split)} text")
    return f"{texts} ({result.echoes:,} more repeat a template and its label)" if result.echoes else texts
