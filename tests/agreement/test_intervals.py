import numpy as np
import pytest

import splitvote as sv


@pytest.mark.parametrize("options", [{}, {"level": "ordinal", "weights": "quadratic"}])
def test_intervals_cover_the_truth_at_fifty_items(ratings, options):
    def measure(seed, n_items, resamples):
        source = sv.Votes.from_matrix(ratings(seed, n_items), classes=range(4))
        return sv.measure_agreement(source, resamples=resamples, seed=seed, **options).agreement

    truth = np.array(measure(0, 100_000, 0).column("value"))
    trials = [measure(seed, 50, 100) for seed in range(1, 301)]
    covered = np.mean([(t.column("low") <= truth) & (truth <= t.column("high")) for t in trials], 0)
    assert covered.min() >= 0.91
    assert covered.max() <= 0.985


@pytest.mark.parametrize(
    "matrix",
    [
        [[0, 0], [1, 1]] * 5,  # Perfect agreement.
        [[0, 1], [1, 0]] * 5,  # Perfect disagreement.
        [[0, 0, 1]] * 10,  # Every item alike.
        [[0, 0]] * 9 + [[0, 1]],  # One annotator never varies.
    ],
)
@pytest.mark.parametrize("weights", [None, "quadratic"])
def test_a_small_sample_never_gives_a_narrow_interval(matrix, weights):
    result = sv.measure_agreement(
        sv.Votes.from_matrix(matrix), weights=weights, by=["class", "pair"]
    )
    for row in [*result.agreement, *result.by_class, *result.by_pair]:
        if not np.isnan(row.value):
            assert row.low <= row.value <= row.high <= 1
            assert row.high - row.low > 0.2


def test_a_rare_class_on_which_nobody_happened_to_agree_leaves_high_agreement_open():
    matrix = [[0, 0]] * 48 + [[0, 1], [1, 0]]
    alpha = sv.measure_agreement(sv.Votes.from_matrix(matrix), coefficients="alpha").agreement[0]
    assert alpha.value < 0
    assert alpha.high > 0.5


def test_one_item_has_a_value_but_no_interval():
    result = sv.measure_agreement(sv.SoftLabels.from_counts([[780, 720]]))
    assert result.agreement[1].value == pytest.approx(0)
    assert np.isnan(result.agreement.column("low")).all()
    assert [note.code for note in result.notes] == ["no_interval"]
