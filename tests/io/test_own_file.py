"""The user's own file back: in every format, only the decided cells differ."""

import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pyhighlights_core import LabelMapper, Splitter, own_file, write_splits
from pyhighlights_core.io import read_corpus
from pyhighlights_core.io.downloads import download
from pyhighlights_core.io.write_back.nearest import what_comes_back
from tests.helpers import codes, corpus_of
from tests.io.own_files import FORMS, edited, grid, loaded, parquet, unzipped, workbook, zipped

WORDS = st.sampled_from(
    ["fee", "naïve", "外卖", 'a "b"', '"c', "d,e", "f;g", "h|i", "j\nk", "it's", "\\", "{x}", "007"]
)
TEXTS = st.lists(WORDS, min_size=1, max_size=3).map(lambda words: " ".join(["the", *words]))
EDIT = st.fixed_dictionaries(
    {},
    optional={
        "text": TEXTS,
        "label": st.sampled_from(["0", "1", ""]),
        "to_split": st.sampled_from(["train", "val", "test"]),
        "words": st.sampled_from([(), (0,), (1,)]),
        "remove": st.sampled_from([None, "why"]),
    },
)
GONE = {"remove": "why"}


def rows_of(corpus):
    table = (
        pd.concat(corpus.splits, names=["split"])
        .reset_index()
        .reindex(columns=["id", "split", "text", "label", "highlights", "note"])
    )
    return sorted(table.astype(object).where(table.notna(), None).values.tolist())


def back(content, edits, name="a.csv", **options):
    """The one file after `edits`, as text, and the codes of the notes."""
    own = own_file(edited(loaded({name: content}, **options), edits))
    return own.data.decode(), codes(own.notes)


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=4, phases=[Phase.generate])
@given(st.lists(TEXTS, min_size=9, max_size=9), st.dictionaries(st.integers(4, 8), EDIT, min_size=2))
def test_a_file_loads_again_as_the_edited_corpus(form, texts, edits):
    splits = ["train", "train", "test", "test", "train", "test", "train", "test", "train"]
    rows = [
        {"id": f"r{at}", "text": text, "label": at % 2, "note": f'=A{at}, "own"', "split": split}
        for at, (text, split) in enumerate(zip(texts, splits, strict=True))
    ]
    corpus = loaded(files := FORMS[form](rows))
    assert own_file(corpus).files == files
    ids = corpus.provenance.source.ids().tolist()
    fixed = edited(corpus, {ids.index(f"r{at}"): edit for at, edit in edits.items()})
    own = own_file(fixed)
    assert (sorted(own.files), rows_of(loaded(own.files))) == (sorted(files), rows_of(fixed))
    assert {"download-differs", "download-unreadable"}.isdisjoint(codes(own.notes))
    assert own.changes["id"].nunique() == own.changed + own.removed


def test_other_lines_and_cells_stay_byte_for_byte():
    lines = [
        "\ufeffsep=;\r\n",
        "Our list\r\n",
        "\r\n",
        "text;label;sum\r\n",
        '"kept";Spam;"=1+1"\n',
        '"two\r\nlines";ham;-3,5\r\n',
        ";;\r\n",
        "text;label;sum\r\n",
        '"quoted";ham;007\r\n',
        "short;Spam\r\n",
        "last;ham; x \x1a",
    ]
    written, _ = back("".join(lines), {1: GONE, 2: {"text": "new"}, 3: {"text": 'a;"b"'}, 4: {"label": "Spam"}})
    assert written == "".join([*lines[:5], *lines[6:8], '"new";ham;007\r\n', '"a;""b""";Spam\r\n', "last;Spam; x \x1a"])


def test_the_list_of_changes_names_rows_as_they_were_and_warns_of_held_out_labels():
    corpus = loaded({"a.csv": "id,Clause,label,split\nA,one,x,train\nB,two,y,train\nC,three,x,test\n"})
    own = own_file(edited(corpus, {0: GONE, 1: {"text": "2nd"}, 2: {"label": "y"}}))
    assert own.changes.iloc[:, :6].values.tolist() == [
        ["A", "a.csv", 2, "(row removed)", "one", ""],
        ["B", "a.csv", 3, "Clause", "two", "2nd"],
        ["C", "a.csv", 4, "label", "x", "y"],
    ]
    assert list(map(bool, own.changes["note"])) == [False, False, True] and "held-out-changed" in codes(own.notes)
    assert (own.changed, own.removed, own.file_name) == (2, 1, "a-fixed.csv")


