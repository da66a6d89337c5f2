"""The fitness of GenSPP's candidate selectors: each gets a fresh predictor, and all of those train side by side."""

import hashlib
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import parameters_to_vector

from pyhighlights_core.models.methods.genspp import GenSPP
from pyhighlights_core.models.population import class_logits, genes_of, unflatten_genes, word_scores
from pyhighlights_core.models.selection import select_by_score
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import device_of

# Members × texts × words in one step. Past it they take turns, so that their states stay in the cache.
_MAX_WORDS_AT_ONCE = 16_384


class CandidateScores(NamedTuple):
    """One value a candidate, all but the last on validation."""

    loss: Tensor
    selection_rate: Tensor
    transitions: Tensor
    """The share of neighbouring words of which one is kept and the other is not."""
    missed: Tensor
    """The share of a text's informative words, by their counts in training, that it leaves out."""
    predictors: Tensor


class _MaskedSplit:
    """A split under each candidate's mask: ids, with 0 for a masked word. It is computed once."""

    def __init__(self, model: GenSPP, chromosomes: Tensor, split: EncodedSplit, informativeness: Tensor) -> None:
        device, members = device_of(model), len(chromosomes)
        genes = unflatten_genes(chromosomes.to(device), model.selector)
        self.labels = torch.tensor(split.labels, device=device)
        self.starts, self.lengths = torch.zeros((2, len(split)), dtype=torch.int64, device=device)
        self.selection_rate, self.transitions, self.missed = torch.zeros((3, members), device=device)
        blocks, start = [], 0
        for rows in split.eval_batches():
            ids = split.padded_ids(rows).to(device)
            word_mask = (ids != 0).float()
            turns = zip(*(part.split(max(1, _MAX_WORDS_AT_ONCE // ids.numel())) for part in genes), strict=True)
            scores = torch.cat([word_scores(turn, model.embeddings, ids) for turn in turns])
            kept = select_by_score(scores, word_mask, model.selector.share).kept
            self.selection_rate += (kept.sum(-1) / word_mask.sum(-1).clamp(min=1)).sum(-1) / len(split)
            self.transitions += (kept.diff().abs() * word_mask[:, 1:]).sum((1, 2)) / max(
                1, split.lengths.sum() - len(split)
            )
            self.missed += ((word_mask - kept) * functional.normalize(informativeness[ids], p=1)).sum((1, 2)) / len(
                split
            )
            masked, lengths = ids * kept.long(), word_mask.sum(-1)
            if model.predictor.compact:
                masked = masked.gather(-1, (kept < 0.5).byte().argsort(dim=-1, stable=True))
                lengths = kept.sum(-1).amax(0)
            width = max(1, int(lengths.max()))
            self.starts[rows], self.lengths[rows] = (
                start + width * torch.arange(len(rows), device=device),
                lengths.long(),
            )
            blocks.append(masked[..., :width].flatten(1).int())
            start += width * len(rows)
        self.ids = torch.cat(blocks, dim=1)

    def batch(self, members: slice, rows: Tensor) -> Tensor:
        """[member, text, position] for `rows` [member, text]."""
        lengths = self.lengths[rows].unsqueeze(2)
        positions = torch.arange(max(1, int(lengths.max())), device=rows.device)
        inside = positions < lengths
        places = (self.starts[rows].unsqueeze(2) + positions) * inside
        return self.ids[members].gather(1, places.flatten(1)).view(places.shape).long() * inside


class CandidateEvaluator:
    def __init__(self, model: GenSPP, class_weights: Tensor | None, informativeness: Tensor) -> None:
        self.informativeness = informativeness.to(device_of(model))
        self.model, self.settings, self.class_weights = model, model.settings, class_weights
        self.initial_weights = parameters_to_vector(genes_of(model.predictor)).detach().clone()
        """The initial weights of every predictor."""

    def evaluate(
        self, chromosomes: Tensor, train: EncodedSplit, val: EncodedSplit
    ) -> Generator[float, None, CandidateScores]:
        """Yields the share that is done."""
        with torch.no_grad():
            masked_train, masked_val = (
                _MaskedSplit(self.model, chromosomes, split, self.informativeness) for split in (train, val)
            )
        predictors = [
            part.clone().requires_grad_()
            for part in unflatten_genes(self.initial_weights.repeat(len(chromosomes), 1), self.model.predictor)
        ]
        optimizer = torch.optim.Adam(predictors, lr=self.settings.learning_rate, fused=True)
        steps = self.settings.epochs * -(-len(train) // self.settings.batch_size)
        for step, rows in enumerate(self._batches(chromosomes, train), 1):
            optimizer.zero_grad()
            for losses in self._losses(predictors, masked_train, rows):
                losses.mean(dim=1).sum().backward()
            optimizer.step()
            yield step / steps
        with torch.no_grad():
            loss = torch.zeros_like(masked_val.selection_rate)
            for batch in val.eval_batches():
                rows = torch.from_numpy(batch).expand(len(chromosomes), -1)
                loss += torch.cat(list(self._losses(predictors, masked_val, rows))).sum(dim=1) / len(val)
            trained = torch.cat([part.flatten(1) for part in predictors], dim=1)
        return CandidateScores(
            loss.cpu(),
            masked_val.selection_rate.cpu(),
            masked_val.transitions.cpu(),
            masked_val.missed.cpu(),
            trained.cpu(),
        )

    def _batches(self, chromosomes: Tensor, train: EncodedSplit) -> Iterator[Tensor]:
        """[member, text]. A chromosome seeds its own batches; all take their short and long ones in step."""
        size = self.settings.batch_size
        digests = (hashlib.sha256(genes.numpy().tobytes()).digest() for genes in chromosomes)
        generators = [np.random.default_rng(int.from_bytes(digest)) for digest in digests]
        for epoch in range(self.settings.epochs):
            orders = np.stack([train.bucket_by_length(generator) for generator in generators])
            for start in np.random.default_rng(epoch).permutation(range(0, len(train), size)):
                yield torch.from_numpy(orders[:, start : start + size])

    def _losses(self, predictors: list[Tensor], masked: _MaskedSplit, rows: Tensor) -> Iterator[Tensor]:
        """[member, text], for as many members at a time as fit."""
        rows = rows.to(masked.ids.device)
        at_once = max(1, _MAX_WORDS_AT_ONCE // (rows.shape[1] * max(1, int(masked.lengths[rows].max()))))
        for first in range(0, len(rows), at_once):
            members = slice(first, first + at_once)
            ids = masked.batch(members, rows[members])
            logits = class_logits([part[members] for part in predictors], self.model.embeddings, ids)
            yield functional.cross_entropy(
                logits.mT, masked.labels[rows[members]], self.class_weights, reduction="none"
            )
