"""Whether the joints and links of the arms stay within their limits along traced legs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.hardware.kinematics.chain import NEAR_SINGULARITY
from app.hardware.kinematics.clearance import Capsules, box_gaps_m, capsule_gaps_m, table_gaps_m
from app.hardware.legs import Leg
from app.hardware.manipulator import Manipulator
from app.models.arrays import Floats
from app.models.layout import Layout
from app.models.limits import BadPosture, check_paths, format_mm, worst_excess

JOINT_MARGIN_RAD = 0.05
JOINT_SPEED_SHARE = 0.8
"""Of the maker's limit: a controller's own profile peaks above the mean speed."""
TABLE_CLEARANCE_M = 0.005
_ON_THE_TABLE = ("base", "shoulder", "upper arm", "fingers")
"""The first three stand on it, and the upper arm's far end is also the elbow's. The floor holds the fingers."""
_CAMERA_ENDS_M = np.array([(-0.06, 0.0, -0.01, 1.0), (0.06, 0.0, -0.01, 1.0)])
_CAMERA_RADIUS_M = 0.025
"""A capsule in the optical frame that holds a D435 or an L515's front, on whichever side its lens is."""
_SLACK = 1e-3
"""Metres or radians: a measured arm at rest jitters."""


class Excess(NamedTuple):
    arm: int
    problems: Sequence[str]
    amounts: Floats
    """(instants, problems): positive where the limit is broken."""
    instants: NDArray[np.bool_] | slice = slice(None)
    """Those that `amounts` holds."""


def check_postures(legs: Sequence[Leg], manipulators: Sequence[Manipulator], layout: Layout, recovering: bool) -> None:
    """Raises `UnsafeMotion`. While `recovering`, a limit that is already broken may stay so, but never get worse."""
    tips_m = np.concatenate([leg.tips_m for leg in legs])
    check_paths(tips_m, layout, recovering)
    for arm, problems, amounts, instants in _excesses(legs, manipulators, layout):
        if worst := worst_excess(amounts, recovering, _SLACK):
            instant, problem = worst
            name, place = manipulators[arm].name, format_mm(tips_m[instants][instant, arm])
            raise BadPosture(f"Arm '{name}' would {problems[problem]}, with its tip at {place}.")
    for leg in legs:
        _check_joint_speeds(leg, manipulators)


def _excesses(legs: Sequence[Leg], manipulators: Sequence[Manipulator], layout: Layout) -> Iterator[Excess]:
    bodies, near = {}, f"within {1000 * layout.clearance_m:.0f} mm of"
    for arm in legs[0].joints_rad:
        joints_rad = np.concatenate([leg.joints_rad[arm] for leg in legs])
        yield from _joint_excesses(arm, manipulators[arm], joints_rad, legs)
        bodies[arm] = body = _body(manipulators[arm], joints_rad)
        raised, moving = body.without(*_ON_THE_TABLE), body.without("base")
        problems = [f"bring its {part} down to the table" for part in raised.names]
        yield Excess(arm, problems, TABLE_CLEARANCE_M - table_gaps_m(raised))
        for name, box in layout.obstacles.items():
            problems = [f"bring its {part} {near} the obstacle '{name}'" for part in moving.names]
            yield Excess(arm, problems, layout.clearance_m - box_gaps_m(moving, box.low_m, box.high_m))
    if len(bodies) == 2:
        ours, theirs = bodies.values()
        other = f"of arm '{manipulators[1].name}'"
        problems = [f"bring its {part} {near} the {their} {other}" for part in ours.names for their in theirs.names]
        yield Excess(0, problems, layout.clearance_m - capsule_gaps_m(ours, theirs).reshape(-1, len(problems)))


def _joint_excesses(arm: int, each: Manipulator, joints_rad: Floats, legs: Sequence[Leg]) -> Iterator[Excess]:
    model = each.kinematics
    assert model
    problems = [f"take joint {number + 1} to its limit" for number in range(len(model.low_rad))]
    yield Excess(arm, problems, np.maximum(model.low_rad - joints_rad, joints_rad - model.high_rad) + JOINT_MARGIN_RAD)
    # A joint move passes through a singularity unharmed, and is the way out of one.
    on_line = np.concatenate([np.full(len(leg.tips_m), arm in leg.base_from_tips) for leg in legs])
    if on_line.any():
        amounts = NEAR_SINGULARITY - model.singularity_margin(joints_rad[on_line])
        yield Excess(arm, ["come near a singularity"], amounts[:, None], on_line)


def _body(each: Manipulator, joints_rad: Floats) -> Capsules:
    """In the table frame."""
    assert each.kinematics
    links = each.kinematics.capsules(joints_rad).moved(each.table_from_base)
    if each.tip_from_camera is None:
        return links
    ends_m = (each.table_from_tips(joints_rad) @ each.tip_from_camera @ _CAMERA_ENDS_M.T)[:, None, :3]
    return Capsules(
        (*links.names, "camera"),
        np.hstack([links.starts_m, ends_m[..., 0]]),
        np.hstack([links.ends_m, ends_m[..., 1]]),
        np.append(links.radii_m, _CAMERA_RADIUS_M),
    )


def _check_joint_speeds(leg: Leg, manipulators: Sequence[Manipulator]) -> None:
    for arm, joints_rad in leg.joints_rad.items():
        each = manipulators[arm]
        assert each.kinematics
        speeds_rad_s = np.abs(np.diff(joints_rad, axis=0)).max(axis=0) * (len(joints_rad) - 1) / leg.duration_s
        allowed_rad_s = JOINT_SPEED_SHARE * each.kinematics.speeds_rad_s
        joint = (speeds_rad_s / allowed_rad_s).argmax()
        if not speeds_rad_s[joint] <= allowed_rad_s[joint]:
            raise BadPosture(
                f"Arm '{each.name}' would turn joint {joint + 1} at {speeds_rad_s[joint]:.1f} rad/s on its way to "
                f"{format_mm(leg.end.tips_m[arm])}; at most {allowed_rad_s[joint]:.1f} is allowed."
            )