def test_stray_quotes_stay_text():
    given = 'ham\t"no end\nspam\t"win" now\nham\tsay "hi"\nspam\tcash\n'
    assert back(given, {3: {"text": '"cash" now'}, 0: {"label": "spam"}}, "sms") == (
        'spam\t"no end\nspam\t"win" now\nham\tsay "hi"\nspam\t"cash" now\n',
        [],
    )


def test_only_a_formula_that_we_write_gets_an_apostrophe_and_its_highlights_follow():
    given = "text,label,spans\n=own,+ve,\n@ann so bad FOOTER,-ve,8-11\nthird,-ve,\n"
    assert back(given, {1: {"text": "@ann so bad"}, 2: {"label": "+ve", "text": "-3,5"}}) == (
        'text,label,spans\n=own,+ve,\n\'@ann so bad,-ve,9-12\n"-3,5",+ve,\n',
        ["formulas-escaped"],
    )


def test_a_code_page_stays_unless_it_lacks_a_letter():
    corpus = loaded({"a.csv": "text,label\ncafé,x\nthé,y\n".encode("cp1252")}, encoding="cp1252")
    assert own_file(edited(corpus, {0: {"text": "été"}})).data == "text,label\nété,x\nthé,y\n".encode("cp1252")
    own = own_file(edited(corpus, {0: {"text": "外卖"}}))
    assert (own.data, codes(own.notes)) == ("text,label\n外卖,x\nthé,y\n".encode("utf-8-sig"), ["encoding-changed"])


def test_a_second_code_for_one_character_is_kept():
    corpus = loaded({"a.csv": b"text,label\n\x87\x90,x\nb,y\nc,y\n"}, encoding="cp932")
    assert own_file(edited(corpus, {2: GONE})).data == b"text,label\n\x87\x90,x\nb,y\n"


@pytest.mark.parametrize(
    ("cells", "options", "label", "written"),
    [
        (["Spam", "ham", "SPAM ", "Spam", "ham"], {}, "Spam", "Spam"),
        ([1, 0, 1, 0], {}, "1", 1),
        ([True, False, False], {}, "True", True),
        (["1.0", "0.0", "0.0"], {}, "1", "1.0"),
        (["", "x", "x"], {}, "no", ""),
        ([["fee"], ["law"], ["law"]], {}, "fee", ["fee"]),
        (["Fee; law", "law", "tax; law"], {"one_label": "fee"}, "yes", "tax; law; Fee"),
        (["law", "fee", "tax|fee|law"], {"one_label": "fee"}, "no", "tax|law"),
        (["law", "fee;law", "fee"], {"one_label": "fee"}, "no", "[]"),
        (["['fee']", "[]", "['law']"], {"one_label": "fee"}, "yes", "['law', 'fee']"),
        (["{fee, law}", "{law}", "{tax}"], {"one_label": "fee"}, "yes", "{tax, fee}"),
        ([[0, 1], [1, 0], [1, 0]], {"one_label": "2"}, "yes", [1, 1]),
    ],
)
def test_a_label_is_spelt_and_typed_as_in_its_column(cells, options, label, written):
    rows = [{"text": f"text {at}", "label": cell} for at, cell in enumerate(cells)]
    text, notes = back(json.dumps(rows), {len(rows) - 1: {"label": label}}, "a.json", **options)
    assert (text, notes) == (json.dumps([*rows[:-1], rows[-1] | {"label": written}]), [])


def test_a_split_is_spelt_as_in_its_column():
    given = "text,label,Set\na,x,Train\nb,y,Dev\nc,x,Train\nd,y,Train\ne,y,Dev\n"
    written, _ = back(given, {2: {"to_split": "val"}, 3: {"to_split": "test"}})
    assert written == "text,label,Set\na,x,Train\nb,y,Dev\nc,x,Dev\nd,y,Test\ne,y,Dev\n"


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ([0, 1, 0, 1], [0, 0, 1, 0, 1]),
        ("0 1 0 1", "0 0 1 0 1"),
        ("[0,1,0,1]", "[0,0,1,0,1]"),
        ("4-10; 15-21", "8-14; 19-25"),
        ([[4, 10, "WHAT"], [15, 21, "HOW"]], [[8, 14, "WHAT"], [19, 25, "HOW"]]),
        ("[(4, 10)]", "[(8, 14)]"),
        ({"begin": 4, "end": 10, "start": 4}, {"begin": 4, "end": 14, "start": 8}),
        ("refund; denied", "refund; denied"),
        ("the refund", "the; refund"),
    ],
)
def test_highlights_follow_a_new_text_in_their_own_notation(cell, written):
    rows = [{"text": "the refund was denied", "label": label, "highlights": cell} for label in "xy"]
    text, notes = back(json.dumps(rows), {1: {"text": "the big refund was denied"}}, "a.json")
    assert ([row["highlights"] for row in json.loads(text)], notes) == ([cell, written], [])


