"""An arm with its gripper, seen from the table."""

from collections.abc import Sequence

import numpy as np

from app.hardware.devices import Arm, Gripper
from app.models.arrays import Points3, Pose
from app.models.layout import ArmLayout
from app.models.route import Stance


class Manipulator:
    def __init__(self, name: str, layout: ArmLayout, arm: Arm, gripper: Gripper) -> None:
        self.name, self.arm, self.gripper = name, arm, gripper
        self.table_from_base = layout.table_from_base.matrix

    def table_from_tip(self) -> Pose:
        """As the controller last reported it."""
        return self.table_from_base @ self.arm.state().base_from_tip


def pointing_down(table_from_base: Pose, tip_m: Points3, yaw_rad: float) -> Pose:
    """`base_from_tip` of a tool that points at the table, with fingers that close along `yaw_rad`."""
    cos, sin = np.cos(yaw_rad), np.sin(yaw_rad)
    x, y, z = tip_m
    return np.linalg.solve(table_from_base, [[-sin, cos, 0, x], [cos, sin, 0, y], [0, 0, -1, z], [0, 0, 0, 1]])


def measure(manipulators: Sequence[Manipulator]) -> Stance:
    poses = np.array([manipulator.table_from_tip() for manipulator in manipulators])
    closed = np.array([manipulator.gripper.state().closed for manipulator in manipulators])
    return Stance(poses[:, :3, 3], np.arctan2(poses[:, 1, 1], poses[:, 0, 1]), closed)
