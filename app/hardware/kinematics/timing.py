"""From lines with corners to one timed motion of all arms: parabolic blends, and then TOPP-RA.

A path's parameter is shared by the arms, so whatever its timing, they pass each of its points together.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from toppra import PolynomialPath
from toppra.algorithm import TOPPRA
from toppra.constraint import LinearConstraint

from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.kinematics.chain import Kinematics
from app.models.arrays import Floats, Indices
from app.models.errors import UnsafeMotion
from app.models.motion.limits import MAX_TURN_RAD_S
from app.models.motion.plan import MAX_ACCELERATION_M_S2, MAX_SPEED_M_S

LIMIT_SHARE = 0.8
"""Of the maker's speeds and accelerations: a controller's own profile peaks above ours."""
_MOST_RAD_S2 = 4.0
"""A Franka's driver needs half as much again to keep to a trajectory, and a Panda's joint 2 has 7.5."""
_AIM, _JOINT_AIM = 0.99, 0.9
"""Of each limit, since they are held at the knots and checked between them too."""
_BLEND_M, _STEP_M = 0.035, 0.01
"""How far before a corner its rounding begins, and the greatest step between knots."""
_TURN_M, _JOINT_M = MAX_SPEED_M_S / MAX_TURN_RAD_S, 0.125
"""The length that a radian of the tool, and of a joint, counts for."""
_NO_MOTION_M = 1e-5
_FAR_M_S2 = 100.0
"""Never reached. From its own bound of 1e8, the solver's rounding errors make one path in twenty look impossible."""
_FACETS = np.pi / 16 + np.pi / 8 * np.arange(8)
"""With their opposites, the sides of a polygon inside the circle of allowed accelerations."""


class SmoothPath(NamedTuple):
    """At its knots and half way between them: the even rows are the knots."""

    along_m: Floats
    joints_rad: dict[int, Floats]
    poses: dict[int, Floats]
    """`base_from_tip`"""
    pieces: Indices
    """The piece that each row stems from."""


def blended(pieces: Sequence[Mapping[int, Floats]], models: Mapping[int, Kinematics]) -> SmoothPath | None:
    """Each piece gives every arm's (instants, joints), evenly spaced. None where nothing moves."""
    lengths_m = np.array([_length_m(piece, models) for piece in pieces])
    kept = np.flatnonzero(lengths_m > _NO_MOTION_M)
    if not len(kept):
        return None
    lengths_m = lengths_m[kept]
    corners_m = np.append(0.0, np.cumsum(lengths_m))
    rows = [np.hstack([pieces[index][arm] for arm in models]) for index in kept.tolist()]
    curves = [
        CubicSpline(np.linspace(*ends_m, len(row)), row) for ends_m, row in zip(pairwise(corners_m), rows, strict=True)
    ]
    widths_m = np.minimum(_BLEND_M, np.minimum(lengths_m[:-1], lengths_m[1:]) / 2)
    along_m = _stations_m(corners_m, widths_m)
    owners = np.searchsorted(corners_m[1:-1], along_m)
    joints_rad = np.vstack([curve(along_m[owners == index]) for index, curve in enumerate(curves)])
    for corner_m, width_m, (before, after) in zip(corners_m[1:-1], widths_m, pairwise(curves), strict=True):
        within_m = np.maximum(width_m - np.abs(along_m - corner_m), 0.0)
        joints_rad += np.outer(within_m**2 / (4 * width_m), after(corner_m, 1) - before(corner_m, 1))
    splits = np.cumsum([len(model.low_rad) for model in models.values()])[:-1]
    by_arm = dict(zip(models, np.hsplit(joints_rad, splits), strict=True))
    return SmoothPath(along_m, by_arm, {arm: models[arm].base_from_tip(by_arm[arm]) for arm in models}, kept[owners])


def fastest(path: SmoothPath, models: Mapping[int, Kinematics], speed_m_s: float) -> dict[int, JointTrajectory]:
    """The quickest timing within the limits of every tip, tool and joint."""
    knots_m = path.along_m[::2]
    steps_m = np.diff(knots_m)
    slopes, bends, paces, tangents = [], [], [], {}
    for arm, model in models.items():
        joint_slopes, joint_bends = _derivatives(path.joints_rad[arm], steps_m)
        most_rad_s2 = np.minimum(_JOINT_AIM * LIMIT_SHARE * model.accelerations_rad_s2, _MOST_RAD_S2)
        tip_slopes, tip_bends = _derivatives(path.poses[arm][:, :3, 3], steps_m)
        tip_paces = np.linalg.norm(tip_slopes, axis=2, keepdims=True)
        ahead = (tip_bends * tip_slopes).sum(axis=2, keepdims=True) / (tip_paces + 1e-12)
        aside = np.sqrt(np.maximum(np.square(tip_bends).sum(axis=2, keepdims=True) - ahead**2, 0.0))
        most_m_s2 = MAX_ACCELERATION_M_S2 * np.cos(_FACETS[0])
        slopes += [joint_slopes / most_rad_s2, tip_paces * np.cos(_FACETS) / most_m_s2]
        bends += [joint_bends / most_rad_s2, (ahead * np.cos(_FACETS) + aside * np.sin(_FACETS)) / most_m_s2]
        turn_rates = np.linalg.norm(_derivatives(path.poses[arm][:, :3, :3].reshape(-1, 9), steps_m)[0], axis=2)
        paces += [
            (np.abs(joint_slopes) / (LIMIT_SHARE * model.speeds_rad_s)).max(axis=2),
            tip_paces[..., 0] / speed_m_s,
            turn_rates / np.sqrt(2) / MAX_TURN_RAD_S,
        ]
        shorter_before = (steps_m[:-1] < steps_m[1:])[:, None]  # a short step has no time to make up for an error
        inner = np.where(shorter_before, joint_slopes[1, :-1], joint_slopes[0, 1:])
        tangents[arm] = np.pad(inner, ((1, 1), (0, 0)))
    limits = _Limits(np.concatenate(slopes, axis=2), np.concatenate(bends, axis=2), np.max(paces, axis=0), steps_m)
    line = PolynomialPath([[0.0, 1.0]], 0.0, knots_m[-1])
    rates_m_s = TOPPRA([limits], line, knots_m, solver_wrapper="seidel").compute_parameterization(0, 0)[1]
    if rates_m_s is None or not (rates_m_s[1:-1] > 0).all():
        raise UnsafeMotion("No pace was found at which the arms can follow that path.")
    times_s = np.append(0.0, np.cumsum(2 * steps_m / (rates_m_s[:-1] + rates_m_s[1:])))

    def timed(arm: int, stretch: float) -> JointTrajectory:
        return JointTrajectory(
            stretch * times_s, path.joints_rad[arm][::2], tangents[arm] * rates_m_s[:, None] / stretch
        )

    # Where the pace changes quickly, the curve between two knots can overshoot the speed that is held at them.
    peak_m_s = max(tip_rates(timed(arm, 1.0), model)[0] for arm, model in models.items())
    return {arm: timed(arm, max(1.0, peak_m_s / (_AIM * speed_m_s))) for arm in models}