def test_what_a_notation_cannot_say_is_warned_of():
    _, notes = back("text,label,highlights\nbad or bad,x,bad\nfine,y,\n", {0: {"words": (2,)}})
    assert notes == ["download-differs"]


def test_tokens_follow_their_text_and_nested_members_are_found():
    rows = [{"data": {"text": "a b", "n": 1}, "tokens": ["a", "b"], "label": label} for label in "xy"]
    text, notes = back(json.dumps(rows), {0: {"text": "c d e"}}, "a.json", text="data.text")
    assert (json.loads(text)[0], notes) == ({"data": {"text": "c d e", "n": 1}, "tokens": [*"cde"], "label": "x"}, [])


def test_json_items_stay_as_they_were_typed():
    lines = [
        '{ "text":"\\u00e9",  "label":"x", "n":1.50 }\r\n',
        '{"text": "b", "label": "y"}\r\n',
        '{"Text" : "c", "label":"y","n":1e3}',
    ]
    written, _ = back("".join(lines), {1: GONE, 2: {"text": "é"}}, "a.jsonl")
    assert written == lines[0] + '{"Text" : "\\u00e9", "label":"y","n":1e3}'


def test_a_cut_split_goes_in_a_new_column_also_without_a_header():
    corpus = loaded({"sms": "".join(f"{'ham' if at % 2 else 'spam'}\tmessage number {at} here\n" for at in range(40))})
    own = own_file(cut := Splitter().apply(corpus))
    assert (loaded(own.files).sizes, codes(own.notes), own.changed) == (cut.sizes, ["column-added"], 8)


def test_a_row_moves_to_the_file_of_its_split_only_if_their_columns_agree():
    train = "text,label\na,x\nb,y\nc,x\n"
    own = own_file(edited(loaded({"train.csv": train, "test.csv": "text,label\r\nd,y"}), {3: {"to_split": "test"}}))
    assert unzipped(own.data) == {"train.csv": b"text,label\na,x\nb,y\n", "test.csv": b"text,label\r\nd,y\r\nc,x\r\n"}
    own = own_file(edited(loaded({"train.csv": train, "test.csv": "text\nd\n"}), {3: {"to_split": "test"}}))
    assert own.files["train.csv"] == b"text,label,split\na,x,train\nb,y,train\nc,x,test\n"


def test_votes_stay_and_a_correction_stands_beside_them():
    given = "text,annotator,label,spans\n" + "".join(
        f"{text},{who},{label},{span}\n"
        for text, span in (("so bad", "3-6"), ("so good", ""), ("so so", ""))
        for who, label in zip("abc", "yyx", strict=True)
    )
    written, notes = back(given, {0: {"text": "oh so bad"}, 3: {"label": "x"}, 6: GONE})
    assert written.splitlines() == [
        "text,annotator,label,spans,corrected label",
        *(f"oh so bad,{vote},6-9,y" for vote in ("a,y", "b,y", "c,x")),
        *(f"so good,{vote},,x" for vote in ("a,y", "b,y", "c,x")),
    ]
    assert notes == ["corrected-column"]


def test_parquet_keeps_its_schema_and_class_ids():
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["neg", "pos"]}}}}
    columns = {"text": [*"abc"], "label": pa.array([0, 1, 1], pa.int8()), "at": pa.array([1, 2, 3], pa.timestamp("ns"))}
    table = pa.table(columns, metadata={"huggingface": json.dumps(features)})
    pq.write_table(table, given := io.BytesIO(), compression="zstd")
    corpus = loaded({"a.parquet": given.getvalue()})
    written = pq.ParquetFile(io.BytesIO(own_file(edited(corpus, {0: GONE, 2: {"label": "neg"}})).data))
    assert written.schema_arrow.equals(table.schema, check_metadata=True)
    assert (written.read()["label"].to_pylist(), written.read()["at"]) == ([1, 0], table["at"][1:])
    assert written.metadata.row_group(0).column(0).compression == "ZSTD"
    assert loaded(own_file(LabelMapper({"pos": "good"}).apply(corpus)).files).classes == ("good", "neg")


