"""Time the simulation of a million votes, in memory and as a whole command."""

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


def best_of_three(work: Callable[[], object]) -> str:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return f"{min(times):.2f}"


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
            rows.append([f"`{case}`", best_of_three(generated), best_of_three(written)])
    print_table(["Crowd", "Generated, s", "Whole command, s"], rows)


if __name__ == "__main__":
    main()
