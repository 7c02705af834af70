"""Time whole processes."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SHOTSEEK = [sys.executable, "-m", "shotseek"]
BASELINE = Path(__file__).with_name("baseline.py")


@dataclass
class Timing:
    seconds: float = 0
    peak_bytes: int = 0
    """The largest sum of the resident memory of the process and its children."""
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_bytes / 1e6:.0f} MB"


def timed(*command: object) -> Timing:
    timing, began = Timing(), time.perf_counter()
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def watch() -> None:
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                timing.peak_bytes = max(timing.peak_bytes, sum(member.memory_info().rss for member in family))
            time.sleep(0.25)

    threading.Thread(target=watch, daemon=True).start()
    timing.output, errors = process.communicate()
    timing.seconds = time.perf_counter() - began
    if process.returncode not in (0, 3):
        sys.exit(errors)
    return timing
