"""A check that could not look says so, and findings are ranked by the harm that they do."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.shortcut_corpora import as_corpus, random_texts
from pyhighlights_core.audit.audit import GATES, MAIN_CHECKS, Audit, audit_corpus
from pyhighlights_core.audit.baseline import compare_audits
from pyhighlights_core.audit.dismissals import Dismissals, dismissed_as
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.label_errors import LabelErrors, check_label_errors
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.audit.shortcuts import ablation_gate, check_shortcuts, scan
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare import Splitter
from pyhighlights_core.results.shortcuts import words_sentence
from pyhighlights_core.training.plan import plan_training
from tests.helpers import codes, corpus_of

FOOTER = "sent from my pocket"


def texts(size, seed=0, group=None):
    """Learnable and clean: one of six words tells each text's class."""
    random, rows = np.random.default_rng(seed), []
    for row, words in enumerate(random_texts(random, size, 10)):
        words.insert(len(words) // 2, "xy"[row % 2] + "abc"[random.integers(3)] * 5)
        rows.append((" ".join(words), "xy"[row % 2], {"author": f"{group}{row // 2}"} if group else {}))
    return [rows[at] for at in random.permutation(size)]


def relabelled(rows, label):
    return [(text, label, extra) for text, _, extra in rows]


def misread(corpus):
    note = Note("What is holdout?", Hint("Give it a split.", "split_map"), code="split-unknown", severity="warning")
    return replace(corpus, receipt=Receipt(notes=(note,)))


def without_models(corpus):
    """The label check is slow, and has its own tests."""
    audit = Audit(corpus, label_errors=LabelErrors(index_of(corpus), accuracy=1.0))
    while audit.pending:
        audit = audit.run_next_check()
    return audit


def unknown(audit):
    return {finding.check for finding in audit.findings if finding.severity == "unknown"}


TRAIN, TEST = texts(120), texts(40, 1)
SPLIT_CHECKS, SPLIT_GATES = {"leakage", "near-duplicates", "drift"}, ["leakage", "near-duplicates", "drift"]
BLIND = {
    "split not understood": (lambda: misread(corpus_of(train=TRAIN)), SPLIT_CHECKS, SPLIT_GATES),
    "a third split not understood": (lambda: misread(corpus_of(train=TRAIN, test=TEST)), SPLIT_CHECKS, SPLIT_GATES),
    "empty split": (lambda: corpus_of(train=TRAIN, test=[]), SPLIT_CHECKS, SPLIT_GATES),
    "blank split": (lambda: corpus_of(train=TRAIN, test=[(" ", "x"), ("", "y")]), SPLIT_CHECKS, SPLIT_GATES),
    "all blank": (
        lambda: corpus_of(train=[("", "x"), ("", "y")]),
        {*SPLIT_CHECKS, "conflicts", "shortcuts"},
        ["leakage", "near-duplicates", "conflicts", "shortcuts", "drift"],
    ),
    "no labels": (lambda: corpus_of(train=relabelled(TRAIN, None)), {"conflicts", "shortcuts"}, []),
    "one class": (lambda: corpus_of(train=relabelled(TRAIN, "x")), {"conflicts", "shortcuts"}, []),
    "too few texts": (lambda: corpus_of(train=TRAIN[:6], test=TEST[:6]), {"shortcuts", "drift"}, []),
    "no power": (lambda: corpus_of(train=TRAIN[:16]), {"shortcuts"}, []),
    "no letters": (
        lambda: corpus_of(train=[(f"{row} {row % 7}", "xy"[row % 2]) for row in range(8)]),
        {"near-duplicates", "shortcuts"},
        [],
    ),
    "no group in test": (
        lambda: corpus_of(group="author", train=texts(120, group="a"), test=TEST),
        {"groups"},
        ["leakage"],
    ),
    "unlabelled test": (lambda: corpus_of(train=TRAIN, test=relabelled(TEST, None)), {"drift"}, []),
    "no training split": (lambda: corpus_of(val=TRAIN, test=TEST), {"drift"}, []),
    "nothing": (lambda: corpus_of(train=TRAIN, test=TEST), set(), []),
}


@pytest.mark.parametrize("case", BLIND)
def test_a_check_that_could_not_look_says_so(case):
    make, checks, gates = BLIND[case]
    audit = without_models(make())
    assert (unknown(audit), audit.failed_gates(GATES)) == (checks, gates)
    assert audit.verdict.startswith("Cannot tell" if checks & set(MAIN_CHECKS) else "Yes")
    assert not {finding.check for finding in audit.findings if finding.severity == "passed"} & checks - {"drift"}
    assert compare_audits(audit, audit).failed_gates(GATES) == gates
    assert ("cannot tell" in repr(audit)) == bool(checks)


def test_a_real_single_split_is_a_note_and_allows_yes():
    audit = audit_corpus(corpus_of(train=texts(300)))
    (leakage,) = (finding for finding in audit.findings if finding.check == "leakage")
    assert (leakage.severity, audit.failed_gates(GATES), audit.verdict[:3]) == ("note", [], "Yes")


def test_a_fault_does_not_hide_what_could_not_be_checked():
    audit = without_models(corpus_of(train=relabelled(TRAIN, None), test=relabelled(TEST + TRAIN[:2], None)))
    assert audit.verdict == "Not as it is: 1 problem; 2 checks could not look."
    assert unknown(audit) == {"conflicts", "shortcuts"}


def test_what_was_not_looked_at_is_neither_dismissed_nor_gone():
    audit = without_models(misread(corpus_of(train=TRAIN + TEST)))
    keys = frozenset(key for finding in audit.findings for key in dismissed_as(finding))
    assert replace(audit, dismissed=Dismissals(findings=keys)).failed_gates() == ["leakage", "near-duplicates"]
    assert not audit.repairable
    assert compare_audits(without_models(corpus_of(train=TRAIN, test=TEST + TRAIN[:2])), audit).gone == []


def test_training_says_that_leakage_is_unknown_until_the_rows_are_split_anew():
    corpus = misread(corpus_of(train=TRAIN))
    (note,) = (note for note in plan_training(corpus).notes if note.code == "leakage-not-checked")
    assert note.option == "split_map"
    assert codes(check_leakage(Splitter(resplit=True).apply(corpus)).leak_findings()) == ["no-exact-leak"]


def test_results_and_the_ablation_do_not_clear_what_the_scan_could_not_see():
    rows = [(text, label, {"highlights": [1] + [0] * (len(text.split()) - 1)}) for text, label, _ in TRAIN[:4]]
    corpus = corpus_of(train=rows)
    assert words_sentence([], check_shortcuts(corpus).unknown).startswith("Cannot tell")
    assert words_sentence([], check_shortcuts(corpus_of(train=TRAIN)).unknown).startswith("None of")
    assert ablation_gate(corpus).sentence.startswith("Cannot tell")


def test_the_command_names_the_gates_that_could_not_look(highlights, tmp_path):
    path = tmp_path / "small.csv"
    path.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label, _ in TRAIN[:8]))
    result = highlights("audit", path, "--fail-on", ",".join(GATES), "--json")
    assert result.exit_code == 0 and "shortcuts and labels" in result.stderr
    assert "unknown" in {finding["severity"] for finding in json.loads(result.stdout)["findings"]}
    assert "\ncannot tell " in highlights("audit", path).stdout


