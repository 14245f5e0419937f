import numpy as np
import pytest


@pytest.fixture
def study():
    """Simulate a matrix of votes, with NaN for a missing one, and one model's labels."""

    def study(seed=0, n_items=80, n_annotators=5, missing=0.2, skill=0.6):
        random = np.random.default_rng(seed)
        truth = random.integers(4, size=(n_items, 1))
        shape = (n_items, n_annotators + 1)
        knows = random.random(shape) < [*[0.6] * n_annotators, skill]
        labels = np.where(knows, truth, random.integers(4, size=shape))
        matrix = np.where(random.random(shape) < missing, np.nan, labels)
        return matrix[:, :-1], labels[:, -1]

    return study
