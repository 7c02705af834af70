"""Run ONNX graphs."""

from functools import cache
from pathlib import Path
from typing import Any

from shotseek.errors import ModelError


def session(path: Path, threads: int, *, optimise: bool = False) -> Any:
    """A graph on the CPU. Our own graphs are written as they should run, so only others' are worth optimising."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Those take pictures of many sizes, and the arena would keep the memory of each.
    options.enable_mem_pattern = not optimise
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def tokenizer(path: Path) -> Any:
    """A SentencePiece model, which loads in a thirtieth of the time that the same in JSON takes."""
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=path.read_bytes())


@cache
def _gpu() -> Any:
    import onnxruntime
    import onnxruntime_ep_webgpu as webgpu

    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    return next((device for device in onnxruntime.get_ep_devices() if device.ep_name == webgpu.get_ep_name()), None)


def check_gpu() -> None:
    """Raise if there is no GPU to run a graph on."""
    if _gpu() is None:
        raise ModelError("ONNX Runtime finds no GPU")


def gpu_session(path: Path) -> Any:
    """A graph on the GPU, through WebGPU: Vulkan, Direct3D or Metal. Raises if there is none."""
    import onnxruntime

    check_gpu()
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.add_provider_for_devices([_gpu()], {"powerPreference": "high-performance"})
    opened = onnxruntime.InferenceSession(path, options, enable_fallback=False)
    if opened.get_providers()[0] != _gpu().ep_name:
        raise ModelError("ONNX Runtime cannot use the GPU")
    return opened
