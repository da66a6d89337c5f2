"""A folder, an archive or some files as a collection: which file is what, and which id means which text."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath, PurePosixPath

import pandas as pd

from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.collection import OWN_DOCUMENT, Collection
from pyhighlights_core.evaluators.retrieval.tables import read_judgements, read_texts
from pyhighlights_core.io import layout, limits
from pyhighlights_core.io.formats.detection import TABLE_SUFFIXES
from pyhighlights_core.io.layout import Member
from pyhighlights_core.io.source import pause_gc
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

# In this order, since "corpus-queries.tsv" holds queries and "query-relevance.tsv" judgements.
_ROLES = {
    "judgements": {"qrels", "qrel", "judgements", "judgments", "relevance"},
    "queries": {"queries", "query", "topics", "questions"},
    "documents": {"corpus", "documents", "docs", "collection", "passages"},
}
_USUAL_FILES = {"documents": "corpus.jsonl", "queries": "queries.jsonl", "judgements": "qrels/test.tsv"}
_NO_TABLES = {".md", ".pdf", ".html", ".py", ".npy", ".pkl", ".pickle", ".log"}

_Texts = dict[Member, pd.DataFrame]


@pause_gc()
def read_collection(source: str | Path | Sequence[str | Path], qrels: str | Path | None = None) -> Collection:
    """Read documents, queries and relevance judgements.

    Args:
        source: A folder or archive in the BEIR layout, or its files. Several collections are pooled.
        qrels: Judgements to use in place of the source's.

    Returns:
        A `Collection`, with the frames `documents`, `queries` and `judgements`.

    Raises:
        InputError: A file is missing or malformed, or an id could mean two texts.
    """
    paths = [_require_path(path) for path in ([source] if isinstance(source, str | Path) else source)]
    if not paths:
        raise InputError("Name a folder with documents, queries and judgements.", code="missing-file")
    titles = (path.parent.name if _role_of(path.name) and path.is_file() else path.name for path in paths)
    name = layout.printable(listing(dict.fromkeys(title.removesuffix(".zip") for title in titles), 3))
    with tempfile.TemporaryDirectory(prefix="highlights-") as folder:
        members = _members(paths, Path(folder))
        files: dict[str, list[Member]] = {role: [] for role in _ROLES}
        for file in members:
            if role := _role(file):
                files[role].append(file)
        if qrels is not None:
            files["judgements"] = _members([_require_path(qrels)], Path(folder))
        if lacking := [role for role in _USUAL_FILES if not files[role]]:
            raise InputError(
                f"{name} has no {listing(lacking, last='or')}: no file is named like "
                f"{listing((_USUAL_FILES[role] for role in lacking), last='or')}. "
                f"It holds {listing(file.name for file in members) or 'no files'}.",
                code="missing-file",
            )
        notes = layout.unread_note(members, [file for found in files.values() for file in found])
        return build_collection(name, files, notes)


def files_read(source: Sequence[Path], qrels: Path | None) -> list[Path]:
    """The files on disk that `read_collection` takes a collection from, with the judgements that `qrels` replaces."""
    paths, judgements = list(map(_require_path, source)), [_require_path(qrels)] if qrels else []
    found = [*paths, *judgements, *(file.path for path in judgements for file in layout.members_of(path))]
    for path, name in _unique_names(paths).items():
        found += [file.path for file in layout.members_of(path) if _role(file._replace(name=name / file.name))]
    return found


def build_collection(name: str, files: Mapping[str, Sequence[Member]], notes: list[Note]) -> Collection:
    """For a caller that knows which files hold the "documents", the "queries" and the "judgements"."""
    documents = {file: read_texts(file, "documents", notes) for file in files["documents"]}
    queries = {file: read_texts(file, "queries", notes) for file in files["queries"]}
    judgements = {file: read_judgements(file, notes) for file in files["judgements"]}
    all_documents = _concat_texts(documents, judgements, "docid", notes)
    all_queries = _concat_texts(queries, judgements, "qid", notes)
    own = _own_documents(all_queries, all_documents)
    return Collection(
        name,
        all_documents[["docid", "text"]],
        all_queries[["qid", "text"]].assign(**({OWN_DOCUMENT: own} if own.ne("").any() else {})),
        pd.concat(judgements.values(), ignore_index=True),
        tuple(notes),
    )


def _own_documents(queries: pd.DataFrame, documents: pd.DataFrame) -> pd.Series:
    """For each query, the document with its id and its text, with or without the document's title. Else ""."""
    pairs = queries[["qid", "given_id", "text"]].merge(documents, on="given_id", suffixes=("_asked", ""))
    asked = pairs["text_asked"].map(normalize)
    same = pairs[(asked == pairs["text"].map(normalize)) | (asked == pairs["body"].map(normalize))]
    own = dict(zip(same["qid"], same["docid"], strict=True))
    return queries["qid"].map(lambda qid: own.get(qid, ""))


