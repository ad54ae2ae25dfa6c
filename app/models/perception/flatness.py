"""Whether a cloth lies flat. That takes the network's word, and nothing in its heights or its outline against it."""

import cv2
import numpy as np

from app.models.arrays import Points2
from app.models.geometry import iou
from app.models.observation import Observation
from app.models.perception.recognition import recognised

# Lengths are in cloth sizes.
_BLOTCH_PER_SIDE = 0.03
_RIPPLE, _GARMENT_RIPPLE = 0.03, 0.045
"""The most by which a flat cloth's heights differ, once blurred. A garment has two layers, seams and a collar."""
_THICKEST = 0.04
_NOTCH = 0.06
"""An armpit or a crotch is at least this deep."""
_BOXED, _SYMMETRIC, _LOPSIDED = 0.92, 0.9, 0.8
_MOST_SKEW_COSINE = 0.5
_SURELY_NOT_FLAT = 0.08
"""It takes this to overrule even heights, since a print can look like a flap."""
_MIRROR_AXES = 60


def is_heap(observation: Observation) -> bool:
    """Crumpled or folded. Every open cloth is roughly symmetric, and without heights it must be clearly so."""
    if not has_heights(observation):
        return _symmetry(observation) < _SYMMETRIC or recognised(observation.frame).is_flat < 0.5
    low_m, _, top_m = height_levels_m(observation)
    ripple = (top_m - low_m) / observation.size_m
    if ripple >= _GARMENT_RIPPLE or _symmetry(observation) < _LOPSIDED:
        return True
    seen = recognised(observation.frame)
    return seen.is_flat < _SURELY_NOT_FLAT or (ripple >= _RIPPLE and seen.kind == "towel")


def lies_open(observation: Observation) -> bool:
    """No heap and no stack, with a garment's notch or with all four corners of a towel."""
    outline_m, size_m = observation.outline_m.astype(np.float32), observation.size_m
    hull_m = cv2.convexHull(outline_m)
    notch_m = max(cv2.pointPolygonTest(hull_m, point_m, True) for point_m in outline_m.tolist())
    # Depth measures the table's slant. Without it, a rectangle may be seen askew.
    box_m2 = np.prod(cv2.minAreaRect(outline_m)[1]) if observation.frame.depth_m is not None else _skewed_box_m2(hull_m)
    shapely = cv2.contourArea(outline_m) > _BOXED * box_m2 or (
        notch_m > _NOTCH * size_m and _symmetry(observation) >= _SYMMETRIC
    )
    return bool(shapely and not is_heap(observation) and height_levels_m(observation)[0] < _THICKEST * size_m)


def _skewed_box_m2(hull_m: Points2) -> float:
    """The area of a quadrilateral around it, if that has roughly right angles."""
    corners_m = cv2.approxPolyN(hull_m, 4).reshape(-1, 2)
    sides = (corners_m - np.roll(corners_m, 1, axis=0)) @ (1, 1j)
    cosines = np.cos(np.angle(sides * np.roll(sides, 1).conj()))
    return float(cv2.contourArea(corners_m)) if np.abs(cosines).max() < _MOST_SKEW_COSINE else np.inf


def has_heights(observation: Observation) -> bool:
    """Depth was measured on most of the cloth. Holes in it are no evidence."""
    frame = observation.frame
    return frame.depth_m is not None and bool(np.mean(frame.depth_m[frame.mask] > 0) > 0.5)


def height_levels_m(observation: Observation) -> tuple[float, float, float]:
    """Of the cloth, with a sensor's blotches blurred away: a low level, a high one, and nearly the highest."""
    height_m = observation.blurred_height_m(_BLOTCH_PER_SIDE * observation.grid.cells)
    low_m, high_m, top_m = np.percentile(height_m[observation.mask], [25, 92, 99]).tolist()
    return low_m, high_m, top_m


def _symmetry(observation: Observation) -> float:
    """The IoU of the mask with its best mirror image about a line through its middle."""
    mask = observation.mask.astype(np.uint8)[::2, ::2]
    middle, overlaps = np.argwhere(mask).mean(axis=0)[::-1], []
    for turn in np.linspace(0, 2 * np.pi, _MIRROR_AXES, endpoint=False):
        mirror = np.array([[np.cos(turn), np.sin(turn)], [np.sin(turn), -np.cos(turn)]])
        mirrored = cv2.warpAffine(mask, np.column_stack([mirror, middle - mirror @ middle]), mask.shape[::-1])
        overlaps.append(iou(mask > 0, mirrored > 0))
    return max(overlaps)
