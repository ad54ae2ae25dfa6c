"""What every simulated cloth can do, whichever engine moves it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Affine, Indices, Mask, Points3
from app.models.cloth.grasp_faults import Fate, Fingers
from app.models.cloth.mesh import Mesh
from app.models.geometry import lifted, transform
from app.models.motion.plan import MAX_SPEED_M_S, MotionPlan, travel_times_s
from app.models.motion.primitives import GripperPath, PickPlace


@dataclass(frozen=True)
class Fabric:
    """Stiffness and friction are relative to a cotton tea towel on a foam mat."""

    thickness_m: float = 0.003
    stiffness: float = 1.0
    friction: float = 1.0
    spring: float = 1.0
    """How hard a sharp crease pushes itself open. At 0 it stays shut, as in pressed linen."""
    starched: bool = False
    """It does not give on the bias, so it creases in straight lines that cannot roll open."""

    @property
    def table_friction(self) -> float:
        """Coulomb's coefficient."""
        return 1.4 * self.friction

    @property
    def layer_friction(self) -> float:
        return 0.55 * self.friction


_FINGER_DEPTH_M = 0.006
_RESTING_M_S = 0.012
_WATCH_S = 0.05
_SETTLE_LIMIT_S = 1.0
"""A stack may tremble for ever; after this long undisturbed it counts as resting."""


