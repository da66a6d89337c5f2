"""What the audit suspects of a run's corpus, now or before it was fixed."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pyhighlights_core.audit.shortcuts import Judgements, Shortcut, ShortcutResult, check_shortcuts
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.results.shortcuts import is_suspect
from pyhighlights_core.workspace.store import CorpusStore


class Suspect(NamedTuple):
    shortcut: Shortcut
    scan: ShortcutResult
    """Of the corpus that has it."""


def earlier_corpus(workspace: CorpusStore, corpus: Corpus) -> Corpus | None:
    """The first stored state of `corpus`, unless nothing but a split lies between them."""
    is_changed = any(step.step != Splitter.__name__ for step in corpus.receipt.steps)
    for fingerprint in (workspace.lineage(corpus), corpus.origin):
        if fingerprint != corpus.fingerprint and (is_changed or fingerprint != corpus.origin):
            with suppress(InputError):
                return workspace.corpus(fingerprint)
    return None


def find_suspects(
    corpora: list[Corpus], judgements: Judgements, scan: Callable[[Corpus], ShortcutResult] = check_shortcuts
) -> list[Suspect]:
    """Each feature once, as the first of `corpora` has it."""
    found: dict[str, Suspect] = {}
    for result in map(scan, corpora):
        for shortcut in result.with_judged(judgements):
            if is_suspect(shortcut, judgements):
                found.setdefault(shortcut.feature.key, Suspect(shortcut, result))
    return list(found.values())


def removed_phrases(corpus: Corpus) -> list[str]:
    """Those that a fix took out of it."""
    return list(dict.fromkeys(phrase for step in corpus.receipt.steps for phrase in step.settings.get("phrases", ())))
