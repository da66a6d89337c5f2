"""Pairs, joined columns, several labels a text, no labels, and emoji. The texts are generated."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.corpus.label_sets import label_names, labels_in
from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.corpus.statistics import label_counts
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.io.corpus_folder import load_folder, save_folder
from pyhighlights_core.io.write_back.own_file import own_file
from tests.helpers import codes, refused
from tests.io.own_files import FORMS, delimited, edited, loaded
from tests.io.views import highlights, notes, rows

FIRSTS = ["A dog runs on the sand", "A dog runs on the sand", "Two cooks chop leeks", "The bus left early"]
SECONDS = ["An animal moves", "Nobody is outside", "People make food", "It is still there"]
LABELS = ["yes", "no", "yes", "no"]


def table(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def from_csv(columns, **options):
    return loaded({"a.csv": delimited(table(**columns))}, **options)


def sets(corpus):
    return [name and labels_in(name) for _, name in rows(corpus)]


@pytest.mark.parametrize(
    ("first", "second"),
    [("premise", "hypothesis"), ("sentence1", "sentence2"), ("text_a", "text_b"), ("#1 String", "#2 String"),
     ("Question", "Answer"), ("claim", "evidence"), ("text", "text_pair")],
)  # fmt: skip
def test_the_usual_pairs_are_found_in_any_order(first, second):
    corpus = from_csv({second: SECONDS, first: FIRSTS, "label": LABELS})
    assert (corpus.parts, corpus.is_pair) == ((first, second), True)
    assert [split_parts(text) for text, _ in rows(corpus)] == [list(pair) for pair in zip(FIRSTS, SECONDS, strict=True)]


def test_an_answer_that_is_a_class_and_evidence_from_the_text_make_no_pair():
    assert from_csv({"question": SECONDS, "answer": LABELS}).classes == ("no", "yes")
    corpus = from_csv({"claim": SECONDS, "evidence": ["animal", "Nobody", "food", "still"], "label": LABELS})
    assert (corpus.parts, highlights(corpus)[0]) == ((), [0, 1, 0])


def test_other_columns_are_asked_about_and_can_be_paired_or_joined():
    columns = {
        "left one": [text + " all day" for text in SECONDS],
        "other": [text + " for now" for text in SECONDS],
        "label": LABELS,
    }
    with refused("ambiguous-column", "--pair", option="text"):
        from_csv(columns)
    assert from_csv(columns, pair="other").is_pair
    assert '"other"' in notes(from_csv(columns, text="1"), "prose-not-read")
    joined = from_csv(columns, text=["2", "1"])
    assert (joined.parts, joined.is_pair, codes(joined.receipt.notes)) == (("other", "left one"), False, [])
    with refused("column-conflict", option="pair"):
        from_csv(columns, text="other", pair="other")


def test_each_side_has_highlights_of_its_own():
    columns = {"premise": FIRSTS, "hypothesis": SECONDS, "label": LABELS}
    corpus = from_csv(columns | {"hypothesis_highlights": ["[[3, 9]]", "[[0, 6]]", "[]", ""]})
    assert highlights(corpus) == [[0] * 6 + [0, 1, 0], [0] * 6 + [1, 0, 0], [0] * 7, None]
    corpus = from_csv(columns | {"p": ["dog", "sand", "", ""], "h": ["animal", "", "", ""]}, highlights=["p", "h"])
    assert highlights(corpus)[0] == [0, 1, 0, 0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("form", ["csv from Excel", "tsv in UTF-16", "json lines", "parquet", "workbook", "zip"])
def test_pairs_with_several_labels_read_the_same_however_saved_and_stay_so_when_stored(form, tmp_path):
    labels = ["a; b", "a", "b", "b; a"]
    saved = table(premise=FIRSTS, hypothesis=SECONDS, labels=labels, split=["train"] * 3 + ["test"])
    corpus = loaded(FORMS[form](saved))
    assert corpus.fingerprint == loaded(FORMS["csv"](saved)).fingerprint
    save_folder(corpus, tmp_path)
    stored = load_folder(tmp_path)
    assert (stored.parts, stored.is_pair, stored.multi_label) == (("premise", "hypothesis"), True, True)
    assert label_counts(stored, "train") == {"a": 2, "b": 2}


def test_a_plain_corpus_keeps_the_fingerprint_of_earlier_versions():
    assert from_csv({"text": SECONDS, "label": LABELS}).fingerprint == "63caae76ef8e06b9"


def test_a_column_for_each_label():
    columns = {"text": SECONDS, "fee": [1, 0, 1, 0], "law": [1, 1, 0, 0], "tax": [0, 0, 1, 0]}
    assert sets(from_csv(columns)) == [("fee", "law"), ("law",), ("fee", "tax"), ()]
    assert label_names(from_csv(columns, label=["fee", "tax"])) == ("fee", "tax")
    assert [label for _, label in rows(from_csv(columns, one_label="law"))] == ["1", "1", "0", "0"]
    one_each = from_csv(columns | {"fee": [1, 0, 0, 1], "law": [0, 1, 0, 0]})
    assert (one_each.classes, one_each.multi_label) == (("fee", "law", "tax"), False)


def test_a_spoilt_cell_does_not_lose_its_label():
    columns = {"text": [f"{text} {n}" for n in "abc" for text in SECONDS], "fee": [1, 0] * 6, "law": [1, 0, 0] * 4}
    with refused("not-a-label-column", "row 13", '"tax"', "#N/A"):
        from_csv(columns | {"tax": [0, 1] * 5 + [0, "#N/A"]}, multi_label=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [("labels.txt", "fee\r\nlaw\r\ntax\r\n"), ("mapping.txt", "0\tfee\n1\tlaw\n2\ttax"),
     ("id2label.json", '["fee", "law", "tax"]')],
)  # fmt: skip
def test_a_file_names_the_numbers(name, content):
    files = {"d/train.csv": delimited(table(text=SECONDS, label=["0,2", "0", "2", "0,1"])), f"d/{name}": content}
    assert sets(loaded(files)) == [("fee", "tax"), ("fee",), ("tax",), ("fee", "law")]


def test_numbers_stay_if_the_file_lacks_a_name():
    corpus = loaded({"a.csv": delimited(table(text=SECONDS, label=[0, 1, 5, 1])), "labels.txt": "fee\nlaw\n"})
    assert corpus.classes == ("0", "1", "5") and "label-names-unfit" in codes(corpus.receipt.notes)


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("labels", ["Arts, culture", "Sport", "Sport", "News"]),
        ("label", ["Food, drink", "Food", "Drink", "Arts, culture"]),
        ("label", ["fee/law", "fee", "law", "fee"]),
    ],
)
def test_it_asks_where_a_cell_may_be_one_class(title, cells):
    with refused("multi-label", cells[0], option="multi_label"):
        from_csv({"text": SECONDS, title: cells})
    assert set(from_csv({"text": SECONDS, title: cells}, multi_label=False).classes) == set(cells)
    assert len(sets(from_csv({"text": SECONDS, title: cells}, multi_label=True))[0]) == 2


def test_a_comma_stays_in_one_of_several_labels():
    corpus = from_csv({"text": SECONDS, "labels": ["Arts, culture; Sport", "Sport", "Arts, culture", "News"]})
    assert label_names(corpus) == ("Arts, culture", "News", "Sport")


@pytest.mark.parametrize(("name", "header"), [("a.txt", ""), ("a.txt", "text\n"), ("a.csv", "Text\n")])
def test_texts_alone_keep_their_commas_and_their_first_line(name, header):
    texts = ["Late again", "Cold, as ever", "Fine", "Loud, as ever"]
    corpus = loaded({name: header + "\n".join(texts)})
    assert (corpus.classes, rows(corpus)) == ((), [(text, None) for text in texts])
    assert "no-labels" in codes(corpus.receipt.notes)
    assert own_file(edited(corpus, {2: {"text": "Good"}})).data.decode() == header + "\n".join(texts).replace(
        "Fine", "Good"
    )


def test_each_emoji_is_a_word_under_a_name_of_its_own():
    text = "lol😂😂! Acme™ 👍🏽❤️🇺🇸🇫🇷 1️⃣2 👩\u200d🔬"
    assert tokenize(text, "emoji") == ["lol", "😂", "😂", "!", "Acme™", "👍🏽", "❤️", "🇺🇸", "🇫🇷", "1️⃣", "2", "👩\u200d🔬"]
    assert tokenize(text) == text.split()
    assert phrase_pattern("lol 😂 😂").search(text) and not phrase_pattern("1 2").search("12")


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text("aé1# \n😂🏽❤\ufe0f\u20e3\u200d🇺"))
def test_emoji_tokens_cover_the_text(text):
    assert "".join(tokenize(text, "emoji")) == "".join(text.split())


def test_runs_of_emoji_are_cut_unless_the_files_lists_say_otherwise():
    columns = {"text": ["so good 😂😂", "not good"], "label": ["a", "b"]}
    corpus = from_csv(columns)
    assert corpus.tokenizer == "emoji"
    assert from_csv(columns | {"highlights": ["0 0 1", "1 0"]}).tokenizer == "whitespace"
    assert own_file(edited(corpus, {0: {"text": "so good😂"}})).notes == []
