"""An audit that runs beside the page, so that each finding shows as it arrives and no click starts it again."""

import logging
import threading

import streamlit as st

from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key
from pyhighlights_core.audit.audit import CHECKS, Audit
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note

_STARTING = threading.Lock()
# Checks of all jobs take turns: they need much memory, and threads would not make them faster.
_CHECKING = threading.Lock()


class AuditJob:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.error: Note | None = None
        self.stopping = False
        self._thread = self._start_thread()

    def resume(self) -> None:
        with _STARTING:
            self.error, self.stopping = None, False
            if not self.running:
                self._thread = self._start_thread()

    def stop(self) -> None:
        """The check under way ends first."""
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
            while self.audit.pending:
                with _CHECKING:
                    if self.stopping:
                        return
                    self.audit = self.audit.run_next_check()
        except InputError as error:
            self.error = error.note
        except Exception as error:
            logging.getLogger(__name__).exception("A check failed")
            text = f"{CHECKS[self.audit.pending[0]]} stopped on an unexpected {type(error).__name__}."
            self.error = Note(text, code="unexpected-error", severity="error")


def _stop_all(jobs: dict[NearSettings, AuditJob]) -> None:
    for job in jobs.values():
        job.stop()


@st.cache_resource(max_entries=visitor.cache_entries(3), show_spinner=False, on_release=_stop_all)
def _jobs(key: tuple[str, object]) -> dict[NearSettings, AuditJob]:
    return {}


def audit_job(corpus: Corpus, near: NearSettings) -> AuditJob:
    """The one job for this corpus and these settings, shared by every tab. Other settings reuse its other checks."""
    jobs = _jobs((str(visitor.workspace().root), cache_key(corpus)))
    demo = visitor.demo()
    start = demo.showcase.audit(corpus) if demo and demo.showcase.holds(corpus) else Audit(corpus)
    with _STARTING:
        if near not in jobs:
            _stop_all(jobs)
            audits = [job.audit for job in jobs.values()]
            furthest = min(audits, key=lambda audit: len(audit.pending), default=start)
            jobs[near] = AuditJob(furthest if furthest.near_settings == near else furthest.with_near_settings(near))
        return jobs[near]
