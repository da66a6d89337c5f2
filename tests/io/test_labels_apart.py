"""A text's labels in several columns or rows, and other shapes that are easily misread. The texts are generated."""

import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pyhighlights_core import ReadOptions, open_corpus, own_file
from pyhighlights_core.corpus.label_sets import set_name
from pyhighlights_core.corpus.parts import join_parts
from tests.helpers import codes, refused
from tests.io.own_files import delimited, edited, grid, json_lines, loaded, parquet, workbook

NAMES = ["law", "fee", "old age", "tax"]
SETS = [[0], [1], [0, 1], [1, 2], [2], [2, 0], [0, 3], [3], [3, 1], [1, 0], [2, 3]]
TEXTS = [f"the clause number {number} is long" for number in range(len(SETS))]
EXPECTED = [set_name(NAMES[label] for label in labels) for labels in SETS]
WRITERS = {"a.csv": delimited, "a.jsonl": json_lines, "a.parquet": parquet, "a.xlsx": lambda r: workbook(T=grid(r))}


def side_by_side(titles=("label1", "label2"), names=NAMES):
    cells = ([*(names[label] for label in labels), ""] for labels in SETS)
    return [{"text": text, **dict(zip(titles, row, strict=False))} for text, row in zip(TEXTS, cells, strict=True)]


def row_each(names=NAMES):
    return [{"text": text, "label": names[one]} for text, labels in zip(TEXTS, SETS, strict=True) for one in labels]


def classes_of(corpus):
    return [corpus.classes[label] if label >= 0 else None for label in corpus.splits["train"]["label"]]


@pytest.mark.parametrize(
    "titles", [("label1", "label2"), ("Topic 1", "Topic 2"), ("category", "secondary_category"), ("label", "label_2")]
)
def test_columns_of_names_are_one_set(titles):
    files = {"a.csv": delimited(side_by_side(titles))}
    assert classes_of(loaded(files)) == EXPECTED
    assert not loaded(files, label=titles[0]).multi_label
    assert classes_of(loaded(files, one_label="fee")) == ["yes" if 1 in labels else "no" for labels in SETS]


def test_any_columns_of_names_can_be_named():
    files = {"a.csv": delimited(side_by_side(("this", "that")))}
    assert classes_of(loaded(files, label=["this", "that"])) == EXPECTED


def test_votes_and_subcategories_are_no_sets():
    votes = [{"text": t, "label1": NAMES[s[0]], "label2": NAMES[s[-1]]} for t, s in zip(TEXTS, SETS, strict=True)]
    with refused("ambiguous-column"):
        loaded({"a.csv": delimited(votes)})
    with refused("not-a-label-column"):
        loaded({"a.csv": delimited(votes)}, label=["label1", "label2"])
    levels = [{"text": text, "category": "ab"[n % 2], "category 2": "wxyz"[n % 4]} for n, text in enumerate(TEXTS)]
    assert loaded({"a.csv": delimited(levels)}).classes == ("a", "b")


def test_one_label_of_nested_columns_is_asked_about():
    rows = [
        {"text": t, "cats": {n: int(i in s) for i, n in enumerate(NAMES)}} for t, s in zip(TEXTS, SETS, strict=True)
    ]
    corpus = loaded({"a.jsonl": json_lines(rows)}, one_label="fee")
    assert classes_of(corpus) == ["yes" if 1 in labels else "no" for labels in SETS]


def test_a_row_for_each_label_is_pointed_out_and_joined_when_asked():
    files = {"a.csv": delimited(row_each())}
    assert "possible-row-per-label" in codes(loaded(files).receipt.notes)
    assert not loaded(files, multi_label=False).receipt.notes
    assert classes_of(loaded(files, multi_label=True)) == EXPECTED
    asked = loaded(files, multi_label=True, one_label="fee")
    assert classes_of(asked) == ["yes" if 1 in labels else "no" for labels in SETS]
    assert not loaded({"a.csv": delimited(row_each() * 2)}).receipt.notes


@settings(max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    name=st.sampled_from(list(WRITERS)),
    shape=st.sampled_from([side_by_side, row_each]),
    wanted=st.dictionaries(st.integers(0, 4), st.sets(st.sampled_from(NAMES)), min_size=1),
)
def test_new_sets_come_back_in_the_same_shape(name, shape, wanted):
    rows = shape()
    corpus = loaded({name: WRITERS[name](rows)}, multi_label=True)
    first = [row["text"] for row in rows].index
    own = own_file(edited(corpus, {first(TEXTS[at]): {"label": set_name(labels)} for at, labels in wanted.items()}))
    assert set(codes(own.notes)) <= {"column-added", "rows-moved-as-values"}
    again = loaded(own.files, multi_label=True)
    expected = [set_name(wanted[at]) if at in wanted else old for at, old in enumerate(EXPECTED)]
    assert dict(zip(again.splits["train"]["text"], classes_of(again), strict=True)) == dict(
        zip(TEXTS, expected, strict=True)
    )


