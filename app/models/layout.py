"""Where a cell's arms stand and what they may do: all that planning and the safety gate know of a cell."""

from enum import StrEnum
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import AfterValidator, Field, model_validator

from app.models.arrays import Floats, Points2, Points3, Pose
from app.models.files.config import Schema
from app.models.floor import fit_floor
from app.models.motion.plan import MAX_SPEED_M_S

MIN_SPEED_M_S = 0.005
_LONGEST_M = 5.0


def metres(longest_m: float) -> AfterValidator:
    """A check for lengths that catches millimetres where metres belong."""

    def check(length_m: float) -> float:
        if abs(length_m) > longest_m:
            raise ValueError(f"{length_m:g} is more than {longest_m:g} m. Is it in millimetres? Give it in metres")
        return length_m

    return AfterValidator(check)


type Metres = Annotated[float, metres(_LONGEST_M)]
type Position = tuple[Metres, Metres, Metres]


class Mode(StrEnum):
    SIMULATION = "SIMULATION"
    REHEARSAL = "REHEARSAL"
    """A real cell's file, with simulated devices."""
    LIVE = "LIVE"
    REPLAY = "REPLAY"
    """Stored frames stand in for the camera, and nothing moves."""

    @property
    def is_simulated(self) -> bool:
        """The arms and the cloth are a simulator's, so nothing can come to harm and the truth is known."""
        return self in (Mode.SIMULATION, Mode.REHEARSAL)


class Placement(Schema):
    """A rigid transform: turns about the fixed x, y and z axes in that order, then a shift."""

    position_m: Position
    rotation_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @property
    def matrix(self) -> Pose:
        x, y, z = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.radians(self.rotation_deg)))
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = z @ y @ x, self.position_m
        return pose

    @classmethod
    def of(cls, pose: Pose) -> Placement:
        from scipy.spatial.transform import Rotation  # slow to import, and only calibration writes poses

        turns_deg = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz", degrees=True)
        return cls(position_m=pose[:3, 3].round(6).tolist(), rotation_deg=turns_deg.round(4).tolist())


class Box(Schema):
    """Along the table's axes."""

    low_m: Position
    high_m: Position

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if not np.less(self.low_m, self.high_m).all():
            raise ValueError("low_m must lie below high_m along x, y and z")
        return self


class Home(Schema):
    """Where an arm waits: taught joint positions, or the pose in the table frame of a tip that points down.

    Where the joints are given, reading the cell file works out the tip from them.
    """

    joints_deg: tuple[Annotated[float, Field(ge=-360, le=360)], ...] | None = None
    tip_m: Position = (0.0, 0.0, 0.0)
    yaw_deg: float = Field(default=0.0, ge=-180, le=180)

    @model_validator(mode="after")
    def _is_given(self) -> Self:
        if self.joints_deg is None and "tip_m" not in self.model_fields_set:
            raise ValueError("give joints_deg or tip_m")
        return self

    @property
    def joints_rad(self) -> Floats | None:
        return None if self.joints_deg is None else np.radians(self.joints_deg)


