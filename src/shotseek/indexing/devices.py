"""Choose between the CPU and the GPU, by trying both."""

import json
import logging
import os
import platform
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np

from shotseek import heartbeat
from shotseek.errors import ModelError, ShotseekError
from shotseek.fs.private import cache_folder, make_private
from shotseek.media.hardware import decoding_seconds, hardware_decoders, write_trial_clip
from shotseek.models.runtime import check_gpu
from shotseek.models.siglip2 import model
from shotseek.models.siglip2.towers import BATCH
from shotseek.workers.device import CPU, Device
from shotseek.workers.executor import Call, Executor

Choice = Literal["auto", "cpu", "gpu"]
_WORTH_BYTES = 100_000_000
"""Less footage than this is done on the CPU before the model has loaded on a GPU."""
_KEPT_SECONDS = 30 * 86400

log = logging.getLogger(__name__)


def choose_device(choice: Choice, executor: Executor, work_bytes: int) -> Device:
    """With `gpu`, whatever works there. With `auto`, only what is quicker there than on all the workers' cores."""
    if choice == "cpu" or (choice == "auto" and (work_bytes < _WORTH_BYTES or not _may_have_gpu())):
        return CPU
    note = cache_folder("models") / f"device-{platform.node()}-{version('onnxruntime')}-{executor.size}.json"
    device = None
    with suppress(OSError, ValueError, TypeError):
        if choice == "auto" and time.time() - note.stat().st_mtime < _KEPT_SECONDS:
            device = Device(**json.loads(note.read_bytes()))
    if device is None:
        device = _measured(executor, at_any_speed=choice == "gpu")
        with suppress(OSError):
            if choice == "auto":
                (make_private(note.parent) / note.name).write_text(json.dumps(vars(device)))
    log.info("Using %s", device)
    return device


def _may_have_gpu() -> bool:
    return (
        sys.platform != "linux"
        or any(Path("/dev").glob("dri/renderD*"))
        or any(map(os.path.exists, ("/dev/nvidiactl", "/dev/dxg")))
    )


def _measured(executor: Executor, *, at_any_speed: bool) -> Device:
    """The trials run in workers, as a driver may crash.

    All workers share the one GPU, but not always at the same time.
    """
    least = 0 if at_any_speed else max(1, executor.size / 4)

    def gain(job: str, function: Callable[..., float], *arguments: object) -> float:
        try:
            return float(executor.submit(Call(function, arguments, "the GPU")).result())
        except ShotseekError as error:
            log.log(logging.WARNING if at_any_speed else logging.DEBUG, "%s stays on the CPU: %s", job, error)
            return 0

    executor.prepare(model.converted_folder, [])
    decoder = next((kind for kind in hardware_decoders() if gain("Decoding", decoder_gain, kind) > least), None)
    return Device(gain("The model", model_gain, 1 if at_any_speed else BATCH) > least, decoder)


def model_gain(count: int) -> float:
    """How many times as quick as one core the GPU is, or 0 if its vectors are not the same."""
    pictures = [(np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8), 10) for seed in range(count)]
    with heartbeat.computing(300):
        try:
            check_gpu()
            towers, seconds, vectors = (model.vision_tower(), model.gpu_tower()), [], []
            for tower, batch in zip(towers, (pictures[:1], pictures), strict=True):
                vectors.append(tower.see(batch)[0][0])
                began = time.perf_counter()
                tower.see(batch)
                seconds.append((time.perf_counter() - began) / len(batch))
        except RuntimeError as error:
            raise ModelError(str(error).splitlines()[0]) from error
    return seconds[0] / seconds[1] if vectors[0] @ vectors[1] > 0.97 else 0


def decoder_gain(kind: str) -> float:
    """The same for one kind of hardware decoder, on full HD."""
    with tempfile.TemporaryDirectory() as folder:
        write_trial_clip(clip := Path(folder, "trial.mp4"))
        seconds = decoding_seconds(clip, kind)
        return decoding_seconds(clip, None) / seconds if seconds else 0
