"""A worker process. It takes pickled tasks on standard input, and sends outcomes and signs of life back."""

import threading
import time
import traceback
from pathlib import Path
from typing import Any

import cv2

from shotseek.errors import AccessError, ShotseekError
from shotseek.heartbeat import HEARTBEAT
from shotseek.workers.executor import Task
from shotseek.workers.process import Parent


def outcome(task: Task) -> Any:
    """The task's result or error. Only errors that we raise on purpose are held against the file."""
    try:
        return task.run()
    except ShotseekError as error:
        return error
    except MemoryError:
        return AccessError(task.subject or "a task", "there was not enough memory")
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"unexpected {type(error).__name__} in {Path(where.filename).name}, line {where.lineno}: {error}"
        failure = AccessError(task.subject or "a task", f"{reason} (set SHOTSEEK_DEBUG to see the traceback)")
        failure.add_note(traceback.format_exc())
        return failure


def main() -> None:
    """Run tasks until the parent ends."""
    cv2.setNumThreads(1)
    parent = Parent()

    def report() -> None:
        while True:
            time.sleep(0.5)
            parent.send(HEARTBEAT)

    threading.Thread(target=report, daemon=True).start()
    while True:
        parent.send(outcome(parent.receive()))


if __name__ == "__main__":
    main()
