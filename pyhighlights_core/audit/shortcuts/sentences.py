"""The sentences about each shortcut."""

import numpy as np

from pyhighlights_core.audit.finding import Finding, Severity
from pyhighlights_core.audit.shortcuts.shortcut import NEAR_PERFECT, Feature, Judgements, Shortcut
from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.wording import listing, quoted, split_name

CHECK = "shortcuts"
_NAMED, _ONE_SIDED = 3, 20
_NEVER_HIGHLIGHTED = 0.05
_PHRASE_WORDS, _USUAL_CLASS = 3, 2 / 3
_HOW_TO_JUDGE = "say so in the Audit page's Shortcuts tab."
_ADVICE = {
    "artefact": "A model can score well on this alone. Remove it from the texts, or add it to every class.",
    "words": "A model can score well on this without reading the evidence. Remove it under Fix, "
    "or train and see on the Review page whether the model selects it. "
    f"If it is a fair reason for the label, {_HOW_TO_JUDGE}",
    "template": "A model can score well by knowing the template. Keep a few of its texts. "
    f"If it is fair, {_HOW_TO_JUDGE}",
    "surface": f"A model can score well on this without reading. If it is a fair sign, {_HOW_TO_JUDGE}",
    "column": "Models here read only the text, but the classes may have been collected differently. "
    f"If the column is part of the labelling, {_HOW_TO_JUDGE}",
    "order": "Training here shuffles the rows. Elsewhere, shuffle before you cut a split or take the first rows.",
}


def reading(shortcut: Shortcut, judgements: Judgements) -> str:
    """A few words for a table."""
    standing, judgement = shortcut.standing(judgements), shortcut.judgement(judgements)
    if standing == "evidence":
        return "Evidence: your judgement" if judgement else "Evidence: highlighted"
    if standing in ("alarm", "weak"):
        cause: str = "judged an artefact" if judgement else shortcut.feature.kind
        if cause == "words":
            cause = _phrase_kind(shortcut)
        return f"{'Shortcut' if standing == 'alarm' else 'Too weak'}: {cause}"
    if standing == "side effect" and shortcut.explained_by:
        return f"Side effect of {quoted(shortcut.explained_by.name)}"
    return {"undecided": "To look at", "note": "Row order: no model here sees it"}.get(standing, "Could be chance")


def describe(shortcut: Shortcut, split: str) -> str:
    """All that is known of one feature."""
    sentence = _counts(shortcut, split)
    if shortcut.feature.kind != "column" and shortcut.tested.support < 0.9 * shortcut.table.support:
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
    table = shortcut.table
    sentence = (
        f"{table.hits:,} of the {table.support:,} distinct {split_name(split)} texts that {shortcut.feature.clause} "
        f"are {quoted(shortcut.class_name)} ({table.precision:.0%}, against {table.precision_without:.0%} of the rest)."
    )
    for holds, verb in ((True, "holds"), (False, "does not hold")):
        if splits := [split_name(name) for name in shortcut.held_out if shortcut.holds_on(name) is holds]:
            sentence += f" This {verb} on {listing(splits, last='and' if holds else 'or')}."
    return sentence


def alarm_finding(kind: str, shortcuts: list[Shortcut], split: str) -> Finding:
    phrase = {
        "outside the evidence": "A phrase outside the gold highlights",
        "boilerplate": "A long, repeated phrase",
        "sign-off": "A phrase that opens or closes many texts",
        "set phrase": "A set phrase, whose words say nothing elsewhere,",
        "the label itself": "The class's name, written in the text,",
    }[_phrase_kind(shortcuts[0])]
    opening = {
        "artefact": "A feature that you judged an artefact gives the label away",
        "words": f"{phrase} gives the label away",
        "template": "One template gives the label away",
        "surface": "The form of a text hints at its label",
        "column": "Another column gives the label away",
    }[kind]
    sentence = f"{opening}: {_counts(shortcuts[0], split)}"
    sentence += _list_other_shortcuts(shortcuts[1:], _NAMED)
    severity: Severity = "problem" if any(_inflates_scores(kind, shortcut) for shortcut in shortcuts) else "warning"
    about, harm = _features(shortcuts), max(shortcut.harm for shortcut in shortcuts)
    return Finding(CHECK, severity, sentence, _ADVICE[kind], code="shortcut", about=about, harm=harm)


