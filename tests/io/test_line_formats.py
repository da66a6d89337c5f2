"""Corpora with a text a line, Arrow files, and the way back to them. The texts are generated."""

import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather

from pyhighlights_core.io.write_back.nearest import what_comes_back
from pyhighlights_core.io.write_back.own_file import own_file
from tests.helpers import codes, refused
from tests.io.own_files import edited, json_lines, loaded, unzipped, zipped

ROWS = [
    ("The kettle boils fast, and looks smart", "pos"),
    ('A "zip" broke; it\u2028was cheap', "neg"),
    ("Our tent stayed dry in Tromsø", "pos"),
    ("Paint flaked off within a month", "neg"),
    ("Sharp scissors and a comfy grip", "pos"),
    ("Thin socks that shrank at once", "neg"),
]
HELD_OUT = [("Quick to charge and light", "pos"), ("It leaks from the lid", "neg")]


def lines(form, rows=ROWS, only=None, end="\n"):
    return "".join(form.format(text=text, label=label) + end for text, label in rows if only in (None, label))


def class_files(name, rows=ROWS):
    return {name.format(label): lines("{text}", rows, label) for label in ("neg", "pos")}


def parallel(texts, labels, rows=ROWS):
    return {texts: lines("{text}", rows), labels: lines("{label}", rows)}


def rows_of(corpus, split="train"):
    frame = corpus.splits[split]
    return sorted(zip(frame["text"], ([*corpus.classes, None][label] for label in frame["label"]), strict=True))


FASTTEXT, LABEL_FIRST = "__label__{label} {text}", "{label} {text}"
ONE_SPLIT = {
    "fastText": {"a.txt": lines(FASTTEXT)},
    "fastText with tabs, from Windows": {"a": lines("__label__{label}\t{text}", end="\r\n\r\n").encode("utf-16")},
    "fastText called CSV": {"a.csv": lines(FASTTEXT)},
    "fastText with commas": {"a.train": lines("__label__{label} , {text}")},
    "fastText, labels last": {"a.txt.gz": gzip.compress(lines("{text} __label__{label}", end="\r").encode())},
    "label first": {"a.txt": "label text\n" + lines(LABEL_FIRST)},
    "parallel": parallel("sentences.txt", "labels.txt"),
    "parallel with headers": parallel("x.txt", "y.txt", [("text", "label"), *ROWS]),
    "class files": class_files("{}.txt"),
    "class files by suffix": class_files("rt-polarity.{}"),
    "class files, zipped": {"a.zip": zipped({"README.md": "Ours", **class_files("data/reviews_{}.txt")})},
}
TWO_SPLITS = {
    "fastText": {"d/a.train": lines(FASTTEXT), "d/a.test": lines(FASTTEXT, HELD_OUT)},
    "label first": {"train.txt": lines(LABEL_FIRST), "test.txt": lines(LABEL_FIRST, HELD_OUT)},
    "parallel": parallel("train_text.txt", "train_labels.txt") | parallel("test.txt", "test.labels", HELD_OUT),
    "parallel in folders": parallel("train/seq.in", "train/label") | parallel("test/seq.in", "test/label", HELD_OUT),
    "class files": class_files("train_{}.txt") | class_files("test_{}.txt", HELD_OUT),
    "class files in folders": class_files("train/{}.txt") | class_files("eval/{}.txt", HELD_OUT),
}


@pytest.mark.parametrize("form", ONE_SPLIT)
def test_every_form_gives_the_same_rows_and_comes_back(form):
    corpus = loaded(ONE_SPLIT[form])
    assert rows_of(corpus) == sorted(ROWS)
    other = "pos" if corpus.classes[corpus.splits["train"]["label"].iloc[0]] == "neg" else "neg"
    fixed = edited(corpus, {0: {"label": other}, 1: {"text": "=New words"}, 5: {"remove": "a copy"}})
    own = own_file(fixed)
    assert (own.notes, own.changed, own.removed) == ([], 2, 1)
    assert set(own.files) == set(ONE_SPLIT[form])
    assert rows_of(loaded(own.files)) == rows_of(fixed)


@pytest.mark.parametrize("form", TWO_SPLITS)
def test_files_are_splits_and_a_row_moves_between_them(form):
    corpus = loaded(TWO_SPLITS[form])
    assert (rows_of(corpus), rows_of(corpus, "test")) == (sorted(ROWS), sorted(HELD_OUT))
    assert "split-unknown" not in codes(corpus.receipt.notes)
    first = next(at for at, file in enumerate(corpus.provenance.source.rows["file"]) if "train" in file)
    own = own_file(edited(corpus, {first: {"to_split": "test"}}))
    assert set(own.files) == set(TWO_SPLITS[form])
    assert not {"download-differs", "download-unreadable"} & set(codes(own.notes))
    assert loaded(own.files).sizes == {"train": 5, "test": 3}


def test_lines_that_did_not_change_stay_as_typed():
    typed = "\ufeff+1  fine  tent\r\n\r\n-1 torn sail \r\n+1 dry boots\r\n-1 weak tea"
    own = own_file(edited(loaded({"a.txt": typed}), {3: {"label": "1"}}))
    assert own.data.decode() == typed.replace("-1 weak", "+1 weak")


