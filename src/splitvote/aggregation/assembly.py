"""From a method's fits to the result that users see."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from splitvote.aggregation import multilabel, tables
from splitvote.aggregation.annotator_model import AnnotatorModel
from splitvote.aggregation.method import Fit
from splitvote.aggregation.posteriors import Top, top_classes
from splitvote.aggregation.registry import Choice
from splitvote.aggregation.result import Aggregation
from splitvote.aggregation.solve import has_vote
from splitvote.aggregation.task import Task
from splitvote.core.arrays import read_only
from splitvote.core.notes import Note, counted, distinct_notes
from splitvote.core.results import make_settings
from splitvote.core.tables import Row, Table
from splitvote.core.votes import Votes


def assemble(task: Task, choice: Choice, fits: Sequence[Fit]) -> Aggregation:
    """Find the labels and build the tables, from one fit for each of the task's problems."""
    votes, classes = task.votes, task.votes.members or task.votes.classes
    tops = [top_classes(fit.probabilities) for fit in fits]
    fit = multilabel.joined_fit(fits, classes) if task.multilabel else fits[0]
    top = _without(multilabel.joined_top(tops) if task.multilabel else tops[0], fit.abstains)
    name = multilabel.set_labels if task.multilabel else tables.class_names
    columns = tables.probability_columns(fit.probabilities, classes) | dict(fit.item_columns)
    reference, reference_notes = _reference(task, top.codes)
    options = _plain_options(choice)
    dense = isinstance(fit.probabilities, np.ndarray)
    return Aggregation(
        settings=make_settings(seed=task.problems[0].seed, options=options),
        input=votes.describe(),
        notes=distinct_notes(task.notes, fit.notes, _notes(task, fit, choice), reference_notes),
        method=choice.name,
        explanation=fit.explanation,
        convergence=fit.convergence,
        reference=reference,
        consensus=tables.item_table(votes, name(classes, top.codes), top, columns),
        annotator_estimates=_annotator_estimates(task, fits, fit),
        classes=classes,
        probabilities=read_only(fit.probabilities) if dense else fit.probabilities,
        label_codes=read_only(top.codes),
        confusion=_confusion(task, fit),
        annotator_model=_annotator_model(task, choice.name, options, fits),
    )


def _without(top: Top, abstains: np.ndarray | None) -> Top:
    if abstains is not None:
        top.codes[abstains], top.confidence[abstains] = -1, np.nan
    return top


def _plain_options(choice: Choice) -> dict[str, Any]:
    """The options, without those that hold data about the items."""
    options = choice.method.defaults | choice.options
    return {name: v for name, v in options.items() if choice.method.defaults[name] is not None}


def _notes(task: Task, fit: Fit, choice: Choice) -> list[Note]:
    is_gold = task.is_gold
    empty, gold = int((~has_vote(task.votes) & ~is_gold).sum()), int(is_gold.sum())
    withheld = 0 if fit.abstains is None else int(fit.abstains.sum())
    notes = [
        Note("gold_items", gold, f"Fixed {counted(gold, 'item')} to the gold label."),
        Note("unvoted_items", empty, f"Left {counted(empty, 'item')} without a vote unlabelled."),
        Note(
            "no_consensus",
            withheld,
            f"{choice.name} left {counted(withheld, 'item')} with too little support unlabelled.",
        ),
    ]
    return [note for note in notes if note.count]


def _reference(task: Task, codes: np.ndarray) -> tuple[Row | None, list[Note]]:
    """The accuracy against the hard labels. A set is right only if all of it is."""
    if task.truths is None:
        return None, []
    truth, given = np.column_stack(task.truths), codes.reshape(len(codes), -1)
    scored = (truth[:, 0] >= 0) & (given[:, 0] >= 0) & ~task.is_gold
    if not scored.any():
        message = "The accuracy is undefined: no item has a consensus and a hard label but no gold."
        return Row(items=0, accuracy=np.nan), [Note("nothing_to_score", 0, message)]
    right = (truth == given).all(axis=1)[scored]
    return Row(items=len(right), accuracy=float(right.mean())), []


def _annotator_estimates(task: Task, fits: Sequence[Fit], joined: Fit) -> Table | None:
    if not isinstance(task.votes, Votes):
        return None
    accuracies = [
        tables.expected_accuracy(problem.votes, fit.probabilities)
        for problem, fit in zip(task.problems, fits, strict=True)
    ]
    estimates = {"accuracy": np.mean(accuracies, axis=0), **joined.annotator_columns}
    return tables.annotator_table(task.votes, estimates)


def _confusion(task: Task, fit: Fit) -> np.ndarray | None:
    if fit.confusion is None or not isinstance(task.votes, Votes):
        return None
    return read_only(tables.blanked(fit.confusion, task.votes.votes_per_annotator > 0))


def _annotator_model(
    task: Task, method: str, options: dict[str, Any], fits: Sequence[Fit]
) -> AnnotatorModel | None:
    parts = tuple(fit.parameters for fit in fits if fit.parameters is not None)
    if len(parts) < len(fits) or not isinstance(task.votes, Votes):
        return None
    return AnnotatorModel(
        method=method,
        options=options,
        annotators=task.votes.annotators,
        classes=task.votes.members or task.votes.classes,
        multilabel=task.multilabel,
        _votes=task.votes.votes_per_annotator,
        _parts=parts,
    )