@pytest.mark.parametrize("shape", [side_by_side, row_each])
def test_named_numbers_stay_numbers(shape):
    rows = shape(names=range(4))
    corpus = loaded({"d/train.csv": delimited(rows), "d/labels.txt": "\n".join(NAMES)}, multi_label=True)
    assert classes_of(corpus) == EXPECTED
    own = own_file(edited(corpus, {0: {"label": "tax"}}))
    assert own.changes[["before", "after"]].values.tolist() == [["0", "3"]]


@pytest.mark.parametrize("joint", [";#", " & "])
def test_other_joints(joint):
    rows = [{"text": t, "label": joint.join(NAMES[n] for n in s)} for t, s in zip(TEXTS, SETS, strict=True)]
    corpus = loaded({"a.csv": delimited(rows)})
    assert classes_of(corpus) == EXPECTED
    assert own_file(edited(corpus, {0: {"label": "law, tax"}})).changes["after"].tolist() == [f"law{joint}tax"]


@pytest.mark.parametrize("titles", [("Input.premise", "Input.hypothesis"), ("Question", "Student Answer")])
def test_a_pair_is_found_under_a_longer_header(titles):
    rows = [{titles[0]: t, titles[1]: f"so {t[::-1]}", "label": n % 2} for n, t in enumerate(TEXTS)]
    assert loaded({"a.csv": delimited(rows)}).parts == titles


def test_a_list_of_sentences_is_prose_and_stays_a_list_of_sentences():
    rows = [
        {"claim": t, "evidence": [f"It was {n} years ago.", "Nobody  came."], "label": n % 2}
        for n, t in enumerate(TEXTS)
    ]
    rows[1]["evidence"][1] = "Many did."
    files = {"a.jsonl": json_lines(rows)}
    assert "prose-not-read" in codes(loaded(files).receipt.notes)
    text = join_parts([TEXTS[0], "It was very long ago. Nobody  came."])
    own = own_file(edited(loaded(files, pair="evidence"), {0: {"text": text}}))
    assert json.loads(own.data.splitlines()[0])["evidence"] == ["It was very long ago.", "Nobody  came."]


def test_the_sides_of_pairs_in_parallel_files():
    lines = {"s1": TEXTS, "s2": [f"so {text[::-1]}" for text in TEXTS], "labels": [NAMES[s[0]] for s in SETS]}
    files = {f"d/{side}.{split}": "\n".join(own) for side, own in lines.items() for split in ("train", "test")}
    corpus = loaded(files)
    assert corpus.is_pair and corpus.sizes == {"train": len(TEXTS), "test": len(TEXTS)}
    assert corpus.splits["test"]["text"][3] == join_parts([lines["s1"][3], lines["s2"][3]])
    assert classes_of(corpus) == lines["labels"]
    with refused("unequal-lines", "s2.test"):
        loaded(files | {"d/s2.test": "\n".join(lines["s2"][1:])})


def test_a_named_text_is_read_alone():
    rows = [{"question": text, "answer": f"so {text[::-1]}", "label": n % 2} for n, text in enumerate(TEXTS)]
    corpus = loaded({"a.csv": delimited(rows)}, text="question")
    assert not corpus.is_pair and "prose-not-read" in codes(corpus.receipt.notes)


def test_a_sharp_sign_may_be_part_of_a_name():
    rows = [{"text": text, "label": ["C", "C#", "C#m", "F#m"][n % 4]} for n, text in enumerate(TEXTS)]
    with refused("multi-label"):
        loaded({"a.csv": delimited(rows)})


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("premise,hypothesis,gold", ("premise", "hypothesis")),
        ("question,answer,label", ("question", "answer")),
        ("question,answer,checked", ()),
    ],
)
def test_a_few_short_second_texts_are_labels_only_where_nothing_else_is(tmp_path, header, parts):
    rows = (f"what was seen on day {day},it was {('great', 'awful')[day % 2]},{day % 3}" for day in range(30))
    (path := tmp_path / "pairs.csv").write_text("\n".join([header, *rows]))
    options = None if "label" in header else ReadOptions(label="gold" if parts else "answer")
    assert open_corpus(path, options).parts == parts
