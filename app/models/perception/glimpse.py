"""A frame at low resolution, where noise is small and searching is cheap."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage, Floats, Mask
from app.models.frame import Frame
from app.models.perception.rasters import border, filled
from app.models.perception.table import MIN_POINTS, fit_plane, height_picture, sample_points
from app.models.perception.top_view import MAX_CLOTH_HEIGHT_M

_PIXELS = 22_000
_BELOW_TABLE_M = -0.04


@dataclass(frozen=True, eq=False)
class Glimpse:
    """Colour, and height above the surface that most of the picture shows."""

    color: ColorImage | None
    height_m: Floats | None
    """None where the table gives no depth."""
    plane: Floats | None
    on_table: Mask
    """False on the floor and on what is too tall to be cloth, such as an arm."""
    cut_out: Mask | None
    """The readings of a depth picture that has none off the cloth."""

    @classmethod
    def of(cls, frame: Frame) -> "Glimpse":
        lens = frame.intrinsics
        step = max(1, round(np.sqrt(lens.width * lens.height / _PIXELS)))
        size = (max(lens.width // step, 1), max(lens.height // step, 1))
        color = None if frame.color is None else _reduced(frame.color, size)
        everywhere = np.ones(size[::-1], bool)
        if frame.depth_m is None:
            return cls(color, None, None, everywhere, None)
        share_read = _reduced((frame.depth_m > 0).view(np.uint8) * np.uint8(255), size) / np.float32(255)
        read = share_read > 0.5
        if np.count_nonzero(read) < 4 * MIN_POINTS or (read.mean() < 0.6 and read[border(read.shape)].mean() < 0.25):
            return cls(color, None, None, everywhere, read)
        depth_m = _reduced(frame.depth_m, size) / np.maximum(share_read, 0.5) * read
        lens = lens.resized(*size)
        # The outer band counts twice, so that a cloth that fills half of the picture is not taken for the table.
        samples = [sample_points(depth_m, lens, where, 400) for where in (read, border(read.shape, min(size) // 8 + 1))]
        plane = fit_plane(np.vstack(samples))
        height_m = height_picture(depth_m, lens, plane)
        off_table = read & ((height_m < _BELOW_TABLE_M) | (height_m > MAX_CLOTH_HEIGHT_M / 2))
        return cls(color, filled(height_m, read & ~off_table), plane, ~off_table, None)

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
