"""Coefficients with their intervals."""

import math

import numpy as np

from splitvote.agreement.choices import Choice
from splitvote.agreement.coefficients import COEFFICIENTS
from splitvote.agreement.panels import Panels
from splitvote.core.arrays import ratio
from splitvote.resampling.bootstrap import Bootstrap
from splitvote.resampling.intervals import NO_INTERVAL, bounded_interval, resampled_variance

Estimate = tuple[float, float, float]  # The value, and the ends of its interval.


def estimate(panels: Panels, choices: list[Choice], bootstrap: Bootstrap) -> list[Estimate]:
    """Compute each chosen coefficient, all on the same resamples of the items."""
    if not panels.n_items:
        return [(math.nan, *NO_INTERVAL)] * len(choices)
    found = []
    for each in choices:
        terms = np.column_stack(COEFFICIENTS[each.coefficient].terms(panels, each.distance))
        total, draws = bootstrap.sums(terms)
        value = float(1 - ratio(total[0], total[1]))
        variance = resampled_variance(ratio(draws[:, 0], draws[:, 1]), panels.n_items)
        bounds = (0.0 if each.coefficient == "observed_agreement" else -1.0, 1.0)
        n = panels.n_items
        found.append(
            (
                value,
                *bounded_interval(value, variance, n - 1, bootstrap.confidence, bounds, n_units=n),
            )
        )
    return found
