"""How much the annotators agree."""

from collections.abc import Iterable
from typing import Any

from splitvote.agreement.choices import choose, settle_level, settle_weights
from splitvote.agreement.estimates import estimate
from splitvote.agreement.panels import Panels
from splitvote.agreement.result import Agreement
from splitvote.core.results import make_settings
from splitvote.core.tables import Table
from splitvote.io.inputs import as_votes
from splitvote.resampling.bootstrap import Bootstrap


def measure_agreement(
    votes: Any,
    *,
    level: str | None = None,
    coefficients: str | Iterable[str] | None = None,
    weights: str | None = None,
    distance: str | None = None,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Agreement:
    """Measure how much the annotators agree, with intervals."""
    source = as_votes(votes)
    level = settle_level(source, level)
    panels = Panels.of(source)
    bootstrap = Bootstrap(panels.n_items, resamples, seed, confidence)
    choices = choose(panels, coefficients, level, settle_weights(source, level, weights, distance))
    table = Table.from_rows(
        {
            "coefficient": each.coefficient,
            "level": each.level,
            "value": value,
            "low": low,
            "high": high,
            "weights": each.weights,
        }
        for each, (value, low, high) in zip(
            choices, estimate(panels, choices, bootstrap), strict=True
        )
    )
    settings = make_settings(
        seed=seed, resamples=resamples, resample="items", confidence=confidence
    )
    return Agreement(
        settings=settings, input=source.describe(), notes=source.notes, agreement=table
    )
