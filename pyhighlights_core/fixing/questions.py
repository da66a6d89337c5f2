"""What an item of the worklist asks, and the edits that each answer stands for."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.issues import Issue
from pyhighlights_core.audit.labels.swaps import SWAP, Swap
from pyhighlights_core.audit.personal_data import NOT_FOUND
from pyhighlights_core.corpus.label_sets import NO_LABELS
from pyhighlights_core.corpus.parts import join_parts, split_parts
from pyhighlights_core.corpus.personal_data.search import KINDS, find, masked
from pyhighlights_core.fixing.draft import MASKED, Draft
from pyhighlights_core.fixing.history import author_name, cell
from pyhighlights_core.fixing.label_decisions import DOUBTED, SWAPPED
from pyhighlights_core.fixing.worklist import Item, may_swap, open_issues, suggested_label
from pyhighlights_core.prepare import PRIORITY
from pyhighlights_core.prepare.set_changes import merged_set, set_difference
from pyhighlights_core.wording import count, listing, quoted, split_name
from pyhighlights_core.workspace.decisions import Decision, Edit, Entry, Field

TITLES: dict[str, str] = {
    "clash": "People disagree",
    "swap": "Swapped classes",
    "conflict": "Conflicting labels",
    "leak": "Leak",
    "group-leak": "Shared group",
    "near-leak": "Near-duplicate",
    "label": "Doubtful label",
    "repeat": "Repeat",
    "blank": "Blank text",
    "personal-data": "Personal data",
}
_SUBJECTS = {"label": "label", "text": "wording", "split": "split", "highlights": "highlights"}


class Answer(NamedTuple):
    title: str
    edits: Callable[[], list[Edit]]
    """Worked out when it is chosen, since a set may have thousands of rows."""


class Question(NamedTuple):
    issue: str
    """One of `TITLES`."""
    sentence: str
    answers: list[Answer]
    """The usual one first."""
    keep: Answer
    """Leaves the rows as they are, for good."""
    said: Sequence[Entry] = ()
    """In a clash, who said what."""


def question(draft: Draft, item: Item) -> Question | None:
    """None once the item is done."""
    if item.kind == "clash":
        return _clash(draft, item.rows[0]) if item.rows[0] in draft.clashes else None
    if not (issues := open_issues(draft, item)):
        return None
    if item.swap:
        return _swap(draft, item.rows, item.swap)
    rows, issue = [row for row in item.rows if not draft.state(row).is_removed], issues[0]
    present = Counter(draft.state(row).split for row in rows)
    splits = [split for split in PRIORITY if split in present]
    places = listing(map(split_name, reversed(splits)))
    why, keep = reason_of(issue), "Keep as they are" if len(rows) > 1 else "Keep as it is"

    def keeping(title: str, kept: Sequence[int]) -> Answer:
        return Answer(title, partial(_keep_only, draft, rows, kept, why))

    def setting(title: str, field: Field, value: str) -> Answer:
        return Answer(title, partial(set_all, draft, rows, field, value, why))

    def within(split: str) -> list[int]:
        return [row for row in rows if draft.state(row).split == split]

    match issue:
        case "conflict" if draft.base.multi_label:
            sets = [label for row in rows if (label := draft.state(row).label)]
            sentence = f"The same text has {len(set(sets))} different sets of labels. Which labels are right?"
            # The merged ones before the rarer sets, for which there may be no room.
            usual = [label for label, _ in Counter(sets).most_common()]
            merged = [one for rule in ("union", "intersection") if (one := merged_set(sets, rule)) != NO_LABELS]
            choices = dict.fromkeys([*usual[:2], *merged, *usual])
            answers = [setting(f"Label all {quoted(label, 200)}", "label", label) for label in choices]
        case "label" if draft.base.multi_label:
            pairs = ((draft.state(row).label, suggested_label(draft, item, row)) for row in rows)
            given, proposed = next(pair for pair in pairs if pair[0] != pair[1])
            added, removed = (listing(map(quoted, side)) for side in set_difference(given, proposed))
            doubts = [f"misses {added}"] * bool(added) + [f"doubts {removed}"] * bool(removed)
            changes = " and ".join([f"add {added}"] * bool(added) + [f"remove {removed}"] * bool(removed))
            sentence = f"A model {' and '.join(doubts)} among the labels of this text. It can err."
            answers, keep = [setting(changes[:1].upper() + changes[1:], "label", proposed)], "Keep the labels"
        case "conflict":
            labels = Counter(label for row in rows if (label := draft.state(row).label))
            sentence = f"The same text has {len(labels)} different labels. Which one is right?"
            answers = [setting(f"Label all {quoted(label)}", "label", label) for label, _ in labels.most_common()]
        case "leak":
            sentence = f"The same text is in {places}, so a model is scored on a text that it has seen."
            answers = [keeping(f"Keep only the {split_name(one)} copy", within(one)[:1]) for one in splits]
        case "near-leak":
            sentence = f"Nearly the same text is in {places}. If the difference does not matter, that is a leak."
            answers = [
                keeping(f"Keep only the {split_name(one)} {'row' if present[one] == 1 else 'rows'}", within(one))
                for one in splits
            ]
        case "group-leak":
            shares = listing(f"{rows:,} in {split_name(split)}" for split, rows in present.most_common())
            sentence = f"{quoted(item.subject)} has rows in several splits: {shares}. A model can learn the group."
            answers = [setting(f"Move all to {split_name(one)}", "split", one) for one, _ in present.most_common()]
        case "label":
            label = quoted(draft.state(rows[0]).label)
            sentence = f"This is labelled {label}, but a model takes it for {quoted(item.subject)}. It can err."
            answers, keep = [setting(f"Change to {quoted(item.subject)}", "label", item.subject)], f"Keep {label}"
        case "repeat":
            sentence = f"The same text stands {len(rows):,} times in {places}, so it weighs more than others."
            answers = [keeping("Keep only the first", [within(split)[0] for split in splits])]
        case "personal-data":
            kinds = (KINDS[one.kind][0] for row in rows for one in find(draft.state(row).text))
            sentence = f"This text holds {listing(dict.fromkeys(kinds))}. {NOT_FOUND}"
            answers = [Answer("Mask it", partial(_mask, draft, rows))]
        case _:
            sentence, answers = "This row has no text.", [keeping("Remove the row", [])]
    # A conflict that is kept may still leak, and that is another question.
    kept = [one for one in issues if (issue, one) != ("conflict", "leak")]
    return Question(issue, sentence, answers, Answer(keep, partial(_keep, draft, rows, kept, why)))


def reason_of(issue: str) -> str:
    """What the log gives as the reason for an answer on one of `TITLES`."""
    return DOUBTED if issue == "label" else TITLES[issue].lower()


def set_all(draft: Draft, rows: Sequence[int], field: Field, value: Any, reason: str = "") -> list[Edit]:
    """A label is also written for the rows that have it, which confirms it."""
    edits = (draft.edit(row, field, value, reason) for row in rows if not draft.state(row).is_removed)
    return [edit for edit in edits if field == "label" or edit.after != edit.before]


def text_parts(draft: Draft, row: int) -> dict[str, str]:
    """A row's text by the columns that it was read from, or under "" if that was one."""
    text, names = draft.state(row).text, draft.base.parts
    cells = split_parts(text) if text.strip() else [""] * len(names)
    return dict(zip(names, cells, strict=True)) if names and len(cells) == len(names) else {"": text}


