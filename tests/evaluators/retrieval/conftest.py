import json

import pytest

DOCUMENTS = {
    "1": "The cat sat on the mat",
    "2": "A cat chased a mouse",
    "3": "Dogs bark at the cat",
    "4": "Shares fell on the stock market",
    "5": "The market sells fish",
}
QUERIES = {"1": "cat and mouse", "2": "stock market", "3": "fish"}
JUDGEMENTS = [("1", "2", 2), ("1", "3", 0), ("2", "4", 1)]


@pytest.fixture
def beir(tmp_path):
    """beir(documents=..., queries=..., train=[...]) writes a folder in the BEIR layout."""

    def write(name="pets", documents=DOCUMENTS, queries=QUERIES, test=JUDGEMENTS, **splits):
        folder = tmp_path / name
        (folder / "qrels").mkdir(parents=True)
        for file, texts in (("corpus", documents), ("queries", queries)):
            lines = [json.dumps({"_id": key, "text": text}) + "\n" for key, text in texts.items()]
            (folder / f"{file}.jsonl").write_text("".join(lines))
        for split, rows in {"test": test, **splits}.items():
            lines = ["\t".join(map(str, row)) + "\n" for row in [("query-id", "corpus-id", "score"), *rows]]
            (folder / "qrels" / f"{split}.tsv").write_text("".join(lines))
        return folder

    return write


@pytest.fixture(autouse=True)
def _quick_runs(worker_in_this_process):
    pass


@pytest.fixture
def minilm(hub_model):
    return hub_model("sentence-transformers/all-MiniLM-L6-v2")
