"""How well the ``difficulty`` method recovers what the discrete-difficulty simulator plants."""

import numpy as np
from common import print_table
from scipy.special import entr
from scipy.stats import rankdata

import splitvote as sv

CROWDS = 10


def auc(scores, positive):
    """The chance that a positive item scores above a negative one, with ties split."""
    above = rankdata(scores)[positive].mean() - (positive.sum() + 1) / 2
    return above / (~positive).sum()


def fit_errors(result, crowd):
    """The log loss on the true class, and the mean error of the confusion entries."""
    chance = result.probabilities[np.arange(len(crowd.truth)), crowd.truth]
    return -np.log(np.maximum(chance, 1e-12)).mean(), np.abs(
        result.confusion - crowd.matrices
    ).mean()


def measure(seed):
    """Each figure for the difficulty model and for its baseline, on one simulated crowd."""
    crowd = sv.simulate_crowd(
        "discrete-difficulty",
        n_items=2000,
        n_annotators=30,
        n_classes=3,
        ratio=0.7,
        ratio_diff=0.4,
        random=0.3,
        imbalance_votes=True,
        seed=seed,
    )
    result = sv.aggregate(crowd.votes, "difficulty")
    is_random = crowd.difficulties == "random"
    entropy = entr(crowd.votes.soft_labels.shares).sum(axis=1)
    textbook = sv.aggregate(crowd.votes, "dawid_skene", smoothing=0)
    return [
        ((result.consensus.column("difficulty") == crowd.difficulties).mean(), np.nan),
        (auc(result.consensus.column("chance_random"), is_random), auc(entropy, is_random)),
        *zip(fit_errors(result, crowd), fit_errors(textbook, crowd), strict=True),
    ]


def main():
    means = np.mean([measure(seed) for seed in range(CROWDS)], axis=0)
    figures = [
        ("Difficulty named correctly", None),
        ("AUC for finding random items", "vote entropy"),
        ("Log loss on the true class", "unsmoothed Dawid-Skene"),
        ("Mean error of the confusion entries", "unsmoothed Dawid-Skene"),
    ]
    print_table(
        [f"Mean of {CROWDS} simulated crowds", "`difficulty`", "Baseline"],
        [
            [name, f"{ours:.3f}", f"{theirs:.3f} ({baseline})" if baseline else ""]
            for (name, baseline), (ours, theirs) in zip(figures, means, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
