"""The scan's findings in words."""

from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.audit.finding import Finding, Severity
from pyhighlights_core.audit.shortcuts.shortcut import Judgements, Shortcut
from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.wording import count, listing, quoted, split_name

if TYPE_CHECKING:
    from pyhighlights_core.audit.shortcuts.result import ShortcutResult

CHECK = "shortcuts"
_NAMED = 3
_NEVER_HIGHLIGHTED = 0.05
_NEAR_PERFECT = 0.95
# From this share of a perfect feature's G, chance hides all but the crudest shortcut.
_BLIND = 0.25
_MARK = "mark it as evidence in the Audit page's Shortcuts tab."
_ADVICE = {
    "artefact": "A model can score well on this alone. Remove it from the texts, or add it to every class.",
    "words": "A model can score well on this without reading the evidence. Repair never edits a text: "
    "delete it in your file, or train and see on the Review page whether the model selects it. "
    f"If it is a fair reason for the label, {_MARK}",
    "template": f"A model can score well by knowing the template. Keep a few of its texts. If it is fair, {_MARK}",
    "surface": f"A model can score well on this without reading. If it is a fair sign, {_MARK}",
    "column": "Models here read only the text, but the classes may have been collected differently. "
    f"If the column is part of the labelling, {_MARK}",
    "order": "Training here shuffles the rows. Elsewhere, shuffle before you cut a split or take the first rows.",
}


def findings(result: "ShortcutResult", marks: Judgements) -> list[Finding]:
    """One finding for each kind of alarm, then the notes. It passes unless something is said about the texts."""
    alarms: dict[str, list[Shortcut]] = {}
    for shortcut in result.shortcuts:
        if shortcut.standing(marks) == "alarm":
            alarms.setdefault("artefact" if shortcut.mark(marks) else shortcut.feature.kind, []).append(shortcut)
    found = [_alarm(result, kind, shortcuts) for kind, shortcuts in alarms.items()]
    if not result.chance:
        sentence = f"Shortcuts cannot be looked for in {_texts(result)}."
        return found or [Finding(CHECK, "note", sentence, "The scan needs two classes and ten texts that differ.")]
    undecided = [each for each in result.shortcuts if each.standing(marks) == "undecided"]
    if wording := [each for each in undecided if each.strong or each.feature.boilerplate]:
        found.append(_wording(result, wording))
    found = found or [_cannot_tell(result) if result.bar >= _BLIND * result.perfect else _passed(result)]
    return found + [_order(result, each) for each in result.shortcuts if each.strong and each.standing(marks) == "note"]


def reading(shortcut: Shortcut, marks: Judgements) -> str:
    """A few words for a table."""
    standing, marked = shortcut.standing(marks), shortcut.mark(marks)
    if standing == "evidence":
        return "Evidence: marked" if marked else "Evidence: highlighted"
    if standing in ("alarm", "weak"):
        cause: str = "marked artefact" if marked else shortcut.feature.kind
        if cause == "words":
            cause = "outside the evidence" if _outside(shortcut) else "boilerplate"
        return f"{'Shortcut' if standing == 'alarm' else 'Too weak'}: {cause}"
    if standing == "side effect" and shortcut.side_effect_of:
        return f"Side effect of {quoted(shortcut.side_effect_of.name)}"
    return {"undecided": "To look at", "note": "Row order: no model here sees it"}.get(standing, "Could be chance")


