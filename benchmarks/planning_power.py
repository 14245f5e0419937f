"""Set the planner's power beside that of studies drawn from ChaosNLI's real votes.

A study draws its items with replacement, and each item's votes without replacement from its
hundred. It is scored and tested here by plain formulas, so the truth owes nothing to the planner.
"""

import argparse
import csv
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from common import data_folder, print_table
from scipy import stats

import splitvote as sv

ITEMS, VOTES = (300, 1000, 3000), (1, 3, 10)
STUDIES_AT_ONCE = 100
SCORES = {
    "accuracy": lambda q, p: np.take_along_axis(q, p.argmax(-1)[..., None], -1)[..., 0],
    "brier": lambda q, p: 1 + np.einsum("...k,...k", p, p - 2 * q),
    "total_variation": lambda q, p: np.einsum("...k->...", np.abs(q - p)) / 2,
}


def read(path: Path) -> np.ndarray:
    """A table's numbers, in the order of its ids."""
    with path.open(newline="") as file:
        return np.array([row[1:] for row in sorted(list(csv.reader(file))[1:])], dtype=float)


def thin(counts: np.ndarray, votes: int, rng: np.random.Generator) -> np.ndarray:
    """Keep so many of each item's votes, for three classes."""
    first = rng.hypergeometric(counts[..., 0], counts[..., 1] + counts[..., 2], votes)
    second = rng.hypergeometric(counts[..., 1], counts[..., 2], votes - first)
    return np.stack([first, second, votes - first - second], axis=-1)


class Truth:
    """Each pair's difference on all the votes, and the rates of clear verdicts in studies."""

    def __init__(self, counts: np.ndarray, models: list[np.ndarray], studies: int) -> None:
        self.counts, self.models = counts, models
        self.pairs = list(combinations(range(len(models)), 2))
        shares = counts / counts.sum(axis=1, keepdims=True)
        self.differences = {
            name: np.array(
                [np.mean(f(shares, models[a]) - f(shares, models[b])) for a, b in self.pairs]
            )
            for name, f in SCORES.items()
        }
        shape = (len(self.pairs), len(ITEMS), len(VOTES))
        self.power, self.wrong = ({name: np.zeros(shape) for name in SCORES} for _ in range(2))
        rng, batches = np.random.default_rng(0), studies // STUDIES_AT_ONCE
        for _ in range(batches):
            for column, votes in enumerate(VOTES):
                self._run_studies(column, votes, rng)
        for rates in (*self.power.values(), *self.wrong.values()):
            rates /= batches * STUDIES_AT_ONCE

    def _run_studies(self, column: int, votes: int, rng: np.random.Generator) -> None:
        rows = rng.integers(len(self.counts), size=(STUDIES_AT_ONCE, max(ITEMS)))
        shares = thin(self.counts[rows], votes, rng) / votes
        answers = [model[rows] for model in self.models]
        for name, score in SCORES.items():
            scores = [score(shares, each) for each in answers]
            for pair, (a, b) in enumerate(self.pairs):
                gaps = (scores[a] - scores[b]) * np.sign(self.differences[name][pair])
                for row, n in enumerate(ITEMS):
                    mean, deviation = gaps[:, :n].mean(axis=1), gaps[:, :n].std(axis=1, ddof=1)
                    margin = stats.t.ppf(0.975, n - 1) * deviation / np.sqrt(n)
                    self.power[name][pair, row, column] += (mean > margin).sum()
                    self.wrong[name][pair, row, column] += (mean < -margin).sum()

    def telling(self, measure: str) -> np.ndarray:
        """The cells in which the power is neither hopeless nor sure."""
        return (self.power[measure] >= 0.2) & (self.power[measure] <= 0.95)


def predicted(
    truth: Truth, measure: str, counts: np.ndarray, rows: np.ndarray, given: bool
) -> dict:
    """The plans' columns for every pair, each in the shape pairs × items × votes."""
    plans = [
        sv.plan(
            sv.SoftLabels.from_counts(counts),
            {"a": truth.models[a][rows], "b": truth.models[b][rows]},
            measure=measure,
            items=ITEMS,
            votes_per_item=VOTES,
            difference=abs(difference) if given else None,
        )
        for (a, b), difference in zip(truth.pairs, truth.differences[measure], strict=True)
    ]
    return {
        name: np.reshape([each.designs.column(name) for each in plans], truth.power[measure].shape)
        for name in ("power", "low", "high", "wrong")
    }


