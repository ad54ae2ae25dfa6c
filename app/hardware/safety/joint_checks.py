"""Whether the joints and links of the arms stay within their limits along traced segments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.hardware.kinematics.chain import NEAR_SINGULARITY, Kinematics
from app.hardware.kinematics.collision import CollisionModel
from app.hardware.kinematics.timing import LIMIT_SHARE, tip_rates
from app.hardware.manipulator import Manipulator
from app.hardware.safety.trajectory import Segment
from app.models.arrays import Floats
from app.models.errors import Link
from app.models.layout import Layout
from app.models.motion.limits import (
    MAX_TURN_RAD_S,
    BadPosture,
    TooFast,
    check_paths,
    check_stretch,
    format_mm,
    worst_excess,
)
from app.models.motion.plan import MAX_ACCELERATION_M_S2
from app.models.obstacles import Obstacles

JOINT_MARGIN_RAD = 0.05
_HAND = {"tool", "hand", "fingers"}
"""The parts that are alike after half a turn, and that no elbow moves."""
_SLACK = 1e-3
"""Metres or radians: a measured arm at rest jitters."""


class Excess(NamedTuple):
    arm: int
    problems: Sequence[str]
    parts: Sequence[str | None]
    """The one to blame for each problem, if any is."""
    amounts: Floats
    """(instants, problems): positive where the limit is broken."""
    instants: NDArray[np.bool_] | slice = slice(None)
    """Those that `amounts` holds."""
    other_part: str | None = None
    """Of the other arm, where that is in the way."""


def check_postures(
    segments: Sequence[Segment],
    manipulators: Sequence[Manipulator],
    layout: Layout,
    obstacles: Obstacles,
    recovering: bool,
) -> None:
    """Raises `UnsafeMotion`. While `recovering`, a limit that is already broken may stay so, but never get worse."""
    tips_m = np.concatenate([segment.tips_m for segment in segments])
    check_paths(tips_m, layout, recovering, obstacles)
    if any(segment.flow for segment in segments):  # their rounded corners are not the plan's
        check_stretch(tips_m, np.vstack([np.tile(each.start.closed, (len(each.tips_m), 1)) for each in segments]))
    joints_rad = {
        arm: np.concatenate([segment.joints_rad[arm] for segment in segments]) for arm in segments[0].joints_rad
    }
    excesses = _excesses(segments, joints_rad, manipulators, layout, obstacles)
    for arm, problems, parts, amounts, instants, other_part in excesses:
        if worst := worst_excess(amounts, recovering, _SLACK):
            instant, problem = worst
            name, tip_m = manipulators[arm].name, tips_m[instants][instant, arm]
            postures_rad = {manipulators[each].name: path[instants][instant] for each, path in joints_rad.items()}
            reason = f"Arm '{name}' would {problems[problem]}, with its tip at {format_mm(tip_m)}."
            link = Link(name, part) if (part := parts[problem]) else None
            refusal = BadPosture(reason, tip_m, link, postures_rad).of_arm(None if other_part else name)
            refusal.between_hands = {part, other_part} <= _HAND
            raise refusal


def beyond_limits_rad(model: Kinematics, joints_rad: Floats) -> Floats:
    """(..., joints): positive where a joint is too near the end of its range."""
    return np.maximum(model.low_rad - joints_rad, joints_rad - model.high_rad) + JOINT_MARGIN_RAD


def check_rates(segments: Sequence[Segment], manipulators: Sequence[Manipulator], speed_m_s: float) -> None:
    """Raises `TooFast`, for the first joint that would turn or accelerate too fast, or the first tip in a flow."""
    problems, least_s = [], np.zeros(segments[-1].last)
    for segment in segments:
        for arm in segment.flow or segment.joints_rad:
            each, tip_m = manipulators[arm], segment.end.tips_m[arm]
            for doing, rate, limit, unit, joint in _rates(segment, arm, each, speed_m_s):
                if not rate <= limit:
                    within = np.s_[segment.first : segment.last]
                    needed_s = 1.01 * segment.duration_s * rate / limit / (segment.last - segment.first)
                    least_s[within] = np.maximum(least_s[within], needed_s)
                    problem = (
                        f"Arm '{each.name}' would {doing} at {rate:.3g} {unit} on its way to {format_mm(tip_m)}; "
                        f"at most {limit:.3g} is allowed."
                    )
                    problems.append((problem, tip_m, Link(each.name, _turned_by(each, joint))))
    if problems:
        problem, tip_m, link = problems[0]
        raise TooFast(problem, least_s, tip_m, link)


def _rates(
    segment: Segment, arm: int, each: Manipulator, speed_m_s: float
) -> Iterator[tuple[str, float, float, str, int]]:
    """What the arm does, how fast, the limit, their unit, and the joint to blame."""
    model, trajectory = each.kinematics, segment.trajectories.get(arm)
    assert model
    speeds_rad_s, accelerations_rad_s2 = (
        trajectory.peak_rates()
        if trajectory
        else _peak_rates(segment.joints_rad[arm], segment.duration_s, segment.ramp_s)
    )
    for verb, rates, limits, unit in (
        ("turn", speeds_rad_s, LIMIT_SHARE * model.speeds_rad_s, "rad/s"),
        ("accelerate", accelerations_rad_s2, LIMIT_SHARE * model.accelerations_rad_s2, "rad/s²"),
    ):
        joint = int((rates / limits).argmax())
        yield f"{verb} joint {joint + 1}", rates[joint], limits[joint], unit, joint
    if trajectory:
        (tip_m_s, tip_m_s2, turn_rad_s), last = tip_rates(trajectory, model), len(model.low_rad) - 1
        yield "move its tip", tip_m_s, speed_m_s, "m/s", last
        yield "accelerate its tip", tip_m_s2, MAX_ACCELERATION_M_S2, "m/s²", last
        yield "turn its tool", turn_rad_s, MAX_TURN_RAD_S, "rad/s", last


def _turned_by(each: Manipulator, joint: int) -> str:
    """The first part beyond a joint, which counts from 0."""
    return next(part.name for part in each.parts if part.joint > joint)


def _peak_rates(joints_rad: Floats, duration_s: float, ramp_s: float) -> tuple[Floats, Floats]:
    """Each joint's greatest speed and acceleration. A contact may begin the braking anywhere along the way."""
    step_s = duration_s / (len(joints_rad) - 1)
    speeds_rad_s = np.diff(joints_rad, axis=0) / step_s
    bending_rad_s2 = np.gradient(speeds_rad_s, step_s, axis=0) if len(speeds_rad_s) > 1 else 0.0
    return np.abs(speeds_rad_s).max(axis=0), (np.abs(speeds_rad_s) / ramp_s + np.abs(bending_rad_s2)).max(axis=0)


