"""Votes, gold, a prior and hard labels, joined into the problems that methods solve."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splitvote.aggregation import multilabel
from splitvote.aggregation.method import Problem
from splitvote.aggregation.prior import weighed_prior
from splitvote.core.alignment import (
    align,
    align_labels,
    chance_match_notes,
    joint_classes,
    unvoted_class_notes,
)
from splitvote.core.coding import recode
from splitvote.core.errors import check_whole, listed
from splitvote.core.notes import Note, counted, distinct_notes
from splitvote.core.predictions import Predictions
from splitvote.core.soft_labels import SoftLabels
from splitvote.core.votes import Votes
from splitvote.io.inputs import as_predictions


@dataclass(frozen=True, eq=False)
class Task:
    """One problem, or for multilabel votes a yes-or-no problem for each class.

    ``truths`` holds each problem's hard labels as class codes: −1 where there is none, and the
    number of classes for a class that the votes lack.
    """

    votes: Votes | SoftLabels
    problems: list[Problem]
    truths: list[np.ndarray] | None
    notes: tuple[Note, ...]

    @property
    def multilabel(self) -> bool:
        return self.votes.level == "set"

    @property
    def is_gold(self) -> np.ndarray:
        """Whether each item has a gold label."""
        gold = self.problems[0].gold
        return np.zeros(self.votes.n_items, dtype=bool) if gold is None else gold >= 0


def make_task(votes: Votes | SoftLabels, *, gold: Any, prior: Any, labels: Any, seed: int) -> Task:
    """Join the inputs. Gold and hard labels default to those that came with the votes."""
    check_whole("seed", seed)
    gold = votes.gold if gold is None else as_predictions(gold, "gold")
    labels = votes.hard_labels if labels is None else as_predictions(labels, "labels")
    prior = None if prior is None else as_predictions(prior, "prior")
    if isinstance(votes, Votes) and votes.level == "set":
        votes, parts = multilabel.class_by_class(votes, gold, prior, labels)
        tasks = [_single(*part, seed) for part in parts]
        truths = None if labels is None else [codes for t in tasks for codes in t.truths or ()]
        notes = distinct_notes(votes.notes, *(task.notes for task in tasks))
        return Task(votes, [task.problems[0] for task in tasks], truths, notes)
    classes = joint_classes(votes, [each for each in (gold, prior) if each is not None])
    task = _single(_widened(votes, classes), gold, prior, labels, seed)
    return replace(task, notes=distinct_notes(task.notes, _class_notes(votes, classes)))


def _widened(votes: Votes | SoftLabels, classes: tuple[Any, ...]) -> Votes | SoftLabels:
    return votes if len(classes) == votes.n_classes else votes.with_classes(classes)


def _single(
    votes: Votes | SoftLabels,
    gold: Predictions | None,
    prior: Predictions | None,
    labels: Predictions | None,
    seed: int,
) -> Task:
    notes = votes.notes
    known = chances = truths = None
    if gold is not None:
        aligned = align_labels(gold, votes)
        known, notes = aligned.decisions, notes + aligned.notes
        notes += tuple(chance_match_notes(known, votes.soft_labels, gold.source))
    if prior is not None:
        aligned = align(prior, votes)
        chances, prior_notes = weighed_prior(aligned, votes.soft_labels, known)
        notes += aligned.notes + prior_notes
    if labels is not None:
        # Hard labels are only scored against, so not even their classes reach the fit.
        wide = _widened(votes, joint_classes(votes, [labels]))
        aligned = align_labels(labels, wide)
        code_of = {name: code for code, name in enumerate(votes.classes)}
        codes = np.array([code_of.get(name, votes.n_classes) for name in wide.classes])
        truths, notes = [recode(aligned.decisions, codes)], notes + aligned.notes
        notes += tuple(unvoted_class_notes(votes.classes, wide.classes))
        notes += tuple(chance_match_notes(aligned.decisions, wide.soft_labels, labels.source))
    problem = Problem(labelled=votes, gold=known, prior=chances, seed=seed)
    return Task(votes, [problem], truths, notes)


def _class_notes(votes: Votes | SoftLabels, classes: tuple[Any, ...]) -> list[Note]:
    notes, n_classes, voted = [], len(classes), set(votes.classes)
    if added := n_classes - votes.n_classes:
        names = listed([name for name in classes if name not in voted])
        message = f"Added {counted(added, 'class')} that only the gold or the prior uses ({names})."
        notes.append(Note("classes_added", added, message))
    if votes.level != "nominal":
        message = (
            f"The labels are {votes.level}, but aggregation treats the "
            f"{counted(n_classes, 'value')} as classes: a near miss counts as much as a far one."
        )
        notes.append(Note("order_ignored", n_classes, message))
    return notes
