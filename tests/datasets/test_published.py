"""The real download code, against a loopback server with small generated archives in the published layouts."""

import dataclasses
import functools
import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.votes import with_majority
from pyhighlights_core.datasets import PUBLISHED, BeerLoader, HateXplainLoader, HotelLoader, MoviesLoader, builtin
from pyhighlights_core.io.formats.hatexplain import read_hatexplain
from pyhighlights_core.prepare import remove_leakage
from pyhighlights_core.workspace.sources import open_corpus
from tests.helpers import refused


class Host:
    def __init__(self, folder):
        self.folder, self.requests = folder, []
        host = self

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                host.requests.append(self.path)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))

    def serve(self, name, content):
        (self.folder / name).write_bytes(content)
        return {
            "url": f"http://127.0.0.1:{self.server.server_port}/{name}",
            "sha256": hashlib.sha256(content).hexdigest(),
        }


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path)
    threading.Thread(target=host.server.serve_forever, args=(0.01,), daemon=True).start()
    yield host
    host.server.shutdown()
    host.server.server_close()


@pytest.fixture
def publish(host, monkeypatch):
    """Point a built-in name at files on the loopback server."""

    def publish(name, files):
        served = dict(host.serve(file, content).values() for file, content in files.items())
        monkeypatch.setitem(PUBLISHED, name, dataclasses.replace(PUBLISHED[name], files=served))

    return publish


def r2a(task="hotel_Location", annotated="1\tnear the beach\t0 0 1 0"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"data/oracle/{task}.train", 'task\tlabel\ttext\nt\t1.0\t"near the beach\nt\t0\tnull\n')
        archive.writestr(f"data/oracle/{task}.dev", "task\tlabel\ttext\nt\t0\tfar away\n")
        archive.writestr(f"data/target/{task}.train", f"label\ttext\trationale\n{annotated}\n")
    return buffer.getvalue()


def movies(docid="a.txt", end=4):
    spans = [
        [{"docid": docid, "start_token": 1, "end_token": 3}],
        [{"docid": docid, "start_token": 2, "end_token": end}],
    ]
    annotated = {"annotation_id": "x", "classification": "POS", "evidences": spans}
    bare = {"annotation_id": "b.txt", "classification": "NEG", "evidences": [], "docids": None}
    files = {"docs/a.txt": "a fine\nwarm film .\n", "docs/b.txt": "dull", "val.jsonl": json.dumps(bare)}
    files |= {"train.jsonl": f"{json.dumps(annotated)}\n{json.dumps(bare)}\n", "test.jsonl": json.dumps(annotated)}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"movies/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def hatexplain():
    def post(words, labels, rationales):
        annotators = [{"label": label} for label in labels.split()]
        return {"post_tokens": words.split(), "annotators": annotators, "rationales": rationales}

    posts = {
        "1": post("you utter fool", "offensive normal offensive", [[0, 1, 1], [0, 0, 1], [1]]),
        "2": post("nice day", "normal normal normal", []),
        "3": post("hard to say", "hatespeech normal offensive", []),
    }
    divisions = {"train": ["1", "3"], "val": ["2"], "test": ["2"]}
    return {"dataset.json": json.dumps(posts).encode(), "post_id_divisions.json": json.dumps(divisions).encode()}


def test_r2a_is_read_as_distributed_and_downloaded_once(host):
    served, seen = host.serve("data.zip", content := r2a()), []
    splits = HotelLoader(**served, progress=lambda *bytes_: seen.append(bytes_)).load()
    assert splits["train"][["text", "label", "highlights"]].values.tolist() == [
        ['"near the beach', 1, None],
        ["null", 0, None],
    ]
    assert splits["test"]["highlights"].tolist() == [[0, 0, 1]]
    assert seen[-1] == (len(content), len(content))
    assert HotelLoader(**served).corpus().sizes == {"train": 2, "val": 1, "test": 1}
    assert host.requests == ["/data.zip"]


@pytest.mark.parametrize(
    ("row", "code", "facts"),
    [
        ("1\ta b\t0 0 1", "invalid-highlights", ["2 words", "has 3 "]),
        ("1\ta b\t0", "invalid-highlights", ["2 words", "has 1 "]),
        ("1\ta b\t0 x", "invalid-highlights", ['"0 x"']),
        ("0.5\ta b\t0 1", "invalid-label", ['"0.5"']),
    ],
)
def test_r2a_refuses_any_misalignment_but_surplus_zeros(host, row, code, facts):
    with refused(code, "line 2:", *facts):
        BeerLoader(**host.serve("data.zip", r2a("beer0", row))).load()


def test_a_changed_or_missing_download_is_refused_and_not_kept(host, workspace):
    url = host.serve("data.zip", r2a())["url"]
    with refused("digest-mismatch", url):
        HotelLoader(url=url).load()
    with refused("download-failed", "answered 404"):
        HotelLoader(url=url + ".gone").load()
    assert not list(workspace.root.rglob("*.zip"))
    assert len(HotelLoader(url=url, sha256=None).load()["train"]) == 2


def test_an_unpinned_archive_of_the_users_is_read_afresh(tmp_path):
    for text in ("old", "new"):
        (tmp_path / "data.zip").write_bytes(r2a(annotated=f"1\t{text}\t1"))
        assert HotelLoader(url=tmp_path / "data.zip", sha256=None).load()["test"]["text"].tolist() == [text]


def test_movies_highlights_are_the_union_of_the_evidence(host):
    corpus = MoviesLoader(**host.serve("movies.tar.gz", movies())).corpus()
    assert corpus.classes == ("NEG", "POS")
    assert corpus.splits["train"]["text"].tolist() == ["a fine\nwarm film .\n", "dull"]
    assert corpus.splits["train"]["highlights"].tolist() == [[0, 1, 1, 1, 0], [0]]
    assert corpus.splits["test"]["label"].tolist() == [1]