def test_only_a_large_shift_fails_the_drift_gate_and_only_when_asked():
    audit = without_models(corpus_of(train=TRAIN, test=[(text.replace("a", "zz"), label) for text, label, _ in TEST]))
    assert (audit.failed_gates(), audit.failed_gates(["drift"])) == ([], ["drift"])


def planted(phrase, hits, misses=0, rows=6000, place=lambda words: len(words)):
    """Half of the texts are of the phrase's class, so that it is too rare for a strength of 0.2."""
    random = np.random.default_rng(0)
    words, labels = random_texts(random, rows, 8), random.integers(2, size=rows)
    for row in [*np.flatnonzero(labels == 0)[:hits], *np.flatnonzero(labels == 1)[:misses]]:
        words[row][place(words[row]) : place(words[row])] = phrase.split()
    return as_corpus(words, labels)


@pytest.mark.parametrize(
    ("phrase", "place", "severity"),
    [
        (FOOTER, len, "warning"),
        (FOOTER, lambda words: 0, "warning"),
        ("please do not reply to this automatic message", lambda words: 2, "warning"),
        (FOOTER, lambda words: 2, "warning"),
        ("autoreply", len, "note"),
    ],
)
def test_a_telltale_phrase_ranks_above_a_leaked_thank_you(phrase, place, severity):
    train = planted(phrase, 193, 2, place=place).splits["train"]
    rows = [*zip(train["text"], train["label"].astype(str), strict=True), ("thank you", "0"), ("Thank you!", "0")]
    corpus = corpus_of(train=rows, test=[*relabelled(texts(150, 1), "0"), ("thank you", "0")])
    audit = Audit(
        corpus, leakage=check_leakage(corpus), near=check_near_duplicates(corpus), shortcuts=check_shortcuts(corpus)
    )
    first = audit.findings[0]
    assert not audit.shortcuts.shortcuts[0].strong
    assert (first.severity, phrase in first.sentence) == (severity, True)
    assert {one.code: one.severity for one in audit.findings if one.issue} == {
        "exact-leak": "note",
        "near-leak": "note",
    }
    assert audit.failed_gates(["leakage", "near-duplicates"]) == ["leakage", "near-duplicates"]


