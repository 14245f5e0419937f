"""Joining predictions, hard labels and gold to the votes, by item id and class name."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splitvote.core.coding import Coded, recode
from splitvote.core.distributions import as_distributions, check_unit_range, from_logits
from splitvote.core.errors import InputError, listed, shown
from splitvote.core.ids import are_positions, locate_ids
from splitvote.core.labels import class_order, is_no_vote, label_key, label_number, typed_classes
from splitvote.core.notes import Note, counted
from splitvote.core.predictions import Predictions
from splitvote.core.soft_labels import Labelled, SoftLabels

ABSENT, UNKNOWN = -1, -2

_MOST_MATCHED = 20_000
_CLASS_PREFIX = re.compile(r"^class[_. ]?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Aligned:
    """Answers in the order of the votes' items and classes.

    ``decisions`` holds each item's top class, or −1 where there is no answer. There the row of
    ``probabilities``, which labels alone do not have, is all zeros.
    """

    decisions: np.ndarray
    probabilities: np.ndarray | None
    notes: tuple[Note, ...]


def item_rows(answers: Predictions, items: np.ndarray) -> tuple[np.ndarray, tuple[Note, ...]]:
    """Each item's row among the answers, or −1, and a note on the rows that match no item."""
    if answers.items is None:
        if not are_positions(items):
            raise InputError(
                f"{answers.source} has no item ids, and the votes' ids ({listed(items, 3)}) are "
                f"not 0 to {len(items) - 1}, so its rows cannot be matched. Add an id column, or "
                "give the rows' order (--item-order FILE, or items= of Predictions)."
            )
        if len(answers) != len(items):
            raise InputError(
                f"{answers.source} has {counted(len(answers), 'row')} and no item ids, but the "
                f"votes have {counted(len(items), 'item')}. Give a row for each, or add the ids."
            )
        return np.arange(len(items)), ()
    rows = locate_ids(items, answers.items)
    unused = len(answers) - int((rows >= 0).sum())
    if unused == len(answers):
        raise InputError(
            f"{answers.source} shares no item with the votes. Its ids look like "
            f"{listed(answers.items, 3)}, and theirs like {listed(items, 3)}. "
            "Use the same ids, or name the id column with --item-column."
        )
    message = f"{answers.source}: ignored {counted(unused, 'item')} not among the votes' items."
    return rows, (Note("unmatched_items", unused, message),) if unused else ()


def _class_codes(names: list[Any], classes: tuple[Any, ...], exact: bool) -> np.ndarray:
    spelt = {label_key(name, exact=True): code for code, name in enumerate(classes)}
    alike = {} if exact else {label_key(name): code for code, name in enumerate(classes)}
    if set(alike) == {"false", "true"}:
        alike |= {0: alike["false"], 1: alike["true"]}
    elif set(alike) == {0, 1}:
        alike |= {"false": alike[0], "true": alike[1]}
    codes = [spelt.get(label_key(n, exact=True), alike.get(label_key(n), UNKNOWN)) for n in names]
    return np.array(codes, dtype=np.int32)


def _label_codes(answers: Predictions, labels: Coded, target: Labelled) -> np.ndarray:
    """The class of each distinct label, or ABSENT, or UNKNOWN."""
    names = labels.distinct.tolist()
    codes = _class_codes(names, target.classes, target.exact_labels)
    for at in np.flatnonzero(codes == UNKNOWN):
        if is_no_vote(names[at]) or (answers.items is None and names[at] == -1):
            codes[at] = ABSENT
    unknown = [label_number(names[at]) for at in np.flatnonzero(codes == UNKNOWN)]
    named_by_words = all(label_number(name) is None for name in target.classes)
    all_positions = all(type(n) is int and -1 <= n < target.n_classes for n in unknown)
    if target.declared and named_by_words and all_positions and codes.max(initial=ABSENT) < 0:
        codes[codes == UNKNOWN] = unknown  # Class positions, in the declared order.
    return codes


def _scores(answers: Predictions, target: Labelled) -> np.ndarray | None:
    """The probabilities or logits. A column of fractions is one class's, if there are two."""
    if answers.labels is None:
        return answers.scores
    labels = answers.labels
    if target.n_classes > 2 or (_label_codes(answers, labels, target) != UNKNOWN).all():
        return None
    numbers = [np.nan if is_no_vote(x) else label_number(x) for x in labels.distinct.tolist()]
    fractions = any(type(number) is float and number == number for number in numbers)
    if None in numbers or not (fractions or answers.logits):
        return None
    return np.array([*numbers, np.nan], dtype=np.float64)[labels.codes, None]


