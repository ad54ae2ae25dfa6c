"""The cell file: its schema, and the ones that ship."""

import math
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import AfterValidator, Field, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from app.hardware.calibration.intrinsics import Lens
from app.hardware.cameras.playback import ReplayCamera
from app.hardware.drivers import AnyArm, AnyCamera, AnyGripper
from app.hardware.manipulator import taught_pose
from app.hardware.settings import CameraSettings, DeviceSettings
from app.models.cloth.grasp_faults import GripperKind
from app.models.cloth.solids import Solid
from app.models.errors import BadInput, UnsafeMotion, choices
from app.models.files.config import Schema, is_yaml, one_of, read_yaml
from app.models.garments.garment import GARMENTS
from app.models.layout import ArmLayout, Layout, Mode, Placement, Position, metres, open_table
from app.models.motion.limits import check_plan
from app.models.motion.waypoints import GripperPoses, PlanBuilder
from app.resources import __file__ as resources_file

if TYPE_CHECKING:
    from app.hardware.kinematics.chain import Kinematics

DEFAULT_CELL = "sim"
_SHIPPED = Path(resources_file).parent / "cells"
_REPLAY_RADIUS_M = 2.0
_LONGEST_BRACKET_M = 0.4


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    path = (info.context or {}).get("folder", Path()) / path.expanduser()
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


type ExistingPath = Annotated[Path, AfterValidator(_beside_the_file)]
type _Side = Annotated[float, metres(2.0), Field(ge=0.05)]
type _Pixels = Annotated[int, Field(ge=64, le=4096)]


class FramesSettings(CameraSettings):
    driver: Literal["frames"] = "frames"
    path: ExistingPath
    """A frame, or a folder of them."""
    depth_scale_m: Annotated[float, metres(0.1), Field(gt=0)] | None = None
    camera_file: ExistingPath | None = None
    """The lens, where none lies beside the frames."""

    def build(self) -> ReplayCamera:
        return ReplayCamera(self.path, self.depth_scale_m, self.camera_file)


class Simulation(Schema):
    cloth: Annotated[str, one_of([*GARMENTS, "any"])] | None = None
    """None follows the goal."""
    garment_m: _Side | None = None
    """The side of a square with the area of a garment. None suits a small cell."""
    towel_m: tuple[_Side, _Side] = (0.3, 0.3)
    thickness_m: Annotated[float, metres(0.02), Field(ge=0.0005)] = 0.003
    stiffness: float = Field(default=1.0, ge=0.1, le=10)
    friction: float = Field(default=1.0, ge=0.1, le=10)
    gripper: GripperKind = "perfect"
    shift_m: Annotated[float, metres(1.0), Field(ge=0)] = 0.03
    """The seed draws the towel's turn, and a shift up to this far from the cell's `cloth_centre_m`."""
    camera_height_m: Annotated[float, metres(3.0), Field(ge=0.3)] = 0.7
    camera_tilt_deg: float = Field(default=0.0, ge=-30, le=30)
    resolution_px: tuple[_Pixels, _Pixels] = (640, 480)
    depth_noise_m: Annotated[float, metres(0.02), Field(ge=0)] = 0.001
    objects: dict[str, Solid] = Field(default={}, max_length=32)
    """Things on the table, which only the camera and the fingers tell of."""


class ArmSection(ArmLayout):
    arm: AnyArm | None = None
    gripper: AnyGripper | None = None
    without_kinematics: bool = False
    """Accepts an arm whose driver has no kinematic model, so that the gate can check only its tip."""

    @model_validator(mode="after")
    def _gripper_fits(self) -> Self:
        if self.arm and self.gripper:
            self.gripper.require_fit(self.arm)
        return self

    def checked_kinematics(self, name: str) -> Kinematics | None:
        assert self.arm
        kinematics = self.arm.kinematics()
        if kinematics is None and not self.without_kinematics:
            raise BadInput(
                f"The driver '{self.arm.driver}' has no kinematic model, so the joints and links of the arm "
                f"'{name}' cannot be checked. To accept that, set arms.{name}.without_kinematics to true."
            )
        return kinematics

    @property
    def turns_on_the_spot(self) -> bool:
        """A UR takes one speed for metres and radians, and only this leaves no doubt which of them it means."""
        return self.arm is not None

    @property
    def flows(self) -> bool:
        return self.arm is not None and self.arm.follows_trajectories

    @property
    def swings_elbow(self) -> bool:
        return self.arm is not None and self.arm.swings_elbow

    @property
    def senses_contact(self) -> bool:
        return self.arm is None or self.arm.senses_contact

    @property
    def level_floor_m(self) -> float:
        """Unlike touched points, `floor_m` may have been given for a tip that lies behind the fingertips."""
        overhang_m = self.gripper.overhang_m(self.arm) if self.arm and self.gripper else 0.0
        return max(self.floor_m, overhang_m) if overhang_m else self.floor_m