def _phrase_kind(shortcut: Shortcut) -> str:
    if shortcut.gold is not None and shortcut.gold.outside:
        return "outside the evidence"
    return "boilerplate" if shortcut.feature.boilerplate else shortcut.added_as or "sign-off"


def _features(shortcuts: list[Shortcut]) -> tuple[str, ...]:
    return tuple(shortcut.feature.key for shortcut in shortcuts)


def named_feature(feature: Feature) -> str:
    return quoted(feature.name) + (f" in {quoted(feature.column)}" if feature.column else "")


def _list_other_shortcuts(shortcuts: list[Shortcut], most: int) -> str:
    named = [f"{named_feature(shortcut.feature)} ({shortcut.class_name})" for shortcut in shortcuts]
    return f" Likewise {listing(named, most)}." if named else ""


def wording_findings(undecided: list[Shortcut], split: str) -> list[Finding]:
    """The strongest wording, and apart from it what is rarer but all but settles the label."""
    strongest = [each for each in undecided if each.strong or each.feature.boilerplate]
    # Common words can be telltale by the dozen. A longer phrase is likelier to have been put there.
    told = len(strongest[0].feature.words) if strongest and strongest[0].telltale else 0
    telltale = [each for each in undecided if _is_worth_telling(each) and len(each.feature.words) > told]
    strongest = [each for each in strongest if each not in telltale]
    telltale.sort(key=lambda each: (-len(each.feature.words), -round(each.table.precision, 2)))
    # The label of a pair should take both sides, so even weak wording on one of them is worth a look.
    one_sided = [each for each in undecided if each.feature.column and each not in (*strongest, *telltale)]
    one_sided = sorted(one_sided[:_ONE_SIDED], key=lambda each: each.table.precision_without - each.table.precision)
    kinds = [
        ("predictive-wording", "Some wording predicts the label", strongest[:_NAMED]),
        ("telltale-wording", "Some wording all but settles the label", telltale[:_NAMED]),
        ("one-side-wording", "Wording on one side predicts the label", one_sided[: _NAMED + 1]),
    ]
    return [_wording_finding(code, opening, found, split) for code, opening, found in kinds if found]


def _is_worth_telling(shortcut: Shortcut) -> bool:
    """A class that most texts have anyway has common words to itself, as "I" is never in spam."""
    is_phrase = len(shortcut.feature.words) >= _PHRASE_WORDS
    return shortcut.telltale and (is_phrase or shortcut.table.precision_without < _USUAL_CLASS)


def _wording_finding(code: str, opening: str, shortcuts: list[Shortcut], split: str) -> Finding:
    advice = "That is no fault if it is a fair reason for the label."
    if shortcuts[0].tested.strength >= NEAR_PERFECT:
        opening, advice = (
            "One expression alone settles the label",
            "Check that the label was not written into the text.",
        )
    sentence = f"{opening}: {_counts(shortcuts[0], split)}{_list_other_shortcuts(shortcuts[1:], _NAMED)}"
    return Finding(
        CHECK,
        "note",
        sentence,
        f"{advice} Read the texts on the Audit page, and judge there whether it is an artefact.",
        code=code,
        about=_features(shortcuts),
        harm=shortcuts[0].harm,
    )


def order_finding(shortcut: Shortcut, corpus: Corpus, split: str) -> Finding:
    labels = labelled(corpus.splits[split])["label"].to_numpy()
    if np.count_nonzero(np.diff(labels)) + 1 == len(np.unique(labels)):
        return Finding(
            CHECK,
            "note",
            f"The {split_name(split)} rows are sorted by label.",
            _ADVICE["order"],
            code="sorted-by-label",
        )
    sentence = f"The order of the rows goes with the label: {_counts(shortcut, split)}"
    return Finding(CHECK, "note", sentence, _ADVICE["order"], code="row-order")


def _inflates_scores(kind: str, shortcut: Shortcut) -> bool:
    """Whether it is strong, people have ruled it out as evidence, and no other split shows that it stops working."""
    never_highlighted = kind == "words" and shortcut.gold is not None and shortcut.gold.share < _NEVER_HIGHLIGHTED
    answers = [shortcut.holds_on(split) for split in shortcut.held_out]
    return shortcut.strong and (kind == "artefact" or never_highlighted) and (True in answers or False not in answers)
