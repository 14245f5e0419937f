"""``auto`` beside the simple methods, on simulated crowds of many kinds.

    python benchmarks/aggregation_simulated.py

Each figure is the mean of three crowds. The best simple method is picked with hindsight, for
accuracy and for log loss apart.
"""

from typing import NamedTuple

import numpy as np
from aggregation_accuracy import score
from common import print_table

import splitvote as sv
from splitvote.core.votes import build_votes

SIMPLE = ("majority", "one_coin", "dawid_skene")


def coins(rng, annotators, classes):
    right, same = rng.uniform(0.55, 0.95, (annotators, 1, 1)), np.eye(classes)
    return right * same + (1 - right) * (1 - same) / (classes - 1)


def spammers(share):
    def matrices(rng, annotators, classes):
        table, count = coins(rng, annotators, classes), int(share * annotators)
        table[:count] = rng.dirichlet(np.ones(classes), (count, 1))
        return table

    return matrices


def confused(rng, annotators, classes):
    own = rng.dirichlet(np.full(classes, 0.4), (annotators, classes))
    return 0.35 * np.eye(classes) + 0.65 * own


def neighbours(rng, annotators, classes):
    scale, shape = np.arange(classes), (annotators, 1, 1)
    distance = scale - scale[:, None] - rng.normal(0, 0.4, shape)
    table = np.exp(-((distance / rng.uniform(0.5, 1.2, shape)) ** 2) / 2)
    return table / table.sum(axis=2, keepdims=True)


class Crowd(NamedTuple):
    matrices: object = coins
    items: int = 1500
    annotators: int = 40
    classes: int = 3
    votes: int = 5
    shares: tuple | None = None
    difficulty: bool = False

    def draw(self, seed):
        rng = np.random.default_rng(seed)
        truth = rng.choice(self.classes, self.items, p=self.shares)
        item = np.repeat(np.arange(self.items), self.votes)
        who = rng.random((self.items, self.annotators)).argsort(axis=1)[:, : self.votes].ravel()
        chances = self.matrices(rng, self.annotators, self.classes)[who, truth[item]]
        if self.difficulty:
            chances = (chances + 1e-9) ** rng.lognormal(0, 0.8, self.items)[item, None]
        label = (np.log(chances + 1e-300) + rng.gumbel(size=chances.shape)).argmax(axis=1)
        return build_votes(item, who, label, classes=range(self.classes)), truth


CROWDS = {
    "30% spammers": Crowd(spammers(0.3)),
    "70% spammers": Crowd(spammers(0.7), votes=9),
    "Own confusions": Crowd(confused),
    "Classes 93:7": Crowd(classes=2, shares=(0.93, 0.07)),
    "Five skewed classes": Crowd(classes=5, shares=(0.7, 0.15, 0.1, 0.03, 0.02)),
    "Item difficulty": Crowd(difficulty=True),
    "Item difficulty, classes 9:1": Crowd(classes=2, shares=(0.9, 0.1), difficulty=True),
    "Two votes an item": Crowd(votes=2),
    "Three votes, two classes": Crowd(votes=3, classes=2),
    "A panel of three, 200 items": Crowd(items=200, annotators=3, votes=3),
    "Five votes an annotator": Crowd(annotators=1500),
    "Ordinal neighbours": Crowd(neighbours, classes=5),
    "100 classes": Crowd(classes=100, votes=3),
}


def figures(crowd, seed):
    votes, truth = crowd.draw(seed)
    auto = sv.aggregate(votes)
    simple = [score(sv.aggregate(votes, method).probabilities, truth) for method in SIMPLE]
    return [*score(auto.probabilities, truth), auto.confidence.mean(), *np.ravel(simple)]


def main():
    rows = []
    for name, crowd in CROWDS.items():
        accuracy, loss, confidence, *simple = np.mean([figures(crowd, s) for s in range(3)], axis=0)
        values = [accuracy, confidence, simple[0], max(simple[::2]), loss, min(simple[1::2])]
        rows.append([name, *(f"{value:.3f}" for value in values)])
    header = ["Accuracy", "Mean confidence", "Majority", "Best simple", "Log loss", "Best simple"]
    print_table(["Crowd", *header], rows)


if __name__ == "__main__":
    main()
