import numpy as np
import pytest

import splitvote as sv
from splitvote.aggregation.registry import METHODS

# Few starts keep the tests quick, and run the same code.
QUICK = {"ebcc": "ebcc[starts=2]"}


@pytest.fixture(params=list(METHODS))
def method(request):
    """Every registered method in turn."""
    return QUICK.get(request.param, request.param)


@pytest.fixture(scope="session")
def make_crowd():
    """Simulate votes by annotators whose accuracies run from 0.45 to 0.95, with the truth."""

    def make(n_items=200, n_annotators=12, n_classes=3, votes=5, seed=0):
        random = np.random.default_rng(seed)
        truth = random.integers(n_classes, size=n_items)
        skill = np.linspace(0.45, 0.95, n_annotators)
        wrong = truth[:, None] + random.integers(1, n_classes, size=(n_items, n_annotators))
        right = random.random((n_items, n_annotators)) < skill
        matrix = np.where(right, truth[:, None], wrong % n_classes)
        matrix[random.random(matrix.shape).argsort(axis=1) >= votes] = -1
        return sv.Votes.from_matrix(matrix, classes=range(n_classes)), truth

    return make
