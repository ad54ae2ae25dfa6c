"""Model-made labels for photos of upright garments: Segment Anything's mask, and a pattern fitted to it."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Indices, Mask, Pixels
from app.models.errors import BadInput
from app.models.files.images import is_picture, read_photo, shrunk, write_picture
from app.models.garments.garment import GARMENTS, OTHER, VISIBLE, keypoint_names, random_pattern
from app.models.geometry import lifted
from app.models.keypoints.coco import ANY_CLOTH, OBJECT, Example, outlines_of
from app.models.perception.segment_anything import segment

_POINTS = 300
_STRAY = 0.008
"""How far an edge usually strays from its line, as a share of the garment's extent."""


def fitted_keypoints(kind: str, mask: Mask) -> Pixels | None:
    """None if the outline is unlike every pattern, as on a hanger or with a wrong mask."""
    garment = GARMENTS[kind]
    outline = _outline(mask, from_top=garment.waist_on_top)
    first = garment.keypoints.index("waist_right" if garment.waist_on_top else "waist_left")  # clockwise from there
    chosen, cost = _best_corners(_in_box(outline, outline), *_statistics(kind, first))
    if garment.photo_misfit is None or cost > garment.photo_misfit:
        return None
    chosen = np.roll(chosen, first)
    if "shoulder_left" in garment.keypoints:
        chosen[0] = _shoulder(outline, *chosen[[11, 1, 9, 6]])
        chosen[3] = _shoulder(outline, *chosen[[2, 4, 6, 9]])
    return outline[chosen]


def _outline(mask: Mask, from_top: bool) -> Pixels:
    """Evenly spaced and clockwise, from the middle of the top or the bottom."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=len)[::-1, 0].astype(float)
    middle = np.flatnonzero(contour[:, 0] == round(contour[:, 0].mean()))
    contour = np.roll(contour, -middle[(contour[middle, 1] * (1 if from_top else -1)).argmin()], axis=0)
    along = np.cumsum(np.linalg.norm(contour - np.roll(contour, 1, axis=0), axis=1))
    return contour[np.searchsorted(along, np.linspace(0, along[-1], _POINTS, endpoint=False))]


def _in_box(points: Floats, outline: Floats) -> Floats:
    return (points - outline.min(axis=0)) / np.ptp(outline, axis=0)


@cache
def _statistics(kind: str, first: int) -> tuple[Floats, Floats]:
    """(corners, patterns, 2) each: where corners lie in the bounding box, and the way on to the next."""
    rng = np.random.default_rng(0)
    drawn = [np.roll(random_pattern(kind, 1, rng).corners_m * (1, -1), -first, axis=0) for _ in range(500)]
    corners = np.stack([_in_box(each, each) for each in drawn], axis=1)
    return corners, np.diff(corners, axis=0)


def _best_corners(outline: Floats, corners: Floats, edges: Floats) -> tuple[Indices, float]:
    """By dynamic programming: corners and edges should be usual ones, and the outline near the edges."""
    ways, strays = outline[None] - outline[:, None], _strays(outline)
    costs, came_from = _surprise(outline, corners[0]) + strays[0], []
    for corner, edge in zip(corners[1:], edges, strict=True):
        totals = costs[:, None] + _surprise(ways, edge) + strays
        came_from.append(totals.argmin(axis=0))
        costs = totals.min(axis=0) + _surprise(outline, corner)
    costs += strays[:, -1]
    chosen = [costs.argmin()]
    for before in reversed(came_from):
        chosen.append(before[chosen[-1]])
    return np.array(chosen[::-1]), float(costs.min())


def _surprise(values: Floats, usual: Floats) -> Floats:
    offsets = values - usual.mean(axis=0)
    return 0.5 * (offsets @ np.linalg.inv(np.cov(usual.T) + 0.025**2 * np.eye(2)) * offsets).sum(axis=-1)


def _strays(outline: Floats) -> Floats:
    """(from, to): the cost of the outline's straying from the straight line between two of its points."""
    strays = np.full((len(outline),) * 2, np.inf)
    for start in range(len(outline) - 1):
        onward = outline[start + 1 :] - outline[start]
        normals = onward[:, ::-1] * (1, -1) / (np.linalg.norm(onward, axis=1, keepdims=True) + 1e-9)
        moments = np.cumsum(onward[:, :, None] * onward[:, None], axis=0)
        squares = np.einsum("ni,nij,nj->n", normals, moments, normals) / np.arange(1, len(onward) + 1)
        strays[start, start + 1 :] = 2 * np.sqrt(np.abs(squares)) / _STRAY
    return strays


def _shoulder(outline: Pixels, start: int, end: int, armpit: int, other_armpit: int) -> int:
    """The seam hardly shows in an outline. It rises from the armpit, leaning a little towards the neck."""
    across = outline[other_armpit] - outline[armpit]
    shares = (outline[start:end] - outline[armpit]) @ across / (across @ across)
    return start + int(np.abs(shares - 0.035).argmin())


_SIDE_PX = 1000
_BODY = np.array([(0.5, 0.4), (0.37, 0.45), (0.63, 0.45), (0.38, 0.58), (0.62, 0.58)])
_INSIDE = {"trousers": np.array([(0.5, 0.27), (0.43, 0.33), (0.57, 0.33)]), OBJECT: np.array([(0.4, 0.5), (0.6, 0.5)])}
"""Points that lie on what such a photo shows, as shares of its sides."""
_FOLDER_KINDS = {name: name for name in (*GARMENTS, OTHER, OBJECT)} | {"shoes": OBJECT}


def photos_in(folder: Path) -> list[Path]:
    """Those in a folder named for a kind, `other` or `object` are taken to show that; the rest show any cloth."""
    photos = sorted(filter(is_picture, folder.rglob("*")))
    if not photos:
        raise BadInput(f"{folder} holds no photos.")
    return photos


def label_photo(folder: Path, numbered: tuple[int, Path]) -> Example | None:
    """The labels of a copy in the folder, with keypoints if a pattern fits. None if nothing stands out."""
    number, photo = numbered
    color, copy = shrunk(read_photo(photo), _SIDE_PX), folder / f"{number:05}.jpg"
    kind = _FOLDER_KINDS.get(photo.parent.name.lower(), ANY_CLOTH)
    if (mask := _garment_mask(color, _INSIDE.get(kind, _BODY))) is None:
        return None
    fitted = fitted_keypoints(kind, mask) if kind in GARMENTS else None
    points = np.zeros((len(keypoint_names(kind)), 3)) if fitted is None else lifted(fitted, VISIBLE)
    write_picture(copy, color)
    return Example(copy, (color.shape[1], color.shape[0]), kind, points, outlines_of(mask))


def _garment_mask(color: ColorImage, inside: Floats) -> Mask | None:
    size = np.array(color.shape[1::-1])
    found = segment(color, inside * size, np.empty((0, 2))).astype(np.uint8)
    found = cv2.morphologyEx(found, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    contours, _ = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    mask = cv2.fillPoly(np.zeros_like(found), [contour], 1) > 0
    at_the_edge = ((contour[:, 0] == 0) | (contour[:, 0] == size - 1)).any(axis=1).mean()
    ragged = len(contour) > 1.9 * cv2.arcLength(cv2.convexHull(contour), True)
    return mask if 0.08 < mask.mean() < 0.85 and at_the_edge < 0.15 and not ragged else None
