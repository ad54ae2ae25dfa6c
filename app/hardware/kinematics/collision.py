"""The arms of a cell against the table, obstacles, each other and themselves, through Pinocchio and coal."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import coal
import numpy as np
import pinocchio as pin

from app.hardware.kinematics.robots import Part
from app.hardware.manipulator import Manipulator
from app.models.arrays import Floats, Pose
from app.models.layout import Layout
from app.models.obstacles import Obstacles

TABLE_CLEARANCE_M = 0.005
_ON_THE_TABLE = ("base", "shoulder", "upper arm", "fingers")
"""The first three stand on it, and the upper arm's far end is also the elbow's. The floor holds the fingers."""
_HOUSING = ("wrist 3", "flange", "tool")
"""On the last joint, and no wider than it: unlike a hand or a camera, they cannot swing into a Franka's forearm."""
_OVERLAP_M = 0.01
"""Round ends and tapers make two capsules of one arm meet sooner than its links."""


class _Shape(NamedTuple):
    number: int
    arm: int
    part: Part


class Pair(NamedTuple):
    arm: int
    part: str
    problem: str
    """Completes "The arm would"."""
    clearance_m: float
    other_part: str | None = None
    """Of the other arm."""


class CollisionModel:
    """Of the arms that have a kinematic model. Not for two threads at once."""

    def __init__(self, manipulators: Sequence[Manipulator], layout: Layout, obstacles: Obstacles) -> None:
        self.pairs: list[Pair] = []
        self._model, self._geometry = pin.Model(), pin.GeometryModel()
        arms = [self._add_arm(arm, each) for arm, each in enumerate(manipulators) if each.kinematics]
        shapes, clearance_m = [shape for arm in arms for shape in arm], layout.clearance_m
        near = f"within {1000 * clearance_m:.0f} mm of"
        table = self._add(0, np.eye(4), coal.Halfspace(np.array([0.0, 0.0, 1.0]), 0.0))
        for shape in shapes:
            if shape.part.name not in _ON_THE_TABLE:
                self._pair(shape, table, "down to the table", TABLE_CLEARANCE_M)
        for name, low_m, high_m in obstacles.with_declared(layout):
            box = self._add(0, pin.SE3(np.eye(3), (low_m + high_m) / 2).homogeneous, coal.Box(*(high_m - low_m)))
            for shape in shapes:
                if shape.part.joint:
                    self._pair(shape, box, f"{near} {name}", clearance_m)
        for ours, theirs in product(*arms) if len(arms) == 2 else ():
            other = f"the {theirs.part.name} of arm '{manipulators[theirs.arm].name}'"
            self._pair(ours, theirs.number, f"{near} {other}", clearance_m, theirs.part.name)
        for arm in arms:
            for inner, outer in combinations(arm, 2):
                if _can_meet(inner.part, outer.part, flange=arm[-1].part.joint):
                    self._pair(outer, inner.number, f"against its own {inner.part.name}", -_OVERLAP_M)
        self._data, self._results = self._model.createData(), pin.GeometryData(self._geometry)
        for request, pair in zip(self._results.collisionRequests, self.pairs, strict=True):
            request.security_margin = pair.clearance_m

    def shortfalls_m(self, joints_rad: Mapping[int, Floats]) -> dict[Pair, Floats]:
        """For each pair that comes too near along the arms' (instants, joints): by how much, at each instant."""
        postures = np.hstack([joints_rad[arm] for arm in sorted(joints_rad)])
        models = self._model, self._data, self._geometry, self._results
        shortfalls_m: dict[Pair, Floats] = {}
        for instant, posture in enumerate(postures):
            if not pin.computeCollisions(*models, posture, False):
                continue
            for index, result in enumerate(self._results.collisionResults):
                if result.isCollision():
                    pair = self.pairs[index]
                    gap_m = pin.computeDistance(self._geometry, self._results, index).min_distance
                    amounts_m = shortfalls_m.setdefault(pair, np.zeros(len(postures)))
                    amounts_m[instant] = max(amounts_m[instant], pair.clearance_m - gap_m)
        return shortfalls_m

    def _add_arm(self, arm: int, each: Manipulator) -> list[_Shape]:
        assert each.kinematics
        joints, shapes = each.kinematics.add_joints(self._model, each.table_from_base), []
        for part in each.parts:
            axis_m = np.subtract(part.to_m, part.from_m, dtype=float)
            length_m = float(np.linalg.norm(axis_m))
            turn = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), axis_m).matrix() if length_m else np.eye(3)
            pose = pin.SE3(turn, part.from_m + axis_m / 2).homogeneous
            capsule = coal.Capsule(part.radius_m, length_m)
            number = self._add(joints[part.joint], pose if part.joint else each.table_from_base @ pose, capsule)
            shapes.append(_Shape(number, arm, part))
        return shapes

    def _add(self, joint: int, joint_from_shape: Pose, shape: coal.CollisionGeometry) -> int:
        name = str(self._geometry.ngeoms)
        return self._geometry.addGeometryObject(pin.GeometryObject(name, joint, pin.SE3(joint_from_shape), shape))

    def _pair(self, shape: _Shape, other: int, where: str, clearance_m: float, other_part: str | None = None) -> None:
        self._geometry.addCollisionPair(pin.CollisionPair(shape.number, other))
        problem = f"bring its {shape.part.name} {where}"
        self.pairs.append(Pair(shape.arm, shape.part.name, problem, clearance_m, other_part))


def _can_meet(inner: Part, outer: Part, flange: int) -> bool:
    """The capsules of links within two joints of each other overlap by design."""
    carried = outer.joint == flange and outer.name not in _HOUSING
    return outer.joint - inner.joint >= 3 or (carried and inner.name == "forearm")
