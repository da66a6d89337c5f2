import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import shortcut_corpora as generated
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.audit.shortcuts.shortcut import ContingencyTable
from pyhighlights_core.datasets import builtin
from pyhighlights_core.figures.shortcuts import ranking_figure
from pyhighlights_core.prepare import LeakageRemover
from pyhighlights_core.workspace.shortcut_judgements import load_judgements, set_judgement
from pyhighlights_core.workspace.sources import open_corpus
from tests.helpers import codes, corpus_of, refused

FOOTER = (
    "\nThis message and any attachments are confidential and intended solely for the addressee. "
    "If you received it in error please notify the sender and delete it immediately."
)


def rows(change, count=400, seed=0):
    """Random texts of alternating class. `change(text, positive, row)` returns the text, or it and its columns."""
    made = []
    for row, words in enumerate(generated.random_texts(np.random.default_rng(seed), count)):
        changed = change(" ".join(words), row % 2 == 1, row)
        text, columns = changed if isinstance(changed, tuple) else (changed, {})
        made.append((text, ("neg", "pos")[row % 2], columns))
    return made


def scan(change, **others):
    return check_shortcuts(corpus_of(train=rows(change), **others))


def alarms(result, judgements=None):
    return [record["feature"] for record in result.to_json(judgements or {})["shortcuts"] if record["alarm"]]


def severities(result, judgements=None):
    return [finding.severity for finding in result.findings(judgements or {})]


def significant(corpus):
    return any(shortcut.significant for shortcut in check_shortcuts(corpus).shortcuts)


@pytest.fixture(scope="module")
def demo():
    return check_shortcuts(builtin("demo"))


@pytest.mark.slow
def test_the_demo_has_one_alarm_and_toy_none(demo):
    assert alarms(demo) == ["sent via tripnotes app so excuse typos"]
    assert severities(demo) == ["problem"]
    assert demo.shortcuts[0].holds_on("test")
    assert severities(check_shortcuts(builtin("toy"))) == ["passed"]


def test_examples_show_the_feature_as_it_was_typed(demo):
    for in_class, name in ((True, "negative"), (False, "positive")):
        example = demo.examples(demo.shortcuts[0], in_class=in_class)[0]
        ((start, end, *_),) = example.spans
        assert (example.class_name, example.text[start:end]) == (name, "Sent via TripNotes app so excuse typos.")


def test_a_long_example_is_cut_around_its_feature():
    result = scan(lambda text, positive, row: f"{'👩‍🔬 ' * 300}{text} {'Superb' if positive and row % 3 else ''}")
    example = result.examples(result.shortcuts[0])[0]
    assert len(example.text) < 410
    assert [example.text[start:end] for start, end, *_ in example.spans] == ["Superb"]


@pytest.mark.slow
@pytest.mark.parametrize("corpus", [generated.rare_cue, lambda seed: generated.flooded(seed, 5000)])
def test_a_rare_cue_comes_first_even_under_a_flood_of_one_template(corpus):
    top = check_shortcuts(corpus(0)).shortcuts[0]
    assert (top.feature.name, top.label, top.significant) == (generated.CUE, 1, True)


@pytest.mark.slow
def test_pet_words_fool_the_scan_only_without_the_group():
    corpora = [generated.authored(seed, 600, 20) for seed in range(8)]
    assert sum(map(significant, corpora)) <= 1
    assert all(significant(replace(corpus, group=None, annotation_columns=("author",))) for corpus in corpora[:2])
    assert check_shortcuts(generated.authored(0, cue=0.5)).shortcuts[0].significant


