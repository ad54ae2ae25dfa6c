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
    accelerations_rad_s2: tuple[float, ...]
    payload_kg: float
    parts: tuple[Part, ...]
    held_joint: int | None = None
    """The index of the joint that a seven-jointed arm's driver keeps still while its tip follows a line."""


def camera_part(flange: int, flange_from_camera: Pose) -> Part:
    """Holds a D435 or an L515's front, on whichever side its lens is."""
    from_m, to_m = transform(flange_from_camera, [(-0.06, 0, -0.01), (0.06, 0, -0.01)]).tolist()
    return Part("camera", flange, from_m, to_m, 0.025)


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


def _franka(*limits: tuple[float, ...]) -> Robot:
    low_rad, high_rad, speeds_rad_s, accelerations_rad_s2 = limits
    return Robot(_FRANKA_JOINTS, low_rad, high_rad, speeds_rad_s, accelerations_rad_s2, 3, _FRANKA_PARTS, held_joint=2)


class _UrSize(NamedTuple):
    radii_m: tuple[float, float]
    """Of the large joints and of the small ones."""
    speeds_deg_s: tuple[int, ...]


_UR_ACCELERATION_RAD_S2 = 5.0
"""UR publishes no limit. This is the one that its ROS driver's MoveIt configuration plans with."""
_CABLE_OUTLET_RADIUS_M = 0.04


def _ur(dh_m: tuple[float, ...], offsets_m: tuple[float, float], size: _UrSize, payload_kg: float) -> Robot:
    """`offsets_m` set the upper arm and the forearm off sideways."""
    d1, a2, a3, d4, d5, d6 = dh_m
    (upper, fore), (large, small) = offsets_m, size.radii_m
    twists = (0, pi / 2, 0, 0, pi / 2, -pi / 2)
    joints = tuple(map(Joint, (0, 0, a2, a3, 0, 0), twists, (d1, 0, 0, d4, d5, d6), strict=False))
    parts = (
        Part("base", 0, (0, 0, 0), (0, 0, d1), large),
        Part("base", 0, (0, 0, 0.015), (0, large, 0.015), _CABLE_OUTLET_RADIUS_M),
        Part("shoulder", 2, (0, 0, 0), (0, 0, upper), large),
        Part("upper arm", 2, (0, 0, upper), (a2, 0, upper), small + 0.002),
        Part("elbow", 3, (0, 0, upper), (0, 0, fore), large),
        Part("forearm", 3, (0, 0, fore), (a3, 0, fore), small),
        Part("wrist 1", 4, (0, 0, fore - d4), (0, 0, 0), small),
        Part("wrist 2", 5, (0, 0, -d5), (0, 0, 0), small),
        Part("wrist 3", 6, (0, 0, -d6), (0, 0, 0), small),
    )
    high_rad = (tau, tau, pi, tau, tau, tau)  # past half a turn, the elbow folds the arm into itself
    speeds_rad_s = tuple(speed * pi / 180 for speed in size.speeds_deg_s)
    low_rad = tuple(-limit for limit in high_rad)
    return Robot(joints, low_rad, high_rad, speeds_rad_s, (_UR_ACCELERATION_RAD_S2,) * 6, payload_kg, parts)


_UR3 = _UrSize((0.07, 0.055), (180, 180, 180, 360, 360, 360))
_UR5, _UR5E = (_UrSize((0.09, small_m), (180,) * 6) for small_m in (0.065, 0.07))
_UR10, _UR10E = (_UrSize((0.12, small_m), (120, 120, 180, 180, 180, 180)) for small_m in (0.075, 0.08))

ROBOTS = {
    "panda": _franka(
        (-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973),
        (2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973),
        (2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61),
        (15, 7.5, 10, 12.5, 15, 20, 20),
    ),
    "fr3": _franka(
        (-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159),
        (2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159),
        (2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26),
        (10,) * 7,
    ),
    "ur3": _ur((0.1519, -0.24365, -0.21325, 0.11235, 0.08535, 0.0819), (0.12, 0.028), _UR3, 3),
    "ur5": _ur((0.089159, -0.425, -0.39225, 0.10915, 0.09465, 0.0823), (0.136, 0.017), _UR5, 5),
    "ur10": _ur((0.1273, -0.612, -0.5723, 0.163941, 0.1157, 0.0922), (0.18, 0.045), _UR10, 10),
    "ur3e": _ur((0.15185, -0.24355, -0.2132, 0.13105, 0.08535, 0.0921), (0.12, 0.027), _UR3, 3),
    "ur5e": _ur((0.1625, -0.425, -0.3922, 0.1333, 0.0997, 0.0996), (0.138, 0.007), _UR5E, 5),
    "ur10e": _ur((0.1807, -0.6127, -0.57155, 0.17415, 0.11985, 0.11655), (0.176, 0.039), _UR10E, 12.5),
}