def _with_taught_tips(section: ArmSection) -> ArmSection:
    poses = {}
    for key, pose in (("home", section.home), ("picture", section.picture)):
        if pose and pose.joints_rad is not None:
            kinematics = section.arm.kinematics() if section.arm else None
            if kinematics is None:
                raise ValueError(f"{key}.joints_deg needs an arm with a kinematic model. Give tip_m")
            if len(pose.joints_rad) != len(kinematics.low_rad):
                raise ValueError(f"{key}.joints_deg needs {len(kinematics.low_rad)} angles, not {len(pose.joints_rad)}")
            poses[key] = taught_pose(kinematics, section.table_from_base.matrix, pose.joints_rad)
    return section.model_copy(update=poses)


class WristCamera(Schema):
    arm: str
    tip_from_camera: Placement

    @model_validator(mode="after")
    def _is_on_the_wrist(self) -> Self:
        if (distance_m := math.hypot(*self.tip_from_camera.position_m)) > _LONGEST_BRACKET_M:
            raise ValueError(f"tip_from_camera puts the camera {distance_m:.2f} m from the tip. Is it from the base?")
        return self


class Marker(Schema):
    """An ArUco marker fixed to the table, by which a knocked camera shows."""

    id: int = Field(ge=0)
    dictionary: Literal["4x4_50", "4x4_250", "5x5_100", "5x5_250", "6x6_250"] = "4x4_50"
    size_m: Annotated[float, metres(0.5), Field(gt=0)]
    corners_m: tuple[Position, Position, Position, Position]
    """In the table frame, and in ArUco's order: clockwise from the marker's top left."""


