"""What every simulated cloth can do, whichever engine moves it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Indices, Points3
from app.models.cloth.fabric import Fabric
from app.models.cloth.mesh import Mesh
from app.models.geometry import lifted
from app.models.motion import MAX_SPEED_M_S, MotionPlan, carrying_arcs, travel_times_s

_FINGER_REACH_M = 0.008
_FINGER_DEPTH_M = 0.006
_SETTLE_STEP_S = 0.05
_SETTLE_LIMIT_S = 1.0


class Cloth(ABC):
    """A cloth on the table, and the grippers that hold it."""

    positions_m: Points3
    """(vertices, 3): the middle of the fabric."""

    def __init__(self, mesh: Mesh, fabric: Fabric) -> None:
        self.mesh = mesh
        self.fabric = fabric
        self.misses: Iterator[bool] = repeat(False)
        """Says of each grasp in turn whether the fingers slip off."""

    @property
    def surface_m(self) -> Points3:
        """(vertices, 3): the upper side of the fabric, as a camera sees it."""
        return self.positions_m + np.array([0.0, 0.0, self.fabric.thickness_m / 2])

    @property
    @abstractmethod
    def resting(self) -> bool: ...

    @abstractmethod
    def _hold(self, gripper: int, tip_m: Points3, vertices: Indices) -> None: ...

    @abstractmethod
    def release(self, gripper: int) -> None: ...

    @abstractmethod
    def advance(self, tips_m: Mapping[int, Points3], duration_s: float) -> None:
        """Let time pass, while the grippers that hold cloth go in a straight line to these tips."""

    def grasp(self, gripper: int, tip_m: ArrayLike) -> bool:
        """Pinch every layer that lies between the fingers. False if that is none."""
        tip = np.asarray(tip_m, float)
        near = self._near(tip)
        caught = near[self.positions_m[near, 2] + self.fabric.thickness_m > tip[2] - _FINGER_DEPTH_M]
        if next(self.misses) or not len(caught):
            return False
        self._hold(gripper, tip, caught)
        return True

    def settle(self) -> None:
        for _ in range(round(_SETTLE_LIMIT_S / _SETTLE_STEP_S)):
            if self.resting:
                return
            self.advance({}, _SETTLE_STEP_S)

    def follow(self, plan: MotionPlan) -> None:
        """Go through a whole plan at once, and come to rest."""
        was_closed = np.zeros(len(plan.arms), bool)
        for duration_s, tips, closed in zip(np.diff(plan.times_s, prepend=0.0), plan.tips_m, plan.closed, strict=True):
            self.advance(dict(enumerate(tips)), duration_s)
            for gripper in np.flatnonzero(closed != was_closed).tolist():
                if closed[gripper]:
                    self.grasp(gripper, tips[gripper])
                else:
                    self.release(gripper)
            was_closed = closed
        self.settle()

    def fold(self, picks_m: ArrayLike, places_m: ArrayLike, lift_m: float | None = None) -> None:
        """Carry the cloth between (arms, 2) table positions as a cell would, without the way there and back."""
        picks, places = np.asarray(picks_m, float)[:, :2], np.asarray(places_m, float)[:, :2]
        release_m = [self.top_m(pick) + self.top_m(place) for pick, place in zip(picks, places, strict=True)]
        tips = carrying_arcs(lifted(picks), lifted(places, release_m), lift_m)
        closed = np.ones(tips.shape[:2], bool)
        closed[-1] = False
        arms = tuple(map(str, range(len(picks))))
        self.follow(MotionPlan(arms, travel_times_s(tips, MAX_SPEED_M_S), tips, np.zeros(closed.shape), closed))

    def top_m(self, point_m: Points3) -> float:
        """The height of the cloth near a table position; 0 where there is none."""
        return float(np.max(self.surface_m[self._near(point_m), 2], initial=0.0))

    def _near(self, point_m: Points3) -> Indices:
        # Reaching past one spacing catches vertices on every side of the tip, which pins the point between them.
        reach_m = max(_FINGER_REACH_M, 1.05 * self.mesh.spacing_m)
        return np.flatnonzero(np.linalg.norm(self.positions_m[:, :2] - point_m[:2], axis=1) < reach_m)
