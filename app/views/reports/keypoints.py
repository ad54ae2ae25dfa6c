"""Photos with their keypoints or masks drawn in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2

from app.models.arrays import ColorImage, Floats
from app.models.files.images import shrunk
from app.models.garments.garment import keypoint_names, title_of
from app.models.keypoints.coco import outlines_of
from app.views.reports import drawing

if TYPE_CHECKING:
    from app.models.evaluation.keypoints import Answered
    from app.models.evaluation.tables import TableResult

_FIGURE_PX, _TILE_PX = 1000, 400
_COLUMNS, _ROWS = 4, 4


def draw_keypoints(color: ColorImage, kind: str | None, points: Floats) -> ColorImage:
    scale = _FIGURE_PX / max(color.shape[:2])
    picture = shrunk(color, _FIGURE_PX).copy() if scale <= 1 else cv2.resize(color, None, fx=scale, fy=scale)
    for name, (x, y, score) in zip(keypoint_names(kind), points, strict=True):
        drawing.keypoint(picture, ((x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5), f"{name} {score:.2f}")
    return drawing.titled(picture, title_of(kind))


def keypoint_sheet(answers: Sequence[Answered]) -> ColorImage:
    """The worst cases: the answer as dots, and the labels as an outline."""
    worst = sorted(answers, key=lambda answer: (answer.right_type, -answer.near().count(False)))[: _COLUMNS * _ROWS]
    return _sheet([_tile(answer) for answer in worst])


def table_sheet(results: Sequence[TableResult]) -> ColorImage:
    """The worst masks: the answer in green, and the label in magenta."""
    tiles = []
    for result in sorted(results, key=lambda result: result.scores["mask_iou"])[: _COLUMNS * _ROWS]:
        picture = cv2.merge([result.truth.astype("uint8") * 128] * 3) if result.color is None else result.color.copy()
        for mask, ink in ((result.truth, (255, 0, 255)), (result.mask, (0, 255, 0))):
            cv2.polylines(picture, outlines_of(mask), True, ink, 1 + picture.shape[1] // _TILE_PX)
        seen_as = f"{'flat ' if result.flat else ''}{result.kind or 'none'}"
        tiles.append(drawing.titled(shrunk(picture, _TILE_PX), f"{result.name[-24:]}: {seen_as}"))
    return _sheet(tiles)


def _sheet(tiles: list[ColorImage]) -> ColorImage:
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
