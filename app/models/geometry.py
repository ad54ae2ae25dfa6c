"""Homogeneous transforms in the plane and in space."""

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Affine, Floats, Mask


def transform(b_from_a: Floats, points: ArrayLike) -> Floats:
    """Points of frame a in frame b, in two or three dimensions."""
    return np.asarray(points, float) @ b_from_a[:-1, :-1].T + b_from_a[:-1, -1]


def similarity(turn_rad: float = 0.0, shift: ArrayLike = (0.0, 0.0), scale: float = 1.0) -> Affine:
    """Scale and turn about the origin, then shift."""
    cos, sin = scale * np.cos(turn_rad), scale * np.sin(turn_rad)
    x, y = np.asarray(shift, float)
    return np.array([[cos, -sin, x], [sin, cos, y], [0.0, 0.0, 1.0]])


def lifted(points: ArrayLike, z: ArrayLike = 0.0) -> Floats:
    """Plane points with a third coordinate."""
    flat = np.asarray(points, float)
    return np.concatenate([flat, np.broadcast_to(z, flat.shape[:-1])[..., None]], axis=-1)


def signed_area(points: Floats) -> float:
    """Of the polygon: positive if it runs clockwise in a picture, or anticlockwise on the table."""
    x, y = points[:, 0], points[:, 1]
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def crosses_itself(points: Floats) -> bool:
    """Whether two sides of the polygon cut each other."""
    starts = points @ (1, 1j)
    sides = np.roll(starts, -1) - starts
    # At [i, j], on which hand of side i corner j lies.
    hands = np.sign((sides.conj()[:, None] * (starts - starts[:, None])).imag.round(9))
    straddles = hands * np.roll(hands, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())


def iou(one: Floats | Mask, other: Floats | Mask, outside: float = 0.0) -> float:
    """Intersection over union of two masks or coverages on one raster. One of them has `outside` cells beyond it."""
    return float(np.minimum(one, other).sum() / (np.maximum(one, other).sum() + outside))


def reaches_edge(mask: Mask) -> bool:
    return any(edge.any() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))


def fills_view(area_px: float, box_px: float, view_px: float) -> bool:
    """As a mat does: a rectangle, square to the picture, that covers half of it."""
    return bool(box_px > 0.5 * view_px and area_px > 0.85 * box_px)
