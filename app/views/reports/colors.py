"""Frames and evidence as colours, for figures and the console alike. Each colour map is perceptually uniform."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import ColorImage, DepthImage, Floats
from app.models.frame import Frame
from app.models.observation import Observation

_STILL_LIGHTNESS, _LONGEST_LIGHTNESS, _LONGEST_CHROMA = 96.0, 62.0, 48.0
FAINTEST_HEAT = 1e-4
_LEAST_DEPTH_RANGE_M, _LEAST_TOP_M = 0.02, 0.01
_BACKDROP_PX, _BACKDROP_GREYS = 960, (38, 128)


def height_colors(values: ArrayLike, low: float, high: float) -> ColorImage:
    """Viridis, from dark at `low` to bright at `high`."""
    return _mapped((np.asarray(values, np.float32) - low) / ((high - low) or 1.0), cv2.COLORMAP_VIRIDIS)


def heat_colors(heat: ArrayLike) -> ColorImage:
    """Inferno, from black at 0 to bright at 1."""
    return _mapped(np.asarray(heat, np.float32), cv2.COLORMAP_INFERNO)


def flow_colors(flow_m: Floats, longest_m: float) -> ColorImage:
    """Direction as hue and length as strength, in CIELAB: near white at rest, and strongest from `longest_m` on."""
    flow = np.asarray(flow_m, np.float32) / (longest_m or 1.0)
    length = np.linalg.norm(flow, axis=-1, keepdims=True)
    lightness = _STILL_LIGHTNESS + (_LONGEST_LIGHTNESS - _STILL_LIGHTNESS) * np.minimum(length, 1)
    lab = np.concatenate([lightness, _LONGEST_CHROMA * flow / np.maximum(length, 1)], axis=-1, dtype=np.float32)
    return cv2.convertScaleAbs(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), alpha=255)


def flow_wheel(cells: int) -> ColorImage:
    """The key to `flow_colors`, with the table's x to the right and y up. The disc's rim is the longest flow."""
    flow = np.dstack(np.meshgrid(np.linspace(-1, 1, cells), np.linspace(1, -1, cells)))
    flow[np.linalg.norm(flow, axis=-1) > 1] = 0
    return flow_colors(flow, 1.0)


def see_through(picture: ColorImage, opacity: ArrayLike) -> ColorImage:
    """With an alpha channel."""
    return np.dstack([picture, (255 * np.clip(opacity, 0, 1)).astype(np.uint8)])


def heat_overlay(heat: Floats) -> ColorImage:
    """On a linear scale a confident network's peak is a few pixels, and its second choices are invisible."""
    levels = 1 - np.log(np.maximum(heat, FAINTEST_HEAT)) / np.log(FAINTEST_HEAT)
    return see_through(heat_ramp(levels), 4 * levels)


def heat_ramp(levels: ArrayLike) -> ColorImage:
    """Without the darkest colours, which would pass for shadows on a picture."""
    return heat_colors(0.25 + 0.75 * np.asarray(levels))


def flow_overlay(flow_m: Floats, mask: ArrayLike, longest_m: float) -> ColorImage:
    """The picture shows through where the cloth is to stay."""
    opacity = 0.2 + 2 * np.linalg.norm(flow_m, axis=-1) / longest_m
    return see_through(flow_colors(flow_m, longest_m), np.minimum(opacity, 0.9) * mask)


def smooth_height_m(observation: Observation) -> Floats:
    """A sensor's blotches are about a centimetre across, and as high as a layer."""
    return observation.blurred_height_m(0.005 / observation.grid.cell_m) * observation.mask


def height_scale_m(height_m: Floats) -> float:
    """The top of a scale for these heights, in whole 5 mm."""
    return max(_LEAST_TOP_M, float(np.ceil(200 * height_m.max()) / 200))


def cloth_colors(observation: Observation) -> ColorImage:
    """From above. A camera without colour shows heights."""
    if observation.color is not None:
        return observation.color
    height_m = smooth_height_m(observation)
    return height_colors(height_m, 0.0, height_scale_m(height_m))


def depth_range_m(depth_m: DepthImage) -> tuple[float, float]:
    """The nearest and furthest readings but for a few strays, in whole centimetres."""
    sample = depth_m[::8, ::8]
    near_m, far_m = np.percentile(sample[sample > 0], (1, 99)).round(2) if sample.any() else (0.0, 0.0)
    return min(near_m, far_m - _LEAST_DEPTH_RANGE_M), far_m


def camera_picture(frame: Frame) -> ColorImage | None:
    """A camera without colour shows its depth instead."""
    if frame.color is not None or frame.depth_m is None:
        return frame.color
    near_m, far_m = depth_range_m(frame.depth_m)
    return height_colors(-frame.depth_m, -far_m, -near_m)


@lru_cache(maxsize=2)
def backdrop(frame: Frame) -> ColorImage | None:
    """In middle greys, so that colours stand out on it whether the cloth is black or white. It may be smaller."""
    if (picture := camera_picture(frame)) is None:
        return None
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if (zoom := _BACKDROP_PX / grey.shape[1]) < 1:
        grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    dark, light = np.percentile(grey[::8, ::8], (1, 99))
    shades = np.interp(np.arange(256), (dark, max(light, dark + 60)), _BACKDROP_GREYS).astype(np.uint8)
    return cv2.cvtColor(cv2.LUT(grey, shades), cv2.COLOR_GRAY2RGB)


def _mapped(fractions: Floats, color_map: int) -> ColorImage:
    levels = cv2.convertScaleAbs(np.atleast_2d(np.clip(fractions, 0, 1)), alpha=255)
    return cv2.cvtColor(cv2.applyColorMap(levels, color_map), cv2.COLOR_BGR2RGB).reshape(*fractions.shape, 3)
