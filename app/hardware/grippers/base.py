"""What the grippers share that are reached at their arm's address."""

from abc import abstractmethod
from typing import ClassVar

from app.hardware.arms.base import RobotArm, RobotSettings
from app.hardware.devices import Arm, Gripper, GripperState
from app.hardware.sdk_process import SdkProcess
from app.hardware.settings import ArmSettings, Finding, GripperSettings
from app.models.errors import BadInput


class MountedSettings(GripperSettings):
    """Each has a process and a connection of its own, so that it can let go while its arm is faulted."""

    arm_driver: ClassVar[str]

    @abstractmethod
    def process(self, host: str) -> SdkProcess: ...

    def require_fit(self, arm: ArmSettings) -> None:
        if arm.driver != self.arm_driver:
            raise BadInput(f"a {self.driver} gripper needs a {self.arm_driver} arm, not a {arm.driver} one")

    def build(self, arm: Arm) -> MountedGripper:
        if not isinstance(arm, RobotArm):
            raise BadInput(f"A {self.driver} gripper needs a {self.arm_driver} arm.")
        self.require_fit(arm.settings)
        return MountedGripper(self.process(arm.settings.host))

    async def check(self, arm: ArmSettings) -> list[Finding]:
        if not isinstance(arm, RobotSettings) or arm.address is None or not arm.extra.finding().ok:
            return [Finding("The gripper cannot be reached without its arm.", "Mend the arm's findings first.")]
        return await self.process(arm.host).check()


class MountedGripper(Gripper):
    """Its link reports whether it was last closed, and takes the command `set_closed`."""

    def __init__(self, process: SdkProcess) -> None:
        self.process = process
        self._closed = False

    async def connect(self) -> None:
        await self.process.connect()
        self._closed = self.process.reading().values

    async def disconnect(self) -> None:
        await self.process.disconnect()

    def state(self) -> GripperState:
        reading = self.process.reading()
        return GripperState(self._closed if reading.moving else reading.values, reading.moving, reading.fault)

    def set_closed(self, closed: bool) -> None:
        self.process.command("set_closed", bool(closed))
        self._closed = bool(closed)

    def clear_fault(self) -> None:
        self.process.recover()
