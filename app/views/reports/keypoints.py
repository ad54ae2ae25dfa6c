"""Photos with their keypoints drawn in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2

from app.models.arrays import ColorImage, Floats
from app.models.files.images import shrunk
from app.models.garments.garment import GARMENTS, keypoint_names
from app.views.reports import drawing

if TYPE_CHECKING:
    from app.models.evaluation.keypoints import Answered

_FIGURE_PX, _TILE_PX = 1000, 400
_COLUMNS, _ROWS = 4, 4


def draw_keypoints(color: ColorImage, kind: str | None, points: Floats) -> ColorImage:
    scale = _FIGURE_PX / max(color.shape[:2])
    picture = shrunk(color, _FIGURE_PX).copy() if scale <= 1 else cv2.resize(color, None, fx=scale, fy=scale)
    for name, (x, y, score) in zip(keypoint_names(kind), points, strict=True):
        drawing.keypoint(picture, ((x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5), f"{name} {score:.2f}")
    return drawing.titled(picture, GARMENTS[kind].title if kind else "no cloth")


def keypoint_sheet(answers: Sequence[Answered]) -> ColorImage:
    """The worst cases: the answer as dots, and the labels as an outline."""
    worst = sorted(answers, key=lambda answer: (answer.right_type, -answer.near().count(False)))[: _COLUMNS * _ROWS]
    tiles = [_tile(answer) for answer in worst]
    return drawing.stacked([drawing.side_by_side(tiles[k : k + _COLUMNS]) for k in range(0, len(tiles), _COLUMNS)])


def _tile(answer: Answered) -> ColorImage:
    color, example = answer.redraw()
    picture = shrunk(color, _TILE_PX).copy()
    scale = picture.shape[1] / color.shape[1]
    if (labelled := example.points[:, 2] > 0).any():
        drawing.outline(picture, example.points[labelled, :2] * scale)
    for number, point in enumerate(answer.points):
        drawing.keypoint(picture, point[:2] * scale, str(number))
    return drawing.titled(picture, f"{answer.name}: {answer.group}, seen as {answer.kind or 'none'}")
