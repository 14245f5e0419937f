"""How often the audit flags planted annotators and honest ones, in simulated crowds.

Each crowd has 50 annotators with 200 votes each and 5 votes an item. Two of each kind are planted,
and the other 42 are 70 to 90% accurate. A copier votes on their source's items, repeats the
source's label nine times in ten (or always), and otherwise guesses.
"""

import argparse
from collections import Counter

import numpy as np
from common import print_table

import splitvote as sv

N_ANNOTATORS, VOTES_EACH, VOTES_AN_ITEM = 50, 200, 5
PLANTED = {"random": (0, 1), "constant": (2, 3), "swaps": (4, 5), "copies": (6, 7)}
SOURCES = {6: 8, 7: 9}


def seating(rng):
    """Each item's annotators. In each round everyone votes once, a copier beside their source."""
    alone = np.setdiff1d(np.arange(N_ANNOTATORS), [*SOURCES, *SOURCES.values()])
    rounds = []
    for _ in range(VOTES_EACH):
        order = rng.permutation(alone).tolist()
        for table, pair in enumerate(SOURCES.items()):
            order[table * VOTES_AN_ITEM : table * VOTES_AN_ITEM] = pair
        rounds.append(order)
    return np.reshape(rounds, (-1, VOTES_AN_ITEM))


def planted_crowd(n_classes, seed, fidelity=0.9):
    rng = np.random.default_rng(seed)
    seats = seating(rng)
    truth = rng.integers(n_classes, size=(len(seats), 1))
    shape = (len(seats), N_ANNOTATORS)
    wrong = rng.random(shape) > rng.uniform(0.7, 0.9, N_ANNOTATORS)
    labels = (truth + wrong * rng.integers(1, n_classes, shape)) % n_classes
    guesses = rng.integers(n_classes, size=shape)
    labels[:, PLANTED["random"]] = guesses[:, PLANTED["random"]]
    labels[:, PLANTED["constant"]] = rng.integers(n_classes, size=2)
    labels[:, PLANTED["swaps"]] = np.array([1, 0, *range(2, n_classes)])[
        labels[:, PLANTED["swaps"]]
    ]
    for copier, source in SOURCES.items():
        copied = rng.random(len(seats)) < fidelity
        labels[:, copier] = np.where(copied, labels[:, source], guesses[:, copier])
    seated = np.zeros(shape, dtype=bool)
    np.put_along_axis(seated, seats, True, axis=1)
    return sv.Votes.from_matrix(np.where(seated, labels, -1))


def flag_rates(n_classes, fidelity, crowds):
    hits, totals = Counter(), Counter()
    kind_of = {at: kind for kind, group in PLANTED.items() for at in group}
    for seed in range(crowds):
        votes = planted_crowd(n_classes, seed, fidelity)
        for row in sv.audit(votes).annotators:
            kind = kind_of.get(row.annotator)
            if kind:
                outcomes = {kind: kind in row.flags, "all planted": bool(row.flags)}
            else:
                outcomes = {"honest": bool(row.flags)}
                if row.annotator not in SOURCES.values():
                    outcomes["honest, not copied"] = bool(row.flags)
            totals.update(outcomes.keys())
            hits.update(name for name, hit in outcomes.items() if hit)
    return {name: hits[name] / totals[name] for name in totals}


def coverage(n_annotators, n_items, votes_an_item, n_classes, crowds):
    """How often the interval holds an honest annotator's chance of being right, and the bias."""
    inside, errors = [], []
    for seed in range(crowds):
        rng = np.random.default_rng(seed)
        chance, shape = rng.uniform(0.7, 0.9, n_annotators), (n_items, n_annotators)
        slips = (rng.random(shape) > chance) * rng.integers(1, n_classes, shape)
        labels = (rng.integers(n_classes, size=(n_items, 1)) + slips) % n_classes
        seated = rng.random(shape).argsort(axis=1) < votes_an_item
        table = sv.audit(sv.Votes.from_matrix(np.where(seated, labels, -1))).annotators
        inside.append((table.column("low") <= chance) & (chance <= table.column("high")))
        errors.append(table.column("accuracy") - chance)
    return np.mean(inside), np.nanmean(errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crowds", type=int, default=200)
    crowds = parser.parse_args().crowds
    names = [*PLANTED, "all planted", "honest", "honest, not copied"]
    rates = {(k, copied): flag_rates(k, copied, crowds) for k in (4, 2) for copied in (0.9, 1)}
    rows = [[*k, *(f"{found[name]:.2%}" for name in names)] for k, found in rates.items()]
    print_table(["Classes", "Copied", *names], rows)
    print()
    designs = [
        (50, 2000, 5, 4),
        (50, 2000, 5, 2),
        (50, 300, 3, 2),
        (50, 2000, 2, 4),
        (3, 300, 3, 4),
        (3, 300, 3, 2),
    ]
    rows = [[*each, "{:.1%} | {:+.3f}".format(*coverage(*each, crowds))] for each in designs]
    print_table(["Annotators", "Items", "Votes an item", "Classes", "Coverage", "Mean error"], rows)


if __name__ == "__main__":
    main()
