"""Multilabel votes, as a yes-or-no question for each class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splitvote.aggregation.em import Convergence
from splitvote.aggregation.method import Arrays, Fit
from splitvote.aggregation.posteriors import Top
from splitvote.core.arrays import MOST_DENSE_CELLS, object_array
from splitvote.core.coding import Coded, recode
from splitvote.core.errors import InputError, listed
from splitvote.core.labels import class_order, encode_labels, label_key
from splitvote.core.notes import distinct_notes
from splitvote.core.predictions import Predictions
from splitvote.core.votes import Votes

# The votes, gold, prior and hard labels on one class.
Part = tuple[Votes, Predictions | None, Predictions | None, Predictions | None]


def class_by_class(
    votes: Votes, gold: Predictions | None, prior: Predictions | None, labels: Predictions | None
) -> tuple[Votes, list[Part]]:
    """Split the inputs by class. The votes come back with any class that only the gold has."""
    if gold is not None and gold.labels is not None and not votes.declared:
        found = encode_labels(gold.labels, gold.place, level="set", exact=votes.exact_labels)
        names = {label_key(m, votes.exact_labels): m for m in (*found.members, *votes.members)}
        votes = replace(votes, members=tuple(sorted(names.values(), key=class_order)))
    if not votes.members:
        raise InputError("No vote names a class: every set is empty. Check the label column.")
    if votes.n_items * len(votes.members) > MOST_DENSE_CELLS:
        raise InputError(
            f"Multilabel votes are aggregated class by class, and {votes.n_items:,} items × "
            f"{len(votes.members):,} classes is too large for that. Split the items, or keep the "
            "classes that matter."
        )
    yes_or_no = [votes.member_votes(member) for member in votes.members]
    answers = [_by_class(each, votes) for each in (gold, prior, labels)]
    return votes, list(zip(yes_or_no, *answers, strict=True))  # type: ignore[arg-type]


def _by_class(answers: Predictions | None, votes: Votes) -> Sequence[Predictions | None]:
    members, exact = votes.members, votes.exact_labels
    if answers is None:
        return [None] * len(members)
    if answers.labels is not None:
        sets = encode_labels(
            answers.labels, answers.place, classes=members, level="set", exact=exact
        )
        has = np.array([[member in each for each in sets.classes] for member in members])
        return [replace(answers, labels=Coded(np.arange(2), recode(sets.codes, r))) for r in has]
    scores = np.asarray(answers.scores)
    column_of = {label_key(name, exact): at for at, name in enumerate(answers.classes or members)}
    columns = [column_of.get(label_key(member, exact), -1) for member in members]
    if -1 in columns or scores.shape[1] != len(members):
        raise InputError(
            f"{answers.source} needs one column for each of the classes {listed(members, 12)}. "
            "Name its columns so, or list every class with --classes."
        )
    return [replace(answers, scores=scores[:, [at]], classes=None) for at in columns]


def joined_fit(fits: Sequence[Fit], members: Sequence[Any]) -> Fit:
    """One fit whose probabilities are each class's chance of being present."""

    def by_class(groups: Sequence[Arrays]) -> dict[str, np.ndarray]:
        pairs = zip(members, groups, strict=True)
        return {f"{name}_{member}": group[name] for member, group in pairs for name in group}

    records = [fit.convergence for fit in fits if fit.convergence]
    told = [
        f"{m}: {fit.explanation}" for m, fit in zip(members, fits, strict=True) if fit.explanation
    ]
    abstains = [fit.abstains for fit in fits if fit.abstains is not None]
    return Fit(
        probabilities=np.column_stack([fit.probabilities[:, 1] for fit in fits]),
        convergence=_joined_record(records) if records else None,
        abstains=np.any(abstains, axis=0) if abstains else None,
        notes=distinct_notes(*(fit.notes for fit in fits)),
        explanation="\n".join(["Each class was aggregated on its own, as yes or no.", *told]),
        item_columns=by_class([fit.item_columns for fit in fits]),
        annotator_columns=by_class([fit.annotator_columns for fit in fits]),
    )


def _joined_record(records: Sequence[Convergence]) -> Convergence:
    """The objectives add up. A class that has settled keeps its last value."""
    traces = [record.objective for record in records if record.objective]
    steps = range(max(map(len, traces), default=0))
    return Convergence(
        max(record.iterations for record in records),
        all(record.converged for record in records),
        tuple(sum(trace[min(step, len(trace) - 1)] for trace in traces) for step in steps),
    )


def joined_top(tops: Sequence[Top]) -> Top:
    """Items × classes of 1, 0 or −1, and the chance that every one of an item's is right."""
    return Top(
        np.column_stack([top.codes for top in tops]),
        np.prod([top.confidence for top in tops], axis=0),
        np.any([top.tied for top in tops], axis=0),
    )


def set_labels(members: Sequence[Any], codes: np.ndarray) -> np.ndarray:
    """Each item's tuple of classes, or ``None``."""
    distinct, inverse = np.unique(codes, axis=0, return_inverse=True)
    sets = [
        None if row.min() < 0 else tuple(members[at] for at in np.flatnonzero(row).tolist())
        for row in distinct
    ]
    return object_array(sets)[inverse.ravel()]
