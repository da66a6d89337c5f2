import io
import json
import os

import pandas as pd
import pytest

from pyhighlights_core import audit_corpus, fix_corpus, open_corpus
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from tests.helpers import codes, refused

ROWS = [
    "Clause ID;text;label;split",
    "007;we may end it. Sent from my phone;Unfair;train",
    "008;=you may leave;Fair;train",
    "009;fees apply;Fair;train",
    "010;Fees  apply;Fair;test",
    "011;1.50;Unfair;test",
]
GIVEN = "\r\n".join(ROWS)


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "a.csv").write_bytes(GIVEN.encode())
    return path


@pytest.fixture
def fixed(source):
    """fixed(edits) is the lines of the source after those edits."""

    def fixed(edits):
        source.with_name("edits.csv").write_text(edits)
        return fix_corpus(open_corpus(source), edits="edits.csv").data.decode().split("\r\n")

    return fixed


def test_edits_phrases_and_leaks_in_one_call_which_can_be_repeated(highlights, tmp_path):
    (tmp_path / "edits.csv").write_text("id,label,remove\n008,Unfair,\n")
    words = ["fix", "a.csv", "--out", "b.csv", "--edits", "edits.csv", "--remove-phrase", "sent from my phone"]
    for _ in range(2):
        result = highlights(*words, "--remove-leakage", "--json")
        assert json.loads(result.stdout) == {"out": "b.csv", "changed": 2, "removed": 1}
        lines = (tmp_path / "b.csv").read_bytes().decode().split("\r\n")
        assert lines == [ROWS[0], "007;we may end it.;Unfair;train", "008;=you may leave;Unfair;train", *ROWS[4:]]
    assert pd.read_csv("b-changes.csv", dtype=str)["id"].tolist() == ["007", "008", "009"]
    assert sorted(os.listdir()) == ["a.csv", "b-changes.csv", "b.csv", "edits.csv"]  # noqa: PTH208


def test_a_table_that_a_spreadsheet_saved_again_changes_only_what_was_edited(fixed):
    edits = "ID;Split;Label;Text;Remove\n7;TRAIN;unfair;;\n8;train;FAIR;'=you may leave;no\n"
    edits += "9;;;;X\n10;Dev;;'- new;\n11;test;;1,5;\n"
    assert fixed(edits) == [*ROWS[:3], "010;'- new;Fair;val", ROWS[5]]


def test_a_text_that_a_spreadsheet_spoilt_is_no_edit(source, fixed):
    source.write_bytes(GIVEN.replace("fees apply", "外卖 fees 😀").encode())
    assert fixed("id,text\n008,#NAME?\n009,?? fees ??\n") == source.read_bytes().decode().split("\r\n")


def test_a_row_is_found_by_its_place_too(fixed):
    assert fixed("id,remove\na.csv:3,yes\n") == [*ROWS[:2], *ROWS[3:]]
    assert fixed("id,remove\n") == ROWS


@pytest.mark.parametrize(
    ("edits", "code", "fact"),
    [
        ("id,label\n007,Fair\n999,Fair\n", "unknown-id", "row 3"),
        ("id,label\n,Fair\n", "unknown-id", "row 2"),
        ("id,label\n007,Unfiar\n", "unknown-class", '"Unfair"'),
        ("id,split\n007,holdout\n", "invalid-split", "holdout"),
        ("id,remove\n007,maybe\n", "invalid-cell", "maybe"),
        ("id,text\n007,one\n7,two\n", "contradicting-edits", "row 2"),
        ("id,verdict\n007,Fair\n", "missing-column", "verdict"),
    ],
)
def test_a_faulty_edit_stops_it_all(fixed, edits, code, fact):
    with refused(code, fact):
        fixed(edits)


def test_an_id_that_repeats_needs_its_row(source, fixed):
    source.write_bytes(GIVEN.replace("Clause ID", "id").replace("008", "007").encode())
    with refused("ambiguous-id", "a.csv:2", "a.csv:3"):
        fixed("id,remove\n007,yes\n")
    assert fixed("id,file,row,remove\n007,a.csv,2,\n007,a.csv,3,yes\n")[1:] == [ROWS[1], *ROWS[3:]]


