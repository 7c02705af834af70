"""The meaning of a sentence as a vector, in some fifty languages: Reimers and Gurevych's multilingual MiniLM."""

import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shotseek import heartbeat
from shotseek.arrays import Array, unit
from shotseek.models.cache import converted, folder_for
from shotseek.models.download import Published
from shotseek.models.runtime import session, tokenizer

WIDTH, _HEADS, _LAYERS, _TOKENS = 384, 12, 12, 128
_START, _END, _UNKNOWN = 0, 2, 3
_MODEL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ("model.safetensors", "sentencepiece.bpe.model"),
    476,
)


def _folder() -> Path:
    return folder_for("sentences", _MODEL.revision.encode())


def is_ready() -> bool:
    """Whether the model can be used with no download."""
    return _folder().is_dir()


def prepare() -> Path:
    """The converted model, fetched now if need be."""
    return converted(_MODEL, _folder(), _convert)


def _convert(source: Path, folder: Path) -> None:
    from safetensors import safe_open

    from shotseek.models.graph import Graph, save_token_table

    with safe_open(source / _MODEL.files[0], "np") as weights:
        g = Graph(weights.get_tensor, "")
        x = g.norm("tokens", "embeddings.LayerNorm", 1e-12)
        for name in (f"encoder.layer.{number}" for number in range(_LAYERS)):
            y = g.attention(x, [f"{name}.attention.self.{part}" for part in ("query", "key", "value")], _HEADS)
            x = g("Add", x, g.dense(y, f"{name}.attention.output.dense"))
            x = g.norm(x, f"{name}.attention.output.LayerNorm", 1e-12)
            y = g.feed_forward(x, f"{name}.intermediate.dense", f"{name}.output.dense")
            x = g.norm(g("Add", x, y), f"{name}.output.LayerNorm", 1e-12)
        g.save(folder / "encoder.onnx", {"tokens": [1, "tokens", WIDTH]}, {x: [1, "tokens", WIDTH]})
        positions = g.weight("embeddings.position_embeddings.weight")[:_TOKENS]
        np.save(folder / "positions.npy", positions + g.weight("embeddings.token_type_embeddings.weight")[0])
        save_token_table(weights.get_slice("embeddings.word_embeddings.weight"), folder / "tokens.npy")
    shutil.copyfile(source / _MODEL.files[1], folder / "tokenizer.model")


@cache
def _loaded() -> tuple[Any, Any, Array, Array]:
    folder = prepare()
    table, positions = np.load(folder / "tokens.npy", mmap_mode="r"), np.load(folder / "positions.npy")
    return session(folder / "encoder.onnx", 1), tokenizer(folder / "tokenizer.model"), table, positions


def embed(sentences: Sequence[str]) -> Array:
    """A unit vector for each."""
    vectors = np.zeros((len(sentences), WIDTH), np.float32)
    for number, sentence in enumerate(sentences):
        heartbeat.beat()
        encoder, pieces, table, positions = _loaded()
        # The model numbers its tokens one higher than SentencePiece does.
        ids = [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces.encode(sentence)[: _TOKENS - 2]), _END]
        tokens = table[ids].astype(np.float32) + positions[: len(ids)]
        vectors[number] = encoder.run(None, {"tokens": tokens[None]})[0][0].mean(axis=0)
    return unit(vectors)