def test_a_parquet_column_becomes_text_only_if_it_must():
    frame = pd.DataFrame(
        {"text": [*"abc"], "label": pd.array([0, 1, 1], "Int64"), "split": pd.Categorical(["train"] * 3)}
    )
    fixed = LabelMapper({"0": "bad"}).apply(edited(loaded({"a.parquet": parquet(frame)}), {2: {"to_split": "test"}}))
    own = own_file(fixed)
    written = pd.read_parquet(io.BytesIO(own.data))
    assert (written["label"].tolist(), list(written["split"].cat.categories)) == (["bad", "1", "1"], ["train", "test"])
    assert codes(own.notes) == ["column-type-changed"]


def test_an_archive_keeps_its_other_files():
    inside = {"set/README.md": b"read me", "set/.hidden": b"x", "set/train.csv": b"text,label\na,x\nb,y\nc,y\n"}
    own = own_file(edited(loaded({"a.zip": zipped(inside)}), {2: GONE}))
    assert unzipped(own.data) == inside | {"set/train.csv": b"text,label\na,x\nb,y\n"}


@pytest.mark.parametrize("pack", [dict, lambda files: {"a.zip": zipped(files)}])
def test_in_a_folder_per_class_a_file_moves(pack):
    files = {f"{label}/{at}.txt": f"{label} {at}".encode() for label in ("neg", "pos") for at in (1, 2, 3)}
    own = own_file(edited(loaded(pack(files)), {0: {"label": "pos"}, 1: {"text": "new"}, 5: GONE}))
    written = own.files if pack is dict else unzipped(own.data)
    assert sorted(written) == ["neg/2.txt", "neg/3.txt", "pos/1-2.txt", "pos/1.txt", "pos/2.txt"]
    assert (written["pos/1-2.txt"], written["neg/2.txt"], own.notes) == (b"neg 1", b"new", [])
    own = own_file(edited(loaded(pack(files)), {0: {"to_split": "test"}}))
    assert (loaded(own.files).sizes, own.notes) == ({"train": 5, "test": 1}, [])


def test_a_workbook_that_cannot_be_written_comes_back_as_xlsx_and_says_so_beforehand():
    def sheet(title, rows):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{title}">{body}</table:table>'

    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    sheets = sheet("Texts", [["text", "label"], *zip("abc", "xyy", strict=True)]) + sheet("Notes", [["=kept"]])
    body = f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body>"
    content = f"<office:document-content {spaces}>{body}</office:document-content>"
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    corpus = loaded({"a.ods": zipped(parts | {"content.xml": content})})
    own = own_file(edited(corpus, {2: {"label": "x"}}))
    book = openpyxl.load_workbook(io.BytesIO(own.data))
    assert (own.file_name, book["Texts"]["B4"].value, book["Notes"]["A1"].data_type) == ("a-fixed.xlsx", "x", "s")
    assert codes(what_comes_back(corpus)) == codes(own.notes) == ["format-changed"]


def test_a_number_stays_a_number_in_a_workbook():
    rows = [{"text": text, "label": label} for text, label in zip("abc", (1, -1, 1), strict=True)]
    own = own_file(edited(loaded({"a.xlsx": workbook(Texts=grid(rows))}), {2: {"label": "-1", "text": "=1+1"}}))
    cells = openpyxl.load_workbook(io.BytesIO(own.data)).active[4]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), (-1, "n")]


def test_what_cannot_be_written_comes_as_the_tidy_export(tmp_path):
    plain = corpus_of(train=[("a", "x"), ("b", "y"), ("c", "y")])
    write_splits(plain, tmp_path)
    for corpus, code in (
        (plain, "no-source-table"),
        (loaded({"a.parquet": download(plain, "Parquet").data}), "written-anew"),
        (read_corpus(tmp_path), "written-anew"),
    ):
        own = own_file(edited(corpus, {2: GONE}))
        assert codes(what_comes_back(corpus)) == codes(own.notes)[:1] == [code]
        assert loaded(own.files).splits["train"]["text"].tolist() == ["a", "b"]
