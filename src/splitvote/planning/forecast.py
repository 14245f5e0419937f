"""From the moments of one item's difference to the chance of a clear verdict."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from splitvote.core.arrays import ratio
from splitvote.resampling.intervals import resampled_variance, t_interval

_LEAST_VARIANCE = 1e-30
_SPREADS = (0.5, 1.5)  # Beyond these, a correction of the first order is not to be trusted.


@dataclass(frozen=True, eq=False)
class Moments:
    """The distribution of one item's difference, a − b, in a study to come.

    Row 0 is the pilot's estimate and every other row a resample's. A column is a number of votes.
    """

    target: np.ndarray  # The mean with unlimited votes: one value a row.
    bias: np.ndarray  # What the votes' number adds to that.
    variance: np.ndarray
    skewness: np.ndarray  # This and the kurtosis have the estimate alone.
    kurtosis: np.ndarray
    vote_noise: float  # The share of a one-vote difference's variance that more votes remove.
    observed: float  # The mean with the pilot's own votes.


def shape_of(central: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The skewness and the kurtosis, from the second, third and fourth central moments."""
    second, third, fourth = central
    second = np.where(second > _LEAST_VARIANCE, second, 0)
    return ratio(third, second**1.5, 0.0), ratio(fourth, second**2, 3.0)


@dataclass(frozen=True, eq=False)
class Forecast:
    """Turns moments into chances, with a row for each number of items and a column for votes."""

    moments: Moments
    difference: float | None  # The size to assume in place of the pilot's.
    confidence: float
    n_pilot: int

    @property
    def interval(self) -> tuple[float, float]:
        """That of the pilot's difference."""
        target = self.moments.target
        variance = resampled_variance(target[1:], self.n_pilot)
        return t_interval(float(target[0]), variance, self.n_pilot - 1, self.confidence)

    @property
    def is_clear(self) -> bool:
        low, high = self.interval
        return low > 0 or high < 0

    @property
    def direction(self) -> int:
        return 1 if self.moments.target[0] >= 0 else -1

    def chances(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances of a clear, right verdict and of a clear, wrong one."""
        effects = self._effects(self.direction)[0]
        return (
            self._clear(effects, items, self.direction),
            self._clear(-effects, items, -self.direction),
        )

    def power_interval(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The power at the ends of the effect's interval, whichever model may be the better."""
        tails = [(1 - self.confidence) / 2, (1 + self.confidence) / 2]
        ends = [self.chances(items)[0]]
        for direction in [self.direction] if self.is_clear else [1, -1]:
            bounds = np.quantile(self._effects(direction)[1:], tails, axis=0)
            if self.difference is None and not self.moments.bias.any():
                # Without bias the data lean towards the better model, whichever that is.
                bounds = np.maximum(bounds, 0) * [[self.is_clear], [1]]
            ends += [self._clear(bound, items, direction) for bound in bounds]
        return np.min(ends, axis=0), np.max(ends, axis=0)

    def _effects(self, direction: int) -> np.ndarray:
        """The mean over the standard deviation, if the truth has the sign ``direction``."""
        moments = self.moments
        size = direction * moments.target[:, None] if self.difference is None else self.difference
        deviation = np.sqrt(np.maximum(moments.variance, _LEAST_VARIANCE))
        return (size + direction * moments.bias) / deviation

    def _clear(self, effects: np.ndarray, items: np.ndarray, direction: int) -> np.ndarray:
        """The chance that the mean exceeds t standard errors, on the side ``direction``.

        The standard error is estimated too, and skewed differences make it move with the mean.
        The delta method gives the spread of mean − t·s/√n.
        """
        n = np.asarray(items, dtype=np.float64)[:, None]
        margin = stdtrit(n - 1, (1 + self.confidence) / 2) / np.sqrt(n)
        skewness, kurtosis = direction * self.moments.skewness, self.moments.kurtosis
        variance = 1 - margin * skewness + margin**2 * (kurtosis - 1) / 4
        spread = np.sqrt(np.clip(variance, *np.square(_SPREADS)))
        return ndtr(np.sqrt(n) * (effects - margin) / spread)
