"""The pinhole camera, and the way between its pixels and the table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats, Pixels, Points3, Pose
from app.models.errors import BadInput
from app.models.geometry import lifted, transform


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole lens without distortion, in pixels."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def centred(cls, width: int, height: int, focal_px: float) -> Intrinsics:
        return cls(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)

    def resized(self, width: int, height: int) -> Intrinsics:
        """The same lens for its whole picture at another size."""
        across, down = width / self.width, height / self.height
        centre = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Intrinsics(width, height, self.fx * across, self.fy * down, *centre)

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def rays(self, pixels: ArrayLike) -> Points3:
        """The camera-frame points at a depth of one metre."""
        return lifted((np.asarray(pixels, float) - (self.cx, self.cy)) / (self.fx, self.fy), 1.0)

    def project(self, points_m: Points3) -> Pixels:
        return points_m[..., :2] / points_m[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A camera at a known place above the table."""

    intrinsics: Intrinsics
    table_from_camera: Pose

    def to_camera(self, points_m: ArrayLike) -> Points3:
        return transform(np.linalg.inv(self.table_from_camera), points_m)

    def to_pixels(self, points_m: ArrayLike) -> Pixels:
        return self.intrinsics.project(self.to_camera(points_m))

    def to_table(self, pixels: ArrayLike, height_m: ArrayLike = 0.0) -> Points3:
        """Where the pixels' rays meet the level `height_m` above the table."""
        rays = self.intrinsics.rays(pixels) @ self.table_from_camera[:3, :3].T
        eye = self.table_from_camera[:3, 3]
        return eye + rays * ((np.asarray(height_m) - eye[2]) / rays[..., 2])[..., None]


def looking_down(height_m: float, tilt_rad: float = 0.0, bearing_rad: float = 0.0) -> Pose:
    """`table_from_camera` of a camera aimed at the table's origin: x runs right in its picture, and y up.

    The camera leans by `tilt_rad` about the horizontal axis that points along `bearing_rad`.
    """
    x, y = np.cos(bearing_rad), np.sin(bearing_rad)
    cross = np.array([[0.0, 0.0, y], [0.0, 0.0, -x], [-y, x, 0.0]])
    lean = np.eye(3) + np.sin(tilt_rad) * cross + (1 - np.cos(tilt_rad)) * cross @ cross
    pose = np.eye(4)
    pose[:3, :3] = lean @ np.diag([1.0, -1.0, -1.0])
    pose[:3, 3] = lean[:, 2] * height_m / lean[2, 2]
    return pose


_ASPECT_TOLERANCE = 0.01


def lens_for_copy(lens: Intrinsics, width: int, height: int, name: str) -> Intrinsics:
    """Another picture's lens, for one that has none: it may have been enlarged or shrunk, but not cropped."""
    if abs(width / height * lens.height / lens.width - 1) > _ASPECT_TOLERANCE:
        raise BadInput(
            f"{name} is {width}×{height} pixels and comes with no camera, "
            f"so it must be a whole picture of the {lens.width}×{lens.height} camera."
        )
    return lens.resized(width, height)
