"""A plan as the arms would really go through it, from where they are measured to be."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from app.hardware.joint_trajectory import MOST_KNOTS, JointTrajectory
from app.hardware.manipulator import Manipulator, pointing_down
from app.models.arrays import Floats, Mask, Points3, Pose
from app.models.errors import UnsafeMotion
from app.models.geometry import transform
from app.models.motion.limits import MAX_TURN_RAD_S, BadPosture, format_mm
from app.models.motion.plan import MotionPlan
from app.models.motion.waypoints import GripperPoses

JOINT_MOVE_RAD_S = 0.8
_STEP_M, _STEP_RAD, _JOINT_STEP_RAD = 0.01, 0.05, 0.02
_TAUGHT_TIP_M = 0.001
_STILL_RAD = 1e-4


@dataclass(frozen=True, eq=False)
class Segment:
    """From one stop to the next. Each arm is given at the same instants, the two ends included.

    They are evenly spaced, except in a flow.
    """

    first: int
    last: int
    """Waypoints of the plan."""
    start: GripperPoses
    end: GripperPoses
    least_s: float
    """The time that keeps a joint move's tip, or a tool that starts tilted, within the cell's speed."""
    ramp_s: float
    descents: dict[int, float]
    """The highest expected contact of each arm that descends."""
    base_from_tips: dict[int, Pose]
    """The targets of the arms that end on a straight line."""
    taught_rad: dict[int, Floats]
    """The targets of those that end with a move in joint space."""
    tips_m: Points3
    """(instants, arms, 3)"""
    joints_rad: dict[int, Floats]
    """(instants, joints), of each arm that has a kinematic model."""
    on_line: Mask
    """(instants, arms): where a tip is held to a line."""
    flow: dict[int, JointTrajectory] = field(default_factory=dict)
    """Of each arm that moves in a flow, at the quickest pace. Its knots are the instants."""
    planned_s: float = 0.0

    @property
    def duration_s(self) -> float:
        """A flow's whole time. Otherwise that at full speed throughout, to which a driver adds its ramp."""
        return max(self.least_s, self.planned_s)

    @property
    def trajectories(self) -> dict[int, JointTrajectory]:
        return {arm: each.lasting(self.duration_s) for arm, each in self.flow.items()}


def timed(segments: Sequence[Segment], plan: MotionPlan) -> list[Segment]:
    return [replace(each, planned_s=float(plan.times_s[each.last] - plan.times_s[each.first])) for each in segments]


def trace(plan: MotionPlan, manipulators: Sequence[Manipulator], speed_m_s: float) -> list[Segment]:
    """Not yet `timed`. Raises `UnsafeMotion` where an arm cannot follow."""
    joints_rad = {index: _measured_rad(each) for index, each in enumerate(manipulators) if each.kinematics}
    segments = []
    for waypoint in range(1, len(plan.times_s)):
        segments.append(_segment(plan, waypoint, manipulators, joints_rad, speed_m_s))
        joints_rad = {index: path[-1] for index, path in segments[-1].joints_rad.items()}
    if len(joints_rad) == len(manipulators):
        for first, last in reversed(plan.flows):
            segments[first:last] = _flowing(segments[first:last], manipulators, speed_m_s)
    return segments


def shortest_s(start: Pose, end: Pose, speed_m_s: float) -> float:
    """The least time for a straight line, tilt included."""
    distance_m, turn_rad = _apart(start, end)
    return max(distance_m / speed_m_s, turn_rad / MAX_TURN_RAD_S)


def _flowing(pieces: list[Segment], manipulators: Sequence[Manipulator], speed_m_s: float) -> list[Segment]:
    """As one segment, unless no arm moves in them."""
    from app.hardware.kinematics.timing import blended, fastest  # they come with an arm's extra

    lines: dict[int, Pose] = {}
    taught_rad: dict[int, Floats] = {}
    for piece in pieces:
        lines = {arm: pose for arm, pose in lines.items() if arm not in piece.taught_rad} | piece.base_from_tips
        taught_rad = {arm: rad for arm, rad in taught_rad.items() if arm not in lines} | piece.taught_rad
    models = {
        arm: each.kinematics
        for arm, each in enumerate(manipulators)
        if each.kinematics and any(np.ptp(piece.joints_rad[arm], axis=0).max() > _STILL_RAD for piece in pieces)
    }
    path = blended([{arm: piece.joints_rad[arm] for arm in models} for piece in pieces], models) if models else None
    if path is None:
        return pieces
    if len(knots := path.pieces[::2]) > MOST_KNOTS:
        raise UnsafeMotion("The arms would go too far without a stop.")
    flow, start = fastest(path, models, speed_m_s), pieces[0]
    tips_m = np.repeat(start.tips_m[:1], len(knots), axis=0)
    joints_rad = {arm: np.repeat(rad[:1], len(knots), axis=0) for arm, rad in start.joints_rad.items()}
    for arm, trajectory in flow.items():
        joints_rad[arm] = trajectory.joints_rad
        tips_m[:, arm] = transform(manipulators[arm].table_from_base, path.poses[arm][::2, :3, 3])
    joined = replace(
        start,
        last=pieces[-1].last,
        end=pieces[-1].end,
        least_s=next(iter(flow.values())).duration_s,
        base_from_tips={arm: pose for arm, pose in lines.items() if arm in flow},
        taught_rad=taught_rad,
        tips_m=tips_m,
        joints_rad=joints_rad,
        on_line=np.array([piece.on_line[0] for piece in pieces])[knots],
        flow=flow,
    )
    return [joined]