def test_a_corpus_written_in_stock_phrases_has_no_sign_off():
    closers = ["would gladly come back", "will never stay again", "worth every single penny", "a waste of money"]
    words = random_texts(np.random.default_rng(0), 500, 8)
    corpus = as_corpus([text + closers[row % 4].split() for row, text in enumerate(words)], np.arange(500) % 2)
    assert not any(finding.is_fault for finding in check_shortcuts(corpus).findings({}))


@pytest.mark.parametrize(("hits", "misses", "gates"), [(50, 0, ["shortcuts"]), (9, 0, ["shortcuts"]), (50, 50, [])])
def test_a_judged_artefact_counts_whatever_its_share_until_it_predicts_nothing(hits, misses, gates):
    corpus = planted(FOOTER, hits, misses, rows=3000)
    audit = Audit(corpus, shortcuts=check_shortcuts(corpus))
    assert audit.failed_gates() == []
    for key in (f"words:{FOOTER}", "words:my pocket"):
        judged = replace(audit, marks={key: "artefact", "words:nowhere at all": "artefact"})
        assert (judged.failed_gates(), "no-shortcut" in codes(judged.findings)) == (gates, not gates)
    unranked = replace(judged, shortcuts=replace(audit.shortcuts, shortcuts=()))
    assert [one.table.hits for one in unranked.shortcuts.alarms(judged.marks)] == [hits] * len(gates)


def test_stronger_evidence_does_not_crowd_a_footer_out_of_the_scan(monkeypatch):
    footers = [[f"{name}{word}" for word in "abcdefgh"] for name in ("first", "second", "third")]
    words = random_texts(np.random.default_rng(0), 900, 8)
    for row, text in enumerate(words):
        text[2:2] = [f"cue{row % 3}", *(footers[row % 3] if row < 120 else [])]
    corpus = as_corpus(words, np.arange(900) % 3)
    monkeypatch.setattr(scan, "_MAX_PHRASES", 3)
    assert (len((found := check_shortcuts(corpus)).alarms({})), found.unknown) == (3, None)
    monkeypatch.setattr(scan, "_MAX_PHRASES", 1)
    assert check_shortcuts(corpus).unknown.about == ("cut-short",)


def test_with_a_baseline_wrong_labels_fail_only_if_there_are_more():
    def flipping(every, seed):
        rows = texts(600, seed)
        wrong = [(text, "y" if label == "x" else "x") for text, label, _ in rows[::every]]
        corpus = corpus_of(train=wrong + [row for at, row in enumerate(rows) if at % every])
        return Audit(corpus, label_errors=check_label_errors(corpus))

    clean, noisy, other_rows, noisier = flipping(600, 0), flipping(7, 0), flipping(7, 1), flipping(4, 0)
    assert (noisy.failed_gates(), noisy.failed_gates(["labels"])) == ([], ["labels"])
    pairs = [(clean, noisy), (noisy, other_rows), (noisy, noisier)]
    assert [compare_audits(*pair).failed_gates(["labels"]) for pair in pairs] == [["labels"], [], ["labels"]]
