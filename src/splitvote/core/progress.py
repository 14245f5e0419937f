"""A progress bar that appears on a terminal once work has taken a while."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.0

_open: list["_Work"] = []


class _Work:
    def __init__(self, description: str, total: int | None) -> None:
        self.description, self.total, self.done = description, total, 0

    def advance(self, steps: int = 1) -> None:
        self.done += steps


def _draw(finished: threading.Event) -> None:
    """Show the open pieces of work, outermost first, until ``finished`` is set."""
    if finished.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:
        while not finished.wait(0.1):
            grid = Table.grid(padding=(0, 1))
            for work in _open[:3]:
                share = f"{min(work.done / work.total, 1):.0%}" if work.total else ""
                bar = ProgressBar(total=work.total, completed=work.done, width=30)
                grid.add_row(Text(work.description), bar, share)
            live.update(grid)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Track a piece of work. Call what this yields after each step, or with a number of steps."""
    work = _Work(description, total)
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not on_terminal or threading.current_thread() is not threading.main_thread():
        yield work.advance
        return
    finished = threading.Event()
    drawer = None if _open else threading.Thread(target=_draw, args=(finished,), daemon=True)
    _open.append(work)
    if drawer:
        drawer.start()
    try:
        yield work.advance
    finally:
        _open.pop()
        finished.set()
        if drawer:
            drawer.join()
