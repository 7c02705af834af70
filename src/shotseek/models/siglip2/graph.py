"""SigLIP2's two towers as int8 ONNX graphs, written straight from the published weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from shotseek.arrays import Array

WIDTH, HEADS, LAYERS = 768, 12, 12
_LAYOUT_LAYER = 10
_FUSED = "com.microsoft"
_GELU_LOW = 0.17  # GELU never falls below minus this, so its output needs little of the 8-bit range under zero.
_GELU_ZERO = 32

Weights = Callable[[str], Array]


class _Graph:
    """Calling it adds one node and returns the name of its output."""

    def __init__(self, weights: Weights, prefix: str) -> None:
        self._weights, self._prefix = weights, prefix
        self.layer_inputs: list[str] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, operator, *inputs, **attributes)[0]

    def many(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        outputs = [f"n{len(self._nodes)}_{number}" for number in range(count)]
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def weight(self, name: str) -> Array:
        return self._weights(self._prefix + name)

    def layer(self, name: str) -> tuple[Array, Array]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def norm(self, x: str, name: str) -> str:
        return self("LayerNormalization", x, *self.layer(name), epsilon=1e-6)

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        return self("Add", self("MatMul", x, weight.T), bias)

    def product(self, x: str, weight: Array, *, after_gelu: bool = False) -> str:
        """`x @ weight.T` in int8. Each token has its own scale, as a few hold values a hundred times the others'."""
        if after_gelu:
            zero = _GELU_ZERO
            peak = self("Max", self("ReduceMax", x, [-1]), np.float32(_GELU_LOW * (255 - zero) / zero))
        else:
            zero, peak = 128, self("ReduceMax", self("Abs", x), [-1])
        step = self("Mul", peak, np.float32(1 / (255 - zero)))
        steps = self("Reshape", step, [-1])
        codes = self("QuantizeLinear", x, steps, self("Expand", np.uint8(zero), self("Shape", steps)), axis=1)
        scales = np.abs(weight).max(axis=1) / 127
        columns = np.rint(weight.T / scales).astype(np.int8)
        sums = self("MatMulIntegerToFloat", codes, columns, np.float32(1), scales, np.uint8(zero), domain=_FUSED)
        return self("Mul", sums, step)

    def encoder(self, x: str) -> str:
        for number in range(LAYERS):
            name = f"encoder.layers.{number}"
            weights, biases = zip(*(self.layer(f"{name}.self_attn.{part}_proj") for part in "qkv"), strict=True)
            self.layer_inputs.append(self.norm(x, f"{name}.layer_norm1"))
            y = self.product(self.layer_inputs[-1], np.concatenate(weights))
            parts = self.many(3, "Split", y, [WIDTH] * 3, axis=2)
            y = self("MultiHeadAttention", *parts, np.concatenate(biases), num_heads=HEADS, domain=_FUSED)
            weight, bias = self.layer(f"{name}.self_attn.out_proj")
            x = self("Add", x, self("Add", self.product(y, weight), bias))
            weight, bias = self.layer(f"{name}.mlp.fc1")
            y = self("FastGelu", self.product(self.norm(x, f"{name}.layer_norm2"), weight), bias, domain=_FUSED)
            weight, bias = self.layer(f"{name}.mlp.fc2")
            x = self("Add", x, self("Add", self.product(y, weight, after_gelu=True), bias))
        return x

    def model(self, inputs: list[str], output: str, *tokens: str) -> onnx.ModelProto:
        takes, more = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "tokens", WIDTH]) for name in names]
            for names in (inputs, tokens)
        )
        gives = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, WIDTH]), *more]
        graph = helper.make_graph(self._nodes, self._prefix, takes, gives, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def text_tower(weights: Weights) -> onnx.ModelProto:
    """Takes `tokens`: the rows of the token table for 64 tokens."""
    g = _Graph(weights, "text_model.")
    x = g.encoder(g("Add", "tokens", g.weight("embeddings.position_embedding.weight")))
    last = g.norm(g("Gather", x, np.int64(-1), axis=1), "final_layer_norm")
    return g.model(["tokens"], g.linear(last, *g.layer("head")))


def vision_tower(weights: Weights) -> onnx.ModelProto:
    """Takes `patches` (16 x 16 x RGB each, from -1 to 1) and their `positions`, so any grid will do.

    Gives the picture's vector, and its patches as a late layer sees them.
    """
    g = _Graph(weights, "vision_model.")
    kernel, bias = g.layer("embeddings.patch_embedding")
    x = g("Add", g.linear("patches", kernel.transpose(0, 2, 3, 1).reshape(WIDTH, -1), bias), "positions")
    x = g.norm(g.encoder(x), "post_layernorm")

    # The pooling head has one fixed query. So its keys fold into a small matrix, and values are projected last.
    depth = WIDTH // HEADS
    to_query, to_key, to_value = g.weight("head.attention.in_proj_weight").reshape(3, HEADS, depth, WIDTH)
    query_bias, _, value_bias = g.weight("head.attention.in_proj_bias").reshape(3, HEADS, depth)
    query = (to_query @ g.weight("head.probe").ravel() + query_bias) / np.float32(depth**0.5)
    logits = g("Transpose", g("MatMul", x, np.einsum("hd,hdc->ch", query, to_key)), perm=[0, 2, 1])
    pooled = g("Reshape", g("MatMul", g("Softmax", logits, axis=-1), x), [HEADS, 1, WIDTH])
    y = g("Add", g("Reshape", g("MatMul", pooled, to_value.transpose(0, 2, 1)), [1, WIDTH]), value_bias.ravel())
    y = g.linear(y, *g.layer("head.attention.out_proj"))
    hidden = g("FastGelu", g.linear(g.norm(y, "head.layernorm"), *g.layer("head.mlp.fc1")), domain=_FUSED)
    return g.model(
        ["patches", "positions"], g("Add", y, g.linear(hidden, *g.layer("head.mlp.fc2"))), g.layer_inputs[_LAYOUT_LAYER]
    )
