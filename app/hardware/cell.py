"""A cell: one camera and one or two arms around a table."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from app.hardware.devices import Camera, Clock, Device
from app.hardware.kinematics.rests import rests
from app.hardware.locks import device_lock
from app.hardware.manipulator import Manipulator, measure
from app.models.arrays import Floats, Pose
from app.models.camera import Viewpoint
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.layout import Home, Layout, Mode
from app.models.motion.waypoints import GripperPoses

if TYPE_CHECKING:
    from app.models.cloth.cloth import Cloth

OLDEST_STATE_S = 0.1
OLDEST_FRAME_S = 1.0
_HOME_M, _YAW_RAD, _JOINT_RAD = 0.005, 0.05, 0.02
_SHAKE = 0.002
"""Metres or radians."""


class WallClock(Clock):
    def now_s(self) -> float:
        return time.monotonic()

    async def sleep(self, duration_s: float) -> None:
        await asyncio.sleep(duration_s)


@dataclass(eq=False, kw_only=True)
class Cell:
    """Anyone may look through its camera and read its arms. Only a `Gate` commands them."""

    name: str
    mode: Mode
    layout: Layout
    clock: Clock
    camera: Camera
    manipulators: tuple[Manipulator, ...]
    """In the layout's order."""
    table_from_camera: Pose | None = None
    """The calibration of a fixed camera. That of a wrist camera is its manipulator's."""
    empty_table: Frame | None = None
    check_picture: Callable[[Frame], None] | None = None
    """Raises where a decision's frame shows that the calibration no longer holds."""
    unmeasured: str | None = None
    """Why a real cell's poses cannot be trusted, and so why it cannot be armed."""
    arming_notes: tuple[str, ...] = ()
    lock_names: tuple[str, ...] = ()
    _rests: tuple[object, tuple[Home, ...]] | None = field(default=None, init=False)
    _connections: AsyncExitStack = field(default_factory=AsyncExitStack, init=False)

    @property
    def has_kinematics(self) -> bool:
        return any(each.kinematics for each in self.manipulators)

    async def connect(self) -> None:
        """Lock and connect every device, or else none. Nothing moves."""
        async with AsyncExitStack() as connections:
            for name in self.lock_names:
                connections.enter_context(device_lock(name))
            devices: list[Device] = [device for each in self.manipulators for device in (each.arm, each.gripper)]
            for device in (self.camera, *devices):
                connections.push_async_callback(device.disconnect)
                await device.connect()
            self._connections = connections.pop_all()

    async def disconnect(self) -> None:
        await self._connections.aclose()

    def latest(self) -> Frame | None:
        return self.camera.latest()

    async def capture(self) -> Frame:
        """A frame for a decision, with the camera's pose where that is calibrated."""
        before = self.camera_pose()
        frame = self._calibrated(await self.camera.capture())
        if before is not None and not np.allclose(before, np.asarray(frame.table_from_camera), atol=_SHAKE):
            raise BadInput("The camera moved while it took the picture. Let go of the arm, and look again.")
        if self.check_picture:
            await asyncio.to_thread(self.check_picture, frame)
        return frame

    def camera_pose(self) -> Pose | None:
        """`table_from_camera` now; a wrist camera's comes from its measured arm. None without a calibration."""
        for each in self.manipulators:
            if each.tip_from_camera is not None:
                return each.table_from_tip() @ each.tip_from_camera
        return self.table_from_camera

    async def capture_empty_table(self) -> Frame:
        return await self.capture()

    async def settle(self) -> None:
        """Wait for the cloth to come to rest, where the cell can tell."""

    def lay_towel(self, sides_m: tuple[float, float]) -> bool:
        """Replace the cloth with a flat towel of these sides. False where only a person can."""
        return False

    def lay_new_cloth(self) -> None:
        raise BadInput("This cell cannot lay out a new cloth by itself.")

    def crumple_cloth(self, rng: np.random.Generator) -> None:
        raise BadInput("Only a simulated cell crumples its cloth.")

    def true_cloth(self) -> Cloth:
        raise BadInput("The oracle reads a simulator's true state, so it works in a simulated cell only.")

    def gripper_poses(self) -> GripperPoses:
        return measure(self.manipulators)

    def spheres_m(self) -> Floats:
        """(spheres, 4) that hold the arms, which the camera must not take for obstacles. A replay's are not there."""
        return np.vstack(
            [np.zeros((0, 4)), *(each.spheres_m() for each in self.manipulators if self.mode is not Mode.REPLAY)]
        )

    def at_home(self) -> bool:
        """Every arm is at its picture pose or at one of the `rests`, with open fingers."""

        def is_at(poses: Sequence[Home]) -> bool:
            return self.is_at(GripperPoses.at(poses), [pose.joints_rad for pose in poses], _HOME_M)

        return is_at([arm.picture_pose for arm in self.layout.arms.values()]) or any(
            is_at([rest]) for rest in self.rests()
        )

    def rests(self) -> tuple[Home, ...]:
        """Nearer than its home, and out of a fixed camera's picture. Of two arms, each must go home to make way."""
        frame, pose, (arm, *others) = self.camera.latest(), self.table_from_camera, self.manipulators
        if others or frame is None or pose is None or not self.layout.flows or self.layout.arms[arm.name].picture:
            return ()
        key = frame.intrinsics, pose.tobytes(), self.layout
        if self._rests is None or self._rests[0] != key:
            self._rests = key, rests(arm, self.layout, Viewpoint(frame.intrinsics, pose))
        return self._rests[1]

    def is_at(self, poses: GripperPoses, taught_rad: Sequence[Floats | None], within_m: float) -> bool:
        """An arm with taught joints is judged by those: its controller's tip may be millimetres from the model's."""
        measured = self.gripper_poses()
        for index, (each, joints_rad) in enumerate(zip(self.manipulators, taught_rad, strict=True)):
            if joints_rad is not None:
                if not each.has_joints_at(joints_rad, _JOINT_RAD):
                    return False
                measured.tips_m[index], measured.yaws_rad[index] = poses.tips_m[index], poses.yaws_rad[index]
        return measured.is_near(poses, within_m, _YAW_RAD)

    def faults(self) -> dict[str, str | None]:
        """Each device's name, with what is wrong with it or None."""
        frame = self.camera.latest()
        faults = {"camera": self._silence(frame.time_s, OLDEST_FRAME_S, "no new frame") if frame else "No frame yet."}
        for each in self.manipulators:
            state = each.arm.state()
            faults[f"arm '{each.name}'"] = state.fault or self._silence(state.time_s, OLDEST_STATE_S, "no report")
            faults[f"gripper '{each.name}'"] = each.gripper.state().fault
        return faults

    def _silence(self, heard_s: float | None, longest_s: float, lack: str) -> str | None:
        age_s = 0.0 if heard_s is None else self.clock.now_s() - heard_s
        return None if age_s <= longest_s else f"It has sent {lack} for {1000 * age_s:.0f} ms."

    def _calibrated(self, frame: Frame) -> Frame:
        pose = self.camera_pose()
        return frame if pose is None else replace(frame, table_from_camera=pose)
