"""What of a task runs on the GPU. Whatever fails there is done again on the CPU, and stays there."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from shotseek.errors import AccessError

T = TypeVar("T")
GIVEN_UP = "SHOTSEEK_NO_GPU"
"""Set in a worker once the GPU has failed, or has perhaps crashed the worker before it."""


@dataclass(frozen=True)
class Device:
    """Whether the picture model runs on the GPU, and which of FFmpeg's hardware decoders is used, if any."""

    model: bool = False
    decoder: str | None = None

    def __str__(self) -> str:
        jobs = ["the model"] * self.model + [f"decoding ({self.decoder})"] * bool(self.decoder)
        return f"the GPU for {' and '.join(jobs)}" if jobs else "the CPU"


CPU = Device()
_current = CPU


def current() -> Device:
    """That of the task which is running."""
    return _current


def attempt(device: Device, work: Callable[[], T], is_sound: Callable[[T], bool]) -> T:
    """Do some work on a device. If it raises, or its result is not sound, the CPU has the last word."""
    global _current
    if device == CPU or GIVEN_UP in os.environ:
        return work()
    try:
        _current = device
        if is_sound(result := work()):
            return result
        has_failed = False
    except AccessError:
        raise
    except Exception:
        has_failed = True
    finally:
        _current = CPU
    result = work()
    if has_failed:
        os.environ[GIVEN_UP] = "1"
    return result
