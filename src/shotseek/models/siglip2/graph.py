"""SigLIP2's two towers as int8 ONNX graphs, written straight from the published weights."""

from pathlib import Path

import numpy as np

from shotseek.models.graph import FUSED, Graph, Weights

WIDTH, HEADS, LAYERS = 768, 12, 12
_LAYOUT_LAYER = 10


def _encoder(g: Graph, x: str) -> tuple[str, list[str]]:
    """Its output, and each layer's normalised input."""
    inputs = []
    for number in range(LAYERS):
        name = f"encoder.layers.{number}"
        inputs.append(g.norm(x, f"{name}.layer_norm1"))
        y = g.attention(inputs[-1], [f"{name}.self_attn.{part}_proj" for part in "qkv"], HEADS)
        x = g("Add", x, g.dense(y, f"{name}.self_attn.out_proj"))
        x = g("Add", x, g.feed_forward(g.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.fc1", f"{name}.mlp.fc2"))
    return x, inputs


def text_tower(weights: Weights, path: Path) -> None:
    """Takes `tokens`: the rows of the token table for 64 tokens."""
    g = Graph(weights, "text_model.")
    x, _ = _encoder(g, g("Add", "tokens", g.weight("embeddings.position_embedding.weight")))
    last = g.norm(g("Gather", x, np.int64(-1), axis=1), "final_layer_norm")
    g.save(path, {"tokens": [1, "tokens", WIDTH]}, {g.linear(last, *g.layer("head")): [1, WIDTH]})


def vision_tower(weights: Weights, path: Path, *, int8: bool = True) -> None:
    """Takes `patches` (16 x 16 x RGB each, from -1 to 1) and their `positions`, so any grid will do.

    Gives the picture's vector, and its patches as a late layer sees them.
    """
    g = Graph(weights, "vision_model.", int8=int8)
    kernel, bias = g.layer("embeddings.patch_embedding")
    x = g("Add", g.linear("patches", kernel.transpose(0, 2, 3, 1).reshape(WIDTH, -1), bias), "positions")
    x, layer_inputs = _encoder(g, x)
    x = g.norm(x, "post_layernorm")

    # The pooling head has one fixed query. So its keys fold into a small matrix, and values are projected last.
    depth = WIDTH // HEADS
    to_query, to_key, to_value = g.weight("head.attention.in_proj_weight").reshape(3, HEADS, depth, WIDTH)
    query_bias, _, value_bias = g.weight("head.attention.in_proj_bias").reshape(3, HEADS, depth)
    query = (to_query @ g.weight("head.probe").ravel() + query_bias) / np.float32(depth**0.5)
    logits = g("Transpose", g("MatMul", x, np.einsum("hd,hdc->ch", query, to_key)), perm=[0, 2, 1])
    pooled = g("Transpose", g("MatMul", g("Softmax", logits, axis=-1), x), perm=[1, 0, 2])
    values = g("Transpose", g("MatMul", pooled, to_value.transpose(0, 2, 1)), perm=[1, 0, 2])
    y = g("Add", g("Reshape", values, [-1, WIDTH]), value_bias.ravel())
    y = g.linear(y, *g.layer("head.attention.out_proj"))
    hidden = g("FastGelu", g.linear(g.norm(y, "head.layernorm"), *g.layer("head.mlp.fc1")), domain=FUSED)
    batch: int | str = 1 if int8 else "batch"
    vector, tokens = g("Add", y, g.linear(hidden, *g.layer("head.mlp.fc2"))), (batch, "tokens", WIDTH)
    g.save(
        path,
        {"patches": tokens, "positions": [1, "tokens", WIDTH]},
        {vector: [batch, WIDTH], layer_inputs[_LAYOUT_LAYER]: tokens},
    )
