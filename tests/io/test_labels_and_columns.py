import json

import pytest

from pyhighlights_core import LabelMapper
from pyhighlights_core.io import read_corpus
from pyhighlights_core.io.lines import read_lines
from pyhighlights_core.prepare import KnowledgeWeights
from tests.helpers import codes, refused
from tests.io.views import notes, rows


def test_spellings_of_one_class(load):
    corpus = load("text,label\na,1\nb,1.0\nc, 1\nd,1.000e+00\ne,Spam\nf,spam \ng,SPAM\nh,Spam\ni,10\nj,2")
    assert corpus.classes == ("1", "2", "10", "Spam")
    assert '"Spam", "spam" and "SPAM"' in notes(corpus, "classes-merged")
    assert '"1", "1.0", " 1"' in notes(corpus, "classes-merged")


def test_split_names_and_class_ids_agree(load):
    corpus = load("Text,LABEL,Split\na,x,Train\nb,y,train\nc,y,dev\nd,y,validation\ne,z,TEST")
    assert {name: frame["label"].tolist() for name, frame in corpus.splits.items()} == {
        "train": [0, 1],
        "val": [1, 1],
        "test": [2],
    }


def test_a_test_split_of_minus_ones_is_unlabelled(write):
    test = write("test.csv", "text,label\ngood,-1\nodd,-1")
    corpus = read_corpus([write("train.csv", "text,label\ngood,1\nbad,0\nmeh,"), test])
    assert corpus.classes == ("0", "1")
    assert rows(corpus, "test") == [("good", None), ("odd", None)]
    assert "3 rows" in notes(corpus, "unlabelled-rows")
    assert read_corpus([write("train.csv", "text,label\ngood,1\nbad,-1"), test]).classes == ("-1", "1")


def test_a_test_file_without_the_label_column_is_unlabelled(write):
    corpus = read_corpus([write("train.csv", "Text,label\ngood,1\nbad,0"), write("test.csv", "id,text\n7,odd")])
    assert rows(corpus, "test") == [("odd", None)]


@pytest.mark.parametrize(
    "content",
    [
        *(f'text,label\na,"fee{join}law"\nb,law\nc,fee' for join in ("; ", ", ", "\n", "|", "#", " + ")),
        "text,labels\na,\"['fee', 'law']\"\nb,['law']\nc,['fee']",
        "text,label\na,\"{'fee', 'law'}\"\nb,{'law'}\nc,{'fee'}",
        'text,label\na,"[fee, law]"\nb,[law]\nc,[fee]',
    ],
)
def test_several_labels_are_a_set_or_one_of_them_is_chosen(load, content):
    corpus = load(content)
    assert corpus.multi_label and rows(corpus) == [("a", "fee, law"), ("b", "law"), ("c", "fee")]
    corpus = load(content, one_label="fee")
    assert rows(corpus) == [("a", "yes"), ("b", "no"), ("c", "yes")]
    assert corpus.annotation_columns == tuple(corpus.other_columns) != ()


def test_a_comma_inside_a_class_name_is_no_list(load):
    assert load('text,label\na,"Sport, leisure"\nb,News').classes == ("News", "Sport, leisure")


def test_what_may_be_several_labels_is_noted_and_can_be_asked_about(load):
    content = 'text,label\na,"fee, law"\nb,fee\nc,other'
    assert '"fee, law"' in notes(load(content), "possible-multi-label")
    assert rows(load(content, one_label="law")) == [("a", "yes"), ("b", "no"), ("c", "no")]


def test_a_decimal_comma_is_no_list(load):
    assert set(load("text;label\na;1,5\nb;2,5\nc;1\nd;2\ne;5").classes) == {"1", "1,5", "2", "2,5", "5"}


def test_a_vector_of_labels_is_named_by_position(load):
    content = 'text,labels\na,"[1,0,0]"\nb,"[0,1,1]"\nc,"[0,0,0]"'
    assert rows(load(content)) == [("a", "position 1"), ("b", "position 2, position 3"), ("c", "(none)")]
    assert rows(load(content, one_label="1")) == [("a", "yes"), ("b", "no"), ("c", "no")]


def test_a_blank_beside_ticks_means_no(write):
    files = [write("train.csv", "text,fee\na,1\nb,\nc,1"), write("test.csv", "text,id\nd,7")]
    corpus = read_corpus(files)
    assert rows(corpus) + rows(corpus, "test") == [("a", "1"), ("b", "0"), ("c", "1"), ("d", None)]
    assert 'as "0"' in notes(corpus, "blanks-as-no")


def test_classes_do_not_split_unsaid(load):
    assert load("text,label\na,pos\nb,pos\u200b\nc,\u200fneg\nd,neg").classes == ("neg", "pos")
    assert '"0.5", "0.50" and ".5"' in notes(load("text,label\na,0.5\nb,0.50\nc,.5"), "equal-numbers")
    assert notes(load("text,label,split\na,pos,train\nb,neg,train\nc,1,test"), "disjoint-classes")


def test_a_usual_name_does_not_win_unsaid(load):
    lines = [f"room {n} was cold,{'ab'[n % 2]},{'xyz'[n % 3]}," for n in range(12)]
    corpus = load("Complaint,Outcome,Topic,Comment\n" + "\n".join(lines) + "see me")
    assert rows(corpus)[0] == ("room 0 was cold", "x")
    assert '"Topic", not "Outcome"' in notes(corpus, "column-guessed")