class ArmLayout(Schema):
    table_from_base: Placement
    reach_m: tuple[Metres, Metres]
    """The least and greatest distance of the tip from the base, seen from above."""
    floor_m: Annotated[float, metres(0.1)] = 0.0
    """The height at which the tip touches a level table."""
    floor_points_m: Annotated[tuple[Position, ...], Field(min_length=3, max_length=100)] | None = None
    """Where the tip has touched the table, in the table frame. The plane through them replaces `floor_m`."""
    press_m: Annotated[float, metres(0.1), Field(ge=0, le=0.01)] = 0.0
    """How far below its floor the tip grasps, into a foam mat."""
    squeeze_m: Annotated[float, metres(0.1), Field(ge=0, le=0.05)] = 0.01
    """How far below the cloth's measured top an arm grasps that cannot sense contact. Never below its floor."""
    home: Home
    """Out of the other arm's way."""
    picture: Home | None = None
    """Where the arm waits while a picture is taken, if not at home."""

    @model_validator(mode="after")
    def _has_reach(self) -> Self:
        if not 0 <= self.reach_m[0] < self.reach_m[1]:
            raise ValueError("reach_m must be the least and then the greatest distance from the base")
        return self

    @model_validator(mode="after")
    def _has_one_floor(self) -> Self:
        if self.floor_points_m:
            if self.floor_m:
                raise ValueError("give floor_m or floor_points_m, not both")
            fit_floor(self.floor_points_m)
        return self

    @property
    def base_m(self) -> Floats:
        """(2,): where the arm stands on the table."""
        return np.array(self.table_from_base.position_m[:2])

    @property
    def picture_pose(self) -> Home:
        return self.picture or self.home

    @property
    def turns_on_the_spot(self) -> bool:
        """Whether the wrist turns only while the tip stays put."""
        return False

    @property
    def flows(self) -> bool:
        """Whether its driver can pass waypoints without stopping."""
        return False

    @property
    def swings_elbow(self) -> bool:
        """Whether it has a joint to spare."""
        return False

    @property
    def senses_contact(self) -> bool:
        return True

    @property
    def level_floor_m(self) -> float:
        return self.floor_m

    def floor_under_m(self, points_m: Points3) -> Floats:
        """The lowest that the tip may go."""
        *slope, height_m = fit_floor(self.floor_points_m) if self.floor_points_m else (0.0, 0.0, self.level_floor_m)
        return np.asarray(points_m)[..., :2] @ slope + height_m - self.press_m


class Layout(Schema):
    arms: dict[str, ArmLayout] = Field(min_length=1, max_length=2)
    workspace: Box
    """Where the gripper tips may move. A bottom at or below the table leaves that side to each arm's floor."""
    obstacles: dict[str, Box] = Field(default={}, max_length=32)
    clearance_m: Annotated[float, metres(0.5), Field(ge=0.005)] = 0.03
    """The least gap between any part of an arm and an obstacle or the other arm."""
    speed_m_s: float = Field(default=0.1, ge=MIN_SPEED_M_S, le=MAX_SPEED_M_S)
    force_limit_n: float = Field(default=20.0, ge=1, le=100)
    """An arm that senses force stops the cell at this much more than it felt when it set out."""
    separation_m: Annotated[float, metres(1.0)] = Field(default=0.15, gt=0)
    """The least distance between two arms, each taken as the line from its base to its tip, seen from above."""
    grasp_yaw: Literal["across-edge", "along-move"] = "across-edge"
    """The direction in which the fingers close, for a move that does not give one."""
    grasp_inset_m: Annotated[float, metres(0.05), Field(ge=0)] = 0.0
    """How far inside the cloth's edge the fingers close, at least."""

    @property
    def flows(self) -> bool:
        return all(arm.flows for arm in self.arms.values())

    def room_m(self, points_m: Points2) -> Floats:
        """How far each table position lies inside the workspace and some arm's reach; negative outside."""
        in_box_m = np.minimum(points_m - self.workspace.low_m[:2], self.workspace.high_m[:2] - points_m).min(axis=1)
        distances_m = [(np.linalg.norm(points_m - arm.base_m, axis=1), arm.reach_m) for arm in self.arms.values()]
        return np.minimum(
            in_box_m, np.max([np.minimum(at - least, most - at) for at, (least, most) in distances_m], axis=0)
        )


def open_table(arms: int = 2, radius_m: float = 0.5) -> Layout:
    """A made-up cell whose arms reach everything within `radius_m` of the table's origin, and wait well outside it."""
    edge_m = radius_m + 0.3
    sides = {"left": -1, "right": 1} if arms == 2 else {"left": -1}
    return Layout(
        arms={
            name: ArmLayout(
                table_from_base=Placement(position_m=(side * (edge_m + 0.1), 0, 0)),
                reach_m=(0, 2 * edge_m + 0.1),
                home=Home(tip_m=(side * edge_m, 0, 0.3)),
            )
            for name, side in sides.items()
        },
        workspace=Box(low_m=(-edge_m, -edge_m, 0), high_m=(edge_m, edge_m, edge_m)),
        speed_m_s=MAX_SPEED_M_S,
        separation_m=0.05,
    )
