"""A worker process. It takes pickled tasks on standard input, and sends outcomes and signs of life back."""

import os
import pickle
import threading
import time
from queue import SimpleQueue
from typing import Any

import cv2

from shotseek.errors import AccessError, ShotseekError
from shotseek.indexing.executor import Task
from shotseek.machine import take_orders
from shotseek.pulse import PULSE


def outcome(task: Task) -> Any:
    """The task's result or error. Only errors that we raise on purpose are held against the file."""
    try:
        return task.run()
    except ShotseekError as error:
        return error
    except MemoryError:
        return AccessError(task.subject or "a task", "there was not enough memory")
    except Exception as error:
        return AccessError(task.subject or "a task", f"unexpected {type(error).__name__}: {error}")


def main() -> None:
    cv2.setNumThreads(1)
    orders = take_orders()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a channel prints must not land among the replies.
    sending = threading.Lock()
    tasks: SimpleQueue[Task] = SimpleQueue()

    def send(message: object) -> None:
        try:
            with sending:
                pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
                replies.flush()
        except OSError:
            os._exit(0)

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(orders))
        finally:
            os._exit(0)  # The driver is gone, however it went.

    def report() -> None:
        while True:
            time.sleep(0.5)
            send(PULSE)

    for job in (listen, report):
        threading.Thread(target=job, daemon=True).start()
    while True:
        send(outcome(tasks.get()))


if __name__ == "__main__":
    main()
