from dataclasses import replace

import numpy as np
import pytest
from numpy.linalg import inv

from app.hardware.calibration.board import Board, sight_board
from app.hardware.calibration.hand_eye import board_on_wrist, camera_on_wrist, require_variety
from app.hardware.calibration.touches import floor_residuals_mm, touched_board
from app.models.errors import BadInput
from app.models.geometry import transform
from tests.board_views import (
    LYING,
    MIDDLE_FROM_BOARD,
    TABLE_FROM_BASE,
    TABLE_FROM_CAMERA,
    TIP_FROM_CAMERA,
    fixed_views,
    wrist_views,
)
from tests.studio import board, errors, photograph, pose, poses_around


def test_a_wrist_camera_is_found_from_noisy_pictures():
    fit = camera_on_wrist(Board(), wrist_views(0))
    error_mm, error_deg = errors(fit.pose, TIP_FROM_CAMERA)
    assert error_mm < 2 and error_deg < 0.3
    assert 0.1 < fit.residuals_mm.mean() < 1 and not fit.left_out


def test_a_fixed_camera_is_found_from_noisy_pictures():
    fit = board_on_wrist(Board(), fixed_views(0))
    error_mm, error_deg = errors(inv(fit.pose), inv(TABLE_FROM_BASE) @ TABLE_FROM_CAMERA)
    assert error_mm < 2 and error_deg < 0.3


def test_a_pose_recorded_while_the_board_was_shifted_is_left_out():
    views = list(wrist_views(0))
    views[4] = replace(views[4], base_from_tip=pose((0.015, 0, 0)) @ views[4].base_from_tip)
    fit = camera_on_wrist(Board(), views)
    assert fit.left_out == (5,)
    assert errors(fit.pose, TIP_FROM_CAMERA)[0] < 2


def test_a_board_printed_too_small_is_refused():
    with pytest.raises(BadInput, match=r"disagree by up to \d+\.\d mm.*size given"):
        camera_on_wrist(Board(square_m=0.032 / 0.9), wrist_views(0))


@pytest.mark.parametrize(
    ("poses", "advice"),
    [
        (poses_around(LYING, 4, 0), "Add 2 more"),
        (poses_around(LYING, 20, 0, tilt_deg=4, turn_deg=4, shift_m=0.3), "hardly turns"),
        (poses_around(LYING, 20, 0, tilt_deg=1, turn_deg=80), "one axis only. Add poses that are tilted by"),
        ([LYING @ pose(degrees=(tilt, 0, 0)) for tilt in range(-30, 31, 5)], "one axis only.*the other way"),
    ],
)
def test_poses_that_cannot_determine_the_answer_are_refused_with_what_to_add(poses, advice):
    with pytest.raises(BadInput, match=advice):
        require_variety(poses)


def test_a_board_that_is_mostly_out_of_view_is_refused():
    with pytest.raises(BadInput, match=r"sees \d of the board's 24"):
        sight_board(photograph(pose((0.42, 0, 0.5), (180, 0, 0)), [board(LYING @ MIDDLE_FROM_BOARD)], depth=False))


def test_touched_corners_give_the_base_but_only_in_their_order():
    corners_m = [(0, 0, 0), (0.224, 0, 0), (0.224, 0.16, 0), (0.032, 0.16, 0)]
    tips_m = transform(inv(TABLE_FROM_BASE) @ LYING, corners_m)
    assert touched_board(Board(), LYING, tips_m).pose == pytest.approx(TABLE_FROM_BASE, abs=1e-9)
    for order in ([2, 3, 0, 1], [1, 0, 3, 2], [3, 2, 1, 0], [0, 3, 2, 1]):
        with pytest.raises(BadInput, match="in order"):
            touched_board(Board(), LYING, tips_m[order])


@pytest.mark.parametrize(
    ("tips_m", "advice"),
    [
        ([(0, 0, 0), (0.3, 0, 0)], "Add 1"),
        ([(0, 0, 0), (0.3, 0.01, 0), (0.6, 0, 0)], "of one line"),
        ([(0, 0, 0), (0.3, 0, 0), (0.3, 0.3, 0.02), (0, 0.3, 0)], "5.0 mm off one plane"),
    ],
)
def test_touches_that_give_no_floor_are_refused(tips_m, advice):
    with pytest.raises(BadInput, match=advice):
        floor_residuals_mm(np.array(tips_m))
