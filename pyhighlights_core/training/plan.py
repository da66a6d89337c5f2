"""What training on a corpus would do: the splits it cuts, the defaults it reads off, and what to know first."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.corpus.corpus import SPLITS, Corpus, labelled
from pyhighlights_core.corpus.statistics import describe
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import located
from pyhighlights_core.models.registry import DEFAULT_METHOD, METHODS
from pyhighlights_core.models.settings import PUBLISHED, Settings, parse_settings
from pyhighlights_core.models.word_vectors import check_vectors
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.runs.executors import require_executor
from pyhighlights_core.wording import count, listing, quoted, split_name

_SPARSITY_RANGE = (0.05, 0.6)
# A batch small enough that an epoch takes this many steps, and holds no more than this many words.
_LEAST_STEPS, _MOST_BATCH_WORDS, _SMALLEST_BATCH = 30, 12_000, 4
_MOST_TRANSFORMER_WORDS = 2000
_VECTOR_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".zip")


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    """With all three splits."""
    notes: tuple[str, ...]
    leak_warning: str
    """Empty if no text, near-duplicate or group is in two splits."""
    highlight_rate: float | None
    """Of the training split, like everything here that becomes a setting."""
    partial_rate: float | None
    """Among the texts that are only partly marked: one marked whole, or not at all, does not say how much to keep."""
    words_per_text: float
    texts: int
    annotated: int

    def settings(
        self, changes: Mapping[str, Any] | None = None, model: str = DEFAULT_METHOD, entries: int = 0
    ) -> Settings:
        """The defaults for this corpus and method, under the user's `changes`."""
        changes, card = changes or {}, METHODS[model]
        typed = parse_settings(changes)
        if not typed.improved:
            return parse_settings({**PUBLISHED, **card.published, **changes})
        most_words = _MOST_BATCH_WORDS if typed.encoder == "gru" else _MOST_TRANSFORMER_WORDS
        fitting = min(self.texts // _LEAST_STEPS, most_words / self.words_per_text / max(1, entries / 4))
        defaults: dict[str, Any] = {"batch_size": int(np.clip(fitting, _SMALLEST_BATCH, Settings().batch_size))}
        if rate := self.highlight_rate if typed.supervised else self.partial_rate:
            defaults["sparsity"] = round(float(np.clip(rate, *_SPARSITY_RANGE)), 3)
        return parse_settings({**defaults, **card.defaults, **changes})

    def checked_settings(self, changes: Mapping[str, Any], model: str, entries: int = 0) -> Settings:
        """Settings that can run, with their paths made absolute, since the worker starts in another folder."""
        settings, card = self.settings(changes, model, entries), METHODS[model]
        transformer = settings.encoder != "gru"
        if settings.supervised and card.evolved:
            raise InputError(f"{card.title}'s selector gets no gradient, so it cannot learn from gold words.")
        if settings.supervised and not self.annotated:
            raise InputError(
                "No training text has gold words to learn from. Load a highlights column, or correct some in Review."
            )
        if transformer and card.evolved:
            raise InputError(
                f"{card.title} breeds small GRUs. Give the model as its word vectors (embeddings) instead."
            )
        if transformer and settings.embeddings:
            raise InputError("A transformer brings its own word vectors. Set the encoder or the embeddings, not both.")
        if settings.finetune and not transformer:
            raise InputError("Only a transformer is fine-tuned. Name a Hugging Face model as the encoder.")
        require_executor(settings.executor)
        settings = settings.model_copy(
            update={key: _existing(getattr(settings, key)) for key in ("encoder", "embeddings")}
        )
        if settings.vectors_file:
            check_vectors(settings.vectors_file)
        return settings

    def settings_notes(self, settings: Settings, model: str, changed: Iterable[str]) -> list[str]:
        notes = []
        if idle := [name for name in changed if not settings.uses(name, [model])]:
            notes.append(f"Set, but with no bearing on this {METHODS[model].title} run: {listing(idle, 20)}.")
        if settings.supervised:
            notes.append(f"The selector learns from the gold words of {count(self.annotated, 'training text')}.")
        if METHODS[model].aims_at_sparsity(settings.improved):
            gold = (
                ""
                if self.highlight_rate is None
                else f"; in the training split {self.highlight_rate:.0%} are gold words"
            )
            notes.append(f"The selector aims to keep {settings.sparsity:.0%} of the words{gold}.")
        return notes


def _existing(name: str) -> str:
    found = name if name == "gru" else located(name)
    is_path = Path(name).suffix.lower() in _VECTOR_SUFFIXES or Path(name).is_absolute() or name.startswith((".", "~"))
    if is_path and not os.path.exists(found):  # noqa: PTH110 - never raises
        raise InputError(f"There is no file or folder {quoted(name, 200)}.")
    return found


def plan_training(corpus: Corpus) -> Plan:
    if not isinstance(corpus, Corpus):
        raise InputError(f"Training takes a Corpus, not a {type(corpus).__name__}. open_corpus() gives one.")
    _require_two_classes(corpus)
    notes: list[str] = []
    if not all(corpus.sizes.get(split) for split in SPLITS):
        corpus = Splitter().apply(corpus)
        notes += corpus.receipt.steps[-1].notes
    train = labelled(corpus.splits["train"])
    if labelled(corpus.splits["val"]).empty:
        raise InputError(
            "No validation text has a label, so training could not tell when to stop. "
            "Label some, or load the corpus without that split and one is cut from training."
        )
    statistics = describe({"train": train}).iloc[0]
    return Plan(
        corpus,
        notes=(*notes, *_label_notes(corpus)),
        leak_warning=_leak_warning(corpus),
        highlight_rate=None if pd.isna(statistics["highlight_rate"]) else float(statistics["highlight_rate"]),
        partial_rate=_partial_rate(train),
        words_per_text=max(1.0, float(statistics["tokens_mean"])),
        texts=len(train),
        annotated=int(train["highlights"].notna().sum()),
    )


def _partial_rate(train: pd.DataFrame) -> float | None:
    partly = [marks for marks in train["highlights"] if marks is not None and 0 < sum(marks) < len(marks)]
    return sum(map(sum, partly)) / sum(map(len, partly)) if partly else None


def _leak_warning(corpus: Corpus) -> str:
    found = check_leakage(corpus).leak_findings() + check_groups(corpus).findings()
    leaks = [finding.sentence for finding in found + check_near_duplicates(corpus).findings() if finding.is_fault]
    return " ".join([*leaks, "Scores may look better than they are unless it is repaired."]) if leaks else ""


def _require_two_classes(corpus: Corpus) -> None:
    if not corpus.sizes.get("train"):
        raise InputError(f"{quoted(corpus.name)} has no training split. Load one with it, or split all rows anew.")
    train = labelled(corpus.splits["train"])
    classes = [quoted(corpus.classes[label]) for label in train["label"].unique()]
    if len(classes) < 2:
        has = f"only the class {classes[0]}" if classes else "no labelled text"
        raise InputError(f"The training split of {quoted(corpus.name)} has {has}. A model needs two classes or more.")
    if not train["tokens"].map(len).any():
        raise InputError(f"Every training text of {quoted(corpus.name)} is blank. Choose another text column.")


def _label_notes(corpus: Corpus) -> list[str]:
    unlabelled = {name: len(frame) - len(labelled(frame)) for name, frame in corpus.splits.items()}
    texts = [count(rows, f"{split_name(name)} text") for name, rows in unlabelled.items() if rows]
    notes = (
        [f"Without a label, and so predicted but neither learnt from nor scored: {listing(texts)}."] if texts else []
    )
    seen = set(corpus.splits["train"]["label"])
    if unseen := [quoted(name) for label, name in enumerate(corpus.classes) if label not in seen]:
        notes.append(f"No training text has the class {listing(unseen, last='or')}, so the model cannot learn it.")
    return notes
