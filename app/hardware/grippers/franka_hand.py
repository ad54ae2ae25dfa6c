"""The Franka Hand."""

from pydantic import Field

from app.hardware.grippers.mounted import MountedSettings
from app.hardware.sdk_process import SdkProcess


class FrankaHandSettings(MountedSettings):
    arm_driver = "franka"

    opening_m: float = Field(0.04, ge=0.01, le=0.08)
    force_n: float = Field(30.0, gt=0, le=70)
    speed_m_s: float = Field(0.08, ge=0.01, le=0.1)

    def process(self, host: str) -> SdkProcess:
        link = "app.hardware.grippers.franka_hand_link:FrankaHandLink"
        return SdkProcess(f"Franka Hand at {host}", link, host=host, **self.model_dump(exclude={"driver"}))
