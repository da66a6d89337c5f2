"""A run with its corpus and its reviews as one zip file, laid out as a workspace that holds nothing else."""

import itertools
import json
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.archives import unpack
from pyhighlights_core.io.files import PICKLE_SUFFIXES
from pyhighlights_core.runs.archive_checks import check_run, read_reviews, validate_corpus
from pyhighlights_core.runs.corrections import RunCorrections
from pyhighlights_core.runs.review_database import STORED_COLUMNS, ReviewDatabase
from pyhighlights_core.runs.review_rows import Row
from pyhighlights_core.runs.run import ACTIVE, CANCEL_DETAILS_FILE, CANCEL_FILE, Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import FORMAT, read_json, replacing, retry_while_locked, write_json
from pyhighlights_core.wording import count, listing, quoted
from pyhighlights_core.workspace.shortcut_judgements import judgements_path, load_judgements
from pyhighlights_core.workspace.source_tables import RECORD_FILE, ROWS_FILE

INDEX = "archive.json"
MODEL_INDEX = "model.json"
"""In place of `INDEX`, in a file that holds a model alone."""
_REVIEWS = "reviews.json"


@dataclass(frozen=True)
class ImportedArchive:
    run: Run
    is_new: bool
    verdicts: int
    corrections: int
    """With `verdicts`, how many the workspace lacked, or had in an older state."""

    def sentence(self, file_name: str) -> str:
        numbers = {"verdict": self.verdicts, "correction": self.corrections}
        news = listing(count(number, noun) for noun, number in numbers.items() if number)
        if self.is_new:
            return f"Imported as {self.run.id}{f', with {news}' if news else ''}."
        here = f"{file_name} is here already as {self.run.id}, named {quoted(self.run.manifest.name)}."
        return f"{here} It brought {news}." if news else f"{here} Nothing was changed."


def export_run(run: Run, path: str | Path) -> Path:
    """Write a run to one zip file, with its reviews, its corpus and that corpus's shortcut judgements.

    Args:
        run: A run that has ended.
        path: The file to write or replace.

    Returns:
        `path`, with `~` expanded.

    Raises:
        InputError: The run is still active, damaged or deleted.
    """
    path = Path(path).expanduser()
    with replacing(path) as scratch, scratch.open("wb") as file:
        write_archive(run, file)
    return path


def archive_name(run: Run) -> str:
    return f"{run.id.replace('/', '-')}.zip"


def write_archive(run: Run, file: IO[bytes]) -> None:
    run.require_exists()
    state, cause = run.status()
    if state == "damaged":
        raise InputError(cause.text, *cause.hints, code="damaged-run")
    if state in ACTIVE:
        raise InputError(f"The run {run.id} is still {state}. Wait for it to end, or cancel it.", code="run-active")
    root = run.workspace_root
    paths = [path for path in sorted(run.folder.rglob("*")) if path.is_file() and _belongs_in_archive(path)]
    if run.manifest.corpus:
        corpus = run.corpus()
        paths += filter(_belongs_in_archive, sorted((root / "corpora" / corpus.fingerprint).iterdir()))
        source = corpus.provenance.source
        # Not the user's files: they may hold sheets and rows that are no part of the corpus.
        paths += [path for name in (RECORD_FILE, ROWS_FILE) for path in root.glob(f"sources/{source.id}/{name}")]
        paths += filter(Path.is_file, [judgements_path(Workspace(root), corpus)])
    reviews = _reviews(run)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr(INDEX, json.dumps({"format": FORMAT, "run": run.id}))
        archive.writestr(_REVIEWS, json.dumps({"format": FORMAT, **reviews}))
        for path in paths:
            archive.write(path, path.relative_to(root).as_posix())


def _reviews(run: Run) -> dict[str, list[Row]]:
    verdicts, seeds = ReviewDatabase(run.workspace_root).read_all(run), {*run.seeds, *run.finished_seeds}
    return {
        # Earlier releases stored a verdict on any seed.
        "verdicts": [{name: row[name] for name in STORED_COLUMNS} for row in verdicts if row["seed"] in seeds],
        "corrections": RunCorrections(run).read(with_taken_back=True),
    }


