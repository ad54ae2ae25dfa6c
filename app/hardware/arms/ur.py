"""Universal Robots arms, CB3 and e-Series."""

from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from app.hardware.arms.robot import RobotArm, RobotSettings
from app.hardware.calibration.poses import rigid
from app.hardware.sdk_process import Extra, SdkProcess
from app.models.arrays import Pose
from app.models.motion import MAX_SPEED_M_S

_ON_THE_SPOT_M = 0.001
_FASTEST_TURN_RAD_S = 1.5


class UrSettings(RobotSettings):
    extra = Extra("ur", ("rtde_control", "pinocchio"))

    model: Literal["ur3", "ur5", "ur10", "ur3e", "ur5e", "ur10e"]

    def build(self) -> "UrArm":
        return UrArm(self)

    def process(self) -> SdkProcess:
        return SdkProcess(
            f"UR arm at {self.host}",
            "app.hardware.arms.ur_link:UrLink",
            host=self.host,
            flange_from_tip=_six_numbers(self.flange_from_tip),
            payload_kg=self.payload_kg,
            payload_centre_m=list(self.payload_centre_m),
        )


class UrArm(RobotArm):
    def _pose_from(self, reported: Any) -> Pose:
        return rigid(Rotation.from_rotvec(reported[3:]), reported[:3])

    def _start_line(self, base_from_tip: Pose, duration_s: float) -> None:
        step = _six_numbers(np.linalg.inv(self.state().base_from_tip) @ base_from_tip)
        length_m, turn_rad = np.linalg.norm(step[:3]), np.linalg.norm(step[3:])
        # The controller has one speed for metres and radians. Unless the tip stays put, keep it safe for either.
        turning = min(turn_rad / duration_s, _FASTEST_TURN_RAD_S if length_m < _ON_THE_SPOT_M else MAX_SPEED_M_S)
        self.process.command("move_tip", _six_numbers(base_from_tip), float(max(length_m / duration_s, turning)))


def _six_numbers(pose: Pose) -> list[float]:
    """A position and a rotation vector, as the controller writes poses."""
    return np.concatenate([pose[:3, 3], Rotation.from_matrix(pose[:3, :3]).as_rotvec()]).tolist()
