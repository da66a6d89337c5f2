import json
import random
from dataclasses import replace

import pytest

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.baseline import compare_audits
from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.audit.shortcuts import check_shortcuts
from tests.helpers import corpus_of

_WORDS = random.Random(0)
ROWS = [(" ".join(f"w{_WORDS.randrange(3000)}" for _ in range(12)), "xy"[n % 2]) for n in range(130)]
TRAIN, TEST = ROWS[:100], ROWS[100:]


def audited(train=TRAIN, test=TEST, ids=False, group=None):
    splits = {"train": train, "test": test}
    if ids:
        splits = {name: [(*row, {"id": f"{name}-{n}"}) for n, row in enumerate(rows)] for name, rows in splits.items()}
    corpus = corpus_of(group=group, **splits)
    checks = {"leakage": check_leakage, "conflicts": check_conflicts, "groups": check_groups}
    return Audit(corpus, near=check_near_duplicates(corpus), **{name: check(corpus) for name, check in checks.items()})


@pytest.mark.parametrize("ids", [False, True])
def test_old_leaks_pass_in_any_order_and_as_many_new_ones_fail(ids):
    earlier = audited(test=TEST + TRAIN[:3], ids=ids)
    same = compare_audits(earlier, audited(TRAIN[::-1], TRAIN[:3] + TEST, ids))
    assert (same.failed_gates(), same.new, same.gone) == ([], [], [])
    assert same.to_json()["since"] == {"added": 0, "removed": 0, "changed": 0}
    swapped = compare_audits(earlier, audited(test=TEST + TRAIN[3:6], ids=ids))
    assert swapped.failed_gates() == ["leakage"]
    assert swapped.failed_gates(["conflicts"]) == []
    assert [len(finding.rows) for finding in (*swapped.new, *swapped.gone)] == [6, 6]
    assert json.dumps(swapped.to_json())


def test_a_new_copy_of_a_leaked_text_is_new_and_is_named():
    found = compare_audits(audited(test=TEST + TRAIN[:1]), audited(TRAIN + TRAIN[:1], TEST + TRAIN[:1]))
    assert found.failed_gates() == ["leakage"]
    assert list(found.new[0].rows) == [("train", 100)]
    assert "training text 100" in found.sentences()[1]


def test_an_old_leak_that_lost_its_footer_is_not_new():
    train, test = ([(f"{text} sent by acme", label) for text, label in rows] for rows in (TRAIN, TEST))
    found = compare_audits(audited(train, test + train[:2], True), audited(TRAIN, TEST + TRAIN[:2], True))
    assert (found.failed_gates(), found.since["changed"]) == ([], 132)


@pytest.mark.parametrize(
    ("gate", "fault"),
    [
        ("near-duplicates", lambda text, label: {"test": [*TEST, (f"{text} more", label)]}),
        ("conflicts", lambda text, label: {"train": [*TRAIN, (text, "xy"[label == "x"])]}),
    ],
)
def test_other_faults_fail_only_when_new(gate, fault):
    earlier = audited(**fault(*TRAIN[0]))
    assert compare_audits(earlier, audited(**fault(*TRAIN[0]))).failed_gates() == []
    assert compare_audits(earlier, audited(**fault(*TRAIN[1]))).failed_gates() == [gate]
    assert compare_audits(earlier, audited()).failed_gates() == []


def test_a_shared_group_fails_only_when_new():
    def sharing(group):
        train = [(*row, {"author": f"a{n}"}) for n, row in enumerate(TRAIN)]
        return audited(train, [(*TEST[0], {"author": group}), (*TEST[1], {"author": "b"})], group="author")

    assert compare_audits(sharing("a1"), sharing("a1")).failed_gates() == []
    assert compare_audits(sharing("a1"), sharing("a2")).failed_gates() == ["leakage"]


def test_shortcuts_are_compared_by_feature():
    def giving_away(*columns):
        corpus = corpus_of(train=[(text, label, dict.fromkeys(columns, label * 2)) for text, label in TRAIN])
        return replace(Audit(corpus), shortcuts=check_shortcuts(corpus))

    desk = giving_away("desk")
    assert compare_audits(desk, giving_away("desk")).failed_gates() == []
    found = compare_audits(desk, giving_away("batch"))
    assert (found.failed_gates(), len(found.gone)) == (["shortcuts"], 1)
