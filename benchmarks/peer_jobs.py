"""The work that `peers.py` times: for each job its input, our call, the peer's, and the check.

Both environments import this file, so each library is imported inside the call that needs it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from common import data_folder


@dataclass(frozen=True)
class Job:
    peer_name: str
    target: float
    make_input: Callable
    ours: Callable
    peer: Callable
    check: Callable  # Takes our answer and the peer's. Gives whether they agree, and how well.


def equal_within(tolerance):
    def check(ours, theirs):
        gap = float(np.abs(np.subtract(ours, theirs)).max())
        return gap <= tolerance, f"differ by {gap:.0e}"

    return check


def same_labels(ours, theirs):
    share = float(np.mean(np.equal(ours, theirs)))
    return share >= 0.99, f"{share:.2%} same labels"


def as_accurate(ours, theirs):
    gold = pd.read_csv(data_folder() / "crowds/rte/gold.csv").sort_values("task").label.to_numpy()
    mine, its = (float(np.mean(labels == gold)) for labels in (ours, theirs))
    return mine >= its - 0.005, f"accuracy {mine:.4f}, {its:.4f}"


def simulated_votes(n_classes, n_items=200_000, n_annotators=2000, per_item=5):
    random = np.random.default_rng(0)
    truth = np.repeat(random.integers(n_classes, size=n_items), per_item)
    steps = random.integers(1, n_annotators // per_item, size=(n_items, per_item))
    steps[:, 0] = random.integers(n_annotators, size=n_items)
    who = steps.cumsum(axis=1).ravel() % n_annotators
    knows = random.random(len(who)) < random.uniform(0.3, 0.9, n_annotators)[who]
    frame = pd.DataFrame(
        {
            "task": np.repeat(np.arange(n_items), per_item),
            "worker": who,
            "label": np.where(knows, truth, random.integers(n_classes, size=len(who))),
        }
    )
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def real_votes(name):
    frame = pd.read_csv(data_folder() / "crowds" / name / "votes.csv")
    return frame.drop_duplicates(["task", "worker"], keep="last")


def our_labels(frame, **options):
    import splitvote as sv

    return sv.aggregate(frame, **options).labels


def crowd_kit_labels(frame, model, **options):
    from crowdkit import aggregation

    return getattr(aggregation, model)(**options).fit_predict(frame).sort_index().to_numpy()


def distributions(n_items, count):
    return np.random.default_rng(0).dirichlet(np.ones(10) / 2, (count, n_items))


def soft_f1(arrays, library):
    matrix = __import__(library).IndicatorMatrix(*arrays, "multiclass", tnorm="product")
    return matrix.compute("f1", "macro")


def hard_labels():
    random = np.random.default_rng(0)
    truth, guess = random.integers(1000, size=(2, 50_000))
    return truth, np.where(random.random(50_000) < 0.7, truth, guess)


def our_hard_f1(labels):
    import splitvote as sv

    return sv.IndicatorMatrix(*labels).compute("f1", "macro", convention="sklearn")


def scikit_learn_f1(labels):
    from sklearn.metrics import f1_score

    return f1_score(*labels, average="macro")


def our_interval(arrays):
    import splitvote as sv

    q, a, b = arrays
    result = sv.evaluate(sv.SoftLabels.from_shares(q), {"a": a, "b": b}, measures="f1:macro")
    (row,) = result.differences.where(output="probabilities")
    return row.low, row.high


def looped_interval(arrays):
    (q, a, b), random, differences = arrays, np.random.default_rng(0), []
    for _ in range(1000):
        rows = random.integers(len(q), size=len(q))
        first, second = (soft_f1((q[rows], p[rows]), "aggmetrics") for p in (a, b))
        differences.append(first - second)
    return np.percentile(differences, [2.5, 97.5])


def our_alpha(frame):
    import splitvote as sv

    result = sv.measure_agreement(frame, coefficients="krippendorff_alpha", resamples=0)
    return result.agreement[0].value


def krippendorff_alpha(frame):
    import krippendorff

    matrix = frame.pivot(index="worker", columns="task", values="label").to_numpy(dtype=float)
    return krippendorff.alpha(matrix, level_of_measurement="nominal")


JOBS = {
    **{
        f"Dawid-Skene, 1M votes, K = {k}": Job(
            "crowd-kit",
            25,
            partial(simulated_votes, k),
            partial(our_labels, method="dawid_skene", max_iter=20, tol=0),
            partial(crowd_kit_labels, model="DawidSkene", n_iter=20, tol=-np.inf),
            same_labels,
        )
        for k in (2, 10)
    },
    **{
        f"{model} on rte": Job(
            "crowd-kit",
            100,
            partial(real_votes, "rte"),
            partial(our_labels, method=model.lower()),
            partial(crowd_kit_labels, model=model),
            as_accurate,
        )
        for model in ("GLAD", "MACE")
    },
    "Soft macro F1, 1M × 10": Job(
        "aggmetrics",
        40,
        partial(distributions, 1_000_000, 2),
        partial(soft_f1, library="splitvote"),
        partial(soft_f1, library="aggmetrics"),
        equal_within(1e-9),
    ),
    "Hard macro F1, 50,000 items, 1,000 classes": Job(
        "scikit-learn", 5, hard_labels, our_hard_f1, scikit_learn_f1, equal_within(1e-9)
    ),
    "Paired interval of soft macro F1, 10,000 × 10": Job(
        "a loop over aggmetrics",
        30,
        partial(distributions, 10_000, 3),
        our_interval,
        looped_interval,
        equal_within(3e-4),  # Two bootstraps differ by chance. The interval is 0.003 wide.
    ),
    "Nominal alpha on adult": Job(
        "krippendorff",
        10,
        partial(real_votes, "adult"),
        our_alpha,
        krippendorff_alpha,
        equal_within(1e-9),
    ),
}
