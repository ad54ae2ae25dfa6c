"""The marks and the page layout of figures, drawn with OpenCV."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import ColorImage

TABLE = (44, 46, 52)
SCALE_PX = 30
_PAPER, _INK = (255, 255, 255), (20, 20, 24)
FAINT = (110, 114, 124)
MOVE_COLORS = ((255, 110, 30), (60, 190, 255))
_LINE_PX = 24
_GAP_PX = 8
_TEXT_PX, _TEXT_WEIGHT = 14, 400
_FONT = cv2.FontFace("sans")


def outline(picture: ColorImage, pixels: ArrayLike) -> None:
    for color, width in ((_INK, 2), (_PAPER, 1)):
        cv2.polylines(picture, [np.rint(pixels).astype(np.int32)], True, color, width, cv2.LINE_AA)


def lines(picture: ColorImage, paths_px: ArrayLike, color: tuple[int, int, int]) -> None:
    """(paths, points, 2), each a thin line."""
    cv2.polylines(picture, list(np.rint(paths_px).astype(np.int32)), False, color, 1, cv2.LINE_AA)


def keypoint(picture: ColorImage, pixel: ArrayLike, label: str) -> None:
    x, y = _whole(pixel)
    for color, radius in ((_INK, 5), (_PAPER, 3)):
        cv2.circle(picture, (x, y), radius, color, cv2.FILLED, cv2.LINE_AA)
    tag = caption(label, _width_px(label) + 4, _TEXT_PX + 6)
    top, left = np.clip((y - 30, x + 6), 0, np.subtract(picture.shape[:2], tag.shape[:2]).clip(0))
    spot = picture[top : top + tag.shape[0], left : left + tag.shape[1]]
    spot[:] = tag[: spot.shape[0], : spot.shape[1]]


def arrow(picture: ColorImage, pick_px: ArrayLike, place_px: ArrayLike, number: int) -> None:
    """A move, told from the other by its number as well as its colour."""
    pick, place = _whole(pick_px), _whole(place_px)
    head = 12 / max(12.0, float(np.linalg.norm(np.subtract(place, pick))))
    for color, width in ((_INK, 5), (MOVE_COLORS[number % len(MOVE_COLORS)], 2)):
        cv2.arrowedLine(picture, pick, place, color, width, cv2.LINE_AA, tipLength=head)
        cv2.circle(picture, pick, 7 + width // 2, color, cv2.FILLED, cv2.LINE_AA)
    _write(picture, str(number + 1), pick[0] - 4, pick[1] + 5)


def caption(text: str, width_px: int, height_px: int = _LINE_PX) -> ColorImage:
    strip = np.full((height_px, width_px, 3), _PAPER, np.uint8)
    _write(strip, text, 2, height_px - 7)
    return strip


def scale(ramp: ColorImage, low: str, high: str) -> ColorImage:
    """A colour bar as long as the (pixels, 3) ramp, with what its ends mean."""
    strip = caption(low, len(ramp), SCALE_PX)
    strip[2:10] = ramp
    _write(strip, high, len(ramp) - _width_px(high) - 2, SCALE_PX - 7)
    return strip


def titled(picture: ColorImage, title: str) -> ColorImage:
    return np.vstack([caption(title, picture.shape[1]), picture])


def stacked(pictures: Sequence[ColorImage]) -> ColorImage:
    width = max(picture.shape[1] for picture in pictures)
    return np.vstack([_padded(picture, picture.shape[0], width) for picture in pictures])


def side_by_side(pictures: Sequence[ColorImage]) -> ColorImage:
    height = max(picture.shape[0] for picture in pictures)
    return np.hstack([_padded(picture, height, picture.shape[1] + _GAP_PX) for picture in pictures])


def _padded(picture: ColorImage, height: int, width: int) -> ColorImage:
    below, right = height - picture.shape[0], width - picture.shape[1]
    return cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=_PAPER)


def _write(picture: ColorImage, text: str, x: int, y: int) -> None:
    cv2.putText(picture, text, (x, y), _INK, _FONT, _TEXT_PX, _TEXT_WEIGHT)


def _width_px(text: str) -> int:
    return int(cv2.getTextSize((0, 0), text, (0, 0), _FONT, _TEXT_PX, _TEXT_WEIGHT)[2])


def _whole(pixel: ArrayLike) -> tuple[int, int]:
    x, y = np.rint(pixel)
    return int(x), int(y)
