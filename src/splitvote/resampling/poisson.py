"""The bootstrap for items that lie on many machines, none of which knows how many there are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitvote.resampling.bootstrap import Bootstrap

BUCKETS = 4096


@dataclass(frozen=True, eq=False)
class PoissonBootstrap(Bootstrap):
    """Each item falls in a bucket by its id, and each bucket gets a Poisson(1) weight.

    Partitions' bucket sums add up, so only those sums travel, and they are resampled in one place.
    """

    hashes: np.ndarray | None = None

    @classmethod
    def of(cls, hashes: np.ndarray, seed: int) -> PoissonBootstrap:
        """For summing one partition's items into the buckets."""
        return cls(len(hashes), 0, seed, hashes=hashes)

    @property
    def n_buckets(self) -> int:
        return BUCKETS

    @property
    def _pools(self) -> bool:
        return True

    @cached_property
    def buckets(self) -> np.ndarray:
        return (np.asarray(self.hashes) % BUCKETS).astype(np.int32)

    def _draw(self, stream: int, block: slice, size: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, stream, block.start])
        return random.poisson(size=(block.stop - block.start, size)).astype(np.float64)
