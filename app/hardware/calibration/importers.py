"""Camera poses and lenses that other programs wrote."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, model_validator
from scipy.spatial.transform import Rotation

from app.hardware.calibration.intrinsics import Lens
from app.hardware.calibration.transforms import rigid
from app.models.arrays import Floats, Pose
from app.models.errors import BadInput
from app.models.files.cameras import read_camera
from app.models.files.config import naming_faults, validated
from app.models.files.documents import is_document, matrices_in, read_document, read_matrix

_ROUNDING = 0.01
"""How far from a true rotation one that was written with few digits may be."""


class Mount(StrEnum):
    FIXED = "fixed"
    WRIST = "wrist"


@dataclass(frozen=True, eq=False)
class Imported:
    pose: Pose
    """The camera in the frame of the arm's base or tool, in metres, unless `bare`."""
    mount: Mount | None = None
    """None where the format does not say."""
    bare: bool = False
    """A matrix, which says neither its direction nor its unit."""
    tool_frame: str | None = None
    """The other program's name for the frame that a wrist camera is given in."""


class _Foreign(BaseModel, allow_inf_nan=False):
    """Part of another program's file, whose other keys are passed over."""


class _Vector(_Foreign):
    x: float
    y: float
    z: float

    @property
    def xyz(self) -> list[float]:
        return [self.x, self.y, self.z]


class _Quaternion(_Vector):
    w: float


class _Flat(_Vector):
    qx: float
    qy: float
    qz: float
    qw: float


class _Nested(_Foreign):
    translation: _Vector
    rotation: _Quaternion


class _Angles(_Foreign):
    roll: float
    pitch: float
    yaw: float


class _Parameters(_Foreign):
    eye_on_hand: bool | None = None
    calibration_type: Literal["eye_in_hand", "eye_on_base"] | None = None
    robot_effector_frame: str | None = None

    def describe(self, pose: Pose) -> Imported:
        on_wrist = self.calibration_type == "eye_in_hand" if self.calibration_type else self.eye_on_hand
        mount = None if on_wrist is None else Mount.WRIST if on_wrist else Mount.FIXED
        return Imported(pose, mount, tool_frame=self.robot_effector_frame)


class _PoseFile(_Parameters):
    """easy_handeye, whose early versions keep their parameters at the top; easy_handeye2; and airo."""

    parameters: _Parameters | None = None
    transformation: _Flat | None = None
    transform: _Nested | None = None
    position_in_meters: _Vector | None = None
    rotation_euler_xyz_in_radians: _Angles | None = None

    @model_validator(mode="after")
    def _holds_a_pose(self) -> Self:
        if not (
            self.transformation or self.transform or (self.position_in_meters and self.rotation_euler_xyz_in_radians)
        ):
            raise ValueError(
                "it holds no pose. Expected a 4×4 matrix, 'transformation' (easy_handeye), 'transform' "
                "(easy_handeye2), or 'position_in_meters' with 'rotation_euler_xyz_in_radians' (airo)"
            )
        return self


class SeveralPoses(BadInput):
    def __init__(self, path: Path, keys: list[str]) -> None:
        super().__init__(f"{path} holds several 4×4 matrices: {', '.join(keys)}.")
        self.keys = keys


def read_lens(path: Path) -> Lens:
    camera = read_camera(path)
    if not (camera.width and camera.height):
        raise BadInput(f"{path} does not say which size of picture it is for. Add image_width and image_height.")
    with naming_faults(path):
        return validated(camera.model_dump(include=set(Lens.model_fields)), Lens, path.parent)


def read_camera_pose(path: Path, key: str | None = None) -> Imported:
    """`key` chooses among the matrices that `SeveralPoses` names."""
    if not is_document(path):
        return Imported(_as_pose(read_matrix(path, 4), path), bare=True)
    content = read_document(path)
    if matrices := dict(matrices_in(content, 4)):
        poses = {name: matrix for name, matrix in matrices.items() if np.allclose(matrix[3], (0, 0, 0, 1))} or matrices
        if len(poses) > 1 and key not in poses:
            raise SeveralPoses(path, list(poses))
        return Imported(_as_pose(poses[key or next(iter(poses))], path), bare=True)
    with naming_faults(path):
        file = validated(content if isinstance(content, dict) else {}, _PoseFile, path.parent)
    if flat := file.transformation:
        pose = rigid(_unit_quaternion(path, [flat.qx, flat.qy, flat.qz, flat.qw]), flat.xyz)
    elif nested := file.transform:
        pose = rigid(_unit_quaternion(path, [*nested.rotation.xyz, nested.rotation.w]), nested.translation.xyz)
    else:
        angles, position = file.rotation_euler_xyz_in_radians, file.position_in_meters
        assert angles and position
        angles_rad = [angles.roll, angles.pitch, angles.yaw]
        if np.abs(angles_rad).max() > 2 * np.pi + _ROUNDING:
            raise BadInput(f"{path}: rotation_euler_xyz_in_radians is {angles_rad}. Is it in degrees?")
        pose = rigid(Rotation.from_euler("xyz", angles_rad), position.xyz)
    return (file.parameters or file).describe(pose)


def _unit_quaternion(path: Path, xyzw: list[float]) -> Rotation:
    if abs((length := np.linalg.norm(xyzw)) - 1) > _ROUNDING:
        raise BadInput(f"{path}: the quaternion has the length {length:.3g}, so it is not a rotation.")
    return Rotation.from_quat(xyzw)


def _as_pose(matrix: Floats, path: Path) -> Pose:
    if not np.isfinite(matrix).all():
        raise BadInput(f"{path} holds {matrix[~np.isfinite(matrix)][0]}, which is not a finite number.")
    if not np.allclose(matrix[3], (0, 0, 0, 1), atol=_ROUNDING):
        raise BadInput(f"{path}: the last row is {matrix[3].tolist()}, not 0 0 0 1. Is the matrix transposed?")
    turn = matrix[:3, :3]
    if not np.allclose(turn @ turn.T, np.eye(3), atol=2 * _ROUNDING) or np.linalg.det(turn) < 0:
        raise BadInput(f"{path}: the upper left 3×3 is not a rotation; it scales, shears or mirrors.")
    return rigid(Rotation.from_matrix(turn), matrix[:3, 3])
