"""A model without matrices, for thousands of classes and for counts.

An item's votes are drawn from a Pólya urn that starts with ``truth`` balls of its true class and
``noise`` balls spread over all classes by ``errors``. So some items are harder than others, and
wrong votes tend to agree. Against a class without a vote, one with ``c`` votes has the odds::

    rising(truth + noise errors[k], c) / rising(noise errors[k], c)

Where annotators are known, each vote multiplies that by its annotator's odds of being right over
the crowd's.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln, logit

from splitvote.aggregation.auto.sampling import sample_items
from splitvote.aggregation.em import (
    TINY,
    Convergence,
    Stopping,
    normalised,
    run_em,
    safe_log,
    softmax_rows,
)
from splitvote.aggregation.method import Parameters, Problem
from splitvote.aggregation.tally import Posterior, Tally
from splitvote.core.arrays import entry_rows, reduce_rows, with_entries

_MOST_VOTES = 60_000
# An annotator starts from this many votes at the crowd's accuracy.
_SKILL_STRENGTH = 4.0


class Urn(NamedTuple):
    truth: float
    noise: float

    def log_odds(self, counts: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """For classes with the given counts and shares of the errors."""
        balls = self.noise * errors
        return _log_rising(self.truth + balls, counts) - _log_rising(balls, counts)


# Two votes an item cannot tell hard items from errors that agree, so the fit leans on this.
_USUAL, _LOG_SPREAD = Urn(truth=4.0, noise=2.0), 1.0


def _log_rising(start: Any, steps: np.ndarray) -> np.ndarray:
    return gammaln(start + steps) - gammaln(start)


def _voted_posterior(
    counts: sparse.csr_array, urn: Urn, shares: np.ndarray, errors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each class with a vote, and the log of each item's normaliser."""
    rows, columns = entry_rows(counts), counts.indices
    scores = urn.log_odds(counts.data, errors[columns]) + np.log(shares[columns])
    rest = safe_log(1 - reduce_rows(counts, shares[columns]))
    top = np.maximum(reduce_rows(counts, scores, np.maximum), rest)
    weights = np.exp(scores - top[rows])
    totals = reduce_rows(counts, weights) + np.exp(rest - top)
    return weights / totals[rows], top + np.log(totals)


def fit_urn(counts: sparse.csr_array, shares: np.ndarray, errors: np.ndarray, seed: int) -> Urn:
    """The most probable urn, by a compass search on a sample of the items with two votes."""
    totals = reduce_rows(counts, counts.data)
    rows = np.flatnonzero(totals > 1)
    if not len(rows):
        return _USUAL
    rows = rows[sample_items(np.diff(counts.indptr)[rows], _MOST_VOTES, seed)]
    counts, totals = counts[rows], totals[rows]

    def log_posterior(point: np.ndarray) -> float:
        urn = Urn(*np.exp(point))
        value = _voted_posterior(counts, urn, shares, errors)[1].sum()
        value += _log_rising(urn.noise * errors[counts.indices], counts.data).sum()
        value -= _log_rising(urn.truth + urn.noise, totals).sum()
        return float(value - (((point - np.log(_USUAL)) / _LOG_SPREAD) ** 2).sum() / 2)

    point, stride = np.log(_USUAL), 1.0
    best = log_posterior(point)
    moves = [np.array(move) for move in product((-1, 0, 1), repeat=2) if any(move)]
    while stride > 0.05:
        # Under one ball of truth, the answer would be flatter than the smoothed shares.
        tried = [np.maximum(point + stride * move, (0, -np.inf)) for move in moves]
        values = [log_posterior(each) for each in tried]
        if max(values) > best + 1e-6:
            point, best = tried[int(np.argmax(values))], max(values)
        else:
            stride /= 2
    return Urn(*np.exp(point))


def label_counts(problem: Problem) -> Any:
    """Probabilities from counts. All classes are treated alike, so the majority wins."""
    counts = problem.labelled.soft_labels.sparse_matrix
    even = np.full(counts.shape[1], 1 / counts.shape[1])
    urn = fit_urn(counts, even, even, problem.seed)
    if problem.many_classes and problem.prior is None:
        return with_entries(counts, _voted_posterior(counts, urn, even, even)[0])
    scores = with_entries(counts, urn.log_odds(counts.data, even[counts.indices])).toarray()
    return softmax_rows(scores if problem.prior is None else scores + np.log(problem.prior))[0]


