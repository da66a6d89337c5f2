"""What training on a corpus would do: the splits it cuts, the defaults it reads off, and what to know first."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.corpus.corpus import SPLITS, Corpus, labelled
from pyhighlights_core.corpus.statistics import describe
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import resolve_model_path
from pyhighlights_core.models.registry import DEFAULT_METHOD, METHODS
from pyhighlights_core.models.settings import (
    GRU_SETTINGS,
    MODEL_SETTINGS,
    PUBLISHED,
    SettingHint,
    Settings,
    parse_settings,
)
from pyhighlights_core.models.taught import absent_phrases
from pyhighlights_core.models.word_vectors import check_vectors
from pyhighlights_core.notes import Hint, Note, as_note
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.runs.executors import require_executor
from pyhighlights_core.runs.manifest import LEAK_UNKNOWN
from pyhighlights_core.training.recipe import (
    default_word_encoder,
    download_note,
    needs_gru,
    vectors_note,
    word_encoder_for,
)
from pyhighlights_core.wording import count, listing, quoted, split_name

_SPARSITY_RANGE = (0.05, 0.6)
# A batch small enough that an epoch takes this many steps, and holds no more than this many words.
_MIN_STEPS, _MAX_BATCH_WORDS, _SMALLEST_BATCH = 30, 12_000, 4
_MAX_TRANSFORMER_WORDS = 2000
_LANGUAGE_TEXTS, _TEXTS_FOR_RATE = 5000, 30
_VECTOR_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".zip")


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    """With all three splits."""
    notes: tuple[Note, ...]
    leak_warning: str
    """Empty if the audit has no warning about a text, near-duplicate or group in two splits."""
    highlight_rate: float | None
    """Of the training split, like everything here that becomes a setting."""
    partial_rate: float | None
    """Among the texts that are partly highlighted: a wholly highlighted one does not say how much to keep."""
    words_per_text: float
    texts: int
    annotated: int
    rate_error: float = 0.0
    """The standard error of those rates."""
    word_encoder: str = ""
    """The one that suits its language. Empty where pretrained vectors would not help."""

    def settings(
        self, changes: Mapping[str, Any] | None = None, model: str = DEFAULT_METHOD, entries: int = 0
    ) -> Settings:
        """The defaults for this corpus and method, under the user's `changes`."""
        changes, info = changes or {}, METHODS[model]
        typed = parse_settings(changes)
        if not typed.improved:
            return parse_settings({**PUBLISHED, **info.published, **changes})
        most_words = _MAX_BATCH_WORDS if typed.encoder == "gru" else _MAX_TRANSFORMER_WORDS
        word_encoder = changes.get("word_encoder", default_word_encoder(self.word_encoder, typed, changes, model))
        # Over a word encoder a batch costs only its distinct words.
        most_words *= 2 if word_encoder else 1
        fitting = min(self.texts // _MIN_STEPS, most_words / self.words_per_text / max(1, entries / 4))
        defaults: dict[str, Any] = {"batch_size": int(np.clip(fitting, _SMALLEST_BATCH, Settings().batch_size))}
        defaults["word_encoder"] = word_encoder
        if rate := self.highlight_rate if typed.supervised else self.partial_rate:
            # A few texts give the share only roughly, and keeping too few words costs more than too many.
            if word_encoder:
                usual, trust = Settings().sparsity, min(1, self.annotated / _TEXTS_FOR_RATE)
                rate = usual + trust * (rate + self.rate_error - usual)
            defaults["sparsity"] = round(float(np.clip(rate, *_SPARSITY_RANGE)), 3)
        return parse_settings({**defaults, **info.defaults, **changes})

    def validate_settings(self, changes: Mapping[str, Any], model: str, entries: int = 0) -> Settings:
        """Settings that can run, with their paths made absolute, since the worker starts in another folder."""
        settings, info = self.settings(changes, model, entries), METHODS[model]
        transformer = settings.encoder != "gru"
        if settings.supervised and info.evolved:
            raise InputError(
                f"{info.title}'s selector gets no gradient, so it cannot learn from gold words.",
                SettingHint("Choose another method, or switch supervision off.", "supervised"),
                code="conflicting-options",
            )
        if settings.supervised and not self.annotated:
            raise InputError(
                "No training text has gold words to learn from.",
                SettingHint(
                    "Load a highlights column, correct some in Review, or switch supervision off.", "supervised"
                ),
                code="no-highlights",
            )
        if transformer and info.evolved:
            raise InputError(
                f"{info.title} evolves small GRUs.",
                SettingHint("Give the model as its word vectors instead.", "embeddings"),
                code="conflicting-options",
            )
        if transformer and settings.embeddings:
            raise InputError(
                "A transformer brings its own word vectors.",
                SettingHint("Set the encoder or the embeddings, not both.", "embeddings"),
                code="conflicting-options",
            )
        if settings.finetune and not transformer:
            raise InputError(
                "Only a transformer is fine-tuned.",
                SettingHint("Name a Hugging Face model.", "encoder"),
                code="conflicting-options",
            )
        if settings.word_encoder and needs_gru(settings, changes, model):
            raise InputError(
                "A word encoder serves only the default method and recipe, with none of the GRU's settings.",
                SettingHint("Leave it out, or give the model as the GRU's word vectors.", "embeddings"),
                code="conflicting-options",
            )
        if both := [quoted(phrase) for phrase in settings.always if phrase.lower() in map(str.lower, settings.never)]:
            raise InputError(
                f"{listing(both)} cannot be both never and always a reason.",
                SettingHint("Take it out of one list.", "always"),
                code="conflicting-options",
            )
        require_executor(settings.executor)
        settings = settings.model_copy(
            update={key: _existing_path(key, getattr(settings, key)) for key in MODEL_SETTINGS}
        )
        if settings.vectors_file:
            check_vectors(settings.vectors_file)
        return settings

    def settings_notes(self, settings: Settings, model: str, changed: Iterable[str]) -> list[Note]:
        notes = []
        if idle := [name for name in changed if not settings.uses(name, [model])]:
            text = f"Set, but with no effect on this {METHODS[model].title} run: {listing(idle, 20)}."
            notes.append(Note(text, code="option-without-effect"))
        if settings.word_encoder:
            notes.append(download_note(settings) or vectors_note(settings.word_encoder))
        elif self.word_encoder and model == DEFAULT_METHOD and settings.recipe == "workbench":
            own = [name for name in changed if name in GRU_SETTINGS and not (settings.hub_model or settings.embeddings)]
            if own and default_word_encoder(self.word_encoder, settings, (), model):
                text = f"Setting {listing(own)} makes this a GRU, with no pretrained word vectors."
                notes.append(Note(text, code="gru-by-setting"))
        notes += self._taught_notes(settings)
        if settings.supervised:
            text = f"The selector learns from the gold words of {count(self.annotated, 'training text')}."
            notes.append(Note(text, code="supervised"))
        if METHODS[model].aims_at_sparsity(settings.improved):
            gold = (
                ""
                if self.highlight_rate is None
                else f"; in the training split {self.highlight_rate:.0%} are gold words"
            )
            text = f"The selector aims to keep {settings.sparsity:.0%} of the words{gold}."
            notes.append(Note(text, code="sparsity-target"))
        return notes

    def _taught_notes(self, settings: Settings) -> list[Note]:
        """A phrase that no text has is most often mistyped."""
        texts = (tokens for frame in self.corpus.splits.values() for tokens in frame["tokens"])
        if not (phrases := [*settings.never, *settings.always]):
            return []
        absent = absent_phrases(phrases, texts, self.corpus.separator)
        text = f"No text has {listing(map(quoted, absent), last='or')}."
        taught = {"Never": settings.never, "Always": settings.always}
        notes = [Note(f"{k} a reason: {listing(map(quoted, v), 5)}.", code="taught") for k, v in taught.items() if v]
        return notes + ([Note(text, code="phrase-not-found")] if absent else [])


def _existing_path(setting: str, name: str) -> str:
    found = name if name in ("", "gru") else resolve_model_path(name)
    is_path = Path(name).suffix.lower() in _VECTOR_SUFFIXES or Path(name).is_absolute() or name.startswith((".", "~"))
    if is_path and not os.path.exists(found):  # noqa: PTH110 - never raises
        raise InputError(
            f"There is no file or folder {quoted(name, 200)}.",
            SettingHint("Check the path.", setting),
            code="missing-file",
        )
    return found


def plan_training(corpus: Corpus) -> Plan:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Training takes a Corpus, not a {type(corpus).__name__}. open_corpus() gives one.", code="wrong-type"
        )
    if corpus.multi_label:
        raise InputError(
            f"A text of {quoted(corpus.name)} may have several labels, and a model gives one answer.",
            Hint("Train a yes-or-no run for each label that matters.", "for_label"),
            code="multi-label",
        )
    _require_two_classes(corpus)
    notes: list[Note] = []
    if not all(corpus.sizes.get(split) for split in SPLITS):
        corpus = Splitter().apply(corpus)
        notes += corpus.receipt.steps[-1].notes
    train = labelled(corpus.splits["train"])
    if labelled(corpus.splits["val"]).empty:
        raise InputError(
            "No validation text has a label, so training could not tell when to stop. "
            "Label some, or load the corpus without that split and one is cut from training.",
            code="no-labels",
        )
    statistics = describe({"train": train}).iloc[0]
    leak_findings = [
        *check_leakage(corpus).leak_findings(),
        *check_groups(corpus).findings(),
        *check_near_duplicates(corpus).findings(),
    ]
    return Plan(
        corpus,
        notes=(*notes, *_label_notes(corpus), *_unchecked_notes(leak_findings)),
        leak_warning=_leak_warning(leak_findings),
        highlight_rate=None if pd.isna(statistics["highlight_rate"]) else float(statistics["highlight_rate"]),
        partial_rate=_partial_rate(train),
        words_per_text=max(1.0, float(statistics["tokens_mean"])),
        texts=len(train),
        annotated=int(train["highlights"].notna().sum()),
        rate_error=_rate_error(train),
        word_encoder=word_encoder_for(train["tokens"].sample(min(len(train), _LANGUAGE_TEXTS), random_state=0)),
    )


