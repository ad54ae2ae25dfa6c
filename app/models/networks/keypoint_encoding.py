"""Colour and height as the perception network takes them, and the order of its answers. Needs no torch."""

from typing import NamedTuple

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.garments.garment import GARMENTS, OTHER

KINDS = (None, *GARMENTS, OTHER)
HEATMAPS = 1 + max(max(kind.heatmaps) for kind in GARMENTS.values())
CROP_PX = 192
STRIDE_PX = 4
"""Of its heatmaps and fields. Its masks have half that."""
GREY = 115
"""Stands for no colour."""
TABLE_LEVEL = 128
_FINE_HEIGHT_M, _LEVELS = 0.004, 28


class Picture(NamedTuple):
    """Either part may be missing."""

    size_px: tuple[int, int]
    color: ColorImage | None
    heights: ColorImage | None = None
    """From `height_levels`, at this or a lower resolution."""


def height_levels(height_m: Floats, measured: Mask) -> ColorImage:
    """(rows, columns, 2) bytes: the height, in steps that grow with it from 0.15 mm, and whether it was measured."""
    levels = cv2.add(
        _LEVELS * np.arcsinh(height_m * measured / np.float32(_FINE_HEIGHT_M)), TABLE_LEVEL, dtype=cv2.CV_8U
    )
    return cv2.merge([levels, measured.view(np.uint8) * np.uint8(255)])
