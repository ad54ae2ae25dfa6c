from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.linalg import inv

from app.hardware.calibration.board import Board, sight_board
from app.hardware.calibration.hand_eye import View, board_on_wrist, camera_on_wrist, require_variety
from app.hardware.calibration.touches import floor_residuals_mm, touched_board
from app.models.errors import BadInput
from app.models.geometry import transform
from tests.studio import as_reported, board, errors, photograph, pose, poses_around

TABLE_FROM_BASE = pose((-0.5, 0.1, 0.02), (0.5, -0.3, 25))
TIP_FROM_CAMERA = pose((0.05, -0.03, -0.06), (4, -3, 92))
TABLE_FROM_CAMERA = pose((0.05, -0.1, 0.85), (188, 3, 10))
MIDDLE_FROM_BOARD = pose((-0.112, -0.08, 0))
LYING = pose(degrees=(180, 0, 15))


def view(table_from_camera, table_from_board, table_from_tip, seed):
    picture = photograph(table_from_camera, [board(table_from_board)], seed, depth=False)
    reported = as_reported(inv(TABLE_FROM_BASE) @ table_from_tip, np.random.default_rng(seed))
    return View(reported, sight_board(picture), np.eye(4))


@cache
def wrist_views(seed):
    cameras = [each @ pose((0, 0, -0.42)) for each in poses_around(LYING, 12, seed)]
    return [
        view(camera, LYING @ MIDDLE_FROM_BOARD, camera @ inv(TIP_FROM_CAMERA), 100 * seed + index)
        for index, camera in enumerate(cameras)
    ]


def fixed_views(seed):
    middles = poses_around(pose((0, 0, 0.25), (180, 0, 0)), 12, seed, shift_m=0.08)
    return [
        view(
            TABLE_FROM_CAMERA, middle @ MIDDLE_FROM_BOARD, middle @ pose((-0.12, 0, 0), (0, 90, 0)), 100 * seed + index
        )
        for index, middle in enumerate(middles)
    ]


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
