"""HateXplain's published layout: every annotator's label and rationale for each post."""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.published import layout_errors
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

CLASSES = ("hatespeech", "normal", "offensive")
CREDIT = Note(
    "HateXplain, by Mathew et al. (2021). Three crowd workers labelled each post. It contains slurs and hate speech.",
    code="credit",
)


def read_hatexplain(dataset: Path, divisions: Path) -> Corpus:
    """The corpus in `dataset.json` and `post_id_divisions.json`: every vote, and no label or highlight yet."""
    with layout_errors(dataset.name, "HateXplain"):
        posts = dict(json.loads(dataset.read_bytes()))
    with layout_errors(divisions.name, "HateXplain"):
        listed = json.loads(divisions.read_bytes())
        ids = {name: list(map(str, listed[name])) for name in SPLITS}
    splits = {name: _frame(posts, post_ids, dataset.name) for name, post_ids in ids.items() if post_ids}
    if not splits:
        raise InputError(f"{divisions.name} lists no post.", code="no-rows")
    notes = [CREDIT]
    if unlisted := len(posts.keys() - {post for post_ids in ids.values() for post in post_ids}):
        notes.append(
            Note(f"Posts that {divisions.name} puts in no split were left out: {unlisted:,}.", code="rows-not-read")
        )
    return Corpus("hatexplain", splits, CLASSES, receipt=Receipt(notes=tuple(notes)))


def _frame(posts: dict[str, Any], ids: list[str], file: str) -> pd.DataFrame:
    tokens, votes, masks = [], [], []
    for post_id in ids:
        place = f"{file}, post {quoted(post_id)}"
        if post_id not in posts:
            raise InputError(f"{place} is listed in a split, but the file does not hold it.", code="wrong-layout")
        with layout_errors(place, "HateXplain"):
            post = posts[post_id]
            tokens.append(list(map(sys.intern, post["post_tokens"])))
            votes.append([str(annotator["label"]) for annotator in post["annotators"]])
            masks.append([[int(bool(flag)) for flag in row] for row in post["rationales"]])
        if unknown := set(votes[-1]) - set(CLASSES):
            raise InputError(
                f"{place}: the label {quoted(min(unknown))} is not {listing(CLASSES, last='or')}.", code="unknown-class"
            )
    other: dict[str, Any] = {"annotator_labels": votes, "annotator_highlights": masks}
    return make_frame(list(map(" ".join, tokens)), tokens, [UNLABELLED] * len(ids), other=other)
