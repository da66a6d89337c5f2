"""Annotation and survey tools' exports, highlights by character, and prose that is left unread."""

import io
import json

import pandas as pd
import pytest

from pyhighlights_core import own_file
from pyhighlights_core.io.write_back.difference import Columns
from tests.helpers import codes, refused
from tests.io.own_files import delimited, edited, grid, json_lines, loaded, parquet, unzipped, workbook, zipped

TEXTS = ["The kettle boils fast", "The toaster burns one side", "Our tent stayed dry", "A zip broke at once"]
CLASSES = ["good", "bad", "good", "bad"]
SAVED = {
    "a.jsonl": json_lines,
    "a.csv": lambda rows: pd.DataFrame(rows).to_csv(index=False).encode(),
    "a.parquet": parquet,
}


def table(**columns):
    columns = {"text": TEXTS, **columns}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def labels(corpus):
    return Columns(corpus)["label"].tolist()


def marked(corpus):
    rows = Columns(corpus)
    return [
        None if mask is None else " ".join(word for word, flag in zip(words, mask, strict=True) if flag)
        for words, mask in zip(rows["tokens"], rows["highlights"], strict=True)
    ]


def fixed(corpus, edits):
    """The one file that comes back. Loaded again, it gave the edited corpus, or there would be a warning."""
    own = own_file(edited(corpus, edits))
    assert [note for note in own.notes if note.severity == "warning"] == []
    return own.data


