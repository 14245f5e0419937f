"""What ``measure_agreement`` returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from splitvote.agreement.explanations import RELIABLE, TENTATIVE
from splitvote.core.results import Result, Section
from splitvote.core.tables import Row, Table
from splitvote.core.text import interval_text

_PRINTED = 12
_ENOUGH_SHARED_ITEMS = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Agreement(Result):
    """How much the annotators agree. A breakdown is ``None`` unless ``by`` asked for it.

    ``to_polars`` and ``to_pandas`` give the breakdown if there is just one, and else
    ``agreement``.

    Attributes:
        agreement: A row a coefficient: ``coefficient, level, value, low, high, weights``.
        by_class: ``class, share, observed, value, low, high``. The value is alpha for that class
            against all others, and ``observed`` is the chance that a second annotator chooses
            the class when one did.
        by_item: ``item, votes, observed, value``. The value is alpha with this item's
            disagreement in place of the mean.
        by_pair: ``a, b, items, observed, value, low, high``. The value is Cohen's kappa on the
            items that annotators ``a`` and ``b`` share.
    """

    agreement: Table
    by_class: Table | None = None
    by_item: Table | None = None
    by_pair: Table | None = None

    def _sections(self) -> Iterable[Section]:
        for alpha in self.agreement.where(coefficient="krippendorff_alpha"):
            yield _finding(alpha)
        columns = ["coefficient", "level", "weights", "value", "low", "high"]
        if not any(self.agreement.column("weights")):
            columns.remove("weights")
        title = "Agreement"
        if self.settings.resamples:
            title += f", with {self.settings.confidence * 100:g}% intervals"
        yield title, self._shown(self.agreement.select(*columns))
        if self.by_class is not None:
            yield self._lowest("By class: alpha against all other classes", self.by_class)
        if self.by_item is not None:
            yield self._lowest("By item: alpha", self.by_item)
        if self.by_pair is not None:
            yield self._pairs(self.by_pair)

    def _shown(self, table: Table) -> Table:
        hidden = () if self.settings.resamples else ("low", "high")
        return table.select(*(name for name in table.columns if name not in hidden))

    def _lowest(self, title: str, table: Table) -> Section:
        if len(table) > _PRINTED:
            title += f" (the lowest {_PRINTED} of {len(table):,})"
            table = table.take(np.argsort(table.column("value"), kind="stable")[:_PRINTED])
        return title, self._shown(table)

    def _pairs(self, pairs: Table) -> Section:
        weights = self.settings.pair_weights
        title = "By pair: Cohen's kappa" + (f", {weights} weights" if weights else "")
        solid, which = well_founded(pairs) if len(pairs) > _PRINTED else (pairs, "")
        return self._lowest(title + (f", for pairs{which}" if which else ""), solid)

    def _main_table(self) -> Table:
        parts = [part for part in (self.by_class, self.by_item, self.by_pair) if part is not None]
        return parts[0] if len(parts) == 1 else self.agreement


def well_founded(pairs: Table) -> tuple[Table, str]:
    """The pairs with enough shared items for a kappa to mean much, if any, and words for them."""
    solid = np.flatnonzero(np.asarray(pairs.column("items")) >= _ENOUGH_SHARED_ITEMS)
    if 0 < len(solid) < len(pairs):
        return pairs.take(solid), f" who share {_ENOUGH_SHARED_ITEMS} items or more"
    return pairs, ""


def _finding(alpha: Row) -> str:
    text = f"Krippendorff's alpha is {interval_text(alpha.value, alpha.low, alpha.high)}"
    if math.isnan(alpha.low):
        return f"{text}."
    if alpha.low >= RELIABLE:
        return f"{text}: reliable, by the usual threshold of {RELIABLE}."
    if alpha.high < TENTATIVE:
        return f"{text}: below the usual minimum of {TENTATIVE} for one vote."
    if alpha.low >= TENTATIVE:
        return f"{text}: above the usual minimum of {TENTATIVE}."
    return f"{text}: the usual minimum of {TENTATIVE} lies in the interval."
