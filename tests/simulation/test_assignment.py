"""Who votes on what: limits are met, and loads follow the model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from splitvote import InputError, simulate_crowd


def assert_sorted_without_repeats(votes):
    keys = votes.item_codes.astype(np.int64) * votes.n_annotators + votes.annotator_codes
    assert (np.diff(keys) > 0).all()


def test_thirty_annotators_all_vote_on_five_items():
    assert simulate_crowd(n_items=5, n_annotators=30).votes.votes_per_item.tolist() == [30] * 5


@pytest.mark.parametrize(
    ("items", "annotators", "feedback", "load"),
    [(20, 10, 2, 4), (7, 7, 6, 6), (100, 30, 9, 30), (50, 25, 24, 48), (3, 12, 4, 1)],
)
def test_exactly_feasible_limits_are_met(items, annotators, feedback, load):
    for seed in range(10):
        votes = simulate_crowd(
            n_items=items, n_annotators=annotators, feedback=feedback, workerload=load, seed=seed
        ).votes
        assert set(votes.votes_per_item) == {feedback}
        assert set(votes.votes_per_annotator) == {load}
        assert_sorted_without_repeats(votes)


@settings(max_examples=200)
@given(st.data())
def test_every_feasible_limit_is_met(data):
    items, annotators = data.draw(st.integers(1, 40)), data.draw(st.integers(1, 30))
    feedback = data.draw(st.integers(1, annotators))
    load = -(-items * feedback // annotators) + data.draw(st.integers(0, 3))
    imbalanced = data.draw(st.booleans())
    votes = simulate_crowd(
        n_items=items,
        n_annotators=annotators,
        feedback=feedback,
        workerload=load,
        imbalance_votes=imbalanced,
        activity=data.draw(st.sampled_from(["even", "heavy-tailed"])),
    ).votes
    assert votes.votes_per_annotator.max() <= load
    assert votes.votes_per_item.max() <= feedback
    assert votes.votes_per_item.min() >= (1 if imbalanced else feedback)
    assert_sorted_without_repeats(votes)


def test_a_workload_alone_is_shared_out_evenly():
    votes = simulate_crowd(n_items=20, n_annotators=10, workerload=5).votes
    assert set(votes.votes_per_annotator) == {5}
    assert np.bincount(votes.votes_per_item).tolist() == [0, 0, 10, 10]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feedback": 2, "workerload": 3}, "20 items need 40 votes.* only 30. Raise .* to 4"),
        ({"workerload": 1}, "20 items need 20 votes.* only 10"),
        ({"feedback": 9, "workerload": 3, "imbalance_votes": True}, "only 30"),
    ],
)
def test_impossible_limits_are_refused_with_the_numbers(options, message):
    with pytest.raises(InputError, match=message):
        simulate_crowd(n_items=20, n_annotators=10, **options)


def test_imbalanced_counts_are_uniform_from_one():
    votes = simulate_crowd(n_items=6000, n_annotators=12, imbalance_votes=True).votes
    counts = np.bincount(votes.votes_per_item)
    assert counts[0] == 0 and len(counts) == 13
    assert stats.chisquare(counts[1:]).pvalue > 0.001


@pytest.mark.parametrize("feedback", [5, 120])
def test_even_loads_are_binomial(feedback):
    loads = simulate_crowd(n_items=2000, n_annotators=200, feedback=feedback).votes
    share = feedback / 200
    squares = ((loads.votes_per_annotator - 2000 * share) ** 2).sum() / (2000 * share * (1 - share))
    assert 0.001 < stats.chi2.cdf(squares, 199) < 0.999


@pytest.mark.parametrize("load", [None, 1500])
def test_annotators_meet_each_other_equally_often(load):
    votes = simulate_crowd(n_items=5000, n_annotators=10, feedback=3, workerload=load).votes
    panels = votes.annotator_codes.reshape(-1, 3) @ [100, 10, 1]
    counts = np.unique(panels, return_counts=True)[1]
    assert len(counts) == 120
    assert stats.chisquare(counts).pvalue > 0.001


def test_heavy_tailed_activity_follows_zipfs_law():
    crowd = simulate_crowd(n_items=50_000, n_annotators=10, feedback=1, activity="heavy-tailed")
    law = 1 / np.arange(1, 11)
    loads = np.sort(crowd.votes.votes_per_annotator)[::-1]
    assert stats.chisquare(loads, 50_000 * law / law.sum()).pvalue > 0.001


def test_a_workload_caps_the_heavy_tail_without_flattening_it():
    loads = simulate_crowd(
        n_items=2000, n_annotators=200, feedback=5, workerload=300, activity="heavy-tailed"
    ).votes.votes_per_annotator
    assert 290 <= loads.max() <= 300
    assert np.median(loads) < 0.7 * loads.mean()
