"""Hand-guided poses of a known cell, as rendered pictures and what the arm reports."""

from functools import cache

import numpy as np
from numpy.linalg import inv

from app.hardware.calibration.board import sight_board
from app.hardware.calibration.hand_eye import View
from tests.studio import as_reported, board, photograph, pose, poses_around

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
