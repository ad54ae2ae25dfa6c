"""Between the pixels of a lens with Brown–Conrady distortion and those of a pinhole with the same focal length."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.arrays import Pixels
from app.models.camera import Intrinsics

type Distortion = tuple[float, ...]
"""k1, k2, p1, p2, k3, k4, k5 and k6, as in OpenCV; those left out are zero."""


def straightened(picture: NDArray[Any], lens: Intrinsics, distortion: Distortion) -> NDArray[Any]:
    """Only colour is blended, which would invent depths between the cloth and the table."""
    if not any(distortion):
        return picture
    blend = cv2.INTER_LINEAR if picture.ndim == 3 else cv2.INTER_NEAREST
    return cv2.remap(picture, *_pinhole_maps(lens, distortion), blend, borderMode=cv2.BORDER_REPLICATE)


def distorted(pixel: ArrayLike, lens: Intrinsics, distortion: Distortion) -> Pixels:
    """Where a pixel of the straightened picture lies in the raw one."""
    still = np.zeros(3)
    return cv2.projectPoints(lens.rays(pixel).reshape(1, 3), still, still, lens.matrix, _all(distortion))[0].ravel()


@lru_cache(maxsize=2)
def _pinhole_maps(lens: Intrinsics, distortion: Distortion) -> tuple[NDArray[Any], NDArray[Any]]:
    size = lens.width, lens.height
    return cv2.initUndistortRectifyMap(lens.matrix, _all(distortion), None, lens.matrix, size, cv2.CV_32FC1)


def _all(distortion: Distortion) -> NDArray[Any]:
    return np.pad(np.array(distortion, float), (0, 8 - len(distortion)))
