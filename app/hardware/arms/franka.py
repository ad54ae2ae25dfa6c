"""Franka Panda and FR3 arms."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from app.hardware.arms.robot import RobotArm, RobotSettings, ToolLength, ToolPoint
from app.hardware.sdk_process import Extra, SdkProcess
from app.models.arrays import Pose


class FrankaSettings(RobotSettings):
    """The tool's defaults are those of the Franka Hand."""

    extra = Extra("franka", ("franky", "pinocchio"))

    model: Literal["panda", "fr3"]
    tip_m: ToolPoint = (0.0, 0.0, 0.1034)
    tip_turn_deg: float = Field(-45.0, ge=-180, le=180)
    hand_width_m: ToolLength = Field(0.21, gt=0)
    payload_kg: float = Field(0.0, ge=0, le=3)
    """Beyond the end effector that is set in Desk: a wrist camera, say."""
    real_time: bool = True

    def build(self) -> "FrankaArm":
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
        )


class FrankaArm(RobotArm):
    def _pose_from(self, reported: Any) -> Pose:
        return np.array(reported)

    def _start_line(self, base_from_tip: Pose, duration_s: float) -> None:
        self.process.command("move_tip", np.asarray(base_from_tip, float), duration_s)
