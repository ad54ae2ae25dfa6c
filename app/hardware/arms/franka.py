"""Franka Panda and FR3 arms."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from app.hardware.arms.base import RobotArm, RobotSettings, ToolLength, ToolPoint
from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.sdk_process import Extra, SdkProcess
from app.models.arrays import Pose


class FrankaSettings(RobotSettings):
    """The tool's defaults are those of the Franka Hand."""

    extra = Extra("franka", ("franky", "pinocchio", "toppra"))

    model: Literal["panda", "fr3"]
    tip_m: ToolPoint = (0.0, 0.0, 0.1034)
    tip_turn_deg: float = Field(-45.0, ge=-180, le=180)
    hand_width_m: ToolLength = Field(0.21, gt=0)
    payload_kg: float = Field(0.0, ge=0, le=3)
    """Beyond the end effector that is set in Desk: a wrist camera, say."""
    real_time: bool = True
    collision_force_n: float = Field(10.0, ge=1, le=100)
    collision_torque_nm: float = Field(10.0, ge=1, le=87)
    """The controller's thresholds cannot be read, and connecting must write some: those of libfranka's examples."""

    @property
    def guiding_note(self) -> str:
        how = "Press its user stop" if self.model == "panda" else "Choose Programming in Desk"
        return f"{how}, and hold the two buttons on its wrist. Undo that before the cell is armed."

    def arming_note(self) -> str:
        return f"collision thresholds of {self.collision_force_n:g} N and {self.collision_torque_nm:g} Nm"

    def build(self) -> FrankaArm:
        return FrankaArm(self)

    def process(self) -> SdkProcess:
        return SdkProcess(
            f"Franka arm at {self.host}",
            "app.hardware.arms.franka_link:FrankaLink",
            host=self.host,
            real_time=self.real_time,
            flange_from_tip=self.flange_from_tip,
            payload_kg=self.payload_kg,
            payload_centre_m=self.payload_centre_m,
            collision_force_n=self.collision_force_n,
            collision_torque_nm=self.collision_torque_nm,
        )


class FrankaArm(RobotArm):
    def _pose_from(self, reported: Any) -> Pose:
        return np.array(reported)

    def _start_line(self, base_from_tip: Pose, duration_s: float, ramp_s: float, until_contact: bool) -> None:
        self.process.command("move_tip", np.asarray(base_from_tip, float), duration_s, ramp_s, until_contact)

    def _start_trajectory(self, trajectory: JointTrajectory, base_from_tip: Pose | None) -> None:
        self.process.command("follow", trajectory)
