"""A seeded sample of the items, so that choosing settings costs the same at any size."""

from dataclasses import replace

import numpy as np

from splitvote.aggregation.method import Problem

_FEWEST_ITEMS = 50


def sample_items(votes_per_item: np.ndarray, most_votes: int, seed: int) -> np.ndarray:
    """The ascending positions of items that hold about ``most_votes`` votes, or of all of them."""
    n_items, n_votes = len(votes_per_item), float(votes_per_item.sum())
    size = max(int(n_items * most_votes / max(n_votes, 1)), _FEWEST_ITEMS)
    if size >= n_items:
        return np.arange(n_items)
    return np.sort(np.random.default_rng(seed).choice(n_items, size, replace=False))


def on_items(problem: Problem, rows: np.ndarray) -> Problem:
    """The problem of the items at the given ascending positions."""
    if len(rows) == problem.labelled.n_items:
        return problem
    gold, prior = (None if each is None else each[rows] for each in (problem.gold, problem.prior))
    return replace(problem, labelled=problem.labelled.take_items(rows), gold=gold, prior=prior)
