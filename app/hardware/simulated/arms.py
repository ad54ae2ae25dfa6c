"""Arms and grippers that do exactly as they are told, on any clock. They know nothing of the cloth."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import cv2
import numpy as np

from app.hardware.cell_file import ArmSection
from app.hardware.devices import Arm, ArmState, Clock, Gripper, GripperState
from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.manipulator import Manipulator, pointing_down
from app.hardware.simulated.rehearsal import stroke_s
from app.models.arrays import Floats, Pose
from app.models.errors import BadInput, DeviceFault, UnsafeMotion
from app.models.layout import Layout
from app.models.motion.plan import DESCENT_RAMP_S, RAMP_S

if TYPE_CHECKING:
    from app.hardware.kinematics.chain import Kinematics

_FINGER_TRAVEL_S = 0.15
_ELBOW_UP_DEG = {6: (0, -90, 90, -90, -90, 0), 7: (0, -20, 0, -135, 0, 115, 45)}
"""A UR's and a Franka's, by the number of joints, with the tool pointing down."""


class SimulatedArm(Arm):
    def __init__(self, clock: Clock, base_from_tip: Pose) -> None:
        self._clock = clock
        self._segment = _Segment(base_from_tip, base_from_tip)
        """Replaced as one, because a stop may come from another thread."""
        self.fault: str | None = None
        self.free_share: Callable[[Pose, Pose], float] = lambda start, end: 1.0
        """How much of a descent it makes before it feels something."""

    async def connect(self) -> None:
        """There is no link to make."""

    async def disconnect(self) -> None:
        self.stop()

    def state(self) -> ArmState:
        now_s, segment = self._clock.now_s(), self._segment
        return ArmState(now_s, segment.pose_at(now_s), None, now_s < segment.end_s, self.fault)

    def move_tip(self, base_from_tip: Pose, duration_s: float) -> None:
        state = self.state()
        self._segment = _Segment(state.base_from_tip, base_from_tip, state.time_s, state.time_s + duration_s)

    def descend(self, base_from_tip: Pose, duration_s: float) -> None:
        end, share = self._contact(base_from_tip)
        self.move_tip(end, share * duration_s)

    def move_joints(self, joints_rad: Floats, duration_s: float) -> None:
        raise DeviceFault("A simulated arm has no joints.")

    def stop(self) -> None:
        pose = self.state().base_from_tip
        self._segment = _Segment(pose, pose)

    def clear_fault(self) -> None:
        self.fault = None

    def _contact(self, base_from_tip: Pose) -> tuple[Pose, float]:
        """Where a descent ends, and what share of it that is."""
        start, end = self.state().base_from_tip, base_from_tip.copy()
        share = self.free_share(start, end)
        end[:3, 3] += (1 - share) * (start - end)[:3, 3]
        return end, share


class JointedArm(SimulatedArm):
    """Its joints go where its kinematic model takes them, and gather and lose speed as the real drivers ask."""

    def __init__(self, clock: Clock, kinematics: Kinematics, joints_rad: Floats) -> None:
        super().__init__(clock, kinematics.base_from_tip(joints_rad))
        self._kinematics = kinematics
        self.put(joints_rad)

    def put(self, joints_rad: Floats) -> None:
        """At once, as a hand would."""
        standing_rad = np.array(joints_rad, float)
        self._move = _Motion(self._kinematics, lambda time_s: standing_rad, -np.inf)

    def state(self) -> ArmState:
        now_s, move = self._clock.now_s(), self._move
        return ArmState(now_s, *move.posture_at(now_s), now_s < move.end_s, self.fault)

    def move_tip(self, base_from_tip: Pose, duration_s: float) -> None:
        self._go(self._line_rad(base_from_tip), duration_s, RAMP_S)

    def descend(self, base_from_tip: Pose, duration_s: float) -> None:
        end, share = self._contact(base_from_tip)
        self._go(self._line_rad(end), share * duration_s, DESCENT_RAMP_S)

    def move_joints(self, joints_rad: Floats, duration_s: float) -> None:
        self._go(np.array([self.state().joints_rad, joints_rad]), duration_s, RAMP_S)

    def follow(self, trajectory: JointTrajectory, base_from_tip: Pose | None) -> None:
        state = self.state()
        trajectory = trajectory.between(np.asarray(state.joints_rad), trajectory.joints_rad[-1])
        end_s = state.time_s + trajectory.duration_s
        self._move = _Motion(self._kinematics, lambda time_s: trajectory.at(time_s - state.time_s)[0], end_s)

    def stop(self) -> None:
        self.put(np.asarray(self.state().joints_rad))

    def _line_rad(self, base_from_tip: Pose) -> Floats:
        from app.hardware.kinematics.chain import straight_line

        state = self.state()
        from_rad, line = np.asarray(state.joints_rad), straight_line(state.base_from_tip, base_from_tip)
        return np.vstack([from_rad, self._kinematics.follow(from_rad, line)])

    def _go(self, path_rad: Floats, duration_s: float, ramp_s: float) -> None:
        move = _Trapezoid(path_rad, self._clock.now_s(), duration_s, ramp_s)
        self._move = _Motion(self._kinematics, move.joints_at, move.end_s)


class SimulatedGripper(Gripper):
    def __init__(self, clock: Clock, stroke_s: float = _FINGER_TRAVEL_S) -> None:
        self._clock, self._stroke_s = clock, stroke_s
        self._closed, self._still_at_s = False, -np.inf
        self.fault: str | None = None

    async def connect(self) -> None:
        """There is no link to make."""

    async def disconnect(self) -> None:
        """The fingers stay as they are."""

    def state(self) -> GripperState:
        return GripperState(self._closed, self._clock.now_s() < self._still_at_s, self.fault)

    def set_closed(self, closed: bool) -> None:
        self._closed, self._still_at_s = closed, self._clock.now_s() + self._stroke_s

    def clear_fault(self) -> None:
        self.fault = None


def simulated_manipulators(layout: Layout, clock: Clock) -> tuple[Manipulator, ...]:
    """At their picture poses. The stand-ins for a real cell's have its arms' joints and its grippers' stroke."""
    manipulators = []
    for name, section in layout.arms.items():
        pose, real = section.picture_pose, section if isinstance(section, ArmSection) else None
        tip = pointing_down(section.table_from_base.matrix, np.array(pose.tip_m), np.radians(pose.yaw_deg))
        if kinematics := real.arm.kinematics() if real and real.arm else None:
            joints_rad = _joints_for(name, kinematics, tip) if pose.joints_rad is None else pose.joints_rad
            arm: Arm = JointedArm(clock, kinematics, joints_rad)
        else:
            arm = SimulatedArm(clock, tip)
        gripper = SimulatedGripper(clock, stroke_s(real.gripper) if real and real.gripper else _FINGER_TRAVEL_S)
        manipulators.append(Manipulator(name, section, arm, gripper, kinematics))
    return tuple(manipulators)


