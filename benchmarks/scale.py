"""Whole commands on large simulated files: their time, their peak memory, and how both grow.

Usage: python benchmarks/scale.py [--votes 10000000] [WORD ...], to run the rows that hold a word.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import print_table

MODELS = "-p a.csv -p b.csv"
COMMANDS = [
    ("crowd", "aggregate votes.csv -s dawid_skene -o out.csv"),
    ("crowd", "aggregate votes.csv -o out.csv"),
    ("crowd", f"report votes.csv {MODELS} -o out.html"),
    ("crowd", f"evaluate votes.csv {MODELS}"),
    ("crowd", f"judge votes.csv {MODELS}"),
    ("crowd", f"plan votes.csv {MODELS}"),
    ("crowd", "agreement votes.csv"),
    ("crowd", "audit votes.csv"),
    ("crowd", "convert votes.csv -o out.parquet"),
    ("crowd", "simulate --items {items} --annotators 200 -fb 5 -K 10 --folder out"),
    ("citizens", "aggregate votes.csv -o out.csv"),
    ("citizens", "aggregate votes.csv -s plantnet -o out.csv"),
]


def write_votes(folder, random, items, who, truth, skill, guesses):
    labels = np.where(random.random(len(who)) < skill[who], truth[items], guesses)
    votes = pl.DataFrame({"item": items, "annotator": who, "label": labels})
    votes.sample(fraction=1, shuffle=True, seed=0).write_csv(folder / "votes.csv")


def crowd(folder, n_votes):
    """Five votes an item, 500 an annotator, ten classes, and two models' probabilities."""
    random, n_items, n_annotators = np.random.default_rng(0), n_votes // 5, n_votes // 500
    truth, skill = random.integers(10, size=n_items), random.uniform(0.3, 0.95, n_annotators)
    items, who = np.arange(n_votes) // 5, random.integers(n_annotators, size=n_votes)
    write_votes(folder, random, items, who, truth, skill, random.integers(10, size=n_votes))
    for name, signal in (("a", 2.5), ("b", 2.4)):
        scores = np.exp(random.normal(size=(n_items, 10)) + signal * np.eye(10)[truth])
        table = pl.DataFrame(scores / scores.sum(axis=1, keepdims=True), [*map(str, range(10))])
        table.with_row_index("item").write_csv(folder / f"{name}.csv", float_precision=6)


def citizens(folder, n_votes):
    """Two votes an item and 12.5 an annotator on average, both skewed, and 10,000 classes."""
    random, n_items, n_annotators = np.random.default_rng(0), n_votes // 2, n_votes * 2 // 25

    def skewed(count, size):
        return (count * random.random(size) ** 3).astype(np.int64)

    items = np.concatenate([np.arange(n_items), random.integers(n_items, size=n_items)])
    who = np.concatenate([np.arange(n_annotators), skewed(n_annotators, n_votes - n_annotators)])
    truth, skill = skewed(10_000, n_items), random.uniform(0.4, 0.95, n_annotators)
    write_votes(folder, random, items, who, truth, skill, skewed(10_000, n_votes))


def measure(command, folder):
    """The seconds and the peak gigabytes of one command."""
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "splitvote", *command.split()]
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(arguments, cwd=folder, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        printed.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{printed.read().decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


def made(shape, n_votes, scratch):
    folder = Path(scratch) / f"{shape}-{n_votes}"
    if not folder.exists():
        folder.mkdir()
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run(
            [sys.executable, __file__, "--votes", str(n_votes), "--make", shape, str(folder)],
            check=True,
        )
    return folder


def compare(n_votes, words, scratch):
    for shape, command in COMMANDS:
        if any(word in f"{shape} {command}" for word in words):
            small, large = (
                measure(command.format(items=size // 5), made(shape, size, scratch))
                for size in (n_votes // 10, n_votes)
            )
            name = " ".join(
                word for word in command.split() if word.isidentifier() and word != "out"
            )
            growth = [f"{after / before:.1f}×" for before, after in zip(small, large, strict=True)]
            yield [f"`{name}`", shape, f"{large[0]:.1f} s", f"{large[1]:.2f} GB", *growth]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=10_000_000)
    parser.add_argument("--make", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*", default=[""])
    given = parser.parse_args()
    if given.make:
        {"crowd": crowd, "citizens": citizens}[given.make[0]](Path(given.make[1]), given.votes)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            header = ["Command", "Shape", "Time", "Peak memory", "Time against a tenth", "Memory"]
            print_table(header, compare(given.votes, given.words, scratch))
