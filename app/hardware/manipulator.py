"""An arm with its gripper, seen from the table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from app.hardware.devices import Arm, Gripper
from app.hardware.kinematics.robots import Part, camera_part
from app.models.arrays import Floats, Points3, Pose
from app.models.geometry import lifted, transform
from app.models.layout import ArmLayout, Home
from app.models.motion.plan import tip_rotation
from app.models.motion.waypoints import GripperPoses

if TYPE_CHECKING:
    from app.hardware.kinematics.chain import Kinematics

_UNMODELLED_RADIUS_M, _UNMODELLED_HEIGHTS_M = 0.05, np.arange(0.02, 0.3, 0.04)


class Manipulator:
    def __init__(
        self, name: str, layout: ArmLayout, arm: Arm, gripper: Gripper, kinematics: Kinematics | None = None
    ) -> None:
        self.name, self.arm, self.gripper, self.kinematics = name, arm, gripper, kinematics
        self.table_from_base = layout.table_from_base.matrix
        self.tip_from_camera: Pose | None = None
        """Of the camera on its wrist."""

    def table_from_tip(self) -> Pose:
        """As the controller last reported it."""
        return self.table_from_base @ self.arm.state().base_from_tip

    def table_from_tips(self, joints_rad: Floats) -> Floats:
        """(..., 4, 4): by its kinematic model."""
        assert self.kinematics
        return self.table_from_base @ self.kinematics.base_from_tip(joints_rad)

    @property
    def parts(self) -> tuple[Part, ...]:
        """The capsules of its links, its hand and whatever else its flange carries."""
        model = self.kinematics
        assert model
        if self.tip_from_camera is None:
            return model.parts
        return (*model.parts, camera_part(len(model.low_rad), model.flange_from_tip @ self.tip_from_camera))

    def spheres_m(self) -> Floats:
        """(spheres, 4): centres in the table frame and radii, which together hold the arm as it stands now.

        Of an arm without a model, only its base and a column above its tip are known.
        """
        joints_rad = self.arm.state().joints_rad
        if self.kinematics is None or joints_rad is None:
            feet_m = np.array([self.table_from_base[:3, 3], self.table_from_tip()[:3, 3]])
            centres_m = feet_m[:, None] + lifted(np.zeros((len(_UNMODELLED_HEIGHTS_M), 2)), _UNMODELLED_HEIGHTS_M)
            return lifted(centres_m.reshape(-1, 3), _UNMODELLED_RADIUS_M)
        axes_m = transform(self.table_from_base, self.kinematics.axes_m(self.parts, joints_rad))
        return np.vstack(
            [
                lifted(
                    np.linspace(start_m, end_m, 2 + int(2 * np.linalg.norm(end_m - start_m) / part.radius_m)),
                    part.radius_m,
                )
                for part, (start_m, end_m) in zip(self.parts, axes_m, strict=True)
            ]
        )

    def has_joints_at(self, joints_rad: Floats, within_rad: float) -> bool:
        """False for NaN."""
        measured_rad = self.arm.state().joints_rad
        return measured_rad is not None and bool(np.abs(measured_rad - joints_rad).max() <= within_rad)


def taught_pose(kinematics: Kinematics, table_from_base: Pose, joints_rad: Floats) -> Home:
    """Joint positions, with the tip that they give."""
    pose = table_from_base @ kinematics.base_from_tip(joints_rad)
    joints_deg, yaw_deg = tuple(np.degrees(joints_rad).tolist()), float(np.degrees(yaw_of(pose)))
    return Home.model_construct(joints_deg=joints_deg, tip_m=tuple(pose[:3, 3].tolist()), yaw_deg=yaw_deg)


def yaw_of(table_from_tip: Floats) -> Floats:
    """(...,): the direction along which the fingers close, seen from above."""
    return np.arctan2(table_from_tip[..., 1, 1], table_from_tip[..., 0, 1])


def pointing_down(table_from_base: Pose, tip_m: Points3, yaw_rad: float) -> Pose:
    """`base_from_tip` of a tool that points at the table, with fingers that close along `yaw_rad`."""
    table_from_tip = np.eye(4)
    table_from_tip[:3, :3], table_from_tip[:3, 3] = tip_rotation(yaw_rad), tip_m
    return np.linalg.solve(table_from_base, table_from_tip)


def measure(manipulators: Sequence[Manipulator]) -> GripperPoses:
    poses = np.array([manipulator.table_from_tip() for manipulator in manipulators])
    closed = np.array([manipulator.gripper.state().closed for manipulator in manipulators])
    return GripperPoses(poses[:, :3, 3], yaw_of(poses), closed)
