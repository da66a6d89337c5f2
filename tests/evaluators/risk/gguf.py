"""A generated model for llama.cpp, whose next token depends on the last one alone."""

import struct

import numpy as np

CHANCE_OF_A = 0.75
# As Qwen3 does, it thinks unless the template is told not to.
_TEMPLATE = (
    "{% for message in messages %}{{ message['content'] }}\n{% endfor %}"
    "{% if enable_thinking is defined and not enable_thinking %}Answer:{% else %}Go on{% endif %}"
)
_TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁A", "▁B", "<think>"]
_WIDTH, _ALIGNMENT = 32, 32
_UINT, _INT, _FLOAT, _STRING, _ARRAY = 4, 5, 6, 8, 9
_NORMAL, _UNKNOWN, _CONTROL, _BYTE = 1, 2, 3, 6


def _packed(kind, value):
    if kind == _STRING:
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if kind == _ARRAY:
        inner, items = value
        return struct.pack("<IQ", inner, len(items)) + b"".join(_packed(inner, item) for item in items)
    return struct.pack({_UINT: "<I", _INT: "<i", _FLOAT: "<f"}[kind], value)


def _tensors():
    """After a colon it says A or B, and after anything else "<think>"."""
    embeddings, output = np.zeros((2, len(_TOKENS), _WIDTH))
    embeddings[:, 1] = 1
    embeddings[_TOKENS.index("<0x3A>"), :2] = 1, 0
    output[-3:-1, 0] = 20 + np.log([CHANCE_OF_A, 1 - CHANCE_OF_A])
    output[-1, 1] = 20
    idle = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    return {
        "token_embd": embeddings,
        "output": output,
        "output_norm": np.full(_WIDTH, _WIDTH**-0.5),
        **{f"blk.0.{name}": np.ones(_WIDTH) for name in ("attn_norm", "ffn_norm")},
        **{f"blk.0.{name}": np.zeros((_WIDTH, _WIDTH)) for name in idle},
    }


def write_gguf(path):
    sizes = {"context_length": 4096, "embedding_length": _WIDTH, "block_count": 1, "feed_forward_length": _WIDTH}
    kinds = [_UNKNOWN, _CONTROL, _CONTROL, *[_BYTE] * 256, *[_NORMAL] * 3]
    fields = {
        "general.architecture": (_STRING, "llama"),
        **{f"llama.{name}": (_UINT, size) for name, size in sizes.items()},
        "llama.attention.head_count": (_UINT, 1),
        "llama.attention.layer_norm_rms_epsilon": (_FLOAT, 1e-9),
        "tokenizer.ggml.model": (_STRING, "llama"),
        "tokenizer.ggml.tokens": (_ARRAY, (_STRING, _TOKENS)),
        "tokenizer.ggml.scores": (_ARRAY, (_FLOAT, [0] * len(_TOKENS))),
        "tokenizer.ggml.token_type": (_ARRAY, (_INT, kinds)),
        "tokenizer.chat_template": (_STRING, _TEMPLATE),
    }
    tensors, data = _tensors(), b""
    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(fields))
    for name, (kind, value) in fields.items():
        head += _packed(_STRING, name) + _packed(_UINT, kind) + _packed(kind, value)
    for name, values in tensors.items():
        layout = struct.pack(f"<I{values.ndim}QIQ", values.ndim, *values.shape[::-1], 0, len(data))
        head += _packed(_STRING, f"{name}.weight") + layout
        data += values.astype("<f4").tobytes()
    path.write_bytes(head + bytes(-len(head) % _ALIGNMENT) + data)
    return path
