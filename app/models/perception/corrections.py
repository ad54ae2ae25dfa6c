"""What the operator's clicks and the picture of the empty table say, whatever the network thinks."""

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Mask
from app.models.errors import BadInput
from app.models.perception.morphology import grown, labelled, opened
from app.models.perception.sensing import Sensed

_LIGHTNESS_WEIGHT = 0.22
"""Of OpenCV's 0 to 255: lighting changes lightness far more than hue."""
_SAME_SHADE = 6.0
_SIGMAS, _LEAST_RISE_M = 4.0, 0.001


def patch(sensed: Sensed, pixel: tuple[int, int], within: Mask) -> Mask:
    """The part of `within` that is connected to a click at this row and column, and looks the same."""
    if sensed.frame.color is not None:
        shade = _shades(sensed.frame.color)
        alike = np.linalg.norm(shade - shade[pixel], axis=2) < _SAME_SHADE
    elif sensed.height_m is not None:
        high = _enlarged(_stands_out(cv2.blur(sensed.height_m, (5, 5)), _LEAST_RISE_M), sensed.shape)
        alike = high == high[pixel]
    else:
        alike = within
    # Grown to take in the pixels that blend the patch with its neighbours.
    patches = labelled(grown(alike, 1) & within)
    return (patches == patches[pixel]) & (patches > 0)


def changed(sensed: Sensed, empty: Sensed) -> Mask:
    """What differs from the empty table by more than the camera's exposure and noise."""
    if sensed.shape != empty.shape:
        raise BadInput("The picture of the empty table has another size than this frame; take it again.")
    found = np.zeros(sensed.shape, bool)
    if sensed.frame.color is not None and empty.frame.color is not None:
        step = 1 + sensed.shape[1] // 400
        now, then = (_shades(each[::step, ::step]) for each in (sensed.frame.color, empty.frame.color))
        difference = now - then - np.median((now - then)[::4, ::4], axis=(0, 1))
        found |= _enlarged(_stands_out(np.sqrt(np.square(difference) @ np.ones(3)), _SAME_SHADE), sensed.shape)
    if sensed.height_m is not None and empty.height_m is not None:
        rise_m = (sensed.height_m - empty.height_m) * np.logical_and(sensed.height_m, empty.height_m)
        found |= _enlarged(_stands_out(cv2.blur(rise_m, (5, 5)), _LEAST_RISE_M), sensed.shape)
    return opened(found, 2)


def _stands_out(values: Floats, least: float) -> Mask:
    """Most of a picture is table, so the smallest third of its values show the noise."""
    return values > max(least, _SIGMAS * float(np.percentile(np.abs(values[::4, ::4]), 30)))


def _shades(color: ColorImage) -> Floats:
    """Colours in a space where distance is a difference of material more than of light."""
    lab = cv2.cvtColor(cv2.blur(color, (3, 3)), cv2.COLOR_RGB2Lab).astype(np.float32)
    return cv2.transform(lab, np.diag([_LIGHTNESS_WEIGHT, 1.0, 1.0]))


def _enlarged(mask: Mask, shape: tuple[int, int]) -> Mask:
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), shape[::-1]) > 127
