"""Compiled E-steps for large inputs. Their NumPy twins stand in the models' own files."""

import math

import numpy as np

from splitvote.aggregation.partitions import Partition
from splitvote.core.compiled import compiled


@compiled()
def _confusion_loop(
    offsets: np.ndarray,
    cells: np.ndarray,
    table: np.ndarray,
    log_prior: np.ndarray,
    gold: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
) -> float:
    width = table.shape[1]
    row = np.empty(width)
    log_likelihood = 0.0
    for item in range(len(offsets) - 1):
        own = item if len(log_prior) > 1 else 0
        for k in range(width):
            row[k] = log_prior[own, k]
        for vote in range(offsets[item], offsets[item + 1]):
            for k in range(width):
                row[k] += table[cells[vote], k]
        if len(gold) and gold[item] >= 0:
            for k in range(width):
                if k != gold[item]:
                    row[k] = -np.inf
        top, total = row.max(), 0.0
        for k in range(width):
            row[k] = math.exp(row[k] - top)
            total += row[k]
        log_likelihood += top + math.log(total)
        for k in range(width):
            row[k] /= total
            totals[k] += row[k]
        if len(rows):
            for k in range(width):
                rows[item, k] = row[k]
        else:
            for vote in range(offsets[item], offsets[item + 1]):
                for k in range(width):
                    counts[cells[vote], k] += row[k]
    return log_likelihood


def confusion_pass(
    partition: Partition,
    log_chances: np.ndarray,
    log_shares: np.ndarray,
    rows: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, float]:
    """The expected counts, class totals and log likelihood. Or fill ``rows`` with posteriors."""
    table = log_chances.reshape(-1, log_chances.shape[-1])
    counts, totals = np.zeros(table.shape), np.zeros(table.shape[1])
    log_likelihood = _confusion_loop(
        partition.offsets,
        partition.cells,
        table,
        np.atleast_2d(partition.log_prior(log_shares)),
        np.array([] if partition.gold is None else partition.gold, dtype=np.int32),
        counts,
        totals,
        np.empty((0, 0)) if rows is None else rows,
    )
    return counts.reshape(log_chances.shape), totals, log_likelihood
