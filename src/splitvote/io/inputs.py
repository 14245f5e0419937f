"""What a public function is given, as the types that the library works on."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from splitvote.core.arrays import as_array
from splitvote.core.columns import require_column
from splitvote.core.predictions import Predictions
from splitvote.core.soft_labels import SoftLabels
from splitvote.core.tables import Table
from splitvote.core.votes import Votes

# Each model's runs, by the model's name.
Models = dict[str, list[Predictions]]


def as_votes(votes: Any) -> Votes | SoftLabels:
    """Take votes or soft labels as they are, and read a path, a frame, a dict or an array."""
    if isinstance(votes, Votes | SoftLabels):
        return votes
    if isinstance(votes, str | os.PathLike) or hasattr(votes, "columns"):
        from splitvote.io.votes import read_votes

        return read_votes(votes)
    if isinstance(votes, Mapping):
        return Votes.from_dict(votes)
    array = as_array(votes, "The votes")
    if (array == np.floor(array)).all():
        return SoftLabels.from_counts(array)
    return SoftLabels.from_shares(array)


def as_predictions(answers: Any, name: str) -> Predictions:
    """Read one run of a model, hard labels or gold. ``name`` stands for it in messages."""
    if isinstance(answers, Predictions):
        return replace(answers, source=name) if answers.source == "predictions" else answers
    if isinstance(answers, Mapping):
        found = Predictions.from_labels(list(answers.values()), items=list(answers))
    elif hasattr(answers, "iloc") and answers.ndim == 1:
        found = Predictions.from_labels(answers, items=answers.index)
    else:
        array = as_array(answers, name)
        array = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
        build = Predictions.from_labels if array.ndim == 1 else Predictions.from_probabilities
        found = build(array)
    return replace(found, source=name)


def as_models(models: Any) -> Models:
    """Read ``{name: predictions}``, where a list of arrays is the runs of one model."""
    if models is None:
        return {}
    if not isinstance(models, Mapping):
        models = {"model": models}
    found: Models = {}
    for name, given in models.items():
        is_runs = isinstance(given, list | tuple) and all(
            isinstance(run, Predictions) or getattr(run, "ndim", 0) > 0 for run in given
        )
        found[str(name)] = [
            as_predictions(run, str(name)) for run in (given if is_runs else [given])
        ]
    return found


def as_item_data(data: Any) -> Table:
    """Read columns about the items, with the ids in the column ``item``."""
    from splitvote.io.votes import text_columns

    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        columns = {n: c.distinct[c.codes] for n, c in text_columns(Path(data)).items()}
    else:
        columns = {name: np.asarray(data[name]) for name in getattr(data, "columns", data)}
    ids = columns.pop(require_column("item", list(columns), None, "The item data"))
    return Table({"item": ids, **columns})
