"""Coding a large text column with polars, a block at a time so that its text is never all held."""

from typing import Any

import numpy as np

from splitvote.core.arrays import object_array
from splitvote.core.coding import Coded, factorize, recode


class _Piece:
    """A block of a column: whole numbers, or codes into a polars series of its distinct texts."""

    def __init__(self, codes: np.ndarray, texts: Any = None) -> None:
        self.codes, self.texts = codes, texts

    def __len__(self) -> int:
        return len(self.codes)


def _coded(series: Any) -> _Piece:
    import polars as pl

    texts = series.drop_nulls().unique()
    codes = series.cast(pl.Enum(texts)).to_physical().cast(pl.Int32).fill_null(-1)
    # Joining the text to nothing copies it, which lets go of the block's buffers.
    return _Piece(codes.to_numpy(), texts + "")


def compact(series: Any) -> _Piece:
    """Shrink a block of text, to numbers if they spell it exactly: ``7``, but not ``007``."""
    import polars as pl

    if series.head(100).cast(pl.Int32, strict=False).null_count() == 0:
        numbers = series.cast(pl.Int32, strict=False)
        if not numbers.null_count() and (numbers.cast(pl.String) == series).all():
            return _Piece(numbers.to_numpy())
    return _coded(series)


def coded_pieces(blocks: list[Any]) -> Coded:
    """Join what :func:`compact` made, and blocks that were coded without polars."""
    import polars as pl

    pieces = [
        compact(pl.Series(block.distinct.tolist(), dtype=pl.String).gather(block.codes))
        if isinstance(block, Coded)
        else block
        for block in blocks
        if len(block)
    ]
    blocks.clear()
    if all(piece.texts is None for piece in pieces):
        return factorize(np.concatenate([np.empty(0, np.int32), *(p.codes for p in pieces)]), "")
    pieces = [_coded(pl.Series(p.codes).cast(pl.String)) if p.texts is None else p for p in pieces]
    texts = pl.concat([piece.texts for piece in pieces])
    order = texts.arg_sort()
    ordered = texts.gather(order)
    is_new = (ordered != ordered.shift()).fill_null(True)
    ranks = np.empty(len(texts), dtype=np.int32)
    ranks[order.to_numpy()] = np.cumsum(is_new.to_numpy(), dtype=np.int32) - 1
    ends = np.cumsum([len(piece.texts) for piece in pieces])[:-1]
    parts = zip(pieces, np.split(ranks, ends), strict=True)
    codes = np.concatenate([recode(piece.codes, new_codes) for piece, new_codes in parts])
    distinct = ordered.filter(is_new)
    del pieces, parts, texts, order, ordered
    return Coded(object_array(distinct.to_list()), codes)
