"""Model-made labels for photos of upright garments: Segment Anything's mask, and a pattern fitted to it."""

from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import ColorImage, Mask
from app.models.errors import BadInput
from app.models.geometry import lifted
from app.models.keypoints.coco import ANY_CLOTH, VISIBLE, Example, outlines_of
from app.models.keypoints.fitting import fitted_keypoints
from app.models.perception.anything import segment
from app.models.pictures import is_picture, read_photo, shrunk, write_picture

_SIDE_PX = 1000
_INSIDE = np.array([(0.5, 0.4), (0.37, 0.45), (0.63, 0.45), (0.38, 0.58), (0.62, 0.58)])
_FITTED_KINDS = ("tshirt", "shorts")


def photos_in(folder: Path) -> list[Path]:
    """Those in a folder named tshirt or shorts are taken to show one; the rest show any cloth."""
    photos = sorted(filter(is_picture, folder.rglob("*")))
    if not photos:
        raise BadInput(f"{folder} holds no photos.")
    return photos


def label_photo(folder: Path, numbered: tuple[int, Path]) -> Example | None:
    """The labels of a copy in the folder, or None if no cloth stands out in its middle or no pattern fits."""
    number, photo = numbered
    color, copy = shrunk(read_photo(photo), _SIDE_PX), folder / f"{number:05}.jpg"
    mask = _garment_mask(color)
    kind = photo.parent.name.lower() if photo.parent.name.lower() in _FITTED_KINDS else ANY_CLOTH
    if mask is None or (points := np.empty((0, 2)) if kind == ANY_CLOTH else fitted_keypoints(kind, mask)) is None:
        return None
    write_picture(copy, color)
    return Example(copy, (color.shape[1], color.shape[0]), kind, lifted(points, VISIBLE), outlines_of(mask))


def _garment_mask(color: ColorImage) -> Mask | None:
    size = np.array(color.shape[1::-1])
    found = segment(color, _INSIDE * size, np.empty((0, 2))).astype(np.uint8)
    found = cv2.morphologyEx(found, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    contours, _ = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    mask = cv2.fillPoly(np.zeros_like(found), [contour], 1) > 0
    at_the_edge = ((contour[:, 0] == 0) | (contour[:, 0] == size - 1)).any(axis=1).mean()
    ragged = len(contour) > 1.4 * cv2.arcLength(cv2.convexHull(contour), True)
    return mask if 0.08 < mask.mean() < 0.85 and at_the_edge < 0.15 and not ragged else None
