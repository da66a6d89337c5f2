"""Probing a run's model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.predictor import Predictor, predictor_of
from pyhighlights_core.explain.probes.changes import Question, about_invariances, about_phrase, about_shortcut
from pyhighlights_core.explain.probes.harmless import Harmless
from pyhighlights_core.explain.probes.result import Probe
from pyhighlights_core.explain.probes.stored import store_probes
from pyhighlights_core.explain.probes.suspects import Suspect, earlier_corpus, find_suspects, removed_phrases
from pyhighlights_core.explain.probes.trials import FEWEST_TEXTS, TEXTS, Progress, ask
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

LONGEST_PHRASE = 1000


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
        phrases = [phrase for phrase in removed_phrases(corpus) if not any(one.search(phrase) for one in known)]
        return cls(suspects, phrases, invariances=True)

    def questions(self, corpora: list[Corpus]) -> list[Question]:
        typed = {normalize(phrase): " ".join(phrase.split()) for phrase in self.phrases}
        if any(not 0 < len(phrase) <= LONGEST_PHRASE for phrase in typed.values()):
            raise InputError(f"A phrase to probe has from 1 to {LONGEST_PHRASE:,} characters.", code="invalid-option")
        harmless = Harmless(corpora[0])
        return [
            *(about_shortcut(*suspect, harmless) for suspect in self.suspects),
            *(about_phrase(phrase, corpora, harmless) for phrase in typed.values()),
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
    seed = seed_to_probe(run, seed)
    model, corpus, workspace = predictor_of(run, seed), run.corpus(), Workspace(run.workspace_root)
    corpora = [corpus, *filter(None, [earlier_corpus(workspace, corpus)])]
    if typed := [phrases] if isinstance(phrases, str) else list(phrases):
        asked = Asked(phrases=typed)
    else:
        asked = Asked.by_default(corpus, find_suspects(corpora, load_judgements(workspace, corpus)))
    probes = probe_model(model, corpora, asked, run.classes, seed, texts=texts, progress=progress)
    store_probes(run, probes)
    return probes


def seed_to_probe(run: Run, seed: int | None = None) -> int:
    finished = run.require_finished(() if seed is None else [seed])
    return finished[0] if seed is None else seed


def probe_model(
    model: Predictor,
    corpora: list[Corpus],
    asked: Asked,
    classes: Sequence[str] = (),
    seed: int = 0,
    *,
    texts: int = TEXTS,
    seconds: float = math.inf,
    progress: Progress = lambda done, feature: None,
) -> list[Probe]:
    """On the held-out texts of the first of `corpora`; the others are its earlier states. Nothing is stored."""
    probes = ask(model, corpora[0], classes or corpora[0].classes, asked.questions(corpora), texts, seconds, progress)
    return [probe.model_copy(update={"seed": seed}) for probe in probes]
