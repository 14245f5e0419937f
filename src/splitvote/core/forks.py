"""Whether polars may be used here: its threads do not survive a fork, and it then hangs."""

import os
import sys


def _started_as_fork() -> bool:
    """For a child that imports this module only after the fork."""
    processes = sys.modules.get("multiprocessing")
    if processes is None or processes.parent_process() is None:
        return False
    method = getattr(processes.current_process(), "_start_method", None)
    return (method or processes.get_start_method(allow_none=True)) != "spawn"


_inherited = "polars" in sys.modules and _started_as_fork()


def _after_fork() -> None:
    global _inherited
    _inherited = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def polars_is_safe() -> bool:
    """False in a forked child whose parent had loaded polars."""
    return not _inherited
