"""Cut a stream into windows that each lie within one shot."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Generic, TypeVar

from shotseek.media.frame import Frame

T = TypeVar("T")
_LONGEST = 1.5


class Windows(Generic[T]):
    """Gathers timed items, and hands `take` the times and items of each window.

    With `no_scraps`, what is left at the end of a shot joins the window before it, if it is under half a window.
    """

    def __init__(
        self, seconds: float, take: Callable[[list[float], list[T]], None], *, no_scraps: bool = False
    ) -> None:
        self._seconds, self._take, self._no_scraps = seconds, take, no_scraps
        self._times: list[float] = []
        self._items: list[T] = []
        self._size: tuple[int, int] | None = None

    def push(self, time: float, item: T) -> None:
        """Add an item to the shot that is under way."""
        self._times.append(time)
        self._items.append(item)
        if time - self._times[0] >= self._seconds * (_LONGEST if self._no_scraps else 1):
            self._hand_over(bisect_left(self._times, self._seconds, key=lambda time: time - self._times[0]))

    def follow(self, frame: Frame) -> None:
        """End the window if this frame begins a new shot, or has another size."""
        if frame.boundary is not None or frame.size != self._size:
            self.finish()
        self._size = frame.size

    def push_frame(self, frame: Frame, item: T) -> None:
        """Add what is kept of a frame."""
        self.follow(frame)
        self.push(frame.time, item)

    def finish(self) -> None:
        """End the window that is under way."""
        if self._times:
            self._hand_over(len(self._times))

    def _hand_over(self, count: int) -> None:
        self._take(self._times[:count], self._items[:count])
        del self._times[:count], self._items[:count]