def describe(shortcut: Shortcut, split: str) -> str:
    """All that is known of one feature."""
    sentence = _counts(shortcut, split)
    if shortcut.feature.kind != "column" and shortcut.tested.support < 0.9 * shortcut.tally.support:
        sentence += (
            f" Counting a template of one class once, it is {shortcut.tested.hits:,} of {shortcut.tested.support:,}."
        )
    if gold := shortcut.gold:
        sentence += f" It is highlighted {gold.share:.0%} of the time, against {gold.base_rate:.0%} for any word there."
    if others := [
        quoted(other.name) for other in shortcut.variants if not set(other.words) <= set(shortcut.feature.words)
    ]:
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
    phrase = "A phrase outside the gold highlights" if _outside(shortcuts[0]) else "A long, repeated phrase"
    opening = {
        "artefact": "A marked artefact gives the label away",
        "words": f"{phrase} gives the label away",
        "template": "One template gives the label away",
        "surface": "The look of a text hints at its label",
        "column": "Another column gives the label away",
    }[kind]
    sentence = f"{opening}: {_counts(shortcuts[0], result.split)}"
    sentence += _likewise(shortcuts[1:], _NAMED)
    severity: Severity = "problem" if any(_inflates_scores(kind, shortcut) for shortcut in shortcuts) else "warning"
    return Finding(CHECK, severity, sentence, _ADVICE[kind])


def _likewise(shortcuts: list[Shortcut], most: int) -> str:
    named = [f"{quoted(shortcut.feature.name)} ({shortcut.class_name})" for shortcut in shortcuts]
    return f" Likewise {listing(named, most)}." if named else ""


def _outside(shortcut: Shortcut) -> bool:
    return shortcut.gold is not None and shortcut.gold.outside


def _wording(result: "ShortcutResult", shortcuts: list[Shortcut]) -> Finding:
    opening, advice = "Some wording predicts the label", "That is no fault if it is a fair reason for the label."
    if shortcuts[0].tested.strength >= _NEAR_PERFECT:
        opening, advice = (
            "One expression alone settles the label",
            "Check that the label was not written into the text.",
        )
    sentence = f"{opening}: {_counts(shortcuts[0], result.split)}{_likewise(shortcuts[1:_NAMED], _NAMED)}"
    return Finding(CHECK, "note", sentence, f"{advice} Read the texts on the Audit page, and mark any artefact there.")


def _order(result: "ShortcutResult", shortcut: Shortcut) -> Finding:
    labels = labelled(result.corpus.splits[result.split])["label"].to_numpy()
    if np.count_nonzero(np.diff(labels)) + 1 == len(np.unique(labels)):
        return Finding(CHECK, "note", f"The {split_name(result.split)} rows are sorted by label.", _ADVICE["order"])
    sentence = f"The order of the rows goes with the label: {_counts(shortcut, result.split)}"
    return Finding(CHECK, "note", sentence, _ADVICE["order"])


def _inflates_scores(kind: str, shortcut: Shortcut) -> bool:
    """Whether people have ruled it out as evidence, and no other split shows that it stops working."""
    never_highlighted = kind == "words" and shortcut.gold is not None and shortcut.gold.share < _NEVER_HIGHLIGHTED
    answers = [shortcut.holds_on(split) for split in shortcut.held_out]
    return (kind == "artefact" or never_highlighted) and (True in answers or False not in answers)


def _cannot_tell(result: "ShortcutResult") -> Finding:
    groups = f" from {count(result.groups, 'group')}" if result.groups else ""
    sentence = (
        f"Cannot tell whether there is a shortcut: on {_texts(result)}{groups}, even a strong one could be chance."
    )
    if result.groups:
        return Finding(
            CHECK, "note", sentence, "Add more groups, or audit without the group column to see what predicts."
        )
    return Finding(CHECK, "note", sentence, "The scan needs more texts that differ in wording.")


def _passed(result: "ShortcutResult") -> Finding:
    scope = f"{count(result.features, 'feature')} tried on {_texts(result)}"
    if any(shortcut.significant and shortcut.feature.kind != "order" for shortcut in result.shortcuts):
        return Finding(CHECK, "passed", f"No shortcut: of {scope}, those that predict are evidence or weak.")
    return Finding(CHECK, "passed", f"No shortcut: of {scope}, nothing in the texts predicts better than chance would.")


def _texts(result: "ShortcutResult") -> str:
    texts = count(result.scanned + result.echoes, f"distinct {split_name(result.split)} text")
    return f"{texts} ({result.echoes:,} repeating a template and its label)" if result.echoes else texts
