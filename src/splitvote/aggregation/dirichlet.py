"""What variational EM needs of a Dirichlet posterior, with the outcomes along ``axis``."""

import numpy as np
from scipy.special import digamma, gammaln


def expected_log(concentration: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the log of each outcome's chance."""
    return digamma(concentration) - digamma(concentration.sum(axis=axis, keepdims=True))


def divergence(
    concentration: np.ndarray, prior: np.ndarray, expected: np.ndarray, axis: int = -1
) -> float:
    """The KL divergence from the prior, summed over all the distributions.

    ``prior`` has the trailing shape of ``concentration``, and ``expected`` is its ``expected_log``.
    """
    copies = concentration.size // prior.size
    own = _log_beta(concentration, axis) - copies * _log_beta(prior, axis)
    return float(((concentration - prior) * expected).sum() - own)


def _log_beta(concentration: np.ndarray, axis: int) -> float:
    return float(gammaln(concentration).sum() - gammaln(concentration.sum(axis=axis)).sum())
