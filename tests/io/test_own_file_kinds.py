"""Pairs, sets of labels and corpora without labels, back in the user's own file. The texts are generated."""

import io
import json

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pyhighlights_core import LabelMapper, Splitter, open_corpus, own_file, write_splits
from pyhighlights_core.corpus.label_sets import NO_LABELS, set_name
from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.io.downloads import FORMATS, download
from pyhighlights_core.prepare.edits import Edits
from tests.helpers import codes
from tests.io.own_files import as_json, delimited, edited, grid, json_lines, loaded, parquet, workbook

PAIRS = """premise,hypothesis,label
"a  dog runs",an animal moves,yes
a cat sleeps,"nobody sleeps, at all",no
a man sings,a man is loud,yes
"""
NAMES = ["law", "fee", "tax", "old age"]
SETS = [[0], [1], [0, 1], [1, 2], [2], [3], [0, 3], [0, 1, 2]]


def text_of(own):
    assert not [note for note in own.notes if note.code in ("download-differs", "download-unreadable")]
    return {name: data.decode() for name, data in own.files.items()}


def test_an_edit_and_a_phrase_go_to_the_cell_that_they_are_in():
    corpus = edited(loaded({"a.csv": PAIRS}), {0: {"text": join_parts(["a  dog runs", "=it moves"])}})
    own = own_file(Edits(phrases=["nobody", "sings a man"]).apply(corpus))
    assert own.data.decode() == PAIRS.replace("an animal", "'=it").replace("nobody ", "")
    assert own.changes["column"].tolist() == ["hypothesis"] * 2


def test_new_highlights_count_from_the_start_of_their_own_cell_and_follow_its_text():
    own = own_file(edited(loaded({"a.csv": PAIRS}), {1: {"words": (1, 3)}}))
    table = pd.read_csv(io.StringIO(text_of(own)["a.csv"]))
    spans = [json.loads(table[f"{part} highlights"][1]) for part in ("premise", "hypothesis")]
    assert spans == [[{"start": 2, "end": 5}], [{"start": 0, "end": 6}]]
    again = own_file(edited(loaded(own.files), {1: {"text": join_parts(["a cat sleeps", "so nobody sleeps"])}}))
    assert again.changes[["column", "after"]].values.tolist() == [
        ["hypothesis", "so nobody sleeps"],
        ["hypothesis highlights", '[{"start": 3, "end": 9}]'],
    ]


@pytest.mark.parametrize("marks", [{}, {"highlights": "fee"}, {"body spans": "[[4, 7]]"}])
@settings(max_examples=8, phases=[Phase.generate])
@given(st.lists(st.sampled_from(["the fee", "", "-x fee is due"]), min_size=2, max_size=2), st.sets(st.integers(0, 4)))
def test_a_title_and_its_body_load_again_as_they_were_edited(marks, cells, words):
    rows = [{"title": f"note {at}", "body": f"the fee is {at}", "label": at % 2, **marks} for at in range(4)]
    corpus = loaded({"a.jsonl": json_lines(rows)}, text=["title", "body"])
    own = own_file(edited(corpus, {1: {"text": join_parts(cells), "words": tuple(words)}, 2: {"words": (0, 3)}}))
    written = list(map(json.loads, text_of(own)["a.jsonl"].splitlines()))
    assert [written[1]["title"], written[1]["body"]] == cells
    assert written[0].items() >= rows[0].items()


def table(cell, write=delimited, name="a.csv"):
    return {name: write([{"text": f"text {at}", "labels": cell(labels)} for at, labels in enumerate(SETS)])}


def flags(yes, no, write=delimited, name="a.csv", title="{}"):
    def row(labels):
        return {title.format(label): yes if at in labels else no for at, label in enumerate(NAMES)}

    return {name: write([{"text": f"text {at}", **row(labels)} for at, labels in enumerate(SETS)])}


def named(labels):
    return [NAMES[label] for label in labels]


def numbers(labels):
    return ",".join(map(str, labels))


def fasttext(labels):
    return " ".join(f"__label__{label}" for label in labels)


def asked(labels):
    return [(name, "accept" if at in labels else "reject") for at, name in enumerate(NAMES) if at in labels or not at]


