"""Notes on what was read as it stands, but looks like a slip."""

import unicodedata
from collections import Counter

import numpy as np

from splitvote.core.errors import listed
from splitvote.core.labels import label_number
from splitvote.core.notes import Note, counted
from splitvote.core.votes import Votes

_MOST_COMPARED = 20_000


def _words_among_numbers(votes: Votes) -> tuple[Note, ...]:
    if votes.declared or votes.level == "set":
        return ()
    words = [name for name in votes.classes if label_number(name) is None]
    if not words or votes.n_classes - len(words) < max(2, len(words)):
        return ()
    message = (
        f"Most classes are numbers, but there is also {listed(words)}. "
        "If that means no vote, empty those cells."
    )
    return (Note("words_among_numbers", len(words), message),)


def _alike_ids(ids: np.ndarray, kind: str) -> tuple[Note, ...]:
    if ids.dtype != object or len(ids) > _MOST_COMPARED:
        return ()
    keys = [" ".join(unicodedata.normalize("NFKC", each).casefold().split()) for each in ids]
    uses = Counter(keys)
    alike = [each for key, each in sorted(zip(keys, ids, strict=True)) if uses[key] > 1]
    if not alike:
        return ()
    message = (
        f"Kept apart {counted(len(alike), f'{kind} id')} that differ only in case, spacing or "
        f"form ({listed(alike, 4)}). Spell them alike if they are the same."
    )
    return (Note(f"similar_{kind}_ids", len(alike), message),)


def doubts(votes: Votes) -> tuple[Note, ...]:
    return (
        _words_among_numbers(votes)
        + _alike_ids(votes.items, "item")
        + _alike_ids(votes.annotators, "annotator")
    )