def tip_rates(trajectory: JointTrajectory, model: Kinematics) -> tuple[float, float, float]:
    """The tip's greatest speed and acceleration, and the tool's fastest turn, from the trajectory alone."""
    times_s, steps_s = trajectory.times_s, np.diff(trajectory.times_s)
    poses = model.base_from_tip(trajectory.at(_with_middles(times_s))[0])
    velocities, accelerations = _derivatives(poses[:, :3, 3], steps_s)
    turning = _derivatives(poses[:, :3, :3].reshape(-1, 9), steps_s)[0] / np.sqrt(2)
    speed_m_s, acceleration_m_s2, turn_rad_s = (
        float(np.linalg.norm(each, axis=2).max()) for each in (velocities, accelerations, turning)
    )
    return speed_m_s, acceleration_m_s2, turn_rad_s


class _Limits(LinearConstraint):
    """`slopes` and `bends` are (start or end, steps, limits), in shares of each limit on acceleration.

    `paces` are (start or end, steps): the seconds that a metre of the path needs at least.
    """

    def __init__(self, slopes: Floats, bends: Floats, paces: Floats, steps_m: Floats) -> None:
        super().__init__()
        self.dof, self.identical = 1, True
        # Within a step the path's acceleration is constant, so its squared speed at the end follows from the start's.
        rows = np.hstack([slopes[0], slopes[1] + 2 * steps_m[:, None] * bends[1]]), np.hstack(list(bends))
        self._a, self._b = (np.vstack([each, 0 * each[:1]]) for each in rows)
        paces = np.maximum(np.append(paces[0], 0.0), np.append(0.0, paces[1]))
        self._squared_rates = np.column_stack([0 * paces, (_AIM / np.maximum(paces, 1.0)) ** 2])

    def compute_constraint_params(self, *_: object) -> tuple[Floats | None, ...]:
        both_ways = np.vstack([np.eye(self._a.shape[1]), -np.eye(self._a.shape[1])])
        shares, bounds = np.full(len(both_ways), _AIM), np.tile([-_FAR_M_S2, _FAR_M_S2], (len(self._a), 1))
        return self._a, self._b, 0 * self._a, both_ways, shares, bounds, self._squared_rates


def _length_m(piece: Mapping[int, Floats], models: Mapping[int, Kinematics]) -> float:
    """By its longest step, of whichever tip, tool or joint has furthest to go."""
    lengths_m = []
    for arm, joints_rad in piece.items():
        changes = np.diff(models[arm].base_from_tip(joints_rad), axis=0)
        steps_m = [
            np.linalg.norm(changes[:, :3, 3], axis=1),
            _TURN_M * np.linalg.norm(changes[:, :3, :3], axis=(1, 2)) / np.sqrt(2),
            _JOINT_M * np.abs(np.diff(joints_rad, axis=0)).max(axis=1),
        ]
        lengths_m.append(np.max(steps_m) * len(changes))
    return float(max(lengths_m))


def _stations_m(corners_m: Floats, widths_m: Floats) -> Floats:
    """Knots, with one wherever the curvature jumps, and the points half way between them."""
    inner_m = corners_m[1:-1]
    breaks_m = np.sort(np.concatenate([inner_m - widths_m, inner_m, inner_m + widths_m, corners_m[-1:]]))
    breaks_m = np.append(0.0, breaks_m[np.diff(breaks_m, append=np.inf) > _NO_MOTION_M / 4])
    spans = [np.linspace(*ends_m, 2 + int(np.ptp(ends_m) / _STEP_M), endpoint=False) for ends_m in pairwise(breaks_m)]
    return _with_middles(np.concatenate([*spans, corners_m[-1:]]))


def _with_middles(knots: Floats) -> Floats:
    return np.interp(np.arange(2 * len(knots) - 1) / 2, np.arange(len(knots)), knots)


def _derivatives(values: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """The first and the second, (start or end, steps, columns) each, of the parabola through each step's three rows."""
    first, middle, last, steps = values[:-2:2], values[1::2], values[2::2], steps[:, None]
    slopes, bends = (last - first) / steps, 4 * (first - 2 * middle + last) / steps**2
    return np.array([slopes - bends * steps / 2, slopes + bends * steps / 2]), np.array([bends, bends])
