"""Run tasks in local worker processes, which may crash, stall or be killed without harm to the run."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from shotseek.errors import AccessError, BadFileError, FileError
from shotseek.indexing.tasks import Task
from shotseek.pulse import Pulse

STALL_SECONDS = 30
"""A worker that neither reads nor decodes anything for this long has stalled."""
_CRASHES = {-getattr(signal, name) for name in ("SIGSEGV", "SIGABRT", "SIGFPE", "SIGILL")}
_WINDOWS_CRASHES = 0xC0000000


def default_workers() -> int:
    """One a core. Past 16, a disk is the limit, and each worker holds its own copy of the model."""
    return min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class _Worker:
    """A fresh interpreter, so it never imports the caller's script, and shares no state with Lance."""

    def __init__(self) -> None:
        single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "shotseek.indexing.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | single | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with suppress(EOFError, pickle.UnpicklingError), self.process.stdout as replies:
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)

    def run(self, task: Task) -> Any:
        """The outcome. After an error that ended the process, `process.returncode` is set."""
        assert self.process.stdin
        with suppress(OSError, ValueError):
            pickle.dump(task, self.process.stdin)
            self.process.stdin.flush()
        # Counted in half seconds of waiting, as the clock may leap while a laptop sleeps.
        last, quiet = Pulse(), 0
        while quiet < 2 * STALL_SECONDS:
            try:
                reply = self._replies.get(timeout=0.6)
            except Empty:
                reply = last
            if reply is None:
                return self._death(task.file.path)
            if not isinstance(reply, Pulse):
                return reply
            last, quiet = reply, quiet + 1 if reply.beats == last.beats else 0
        self.stop()
        if last.in_read:
            return AccessError(task.file.path, "its disk stopped answering")
        return BadFileError(task.file.path, "the decoder stalled on it")

    def _death(self, path: str) -> FileError:
        code = self.process.wait()
        if code in _CRASHES or code >= _WINDOWS_CRASHES:
            return BadFileError(path, "the decoder crashed on it")
        return AccessError(path, "its worker was stopped, perhaps for lack of memory")

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.wait(0.5)
            if self.process.stdin:
                self.process.stdin.close()
        self.process.returncode = self.process.returncode or -1


class Pool:
    """Workers start when there is work for them."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[Task, Any]] = SimpleQueue()
        self._workers: dict[int, _Worker] = {}
        self._threads = 0
        self._starting = threading.Lock()
        self._closed = False

    def submit(self, task: Task) -> None:
        self._tasks.put(task)
        if self._threads < self.size:
            threading.Thread(target=self._serve, args=[self._threads], daemon=True).start()
            self._threads += 1

    def outcome(self, timeout: float) -> tuple[Task, Any] | None:
        """A finished task, with its result or its error."""
        try:
            return self._outcomes.get(timeout=timeout)
        except Empty:
            return None

    def _serve(self, slot: int) -> None:
        while task := self._tasks.get():
            outcomes: list[Any] = []
            # A second worker gets its turn before anything is held against the file.
            while len(outcomes) < 2:
                try:
                    worker = self._worker(slot)
                except OSError as error:
                    outcomes = [AccessError(task.file.path, f"no worker could be started: {error}")]
                    break
                outcome = worker.run(task)
                if worker.process.returncode is None:
                    outcomes = [outcome]
                    break
                worker.stop()
                outcomes.append(outcome)
            self._outcomes.put((task, next((o for o in outcomes if isinstance(o, AccessError)), outcomes[-1])))

    def _worker(self, slot: int) -> _Worker:
        with self._starting:
            if self._closed:
                raise OSError("the pool is closed")
            if slot not in self._workers or self._workers[slot].process.poll() is not None:
                self._workers[slot] = _Worker()
            return self._workers[slot]

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for worker in self._workers.values():
            worker.process.kill()
        for worker in self._workers.values():
            worker.stop()
        for _ in range(self._threads):
            self._tasks.put(None)
