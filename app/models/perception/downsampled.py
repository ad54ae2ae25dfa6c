"""A frame at low resolution, where noise is small and searching is cheap."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage, Floats, Mask
from app.models.frame import Frame
from app.models.perception.morphology import border, filled, pieces
from app.models.perception.table import MIN_POINTS, fit_plane, height_picture, sample_points
from app.models.perception.top_view import MAX_CLOTH_HEIGHT_M

_PIXELS = 22_000
_BELOW_TABLE_M = -0.04
_TALL_M = 0.08


@dataclass(frozen=True, eq=False)
class DownsampledFrame:
    """Colour, and height above the surface that most of the picture shows."""

    color: ColorImage | None
    on_table: Mask
    """False on the floor and on what is too tall to be cloth, such as an arm."""
    pixel_m: float = 0.0
    """The width of a pixel on the table; 0 where that is unknown."""
    height_m: Floats | None = None
    """None where the table gives no depth."""
    plane: Floats | None = None
    cut_out: Mask | None = None
    """The readings of a depth picture that has none off the cloth."""

    @classmethod
    def of(cls, frame: Frame) -> DownsampledFrame:
        width, height = frame.intrinsics.width, frame.intrinsics.height
        step = max(1, round(np.sqrt(width * height / _PIXELS)))
        size = (max(width // step, 1), max(height // step, 1))
        lens = frame.intrinsics.resized(*size)
        color = None if frame.color is None else _reduced(frame.color, size)
        everywhere = np.ones(size[::-1], bool)
        if frame.depth_m is None:
            distance_m = 0.0 if frame.table_from_camera is None else frame.table_from_camera[2, 3]
            return cls(color, everywhere, distance_m / lens.fx)
        share_read = _reduced((frame.depth_m > 0).view(np.uint8) * np.uint8(255), size) / np.float32(255)
        read = share_read > 0.5
        if np.count_nonzero(read) < 4 * MIN_POINTS or (read.mean() < 0.6 and read[border(read.shape)].mean() < 0.25):
            return cls(color, everywhere, cut_out=read)
        depth_m = _reduced(frame.depth_m, size) / np.maximum(share_read, 0.5) * read
        # The outer band counts twice, so that a cloth that fills half of the picture is not taken for the table.
        samples = [sample_points(depth_m, lens, where, 400) for where in (read, border(read.shape, min(size) // 8 + 1))]
        plane = fit_plane(np.vstack(samples))
        height_m = height_picture(depth_m, lens, plane)
        off_table = read & ((height_m < _BELOW_TABLE_M) | (height_m > MAX_CLOTH_HEIGHT_M))
        # An arm reaches in from outside, which the top of a heap does not.
        for tall in pieces(read & (height_m > _TALL_M), most=4):
            if (tall & border(tall.shape)).any():
                off_table |= tall
        return cls(color, ~off_table, 1 / (plane[2] * lens.fx), filled(height_m, read & ~off_table), plane)

    def levelled_on(self, mat: Mask, surface: Mask) -> DownsampledFrame:
        """With a mat for the table; `surface` is the part of it that nothing covers."""
        height_m = None if self.height_m is None else self.height_m - np.median(self.height_m[surface])
        return replace(self, on_table=self.on_table & mat, height_m=height_m)

    @property
    def size(self) -> tuple[int, int]:
        return self.on_table.shape[1], self.on_table.shape[0]

    def reduce(self, mask: Mask) -> Mask:
        """A mask of the frame, at this resolution."""
        return _reduced(mask.view(np.uint8) * np.uint8(255), self.size) > 127


def enlarged(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """A mask of a glimpse, at the frame's resolution."""
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), shape[1::-1], interpolation=cv2.INTER_LINEAR) > 127


def _reduced(picture: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    # Halving has a fast path in OpenCV.
    while picture.shape[1] >= 4 * size[0] and not (picture.shape[0] % 2 or picture.shape[1] % 2):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
