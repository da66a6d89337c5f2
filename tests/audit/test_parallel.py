import threading

import pytest

from pyhighlights_core import audit_corpus
from pyhighlights_core.audit import audit as audit_module
from pyhighlights_core.audit import parallel
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.parallel import start
from pyhighlights_core.once import cached_property
from tests.audit.noisy import noisy
from tests.helpers import corpus_of


def small():
    rows = noisy(300, 20)
    return corpus_of(train=rows[:240], test=rows[230:])


def test_the_results_do_not_depend_on_the_cores(monkeypatch):
    found = []
    for cores in (1, 4):
        for module in (audit_module, parallel):
            monkeypatch.setattr(module, "cores", lambda cores=cores: cores)
        audit = audit_corpus(small())
        found.append((audit.to_json(), audit.label_errors.scores.tolist()))
    assert found[0] == found[1]


def test_an_audit_ends_while_another_is_held_up(monkeypatch):
    slow, is_held, may_go = small(), threading.Event(), threading.Event()

    def drift(corpus):
        if corpus is slow:
            is_held.set()
            may_go.wait(120)
        return audit_module.check_drift(corpus)

    monkeypatch.setitem(audit_module._INDEPENDENT_CHECKS, "drift", drift)
    other = start(audit_corpus, slow)
    assert is_held.wait(120)
    audit = audit_corpus(small())
    assert not other.done()
    may_go.set()
    assert other.result().to_json() == audit.to_json()


def test_a_cached_value_waits_for_no_other_object():
    meeting = threading.Barrier(2, timeout=60)

    class Thing:
        @cached_property
        def value(self):
            return meeting.wait()

    things = Thing(), Thing()
    assert sorted(future.result() for future in [start(getattr, one, "value") for one in things]) == [0, 1]
    assert things[0].value + things[1].value == 1


def test_a_stop_or_a_failure_keeps_the_checks_that_ended(monkeypatch):
    seen = []
    for audit in Audit(small()).run_checks(lambda: bool(seen)):
        seen.append(audit)
    assert seen[-1].overview and "cost" in seen[-1].pending
    monkeypatch.setitem(audit_module._INDEPENDENT_CHECKS, "personal_data", lambda corpus: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        seen.extend(Audit(small()).run_checks())
    assert seen[-1].groups and "personal_data" in seen[-1].pending
