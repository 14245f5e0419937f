"""Time and peak memory of reading simulated votes: python benchmarks/reading.py [VOTES]."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import print_table

import splitvote as sv

# VmHWM, unlike getrusage, does not inherit the parent's peak. It needs Linux.
READ = """
import re, sys, time
start = time.perf_counter()
import splitvote
splitvote.read_votes(sys.argv[1])
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(f"{time.perf_counter() - start:.1f} {int(peak) / 1024:.0f} {time.process_time():.1f}")
"""


def simulated(n_votes: int, per_item: int, text_ids: bool) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "item": rng.permutation(n_votes) // per_item,
            "annotator": rng.integers(n_votes * 8 // 100, size=n_votes),
            "label": rng.integers(10, size=n_votes),
        }
    )
    if not text_ids:
        return frame
    return frame.select(pl.format(name + "_{}", name).alias(name) for name in frame.columns)


def main(n_votes: int) -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for ids in ("integer", "text"):
            frame = simulated(n_votes, 2, ids == "text")
            frame.write_csv(Path(folder, "votes.csv"))
            frame.write_parquet(Path(folder, "votes.parquet"))
            del frame
            for kind in ("CSV", "Parquet"):
                command = [sys.executable, "-c", READ, f"{folder}/votes.{kind.lower()}"]
                figures = subprocess.check_output(command, text=True).split()
                rows.append([f"{kind}, {n_votes:,} votes", ids, *figures])
            small = simulated(1_000_000, 10, ids == "text").to_pandas()
            sv.read_votes(small[:100])
            start, cpu = time.perf_counter(), time.process_time()
            sv.read_votes(small)
            spent = (f"{time.perf_counter() - start:.2f}", "", f"{time.process_time() - cpu:.2f}")
            rows.append(["pandas frame, 1,000,000 votes", ids, *spent])
    print_table(["Input", "Ids", "Seconds", "Peak MB", "CPU seconds"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
