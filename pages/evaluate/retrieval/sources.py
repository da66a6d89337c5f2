"""Where a collection comes from: uploads, a folder, an earlier search or the example."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import visitor
from pages.widgets.memo import remembered
from pages.widgets.uploads import on_disk, one_file, several_files
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.audit import CollectionAudit, audit_collection
from pyhighlights_core.evaluators.retrieval.collection import Collection
from pyhighlights_core.evaluators.retrieval.example import example_collection
from pyhighlights_core.evaluators.retrieval.reading import build_collection, read_collection
from pyhighlights_core.io.layout import Member, members_of, unpack_member
from pyhighlights_core.runs.run import Run

SOURCE, EARLIER = "retrieval-source", "retrieval-earlier"
_FILES = {
    "documents": "What is searched. Columns: **id**, **text**, and **title** if you like.",
    "queries": "The questions. Columns: **id**, **text**.",
    "judgements": "The right answers. Columns: **query-id**, **doc-id**, **score** (0 is not relevant). Or TREC qrels.",
}

AuditedCollection = tuple[Collection, CollectionAudit]


def render(runs: Sequence[Run]) -> AuditedCollection | None:
    """None until the user has given all that a collection needs."""
    ways = {"files": "Three files", "zip": "A zip"}
    ways |= {"folder": "A folder"} if visitor.may_type_paths() else {}
    ways |= {"earlier": "Used before"} if runs else {}
    ways |= {"example": "A small example"}
    way = st.radio("Collection", list(ways), format_func=ways.__getitem__, key=SOURCE, horizontal=True)
    if way == "files":
        return _three_files()
    if way == "earlier":
        return _earlier(runs)
    if way == "example":
        return _example()
    layout = "In the BEIR layout: corpus.jsonl, queries.jsonl and qrels/test.tsv"
    if way == "zip":
        upload = one_file(layout, key="retrieval-zip")
        return _load_once(upload.file_id, lambda: _read_zip(upload)) if upload else None
    if typed := st.text_input(layout, placeholder="~/cranfield", key="retrieval-folder").strip().strip('"'):
        path = visitor.readable_path(typed)
        files = [file.path for file in members_of(path)] or [path]
        states = [(file, file.stat().st_mtime_ns) for file in files if file.exists()]
        return _load_once((path, states), lambda: read_collection(path))
    return None


def _three_files() -> AuditedCollection | None:
    uploads: dict[str, Sequence[UploadedFile]] = {}
    for place, (role, meaning) in zip(st.columns(3), _FILES.items(), strict=True):
        with place:
            uploads[role] = several_files(role.capitalize(), key=f"retrieval-{role}")
        place.caption(meaning)
    if not all(uploads.values()):
        st.info(
            "Upload all three, as CSV, Excel, JSON Lines or Parquet. Or choose the small example to see how it works."
        )
        return None

    roles = [role for role, given in uploads.items() for _ in given]
    every = [upload for given in uploads.values() for upload in given]

    def read() -> Collection:
        files: dict[str, list[Member]] = {role: [] for role in uploads}
        with on_disk(*every) as paths:
            for role, path in zip(roles, paths, strict=True):
                files[role] += unpack_member(Member(PurePosixPath(path.name), path), paths[0].parent)
            for role, found in files.items():
                if not found or len({file.name for file in found}) < len(found):
                    raise InputError(
                        f"The {role} need at least one file, and no two of the same name.", code="duplicate-file"
                    )
            return build_collection(_name(paths[0]), files, [])

    return _load_once([upload.file_id for upload in every], read)


def _read_zip(upload: UploadedFile) -> Collection:
    with on_disk(upload) as (path,):
        return replace(read_collection(path), name=_name(path))


def _name(path: Path) -> str:
    """That of the file, unless every collection has such a file."""
    return "My collection" if path.stem.lower().partition(".")[0] in ("corpus", "documents", "docs") else path.stem


def _earlier(runs: Sequence[Run]) -> AuditedCollection:
    newest = {str(run.manifest.inputs.get("collection")): run for run in reversed(runs)}
    titles = {fingerprint: f"{run.manifest.corpus_name} · {fingerprint[:6]}" for fingerprint, run in newest.items()}
    run = newest[st.selectbox("Which one", list(titles), format_func=titles.__getitem__, key=EARLIER)]
    return _load_once(run.folder, lambda: Collection.load(run.folder, run.manifest.corpus_name))


def _example() -> AuditedCollection:
    collection, audit = _load_once("example", example_collection)
    st.caption("Generated clauses of a lease, and a tenant's questions. Your own three files would look like these.")
    tables = (
        collection.documents.rename(columns={"docid": "id"}),
        collection.queries.rename(columns={"qid": "id"}),
        collection.judgements.drop(columns="split").set_axis(["query-id", "doc-id", "score"], axis=1),
    )
    for place, role, table in zip(st.columns(3), _FILES, tables, strict=True):
        place.markdown(f"**{role.capitalize()}**")
        place.dataframe(table, hide_index=True, height=178)
    return collection, audit


def _load_once(asked: object, read: Callable[[], Collection]) -> AuditedCollection:
    return remembered("retrieval-collection", asked, lambda: (collection := read(), audit_collection(collection)))
