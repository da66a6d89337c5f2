"""What the selector knows of each word of a text, and its ranking of them before anyone has marked a word."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from pyhighlights_core.models.word_table import Entries

FEATURES = 44
_EVIDENCE_PART = 0.2
# How much of a word's weight reaches each next word: people mark longer phrases in longer texts.
_SPREAD_RANGE = (0.5, 0.7)
_REACHES = (0.1, 0.6, 0.85, 0.96)
_LONGEST_REACH = 64


@dataclass(frozen=True)
class Cues:
    """All are [text, position]."""

    entries: Entries
    word_mask: Tensor
    attention: Tensor
    """Adds up to 1 in each text."""
    evidence: Tensor
    """What the word adds to the lead of the whole text's answer."""
    salience: Tensor
    leaning: Tensor
    """The word's own attention logit, and its own lead for that answer, whatever else the text holds."""

    @cached_property
    def lengths(self) -> Tensor:
        return self.word_mask.sum(dim=1, keepdim=True).clamp(min=1)

    @cached_property
    def _weights(self) -> Tensor:
        """[attention, for, against]. The first two have a mean of 1 in each text."""
        support, doubt = self.evidence.relu(), (-self.evidence).relu()
        scale = support.sum(dim=1, keepdim=True) + 1e-9
        return torch.stack([self.attention, support / scale, doubt / (scale + doubt.sum(1, True))]) * self.lengths

    def prior(self) -> Tensor:
        """The log of each word's weight, blended with its neighbours'."""
        own = torch.lerp(self._weights[0], self._weights[1], _EVIDENCE_PART)
        spread = (0.35 + 0.05 * self.lengths.log()).clamp(*_SPREAD_RANGE)
        return (torch.lerp(own, torch.add(*_either_side(own, spread)), spread) + 0.01).log()

    def features(self) -> Tensor:
        """[text, position, FEATURES]: the weights of the word, of those near it and of its clause; and its place."""
        weights, ends = self._weights, torch.from_numpy(self.entries.ends_clause)
        clause = (ends.cumsum(dim=1) - ends).expand_as(weights)
        totals = torch.zeros_like(weights).scatter_add_(2, clause, weights).gather(2, clause)
        sizes = torch.zeros_like(self.word_mask).scatter_add_(1, clause[0], self.word_mask).gather(1, clause[0])
        near = [side for reach in _REACHES for side in _either_side(weights, torch.tensor(reach))]
        around = torch.cat([weights, *near, totals / sizes.clamp(min=1), totals / 8]).add_(0.3).log_()
        position = torch.arange(ends.shape[1]).expand_as(ends)
        own = [self.prior(), self.salience, torch.tanh(self.leaning / 3), ends, torch.from_numpy(self.entries.is_sign)]
        place = [position / self.lengths, position == 0, position == self.lengths - 1, sizes.log1p() / 2]
        place += [self.lengths.log().expand_as(ends) / 4, torch.from_numpy(self.entries.side)]
        return torch.cat([around, torch.stack([one.float() for one in own + place])]).permute(1, 2, 0).contiguous()


def _either_side(values: Tensor, decay: Tensor) -> tuple[Tensor, Tensor]:
    """Exponential moving averages of the values before each position, and of those after it."""
    sums, width = functional.pad(torch.stack([values, values.flip(-1)]), (1, -1)) * (1 - decay), values.shape[-1]
    # Each step doubles the reach, so the cost hardly grows with it.
    for reach in (2**step for step in range(min(_LONGEST_REACH - 1, width - 1).bit_length())):
        sums[..., reach:] += decay**reach * sums[..., :-reach]
    return sums[0], sums[1].flip(-1)
