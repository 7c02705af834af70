"""This machine's cores, and how helper processes are started on it."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from typing import Any, BinaryIO


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """How many this process should keep busy. A worker is held to one."""
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else cores()


def helper_options(module: str, environment: Mapping[str, str] | None = None) -> dict[str, Any]:
    """For `Popen`: a fresh interpreter that finds what this one does, and never imports the caller's script."""
    return {
        "args": [sys.executable, "-P", "-m", module],
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "env": {**os.environ, **(environment or {}), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        # Ctrl-C is for the parent. In a new session, Linux would also disregard the helper's priority.
        "process_group": 0,
    }


def take_orders() -> BinaryIO:
    """In a helper: its standard input, moved to where no library that is imported later can block on it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    orders = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return orders
