"""Dawid-Skene with matrices that lean on the crowd, and that no vote helps to estimate for itself.

An annotator ``a`` guesses with the chance ``g``, by a habit ``h`` of their own, and otherwise
answers by the crowd's matrix ``G``. That pattern is the prior mean of their own matrix::

    pattern[a, k, l] = (1 - g[a]) G[k, l] + g[a] h[a, l]
    chance[a, k, l] = (count[a, k, l] + s pattern[a, k, l]) / (count[a, k] + s)

Here ``k`` is an item's state. That is its class, or with ``contested`` its class and whether it is
clear or contested, the clear states first. A *cell* is an annotator with a label.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from splitvote.aggregation.em import Run, Stopping, normalised, run_em, safe_log, softmax_rows
from splitvote.aggregation.method import Problem
from splitvote.aggregation.partitions import Partition, split
from splitvote.core.threads import in_threads
from splitvote.core.votes import Votes

# Before any vote, one in four is a guess and nine in ten of the others are right. Each belief is
# worth ten votes.
_GUESSES, _RIGHT, _BELIEF = 0.25, 0.9, 10.0
# With contested items, how far the class shares are held toward those of the majority labels.
MAJORITY_PULL = 0.5


class Strengths(NamedTuple):
    """How many votes' worth of the wider estimate each narrower one starts from."""

    crowd: float  # The crowd's matrix, from even errors.
    guessing: float  # An annotator's chance to guess, from the crowd's.
    habit: float  # Their guesses, from the crowd's.
    matrix: float  # Each row of their matrix, from their pattern.

    @classmethod
    def usual(cls, n_classes: int) -> Strengths:
        return cls(2.0 * n_classes, 4.0, 2.0 * n_classes, 8.0 * n_classes)


@dataclass(frozen=True, eq=False)
class Cells:
    """Some pairs of an annotator and a label, as ascending ``annotator × classes + label``."""

    keys: np.ndarray
    n_annotators: int
    n_classes: int

    @classmethod
    def of(cls, votes: Votes) -> Cells:
        """The cells that have a vote."""
        used = np.zeros((votes.n_annotators, votes.n_classes), dtype=bool)
        used[votes.annotator_codes, votes.label_codes] = True
        return cls(np.flatnonzero(used), *used.shape)

    @cached_property
    def annotators(self) -> np.ndarray:
        return self.keys // self.n_classes

    @cached_property
    def labels(self) -> np.ndarray:
        return self.keys % self.n_classes

    @cached_property
    def by_annotator(self) -> sparse.csc_array:
        return _adder(self.annotators, self.n_annotators)

    @cached_property
    def by_label(self) -> sparse.csc_array:
        return _adder(self.labels, self.n_classes)

    def design(self, partition: Partition) -> sparse.csr_array:
        """Items × these cells, with a 1 for each vote."""
        position = np.zeros(self.n_annotators * self.n_classes, dtype=np.int32)
        position[self.keys] = np.arange(len(self.keys))
        entries = (np.ones(len(partition.cells)), position[partition.cells], partition.offsets)
        return sparse.csr_array(entries, shape=(partition.n_items, len(self.keys)))


def _adder(groups: np.ndarray, n_groups: int) -> sparse.csc_array:
    entries = (np.ones(len(groups)), groups, np.arange(len(groups) + 1))
    return sparse.csc_array(entries, shape=(n_groups, len(groups)))


