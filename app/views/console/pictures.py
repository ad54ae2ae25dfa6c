"""Frames and observations as colour pictures."""

import numpy as np

from app.models.arrays import ColorImage, DepthImage, Mask
from app.models.frame import Frame
from app.models.observation import Observation
from app.views.console.theme import CANVAS
from app.views.reports.colors import height_colors

GROUND = np.frombuffer(bytes.fromhex(CANVAS[1:]), np.uint8)
_LEAST_RANGE_M = 0.02


def on_ground(picture: ColorImage, mask: Mask) -> ColorImage:
    """The picture inside the mask, and the panel's own colour around it."""
    return np.where(mask[..., None], picture, GROUND)


def top_down(observation: Observation) -> ColorImage:
    color = observation.color
    if color is None:
        color = height_colors(observation.height_m, 0.0, float(observation.height_m.max()))
    return on_ground(color, observation.mask)


def depth_range_m(depth_m: DepthImage) -> tuple[float, float]:
    """The nearest and furthest readings but for a few strays, in whole centimetres."""
    sample = depth_m[::8, ::8]
    near_m, far_m = np.percentile(sample[sample > 0], (1, 99)).round(2) if sample.any() else (0.0, 0.0)
    return min(near_m, far_m - _LEAST_RANGE_M), far_m


def camera_picture(frame: Frame) -> ColorImage | None:
    """A camera without colour shows its depth instead."""
    if frame.color is not None or frame.depth_m is None:
        return frame.color
    near_m, far_m = depth_range_m(frame.depth_m)
    return height_colors(-frame.depth_m, -far_m, -near_m)