def _segment(
    plan: MotionPlan, waypoint: int, manipulators: Sequence[Manipulator], from_rad: dict[int, Floats], speed_m_s: float
) -> Segment:
    start, end = GripperPoses.along(plan, waypoint - 1), GripperPoses.along(plan, waypoint)
    taught_rad = {arm: joints_rad for (at, arm), joints_rad in plan.joints_rad.items() if at == waypoint}
    swings_rad = {arm: swing_rad for at, arm, swing_rad in plan.elbows if at == waypoint}
    going = (start.tips_m != end.tips_m).any(axis=1) | (start.yaws_rad != end.yaws_rad)
    going[list(swings_rad)] = True
    targets = {
        index: pointing_down(each.table_from_base, end.tips_m[index], end.yaws_rad[index])
        for index, each in enumerate(manipulators)
        if going[index] and index not in taught_rad
    }
    counts = [1.0, *(abs(swing_rad) / _STEP_RAD for swing_rad in swings_rad.values())]
    duration_s, from_poses = 0.0, {}
    for index, each in enumerate(manipulators):
        if index in taught_rad:
            _require_taught_tip(each, taught_rad[index], end.tips_m[index])
            travel_rad = np.abs(taught_rad[index] - from_rad[index]).max()
            counts.append(travel_rad / _JOINT_STEP_RAD)
            duration_s = max(duration_s, travel_rad / JOINT_MOVE_RAD_S)
        elif each.kinematics and index in targets:
            from_poses[index] = pose = each.kinematics.base_from_tip(from_rad[index])
            counts += np.divide(_apart(pose, targets[index]), (_STEP_M, _STEP_RAD)).tolist()
            duration_s = max(duration_s, shortest_s(pose, targets[index], speed_m_s))
    steps = int(np.ceil(max(counts)))
    tips_m, joints_rad = np.linspace(start.tips_m, end.tips_m, steps + 1), {}
    for index, at_rad in from_rad.items():
        each = manipulators[index]
        if index in targets:
            line = from_poses[index], targets[index]
            joints_rad[index] = _along_line(each, at_rad, *line, steps, swings_rad.get(index, 0.0))
        else:
            joints_rad[index] = np.linspace(at_rad, taught_rad.get(index, at_rad), steps + 1)
        if index in taught_rad:
            tips_m[:, index] = each.table_from_tips(joints_rad[index])[:, :3, 3]
            longest_step_m = np.linalg.norm(np.diff(tips_m[:, index], axis=0), axis=1).max()
            duration_s = max(duration_s, steps * longest_step_m / speed_m_s)
    ramp_s, descents = float(plan.ramps_s[waypoint - 1]), plan.descents_to(waypoint)
    on_line = np.tile([index in targets for index in range(len(manipulators))], (steps + 1, 1))
    what = duration_s, ramp_s, descents, targets, taught_rad, tips_m, joints_rad, on_line
    return Segment(waypoint - 1, waypoint, start, end, *what)


def _along_line(each: Manipulator, from_rad: Floats, start: Pose, end: Pose, steps: int, swing_rad: float) -> Floats:
    from app.hardware.kinematics.chain import straight_line  # Pinocchio comes with an arm's extra

    assert each.kinematics
    try:
        return np.vstack([from_rad, each.kinematics.follow(from_rad, straight_line(start, end, steps), swing_rad)])
    except UnsafeMotion as refusal:
        place_m = (each.table_from_base @ end)[:3, 3]
        raise BadPosture(
            f"Arm '{each.name}' would run out of reach, or into a singularity, on its way to {format_mm(place_m)}.",
            place_m,
        ).of_arm(each.name) from refusal


def _require_taught_tip(each: Manipulator, joints_rad: Floats, tip_m: Points3) -> None:
    """The plan's tips are what the operator is shown."""
    if each.kinematics is None:
        raise UnsafeMotion(f"Arm '{each.name}' has no kinematic model, so it can make no joint move.")
    if np.shape(joints_rad) != each.kinematics.low_rad.shape or np.abs(joints_rad).max() > 4 * np.pi:
        raise UnsafeMotion(f"Arm '{each.name}' needs {len(each.kinematics.low_rad)} joint angles, in radians.")
    if np.linalg.norm(each.table_from_tips(joints_rad)[:3, 3] - tip_m) > _TAUGHT_TIP_M:
        raise UnsafeMotion(f"The joints given for arm '{each.name}' do not put its tip at {format_mm(tip_m)}.")


def _measured_rad(each: Manipulator) -> Floats:
    joints_rad = each.arm.state().joints_rad
    if joints_rad is None or not np.isfinite(joints_rad).all():
        raise UnsafeMotion(f"Arm '{each.name}' reports no joint positions, so its path cannot be checked.")
    return joints_rad


def _apart(start: Pose, end: Pose) -> tuple[float, float]:
    """Metres and radians."""
    turn_rad = np.arccos(np.clip((np.trace(start[:3, :3].T @ end[:3, :3]) - 1) / 2, -1, 1))
    return float(np.linalg.norm(end[:3, 3] - start[:3, 3])), float(turn_rad)