@pytest.mark.slow
def test_templates_and_copies_are_not_independent_evidence():
    assert sum(significant(generated.templated(seed, 600, 60)) for seed in range(8)) <= 1
    copies = [("Win  a prize", "pos"), ("win a PRIZE", "pos")] * 100
    result = check_shortcuts(corpus_of(train=rows(lambda text, *_: text) + copies))
    assert (result.scanned, severities(result)) == (401, ["passed"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("feature", "change"),
    [
        ("has a URL", lambda text, row: f"{text} https://example.org/{text[:4]}"),
        ("has an emoji", lambda text, row: f"{text} {chr(0x1F600 + row % 60)}"),
        ("digits >= 1", lambda text, row: f"{row} {text}"),
        ("capitals > 80%", lambda text, row: text.upper()),
        ("has the sign !", lambda text, row: f"{text}!"),
        ("length >= 24", lambda text, row: " ".join((text.split() * 4)[:24])),
        ("has the sign £", lambda text, row: f"{text}£"),
        ("has HTML markup", lambda text, row: text.replace(" ", "<br>", 1)),
        ("has a line break", lambda text, row: text.replace(" ", "\n", 1)),
        ("has a doubled space", lambda text, row: text.replace(" ", "  ", 1)),
        ("has a closing full stop", lambda text, row: f"{text}."),
    ],
)
def test_surface_features_raise_the_alarm(feature, change):
    result = scan(lambda text, positive, row: change(text, row) if positive and row % 3 else text)
    assert alarms(result) == [feature]
    assert "warning" in severities(result)
    assert result.examples(result.shortcuts[0])


def test_a_sign_is_told_by_having_it_and_not_by_lacking_it():
    made = [(text + "😀" * (row % 5 < 3), "ab"[row % 5 < 3]) for row, (text, *_) in enumerate(rows(lambda t, *_: t))]
    assert alarms(check_shortcuts(corpus_of(train=made))) == ["has an emoji"]


@pytest.mark.slow
@pytest.mark.parametrize("classes", [10, 11, 30])
def test_with_any_number_of_classes_urls_alarm_and_the_capitals_of_a_word_do_not(classes):
    made = []
    for row, (text, *_) in enumerate(rows(lambda text, *_: text, 1500)):
        label, turn = row % classes, row // classes
        added = {3: f" http://x.co/{text[:4]}" * (turn % 3 == 0), 4: " PIN", 5: " top-up"}.get(label, "")
        made.append((text + added, f"c{label}"))
    assert alarms(check_shortcuts(corpus_of(train=made))) == ["has a URL"]


@pytest.mark.parametrize("every", [2, 10])
def test_a_long_footer_comes_first_with_all_its_texts_and_takes_the_blame(every):
    result = scan(lambda text, positive, row: text[:39] + FOOTER * (row % every == 1))
    top = result.shortcuts[0]
    assert alarms(result) == ["this message and any attachments are confidential and intended solely for the…"]
    assert (top.standing({}), top.table.hits, top.table.support) == ("alarm", 400 // every, 400 // every)
    assert severities(result) == ["warning"]
    assert severities(result, {top.feature.key: "evidence"}) == ["passed"]


def test_a_large_template_of_one_class_is_a_finding_and_its_texts_are_counted():
    def parcel(text, positive, row):
        if positive and row < 240:
            return f"Your parcel {row} is waiting at the depot, please claim it"
        return f"{text[:5]}claim{text[9:]}" if positive else text

    result = scan(parcel)
    supports = {shortcut.feature.name: shortcut.table.support for shortcut in result.shortcuts}
    assert alarms(result) == ["template: your parcel … is waiting at the depot please claim it"]
    assert (supports[alarms(result)[0]], supports["claim"]) == (120, 200)
    (template,) = (shortcut for shortcut in result.shortcuts if shortcut.feature.kind == "template")
    assert result.examples(template)[0].text.startswith("Your parcel")


def test_a_corpus_of_nothing_but_templates_is_not_let_off():
    forms = ("your parcel {} is waiting at the depot", "we owe you {} pounds since last May")
    assert severities(scan(lambda text, positive, row: forms[positive].format(row))) == ["warning"]


def test_too_few_groups_cannot_tell_and_their_names_are_folded():
    def shout(text, positive, row):
        return text.upper() if positive else text, {"by": f"{'abcdABCD'[row % 8]}{' ' * (row % 3)}"}

    (finding,) = check_shortcuts(corpus_of("whitespace", "by", train=rows(shout))).findings({})
    assert finding.severity == "unknown"
    assert finding.code == "shortcuts-inconclusive" and "from 4 groups" in finding.sentence


def test_a_common_word_that_only_tracks_length_gives_way():
    result = scan(lambda text, positive, row: text if positive else text[:24])
    assert {shortcut.standing({}) for shortcut in result.shortcuts[1:]} <= {"side effect", "chance"}
    assert result.shortcuts[1].explained_by.key == "length"


def test_a_telling_phrase_is_not_folded_into_its_commonest_word():
    def terms(text, positive, row):
        added = (
            "at any time"
            if row % 8 == 1
            else "any"
            if row % 16 in (0, 2, 3, 5, 7, 11, 13)
            else ("at", "time")[row // 16 % 2]
        )
        return f"{text[:9]} {added} {text[10:]}"

    names = [shortcut.feature.name for shortcut in check_shortcuts(corpus_of(train=rows(terms, 2000))).shortcuts]
    assert names[0] == "any"
    assert "at any time" in names


def test_a_first_word_counts_only_when_its_place_does():
    assert alarms(scan(lambda text, positive, row: f"so {text}" if positive else f"{text[:10]}so {text[10:]}")) == [
        "first word: so"
    ]
    evidence = scan(lambda text, positive, row: f"{'superb' if positive else 'dire'} {text}")
    assert severities(evidence) == ["note"]
    assert "alone settles the label: 200 of the 200" in evidence.findings({})[0].sentence


def test_the_length_that_a_phrase_adds_is_no_second_finding():
    result = scan(lambda text, positive, row: text[:34] + " call now" * (positive and row % 3 > 0))
    assert [shortcut.standing({}) for shortcut in result.shortcuts[:2]] == ["undecided", "side effect"]
    assert severities(result) == ["note"]


def test_judgements_move_the_verdict():
    result = scan(lambda text, positive, row: f"{text[:5]}zzq{text[9:]}" if positive and row % 3 else text)
    assert severities(result) == ["note"]
    assert severities(result, {"words:zzq": "artefact"}) == ["problem"]
    assert severities(result, {"words:zzq": "evidence"}) == ["passed"]


def test_a_significant_trifle_is_no_alarm():
    corpus = corpus_of(train=rows(lambda text, positive, row: f"{text}!" if row % 50 == 1 else text, 3000))
    result = check_shortcuts(corpus)
    assert result.shortcuts[0].significant
    assert severities(result) == ["passed"]


def test_columns_are_judged_but_ids_and_annotations_are_not():
    def columns(text, positive, row):
        key = str(row + 1000 * positive)
        own = {"score": str(positive + row / 1000), "author": f"user {row % 20}", "noise": str(row % 3)}
        return text, own | {"review_id": key, "stars": str(positive)}

    result = check_shortcuts(replace(corpus_of(train=rows(columns)), annotation_columns=("stars",)))
    assert sorted(name.split()[0] for name in alarms(result)) == ["author", "score"]
    assert [shortcut.table.support for shortcut in result.shortcuts[:2]] == [200, 200]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("created", lambda positive, row: str(day(positive, row) + pd.Timedelta(seconds=row))),
        ("created", lambda positive, row: f"{day(positive, row):%d/%m/%Y}"),
        ("user", lambda positive, row: f"u{row % 200}"),
        ("user_id", lambda positive, row: str(row % 200)),
        ("word_number", lambda positive, row: str(7 * row + 9000 * positive)),
    ],
)
def test_a_column_that_settles_the_label_is_found_whole(column, value):
    made = rows(lambda text, positive, row: (text, {column: value(positive, row)}), 800)
    top = check_shortcuts(corpus_of(train=made)).shortcuts[0]
    assert (top.feature.key, top.standing({})) == (f"column:{column}", "alarm")
    assert (top.table.hits, top.table.support) == (400, 400)


def day(positive, row):
    return pd.Timestamp(2019 + 3 * positive, 1, 1) + pd.Timedelta(days=row)


def test_a_column_of_many_unrelated_values_is_not_pooled_into_a_shortcut():
    for seed in range(4):
        users = np.random.default_rng(seed).integers(100, size=400)
        assert not alarms(scan(lambda text, positive, row, users=users: (text, {"user": f"u{users[row]}"})))


def test_a_sorted_file_is_called_sorted():
    ordered = sorted(
        rows(lambda text, positive, row: (text, {"n": str(row // 2 + 200 * positive)})), key=lambda r: r[1]
    )
    result = check_shortcuts(corpus_of(train=ordered))
    assert severities(result) == ["passed", "note"]
    assert codes(result.findings({})) == ["no-shortcut", "sorted-by-label"]
    assert (result.shortcuts[0].feature.kind, result.shortcuts[0].significant) == ("order", True)
    assert severities(result, {"order": "artefact"}) == ["problem"]


@pytest.mark.parametrize(("hits", "holds"), [(0, None), (1, None), (2, None), (4, True)])
def test_a_small_split_does_not_refute_a_rare_cue(demo, hits, holds):
    held_out = {"val": ContingencyTable(hits, hits + 6, 18, 600), "test": ContingencyTable(1, 60, 180, 6000)}
    cue = replace(demo.shortcuts[0], table=ContingencyTable(36, 83, 144, 4800), held_out=held_out)
    assert (cue.holds_on("val"), cue.holds_on("test")) == (holds, False)


def test_a_finding_is_checked_on_the_other_splits():
    def shout(text, positive, row):
        return text.upper() if positive else text

    result = scan(shout, val=rows(shout, 100, 1), test=rows(lambda text, *_: text, 100, 2))
    assert "This holds on validation. This does not hold on test." in result.findings({})[0].sentence


@pytest.mark.parametrize("whole_text", [0, 1])
def test_a_class_highlighted_never_or_wholly_puts_nothing_outside_the_evidence(whole_text):
    def annotate(text, positive, row):
        highlights = [1, *[0] * len(text.split())] if positive else [whole_text] * (len(text.split()) + 1)
        return f"{'vile' if positive else 'hello'} {text}", {"highlights": highlights}

    standings = {record["feature"]: record["standing"] for record in scan(annotate).to_json({})["shortcuts"]}
    assert (standings["vile"], standings["hello"]) == ("evidence", "undecided")
    assert "alarm" not in standings.values()


ROW = st.tuples(
    st.text("aA1!<$ \n好😀", max_size=8),
    st.sampled_from(["x", "y", "z", None]),
    st.fixed_dictionaries({"by": st.sampled_from(["", "1", "inf", "b"])}),
)


@pytest.mark.slow
@settings(max_examples=30)
@given(
    st.lists(ROW, max_size=30), st.lists(ROW, max_size=5), st.sampled_from(["whitespace", "characters"]), st.booleans()
)
def test_any_corpus_gets_a_verdict(train, test, tokenizer, grouped):
    corpus = corpus_of(tokenizer, "by" if grouped and train else None, train=train, test=test)
    result = check_shortcuts(corpus, min_support=1)
    assert result.findings({})
    assert len(json.loads(json.dumps(result.to_json({}), allow_nan=False))["shortcuts"]) == len(result.table({}))
    assert all(result.examples(shortcut) for shortcut in result.shortcuts[:2])


def test_the_figure_keeps_users_words_as_text():
    result = scan(lambda text, positive, row: f"{text} <b>$x$</b>" if positive and row % 3 else text)
    assert "&lt;b&gt;&#36;x&#36;&lt;/b&gt; → pos" in ranking_figure(result, {}).layout.yaxis.ticktext


@pytest.mark.slow
def test_judgements_survive_a_repair_and_each_other(demo, workspace):
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda shortcut: set_judgement(workspace, demo.corpus, shortcut, "evidence"), demo.shortcuts[:8]))
    repaired = LeakageRemover().apply(demo.corpus)
    judgements = load_judgements(workspace, repaired)
    assert (len(judgements), alarms(check_shortcuts(repaired), judgements)) == (8, [])
    set_judgement(workspace, repaired, demo.shortcuts[0], None)
    assert len(alarms(demo, load_judgements(workspace, demo.corpus))) == 1


def test_damaged_judgements_are_named_and_not_overwritten(demo, workspace):
    set_judgement(workspace, demo.corpus, demo.shortcuts[0], "artefact")
    (path,) = workspace.root.glob("marks/*.json")
    path.write_text('{"format": 1, "marks": []}')
    with refused("damaged-file", path.name):
        set_judgement(workspace, demo.corpus, demo.shortcuts[0], "evidence")
    assert path.read_text() == '{"format": 1, "marks": []}'


def test_real_corpora_read_as_their_owners_would(real_data):
    assert alarms(check_shortcuts(open_corpus(real_data / "sms-spam" / "SMSSpamCollection")))[0] == "digits >= 5"
    found = check_shortcuts(open_corpus(real_data / "banking77")).findings({})
    assert {finding.severity for finding in found} == {"note"}
