"""Bare arrays of truth and predictions, checked and made into a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splitvote.core.arrays import as_array, as_numbers
from splitvote.core.coding import Coded, factorize, recode
from splitvote.core.distributions import as_distributions, check_unit_range, from_logits
from splitvote.core.errors import InputError, check_choice, check_share, listed, shown
from splitvote.core.ids import row_place
from splitvote.core.notes import Note, counted
from splitvote.evaluation.array_classes import LabelColumn, infer_classes
from splitvote.evaluation.matrices import Matrix, dense, label_matrix
from splitvote.evaluation.measures import TASKS
from splitvote.evaluation.pairs import Pair, above_each_class

Side = LabelColumn | np.ndarray  # Labels, or numbers with a row an item.


@dataclass(frozen=True, eq=False)
class ArrayPair:
    """The truth against the model's decisions, and its probabilities if it gave any."""

    task: str
    classes: tuple[Any, ...]
    decisions: Pair
    probabilities: Matrix | None
    notes: tuple[Note, ...]

    @property
    def soft(self) -> Pair:
        """The truth against the probabilities, or else against the decisions."""
        if self.probabilities is None:
            return self.decisions
        return replace(self.decisions, predicted=self.probabilities)


def item_weights(values: Any, what: str, n_items: int) -> np.ndarray:
    """Check a mask or sample weights: finite numbers from 0, with a row an item."""
    weights = as_numbers(values, what).astype(np.float64)
    if weights.ndim not in (1, 2) or len(weights) != n_items:
        raise InputError(
            f"{what} has the shape {weights.shape}. Give {n_items:,} rows, one an item."
        )
    wrong = ~(np.isfinite(weights) & (weights >= 0)).reshape(n_items, -1).all(axis=1)
    if wrong.any():
        raise InputError(f"{what}, row {wrong.argmax()}: give a finite number from 0.")
    return weights[:, 0] if weights.shape[1:] == (1,) else weights


def _matched_to(truth: Any, other: Any, what: str) -> Any:
    """Put a pandas object's rows and columns in the order of the truth's."""
    if not (hasattr(truth, "iloc") and hasattr(other, "iloc")):
        return other
    if not other.index.equals(truth.index):
        unique = truth.index.is_unique and other.index.is_unique
        if not unique or len(other) != len(truth) or not truth.index.isin(other.index).all():
            raise InputError(
                f"y_true has the index {listed(truth.index, 3)} and {what} "
                f"{listed(other.index, 3)}. Give both the same unique ids, or pass .to_numpy() to "
                "match rows by position."
            )
        other = other.loc[truth.index]
    if truth.ndim == other.ndim == 2 and set(truth.columns) == set(other.columns):
        return other[truth.columns]
    return other


def _side(values: np.ndarray, name: str, ignored: np.ndarray | None, logits: bool) -> Side:
    """Tell labels from fractions. Ignored rows are not looked at."""
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.ndim == 2 or logits:
        return as_numbers(values, name).astype(np.float64, copy=False)
    coded = factorize(values, name)
    if ignored is not None:
        used = np.unique(coded.codes[~ignored & (coded.codes >= 0)])
        new_codes = np.full(len(coded.distinct), -1)
        new_codes[used] = np.arange(len(used))
        coded = Coded(coded.distinct[used], recode(coded.codes, new_codes))
    column = LabelColumn(name, coded)
    if values.dtype.kind not in "fO" or not any(
        isinstance(label, float) and not label.is_integer() for label in column.labels
    ):
        return column
    return as_numbers(values, name).astype(np.float64, copy=False)


def _classes(
    sides: Sequence[Side], task: str | None, classes: Sequence[Any] | None
) -> tuple[list[Any], tuple[Note, ...]]:
    if classes is not None:
        return list(classes), ()
    columns = [side for side in sides if isinstance(side, LabelColumn)]
    widths = [side.shape[1] for side in sides if isinstance(side, np.ndarray) and side.ndim == 2]
    width = widths[0] if widths else None
    if task == "ordinal" and width:
        width += all(_is_cumulative(side) for side in sides if isinstance(side, np.ndarray))
        width = max(width, *widths)
    if not columns:
        return list(range(width or 2)), ()
    found, notes = infer_classes(columns, width, ordinal=task == "ordinal")
    if len(found) < 2 and task != "multiclass":
        found = [-1, 1] if found == [-1] else [0, 1] if set(found) <= {0, 1} else found
    return found, notes


