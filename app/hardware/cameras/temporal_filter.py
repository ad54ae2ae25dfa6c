"""From a depth camera's raw pictures to a frame with little noise and a pinhole lens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage
from app.models.camera import Intrinsics
from app.models.distortion import straightened
from app.models.frame import Frame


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


def merged_frame(exposures: Sequence[Exposure], undistorted: bool = True) -> Frame:
    """One frame from exposures of a still scene."""
    last = exposures[-1]

    def straight(picture: NDArray) -> NDArray:
        return straightened(picture, last.intrinsics, last.distortion) if undistorted else picture

    depth_m = _median_of_readings([each.depth for each in exposures]) * np.float32(last.depth_scale_m)
    infrared = [each.infrared for each in exposures if each.infrared is not None]
    return Frame(
        intrinsics=last.intrinsics,
        color=straight(_mean([each.color for each in exposures])),
        depth_m=straight(depth_m),
        infrared=straight(_median_of_readings(infrared).astype(np.uint8)) if infrared else None,
    )


def _mean(pictures: list[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    if len(pictures) == 1:
        return pictures[0]
    return np.rint(np.mean(pictures, axis=0, dtype=np.float32)).astype(np.uint8)


def _median_of_readings(pictures: list[NDArray]) -> NDArray[np.float32]:
    """Zeros are not readings. A pixel that most pictures lack is a flicker at an edge, and stays zero."""
    if len(pictures) == 1:
        return pictures[0].astype(np.float32)
    ordered = np.sort(np.stack(pictures, axis=-1), axis=-1)
    missing = (ordered == 0).sum(axis=-1, keepdims=True)
    middle = np.minimum((missing + len(pictures) + np.array([-1, 0])) // 2, len(pictures) - 1)
    median = np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1, dtype=np.float32)
    return median * (2 * missing[..., 0] <= len(pictures))
