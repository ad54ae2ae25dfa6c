"""A frame as the perception network takes it: colour, and height above the surface that most of the picture shows."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from app.models.arrays import Floats, Mask
from app.models.frame import Frame
from app.models.networks.keypoint_encoding import Picture, height_levels
from app.models.perception.morphology import border
from app.models.perception.table import MIN_POINTS, fit_plane, height_picture, sample_points

_PIXELS = 90_000
_PLANE_SAMPLES = 400


@dataclass(frozen=True, eq=False)
class Sensed:
    """Depth is kept at about the resolution that the network learned on."""

    frame: Frame
    measured: Mask | None = None
    plane: Floats | None = None
    """None where the table gives no depth."""
    height_m: Floats | None = None

    @classmethod
    def of(cls, frame: Frame) -> Sensed:
        if frame.depth_m is None:
            return cls(frame)
        width, height = frame.intrinsics.width, frame.intrinsics.height
        step = max(1, round(np.sqrt(width * height / _PIXELS)))
        size = max(width // step, 1), max(height // step, 1)
        depth_m, lens = (
            cv2.resize(frame.depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT),
            frame.intrinsics.resized(*size),
        )
        read = depth_m > 0
        if read.sum() < 16 * MIN_POINTS or (read.mean() < 0.6 and read[border(read.shape)].mean() < 0.25):
            return cls(frame, read)
        # The outer band counts twice, so that a cloth that fills half of the picture is not taken for the table.
        parts = read, border(read.shape, min(size) // 8 + 1)
        plane = fit_plane(np.vstack([sample_points(depth_m, lens, where, _PLANE_SAMPLES) for where in parts]))
        return cls(frame, read, plane, height_picture(depth_m, lens, plane) * read)

    @property
    def shape(self) -> tuple[int, int]:
        return self.frame.intrinsics.height, self.frame.intrinsics.width

    @cached_property
    def picture(self) -> Picture:
        heights = (
            None if self.height_m is None or self.measured is None else height_levels(self.height_m, self.measured)
        )
        return Picture(self.shape[::-1], self.frame.color, heights)
