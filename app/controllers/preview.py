"""Where the arms stand, and where a plan would take them. It reads them, and commands nothing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from app.hardware.cell import WallClock
from app.hardware.cell_file import ArmSection, WristCamera
from app.hardware.kinematics.rests import posture_at
from app.hardware.kinematics.robots import Part
from app.hardware.manipulator import Manipulator, pointing_down, yaw_of
from app.hardware.safety.trajectory import Segment, timed, trace
from app.hardware.simulated.arms import JointedArm, simulated_manipulators
from app.hardware.simulated.rehearsal import stroke_s
from app.models.arrays import Floats, Points3
from app.models.errors import FoldstationError, UnsafeMotion
from app.models.geometry import transform
from app.models.layout import Layout
from app.models.motion.plan import MotionPlan
from app.models.records.events import CellChosen
from app.models.records.steps import Turn

_OPEN_M, _CLOSED_M = 0.032, 0.007
_AWAY_M = 0.03
"""An arm that starts this far from its picture pose has waited at a rest."""


class Posture(NamedTuple):
    """Of one arm, in the table frame."""

    tip_m: Points3
    yaw_rad: float
    closed: bool
    joints_rad: Floats | None = None


class Capsule(NamedTuple):
    name: str
    ends_m: Points3
    """(2, 3)"""
    radius_m: float


def measured(arm: Manipulator) -> Posture:
    pose = arm.table_from_tip()
    return Posture(pose[:3, 3], float(yaw_of(pose)), arm.gripper.state().closed, arm.arm.state().joints_rad)


def capsules(arm: Manipulator, posture: Posture) -> list[Capsule]:
    """The ones that the gate checks, with two fingers in place of the one that holds both.

    An arm without a kinematic model, or without a reading of its joints, is a floating gripper.
    """
    if arm.kinematics and posture.joints_rad is not None and np.isfinite(posture.joints_rad).all():
        parts = [part for part in arm.parts if part.name != "fingers"]
        axes_m = transform(arm.table_from_base, arm.kinematics.axes_m(parts, posture.joints_rad))
        links = [Capsule(part.name, ends_m, part.radius_m) for part, ends_m in zip(parts, axes_m, strict=True)]
        table_from_tip, carried = arm.table_from_tips(posture.joints_rad), []
    else:
        links, table_from_tip = [], pointing_down(np.eye(4), posture.tip_m, posture.yaw_rad)
        carried = [
            Part("hand", 0, (0, -_OPEN_M, -0.07), (0, _OPEN_M, -0.07), 0.018),
            Part("tool", 0, (0, 0, -0.085), (0, 0, -0.14), 0.022),
        ]
    half_m = _CLOSED_M if posture.closed else _OPEN_M
    carried += [Part("fingers", 0, (0, y_m, -0.007), (0, y_m, -0.06), 0.007) for y_m in (-half_m, half_m)]
    ends_m = transform(table_from_tip, [(part.from_m, part.to_m) for part in carried])
    return links + [Capsule(part.name, at_m, part.radius_m) for part, at_m in zip(carried, ends_m, strict=True)]


@dataclass(frozen=True, eq=False)
class Preview:
    """A plan as the gate traces it, at the instants that it checks."""

    times_s: Floats
    tips_m: Points3
    """(instants, arms, 3)"""
    yaws_rad: Floats
    closed: Floats
    """(instants, arms)"""
    joints_rad: Mapping[int, Floats]

    @classmethod
    def of(cls, plan: MotionPlan, arms: Sequence[Manipulator], layout: Layout) -> Preview:
        """From where the arms stand now. Raises `UnsafeMotion` where one cannot follow."""
        segments = timed(trace(plan, arms, layout.speed_m_s), plan)
        times_s, now_s = [], 0.0
        for segment in segments:
            times_s.append(now_s + _instants_s(segment))
            now_s = times_s[-1][-1] + _gripping_s(segment, layout)
        return cls(
            np.concatenate(times_s),
            np.concatenate([each.tips_m for each in segments]),
            np.concatenate([_yaws_rad(each, arms) for each in segments]),
            np.concatenate([np.tile(each.start.closed, (len(each.tips_m), 1)) for each in segments]),
            {arm: np.concatenate([each.joints_rad[arm] for each in segments]) for arm in segments[0].joints_rad},
        )

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def at(self, time_s: float) -> list[Posture]:
        before = int(np.clip(np.searchsorted(self.times_s, time_s, side="right") - 1, 0, len(self.times_s) - 2))
        share = np.interp(time_s, self.times_s[before : before + 2], (0, 1))

        def now(values: Floats) -> Floats:
            return values[before] + share * (values[before + 1] - values[before])

        joints_rad = {arm: now(path) for arm, path in self.joints_rad.items()}
        each = zip(now(self.tips_m), now(self.yaws_rad).tolist(), self.closed[before].tolist(), strict=True)
        return [Posture(*pose, joints_rad.get(arm)) for arm, pose in enumerate(each)]


def recorded_arms(turn: Turn) -> tuple[Layout | None, tuple[Manipulator, ...]]:
    """Stand-ins for a session's arms, where its action started, or else at home. Nothing is connected."""
    if not ((layout := turn.layout) and (chosen := turn.event(CellChosen))):
        return None, ()  # a demonstration by hand
    settings = chosen.settings
    try:
        sections = {name: ArmSection.model_validate(section) for name, section in settings["arms"].items()}
        jointed = layout.model_copy(update={"arms": sections})
        arms = simulated_manipulators(jointed, WallClock())
    except ValueError, FoldstationError:  # their driver, or its extra, is not installed here
        return layout, simulated_manipulators(layout, WallClock())
    if settings.get("wrist_camera"):
        camera = WristCamera.model_validate(settings["wrist_camera"])
        arms[list(sections).index(camera.arm)].tip_from_camera = camera.tip_from_camera.matrix
    plan, arm = turn.step.plan if turn.step else None, arms[0].arm
    if plan and isinstance(arm, JointedArm) and np.linalg.norm(measured(arms[0]).tip_m - plan.tips_m[0, 0]) > _AWAY_M:
        with suppress(UnsafeMotion):
            arm.put(posture_at(arms[0], np.asarray(arm.state().joints_rad), plan.tips_m[0, 0]))
    return jointed, arms


