"""Signs of life from this process, by which a supervisor tells slow work from a stall."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Heartbeat:
    """A count that rises while work goes on."""

    beats: int = 0
    in_read: bool = False
    """A stall during a read is the disk's fault, not the file's."""


HEARTBEAT = Heartbeat()


def beat() -> None:
    """Note that work goes on."""
    HEARTBEAT.beats += 1


@contextmanager
def reading() -> Iterator[None]:
    """Note that the block waits for a disk or a server."""
    HEARTBEAT.in_read = True
    try:
        yield
    finally:
        HEARTBEAT.in_read = False
        beat()


@contextmanager
def computing(seconds: float = 600) -> Iterator[None]:
    """Keep beating through one long call into a model, for up to this long."""
    done = threading.Event()

    def keep_beating() -> None:
        for _ in range(int(seconds)):
            if done.wait(1):
                return
            beat()

    threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        done.set()
