"""What runs tasks: local processes, or a Ray cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Task(Protocol):
    """Work that can be pickled and run elsewhere."""

    @property
    def subject(self) -> str | None:
        """The file that is to blame if the task crashes or stalls. With none, it may take as long as it likes."""

    def run(self) -> Any:
        """Do the work, and return its result."""


class Executor(Protocol):
    """Runs tasks in other processes."""

    @property
    def size(self) -> int:
        """How many tasks it runs at once."""

    def prepare(self, job: Callable[[], object], paths: list[str]) -> None:
        """Do this once on each machine that will work, and make sure that each can reach these paths."""

    def submit(self, task: Task) -> Future[Any]:
        """Begin a task."""

    def close(self) -> None:
        """Stop all work."""


@dataclass(frozen=True)
class Call:
    """A call of an importable function."""

    function: Callable[..., Any]
    arguments: tuple[object, ...]
    subject: str | None = None

    def run(self) -> Any:
        return self.function(*self.arguments)


def spread(executor: Executor, function: Callable[..., T], calls: Iterable[tuple[object, ...]]) -> Iterator[T]:
    """Like `itertools.starmap`, with a bounded number of calls in flight."""
    running: deque[Future[T]] = deque()
    for arguments in calls:
        running.append(executor.submit(Call(function, arguments)))
        if len(running) > 2 * executor.size:
            yield running.popleft().result()
    for future in running:
        yield future.result()
