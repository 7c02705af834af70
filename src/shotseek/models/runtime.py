"""Run ONNX graphs."""

from functools import cache
from pathlib import Path
from typing import Any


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
