import numpy as np
import pytest


@pytest.fixture
def ratings():
    """Simulate a matrix of votes on 0..K−1, with NaN for a missing one."""

    def ratings(seed=0, n_items=40, n_annotators=5, n_classes=4, missing=0.3, accuracy=0.6):
        random, shape = np.random.default_rng(seed), (n_items, n_annotators)
        truth = random.binomial(n_classes - 1, 0.4, size=(n_items, 1))
        guesses = random.integers(n_classes, size=shape)
        matrix = np.where(random.random(shape) < accuracy, truth, guesses).astype(float)
        matrix[random.random(shape) < missing] = np.nan
        return matrix

    return ratings
