"""Where the grippers are, and motion plans built from there one waypoint at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.arrays import Floats, Points3
from app.models.layout import Layout
from app.models.limits import MAX_TURN_RAD_S
from app.models.motion import MotionPlan

SLOW_M_S = 0.04
_SHORTEST_LEG_S = 0.02


def nearest_turn(yaw_rad: ArrayLike, near_rad: ArrayLike, period_rad: float = 2 * np.pi) -> Floats:
    """The equivalent of a yaw that lies nearest to another."""
    return np.add(near_rad, (np.subtract(yaw_rad, near_rad) + period_rad / 2) % period_rad - period_rad / 2)


@dataclass(frozen=True, eq=False)
class Stance:
    """Every gripper at one moment, in the table frame and in the layout's order of arms."""

    tips_m: Points3
    yaws_rad: Floats
    closed: NDArray[np.bool_]

    @classmethod
    def at_home(cls, layout: Layout) -> "Stance":
        homes = [arm.home for arm in layout.arms.values()]
        tips_m, yaws_deg = [home.tip_m for home in homes], [home.yaw_deg for home in homes]
        return cls(np.array(tips_m), np.radians(yaws_deg), np.zeros(len(homes), bool))

    @classmethod
    def along(cls, plan: MotionPlan, waypoint: int) -> "Stance":
        return cls(plan.tips_m[waypoint], plan.yaws_rad[waypoint], plan.closed[waypoint])

    def is_near(self, other: "Stance", distance_m: float, turn_rad: float) -> bool:
        """False where either holds NaN."""
        near = np.linalg.norm(self.tips_m - other.tips_m, axis=1) <= distance_m
        aligned = np.abs(nearest_turn(self.yaws_rad - other.yaws_rad, 0.0)) <= turn_rad
        return bool((near & aligned & (self.closed == other.closed)).all())


class Route:
    """A plan in the making. Arms that a waypoint does not name hold still."""

    def __init__(self, layout: Layout, start: Stance) -> None:
        self._layout = layout
        self._stances = [start]
        self._times_s = [0.0]

    @property
    def end(self) -> Stance:
        return self._stances[-1]

    def go(
        self,
        arms: Sequence[int],
        tips_m: ArrayLike | None = None,
        *,
        yaws_rad: ArrayLike | None = None,
        closed: bool | None = None,
        slowly: bool = False,
    ) -> None:
        """Add a waypoint, at the cell's speed."""
        last = self.end
        stance = Stance(last.tips_m.copy(), last.yaws_rad.copy(), last.closed.copy())
        for values, new in ((stance.tips_m, tips_m), (stance.yaws_rad, yaws_rad), (stance.closed, closed)):
            if new is not None:
                values[list(arms)] = new
        speed_m_s = min(self._layout.speed_m_s, SLOW_M_S) if slowly else self._layout.speed_m_s
        travel_s = np.linalg.norm(stance.tips_m - last.tips_m, axis=1).max() / speed_m_s
        turning_s = np.abs(stance.yaws_rad - last.yaws_rad).max() / MAX_TURN_RAD_S
        self._stances.append(stance)
        self._times_s.append(self._times_s[-1] + max(travel_s, turning_s, _SHORTEST_LEG_S))

    def go_home(self, arms: Sequence[int]) -> None:
        home, chosen = Stance.at_home(self._layout), list(arms)
        self.go(arms, home.tips_m[chosen], yaws_rad=nearest_turn(home.yaws_rad, self.end.yaws_rad)[chosen])

    def plan(self) -> MotionPlan:
        return MotionPlan(
            arms=tuple(self._layout.arms),
            times_s=np.array(self._times_s),
            tips_m=np.array([stance.tips_m for stance in self._stances]),
            yaws_rad=np.array([stance.yaws_rad for stance in self._stances]),
            closed=np.array([stance.closed for stance in self._stances]),
        )