def _yaws_rad(segment: Segment, arms: Sequence[Manipulator]) -> Floats:
    yaws_rad = np.linspace(segment.start.yaws_rad, segment.end.yaws_rad, len(segment.tips_m))
    for arm, trajectory in segment.flow.items():
        turned_rad = np.unwrap(yaw_of(arms[arm].table_from_tips(trajectory.joints_rad)))
        yaws_rad[:, arm] = yaws_rad[0, arm] + turned_rad - turned_rad[0]
    return yaws_rad


def _instants_s(segment: Segment) -> Floats:
    if segment.flow:
        return next(iter(segment.trajectories.values())).times_s
    return np.linspace(0.0, _travel_s(segment), len(segment.tips_m))


def _travel_s(segment: Segment) -> float:
    """Outside a flow, a driver adds the time to gather speed and lose it. A short segment never gets up to speed."""
    cruise_s, moves = segment.duration_s, bool(segment.base_from_tips or segment.taught_rad)
    if not (segment.joints_rad and moves):
        return cruise_s * moves
    return cruise_s + segment.ramp_s if cruise_s > segment.ramp_s else 2 * (cruise_s * segment.ramp_s) ** 0.5


def _gripping_s(segment: Segment, layout: Layout) -> float:
    changing = compress(layout.arms.values(), segment.start.closed != segment.end.closed)
    return max((stroke_s(arm.gripper) for arm in changing if isinstance(arm, ArmSection) and arm.gripper), default=0.0)
