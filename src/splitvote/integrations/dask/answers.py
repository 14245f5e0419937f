"""Predictions and hard labels, split into the same partitions as the votes."""

from dataclasses import replace
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from splitvote.core.coding import Coded, decode
from splitvote.core.columns import require_column
from splitvote.core.errors import InputError
from splitvote.core.ids import locate_ids
from splitvote.core.predictions import Predictions
from splitvote.integrations.dask.partitions import as_dask_frame, is_parquet
from splitvote.io.inputs import as_predictions


def answer_frame(given: Any, name: str) -> Any:
    """A Dask frame with the ids in ``item``. Anything that fits in memory is read here first."""
    if isinstance(given, dd.DataFrame) or (
        not isinstance(given, list | tuple) and is_parquet(given)
    ):
        frame = as_dask_frame(given)
        return frame.rename(
            columns={require_column("item", list(frame.columns), None, name): "item"}
        )
    answers = as_predictions(given, name)
    if answers.items is None:
        raise InputError(f"{name} has no item ids, and a cluster has no row order. Add the ids.")
    if answers.labels is not None:
        columns = {"label": decode(answers.labels)}
    else:
        scores = np.asarray(answers.scores)
        names = answers.classes or range(scores.shape[1])
        columns = {str(each): scores[:, at] for at, each in enumerate(names)}
    return dd.from_pandas(
        pd.DataFrame({"item": answers.items, **columns}).infer_objects(), npartitions=1
    )


def read_answers(frame: pd.DataFrame, name: str, logits: bool) -> Predictions | None:
    """Read one partition's rows, as a single machine reads a frame."""
    if not len(frame):
        return None
    return replace(as_predictions(frame.reset_index(drop=True), name), logits=logits, source=name)


def has_answer(answers: Predictions | None, items: np.ndarray) -> tuple[np.ndarray, int]:
    """Which of the items the answers cover, and how many of their rows match no item."""
    if answers is None or answers.items is None:
        return np.zeros(len(items), dtype=bool), 0
    rows = locate_ids(items, answers.items)
    unmatched = len(answers) - int((rows >= 0).sum())
    labels: Coded | None = answers.labels
    return (rows >= 0) & (True if labels is None else labels.codes[rows] >= 0), unmatched
