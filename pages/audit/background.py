"""An audit that runs beside the page, so that each finding shows as it arrives and no click starts it again."""

import logging
import threading
from dataclasses import dataclass, field, replace

import streamlit as st

from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.labels.vectors import vectors_cache
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.audit.near.paraphrases import ENCODERS
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.fixing.label_decisions import with_label_decisions
from pyhighlights_core.notes import Note
from pyhighlights_core.workspace.edit_log import EditLog

ENCODER_ON, ENCODER_LANGUAGE = "labels-encoder", "labels-encoder-language"
_Settings = tuple[NearSettings, str | None]


class AuditJob:
    def __init__(self, audit: Audit, log: EditLog) -> None:
        self._found, self._log = audit, log
        self._decided: tuple[Audit | None, int, Audit] = None, 0, audit
        self.error: Note | None = None
        self.stopping, self._resuming = False, threading.Lock()
        self._thread = self._start_thread()

    @property
    def audit(self) -> Audit:
        """As far as it has come, and with no doubt about the labels that people have decided by now."""
        found, (earlier, seen, decided) = self._found, self._decided
        if not found.label_errors:
            return found
        decisions = self._log.decisions()
        if found is not earlier or decisions.seen != seen:
            decided = with_label_decisions(found, decisions)
            self._decided = found, decisions.seen, decided
        return decided

    def resume(self) -> None:
        with self._resuming:
            self.error, self.stopping = None, False
            if not self.running:
                self._thread = self._start_thread()

    def stop(self) -> None:
        """The checks under way end first."""
        self.stopping = True

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def _start_thread(self) -> threading.Thread:
        thread = threading.Thread(target=self._work, daemon=True)
        thread.start()
        return thread

    def _work(self) -> None:
        try:
            for found in self._found.run_checks(lambda: self.stopping):
                self._found = found
        except InputError as error:
            self.error = error.note
        except Exception as error:
            logging.getLogger(__name__).exception("A check failed")
            text = f"A check stopped on an unexpected {type(error).__name__}."
            self.error = Note(text, code="unexpected-error", severity="error")


@dataclass
class _Jobs:
    """Of one corpus. The lock is its own: starting a job takes long for a large corpus, and no other should wait."""

    by_settings: dict[_Settings, AuditJob] = field(default_factory=dict)
    starting: threading.Lock = field(default_factory=threading.Lock)

    def stop_all(self) -> None:
        for job in list(self.by_settings.values()):
            job.stop()


@st.cache_resource(max_entries=visitor.cache_entries(3), show_spinner=False, on_release=_Jobs.stop_all)
def _jobs(key: tuple[str, object]) -> _Jobs:
    return _Jobs()


def offered_encoders() -> dict[str, str]:
    """By language. No page opens a model whose name was typed."""
    return {name: model for name, model in ENCODERS.items() if visitor.policy().offers(model, "embedding")}


def _chosen_encoder() -> str | None:
    """What is ticked in the Labels tab, which may be drawn later on the page or not at all."""
    offered = offered_encoders() if st.session_state.get(ENCODER_ON) else {}
    return offered.get(st.session_state.get(ENCODER_LANGUAGE) or next(iter(offered), ""))


def audit_job(corpus: Corpus, near: NearSettings) -> AuditJob:
    """The one job for this corpus and these settings, shared by every tab. Other settings reuse its other checks."""
    workspace, encoder = visitor.workspace(), _chosen_encoder()
    jobs = _jobs((str(workspace.root), cache_key(corpus)))
    demo = visitor.demo()
    start = demo.showcase.audit(corpus) if demo and demo.showcase.holds(corpus) else Audit(corpus)
    with jobs.starting:
        if (near, encoder) not in jobs.by_settings:
            jobs.stop_all()
            audits = [job.audit for job in jobs.by_settings.values()]
            furthest = min(audits, key=lambda audit: len(audit.pending), default=start)
            furthest = furthest if furthest.near_settings == near else furthest.with_near_settings(near)
            furthest = replace(furthest.with_encoder(encoder), vectors=vectors_cache(workspace.root))
            jobs.by_settings[near, encoder] = AuditJob(furthest, EditLog.of(workspace, corpus))
        return jobs.by_settings[near, encoder]
