"""The audit's time and peak memory on simulated crowds, each in a process of its own."""

import argparse
import resource
import subprocess
import sys
import time

import numpy as np
from common import print_table

import splitvote as sv
from splitvote.core.votes import build_votes

# Items, annotators, votes an item, classes.
CROWDS = [
    (10_000, 50, 50, 10),
    (1_000, 1_500, 1_500, 2),
    (200_000, 2_000, 5, 10),
    (2_000_000, 20_000, 5, 10),
    (5_000_000, 800_000, 2, 10_000),
]


def crowd(n_items, n_annotators, votes_an_item, n_classes):
    """One annotator in twenty guesses, and the others are 70 to 90% accurate."""
    rng = np.random.default_rng(0)
    shape, stride = (n_items, votes_an_item), n_annotators // votes_an_item
    annotators = rng.integers(stride, size=shape, dtype=np.int32)
    annotators += np.arange(votes_an_item, dtype=np.int32) * stride
    accuracy = rng.uniform(0.7, 0.9, n_annotators).astype(np.float32)
    accuracy[::20] = 1 / n_classes
    labels = rng.integers(1, n_classes, shape, dtype=np.int32)
    labels *= rng.random(shape, dtype=np.float32) > accuracy[annotators]
    labels += rng.integers(n_classes, size=(n_items, 1), dtype=np.int32)
    items = np.repeat(np.arange(n_items, dtype=np.int32), votes_an_item)
    return build_votes(items, annotators.ravel(), labels.ravel() % n_classes)


def measure(sizes):
    votes, audit = crowd(*sizes), sv.audit
    start = time.process_time()
    flagged = len(audit(votes).flagged)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{votes.n_votes:,} {flagged:,} {seconds:.1f} {peak:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--one", nargs=4, type=int, help="items, annotators, votes an item, classes"
    )
    if sizes := parser.parse_args().one:
        return measure(sizes)
    rows = []
    for sizes in CROWDS:
        output = subprocess.check_output(
            [sys.executable, __file__, "--one", *map(str, sizes)], text=True
        )
        rows.append([*(f"{sizes[at]:,}" for at in (0, 1, 3)), *output.split()])
    header = ["Items", "Annotators", "Classes", "Votes", "Flagged", "CPU seconds", "Peak GB"]
    return print_table(header, rows)


if __name__ == "__main__":
    main()