def _joints_for(name: str, kinematics: Kinematics, base_from_tip: Pose) -> Floats:
    """For a home that is given by its tip alone: with the elbow up, and the base turned towards it."""
    from app.hardware.kinematics.chain import straight_line

    joints_rad = np.radians(_ELBOW_UP_DEG.get(len(kinematics.low_rad), np.zeros(len(kinematics.low_rad))))
    wanted, ready = (complex(*pose[:2, 3]) for pose in (base_from_tip, kinematics.base_from_tip(joints_rad)))
    joints_rad[0] += np.angle(wanted * ready.conjugate())
    try:
        return kinematics.follow(joints_rad, straight_line(kinematics.base_from_tip(joints_rad), base_from_tip))[-1]
    except UnsafeMotion as refusal:
        raise BadInput(f"No posture was found for the home of the arm '{name}'. Give its joints_deg.") from refusal


class _Motion:
    def __init__(self, kinematics: Kinematics, joints_at: Callable[[float], Floats], end_s: float) -> None:
        self._kinematics, self._joints_at, self.end_s = kinematics, joints_at, end_s
        self._last: tuple[float, Pose, Floats] = np.nan, np.eye(4), np.zeros(0)
        """Several readers ask at each tick."""

    def posture_at(self, time_s: float) -> tuple[Pose, Floats]:
        time_s, (last_s, pose, joints_rad) = min(time_s, self.end_s), self._last
        if time_s != last_s:
            joints_rad = self._joints_at(time_s)
            pose = self._kinematics.base_from_tip(joints_rad)
            self._last = time_s, pose, joints_rad
        return pose.copy(), joints_rad.copy()


class _Trapezoid:
    """Through evenly spaced postures, with a trapezoid of speed. `duration_s` is the time at full speed throughout."""

    def __init__(self, path_rad: Floats, start_s: float, duration_s: float, ramp_s: float) -> None:
        self._path_rad, self._start_s = path_rad, start_s
        self._acceleration = 1 / (duration_s * ramp_s)
        self._ramp_s = min(ramp_s, self._acceleration**-0.5)  # a short move never gets up to speed
        self.end_s = start_s + self._ramp_s + 1 / (self._acceleration * self._ramp_s)

    def joints_at(self, time_s: float) -> Floats:
        step = self._share_at(time_s) * (len(self._path_rad) - 1)
        before = min(int(step), len(self._path_rad) - 2)
        from_rad, to_rad = self._path_rad[before : before + 2]
        return from_rad + (step - before) * (to_rad - from_rad)

    def _share_at(self, time_s: float) -> float:
        if time_s >= self.end_s:
            return 1.0
        gone_s, left_s = time_s - self._start_s, self.end_s - time_s
        if left_s < self._ramp_s:
            return 1 - self._acceleration * left_s**2 / 2
        ramping_s = min(gone_s, self._ramp_s)
        return self._acceleration * ramping_s * (gone_s - ramping_s / 2)


class _Segment:
    def __init__(self, start: Pose, target: Pose, start_s: float = -np.inf, end_s: float = -np.inf) -> None:
        self._start, self._target, self._start_s, self.end_s = start, target, start_s, end_s
        self._turn = cv2.Rodrigues(start[:3, :3].T @ target[:3, :3])[0]
        self._last = start_s, start
        """Several readers ask at each tick."""

    def pose_at(self, time_s: float) -> Pose:
        if time_s >= self.end_s:
            return self._target
        last_s, pose = self._last
        if time_s != last_s:
            fraction = (time_s - self._start_s) / (self.end_s - self._start_s)
            pose = self._start + fraction * (self._target - self._start)
            pose[:3, :3] = self._start[:3, :3] @ cv2.Rodrigues(fraction * self._turn)[0]
            self._last = time_s, pose
        return pose