def items(data):
    return [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize(
    ("title", "cells", "is_named"),
    [
        ("sentence2", ["Food is made", "Nobody bakes", "People float", "It rains"], True),
        ("Review title", ["Great Buy", "Never Again", "Five Stars", "Poor Zip"], True),
        ("extra", ["Recommended buy kettle", "Avoid item toaster", "Recommended buy tent", "Avoid item zip"], True),
        ("补充", ["水开得很快", "只烤一面", "帐篷没有漏水", "拉链坏了"], True),
        ("shop", ["Bank of New York", "Tom Lee Hardware", "The Tent Company", "Zips and More"], False),
        ("when", ["3 March 2024 10:15", "4 March 2024 11:00", "5 May 2024 09:30", "6 May 2024 08:00"], False),
        ("key words", ["kettle boils fast", "burns one side", "tent stayed dry", "broke at once"], False),
        ("notes", ["ask Ann about this one", "", "", ""], False),
        ("batch", ["sent to the shop"] * 4, False),
    ],
)
def test_a_column_of_prose_that_is_not_read_is_named(title, cells, is_named):
    corpus = loaded({"a.csv": delimited(table(label=CLASSES, **{title: cells}))})
    found = [note for note in corpus.receipt.notes if note.code == "prose-not-read"]
    assert [(title in note, note.severity) for note in found] == [(True, "warning")] * is_named


@pytest.mark.parametrize("name", SAVED)
def test_prodigy_with_one_label_is_yes_and_no(name):
    rows = table(label=["FAULT"] * 4, answer=["reject", "accept", "ignore", "accept"])
    corpus = loaded({name: SAVED[name](rows)})
    assert labels(corpus) == ["no", "yes", None, "yes"]
    assert "ignored-tasks" in codes(corpus.receipt.notes)
    assert "answer" not in corpus.splits["train"]
    again = loaded({name: fixed(corpus, {0: {"label": "yes"}, 2: {"label": "no"}})})
    assert labels(again) == ["yes", "yes", "no", "yes"]


def test_a_rejected_label_is_not_the_texts_and_a_fix_answers_its_tasks_anew():
    asked = [(0, "bad", "reject"), (0, "good", "accept"), (1, "good", "reject"), (2, "good", "accept")]
    rows = [{"text": TEXTS[at], "label": label, "answer": said} for at, label, said in [*asked, (3, "bad", "accept")]]
    corpus = loaded({"a.jsonl": json_lines(rows)})
    assert labels(corpus) == ["good", None, "good", "bad"]
    assert [note.text[0] for note in corpus.receipt.notes if note.code == "rejected-labels"] == ["2"]
    back = items(fixed(corpus, {0: {"label": "bad"}, 2: {"label": "bad"}, 4: {"label": "good"}}))
    assert [(row["label"], row["answer"]) for row in back] == [
        ("bad", "accept"),
        ("good", "reject"),
        ("bad", "accept"),
        ("good", "accept"),
        ("good", "accept"),
    ]


def test_two_accepted_labels_are_a_set_or_one_is_chosen():
    asked = [(0, "A", "accept"), (0, "B", "accept"), (1, "A", "accept"), (1, "B", "reject"), (2, "A", "reject")]
    files = {"a.jsonl": json_lines([{"text": TEXTS[at], "label": label, "answer": said} for at, label, said in asked])}
    assert labels(loaded(files)) == ["A, B", "A", None]
    with refused("unknown-class", "C"):
        loaded(files, one_label="C")
    corpus = loaded(files, one_label="b")
    assert labels(corpus) == ["yes", "no", None]
    back = items(fixed(corpus, {0: {"label": "no"}, 2: {"label": "yes"}}))
    assert [row["answer"] for row in back] == ["accept", "reject", "accept", "accept", "reject"]


def test_prodigy_annotators_vote():
    votes = {"ann": "accept", "bo": "reject", "cy": "accept"}
    rows = [
        {"text": text, "label": "FAULT", "answer": said if at else "reject", "_annotator_id": who}
        for who, said in votes.items()
        for at, text in enumerate(TEXTS)
    ]
    assert labels(loaded({"a.jsonl": json_lines(rows)})) == ["no", "yes", "yes", "yes"]


@pytest.mark.parametrize("name", SAVED)
def test_prodigy_choices_count_where_the_task_was_accepted(name):
    options = [[{"id": label, "text": label.title()} for label in ("good", "bad")]] * 4
    answers = ["accept", "accept", "reject", "ignore"]
    rows = table(options=options, accept=[["good"], ["bad"], ["bad"], []], answer=answers)
    corpus = loaded({name: SAVED[name](rows)})
    assert labels(corpus) == ["good", "bad", None, None]
    assert labels(loaded({name: fixed(corpus, {2: {"label": "good"}})})) == ["good", "bad", "good", None]


def test_prodigy_spans_keep_their_tokens_in_step():
    def tokens(text):
        words = text.split()
        return [
            {"text": w, "start": text.index(w), "end": text.index(w) + len(w), "id": i} for i, w in enumerate(words)
        ]

    span = {"start": 12, "end": 17, "token_start": 2, "token_end": 2, "label": "FAULT"}
    spans, answers = [None, [span], [span], []], ["accept", "accept", "reject", "ignore"]
    corpus = loaded({"a.jsonl": json_lines(table(tokens=map(tokens, TEXTS), spans=spans, answer=answers))})
    assert (marked(corpus), labels(corpus)) == (["", "burns", None, None], ["no", "yes", None, None])
    assert "labels-from-highlights" in codes(corpus.receipt.notes)
    row = items(fixed(corpus, {1: {"text": "It burns one side"}}))[1]
    assert row["tokens"] == tokens("It burns one side")
    assert row["spans"] == [span | {"start": 3, "end": 8, "token_start": 1, "token_end": 1}]


def test_prodigys_tasks_about_one_span_each_are_one_text():
    asked = [(0, 4, 10, "accept"), (0, 11, 16, "reject"), (0, 17, 21, "accept"), (1, 4, 11, "accept")]
    tasks = [{"text": TEXTS[at], "spans": [{"start": a, "end": b}], "answer": said} for at, a, b, said in asked]
    assert marked(loaded({"a.jsonl": json_lines(tasks)})) == ["kettle fast", "toaster"]


def test_doccanos_early_layout_gives_each_users_vote_and_spans():
    votes = [[1, 1, 2], [2, 2], [], [2]]
    marks = [[{"label": label, "user": user} for user, label in enumerate(row)] for row in votes]
    corpus = loaded({"a.jsonl": json_lines(table(id=range(4), annotations=marks))})
    assert labels(corpus) == ["1", "2", None, "2"]
    assert "format-changed" in codes(own_file(edited(corpus, {5: {"label": "1"}})).notes)
    flat = [
        {"annotation_approver": "", "id": at, "text": TEXTS[at], **mark} for at, row in enumerate(marks) for mark in row
    ]
    assert labels(loaded({"a.csv": delimited(flat)})) == ["1", "2", "2"]
    span = {"label": 7, "start_offset": 4, "end_offset": 10, "user": 1}
    assert marked(loaded({"a.jsonl": json_lines(table(annotations=[[span], [], [], []]))})) == ["kettle", *[None] * 3]


def test_an_answer_column_of_ones_own_is_no_prodigy_export():
    assert labels(loaded({"a.csv": delimited(table(answer=["accept", "reject"] * 2))})) == ["accept", "reject"] * 2


@pytest.mark.parametrize("name", SAVED)
def test_highlights_as_every_character(name):
    offsets = [[], [*range(12, 17), *range(22, 26)], [0, 1, 2], [0]]
    corpus = loaded({name: SAVED[name](table(spans=offsets, label=CLASSES))})
    assert marked(corpus) == ["", "burns side", "Our", "A"]
    again = fixed(corpus, {1: {"text": "It burns one side"}, 0: {"words": (3,)}})
    assert marked(loaded({name: again})) == ["fast", "burns side", "Our", "A"]
    unlabelled = loaded({name: SAVED[name](table(spans=offsets))})
    assert (marked(unlabelled), labels(unlabelled)) == (marked(corpus), ["no", "yes", "yes", "yes"])


@pytest.mark.parametrize(
    ("cell", "code"),
    [([1, 2, 3], "word-position-spans"), ([4, 10, 11, 16], "invalid-highlights"), ([25, 26, 27], "invalid-highlights")],
)
def test_other_lists_of_numbers_are_not_taken_for_characters(cell, code):
    with refused(code, "row 3"):
        loaded({"a.csv": delimited(table(spans=[[], cell, [], []], label=CLASSES))})


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("a.csv", "start", "end"),
        ("a.xlsx", "Span start", "Span end"),
        ("a.parquet", "beginChar", "endChar"),
        ("a.jsonl", "start_offset", "end_offset"),
    ],
)
def test_highlights_as_a_start_and_an_end_column(name, start, end):
    rows = table(label=CLASSES, **{start: [4, 12, None, -1], end: [10, 21, None, -1]})
    corpus = loaded({name: SAVED.get(name, lambda rows: workbook(Texts=grid(rows)))(rows)})
    assert marked(corpus) == ["kettle", "burns one", None, ""]
    assert end not in corpus.splits["train"]
    edits = {0: {"words": ()}, 1: {"text": "It burns one side"}, 2: {"words": (0, 3)}}
    assert marked(loaded({name: fixed(corpus, edits)})) == ["", "burns one", "Our dry", ""]


