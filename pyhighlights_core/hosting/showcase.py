"""What every visitor to the demo starts with: a corpus with a shortcut, a fixed copy, and a probed run on each.

python -m pyhighlights_core.hosting.showcase [SETTING=VALUE]...
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from pyhighlights_core.audit.audit import Audit, audit_corpus
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.datasets import builtin
from pyhighlights_core.explain.predictor import model_at_hand
from pyhighlights_core.explain.probes.probing import probe_run
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.fixing.phrases import suspect_phrases
from pyhighlights_core.hosting.story import Story, tell
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE
from pyhighlights_core.models.registry import DEFAULT_METHOD
from pyhighlights_core.prepare.edits import Edits, phrases_of
from pyhighlights_core.runs import worker
from pyhighlights_core.runs.launch import KEEP_FREED_MEMORY, WORKER_FOLDER
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import read_json, write_json
from pyhighlights_core.training.grid import Grid
from pyhighlights_core.training.launch import plan_manifests
from pyhighlights_core.training.plan import plan_training

CORPUS = "shortcut-demo"
# The newest run is the one that Review opens on.
_RUNS = ("before repair", "after repair")
# Nothing is downloaded, and a first start has its highlights within seconds.
_SETTINGS = {"recipe": "scratch", "epochs": "6"}


class Showcase:
    """One object serves every visitor, so each corpus is in memory, and is audited, once."""

    def __init__(self, home: Path) -> None:
        self.workspace = Workspace(home / "showcase")
        self._home, self._trained = home, self.workspace.root / "trained"
        self._story = self.workspace.root / "story.json"
        self.has_failed = False
        if [record.name.startswith(CORPUS) for record in self.workspace.corpora()] != [True] * len(_RUNS):
            self._store_corpora()
        records = sorted(self.workspace.corpora(), key=lambda record: len(record.steps))
        self.corpora = {record.fingerprint: self.workspace.corpus(record.fingerprint) for record in records}
        self.first = self.corpora[records[0].fingerprint]
        # The Audit page opens on the newest corpus. On each start, since an image keeps file times only to the second.
        (self.workspace.root / "corpora" / records[0].fingerprint / RECEIPT_FILE).touch()
        self._audits: dict[str, Audit] = {}
        self._audit_lock = threading.Lock()

    def _store_corpora(self) -> None:
        """In place of an earlier release's. What is removed is what the audit finds."""
        shutil.rmtree(self.workspace.root, ignore_errors=True)
        demo = builtin(CORPUS)
        phrases = suspect_phrases(Audit(demo, shortcuts=check_shortcuts(demo)))
        for corpus in (demo, Repair(near_duplicates=True).apply(Edits(phrases=phrases).apply(demo))):
            self.workspace.store(corpus)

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

    def story(self) -> Story | None:
        """None until both runs are trained."""
        return Story.model_validate(read_json(self._story)) if self._story.exists() else None

    def train_apart(self) -> None:
        """`train` in a process of its own, so that the server holds no torch."""
        if not self.is_trained:
            environment = {**KEEP_FREED_MEMORY, **os.environ, "HIGHLIGHTS_HOME": str(self._home.absolute())}
            done = subprocess.run([sys.executable, "-m", __name__], cwd=WORKER_FOLDER, env=environment, check=False)
            self.has_failed = done.returncode != 0

    def train(self, settings: Mapping[str, str] | None = None) -> None:
        """In this process, which loads torch once for it all. What an earlier start left unfinished is trained anew."""
        with FileLock(self.workspace.root / "training.lock"):
            if self.is_trained:
                return
            for run in self.workspace.runs():
                if run.state != "finished":
                    shutil.rmtree(run.folder)
            before, after = (
                self._probed_run(name, corpus, {**_SETTINGS, **(settings or {})})
                for name, corpus in zip(_RUNS, self.corpora.values(), strict=True)
            )
            if model_at_hand(before) and model_at_hand(after):
                story = tell(before, after, min(phrases_of(after.corpus().receipt.steps)))
                write_json(self._story, story.model_dump(mode="json"))
            self._trained.touch()

    def _probed_run(self, name: str, corpus: Corpus, settings: Mapping[str, str]) -> Run:
        run = next((run for run in self.workspace.runs() if run.manifest.name == name), None)
        if run is None:
            grid = Grid([DEFAULT_METHOD], [0], {key: [value] for key, value in settings.items()}, name)
            run = self.workspace.create_run(plan_manifests(plan_training(corpus), grid)[0])
            worker.work([run])
        if model_at_hand(run.wait()):
            probe_run(run)
        return run

    def copy_into(self, workspace: Workspace) -> None:
        """Each part is copied once, so that what the visitor deletes stays deleted. A run comes once it is probed."""
        if not (given := workspace.root / f"given-{self.first.fingerprint}").exists():
            for part in ("sources", "corpora"):
                if (self.workspace.root / part).is_dir():
                    shutil.copytree(self.workspace.root / part, workspace.root / part, dirs_exist_ok=True)
            given.touch()
        for folder in self.workspace.root.glob("runs/*/*"):
            run, mark = Run(folder), given.with_name(f"{given.name}-{folder.parent.name}")
            if not mark.exists() and (self.is_trained or read_probes(run)):
                if workspace.holds(run.corpus_fingerprint):
                    unfinished = shutil.ignore_patterns(".*", "*.lock")
                    shutil.copytree(folder, workspace.root / "runs" / run.id, ignore=unfinished, dirs_exist_ok=True)
                mark.touch()


if __name__ == "__main__":
    Showcase(Workspace().root).train(dict(word.split("=", 1) for word in sys.argv[1:]))
