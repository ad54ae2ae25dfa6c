"""A frame's contents as files hold them, before `Frame` has checked them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage, DepthImage, Mask, Pose
from app.models.camera import Intrinsics


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameData:
    intrinsics: Intrinsics
    color: ColorImage | None = None
    depth_m: DepthImage | None = None
    mask: Mask | None = None
    time_s: float | None = None
    """When it was taken, on the cell's clock."""
    table_from_camera: Pose | None = None
    infrared: NDArray[np.uint8] | None = None
    """(rows, columns), 0 where there is no depth. For watching: it is not saved."""
    removed_distortion: tuple[float, ...] = ()
    """That of the files it was read from, whose pixels differ from the frame's by it."""
