"""A command's input files, read with the options that were given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from splitvote.core.predictions import Predictions
    from splitvote.core.soft_labels import SoftLabels
    from splitvote.core.tables import Table
    from splitvote.core.votes import Votes
    from splitvote.io.inputs import Models


@dataclass
class Inputs:
    paths: tuple[str, ...]
    reading: dict[str, Any]

    def votes(self) -> Votes | SoftLabels:
        """Read VOTES, and say what was understood."""
        from splitvote.io.votes import read_votes

        return read_votes(list(self.paths), **self.reading)

    def models(self, specs: Sequence[str], *, logits: bool = False) -> Models:
        """Read each ``-p [NAME=]FILE``."""
        raise NotImplementedError

    def labels(self, path: str | None) -> Predictions | None:
        """Read ``--labels``, ``--gold`` or ``--prior``."""
        raise NotImplementedError

    def item_data(self, path: str | None) -> Table | None:
        """Read ``--item-data``, with the ids in the column ``item``."""
        raise NotImplementedError

    def protect(self, *outputs: str | None) -> None:
        """Refuse an output path that is one of the files read so far."""
        raise NotImplementedError