def retyped(draft: Draft, row: int, typed: str | Sequence[str], reason: str = "") -> list[Edit]:
    """`typed` is the text, or each of its `text_parts`."""
    olds = list(text_parts(draft, row).values())
    cells = list(map(_as_meant, olds, [typed] if isinstance(typed, str) else typed))
    return [] if cells == olds else [draft.edit(row, "text", join_parts(cells) if cells[1:] else cells[0], reason)]


def _as_meant(old: str, typed: str) -> str:
    """A browser's field turns every line break into "\\n", which is no edit."""
    if typed == old.replace("\r\n", "\n").replace("\r", "\n"):
        return old
    has_only_crlf = 0 < old.count("\r\n") == old.count("\n") and "\r" not in typed
    return typed.replace("\n", "\r\n") if has_only_crlf else typed


def _keep(draft: Draft, rows: Sequence[int], issues: Sequence[Issue], reason: str) -> list[Edit]:
    edits = [draft.edit(row, "keep", True, reason, issue) for row in rows for issue in issues]
    return edits + [draft.edit(row, "label", draft.state(row).label, reason) for row in rows if "label" in issues]


def _keep_only(draft: Draft, rows: Sequence[int], kept: Sequence[int], reason: str) -> list[Edit]:
    """The rows that stay get an entry too. Else two people who keep different copies would remove all of them."""
    staying, twin = set(kept), next(iter(kept), None)
    return [
        draft.edit(row, "removed", False, reason) if row in staying else draft.removal(row, twin, reason)
        for row in rows
    ]


