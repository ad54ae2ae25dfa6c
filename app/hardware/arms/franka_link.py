"""A Franka arm through franky, in the child process.

Moves are timed by speed limits. franky's `minimum_time` starts anew after each late packet, and can fail its planner.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import franky
import numpy as np

from app.hardware.sdk_child import Checks, Link, Reading, first_line
from app.models.arrays import Floats, Pose
from app.models.extras import pip_command

_WHEELS = "https://timschneider42.github.io/franky/whl/by-robot-server-version/{}/"
_REAL_TIME = "Boot a PREEMPT_RT kernel and give this user real-time priority (rtprio in limits.conf)."
_TOOL_REFUSED = "The controller refused the tool's tip or payload. Check them in the cell file."
_DYNAMICS = franky.RelativeDynamicsFactor(velocity=1.0, acceleration=0.25, jerk=0.05)
_JOINT_SPEED_RAD_S, _JOINT_ACCELERATION_RAD_S2, _JOINT_JERK_RAD_S3 = 2.0, 7.0, 3000.0
_SLOWEST_M_S, _SLOWEST_RAD_S = 0.002, 0.02
_AT_REST_RAD_S = 0.01
_SETTLING_LIMIT_MS = 300
_PAYLOAD_RADIUS_M = 0.05
_MOST_PACKETS_MISSED = 0.01
_HELD_BY_OPERATOR = {
    franky.RobotMode.UserStopped: "The user stop is pressed. Release it, then clear the fault.",
    franky.RobotMode.Guiding: "The arm is being guided by hand. Let go of it, then clear the fault.",
}


@dataclass
class FrankaLink(Link):
    host: str
    real_time: bool
    flange_from_tip: Pose
    payload_kg: float
    payload_centre_m: tuple[float, float, float]

    is_arm = True
    silence_limit_s = 0.5
    _tool_set = False
    _settled_by_ms = 0
    _stopping = False
    _guiding = False

    def open(self) -> None:
        self._robot = self._connect(self.real_time)
        with suppress(franky.CommandException):  # refused in a mode that `read` names as a fault
            self._set_tool()

    def read(self) -> Reading:
        moving, aborted = False, None
        try:
            moving = not self._robot.join_motion(0.0)
        except (franky.ControlException, franky.CommandException) as error:
            if not self._stopping:
                aborted = f"The controller aborted the move ({first_line(error)}). Clear the fault to go on."
        if moving and self._stopping:
            self.stop()  # the first may have overtaken the move, which franky starts from another thread
        self._state = state = self._robot.state
        now_ms = state.time.to_msec()
        if moving:
            self._settled_by_ms = now_ms + _SETTLING_LIMIT_MS
        elif np.abs(state.dq).max() < _AT_REST_RAD_S:  # the arm trails its commands a little
            self._settled_by_ms = 0
        unset = None if self._tool_set else _TOOL_REFUSED
        base_from_tip = state.O_T_EE.matrix @ state.F_T_EE.inverse.matrix @ self.flange_from_tip
        values = base_from_tip.tolist(), state.q.tolist()
        return Reading(now_ms, values, now_ms < self._settled_by_ms, self._trouble(state) or aborted or unset)

    def move_tip(self, base_from_tip: Pose, duration_s: float) -> None:
        target = franky.Affine(base_from_tip)
        step = self._state.O_T_EE_d.inverse * target
        vector, scalar = step.quaternion[:3], abs(step.quaternion[3])
        turn_rad = 2 * vector / np.sinc(np.arctan2(np.linalg.norm(vector), scalar) / np.pi)
        # franky limits each axis of the tip by itself, and the others keep pace with the slowest.
        _limit(self._robot.translation_velocity_limit, np.abs(step.translation).max() / duration_s, _SLOWEST_M_S)
        _limit(self._robot.rotation_velocity_limit, np.abs(turn_rad).max() / duration_s, _SLOWEST_RAD_S)
        # Holding joint 3 leaves six, so the joints take the path that the gate has checked.
        pose = franky.RobotPose(target, franky.ElbowState(self._state.q_d[2]))
        self._start(franky.CartesianMotion(pose, relative_dynamics_factor=_DYNAMICS))

    def move_joints(self, joints_rad: Floats, duration_s: float) -> None:
        # Limits in proportion to each joint's travel give all joints one profile, and so a straight line.
        travel_rad = np.abs(joints_rad - self._state.q_d) + 1e-4
        share = np.maximum(travel_rad / travel_rad.max(), 0.01)
        speed_rad_s = np.clip(travel_rad.max() / duration_s, _SLOWEST_RAD_S, _JOINT_SPEED_RAD_S)
        self._robot.joint_velocity_limit.set(share * speed_rad_s)
        self._robot.joint_acceleration_limit.set(share * _JOINT_ACCELERATION_RAD_S2)
        self._robot.joint_jerk_limit.set(share * _JOINT_JERK_RAD_S3)
        self._start(franky.JointMotion(joints_rad, relative_dynamics_factor=_DYNAMICS))

    def set_guiding(self, guiding: bool) -> None:
        """The buttons on the wrist do the guiding; this only keeps their use from counting as a fault."""
        self._guiding = guiding

    def stop(self) -> None:
        self._stopping = True
        if self._robot.is_in_control:
            with suppress(franky.CommandException):  # the move has just ended
                self._robot.stop()

    def recover(self) -> None:
        with suppress(franky.ControlException):
            self._robot.join_motion()
        with suppress(franky.CommandException):  # refused while the cause lasts, which `read` then names
            self._robot.recover_from_errors()
            self._set_tool()

    def check(self) -> Checks:
        if self.real_time:
            flag = Path("/sys/kernel/realtime")
            real_time = flag.exists() and flag.read_text().strip() == "1"
            yield f"The kernel is {'' if real_time else 'not '}real-time.", None if real_time else _REAL_TIME
        robot = self._connect(real_time=False)
        yield "The controller answers, and franky speaks its version.", None
        state = robot.state
        yield f"The arm's mode is {state.robot_mode.name}.", self._trouble(state)
        missed = _share_missed(robot)
        mend = "Cable the controller straight to this computer, apart from cameras, and end other heavy programs."
        yield f"{missed:.1%} of its packets were lost or late.", mend if missed > _MOST_PACKETS_MISSED else None

    def explain(self, error: Exception) -> str:
        return explain_franky(error) or super().explain(error)

    def _connect(self, real_time: bool) -> franky.Robot:
        config = franky.RealtimeConfig.Enforce if real_time else franky.RealtimeConfig.Ignore
        return franky.Robot(self.host, realtime_config=config)

    def _set_tool(self) -> None:
        nominal_from_tip = self._robot.state.F_T_NE.inverse.matrix @ self.flange_from_tip
        self._robot.set_ee(nominal_from_tip.ravel(order="F").tolist())
        inertia = np.eye(3) * 0.4 * self.payload_kg * _PAYLOAD_RADIUS_M**2  # a ball's; a mass needs some
        self._robot.set_load(self.payload_kg, self.payload_centre_m, inertia.ravel().tolist())
        self._tool_set = True

    def _start(self, motion: Any) -> None:
        self._stopping = self._guiding = False
        self._robot.move(motion, asynchronous=True)

    def _trouble(self, state: franky.RobotState) -> str | None:
        if state.robot_mode == franky.RobotMode.Reflex:
            errors = state.current_errors
            causes = [name for name in dir(errors) if not name.startswith("_") and getattr(errors, name) is True]
            return f"A reflex stopped the arm ({', '.join(causes)}). Free its way, then clear the fault."
        if state.robot_mode == franky.RobotMode.Other:
            return "The joints are locked. Unlock them and activate FCI in Desk, then clear the fault."
        return None if self._guiding else _HELD_BY_OPERATOR.get(state.robot_mode)


def explain_franky(error: Exception) -> str | None:
    version = re.search(r"server version: (\d+)", str(error))
    if isinstance(error, franky.IncompatibleVersionException) and version:
        mend = pip_command(
            "--force-reinstall", "--no-deps", "--index-url", _WHEELS.format(version[1]), "franky-control"
        )
        return f"It speaks protocol {version[1]}, which this franky does not. {mend}"
    if isinstance(error, franky.RealtimeException):
        return f"Real-time control is not possible here. {_REAL_TIME}"
    if isinstance(error, franky.CommandException):
        return f"The controller refused ({first_line(error)}). In Desk, acknowledge any error and unlock the joints."
    if isinstance(error, franky.NetworkException):
        return f"The link failed ({first_line(error)}). Check the cable, the address, and that FCI is active in Desk."
    return None


def _limit(limit: franky.DoubleDynamicsLimit, speed: float, slowest: float) -> None:
    limit.set(np.clip(speed, slowest, limit.max))


def _share_missed(robot: franky.Robot) -> float:
    """The controller sends one state for each millisecond of its clock."""
    seen, end_s = set(), time.monotonic() + 1.0
    while time.monotonic() < end_s:
        seen.add(robot.state.time.to_msec())
    return 1 - len(seen) / (max(seen) - min(seen) + 1)
