"""The makers' published dimensions and limits, and capsules around each link."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import pi, tau
from typing import NamedTuple

from app.models.arrays import Pose
from app.models.geometry import transform

_HAND_RADIUS_M, _FINGER_RADIUS_M = 0.055, 0.02
_HAND_ABOVE_TIP_M = 0.08
_FINGER_REACH_M = 0.045


class Joint(NamedTuple):
    """Denavit–Hartenberg parameters in Craig's convention. The last joint's frame is the flange."""

    a_m: float
    alpha_rad: float
    d_m: float


class Part(NamedTuple):
    name: str
    joint: int
    """The joint in whose frame it is fixed, from 1; 0 is the base."""
    from_m: Sequence[float]
    to_m: Sequence[float]
    radius_m: float


@dataclass(frozen=True)
class Robot:
    joints: tuple[Joint, ...]
    low_rad: tuple[float, ...]
    high_rad: tuple[float, ...]
    speeds_rad_s: tuple[float, ...]
    parts: tuple[Part, ...]
    held_joint: int | None = None
    """The index of the joint that a seven-jointed arm's driver keeps still while its tip follows a line."""


def hand_parts(flange: int, flange_from_tip: Pose, width_m: float) -> tuple[Part, ...]:
    """A parallel gripper: a stem from the flange, a body across the closing direction, and open fingers."""

    def at(across_m: float, above_tip_m: float) -> list[float]:
        return transform(flange_from_tip, (0.0, across_m, -above_tip_m)).tolist()

    half_m = max(width_m / 2 - _HAND_RADIUS_M / 2, 0.0)
    return (
        Part("tool", flange, (0, 0, 0), at(0, _HAND_ABOVE_TIP_M), _HAND_RADIUS_M),
        Part("hand", flange, at(-half_m, _HAND_ABOVE_TIP_M), at(half_m, _HAND_ABOVE_TIP_M), _HAND_RADIUS_M),
        Part("fingers", flange, at(-_FINGER_REACH_M, 0.01), at(_FINGER_REACH_M, 0.01), _FINGER_RADIUS_M),
    )


_FRANKA_JOINTS = (
    Joint(0, 0, 0.333),
    Joint(0, -pi / 2, 0),
    Joint(0, pi / 2, 0.316),
    Joint(0.0825, pi / 2, 0),
    Joint(-0.0825, -pi / 2, 0.384),
    Joint(0, pi / 2, 0),
    Joint(0.088, pi / 2, 0.107),
)
_FRANKA_PARTS = (
    Part("base", 0, (0.0, 0.0, 0.052), (-0.058, -0.002, 0.021), 0.108),
    Part("shoulder", 1, (0.0, 0.001, -0.14), (0.0, -0.053, 0.0), 0.078),
    Part("upper arm", 2, (-0.001, 0.001, 0.053), (-0.001, -0.148, 0.006), 0.079),
    Part("upper elbow", 3, (0.084, 0.043, -0.001), (0.002, 0.001, -0.084), 0.072),
    Part("lower elbow", 4, (0.0, 0.0, 0.042), (-0.082, 0.085, -0.001), 0.071),
    Part("forearm", 5, (-0.001, 0.012, -0.245), (0.0, 0.067, 0.003), 0.07),
    Part("wrist", 6, (0.025, 0.004, 0.003), (0.082, 0.006, -0.003), 0.079),
    Part("flange", 7, (-0.015, -0.015, -0.038), (0.033, 0.033, -0.024), 0.051),
)


def _franka(low_rad: tuple[float, ...], high_rad: tuple[float, ...], speeds_rad_s: tuple[float, ...]) -> Robot:
    return Robot(_FRANKA_JOINTS, low_rad, high_rad, speeds_rad_s, _FRANKA_PARTS, held_joint=2)


def _ur(
    dh_m: tuple[float, ...], offsets_m: tuple[float, float], radii_m: tuple[float, float], speeds_deg_s: tuple[int, ...]
) -> Robot:
    """`offsets_m` set the upper arm and the forearm off sideways; `radii_m` are those of the large and small joints."""
    d1, a2, a3, d4, d5, d6 = dh_m
    (upper, fore), (large, small) = offsets_m, radii_m
    twists = (0, pi / 2, 0, 0, pi / 2, -pi / 2)
    joints = tuple(map(Joint, (0, 0, a2, a3, 0, 0), twists, (d1, 0, 0, d4, d5, d6)))
    parts = (
        Part("base", 0, (0, 0, 0), (0, 0, d1), large),
        Part("shoulder", 2, (0, 0, 0), (0, 0, upper), large),
        Part("upper arm", 2, (0, 0, upper), (a2, 0, upper), large),
        Part("elbow", 3, (0, 0, upper), (0, 0, fore), large),
        Part("forearm", 3, (0, 0, fore), (a3, 0, fore), small),
        Part("wrist 1", 4, (0, 0, fore - d4), (0, 0, 0), small),
        Part("wrist 2", 5, (0, 0, -d5), (0, 0, 0), small),
        Part("wrist 3", 6, (0, 0, -d6), (0, 0, 0), small),
    )
    high_rad = (tau, tau, pi, tau, tau, tau)  # past half a turn, the elbow folds the arm into itself
    speeds_rad_s = tuple(speed * pi / 180 for speed in speeds_deg_s)
    return Robot(joints, tuple(-limit for limit in high_rad), high_rad, speeds_rad_s, parts)


_UR3_DEG_S, _UR5_DEG_S, _UR10_DEG_S = (180, 180, 180, 360, 360, 360), (180,) * 6, (120, 120, 180, 180, 180, 180)

ROBOTS = {
    "panda": _franka(
        (-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973),
        (2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973),
        (2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61),
    ),
    "fr3": _franka(
        (-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159),
        (2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159),
        (2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26),
    ),
    "ur3": _ur((0.1519, -0.24365, -0.21325, 0.11235, 0.08535, 0.0819), (0.12, 0.028), (0.07, 0.055), _UR3_DEG_S),
    "ur5": _ur((0.089159, -0.425, -0.39225, 0.10915, 0.09465, 0.0823), (0.136, 0.017), (0.09, 0.065), _UR5_DEG_S),
    "ur10": _ur((0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922), (0.18, 0.045), (0.12, 0.075), _UR10_DEG_S),
    "ur3e": _ur((0.15185, -0.24355, -0.2132, 0.13105, 0.08535, 0.0921), (0.12, 0.027), (0.07, 0.055), _UR3_DEG_S),
    "ur5e": _ur((0.1625, -0.425, -0.3922, 0.1333, 0.0997, 0.0996), (0.138, 0.007), (0.09, 0.07), _UR5_DEG_S),
    "ur10e": _ur((0.1807, -0.6127, -0.57155, 0.17415, 0.11985, 0.11655), (0.176, 0.039), (0.12, 0.08), _UR10_DEG_S),
}