@dataclass(frozen=True, eq=False)
class Counts:
    """What an E-step expects. The tables are cells × states."""

    cells: Cells
    votes: np.ndarray
    one_vote: np.ndarray  # The mean part in `votes` of a vote that is not on a gold item.
    attentive: np.ndarray  # The share of `votes` that were not guesses.
    state_shares: np.ndarray

    def chances(self, strengths: Strengths, leave_out: bool) -> tuple[np.ndarray, np.ndarray]:
        """The chance of each cell in each state, and the share of it that is not from guessing.

        With ``leave_out``, one of the cell's votes is first taken from every count that it is in.
        """
        cells = self.cells
        own = self.one_vote if leave_out else np.zeros((1, self.votes.shape[1]))
        attended, guessed = self._pattern(strengths, own)
        pattern = attended + guessed[:, None]
        in_row = (cells.by_annotator @ self.votes)[cells.annotators]
        chances = _shrunk(self.votes - own, in_row - own, pattern, strengths.matrix)
        return chances, attended / pattern

    def _pattern(self, strengths: Strengths, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells, who = self.cells, self.cells.annotators
        attended, own_attended = self.votes * self.attentive, own * self.attentive
        cast, own_cast = np.einsum("cs->c", self.votes), np.einsum("cs->c", own)
        guesses = cast - np.einsum("cs->c", attended)
        own_guess = own_cast - np.einsum("cs->c", own_attended)

        crowd = cells.by_label @ attended
        matrix = _shrunk(
            crowd[cells.labels] - own_attended,
            crowd.sum(axis=0) - own_attended,
            _even_errors(crowd)[cells.labels],
            strengths.crowd,
        )
        their_guesses = (cells.by_annotator @ guesses)[who] - own_guess
        guessing = _shrunk(
            their_guesses,
            (cells.by_annotator @ cast)[who] - own_cast,
            _shrunk(guesses.sum(), cast.sum(), _GUESSES, _BELIEF),
            strengths.guessing,
        )
        usual_habit = normalised(cells.by_label @ guesses + 1)[cells.labels]
        habit = _shrunk(guesses - own_guess, their_guesses, usual_habit, strengths.habit)
        return (1 - guessing)[:, None] * matrix, guessing * habit

    def on_all_cells(self) -> Counts:
        """The same counts with a row for every cell, and one more annotator, who has no vote."""
        old = self.cells
        size = (old.n_annotators + 1) * old.n_classes

        def spread(table: np.ndarray) -> np.ndarray:
            full = np.zeros((size, table.shape[1]))
            full[old.keys] = table
            return full

        cells = Cells(np.arange(size), old.n_annotators + 1, old.n_classes)
        tables = map(spread, (self.votes, self.one_vote, self.attentive))
        return Counts(cells, *tables, self.state_shares)  # type: ignore[call-arg]


def _shrunk(
    count: np.ndarray, total: np.ndarray, mean: np.ndarray | float, strength: float
) -> np.ndarray:
    return (np.maximum(count, 0) + strength * mean) / (total + strength)


def _even_errors(crowd: np.ndarray) -> np.ndarray:
    """Labels × states with the crowd's accuracy, and its errors spread evenly."""
    n_classes = len(crowd)
    by_kind = crowd.reshape(n_classes, -1, n_classes)
    right = _shrunk(np.einsum("kmk->m", by_kind), by_kind.sum(axis=(0, 2)), _RIGHT, _BELIEF)
    same = np.eye(n_classes)[:, None, :]
    even = np.where(same, right[:, None], (1 - right[:, None]) / max(n_classes - 1, 1))
    return normalised(even.reshape(crowd.shape), axis=0)


def confusion(counts: Counts, strengths: Strengths) -> np.ndarray:
    """Annotators × true class × label, from counts on all cells."""
    n_classes = counts.cells.n_classes
    kinds = normalised(counts.state_shares.reshape(-1, n_classes), axis=0)
    chances = counts.chances(strengths, leave_out=False)[0].reshape(-1, n_classes, *kinds.shape)
    return np.einsum("almk,mk->akl", chances[:-1], kinds)


def with_log_prior(
    scores: np.ndarray, partition: Partition, state_shares: np.ndarray
) -> np.ndarray:
    """Add the log chance of each state before the votes, in place."""
    if partition.prior is None:
        scores += safe_log(state_shares)
        return scores
    kinds = normalised(state_shares.reshape(-1, partition.n_classes), axis=0)
    scores += safe_log(kinds).ravel() + np.tile(safe_log(partition.prior), len(kinds))
    return scores


def within_gold(scores: np.ndarray, partition: Partition) -> np.ndarray:
    """Rule out the states of a gold item's other classes, in place."""
    if partition.gold is not None:
        rows = np.flatnonzero(partition.gold >= 0)
        classes = np.arange(scores.shape[1]) % partition.n_classes
        scores[rows] = np.where(classes == partition.gold[rows, None], scores[rows], -np.inf)
    return scores


class _Block(NamedTuple):
    partition: Partition
    design: sparse.csr_array
    gold_rows: np.ndarray


class _Sums(NamedTuple):
    votes: np.ndarray
    gold_votes: np.ndarray | float
    states: np.ndarray
    log_evidence: float


class Learner:
    """The model's steps on some items."""

    def __init__(self, problem: Problem, cells: Cells, contested: bool) -> None:
        self.problem, self.cells, self.contested = problem, cells, contested
        self.n_states = cells.n_classes * (1 + contested)
        self.blocks = [
            _Block(part, cells.design(part), _gold_rows(part)) for part in split(problem)
        ]
        self.free_votes = np.zeros(len(cells.keys))
        for block in self.blocks:
            self.free_votes += block.design.sum(axis=0) - block.design[block.gold_rows].sum(axis=0)

    def first_counts(self) -> Counts:
        """The counts under the vote shares, or under a saved model's labels."""
        sums = self._add_up(lambda block: (self._first_guess(block.partition), 0.0))
        classes = np.arange(self.n_states) % self.cells.n_classes
        right = classes == self.cells.labels[:, None]
        attended = (1 - _GUESSES) * (_RIGHT * right + (1 - _RIGHT) / self.cells.n_classes)
        return self._counts(sums, attended / (attended + _GUESSES / self.cells.n_classes))

    def _first_guess(self, partition: Partition) -> np.ndarray:
        start = self.problem.start
        if start is None or "chances" not in start.per_annotator:
            shares = partition.first_guess()
        else:
            scores = partition.sum_by_item(safe_log(start["chances"]))
            scores = within_gold(
                with_log_prior(scores, partition, start["state_shares"]), partition
            )
            shares = by_class(softmax_rows(scores)[0], partition.n_classes)
        if not self.contested:
            return shares
        # An item starts as clear to the degree that its votes agree with its class.
        agreeing = replace(partition, gold=None, prior=None).first_guess()
        return np.hstack([shares * agreeing, shares * (1 - agreeing)])

    def step(self, counts: Counts, strengths: Strengths) -> tuple[Counts, float]:
        """The next counts, and the log evidence under the given ones."""
        chances, attentive = counts.chances(strengths, leave_out=True)
        log_chances = safe_log(chances)

        def posterior(block: _Block) -> tuple[np.ndarray, float]:
            part = block.partition
            scores = with_log_prior(block.design @ log_chances, part, counts.state_shares)
            return softmax_rows(within_gold(scores, part))

        sums = self._add_up(posterior)
        return self._counts(sums, attentive), sums.log_evidence

    def fit(self, counts: Counts, strengths: Strengths, stopping: Stopping) -> Run[Counts, Counts]:
        """Step until the evidence settles."""
        return run_em(counts, lambda now: self.step(now, strengths), lambda new, _: new, stopping)

    def _add_up(self, posterior: Callable[[_Block], tuple[np.ndarray, float]]) -> _Sums:
        def sums_of(block: _Block) -> _Sums:
            rows, log_evidence = posterior(block)
            gold = block.gold_rows
            on_gold = block.design[gold].T @ rows[gold] if len(gold) else 0.0
            return _Sums(block.design.T @ rows, on_gold, np.einsum("is->s", rows), log_evidence)

        total = _Sums(
            np.zeros((len(self.cells.keys), self.n_states)), 0, np.zeros(self.n_states), 0
        )
        for sums in in_threads(sums_of, self.blocks):
            total = _Sums(*(a + b for a, b in zip(total, sums, strict=True)))  # type: ignore[operator]
        return total

    def _counts(self, sums: _Sums, attentive: np.ndarray) -> Counts:
        one_vote = (sums.votes - sums.gold_votes) / np.maximum(self.free_votes, 1)[:, None]
        shares = normalised(sums.states + 1 / (1 + self.contested))
        if self.contested:
            # Votes hardly show which class the contested items belong to, so shares would drift.
            kinds = shares.reshape(2, -1)
            held = MAJORITY_PULL * self._majority_shares + (1 - MAJORITY_PULL) * kinds.sum(axis=0)
            shares = (normalised(kinds, axis=0) * held).ravel()
        return Counts(self.cells, sums.votes, one_vote, attentive, shares)

    @cached_property
    def _majority_shares(self) -> np.ndarray:
        totals = np.ones(self.cells.n_classes)
        for block in self.blocks:
            shares = block.partition.first_guess()
            totals += normalised(1.0 * (shares == shares.max(axis=1, keepdims=True))).sum(axis=0)
        return normalised(totals)


def _gold_rows(partition: Partition) -> np.ndarray:
    return np.flatnonzero([] if partition.gold is None else partition.gold >= 0)


def by_class(rows: np.ndarray, n_classes: int) -> np.ndarray:
    """Add up the probabilities of each class's states."""
    return rows if rows.shape[1] == n_classes else rows[:, :n_classes] + rows[:, n_classes:]
