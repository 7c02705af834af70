"""Run tasks in local worker processes, which may crash, stall or be killed without harm to the run."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any

from shotseek.errors import AccessError, BadFileError, FileError
from shotseek.heartbeat import Heartbeat
from shotseek.workers.device import GIVEN_UP
from shotseek.workers.executor import Task
from shotseek.workers.process import Child, cores

STALL_SECONDS = 30
"""A worker that neither reads nor decodes anything for this long has stalled."""
_CRASHES = {-getattr(signal, name) for name in ("SIGSEGV", "SIGABRT", "SIGFPE", "SIGILL")}
_WINDOWS_CRASHES = 0xC0000000


def default_workers() -> int:
    """One a core. Past 16, a disk is the limit, and each worker holds its own copy of the model."""
    return min(16, cores())


class _Worker(Child):
    """One process, with one thread of work."""

    def __init__(self, *, replaces_another: bool) -> None:
        single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
        super().__init__("shotseek.workers.main", single | ({GIVEN_UP: "1"} if replaces_another else {}))
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for reply in self.messages():
            self._replies.put(reply)
        self._replies.put(EOFError)

    def run(self, task: Task) -> Any:
        """The outcome. After an error that ended the process, `process.returncode` is set."""
        self.send(task)
        # Counted in half seconds of waiting, as the clock may leap while a laptop sleeps.
        last, quiet, subject = Heartbeat(), 0, task.subject or "a task"
        while quiet < 2 * STALL_SECONDS or not task.subject:
            try:
                reply = self._replies.get(timeout=0.6)
            except Empty:
                reply = last
            if reply is EOFError:
                return self._death(subject)
            if not isinstance(reply, Heartbeat):
                return reply
            last, quiet = reply, quiet + 1 if reply.beats == last.beats else 0
        self.stop()
        if last.in_read:
            return AccessError(subject, "its disk stopped answering")
        return BadFileError(subject, "the decoder stalled on it")

    def _death(self, path: str) -> FileError:
        code = self.process.wait()
        if code in _CRASHES or code >= _WINDOWS_CRASHES:
            return BadFileError(path, "the decoder crashed on it")
        return AccessError(path, "its worker was stopped, perhaps for lack of memory")


def _attempt(task: Task, worker: Callable[[], "_Worker"]) -> Any:
    """The outcome. A second worker gets its turn before anything is held against the file."""
    deaths: list[FileError] = []
    while len(deaths) < 2:
        try:
            chosen = worker()
        except OSError as error:
            return AccessError(task.subject or "a task", f"no worker could be started: {error}")
        outcome = chosen.run(task)
        if chosen.process.returncode is None:
            return outcome
        chosen.stop()
        deaths.append(outcome)
    return next((death for death in deaths if isinstance(death, AccessError)), deaths[-1])


class Pool:
    """An executor. Workers start when there is work for them."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._workers: dict[int, _Worker] = {}
        self._starting = threading.Lock()
        self._closed = False

    def prepare(self, job: Callable[[], object], paths: list[str]) -> None:
        job()

    def submit(self, task: Task) -> Future[Any]:
        return self._threads.submit(self._run, task)

    def _run(self, task: Task) -> Any:
        outcome = _attempt(task, lambda: self._worker(threading.get_ident()))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _worker(self, slot: int) -> _Worker:
        with self._starting:
            if self._closed:
                raise OSError("the pool is closed")
            if slot not in self._workers or self._workers[slot].process.poll() is not None:
                self._workers[slot] = _Worker(replaces_another=slot in self._workers)
            return self._workers[slot]

    def close(self) -> None:
        with self._starting:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers.values():
            worker.process.kill()
        for worker in self._workers.values():
            worker.stop()
