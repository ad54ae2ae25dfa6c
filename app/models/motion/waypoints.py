"""Where the grippers are, and motion plans built from there one waypoint at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.arrays import Floats, Points3
from app.models.geometry import lifted
from app.models.layout import Home, Layout
from app.models.motion.limits import MAX_TURN_RAD, MAX_TURN_RAD_S
from app.models.motion.plan import DESCENT_RAMP_S, MAX_ACCELERATION_M_S2, MotionPlan

SLOW_M_S = 0.04
SLOW_DESCENT_M = 0.02
_DESCENT_M_S = MAX_ACCELERATION_M_S2 * DESCENT_RAMP_S
_UNEXPECTED_M = 0.015
"""Contact further than this above the measured cloth is with something else."""
_SHORTEST_SEGMENT_S = 0.02


def nearest_turn(yaw_rad: ArrayLike, near_rad: ArrayLike, period_rad: float = 2 * np.pi) -> Floats:
    """The equivalent of a yaw that lies nearest to another."""
    return np.add(near_rad, (np.subtract(yaw_rad, near_rad) + period_rad / 2) % period_rad - period_rad / 2)


@dataclass(frozen=True, eq=False)
class GripperPoses:
    """Every gripper at one moment, in the table frame and in the layout's order of arms."""

    tips_m: Points3
    yaws_rad: Floats
    closed: NDArray[np.bool_]

    @classmethod
    def at_home(cls, layout: Layout) -> GripperPoses:
        """At the picture poses."""
        return cls.at([arm.picture_pose for arm in layout.arms.values()])

    @classmethod
    def at(cls, homes: Sequence[Home]) -> GripperPoses:
        """With open fingers."""
        tips_m, yaws_deg = [home.tip_m for home in homes], [home.yaw_deg for home in homes]
        return cls(np.array(tips_m), np.radians(yaws_deg), np.zeros(len(homes), bool))

    @classmethod
    def along(cls, plan: MotionPlan, waypoint: int) -> GripperPoses:
        return cls(plan.tips_m[waypoint], plan.yaws_rad[waypoint], plan.closed[waypoint])

    def is_near(self, other: GripperPoses, distance_m: float, turn_rad: float) -> bool:
        """False where either holds NaN."""
        near = np.linalg.norm(self.tips_m - other.tips_m, axis=1) <= distance_m
        aligned = np.abs(nearest_turn(self.yaws_rad - other.yaws_rad, 0.0)) <= turn_rad
        return bool((near & aligned & (self.closed == other.closed)).all())


