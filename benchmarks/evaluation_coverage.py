"""How often the intervals of `evaluate` hold the truth, and how often it finds what is not there.

All votes are simulated. Usage: python benchmarks/evaluation_coverage.py [--trials N] [PART ...]
"""

import argparse
from collections import defaultdict

import numpy as np
from common import print_table
from scipy.special import softmax

import splitvote as sv

K = 3
MEASURES = ["accuracy", "f1:macro", "brier"]
CLASS_LEANING = np.array([0.8, 0.0, -0.6])
SHOWN = [
    ("hard", "decisions", "accuracy"),
    ("soft", "decisions", "accuracy"),
    ("hard", "decisions", "f1:macro"),
    ("soft", "decisions", "f1:macro"),
    ("soft", "probabilities", "f1:macro"),
    ("soft", "probabilities", "brier"),
]


def item_logits(random, n):
    return 2.5 * random.normal(size=(n, K)) + CLASS_LEANING


def model(random, logits, noise, habit=0.0):
    return softmax(logits + noise * random.normal(size=logits.shape) + habit, axis=1)


def one_vote(random, shares):
    return (random.random((*shares.shape[:-1], 1)) > shares.cumsum(axis=-1)[..., :-1]).sum(axis=-1)


def two_models(random, logits):
    return {"a": model(random, logits, 1.0), "b": model(random, logits, 1.5, [0, 0.8, 0])}


def plain_scores(q, p):
    """The population's scores, by formulas that share no code with the library."""
    scores = {}
    for output, answers in (("decisions", np.eye(K)[p.argmax(axis=1)]), ("probabilities", p)):
        hits = (q * answers).sum(axis=0)
        scores[output, "accuracy"] = hits.sum() / len(q)
        scores[output, "f1:macro"] = (2 * hits / (q.sum(axis=0) + answers.sum(axis=0))).mean()
    scores["probabilities", "brier"] = (1 - 2 * (q * p).sum(axis=1) + (p**2).sum(axis=1)).mean()
    return scores


def population(shares_of, size=2_000_000):
    random = np.random.default_rng(0)
    logits = item_logits(random, size)
    q = shares_of(random, logits)
    return {name: plain_scores(q, p) for name, p in two_models(random, logits).items()}


def coverage(results, truth):
    """The share of trials that cover, for model a's scores and for the differences."""
    hits = defaultdict(list)
    for result in results:
        for kind, rows in (
            ("score", result.scores.where(model="a")),
            ("a − b", result.differences),
        ):
            for row in rows:
                key = row.output, row.measure
                true = truth["a"][key] - (truth["b"][key] if kind != "score" else 0)
                hits[kind, (row.reference, *key)].append(row.low <= true <= row.high)
    return {key: np.mean(each) for key, each in hits.items()}


def item_trials(n_items, n_votes, trials):
    for trial in range(trials):
        random = np.random.default_rng([1, n_items, n_votes, trial])
        logits = item_logits(random, n_items)
        shares = softmax(logits, axis=1)
        votes = sv.SoftLabels.from_counts(random.multinomial(n_votes, shares))
        models, labels = two_models(random, logits), one_vote(random, shares)
        yield sv.evaluate(votes, models, labels=labels, measures=MEASURES, seed=trial)


def with_habits(random, logits, shape):
    """Each annotator leans toward some classes, on every item."""
    return softmax(logits + random.normal(size=shape), axis=-1)


def panel_trials(n_annotators, resample, trials, n_items=1000):
    for trial in range(trials):
        random = np.random.default_rng([2, n_annotators, trial])
        logits = item_logits(random, n_items)
        shares = with_habits(random, logits[:, None], (n_annotators, K))
        votes = sv.Votes.from_matrix(one_vote(random, shares))
        # Hard labels of their own keep the majority, which has no fixed truth, out of the trial.
        labels = one_vote(random, with_habits(random, logits, logits.shape))
        options = {"measures": MEASURES, "resample": resample, "resamples": 100, "seed": trial}
        yield sv.evaluate(votes, two_models(random, logits), labels=labels, **options)


def percents(found, kind, shown):
    return [f"{100 * found[kind, key]:.1f}" for key in shown]


def items(trials):
    truth, rows = population(lambda random, logits: softmax(logits, axis=1)), []
    for n_items, n_votes in [(30, 3), (200, 3), (200, 50), (2000, 3), (2000, 50)]:
        found = coverage(item_trials(n_items, n_votes, trials), truth)
        rows += [
            [n_items, n_votes, kind, *percents(found, kind, SHOWN)] for kind in ("score", "a − b")
        ]
    print_table(["Items", "Votes", "Of", *(" ".join(key) for key in SHOWN)], rows)


def annotators(trials):
    truth, rows = population(lambda random, logits: with_habits(random, logits, logits.shape)), []
    shown = [key for key in SHOWN if key[0] == "soft"]
    both = "items+annotators"
    for size, resample in [(10, "items"), (5, both), (10, both), (30, both)]:
        found = coverage(panel_trials(size, resample, trials), truth)
        rows += [
            [size, resample, kind, *percents(found, kind, shown)] for kind in ("score", "a − b")
        ]
    print_table(["Annotators", "Resampled", "Of", *(" ".join(key) for key in shown)], rows)


def false_findings_in(random, n_items):
    logits = item_logits(random, n_items)
    shares = softmax(logits, axis=1)
    votes = sv.SoftLabels.from_counts(random.multinomial(5, shares))
    labels = one_vote(random, shares)

    def compare(models):
        return sv.evaluate(votes, models, labels=labels, measures="accuracy")

    def any_clear(result):
        rows = result.differences.where(reference="soft", output="decisions")
        return min(rows.column("p_adjusted")) < 0.05

    def runs():
        return [model(random, logits, np.exp(random.normal(0.2, 0.2))) for _ in range(3)]

    equal = {name: model(random, logits, 1.2) for name in "abcde"}
    unequal = {"a": model(random, logits, 1.0), "b": model(random, logits, 1.3)}
    return [
        any_clear(compare(equal)),
        any_clear(compare({"a": runs(), "b": runs()})),
        compare(unequal).verdicts[0].outcome in ("fades", "emerges", "reverses"),
    ]


def false_findings(trials):
    rows = []
    for n_items in (200, 2000):
        found = [
            false_findings_in(np.random.default_rng([3, n_items, t]), n_items)
            for t in range(trials)
        ]
        rows.append([n_items, *(f"{100 * share:.1f}" for share in np.mean(found, axis=0))])
    print_table(
        [
            "Items",
            "Five equal models",
            "Two equal models of three runs",
            "A changed verdict, unbiased labels",
        ],
        rows,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (items, false_findings, annotators)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        print(f"\n{name}, in percent of {arguments.trials:,} trials\n")
        parts[name](arguments.trials)
