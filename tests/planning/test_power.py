"""The planner's power against studies drawn from a population whose true shares are known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

import splitvote as sv

SCORES = {
    "accuracy": lambda q, p: np.take_along_axis(q, p.argmax(-1)[..., None], -1)[..., 0],
    "brier": lambda q, p: ((q - p) ** 2 + q * (1 - q)).sum(-1),
    "cross_entropy": lambda q, p: -(q * np.log(p)).sum(-1),
    "total_variation": lambda q, p: np.abs(q - p).sum(-1) / 2,
}


class Population:
    """Items with known shares, and two noisy models of them."""

    def __init__(self, noises=(0.8, 1.0), sharpness=(1, 1), size=20_000):
        self.rng = np.random.default_rng(0)
        logits = 1.5 * self.rng.standard_normal((size, 3))
        self.shares = softmax(logits, axis=1)
        self.a, self.b = (
            softmax(sharp * (logits + noise * self.rng.standard_normal(logits.shape)), axis=1)
            for noise, sharp in zip(noises, sharpness, strict=True)
        )

    def pilot(self, items, votes):
        rows = self.rng.integers(len(self.shares), size=items)
        counts = self.rng.multinomial(votes, self.shares[rows])
        return counts, {"a": self.a[rows], "b": self.b[rows]}

    def gaps(self, measure, shares):
        return SCORES[measure](shares, self.a) - SCORES[measure](shares, self.b)

    def difference(self, measure):
        return self.gaps(measure, self.shares).mean()

    def rates(self, measure, items, votes, studies=1500):
        """How often a paired t-test is clear and right, and clear and wrong."""
        panels = [self.rng.multinomial(votes, self.shares) / votes for _ in range(5)]
        gaps = np.concatenate([self.gaps(measure, shares) for shares in panels])
        test = stats.ttest_1samp(self.rng.choice(gaps, (studies, items)), 0, axis=1)
        side = (test.pvalue < 0.05) * np.sign(test.statistic * self.difference(measure))
        return (side > 0).mean(), (side < 0).mean()


@pytest.fixture
def population():
    return Population()


@pytest.mark.parametrize("measure", SCORES)
def test_three_votes_extrapolate_to_thirty(population, measure):
    items = 600 if measure == "accuracy" else 150
    designs = sv.plan(
        *population.pilot(8000, 3),
        measure=measure,
        items=items,
        votes_per_item=[1, 3, 30],
        difference=population.difference(measure),
    ).designs
    truth = [population.rates(measure, items, votes)[0] for votes in (1, 3, 30)]
    assert truth[2] > truth[1] + 0.1
    assert designs.column("power") == pytest.approx(truth, abs=0.06)


def test_the_variance_splits_as_the_true_shares_say(population):
    decided = np.eye(3)[population.a.argmax(1)] - np.eye(3)[population.b.argmax(1)]
    means = (decided * population.shares).sum(axis=1)
    within = ((decided**2 * population.shares).sum(axis=1) - means**2).mean()
    for votes in (2, 50, population.rng.integers(1, 4, 20_000)):
        found = sv.plan(*population.pilot(20_000, votes)).pilot.vote_noise
        assert found == pytest.approx(within / (within + means.var()), abs=0.025)


@pytest.mark.parametrize("noises", [(0.8, 1.0), (0.9, 0.93)])
def test_the_interval_covers_the_true_power(noises):
    population = Population(noises)
    truth = population.rates("brier", 400, 10, studies=5000)[0]
    plans = (
        sv.plan(*population.pilot(300, 3), measure="brier", items=400, votes_per_item=10)
        for _ in range(100)
    )
    assert np.mean([p.designs[0].low <= truth <= p.designs[0].high for p in plans]) >= 0.88


def test_a_biased_measure_can_be_clear_and_wrong():
    population = Population(noises=(0.5, 0.5), sharpness=(1, 2))
    result = sv.plan(
        *population.pilot(4000, 5), measure="total_variation", items=200, votes_per_item=[1, 30]
    )
    few, many = result.designs
    assert few.wrong == pytest.approx(population.rates("total_variation", 200, 1)[1], abs=0.04)
    assert few.wrong > 0.9
    assert population.rates("total_variation", 200, 30)[0] > 0.95 and many.power > 0.95
    assert result.pilot.value == pytest.approx(population.difference("total_variation"), abs=0.01)
    assert result.cheapest == many
    assert {"biased_measure", "shares_modelled"} <= {note.code for note in result.notes}
    assert "clear, wrong verdict" in repr(result)


def test_a_few_one_sided_disagreements_follow_the_binomial():
    # Model b errs on 5% of items and a never does, so 4 errors in 100 make the t-test clear.
    counts, errs = np.tile([3, 0], (2000, 1)), np.arange(2000) < 100
    models = {"a": np.zeros(2000, dtype=int), "b": errs.astype(int)}
    (design,) = sv.plan(counts, models, items=100, votes_per_item=1).designs
    assert design.power == pytest.approx(stats.binom.sf(3, 100, 0.05), abs=0.05)  # A plain t: 0.62.


@pytest.mark.parametrize(
    "measure",
    [
        *("accuracy", "brier", "kl", "squared_distance"),
        *("f1:macro", "precision:weighted", "specificity:micro", "mcc", "kappa"),
    ],
)
def test_clear_means_what_it_does_in_evaluate(population, measure):
    counts, models = population.pilot(800, 4)
    found = sv.plan(counts, models, measure=measure).pilot
    row = sv.evaluate(counts, models, measures=measure).differences.where(reference="soft")[0]
    assert found.value == pytest.approx(row.value) == found.observed
    assert found.high - found.low == pytest.approx(row.high - row.low, rel=0.02)
    assert found.clear == (row.p_adjusted < 0.05)


def test_macro_f1_has_the_power_of_drawn_studies(population):
    def gap(shares, a, b):
        decided = [np.eye(3)[p.argmax(-1)] for p in (a, b)]
        first, second = (2 * (shares * d).sum(-2) / (shares + d).sum(-2) for d in decided)
        return (first - second).mean(-1)

    truth = gap(population.shares, population.a, population.b)
    rows = population.rng.integers(20_000, size=(600, 600))
    shares = population.rng.multinomial(10, population.shares[rows]) / 10
    gaps = gap(shares, population.a[rows], population.b[rows])
    (design,) = sv.plan(
        *population.pilot(8000, 3),
        measure="f1:macro",
        items=600,
        votes_per_item=10,
        difference=truth,
    ).designs
    assert design.power == pytest.approx((gaps > 1.96 * gaps.std()).mean(), abs=0.07)


def test_one_vote_an_item_gives_bounds_that_hold(population):
    counts, models = population.pilot(8000, 1)
    size = population.difference("accuracy")
    result = sv.plan(counts, models, items=600, votes_per_item=[1, 10], difference=size)
    one, ten = result.designs
    assert one.power == pytest.approx(population.rates("accuracy", 600, 1)[0], abs=0.05)
    assert np.isnan([ten.power, ten.wrong, result.pilot.vote_noise]).all()
    assert ten.low == pytest.approx(one.low)
    assert ten.low < population.rates("accuracy", 600, 10)[0] < ten.high
    assert "one_vote_an_item" in {note.code for note in result.notes}
    unknown = sv.plan(counts, models, measure="total_variation")
    assert np.isnan(unknown.designs.column("power")).all()
    assert "cannot be known" in unknown.advice


def test_total_variation_swaps_two_chaosnli_models(data):
    folder = data / "chaosnli-snli"
    models = {n: sv.read_predictions(folder / f"models/roberta-base_{n}.csv") for n in "01"}
    few, many = sv.plan(
        folder / "counts.csv", models, measure="total_variation", items=5000, votes_per_item=[1, 30]
    ).designs
    assert few.wrong > 0.9 and many.power > 0.9
