"""What the audit suspects of a run's corpus, now or before it was fixed."""

from contextlib import suppress
from typing import NamedTuple

from pyhighlights_core.audit.shortcuts import Judgements, Shortcut, ShortcutResult, check_shortcuts
from pyhighlights_core.audit.shortcuts.shortcut import TELLTALE_PRECISION
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.predictor import model_at_hand
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.results.shortcuts import is_suspect
from pyhighlights_core.runs.corpus_deletion import runs_by_corpus
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.listing import locate
from pyhighlights_core.workspace.store import CorpusStore

_FEW, _NEARLY_ALL, _TEXTS_READ = 3, 0.9, 500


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


def find_suspects(corpora: list[Corpus], judgements: Judgements) -> list[Suspect]:
    """Each feature once, as the first of `corpora` has it."""
    found: dict[str, Suspect] = {}
    for result in map(check_shortcuts, corpora):
        for shortcut in worth_probing(result, judgements):
            found.setdefault(shortcut.feature.key, Suspect(shortcut, result))
    return list(found.values())


def worth_probing(scan: ShortcutResult, judgements: Judgements) -> list[Shortcut]:
    """The audit's suspects, and the undecided wording that looks like a tag.

    The audit cannot tell one or two words from evidence, so it raises no alarm for them. But if they all but settle
    the label, and few others do or they open or close their texts, a model must not be cleared unasked.
    """
    listed = scan.with_judged(judgements)
    settling = [one for one in listed if one.standing(judgements) == "undecided" and _settles_label(one)]
    # What marks out a whole class may as well be perfect evidence.
    rare = [one for one in settling if len(settling) <= _FEW and one.tested.hits < _NEARLY_ALL * one.tested.size]
    tags = [one for one in settling if one in rare or _is_at_an_edge(one, scan)][:_FEW]
    return [one for one in listed if is_suspect(one, judgements) or one in tags]


def _settles_label(shortcut: Shortcut) -> bool:
    return shortcut.telltale or (shortcut.strong and shortcut.tested.precision >= TELLTALE_PRECISION)


def _is_at_an_edge(shortcut: Shortcut, scan: ShortcutResult) -> bool:
    """Whatever signs stand around it."""
    phrase = _letters("".join(shortcut.feature.words))
    texts = scan.holders(shortcut)["text"].head(_TEXTS_READ).map(_letters)
    return bool(max(texts.str.startswith(phrase).mean(), texts.str.endswith(phrase).mean()) >= _NEARLY_ALL and phrase)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def find_feature(key: str, corpora: list[Corpus], judgements: Judgements) -> Suspect:
    """Any that the audit lists, suspect or not, as the first of `corpora` to have it."""
    for result in map(check_shortcuts, corpora):
        for shortcut in result.with_judged(judgements):
            if shortcut.feature.key == key:
                return Suspect(shortcut, result)
    raise InputError("The audit no longer lists this shortcut. Type its words to probe them.", code="unknown-shortcut")


def run_to_probe(workspace: Workspace, corpus: Corpus) -> Run | None:
    """The newest whose model can be asked: on `corpus`, else on a copy made from it, else on any of its lineage."""
    used = runs_by_corpus(workspace)
    family = locate(workspace, corpus.fingerprint)[0].snapshots if used else []
    ranked = [
        ((one.fingerprint != corpus.fingerprint, one.parent != corpus.fingerprint, -run.manifest.created), run)
        for one in family
        for run in used.get(one.fingerprint, ())
    ]
    for _, run in sorted(ranked, key=lambda pair: pair[0]):
        with suppress(InputError):
            if run.finished_seeds and model_at_hand(run):
                return run
    return None
