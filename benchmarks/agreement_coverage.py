"""How often the 95% intervals of agreement hold the truth, on simulated votes.

The truth is the coefficient on 300,000 items from the same crowd.

    python benchmarks/agreement_coverage.py [--trials 1000]
"""

import argparse

import numpy as np
from common import print_table

import splitvote as sv

SIZES = (50, 500)
POPULATION = 300_000


def classes(prior, accuracies, voting=1.0):
    """Each annotator gives the true class with their accuracy, and any other class otherwise."""

    def draw(random, n_items):
        shape = (n_items, len(accuracies))
        truth = random.choice(len(prior), size=(n_items, 1), p=prior)
        wrong = (truth + random.integers(1, len(prior), size=shape)) % len(prior)
        labels = np.where(random.random(shape) < accuracies, truth, wrong)
        labels[random.random(shape) > voting] = -1
        return sv.Votes.from_matrix(labels, classes=range(len(prior)))

    return draw


def ratings(level, finish, n_annotators=3):
    """Each annotator sees a normal score with their own offset and noise."""

    def draw(random, n_items):
        noise = random.normal(np.linspace(-0.2, 0.2, n_annotators), 0.6, (n_items, n_annotators))
        return sv.Votes.from_matrix(finish(random.normal(size=(n_items, 1)) + noise), level=level)

    return draw


def five_points(scores):
    return np.clip(np.rint(scores + 3.4), 1, 5).astype(int)


def tag_sets(random, n_items):
    """Three annotators each get each of four tags right nine times in ten."""
    tags = (random.random((n_items, 1, 4)) < 0.35) ^ (random.random((n_items, 3, 4)) < 0.1)
    sets = [tuple("abcd"[bit] for bit in range(4) if code >> bit & 1) for code in range(16)]
    codes = (tags @ [1, 2, 4, 8]).tolist()
    return sv.Votes.from_dict(
        {item: {who: sets[code] for who, code in enumerate(row)} for item, row in enumerate(codes)}
    )


CROWDS = {
    "2 annotators, 2 classes": (classes([0.5, 0.5], [0.9, 0.8]), {}),
    "5 annotators, 4 classes": (classes([0.4, 0.3, 0.2, 0.1], [0.7] * 5), {}),
    "20 annotators, 80% of votes missing": (
        classes([0.5, 0.3, 0.2], np.linspace(0.6, 0.9, 20), voting=0.2),
        {},
    ),
    "3 annotators, 97% accurate": (classes([0.5, 0.5], [0.97] * 3), {}),
    "4 annotators at chance": (classes([0.5, 0.5], [0.5] * 4), {}),
    "3 annotators, one class in 10%": (classes([0.9, 0.1], [0.93] * 3), {}),
    "2 annotators, one class in 10%": (classes([0.9, 0.1], [0.93] * 2), {}),
    "Ordinal, linear weights": (ratings("ordinal", five_points), {"weights": "linear"}),
    "Ordinal, quadratic weights": (ratings("ordinal", five_points, 2), {"weights": "quadratic"}),
    "Interval": (ratings("interval", lambda scores: scores.round(1)), {}),
    "Ratio": (ratings("ratio", lambda scores: np.exp(scores.round(1))), {}),
    "Sets, MASI": (tag_sets, {}),
}
COLUMNS = {
    "Observed": ("observed_agreement",),
    "Alpha": ("krippendorff_alpha",),
    "Fleiss": ("fleiss_kappa",),
    "Cohen, Conger": ("cohen_kappa", "conger_kappa"),
    "Gwet": ("gwet_ac1", "gwet_ac2"),
    "Brennan-Prediger": ("brennan_prediger",),
}


def coverage(draw, options, n_items, trials, truth):
    """Each coefficient's share of trials with the truth inside. No interval counts as a miss."""
    random, hits = np.random.default_rng(n_items), dict.fromkeys(truth, 0)
    for trial in range(trials):
        for row in sv.measure_agreement(draw(random, n_items), seed=trial, **options).agreement:
            hits[row.coefficient] += row.low <= truth[row.coefficient] <= row.high
    return {name: count / trials for name, count in hits.items()}


def rows(trials):
    for crowd, (draw, options) in CROWDS.items():
        population = draw(np.random.default_rng(0), POPULATION)
        found = sv.measure_agreement(population, resamples=0, **options).agreement
        truth = {row.coefficient: row.value for row in found}
        for n_items in SIZES:
            shares = coverage(draw, options, n_items, trials, truth)
            cells = [
                " ".join(f"{100 * shares[name]:.1f}" for name in names if name in shares)
                for names in COLUMNS.values()
            ]
            yield [crowd, f"{truth['krippendorff_alpha']:z.2f}", n_items, *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    print_table(["Crowd", "True alpha", "Items", *COLUMNS], list(rows(parser.parse_args().trials)))