LISTED = {"labels.txt": "\n".join(NAMES).encode()}
SPELLINGS = {
    "semicolons": table(lambda labels: "; ".join(named(labels))),
    "doccano": table(lambda labels: "#".join(named(labels))),
    "python lists": table(lambda labels: repr(named(labels))),
    "python sets": table(lambda labels: "{" + repr(named(labels))[1:-1] + "}"),
    "json": table(named, json_lines, "a.jsonl"),
    "parquet": table(named, parquet, "a.parquet"),
    "numbers": table(numbers) | LISTED,
    "multi-hot": table(lambda labels: [int(at in labels) for at in range(4)], json_lines, "a.jsonl") | LISTED,
    "prefixed": table(fasttext) | LISTED,
    "0 and 1": flags(1, 0),
    "ticks": flags("x", ""),
    "workbook": flags(True, False, lambda rows: workbook(Texts=grid(rows)), "a.xlsx"),
    "spaCy": {
        "a.jsonl": json_lines(
            {"text": f"text {at}", "cats": {name: float(label in labels) for label, name in enumerate(NAMES)}}
            for at, labels in enumerate(SETS)
        )
    },
    "fastText": {"a.txt": "".join(f"{fasttext(labels)} text {at}\n" for at, labels in enumerate(SETS))} | LISTED,
    "Prodigy choices": {
        "a.jsonl": json_lines(
            {"text": f"text {at}", "accept": named(labels), "answer": "accept"} for at, labels in enumerate(SETS)
        )
    },
    "Prodigy questions": {
        "a.jsonl": json_lines(
            {"text": f"text {at}", "label": label, "answer": answer, "_task_hash": 10 * at + turn}
            for at, labels in enumerate(SETS)
            for turn, (label, answer) in enumerate(asked(labels))
        )
    },
}


def relabelled(corpus, changes):
    positions = corpus.provenance.positions.tolist()
    return edited(corpus, {positions[row]: {"label": name} for row, name in changes.items()})


def labels_of(corpus):
    return sorted((row.text, corpus.class_name(row.label)) for row in corpus.splits["train"].itertuples())


@pytest.mark.parametrize("form", SPELLINGS)
def test_sets_of_labels_load_again_as_they_were_edited_and_renamed(form):
    corpus = loaded(SPELLINGS[form])
    changes = {0: set_name(["law", "old age"]), 2: "fee", 7: set_name(["tax", "old age"])}
    changes |= {} if form == "fastText" else {1: NO_LABELS}
    fixed = relabelled(corpus, changes)
    for each in (fixed, LabelMapper({"fee": "cost", "tax": "law"}).apply(fixed)):
        own = own_file(each)
        assert own.files.keys() == SPELLINGS[form].keys()
        assert set(codes(own.notes)) <= {"column-added"}
        assert labels_of(loaded(own.files)) == labels_of(each)


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ("semicolons", "text 2,law; fee", "text 2,fee; tax"),
        ("doccano", "text 2,law#fee", "text 2,fee#tax"),
        ("python lists", "2,\"['law', 'fee']", "2,\"['fee', 'tax']"),
        ("numbers", 'text 2,"0,1"', 'text 2,"1,2"'),
        ("0 and 1", "text 2,1,1,0,0", "text 2,0,1,1,0"),
        ("ticks", "text 2,x,x,,", "text 2,,x,x,"),
        ("fastText", "__label__0 __label__1 text 2", "__label__1 __label__2 text 2"),
    ],
)
def test_a_set_is_spelt_as_the_users_are_and_nothing_else_changes(form, old, new):
    before = {name: data if isinstance(data, str) else data.decode() for name, data in SPELLINGS[form].items()}
    after = text_of(own_file(relabelled(loaded(before), {2: "fee, tax"})))
    assert after == {name: text.replace(old, new) for name, text in before.items()} != before


def test_numbers_stay_in_order_and_a_renamed_one_is_renamed_in_the_file_of_names():
    corpus = loaded(SPELLINGS["numbers"])
    assert 'text 5,"1,3"' in text_of(own_file(relabelled(corpus, {5: "fee, old age"})))["a.csv"]
    own = own_file(LabelMapper({"law": "age", "old age": "pension"}).apply(corpus))
    assert own.files == SPELLINGS["numbers"] | {"labels.txt": b"age\nfee\ntax\npension"}


def test_one_numbered_class_a_text_comes_back_as_its_number():
    files = {"train_text.txt": "a fee\nthe law\na tax\n", "train_labels.txt": "1\n0\n1\n"}
    corpus = loaded(files := files | {"mapping.txt": "0\tlaw\n1\tfee\n"})
    assert text_of(own_file(edited(corpus, {2: {"label": "law"}}))) == files | {"train_labels.txt": "1\n0\n0\n"}