@pytest.mark.parametrize("out", ["a.csv", "sub/../a.csv", "link.csv", "hard.csv", "e.csv", ".", "b.parquet"])
def test_no_input_is_overwritten_and_no_format_misnamed(highlights, source, tmp_path, out):
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "e-changes.csv").write_text("id,remove\n007,yes\n")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    assert highlights("fix", "a.csv", "--out", out, "--edits", "e-changes.csv").exit_code == 2
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_a_folder_comes_back_whole_and_never_into_itself(highlights, tmp_path):
    files = {"train.csv": "text,label\na,x\nb,y\nc,y\n", "test.csv": "text,label\nc,y\n", "docs/notes.pdf": "kept"}
    for name, text in files.items():
        (tmp_path / "data" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "data" / name).write_text(text)
    (tmp_path / "link").symlink_to(tmp_path / "data")
    for out in ("data", "data/fixed", "link/fixed", "a.csv"):
        assert highlights("fix", "data", "--out", out, "--remove-leakage").exit_code == 2
    for flags in ([], ["--remove-leakage"], ["--remove-leakage"]):
        assert highlights("fix", "data", "--out", "fixed", *flags).exit_code == 0
    written = {
        path.relative_to(tmp_path / "fixed").as_posix(): path.read_text() for path in (tmp_path / "fixed").rglob("*.*")
    }
    assert written == files | {"train.csv": "text,label\na,x\nb,y\n"}
    assert (tmp_path / "fixed-changes.csv").is_file()


def test_a_second_output_of_class_folders_keeps_nothing_of_the_first(highlights, tmp_path):
    for name in ("neg/1.txt", "neg/2.txt", "pos/3.txt", "pos/4.txt"):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_text(f"the review in {name}")
    for edits in ("id,label\nneg/1.txt:1,pos\n", "id,remove\npos/4.txt:1,yes\n"):
        (tmp_path / "edits.csv").write_text(edits)
        assert highlights("fix", "data", "--out", "fixed", "--edits", "edits.csv").exit_code == 0
    assert sorted(path.parent.name + path.stem for path in (tmp_path / "fixed").rglob("*.txt")) == [
        "neg1",
        "neg2",
        "pos3",
    ]


def test_a_stored_corpus_has_its_log_applied_and_its_original_spared(highlights, workspace, source, tmp_path):
    corpus = workspace.corpus(workspace.store(open_corpus(source)))
    EditLog.of(workspace, corpus).append([Edit(corpus.provenance.key("train", 1), "label", "Unfair", "Fair")], "Ann")
    # It still holds the old label, as the issues table did.
    (tmp_path / "edits.csv").write_text("id,label,remove\n008,Fair,\n009,Fair,yes\n")
    assert highlights("fix", corpus.fingerprint, "--out", "a.csv").exit_code == 2
    result = highlights("fix", corpus.fingerprint, "--out", "b.csv", "--edits", "edits.csv", "--json")
    assert json.loads(result.stdout) == {"out": "b.csv", "changed": 1, "removed": 1}
    assert fix_corpus(open_corpus(source)).changed == 0


def test_a_corpus_without_a_file_comes_as_the_tidy_export():
    own = fix_corpus(open_corpus("demo"), remove_leakage=True, remove_phrases=["not there"], suffix=".parquet")
    assert {"no-source-table", "phrase-not-found"} <= set(codes(own.notes))
    assert 0 < own.removed == len(own.source) - len(pd.read_parquet(io.BytesIO(own.data)))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_the_issues_table_as_it_was_written_changes_nothing(highlights, tmp_path, suffix):
    texts = [
        "=1+1",
        "'=2",
        "two\r\nlines",
        "old\rMac",
        " padded ",
        "007",
        "TRUE",
        "bell\x07",
        "_x0041_",
        "",
        "a\n\ufeffb",
    ]
    rows = [{"id": f"-{at}x", "text": text, "label": ["+ve", "0.50"][at % 2]} for at, text in enumerate(texts)]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    assert highlights("audit", "a.json", "--issues", f"issues{suffix}").exit_code == 0
    result = highlights("fix", "a.json", "--out", "b.json", "--edits", f"issues{suffix}")
    assert (result.exit_code, pd.read_csv("b-changes.csv").values.tolist()) == (0, [])


def test_the_issues_table_of_a_file_that_has_grown_since_is_refused(highlights, tmp_path):
    rows = [f"the text of day {day},{'xy'[day % 2]}" for day in range(6)]
    (tmp_path / "week.csv").write_text("\n".join(["text,label", *rows]))
    assert highlights("audit", "week.csv", "--issues", "issues.csv").exit_code == 0
    (tmp_path / "week.csv").write_text("\n".join(["text,label", "a new one,x", *rows]))
    with refused("edits-of-another-version"):
        fix_corpus(open_corpus("week.csv"), edits="issues.csv")


def test_the_issues_table_serves_as_a_frame_and_the_apps_edits_apply_when_asked(workspace, tmp_path):
    (tmp_path / "week.csv").write_text("text,label\none day,x\nanother day,y\n")
    corpus = open_corpus("week.csv")
    assert fix_corpus(corpus, edits=audit_corpus(corpus).rows().assign(label="x")).changed == 1
    stored = workspace.corpus(workspace.store(corpus))
    EditLog.of(workspace, stored).append([Edit(stored.provenance.key("train", 0), "label", "y", "x")], "Ada")
    assert codes(fix_corpus(corpus).notes) == ["edits-not-applied"]
    assert fix_corpus(corpus, with_edits=True).changed == 1
