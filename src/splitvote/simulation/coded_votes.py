"""Votes straight from a simulator's codes, which need no checking."""

import numpy as np

from splitvote.core.arrays import read_only
from splitvote.core.predictions import Predictions
from splitvote.core.votes import Votes


def coded_votes(
    counts: np.ndarray,
    annotators: np.ndarray,
    labels: np.ndarray,
    *,
    n_annotators: int,
    n_classes: int,
    hard_labels: np.ndarray,
) -> Votes:
    """Wrap votes that are sorted by item and annotator. ``counts`` is each item's number."""
    return Votes(
        items=read_only(np.arange(len(counts))),
        annotators=read_only(np.arange(n_annotators)),
        classes=tuple(range(n_classes)),
        declared=True,
        item_codes=read_only(np.repeat(np.arange(len(counts), dtype=np.int32), counts)),
        annotator_codes=read_only(annotators.astype(np.int32, copy=False)),
        label_codes=read_only(labels.astype(np.int32, copy=False)),
        hard_labels=Predictions.from_labels(hard_labels),
    )
