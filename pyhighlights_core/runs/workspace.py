"""The folder that holds a user's corpora and runs."""

import itertools
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.folder import RECEIPT_FILE, CorpusRecord, is_whole, load_folder, save_folder
from pyhighlights_core.corpus.receipt import FINGERPRINT_PATTERN
from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.run import MANIFEST_FILE, Run
from pyhighlights_core.storage import default_home, read_json, write_json
from pyhighlights_core.wording import quoted

_FORMAT_FILE = "workspace.json"


class Workspace:
    """`root`, by default `HIGHLIGHTS_HOME`, else the user's data folder."""

    def __init__(self, root: str | Path | None = None) -> None:
        self.root = Path(root or default_home()).expanduser().absolute()
        # One from a later version is refused whole, before anything is written to it.
        with suppress(DamagedFile):
            if (self.root / _FORMAT_FILE).is_file():
                read_json(self.root / _FORMAT_FILE)

    def _stamp(self) -> None:
        if not (self.root / _FORMAT_FILE).exists():
            write_json(self.root / _FORMAT_FILE, {})

    def store(self, corpus: Corpus) -> str:
        """Keep `corpus` and return its fingerprint. Equal content is kept once, unless that copy is damaged."""
        folder = self._corpus_folder(corpus.fingerprint)
        with suppress(DamagedFile):
            if self.holds(corpus.fingerprint):
                stored = self.record(corpus.fingerprint)
                if all(is_whole(folder / f"{split}.parquet") for split in stored.rows):
                    return corpus.fingerprint
        self._stamp()
        save_folder(corpus, folder)
        return corpus.fingerprint

    def holds(self, fingerprint: str) -> bool:
        well_formed = re.fullmatch(FINGERPRINT_PATTERN, fingerprint) is not None
        return well_formed and (self._corpus_folder(fingerprint) / RECEIPT_FILE).is_file()

    def corpus(self, fingerprint: str) -> Corpus:
        if not self.holds(fingerprint):
            raise InputError(f"This workspace holds no corpus {quoted(fingerprint)}.")
        return load_folder(self._corpus_folder(fingerprint))

    def record(self, fingerprint: str) -> CorpusRecord:
        return CorpusRecord.read(self._corpus_folder(fingerprint) / RECEIPT_FILE)

    def fingerprints(self) -> list[str]:
        """Of the stored corpora, newest first."""
        receipts = sorted(self.root.glob(f"corpora/*/{RECEIPT_FILE}"), key=lambda path: -path.stat().st_mtime_ns)
        return [path.parent.name for path in receipts]

    def corpora(self) -> list[CorpusRecord]:
        """The stored corpora, newest first. A damaged one hides no other."""
        records = []
        for fingerprint in self.fingerprints():
            with suppress(InputError):
                records.append(self.record(fingerprint))
        return records

    def _corpus_folder(self, fingerprint: str) -> Path:
        return self.root / "corpora" / fingerprint

    def create_run(self, manifest: Manifest) -> Run:
        self._stamp()
        parent = self.root / "runs" / _folder_name(manifest.name)
        parent.mkdir(parents=True, exist_ok=True)
        started = datetime.fromtimestamp(manifest.created, UTC).strftime("%Y-%m-%dT%H-%M-%S")
        for attempt in itertools.count(1):
            folder = parent / (started if attempt == 1 else f"{started}-{attempt}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
        try:
            write_json(folder / MANIFEST_FILE, manifest.model_dump(mode="json"))
        except OSError:
            folder.rmdir()  # Or a full disk would leave a damaged run.
            raise
        return Run(folder)

    def runs(self) -> list[Run]:
        """Every run, newest first, damaged ones included."""
        runs = [Run(folder) for folder in self.root.glob("runs/*/*") if folder.is_dir()]
        return sorted(runs, key=lambda run: (_created(run), run.id), reverse=True)

    def holds_run(self, run_id: str) -> bool:
        return (self.root / "runs" / run_id).is_dir()

    def run(self, name: str) -> Run:
        """The run `name/started`, or the newest run of that name."""
        runs = self.runs()
        for run in runs:
            if name in (run.id, _name(run)):
                return run
        for run in runs:
            if _folder_name(name) == run.folder.parent.name:
                return run
        hint = f"The newest is {runs[0].id}; `highlights runs` lists all." if runs else "Train one first."
        raise InputError(f"This workspace holds no run {quoted(name)}. {hint}")


def _name(run: Run) -> str | None:
    try:
        return run.manifest.name
    except InputError:
        return None


def _created(run: Run) -> float:
    try:
        return run.manifest.created
    except InputError:
        return 0.0


def _folder_name(name: str) -> str:
    """A run's name as one folder on any system. The manifest keeps it as typed."""
    safe = re.sub(r"[^\w.+=-]+", "-", name)[:60].strip(".-") or "run"
    return f"_{safe}" if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", safe, re.IGNORECASE) else safe