def errors(truth: Truth, measure: str, thinnings: int) -> Iterator[list[object]]:
    rng, rows = np.random.default_rng(1), np.arange(len(truth.counts))
    thinned = [thin(truth.counts, 3, rng) for _ in range(thinnings)]
    cases = {"100 votes": ([truth.counts], False), "3 votes, `--difference`": (thinned, True)}
    telling = truth.telling(measure)
    for name, (pilots, given) in cases.items():
        found = [predicted(truth, measure, counts, rows, given) for counts in pilots]
        gaps = np.abs([(each["power"] - truth.power[measure])[telling] for each in found])
        wrong = np.abs([each["wrong"] - truth.wrong[measure] for each in found])
        figures = gaps.mean(), gaps.max(), wrong.mean()
        yield [measure, name, telling.sum(), *(f"{each:.3f}" for each in figures)]


def coverage(truth: Truth, measure: str, trials: int) -> Iterator[list[object]]:
    rng, power = np.random.default_rng(2), truth.power[measure]
    for votes in (100, 3):
        covered = []
        for _ in range(trials):
            rows = rng.integers(len(truth.counts), size=500)
            found = predicted(truth, measure, thin(truth.counts[rows], votes, rng), rows, False)
            # A rate of 1 in a few thousand studies does not refute a bound of 0.9999.
            covered.append((found["low"] - 5e-4 <= power) & (power <= found["high"] + 5e-4))
        rates = np.mean(covered, axis=0)
        shares = rates[truth.telling(measure)].mean(), rates.mean()
        yield [measure, votes, trials * len(truth.pairs), *(f"{each:.1%}" for each in shares)]


def seconds(truth: Truth, measure: str) -> list[object]:
    start = time.process_time()
    sv.plan(truth.counts, dict(zip("ab", truth.models, strict=False)), measure=measure)
    return [measure, f"{time.process_time() - start:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="studies in each cell")
    parser.add_argument("--trials", type=int, default=40, help="pilots for each pair")
    parser.add_argument("--cells", action="store_true", help="also list every cell")
    options = parser.parse_args()
    folder = data_folder() / "chaosnli-snli"
    paths = sorted(folder.glob("models/*.csv"))
    counts = read(folder / "counts.csv").astype(np.int64)
    truth = Truth(counts, [read(path) for path in paths], options.studies)
    # A simulated plan takes many times as long as one in closed form.
    trials = dict.fromkeys(SCORES, options.trials) | {"total_variation": options.trials // 8 + 1}
    print_table(
        ["Measure", "Pilot", "Cells", "Mean error", "Largest error", "Mean error of `wrong`"],
        [row for name in SCORES for row in errors(truth, name, trials[name] // 4 + 1)],
    )
    print()
    print_table(
        ["Measure", "Votes an item", "Pilots", "Covered, power 0.2 to 0.95", "Covered, all cells"],
        [row for name in SCORES for row in coverage(truth, name, trials[name])],
    )
    print()
    print_table(["Default plan", "CPU seconds"], [seconds(truth, name) for name in SCORES])
    if options.cells:
        print()
        header = ["Measure", "Pair", "Items", "Votes", "Predicted power", "True power"]
        print_table(header, list(cells(truth, [path.stem for path in paths])))


def cells(truth: Truth, names: list[str]) -> Iterator[list[object]]:
    for measure in SCORES:
        found = predicted(truth, measure, truth.counts, np.arange(len(truth.counts)), False)
        for (pair, row, column), power in np.ndenumerate(truth.power[measure]):
            label = " − ".join(names[model] for model in truth.pairs[pair])
            figures = f"{found['power'][pair, row, column]:.3f}", f"{power:.3f}"
            yield [measure, label, ITEMS[row], VOTES[column], *figures]


if __name__ == "__main__":
    main()
