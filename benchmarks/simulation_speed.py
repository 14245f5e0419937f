"""Time the simulation of a million votes, in memory and as a whole command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

from common import print_table

from splitvote import simulate_crowd

SIZES = {"n_items": 100_000, "n_annotators": 200, "n_classes": 5, "feedback": 10}
FLAGS = ["--items", "100000", "--annotators", "200", "-K", "5", "-fb", "10"]
CASES = {
    "hammer-spammer": {},
    "independent-confusion": {},
    "student-teacher": {},
    "discrete-difficulty": {},
    "discrete-difficulty --activity heavy-tailed": {"activity": "heavy-tailed"},
    "discrete-difficulty -wl 5000": {"workerload": 5000},
}


def best_of_three(work: Callable[[], object]) -> list[str]:
    """Seconds of the processor, with child processes, and seconds by the clock."""
    times = []
    for _ in range(3):
        used, start = sum(os.times()[:4]), time.perf_counter()
        work()
        times.append((sum(os.times()[:4]) - used, time.perf_counter() - start))
    return [f"{min(each):.2f}" for each in zip(*times, strict=True)]


def main() -> None:
    rows: list[list[object]] = []
    for case, options in CASES.items():
        words = case.split()
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "splitvote", "simulate", *FLAGS, "--folder", folder]
            written = partial(
                subprocess.run, [*command, "-s", *words], check=True, capture_output=True
            )
            generated = partial(simulate_crowd, words[0], **SIZES, **options)
            rows.append([f"`{case}`", *best_of_three(generated), *best_of_three(written)])
    print_table(["Crowd", "Generated, CPU s", "Clock s", "Whole command, CPU s", "Clock s"], rows)


if __name__ == "__main__":
    main()
