"""Timed gripper poses: the one description of motion that arms, simulator and preview all follow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.arrays import Floats, Points3

MAX_SPEED_M_S = 0.25
RAMP_S, DESCENT_RAMP_S = 0.25, 0.1
"""The time in which an arm reaches a segment's speed, and brakes from it. A descent must brake soon after contact."""
MAX_ACCELERATION_M_S2 = MAX_SPEED_M_S / RAMP_S


@dataclass(frozen=True, eq=False)
class MotionPlan:
    """Waypoints in the table frame, joined by straight lines, with the tools pointing down.

    All arms reach each waypoint together. There the grippers take the state in `closed`, and only then go on.
    Within one of the `flows` they pass the waypoints without stopping.
    """

    arms: tuple[str, ...]
    times_s: Floats
    """(waypoints,), rising from 0."""
    tips_m: Points3
    """(waypoints, arms, 3)"""
    yaws_rad: Floats
    """(waypoints, arms): the direction along which the fingers close, from the table's x axis."""
    closed: NDArray[np.bool_]
    """(waypoints, arms)"""
    joint_moves: tuple[tuple[int, int, Floats], ...] = ()
    """A waypoint, an arm and the joints that take it there along a straight line in joint space, with any tilt."""
    descents: tuple[tuple[int, int, float], ...] = ()
    """A waypoint, an arm that goes straight down to it and stops on contact, and the greatest height at which
    contact is expected."""
    flows: tuple[tuple[int, int], ...] = ()
    """A first and a last waypoint, between which the arms do not stop. They round the corners in between, and take
    as long as their limits need, or else the plan's time."""
    elbows: tuple[tuple[int, int, float], ...] = ()
    """A waypoint within a flow, an arm with seven joints, and how far it swings its elbow on the line to there."""

    @property
    def joints_rad(self) -> dict[tuple[int, int], Floats]:
        """By waypoint and arm."""
        return {(waypoint, arm): joints_rad for waypoint, arm, joints_rad in self.joint_moves}

    def descents_to(self, waypoint: int) -> dict[int, float]:
        """The highest expected contact, by arm."""
        return {arm: highest_m for at, arm, highest_m in self.descents if at == waypoint}

    @property
    def ramps_s(self) -> Floats:
        """(waypoints - 1,)"""
        return np.array([DESCENT_RAMP_S if self.descents_to(at) else RAMP_S for at in range(1, len(self.times_s))])

    def slowed(self, least_s: Floats) -> MotionPlan:
        """With at least these (waypoints - 1,) durations."""
        return replace(self, times_s=np.append(0.0, np.cumsum(np.maximum(np.diff(self.times_s), least_s))))

    def after_contact(self, waypoint: int, tips_m: Points3) -> MotionPlan:
        """The rest of the plan, from the (arms, 3) tips at which the descent to a waypoint has ended.

        The fingers close there, and no arm that met the cloth goes lower again until they have opened.
        """
        rest = np.r_[waypoint, waypoint : len(self.times_s)]
        path_m, closed = self.tips_m[rest], self.closed[rest]
        closed[0] = self.closed[waypoint - 1]
        for arm in self.descents_to(waypoint):
            until = 2 + int(np.argmin(np.append(closed[1:, arm], False)))
            path_m[:until, arm, 2] = np.maximum(path_m[:until, arm, 2], tips_m[arm, 2])
        times_s = np.append(0.0, self.times_s[waypoint:] - self.times_s[waypoint] + RAMP_S)
        shift = 1 - waypoint
        marks: dict[str, Any] = {
            name: tuple((at + shift, arm, value) for at, arm, value in getattr(self, name) if at > waypoint)
            for name in ("joint_moves", "descents", "elbows")
        }
        flows = tuple((first + shift, last + shift) for first, last in self.flows if first >= waypoint)
        return MotionPlan(self.arms, times_s, path_m, self.yaws_rad[rest], closed, flows=flows, **marks)


def tip_rotation(yaw_rad: float) -> Floats:
    """(3, 3), in the table frame: a tip whose z points down, and whose fingers close along its y, at this yaw."""
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    return np.array([[-sin, cos, 0], [cos, sin, 0], [0, 0, -1]])


def travel_times_s(tips_m: Points3, speed_m_s: ArrayLike) -> Floats:
    """When each of (waypoints, arms, 3) is reached if the arm with furthest to go keeps this speed on each segment."""
    segments_m = np.linalg.norm(np.diff(tips_m, axis=0), axis=2).max(axis=1)
    return np.concatenate([[0.0], np.cumsum(segments_m / np.asarray(speed_m_s))])
