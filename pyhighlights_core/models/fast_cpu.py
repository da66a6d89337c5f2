"""A forward pass without padding for BERT and RoBERTa, which is faster on a CPU. Nothing is rounded or approximated."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_BERT_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
_CHUNK_ROWS = 256


def is_like_bert(config: Any) -> bool:
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    return config.model_type in _BERT_TYPES and all(
        getattr(config, key, value) == value for key, value in usual.items()
    )


def bert_logits(model: Any, batch: Mapping[str, Tensor]) -> Tensor:
    """For a batch that is padded on the right. Its sequences are packed end to end, so no work goes into padding."""
    base, real = model.base_model, batch["attention_mask"].bool()
    ids, lengths = batch["input_ids"], real.sum(1).tolist()
    types = batch.get("token_type_ids", torch.zeros_like(ids))
    hidden = base.embeddings(input_ids=ids, token_type_ids=types)[real]
    heads = model.config.num_attention_heads
    *layers, last = base.encoder.layer
    for depth, layer in enumerate(layers):
        attention = layer.attention.self
        projections = (attention.query, attention.key, attention.value)
        if depth:
            projected = [project(hidden) for project in projections]
        else:
            # No token has seen another yet, so pairs with the same text share its projections.
            tokens = torch.stack([ids[real], types[real], real.nonzero()[:, 1]], dim=1).numpy()
            _, distinct, copies = np.unique(tokens, axis=0, return_index=True, return_inverse=True)
            projected = [project(hidden[distinct])[copies.ravel()] for project in projections]
        hidden = _feed_forward(layer, _self_attention(projected, lengths, heads), hidden)

    # The head reads each pair's first token alone, so the last layer computes no other.
    pairs = hidden.split(lengths)
    first_tokens = torch.stack([pair[0] for pair in pairs])
    first_tokens = _feed_forward(
        last, _first_token_attention(last.attention.self, first_tokens, pairs, heads), first_tokens
    )[:, None]
    return model.classifier(first_tokens if base.pooler is None else base.pooler(first_tokens))


def _self_attention(projected: list[Tensor], lengths: list[int], heads: int) -> Tensor:
    by_pair = (part.unflatten(1, (heads, -1)).transpose(0, 1)[None].split(lengths, dim=2) for part in projected)
    context = (scaled_dot_product_attention(*pair) for pair in zip(*by_pair, strict=True))
    return torch.cat([pair[0].transpose(0, 1).flatten(1) for pair in context])


def _first_token_attention(attention: Any, first_tokens: Tensor, pairs: tuple[Tensor, ...], heads: int) -> Tensor:
    """q·(Kx) is (qK)·x, and a mix of Vx is V of the mix, so no token's key or value is computed.

    The key's bias adds the same to every token's score, which the softmax ignores.
    """
    query = attention.query(first_tokens).unflatten(1, (heads, -1))
    key, value = (linear.weight.unflatten(0, (heads, -1)) for linear in (attention.key, attention.value))
    projected_query = torch.einsum("phs,hsw->phw", query, key) / query.shape[-1] ** 0.5
    context = torch.stack([(one @ pair.T).softmax(1) @ pair for one, pair in zip(projected_query, pairs, strict=True)])
    return torch.einsum("phw,hsw->phs", context, value).flatten(1) + attention.value.bias


def _feed_forward(layer: Any, attention_output: Tensor, hidden: Tensor) -> Tensor:
    """In place, and a few rows at a time: allocating large buffers would take a tenth of the time."""
    pieces = math.ceil(len(hidden) / _CHUNK_ROWS)
    for context, rows in zip(attention_output.chunk(pieces), hidden.chunk(pieces), strict=True):
        middle = layer.attention.output(context, rows)
        rows.copy_(layer.output(torch.ops.aten.gelu_(layer.intermediate.dense(middle)), middle))
    return hidden
