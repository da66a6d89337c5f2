import json

import pandas as pd

from pyhighlights_core.handoff.export import LabelStudioExporter, label_studio, task_files
from pyhighlights_core.handoff.tasks import RowSelection
from tests.helpers import corpus_of, refused, stored_run

CORPUS = corpus_of(train=[("fine", "pos"), ("poor", "neg")], test=[("so  so", "neg"), ("so  so", "pos")])


def spans(task):
    return [tuple(part["value"].values()) for part in task["predictions"][0]["result"]]


def test_any_frame_with_the_columns_converts():
    frame = pd.DataFrame({"tokens": [["a", "a", "b"]], "selected": [[1, 2]], "label": [1], "predicted": [0]})
    (task,) = json.loads(json.dumps(label_studio(frame, "m1", ["why"], 0.5)))
    assert task["data"] == {"text": "a a b", "label": 1, "predicted": 0}
    assert (task["predictions"][0]["model_version"], task["predictions"][0]["score"]) == ("m1", 0.5)
    assert spans(task) == [(2, 3, "a", ["why"]), (4, 5, "b", ["why"])]
    assert spans(label_studio(frame.assign(text="aab"), merge=True)[0]) == [(1, 3, "ab", ["highlight"])]
    with refused("missing-column", 'column "selected"'):
        label_studio(frame.drop(columns="selected"))
    with refused("invalid-highlights", "Word 3"):
        label_studio(frame.assign(selected=[[3]]))


def test_one_file_per_seed_beside_its_predictions(workspace):
    run = stored_run(workspace, CORPUS, lambda tokens, seed: [-seed % len(tokens)], seeds=(0, 7))
    written = LabelStudioExporter(workspace.root, only=1).export()
    assert list(written) == [run.folder / f"label-studio-seed={seed}.json" for seed in (0, 7)]
    assert [rows["sample_id"].tolist() for rows in written.values()] == [[1], [1]]
    (task,) = json.loads((run.folder / "label-studio-seed=7.json").read_bytes())
    assert spans(task) == [(4, 6, "so", ["highlight"])]
    assert task["data"]["key"] == task_files([run], RowSelection())[0].tasks[1]["data"]["key"]


def test_a_class_that_was_never_predicted_writes_no_file(workspace):
    run = stored_run(workspace, CORPUS, predicted=lambda row, seed: 0)
    assert LabelStudioExporter(only=1, column="predicted").export() == {}
    assert not list(run.folder.glob("label-studio*"))
    with refused("missing-column", '"class"'):
        LabelStudioExporter(only=1, column="class").export()