def test_a_label_that_prodigy_never_asked_about_gets_a_task_of_its_own():
    files = SPELLINGS["Prodigy questions"]
    written = text_of(own_file(relabelled(loaded(files), {0: "law, tax"})))["a.jsonl"]
    new = json.loads(written.removeprefix(files["a.jsonl"].decode()))
    assert new.pop("_task_hash") != 0 and new == {"text": "text 0", "label": "tax", "answer": "accept"}


def test_annotators_sets_stay_and_the_decided_one_goes_beside_them():
    def export(shift):
        sets = [named(labels) for labels in SETS[shift:] + SETS[:shift]]
        return json_lines({"id": at, "text": f"text {at}", "label": its, "Comments": []} for at, its in enumerate(sets))

    corpus = loaded(files := {"ann.jsonl": export(0), "bob.jsonl": export(0), "cy.jsonl": export(1)})
    written = text_of(own_file(relabelled(corpus, {0: "fee, tax"})))
    for name, data in files.items():
        first = json.loads(written[name].splitlines()[0])
        assert first == json.loads(data.splitlines()[0]) | {"corrected label": ["fee", "tax"]}


def annotation(who, choices, start=4, end=7, words="fee"):
    span = {"start": start, "end": end, "text": words, "labels": ["Reason"]}
    results = [("why", span), ("topic", {"choices": choices})]
    return {
        "completed_by": who,
        "result": [{"id": name, "from_name": name, "to_name": "text", "value": value} for name, value in results],
    }


def task(number, text, *annotations):
    return {"id": number, "data": {"text": text}, "annotations": list(annotations), "predictions": []}


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"separators": (",", ":")}])
def test_a_label_studio_export_changes_in_its_annotations(style):
    tasks = [task(at, f"the fee {at}", annotation(1, named(SETS[at]))) for at in range(4)]
    changes = {0: {"text": "so the fee 0", "label": "law, tax"}, 1: {"remove": "a copy"}}
    own = own_file(edited(loaded({"a.json": as_json(tasks, **style)}), changes))
    wanted = [task(0, "so the fee 0", annotation(1, ["law", "tax"], 7, 10)), *tasks[2:]]
    assert (own.data, own.notes) == (as_json(wanted, **style), [])


def test_a_label_studio_export_takes_new_spans_and_splits_and_keeps_each_annotators_vote():
    tasks = [task(at, f"the fee {at}", annotation(1, [NAMES[at % 2]])) for at in range(3)] + [task(3, "a new one")]
    changes = {0: {"words": (0, 2), "to_split": "test"}, 3: {"label": "law", "words": (1,)}}
    fixed = edited(loaded({"a.json": as_json(tasks)}), changes)
    assert json.loads(text_of(own_file(fixed))["a.json"])[3]["annotations"][0]["result"][1]["value"]["text"] == "new"
    tasks[0]["annotations"].append(annotation(2, ["law"], 0, 3, "the"))
    fixed = edited(loaded({"a.json": as_json(tasks)}), {0: {"text": "so the fee 0", "label": "fee"}})
    assert json.loads(text_of(own_file(fixed))["a.json"])[0] == tasks[0] | {
        "data": {"text": "so the fee 0", "corrected label": ["fee"]},
        "annotations": [annotation(1, ["law"], 7, 10), annotation(2, ["law"], 3, 6, "the")],
    }


def test_a_corpus_without_labels_loses_its_copies_and_gets_splits():
    corpus = loaded({"a.csv": "text\n" + "".join(f"some text {at % 19}\n" for at in range(20))})
    assert text_of(own_file(edited(corpus, {19: {"remove": "a copy"}})))["a.csv"].count("text 0") == 1
    cut = Splitter().apply(corpus)
    assert loaded(own_file(cut).files).sizes == cut.sizes
    assert all(download(cut, form).data for form in FORMATS)


def test_tidy_exports_have_a_column_for_each_part_and_a_list_of_labels(tmp_path):
    rows = [{"title": f"note {at}", "text": f"the fee {at}", "labels": named(its)} for at, its in enumerate(SETS)]
    corpus = loaded({"a.jsonl": json_lines(rows)}, text=["title", "text"])
    write_splits(corpus, tmp_path)
    third = json.loads((tmp_path / "train.jsonl").read_text().splitlines()[2])
    assert (third["title"], third["text"], third["label"]) == ("note 2", "the fee 2", ["fee", "law"])
    assert open_corpus(tmp_path).fingerprint == corpus.fingerprint
    assert download(corpus, "Parquet").caveat is None
    for each in (loaded({"a.csv": PAIRS}), loaded(SPELLINGS["numbers"])):
        assert [download(each, form).caveat for form in FORMATS] == [None] * len(FORMATS)
