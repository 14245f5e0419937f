"""The compiled twin of ``confusion_counts.state_counts``, for large inputs."""

import math

import numpy as np

from splitvote.aggregation.partitions import Partition
from splitvote.core.compiled import compiled

# Up to this many classes, the loop is compiled for their number, which unrolls it.
_UNROLLED = 12
# A state this far below the best, in logarithms, has a probability under 1e-100.
_NEGLIGIBLE = -230.0


@compiled()
def _confusion_loop(
    offsets: np.ndarray,
    cells: np.ndarray,
    table: np.ndarray,
    log_prior: np.ndarray,
    gold: np.ndarray,
    class_of: np.ndarray,
    lanes: tuple[int, ...],
    counts: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
) -> float:
    width = len(lanes) if len(lanes) else table.shape[1]
    row = np.empty(width)
    log_likelihood, product = 0.0, 1.0
    for item in range(len(offsets) - 1):
        votes = cells[offsets[item] : offsets[item + 1]]
        own = item if len(log_prior) > 1 else 0
        for state in range(width):
            row[state] = log_prior[own, state]
        for cell in votes:
            for state in range(width):
                row[state] += table[cell, state]
        if len(gold) and gold[item] >= 0:
            for state in range(width):
                if class_of[state] != gold[item]:
                    row[state] = -np.inf
        top, total = -np.inf, 0.0
        for state in range(width):
            top = max(top, row[state])
        for state in range(width):
            row[state] = math.exp(max(row[state] - top, _NEGLIGIBLE))
            total += row[state]
        # One logarithm serves many items.
        log_likelihood += top
        product *= total
        if product > 1e200:
            log_likelihood, product = log_likelihood + math.log(product), 1.0
        scale = 1 / total
        for state in range(width):
            row[state] *= scale
            totals[state] += row[state]
        for cell in votes:
            for state in range(width):
                counts[cell, state] += row[state]
        if len(rows):
            for state in range(width):
                rows[item, class_of[state]] += row[state]
    return log_likelihood + math.log(product)


def confusion_pass(
    partition: Partition,
    log_chances: np.ndarray,
    log_prior: np.ndarray,
    class_of: np.ndarray,
    rows: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray, float]:
    """The expected counts, the states' totals and the log likelihood, in one pass."""
    # The loop checks no bounds, so these reshapes also vouch for the sizes.
    width = len(class_of)
    table = log_chances.reshape(partition.n_annotators * partition.n_classes, width)
    counts, totals = np.zeros(table.shape), np.zeros(width)
    log_likelihood = _confusion_loop(
        partition.offsets,
        partition.cells,
        np.ascontiguousarray(table),
        np.ascontiguousarray(log_prior).reshape(len(np.atleast_2d(log_prior)), width),
        np.array([] if partition.gold is None else partition.gold, dtype=np.int32),
        class_of.astype(np.uint32),
        (0,) * width if width == partition.n_classes <= _UNROLLED else (),
        counts,
        totals,
        np.empty((0, 0)) if rows is None else rows,
    )
    return counts.reshape(log_chances.shape), totals, log_likelihood
