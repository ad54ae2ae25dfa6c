"""Depth in metres, from a 16-bit picture, a TIFF of floats or a NumPy array."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.models.arrays import DepthImage
from app.models.errors import BadInput, UnknownDepthUnit
from app.models.files.cameras import CAMERA_FILE
from app.models.files.documents import read_array
from app.models.files.images import as_grey, check_picture_size, read_picture

MAX_DEPTH_M = 20.0
"""No camera over a table sees this far, so a picture that mostly does is in another unit."""
_MAX_LEVEL_M = 0.1
_ADVICE = "save the depth itself, as a 16-bit PNG or a .npy"


class DepthView(BadInput):
    """A picture of depth that was made to be looked at, and holds no distances."""


def read_levels(path: Path) -> NDArray[Any]:
    """One number for each pixel, as it is stored."""
    if path.suffix.lower() != ".npy":
        return read_picture(path)
    levels = read_array(path).squeeze()
    if levels.ndim != 2:
        raise BadInput(f"{path} holds an array of the shape {levels.shape}, and no single picture.")
    check_picture_size(levels.shape[1], levels.shape[0], str(path))
    return np.array(levels)


def read_depth_levels(path: Path) -> NDArray[Any]:
    levels = read_levels(path)
    if levels.ndim == 3 and np.ptp(levels, axis=2).any():
        raise DepthView(f"{path} is a coloured view of depth; {_ADVICE}.")
    if levels.dtype.itemsize == 1:
        raise DepthView(f"{path} has only 8 bits, too few for distances: they were cut off or stretched; {_ADVICE}.")
    return as_grey(levels)


def in_metres(levels: NDArray[Any], scale_m: float | None, path: Path) -> DepthImage:
    """Floats are metres, as in ROS and Open3D, unless they are too large for that. All else needs `scale_m`."""
    if levels.dtype.kind == "f":
        readings = levels[np.isfinite(levels) & (levels > 0)]
        if not readings.size or np.median(readings) < MAX_DEPTH_M:
            return levels.astype(np.float32)
    if scale_m is None:
        held = "floats too large for metres" if levels.dtype.kind == "f" else "whole numbers"
        raise UnknownDepthUnit(
            f"The depth unit of {path} is unknown, as it holds {held}: give depth_scale_m in {CAMERA_FILE}, "
            "or --depth-scale-m (0.001 for millimetres, 0.00025 for an L515)."
        )
    if not 0 < scale_m < _MAX_LEVEL_M:
        raise BadInput(f"depth_scale_m is {scale_m:g} for {path}; it is metres per level, 0.001 for millimetres.")
    return levels.astype(np.float32) * np.float32(scale_m)