def test_one_column_per_label(load):
    content = "text,toxic,insult\na b,1,0\nc d,0,0\ne f,1,1"
    with refused("ambiguous-column", '"toxic" and "insult"', option="label"):
        load(content)
    for corpus in load(content, label="toxic"), load(content, one_label="toxic"):
        assert rows(corpus) == [("a b", "1"), ("c d", "0"), ("e f", "1")]
        assert corpus.annotation_columns == ("insult",)


def test_blank_texts_are_kept_and_reported(load):
    corpus = load("text,label\n,a\n  ,b\nok,a")
    assert corpus.sizes == {"train": 3}
    assert "(row 2 and row 3)" in notes(corpus, "blank-texts")


def test_other_columns_are_kept_as_text(load):
    items = [
        {"sample_id": 7, "body": "a b", "label": 1, "meta": {"stars": 4.0}},
        {"body": "c", "Label": 0, "tokens": 1},
    ]
    frame = load(json.dumps(items), "a.json").splits["train"]
    assert frame.iloc[:, 5:].to_dict("list") == {
        "sample_id (original)": ["7", ""],
        "meta.stars": ["4", ""],
        "tokens (original)": ["", "1"],
    }


def test_a_group_column(load):
    content = "text,label,ward\na,x,1\nb,y,1\nc,y,2"
    assert load(content).group is None
    assert load(content, group="WARD").group == "ward"
    assert load(content.replace("ward", "group")).group == "group"


def test_text_without_spaces_is_cut_into_characters(load):
    content = "label,review\n1,很快，好吃\n0,没有送水"
    assert load(content).splits["train"]["tokens"][1] == ["没", "有", "送", "水"]
    assert load(content, tokens="whitespace").splits["train"]["tokens"][1] == ["没有送水"]
    assert load("text,label\nשלום עולם,1\n좋은 영화 였다,0").tokenizer == "whitespace"


@pytest.mark.parametrize(
    ("content", "options", "code", "facts", "option"),
    [
        ("", {}, "no-rows", ["corpus.csv is empty"], None),
        ("text,label\n", {}, "no-rows", ["a header"], None),
        ("text\ngood\nbad", {"one_label": "x"}, "missing-column", ['"text"'], "label"),
        ("text,label\na,x\nb,y", {"label": "verdict"}, "missing-column", ['"verdict"', '"text" and "label"'], "label"),
        ("text,label\na,x\nb,X", {}, "too-few-classes", ['"x"'], "label"),
        (
            "text,label\n" + "".join(f"x,some text {n}\n" for n in range(50)),
            {},
            "not-a-label-column",
            ["50 different", "50 rows"],
            "label",
        ),
        (
            "q,a,label\nhow so,like this,1\nwhy not,because of it,0\nand then,no idea,0",
            {},
            "ambiguous-column",
            [],
            "text",
        ),
        ("text,label\na,x\nb,y", {"encoding": "klingon"}, "invalid-option", ["klingon"], "encoding"),
    ],
)
def test_bad_input_names_its_cause(load, content, options, code, facts, option):
    with refused(code, *facts, option=option):
        load(content, **options)


def test_knowledge_lists_read_from_a_file_can_be_weighed(load):
    items = [{"text": "a", "label": n % 2, "knowledge": links} for n, links in enumerate([[0], [0, 1], [], None])]
    step = KnowledgeWeights(2)
    step.apply(load(json.dumps(items), "a.json"))
    assert step.weights == [0.5, 2.0]


@pytest.mark.parametrize("rest", ["Wording,Sentiment\ngood,pos\nbad,neg", "Free,1 of 2\na,pos\nb,neg\nc,pos\nd,neg"])
def test_a_second_header_in_a_short_table_is_pointed_out(load, rest):
    assert "(row 2)" in notes(load(f"text,label\n{rest}"), "singleton-labels")
    assert not load("text,label\ngood,pos\nbad,neg\nfine,pos").receipt.notes


def test_new_texts_in_a_table_without_any_are_refused(write):
    with refused("missing-column", option="text"):
        read_lines(write("numbers.csv", "id,score\n1,0.5\n2,0.7\n"))


def test_new_rows_without_a_split_are_for_training(load):
    corpus = load("text,label,split\ngood,1,train\nbad,0,test\nnew,1,\nnewer,0,")
    assert (corpus.sizes, codes(corpus.receipt.notes)) == ({"train": 3, "test": 1}, ["split-empty"])


def test_a_total_row_without_a_split_is_named(load):
    with refused("invalid-split", 'row 4: "split" is empty', "delete a row"):
        load("text,label,split\ngood,1,train\nbad,0,test\nTotal,1,")


@pytest.mark.parametrize("unsure", ["?", "??", "N/A", "tbd"])
def test_a_label_that_stands_for_no_answer_is_pointed_out_and_can_be_taken_off(write, unsure):
    rows = [f"clause {row},{unsure if row < 2 else 'ab'[row % 2]}" for row in range(30)]
    corpus = read_corpus(write("clauses.csv", "\n".join(["text,label", *rows])))
    assert "2 rows" in notes(corpus, "placeholder-labels")
    settled = LabelMapper({unsure: None}).apply(corpus)
    assert (settled.classes, settled.splits["train"]["label"].tolist()[:4]) == (("a", "b"), [-1, -1, 0, 1])
    assert settled.receipt.steps[-1].settings["mapping"] == {unsure: None}
