"""Postures just outside a fixed camera's picture, at which an arm can wait instead of going all the way home."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from app.hardware.manipulator import Manipulator, pointing_down, taught_pose, yaw_of
from app.models.arrays import Floats, Points3
from app.models.camera import Viewpoint
from app.models.errors import UnsafeMotion
from app.models.geometry import lifted, transform
from app.models.layout import Home, Layout
from app.models.motion.limits import within_limits
from app.models.obstacles import NO_OBSTACLES

_BEARINGS = 12
_STEP_M, _LEAST_SAVING_M = 0.02, 0.05
_HEIGHT_M = 0.2
"""Clear of any heap, and of hands that lay a cloth."""
_MARGIN_M = 0.01
_ROOTED = ("base", "shoulder", "upper arm", "elbow", "upper elbow", "lower elbow", "forearm")
"""The arm stands beside the table, so these may show at home too. They must hide no spot where cloth can be folded."""


def rests(arm: Manipulator, layout: Layout, view: Viewpoint) -> tuple[Home, ...]:
    """In each direction from the middle of the picture, the nearest. The gate checks the way there with each plan."""
    home, model = layout.arms[arm.name].picture_pose, arm.kinematics
    if model is None or home.joints_rad is None:
        return ()
    middle_m = view.to_table(np.array([view.intrinsics.width, view.intrinsics.height]) / 2)
    height_m, furthest_m = min(_HEIGHT_M, home.tip_m[2]), np.linalg.norm(home.tip_m - middle_m) - _LEAST_SAVING_M
    sight_lines = _sight_lines(layout, view)

    def clear_along(bearing_rad: float, home_rad: Floats) -> Iterator[Home]:
        way = np.array([np.cos(bearing_rad), np.sin(bearing_rad)])
        tips_m = lifted(middle_m[:2] + np.arange(0, furthest_m + _STEP_M, _STEP_M)[:, None] * way, height_m)
        worthwhile = np.linalg.norm(tips_m - middle_m, axis=1) < furthest_m
        allowed = within_limits(tips_m[:, None], layout, NO_OBSTACLES) & (_outside_m(tips_m, view) > 0)
        joints_rad = home_rad
        for tip_m in tips_m[worthwhile & allowed]:
            with suppress(UnsafeMotion):
                if _is_out_of_sight(arm, joints_rad := posture_at(arm, joints_rad, tip_m), view, sight_lines):
                    yield taught_pose(model, arm.table_from_base, joints_rad)

    bearings_rad = np.linspace(0, 2 * np.pi, _BEARINGS, endpoint=False).tolist()
    return tuple(filter(None, (next(clear_along(bearing, home.joints_rad), None) for bearing in bearings_rad)))


def posture_at(arm: Manipulator, from_rad: Floats, tip_m: Points3) -> Floats:
    """With the elbow and the yaw of another posture, and the tool pointing down. Raises `UnsafeMotion`."""
    from app.hardware.kinematics.chain import straight_line  # Pinocchio comes with an arm's extra

    model, turned_rad = arm.kinematics, from_rad.copy()
    assert model
    target = pointing_down(arm.table_from_base, tip_m, float(yaw_of(arm.table_from_tips(from_rad))))
    turned_rad[0] += np.angle(complex(*target[:2, 3]) * complex(*model.base_from_tip(from_rad)[:2, 3]).conjugate())
    return model.follow(turned_rad, straight_line(model.base_from_tip(turned_rad), target))[-1]


def _sight_lines(layout: Layout, view: Viewpoint) -> Floats:
    """(spots, 3): from the camera towards each spot in its picture that lies within the arm's reach and workspace."""
    low_m, high_m = layout.workspace.low_m, layout.workspace.high_m
    spots_m = np.mgrid[low_m[0] : high_m[0] : _STEP_M, low_m[1] : high_m[1] : _STEP_M].reshape(2, -1).T
    spots_m = lifted(spots_m[layout.room_m(spots_m) >= 0])
    lines_m = spots_m[_outside_m(spots_m, view) < 0] - view.table_from_camera[:3, 3]
    return lines_m / np.linalg.norm(lines_m, axis=1, keepdims=True)


def _is_out_of_sight(arm: Manipulator, joints_rad: Floats, view: Viewpoint, sight_lines: Floats) -> bool:
    assert arm.kinematics
    axes_m = transform(arm.table_from_base, arm.kinematics.axes_m(arm.parts, joints_rad))
    for part, ends_m in zip(arm.parts[::-1], axes_m[::-1], strict=True):
        centres_m = np.linspace(ends_m[0], ends_m[1], 9)
        if part.name in _ROOTED:
            offsets_m = centres_m - view.table_from_camera[:3, 3]
            gaps_m = np.sqrt(np.abs(np.square(offsets_m).sum(axis=1) - np.square(sight_lines @ offsets_m.T)))
        else:
            gaps_m = _outside_m(centres_m, view)
        if (gaps_m < part.radius_m + _MARGIN_M).any():
            return False
    return True


def _outside_m(points_m: Points3, view: Viewpoint) -> Floats:
    """How far each point lies outside the pyramid that the camera sees, at least."""
    right, bottom = view.intrinsics.width, view.intrinsics.height
    edges = view.intrinsics.rays(np.array([(0, 0), (right, 0), (right, bottom), (0, bottom)]) - 0.5)
    outwards = np.cross(np.roll(edges, -1, axis=0), edges)
    in_camera_m = transform(np.linalg.inv(view.table_from_camera), points_m)
    return (in_camera_m @ (outwards / np.linalg.norm(outwards, axis=1, keepdims=True)).T).max(axis=1)
