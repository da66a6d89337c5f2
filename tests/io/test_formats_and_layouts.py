import gzip
import hashlib
import io
import json
import pickle
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pytest

from pyhighlights_core.io import ReadOptions, dataset_id, limits, read_corpus
from pyhighlights_core.io.archives import unpack
from pyhighlights_core.workspace.sources import open_corpus
from tests.helpers import refused
from tests.io.views import notes, rows

ROWS = [("NA", "1"), ("007", "0"), ("two\nlines", "1")]
FRAME = pd.DataFrame({"text": [text for text, _ in ROWS], "label": [1.0, 0.0, 1.0]})
CSV = FRAME.to_csv(index=False)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(**sheets):
    data = io.BytesIO()
    with pd.ExcelWriter(data, engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2)
    return data.getvalue()


FILES = {
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("records", "columns", "split", "index", "table")},
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "lines": FRAME.to_json(orient="records", lines=True),
    "a.parquet": FRAME.to_parquet(),
    "a.xlsx": workbook(data=FRAME),
    "workbook": workbook(data=FRAME),
    "really-text.xls": CSV,
    "a.csv.gz": gzip.compress(CSV.encode()),
    "a.zip": zipped({"x/a.csv": CSV, "x/readme.txt": "Hello", "__MACOSX/x/._a.csv": "\0"}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_rows(load, name):
    assert rows(load(FILES[name], name)) == ROWS


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv.gz", "a.zip", "records.json"])
def test_a_file_cut_short_gets_a_message(load, name):
    with refused("invalid-json" if name.endswith(".json") else "damaged-file", name):
        load(FILES[name][:-30], name)


def test_sheets(load):
    content = workbook(About=FRAME[:1], Texts=FRAME, Old=FRAME[:2])
    assert 'read "Texts", not "About" or "Old"' in notes(load(content, "a.xlsx"), "sheets-not-read")
    assert rows(load(content, "a.xlsx", sheet="old")) == ROWS[:2]
    assert load(workbook(Train=FRAME, Test=FRAME[:1]), "a.xlsx").sizes == {"train": 3, "test": 1}
    with refused("invalid-split", "a.xlsx (sheet Texts), row 4"):
        load(workbook(About=FRAME[:1], Texts=FRAME.assign(split=["", "train", "test"])), "a.xlsx")


def test_a_folder_of_split_files_among_strays(write, tmp_path):
    for name in ("train.csv", "train_old.csv", "test-00000.csv", "test-00001.csv", "queries.csv", "SOURCE.md"):
        write(name, CSV)
    write("dev.jsonl.gz", gzip.compress(FILES["lines"].encode()))
    corpus = read_corpus(tmp_path)
    assert corpus.sizes == {"train": 3, "val": 3, "test": 6}
    assert ": queries.csv and train_old.csv." in notes(corpus, "files-not-read")
    assert ": test-00000.csv and test-00001.csv." in notes(corpus, "tables-joined")


@pytest.mark.parametrize("files", [("a_v1.csv", "a_v2.csv"), ("train_0.csv", "train_1.csv", "test_0.csv")])
def test_versions_and_folds_are_not_joined(load, files):
    with refused("ambiguous-table", *files[:2]):
        load(zipped(dict.fromkeys(files, CSV)), "a.zip")


ITEMS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zipped({"reviews.csv": CSV, "test.csv": CSV, "other.csv": "x,y\n1,2"})),
        ("a.xlsx", workbook(Sheet1=FRAME, Test=FRAME, other=FRAME[["label"]])),
        ("a.json", json.dumps({"data": ITEMS, "test": ITEMS, "other": [{"x": 1}]})),
    ],
    ids=range(3),
)
def test_the_one_like_table_beside_a_test_split_is_for_training(load, name, content):
    corpus = load(content, name)
    assert corpus.sizes == {"train": 3, "test": 3}
    assert notes(corpus, "assumed-training-split")
    assert "other" in "".join(notes(corpus, f"{what}-not-read") for what in ("files", "sheets", "keys"))


@pytest.mark.parametrize("classes", [("hr", "sales", "testing"), ("development", "sales", "training")])
def test_class_folders_lose_nothing_unsaid(load, classes):
    files = {f"mail/{label}/{name}": "words" for label in classes for name in ("notice 1.txt", "2.md", "2020/3", "4")}
    corpus = load(zipped(files | {"mail/spam/1.msg": "x", "docs/README": "Hello"}), "a.zip")
    assert (corpus.classes, corpus.sizes) == (classes, {"train": 12})
    assert "mail/spam/1.msg" in notes(corpus, "files-not-read")
    assert "3 inner folders" in notes(corpus, "nested-class-folders")


def test_a_merged_label_holds_for_each_of_its_rows(load):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in ("text", "label"), ("a", "x"), ("b",), ("c", "y"), ("d",):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(data)
    corpus = load(data.getvalue(), "a.xlsx")
    assert rows(corpus) == [("a", "x"), ("b", "x"), ("c", "y"), ("d", None)]
    assert "1 merged cell" in notes(corpus, "merged-cells")


def test_split_files_are_named_after_their_folder(write):
    assert read_corpus(write("hotels/train.csv", CSV)).name == "hotels"
    assert read_corpus([write("hotels/train.csv", CSV), write("hotels/test.csv", CSV)]).name == "hotels"
    assert read_corpus(write(".upload/train.csv", CSV)).name == "train"


def test_a_folder_per_class(write, tmp_path, load):
    files = {"train/pos/1.txt": "good", "train/neg/1.txt": "bad", "test/neg/1.txt": "dull", "README": "Hello"}
    for name, content in files.items():
        write(f"films/{name}", content)
    for corpus in read_corpus(tmp_path / "films"), load(zipped(files), "films.zip"):
        assert rows(corpus) + rows(corpus, "test") == [("bad", "neg"), ("good", "pos"), ("dull", "neg")]


