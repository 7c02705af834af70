"""Write a transformer as an ONNX graph, straight from its published weights."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from shotseek.arrays import Array

FUSED = "com.microsoft"
_GELU_LOW = 0.17  # GELU never falls below minus this, so its output needs little of the 8-bit range under zero.
_GELU_ZERO = 32

Weights = Callable[[str], Array]
Shapes = Mapping[str, Sequence[int | str]]


class Graph:
    """Calling it adds one node and returns the name of its output."""

    def __init__(self, weights: Weights, prefix: str, *, int8: bool = True) -> None:
        """In `int8`, which is quickest on a CPU, it takes one input at a time. In float32 it takes batches."""
        self._int8 = int8
        self._weights, self._prefix = weights, prefix
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(1, operator, *inputs, **attributes)[0]

    def many(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node with several outputs."""
        outputs = [f"n{len(self._nodes)}_{number}" for number in range(count)]
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def weight(self, name: str) -> Array:
        """A published tensor."""
        return self._weights(self._prefix + name)

    def layer(self, name: str) -> tuple[Array, Array]:
        """A layer's weight and bias."""
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def norm(self, x: str, name: str, epsilon: float = 1e-6) -> str:
        """Layer normalisation."""
        return self("LayerNormalization", x, *self.layer(name), epsilon=epsilon)

    def linear(self, x: str, weight: Array, bias: Array) -> str:
        """A linear layer at full precision."""
        return self("Add", self("MatMul", x, weight.T), bias)

    def product(self, x: str, weight: Array, *, after_gelu: bool = False) -> str:
        """`x @ weight.T` in int8. Each token has its own scale, as a few hold values a hundred times the others'."""
        if not self._int8:
            return self("MatMul", x, weight.T)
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
        sums = self("MatMulIntegerToFloat", codes, columns, np.float32(1), scales, np.uint8(zero), domain=FUSED)
        return self("Mul", sums, step)

    def dense(self, x: str, name: str, *, after_gelu: bool = False) -> str:
        """One of the large linear layers."""
        weight, bias = self.layer(name)
        return self("Add", self.product(x, weight, after_gelu=after_gelu), bias)

    def attention(self, x: str, query_key_value: Sequence[str], heads: int) -> str:
        """Self-attention, from the names of its three projections."""
        weights, biases = zip(*map(self.layer, query_key_value), strict=True)
        parts = self.many(3, "Split", self.product(x, np.concatenate(weights)), [len(weights[0])] * 3, axis=2)
        return self("MultiHeadAttention", *parts, np.concatenate(biases), num_heads=heads, domain=FUSED)

    def feed_forward(self, x: str, first: str, second: str) -> str:
        """Two linear layers, with GELU between."""
        weight, bias = self.layer(first)
        return self.dense(self("FastGelu", self.product(x, weight), bias, domain=FUSED), second, after_gelu=True)

    def save(self, path: Path, inputs: Shapes, outputs: Shapes) -> None:
        """Write the graph, with its weights in a file beside it."""
        takes, gives = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
            for shapes in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, path.stem, takes, gives, self._constants)
        self._constants.clear()
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")


def save_token_table(table: Any, path: Path) -> None:
    """Write a safetensors slice in half precision, a part at a time. Its rows are looked up outside the graph."""
    rows, step = table.get_shape()[0], 16_000
    blocks = [table[row : min(rows, row + step)].astype(np.float16) for row in range(0, rows, step)]
    np.save(path, np.concatenate(blocks))
