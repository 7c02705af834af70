"""This machine's cores, and the helper processes that are started on it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """How many this process should keep busy. A worker is held to one."""
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else cores()


class Child:
    """A helper process, with which this one exchanges pickled messages.

    It is a fresh interpreter that finds what this one does, and never imports the caller's script.
    """

    def __init__(self, module: str, environment: Mapping[str, str] | None = None, *, creationflags: int = 0) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(environment or {}), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # Ctrl-C is for the parent. In a new session, Linux would also disregard the helper's priority.
            process_group=0,
            creationflags=creationflags,
        )

    def send(self, message: object) -> None:
        """Send a message, unless the helper has ended, which `messages` then shows."""
        assert self.process.stdin
        with suppress(OSError, ValueError):
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def messages(self) -> Iterator[Any]:
        """What the helper sends, until it ends."""
        assert self.process.stdout
        with suppress(EOFError, pickle.UnpicklingError), self.process.stdout as replies:
            while True:
                yield pickle.load(replies)

    def stop(self) -> None:
        """Kill the helper. One that is stuck in a read is not waited for."""
        self.process.kill()
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.wait(0.5)
            if self.process.stdin:
                self.process.stdin.close()
        self.process.returncode = self.process.returncode or -1


class Parent:
    """In a helper: the other end of `Child`. The helper ends as soon as its parent does, however that went."""

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # The pipes are moved to where no library can block on one, or print into the other.
        self._orders, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._received: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            while True:
                self._received.put(pickle.load(self._orders))
        finally:
            os._exit(0)

    def receive(self) -> Any:
        """Wait for the next message."""
        return self._received.get()

    def send(self, message: object) -> None:
        """Send a message. Any thread may."""
        try:
            with self._sending:
                pickle.dump(message, self._replies, pickle.HIGHEST_PROTOCOL)
                self._replies.flush()
        except OSError:
            os._exit(0)
