"""Probes of models whose rule is known."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.corpus.parts import PART_BREAK, join_parts, split_parts
from pyhighlights_core.explain.predictor import ATTACHED
from pyhighlights_core.explain.probes import job
from pyhighlights_core.explain.probes.markup import example_html
from pyhighlights_core.explain.probes.places import Place
from pyhighlights_core.explain.probes.probing import Request, probe_run
from pyhighlights_core.explain.probes.result import Example, overall_sentence
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.explain.probes.suspects import run_to_probe
from pyhighlights_core.prepare.edits import Edits
from pyhighlights_core.runs import launch
from pyhighlights_core.runs.archive import export_run, import_run
from pyhighlights_core.runs.deletion import delete_run
from pyhighlights_core.runs.store import Workspace
from tests.explain.ticket_models import FOOTER, by_footer, by_opinion, explained, rule, tickets
from tests.helpers import corpus_of, refused, stored_run


@pytest.fixture(scope="module")
def corpus():
    return tickets()


@pytest.fixture
def leaning(corpus):
    return explained(corpus, by_footer)


@pytest.fixture
def no_worker(monkeypatch):
    """The arguments of each worker that would have been started."""
    started = []
    monkeypatch.setattr(launch, "_detach", lambda arguments, *_: started.append(arguments))
    return started


def test_the_audits_suspect_is_put_to_the_model_and_kept_with_the_run(leaning):
    probes = probe_run(leaning)
    found = probes[0]
    assert (found.label, found.relies, found.flip_rate, found.control_rate) == ("negative", True, 1.0, 0.0)
    assert found.sentence == (
        f'Adding "{FOOTER}" turns 100% of 50 "positive" answers into "negative"; harmless words turn 0%.'
    )
    assert [(one.was, one.now, one.new.strip()) for one in found.examples] == [("positive", "negative", FOOTER)] * 3
    assert [probe.feature for probe in probes[-3:]] == ["letter case", "punctuation", "a typo"]
    assert read_probes(leaning) == probes


def test_a_model_that_ignores_the_shortcut_is_cleared_although_the_data_has_it(corpus):
    (probe,) = probe_run(explained(corpus, by_opinion), FOOTER)
    assert (probe.relies, probe.cannot_tell, probe.flip_rate) == (False, "", 0.0)


def test_a_model_that_any_addition_upsets_is_neither_blamed_nor_cleared(corpus):
    (probe,) = probe_run(explained(corpus, rule(lambda text: len(text.split()) > 9)), FOOTER)
    assert (probe.flip_rate, probe.control_rate, probe.relies, probe.verdict) == (1.0, 1.0, False, "Cannot tell")


def test_a_phrase_that_the_corpus_lacks_points_to_the_class_that_the_model_moves_to(corpus):
    run = explained(corpus, rule(lambda text: "dull" in text and "zebra" not in text))
    zebra, other = probe_run(run, ["zebra", "walrus"])
    assert (zebra.label, zebra.relies, other.relies) == ("positive", True, False)


def test_the_shortcut_is_still_asked_about_once_the_corpus_is_fixed(corpus, workspace):
    workspace.store(corpus)
    run = explained(Edits(phrases=[FOOTER]).apply(corpus), by_footer)
    assert [(probe.label, probe.relies) for probe in probe_run(run) if probe.kind == "phrase"] == [("negative", True)]
    assert run_to_probe(workspace, corpus).id == run.id


def test_too_few_texts_cannot_tell():
    (probe,) = probes = probe_run(explained(tickets(test=12), by_opinion), FOOTER)
    assert (probe.relies, probe.verdict) == (False, "Cannot tell")
    assert "6 held-out texts" in probe.cannot_tell
    assert "does not rely" not in overall_sentence(probes)


def test_texts_that_were_trained_on_are_not_held_out(corpus):
    leaky = dataclasses.replace(corpus, splits={"train": corpus.splits["train"], "test": corpus.splits["train"]})
    assert probe_run(explained(leaky, by_opinion), FOOTER)[0].cannot_tell


def test_a_phrase_past_the_end_of_what_a_model_reads_clears_nothing(corpus):
    run = explained(corpus, by_opinion)
    ATTACHED[run.folder].raw.unread_words = lambda text, words: list(range(8, len(words)))
    assert "past the end" in probe_run(run, FOOTER)[0].cannot_tell


@pytest.mark.parametrize(
    ("is_negative", "sensitive"),
    [
        (lambda text: text[0].isupper(), "letter case"),
        (lambda text: "." not in text, "punctuation"),
        (lambda text: not all(word.isdigit() or word in KNOWN for word in words_of(text)), "a typo"),
    ],
)
def test_a_change_that_should_not_matter_is_found_where_it_does(corpus, is_negative, sensitive):
    probes = probe_run(explained(corpus, rule(is_negative)))
    assert [probe.feature for probe in probes if probe.kind == "invariance" and probe.relies] == [sensitive]


def words_of(text):
    return text.lower().replace(".", " ").split()


KNOWN = {word for text in tickets().splits["train"]["text"] for word in words_of(text)}


def test_a_shortcut_of_form_is_probed_and_one_in_a_column_cannot_be():
    plain = tickets(footer="")
    rows = {
        name: [
            (text + " 4711" * (label == 0), plain.classes[label], {"desk": "ab"[label]})
            for text, label in zip(frame["text"], frame["label"], strict=True)
        ]
        for name, frame in plain.splits.items()
    }
    for split in rows.values():
        split[:] = [(text.replace("4711", str(at * 37)), *rest) for at, (text, *rest) in enumerate(split)]
    probes = probe_run(explained(corpus_of(**rows), rule(lambda text: any(map(str.isdigit, text)))))
    assert [probe.relies for probe in probes if probe.key == "digits"] == [True]
    assert all(probe.cannot_tell for probe in probes if "desk" in probe.feature)


@pytest.mark.parametrize("side", [0, 1])
def test_in_a_pair_the_phrase_goes_to_the_side_that_has_it(corpus, side):
    def paired(text):
        return join_parts([text, "Was it solved?"][:: -1 if side else 1])

    rows = {
        name: [(paired(row.text), corpus.classes[row.label]) for row in frame.itertuples()]
        for name, frame in corpus.splits.items()
    }
    pairs = dataclasses.replace(corpus_of(**rows), parts=("first", "second"), is_pair=True)
    seen = []

    def is_negative(text):
        seen.append(text)
        return FOOTER in split_parts(text)[side]

    run = explained(pairs, rule(is_negative))
    assert (probe_run(run, FOOTER)[0].flip_rate, probe_run(run)[0].flip_rate) == (1.0, 1.0)
    assert {text.count(PART_BREAK) for text in seen} == {1}


def test_the_command_gives_the_contracts_keys(leaning, highlights):
    (entry,) = json.loads(
        highlights("probe", leaning.id, "--phrase", FOOTER, "--phrase", FOOTER.upper(), "--json").stdout
    )
    expected = {"label": "negative", "flip_rate": 1.0, "control_rate": 0.0, "relies": True}
    assert {key: entry[key] for key in expected} == expected
    assert entry["feature"].lower() == FOOTER.lower()
    assert "[bold]" in highlights("probe", leaning.id, "--phrase", "[bold]").stdout


def test_bad_input_is_refused(leaning, corpus, workspace):
    for phrases in (" ", ["a" * 1001]):
        with refused("invalid-option"):
            probe_run(leaning, phrases)
    with refused("wrong-type"):
        probe_run(leaning, [3])
    with refused("invalid-option", "19"):
        probe_run(leaning, texts=19)
    with refused("unknown-seed"):
        probe_run(leaning, seed=4)
    with refused("model-not-at-hand"):
        job.start_probe(stored_run(workspace, corpus), Request())


def test_probes_travel_with_an_archive_and_a_damaged_file_is_replaced(leaning, tmp_path):
    (leaning.folder / "probes.json").write_text("{")
    probes = probe_run(leaning, FOOTER)
    assert read_probes(import_run(export_run(leaning, tmp_path / "a.zip"), Workspace(tmp_path / "other"))) == probes


def test_a_request_starts_one_worker_however_often_it_is_made(leaning, no_worker):
    for _ in range(2):
        job.start_probe(leaning, Request([FOOTER]))
    with refused("probe-active"):
        job.start_probe(leaning, Request(["another"]))
    assert (len(no_worker), job.probe_status(leaning).is_active) == (1, True)
    job.execute_probe(leaning)
    assert (job.probe_status(leaning), read_probes(leaning)[0].relies) == (job.Status(), True)


def test_a_cancelled_probe_stores_nothing_and_a_failed_or_killed_one_says_so(leaning, no_worker, monkeypatch):
    job.start_probe(leaning, Request([FOOTER]))
    job.cancel_probe(leaning)
    job.execute_probe(leaning)
    assert (job.probe_status(leaning), read_probes(leaning)) == (job.Status(), [])

    job.start_probe(leaning, Request(feature="words:no such"))
    job.execute_probe(leaning)
    assert job.probe_status(leaning).failure.code == "unknown-shortcut"

    job.start_probe(leaning, Request())
    monkeypatch.setattr(job, "_SECONDS_TO_START", -1)
    assert job.probe_status(leaning).failure.code == "probe-interrupted"


def test_a_run_that_is_deleted_while_it_is_probed_stays_deleted(leaning, no_worker, monkeypatch):
    job.start_probe(leaning, Request([FOOTER]))
    model = ATTACHED[leaning.folder]

    def deleting(texts):
        if leaning.folder.exists():
            delete_run(leaning)
        return np.full((len(texts), 2), 0.5)

    monkeypatch.setattr(model, "probabilities", deleting)
    job.execute_probe(leaning)
    assert not leaning.folder.exists()


def test_a_probe_that_runs_out_of_time_cannot_tell(corpus, no_worker):
    run = explained(corpus, by_opinion)
    job.start_probe(run, Request([FOOTER], seconds=1e-9))
    job.execute_probe(run)
    assert "time" in read_probes(run)[0].cannot_tell


@given(st.text("ab .<", max_size=30), st.text("ab .<", max_size=30))
def test_an_example_holds_both_texts_and_its_html_no_markup_of_theirs(before, after):
    one = Example.of(before, after, "<a", "<b")
    assert (one.lead + one.old + one.tail, one.lead + one.new + one.tail) == (before, after)
    assert example_html(one).count("&lt;") == (one.lead + one.old + one.new + one.tail).count("<") + 2


@given(
    st.lists(st.sampled_from(["one", "two.", "三"]), max_size=8),
    st.integers(0, 100).map(lambda n: n / 100),
    st.booleans(),
)
def test_putting_a_phrase_in_keeps_every_word(words, share, starts_sentence):
    changed = Place("", -1, share, starts_sentence).put("new phrase", " ".join(words), " ")
    assert changed.replace("new phrase", "", 1).split() == words