@pytest.mark.parametrize(
    ("fault", "code", "fact"),
    [({"end": 9}, "invalid-highlights", "line 1:"), ({"docid": "../val.jsonl"}, "missing-file", "../val.jsonl")],
)
def test_movies_refuses_evidence_outside_its_document(host, fault, code, fact):
    with refused(code, fact):
        MoviesLoader(**host.serve("movies.tar.gz", movies(**fault))).load()


def test_wrong_tasks_are_refused_with_the_reason():
    with refused("unsupported-task", "fever"):
        open_corpus("fever")
    with refused("unknown-task", "beer0, beer1 or beer2"):
        BeerLoader("hotel_Location")


def test_hatexplain_keeps_every_vote_and_the_built_in_takes_the_majority(publish):
    publish("hatexplain", hatexplain())
    (url, sha256), (divisions_url, divisions_sha256) = PUBLISHED["hatexplain"].files.items()
    train = HateXplainLoader(url, divisions_url, sha256, divisions_sha256).load()["train"]
    assert train["label"].tolist() == [UNLABELLED] * 2 and train["highlights"].isna().all()
    assert train["annotator_labels"][0] == ["offensive", "normal", "offensive"]
    train = builtin("hatexplain").splits["train"]
    assert train["label"].tolist() == [2, UNLABELLED]
    assert train["highlights"].tolist() == [[0, 0, 1], [0, 0, 0]]


def test_handed_over_files_take_the_place_of_the_download(host, publish):
    publish("hatexplain", hatexplain())
    files = [host.folder / "post_id_divisions.json", host.folder / "dataset.json"]
    corpus = open_corpus(["hatexplain", *files])
    assert corpus.receipt.source == {"builtin": "hatexplain"}
    assert open_corpus("hatexplain").fingerprint == corpus.fingerprint
    assert host.requests == []
    with refused("wrong-file-count", "2 files"):
        builtin("hatexplain", files[:1])
    files[0].write_text("{}")
    with refused("digest-mismatch", "post_id_divisions.json"):
        builtin("hatexplain", files)


def test_the_command_line_takes_an_archive_after_the_name(host, publish, highlights):
    publish("beer1", {"data.zip": r2a("beer1")})
    result = highlights("prepare", "beer1", host.folder / "data.zip", "--out", host.folder / "out", "--json")
    assert json.loads(result.stdout)["rows"] == {"train": 2, "val": 1, "test": 1}
    assert host.requests == []


def test_the_page_downloads_and_stores_the_corpus(host, publish, workspace):
    publish("movies", {"movies.tar.gz": movies()})
    app = AppTest.from_string("from pages.audit import published\npublished.render()", default_timeout=60).run()
    (host.folder / "movies.tar.gz").rename(host.folder / "away")
    assert "could not be downloaded" in app.button[0].click().run().error[0].value
    (host.folder / "away").rename(host.folder / "movies.tar.gz")
    assert not app.button[0].click().run().exception
    assert workspace.corpus(app.session_state["corpus"]).name == "movies"


def test_real_hatexplain_posts_get_their_published_labels(real_data):
    folder = real_data / "hatexplain"
    files = folder / "dataset.json", folder / "post_id_divisions.json"
    corpus = with_majority(read_hatexplain(*files))
    counts = {name: frame["label"].value_counts().sort_index().tolist() for name, frame in corpus.splits.items()}
    assert counts == {"train": [483, 587, 430], "val": [110, 194, 118], "test": [594, 782, 548]}


real_hosts = pytest.mark.skipif(
    not os.environ.get("HIGHLIGHTS_TEST_DOWNLOADS"), reason="set HIGHLIGHTS_TEST_DOWNLOADS=1 to download 180 MB"
)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@real_hosts
@pytest.mark.parametrize(
    ("name", "distributed", "repaired"),
    [
        ("hotel_Location", [14472, 1812, 200], [12546, 1767, 200]),
        ("hotel_Service", [101484, 12688, 200], [84735, 12407, 200]),
        ("hotel_Cleanliness", [150098, 18764, 200], [125868, 18390, 200]),
        ("beer0", [32276, 6392, 200], [27973, 6388, 200]),
        ("beer1", [28984, 5720, 200], [25139, 5720, 200]),
        ("beer2", [25748, 4994, 200], [22436, 4994, 200]),
        ("movies", [1600, 200, 199], [1599, 200, 199]),
    ],
)
def test_the_real_archives_have_their_published_row_counts(downloads, name, distributed, repaired):
    splits = builtin(name, directory=downloads).splits
    assert list(map(len, splits.values())) == distributed
    assert list(map(len, remove_leakage(splits).values())) == repaired


@real_hosts
def test_the_real_hatexplain_has_its_published_row_counts(downloads):
    splits = builtin("hatexplain", directory=downloads).splits
    decided = {name: frame[frame["label"] != UNLABELLED] for name, frame in splits.items()}
    assert sum(map(len, decided.values())) == 20148 - 919
    assert sum(map(len, remove_leakage(decided).values())) == 20148 - 919 - 37


def test_a_login_page_is_not_kept_in_place_of_an_unpinned_archive(host, tmp_path):
    url = host.serve("movies.tar.gz", b"<html>Log in</html>")["url"]
    with refused("damaged-file", "movies.tar.gz"):
        MoviesLoader(url=url, sha256=None, directory=tmp_path / "cache").load()
    host.serve("movies.tar.gz", movies())
    assert "train" in MoviesLoader(url=url, sha256=None, directory=tmp_path / "cache").load()
