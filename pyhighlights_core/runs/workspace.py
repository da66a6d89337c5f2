"""The folder that holds a user's corpora and runs."""

import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.folder import RECEIPT_FILE, CorpusRecord, load_folder, save_folder
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted


class Workspace:
    """`root`, by default `HIGHLIGHTS_HOME`, else the user's data folder."""

    def __init__(self, root: str | Path | None = None) -> None:
        chosen = root or os.environ.get("HIGHLIGHTS_HOME") or user_data_path("highlights-workbench", appauthor=False)
        self.root = Path(chosen).expanduser().absolute()

    def store(self, corpus: Corpus) -> str:
        """Keep `corpus` and return its fingerprint. Equal content is kept once, with its first receipt."""
        if not self.holds(corpus.fingerprint):
            save_folder(corpus, self._corpus_folder(corpus.fingerprint))
        return corpus.fingerprint

    def holds(self, fingerprint: str) -> bool:
        well_formed = re.fullmatch(r"[0-9a-f]{16}", fingerprint) is not None
        return well_formed and (self._corpus_folder(fingerprint) / RECEIPT_FILE).is_file()

    def corpus(self, fingerprint: str) -> Corpus:
        if not self.holds(fingerprint):
            raise InputError(f"This workspace holds no corpus {quoted(fingerprint)}.")
        return load_folder(self._corpus_folder(fingerprint))

    def corpora(self) -> list[CorpusRecord]:
        """The stored corpora, newest first. A damaged one hides no other."""
        receipts = self.root.glob(f"corpora/*/{RECEIPT_FILE}")
        records = []
        for path in sorted(receipts, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            with suppress(InputError):
                records.append(CorpusRecord.read(path))
        return records

    def _corpus_folder(self, fingerprint: str) -> Path:
        return self.root / "corpora" / fingerprint
