"""What the label check tells its reader, and how serious that is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.audit.blind_spots import in_labels
from pyhighlights_core.audit.dismissals import Inconclusive
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.labels.annotators import APART
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.estimate import Estimate
from pyhighlights_core.audit.labels.scores import LabelScores
from pyhighlights_core.audit.labels.splits import SPLIT_APART, bad_splits
from pyhighlights_core.audit.labels.swaps import SWAP
from pyhighlights_core.wording import count, quoted, split_name

if TYPE_CHECKING:
    from pyhighlights_core.audit.label_errors import LabelErrors

HARMFUL_SHARE, HIGH_ESTIMATE = 0.05, 0.1
_WARNINGS = ((HARMFUL_SHARE, 0.025), (HIGH_ESTIMATE, 0.01))
"""An estimate, and the lower end that it takes for that to be a warning. Nearer to 0, the task may just be hard."""
TOO_WIDE = 1 / 3
"""An interval whose upper end is above this rules nothing out."""
_CONFUSED, _FEWEST_CONFUSED = 1 / 3, 10
_CHECK = "label-errors"


def label_findings(errors: "LabelErrors") -> list[Finding]:
    return [*_swap_findings(errors), *_split_findings(errors), _main_finding(errors), *_annotator_findings(errors)]


def _main_finding(errors: "LabelErrors") -> Finding:
    if errors.accuracy is None:
        if not errors.index.classes and (blind_spot := in_labels(errors.index)):
            return blind_spot.finding(_CHECK, "Wrong labels", "labels-not-checked")
        cause = errors.not_scored.cause if errors.not_scored else ""
        sentence = f"The labels could not be checked for errors. {cause}".strip()
        advice = "Have someone who knows the subject read a sample of them."
        return Finding(_CHECK, "unknown", sentence, advice, code="labels-not-checked")
    if errors.scored and not errors.scored.is_predictable:
        return _unpredictable(errors, errors.scored)
    estimate, rows = errors.estimate, errors.doubted[0]
    if not len(rows) and (not estimate or estimate.high < HARMFUL_SHARE):
        sentence = f"No {'other ' * bool(len(errors.decisions.decided) or errors.swaps)}label stands out as wrong."
        return Finding(_CHECK, "passed", sentence, _limit(errors), code="no-label-errors")
    is_high = bool(estimate and estimate.share >= HIGH_ESTIMATE)
    is_harmful = bool(estimate and harms(estimate))
    subjects = ("text's labels are", "texts' labels are") if errors.index.multi_label else ("label is", "labels are")
    worth = f"{count(len(rows), *subjects)} worth a second look." if len(rows) else ""
    is_wide, level = bool(estimate and estimate.high > TOO_WIDE), f"{HARMFUL_SHARE:.0%}"
    sentence = f"{errors.estimate_sentence} {worth or 'None stands out.'}".strip()
    finding = (Inconclusive if is_wide else Finding)(
        _CHECK,
        "warning" if is_harmful else "note",
        sentence,
        f"From {level} on, wrong labels harm a model and blur its scores. Check the most doubtful ones first."
        if is_harmful
        else f"This is a warning from {level} on, unless the lower end is far below that. {_limit(errors)}",
        code="label-errors",
        rows=Rows(errors.index, rows),
        issue="label",
        harm=estimate.share if estimate else 0,
    )
    if is_harmful or not (is_wide or is_high):
        return finding
    return replace(
        finding,
        severity="unknown",
        sentence=f"It is unclear whether the task is hard or many labels are wrong. {sentence}",
        advice="Have someone who knows the subject read a sample. More texts, or a sentence encoder, may tell.",
        code="labels-uncertain",
    )


def _limit(errors: "LabelErrors") -> str:
    """What the estimate cannot see, and where that is likeliest to matter."""
    limit = "A mistake that is made with much of a class looks right to a model"
    if errors.scored and not (errors.before_decisions.swaps or errors.index.multi_label):
        labels, predicted = errors.index.labels[errors.index.usable], errors.scored.predicted[errors.index.usable]
        classes = len(errors.index.classes)
        pairs, rows = np.unique((labels * classes + predicted)[labels != predicted], return_counts=True)
        shares = rows / np.bincount(labels)[pairs // classes] * (rows >= _FEWEST_CONFUSED)
        if (share := shares.max(initial=0)) >= _CONFUSED:
            label, other = (quoted(errors.index.classes[one]) for one in divmod(pairs[shares.argmax()], classes))
            return f"{limit}, so read some of {label} and {other}: it takes {share:.0%} of the one for the other."
    return f"{limit}, and is not counted."


def _unpredictable(errors: "LabelErrors", scored: LabelScores) -> Finding:
    advice = (
        "Check that the probabilities are in the order of the rows, and their columns in that of the classes."
        if errors.are_own
        else "Check that the right columns were read, and that no sorting has parted the labels from their texts. "
        "If the task is just hard, a sentence encoder may see more."
    )
    return Inconclusive(
        _CHECK,
        "warning",
        f"The texts hardly predict the labels: a model is right on {scored.accuracy:.1%} of texts that it has not "
        f"seen, and always answering the commonest class on {scored.majority:.1%}. "
        "So any share of the labels may be wrong.",
        advice,
        code="labels-unpredictable",
        harm=1,
    )


def _swap_findings(errors: "LabelErrors") -> Iterator[Finding]:
    for swap in errors.swaps:
        yield Finding(
            _CHECK,
            "problem",
            swap.sentence(errors.index),
            "Read a few of them in each split. Under Fix, one press puts them right.",
            code=SWAP,
            rows=Rows(errors.index, swap.rows),
            about=(swap.split, *(errors.index.classes[one] for one in swap.classes)),
            harm=len(swap.rows) / len(errors.index.rows(swap.split)),
        )


def _split_findings(errors: "LabelErrors") -> Iterator[Finding]:
    if not (errors.scored and errors.scored.estimate):
        return
    index, doubted = errors.index, errors.doubted[0]
    swapped = [index.names.index(swap.split) for swap in errors.before_decisions.swaps]
    is_open = index.usable & ~np.isin(index.split, swapped)
    is_checked = errors.with_copies(errors.decisions.checked)
    predicted = np.where(is_checked, index.labels, errors.scored.predicted)
    rows, clusters = np.flatnonzero(is_open), near_clusters(index)
    for name, wrong, agreeing in bad_splits(index, rows, clusters, 1 - errors.scores, predicted, HARMFUL_SHARE):
        own = np.flatnonzero(index.split[doubted] == index.names.index(name))
        here, elsewhere = map(percent, wrong or agreeing)
        evidence = f"an estimated {here} of them are wrong" if wrong else f"a model agrees with {here} of them"
        yield Finding(
            _CHECK,
            "warning",
            f"The {split_name(name)} labels stand apart: {evidence}, against {elsewhere} in the other splits.",
            "Check how that split was labelled, and that no sorting has parted its labels from their texts.",
            code=SPLIT_APART,
            rows=Rows(index, doubted[own]),
            issue="label",
            about=(name,),
            harm=wrong[0] if wrong else agreeing[1] - agreeing[0],
        )


def _annotator_findings(errors: "LabelErrors") -> Iterator[Finding]:
    for one in errors.annotators.outliers if errors.annotators else ():
        if len(rows := one.rows[~np.isin(one.rows, errors.decisions.decided)]):
            yield Finding(
                _CHECK,
                "note" if one.is_outvoted else "warning",
                one.sentence,
                "They may read the guidelines differently, or have had harder texts. Go over their rows together.",
                code=APART,
                rows=Rows(errors.index, rows),
                about=(one.name,),
                harm=one.judged * (one.share - one.usual) / len(errors.index.keys),
            )


def harms(estimate: Estimate) -> bool:
    return any(estimate.share >= share and estimate.low >= low for share, low in _WARNINGS)


def percent(share: float) -> str:
    """With no more digits than an estimate has."""
    return f"{share:.0%}" if share >= 0.0995 or share < 0.0005 else f"{share:.1%}"
