"""Colour maps, shared by figures and the console. Each is perceptually uniform."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import ColorImage, Floats

_STILL_LIGHTNESS, _LONGEST_LIGHTNESS, _LONGEST_CHROMA = 96.0, 62.0, 48.0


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


def _mapped(fractions: Floats, color_map: int) -> ColorImage:
    levels = cv2.convertScaleAbs(np.atleast_2d(np.clip(fractions, 0, 1)), alpha=255)
    return cv2.cvtColor(cv2.applyColorMap(levels, color_map), cv2.COLOR_BGR2RGB).reshape(*fractions.shape, 3)
