import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.corpus.text import offsets, tokenize
from pyhighlights_core.io.columns.highlights import align
from tests.helpers import refused
from tests.io.views import highlights, notes, rows


def jsonl(cell, text="the refund was denied", column="highlights"):
    return f'{json.dumps({"text": text, "label": "neg", column: cell})}\n{{"text": "fine", "label": "pos"}}'


@pytest.mark.parametrize(
    "cell",
    [
        *([0, 1, 0, 1], [False, True, False, True], "[0, 1, 0, 1]", "[0. 1. 0. 1.]", "0 1 0 1", "0,1,0,1", "0101"),
        *([[4, 10], [15, 21]], "[(4, 10), (15, 21)]", "4-10; 15-21", [[4, 10, "why"], [15, 21, "why"]]),
        [{"start": 4, "end": 10}, {"start": 15, "end": 21}],
        *(["refund", "denied"], "refund; DENIED"),
    ],
)
def test_every_form_highlights_the_same_words(load, cell):
    assert highlights(load(jsonl(cell), "a.jsonl")) == [[0, 1, 0, 1], None]


def test_a_few_highlighted_rows_among_thousands(load):
    corpus = load("text,label,highlights\n" + "a b,x,\n" * 4001 + "a b,y,0 1\n" + "a b,y,\n" * 4000)
    assert [row for row in highlights(corpus) if row] == [[0, 1]]


def test_an_empty_list_highlights_nothing(load):
    assert highlights(load(jsonl([]), "a.jsonl")) == [[0, 0, 0, 0], None]


def test_a_span_that_cuts_a_word_highlights_it_and_is_counted(load):
    corpus = load(jsonl([[6, 14]]), "a.jsonl")
    assert highlights(corpus)[0] == [0, 1, 1, 0]
    assert "1 row" in notes(corpus, "partial-words")


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("👩\u200d🔬 says refund denied", [[9, 15]], [0, 0, 1, 0]),
        ("Dear team,\r\n\r\nrefund  denied", [[14, 28]], [0, 0, 1, 1]),
        ("Dear team,\r\n\r\nrefund  denied", "refund denied", [0, 0, 1, 1]),
        ("a badge is bad", "bad", [0, 0, 0, 1]),
        ("Bad service and a badge", "bad", [1, 0, 0, 0, 0]),
        ("rated 1 of 10", "10", [0, 0, 0, 1]),
        ("Good, really!", [1, 0, 0, 0], [1, 0, 0, 0]),
    ],
)
def test_alignment(load, text, cell, expected):
    assert highlights(load(jsonl(cell, text), "a.jsonl"))[0] == expected


@pytest.mark.parametrize(
    ("cell", "code", "facts"),
    [
        ([0, 1, 0], "invalid-highlights", ["4 words", '"highlights" has 3 ']),
        ([0, 2, 0, 1], "invalid-highlights", ["[0, 2, 0, 1]", "0s and 1s"]),
        ([1, 3], "word-position-spans", ["[1, 3]"]),
        ([[4, 99]], "invalid-highlights", ["4–99"]),
        ("approved", "invalid-highlights", ['"approved"', '"the refund was denied"']),
    ],
)
def test_what_does_not_fit_is_reported_by_row(load, cell, code, facts):
    with refused(code, "a.jsonl, line 1: ", *facts, "line 3."):
        load(jsonl(cell) + "\n" + jsonl(cell), "a.jsonl")


def test_a_rationale_in_free_words_is_no_highlight(load):
    corpus = load(jsonl("sounds unhappy", column="rationale"), "a.jsonl")
    assert (highlights(corpus), corpus.other_columns) == ([None, None], ["rationale"])


def test_the_files_own_tokens_are_honoured(load):
    content = 'text,tokens,label,highlights\nisn\'t,"[""is"", ""n\'t""]",a,"[0, 1]"\nno way,,b,'
    assert load(content).splits["train"]["tokens"].tolist() == [["is", "n't"], ["no", "way"]]
    with refused("token-mismatch", "row 2", '"is"'):
        load(content.replace("isn't", "wasn't"))


def test_one_row_per_annotator(load):
    corpus = load(
        "text,label,annotator,highlights\nso bad,neg,A,bad\nfine,pos,A,\nso bad,NEG,B,so bad\nso bad,pos,C,bad\n"
        "fine,neg,B,"
    )
    assert rows(corpus) == [("so bad", "neg"), ("fine", None)]
    assert highlights(corpus) == [[0, 1], None]
    assert corpus.splits["train"]["annotator_labels"].tolist() == [["neg", "neg", "pos"], ["pos", "neg"]]


def annotation(who, label, *spans, cancelled=False):
    result = [{"from_name": "words", "type": "labels", "value": {"start": a, "end": b}} for a, b in spans]
    result.append({"from_name": "verdict", "type": "choices", "value": {"choices": [label]}})
    return {"completed_by": who, "was_cancelled": cancelled, "result": result}


def test_a_label_studio_export(load):
    tasks = [
        {"id": 4, "data": {"text": "so bad", "ward": "a"}, "annotations": [annotation(1, "neg", (3, 6))]},
        {"id": 5, "data": {"text": "fine"}, "annotations": [annotation(1, "pos"), annotation(2, "x", cancelled=True)]},
        {"id": 6, "data": {"text": "odd"}, "annotations": [], "predictions": [annotation(1, "pos", (0, 3))]},
    ]
    corpus = load(json.dumps(tasks), "project.json")
    assert rows(corpus) == [("so bad", "neg"), ("fine", "pos"), ("odd", None)]
    assert highlights(corpus) == [[0, 1], [0], None]
    tasks[0]["annotations"].append(annotation(2, "neg", (0, 6)))
    frame = load(json.dumps(tasks), "project.json").splits["train"]
    assert frame["annotator_highlights"].tolist() == [[[0, 1], [1, 1]], [[0]], None]


def test_a_span_over_a_space_is_counted(load):
    assert "1 row" in notes(load(jsonl([[10, 11]]), "a.jsonl"), "blank-spans")


def test_label_studio_spans_belong_to_their_own_field(load):
    tasks = []
    for label in "ab":
        done = annotation(1, label, (0, 2), (4, 7))
        done["result"][0]["to_name"], done["result"][1]["to_name"] = "title", "text"
        tasks.append({"data": {"text": "not bad", "title": "so so so"}, "annotations": [done]})
    assert highlights(load(json.dumps(tasks), "a.json")) == [[0, 1]] * 2
    assert highlights(load(json.dumps(tasks), "a.json", text="title")) == [[1, 0, 0]] * 2


@given(
    st.text("ab é,\n\t👩\u200d", min_size=1), st.sampled_from(["whitespace", "punctuation", "characters"]), st.data()
)
def test_a_token_is_highlighted_exactly_when_a_span_touches_it(text, tokenizer, data):
    tokens = tokenize(text, tokenizer)
    places = offsets(tokens, text)
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    assert align([[start, end]], "spans", text, tokens).mask == [int(a < end and start < b) for a, b in places]
    chosen = data.draw(st.lists(st.integers(0, 1), min_size=len(tokens), max_size=len(tokens)))
    aligned = align([list(place) for place, flag in zip(places, chosen, strict=True) if flag], "spans", text, tokens)
    assert aligned.mask == chosen
    assert not aligned.cuts_a_word
