"""A classifier's probabilities as one more source, trusted as far as the votes bear them out."""

from typing import NamedTuple

import numpy as np

from splitvote.aggregation.em import Stopping, normalised, run_em, softmax_rows
from splitvote.core.alignment import Aligned
from splitvote.core.notes import Note, counted
from splitvote.core.soft_labels import SoftLabels


class _Mixture(NamedTuple):
    trust: float  # The chance that an item's class is a draw from the classifier's probabilities.
    class_shares: np.ndarray  # What it is drawn from otherwise.
    skill: float  # The chance that a vote is right.


def weighed_prior(
    answers: Aligned, soft: SoftLabels, gold: np.ndarray | None
) -> tuple[np.ndarray, tuple[Note, ...]]:
    """Each item's chances before its votes: trust × classifier + (1 − trust) × class shares.

    The trust is fitted by EM, under a model in which all votes are equally reliable. So a useless
    or overconfident classifier cannot overrule the annotators, and its zeros rule nothing out.
    """
    covered = answers.decisions >= 0
    chances = answers.probabilities
    if chances is None:
        chances = (answers.decisions[:, None] == np.arange(soft.n_classes)).astype(np.float64)
    rows = np.flatnonzero(covered & (soft.totals > 0))
    counts = soft.sparse_matrix[rows].toarray()
    trust, shares, _ = _fit(chances[rows], counts, None if gold is None else gold[rows])
    prior = np.where(covered[:, None], trust * chances + (1 - trust) * shares, shares)
    message = (
        f"The prior covers {len(rows):,} of {counted(int((soft.totals > 0).sum()), 'item')} with "
        f"votes. By how well it fits them, it gets a weight of {trust:.2f}, and the class shares "
        "get the rest."
    )
    return prior, (Note("prior_weight", len(rows), message),)


def _fit(chances: np.ndarray, counts: np.ndarray, gold: np.ndarray | None) -> _Mixture:
    n_items, n_classes = counts.shape
    n_votes, wrong_classes = counts.sum(), max(n_classes - 1, 1)
    pseudo_right = 1 + 1 / wrong_classes / 2  # Of two pseudo-votes.

    def expect(mixture: _Mixture) -> tuple[tuple[np.ndarray, np.ndarray], float]:
        trust, shares, skill = mixture
        prior = trust * chances + (1 - trust) * shares
        log_wrong = np.log((1 - skill) / wrong_classes)
        rows, evidence = softmax_rows(np.log(prior) + counts * (np.log(skill) - log_wrong), gold)
        return (rows, rows * trust * chances / prior), evidence + n_votes * log_wrong

    def estimate(found: tuple[np.ndarray, np.ndarray], _: _Mixture) -> _Mixture:
        rows, from_classifier = found
        return _Mixture(
            (from_classifier.sum() + 1) / (n_items + 2),
            normalised((rows - from_classifier).sum(axis=0) + 1),
            ((rows * counts).sum() + pseudo_right) / (n_votes + 2),
        )

    start = _Mixture(0.5, normalised(np.ones(n_classes)), 0.8)
    return run_em(start, expect, estimate, Stopping(200, 1e-6 * max(n_items, 1))).state