def _column_codes(answers: Predictions, target: Labelled) -> np.ndarray:
    names = list(answers.classes or ())
    codes = _class_codes(names, target.classes, target.exact_labels)
    if (codes < 0).all():
        names = [_CLASS_PREFIX.sub("", name) if isinstance(name, str) else name for name in names]
        codes = _class_codes(names, target.classes, target.exact_labels)
    positions = [label_number(name) for name in names]
    if (codes < 0).all() and target.declared and set(positions) == set(range(target.n_classes)):
        return np.array(positions)
    return codes


def unvoted_classes(answers: Predictions, target: Labelled) -> list[Any]:
    """The classes that the answers use and the votes lack. Declared classes admit no more."""
    if target.declared:
        return []
    scores = _scores(answers, target)
    if scores is None and answers.labels is not None:
        codes = _label_codes(answers, answers.labels, target)
        used = np.zeros(len(codes) + 1, dtype=bool)
        rows, _ = item_rows(answers, target.items)
        used[answers.labels.codes[rows[rows >= 0]]] = True
        names = answers.labels.distinct[(codes == UNKNOWN) & used[:-1]].tolist()
    elif answers.labels is None and answers.classes is not None:
        codes = _column_codes(answers, target)
        names = [name for name, code in zip(answers.classes, codes, strict=True) if code < 0]
    else:  # Columns without names are classes 0..K−1, if the votes count from 0 too.
        width = 0 if scores is None else max(scores.shape[1], 2)
        voted = {label_number(name) for name in target.classes}
        counts_from_zero = (0 in voted or width == 2) and voted <= set(range(width))
        return [code for code in range(width) if code not in voted] if counts_from_zero else []
    whole = all(type(label_number(name)) is int for name in target.classes)
    if whole and any(type(label_number(name)) is float for name in names):
        return []  # Fractions beside whole classes are a mistake, which the join reports.
    same_kind = {label_number(name) is None for name in names} <= {
        label_number(name) is None for name in target.classes
    }
    if (codes < 0).all() and not (same_kind and len(names) == 1):
        return []
    return list(typed_classes(names, from_text=whole))


def joint_classes(target: Labelled, answers: list[Predictions]) -> tuple[Any, ...]:
    """The votes' classes and any others that the answers use, in order."""
    extra = {
        label_key(name, target.exact_labels): name
        for each in answers
        for name in unvoted_classes(each, target)
    }
    if not extra:
        return target.classes
    return tuple(sorted([*target.classes, *extra.values()], key=class_order))


def unvoted_class_notes(voted: tuple[Any, ...], classes: tuple[Any, ...]) -> list[Note]:
    known = set(voted)
    extra = [name for name in classes if name not in known]
    message = (
        f"Nobody voted for {counted(len(extra), 'class')} that the predictions or labels use "
        f"({listed(extra)}). Check that all files name their classes alike."
    )
    return [Note("unvoted_classes", len(extra), message)] if extra else []