def _belongs_in_archive(path: Path) -> bool:
    """Locks and requests are about this computer's worker, and its log names this computer's folders."""
    local = path.name in (CANCEL_FILE, CANCEL_DETAILS_FILE, "room") or path.suffix in (".lock", ".log", ".partial")
    return not local and not path.is_symlink()


def is_run_archive(file: Path | IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return any(name.rpartition("/")[2] == INDEX or name == MODEL_INDEX for name in archive.namelist())
    except (zipfile.BadZipFile, OSError, NotImplementedError, ValueError):
        return False


def import_run(path: str | Path, workspace: Workspace | None = None) -> Run:
    """Add the run of an archive to a workspace. Importing the same archive again changes nothing.

    No run is overwritten. Of each verdict, note and correction, the reviewer's later decision stays.

    Args:
        path: A zip file that `export_run` wrote.
        workspace: By default the user's.

    Returns:
        The imported run, or the same run if the workspace had it already.

    Raises:
        InputError: The file is missing, damaged, unsafe or of a newer format.
    """
    return import_archive(Path(path).expanduser(), workspace or Workspace()).run


def import_archive(
    path: Path, workspace: Workspace, check: Callable[[Run], None] = lambda run: None
) -> ImportedArchive:
    """`check` may refuse the run by raising. All is checked in a scratch folder before the workspace changes."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the spelling.", code="missing-file")
    workspace.root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".importing-", dir=workspace.root) as scratch:
        unpack(path, Path(scratch))
        try:
            run = _only_run(Path(scratch))
            corpus = validate_corpus(run)
            check_run(run, corpus)
            verdicts, corrections = read_reviews(run, run.workspace_root / _REVIEWS)
            check(run)
            judgements = load_judgements(Workspace(run.workspace_root), corpus) if corpus else {}
        except InputError as error:
            cause = error.note.text.replace(scratch, path.name)
            raise error.with_text(f"{path.name} was not imported. {cause}") from error
        if corpus:
            corpus = workspace.corpus(workspace.store_if_new(corpus))
            # The judgements made here win.
            if judgements and not load_judgements(workspace, corpus):
                write_json(judgements_path(workspace, corpus), {"marks": judgements})
        here = _move_into_workspace(run, workspace)
        new_verdicts = ReviewDatabase(workspace.root).merge_reviews(here, verdicts)
        new_corrections = RunCorrections(here, corpus).merge_archived(corrections)
        return ImportedArchive(here, not run.folder.exists(), new_verdicts, new_corrections)


def _only_run(scratch: Path) -> Run:
    # One folder down too, as when somebody unpacked the archive and zipped the folder.
    index = next(itertools.chain(scratch.glob(INDEX), scratch.glob(f"*/{INDEX}")), None)
    if index is None and (scratch / MODEL_INDEX).is_file():
        raise InputError("It holds a model alone, and no run. In Python, load_model opens it.", code="foreign-file")
    if index is None:
        raise InputError(
            f"It is no archive of a run: it has no {INDEX}. `highlights archive` writes one.", code="foreign-file"
        )
    read_json(index)
    for path in list(index.parent.rglob("*")):
        if path.name.lower().endswith(PICKLE_SUFFIXES):
            raise InputError(
                f"It holds {path.name}, a pickle, which can run code when opened. No run has one.",
                code="pickle-refused",
            )
        if path.is_file() and not _belongs_in_archive(path):
            path.unlink()
    folders = [folder for folder in index.parent.glob("runs/*/*") if folder.is_dir()]
    if len(folders) != 1:
        raise InputError(
            f"It holds {len(folders)} runs, where an archive holds one. Export it again.", code="damaged-file"
        )
    return Run(folders[0])


def _move_into_workspace(run: Run, workspace: Workspace) -> Run:
    """Under its own id if that is free. A run that is here already is never overwritten."""
    parent = workspace.root / "runs" / run.folder.parent.name
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in itertools.count(1):
        here = Run(parent / (run.folder.name if attempt == 1 else f"{run.folder.name}-{attempt}"))
        if not here.folder.exists():
            retry_while_locked(partial(run.folder.rename, here.folder))
            break
        if here.state != "damaged" and _identity(here) == _identity(run):
            break
    return here


def _identity(run: Run) -> tuple[object, ...]:
    return run.manifest.created, run.manifest.corpus, run.seed_results()
