"""``aggregate``: from votes to labels."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from splitvote.aggregation.method import Fit, Problem, has_many_classes
from splitvote.aggregation.posteriors import Top, spread_rows, top_classes, with_gold
from splitvote.aggregation.registry import Choice, choose
from splitvote.aggregation.result import Aggregation
from splitvote.aggregation.tables import (
    annotator_table,
    blanked,
    class_names,
    item_table,
    probability_columns,
    spread,
)
from splitvote.core.alignment import align, align_labels
from splitvote.core.errors import check_whole
from splitvote.core.results import make_settings
from splitvote.core.votes import Votes, require_votes
from splitvote.io.inputs import as_predictions, as_votes


def solve(problem: Problem, choice: Choice) -> Fit:
    """Run a method on the items that have votes, and give its answer for all the items."""
    votes = problem.labelled
    if choice.method.needs_annotators:
        require_votes(votes, f"The method {choice.name}")
    rows = np.flatnonzero(votes.votes_per_item if isinstance(votes, Votes) else votes.totals)
    voted = problem
    if len(rows) < votes.n_items:
        voted = replace(
            problem,
            labelled=votes.take_items(rows),
            gold=None if problem.gold is None else problem.gold[rows],
            prior=None if problem.prior is None else problem.prior[rows],
        )
    fit = choice.method.fit(voted, **choice.options)
    table = fit.probabilities
    if sparse.issparse(table) and not has_many_classes(votes):
        table = table.toarray()
    table = with_gold(spread_rows(table, rows, votes.n_items), problem.gold)
    columns = {name: spread(each, rows, votes.n_items) for name, each in fit.item_columns.items()}
    return replace(fit, probabilities=table, item_columns=columns)


def aggregate(
    votes: Any,
    method: str = "auto",
    *,
    gold: Any = None,
    prior: Any = None,
    seed: int = 0,
    **method_options: Any,
) -> Aggregation:
    """Turn votes into one label an item, with its probability."""
    choice = choose(method, method_options)
    votes = as_votes(votes)
    gold = votes.gold if gold is None else gold
    gold = None if gold is None else align_labels(as_predictions(gold, "gold"), votes).decisions
    if prior is not None:
        prior = align(as_predictions(prior, "prior"), votes).probabilities + 0.01
        prior /= prior.sum(axis=1, keepdims=True)
    problem = Problem(labelled=votes, gold=gold, prior=prior, seed=check_whole("seed", seed))
    fit = solve(problem, choice)
    top: Top = top_classes(fit.probabilities)
    more = probability_columns(fit.probabilities, votes.classes) | dict(fit.item_columns)
    named = isinstance(votes, Votes)
    return Aggregation(
        settings=make_settings(seed=seed, options=choice.method.defaults | choice.options),
        input=votes.describe(),
        notes=votes.notes + fit.notes,
        method=choice.name,
        explanation=fit.explanation,
        convergence=fit.convergence,
        consensus=item_table(votes, class_names(votes.classes, top.codes), top, more),
        annotator_estimates=annotator_table(votes, fit.probabilities, fit.annotator_columns)
        if named
        else None,
        classes=votes.classes,
        probabilities=fit.probabilities,
        label_codes=top.codes,
        confusion=None
        if fit.confusion is None
        else blanked(fit.confusion, votes.votes_per_annotator > 0),
    )
