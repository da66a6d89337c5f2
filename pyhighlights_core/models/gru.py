"""A bidirectional GRU over words, some of which may be hidden."""

import torch
from torch import Tensor, nn

PADDING = 0


class GruEncoder(nn.Module):
    def __init__(self, vocabulary_size: int, embedding_size: int, hidden_size: int, dropout: float) -> None:
        super().__init__()
        self.width = 2 * hidden_size
        self.embeddings = nn.Embedding(vocabulary_size, embedding_size, padding_idx=PADDING)
        self.rightward = nn.GRU(embedding_size, hidden_size, batch_first=True)
        self.leftward = nn.GRU(embedding_size, hidden_size, batch_first=True)
        self.norm = nn.LayerNorm(self.width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, ids: Tensor, visible: Tensor) -> Tensor:
        """One state per position. A word whose `visible` is 0 enters as zeros, so nothing of it is read."""
        words = self.dropout(self.embeddings(ids)) * visible.unsqueeze(-1)
        rightward, _ = self.rightward(words)
        # Reversing each row within its own length keeps padding last in both directions, where it reaches
        # no word. On a CPU that is several times faster than packed sequences.
        mirror = _mirror(ids)
        leftward, _ = self.leftward(torch.take_along_dim(words, mirror, dim=1))
        return self.norm(torch.cat([rightward, torch.take_along_dim(leftward, mirror, dim=1)], dim=-1))

    def pool(self, states: Tensor, kept: Tensor) -> Tensor:
        """The maximum over kept positions; zeros where nothing is kept."""
        is_kept = kept.unsqueeze(-1) > 0.5
        pooled = states.masked_fill(~is_kept, -torch.inf).max(dim=1).values
        return self.dropout(pooled.masked_fill(~is_kept.any(dim=1), 0.0))


def _mirror(ids: Tensor) -> Tensor:
    lengths = (ids != PADDING).sum(dim=1, keepdim=True)
    positions = torch.arange(ids.shape[1], device=ids.device)
    return torch.where(positions < lengths, lengths - 1 - positions, positions).unsqueeze(-1)
