"""The flags that an annotator earns alone: ``random``, ``constant`` and ``swaps``."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from splitvote.core.arrays import ratio
from splitvote.core.errors import shown
from splitvote.quality.confusions import Confusions
from splitvote.quality.reference import Reference
from splitvote.quality.tally import FEWEST_VOTES, Tally, best_entries

FLAGS = ("random", "constant", "swaps", "copies")

# As shares of the skill that others show on the same items: the weakest annotator whom the test
# protects, and the best who can be called a guesser.
HONEST_SKILL = 2 / 3
GUESSING_SKILL = 1 / 3
MOST_SKILL = 0.2  # Nobody above this is a guesser, however good the others are.
LEAST_CONSTANT_SHARE = 0.8
REFITS = 20


@dataclass(frozen=True)
class Flag:
    annotator: int
    name: str
    reason: str


def _peers_mean(tally: Tally, reference: Reference, values: np.ndarray) -> np.ndarray:
    """For each vote, the weighted mean of a value over the other votes on its item."""
    items, weights = tally.votes.item_codes, reference.weights * reference.scored
    weighted = weights * values
    return ratio(
        tally.by_item(weighted)[items] - weighted, tally.by_item(weights)[items] - weights, 0
    )


def _expected_excess(tally: Tally, reference: Reference, excess: np.ndarray) -> np.ndarray:
    """For each vote, how far beyond chance the item's other annotators agree with their references.

    This is what keeps someone who drew hard items from being blamed for them. With one other
    annotator, or with gold alone, the crowd's skill over all items stands in.
    """
    weights = reference.weights * reference.scored
    room = reference.sharpness - float((reference.prior**2).sum())
    skill = ratio((weights * excess).sum(dtype=float), (weights * room).sum(dtype=float), 0)
    peers = _peers_mean(tally, reference, excess)
    return np.where(reference.others > 1, peers, float(np.clip(skill, 0, 1)) * room)


def _evidence(
    tally: Tally, reference: Reference, honest: np.ndarray, among: np.ndarray, refits: int
) -> np.ndarray:
    """The log likelihood ratio of guessing to honest work, for the annotators under ``among``.

    Guessing gives a label its share of the annotator's votes. Honest work follows the reference
    with the chance ``honest``, and otherwise guesses by a habit that is refitted by EM.
    """
    at = np.flatnonzero(reference.scored & among[tally.votes.annotator_codes])
    annotators, habits = tally.votes.annotator_codes[at], tally.habit_of_vote[at]

    def shares(values: np.ndarray | None) -> np.ndarray:
        uses = np.bincount(habits, values, len(tally.habit_labels))
        return ratio(uses, np.bincount(tally.habit_annotators, uses)[tally.habit_annotators])[
            habits
        ]

    own = shares(None)
    followed, guessed = honest[annotators] * reference.support[at], (1 - honest[annotators]) * own
    for _ in range(refits):
        guessed = (1 - honest[annotators]) * shares(guessed / (followed + guessed))
    return np.bincount(annotators, np.log(own / (followed + guessed)), len(among))


def guessing_flags(tally: Tally, reference: Reference, level: float) -> list[Flag]:
    """Flag those whose labels are far likelier to ignore the item than to be honest work."""

    def total(values: np.ndarray) -> np.ndarray:
        return tally.by_annotator(values * reference.scored)

    excess = reference.support - reference.prior.astype(np.float32)[tally.votes.label_codes]
    expected = total(_expected_excess(tally, reference, excess))
    room = np.maximum(total(reference.sharpness - float((reference.prior**2).sum())), 0)
    honest = HONEST_SKILL * np.clip(ratio(expected, room, 0), 0, 1)
    tested = tally.by_annotator(reference.scored) >= FEWEST_VOTES
    enough = ndtri(min(level / max(tested.sum(), 1), 0.5)) ** 2 / 2

    suspect = tested & (total(excess) < np.minimum(GUESSING_SKILL * expected, MOST_SKILL * room))
    suspect &= _evidence(tally, reference, honest, suspect, refits=0) > enough
    if not suspect.any():
        return []
    # Labels cannot follow items that are all of one class. So either no honest habit explains the
    # labels, or they miss the reference far more often than the others' do.
    misses = 1 - reference.support
    peers_misses = np.where(reference.others > 1, _peers_mean(tally, reference, misses), misses)
    suspect &= (_evidence(tally, reference, honest, suspect, REFITS) > enough) | (
        total(misses) > 2 * total(peers_misses)
    )
    return _name_guessers(tally, reference, np.flatnonzero(suspect))


def _name_guessers(tally: Tally, reference: Reference, flagged: np.ndarray) -> list[Flag]:
    votes, scored = tally.votes, reference.scored
    uses = tally.by_habit(scored)
    bounds = np.searchsorted(tally.habit_annotators, np.arange(votes.n_annotators + 1))
    shape = (votes.n_annotators, votes.n_classes)
    favourites = best_entries(
        sparse.csr_array((uses, tally.habit_labels, bounds), shape=shape), uses
    )
    favourite_of_vote = tally.habit_labels[favourites][votes.annotator_codes]
    count = tally.by_annotator(scored)
    due = ratio(tally.by_annotator((reference.top == favourite_of_vote) & scored), count)
    matches = ratio(tally.by_annotator((reference.top == votes.label_codes) & scored), count)
    chance = ratio(tally.by_annotator(reference.prior[votes.label_codes] * scored), count)
    flags = []
    for at in flagged.tolist():
        share = uses[favourites[at]] / count[at]
        if share >= LEAST_CONSTANT_SHARE and 1 - share <= (1 - due[at]) / 3:
            label = shown(votes.classes[tally.habit_labels[favourites[at]]])
            reason = f"says {label} on {share:.0%} of items, and the others on {due[at]:.0%}"
            flags.append(Flag(at, "constant", reason))
        else:
            reason = f"matches the others on {matches[at]:.0%} of items; chance is {chance[at]:.0%}"
            flags.append(Flag(at, "random", reason))
    return flags


def swap_flags(tally: Tally, confusions: Confusions, level: float) -> list[Flag]:
    """Flag those who mostly give one class another's label, in a pair or in a longer cycle."""
    counts, totals, owners = confusions.counts, confusions.totals, confusions.annotators
    if not counts.nnz:
        return []
    usual = best_entries(counts, counts.data)
    labels, given = counts.indices[usual], counts.data[usual]
    rows = np.flatnonzero((labels != confusions.classes) & (2 * given > totals))
    partners = confusions.rows_of(owners[rows], labels[rows])
    rows, partners = rows[partners >= 0], partners[partners >= 0]

    # Is the label used more on the wrong class than on its own? A guesser's is not.
    at_home = confusions.count(partners, labels[rows])
    p = _excess_p(given[rows], totals[rows], at_home, totals[partners])
    n_rows = np.bincount(owners)
    n_tested = max((np.bincount(owners, totals) >= FEWEST_VOTES).sum(), 1)
    clear = p * (n_rows * (n_rows - 1.0))[owners[rows]] < level / n_tested

    suspect = np.isin(owners[rows], owners[rows[clear]])
    following = dict(zip(rows[suspect].tolist(), partners[suspect].tolist(), strict=True))
    cycles = sorted({_cycle(row, following) for row in rows[clear].tolist()} - {()})
    classes, phrases = confusions.classes, dict[int, list[str]]()
    for cycle in cycles:
        names = [shown(tally.votes.classes[classes[row]]) for row in cycle]
        which = " and ".join(names) if len(cycle) == 2 else " → ".join([*names, names[0]])
        share = given[list(cycle)].sum() / totals[list(cycle)].sum()
        phrases.setdefault(int(owners[cycle[0]]), []).append(
            f"swaps {which} on {share:.0%} of their items"
        )
    return [Flag(at, "swaps", "; ".join(parts)) for at, parts in phrases.items()]


def _excess_p(
    hits: np.ndarray, size: np.ndarray, other_hits: np.ndarray, other_size: np.ndarray
) -> np.ndarray:
    """The one-sided p that the first of two proportions is the higher, corrected for continuity."""
    total, both = size + other_size, hits + other_hits
    variance = size * other_size * both * (total - both) / (total**2 * (total - 1))
    return ndtr(-ratio(hits - size * both / total - 0.5, np.sqrt(variance), 0))


def _cycle(start: int, following: dict[int, int]) -> tuple[int, ...]:
    """The cycle through ``start``, from its lowest row, or nothing if the path never returns."""
    path = [start]
    while (step := following.get(path[-1])) is not None and step not in path:
        path.append(step)
    lowest = path.index(min(path))
    return tuple(path[lowest:] + path[:lowest]) if step == start else ()
