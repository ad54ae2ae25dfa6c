"""Universal Robots arms, CB3 and e-Series."""

from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from app.hardware.arms.base import RobotArm, RobotSettings
from app.hardware.calibration.transforms import rigid
from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.sdk_process import Extra, SdkProcess
from app.models.arrays import Pose
from app.models.motion.plan import MAX_SPEED_M_S

_ON_THE_SPOT_M = 0.001
_FASTEST_TURN_RAD_S = 1.5


class UrSettings(RobotSettings):
    extra = Extra("ur", ("rtde_control", "pinocchio", "toppra"))

    model: Literal["ur3", "ur5", "ur10", "ur3e", "ur5e", "ur10e"]

    @property
    def senses_contact(self) -> bool:
        return self.contact_sensing and self.has_force_sensor

    @property
    def has_force_sensor(self) -> bool:
        """A CB3 only estimates force, from its motors' currents."""
        return self.model.endswith("e")

    @property
    def guiding_note(self) -> str:
        return (
            f"It floats on the pendant's payload, which agrees with {self.payload_kg:g} kg. "
            "A controller that is too old to report it stays stiff: use the pendant's freedrive button."
        )

    def arming_note(self) -> str:
        return "the force and speed limits of its pendant's safety configuration"

    def build(self) -> UrArm:
        return UrArm(self)

    def process(self) -> SdkProcess:
        return SdkProcess(
            f"UR arm at {self.host}",
            "app.hardware.arms.ur_link:UrLink",
            host=self.host,
            flange_from_tip=_six_numbers(self.flange_from_tip),
            payload_kg=self.payload_kg,
            payload_centre_m=self.payload_centre_m if "payload_centre_m" in self.model_fields_set else None,
            has_force_sensor=self.has_force_sensor,
            senses_contact=self.senses_contact,
        )


class UrArm(RobotArm):
    def _pose_from(self, reported: Any) -> Pose:
        return rigid(Rotation.from_rotvec(reported[3:]), reported[:3])

    def _start_line(self, base_from_tip: Pose, duration_s: float, ramp_s: float, until_contact: bool) -> None:
        step = _six_numbers(np.linalg.inv(self.state().base_from_tip) @ base_from_tip)
        length_m, turn_rad = np.linalg.norm(step[:3]), np.linalg.norm(step[3:])
        # The controller has one speed for metres and radians. Unless the tip stays put, keep it safe for either.
        turning = min(turn_rad / duration_s, _FASTEST_TURN_RAD_S if length_m < _ON_THE_SPOT_M else MAX_SPEED_M_S)
        speed = float(max(length_m / duration_s, turning))
        self.process.command("move_tip", _six_numbers(base_from_tip), speed, ramp_s, until_contact)

    def _start_trajectory(self, trajectory: JointTrajectory, base_from_tip: Pose | None) -> None:
        self.process.command("follow", trajectory, None if base_from_tip is None else _six_numbers(base_from_tip))


def _six_numbers(pose: Pose) -> list[float]:
    """A position and a rotation vector, as the controller writes poses."""
    return np.concatenate([pose[:3, 3], Rotation.from_matrix(pose[:3, :3]).as_rotvec()]).tolist()
