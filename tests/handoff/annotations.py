"""Annotations as Label Studio's editor saves them."""

import json

from pyhighlights_core.handoff.export import task_files
from pyhighlights_core.handoff.pull import pull_file
from pyhighlights_core.handoff.tasks import RowSelection


def result(*spans, label=None, origin="manual", words="words", kind="highlight", choices="label"):
    parts = [
        {"from_name": words, "type": "labels", "value": {"start": start, "end": end, "text": "", "labels": [kind]}}
        for start, end in spans
    ]
    if label is not None:
        parts.append({"from_name": choices, "type": "choices", "value": {"choices": [label]}})
    return [part | {"to_name": "text"} | ({"origin": origin} if origin else {}) for part in parts]


def export_tasks(run, *annotations):
    """`annotations` lists, for each training text in turn, what was submitted."""
    tasks = task_files([run], RowSelection("train"))[0].tasks
    found = []
    for number, (task, said) in enumerate(zip(tasks, annotations, strict=False), 1):
        defaults = {"completed_by": 1, "prediction": task["predictions"][0] | {"id": number}}
        said = [defaults | one for one in said]
        found.append({"id": number, "data": task["data"], "predictions": [number], "annotations": said})
    return found


def pull_tasks(run, tasks):
    return pull_file(run, "export.json", json.dumps(tasks).encode())


def highlighted_words(corpus, split):
    """Each row's highlighted words, or None."""
    rows = corpus.splits[split].itertuples()
    return [
        row.highlights and [word for word, flag in zip(row.tokens, row.highlights, strict=True) if flag] for row in rows
    ]