def test_several_fasttext_labels_are_a_set_or_one_is_chosen():
    files = {"a.txt": "__label__fee __label__law Pay or else\n__label__law It binds\n__label__fee Pay up\nNo idea\n"}
    assert ("Pay or else", "fee, law") in rows_of(loaded(files))
    corpus = loaded(files, one_label="fee")
    assert rows_of(corpus) == [("It binds", "no"), ("No idea", None), ("Pay or else", "yes"), ("Pay up", "yes")]
    own = own_file(edited(corpus, {0: {"label": "no"}, 1: {"label": "yes"}}))
    assert own.data.decode().splitlines()[:2] == ["__label__law Pay or else", "__label__law __label__fee It binds"]


@pytest.mark.parametrize("form", ["{label} star\t{text}", "{label} star,{text}", "{label} | {text}"])
def test_a_table_whose_first_words_repeat_stays_a_table(form):
    rows = [(text.replace(",", "").replace('"', ""), str(len(text) % 2)) for text, _ in ROWS]
    corpus = loaded({"a.txt": lines(form, rows)})
    assert "label-first" not in codes(corpus.receipt.notes)
    assert sorted(corpus.splits["train"]["text"]) == sorted(text for text, _ in rows)


def test_first_words_that_may_start_the_text_are_asked_about():
    files = {"a.txt": "Great kettle\nPoor toaster\nGreat tent\nPoor zip\n"}
    with refused("ambiguous-format", "Great", option="separator"):
        loaded(files)
    assert loaded(files, separator="space").classes == ("Great", "Poor")


def test_a_line_without_its_number_is_named():
    with refused("line-without-label", "line 13", "broken"):
        loaded({"a.txt": "1 a fine one\n0 a poor one\n" * 6 + "broken off"})


def test_parallel_files_must_be_as_long():
    with refused("unequal-lines", "6", "5", "labels.txt"):
        loaded({"texts.txt": lines("{text}"), "labels.txt": lines("{label}", ROWS[1:])})
    corpus = loaded({"texts.txt": "fine\n\npoor\nodd\n\n\n", "labels.txt": "1\n1\n\n0"})
    assert rows_of(corpus) == [("", "1"), ("fine", "1"), ("odd", "0"), ("poor", None)]


@pytest.mark.parametrize(
    "train", [parallel("train.txt", "train.labels"), {"train.txt": lines(FASTTEXT)}, {"train.txt": lines(LABEL_FIRST)}]
)
def test_test_texts_without_labels_are_unlabelled(train):
    corpus = loaded(train | {"test.txt": lines("{text}", HELD_OUT)})
    assert [label for _, label in rows_of(corpus, "test")] == [None, None]


def test_files_beside_the_texts_are_named():
    files = class_files("train/{}.txt") | class_files("test/{}.txt", HELD_OUT)
    corpus = loaded(files | {"classes.txt": "neg\npos", "stats.json": "{}", "notice.txt": "one\ntwo"})
    assert (corpus.sizes, corpus.classes) == ({"train": 6, "test": 2}, ("neg", "pos"))
    said = " ".join(note.text for note in corpus.receipt.notes)
    assert [name for name in ("classes.txt", "stats.json", "notice.txt") if name not in said] == []


def test_a_folder_of_class_files_whose_split_is_unknown_is_asked_about():
    files = class_files("train/{}.txt") | class_files("gold/{}.txt", HELD_OUT)
    assert "split-unknown" in codes(loaded(files).receipt.notes)
    assert rows_of(loaded(files, split_map={"gold": "test"}), "test") == sorted(HELD_OUT)


def test_a_class_may_be_called_as_a_split():
    files = {f"{name}.txt": f"{name} one\n{name} two" for name in ("sales", "legal", "web_development")}
    assert loaded(files).classes == ("legal", "sales", "web_development")


def test_documents_are_not_classes():
    numbered = {"d/1.txt": lines("{text}"), "d/2.txt": lines("{text}", HELD_OUT)}
    with refused("ambiguous-table", option="separator"):
        loaded(numbered)
    assert loaded(numbered, separator="none").classes == ("1", "2")
    corpus = loaded({f"{label}/{name}.txt": "one\ntwo" for label in ("neg", "pos") for name in ("ann", "bob")})
    assert rows_of(corpus) == [("one\ntwo", label) for label in ("neg", "neg", "pos", "pos")]


def test_a_text_without_its_class_gets_a_file():
    own = own_file(edited(loaded(class_files("{}.txt")), {0: {"label": ""}}))
    assert (own.files["unlabelled.txt"].decode(), own.notes) == (ROWS[1][0] + "\n", [])


def test_what_lines_cannot_hold_comes_as_the_tidy_export():
    own = own_file(edited(loaded({"a.txt": lines(FASTTEXT)}), {0: {"to_split": "test"}}))
    assert "format-changed" in codes(own.notes)
    assert loaded(own.files).sizes == {"train": 5, "test": 1}


