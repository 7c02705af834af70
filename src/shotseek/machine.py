"""What this machine has."""

import os


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """How many this process should keep busy. A worker is held to one."""
    return 1 if os.environ.get("OMP_NUM_THREADS") == "1" else cores()
