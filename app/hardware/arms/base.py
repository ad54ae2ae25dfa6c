"""What the vendors' arms share: their keys in a cell file, and a driver whose SDK runs in a child process."""

import asyncio
from abc import abstractmethod
from dataclasses import replace
from ipaddress import IPv4Address
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from app.hardware.devices import Arm, ArmState
from app.hardware.joint_trajectory import MOST_KNOTS, JointTrajectory
from app.hardware.kinematics.robots import ROBOTS, Part, hand_parts
from app.hardware.sdk_process import Extra, SdkProcess
from app.hardware.settings import ArmSettings, Finding
from app.models.arrays import Floats, Pose
from app.models.errors import BadInput, DeviceFault, UnsafeMotion
from app.models.files.config import Schema
from app.models.layout import Placement, metres
from app.models.motion.plan import DESCENT_RAMP_S, RAMP_S

if TYPE_CHECKING:
    from app.hardware.kinematics.chain import Kinematics

_MODEL_TOLERANCE_M = 0.01

ToolLength = Annotated[float, metres(0.6)]
ToolPoint = tuple[ToolLength, ToolLength, ToolLength]
"""In the flange's frame, whose z points out of the flange."""


class Attachment(Schema):
    """A capsule around something else that the flange carries, such as a camera."""

    name: str
    from_m: ToolPoint
    to_m: ToolPoint
    radius_m: ToolLength = Field(gt=0)


class RobotSettings(ArmSettings):
    extra: ClassVar[Extra]

    address: IPv4Address | None
    """Empty in the examples, so that none of them can reach a robot."""
    model: str
    tip_m: ToolPoint
    tip_turn_deg: float = Field(0.0, ge=-180, le=180)
    """About the flange's z, so that the fingers close along the tip's y."""
    hand_width_m: ToolLength = Field(0.15, gt=0)
    payload_kg: float = Field(ge=0, le=12.5)
    payload_centre_m: ToolPoint = (0.0, 0.0, 0.06)
    attachments: tuple[Attachment, ...] = ()
    contact_sensing: bool = True
    """Off, a descent goes by the measured height, as it does on an arm that has no such sense."""

    @property
    def lock_name(self) -> str | None:
        return str(self.address) if self.address else None

    @property
    def host(self) -> str:
        if self.address is None:
            raise BadInput(f"The {self.driver} arm has no address. Put the robot's IP address in the cell file.")
        return str(self.address)

    @property
    def flange_from_tip(self) -> Pose:
        return Placement(position_m=self.tip_m, rotation_deg=(0, 0, self.tip_turn_deg)).matrix

    @property
    def senses_contact(self) -> bool:
        return self.contact_sensing

    @property
    def follows_trajectories(self) -> bool:
        return True

    @property
    def swings_elbow(self) -> bool:
        return ROBOTS[self.model].held_joint is not None

    def require_usable(self) -> None:
        if self.payload_kg > (rated_kg := ROBOTS[self.model].payload_kg):
            raise BadInput(f"payload_kg is {self.payload_kg:g}, but a {self.model} carries at most {rated_kg:g} kg.")

    def kinematics(self) -> Kinematics:
        Extra(self.extra.name, ("pinocchio", "toppra")).require()  # and not the SDK, which a rehearsal does without
        from app.hardware.kinematics.chain import Kinematics

        robot = ROBOTS[self.model]
        flange = len(robot.joints)
        carried = [Part(each.name, flange, each.from_m, each.to_m, each.radius_m) for each in self.attachments]
        hand = hand_parts(flange, self.flange_from_tip, self.hand_width_m)
        return Kinematics(robot, self.flange_from_tip, (*hand, *carried))

    @abstractmethod
    def process(self) -> SdkProcess: ...

    async def check(self) -> list[Finding]:
        if self.address is None:
            return [self.extra.finding(), Finding("The arm has no address.", "Put its IP address in the cell file.")]
        self.require_usable()
        return await self.process().check(self.extra)


class RobotArm(Arm):
    """Its link takes the commands `move_tip`, `move_joints`, `follow` and `set_guiding`.

    It reports a pose, the joints, and whichever further fields of `ArmState` it knows.
    """

    def __init__(self, settings: RobotSettings) -> None:
        settings.extra.require()
        self.settings = settings
        self.process = settings.process()

    @abstractmethod
    def _pose_from(self, reported: Any) -> Pose: ...

    @abstractmethod
    def _start_line(self, base_from_tip: Pose, duration_s: float, ramp_s: float, until_contact: bool) -> None: ...

    @abstractmethod
    def _start_trajectory(self, trajectory: JointTrajectory, base_from_tip: Pose | None) -> None: ...

    async def connect(self) -> None:
        self.settings.require_usable()
        kinematics = await asyncio.to_thread(self.settings.kinematics)
        await self.process.connect()
        state = self.state()
        error_m = np.linalg.norm((kinematics.base_from_tip(np.asarray(state.joints_rad)) - state.base_from_tip)[:3, 3])
        if error_m > _MODEL_TOLERANCE_M and not state.fault:
            await self.disconnect()
            raise DeviceFault(
                f"The arm at {self.settings.address} reports its tip {error_m * 1000:.0f} mm from where a "
                f"{self.settings.model} would have it. Correct 'model' in the cell file."
            )

    async def disconnect(self) -> None:
        await self.process.disconnect()

    def state(self) -> ArmState:
        reading = self.process.reading()
        pose, joints_rad, more = reading.values
        base_from_tip = self._pose_from(pose)
        return ArmState(reading.time_s, base_from_tip, np.array(joints_rad), reading.moving, reading.fault, **more)

    def move_tip(self, base_from_tip: Pose, duration_s: float) -> None:
        _require_sendable(base_from_tip, (4, 4), duration_s)
        self._start_line(base_from_tip, float(duration_s), RAMP_S, until_contact=False)

    def descend(self, base_from_tip: Pose, duration_s: float) -> None:
        _require_sendable(base_from_tip, (4, 4), duration_s)
        self._start_line(base_from_tip, float(duration_s), DESCENT_RAMP_S, self.settings.senses_contact)

    def move_joints(self, joints_rad: Floats, duration_s: float) -> None:
        _require_sendable(joints_rad, np.shape(self.process.reading().values[1]), duration_s)
        self.process.command("move_joints", np.asarray(joints_rad, float).tolist(), float(duration_s), RAMP_S)

    def follow(self, trajectory: JointTrajectory, base_from_tip: Pose | None) -> None:
        shape = min(len(trajectory.times_s), MOST_KNOTS), len(self.process.reading().values[1])
        for values in (trajectory.joints_rad, trajectory.speeds_rad_s):
            _require_sendable(values, shape, float(np.diff(trajectory.times_s).min()))
        if base_from_tip is not None:
            _require_sendable(base_from_tip, (4, 4), trajectory.duration_s)
        self._start_trajectory(replace(trajectory), base_from_tip)  # without what it has cached

    def set_guiding(self, guiding: bool) -> None:
        self.process.command("set_guiding", guiding)

    def stop(self) -> None:
        self.process.stop()

    def clear_fault(self) -> None:
        self.process.recover()


def _require_sendable(target: Floats, shape: tuple[int, ...], duration_s: float) -> None:
    """The SDKs pass NaN on to the controller."""
    if np.shape(target) != shape or not np.isfinite(target).all() or not 0 < duration_s < np.inf:
        raise UnsafeMotion(f"A move needs a finite target of shape {shape} and a duration above zero.")
