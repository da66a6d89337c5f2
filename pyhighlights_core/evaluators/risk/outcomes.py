"""A column as binary labels: yes, no or missing."""

import re

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.cells import (
    MISSING,
    all_numbers,
    column_texts,
    match_key,
    normalize_spelling,
    unknown_value_error,
)
from pyhighlights_core.evaluators.risk.conditions import compare_column, is_comparison
from pyhighlights_core.io.columns.labels import in_order
from pyhighlights_core.io.source import Source
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_YES = ("1", "true", "yes", "y", "ja", "oui", "sí", "wahr", "vrai", "positive", "pos")
_NO = ("false", "no", "n", "nein", "non", "falsch", "faux", "negative", "neg", "none", "-")
_NOT = ("no", "not", "non")


def classes_in(cells: pd.Series, positive: str = "") -> list[str]:
    """Each under its commonest spelling, without the ways to say "missing". The likeliest to mean yes comes last."""
    spellings = {match_key(name): name for name in in_order(normalize_spelling(cells[cells != ""]).unique())}
    sure = [key for key in spellings if key not in MISSING]
    meant = {match_key(positive), "-" if "+" in sure else ""}
    # "None" beside "mild" is a class. Beside numbers, or yes and no, it is a gap.
    if not all_numbers(pd.Series([key for key in sure if key not in _YES + _NO], dtype="str")):
        meant.add("none")

    def says_no(key: str) -> bool:
        negation = re.match(r"no[nt]?[\s_-]", key)
        return key in _NO or bool(negation) or any(key.startswith(no) and key[len(no) :] in spellings for no in _NOT)

    keys = [key for key in spellings if key not in MISSING or key in meant]
    return [spellings[key] for key in sorted(keys, key=lambda key: (key in _YES, not says_no(key)))]


def binary_labels(
    source: Source, title: str, positive: str, threshold: str | None, notes: list[Note]
) -> tuple[pd.Series, str]:
    """Each row's 1, 0 or NaN, and what a 1 is called. `threshold` is None where there is no task to give one."""
    cells = column_texts(source, title)
    if positive and threshold:
        raise InputError(
            'Give either the value that means yes ("positive") or a "threshold", not both.', code="invalid-task"
        )
    if threshold:
        if not is_comparison(threshold):
            raise InputError(
                f'A threshold is a comparison such as ">50000", not {quoted(threshold)}. '
                'To name the value that means yes, use "positive".',
                code="invalid-task",
            )
        advice = 'In place of a threshold, name the value that means yes ("positive").'
        labels, read = compare_column(source, title, threshold, advice)
        share = f"{int(labels.sum()):,} of {count(int(labels.count()), 'row')}"
        notes.append(
            Note(f"The threshold is read as {quoted(title)} {read}, which makes {share} yes.", code="threshold-read")
        )
        name = f"{title} {threshold}"
    else:
        classes = classes_in(cells, positive)
        positive = positive or _likely_positive(source, title, classes, threshold is not None, notes)
        if len(others := [quoted(it) for it in classes if match_key(it) != match_key(positive)]) > 1:
            notes.append(Note(f"{listing(others)} all count as no.", code="classes-merged"))
        keys = cells.map(match_key)
        labels = (keys == match_key(positive)).astype(float).where(keys.isin(list(map(match_key, classes))))
        if not labels.any():
            raise unknown_value_error(source, title, positive)
        name = f"{title} is {positive}"
    if len(gaps := cells[labels.isna()]):
        ways = listing((quoted(way) if way else "empty" for way in gaps.unique()), last="or")
        notes.append(
            Note(f"Left out, since {quoted(title)} is {ways}: {count(len(gaps), 'row')}.", code="unlabelled-rows")
        )
    return labels, quoted(name)


def _likely_positive(source: Source, title: str, classes: list[str], in_task: bool, notes: list[Note]) -> str:
    if len(classes) < 2:
        holds = f"only one class, {quoted(classes[0])}" if classes else "no label"
        raise InputError(
            f"{quoted(title)} in {source.name} holds {holds}. Calibration needs rows of both classes.",
            code="too-few-classes",
        )
    if len(classes) > 2:
        advice = "Give the task a threshold such as >50000, or name" if in_task else "Name"
        raise InputError(
            f"{quoted(title)} in {source.name} holds {len(classes):,} values, not two: "
            f"{listing(map(quoted, classes))}.",
            Hint(f"{advice} the one that means yes.", "positive"),
            code="too-many-classes",
        )
    if match_key(classes[1]) not in _YES:
        notes.append(
            Note(
                f"{quoted(classes[1])} was taken as yes, and {quoted(classes[0])} as no.",
                Hint("To swap them, name the other.", "positive"),
                code="positive-guessed",
            )
        )
    return classes[1]
