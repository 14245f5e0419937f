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
        from glob import glob
        from pathlib import Path

        from splitvote.io.predictions import read_predictions

        models: Models = {}
        for spec in specs:
            name, _, pattern = spec.rpartition("=")
            for path in sorted(glob(pattern)) or [pattern]:  # noqa: PTH207
                run = read_predictions(path, logits=logits)
                models.setdefault(name or Path(path).stem, []).append(run)
        return models

    def labels(self, path: str | None) -> Predictions | None:
        """Read ``--labels``, ``--gold`` or ``--prior``."""
        from splitvote.io.predictions import read_predictions

        return None if path is None else read_predictions(path)

    def item_data(self, path: str | None) -> Table | None:
        """Read ``--item-data``, with the ids in the column ``item``."""
        from splitvote.io.inputs import as_item_data

        return None if path is None else as_item_data(path)

    def protect(self, *outputs: str | None) -> None:
        """Refuse an output path that is one of the files read so far."""
        from splitvote.io.atomic import refuse_replacing

        for output in filter(None, outputs):
            refuse_replacing(output, self.paths)