def _require_path(given: str | Path) -> Path:
    path = os.path.abspath(os.path.expanduser(given))  # noqa: PTH100, PTH111  (links keep their own name)
    if not str(given).strip() or not (os.path.isdir(path) or os.path.isfile(path)):  # noqa: PTH112, PTH113
        raise InputError(f"There is no file or folder {quoted(given, 200)}. Check the spelling.", code="missing-file")
    return Path(path)


def _short_name(path: PurePath, folders: Sequence[PurePath]) -> PurePosixPath:
    """Without the start that `folders` share, which is nothing if they are on different drives."""
    shared = os.path.commonprefix([folder.as_posix().split("/") for folder in folders])  # noqa: RUF071
    return PurePosixPath(layout.printable("/".join(path.as_posix().split("/")[len(shared) :])))


def _unique_names(paths: list[Path]) -> dict[Path, PurePosixPath]:
    folders = [path if path.is_dir() else path.parent for path in paths]
    return {path: _short_name(path, folders) for path in paths}


def _members(paths: list[Path], scratch: Path) -> list[Member]:
    """Every file, extracted, under a name that tells the sources apart."""
    found = []
    for path, name in _unique_names(paths).items():
        if path.is_dir():
            found += [file._replace(name=name / file.name) for file in layout.members_of(path)]
        elif _role_of(path.name) and path.suffix.lower() != ".zip":
            found.append(Member(name, path))
        else:
            for file in layout.unpack_member(Member(PurePosixPath(name.name), path), scratch):
                apart = name if len(paths) > 1 and file.path != path else name.parent
                found.append(file._replace(name=apart / file.name))
    return [inner for file in found for inner in (layout.unpack_member(file, scratch) if _role(file) else [file])]


def _role_of(name: str) -> str | None:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
    return next((role for role, usual in _ROLES.items() if words & usual), None)


def _folder_role(folder: str) -> str | None:
    return next((role for role, usual in _ROLES.items() if folder.lower() in usual), None)


def _role(file: Member) -> str | None:
    suffix = file.name.suffix.lower()
    if suffix in _NO_TABLES or file.name.name.lower().startswith("readme"):
        return None
    folders = filter(None, map(_folder_role, reversed(file.name.parent.parts)))
    by_folder, by_name = next(folders, None), _role_of(file.name.name)
    # A whole collection may lie in a folder called "corpus", so there the file's own name goes first.
    role = (by_name or by_folder) if by_folder == "documents" else (by_folder or by_name)
    # BEIR's judgements are named after their split alone.
    return role or ("judgements" if file.split and suffix in TABLE_SUFFIXES else None)


def _concat_texts(texts: _Texts, judgements: _Texts, column: str, notes: list[Note]) -> pd.DataFrame:
    """The files end to end. If two of them use one id, every id gets its file's name, in `judgements` as well."""
    joined = pd.concat(texts.values(), ignore_index=True).assign(given_id=lambda rows: rows["id"])
    limits.ROWS.check(len(joined), listing(file.name for file in texts))
    if not joined["id"].is_unique:
        for file, rows in judgements.items():
            rows[column] = _qualify_ids(rows, column, file, texts)
        joined["id"] = [f"{file.name}:{one}" for file, rows in texts.items() for one in rows["id"]]
        notes.append(
            Note(
                f"{listing(file.name for file in texts)} use the same ids, so each id starts with its file's name, "
                f"as in {quoted(joined['id'].iloc[0])}.",
                code="ids-prefixed",
            )
        )
    return joined.rename(columns={"id": column})


def _qualify_ids(rows: pd.DataFrame, column: str, judged_in: Member, texts: _Texts) -> list[str]:
    """A judgement means the files nearest to its own, and of those the one that is named after its split."""
    nearness = {file: len(os.path.commonprefix([file.name.parts[:-1], judged_in.name.parts[:-1]])) for file in texts}  # noqa: RUF071
    ids = {file: set(texts[file]["id"]) for file in texts if nearness[file] == max(nearness.values())}
    prefixes = tuple(f"{file.name}:" for file in texts)
    found = []
    for split, one in zip(rows["split"], rows[column], strict=True):
        holders = [file for file in ids if one in ids[file]]
        holders = [file for file in holders if file.split == split] or holders or [next(iter(ids))]
        if len(holders) > 1:
            raise InputError(
                f"{judged_in.name} names the id {quoted(one)}, which is in {listing(file.name for file in holders)}. "
                f"Write it as {quoted(f'{holders[0].name}:{one}', 200)}, or give each file a folder of its own, "
                "with its judgements.",
                code="ambiguous-id",
            )
        found.append(one if one.startswith(prefixes) else f"{holders[0].name}:{one}")
    return found
