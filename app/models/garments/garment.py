"""The kinds of cloth that have keypoints, named as in the aRTF Clothes data set (Lips et al. 2024)."""

import numpy as np

from app.models.arrays import Floats, Indices
from app.models.errors import BadInput
from app.models.garments.longsleeve import LONGSLEEVE
from app.models.garments.patterns import Pattern
from app.models.garments.shorts import SHORTS
from app.models.garments.towel import TOWEL
from app.models.garments.trousers import TROUSERS
from app.models.garments.tshirt import TSHIRT
from app.models.geometry import signed_area

GARMENTS = {kind.name: kind for kind in (TOWEL, TSHIRT, SHORTS, LONGSLEEVE, TROUSERS)}
"""In the order of the network's answers."""
OTHER = "other"
"""A cloth of none of these kinds, such as a dress."""
BY_TYPE = "garment"
"""The goal that stands for the usual fold of whichever cloth lies there."""
GARMENT_GOALS = (BY_TYPE, *(kind.usual_fold for kind in GARMENTS.values() if kind is not TOWEL))


class NoGarment(BadInput):
    """The keypoints are missing, or make no plausible garment."""


def random_pattern(kind: str, size_m: float, rng: np.random.Generator) -> Pattern:
    """`size_m` is the side of a square of the same area."""
    corners, bulges = GARMENTS[kind].cut(rng)
    corners -= (corners.min(axis=0) + corners.max(axis=0)) / 2
    rounding = rng.uniform(0.05, 0.4) * rng.uniform(0.5, 1, len(corners))
    return Pattern(kind, corners, bulges, rounding).sized(size_m)


def upwards(kind: str | None, points: Floats) -> Floats:
    """The unit vector towards the neck or the waistband, or 0 where that is unknown. Unknown points are NaN."""
    known = GARMENTS.get(kind or "", TOWEL)
    top, bottom = (points[rows][np.isfinite(points[rows, 0])] for rows in (list(known.top), list(known.bottom)))
    if not len(top) or not len(bottom):
        return np.zeros(2)
    way = top.mean(axis=0) - bottom.mean(axis=0)
    return way / (np.linalg.norm(way) + 1e-9)


def mirrored(kind: str) -> Indices:
    """The order of the points that exchanges left and right."""
    names = GARMENTS[kind].keypoints
    if kind == "towel":
        return np.array([1, 0, 3, 2])
    return np.array([names.index(n.replace(*(("left", "right") if "left" in n else ("right", "left")))) for n in names])


def clockwise_order(kind: str, pixels: Floats, known: Floats) -> Indices:
    """The order that names the points as its record does, from either of the two ways round."""
    return mirrored(kind) if signed_area(pixels[known > 0]) < 0 else np.arange(len(pixels))


def papers_order(kind: str, pixels: Floats) -> Indices:
    """The order that the paper's labels have: its section V-C settles symmetry by the corners of the bounding box."""
    (left, top), (right, bottom) = pixels.min(axis=0), pixels.max(axis=0)

    def distances(corner: tuple[float, float]) -> Floats:
        return np.linalg.norm(pixels - corner, axis=1)

    if kind == "towel":
        first, far = int(distances((left, top)).argmin()), distances((right, top))
        return (first + np.arange(4) * (1 if far[(first + 1) % 4] <= far[first - 1] else -1)) % 4
    far = distances((left, top if GARMENTS[kind].waist_on_top else bottom))
    left_waist, right_waist = (GARMENTS[kind].keypoints.index(f"waist_{side}") for side in ("left", "right"))
    return np.arange(len(pixels)) if far[left_waist] <= far[right_waist] else mirrored(kind)


def title_of(kind: str | None) -> str:
    return GARMENTS[kind].title if kind in GARMENTS else "another kind of cloth" if kind else "no cloth"


def keypoint_names(kind: str | None) -> tuple[str, ...]:
    """None for no cloth, or for one of no known kind."""
    return GARMENTS[kind].keypoints if kind in GARMENTS else ()


UNLABELLED, HIDDEN, VISIBLE = 0, 1, 2
"""The states of a keypoint, numbered as in COCO."""
