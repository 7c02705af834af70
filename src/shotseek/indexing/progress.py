"""Count how far a run has come."""

from dataclasses import dataclass

from shotseek.results import Progress

_GUESSED_BYTES_A_SECOND = 1e6


@dataclass
class Tally:
    """The length of the files that are not yet opened is estimated from their sizes."""

    files_done: int = 0
    files_total: int = 0
    bytes_unopened: int = 0
    bytes_opened: int = 0
    seconds_opened: float = 0.0
    seconds_done: float = 0.0

    def progress(self) -> Progress:
        """The figures as users get them."""
        rate = self.bytes_opened / self.seconds_opened if self.seconds_opened else _GUESSED_BYTES_A_SECOND
        return Progress(
            self.files_done, self.files_total, self.seconds_done, self.seconds_opened + self.bytes_unopened / rate
        )
