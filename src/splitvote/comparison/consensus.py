"""An aggregator's consensus as a further reference."""

from typing import Any

from splitvote.comparison.study import Study
from splitvote.core.soft_labels import SoftLabels
from splitvote.core.votes import Votes


def with_consensus(
    study: Study, votes: Votes | SoftLabels, method: str, gold: Any, seed: int
) -> Study:
    """Fit ``method`` to all the votes, and score the study's items against what it finds."""
    raise NotImplementedError