class Cloth(ABC):
    """A cloth on the table, and the grippers that hold it. It starts flat, and at rest it costs no time."""

    positions_m: Points3
    """(vertices, 3): the middle of the fabric."""
    resting: bool
    _tips_m: dict[int, Points3]
    """Of the grippers that hold cloth."""
    _ways_m: dict[int, list[float]]
    """How far each of them may still go before it loses the cloth, and how far once it has opened."""
    _owed_s: float
    """Time that has passed and is too short for a step."""

    def __init__(self, mesh: Mesh, fabric: Fabric, table_from_cloth: Affine | None = None) -> None:
        self.mesh = mesh
        self.fabric = fabric
        self.fingers = Fingers()
        flat_m = mesh.rest_m if table_from_cloth is None else transform(table_from_cloth, mesh.rest_m)
        self.lay(lifted(flat_m, fabric.thickness_m / 2))

    @property
    @abstractmethod
    def _step_s(self) -> float: ...

    @abstractmethod
    def _hold(self, gripper: int, tip_m: Points3, vertices: Indices) -> None: ...

    @abstractmethod
    def _let_go(self, gripper: int) -> None: ...

    @abstractmethod
    def _simulate(self, from_m: Mapping[int, Points3], to_m: Mapping[int, Points3], steps: int) -> None:
        """Bring `positions_m` up to date, while the grippers that hold cloth go between these tips."""

    @property
    def surface_m(self) -> Points3:
        """(vertices, 3): the upper side of the fabric, as a camera sees it."""
        return self.positions_m + np.array([0.0, 0.0, self.fabric.thickness_m / 2])

    def grasp(self, gripper: int, tip_m: ArrayLike) -> bool:
        """Pinch every layer that lies between the fingers. False if that is none."""
        tip = np.array(tip_m, float)
        near = self._near(tip)
        caught = near[self.positions_m[near, 2] + self.fabric.thickness_m > tip[2] - _FINGER_DEPTH_M]
        self._lose(gripper)
        if (fate := next(self.fingers.fates, Fate())).missed or not len(caught):
            return False
        self._tips_m[gripper], self._ways_m[gripper] = tip, [fate.drops_after_m, fate.clings_for_m]
        self._hold(gripper, tip, caught)
        return True

    def release(self, gripper: int) -> None:
        if gripper in self._tips_m and (clings_for_m := self._ways_m[gripper][1]):
            self._ways_m[gripper] = [clings_for_m, 0.0]
        else:
            self._lose(gripper)

    def _lose(self, gripper: int) -> None:
        if self._tips_m.pop(gripper, None) is not None:
            self._let_go(gripper)
            self.disturb()

    def advance(self, tips_m: Mapping[int, Points3], duration_s: float) -> None:
        """Let time pass, while the grippers that hold cloth go in a straight line to these tips."""
        to_m = {gripper: np.array(tips_m.get(gripper, tip), float) for gripper, tip in self._tips_m.items()}
        moving = any((to_m[gripper] != tip).any() for gripper, tip in self._tips_m.items())
        if self.resting and not moving:
            return
        steps, self._owed_s = divmod(self._owed_s + duration_s, self._step_s)
        if steps:
            self._simulate(self._tips_m, to_m, int(steps))
            from_m, self._tips_m = self._tips_m, to_m
            for gripper, tip_m in from_m.items():
                self._ways_m[gripper][0] -= float(np.linalg.norm(to_m[gripper] - tip_m))
                if self._ways_m[gripper][0] < 0:
                    self._lose(gripper)
        if moving:
            self.disturb()
        else:
            self._watch(duration_s)

    def settle(self) -> None:
        while not self.resting:
            self.advance({}, _WATCH_S)

    def follow(self, plan: MotionPlan) -> None:
        """Go through a whole plan at once, and come to rest."""
        was_closed = np.zeros(len(plan.arms), bool)
        for duration_s, tips, closed in zip(np.diff(plan.times_s, prepend=0.0), plan.tips_m, plan.closed, strict=True):
            self.advance(dict(enumerate(tips)), duration_s)
            self.work_fingers(tips, was_closed, closed)
            was_closed = closed
        for gripper in np.flatnonzero(~was_closed).tolist():
            self._lose(gripper)
        self.settle()

    def work_fingers(self, tips_m: Points3, was_closed: Mask, closed: Mask) -> None:
        """Grippers that have closed pinch the cloth, and those that have opened let go."""
        for gripper in np.flatnonzero(closed != was_closed).tolist():
            if closed[gripper]:
                self.grasp(gripper, tips_m[gripper])
            else:
                self.release(gripper)

    def fold(self, picks_m: ArrayLike, places_m: ArrayLike, lift_m: float | None = None) -> None:
        """Carry the cloth between (arms, 2) table positions as a cell would, without the way there and back."""
        picks, places = np.asarray(picks_m, float)[:, :2], np.asarray(places_m, float)[:, :2]
        self.perform(PickPlace(picks, places, lift_m).path(self._top_m))

    def perform(self, path: GripperPath) -> None:
        tips, arms = path.tips_m, tuple(map(str, range(path.tips_m.shape[1])))
        closed = np.repeat(path.closed[:, None], len(arms), axis=1)
        self.follow(MotionPlan(arms, travel_times_s(tips, MAX_SPEED_M_S), tips, np.zeros(closed.shape), closed))

    def lay(self, positions_m: Points3) -> None:
        """Put the cloth down at rest in this shape, with nothing held."""
        self.positions_m = np.array(positions_m, np.float32, order="C")
        self.resting, self._tips_m, self._ways_m, self._owed_s = True, {}, {}, 0.0

    def disturb(self) -> None:
        self.resting = False
        self._watched_m, self._watched_s, self._undisturbed_s = self.positions_m.copy(), 0.0, 0.0

    def _watch(self, elapsed_s: float) -> None:
        """Contacts tremble from step to step, so rest is judged by the way travelled over many."""
        self._watched_s += elapsed_s
        self._undisturbed_s += elapsed_s
        if self._watched_s >= _WATCH_S:
            still = np.abs(self.positions_m - self._watched_m).max() < _RESTING_M_S * self._watched_s
            self.resting = bool(still) or self._undisturbed_s >= _SETTLE_LIMIT_S
            self._watched_m, self._watched_s = self.positions_m.copy(), 0.0

    def _top_m(self, point_m: Points3) -> float:
        return float(np.max(self.surface_m[self._near(point_m), 2], initial=0.0))

    def _near(self, point_m: Points3) -> Indices:
        # Reaching past one spacing catches vertices on every side of the tip, which pins the point between them.
        reach_m = max(self.fingers.reach_m, 1.05 * self.mesh.spacing_m)
        return np.flatnonzero(np.linalg.norm(self.positions_m[:, :2] - point_m[:2], axis=1) < reach_m)
