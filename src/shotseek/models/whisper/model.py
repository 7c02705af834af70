"""Fetch Whisper, and convert it to CTranslate2's int8 format without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from shotseek.models.cache import converted, folder_for
from shotseek.models.download import Published

_FILES = ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json")
SIZES = {
    "base": Published("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", _FILES, 293),
    "small": Published("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", _FILES, 970),
}


def prepare(size: str) -> Path:
    """The converted model, fetched now if need be."""
    return converted(SIZES[size], folder_for("whisper", SIZES[size].revision.encode()), _convert)


def _convert(source: Path, folder: Path) -> None:
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file

    config, generation, words = (json.loads((source / name).read_bytes()) for name in _FILES[1:])
    spec = WhisperSpec(
        *(config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    )
    _fill(spec, load_file(source / _FILES[0]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    ids = words["model"]["vocab"] | {token["content"]: token["id"] for token in words["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
    shutil.copyfile(source / _FILES[3], folder / _FILES[3])


def _fill(spec: Any, weights: dict[str, Any]) -> None:
    def linear(target: Any, *names: str) -> None:
        matrices = [weights[f"model.{name}.weight"] for name in names]
        biases = [weights.get(f"model.{name}.bias", np.zeros(len(matrices[0]), np.float32)) for name in names]
        target.weight, target.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights[f"model.{name}.weight"], weights[f"model.{name}.bias"]

    def attention(target: Any, name: str, *groups: str) -> None:
        for layer, group in zip(target.linear, groups, strict=False):
            linear(layer, *(f"{name}.{part}_proj" for part in group))
        linear(target.linear[-1], f"{name}.out_proj")
        norm(target.layer_norm, f"{name}_layer_norm")

    for half, part in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        part.position_encodings.encodings = weights[f"model.{half}.embed_positions.weight"]
        norm(part.layer_norm, f"{half}.layer_norm")
        for number, layer in enumerate(part.layer):
            name = f"{half}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if half == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
