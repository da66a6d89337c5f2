"""A workspace's folder, its format version and its stored corpora. `Workspace`, in `runs/store.py`, adds the runs."""

import re
from contextlib import suppress
from pathlib import Path

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import FINGERPRINT_PATTERN
from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE, CorpusRecord, is_complete_parquet, load_folder, save_folder
from pyhighlights_core.storage import default_home, read_json, write_json
from pyhighlights_core.wording import quoted

_FORMAT_FILE = "workspace.json"


class CorpusStore:
    """`root`, by default `HIGHLIGHTS_HOME`, else the user's data folder."""

    def __init__(self, root: str | Path | None = None) -> None:
        self.root = Path(root or default_home()).expanduser().absolute()
        # One from a later version is refused whole, before anything is written to it.
        with suppress(DamagedFile):
            if (self.root / _FORMAT_FILE).is_file():
                read_json(self.root / _FORMAT_FILE)

    def _write_format_file(self) -> None:
        if not (self.root / _FORMAT_FILE).exists():
            write_json(self.root / _FORMAT_FILE, {})

    def store(self, corpus: Corpus) -> str:
        """Keep a corpus. Equal content is kept once, unless that copy is damaged.

        Args:
            corpus: The corpus to keep.

        Returns:
            Its fingerprint.

        Raises:
            OSError: It cannot be written, as on a full disk.
        """
        folder = self._corpus_folder(corpus.fingerprint)
        with suppress(DamagedFile):
            if self.holds(corpus.fingerprint):
                stored = self.record(corpus.fingerprint)
                if all(is_complete_parquet(folder / f"{split}.parquet") for split in stored.rows):
                    return corpus.fingerprint
        self._write_format_file()
        save_folder(corpus, folder)
        return corpus.fingerprint

    def holds(self, fingerprint: str) -> bool:
        well_formed = re.fullmatch(FINGERPRINT_PATTERN, fingerprint) is not None
        return well_formed and (self._corpus_folder(fingerprint) / RECEIPT_FILE).is_file()

    def corpus(self, fingerprint: str) -> Corpus:
        """Load a stored corpus.

        Args:
            fingerprint: What `store` returned.

        Returns:
            The corpus, with its receipt.

        Raises:
            InputError: There is none of that fingerprint, or it is damaged or of a newer format.
        """
        if not self.holds(fingerprint):
            raise InputError(f"This workspace holds no corpus {quoted(fingerprint)}.", code="unknown-corpus")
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
