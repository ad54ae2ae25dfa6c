from hypothesis import given
from hypothesis import strategies as st

from app.models.evaluation.metrics import estimate


@given(st.lists(st.integers(0, 100).map(lambda percent: percent / 100), min_size=2, max_size=6))
def test_an_interval_holds_the_mean_and_only_values_that_the_measure_can_take(values):
    mean, low, high = estimate(values, "best_fit_iou")
    assert 0 <= low <= mean <= high <= 1
    assert estimate(values, "error_mm").low >= 0


def test_an_improvement_may_be_negative_and_a_length_above_one():
    assert estimate([0.1, 0.9], "improvement").low < 0
    assert estimate([0.1, 0.9], "error_mm").high > 1
