"""The compiled twin of ``confusion_counts.state_counts``, for large inputs."""

import math
from typing import Protocol

import numpy as np

from splitvote.aggregation.partitions import Partition
from splitvote.core.compiled import compiled

# Up to this many classes, the loop is compiled for their number, which unrolls it.
_UNROLLED = 12
# A product of more chances than this would often underflow, so it is not tried.
_MULTIPLIED_VOTES = 100
# Tables with more cells than this overflow the processor's cache, and are read ahead.
_CACHED_CELLS, _FETCHED_ITEMS, _FETCHED_VOTES = 32_000, 64, 1024


class VoteChances(Protocol):
    """Annotator × label × state: the chance of each vote, and its logarithm."""

    @property
    def chances(self) -> np.ndarray: ...
    @property
    def log_chances(self) -> np.ndarray: ...


@compiled()
def _confusion_loop(
    offsets: np.ndarray,
    cells: np.ndarray,
    chances: np.ndarray,
    log_chances: np.ndarray,
    log_prior: np.ndarray,
    gold: np.ndarray,
    class_of: np.ndarray,
    lanes: tuple[int, ...],
    counts: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
) -> float:
    """The tables are flat and their indices unsigned, which makes this loop twice as fast."""
    width = np.uint64(len(lanes) if len(lanes) else len(totals))
    row, prior = np.empty(width), np.exp(log_prior[0])
    log_likelihood, product, fetched = 0.0, 1.0, 0.0
    for item in range(len(offsets) - 1):
        first, end = np.uint64(offsets[item]), np.uint64(offsets[item + 1])
        if item % _FETCHED_ITEMS == 0 and len(counts) > _CACHED_CELLS:
            # Reading the next items' rows in one tight loop lets their cache misses overlap.
            ahead = offsets[min(item + _FETCHED_ITEMS, len(offsets) - 1)]
            for vote in range(first, min(np.uint64(ahead), first + np.uint64(_FETCHED_VOTES))):
                head = cells[vote] * width
                tail = head + width - np.uint64(1)
                fetched += chances[head] + chances[tail] + counts[head] + counts[tail]
        known = gold[item] if len(gold) else -1
        total = 0.0
        if known < 0 and len(log_prior) == 1 and end - first <= _MULTIPLIED_VOTES:
            for state in range(width):
                row[state] = prior[state]
            for vote in range(first, end):
                for state in range(width):
                    row[state] *= chances[cells[vote] * width + state]
            for state in range(width):
                total += row[state]
        # No chance is above 1, so if the total is this large, what underflowed was negligible.
        if total < 1e-150:
            for state in range(width):
                possible = known < 0 or class_of[state] == known
                row[state] = log_prior[item % len(log_prior), state] if possible else -np.inf
            for vote in range(first, end):
                for state in range(width):
                    row[state] += log_chances[cells[vote] * width + state]
            top, total = row.max(), 0.0
            for state in range(width):
                row[state] = math.exp(row[state] - top)
                total += row[state]
            log_likelihood += top
        product *= total  # One logarithm serves many items.
        if not 1e-150 < product < 1e150:
            log_likelihood, product = log_likelihood + math.log(product), 1.0
        scale = 1 / total
        for state in range(width):
            row[state] *= scale
            totals[state] += row[state]
        for vote in range(first, end):
            for state in range(width):
                counts[cells[vote] * width + state] += row[state]
        if len(rows):
            for state in range(width):
                rows[item, class_of[state]] += row[state]
    return log_likelihood + math.log(product) + 0 * fetched  # Unused, it would be compiled away.


def confusion_pass(
    partition: Partition,
    table: VoteChances,
    log_prior: np.ndarray,
    class_of: np.ndarray,
    rows: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray, float]:
    """The expected counts, the states' totals and the log likelihood, in one pass."""
    width = len(class_of)
    counts = np.zeros((partition.n_annotators, partition.n_classes, width))
    totals = np.zeros(width)
    # The loop checks no bounds, so these reshapes also vouch for the sizes.
    log_likelihood = _confusion_loop(
        partition.offsets,
        partition.cells,
        table.chances.reshape(counts.size),
        table.log_chances.reshape(counts.size),
        np.ascontiguousarray(log_prior).reshape(len(np.atleast_2d(log_prior)), width),
        np.array([] if partition.gold is None else partition.gold, dtype=np.int32),
        class_of.astype(np.uint32),
        (0,) * width if width == partition.n_classes <= _UNROLLED else (),
        counts.reshape(-1),
        totals,
        np.empty((0, 0)) if rows is None else rows,
    )
    return counts, totals, log_likelihood
