"""Integrated gradients (Sundararajan et al. 2017) by Captum, summed over each word's pieces."""

from collections.abc import Sequence

import numpy as np
import torch
from captum.attr import LayerIntegratedGradients

from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.classifier import Classifier
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import quoted

STEPS = 16


def integrated_gradients(classifier: Classifier, text: str, tokens: Sequence[str], outputs: np.ndarray) -> np.ndarray:
    """Each word's share of the log-odds that the text adds to a blank one, for the `outputs` that are true."""
    tokenizer, model = classifier.tokenizer, classifier.model
    known = (getattr(tokenizer, f"{name}_token_id", None) for name in ("mask", "pad", "unk", "eos"))
    blank = next((piece for piece in known if piece is not None), None)
    # An encoder and a decoder would each call the embeddings, and a tokenizer in pure Python gives no offsets.
    if blank is None or model.config.is_encoder_decoder or not tokenizer.is_fast:
        raise InputError(
            f"Gradients cannot be traced back to words in {quoted(classifier.name, 200)}.",
            Hint("Use occlusion, which works for every model.", "method", "occlusion"),
            code="conflicting-options",
        )
    inputs, pieces = classifier.piece_spans(text)
    is_text = pieces[:, 1] > pieces[:, 0]
    if not is_text.any() or not len(tokens):
        return np.zeros(len(tokens))
    ids, own = inputs.pop("input_ids"), torch.from_numpy(outputs).to(model.device)

    def log_odds(batch: torch.Tensor) -> torch.Tensor:
        logits = model(batch, **{name: row.expand_as(batch) for name, row in inputs.items()}).logits
        return logits[:, own].logsumexp(dim=1) - logits[:, ~own].logsumexp(dim=1)

    baseline = ids.masked_fill(torch.from_numpy(is_text).to(model.device), blank)
    # A decoder that knows no padding takes one text at a time.
    at_once = max(1, classifier.tokens_per_batch // ids.shape[1]) if model.config.pad_token_id is not None else 1
    with classifier.lock:
        method = LayerIntegratedGradients(log_odds, model.get_input_embeddings())
        shares = method.attribute(ids, baseline, n_steps=STEPS, internal_batch_size=at_once)
    return _by_word(shares[0].sum(dim=-1).cpu().numpy()[is_text], pieces[is_text], classifier.word_spans(text, tokens))


def _by_word(shares: np.ndarray, pieces: np.ndarray, words: np.ndarray) -> np.ndarray:
    """A piece that spans several words, as in Chinese, is shared out evenly. A space goes with the next word."""
    firsts = np.searchsorted(words[:, 1], pieces[:, 0], side="right").clip(max=len(words) - 1)
    ends = np.maximum(np.searchsorted(words[:, 0], pieces[:, 1]), firsts + 1)
    scores = np.zeros(len(words))
    for share, first, end in zip(shares, firsts, ends, strict=True):
        scores[first:end] += share / (end - first)
    return scores