def _partial_rate(train: pd.DataFrame) -> float | None:
    partly = [
        highlights
        for highlights in train["highlights"]
        if highlights is not None and 0 < sum(highlights) < len(highlights)
    ]
    return sum(map(sum, partly)) / sum(map(len, partly)) if partly else None


def _rate_error(train: pd.DataFrame) -> float:
    shares = [sum(marks) / len(marks) for marks in train["highlights"] if marks is not None and len(marks)]
    return float(np.std(shares) / len(shares) ** 0.5) if shares else 0.0


def _unchecked_notes(findings: list[Finding]) -> list[Note]:
    """The first says it for all: one cause blinds every check of the splits."""
    return [
        Note(f"{one.sentence} {advice.text}", *advice.hints, code=LEAK_UNKNOWN, severity="warning")
        for one in findings
        if one.severity == "unknown" and one.strict
        for advice in [as_note(one.advice)]
    ][:1]


def _leak_warning(findings: list[Finding]) -> str:
    leaks = [finding.sentence for finding in findings if finding.is_fault]
    return " ".join([*leaks, "Scores may look better than they are unless that is fixed."]) if leaks else ""


def _require_two_classes(corpus: Corpus) -> None:
    if not corpus.sizes.get("train"):
        raise InputError(
            f"{quoted(corpus.name)} has no training split. Load one with it, or split all rows anew.",
            code="missing-split",
        )
    train = labelled(corpus.splits["train"])
    classes = [quoted(corpus.classes[label]) for label in train["label"].unique()]
    if len(classes) < 2:
        has = f"only the class {classes[0]}" if classes else "no labelled text"
        raise InputError(
            f"The training split of {quoted(corpus.name)} has {has}. A model needs two classes or more.",
            code="too-few-classes",
        )
    if not train["tokens"].map(len).any():
        raise InputError(
            f"Every training text of {quoted(corpus.name)} is blank. Choose another text column.", code="no-texts"
        )


def _label_notes(corpus: Corpus) -> list[Note]:
    unlabelled = {name: len(frame) - len(labelled(frame)) for name, frame in corpus.splits.items()}
    texts = [count(rows, f"{split_name(name)} text") for name, rows in unlabelled.items() if rows]
    notes = []
    if texts:
        text = f"Without a label, and so predicted but neither learnt from nor scored: {listing(texts)}."
        notes.append(Note(text, code="unlabelled-rows"))
    seen = set(corpus.splits["train"]["label"])
    if unseen := [quoted(name) for label, name in enumerate(corpus.classes) if label not in seen]:
        text = f"No training text has the class {listing(unseen, last='or')}, so the model cannot learn it."
        notes.append(Note(text, code="class-not-in-training"))
    return notes
