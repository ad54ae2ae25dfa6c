"""Timed gripper poses: the one description of motion that arms, simulator and preview all follow."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.arrays import Floats, Points2, Points3
from app.models.geometry import lifted

MAX_SPEED_M_S = 0.25
_ARC_WAYPOINTS = 7
LIFT_PER_LENGTH = {1: 0.32, 2: 0.38}
"""By the number of arms. A flap that hangs from one corner collapses sideways if it is lifted as high."""


@dataclass(frozen=True, eq=False)
class MotionPlan:
    """Waypoints in the table frame, joined by straight lines, with the tools pointing down.

    All arms reach each waypoint together. There the grippers take the state in `closed`, and only then go on.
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

    @property
    def joints_rad(self) -> dict[tuple[int, int], Floats]:
        """By waypoint and arm."""
        return {(waypoint, arm): joints_rad for waypoint, arm, joints_rad in self.joint_moves}


def carrying_arcs(picks_m: ArrayLike, places_m: ArrayLike, lift_m: float | None = None) -> Points3:
    """(waypoints, arms, 3): the grippers' way from (arms, 3) grasp points to (arms, 3) release points.

    The arc stays inside the half circle that a taut flap would sweep, so the rest of the cloth is not dragged.
    """
    picks, places = np.asarray(picks_m, float), np.asarray(places_m, float)
    lengths_m = np.linalg.norm((places - picks)[:, :2], axis=1)
    lifts_m = LIFT_PER_LENGTH[len(picks)] * lengths_m if lift_m is None else np.full(len(picks), lift_m)
    angles = np.linspace(0.0, np.pi, _ARC_WAYPOINTS)[:, None, None]
    return (
        picks
        + (places - picks) * (1 - np.cos(angles)) / 2
        + lifted(np.zeros_like(picks[:, :2]), lifts_m) * np.sin(angles)
    )


def travel_times_s(tips_m: Points3, speed_m_s: ArrayLike) -> Floats:
    """When each of (waypoints, arms, 3) is reached if the arm with furthest to go keeps this speed on each leg."""
    legs_m = np.linalg.norm(np.diff(tips_m, axis=0), axis=2).max(axis=1)
    return np.concatenate([[0.0], np.cumsum(legs_m / np.asarray(speed_m_s))])


def without_stretch(picks_m: Points2, places_m: Points2) -> Points2:
    """The (arms, 2) places, no further apart than their picks."""
    held_m, placed_m = (np.linalg.norm(ends[0] - ends[-1]) for ends in (picks_m, places_m))
    if placed_m <= held_m:
        return places_m
    middle_m = places_m.mean(axis=0)
    return middle_m + (places_m - middle_m) * held_m / placed_m