def _frames_or_driver(section: Any, driver: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    if isinstance(section, dict) and section.get("driver") == "frames":
        return FramesSettings.model_validate(section, context=info.context)
    return driver(section)


class CellFile(Layout):
    FORMAT_VERSION: ClassVar[int] = 1

    arms: dict[str, Annotated[ArmSection, AfterValidator(_with_taught_tips)]] = Field(  # type: ignore[assignment]
        min_length=1, max_length=2
    )
    camera: Annotated[AnyCamera, WrapValidator(_frames_or_driver)] | None = None
    lens: Lens | None = None
    """In place of the one that a real camera reports."""
    table_from_camera: Placement | None = None
    """Of a fixed camera."""
    wrist_camera: WristCamera | None = None
    marker: Marker | None = None
    empty_table: ExistingPath | None = None
    simulated: Simulation | None = None
    """In a real cell's file, the cloth that a rehearsal lays."""
    measured: bool = True
    """False in the examples, and in a file whose set-up has not yet been proven by its hover."""
    rehearsed: bool = False
    """Its poses were measured in a simulated lab."""

    def lacks_measurement(self) -> str | None:
        """Why a real cell must not be armed on this file, if so."""
        if self.rehearsed:
            return "its poses come from a rehearsal of the set-up"
        if not self.measured:
            return "its file says `measured: false`, as an example's does, and one whose hover has not been seen"
        if not (self.table_from_camera or self.wrist_camera):
            return "its file does not say where the camera is"
        for name, arm in self.arms.items():
            if not (arm.floor_points_m or "floor_m" in arm.model_fields_set):
                return f"arm '{name}' has not touched off its floor"
        for example, made_up in _made_up_poses().items():
            if made_up == _poses(self.model_dump(mode="json", exclude_unset=True)):
                return f"the poses of its camera and its arms are the made-up ones of the example '{example}'"
        return None

    @property
    def mode(self) -> Mode:
        """By the drivers that it names."""
        if isinstance(self.camera, FramesSettings):
            return Mode.REPLAY
        return Mode.LIVE if any(self.devices.values()) else Mode.SIMULATION

    def mode_when(self, rehearse: bool) -> Mode:
        """A cell that is simulated anyway stays a simulation."""
        if rehearse and self.mode is Mode.REPLAY:
            raise BadInput("Stored frames cannot be rehearsed. Give a real cell's file, or an example such as ur5.")
        return Mode.REHEARSAL if rehearse and self.mode is Mode.LIVE else self.mode

    @property
    def devices(self) -> dict[str, DeviceSettings | None]:
        """By their keys in the file."""
        devices: dict[str, DeviceSettings | None] = {"camera": self.camera}
        for name, section in self.arms.items():
            devices |= {f"arms.{name}.arm": section.arm, f"arms.{name}.gripper": section.gripper}
        return devices

    @model_validator(mode="after")
    def _is_simulated_or_real(self) -> Self:
        if self.mode is Mode.REPLAY or (self.mode is Mode.SIMULATION and self.simulated):
            return self
        for key, device in self.devices.items():
            if not device:
                raise ValueError(f"{key} is missing. A cell names the driver of every device, or has only 'simulated'")
        return self

    @model_validator(mode="after")
    def _camera_is_fixed_or_carried(self) -> Self:
        if self.wrist_camera and (self.table_from_camera or self.mode is not Mode.LIVE):
            raise ValueError("wrist_camera is for a real cell without table_from_camera")
        if self.wrist_camera and (arm := self.wrist_camera.arm) not in self.arms:
            raise ValueError(f"wrist_camera.arm: there is no arm {arm!r}. {choices(arm, self.arms)}")
        return self

    @model_validator(mode="after")
    def _homes_are_within_limits(self) -> Self:
        standing = PlanBuilder(self, GripperPoses.at_home(self))
        standing.go([])
        standing.leave_picture_poses()
        try:
            check_plan(standing.plan(), self)
        except UnsafeMotion as refusal:
            raise ValueError(f"a home breaks the cell's own limits. {refusal}") from refusal
        return self

    @model_validator(mode="after")
    def _arms_are_two_devices(self) -> Self:
        names = [section.arm.lock_name for section in self.arms.values() if section.arm and section.arm.lock_name]
        if len(set(names)) < len(names):
            raise ValueError(f"both arms are the device {names[0]}")
        return self


def _poses(content: dict[str, Any]) -> list[Placement]:
    camera = content.get("table_from_camera") or content["wrist_camera"]["tip_from_camera"]
    return [Placement(**pose) for pose in (camera, *(arm["table_from_base"] for arm in content["arms"].values()))]


@cache
def _made_up_poses() -> dict[str, list[Placement]]:
    contents = {path.stem: yaml.safe_load(path.read_bytes()) for path in _SHIPPED.glob("*.yaml")}
    return {name: _poses(content) for name, content in contents.items() if "camera" in content}


def shipped_cells() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def shipped_cell_summary(name: str) -> str:
    """The first sentence of the comment that its file begins with."""
    return (_SHIPPED / f"{name}.yaml").read_text(encoding="utf-8").removeprefix("# ").partition(".")[0] + "."


def example_cells() -> list[str]:
    """The shipped files of real cells."""
    return sorted(_made_up_poses())


def read_cell_file(cell: str | Path | None, depth_scale_m: float | None = None) -> CellFile:
    """From a shipped cell's name, a YAML file, or a frame or a folder of frames that stands in for the camera."""
    name = str(cell or DEFAULT_CELL)
    path = _SHIPPED / f"{name}.yaml" if name in shipped_cells() else Path(name).expanduser()
    if is_yaml(path):
        return read_yaml(path, CellFile)
    if not path.exists():
        raise BadInput(f"'{name}' is not a shipped cell, a file or a folder. {choices(name, shipped_cells())}")
    camera = FramesSettings.model_construct(path=path, depth_scale_m=depth_scale_m)
    return CellFile(**open_table(radius_m=_REPLAY_RADIUS_M).model_dump(), camera=camera)