class _Crowd(NamedTuple):
    urn: Urn
    shares: np.ndarray
    errors: np.ndarray
    accuracy: float
    skill: np.ndarray  # Each vote's annotator's accuracy.


def _posterior(tally: Tally, alike: np.ndarray, crowd: _Crowd) -> Posterior:
    """``alike`` is, for each vote, the number of its item's votes with its label."""
    errors = crowd.errors[tally.problem.votes.label_codes]
    log_odds = crowd.urn.log_odds(alike, errors) / alike
    log_odds += logit(crowd.skill) - logit(crowd.accuracy)
    return tally.posterior(log_odds, np.maximum(crowd.shares, TINY))


def _alike(tally: Tally) -> np.ndarray:
    return tally.at_votes(tally.sum(np.ones(tally.problem.votes.n_votes)))


def learn(problem: Problem, stopping: Stopping) -> tuple[Parameters, Convergence]:
    """Estimate the annotators, keeping each vote out of its own annotator's accuracy."""
    votes = problem.votes
    even = np.full(votes.n_classes, 1 / votes.n_classes)
    if not votes.n_votes:
        accuracy = _USUAL.truth / sum(_USUAL)
        crowd = _Crowd(_USUAL, even, even, accuracy, np.empty(0))
        return _saved(crowd, np.full(votes.n_annotators, accuracy)), Convergence(0, True)
    tally, cast, who = Tally.for_fitting(problem), votes.votes_per_annotator, votes.annotator_codes
    alike = _alike(tally)
    popular = normalised(np.bincount(votes.label_codes, minlength=votes.n_classes) + 1.0)
    # A class starts from a few votes of its popularity, so that one item cannot vouch for it.
    pseudo = _SKILL_STRENGTH * votes.n_classes * (popular + even) / 2

    def estimate(credit: np.ndarray, totals: np.ndarray, urn: Urn | None) -> _Crowd:
        accuracy = (credit.sum() + 1) / (votes.n_votes + 2)
        right = tally.by_annotator(credit) + _SKILL_STRENGTH * accuracy
        skill = (right[who] - credit) / (cast[who] - 1 + _SKILL_STRENGTH)
        # Wrong votes that agree are one draw from the errors, which the urn then repeats.
        wrong = np.bincount(votes.label_codes, (1 - credit) / alike, votes.n_classes)
        shares, errors = normalised(totals + pseudo), normalised(wrong + pseudo)
        urn = urn or fit_urn(votes.soft_labels.sparse_matrix, shares, errors, problem.seed)
        return _Crowd(urn, shares, errors, accuracy, skill)

    def expect(crowd: _Crowd) -> tuple[tuple[np.ndarray, np.ndarray], float]:
        found = _posterior(tally, alike, crowd)
        credit = tally.at_votes(found.probabilities)
        return (credit, found.totals), float(np.abs(credit - 0.5).sum())

    totals = votes.soft_labels.sparse_shares.sum(axis=0)
    crowd = estimate(tally.first_guess(), totals, None)
    if problem.start is not None and "skill" in problem.start.per_annotator:
        crowd = _from_saved(problem, problem.start)._replace(urn=crowd.urn)
    run = run_em(crowd, expect, lambda found, old: estimate(*found, old.urn), stopping)
    crowd = estimate(*run.expectation, None)
    right = tally.by_annotator(run.expectation[0]) + _SKILL_STRENGTH * crowd.accuracy
    return _saved(crowd, right / (cast + _SKILL_STRENGTH)), run.convergence


def _saved(crowd: _Crowd, skill: np.ndarray) -> Parameters:
    accuracy = np.array(crowd.accuracy)
    shared = {"urn": np.array(crowd.urn), "class_shares": crowd.shares, "errors": crowd.errors}
    return Parameters({"skill": skill}, shared | {"accuracy": accuracy}, {"skill": accuracy})


def _from_saved(problem: Problem, saved: Parameters) -> _Crowd:
    skill = saved["skill"][problem.votes.annotator_codes]
    urn, accuracy = Urn(*saved["urn"]), float(saved["accuracy"])
    return _Crowd(urn, saved["class_shares"], saved["errors"], accuracy, skill)


def label(problem: Problem, parameters: Parameters) -> Any:
    """Each item's class probabilities, from its own votes alone."""
    tally = Tally.for_fitting(problem).for_output()
    return _posterior(tally, _alike(tally), _from_saved(problem, parameters)).probabilities
