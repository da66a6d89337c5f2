"""All that a seed is trained from. It can be sent to another machine, and is tokenised once on each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.pretrained import best_device
from pyhighlights_core.models.settings import SettingHint, Settings
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.transformer import FrozenTransformer
from pyhighlights_core.models.vocabulary import UNKNOWN, Vocabulary
from pyhighlights_core.models.word_table import WordTable
from pyhighlights_core.notes import Note
from pyhighlights_core.training.batching import EncodedSplit, Reading
from pyhighlights_core.training.knowledge import Knowledge
from pyhighlights_core.wording import count

# Additive smoothing: pseudo-counts in the usual class mix, so that a rare word says little.
_PRIOR = 5.0


def model_device(settings: Settings, insist: bool = False) -> str:
    """Where the model runs. A word encoder takes the device for itself: the model over it is too small to gain."""
    wanted = settings.device
    if settings.word_encoder and wanted == "auto":
        return "cpu"
    found = best_device(wanted, recurrent=settings.encoder == "gru")
    if insist and wanted not in ("auto", found):
        raise InputError(
            f"torch finds no {wanted} device here that it can run on.",
            SettingHint("Start a new run with auto or cpu.", "device"),
            code="missing-device",
        )
    return "cpu" if settings.word_encoder else found


@dataclass
class TrainingInputs:
    corpus: Corpus
    method: str
    settings: Settings
    knowledge: Knowledge | None = None
    vectors: dict[str, np.ndarray] | None = None
    """By normalised word, if they come from a file."""
    revision: str | None = None
    """Of the hub's model."""

    @cached_property
    def device(self) -> str:
        return model_device(self.settings, insist=True)

    @cached_property
    def _entries(self) -> list[list[str]]:
        return [tokenize(entry, self.corpus.tokenizer) for entry in self.knowledge.entries] if self.knowledge else []

    @cached_property
    def vocabulary(self) -> Vocabulary | SubwordVocabulary | WordTable:
        if self.settings.word_encoder:
            return WordTable(self.settings.word_encoder, self.revision, self.settings.device)
        if self.vectors is not None:
            return Vocabulary(list(self.vectors), fold=True)
        if self.settings.hub_model:
            return SubwordVocabulary(self.settings.hub_model, self.revision)
        train = self.corpus.splits["train"]
        # Entries twice, since a word seen once is left out.
        documents = [*train["tokens"][train["label"] != UNLABELLED], *self._entries, *self._entries]
        return Vocabulary.of(documents, self.settings.vocabulary_size, fold=self.settings.improved)

    @cached_property
    def splits(self) -> dict[str, EncodedSplit]:
        frames = self.corpus.splits
        if self.knowledge:
            frames = {name: frame.assign(gold_links=self.knowledge.links(frame)) for name, frame in frames.items()}
        reading = Reading(self.settings, self.corpus.tokenizer, self.corpus.is_pair)
        return {
            name: EncodedSplit(frame, self.vocabulary, len(self._entries), reading) for name, frame in frames.items()
        }

    @cached_property
    def train(self) -> EncodedSplit:
        return self.splits["train"].labelled()

    @cached_property
    def val(self) -> EncodedSplit:
        return self.splits["val"].labelled()

    @cached_property
    def factory(self) -> ModelFactory:
        factory = ModelFactory(self.settings, len(self.corpus.classes), self.vocabulary, knowledge=self._entries)
        if self.vectors is not None:
            known = np.stack(list(self.vectors.values()))
            factory.vectors = torch.from_numpy(np.vstack([np.zeros_like(known[0]), known.mean(axis=0), known]))
        elif isinstance(self.vocabulary, Vocabulary) and self.settings.improved:
            factory.log_ratios = log_count_ratios(self.train, len(self.vocabulary), factory.classes)
        return factory

    def encode_words(self, progress: Callable[[int, int], None]) -> None:
        """Once for all seeds, wherever they run."""
        if isinstance(self.vocabulary, WordTable) and self.splits:
            self.vocabulary.vectors(progress)
            self.vocabulary.unload()

    def warm_up(self) -> Iterator[None]:
        """Load what is frozen. A transformer reads the whole texts now, so that no seed depends on an earlier one."""
        frozen = None if self.settings.finetune else self.factory.pretrained
        if isinstance(frozen, FrozenTransformer):
            for split in (self.train, self.val):
                for rows in split.eval_batches():
                    frozen.cache_states(split.padded_ids(rows).to(self.device))
                    yield

    def warnings(self) -> list[Note]:
        """What the reader of the results should know about how the words were read."""
        texts = [ids for split in self.splits.values() for ids in split.ids]
        if isinstance(self.vocabulary, SubwordVocabulary) and self.settings.encoder != "gru":
            if long := sum(map(self.vocabulary.exceeds_window, texts)):
                return [
                    Note(
                        f"The encoder takes {self.vocabulary.window} subwords at a time, so it read "
                        f"{count(long, 'longer text')} window by window. "
                        "No word was left out, but none sees beyond its window.",
                        code="long-texts",
                        severity="warning",
                    )
                ]
        elif self.vectors is not None and (unknown := np.mean(np.concatenate(texts) == UNKNOWN)) > 0.2:
            sentence = f"The file has no vector for {unknown:.0%} of the corpus's words. Is it for another language?"
            return [Note(sentence, code="few-matching-vectors", severity="warning")]
        return []


def log_count_ratios(train: EncodedSplit, words: int, classes: int) -> torch.Tensor:
    """Naive Bayes log-count ratios, one row a word.

    For each class, the log ratio of its share among the texts with the word to its share overall. The last column is
    the norm of that vector, which says how informative the word is.
    """
    distinct = [np.unique(ids) for ids in train.ids]
    pairs = np.concatenate(distinct).astype(np.int64) * classes + np.repeat(train.labels, list(map(len, distinct)))
    counts = np.bincount(pairs, minlength=words * classes).reshape(words, classes).astype(float)
    counts[UNKNOWN] = 0
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + classes)
    prior = _PRIOR * classes**0.5
    smoothed = (counts + prior * shares) / (counts.sum(axis=1, keepdims=True) + prior)
    ratios = np.log(smoothed / shares)
    ratios -= ratios.mean(axis=1, keepdims=True)
    ratios *= classes**-0.25
    strength = np.linalg.norm(ratios, axis=1, keepdims=True)
    return torch.tensor(np.hstack([ratios, strength]), dtype=torch.float32)