def chance_match_notes(decisions: np.ndarray, soft: SoftLabels, source: str) -> list[Note]:
    """Warn where trusted labels fit their own items' votes no better than other items' votes."""
    rows = np.flatnonzero(decisions >= 0)
    rows = rows[:: len(rows) // _MOST_MATCHED + 1]
    if len(rows) < 20 or soft.level not in ("nominal", "ordinal"):
        return []
    votes, labels = soft.sparse_matrix[rows], decisions[rows]
    total = float(votes.sum())
    if not total or labels.min() == labels.max():
        return []
    matched = float(votes[np.arange(len(rows)), labels].sum()) / total
    chance = float(votes.sum(axis=0)[labels].mean()) / total
    if matched - chance > 0.05 * (1 - chance):
        return []
    message = (
        f"{source} matches {matched:.0%} of its items' votes, and chance gives {chance:.0%}. "
        "Check that its rows and its classes line up with the votes'."
    )
    return [Note("labels_near_chance", int((decisions >= 0).sum()), message)]


def align(answers: Predictions, target: Labelled, skip: np.ndarray | None = None) -> Aligned:
    """Join answers to the target's items and classes, checking the values that are used.

    The items that ``skip`` marks count as unanswered, whatever their rows hold.
    """
    rows, notes = item_rows(answers, target.items)
    rows = rows if skip is None else np.where(skip, ABSENT, rows)
    notes = answers.notes + notes
    scores = _scores(answers, target)
    if scores is None and answers.labels is not None:
        return Aligned(_decisions(answers, answers.labels, rows, target), None, notes)
    found = rows[rows >= 0]
    in_order = len(found) == len(answers) and bool((found[1:] > found[:-1]).all())
    scores = np.asarray(scores if in_order else np.asarray(scores)[found], dtype=np.float64)
    table, value_notes = _probabilities(answers, scores, found, target)
    decisions = np.full(len(rows), ABSENT, dtype=np.int32)
    decisions[rows >= 0] = table.argmax(axis=1)
    if len(found) < len(rows):
        full = np.zeros((len(rows), target.n_classes))
        full[rows >= 0] = table
        table = full
    return Aligned(decisions, table, notes + value_notes)


def align_labels(answers: Predictions, target: Labelled, skip: np.ndarray | None = None) -> Aligned:
    """Join hard labels or gold, which may be one-hot rows but not other probabilities."""
    aligned = align(answers, target, skip)
    if aligned.probabilities is not None:
        soft = (aligned.probabilities.max(axis=1) < 1) & (aligned.decisions >= 0)
        if soft.any():
            row = item_rows(answers, target.items)[0][soft.argmax()]
            raise InputError(
                f"{answers.place(row)}: this is a probability, and no label. "
                "Give one class an item."
            )
    return Aligned(aligned.decisions, None, aligned.notes)


def _decisions(
    answers: Predictions, labels: Coded, rows: np.ndarray, target: Labelled
) -> np.ndarray:
    decisions = recode(recode(rows, labels.codes), _label_codes(answers, labels, target))
    if (decisions == UNKNOWN).any():
        row = int(rows[decisions == UNKNOWN].min())
        raise InputError(
            f"{answers.place(row)}: the label {shown(labels.distinct[labels.codes[row]])} is not "
            f"among the classes {listed(target.classes, 12)}. Use the votes' class names, or list "
            "every class, in order, with --classes."
        )
    return decisions


def _probabilities(
    answers: Predictions, scores: np.ndarray, rows: np.ndarray, target: Labelled
) -> tuple[np.ndarray, tuple[Note, ...]]:
    def place(at: int) -> str:
        return answers.place(int(rows[at]))

    width = scores.shape[1]
    if answers.labels is not None and answers.classes:
        heading = _class_codes(list(answers.classes), target.classes, target.exact_labels)
        # pandas heads a lone column 0, whatever it holds.
        is_class = heading[0] >= 0 and label_number(answers.classes[0]) is None
        answers = answers if is_class else replace(answers, classes=None)
    codes = np.arange(width) if answers.classes is None else _column_codes(answers, target)
    if codes.min() < 0 or len(set(codes.tolist())) < width:
        raise InputError(
            f"{answers.source} has the columns {listed(answers.classes or (), 12)}, but the "
            f"classes are {listed(target.classes, 12)}. Name one column after each class, or list "
            "every class with --classes."
        )
    if answers.logits:
        scores = from_logits(scores, place, independent=width == 1)
    notes: tuple[Note, ...] = ()
    if width == 1 and target.n_classes == 2:
        check_unit_range(scores, place)
        scores = np.hstack([1 - np.minimum(scores, 1), scores])
        codes = np.array([0, 1] if answers.classes is None or codes[0] == 1 else [1, 0])
    elif answers.classes is None and width != target.n_classes:
        raise InputError(
            f"{answers.source} has {counted(width, 'column')} of probabilities, but there are "
            f"{counted(target.n_classes, 'class')} ({listed(target.classes, 12)}). "
            "Name its columns, or list their classes in order with --classes."
        )
    if answers.classes is None and not target.ordered:
        message = (
            f"{answers.source} does not name its classes, so they are taken in sorted order: "
            f"{listed(target.classes, 12)}. --classes gives another order."
        )
        notes = (Note("class_order_assumed", target.n_classes, message),)
    scores, rounding_notes = as_distributions(scores, place)
    if not np.array_equal(codes, np.arange(target.n_classes)):
        table = np.zeros((len(scores), target.n_classes))
        table[:, codes] = scores
        scores = table
    return scores, notes + rounding_notes