def test_the_receipt_repeats_the_reading(write, tmp_path):
    paths = [write("train.csv", CSV), write("test.csv", CSV)]
    corpus = read_corpus(paths, ReadOptions(tokens="characters"))
    digest = hashlib.sha256(CSV.encode()).hexdigest()
    source = corpus.receipt.source
    assert source == {"files": {"test.csv": digest, "train.csv": digest}, "options": {"tokens": "characters"}}
    assert read_corpus(paths[::-1], ReadOptions(**source["options"])).fingerprint == corpus.fingerprint
    assert str(tmp_path) not in corpus.receipt.model_dump_json()


def test_a_hugging_face_dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    features = datasets.Features(sentence=datasets.Value("string"), label=datasets.ClassLabel(names=["neg", "pos"]))
    for split, labels in {"train": [1, 0], "validation": [0, 0], "test": [-1, -1]}.items():
        part = datasets.Dataset.from_dict({"sentence": ["good", "bad"], "label": labels}, features)
        part.to_parquet(tmp_path / "films" / f"{split}.parquet")
    for corpus in read_corpus(f"hf:{tmp_path / 'films'}"), read_corpus(tmp_path / "films"):
        assert rows(corpus) == [("good", "pos"), ("bad", "neg")]
        assert rows(corpus, "test") == [("good", None), ("bad", None)]


def test_a_mistyped_path_is_no_dataset_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [dataset_id(word) for word in ("hf:owner/name", "data/reviews")] == ["owner/name", None]
    for opener, code in (read_corpus, "missing-file"), (open_corpus, "unknown-corpus"):
        with refused(code, "hf:owner/name"):
            opener("data/reviews")


def test_a_pickle_is_refused_with_the_line_that_converts_it(load):
    with refused("pickle-refused", "read_pickle"):
        load(pickle.dumps(FRAME), "a.csv")


@pytest.mark.parametrize(
    ("name", "content", "code", "facts"),
    [
        ("a.json", "[" * 100_000, "over-limit", ["100 levels"]),
        ("a.json", '{"a":' * 150 + "1" + "}" * 150, "over-limit", ["100 levels"]),
        ("a.csv", f"text,label\n{'a ' * 100_001},x\nb,y", "over-limit", ["row 2,", "100,000 words"]),
        ("a.csv", "text,label\n" + "".join(f"a,{n % 2001}\n" for n in range(5000)), "over-limit", ["2,000 classes"]),
        (
            "a.jsonl",
            '{"text": "a", "label": 1}\n{"text": "\\ud83d", "label": 0}',
            "invalid-json",
            ["line 2:", "\\ud83d"],
        ),
        ("a.jsonl", '{"text": "a", "label": 1}\n\n{"text": oops}', "invalid-json", ["line 3, character 10"]),
        ("a.pdf", "%PDF-1.7", "unsupported-format", ["a.pdf"]),
    ],
    ids=range(7),
)
def test_refusals(load, name, content, code, facts):
    with refused(code, *facts):
        load(content, name)


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_an_empty_file_keeps_its_problem_apart_from_the_advice(load, name):
    with refused("no-rows") as caught:
        load("", name)
    assert caught.value.problem == f"{name} is empty."


def test_sizes_are_capped(load, monkeypatch):
    for limit in "FILE_SIZE", "UNPACKED_SIZE":
        monkeypatch.setattr(limits, limit, getattr(limits, limit)._replace(most=1))
    big = b"a,b\n" * 2**19
    for name, content in {"a.gz": gzip.compress(big), "a.zip": zipped({"a.csv": big}), "a.csv": big}.items():
        with refused("over-limit", name, " 1 MB"):
            load(content, name)


def test_one_far_off_cell_does_not_fill_the_memory(load):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(data)
    with refused("over-limit", "100,000,000 cells"):
        load(data.getvalue(), "a.xlsx")


def test_unpacking_stays_in_its_folder(write, tmp_path):
    with refused("unsafe-path", "../out.txt"):
        unpack(write("a.zip", zipped({"../out.txt": "x"})), tmp_path / "into")
    assert not (tmp_path / "out.txt").exists()
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        tar.add(write("a.csv", CSV), "data/a.csv")
    unpack(tmp_path / "a.tar.gz", tmp_path / "into")
    assert sorted(path.name for path in (tmp_path / "into").rglob("*")) == ["a.csv", "data"]


@pytest.mark.parametrize(
    ("name", "sizes", "classes", "code", "fact"),
    [
        ("banking77", {"train": 10003, "test": 3080}, 77, None, ""),
        ("hatexplain", {"train": 1500, "val": 422, "test": 1924}, [587, 483, 430], "majority-vote", ""),
        ("movies", {"train": 1400, "val": 200, "test": 200}, [700, 700], None, ""),
        ("sdg", {"train": 1251}, [635, 616], "column-guessed", "nli_label"),
        ("sms-spam/SMSSpamCollection", {"train": 5574}, [4827, 747], "quotes-as-text", ""),
        ("tweet-sentiment", {"train": 27481}, [11118, 8582, 7781], "partial-words", "1,414 rows"),
        ("unfair-tos", {"train": 17383}, [16009, 1374], "group-guessed", "document"),
        ("waimai", {"train": 11987}, [7987, 4000], "tokenizer-guessed", ""),
    ],
)
def test_real_corpora_load_with_no_options(real_data, name, sizes, classes, code, fact):
    corpus = read_corpus(real_data / name)
    assert corpus.sizes == sizes
    assert classes in (len(corpus.classes), corpus.splits["train"]["label"].value_counts().tolist())
    assert code is None or (notes(corpus, code) and fact in notes(corpus, code))
