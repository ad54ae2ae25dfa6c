import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.models.demonstrations.hand import Hand
from app.models.demonstrations.pinches import PinchDetector
from tests.hands import RATE_HZ, carrying, hand, together

PICK, PLACE = np.array([200.0, 300.0]), np.array([420.0, 180.0])


def pinches(track, every=1):
    detector = PinchDetector()
    moments = list(enumerate([*track, *[[]] * RATE_HZ]))[::every]
    return [pinch for number, hands in moments for pinch in detector.see(number / RATE_HZ, hands)]


def roughened(track, seed):
    """Jitter of 3% of the hand's size, one frame in ten lost, a wild fingertip every 11th, and hands in any order."""
    rng = np.random.default_rng(seed)

    def shaken(each, number):
        noise = rng.normal(0, 0.03 * each.size_px, (21, 3))
        noise[8] *= 15 if number % 11 == 0 else 1
        return Hand(each.points_px + noise)

    return [
        [shaken(hands[k], number) for k in rng.permutation(len(hands)) if rng.random() > 0.1]
        for number, hands in enumerate(track)
    ]


@given(st.floats(25, 200), st.floats(-np.pi, np.pi), st.integers(0, 10_000))
def test_a_pinch_is_found_once_through_jitter_and_lost_frames_at_any_size(size_px, turn_rad, seed):
    scale = size_px / 60
    (pinch,) = pinches(roughened(carrying(scale * PICK, scale * PLACE, size_px=size_px, turn_rad=turn_rad), seed))
    assert np.linalg.norm([pinch.pick_px - scale * PICK, pinch.place_px - scale * PLACE], axis=1).max() < 0.1 * size_px


@given(st.integers(0, 10_000))
def test_a_second_hand_that_stays_open_takes_nothing_from_the_first(seed):
    idle = [[hand((300 + number, 380), 0.9, 60)] for number in range(90)]
    (pinch,) = pinches(roughened(together(carrying(PICK, PLACE, size_px=60), idle), seed))
    np.testing.assert_allclose([pinch.pick_px, pinch.place_px], [PICK, PLACE], atol=6)


def test_two_hands_that_pinch_at_once_keep_their_own_ends():
    shift = np.array([60, 110])
    found = pinches(roughened(together(carrying(PICK, PLACE), carrying(PICK + shift, PLACE + shift)), 0))
    ends = sorted([*pinch.pick_px, *pinch.place_px] for pinch in found)
    np.testing.assert_allclose(ends, [[*PICK, *PLACE], [*PICK + shift, *PLACE + shift]], atol=4)


@pytest.mark.parametrize("every", [1, 3])
def test_a_while_unseen_in_mid_carry_does_not_end_the_pinch(every):
    track = carrying(PICK, PLACE)
    track[39:51] = [[]] * 12
    (pinch,) = pinches(track, every)
    assert pinch.whole
    np.testing.assert_allclose([pinch.pick_px, pinch.place_px], [PICK, PLACE], atol=1)


@pytest.mark.parametrize("lost", [slice(40, 90), slice(62, 77), slice(8, 22)])
def test_a_pinch_whose_closing_or_opening_was_not_seen_is_not_whole(lost):
    track = carrying(PICK, PLACE)
    track[lost] = [[]] * len(track[lost])
    assert [pinch.whole for pinch in pinches(track)] == [False]


@pytest.mark.parametrize(
    "openings",
    [[0.9] * 20 + [0.1] * 2 + [0.9] * 20, [0.15] * 30 + [0.9] * 20, [0.9] * 10 + [0.33, 0.42] * 20],
    ids=["a flicker", "a hand that comes relaxed", "fingers that nearly meet"],
)
def test_what_only_looks_like_a_pinch_is_none(openings):
    assert not pinches([[hand(PICK, opening)] for opening in openings])
