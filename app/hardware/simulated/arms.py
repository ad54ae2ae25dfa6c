"""Arms and grippers that do exactly as they are told, on any clock. They know nothing of the cloth."""

import cv2
import numpy as np

from app.hardware.devices import Arm, ArmState, Clock, Gripper, GripperState
from app.hardware.manipulator import Manipulator, pointing_down
from app.models.arrays import Floats, Pose
from app.models.errors import DeviceFault
from app.models.layout import Layout

_FINGER_TRAVEL_S = 0.15


class SimulatedArm(Arm):
    def __init__(self, clock: Clock, base_from_tip: Pose) -> None:
        self._clock = clock
        self._leg = (base_from_tip, base_from_tip, -np.inf, -np.inf)
        """From, to, start and end; replaced as one, because a stop may come from another thread."""
        self.fault: str | None = None

    async def connect(self) -> None:
        """There is no link to make."""

    async def disconnect(self) -> None:
        self.stop()

    def state(self) -> ArmState:
        now_s, (start, target, start_s, end_s) = self._clock.now_s(), self._leg
        moving = now_s < end_s
        pose = _between(start, target, (now_s - start_s) / (end_s - start_s)) if moving else target
        return ArmState(now_s, pose, None, moving, self.fault)

    def move_tip(self, base_from_tip: Pose, duration_s: float) -> None:
        state = self.state()
        self._leg = (state.base_from_tip, base_from_tip, state.time_s, state.time_s + duration_s)

    def move_joints(self, joints_rad: Floats, duration_s: float) -> None:
        raise DeviceFault("A simulated arm has no joints.")

    def stop(self) -> None:
        pose = self.state().base_from_tip
        self._leg = (pose, pose, -np.inf, -np.inf)

    def clear_fault(self) -> None:
        self.fault = None


class SimulatedGripper(Gripper):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._closed, self._still_at_s = False, -np.inf
        self.fault: str | None = None

    async def connect(self) -> None:
        """There is no link to make."""

    async def disconnect(self) -> None:
        """The fingers stay as they are."""

    def state(self) -> GripperState:
        return GripperState(self._closed, self._clock.now_s() < self._still_at_s, self.fault)

    def set_closed(self, closed: bool) -> None:
        self._closed, self._still_at_s = closed, self._clock.now_s() + _FINGER_TRAVEL_S

    def clear_fault(self) -> None:
        self.fault = None


def simulated_manipulators(layout: Layout, clock: Clock) -> tuple[Manipulator, ...]:
    """At their picture poses."""
    manipulators = []
    for name, arm in layout.arms.items():
        pose = pointing_down(arm.table_from_base.matrix, np.array(arm.home.tip_m), np.radians(arm.home.yaw_deg))
        manipulators.append(Manipulator(name, arm, SimulatedArm(clock, pose), SimulatedGripper(clock)))
    return tuple(manipulators)


def _between(start: Pose, target: Pose, fraction: float) -> Pose:
    pose = start + fraction * (target - start)
    turn = cv2.Rodrigues(start[:3, :3].T @ target[:3, :3])[0]
    pose[:3, :3] = start[:3, :3] @ cv2.Rodrigues(fraction * turn)[0]
    return pose
