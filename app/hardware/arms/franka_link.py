"""A Franka arm through franky, in the child process.

Moves are timed by speed limits. franky's `minimum_time` starts anew after each late packet, and can fail its planner.
So a trajectory is a row of waypoints that each lie well ahead, and are given up long before they are reached.
"""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import files
from pathlib import Path
from typing import Any

import franky
import numpy as np

from app.hardware.arms.franka_probe import probe
from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.sdk_child import Checks, Link, Reading, first_line
from app.models.arrays import Floats, Pose
from app.models.errors import pip_command

_WHEELS = "https://timschneider42.github.io/franky/whl/by-robot-server-version/{}/"
_PROTOCOLS = {7: 3, 8: 4, 9: 5, 10: 6, 13: 7, 14: 8, 15: 9, 18: 10}
"""By the minor version of libfranka that first speaks each."""
_REAL_TIME = "Boot a PREEMPT_RT kernel and give this user real-time priority (rtprio in limits.conf)."
_LINK = "Check the cable, the address, and that FCI is active in Desk."
_TOOL_REFUSED = "The controller refused the tool's tip or payload. Check them in the cell file."
_JERK = 100.0
"""Metres or radians a second cubed. Up to the gate's margin from a singularity, that is within every joint's limit."""
_LEAST_M_S2, _LEAST_RAD_S2 = 0.1, 1.0
"""Harmless in any posture. With less, an axis could not shed what is left in it of the last move."""
_SLOWEST_M_S, _SLOWEST_RAD_S = 0.002, 0.02
_STEP_MS, _STEPS_AHEAD, _MOST_STEPS = 10, 10, 1000
_FOLLOWING_RAD_S3 = 300.0
_SPEED_ROOM, _ACCELERATION_ROOM = 1.2, 1.5
"""franky reaches a waypoint without acceleration, and so needs more on the way than the trajectory does."""
_AT_REST_RAD_S = 0.01
_SETTLING_LIMIT_MS = 300
_PAYLOAD_RADIUS_M = 0.05
_CONTACT_SHARE = 0.5
"""Of the collision threshold: a descent must end before the controller's reflex does it."""
_UNEXPLAINED_N = 8.0
_MOST_PACKETS_MISSED = 0.01
_INTERLOCKS = {
    franky.RobotMode.UserStopped: "Release a Panda's user stop, or put an FR3 in Execution mode in Desk.",
    franky.RobotMode.Guiding: "The arm is being guided by hand. Let go of it.",
}
_FAULTS = {
    franky.RobotMode.Reflex: "A reflex stopped the arm{}. Free its way, then clear the fault.",
    franky.RobotMode.Other: "The joints are locked. Unlock them and activate FCI in Desk, then clear the fault.",
}


