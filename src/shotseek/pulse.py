"""Signs of life from this process, by which a supervisor tells slow work from a stall."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Pulse:
    beats: int = 0
    in_read: bool = False
    """A stall during a read is the disk's fault, not the file's."""


PULSE = Pulse()


def beat() -> None:
    PULSE.beats += 1


@contextmanager
def reading() -> Iterator[None]:
    PULSE.in_read = True
    try:
        yield
    finally:
        PULSE.in_read = False
        beat()