class PlanBuilder:
    """A plan in the making. Arms that a waypoint does not name hold still.

    With `flowing`, arms that can do so stop only for their fingers and around a descent.
    """

    def __init__(self, layout: Layout, start: GripperPoses, flowing: bool = False) -> None:
        self._layout, self._flowing = layout, flowing and layout.flows
        self._elbows: list[tuple[int, int, float]] = []
        self._waypoints = [start]
        self._times_s = [0.0]
        self._joint_moves: list[tuple[int, int, Floats]] = []
        self._descents: list[tuple[int, int, float]] = []

    @property
    def end(self) -> GripperPoses:
        return self._waypoints[-1]

    def go(
        self,
        arms: Sequence[int],
        tips_m: ArrayLike | None = None,
        *,
        yaws_rad: ArrayLike | None = None,
        closed: bool | None = None,
        most_m_s: float = np.inf,
    ) -> None:
        """Add a waypoint, at the cell's speed unless that is more than `most_m_s`."""
        last = self.end
        poses = GripperPoses(last.tips_m.copy(), last.yaws_rad.copy(), last.closed.copy())
        for values, new in ((poses.tips_m, tips_m), (poses.yaws_rad, yaws_rad), (poses.closed, closed)):
            if new is not None:
                values[list(arms)] = new
        self._append(poses, min(self._layout.speed_m_s, most_m_s))

    def meanwhile(self, poses: Mapping[int, Home]) -> None:
        """These arms go to their poses during the last segment."""
        end, _ = self._waypoints.pop(), self._times_s.pop()
        for arm, pose in poses.items():
            end.tips_m[arm], end.yaws_rad[arm] = pose.tip_m, nearest_turn(np.radians(pose.yaw_deg), end.yaws_rad[arm])
            if pose.joints_rad is not None:
                self._joint_moves.append((len(self._waypoints), arm, pose.joints_rad))
        self._append(end, self._layout.speed_m_s)

    def swing_elbows(self, swings_rad: Mapping[int, float]) -> None:
        """During the last segment."""
        self._elbows += [(len(self._waypoints) - 1, arm, swing) for arm, swing in swings_rad.items() if swing]

    def _append(self, poses: GripperPoses, speed_m_s: float) -> None:
        last = self.end
        travel_s = np.linalg.norm(poses.tips_m - last.tips_m, axis=1).max() / speed_m_s
        turning_s = np.abs(poses.yaws_rad - last.yaws_rad).max() / MAX_TURN_RAD_S
        self._waypoints.append(poses)
        self._times_s.append(self._times_s[-1] + max(travel_s, turning_s, _SHORTEST_SEGMENT_S))

    def descend(self, arms: Sequence[int], lowest_m: ArrayLike, top_m: ArrayLike, close: bool = False) -> None:
        """Straight down until contact, or else to `lowest_m`. It is slow from just above the expected `top_m`."""
        tips_m = self.end.tips_m[list(arms)]
        top_m = np.maximum(np.broadcast_to(top_m, len(arms)), lowest_m)
        slow_from_m = np.minimum(top_m + SLOW_DESCENT_M, tips_m[:, 2])
        for heights_m, most_m_s, closed in ((slow_from_m, _DESCENT_M_S, None), (lowest_m, SLOW_M_S, close)):
            self.go(arms, lifted(tips_m[:, :2], heights_m), closed=closed, most_m_s=most_m_s)
            waypoint = len(self._waypoints) - 1
            self._descents += [
                (waypoint, arm, top + _UNEXPECTED_M) for arm, top in zip(arms, top_m.tolist(), strict=True)
            ]

    def go_turned(self, arms: Sequence[int], tips_m: ArrayLike, yaws_rad: Floats) -> None:
        """Travel and turn, in as many segments as leave no doubt about the way round or about the speed."""
        last, chosen = self.end, list(arms)
        on_the_spot = not self._flowing and any(arm.turns_on_the_spot for arm in self._layout.arms.values())
        turned_m = last.tips_m[chosen] if on_the_spot else np.asarray(tips_m)
        if np.abs(yaws_rad - last.yaws_rad[chosen]).max() > MAX_TURN_RAD:
            self.go(arms, (last.tips_m[chosen] + turned_m) / 2, yaws_rad=(last.yaws_rad[chosen] + yaws_rad) / 2)
        self.go(arms, turned_m, yaws_rad=yaws_rad)
        if on_the_spot:
            self.go(arms, tips_m)

    def go_to(self, poses: Mapping[int, Home]) -> None:
        """Each arm to its pose: those that were taught go in joint space, after the others."""
        for taught in (False, True):
            chosen = {arm: pose for arm, pose in poses.items() if (pose.joints_deg is not None) == taught}
            if not chosen:
                continue
            arms, tips_m = list(chosen), [pose.tip_m for pose in chosen.values()]
            yaws_rad = nearest_turn(np.radians([pose.yaw_deg for pose in chosen.values()]), self.end.yaws_rad[arms])
            if taught:
                self.go([])
                self.meanwhile(chosen)
            else:
                self.go_turned(arms, tips_m, yaws_rad)

    def go_home(self, arms: Sequence[int]) -> None:
        self.go_to({index: arm.home for index, arm in enumerate(self._layout.arms.values()) if index in arms})

    def leave_picture_poses(self) -> None:
        """A wrist camera takes its pictures over the cloth, where it is in the other arm's way."""
        self.go_home([index for index, arm in enumerate(self._layout.arms.values()) if arm.picture])

    def take_picture_poses(self) -> None:
        self.go_to({index: arm.picture for index, arm in enumerate(self._layout.arms.values()) if arm.picture})

    def plan(self) -> MotionPlan:
        return MotionPlan(
            arms=tuple(self._layout.arms),
            times_s=np.array(self._times_s),
            tips_m=np.array([poses.tips_m for poses in self._waypoints]),
            yaws_rad=np.array([poses.yaws_rad for poses in self._waypoints]),
            closed=np.array([poses.closed for poses in self._waypoints]),
            joint_moves=tuple(self._joint_moves),
            descents=tuple(self._descents),
            flows=self._flows() if self._flowing else (),
            elbows=tuple(self._elbows),
        )

    def _flows(self) -> tuple[tuple[int, int], ...]:
        descents = {waypoint for waypoint, *_ in self._descents}
        grips = {at for at, (was, now) in enumerate(pairwise(self._waypoints), 1) if (was.closed != now.closed).any()}
        stops = sorted({0, len(self._waypoints) - 1} | grips | descents | {waypoint - 1 for waypoint in descents})
        return tuple((first, last) for first, last in pairwise(stops) if last not in descents)