def _mask(draft: Draft, rows: Sequence[int]) -> list[Edit]:
    edits = (draft.edit(row, "text", masked(draft.state(row).text), MASKED) for row in rows)
    return [edit for edit in edits if edit.after != edit.before]


def _swap(draft: Draft, rows: Sequence[int], swap: Swap) -> Question:
    index = index_of(draft.audited)
    names = [index.classes[one] for one in swap.classes]

    def keep() -> list[Edit]:
        return [draft.edit(row, "keep", True, SWAPPED, SWAP) for row in rows if may_swap(draft, row)]

    def swap_in(split: str) -> list[Edit]:
        members = np.flatnonzero((index.split == index.names.index(split)) & np.isin(index.labels, swap.classes))
        found = draft.base.provenance.rows(draft.audited.provenance.keys[members]).tolist()
        labels = {row: draft.state(row).label for row in found if may_swap(draft, row)}
        # To agree with it, the other split's names go round the other way.
        renamed = dict(zip(names, np.roll(names, -1 if split == swap.split else 1).tolist(), strict=True))
        edits = [draft.edit(row, "label", renamed.get(label, label), SWAPPED) for row, label in labels.items()]
        return edits if split == swap.split else edits + keep()

    # Of only two splits, either may be the one at fault.
    splits = [swap.split, *(swap.others if len(index.names) == 2 else ())]
    verb = "Swap" if len(names) == 2 else "Rename"
    answers = [Answer(f"{verb} them in {split_name(split)}", partial(swap_in, split)) for split in splits]
    sentence = f"{swap.sentence(index)} Labels that a person has decided stay."
    return Question("swap", sentence, answers, Answer("Keep as they are", keep))


def _clash(draft: Draft, row: int) -> Question:
    clashes = {about: decision for about, decision in draft.decided(row).items() if decision.is_clash}
    (field, subject), decision = min(clashes.items(), key=lambda clash: clash[0][0] != "removed")
    reason, people = TITLES["clash"].lower(), count(len(decision.standing), "decision")
    sentence = f"{people} on this row's {_SUBJECTS.get(field, 'fate')} differ. Until you choose, it stays as it was."

    def choosing(title: str, after: Any, details: Any = None) -> Answer:
        edit = draft.edit(row, field, after, reason, subject)
        edit = edit._replace(details=details or edit.details)
        return Answer(title, lambda: [edit._replace(before=_first_value(decision)) if field == "highlights" else edit])

    if field == "removed":
        return Question(
            "clash", sentence, [choosing("Remove the row", True)], choosing("Keep the row", False), decision.standing
        )
    answers = []
    for entry in {repr(entry.edit.after): entry for entry in decision.standing}.values():
        details = {"suggested": True} if (entry.edit.details or {}).get("suggested") else None
        title = f"{author_name(entry)}: {quoted(cell(field, entry.edit.after), 40)}"
        answers.append(choosing(title, entry.edit.after, details))
    present = _first_value(decision) if field == "highlights" else draft.edit(row, field, None).before
    return Question("clash", sentence, answers, choosing("Keep as it was", present), decision.standing)


def _first_value(decision: Decision) -> Any:
    return decision.entries[0].edit.before
