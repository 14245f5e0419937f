"""What ``measure_agreement`` returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from splitvote.core.results import Result, Section
from splitvote.core.tables import Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Agreement(Result):
    """How much the annotators agree."""

    agreement: Table
    by_class: Table | None = None
    by_item: Table | None = None
    by_pair: Table | None = None

    def _sections(self) -> Iterable[Section]:
        yield "Agreement", self.agreement

    def _main_table(self) -> Table:
        return self.agreement
