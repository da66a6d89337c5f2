"""Probing a run's model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.predictor import predictor_of
from pyhighlights_core.explain.probes.changes import Question, about_invariances, about_phrase, about_shortcut
from pyhighlights_core.explain.probes.harmless import Harmless
from pyhighlights_core.explain.probes.result import Probe
from pyhighlights_core.explain.probes.stored import store_probes
from pyhighlights_core.explain.probes.suspects import Suspect, earlier_corpus, find_feature, find_suspects
from pyhighlights_core.explain.probes.trials import FEWEST_TEXTS, TEXTS, Progress, ask
from pyhighlights_core.prepare.edits import phrases_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

LONGEST_PHRASE = 1000


def checked_phrases(phrases: str | Sequence[str]) -> tuple[str, ...]:
    """Each once, with single spaces."""
    listed = list(phrases) if isinstance(phrases, Iterable) and not isinstance(phrases, str) else [phrases]
    if not all(isinstance(phrase, str) for phrase in listed):
        raise InputError("A phrase to probe is a string.", code="wrong-type")
    typed = {normalize(phrase): " ".join(phrase.split()) for phrase in listed}
    if any(not key or len(phrase) > LONGEST_PHRASE for key, phrase in typed.items()):
        raise InputError(f"A phrase to probe has from 1 to {LONGEST_PHRASE:,} characters.", code="invalid-option")
    return tuple(typed.values())


@dataclass(frozen=True)
class Request:
    """What a user asks of a run. With neither phrases nor a feature: every suspect, and the invariances."""

    phrases: Sequence[str] = ()
    feature: str = ""
    """The key of a shortcut that the audit lists."""
    audited: str = ""
    """The fingerprint of the corpus whose audit that is, if not the run's."""
    seed: int | None = None
    texts: int = TEXTS
    seconds: float | None = None


@dataclass(frozen=True)
class Asked:
    """What is to be put to a model."""

    suspects: Sequence[Suspect] = ()
    phrases: Sequence[str] = ()
    invariances: bool = False

    @classmethod
    def by_default(cls, corpus: Corpus, suspects: Sequence[Suspect]) -> "Asked":
        """A removed phrase is asked about too, unless a suspect is part of it."""
        known = [phrase_pattern(corpus.separator.join(one.shortcut.feature.words[:2])) for one in suspects]
        removed = sorted(phrases_of(corpus.receipt.steps))
        phrases = [phrase for phrase in removed if not any(one.search(phrase) for one in known)]
        return cls(suspects, phrases, invariances=True)

    def questions(self, corpora: list[Corpus]) -> list[Question]:
        harmless = Harmless(corpora[0])
        return [
            *(about_shortcut(*suspect, harmless) for suspect in self.suspects),
            *(about_phrase(phrase, corpora, harmless) for phrase in self.phrases),
            *(about_invariances(harmless, corpora[0].separator) if self.invariances else ()),
        ]


def probe_run(
    run: Run,
    phrases: str | Sequence[str] = (),
    *,
    seed: int | None = None,
    texts: int = TEXTS,
    progress: Progress = lambda done, feature: None,
) -> list[Probe]:
    """Put phrases into held-out texts, take them out, and count the answers that change. The run keeps the result.

    Args:
        run: A finished run whose model is at hand.
        phrases: By default the audit's suspects, also those from before the corpus was fixed, and three changes that
            should not matter: letter case, punctuation and a typo.
        seed: Whose model to ask. By default the first that has finished.
        texts: The most texts that one change is tried on.
        progress: Called with the share that is done, and the feature in hand.

    Returns:
        One `Probe` a feature, with `feature`, `label`, `flip_rate`, `control_rate`, `relies` and `sentence`.

    Raises:
        InputError: The run has no model to ask, a phrase is blank, or `texts` is below 20.
    """
    if texts < FEWEST_TEXTS:
        raise InputError(f"A probe needs at least {FEWEST_TEXTS} texts, not {texts}.", code="invalid-option")
    if not isinstance(run, Run):
        raise InputError(
            f"A probe takes a Run, not a {type(run).__name__}. Workspace().run() gives one.", code="wrong-type"
        )
    return answer_request(run, Request(checked_phrases(phrases), seed=seed, texts=texts), progress)


def answer_request(run: Run, request: Request, progress: Progress) -> list[Probe]:
    finished = run.require_finished(() if request.seed is None else [request.seed])
    seed = finished[0] if request.seed is None else request.seed
    model, corpus, workspace = predictor_of(run, seed), run.corpus(), Workspace(run.workspace_root)
    corpora = [corpus, *filter(None, [earlier_corpus(workspace, corpus)])]
    judgements = load_judgements(workspace, corpus)
    if request.feature:
        audited = [workspace.corpus(request.audited)] if request.audited else corpora
        asked = Asked([find_feature(request.feature, audited, judgements)])
    elif request.phrases:
        asked = Asked(phrases=request.phrases)
    else:
        asked = Asked.by_default(corpus, find_suspects(corpora, judgements))
    questions = asked.questions(corpora)
    probes = ask(model, corpus, run.classes, questions, request.texts, request.seconds or math.inf, progress)
    probes = [probe.model_copy(update={"seed": seed}) for probe in probes]
    store_probes(run, probes)
    return probes
