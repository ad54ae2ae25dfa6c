"""What a camera's child process sends to the console."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage
from app.models.camera import Intrinsics


@dataclass(frozen=True, eq=False)
class Exposure:
    """Raw pictures of one instant, all on the colour camera's pixels."""

    intrinsics: Intrinsics
    distortion: tuple[float, ...]
    """Brown–Conrady coefficients, in OpenCV's order."""
    color: ColorImage
    depth: NDArray[np.uint16]
    depth_scale_m: float
    infrared: NDArray[np.uint8] | None = None
