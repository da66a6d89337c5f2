"""What every visitor to the demo starts with: the demo corpus, a repaired copy, and a run trained on each.

python -m pyhighlights_core.hosting.showcase [SETTING=VALUE]...
"""

import shutil
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pyhighlights_core.audit.audit import Audit, audit_corpus
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.datasets import builtin
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.training.launch import start_training

# The newest run is the one that Review opens on.
_RUNS = ("before repair", "after repair")
_SEEDS = (0, 1)


class Showcase:
    """One object serves every visitor, so each corpus is in memory, and is audited, once."""

    def __init__(self, home: Path) -> None:
        self.workspace = Workspace(home / "showcase")
        self._trained = self.workspace.root / "trained"
        if len(self.workspace.fingerprints()) < len(_RUNS):
            demo = builtin("demo")
            for corpus in (demo, Repair(near_duplicates=True).apply(demo)):
                self.workspace.store(corpus)
        records = sorted(self.workspace.corpora(), key=lambda record: len(record.steps))
        self.corpora = {record.fingerprint: self.workspace.corpus(record.fingerprint) for record in records}
        # The Audit page opens on the newest corpus. On each start, since an image keeps file times only to the second.
        (self.workspace.root / "corpora" / records[0].fingerprint / RECEIPT_FILE).touch()
        self._audits: dict[str, Audit] = {}
        self._audit_lock = threading.Lock()

    def holds(self, corpus: Corpus) -> bool:
        """This very object: a visitor's corpus may have the same rows, under a name that is theirs alone."""
        return self.corpora.get(corpus.fingerprint) is corpus

    def shared(self, workspace: Workspace, fingerprint: str) -> Corpus | None:
        """The one object for a visitor's corpus, unless they have given it a name or files of their own."""
        corpus = self.corpora.get(fingerprint)
        source = corpus and workspace.source_record(fingerprint)
        if corpus and source and source.id == corpus.provenance.source.id:
            return corpus if workspace.record(fingerprint).name == corpus.name else None
        return None

    def audit(self, corpus: Corpus) -> Audit:
        with self._audit_lock:
            if corpus.fingerprint not in self._audits:
                self._audits[corpus.fingerprint] = audit_corpus(corpus)
            return self._audits[corpus.fingerprint]

    @property
    def is_trained(self) -> bool:
        return self._trained.exists()

    def train(self, settings: Mapping[str, str] | None = None) -> None:
        """Blocks until the runs have finished. What an earlier start left unfinished is trained anew."""
        if self.is_trained:
            return
        for run in self.workspace.runs():
            with suppress(InputError):
                run.wait()
            if run.state != "finished":
                shutil.rmtree(run.folder)
        done = {run.manifest.name for run in self.workspace.runs()}
        for name, corpus in zip(_RUNS, self.corpora.values(), strict=False):
            if name not in done:
                start_training(corpus, seeds=_SEEDS, name=name, settings=settings, workspace=self.workspace).wait()
        self._trained.touch()

    def copy_into(self, workspace: Workspace) -> None:
        """Each part is copied once, so that what the visitor deletes stays deleted."""
        for part in ("sources", "corpora", "runs") if self.is_trained else ("sources", "corpora"):
            given = workspace.root / f"given-{part}"
            if not given.exists() and (self.workspace.root / part).is_dir():
                shutil.copytree(self.workspace.root / part, workspace.root / part, dirs_exist_ok=True)
                given.touch()


if __name__ == "__main__":
    Showcase(Workspace().root).train(dict(word.split("=", 1) for word in sys.argv[1:]))