def _is_cumulative(rows: np.ndarray) -> bool:
    """Whether an ordinal matrix answers "is the class above j?" and is no distribution."""
    return rows.ndim == 1 or not np.allclose(rows.sum(axis=1), 1, atol=0.02)


def _infer_task(truth: Side, predicted: Side, n_classes: int) -> str:
    if isinstance(truth, np.ndarray) and truth.ndim == 2:
        return "multiclass" if isinstance(predicted, LabelColumn) else "multilabel"
    return "binary" if n_classes <= 2 else "multiclass"


def _numbers(
    values: np.ndarray, name: str, task: str, n_classes: int, unseen: np.ndarray, logits: bool
) -> tuple[np.ndarray, tuple[Note, ...]]:
    """Check fractions. Those that the mask hides may be anything, even NaN."""
    place = row_place(name)
    table = values.reshape(len(values), -1)
    width = table.shape[1]
    exclusive = task != "multilabel" and width == n_classes and width > 1
    if not exclusive and width != {"binary": 1, "ordinal": n_classes - 1}.get(task, n_classes):
        if values.ndim == 2:
            raise InputError(
                f"{name} has {width} columns, but a {task} task here has {n_classes} classes. "
                "Give a column for each, or set task= or classes=."
            )
        if n_classes != 2:
            row = int((~unseen[:, 0] & (values != np.round(values))).argmax())
            raise InputError(
                f"{place(row)}: {shown(values[row])} is no class, and {n_classes} classes need "
                "more than one probability an item. Give labels, or a column for each class."
            )
    hidden = unseen.all(axis=1, keepdims=True) if exclusive or unseen.shape[1] != width else unseen
    if exclusive and unseen.shape[1] == width and (unseen & ~hidden & np.isnan(table)).any():
        exclusive, hidden = False, unseen  # A row with holes has no sum to check.
    if hidden.any():
        hidden = hidden if exclusive else hidden & ~((table >= 0) & (table <= 1))
        table = np.where(hidden, 1 / width if exclusive else 0, table)
    if logits:
        table = from_logits(table, place, independent=not exclusive)
    remedy = "If these are logits, pass logits=True (--logits)."
    if name == "y_true":
        remedy = "Give whole labels, or vote shares."
    if exclusive:
        return as_distributions(table, place, remedy=remedy, allow_empty=name == "y_true")
    check_unit_range(table, place, remedy)
    if width == 1 and n_classes == 2 and task != "multilabel":
        table = np.hstack([1 - np.minimum(table, 1), table])
    return table, ()


def _decide(probabilities: np.ndarray, task: str, exclusive: bool, threshold: float) -> Matrix:
    if not exclusive:
        return ((probabilities > threshold) | (probabilities == 1)).astype(np.float64)
    codes = probabilities[:, -1] > threshold if task == "binary" else probabilities.argmax(axis=1)
    return label_matrix(codes.astype(np.int32), probabilities.shape[1])


def _arrays(y_true: Any, y_pred: Any) -> tuple[np.ndarray, np.ndarray]:
    truth, predicted = as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
    if not {truth.ndim, predicted.ndim} <= {1, 2} or len(truth) != len(predicted) or not truth.size:
        raise InputError(
            f"y_true has the shape {truth.shape} and y_pred {predicted.shape}. Give both a label, "
            "or a row of probabilities, for each of the same items."
        )
    return truth, predicted


def _named_columns(y_true: Any, y_pred: Any) -> list[Any] | None:
    """The classes that a frame's columns name, if the other side's labels are among them."""
    for frame, other in ((y_true, y_pred), (y_pred, y_true)):
        if len(names := list(getattr(frame, "columns", ()))) > 1:
            labels = as_array(other, "The labels")
            if labels.ndim == 2 or set(factorize(labels, "The labels").distinct) & set(names):
                return names
    return None


