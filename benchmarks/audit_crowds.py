"""The audit on real crowds: how it ranks annotators, whom it flags, and where it sends votes.

The gold labels are only scored against. Ranking is Spearman's correlation with gold accuracy. The
replay starts from two votes an item and buys the crowd's other votes in ten batches, until there
is half a vote more for each item; it scores the majority, with a tie earning its fraction.
"""

import argparse
import time

import numpy as np
from common import data_folder, print_table
from scipy.stats import spearmanr

import splitvote as sv
from splitvote.core.alignment import align_labels
from splitvote.core.ids import locate_ids

FEWEST_GOLD = (5, 10, 20)
FIRST_VOTES, BATCHES, MORE_VOTES = 2, 10, 0.5


def crowds():
    for folder in sorted((data_folder() / "crowds").iterdir()):
        if (folder / "gold.csv").exists():
            votes = sv.read_votes(folder / "votes.csv")
            if votes.votes_per_item.max() > FIRST_VOTES:
                gold = align_labels(sv.read_predictions(folder / "gold.csv"), votes).decisions
                yield folder.name, votes, gold


def ranking(votes, gold):
    """The correlations at each least number of gold votes, and the flagged beside the rest."""
    start = time.process_time()
    table = sv.audit(votes).annotators
    seconds = time.process_time() - start

    def total(values):
        return np.bincount(votes.annotator_codes, values, votes.n_annotators)

    checked, right = (
        total(gold[votes.item_codes] >= 0),
        total(gold[votes.item_codes] == votes.label_codes),
    )
    majority = votes.soft_labels.majority_split.toarray()[votes.item_codes, votes.label_codes]
    estimates = (total(majority) / votes.votes_per_annotator, table.column("accuracy"))
    correlations = []
    for fewest in FEWEST_GOLD:
        at = (checked >= fewest) & (table.column("scored_votes") > 0)
        correlations += [spearmanr(each[at], right[at] / checked[at])[0] for each in estimates]
    flagged = np.array([bool(flags) for flags in table.column("flags")])
    accuracies = [
        f"{right[at].sum() / checked[at].sum():.2f}" if at.any() else ""
        for at in (flagged, ~flagged)
    ]
    return correlations, [f"{flagged.sum()} of {len(flagged)}", *accuracies, f"{seconds:.2f}"]


def replay(votes, gold, seed, guided):
    rng = np.random.default_rng(seed)
    arrival = np.empty(votes.n_votes, dtype=int)
    order = np.lexsort((rng.random(votes.n_votes), votes.item_codes))
    arrival[order] = np.arange(votes.n_votes) - votes.offsets[votes.item_codes]
    bought = np.full(votes.n_items, FIRST_VOTES)
    for _ in range(BATCHES):
        picks = rng.permutation(votes.n_items)
        if guided:
            seen = votes.take_votes(arrival < bought[votes.item_codes])
            proposed = sv.audit(seen, next=votes.n_items, seed=seed).next_items
            picks = locate_ids(proposed.column("item"), votes.items)
        picks = picks[bought[picks] < votes.votes_per_item[picks]]
        bought[picks[: int(MORE_VOTES * votes.n_items / BATCHES)]] += 1
    split = votes.take_votes(arrival < bought[votes.item_codes]).soft_labels.majority_split
    rows = np.flatnonzero(gold >= 0)
    return split.toarray()[rows, gold[rows]].mean()


def with_mean(names, figures, digits):
    rows = zip([*names, "mean"], [*figures, np.mean(figures, axis=0)], strict=True)
    return [[name, *(f"{value:.{digits}f}" for value in row)] for name, row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replays", type=int, default=5)
    seeds = range(parser.parse_args().replays)
    names, correlations, flags, accuracies = [], [], [], []
    for name, votes, gold in crowds():
        ranked, flagged = ranking(votes, gold)
        names.append(name)
        correlations.append(ranked)
        flags.append([name, *flagged])
        accuracies.append(
            [
                np.mean([replay(votes, gold, seed, guided) for seed in seeds])
                for guided in (False, True)
            ]
        )
    header = [f"{kind}, {fewest}+" for fewest in FEWEST_GOLD for kind in ("Majority", "Audit")]
    print_table(["Crowd", *header], with_mean(names, correlations, 3))
    print()
    print_table(["Crowd", "Flagged", "Their gold accuracy", "The others'", "CPU seconds"], flags)
    print()
    print_table(["Crowd", "Random picks", "--next"], with_mean(names, accuracies, 4))


if __name__ == "__main__":
    main()