def test_a_row_for_each_span_is_one_text_and_a_copy_stays_a_copy():
    spans = [(1, 12, 17), (0, 4, 10), (1, 22, 26), (0, 4, 10)]
    rows = [{"text": TEXTS[at], "label": CLASSES[at], "start": start, "end": end} for at, start, end in spans]
    corpus = loaded({"a.jsonl": json_lines(rows)})
    assert marked(corpus) == ["burns side", "kettle", "kettle"]
    back = items(fixed(corpus, {0: {"text": "It burns one side"}}))
    assert [row["text"][row["start"] : row["end"]] for row in back] == ["burns", "kettle", "side", "kettle"]


@pytest.mark.parametrize("ends", [[2, 3, 3, 4], [90, 150, 200, 260], [2.5, 3.5, 4.5, 5.5]])
def test_word_numbers_and_times_are_no_highlights(ends):
    rows = table(label=CLASSES, start=[1, 2, 1, 2], end=ends)
    assert marked(loaded({"a.csv": delimited(rows)})) == [None] * 4


def test_doccano_joins_labels_with_a_hash():
    files = {"a.csv": delimited(table(label=["fee#law", "law", "C#", "fee"], Comments=["[]"] * 4))}
    assert labels(loaded(files)) == ["fee, law", "law", "C#", "fee"]
    corpus = loaded(files, one_label="law")
    assert labels(corpus) == ["yes", "yes", "no", "no"]
    back = pd.read_csv(io.BytesIO(fixed(corpus, {0: {"label": "no"}, 2: {"label": "yes"}, 3: {"label": "yes"}})))
    assert back["label"].tolist() == ["fee", "law", "C##law", "fee#law"]
    for classes in (["C#", "C", "F#", "C"], ["FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE", "WINE#TASTE"]):
        assert labels(loaded({"a.csv": delimited(table(label=classes))})) == classes