@dataclass
class FrankaLink(Link):
    host: str
    real_time: bool
    flange_from_tip: Pose
    payload_kg: float
    payload_centre_m: tuple[float, float, float]
    collision_force_n: float
    collision_torque_nm: float

    is_arm = True
    silence_limit_s = 0.5
    _tool_set = False
    _settled_by_ms = 0
    _stopping = False
    _refusal = None

    def open(self) -> None:
        self._robot = franky.Robot(
            self.host,
            default_torque_threshold=self.collision_torque_nm,
            default_force_threshold=self.collision_force_n,
            realtime_config=franky.RealtimeConfig.Enforce if self.real_time else franky.RealtimeConfig.Ignore,
        )

    def read(self) -> Reading:
        moving, aborted = False, None
        try:
            moving = not self._robot.join_motion(0.0)
        except (franky.ControlException, franky.CommandException) as error:
            if not self._stopping:
                aborted = f"The controller aborted the move ({first_line(error)}). Clear the fault to go on."
        if moving and self._stopping:
            self.stop()  # the first may have overtaken the move, which franky starts from another thread
        if not self._tool_set and self._robot.state.robot_mode == franky.RobotMode.Idle:
            self._set_tool()
        self._state = state = self._robot.state
        now_ms = state.time.to_msec()
        if moving:
            self._settled_by_ms = now_ms + _SETTLING_LIMIT_MS
        elif np.abs(state.dq).max() < _AT_REST_RAD_S:  # the arm trails its commands a little
            self._settled_by_ms = 0
        base_from_tip = state.O_T_EE.matrix @ state.F_T_EE.inverse.matrix @ self.flange_from_tip
        more = {"force_n": np.array(state.O_F_ext_hat_K[:3]), "interlock": _INTERLOCKS.get(state.robot_mode)}
        values, fault = (base_from_tip.tolist(), state.q.tolist(), more), _fault(state) or aborted or self._refusal
        return Reading(now_ms, values, now_ms < self._settled_by_ms, fault)

    def move_tip(self, base_from_tip: Pose, duration_s: float, ramp_s: float, until_contact: bool) -> None:
        robot, target = self._robot, franky.Affine(base_from_tip)
        step = self._state.O_T_EE_d.inverse * target
        vector, scalar = step.quaternion[:3], abs(step.quaternion[3])
        turn_rad = 2 * vector / np.sinc(np.arctan2(np.linalg.norm(vector), scalar) / np.pi)
        # franky limits each axis of the tip by itself, and the others keep pace with the slowest.
        _limit(
            robot, "translation", max(np.abs(step.translation).max() / duration_s, _SLOWEST_M_S), ramp_s, _LEAST_M_S2
        )
        _limit(robot, "rotation", max(np.abs(turn_rad).max() / duration_s, _SLOWEST_RAD_S), ramp_s, _LEAST_RAD_S2)
        # Holding joint 3 leaves six, so the joints take the path that the gate has checked.
        motion = franky.CartesianMotion(franky.RobotPose(target, franky.ElbowState(self._state.q_d[2])))
        if until_contact:
            motion.add_reaction(self._stop_on_contact(base_from_tip[:3, 3] - self._state.O_T_EE_d.translation))
        self._start(motion)

    def move_joints(self, joints_rad: Floats, duration_s: float, ramp_s: float) -> None:
        # Limits in proportion to each joint's travel give all joints one profile, and so a straight line.
        travel_rad = np.abs(joints_rad - self._state.q_d) + 1e-4
        share = np.maximum(travel_rad / travel_rad.max(), 0.01)
        _limit(self._robot, "joint", max(travel_rad.max() / duration_s, _SLOWEST_RAD_S), ramp_s, _LEAST_RAD_S2, share)
        self._start(franky.JointMotion(joints_rad))

    def follow(self, trajectory: JointTrajectory) -> None:
        """franky's own loop steps through the waypoints, by the robot's clock."""
        trajectory = trajectory.between(np.asarray(self._state.q_d), trajectory.joints_rad[-1])
        speeds_rad_s, accelerations_rad_s2 = trajectory.peak_rates()
        for limit, value in (
            (self._robot.joint_velocity_limit, _SPEED_ROOM * speeds_rad_s + _SLOWEST_RAD_S),
            (self._robot.joint_acceleration_limit, _ACCELERATION_ROOM * accelerations_rad_s2 + _LEAST_RAD_S2),
            (self._robot.joint_jerk_limit, _FOLLOWING_RAD_S3),
        ):
            limit.set(np.minimum(value, limit.max))
        self._start(franky.JointWaypointMotion(_waypoints(trajectory)))

    def set_guiding(self, guiding: bool) -> None:
        """The buttons on the wrist do the guiding, with the payload's weight taken off the person's hand."""
        if guiding and (force_n := np.linalg.norm(self._state.O_F_ext_hat_K[:3])) > _UNEXPLAINED_N:
            self._refusal = (
                f"It feels {force_n:.0f} N that its payload does not explain, and would drift when guided. "
                "Free it of any contact, and check payload_kg and the end effector in Desk."
            )

    def stop(self) -> None:
        self._stopping = True
        if self._robot.is_in_control:
            with suppress(franky.CommandException):  # the move has just ended
                self._robot.stop()

    def recover(self) -> None:
        self._tool_set, self._refusal = False, None
        with suppress(franky.ControlException):
            self._robot.join_motion()
        with suppress(franky.CommandException):  # refused while the cause lasts, which `read` then names
            self._robot.recover_from_errors()

    def check(self) -> Checks:
        if self.real_time:
            flag = Path("/sys/kernel/realtime")
            real_time = flag.exists() and flag.read_text().strip() == "1"
            yield f"The kernel is {'' if real_time else 'not '}real-time.", None if real_time else _REAL_TIME
            allowed = _may_take_real_time_priority()
            yield f"This user may {'' if allowed else 'not '}take real-time priority.", None if allowed else _REAL_TIME
        version, mode_number, missed = probe(self.host, _spoken_protocol())
        if mode_number is None:
            yield "The controller answers.", _other_wheel(version)
            return
        yield "The controller answers, and franky speaks its version.", None
        mode = franky.RobotMode(mode_number)
        yield f"The arm's mode is {mode.name}.", (_FAULTS | _INTERLOCKS).get(mode, "").format("") or None
        mend = "Cable the controller straight to this computer, apart from cameras, and end other heavy programs."
        yield f"{missed:.1%} of its packets were lost.", mend if missed > _MOST_PACKETS_MISSED else None

    def explain(self, error: Exception) -> str:
        return explain_franky(error) or super().explain(error)

    def _set_tool(self) -> None:
        """The controller takes it only while the arm is idle."""
        self._tool_set = True
        nominal_from_tip = self._robot.state.F_T_NE.inverse.matrix @ self.flange_from_tip
        inertia = np.eye(3) * 0.4 * self.payload_kg * _PAYLOAD_RADIUS_M**2  # a ball's; a mass needs some
        try:
            self._robot.set_ee(nominal_from_tip.ravel(order="F").tolist())
            self._robot.set_load(self.payload_kg, self.payload_centre_m, inertia.ravel().tolist())
        except franky.CommandException:
            self._refusal = _TOOL_REFUSED
        time.sleep(self.period_s)  # until reported poses are those of the new tip

    def _stop_on_contact(self, way_m: Floats) -> franky.Reaction:
        """franky tests it in its own 1 kHz loop. The force is counted from now, since its estimate has an offset."""
        x, y, z = direction = way_m / max(float(np.linalg.norm(way_m)), 1e-9)
        along = franky.Measure.FORCE_X * x + franky.Measure.FORCE_Y * y + franky.Measure.FORCE_Z * z
        offset_n, contact_n = direction @ self._state.O_F_ext_hat_K[:3], _CONTACT_SHARE * self.collision_force_n
        where_it_touched = franky.RobotPose(franky.Affine(), franky.ElbowState(0.0))
        return franky.Reaction(
            (along > offset_n + contact_n) | (along < offset_n - contact_n),
            franky.CartesianMotion(where_it_touched, franky.ReferenceType.Relative),
        )

    def _start(self, motion: Any) -> None:
        self._stopping = False
        self._robot.move(motion, asynchronous=True)


