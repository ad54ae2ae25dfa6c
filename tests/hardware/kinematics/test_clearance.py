import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from app.hardware.kinematics.clearance import Capsules, box_gaps_m, capsule_gaps_m, table_gaps_m

points = st.tuples(*[st.floats(-1, 1)] * 3)
segments = st.tuples(points, points)


def capsule(segment, radius_m=0.1):
    return Capsules(("link",), np.array([segment[0]], float), np.array([segment[1]], float), np.array([radius_m]))


@given(segments, segments)
@example(((0, 0, 0), (1, 0, 0)), ((0.5, 1, 0), (2, 1, 0)))
@example(((0, 0, 0), (0, 0, 0)), ((-1, 1, 0), (1, 1, 0)))
@example(((-1, 1, 0), (1, 1, 0)), ((0, 0, 0), (0, 0, 0)))
def test_gap_between_capsules_agrees_with_dense_sampling(ours, theirs):
    sampled_m = cdist(np.linspace(*ours, 600), np.linspace(*theirs, 600)).min() - 0.3
    assert sampled_m - 0.006 < capsule_gaps_m(capsule(ours), capsule(theirs, 0.2)).item() < sampled_m + 1e-5


@given(segments)
def test_gap_to_a_box_agrees_with_dense_sampling(segment):
    low_m, high_m, samples_m = np.array([-0.2, 0.0, 0.1]), np.array([0.3, 0.1, 0.5]), np.linspace(*segment, 5000)
    sampled_m = np.linalg.norm(np.maximum(0, np.maximum(low_m - samples_m, samples_m - high_m)), axis=1).min() - 0.1
    assert box_gaps_m(capsule(segment), low_m, high_m).item() == pytest.approx(sampled_m, abs=5e-4)


def test_table_gap_is_measured_in_the_frame_that_the_capsules_are_moved_to():
    upside_down = np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 1.0], [0, 0, 0, 1]])
    assert table_gaps_m(capsule(((0, 0, 0.2), (0, 0, 0.6))).moved(upside_down)) == pytest.approx([0.3])


def test_nan_is_never_clear():
    lost, other = capsule(((np.nan,) * 3, (0, 0, 1))), capsule(((5, 5, 5), (5, 5, 6)))
    gaps_m = table_gaps_m(lost), box_gaps_m(lost, (4, 4, 4), (5, 5, 5)), capsule_gaps_m(lost, other)
    assert not any(gap_m.item() > 0 for gap_m in gaps_m)