def pair_arrays(
    y_true: Any,
    y_pred: Any,
    task: str | None = None,
    *,
    classes: Sequence[Any] | None = None,
    threshold: float = 0.5,
    mask: Any = None,
    sample_weight: Any = None,
    logits: bool = False,
) -> ArrayPair:
    """Check both arrays, work out the task and the classes, and leave out unlabelled rows."""
    task = task if task is None else check_choice("task", task, TASKS)
    check_share("threshold", threshold)
    y_pred = _matched_to(y_true, y_pred, "y_pred")
    named = _named_columns(y_true, y_pred)
    if classes is not None and named and set(named) == set(classes):
        y_true, y_pred = (
            x[list(classes)] if hasattr(x, "columns") else x for x in (y_true, y_pred)
        )
    truth, predicted = _arrays(y_true, y_pred)
    weights, entry_mask = _weights(y_true, len(truth), mask, sample_weight)
    ignored = None if weights is None else weights == 0
    sides = (_side(truth, "y_true", ignored, False), _side(predicted, "y_pred", ignored, logits))
    names, notes = _classes(sides, task, named if classes is None else classes)
    task = task or _infer_task(*sides, len(names))
    if task == "binary" and len(names) > 2:
        raise InputError(f"A binary task has two classes, not {listed(names)}. Drop task=.")
    if task == "multilabel" and {truth.size, predicted.size} == {len(truth)} and len(names) == 2:
        task = "binary"  # One yes-or-no column.

    unseen = np.zeros((len(truth), 1), dtype=bool) if ignored is None else ignored[:, None]
    unseen = unseen if entry_mask is None else unseen | (entry_mask == 0)
    unlabelled = np.zeros(len(truth), dtype=bool)
    matrices = []
    for side, name in zip(sides, ("y_true", "y_pred"), strict=True):
        if isinstance(side, LabelColumn):
            codes = side.codes(names)
            unlabelled |= codes < 0
            matrices.append(label_matrix(codes, len(names)))
            continue
        hidden = unseen | unlabelled[:, None]
        table, more = _numbers(side, name, task, len(names), hidden, logits and name == "y_pred")
        if task != "multilabel" and table.shape[1] == len(names):
            unlabelled |= ~table.any(axis=1)
        matrices.append(table)
        notes += more
    if ignored is not None:
        unlabelled &= ~ignored
    if count := int(unlabelled.sum()):
        weights = ~unlabelled * (1.0 if weights is None else weights)
        message = f"Left out {counted(count, 'unlabelled item')} (−1, missing, or a row of zeros)."
        notes += (Note("unlabelled_items", count, message),)

    soft = matrices[1] if isinstance(sides[1], np.ndarray) else None
    exclusive = [task != "multilabel" and side.shape[1] == len(names) for side in matrices]
    decided = matrices[1] if soft is None else _decide(soft, task, exclusive[1], threshold)
    reference = matrices[0]
    if task == "ordinal" and not all(exclusive):  # One side came as cumulative columns.
        reference = above_each_class(reference) if exclusive[0] else reference
        decided = above_each_class(decided) if exclusive[1] else decided
        soft = above_each_class(soft) if exclusive[1] and soft is not None else soft
    pair = Pair(reference, decided, all(exclusive), weights=weights, mask=entry_mask)
    _check_mask(entry_mask, len(names) - (task == "ordinal"))
    return ArrayPair(task, tuple(names), pair, soft, notes)


def _weights(
    y_true: Any, n_items: int, mask: Any, sample_weight: Any
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Each item's weight, and the mask if it hides single entries."""
    weights = entry_mask = None
    if sample_weight is not None:
        given = _matched_to(y_true, sample_weight, "sample_weight")
        weights = item_weights(given, "sample_weight", n_items)
        if weights.ndim != 1:
            raise InputError("sample_weight has several columns. Give one weight for each item.")
    if mask is not None:
        seen = item_weights(_matched_to(y_true, mask, "mask"), "mask", n_items)
        if seen.ndim == 2:
            entry_mask, seen = seen, np.sign(seen.max(axis=1))
        weights = seen if weights is None else seen * weights
    return weights, entry_mask


def _check_mask(entry_mask: np.ndarray | None, width: int) -> None:
    if entry_mask is not None and entry_mask.shape[1] != width:
        raise InputError(
            f"mask has {entry_mask.shape[1]} columns, but there are {width} to score. "
            "Give one value an item, or name every class with n_classes= or classes=."
        )


def is_soft(matrix: Matrix) -> bool:
    """Whether any entry lies strictly between 0 and 1."""
    values = dense(matrix) if isinstance(matrix, np.ndarray) else matrix.data
    return bool(((values > 0) & (values < 1)).any())