FEATURES = {"features": {"label": {"names": ["neg", "pos"], "_type": "ClassLabel"}}}


def arrow(rows, is_described=True):
    table = pa.table({"text": [text for text, _ in rows], "label": [int(label == "pos") for _, label in rows]})
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": FEATURES})} if is_described else None)


def stream(table):
    with pa.ipc.new_stream(data := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return data.getvalue()


def saved(folder, *shards, is_described=True):
    files = {f"data-0000{at}-of-00002.arrow": stream(arrow(rows, is_described)) for at, rows in enumerate(shards)}
    state = {"_data_files": [{"filename": name} for name in files]}
    files |= {"state.json": json.dumps(state), "dataset_info.json": json.dumps(FEATURES)}
    return {f"{folder}/{name}": data for name, data in files.items()}


@pytest.mark.parametrize("is_described", [True, False])
@pytest.mark.parametrize("pack", [dict, lambda files: {"a.zip": zipped(files)}])
def test_a_saved_dataset_has_its_splits_and_class_names(is_described, pack):
    files = saved("train", ROWS[:3], ROWS[3:], is_described=is_described) | saved("test", HELD_OUT)
    files |= {"dataset_dict.json": '{"splits": ["train", "test"]}', "train/cache-1f.arrow": stream(arrow(ROWS))}
    corpus = loaded(pack(files))
    assert (rows_of(corpus), rows_of(corpus, "test")) == (sorted(ROWS), sorted(HELD_OUT))
    assert "format-changed" not in codes(what_comes_back(corpus))
    own = own_file(fixed := edited(corpus, {2: {"remove": "a copy"}, 3: {"label": "pos"}, 4: {"label": "neg"}}))
    assert own.files.keys() <= pack(files).keys()
    assert loaded(own.files).fingerprint == fixed.fingerprint
    own = own_file(fixed := edited(corpus, {2: {"words": (0,)}}))
    assert own.file_name.endswith(".parquet")
    assert loaded(own.files).fingerprint == fixed.fingerprint


def test_arrow_files_alone_and_damaged():
    feather.write_feather(arrow(ROWS), data := io.BytesIO())
    assert rows_of(loaded({"a": data.getvalue()})) == rows_of(loaded({"a.arrow": stream(arrow(ROWS))})) == sorted(ROWS)
    with refused("damaged-file", "a.arrow"):
        loaded({"a.arrow": stream(arrow(ROWS))[:-40]})
    files = saved("train", ROWS[:3], ROWS[3:])
    with refused("missing-file", "data-00001"):
        loaded({name: data for name, data in files.items() if "data-00001" not in name})


def test_files_of_annotators_are_found_in_a_folder_too():
    rows = [{"id": at, "text": text, "label": [label], "Comments": []} for at, (text, label) in enumerate(ROWS)]
    packed = zipped({f"export/{name}.jsonl": json_lines(rows) for name in ("ann", "bob")})
    assert rows_of(loaded({"a.zip": packed})) == rows_of(loaded(unzipped(packed))) == sorted(ROWS)


def column(title, cells, **options):
    return pd.Series(list(cells), name=title).to_csv(**{"index": False, **options})


@pytest.mark.parametrize("options", [{}, {"header": False}, {"index": True}, {"lineterminator": "\r\n"}])
def test_class_files_and_parallel_files_may_be_saved_as_csv(options):
    by_class = {
        f"{name}.csv": column("Remark", (t for t, of in ROWS if of == name), **options) for name in ("pos", "neg")
    }
    corpus = loaded(by_class)
    assert (rows_of(corpus), codes(corpus.receipt.notes)) == (sorted(ROWS), ["file-per-class"])
    texts, labels = zip(*ROWS, strict=True)
    parallel = {"X.csv": column("Remark", texts, **options), "y.csv": column("sentiment", labels, **options)}
    assert rows_of(loaded(parallel)) == sorted(ROWS)


def test_a_new_text_in_a_class_csv_is_quoted_and_runs_no_formula():
    corpus = loaded({"neg.csv": "text\nIt broke\nIt leaks\n", "pos.csv": 'text\n"Fine, truly"\nSharp\n'})
    own = own_file(edited(corpus, {0: {"text": '=A1, "so"'}, 2: {"label": "neg"}}))
    assert own.files == {"neg.csv": b'text\n"\'=A1, ""so"""\nIt leaks\n"Fine, truly"\n', "pos.csv": b"text\nSharp\n"}
    assert codes(own.notes) == ["formulas-escaped"]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
@pytest.mark.parametrize("form", ["__label__{label}\t{text}", "{text} __label__{label}", "__label__{label} , {text}"])
def test_fasttext_may_be_named_as_a_table(name, form):
    assert rows_of(loaded({name: lines(form)})) == sorted(ROWS)


def test_a_tab_after_each_of_several_fasttext_labels_makes_no_columns():
    corpus = loaded({"a.tsv": "__label__a\tOne here\n__label__a\t__label__b\tBoth here\n__label__b\tThe other\n"})
    assert rows_of(corpus) == [("Both here", "a, b"), ("One here", "a"), ("The other", "b")]