def _waypoints(trajectory: JointTrajectory) -> list[franky.JointWaypoint]:
    duration_ms = int(1000 * trajectory.duration_s)
    step_ms = max(_STEP_MS, duration_ms // _MOST_STEPS)
    from_ms = np.arange(0, duration_ms, step_ms)
    to_ms = np.minimum(from_ms + _STEPS_AHEAD * step_ms, duration_ms)
    states = map(franky.JointState, *trajectory.at(to_ms / 1000), strict=True)
    step = franky.Duration(step_ms)
    ahead = [
        franky.JointWaypoint(state, minimum_time=franky.Duration(int(ahead_ms)), max_total_duration=step)
        for state, ahead_ms in zip(states, to_ms - from_ms, strict=True)
    ]
    # A waypoint without a minimum time would inherit that of the one before.
    return [*ahead, franky.JointWaypoint(trajectory.joints_rad[-1], minimum_time=franky.Duration(0))]


def _fault(state: franky.RobotState) -> str | None:
    if state.robot_mode not in _FAULTS:
        return None
    errors = state.current_errors
    causes = [name for name in dir(errors) if not name.startswith("_") and getattr(errors, name) is True]
    return _FAULTS[state.robot_mode].format(f" ({', '.join(causes)})")


def explain_franky(error: Exception) -> str | None:
    version = re.search(r"server version: (\d+)", str(error))
    if isinstance(error, franky.IncompatibleVersionException) and version:
        return _other_wheel(int(version[1]))
    if isinstance(error, franky.RealtimeException):
        return f"Real-time control is not possible here. {_REAL_TIME}"
    if isinstance(error, franky.CommandException):
        return f"The controller refused ({first_line(error)}). In Desk, acknowledge any error and unlock the joints."
    if isinstance(error, franky.NetworkException | OSError):
        return f"The link failed ({first_line(error)}). {_LINK}"
    return None


def _other_wheel(version: int) -> str:
    mend = pip_command("--force-reinstall", "--no-deps", "--index-url", _WHEELS.format(version), "franky-control")
    return f"It speaks protocol {version}, which this franky does not. {mend}"


def _spoken_protocol() -> int:
    """By the libfranka that franky's wheel holds."""
    names = " ".join(path.name for path in files("franky-control") or ())
    minor = re.search(r"libfranka\S*\.so\.0\.(\d+)", names)
    return max(version for first, version in _PROTOCOLS.items() if minor is None or first <= int(minor[1]))


def _limit(robot: franky.Robot, axes: str, speed: float, ramp_s: float, least: float, share: Any = 1.0) -> None:
    """`least` is of the acceleration."""
    for name, value in (("velocity", speed), ("acceleration", max(speed / ramp_s, least)), ("jerk", _JERK)):
        limit = getattr(robot, f"{axes}_{name}_limit")
        limit.set(np.minimum(share * value, limit.max))


def _may_take_real_time_priority() -> bool:
    """libfranka asks for the highest."""
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(os.sched_get_priority_max(os.SCHED_FIFO)))
    except PermissionError:
        return False
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return True
