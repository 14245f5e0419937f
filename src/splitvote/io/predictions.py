"""Reading predictions, hard labels and gold."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from splitvote.core.columns import find_column
from splitvote.core.predictions import Predictions
from splitvote.io.inputs import as_predictions
from splitvote.io.votes import numbers_of, text_columns


def read_predictions(source: Any, *, logits: bool = False) -> Predictions:
    """Read one label, or one row of probabilities, for each item."""
    path = Path(source)
    if path.suffix == ".npy":
        return replace(as_predictions(np.load(path), str(path)), logits=logits)
    columns = text_columns(path)
    items = columns.pop(str(find_column("item", list(columns), None, str(path))), None)
    label = find_column("label", list(columns), None, str(path))
    if label or len(columns) == 1:
        found = Predictions.from_labels(columns[label or next(iter(columns))], items=items)
    else:
        found = Predictions.from_probabilities(numbers_of(columns), items=items, classes=columns)
    return replace(found, source=str(path), logits=logits, lines=np.arange(len(found)) + 2)
