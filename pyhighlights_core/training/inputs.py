"""All that a seed is trained from. It can be sent to another machine, and is tokenised once on each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.pretrained import best_device
from pyhighlights_core.models.settings import Settings
from pyhighlights_core.models.subwords import Subwords
from pyhighlights_core.models.transformer import FrozenTransformer
from pyhighlights_core.models.vocabulary import UNKNOWN, Vocabulary
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.knowledge import Knowledge
from pyhighlights_core.training.log_ratios import word_evidence
from pyhighlights_core.wording import count


@dataclass
class TrainingInputs:
    corpus: Corpus
    method: str
    settings: Settings
    knowledge: Knowledge | None = None
    vectors: dict[str, np.ndarray] | None = None
    """By folded word, if they come from a file."""
    revision: str | None = None
    """Of the hub's model."""

    @cached_property
    def device(self) -> str:
        wanted, found = self.settings.device, best_device(self.settings.device)
        if wanted not in ("auto", found):
            raise InputError(f"torch finds no {wanted} device here. Start a new run with the device auto or cpu.")
        return found

    @cached_property
    def _entries(self) -> list[list[str]]:
        return [tokenize(entry, self.corpus.tokenizer) for entry in self.knowledge.entries] if self.knowledge else []

    @cached_property
    def lexicon(self) -> Vocabulary | Subwords:
        if self.vectors is not None:
            return Vocabulary(list(self.vectors), fold=True)
        if self.settings.hub_model:
            return Subwords(self.settings.hub_model, self.revision)
        train = self.corpus.splits["train"]
        # Entries twice, since a word seen once is left out.
        documents = [*train["tokens"][train["label"] != UNLABELLED], *self._entries, *self._entries]
        return Vocabulary.of(documents, self.settings.vocabulary_size, fold=self.settings.improved)

    @cached_property
    def splits(self) -> dict[str, EncodedSplit]:
        frames = self.corpus.splits
        if self.knowledge:
            frames = {name: frame.assign(gold_links=self.knowledge.links(frame)) for name, frame in frames.items()}
        return {name: EncodedSplit(frame, self.lexicon, len(self._entries)) for name, frame in frames.items()}

    @cached_property
    def train(self) -> EncodedSplit:
        return self.splits["train"].labelled()

    @cached_property
    def val(self) -> EncodedSplit:
        return self.splits["val"].labelled()

    @cached_property
    def parts(self) -> ModelFactory:
        parts = ModelFactory(self.settings, len(self.corpus.classes), self.lexicon, knowledge=self._entries)
        if self.vectors is not None:
            known = np.stack(list(self.vectors.values()))
            parts.vectors = torch.from_numpy(np.vstack([np.zeros_like(known[0]), known.mean(axis=0), known]))
        elif isinstance(self.lexicon, Vocabulary) and self.settings.improved:
            parts.evidence = word_evidence(self.train, len(self.lexicon), parts.classes)
        return parts

    def warm_up(self) -> Iterator[None]:
        """Load what is frozen. A transformer reads the whole texts now, so that no seed depends on an earlier one."""
        frozen = None if self.settings.finetune else self.parts.pretrained
        if isinstance(frozen, FrozenTransformer):
            for split in (self.train, self.val):
                for rows in split.scoring_batches():
                    frozen.remember(split.padded_ids(rows).to(self.device))
                    yield

    def remarks(self) -> list[str]:
        """What the reader of the results should know about how the words were read."""
        texts = [ids for split in self.splits.values() for ids in split.ids]
        if isinstance(self.lexicon, Subwords) and self.settings.encoder != "gru":
            if long := sum(map(self.lexicon.exceeds_window, texts)):
                return [
                    f"The encoder takes {self.lexicon.window} subwords at a time, so it read "
                    f"{count(long, 'longer text')} window by window. "
                    "No word was left out, but none sees beyond its window."
                ]
        elif self.vectors is not None and (unknown := np.mean(np.concatenate(texts) == UNKNOWN)) > 0.2:
            return [f"The file has no vector for {unknown:.0%} of the corpus's words. Is it for another language?"]
        return []
