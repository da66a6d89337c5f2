"""A forward pass without padding for BERT, RoBERTa and DistilBERT, which is faster on a CPU and just as exact."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

_BERT_TYPES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert")
_CHUNK_ROWS = 256


class _Layer(NamedTuple):
    query: Any
    key: Any
    value: Any
    attended: Any
    attended_norm: Any
    widen: Any
    narrow: Any
    output_norm: Any


def is_like_bert(config: Any) -> bool:
    usual = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    return config.model_type in _BERT_TYPES and all(
        getattr(config, key, value) == value for key, value in usual.items()
    )


def _layers_and_head(model: Any) -> tuple[list[_Layer], Callable[[Tensor], Tensor]]:
    base, layers = model.base_model, []
    if model.config.model_type == "distilbert":
        for one in base.transformer.layer:
            attention = one.attention.q_lin, one.attention.k_lin, one.attention.v_lin, one.attention.out_lin
            layers.append(_Layer(*attention, one.sa_layer_norm, one.ffn.lin1, one.ffn.lin2, one.output_layer_norm))
        return layers, lambda first: model.classifier(model.pre_classifier(first).relu())
    for one in base.encoder.layer:
        own, out = one.attention.self, one.attention.output
        feed_forward = one.intermediate.dense, one.output.dense, one.output.LayerNorm
        layers.append(_Layer(own.query, own.key, own.value, out.dense, out.LayerNorm, *feed_forward))
    pool = base.pooler or torch.nn.Identity()
    return layers, lambda first: model.classifier(pool(first[:, None]))


def bert_logits(model: Any, batch: Mapping[str, Tensor]) -> Tensor:
    """For a batch that is padded on the right. Its sequences are packed end to end, so no work goes into padding."""
    embeddings, real = model.base_model.embeddings, batch["attention_mask"].bool()
    ids, lengths = batch["input_ids"], real.sum(1).tolist()
    types = batch.get("token_type_ids", torch.zeros_like(ids))
    typed = {"token_type_ids": types} if hasattr(embeddings, "token_type_embeddings") else {}
    hidden = embeddings(input_ids=ids, **typed)[real]
    heads = model.config.num_attention_heads
    (*layers, last), head = _layers_and_head(model)
    for depth, layer in enumerate(layers):
        projections = (layer.query, layer.key, layer.value)
        if depth:
            projected = [project(hidden) for project in projections]
        else:
            # No token has seen another yet, so sequences that are alike share its projections.
            tokens = torch.stack([ids[real], types[real], real.nonzero()[:, 1]], dim=1).numpy()
            _, distinct, copies = np.unique(tokens, axis=0, return_index=True, return_inverse=True)
            projected = [project(hidden[distinct])[copies.ravel()] for project in projections]
        hidden = _feed_forward(layer, _self_attention(projected, lengths, heads), hidden)

    # The head reads each sequence's first token alone, so the last layer computes no other.
    pairs = hidden.split(lengths)
    first_tokens = torch.stack([pair[0] for pair in pairs])
    return head(_feed_forward(last, _first_token_attention(last, first_tokens, pairs, heads), first_tokens))


def _self_attention(projected: list[Tensor], lengths: list[int], heads: int) -> Tensor:
    by_pair = (part.unflatten(1, (heads, -1)).transpose(0, 1)[None].split(lengths, dim=2) for part in projected)
    context = (scaled_dot_product_attention(*pair) for pair in zip(*by_pair, strict=True))
    return torch.cat([pair[0].transpose(0, 1).flatten(1) for pair in context])


def _first_token_attention(attention: _Layer, first_tokens: Tensor, pairs: tuple[Tensor, ...], heads: int) -> Tensor:
    """q·(Kx) is (qK)·x, and a mix of Vx is V of the mix, so no token's key or value is computed.

    The key's bias adds the same to every token's score, which the softmax ignores.
    """
    query = attention.query(first_tokens).unflatten(1, (heads, -1))
    key, value = (linear.weight.unflatten(0, (heads, -1)) for linear in (attention.key, attention.value))
    projected_query = torch.einsum("phs,hsw->phw", query, key) / query.shape[-1] ** 0.5
    context = torch.stack([(one @ pair.T).softmax(1) @ pair for one, pair in zip(projected_query, pairs, strict=True)])
    return torch.einsum("phw,hsw->phs", context, value).flatten(1) + attention.value.bias


def _feed_forward(layer: _Layer, attention_output: Tensor, hidden: Tensor) -> Tensor:
    """In place, and a few rows at a time: allocating large buffers would take a tenth of the time."""
    pieces = math.ceil(len(hidden) / _CHUNK_ROWS)
    for context, rows in zip(attention_output.chunk(pieces), hidden.chunk(pieces), strict=True):
        middle = layer.attended_norm(layer.attended(context).add_(rows))
        rows.copy_(layer.output_norm(layer.narrow(torch.ops.aten.gelu_(layer.widen(middle))).add_(middle)))
    return hidden
