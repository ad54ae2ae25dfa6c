"""The kinds of cloth that have keypoints, named as in the aRTF Clothes data set (Lips et al. 2024)."""

from typing import Literal, TypeAlias

import numpy as np

from app.models.arrays import Floats, Indices
from app.models.errors import BadInput

Kind: TypeAlias = Literal["towel", "tshirt", "shorts"]

KEYPOINTS: dict[str, tuple[str, ...]] = {
    "towel": ("corner0", "corner1", "corner2", "corner3"),
    "tshirt": (
        *("shoulder_left", "neck_left", "neck_right", "shoulder_right"),
        *("sleeve_right_top", "sleeve_right_bottom", "armpit_right", "waist_right"),
        *("waist_left", "armpit_left", "sleeve_left_bottom", "sleeve_left_top"),
    ),
    "shorts": (
        *("waist_left", "waist_right", "pipe_right_outer", "pipe_right_inner"),
        *("crotch", "pipe_left_inner", "pipe_left_outer"),
    ),
}
"""Clockwise as seen. Left is the picture's left when the garment is upright in it, whichever face is up."""
TITLES = {"towel": "towel", "tshirt": "T-shirt", "shorts": "shorts"}
_TOP_AND_BOTTOM = {"tshirt": ([0, 1, 2, 3], [7, 8]), "shorts": ([0, 1], [2, 3, 5, 6])}


class NoGarment(BadInput):
    """The keypoints are missing, or make no plausible garment."""


def upwards(kind: str | None, points: Floats) -> Floats:
    """The unit vector towards the neck or the waistband, or 0 where that is unknown. Unknown points are NaN."""
    top, bottom = (points[rows][np.isfinite(points[rows, 0])] for rows in _TOP_AND_BOTTOM.get(kind or "", ([], [])))
    if not len(top) or not len(bottom):
        return np.zeros(2)
    way = top.mean(axis=0) - bottom.mean(axis=0)
    return way / (np.linalg.norm(way) + 1e-9)


def mirrored(kind: str) -> Indices:
    """The order of the points that exchanges left and right."""
    names = KEYPOINTS[kind]
    if kind == "towel":
        return np.array([1, 0, 3, 2])
    return np.array([names.index(n.replace(*(("left", "right") if "left" in n else ("right", "left")))) for n in names])


def signed_area(points: Floats) -> float:
    """Of the polygon: positive if it runs clockwise in a picture, or anticlockwise on the table."""
    x, y = points[:, 0], points[:, 1]
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def clockwise_order(kind: str, pixels: Floats, known: Floats) -> Indices:
    """The order that names the points as `KEYPOINTS` does, from either of the two ways round."""
    return mirrored(kind) if signed_area(pixels[known > 0]) < 0 else np.arange(len(pixels))


def papers_order(kind: str, pixels: Floats) -> Indices:
    """The order that the paper's labels have: its section V-C settles symmetry by the corners of the bounding box."""
    (left, top), (right, bottom) = pixels.min(axis=0), pixels.max(axis=0)

    def distances(corner: tuple[float, float]) -> Floats:
        return np.linalg.norm(pixels - corner, axis=1)

    if kind == "towel":
        first, far = int(distances((left, top)).argmin()), distances((right, top))
        return (first + np.arange(4) * (1 if far[(first + 1) % 4] <= far[first - 1] else -1)) % 4
    far = distances((left, bottom if kind == "tshirt" else top))
    left_waist, right_waist = (KEYPOINTS[kind].index(f"waist_{side}") for side in ("left", "right"))
    return np.arange(len(pixels)) if far[left_waist] <= far[right_waist] else mirrored(kind)