def _excesses(
    segments: Sequence[Segment],
    joints_rad: dict[int, Floats],
    manipulators: Sequence[Manipulator],
    layout: Layout,
    obstacles: Obstacles,
) -> Iterator[Excess]:
    for arm, path_rad in joints_rad.items():
        yield from _joint_excesses(arm, manipulators[arm], path_rad, segments)
    shortfalls_m = CollisionModel(manipulators, layout, obstacles).shortfalls_m(joints_rad)
    for pair, amounts_m in sorted(shortfalls_m.items(), key=lambda item: -item[1].max()):
        yield Excess(pair.arm, [pair.problem], [pair.part], amounts_m[:, None], other_part=pair.other_part)


def _joint_excesses(arm: int, each: Manipulator, joints_rad: Floats, segments: Sequence[Segment]) -> Iterator[Excess]:
    model = each.kinematics
    assert model
    problems = [f"take joint {number + 1} to its limit" for number in range(len(model.low_rad))]
    parts = [_turned_by(each, number) for number in range(len(model.low_rad))]
    yield Excess(arm, problems, parts, beyond_limits_rad(model, joints_rad))
    # A joint move passes through a singularity unharmed, and is the way out of one.
    on_line = np.concatenate([segment.on_line[:, arm] for segment in segments])
    if on_line.any():
        amounts = NEAR_SINGULARITY - model.singularity_margin(joints_rad[on_line])
        yield Excess(arm, ["come near a singularity"], [None], amounts[:, None], on_line)