def test_doccano_spans():
    spans = [[], [[12, 17, "FAULT"]], [], [[6, 11, "FAULT"]]]
    corpus = loaded({"a.jsonl": json_lines(table(label=spans, Comments=[[], ["sure?"], [], []]))})
    assert (marked(corpus), labels(corpus)) == (["", "burns", "", "broke"], ["no", "yes", "no", "yes"])
    assert items(fixed(corpus, {1: {"text": "It burns"}}))[1]["label"] == [[3, 8, "FAULT"]]
    corpus = loaded({"a.jsonl": json_lines(table(entities=spans, cats=[[label] for label in CLASSES]))})
    assert (marked(corpus), labels(corpus)) == (["", "burns", "", "broke"], CLASSES)


def test_doccano_with_a_file_for_each_annotator():
    votes = {"admin": [None] * 4, "ann": CLASSES, "bo": ["bad"] * 4, "cy": CLASSES}
    files = {
        f"{who}.jsonl": json_lines(table(id=range(4), label=[[one] if one else [] for one in said], Comments=[[]] * 4))
        for who, said in votes.items()
    }
    for source in files, {"a.zip": zipped(files)}:
        corpus = loaded(source)
        assert labels(corpus) == CLASSES
        assert corpus.splits["train"]["annotator_labels"].map(len).tolist() == [3] * 4
        assert not {"split-unknown", "tables-joined", "unlabelled-rows"} & set(codes(corpus.receipt.notes))
    back = unzipped(fixed(corpus, {0: {"label": "bad"}, 1: {"text": "It burns"}}))
    assert [items(back[name])[1]["text"] for name in files] == ["It burns"] * 4
    assert labels(loaded(back, label="corrected label")) == ["bad", "bad", "good", "bad"]


QUALTRICS = [
    ["StartDate", "Finished", "ResponseId", "Q1", "Q2"],
    ["Start Date", "Finished", "Response ID", "What did you think of it?", "Was it good or bad?"],
    [json.dumps({"ImportId": name}) for name in ("startDate", "finished", "_recordId", "QID1_TEXT", "QID2")],
]
SURVEYMONKEY = [
    ["Respondent ID", "Collector ID", "Start Date", "What did you think of it?", "Was it good or bad?"],
    ["", "", "", "Open-Ended Response", "Response"],
]


@pytest.mark.parametrize("header", [QUALTRICS, QUALTRICS[:2], SURVEYMONKEY, [["Our survey", *[""] * 4], *QUALTRICS]])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_surveys_extra_header_rows_are_no_texts(header, name):
    rows = header + [[f"2024-03-0{at + 1}", str(at % 2), f"R_{at}x", TEXTS[at], CLASSES[at]] for at in range(4)]
    as_csv = pd.DataFrame(rows).to_csv(index=False, header=False).encode()
    corpus = loaded({name: as_csv if name == "a.csv" else workbook(Sheet0=rows)})
    assert (Columns(corpus)["text"].tolist(), labels(corpus)) == (TEXTS, CLASSES)
    assert "survey-header" in codes(corpus.receipt.notes)
    data = fixed(corpus, {0: {"label": "bad"}, 3: {"to_split": "test"}})
    assert loaded({name: data}).sizes == {"train": 3, "test": 1}
