"""An audit that runs beside the page, so that each finding shows as it arrives and no click starts it again."""

import logging
import threading

import streamlit as st

from pyhighlights_core.audit.audit import CHECKS, Audit
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError


class AuditJob:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.resume()

    def resume(self) -> None:
        self.error, self.stopping = "", False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """The check under way ends first."""
        self.stopping = True

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def _work(self) -> None:
        try:
            while self.audit.pending and not self.stopping:
                self.audit = self.audit.advanced()
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A check failed")
            self.error = f"{CHECKS[self.audit.pending[0]]} stopped on an unexpected {type(error).__name__}."


def _stop_all(jobs: dict[NearSettings, AuditJob]) -> None:
    for job in jobs.values():
        job.stop()


@st.cache_resource(max_entries=3, show_spinner=False, on_release=_stop_all)
def _jobs(fingerprint: str) -> dict[NearSettings, AuditJob]:
    return {}


def audit_job(corpus: Corpus, near: NearSettings) -> AuditJob:
    """The one job for this corpus and these settings, shared by every tab. Other settings reuse its other checks."""
    jobs = _jobs(corpus.fingerprint)
    if near not in jobs:
        furthest = min((job.audit for job in jobs.values()), key=lambda done: len(done.pending), default=Audit(corpus))
        jobs[near] = AuditJob(furthest.with_near_settings(near))
    return jobs[near]
